"""Radar recordings, NMEA logs, photos and video into one bag."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from seadet_ros.camera.boxes import Frame
from seadet_ros.cueing.dead_reckoning import DeadReckoning
from seadet_ros.cueing.geodesy import Fix, Georeference
from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS, Motion, Pose, Transform
from seadet_ros.messages.images import CompressedFrame
from seadet_ros.outputs import staged
from seadet_ros.progress import OnProgress
from seadet_ros.radar.encoder import EncoderSettings
from seadet_ros.radar.plots import Plots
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
from seadet_ros.recordings.nmea import ArpaTarget, OwnShip
from seadet_ros.recordings.nmea_log import NMEA_SUFFIXES, read_log
from seadet_ros.recordings.pictures import Picture, read_pictures
from seadet_ros.recordings.spokes import read_sectors

Timed = Iterator[tuple[int, object]]

_POSE_NS = SECOND_NS // 10
_LONGEST_SILENCE_NS = 30 * SECOND_NS
"""Poses are written no further than this into a gap in a log."""
_KEPT_AS_THEY_ARE = {".jpg": "jpeg", ".jpeg": "jpeg", ".png": "png"}


def convert(
    paths: Sequence[Path], bag: Path, capture: Capture, photos_per_s: float, on_progress: OnProgress
) -> Counter[str]:
    """Radar files follow one another a second apart, and so do pictures, from the same start.

    Returns the NMEA sentences that were skipped, by cause.
    """
    if bag.exists():
        raise InputError(f"{bag} already exists")
    iq, spokes, logs = (
        [path for path in paths if path.suffix.lower() in suffixes]
        for suffixes in (IQ_SUFFIXES, (".npz",), NMEA_SUFFIXES)
    )
    if sum(map(bool, (iq, spokes, logs))) > 1:
        raise InputError("a bag holds one radar: convert I/Q, spokes and NMEA apart")
    recordings = [read_recording(path, capture) for path in iq]
    for recording in recordings:
        recording.window_pulses(EncoderSettings.dwell_pulses)  # Refuses one that holds no window.
    albums = [read_pictures(path) for path in paths if path not in (*iq, *spokes, *logs)]
    carriers_hz = {recording.capture.carrier_hz for recording in recordings}
    if len(carriers_hz) > 1:
        raise InputError("the radar files have different carrier frequencies: convert them apart")
    total = sum(round(each.duration_s * 10) for each in recordings) + sum(n for n, _ in albums)
    skipped: Counter[str] = Counter()
    readings = heapq.merge(
        _radar(recordings, spokes, logs, skipped),
        _frames([album for _, album in albums], photos_per_s),
        key=lambda timed: timed[0],
    )
    boat = _Boat(next((each.location_deg for each in recordings if each.location_deg), None))
    with staged(bag) as path, create_bag(path, next(iter(carriers_hz), None)) as writer:
        for link in default_mounting():
            writer.write(EPOCH_NS, link)
        for done, (time_ns, reading) in enumerate(readings, 1):
            try:
                for timed in boat.posed(time_ns, reading):
                    writer.write(*timed)
            except InputError as error:
                skipped[str(error)] += 1
            on_progress(done, total)
    return skipped


class _Boat:
    """At rest and heading north, until a log says otherwise."""

    def __init__(self, location_deg: tuple[float, float] | None) -> None:
        self._heading_deg, self._place = 0.0, np.zeros(3)
        self._reckoning, self._earth = DeadReckoning(), Georeference()
        self._posed_ns = EPOCH_NS
        if location_deg:
            self._earth.add_fix(Fix(EPOCH_NS, BASE_FRAME, *location_deg), Pose())

    def posed(self, time_ns: int, reading: object) -> Timed:
        """The poses that are due, and then the reading."""
        if isinstance(reading, OwnShip):
            yield from self._poses(time_ns - 1)
            if reading.heading_deg is not None:
                self._heading_deg = reading.heading_deg
            if reading.location_deg:
                fix = Fix(time_ns, BASE_FRAME, *reading.location_deg)
                self._reckoning.add(fix)
                self._earth.add_fix(fix, self._pose(time_ns))
            return
        yield from self._poses(time_ns)
        if isinstance(reading, ArpaTarget):
            ship = OwnShip(self._heading_deg, self._earth.locate(self._place))
            reading = Plots(time_ns, BASE_FRAME, [reading.plot(ship)])
        yield time_ns, reading

    def _pose(self, stamp_ns: int) -> Pose:
        if (place := self._reckoning.place(stamp_ns)) is not None:
            self._place = place
        return Pose.from_euler(self._place, yaw=np.radians(90 - self._heading_deg))

    def _poses(self, until_ns: int) -> Timed:
        self._posed_ns = max(self._posed_ns, until_ns - _LONGEST_SILENCE_NS)
        while (stamp_ns := self._posed_ns) <= until_ns:
            pose = self._pose(stamp_ns)
            yield stamp_ns, Transform(stamp_ns, FIXED_FRAME, BASE_FRAME, pose)
            if not pose.position.any():
                yield (
                    stamp_ns,
                    Motion(stamp_ns, FIXED_FRAME, BASE_FRAME, pose, np.zeros(3), np.zeros(3)),
                )
            if location_deg := self._earth.locate(pose.position):
                yield stamp_ns, Fix(stamp_ns, BASE_FRAME, *location_deg)
            self._posed_ns += _POSE_NS


def _radar(
    recordings: Sequence[Recording],
    spokes: Sequence[Path],
    logs: Sequence[Path],
    skipped: Counter[str],
) -> Timed:
    time_ns = EPOCH_NS - SECOND_NS
    for recording in recordings:
        for block in recording.blocks(time_ns + SECOND_NS):
            yield (time_ns := block.end_ns), block
    for path in spokes:
        for sector in read_sectors(path, time_ns + SECOND_NS):
            yield (time_ns := sector.stamp_ns), sector
    for path in logs:
        for logged_ns, content in read_log(path, time_ns + SECOND_NS, skipped):
            yield (time_ns := logged_ns), content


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
