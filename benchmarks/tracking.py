"""`python -m benchmarks.tracking DATA`: our tracker and Stone Soup's, on Autoferry's radar plots.

Each is tuned over the same grid on scenarios 2 to 4, and reported on the others. Ours
may not buy its GOSPA there by covering the reference boats less than Stone Soup does.
"""

import json
import sys
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist
from stonesoup.dataassociator.neighbour import GNNWith2DAssignment
from stonesoup.deleter.time import UpdateTimeDeleter
from stonesoup.hypothesiser.distance import DistanceHypothesiser
from stonesoup.initiator.simple import MultiMeasurementInitiator
from stonesoup.measures import Mahalanobis
from stonesoup.models.measurement.linear import LinearGaussian
from stonesoup.models.transition.linear import (
    CombinedLinearGaussianTransitionModel,
    ConstantVelocity,
)
from stonesoup.predictor.kalman import KalmanPredictor
from stonesoup.tracker.simple import MultiTargetTracker
from stonesoup.types.detection import Detection
from stonesoup.types.state import GaussianState
from stonesoup.updater.kalman import KalmanUpdater

from benchmarks.common import print_table
from seadet_ros.assignment import assign
from seadet_ros.navigation.transforms import SECOND_NS, along_and_across, wrap
from seadet_ros.tracking.association import Scan
from seadet_ros.tracking.bearings import TrackBearings, angles
from seadet_ros.tracking.filtering import BEARING_EVERY_NS
from seadet_ros.tracking.measurements import Measurement
from seadet_ros.tracking.tracker import Tracker, TrackerSettings

TUNING, REPORTING = (2, 3, 4), (5, 13, 16)
CUTOFF_M = 50
NOISES_M, ACCELERATIONS, COASTS_S = (3, 5), (0.15, 0.4), (2, 4, 12)
RADAR, CAMERAS, BEARING_RAD = 2, (3, 4), np.radians(2.5)
AGREEING_NS, BEARING_GAIN = 3 * SECOND_NS, 1.0
MARGIN, ERROR_M = 5.0, 10.0
"""As the Python API takes a plot that says nothing of its strength or its error."""


class Sweep(NamedTuple):
    time_s: float
    plots: np.ndarray
    boats: np.ndarray | None = None
    bearings: Sequence = ()
    """The cameras' frames since the sweep before: time, own place and bearings."""


def read_scans(data, number):
    found, truth = (
        json.loads(Path(data, f"autoferry/scenario{number}_{part}.json").read_text())
        for part in ("detections", "groundTruth")
    )
    scans, bearings = [], []
    for entry, boats in zip(found, truth, strict=True):
        time_s, own = entry["time"] - found[0]["time"], np.array(entry["ownshipPosition"])
        if entry["sensorID"] == RADAR:
            plots = np.reshape(entry["measurement"], (2, -1)).T + own
            scans.append(
                Sweep(time_s, plots, np.array([boat["position"][:2] for boat in boats]), bearings)
            )
            bearings = []
        elif entry["sensorID"] in CAMERAS and np.size(entry["measurement"]):
            bearings.append((time_s, own, np.ravel(entry["measurement"])))
    return scans


def ours(scans, noise_m, acceleration, coast_s, evidence):
    settings = TrackerSettings(
        acceleration_mps2=acceleration,
        coast_s=coast_s,
        first_coast_s=coast_s,
        evidence_needed=evidence,
    )
    return at_settings(scans, noise_m, settings)


def at_settings(scans, noise_m, settings, with_bearings=False):
    """Yields the tracks' positions after each scan."""
    tracker, noise = Tracker(settings), noise_m**2 * np.eye(2)
    for scan in scans:
        for time_s, own, bearings_rad in scan.bearings if with_bearings else ():
            add_bearings(tracker, round(time_s * 1e9), own, bearings_rad)
        stamp_ns = round(scan.time_s * 1e9)
        tracker.add_scan(
            stamp_ns, Scan.of([Measurement(place, noise, MARGIN) for place in scan.plots])
        )
        yield tracker.predict(tracker.established, stamp_ns)[0][:, :2]


