"""How near a track will come, if it and the boat hold their courses and speeds."""

from cmath import phase
from typing import Any, NamedTuple

import numpy as np

AT_REST_MPS = 0.8
_ABAFT_RAD, _AHEAD_RAD = np.radians(112.5), np.radians(10)


def closest_approach(
    offsets: np.ndarray, velocities_mps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The least distance in metres, and the seconds until it, for places and velocities (..., 2).

    Both are relative to the boat. The time is negative once the closest point is past.
    """
    closing = -(offsets * velocities_mps).sum(axis=-1)
    seconds = closing / np.maximum((velocities_mps**2).sum(axis=-1), 1e-4)
    return np.linalg.norm(offsets + velocities_mps * seconds[..., None], axis=-1), seconds


def threat_time_s(
    offsets: np.ndarray, velocities_mps: np.ndarray, spreads_mps: np.ndarray, near_m: float
) -> np.ndarray:
    """How soon each could come within `near_m`. Infinite for one that will not.

    Radar gives a new track's closing speed at once, but not its speed across, whose standard
    deviations are `spreads_mps`. So it is a threat until that is known well enough to rule it out.
    """
    ranges_m = np.maximum(np.linalg.norm(offsets, axis=1), 1)
    closing_mps = -(offsets * velocities_mps).sum(axis=1) / ranges_m
    across_mps = np.sqrt(np.maximum((velocities_mps**2).sum(axis=1) - closing_mps**2, 0))
    across_mps = np.maximum(across_mps - 2 * spreads_mps, 0)
    could_hit = (closing_mps > 0) & (
        ranges_m * across_mps < near_m * np.hypot(closing_mps, across_mps)
    )
    return np.where(could_hit, ranges_m / np.maximum(closing_mps, 1e-6), np.inf)


def clearance_m(ranges_m: Any, cpas_m: Any, tcpas_s: Any) -> Any:
    """A rank of danger, lowest first: the range or, if less, the CPA plus a metre for each second of TCPA."""
    return np.where(tcpas_s > 0, np.fmin(ranges_m, cpas_m + tcpas_s), ranges_m)


class Encounter(NamedTuple):
    kind: str
    gives_way: str
    """Which would normally keep clear, of two power-driven vessels in sight: own ship, it, or both."""


def encounter(offset: complex, own_course: complex, its_velocity_mps: complex) -> Encounter:
    """By rules 13 to 15 of the collision regulations. Vectors are x + iy, and `offset` runs to the other."""
    if abs(its_velocity_mps) < AT_REST_MPS:
        return Encounter("stationary", "own ship")
    bearing_rad = phase(offset * own_course.conjugate())
    aspect_rad = phase(-offset / its_velocity_mps)
    if abs(aspect_rad) > _ABAFT_RAD:
        return Encounter("overtaking", "own ship")
    if abs(bearing_rad) > _ABAFT_RAD:
        return Encounter("overtaken", "it")
    if max(abs(bearing_rad), abs(aspect_rad)) < _AHEAD_RAD:
        return Encounter("head-on", "both")
    if bearing_rad < 0:
        return Encounter("crossing from starboard", "own ship")
    return Encounter("crossing from port", "it")
