"""A 1080p frame to boxes, against Ultralytics' YOLOv8n with untrained weights. Two threads each."""

import numpy as np

from benchmarks.common import print_table, seconds
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.lens import Lens
from seadet_ros.camera.views import horizon_rows
from seadet_ros.frames import OPTICAL, Pose
from seadet_ros.pipeline import load_detector
from seadet_ros.sim.render import Weather, render


def main():
    lens, camera = (
        Lens.of_view(1920, 1080, np.radians(30)),
        Pose.from_euler((0, 0, 3), roll=0.03) @ OPTICAL,
    )
    pixels = render(lens, camera, Weather(), [], 0)[0]
    detector, horizon = load_detector(DetectorSettings()), horizon_rows(lens, camera)
    times = {
        "Ours, attitude known: the horizon at full size": seconds(
            lambda: detector.boxes_in(pixels, horizon), 20
        ),
        "Ours, no attitude: every pixel at full size": seconds(
            lambda: detector.boxes_in(pixels), 20
        ),
    }

    import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

    # isort: split
    import torch
    from ultralytics import YOLO

    peer = YOLO("yolov8n.yaml")
    peer.predict(pixels, verbose=False)
    torch.set_num_threads(2)
    for size in (640, 1280):
        times[f"YOLOv8n at {size}"] = seconds(
            lambda size=size: peer.predict(pixels, imgsz=size, verbose=False), 10
        )
    rows = [
        (name, f"{1e3 * s:.0f}", f"{times['YOLOv8n at 640'] / s:.2f}") for name, s in times.items()
    ]
    print_table("Camera", ("Path", "ms a frame", "Times YOLOv8n at 640"), rows)


if __name__ == "__main__":
    main()
