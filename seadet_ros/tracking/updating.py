"""What one scan's measurements do to the tracks that have taken them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from seadet_ros.tracking.association import Pairs, Scan, centroids
from seadet_ros.tracking.existence import Existence
from seadet_ros.tracking.filtering import BEARING_LASTS_NS, TrackFilter
from seadet_ros.tracking.measurements import polar_covariances
from seadet_ros.tracking.motion import Modes
from seadet_ros.tracking.sensors import Sensor
from seadet_ros.tracking.tracks import Track

_OWN_SHIP_RAD, _OWN_SHIP_M = np.radians(0.2), 1.0
"""The errors of own ship's heading and position, which no number of measurements removes."""
_OFF_CENTRE = 0.1
"""How far a hull's centre may lie from its echo's, as a share of its extent."""
_MERGED = 20.0
"""The covariance of a shared plot is multiplied by this, since each target may be anywhere in the echo."""
_FIRST_GLINT_M = 30.0
"""A new track's glint is its echo's depth, up to this, since its next plot may be another part of a ship."""


class ScanUpdate:
    def __init__(
        self, stamp_ns: int, scan: Scan, sensor: Sensor, filter_: TrackFilter, existence: Existence
    ) -> None:
        self._stamp_ns, self._scan, self._sensor = stamp_ns, scan, sensor
        self._filter, self._existence = filter_, existence

    def start(self, columns: list[int]) -> list[Track]:
        """A tentative track on each of those measurements."""
        scan = self._scan
        tracks = self._filter.start(self._stamp_ns, scan.positions[columns], scan.noises[columns])
        for column, track in zip(columns, tracks, strict=True):
            track.sensor, track.identity = self._sensor.name, scan.identities[column]
            track.extent_m = tuple(scan.extents_m[column].tolist())
            track.glint_m2 = (min(track.extent_m[0], _FIRST_GLINT_M) ** 2, 0.0)
            self._existence.begin(track, float(scan.margins[column]))
        return tracks

    def correct(
        self, tracks: list[Track], modes: Modes, pairs: Pairs, taken: np.ndarray, shared: list[int]
    ) -> None:
        """Update the filters of the tracks that took measurements, and of those that share their echoes."""
        used = np.append(taken, shared).astype(int)
        rows, noises = pairs.rows[used], pairs.noises[used]
        if shared:
            noises[np.isin(pairs.columns[used], pairs.columns[shared])] *= _MERGED
        positions = centroids(tracks, pairs, used, self._scan)
        updated = [tracks[row] for row in rows.tolist()]
        self._filter.correct(
            updated, self._stamp_ns, np.eye(2, 4), positions, noises, modes.only(rows)
        )

    def add_hits(
        self, tracks: list[Track], pairs: Pairs, taken: np.ndarray, gains: np.ndarray
    ) -> None:
        """Update each detected track's score, echo size and errors."""
        stamp_ns, scan, sensor = self._stamp_ns, self._scan, self._sensor
        columns, noises = pairs.columns[taken], pairs.noises[taken]
        offsets, extents_m = scan.offsets[columns], scan.extents_m[columns]
        biases = noises if sensor.dwells else _biases(offsets, extents_m)
        facts = (
            pairs.rows[taken],
            columns,
            np.arctan2(offsets[:, 1], offsets[:, 0]),
            scan.positions[columns] @ (1, 1j),
            pairs.stated_m2[taken],
        )
        echoes = (gains, scan.margins[columns], extents_m, scan.doubtful[columns])
        for bias, noise, (row, column, azimuth_rad, place, stated_m2), echo in zip(
            biases, noises, _rows_of(facts), _rows_of(echoes), strict=True
        ):
            track = tracks[row]
            if stamp_ns - track.bearing_ns > BEARING_LASTS_NS:
                track.bias = bias
            if scan.identities[column] or track.sensor != sensor.name:
                track.sensor, track.identity = sensor.name, scan.identities[column]
            track.noise, track.azimuth_rad = noise, azimuth_rad
            track.learn_glint(stamp_ns, place, stated_m2)
            self._existence.hit(track, stamp_ns, sensor, *echo)


def _rows_of(columns: tuple[np.ndarray, ...]) -> Iterator[tuple[Any, ...]]:
    """The rows as Python numbers, which are faster than NumPy's when used one at a time."""
    return zip(*(column.tolist() for column in columns), strict=True)


def _biases(offsets: np.ndarray, extents_m: np.ndarray) -> np.ndarray:
    """The covariances of the errors that a scanning radar repeats from turn to turn."""
    along_m = np.hypot(_OWN_SHIP_M, _OFF_CENTRE * np.hypot(*extents_m.T))
    across_m = np.hypot(_OWN_SHIP_RAD * np.hypot(*offsets.T), along_m)
    return polar_covariances(offsets, along_m, across_m)
