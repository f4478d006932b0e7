"""Video and photos to boxes, against YOLOv8n in Ultralytics. Two threads each.

Unless a row names another, the peer is Ultralytics' OpenVINO export at 1920 px, since a far boat is
too small to see at the usual 640 px. A larger frame is shrunk to that for the peer. Its weights are
random, so it has no boxes to sort.

Each clip sways over one photo, as from a boat. The photos are from the test split where SEADET_DATA
names the recordings, and are otherwise rendered. The command and its peer both decode their input.
"""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.common import Timing, seconds, writing_s
from benchmarks.live import live
from seadet_ros.camera.boxes import Image
from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.lens import Lens
from seadet_ros.inference.loading import load_detector
from seadet_ros.navigation.transforms import OPTICAL, SECOND_NS, Pose
from seadet_ros.sim.render import Weather, render

VIDEO, PHOTO = "Camera, a frame of video", "Camera, a photo"
RATE_HZ = 25
FULL_HD, ULTRA_HD, TEN_TIMES = (1920, 1080), (3840, 2160), (6080, 3420)
SWAY_FRAMES = {FULL_HD: 30, ULTRA_HD: 10, TEN_TIMES: 10}
VIDEO_FRAMES = {FULL_HD: 400, TEN_TIMES: 50}
NODE_RATE_HZ = {FULL_HD: RATE_HZ, TEN_TIMES: 4}
PHOTOS = {FULL_HD: 16, TEN_TIMES: 4}
WARMING_FRAMES, PEER_FRAMES, NODE_S = 200, 8, 7
EXPORT = """
from pathlib import Path
from ultralytics import YOLO
for size in (384, 640), (1088, 1920):
    Path(YOLO("yolov8n.yaml").export(format="openvino", imgsz=size)).rename(f"{size[1]}_openvino_model")
"""


def label(size):
    return "{} x {}".format(*size)


