"""Radar recordings, photos and video into one bag, as from a boat that lies still, heading north."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from seadet_ros.camera.boxes import Frame
from seadet_ros.cueing.geodesy import Fix
from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS, Motion, Pose, Transform
from seadet_ros.messages.images import CompressedFrame
from seadet_ros.outputs import staged
from seadet_ros.radar.encoder import EncoderSettings
from seadet_ros.recordings.bags import create_bag
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import IQ_SUFFIXES, Recording, read_recording
from seadet_ros.recordings.mounting import (
    BASE_FRAME,
    CAMERA_FRAME,
    EPOCH_NS,
    FIXED_FRAME,
    default_mounting,
)
from seadet_ros.recordings.pictures import Picture, read_pictures

Timed = Iterator[tuple[int, object]]

_POSE_NS = SECOND_NS // 10
_KEPT_AS_THEY_ARE = {".jpg": "jpeg", ".jpeg": "jpeg", ".png": "png"}


def convert(
    paths: Sequence[Path],
    bag: Path,
    capture: Capture,
    photos_per_s: float,
    on_progress: Callable[[int, int], None],
) -> None:
    """Radar files follow one another a second apart, and so do pictures, from the same start."""
    if bag.exists():
        raise InputError(f"{bag} already exists")
    is_radar = {path: path.suffix.lower() in IQ_SUFFIXES for path in paths}
    recordings = [read_recording(path, capture) for path in paths if is_radar[path]]
    for recording in recordings:
        recording.window_pulses(EncoderSettings.dwell_pulses)  # Refuses one that holds no window.
    albums = [read_pictures(path) for path in paths if not is_radar[path]]
    carriers_hz = {recording.capture.carrier_hz for recording in recordings}
    if len(carriers_hz) > 1:
        raise InputError("the radar files have different carrier frequencies: convert them apart")
    location_deg = next((each.location_deg for each in recordings if each.location_deg), None)
    total = sum(round(each.duration_s * 10) for each in recordings) + sum(
        count for count, _ in albums
    )
    readings = heapq.merge(
        _pulses(recordings),
        _frames([album for _, album in albums], photos_per_s),
        key=lambda timed: timed[0],
    )
    with staged(bag) as path, create_bag(path, next(iter(carriers_hz), None)) as writer:
        for link in default_mounting():
            writer.write(EPOCH_NS, link)
        posed_ns = EPOCH_NS
        for done, (time_ns, reading) in enumerate(readings, 1):
            while posed_ns <= time_ns:
                for pose in _at_rest(posed_ns, location_deg):
                    writer.write(posed_ns, pose)
                posed_ns += _POSE_NS
            writer.write(time_ns, reading)
            on_progress(done, total)


def _at_rest(stamp_ns: int, location_deg: tuple[float, float] | None) -> Iterator[object]:
    north = Pose.from_euler(yaw=np.pi / 2)
    yield Transform(stamp_ns, FIXED_FRAME, BASE_FRAME, north)
    yield Motion(stamp_ns, FIXED_FRAME, BASE_FRAME, north, np.zeros(3), np.zeros(3))
    if location_deg:
        yield Fix(stamp_ns, BASE_FRAME, *location_deg)


def _pulses(recordings: Sequence[Recording]) -> Timed:
    start_ns = EPOCH_NS
    for recording in recordings:
        for block in recording.blocks(start_ns):
            yield block.end_ns, block
        start_ns = block.end_ns + SECOND_NS


def _frames(albums: Sequence[Iterator[Picture]], photos_per_s: float) -> Timed:
    """With no camera_info and no attitude, since neither is known."""
    start_ns, period_ns = EPOCH_NS, round(SECOND_NS / photos_per_s)
    for album in albums:
        for index, picture in enumerate(album):
            since_ns = (
                index * period_ns if picture.time_s is None else round(picture.time_s * SECOND_NS)
            )
            frame, photo = Frame(start_ns + since_ns, CAMERA_FRAME, picture.pixels), picture.photo
            if photo and (format := _KEPT_AS_THEY_ARE.get(photo.suffix.lower())):
                yield (
                    frame.stamp_ns,
                    CompressedFrame(frame.stamp_ns, CAMERA_FRAME, format, photo.read_bytes()),
                )
            else:
                yield frame.stamp_ns, CompressedFrame.of(frame, "png" if photo else "jpeg")
        start_ns = frame.stamp_ns + period_ns
