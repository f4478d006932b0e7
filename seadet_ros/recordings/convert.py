"""Radar recordings, NMEA logs, photos and video that were made together, into one bag."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from seadet_ros.camera.boxes import Image
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.nmea.ais import AisSentences, decode
from seadet_ros.nmea.sentences import ARPA, ArpaTarget, ShipState
from seadet_ros.outputs import staged
from seadet_ros.progress import OnProgress
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.recordings.bags import BagWriter, create_bag
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import IQ_SUFFIXES, Recording, read_recording
from seadet_ros.recordings.logged_boat import LoggedBoat
from seadet_ros.recordings.mounting import BASE_FRAME, CAMERA_FRAME, EPOCH_NS, default_mounting
from seadet_ros.recordings.nmea_log import NMEA_SUFFIXES, causes, on_one_clock, read_log
from seadet_ros.recordings.pictures import Picture, read_pictures
from seadet_ros.recordings.spokes import Spokes, read_spokes
from seadet_ros.ros.messages.images import CompressedImage
from seadet_ros.tracking.measurements import Measurements

Timed = Iterator[tuple[int, object]]

_POSE_NS = SECOND_NS // 10
_LONGEST_SILENCE_NS = 30 * SECOND_NS
"""Poses are written no further than this into a gap between readings."""
_AIS_LASTS_S = 2.0
"""A position from longer before the bag's start would seem newer than it is."""
_KEPT_AS_THEY_ARE = {".jpg": "jpeg", ".jpeg": "jpeg", ".jfif": "jpeg", ".png": "png"}


def convert(
    paths: Sequence[Path], bag: Path, capture: Capture, photos_per_s: float, on_progress: OnProgress
) -> list[str]:
    """Spokes in Unix time, or else a dated log, set the clock. All else starts at its start.

    Files of one kind with no such time follow one another a second apart. Returns notes.
    """
    if bag.exists():
        raise InputError(f"{bag} already exists")
    iq, scans, texts = (
        [path for path in paths if path.suffix.lower() in suffixes]
        for suffixes in (IQ_SUFFIXES, (".npz",), NMEA_SUFFIXES)
    )
    if iq and scans:
        raise InputError("a bag holds one radar: convert I/Q and spokes apart")
    recordings = [read_recording(path, capture) for path in iq]
    for recording in recordings:
        recording.window_pulses(EncoderSettings.dwell_pulses)  # Refuses one that holds no window.
    notes: list[str] = []
    image_files = [read_pictures(p, notes.append) for p in paths if p not in (*iq, *scans, *texts)]
    carriers_hz = {recording.capture.carrier_hz for recording in recordings}
    if len(carriers_hz) > 1:
        raise InputError("the radar files have different carrier frequencies: convert them apart")
    skipped: Counter[str] = Counter()
    spokes, logs = list(map(read_spokes, scans)), [read_log(path, skipped) for path in texts]

    unix_ns = min(filter(None, (each.unix_ns for each in spokes)), default=None)
    dated_ns = (round(log.unix_s * 1e6) * 1000 for log in logs if log.unix_s)
    real_ns = unix_ns or min(dated_ns, default=None)
    start_ns = real_ns or EPOCH_NS
    entries = on_one_clock(logs, real_ns and real_ns / SECOND_NS)
    own = [(time_s, each) for time_s, each in entries if isinstance(each, ShipState)]
    targets = [(time_s, each) for time_s, each in entries if isinstance(each, ArpaTarget)]
    ais = [(time_s, each) for time_s, each in entries if isinstance(each, AisSentences)]
    if ais and not any(ship.location_deg for _, ship in own):
        if not (iq or scans or image_files or targets):
            raise InputError(f"{texts[0]} gives AIS, but not own ship's position{causes(skipped)}")
        skipped["AIS cannot be placed without own ship's position"] += len(ais)
        ais.clear()
    if iq or scans:
        skipped["a bag holds one radar, so a log's targets are left out"] += len(targets)
        targets.clear()
    elif not (targets or image_files or ais):
        raise InputError(
            f"{texts[0]} gives own ship but no TTM, TLL or AIS target, and no other sensor's file is "
            f"given{causes(skipped)}"
        )
    location_deg = next((each.location_deg for each in recordings if each.location_deg), None)
    from_the_bow = bool(iq or scans or image_files) or any(each.relative for _, each in targets)
    boat = LoggedBoat(own, start_ns, location_deg, from_the_bow)
    notes += [f"{log.path.name}: {note}" for log in logs for note in log.notes] + boat.notes
    notes += [note for each in spokes for note in each.notes]
    if logs and not boat.has_motion:
        notes.append("The log has no position, so the boat is taken to be at rest")
    if from_the_bow and targets and not own:
        notes.append("The log has no heading, so the bow is taken as north")

    total = sum(round(each.duration_s * 10) for each in recordings) + sum(n for n, _ in image_files)
    total += sum(each.sector_count for each in spokes) + len(targets) + len(ais)
    readings = heapq.merge(
        _radar(recordings, spokes, start_ns),
        _targets(targets, boat, start_ns, skipped),
        _ais(ais, start_ns, skipped),
        _frames([pictures for _, pictures in image_files], photos_per_s, start_ns),
        key=lambda timed: timed[0],
    )
    with staged(bag) as path, create_bag(path, next(iter(carriers_hz), None)) as writer:
        if unposed := _write(
            writer, readings, boat, start_ns, lambda done: on_progress(done, total)
        ):
            notes.append(f"The log gives no pose for {unposed:.0%} of the readings")
    return notes + [f"Skipped {count} sentences: {cause}" for cause, count in (+skipped).items()]


