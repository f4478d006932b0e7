"""Frames, and the boxes found in them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Frame:
    stamp_ns: int
    frame: str
    pixels: np.ndarray
    """8-bit BGR (height, width, 3)."""


@dataclass(frozen=True)
class Box:
    name: str
    score: float
    corners: tuple[float, ...]
    """x1, y1, x2, y2 in the source's pixels."""

    @property
    def centre(self) -> np.ndarray:
        return np.reshape(self.corners, (2, 2)).mean(axis=0)

    @property
    def size(self) -> np.ndarray:
        return np.subtract(self.corners[2:], self.corners[:2])


@dataclass(frozen=True)
class Boxes:
    stamp_ns: int
    frame: str
    boxes: list[Box]


def areas(corners: np.ndarray) -> np.ndarray:
    return (corners[..., 2:] - corners[..., :2]).clip(min=0).prod(axis=-1)


def intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The areas shared by boxes (..., 4), which broadcast against each other."""
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., 2:], second[..., 2:])
    return (high - low).clip(min=0).prod(axis=-1)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    shared = intersections(first, second)
    return shared / np.maximum(areas(first) + areas(second) - shared, 1e-9)


def merge(corners: np.ndarray, scores: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """One box an object, best first: the index of its best candidate, and its corners.

    A candidate absorbs the weaker ones that overlap it or lie inside it. Those that agree closely
    with it vote on its corners, each by its score.
    """
    left = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    merged = []
    while len(left) and len(kept) < most:
        best, others = corners[left[0]], corners[left]
        overlap = overlaps(best, others)
        inside = intersections(best, others) > 0.8 * np.minimum(areas(others), areas(best))
        voters = left[overlap > 0.6]
        kept.append(left[0])
        merged.append(scores[voters] ** 2 @ corners[voters] / (scores[voters] ** 2).sum())
        left = left[(overlap < 0.45) & ~(inside & (overlap > 0.1))]
    return np.array(kept, int), np.reshape(merged, (-1, 4))
