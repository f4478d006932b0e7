"""Points for a costmap to mark, and points for it to clear."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.tracking.reports import Tracks

_PLACED_M = 30.0
_CLEARING_NS, _LAND_LASTS_NS = 3 * SECOND_NS, 10 * SECOND_NS


@dataclass(frozen=True)
class Obstacles:
    stamp_ns: int
    frame_id: str
    points: np.ndarray
    former: np.ndarray
    """(points, 3) that were obstacles lately. A costmap clears only along rays, so it needs their ends."""


class ObstacleMap:
    def __init__(self) -> None:
        self._land, self._land_ns = np.zeros((0, 3)), 0
        self._former: deque[tuple[int, np.ndarray]] = deque(maxlen=100)
        self._tracks = np.zeros((0, 3))

    def set_land(self, now_ns: int, points: np.ndarray) -> None:
        self._former.append((now_ns, self._land))
        self._land, self._land_ns = points, now_ns

    def update(self, found: Tracks) -> Obstacles:
        """A guessed range would put an obstacle in open water, so it must be a close guess."""
        now_ns = found.stamp_ns
        if len(self._land) and now_ns - self._land_ns > _LAND_LASTS_NS:
            self.set_land(now_ns, np.zeros((0, 3)))
        self._former.append((now_ns, self._tracks))
        placed = [
            t for t in found.tracks if t.ranged or t.covariance[:2, :2].trace() < _PLACED_M**2
        ]
        self._tracks = np.reshape([track.position for track in placed], (-1, 3))
        former = [points for ended_ns, points in self._former if now_ns - ended_ns < _CLEARING_NS]
        return Obstacles(
            now_ns, found.frame_id, np.r_[self._tracks, self._land], np.concatenate(former)
        )
