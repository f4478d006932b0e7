"""Which measurement of a scan belongs to which track."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seadet_ros.assignment import assign_pairs
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.tracking import motion
from seadet_ros.tracking.measurements import MOST_MARGIN, Measurement
from seadet_ros.tracking.motion import Modes
from seadet_ros.tracking.sensors import SAME_LOOK_NS, Sensor
from seadet_ros.tracking.tracks import Track, coarse_positions, stamps_of

GATE = 13.8
"""The squared Mahalanobis distance that holds 99.9% of a track's own measurements."""
MERGING_ERRORS = 2.3
"""Two targets give one echo if they lie within its extent plus this many standard deviations."""
_SHIP_M = 60.0
"""A target whose echo is deeper than this may give several plots in one scan."""
_RENUMBERED = 100.0
"""Beyond this squared Mahalanobis distance, a sensor is assumed to have reused a target number."""
_NAMED_ERROR_M = 500.0
"""This is added to the error of a track whose target number is in the scan, so that it passes the
coarse gate."""
_STRENGTH_SPREAD, _MOST_MISMATCH = 1.2, 4.0
"""The standard deviation of a target's margin between scans, and the largest penalty for a change in it."""


class Scan(NamedTuple):
    """One sensor's measurements of one time, in the fixed frame, with one row for each."""

    positions: np.ndarray
    noises: np.ndarray
    margins: np.ndarray
    extents_m: np.ndarray
    doubtful: np.ndarray
    identities: list[str]
    velocities_mps: np.ndarray
    """NaN where the sensor gives none."""
    origin: np.ndarray | None = None
    """The sensor's position, if known. Bearing errors then lie along arcs around it."""

    @classmethod
    def of(cls, measurements: Sequence[Measurement]) -> "Scan":
        unknown = np.full(2, np.nan)
        return cls(
            np.array([m.position for m in measurements], float).reshape(-1, 2),
            np.array([m.covariance for m in measurements], float).reshape(-1, 2, 2),
            np.array([m.margin for m in measurements], float),
            np.array([m.extent_m for m in measurements], float).reshape(-1, 2),
            np.array([m.doubtful for m in measurements], bool),
            [m.identity for m in measurements],
            np.array(
                [unknown if m.velocity_mps is None else m.velocity_mps for m in measurements]
            ).reshape(-1, 2),
        )

    def placed(self, origin: np.ndarray | None, turn: np.ndarray) -> "Scan":
        """Convert from the frame of a sensor that has this position and rotation (2, 2)."""
        return self._replace(
            positions=self.positions @ turn.T + (0 if origin is None else origin),
            noises=turn @ self.noises @ turn.T,
            velocities_mps=self.velocities_mps @ turn.T,
            origin=origin,
        )

    @property
    def offsets(self) -> np.ndarray:
        return self.positions if self.origin is None else self.positions - self.origin


class Pairs(NamedTuple):
    """Candidate pairs of a track (`rows`) and a measurement (`columns`), with one entry for each pair."""

    rows: np.ndarray
    columns: np.ndarray
    positions: np.ndarray
    noises: np.ndarray
    """The measurement and its covariance, linearised about that track's prediction."""
    densities: np.ndarray
    """Its log density under the track's prediction."""
    distances: np.ndarray
    within: np.ndarray
    """Whether the track lies so near the echo as to be part of it."""
    stated_m2: np.ndarray
    """(pairs, 2): the variances that the sensor gives, along the line of sight and across it."""


def candidates(
    tracks: Sequence[Track], stamp_ns: int, scan: Scan, sensor: str, acceleration_mps2: float
) -> tuple[list[Track], np.ndarray, np.ndarray]:
    """Coarse gating: the tracks that are near a measurement or share its identity, and those pairs'
    indices."""
    positions, errors_m = coarse_positions(tracks, stamp_ns, acceleration_mps2)
    if names := set(scan.identities) - {""}:
        errors_m[[t.identity in names and t.sensor == sensor for t in tracks]] += _NAMED_ERROR_M
    gates_m = np.sqrt(GATE * (scan.noises[:, 0, 0] + scan.noises[:, 1, 1]))
    gates_m += scan.extents_m.max(axis=1) / 2
    rows, columns = overlapping(positions, np.sqrt(GATE) * errors_m, scan.positions, gates_m)
    near, rows = np.unique(rows, return_inverse=True)
    return [tracks[row] for row in near.tolist()], rows, columns