def add_bearings(tracker, stamp_ns, eye, azimuths_rad):
    """Bare bearings, which no node takes. Each counts only if just one track lies on its line.

    Anything at all may lie along a line, so a bearing adds evidence only soon after a plot.
    """
    tracks = [track for track in tracker.tracks if track.hits > 1]
    means, covariances = tracker.predict(tracks, stamp_ns)
    lines = TrackBearings.to(np.c_[means[:, :2] - eye, 0 * means[:, 0]], covariances, BEARING_RAD)
    turns_rad = wrap(azimuths_rad - angles(lines.offsets)[:, :1])
    fits = np.abs(turns_rad) < 2 * lines.spreads_rad[:, :1]
    for row, column in np.argwhere(fits & (fits.sum(axis=0) == 1)):
        if (track := tracks[row]).bearing_ns < stamp_ns - BEARING_EVERY_NS:
            along, across = along_and_across(azimuths_rad[column])
            noise_m2 = (along @ (track.mean[:2] - eye) * BEARING_RAD) ** 2
            tracker.filter.correct_along(track, stamp_ns, across, across @ eye, noise_m2)
            track.bearing_ns = stamp_ns
            if stamp_ns - track.hit_ns < AGREEING_NS:
                tracker.existence.see(track, stamp_ns, BEARING_GAIN)


def stone_soup_tracker(
    feed, sensor, acceleration, coast_s, points, hypothesiser=DistanceHypothesiser
):
    motion = CombinedLinearGaussianTransitionModel([ConstantVelocity(acceleration**2)] * 2)
    updater, deleter = KalmanUpdater(sensor), UpdateTimeDeleter(timedelta(seconds=coast_s))
    associator = GNNWith2DAssignment(
        hypothesiser(KalmanPredictor(motion), updater, Mahalanobis(), 3.7)
    )
    prior = GaussianState(np.zeros((4, 1)), np.diag([0, 36, 0, 36]))
    initiator = MultiMeasurementInitiator(prior, deleter, associator, updater, sensor, points)
    return MultiTargetTracker(initiator, deleter, feed, associator, updater)


def stone_soup(scans, noise_m, acceleration, coast_s, points):
    sensor = LinearGaussian(4, (0, 2), noise_m**2 * np.eye(2))
    feed = (
        (when, {Detection(plot, when, sensor) for plot in scan.plots})
        for scan in scans
        for when in [datetime(2021, 1, 1) + timedelta(seconds=scan.time_s)]
    )
    for _, tracks in stone_soup_tracker(feed, sensor, acceleration, coast_s, points):
        yield np.reshape([track.state_vector[[0, 2], 0] for track in tracks], (-1, 2))


def measure(tracker, scenarios, choice):
    """GOSPA and its terms for position, misses and false tracks; coverage; and ms a scan."""
    terms, spent_s = [], 0.0
    for scans in scenarios:
        began = time.perf_counter()
        outputs = list(tracker(scans, *choice))
        spent_s += time.perf_counter() - began
        for tracks, (_, _, boats, _) in zip(outputs, scans, strict=True):
            errors = np.minimum(cdist(tracks.astype(float), boats), CUTOFF_M) ** 2
            paired = [errors[pair] for pair in assign(errors) if errors[pair] < CUTOFF_M**2]
            missed, false = (len(each) - len(paired) for each in (boats, tracks))
            unpaired = np.array([missed, false]) * CUTOFF_M**2 / 2
            terms.append((sum(paired), *unpaired, len(paired) / len(boats)))
    *squares, coverage = np.mean(terms, axis=0)
    return (np.sqrt(sum(squares)), *np.sqrt(squares), coverage, 1e3 * spent_s / len(terms))


TRACKERS = {
    "Stone Soup": (stone_soup, (6, 8, 10, 13)),
    "Ours": (ours, (8, 12, 18, 27)),
}
"""Each with its choices of the plots, or the evidence, that establish a track."""


def main(data):
    tuning, reporting = ([read_scans(data, n) for n in part] for part in (TUNING, REPORTING))
    rows, least_coverage = [], 0
    for name, (tracker, strictnesses) in TRACKERS.items():
        choices = product(NOISES_M, ACCELERATIONS, COASTS_S, strictnesses)
        grid = {choice: measure(tracker, tuning, choice) for choice in choices}
        best = min((c for c in grid if grid[c][4] >= least_coverage), key=grid.get)
        least_coverage = grid[best][4]
        rows.append((name, best, *(f"{value:.2f}" for value in measure(tracker, reporting, best))))
    for name, with_bearings in (("Ours, defaults", False), ("Ours, defaults, with bearings", True)):
        scores = measure(at_settings, reporting, (ERROR_M, TrackerSettings(), with_bearings))
        rows.append((name, "", *(f"{value:.2f}" for value in scores)))
    headings = ("GOSPA m", "Position", "Missed", "False", "Coverage", "ms a scan")
    print_table("Autoferry", ("Tracker", "Noise, acceleration, coast, strictness", *headings), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
