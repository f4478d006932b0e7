"""Images, and the bounding boxes found in them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Image:
    stamp_ns: int
    frame_id: str
    pixels: np.ndarray
    """8-bit BGR (height, width, 3)."""
    follows_drops: bool = False
    """Whether frames just before it were dropped, as they are by a node that is behind."""


@dataclass(frozen=True)
class Box:
    name: str
    score: float
    corners: tuple[float, ...]
    """x1, y1, x2, y2 in the source's pixels."""
    id: int = 0
    """It stays the same from frame to frame of a stream, and is 0 in a photo."""

    @property
    def centre(self) -> np.ndarray:
        return np.add(self.corners[:2], self.corners[2:]) / 2

    @property
    def size(self) -> np.ndarray:
        return np.subtract(self.corners[2:], self.corners[:2])


@dataclass(frozen=True)
class Boxes:
    stamp_ns: int
    frame_id: str
    boxes: list[Box]


def areas(corners: np.ndarray) -> np.ndarray:
    return _area(corners[..., 2:] - corners[..., :2])


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The areas shared by boxes (..., 4), which broadcast against each other."""
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., 2:], second[..., 2:])
    return _area(high - low)


def _area(sides: np.ndarray) -> np.ndarray:
    sides = np.maximum(sides, 0)
    return sides[..., 0] * sides[..., 1]


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first) + areas(second) - shared, 1e-9)


def merge(candidates: np.ndarray, most: int) -> np.ndarray:
    """Merges candidates (n, 6) of corners, score and class into one box for each object, best first.

    This is non-maximum suppression with box voting. A candidate suppresses the weaker ones that
    overlap it, and those inside it that are of its class or much weaker. Those that agree closely
    with it, and score at least half as well, vote on its corners.
    """
    table = candidates[np.argsort(-candidates[:, 4], kind="stable")]
    sizes, left = areas(table[:, :4]), np.arange(len(table))
    merged = np.empty((min(most, len(table)), 6))
    count = 0
    while len(left) and count < most:
        rows, theirs = table[left], sizes[left]
        corners, scores, kinds = rows[:, :4], rows[:, 4], rows[:, 5]
        shared = intersections(corners[0], corners)
        overlap = shared / (theirs[0] + theirs - shared)
        inside = (shared > 0.8 * np.minimum(theirs, theirs[0])) & (overlap > 0.1)
        votes = scores**2 * ((overlap > 0.6) & (scores >= scores[0] / 2))
        merged[count, :4], merged[count, 4:] = votes @ corners / votes.sum(), rows[0, 4:]
        count += 1
        is_part = inside & ((kinds == kinds[0]) | (scores < 0.75 * scores[0]))
        left = left[(overlap < 0.45) & ~is_part]
    return merged[:count]