def overlapping(
    centres: np.ndarray, radii: np.ndarray, others: np.ndarray, other_radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each circle and each other circle that overlap.

    The others are sorted by x, so that each circle is compared only with those in its own strip.
    """
    order, reach = np.argsort(others[:, 0]), radii + other_radii.max()
    first, last = np.searchsorted(others[order, 0], [centres[:, 0] - reach, centres[:, 0] + reach])
    counts = last - first
    rows = np.arange(len(counts)).repeat(counts)
    columns = order[np.arange(len(rows)) + (last - counts.cumsum()).repeat(counts)]
    x, y = (centres[:, axis][rows] - others[:, axis][columns] for axis in (0, 1))
    near = x * x + y * y < (radii[rows] + other_radii[columns]) ** 2
    return rows[near], columns[near]


def weigh_pairs(
    tracks: Sequence[Track],
    modes: Modes,
    stamp_ns: int,
    scan: Scan,
    rows: np.ndarray,
    columns: np.ndarray,
) -> Pairs:
    """`modes` are the tracks', predicted to the scan's time unless they are already later."""
    if (late_s := np.maximum(stamps_of(tracks) - stamp_ns, 0) / SECOND_NS).any():
        modes = modes._replace(
            means=modes.means - late_s[:, None, None] * (modes.means @ np.eye(4, k=-2))
        )
    means = (modes.weights[:, None] @ modes.means)[:, 0]
    extents_m = np.array([t.extent_m for t in tracks])
    positions, noises, expected = scan.positions[columns], scan.noises[columns], means[rows, :2]
    origin = np.zeros(2) if scan.origin is None else scan.origin
    if scan.origin is not None:
        positions, noises = _linearised(positions - origin, noises, expected - origin)
        positions += origin

    along = (expected - origin) / np.maximum(np.hypot(*(expected - origin).T), 1e-9)[:, None]
    axes = np.stack([along, along[:, ::-1] * (-1, 1)], axis=1)
    errors_m = np.sqrt(np.einsum("nai,nij,naj->na", axes, noises, axes))
    reach_m = np.maximum(scan.extents_m[columns], extents_m[rows]) / 2 + MERGING_ERRORS * errors_m
    innovations_m = (axes @ (positions - expected)[..., None])[..., 0]
    within = np.square(innovations_m / np.maximum(reach_m, 1e-9)).sum(axis=1) < 1
    glints_m2 = np.array([track.glint_m2 for track in tracks]).clip(min=0)[rows]
    noises = noises + axes.swapaxes(1, 2) * glints_m2[:, None] @ axes
    densities, distances = motion.likelihoods(modes.only(rows), positions, noises)
    return Pairs(rows, columns, positions, noises, densities, distances, within, errors_m**2)


def associate(
    tracks: Sequence[Track], stamp_ns: int, pairs: Pairs, scan: Scan, sensor: Sensor
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs taken, and their log likelihood ratios, by position and strength, against clutter.

    Tracks that the sensor names choose first, then established tracks, and then tentative ones.
    """
    rows, margins = pairs.rows, scan.margins[pairs.columns]
    facts = np.array(
        [(t.pd, t.margin, t.established, abs(stamp_ns - t.hit_ns), *t.counted) for t in tracks],
        float,
    )[rows]
    (pd, usual, established, waited_ns), counted = facts[:, :4].T, facts[:, 4:]
    clutter = sensor.clutter.densities(scan.offsets[pairs.columns], margins, counted)
    mismatch = ((margins.clip(0, MOST_MARGIN) - usual) / _STRENGTH_SPREAD) ** 2 / 2
    gains = pairs.densities + np.log(pd / clutter) - np.minimum(mismatch, _MOST_MISMATCH)
    fits = (pairs.distances < GATE) & (gains > np.log(1 - pd) - 1)
    if sensor.reports_looks(stamp_ns) and not sensor.dwells:
        fits &= waited_ns > SAME_LOOK_NS
    named = []
    if any(scan.identities):  # What a sensor tells apart is never merged.
        ours = np.array([t.identity if t.sensor == sensor.name else "" for t in tracks])[rows]
        theirs = np.array(scan.identities)[pairs.columns]
        named.append((ours == theirs) & (ours != "") & (pairs.distances < _RENUMBERED))
        fits &= (ours == "") | (theirs == "")
    taken = _choose(pairs, gains, (*named, fits & (established > 0), fits & (established == 0)))
    return taken, gains[taken]


def _choose(pairs: Pairs, gains: np.ndarray, rounds: Sequence[np.ndarray]) -> np.ndarray:
    """The indices of the pairs with the greatest total gain. Each round assigns what earlier ones left
    free."""
    taken = np.zeros(0, int)
    free_rows, free_columns = (np.ones(each.max(initial=0) + 1, bool) for each in pairs[:2])
    for allowed in rounds:
        free = np.flatnonzero(allowed & free_rows[pairs.rows] & free_columns[pairs.columns])
        if len(free):
            taken = np.append(
                taken, free[assign_pairs(pairs.rows[free], pairs.columns[free], -gains[free])]
            )
            free_rows[pairs.rows[taken]] = free_columns[pairs.columns[taken]] = False
    return taken


def centroids(tracks: Sequence[Track], pairs: Pairs, used: np.ndarray, scan: Scan) -> np.ndarray:
    """The position to use for each pair in `used`.

    A ship gives several plots, so the unassigned plots within a long track are averaged in, by
    strength.
    """
    positions, masses = pairs.positions[used], np.exp(scan.margins[pairs.columns[used]].clip(0, 10))
    places, spare = np.full(len(tracks), -1), ~scan.doubtful
    places[pairs.rows[used]], spare[pairs.columns[used]] = np.arange(len(used)), False
    for index in np.flatnonzero(
        pairs.within & (places[pairs.rows] >= 0) & spare[pairs.columns]
    ).tolist():
        if tracks[pairs.rows[index]].extent_m[0] > _SHIP_M:
            at = places[pairs.rows[index]]
            mass = np.exp(scan.margins[pairs.columns[index]].clip(0, 10))
            masses[at] += mass
            positions[at] += mass / masses[at] * (pairs.positions[index] - positions[at])
    return positions


def _linearised(
    plots: np.ndarray, noises: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Straighten each plot's arc of bearing error along its tangent at the track's predicted position."""
    seen, towards = plots @ (1, 1j), np.exp(1j * np.arctan2(expected[:, 1], expected[:, 0]))
    turns_rad = np.angle(seen / towards)
    straight = np.abs(seen) * towards * (1 + 1j * turns_rad)
    cos, sin = np.cos(turns_rad), np.sin(turns_rad)
    back = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    return np.stack([straight.real, straight.imag], axis=1), back @ noises @ back.swapaxes(1, 2)
