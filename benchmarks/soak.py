"""`python -m benchmarks.soak [MINUTES]`: the whole system's memory and load, through a long run.

A simulated boat patrols a busy roadstead with a scanning radar, 200 AIS vessels and the pod's
camera at 20 frames/s. The results are written, and one viewer watches the console.
"""

import asyncio
import csv
import json
import os
import re
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import SEADET, cpu_s, memory_mb, print_table
from benchmarks.viewer import Viewer

AIS_VESSELS, SMALL_CRAFT, SEED = 200, 20, 1935
POD = {"width_px": 1280, "height_px": 720, "frames_per_s": 20}
LEG_S, DAY_S = 600, 86_400
SAMPLES, START_UP_S = 10, 120


def scenario(minutes):
    """All that moves goes about after each leg, so that the water stays as busy."""
    rng = np.random.default_rng(SEED)

    def route(most_kn):
        turns_s = np.arange(rng.uniform(0, LEG_S), 60 * minutes, LEG_S).tolist()
        turns = [{"at_s": at_s, "by_deg": 180} for at_s in turns_s]
        speed_kn = max(rng.uniform(-most_kn / 2, most_kn), 0)
        return {"speed_kn": speed_kn, "course_deg": rng.uniform(0, 360), "turns": turns}

    def vessel(name, sizes_m, farthest_m):
        place = {"range_m": rng.uniform(400, farthest_m), "bearing_deg": rng.uniform(0, 360)}
        return {"name": name, "kind": "vessel", "size_m": rng.uniform(*sizes_m)} | place | route(12)

    ships = [vessel(f"ship {n}", (10, 120), 12_000) | {"mmsi": 1 + n} for n in range(AIS_VESSELS)]
    return {
        "duration_s": DAY_S,
        "boat": route(0) | {"speed_kn": 5},
        "radar": {"kind": "scan", "first_range_m": 30, "cell_m": 5, "cells": 512},
        "pod": POD,
        "targets": ships + [vessel(f"craft {n}", (5, 12), 2000) for n in range(SMALL_CRAFT)],
    }


def console_address(run, log):
    deadline = time.monotonic() + START_UP_S
    while not (found := re.search(r"http://127\.0\.0\.1:\d+/", log.read_text())):
        if run.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"the console did not start:\n{log.read_text()}")
        time.sleep(0.5)
    return found[0]


def simulated_s(folder):
    """The time of the last track that was written. 0 until there is one."""
    if not (table := folder / "tracks.csv").exists():
        return 0.0
    with table.open(newline="") as file:
        header, last = file.readline(), deque(file, 2)
    return float(next(csv.DictReader([header, *last]), {"time_s": 0})["time_s"])


def processes_of(run):
    pids = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
    named = {Path(f"/proc/{pid}/cmdline").read_text().split("\0")[3]: pid for pid in pids}
    return named | {"seadet run": run.pid}


def watch(run, folder, minutes):
    """Prints each process's figures at intervals. Returns the simulated seconds to a real one."""
    while not simulated_s(folder):
        if run.poll() is not None:
            raise RuntimeError("the run ended before it had a track")
        time.sleep(1)
    pids = processes_of(run)
    ours = np.array([name != "simulator" for name in pids])

    def clocks_s():
        return np.array([time.monotonic(), simulated_s(folder), *map(cpu_s, pids.values())])

    tables = {"Resident memory, MB": [], "Proportional share of memory, MB": [], "Cores": []}
    first_s = before_s = clocks_s()
    for sample in range(1, SAMPLES + 1):
        time.sleep(max(first_s[0] + 60 * minutes * sample / SAMPLES - time.monotonic(), 0))
        now_s = clocks_s()
        shares, before_s = (now_s - before_s)[1:] / (now_s - before_s)[0], now_s
        sizes_mb = ([memory_mb(pid, kind) for pid in pids.values()] for kind in ("VmRSS", "Pss"))
        for rows, figures in zip(
            tables.values(), map(np.array, (*sizes_mb, shares[1:])), strict=True
        ):
            figures = np.r_[figures, figures.sum(), figures[ours].sum()].round(2)
            rows.append([f"{each:g}" for each in (minutes * sample / SAMPLES, *figures)])
        tables["Cores"][-1].append(f"{shares[0]:.2f}")
    columns = ("Minute", *pids, "All", "All but the simulator")
    for title, rows in tables.items():
        print_table(title, columns + ("Times real time",) * (title == "Cores"), rows)
    return (now_s - first_s)[1] / (now_s - first_s)[0]


def main(minutes):
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as thread:
        plan, folder, log = (Path(scratch, name) for name in ("soak.yaml", "results", "log"))
        plan.write_text(json.dumps(scenario(minutes)))
        command = [*SEADET, "run", "--sim", plan, "-o", folder, "--console"]
        environment, viewer = os.environ | {"ROS_DOMAIN_ID": "89"}, Viewer()
        with (
            log.open("w") as said,
            subprocess.Popen(command, env=environment, stdout=said, stderr=said) as run,
        ):
            try:
                viewing = thread.submit(asyncio.run, viewer.watch(console_address(run, log)))
                pace = watch(run, folder, minutes)
                if viewing.done():
                    raise RuntimeError("the viewer was cut off") from viewing.exception()
            finally:
                run.terminate()
        if run.returncode:
            raise RuntimeError(f"the run failed:\n{log.read_text()[-2000:]}")
        summary = json.loads((folder / "summary.json").read_text())
        report_mb = (folder / "report.html").stat().st_size / 1e6
    frames_per_s = summary["camera_frames"] / summary["duration_s"]
    print(
        f"\nIt ran at {pace:.2f} times real time, and had {summary['tracks']} tracks. "
        f"The camera node served {frames_per_s:.1f} frames of {POD['width_px']} x {POD['height_px']} "
        f"in a simulated second, and {frames_per_s * pace:.1f} in a real one. "
        f"The viewer got {viewer.messages} messages, of {viewer.bytes / 1e6:.0f} MB in all. "
        f"The report takes {report_mb:.1f} MB.\n"
        f"Skipped: {summary['skipped'] or 'nothing'}."
    )


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 30)
