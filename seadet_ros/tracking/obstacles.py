"""Points for a costmap to mark, and points for it to clear."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, Pose
from seadet_ros.tracking.reports import TrackReport, Tracks
from seadet_ros.tracking.vessels import VIRTUAL_AID

_PLACED_M = 30.0
_SPACING_M = 10.0
"""The spacing of the points on a large track's outline."""
_CLEARING_NS, _LAND_LASTS_NS = 3 * SECOND_NS, 10 * SECOND_NS


@dataclass(frozen=True)
class Obstacles:
    stamp_ns: int
    frame_id: str
    points: np.ndarray
    former: np.ndarray
    """(points, 3) that were obstacles lately. A costmap clears only along rays, so it needs their ends."""
    boat: Pose | None = None
    scan_frame: str = ""
    """On the boat, with x ahead, y to starboard and z down."""


class ObstacleMap:
    """A costmap may lie in a frame above the fixed one, such as map above odom, and the two drift apart.

    What was marked is remembered in the top frame, so that its clearing ray ends on the same cell.
    """

    def __init__(self) -> None:
        self._land, self._land_ns = np.zeros((0, 3)), 0
        self._former: deque[tuple[int, np.ndarray]] = deque(maxlen=100)
        self._marked_tracks = self._marked_land = np.zeros((0, 3))

    def set_land(self, now_ns: int, points: np.ndarray) -> None:
        self._land, self._land_ns = points, now_ns

    def update(self, found: Tracks, in_top: Pose, scan_frame: str) -> Obstacles:
        """`in_top` is the fixed frame's pose in the top one.

        A guessed range would put an obstacle in open water, so it must be a close guess.
        """
        now_ns = found.stamp_ns
        if now_ns - self._land_ns > _LAND_LASTS_NS:
            self._land = self._land[:0]
        placed = [
            t
            for t in found.tracks
            if (t.ranged or t.covariance[:2, :2].trace() < _PLACED_M**2) and t.name != VIRTUAL_AID
        ]
        tracks, land = _outlines(placed), in_top.apply(self._land)
        self._former.append((now_ns, self._marked_tracks))
        if not np.array_equal(land, self._marked_land):
            self._former.append((now_ns, self._marked_land))
        self._marked_tracks, self._marked_land = in_top.apply(tracks), land
        former = [points for ended_ns, points in self._former if now_ns - ended_ns < _CLEARING_NS]
        former_now = in_top.inverse().apply(np.concatenate(former))
        return Obstacles(
            now_ns, found.frame_id, np.r_[tracks, self._land], former_now, found.boat, scan_frame
        )


def _outlines(tracks: list[TrackReport]) -> np.ndarray:
    """(points, 3): each track's place, and then the edges of those that are too large for one point."""
    places = np.reshape([track.position for track in tracks], (-1, 3))
    large = [row for row, track in enumerate(tracks) if track.length_m > _SPACING_M]
    if not large:
        return places
    lengths_m, widths_m, yaws_rad = np.transpose(
        [(tracks[row].length_m, tracks[row].width_m, tracks[row].yaw_rad) for row in large]
    )
    counts = (
        np.ceil(np.c_[lengths_m, widths_m, lengths_m, widths_m] / _SPACING_M).astype(int).ravel()
    )
    edges = np.arange(len(counts)).repeat(counts)
    shares = (np.arange(len(edges)) - (counts.cumsum() - counts)[edges]) / counts[edges]
    owners, sides = np.divmod(edges, 4)
    # A point on the lower edge of a unit square, turned by a quarter for each later side.
    unit = (shares - 0.5 - 0.5j) * 1j**sides
    offsets = (unit.real * lengths_m[owners] + 1j * unit.imag * widths_m[owners]) * np.exp(
        1j * yaws_rad
    )[owners]
    points = places[large][owners]
    points[:, 0] += offsets.real
    points[:, 1] += offsets.imag
    return np.concatenate([places, points])
