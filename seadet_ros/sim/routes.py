"""Where a vessel goes: straight on, by timed turns, or from one waypoint to the next."""

from cmath import phase, rect
from collections.abc import Sequence

import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.nmea.ais import KNOT_MPS
from seadet_ros.sim.scenario import Route

_STEP_S = 0.05
_LONGEST_S = 7200
"""After this time, a vessel holds whatever course it has."""


def azimuth_rad(bearing_deg: float) -> float:
    """From clockwise of north to anticlockwise of east."""
    return float(np.radians(90 - bearing_deg))


def towards(bearing_deg: float, length: float) -> np.ndarray:
    return length * np.array(
        [np.cos(azimuth_rad(bearing_deg)), np.sin(azimuth_rad(bearing_deg)), 0]
    )


class Passages:
    """The passages of several vessels, which are looked up together."""

    def __init__(self, routes: Sequence[Route], starts: Sequence[np.ndarray]) -> None:
        steered = [_steer(route, start) for route, start in zip(routes, starts, strict=True)]
        self._speeds_mps = np.array([route.speed_kn * KNOT_MPS for route in routes])
        self._places = np.array([place for places, _ in steered for place in places], complex)
        self._yaws_rad = np.array([yaw_rad for _, yaws_rad in steered for yaw_rad in yaws_rad])
        """Both hold one vessel's steps after another's."""
        counts = np.array([len(places) for places, _ in steered], int)
        self._first_steps, self._last_steps = counts.cumsum() - counts, counts - 1

    def at(self, time_s: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Positions (..., vessels, 3) and yaws (..., vessels), for times (...)."""
        time_s = np.asarray(time_s)[..., None]
        steps = np.minimum(np.maximum(time_s / _STEP_S, 0), self._last_steps)
        shares, wholes = np.modf(steps)
        before = self._first_steps + wholes.astype(int)
        after = before + (shares > 0)
        places, yaws_rad = (
            each[before] + shares * (each[after] - each[before])
            for each in (self._places, self._yaws_rad)
        )
        places += self._speeds_mps * (time_s - steps * _STEP_S) * np.exp(1j * yaws_rad)
        positions = np.zeros((*places.shape, 3))
        positions[..., 0], positions[..., 1] = places.real, places.imag
        return positions, yaws_rad


def _steer(route: Route, start: np.ndarray) -> tuple[list[complex], list[float]]:
    """The place and the yaw at each step, until the last turn has been made."""
    step_m = route.speed_kn * KNOT_MPS * _STEP_S
    most_rad = np.radians(route.turn_deg_per_s) * _STEP_S
    places, yaws_rad = [complex(*start[:2])], [azimuth_rad(route.course_deg)]
    waypoints = [complex(each.east_m, each.north_m) for each in route.waypoints if step_m]
    turns, owed_rad = sorted(route.turns, key=lambda turn: turn.at_s), 0.0
    while (waypoints or turns or abs(owed_rad) > 1e-9) and len(places) * _STEP_S < _LONGEST_S:
        if turns and turns[0].at_s < len(places) * _STEP_S:
            owed_rad -= np.radians(turns.pop(0).by_deg)
        if waypoints:
            ahead = waypoints[0] - places[-1]
            owed_rad = wrap(phase(ahead) - yaws_rad[-1])
            if abs(ahead) < step_m / most_rad:  # It could only circle one so near.
                waypoints, owed_rad = waypoints[1:], 0.0
        turn_rad = min(max(owed_rad, -most_rad), most_rad)
        owed_rad -= turn_rad
        places.append(places[-1] + rect(step_m, yaws_rad[-1] + turn_rad / 2))
        yaws_rad.append(yaws_rad[-1] + turn_rad)
    return places, yaws_rad
