"""Video to boxes, against Ultralytics' `predict` of an untrained YOLOv8n. Two threads each.

Each clip sways over one photo, as from a boat. The photos are real ones where SEADET_DATA names the
recordings. Otherwise the sea is rendered, and there is no shore. The command and its peer both
decode the video, and the command's time includes its start.
"""

import os
import subprocess
import sys
import time
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.common import Timing, command_s, figure, seconds
from benchmarks.live import live
from seadet_ros.camera.boxes import Image
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.lens import Lens
from seadet_ros.inference.loading import load_detector
from seadet_ros.navigation.transforms import OPTICAL, SECOND_NS, Pose
from seadet_ros.sim.render import Weather, render

FEATURE = "Camera, a frame"
RATE_HZ = 25
PERIOD_NS = SECOND_NS // RATE_HZ
FULL_HD, ULTRA_HD = (1920, 1080), (3840, 2160)
CLIP_FRAMES, VIDEO_FRAMES, PEER_FRAMES = 30, 1200, 60
"""In one sway, in the command's video at 1080p (half as many at 4K), and in the peer's part of it."""
OPENVINO_EXPORT = (
    "from ultralytics import YOLO; YOLO('yolov8n.yaml').export(format='openvino', imgsz={})"
)


def scenes():
    """A photo for each name."""
    fog = np.random.default_rng(0).normal(150, 2, (540, 960, 3)).astype(np.uint8)
    if "SEADET_DATA" not in os.environ:
        camera, lens = Pose.from_euler((0, 0, 3)) @ OPTICAL, Lens.of_view(*FULL_HD, 0.5)
        return {"clean horizon": render(lens, camera, Weather(glitter=0.3), [], 0)[0], "fog": fog}
    photos = Path(os.environ["SEADET_DATA"], "camera/images/val")
    sea, shore = (cv2.imread(str(min(photos.glob(f"{name}*")))) for name in ("coral", "usv_bay"))
    return {"clean horizon": sea, "shore": shore, "fog": fog}


def swaying(photo, size):
    """Frames that roll by a degree, and can be played in a loop."""
    photo, centre = cv2.resize(photo, size), (size[0] / 2, size[1] / 2)
    rolls = np.sin(np.linspace(0, 2 * np.pi, CLIP_FRAMES, endpoint=False))
    return [cv2.warpAffine(photo, cv2.getRotationMatrix2D(centre, r, 1.04), size) for r in rolls]


def each_ms(work, pictures):
    """The mean over the pictures, in the median pass."""
    return 1e3 * seconds(lambda: [work(pixels) for pixels in pictures], 3) / len(pictures)


def stream_ms(pictures, **settings):
    """Once the detector has compiled its model for these pictures' views."""
    detector, stamps = load_detector(DetectorSettings(**settings)), count(0, PERIOD_NS)

    def detect(pixels):
        detector.detect(Image(next(stamps), "camera", pixels))

    for pixels in pictures * 10:
        detect(pixels)
    time.sleep(1.5)
    return each_ms(detect, pictures)


def video_ms(pictures, peer):
    """A frame through the command, and through the peer."""
    with TemporaryDirectory() as folder:
        video, size = f"{folder}/a.mp4", pictures[0].shape[1::-1]
        writer = cv2.VideoWriter(video, cv2.VideoWriter_fourcc(*"mp4v"), RATE_HZ, size)
        frames = VIDEO_FRAMES * FULL_HD[0] // size[0]
        for pixels in islice(cycle(pictures), frames):
            writer.write(pixels)
        writer.release()
        ours_s = command_s("camera", "detect", video, "-o", f"{folder}/a.csv")
        peer_s = seconds(lambda: list(islice(peer(video, stream=True), PEER_FRAMES)), 1)
    return 1e3 * ours_s / frames, 1e3 * peer_s / PEER_FRAMES


def live_node(pictures):
    """Returns the median delay from publishing a raw frame to hearing its boxes, and a summary."""
    sent_at, delays_s, heard_at = [], [], []

    def hear(found):
        heard_at.append(time.monotonic())
        delays_s.append(heard_at[-1] - sent_at[found.stamp_ns // PERIOD_NS])

    with live("camera_detector") as bench:
        bench.node.advertise("camera/image_raw")
        bench.node.listen(hear, "camera/detections")
        for index, pixels in zip(range(10 * RATE_HZ), cycle(pictures)):
            bench.spin(bench.began_at + index / RATE_HZ)
            sent_at.append(time.monotonic())
            bench.node.send(Image(index * PERIOD_NS, "camera", pixels))
        (peak_mb,) = bench.peaks_mb()
    return 1e3 * np.median(delays_s[len(delays_s) // 2 :]), (
        f"The camera node gives its first boxes {heard_at[0] - bench.began_at:.1f} s "
        f"after its start, and takes {peak_mb} MB."
    )


def load_peer(pixels, model="yolov8n.yaml"):
    import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

    # isort: split
    import torch
    from ultralytics import YOLO

    peer = YOLO(model, task="detect")
    peer.predict(pixels, verbose=False)
    torch.set_num_threads(2)
    return partial(peer.predict, verbose=False)


def openvino_peer_ms(pictures, width):
    """Of Ultralytics' own export, for frames of 16:9. Call it after `load_peer`."""
    os.environ["CI"] = "true"  # OpenVINO's converter then sends no telemetry.
    with TemporaryDirectory() as folder:
        script = OPENVINO_EXPORT.format((32 * int(np.ceil(width * 9 / 16 / 32)), width))
        subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
        return each_ms(load_peer(pictures[0], f"{folder}/yolov8n_openvino_model"), pictures)


def measure():
    photos = scenes()
    peer = load_peer(photos["fog"])
    cases = [(name, FULL_HD) for name in photos] + [(name, ULTRA_HD) for name in photos]
    for name, size in cases:
        pictures = swaying(photos[name], size)
        feature, label = f"{FEATURE}, {name}", "{} x {}".format(*size)
        peer_ms = each_ms(peer, pictures[:10])
        yield Timing(feature, "Python", label, stream_ms(pictures), peer_ms)
        yield Timing(feature, "command", label, *video_ms(pictures, peer))
        if size == FULL_HD:
            node_ms, summary = live_node(pictures)
            yield Timing(feature, "node", label, node_ms, peer_ms)
            yield f"{name.capitalize()}, {label}: {summary}"

    pictures = swaying(photos["clean horizon"], FULL_HD)
    few, label = pictures[:10], "{} x {}".format(*FULL_HD)
    peer_ms = each_ms(peer, few)
    for title, settings in (
        ("without the second look", {"second_look": False}),
        ("without 8 bits", {"camera_int8": False}),
        ("`yolov8n`, one view", {"camera_model": "yolov8n", "views": "whole"}),
        ("`yolov8_std`, one view", {"camera_model": "yolov8_std", "views": "whole"}),
    ):
        yield Timing(
            f"{FEATURE}, {title}", "Python", label, stream_ms(pictures, **settings), peer_ms
        )
    photo_ms = each_ms(load_detector(DetectorSettings()).boxes_in, few[:2])
    yield Timing("Camera, a photo", "Python", label, photo_ms, peer_ms)
    yield f"Ultralytics at 1280 takes {each_ms(partial(peer, imgsz=1280), few[:4]):.0f} ms."
    for width in (640, 1280):
        ms = figure(openvino_peer_ms(few, width))
        yield f"Ultralytics' OpenVINO export of YOLOv8n takes {ms} ms at {width}."
