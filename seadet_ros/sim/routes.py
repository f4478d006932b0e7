"""Where a vessel goes: straight on, by timed turns, or from one waypoint to the next."""

import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.sim.scenario import Route

KNOT_MPS = 1852 / 3600
_STEP_S = 0.05
_LONGEST_S = 7200
"""After so long, it holds whatever course it has."""


def azimuth_rad(bearing_deg: float) -> float:
    """From clockwise of north to anticlockwise of east."""
    return float(np.radians(90 - bearing_deg))


def towards(bearing_deg: float, length: float) -> np.ndarray:
    return length * np.array(
        [np.cos(azimuth_rad(bearing_deg)), np.sin(azimuth_rad(bearing_deg)), 0]
    )


class Passage:
    def __init__(self, route: Route, start: np.ndarray) -> None:
        self._speed_mps, most_rad = (
            route.speed_kn * KNOT_MPS,
            np.radians(route.turn_deg_per_s) * _STEP_S,
        )
        places, yaws_rad = [complex(*start[:2])], [azimuth_rad(route.course_deg)]
        waypoints = [
            complex(each.east_m, each.north_m) for each in route.waypoints if self._speed_mps
        ]
        turns, owed_rad = sorted(route.turns, key=lambda turn: turn.at_s), 0.0
        while (waypoints or turns or abs(owed_rad) > 1e-9) and len(places) * _STEP_S < _LONGEST_S:
            if turns and turns[0].at_s < len(places) * _STEP_S:
                owed_rad -= np.radians(turns.pop(0).by_deg)
            if waypoints:
                ahead = waypoints[0] - places[-1]
                owed_rad = wrap(np.angle(ahead) - yaws_rad[-1])
                if (
                    abs(ahead) < self._speed_mps * _STEP_S / most_rad
                ):  # It could only circle one so near.
                    waypoints, owed_rad = waypoints[1:], 0.0
            turn_rad = min(max(owed_rad, -most_rad), most_rad)
            owed_rad -= turn_rad
            places.append(
                places[-1] + self._speed_mps * _STEP_S * np.exp(1j * (yaws_rad[-1] + turn_rad / 2))
            )
            yaws_rad.append(yaws_rad[-1] + turn_rad)
        self._times_s = _STEP_S * np.arange(len(places))
        self._places, self._yaws_rad = np.array(places), np.array(yaws_rad)

    def yaw_rad(self, time_s: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(time_s, self._times_s, self._yaws_rad))

    def position(self, time_s: np.ndarray | float) -> np.ndarray:
        """(..., 3) for times (...)."""
        beyond_s = time_s - np.clip(time_s, 0, self._times_s[-1])
        place = np.interp(time_s, self._times_s, self._places)
        place = place + self._speed_mps * beyond_s * np.exp(1j * self.yaw_rad(time_s))
        return np.stack([place.real, place.imag, 0 * place.real], axis=-1)
