"""`python -m benchmarks.scan_accuracy [MINUTES]`: our scan detector against cell-averaging CFAR.

All is simulated. Each detector's threshold is the lowest at which the tracker makes no more than
FALSE_TRACKS_AN_HOUR on empty sea. Pd is then measured, turn by turn, on other seas with buoys in them.
"""

import sys
from dataclasses import replace
from itertools import compress

import cv2
import numpy as np

from benchmarks.common import print_table
from seadet_ros.cueing.stage import Cueing, CueingSettings
from seadet_ros.navigation.own_ship import OwnShip, OwnShipSettings
from seadet_ros.navigation.transforms import Transform
from seadet_ros.radar.plots import CellScores
from seadet_ros.radar.scanning.detector import ScanDetector, ScanSettings
from seadet_ros.recordings.mounting import EPOCH_NS, default_mounting
from seadet_ros.sim.scanner import SECTOR_S, SimulatedScanner
from seadet_ros.sim.scenario import Boat, Radar, Scenario, Target
from seadet_ros.sim.vessels import OwnBoat, Targets
from seadet_ros.tracking.measurements import Measurements

FALSE_TRACKS_AN_HOUR = 6
SEA_STATE, ECHOES_DB, TARGET_MINUTES = 3, (0, 3, 6, 9), 2
RADAR = Radar(kind="scan", levels=0, first_range_m=100, cell_m=6, cells=200)


class CellAveraging(ScanDetector):
    """Power over the mean power of 16 cells on each side in range, past 3 guard cells, in one turn.

    It gets the same picture, averaged over the beam, and the same making of plots.
    """

    def score(self, smooth, sea, seen, rows):
        window = np.r_[np.ones(16), np.zeros(7), np.ones(16)][None] / 32
        return smooth**2 / (cv2.filter2D(smooth**2, -1, window) + 1e-9)


DETECTORS = {"Ours": (ScanDetector, 3.6), "Cell-averaging": (CellAveraging, 3.0)}
"""Each with a threshold below any that is tried."""


def voyage(targets, minutes, seed):
    """The boat's transforms, and each detector's plots at its lowest threshold."""
    rng = np.random.default_rng(seed)
    boat = OwnBoat(Boat(), SEA_STATE, rng)
    floating = Targets(targets, SEA_STATE, rng)
    radar = SimulatedScanner(Scenario(sea_state=SEA_STATE, radar=RADAR), boat, floating, rng)
    own_ship = OwnShip(OwnShipSettings())
    scanners = {
        n: kind(ScanSettings(scan_threshold=low), own_ship.pose)
        for n, (kind, low) in DETECTORS.items()
    }
    logs = {name: default_mounting() for name in scanners}
    for step in range(round(60 * minutes / SECTOR_S)):
        stamp_ns, time_s = EPOCH_NS + step * 10**8, step * SECTOR_S
        pose = Transform(
            stamp_ns + 10**8, "odom", "base_link", boat.measured_pose(time_s + SECTOR_S)
        )
        sector = radar.block(stamp_ns, time_s)
        for name, scanner in scanners.items():
            for link in [*default_mounting()] * (step == 0) + [pose]:
                own_ship.add(link)
            outputs = list(scanner.detect(sector))
            plots, scores = (
                [f for f in outputs if isinstance(f, kind)] for kind in (Measurements, CellScores)
            )
            logs[name] += [pose, *zip(plots, scores, strict=True)]
    return logs, floating


def raised(log, by):
    """Yields the cueing stage and each set of plots, as a threshold so much higher would leave them."""
    cueing = Cueing(CueingSettings())
    for value in log:
        if isinstance(value, Transform):
            cueing.add(value)
        else:
            found, peaks = value
            kept = compress(found.measurements, peaks.scores > peaks.thresholds + by)
            yield cueing, replace(found, measurements=list(kept))


def count_tracks(log, by):
    owners = (t for cueing, found in raised(log, by) for t in cueing.fusion.add_measurements(found))
    return len({track.id for track in owners if track and track.id})


def detection_rate(log, by, targets):
    """Of the turns after the fifth."""
    hits, places = set(), targets.at(0.0)[0][:, :2]
    for cueing, found in raised(log, by):
        if found.measurements and found.stamp_ns > EPOCH_NS + 12.5e9:
            origin, turn = cueing.fusion.radar(found.frame_id, found.stamp_ns)
            expected = ((places - origin) @ turn @ (1, 1j))[:, None]
            seen = np.array([plot.position for plot in found.measurements]) @ (1, 1j)
            near = (abs(abs(seen) - abs(expected)) < 12) & (abs(np.angle(seen / expected)) < 0.07)
            turn = (found.stamp_ns - EPOCH_NS) // (25 * 10**8)
            hits |= {(turn, index) for index in np.flatnonzero(near.any(axis=1))}
    return len(hits) / len(places) / np.ceil((60 * TARGET_MINUTES - 12.5) / 2.5)


def main(minutes=30):
    empty, rises = voyage([], float(minutes), 0)[0], {}
    for name, log in empty.items():
        low, high = 0.0, 12.0
        for _ in range(7):
            middle = (low + high) / 2
            too_many = count_tracks(log, middle) > FALSE_TRACKS_AN_HOUR * float(minutes) / 60
            low, high = (middle, high) if too_many else (low, middle)
        rises[name] = high
        print(f"{name}: threshold {DETECTORS[name][1] + high:.1f}")
    rows = []
    for echo_db in ECHOES_DB:
        # Abeam, so that their range, and so their echo, hardly changes.
        buoys = [
            Target(name=f"{side}{metres}", range_m=metres, bearing_deg=side, echo_db=echo_db)
            for side in (78, 282)
            for metres in (600, 750, 900, 1050, 1200)
        ]
        logs, floating = voyage(buoys, TARGET_MINUTES, echo_db)
        ours, theirs = (detection_rate(logs[name], rises[name], floating) for name in DETECTORS)
        rows.append((echo_db, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / max(theirs, 1e-3):.1f}"))
    print_table("Pd a turn", ("Echo over the sea, dB", *DETECTORS, "Gain"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
