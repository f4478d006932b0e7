"""Frames to boxes, against Ultralytics' `predict` of an untrained YOLOv8n. Two threads each.

The frames are real ones where SEADET_DATA names the recordings, and rendered ones otherwise.
"""

import os
import time
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.common import Timing, command_s, seconds
from benchmarks.live import live
from seadet_ros.camera.boxes import Image
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.lens import Lens
from seadet_ros.inference.loading import load_detector
from seadet_ros.navigation.transforms import OPTICAL, Pose
from seadet_ros.sim.render import Weather, render

FEATURE = "Camera, a frame"
SIZES = {(640, 360): (600, 20), (1920, 1080): (300, 20), (6080, 3420): (30, 2)}
"""For each, the photos that the command gets, and the node's frames a second."""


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


def settled(pictures, **settings):
    """A detector that has compiled its model for these pictures' size."""
    detect = load_detector(DetectorSettings(**settings)).boxes_in
    for _, pixels in zip(range(14), cycle(pictures)):
        detect(pixels)
    time.sleep(1.5)
    return detect


def command_ms(pictures, count):
    """Decoding the JPEGs included."""
    with TemporaryDirectory() as folder:
        encoded = cycle([cv2.imencode(".jpg", pixels)[1].tobytes() for pixels in pictures])
        for number in range(count):
            Path(folder, f"{number}.jpg").write_bytes(next(encoded))
        return 1e3 * command_s("camera", "detect", folder, "-o", f"{folder}/a.csv") / count


def live_node(pictures, rate_hz):
    """Returns the median delay from publishing a raw frame to hearing its boxes, and a summary."""
    sent_at, delays_s, heard_at = [], [], []

    def hear(found):
        heard_at.append(time.monotonic())
        delays_s.append(heard_at[-1] - sent_at[found.stamp_ns])

    with live("camera_detector") as bench:
        bench.node.advertise("camera/image_raw")
        bench.node.listen(hear, "camera/detections")
        for index, pixels in zip(range(10 * rate_hz), cycle(pictures)):
            bench.spin(bench.began_at + index / rate_hz)
            sent_at.append(time.monotonic())
            bench.node.send(Image(index, "camera", pixels))
        (peak_mb,) = bench.peaks_mb()
    return 1e3 * np.median(delays_s[len(delays_s) // 2 :]), (
        f"The camera node, at 1080p, gives its first boxes {heard_at[0] - bench.began_at:.1f} s "
        f"after its start, and takes {peak_mb} MB."
    )


def load_peer(pixels):
    import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

    # isort: split
    import torch
    from ultralytics import YOLO

    peer = YOLO("yolov8n.yaml")
    peer.predict(pixels, verbose=False)
    torch.set_num_threads(2)
    return partial(peer.predict, verbose=False)


def measure():
    given = frames()
    peer = load_peer(given[0])
    for size, (photos, rate_hz) in SIZES.items():
        pictures = [cv2.resize(pixels, size) for pixels in given[:: 9 if size[0] > 1920 else 1]]
        peer_ms, name = each_ms(peer, pictures[:12]), "{} x {}".format(*size)
        node_ms, summary = live_node(pictures, rate_hz)
        yield Timing(FEATURE, "Python", name, each_ms(settled(pictures), pictures), peer_ms)
        yield Timing(FEATURE, "command", name, command_ms(pictures, photos), peer_ms)
        yield Timing(FEATURE, "node", name, node_ms, peer_ms)
        if size != (1920, 1080):
            continue
        fog, few = [np.full_like(pictures[0], 150)] * 4, pictures[:12]
        for title, some, settings in (
            ("without 8 bits", few, {"camera_int8": False}),
            ("in fog", fog, {}),
            ("`yolov8n`, one view", few, {"camera_model": "yolov8n", "views": "whole"}),
            ("`yolov8_std`, one view", few, {"camera_model": "yolov8_std", "views": "whole"}),
        ):
            ms = each_ms(settled(some, **settings), some)
            yield Timing(f"{FEATURE}, {title}", "Python", name, ms, peer_ms)
        yield summary
        yield f"Ultralytics at 1280 takes {each_ms(partial(peer, imgsz=1280), few[:4]):.0f} ms."
