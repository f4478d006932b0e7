"""Associates boxes from frame to frame, so that each object keeps its id."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Box, Image
from seadet_ros.navigation.transforms import SECOND_NS, jumped_back

_MEMORY_NS = 2 * SECOND_NS
_MOST_REMEMBERED = 1000
_GATE_SHARE = 0.08
"""The association gate, as a share of the frame's width. The box's own size is added to it."""


@dataclass
class _TrackedBox:
    box: Box
    seen_ns: int
    centre: np.ndarray
    size: float
    velocity: np.ndarray
    """In pixels a second."""


class _FrameState(NamedTuple):
    stamp_ns: int
    shape: tuple[int, ...]
    projection: np.ndarray | None


class BoxTracker:
    """Ids count from 1. They restart when time jumps back, so that every pass of a bag is alike."""

    def __init__(self, gate_share: float = _GATE_SHARE) -> None:
        self._gate_share = gate_share
        self._tracked: list[_TrackedBox] = []
        self._ids = count(1)
        self._earlier = _FrameState(0, (), None)

    def assign_ids(
        self, frame: Image, boxes: list[Box], projection: np.ndarray | None
    ) -> list[Box]:
        """`projection` (3, 3) maps directions in the fixed frame to pixels, where that is known."""
        self._predict(_FrameState(frame.stamp_ns, frame.pixels.shape, projection))
        if not boxes:
            return []
        from seadet_ros.assignment import assign  # SciPy is slow to import, and photos need none.

        corners = np.reshape([box.corners for box in boxes], (-1, 2, 2))
        centres, sizes = corners.mean(axis=1), (corners[:, 1] - corners[:, 0]).max(axis=1)
        costs = self._costs(boxes, centres, sizes, self._gate_share * frame.pixels.shape[1])
        matches = {column: self._tracked[row] for row, column in assign(costs)}
        numbered = []
        for index, (box, centre, size) in enumerate(zip(boxes, centres, sizes, strict=True)):
            if (old := matches.get(index)) is None:
                box = self.add(box)
            else:
                box = replace(box, id=old.box.id)
                seconds = max((frame.stamp_ns - old.seen_ns) / SECOND_NS, 0.02)
                old.velocity = old.velocity + 0.3 * (centre - old.centre) / seconds
                old.box, old.seen_ns, old.centre, old.size = box, frame.stamp_ns, centre, size
            numbered.append(box)
        return numbered

    def expected(self, frame: Image, projection: np.ndarray | None) -> list[np.ndarray]:
        """Predicts the corners of each tracked box in this frame."""
        self._predict(_FrameState(frame.stamp_ns, frame.pixels.shape, projection))
        return self.corners()

    def corners(self) -> list[np.ndarray]:
        """The corners of each tracked box in the latest frame."""
        halves = (each.box.size * each.size / each.box.size.max() / 2 for each in self._tracked)
        return [
            np.concatenate([each.centre - half, each.centre + half])
            for each, half in zip(self._tracked, halves, strict=True)
        ]

    def add(self, box: Box) -> Box:
        """Tracks a new box of the latest frame, and gives it an id."""
        box = replace(box, id=next(self._ids))
        tracked = _TrackedBox(box, self._earlier.stamp_ns, box.centre, box.size.max(), np.zeros(2))
        self._tracked.append(tracked)
        return box

    def keep(self, ids: Container[int]) -> None:
        """Forgets every other box."""
        self._tracked = [each for each in self._tracked if each.box.id in ids]

    def _predict(self, now: _FrameState) -> None:
        """Move each box by its own velocity, and by the camera's turn and zoom."""
        earlier, self._earlier = self._earlier, now
        if jumped_back(now.stamp_ns, earlier.stamp_ns):
            self._tracked, self._ids = [], count(1)
        recent = [each for each in self._tracked if now.stamp_ns - each.seen_ns <= _MEMORY_NS]
        self._tracked = recent[-_MOST_REMEMBERED:] if now.shape == earlier.shape else []
        if not self._tracked:
            return
        turn = np.eye(3)
        if now.projection is not None and earlier.projection is not None:
            turn = now.projection @ np.linalg.inv(earlier.projection)
        zoom, seconds = np.linalg.det(turn) ** 0.5, (now.stamp_ns - earlier.stamp_ns) / SECOND_NS
        for each in self._tracked:
            moved = turn @ (*(each.centre + each.velocity * seconds), 1)
            each.centre = moved[:2] / max(moved[2], 1e-6)
            each.size, each.velocity = each.size * zoom, each.velocity * zoom

    def _costs(
        self, boxes: list[Box], centres: np.ndarray, sizes: np.ndarray, gate_px: float
    ) -> np.ndarray:
        """The association costs (tracked boxes, new boxes), which are infinite outside the gate.

        Distances are squared, so that a jolt of the camera does not swap the ids of neighbours.
        """
        tracked = self._tracked
        expected = np.reshape([each.centre for each in tracked], (-1, 1, 2))
        former = np.reshape([each.size for each in tracked], (-1, 1))
        unseen_ns = np.reshape([self._earlier.stamp_ns - each.seen_ns for each in tracked], (-1, 1))
        names = np.array([each.box.name for each in tracked], str)[:, None]
        other_class = names != np.array([box.name for box in boxes], str)
        distances = np.linalg.norm(centres - expected, axis=2)
        growth = np.abs(np.log(sizes / former))
        costs = (distances / gate_px) ** 2 + 0.1 * (growth + unseen_ns / _MEMORY_NS + other_class)
        return np.where((distances < gate_px + former) & (growth < np.log(3)), costs, np.inf)
