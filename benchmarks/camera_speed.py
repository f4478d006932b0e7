"""Frames to boxes, against Ultralytics' `predict` of an untrained YOLOv8n. Two threads each.

The frames are real ones where SEADET_DATA names the recordings, and rendered ones otherwise.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import print_table, seconds
from benchmarks.live import live
from seadet_ros.camera.boxes import Frame
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.lens import Lens
from seadet_ros.frames import OPTICAL, Pose
from seadet_ros.pipeline import load_detector
from seadet_ros.sim.render import Weather, render

COMMAND_FRAMES = 300


def frames():
    if "SEADET_DATA" in os.environ:
        paths = sorted(Path(os.environ["SEADET_DATA"], "camera/images/test").glob("coral*"))
        return [pixels for path in paths[::4] if len(pixels := cv2.imread(str(path))) == 1080]
    lens = Lens.of_view(1920, 1080, 0.5)
    cameras = (Pose.from_euler((0, 0, 3), roll) @ OPTICAL for roll in np.linspace(-0.1, 0.1, 30))
    return [render(lens, camera, Weather(glitter=0.3), [], 0)[0] for camera in cameras]


def each_ms(work, pictures):
    """The mean over the pictures, in the median pass."""
    return 1e3 * seconds(lambda: [work(pixels) for pixels in pictures], 3) / len(pictures)


def command_ms(pictures):
    """Start-up, decoding the JPEGs and the CSV file included."""
    with tempfile.TemporaryDirectory() as folder:
        encoded = cycle([cv2.imencode(".jpg", pixels)[1].tobytes() for pixels in pictures])
        for number in range(COMMAND_FRAMES):
            Path(folder, f"{number}.jpg").write_bytes(next(encoded))
        command = [
            sys.executable,
            "-m",
            "seadet_ros",
            "camera",
            "detect",
            folder,
            "-o",
            f"{folder}/a.csv",
        ]
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return 1e3 * (time.perf_counter() - began) / COMMAND_FRAMES


def live_node(pictures):
    """Returns the median delay from publishing a raw frame to hearing its boxes, and a summary."""
    sent_at, delays_s, heard_at = [], [], []

    def hear(found):
        heard_at.append(time.monotonic())
        delays_s.append(heard_at[-1] - sent_at[found.stamp_ns])

    with live("camera_detector") as bench:
        began = time.monotonic()
        bench.node.advertise("camera/image_raw")
        bench.node.listen(hear, "camera/detections")
        for index, pixels in zip(range(240), cycle(pictures)):
            bench.spin(began + index / 20)
            sent_at.append(time.monotonic())
            bench.node.send(Frame(index, "camera", pixels))
        (peak_mb,) = bench.peaks_mb()
    steady_ms = 1e3 * np.array(delays_s[40:])
    return np.median(steady_ms), (
        f"Live node, 1080p at 20 frames/s: first boxes {heard_at[0] - began:.1f} s after its start, "
        f"{np.percentile(steady_ms, 95):.0f} ms at p95, {peak_mb} MB."
    )


def main():
    pictures = frames()
    small = [cv2.resize(pixels, (640, 360), interpolation=cv2.INTER_AREA) for pixels in pictures]
    default = load_detector(DetectorSettings()).boxes_in
    one_view = load_detector(DetectorSettings(camera_model="yolov8n", views="whole")).boxes_in
    paper = load_detector(DetectorSettings(camera_model="yolov8_std", views="whole")).boxes_in
    node_ms, summary = live_node(pictures)
    times = {
        "`mobilenet`, all views": each_ms(default, pictures),
        "`mobilenet`, all views, 360p": each_ms(default, small),
        "`mobilenet`, no horizon (fog)": each_ms(default, [np.full_like(pictures[0], 150)] * 13),
        "`mobilenet`, command": command_ms(pictures),
        "`mobilenet`, node, with transport": node_ms,
        "`yolov8n`, one view": each_ms(one_view, pictures),
        "`yolov8_std`, one view": each_ms(paper, pictures[:13]),
    }

    import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

    # isort: split
    import torch
    from ultralytics import YOLO

    peer = YOLO("yolov8n.yaml")
    peer.predict(pictures[0], verbose=False)
    torch.set_num_threads(2)
    for size in (640, 1280):
        times[f"Ultralytics at {size}"] = each_ms(
            lambda pixels, size=size: peer.predict(pixels, imgsz=size, verbose=False), pictures[:12]
        )
    rows = [
        (name, f"{ms:.1f}", f"{times['Ultralytics at 640'] / ms:.2f}") for name, ms in times.items()
    ]
    print_table("Camera", ("Path", "ms a frame", "Times Ultralytics at 640"), rows)
    print(f"\n{summary}")


if __name__ == "__main__":
    main()