def _write(
    writer: BagWriter, readings: Timed, boat: LoggedBoat, start_ns: int, tell: Callable[[int], None]
) -> float:
    """Each reading comes after the first pose that follows it. Returns the share that have none."""
    for link in default_mounting(start_ns):
        writer.write(start_ns, link)
    posed_ns, done, unposed = start_ns, 0, 0
    for done, (time_ns, reading) in enumerate(readings, 1):
        time_ns = max(time_ns, start_ns)  # A target may be a turn older than its log's start.
        posed_ns = max(posed_ns, time_ns - _LONGEST_SILENCE_NS)
        while posed_ns < time_ns + _POSE_NS:
            for pose in boat.readings(posed_ns):
                writer.write(min(posed_ns, time_ns), pose)
            posed_ns += _POSE_NS
        writer.write(time_ns, reading)
        unposed += not boat.covers(time_ns)
        tell(done)
    if not done:
        raise InputError("none of the log's targets can be placed: TLL needs own ship's fix too")
    if unposed == done:
        raise InputError("the log and the other files share no time: were they recorded together?")
    return unposed / done


def _radar(recordings: Sequence[Recording], spokes: Sequence[Spokes], start_ns: int) -> Timed:
    time_ns = start_ns - SECOND_NS
    for recording in recordings:
        for block in recording.blocks(time_ns + SECOND_NS):
            yield (time_ns := block.end_ns), block
    for each in sorted(spokes, key=lambda each: each.unix_ns or float("inf")):
        for sector in each.sectors(each.unix_ns or time_ns + SECOND_NS):
            yield (time_ns := sector.stamp_ns), sector


def _targets(
    targets: Sequence[tuple[float, ArpaTarget]],
    boat: LoggedBoat,
    start_ns: int,
    skipped: Counter[str],
) -> Timed:
    for time_s, target in targets:
        time_ns = start_ns + round(time_s * SECOND_NS)
        if target.relative and not boat.knows_north:  # Its course is from true north.
            target = replace(target, speed_mps=None)
        try:
            yield (
                time_ns,
                Measurements(time_ns, BASE_FRAME, [target.plot(boat.state(time_ns))], ARPA),
            )
        except InputError as error:
            skipped[str(error)] += 1


def _ais(
    messages: Sequence[tuple[float, AisSentences]], start_ns: int, skipped: Counter[str]
) -> Timed:
    for time_s, message in messages:
        report = decode(list(message.lines)) if time_s < -_AIS_LASTS_S else None
        if report and report.position:
            skipped["an AIS position from before the other files begin"] += 1
        else:
            yield start_ns + round(time_s * SECOND_NS), message


def _frames(image_files: Sequence[Iterator[Picture]], photos_per_s: float, start_ns: int) -> Timed:
    """With no camera_info and no attitude, since neither is known."""
    period_ns = round(SECOND_NS / photos_per_s)
    for pictures in image_files:
        for index, picture in enumerate(pictures):
            since_ns = (
                index * period_ns if picture.time_s is None else round(picture.time_s * SECOND_NS)
            )
            frame, photo = Image(start_ns + since_ns, CAMERA_FRAME, picture.pixels), picture.photo
            if photo and (format := _KEPT_AS_THEY_ARE.get(photo.suffix.lower())):
                yield (
                    frame.stamp_ns,
                    CompressedImage(frame.stamp_ns, CAMERA_FRAME, format, photo.read_bytes()),
                )
            else:
                yield frame.stamp_ns, CompressedImage.of(frame, "png" if photo else "jpeg")
        start_ns = frame.stamp_ns + period_ns