def photos_of(source, most=1):
    """Spread evenly over that source's photos."""
    if "SEADET_DATA" not in os.environ:
        camera, lens = Pose.from_euler((0, 0, 3)) @ OPTICAL, Lens.of_view(*FULL_HD, 0.5)
        return [render(lens, camera, Weather(glitter=0.3), [], n)[0] for n in range(most)]
    paths = sorted(Path(os.environ["SEADET_DATA"], "camera/images/test").glob(f"{source}*"))
    return [cv2.imread(str(path)) for path in paths[:: len(paths) // most][:most]]


def swaying(photo, size):
    """Frames that roll at up to 5 degrees a second, and can be played in a loop."""
    photo, centre, frames = cv2.resize(photo, size), (size[0] / 2, size[1] / 2), SWAY_FRAMES[size]
    rolls = frames / 30 * np.sin(np.linspace(0, 2 * np.pi, frames, endpoint=False))
    return [cv2.warpAffine(photo, cv2.getRotationMatrix2D(centre, r, 1.04), size) for r in rolls]


def each_ms(work, pictures):
    """The mean over the pictures, in the median of three passes."""
    return 1e3 * seconds(lambda: [work(pixels) for pixels in pictures], 3) / len(pictures)


def stream_ms(pictures, **settings):
    """Once the detector has compiled its model for these pictures' views. A pass is 1.2 s of video."""
    detector, stamps = load_detector(DetectorSettings(**settings)), count(0, SECOND_NS // RATE_HZ)

    def detect(pixels):
        detector.detect(Image(next(stamps), "camera", pixels))

    for pixels in islice(cycle(pictures), WARMING_FRAMES):
        detect(pixels)
    return each_ms(detect, list(islice(cycle(pictures), 30)))


def write_video(path, pictures, frames):
    size = pictures[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), RATE_HZ, size)
    for pixels in islice(cycle(pictures), frames):
        writer.write(pixels)
    writer.release()
    return path


def through_command(feature, size, source, items, start_up_s, peer):
    """`source` is a video or a folder, of so many frames or photos."""
    took_s, some = writing_s("camera", "detect", source), min(items, PEER_FRAMES)
    peer_ms = 1e3 * seconds(lambda: list(islice(peer(source, stream=True), some)), 1) / some
    return Timing.of_command(feature, label(size), items, took_s, start_up_s, peer_ms)


def through_node(pictures, rate_hz):
    """Returns the median delay from publishing a raw frame to hearing its boxes, and a summary."""
    sent_at, delays_s, heard_at, period_ns = [], [], [], SECOND_NS // rate_hz

    def hear(found):
        heard_at.append(time.monotonic())
        delays_s.append(heard_at[-1] - sent_at[found.stamp_ns // period_ns])

    with live("camera_detector") as bench:
        bench.node.advertise("camera/image_raw")
        bench.node.listen(hear, "camera/detections")
        for index, pixels in enumerate(cycle(pictures)):
            bench.spin(bench.began_at + index / rate_hz)
            if time.monotonic() > (heard_at[0] + NODE_S if heard_at else bench.began_at + 60):
                break
            sent_at.append(time.monotonic())
            bench.node.send(Image(index * period_ns, "camera", pixels))
        (peak_mb,) = bench.peaks_mb()
    return 1e3 * np.median(delays_s[len(delays_s) // 2 :]), (
        f"the camera node gives its first boxes {heard_at[0] - bench.began_at:.1f} s "
        f"after its start, and takes {peak_mb} MB at most."
    )


def load_peers(folder, pixels):
    """Ultralytics' `predict`: in torch, and of its OpenVINO exports at 640 and 1920 px."""
    import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

    # isort: split
    import torch
    from ultralytics import YOLO

    os.environ["CI"] = "true"  # OpenVINO's converter then sends no telemetry.
    subprocess.run([sys.executable, "-c", EXPORT], cwd=folder, check=True, capture_output=True)
    models = ("yolov8n.yaml", *(f"{folder}/{width}_openvino_model" for width in (640, 1920)))
    peers = [partial(YOLO(model, task="detect").predict, verbose=False) for model in models]
    for peer in peers:
        peer(pixels)
    torch.set_num_threads(2)
    return peers


def tuned_peer():
    """YOLOv8n on one view of 1920 px, with all of our own tuning: this runtime, and 8 bits."""
    detector = load_detector(DetectorSettings(camera_model="yolov8n", views="whole"))
    detector.network = replace(detector.network, whole_px=FULL_HD[0])
    return detector.boxes_in


def videos(folder, peer, others_ms):
    (shore,), (sea,) = photos_of("robotx_lake"), photos_of("coral")
    start_up_s = writing_s(
        "camera", "detect", write_video(folder / "short.mp4", [sea[:64, :64]], 2), repeats=3
    )
    for size in (FULL_HD, ULTRA_HD, TEN_TIMES):
        pictures, feature = swaying(shore, size), f"{VIDEO}, shore"
        ms, peer_ms = stream_ms(pictures), each_ms(peer, pictures[:4])
        yield Timing(feature, "Python", label(size), ms, peer_ms)
        if size == FULL_HD:
            for name, other_ms in others_ms.items():
                yield Timing(f"{feature}, against {name}", "Python", label(size), ms, other_ms)
            fog = np.random.default_rng(0).normal(150, 2, (540, 960, 3)).astype(np.uint8)
            for name, other_ms in (
                ("clean horizon", stream_ms(swaying(sea, size))),
                ("fog", stream_ms(swaying(fog, size))),
                ("shore, `second_look: false`", stream_ms(pictures, second_look=False)),
            ):
                yield Timing(f"{VIDEO}, {name}", "Python", label(size), other_ms, peer_ms)
        if frames := VIDEO_FRAMES.get(size):
            video = write_video(folder / "long.mp4", pictures, frames)
            yield through_command(feature, size, video, frames, start_up_s, peer)
            node_ms, summary = through_node(pictures, NODE_RATE_HZ[size])
            yield Timing(feature, "node", label(size), node_ms, peer_ms)
            yield f"On {label(size)} at {NODE_RATE_HZ[size]} frames/s, {summary}"


def photos(folder, peer, others_ms):
    originals = photos_of("coral", max(PHOTOS.values()))
    cv2.imwrite(str(speck := folder / "small.jpg"), originals[0][:64, :64])
    start_up_s = writing_s("camera", "detect", speck, repeats=3)
    default, fast = (
        load_detector(DetectorSettings(second_look=each), for_photos=True) for each in (True, False)
    )
    for size, items in PHOTOS.items():
        pictures = [cv2.resize(pixels, size) for pixels in originals[:items]]
        few = pictures[::2]
        ms, peer_ms = each_ms(default.boxes_in, few), each_ms(peer, few[:4])
        yield Timing(PHOTO, "Python", label(size), ms, peer_ms)
        if size == FULL_HD:
            for name, other_ms in others_ms.items():
                yield Timing(f"{PHOTO}, against {name}", "Python", label(size), ms, other_ms)
            fast_ms = each_ms(fast.boxes_in, few)
            yield Timing(f"{PHOTO}, `second_look: false`", "Python", label(size), fast_ms, peer_ms)
        (album := folder / label(size)).mkdir()
        for number, pixels in enumerate(pictures):
            cv2.imwrite(f"{album}/{number}.jpg", pixels)
        yield through_command(PHOTO, size, album, items, start_up_s, peer)


def measure():
    few = [cv2.resize(pixels, FULL_HD) for pixels in photos_of("coral", 4)]
    with TemporaryDirectory() as folder:
        in_torch, export_640, export_1920 = load_peers(folder, few[0])
        others_ms = {
            "torch at 640 px": each_ms(in_torch, 2 * few),
            "the export at 640 px": each_ms(export_640, 2 * few),
            "torch at 1920 px": each_ms(partial(in_torch, imgsz=1920), few[:2]),
            "8 bits at 1920 px": each_ms(tuned_peer(), few),
        }
        for part in (videos, photos):
            yield from part(Path(folder), export_1920, others_ms)
