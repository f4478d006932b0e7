"""A scanning radar's turn of 2,048 spokes. No open peer reads these, so the measure is a turn's 2.5 s."""

import os
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import Timing, command_s, replay, seconds
from benchmarks.live import live
from seadet_ros.radar.scanning.stage import ScanStage, ScanStageSettings
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.recordings.bags import open_bag
from seadet_ros.recordings.mounting import EPOCH_NS, RADAR_FRAME

FEATURE, SECTORS, SECTOR_NS = "Scanning radar, a turn", 64, 2_500_000_000 // 64


def turns(cells, count):
    """Sixteen levels of noise, most of it zero."""
    noise = np.random.default_rng(3).rayleigh(2, (131, 32, cells)).astype(np.float32)
    video, step_rad = (noise - 3).round().clip(0, 15) / 15, -2 * np.pi / 2048
    first = Sector(EPOCH_NS, RADAR_FRAME, 0, step_rad, 0, 3000, video[0])
    return [
        replace(
            first,
            stamp_ns=EPOCH_NS + n * SECTOR_NS,
            first_rad=32 * n * step_rad % (2 * np.pi),
            echoes=video[n % len(video)],
        )
        for n in range(SECTORS * count)
    ]


def python_ms(sectors):
    scanner = ScanStage(ScanStageSettings())
    took_s = seconds(lambda: [list(scanner.process(sector, 0)) for sector in sectors], 1)
    return 1e3 * took_s * SECTORS / len(sectors)


def node_ms(sectors):
    """Of the processor, fed in real time."""
    with live("scan_detector", radar="scan") as bench:
        bench.node.advertise("radar/sector")
        bench.node.listen(lambda _: None, "radar/detections")
        bench.wait_until_up()
        began, before_s = time.monotonic(), bench.cpu_s()
        for index, sector in enumerate(sectors):
            bench.spin(began + index * SECTOR_NS / 1e9)
            bench.node.send(sector)
        bench.spin(time.monotonic() + 0.2)
        return 1e3 * (bench.cpu_s() - before_s).sum() * SECTORS / len(sectors)


def times_real_time(spokes):
    with TemporaryDirectory() as folder:
        command_s("convert", spokes, "-o", f"{folder}/bag")
        with open_bag(Path(folder, "bag")) as bag:
            return bag.duration_ns / 1e9 / command_s("replay", f"{folder}/bag", "-o", folder)


def measure():
    for cells in (256, 10_240):
        sectors, size = turns(cells, 8), f"{cells} cells"
        yield Timing(FEATURE, "Python", size, python_ms(sectors[: 2 * SECTORS]))
        took_s, _ = replay((sector.stamp_ns, sector) for sector in sectors)
        yield Timing(FEATURE, "command", size, 1e3 * took_s / 8)
        yield Timing(FEATURE, "node", size, node_ms(sectors[: 2 * SECTORS]))
    if "SEADET_DATA" in os.environ:
        for path in sorted(Path(os.environ["SEADET_DATA"], "navico").glob("*.npz")):
            yield f"`{path.stem}` replays at {times_real_time(path):.1f} times real time."
