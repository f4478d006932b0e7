"""A scanning radar's turn of 2,048 spokes: detection, `convert` and `doctor`.

No open peer reads such spokes, so the measure is the 2.5 s that a turn takes.
"""

import os
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.common import SEADET, Timing, bag_of, command_s, replay_s, split_at, writing_s
from benchmarks.live import live
from seadet_ros.doctor.examination import examine
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Pose
from seadet_ros.radar.scanning.stage import ScanStage, ScanStageSettings
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.recordings.bags import open_bag
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.convert import convert
from seadet_ros.recordings.mounting import (
    BASE_FRAME,
    EPOCH_NS,
    FIXED_FRAME,
    RADAR_FRAME,
    default_mounting,
)
from seadet_ros.ros.messages.topics import COVERAGE, PLOTS, SECTORS, SWING
from seadet_ros.settings.parameters import Parameters

SPOKES, SECTOR_SPOKES, TURN_S, RANGE_M = 2048, 32, 2.5, 3000
SECTORS_A_TURN = SPOKES // SECTOR_SPOKES
TURNS = {1024: 24, 10_240: 6}
"""By a spoke's cells."""
LIVE_TURNS, SPEED_MPS, MARKS = 7, 4.0, 20


def video(cells):
    """A turn of 16-level noise, most of it zero, with echoes that keep station on the boat."""
    rng = np.random.default_rng(1931)
    levels = (rng.rayleigh(2, (SPOKES, cells)) - 3).round().clip(0, 15).astype(np.uint8)
    marks = np.zeros(levels.shape, bool)
    for spoke, cell in rng.integers((0, cells // 10), (SPOKES, cells), (MARKS, 2)):
        marks[spoke : spoke + 30, cell : cell + cells // 200] = True
    return levels, marks


def turns_of(cells, turns):
    """The noise differs from turn to turn."""
    noise, marks = video(cells)
    for turn in range(turns):
        yield np.where(marks, np.uint8(14), np.roll(noise, 131 * turn, axis=0))


def readings(cells, turns, start_ns=EPOCH_NS):
    """Each with its time. The boat is under way, and its odometry comes about ten times a second."""
    step_rad, sector_s = -2 * np.pi / SPOKES, TURN_S / SECTORS_A_TURN
    yield from ((start_ns, link) for link in default_mounting(start_ns))
    parts = (part for turn in turns_of(cells, turns) for part in np.split(turn, SECTORS_A_TURN))
    for index, levels in enumerate(parts):
        stamp_ns = start_ns + round(index * sector_s * SECOND_NS)
        if index % 3 == 0:
            pose = Pose.from_euler((SPEED_MPS * index * sector_s, 0, 0))
            twist = np.array([SPEED_MPS, 0, 0]), np.zeros(3)
            yield stamp_ns, Motion(stamp_ns, FIXED_FRAME, BASE_FRAME, pose, *twist)
        first_rad = index * SECTOR_SPOKES * step_rad % (2 * np.pi)
        echoes = levels / np.float32(15)
        yield stamp_ns, Sector(stamp_ns, RADAR_FRAME, first_rad, step_rad, 0, RANGE_M, echoes)


def python_ms(timed, in_real_time):
    """Of the processor, on one thread as the node runs, after the first turn."""
    cv2.setNumThreads(1)
    stage, began = ScanStage(ScanStageSettings()), time.monotonic()
    for part in after_a_turn(timed):
        before_s = time.process_time()
        for now_ns, reading in part:
            if in_real_time:
                time.sleep(max(began + (now_ns - EPOCH_NS) / SECOND_NS - time.monotonic(), 0))
            list(stage.process(reading, now_ns))
    return 1e3 * (time.process_time() - before_s) / (LIVE_TURNS - 1)


def node_ms(timed):
    """The same, in all the node's threads. It is heard as cueing hears it."""
    with live("scan_detector", radar="scan") as bench:
        bench.node.advertise(SECTORS, "odom", "/tf_static")
        bench.node.listen(lambda _: None, PLOTS, COVERAGE, SWING, "radar/land")
        bench.wait_until_up()
        for part in after_a_turn(timed):
            before_s = bench.cpu_s()
            bench.play(part)
        used_s = (bench.cpu_s() - before_s).sum()
        bench.expect("scan_detector", LIVE_TURNS * SECTORS_A_TURN, f"{SECTORS} received")
        return 1e3 * used_s / (LIVE_TURNS - 1)


def after_a_turn(timed):
    return split_at(timed, EPOCH_NS + round(TURN_S * SECOND_NS))


def detection(cells, turns):
    """Between a real radar's sectors the processor's caches go cold, which the second row shows."""
    feature, size = "Scanning radar, a turn", f"{cells} cells"
    timed = list(readings(cells, LIVE_TURNS))
    yield Timing(feature, "Python", size, np.median([python_ms(timed, False) for _ in range(3)]))
    yield Timing(feature, "Python, in real time", size, python_ms(timed, True))
    yield Timing(feature, "node", size, node_ms(timed))
    took_s, start_up_s = replay_s(readings(cells, turns)), replay_s(timed[:6], 3)
    yield Timing.of_command(feature, size, turns, took_s, start_up_s)


def write_spokes(path, levels):
    spokes = np.arange(len(levels))
    columns = {"time_s": spokes * TURN_S / SPOKES, "bearing_deg": spokes % SPOKES * 360 / SPOKES}
    np.savez(path, **columns, range_m=np.full(len(levels), RANGE_M), echo=levels)
    return path


def conversion(cells, turns):
    feature, size = "`convert`, a turn", f"{cells} cells"
    levels = np.concatenate(list(turns_of(cells, turns)))
    with TemporaryDirectory() as folder:
        whole = write_spokes(Path(folder, "whole.npz"), levels)
        least = write_spokes(Path(folder, "least.npz"), levels[:SECTOR_SPOKES])
        began = time.perf_counter()
        convert([whole], Path(folder, "bag"), Capture(), 1, lambda *_: None)
        yield Timing(feature, "Python", size, 1e3 * (time.perf_counter() - began) / turns)
        took_s, start_up_s = writing_s("convert", whole), writing_s("convert", least, repeats=3)
    yield Timing.of_command(feature, size, turns, took_s, start_up_s)


def doctor_s(*arguments):
    """Its time by the clock and of the processor. A fault that it finds is no failure here."""
    with TemporaryDirectory() as folder:
        began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([*SEADET, "doctor", *arguments], cwd=folder, capture_output=True)
        took_s, after = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
        Path(folder, "seadet.yaml").stat()  # Written once it has examined everything.
    return took_s, sum(after[:2]) - sum(before[:2])


def examination(cells, turns):
    feature, size = "`doctor`, a turn", f"{cells} cells"
    with bag_of(islice(readings(cells, 1), 6)) as bag:
        start_up_s = np.median([doctor_s(bag)[0] for _ in range(3)])
    with bag_of(readings(cells, turns)) as bag, open_bag(bag) as opened:
        began = time.perf_counter()
        examine(opened, Parameters(), 0, lambda *_: None)
        yield Timing(feature, "Python", size, 1e3 * (time.perf_counter() - began) / turns)
        yield Timing.of_command(feature, size, turns, doctor_s(bag)[0], start_up_s)


def live_examination(cells):
    with live() as bench, ThreadPoolExecutor(1) as thread:
        bench.node.advertise(SECTORS, "odom", "/tf_static")
        doctor = thread.submit(doctor_s)
        bench.play(takewhile(lambda _: not doctor.done(), readings(cells, 99, time.time_ns())))
        took_s, used_s = doctor.result()
    return (
        f"`doctor` listens to a live radar of {cells} cells for 5 s, "
        f"and takes {took_s:.1f} s in all, with {used_s:.1f} s of processor time."
    )


def times_real_time(spokes):
    with TemporaryDirectory() as folder:
        command_s("convert", spokes, "-o", bag := Path(folder, "bag"))
        with open_bag(bag) as opened:
            return opened.duration_ns / SECOND_NS / writing_s("replay", bag)


def measure():
    for rows in (detection, conversion, examination):
        for cells, turns in TURNS.items():
            yield from rows(cells, turns)
    yield from map(live_examination, TURNS)
    if "SEADET_DATA" in os.environ:
        for path in sorted(Path(os.environ["SEADET_DATA"], "navico").glob("*.npz")):
            yield f"`{path.stem}` replays at {times_real_time(path):.1f} times real time."
