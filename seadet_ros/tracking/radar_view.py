"""What radar has lately seen, placed in the fixed frame just as the tracker placed it."""

import json
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError, wrap
from seadet_ros.tracking.fusion import Fusion
from seadet_ros.tracking.measurements import Coverage, Measurements

_EVERY_NS = 9 * SECOND_NS // 10
_SHOWN_NS = 5 * SECOND_NS // 2
"""A plot is shown for about one turn of a scanning radar."""
_LAND_SHOWN_NS = 10 * SECOND_NS
_MOST_SCANS, _MOST_POINTS = 400, 3000


class RadarView(NamedTuple):
    document: Callable[[], dict[str, Any]]
    """A function, so that the document is built only if something subscribes to it."""

    @classmethod
    def of_json(cls, text: str) -> "RadarView":
        return cls(lambda: json.loads(text))


class RadarViewer:
    def __init__(self, fusion: Fusion, own_ship: OwnShip) -> None:
        self._fusion, self._own_ship = fusion, own_ship
        self._scans: deque[tuple[int, Measurements]] = deque(maxlen=_MOST_SCANS)
        self._coverage: Coverage | None = None
        self._land, self._land_ns, self._viewed_ns = np.zeros((0, 2)), 0, 0

    def add(self, value: Measurements | Coverage, now_ns: int) -> None:
        if isinstance(value, Coverage):
            self._coverage = value
        elif value.measurements:
            self._scans.append((now_ns, value))

    def set_land(self, now_ns: int, points: np.ndarray) -> None:
        self._land, self._land_ns = points, now_ns

    def view(self, now_ns: int) -> RadarView | None:
        """About once a second, on a boat that has a radar."""
        if now_ns - self._viewed_ns < _EVERY_NS or not (
            self._coverage or self._viewed_ns or self._scans
        ):
            return None
        self._viewed_ns = now_ns
        while self._scans and now_ns - self._scans[0][0] > _SHOWN_NS:
            self._scans.popleft()
        return RadarView(
            lambda: {
                "stamp_s": round(now_ns / SECOND_NS, 3),
                "searched": self._searched(),
                "plots": _flat(self._plots()),
                "land": _flat(self._land) if now_ns - self._land_ns < _LAND_SHOWN_NS else [],
            }
        )

    def _searched(self) -> dict[str, float] | None:
        """The latest arc. `offset_rad` is the correction that has been made to the radar's bearings."""
        if look := self._coverage:
            with suppress(MissingTransformError):
                origin, turn = self._fusion.radar(look.frame_id, look.stamp_ns)
                stated = self._own_ship.pose(
                    self._own_ship.radar_frame(look.frame_id), look.stamp_ns
                )
                yaw_rad = np.arctan2(turn[1, 0], turn[0, 0])
                figures = {
                    "stamp_s": look.stamp_ns / SECOND_NS,
                    "x_m": origin[0],
                    "y_m": origin[1],
                    "first_rad": yaw_rad + look.first_rad,
                    "width_rad": look.width_rad,
                    "nearest_m": look.nearest_m,
                    "farthest_m": look.farthest_m,
                    "offset_rad": wrap(yaw_rad - stated.yaw_rad),
                }
                if np.isfinite(list(figures.values())).all():
                    return {name: round(float(value), 4) for name, value in figures.items()}
        return None

    def _plots(self) -> np.ndarray:
        placed = [np.zeros((0, 2))]
        for _, scan in self._scans:
            with suppress(MissingTransformError):
                origin, turn = self._fusion.radar(scan.frame_id, scan.stamp_ns)
                placed.append(
                    origin + np.array([each.position for each in scan.measurements]) @ turn.T
                )
        return np.concatenate(placed)


def _flat(points: np.ndarray) -> list[int]:
    """x and y of each point in turn, to the metre."""
    return points[:: len(points) // _MOST_POINTS + 1].round().astype(int).ravel().tolist()
