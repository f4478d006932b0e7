"""`python -m benchmarks.solent DATA`: real spokes through `seadet replay`, scored against AIS."""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.ais_scores import HEADINGS, Tally
from benchmarks.common import command_s, print_table
from benchmarks.marks import find_marks, score_marks
from seadet_ros.recordings.logged_boat import LoggedBoat
from seadet_ros.recordings.nmea_log import on_one_clock, read_log
from seadet_ros.recordings.spokes import read_spokes

TUNING, REPORTING = ("01_001", "01_011"), ("03_002",)
COLUMNS = ("stamp_s", "id", "range_m", "bearing_deg", "speed_mps", "course_deg")


def read_table(path, columns=None):
    return np.genfromtxt(path, delimiter=",", names=True, usecols=columns)


def convert(run, bag):
    command_s("convert", run / "spokes.npz", run / "own.nmea", "-o", bag)


def marks_of(run):
    spokes = read_spokes(run / "spokes.npz")
    log = on_one_clock([read_log(run / "own.nmea", Counter())], spokes.unix_ns / 1e9)
    return find_marks(spokes, LoggedBoat(log, spokes.unix_ns, None))


def main(data):
    groups = {"Tuned on": TUNING, "Held out": REPORTING, "All three": TUNING + REPORTING}
    results, marks = {}, {}
    for name in TUNING + REPORTING:
        run = Path(data, "solent", name)
        with TemporaryDirectory() as folder:
            convert(run, f"{folder}/bag")
            took_s = command_s("replay", f"{folder}/bag", "-o", folder)
            tracks = read_table(f"{folder}/tracks.csv", (*COLUMNS, "x_m", "y_m"))
        results[name] = tracks, (truth := read_table(run / "truth.csv"))
        places = np.c_[tracks["x_m"], tracks["y_m"]]
        marks[name] = score_marks(
            marks_of(run), tracks["stamp_s"], tracks["id"], places, tracks["speed_mps"]
        )
        print(f"{name} replays at {np.ptp(truth['stamp_s']) / took_s:.0f} times real time.")
    columns = []
    for names in groups.values():
        tally, scores = Tally(), np.concatenate([marks[name] for name in names])
        for name in names:
            tally.add(*results[name])
        held, ids = scores[scores[:, 1] > 0].T
        figures = (*tally.figures(), len(held) / len(scores), held.mean(), ids.mean())
        columns.append([*(f"{each:.2f}" for each in figures), len(scores)])
    of_marks = ("Marks with a track", "Their time held under 1 kn", "Their ids", "Marks")
    print_table("The Solent", ("", *groups), zip((*HEADINGS, *of_marks), *columns, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
