"""`python -m benchmarks.solent_peer DATA`: Stone Soup's tracker on our own plots of the Solent.

Its settings are searched one at a time, twice over, on the runs that ours was tuned on. The best
holds vessels for the most time at no more false tracks than ours has there.

The tuning is not equal. Ours has many more constants, which were set on those runs too, and is told
where land lies and how large each echo is. Stone Soup gets only the plots and their covariances.
"""

import sys
from collections import Counter
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.types.detection import Detection

from benchmarks.ais_scores import HEADINGS, Tally
from benchmarks.common import print_table
from benchmarks.solent import COLUMNS, REPORTING, TUNING, convert, read_table
from benchmarks.tracking import stone_soup_tracker
from seadet_ros.recordings.bags import open_bag
from seadet_ros.settings.parameters import Parameters
from seadet_ros.tracking.association import Scan
from seadet_ros.tracking.measurements import Measurements
from seadet_ros.tracking.reports import Tracks
from seadet_ros.trials.offline import Pipeline

TURN_NS, EPOCH = 2_500_000_000, datetime(1970, 1, 1)
CHOICES = {
    "points": (16, 10, 24),
    "least_margin": (2.5, 1.5, 2.0, 3.0),
    "coast_s": (16, 8, 32, 60),
    "acceleration": (0.4, 0.15, 0.8),
    "noise": (2.0, 1.0, 3.0),
}
"""The search starts from the first of each."""


class NearHypothesiser(DistanceHypothesiser):
    """It weighs only the nearest plots. Weighing them all would take it hours."""

    def hypothesise(self, track, detections, timestamp, **kwargs):
        place = complex(*track.state_vector[[0, 2], 0])
        near = [each for each in detections if abs(each.place - place) < 500]
        near.sort(key=lambda each: abs(each.place - place))
        return super().hypothesise(track, near[:3], timestamp, **kwargs)


def row_of(stamp_s, track_id, offset, velocity):
    bearing_deg, course_deg = (np.degrees(np.arctan2(*each)) % 360 for each in (offset, velocity))
    return stamp_s, track_id, np.hypot(*offset), bearing_deg, np.hypot(*velocity), course_deg


def table_of(rows):
    return np.array(rows, [(name, float) for name in COLUMNS])


@cache
def recorded(data, name):
    """Our plots in the fixed frame, our tracks, and the truth."""
    run, scans, rows = Path(data, "solent", name), [], []
    with TemporaryDirectory() as folder:
        convert(run, f"{folder}/bag")
        with open_bag(Path(folder, "bag")) as bag:
            (parameters := Parameters()).assume(bag.parameters)
            pipeline = Pipeline(parameters, bag.topics)
            for _, value, _ in pipeline.run(bag.steps(Counter(), lambda *_: None)):
                if isinstance(value, Measurements):
                    radar = pipeline.cueing.fusion.radar(value.frame_id, value.stamp_ns)
                    scans.append((value.stamp_ns, Scan.of(value.measurements).placed(*radar)))
                elif isinstance(value, Tracks) and value.boat:
                    rows += [
                        row_of(
                            value.stamp_ns / 1e9,
                            t.id,
                            (t.position - value.boat.position)[:2],
                            t.velocity_mps,
                        )
                        for t in value.tracks
                    ]
    return scans, table_of(rows), read_table(run / "truth.csv")


def stone_soup(scans, stamps_s, points, least_margin, coast_s, acceleration, noise):
    """Its tracks at those times. It is given a turn at a time, with each plot at its own stamp."""
    feed, origins = [], []
    for _, turn in groupby(scans, lambda pair: pair[0] // TURN_NS):
        found = set()
        for stamp_ns, scan in turn:
            when = EPOCH + timedelta(seconds=stamp_ns / 1e9)
            for at in np.flatnonzero(~scan.doubtful & (scan.margins > least_margin)):
                sensor = LinearGaussian(4, (0, 2), noise**2 * scan.noises[at])
                found.add(detection := Detection(scan.positions[at], when, sensor))
                detection.place = complex(*scan.positions[at])
        feed.append((when, found))
        origins.append(scan.origin)
    tracker = stone_soup_tracker(feed, sensor, acceleration, coast_s, points, NearHypothesiser)
    ids, rows = {}, []
    for (when, tracks), origin in zip(tracker, origins, strict=True):
        for stamp_s in stamps_s[abs(stamps_s - (when - EPOCH).total_seconds() - 1.25) < 1.5]:
            for track in tracks:
                place, velocity = np.array(track.state_vector, float).reshape(2, 2).T
                place = place + velocity * (stamp_s - (track.timestamp - EPOCH).total_seconds())
                rows.append(
                    row_of(stamp_s, ids.setdefault(track.id, len(ids)), place - origin, velocity)
                )
    return np.sort(table_of(rows), order="stamp_s")


@cache
def tracks_of(data, name, choice):
    scans, ours, truth = recorded(data, name)
    return (stone_soup(scans, np.unique(truth["stamp_s"]), *choice) if choice else ours), truth


def figures(data, names, choice=None):
    tally = Tally()
    for name in names:
        tally.add(*tracks_of(data, name, choice))
    return tally.figures()


def main(data):
    *_, most_brief, most_movers = figures(data, TUNING)

    def merit(choice):
        held, *_, brief, movers = figures(data, TUNING, choice)
        print(choice, f"held {held:.2f}, brief {brief:.2f}, movers {movers:.2f}", flush=True)
        return held / max(brief / most_brief, movers / most_movers, 1)

    best = tuple(values[0] for values in CHOICES.values())
    for at, values in 2 * list(enumerate(CHOICES.values())):
        best = max(((*best[:at], value, *best[at + 1 :]) for value in values), key=merit)
    columns = [figures(data, TUNING + REPORTING, choice) for choice in (None, best)]
    rows = zip(HEADINGS, *np.round(columns, 2), strict=True)
    print_table(
        f"All three runs, with {dict(zip(CHOICES, best, strict=True))}",
        ("", "Ours", "Stone Soup"),
        rows,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
