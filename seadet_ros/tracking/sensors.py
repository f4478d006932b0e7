"""What the tracker knows of each ranging sensor: its clutter, and where it has looked."""

from collections import deque
from math import erf

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, wrap
from seadet_ros.tracking.clutter import ClutterMap
from seadet_ros.tracking.measurements import Coverage

SAME_LOOK_NS = 6 * SECOND_NS // 10
"""An echo at the edge of one sector may be reported with the next, up to this much later."""
_SILENT_NS = 5 * SECOND_NS
_DWELLING_RAD = np.radians(31)
"""A sensor that reports on a narrower arc dwells on it, and so repeats its error of bearing."""
_DEGREES_RAD = np.radians(np.arange(360) + 0.5)


class Sensor:
    def __init__(self, name: str) -> None:
        self.name, self.clutter = name, ClutterMap()
        self._looks: deque[tuple[Coverage, np.ndarray]] = deque(maxlen=100)
        self._latest: Coverage | None = None
        self._ashore_m = np.zeros((2, len(_DEGREES_RAD)))
        """For each degree of azimuth, the ranges between which its last look showed land."""

    @property
    def dwells(self) -> bool:
        return self._latest is not None and self._latest.width_rad < _DWELLING_RAD

    def reports_looks(self, now_ns: int) -> bool:
        return self._latest is not None and abs(now_ns - self._latest.stamp_ns) < _SILENT_NS

    def add_look(self, look: Coverage, origin: np.ndarray) -> list[tuple[Coverage, np.ndarray]]:
        """Returns the earlier looks whose measurements must all have come by now."""
        self._latest, settled = look, []
        shares = (_DEGREES_RAD - look.first_rad) % (2 * np.pi) / max(look.width_rad, 1e-9)
        parts = (shares[shares < 1] * look.ashore_m.shape[1]).astype(int)
        ashore_m = np.where(np.isinf(look.ashore_m[1]), 0, look.ashore_m)  # Less what is blanked.
        self._ashore_m[:, shares < 1] = ashore_m.take(parts, axis=1, mode="clip")
        self.clutter.advance(look.stamp_ns, all_round=False)
        self.clutter.add_look(look.first_rad, look.width_rad)
        while self._looks and abs(look.stamp_ns - self._looks[0][0].stamp_ns) > SAME_LOOK_NS:
            settled.append(self._looks.popleft())
        self._looks.append((look, origin))
        return settled

    def borders_land(self, offsets: np.ndarray, depths_m: np.ndarray) -> np.ndarray:
        """Whether land lies within each echo's own depth of it. A coast seen end on gives such echoes."""
        places = offsets @ (1, 1j)
        steps = depths_m * np.exp(1j * np.angle(places))
        around = places[:, None] + steps[:, None] * (1, 1j, -1, -1j)
        first_m, last_m = self._ashore_m[:, np.floor(np.angle(around, deg=True)).astype(int)]
        return ((first_m < np.abs(around)) & (np.abs(around) < last_m)).any(axis=1)


def exposures(
    look: Coverage, offsets: np.ndarray, errors_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For targets at offsets (n, 2): the chance that each was on the arc, and whether it lay near land."""
    ranges_m = np.maximum(np.hypot(*offsets.T), 1)
    turns_rad = wrap(np.arctan2(offsets[:, 1], offsets[:, 0]) - look.first_rad - look.width_rad / 2)
    spreads_rad = np.maximum(errors_m / ranges_m, 1e-6)
    edges = (np.array([[-0.5], [0.5]]) * look.width_rad - turns_rad) / spreads_rad
    parts = ((turns_rad / max(look.width_rad, 1e-9) + 0.5) * look.ashore_m.shape[1]).astype(int)
    first_m, last_m = look.ashore_m.take(parts, axis=1, mode="clip")
    first, last = np.reshape(list(map(erf, (edges.ravel() / 2**0.5).tolist())), (2, -1))
    chances = (last - first) / 2 if look.width_rad < 6 else np.ones(len(offsets))
    return chances, (first_m < ranges_m) & (ranges_m < last_m)
