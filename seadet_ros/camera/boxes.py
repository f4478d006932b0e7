"""Frames, and the boxes found in them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Image:
    stamp_ns: int
    frame_id: str
    pixels: np.ndarray
    """8-bit BGR (height, width, 3)."""


@dataclass(frozen=True)
class Box:
    name: str
    score: float
    corners: tuple[float, ...]
    """x1, y1, x2, y2 in the source's pixels."""
    id: int = 0
    """The same from frame to frame of a stream. 0 in a photo."""

    @property
    def centre(self) -> np.ndarray:
        return np.reshape(self.corners, (2, 2)).mean(axis=0)

    @property
    def size(self) -> np.ndarray:
        return np.subtract(self.corners[2:], self.corners[:2])


@dataclass(frozen=True)
class Boxes:
    stamp_ns: int
    frame_id: str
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


def merge(candidates: np.ndarray, most: int) -> np.ndarray:
    """One box an object, best first, from candidates (n, 6): corners, score and class.

    A candidate absorbs the weaker ones that overlap it, and those inside it that are of its class or
    much weaker. Those that agree closely with it, and score at least half as well, vote on its corners.
    """
    left = candidates[np.argsort(-candidates[:, 4], kind="stable")]
    merged: list[np.ndarray] = []
    while len(left) and len(merged) < most:
        corners, scores, kinds = left[:, :4], left[:, 4], left[:, 5]
        sizes, shared = areas(corners), intersections(corners[0], corners)
        overlap = shared / (sizes[0] + sizes - shared)
        inside = (shared > 0.8 * np.minimum(sizes, sizes[0])) & (overlap > 0.1)
        votes = scores**2 * ((overlap > 0.6) & (scores >= scores[0] / 2))
        merged.append(np.r_[votes @ corners / votes.sum(), left[0, 4:]])
        left = left[
            (overlap < 0.45) & ~(inside & ((kinds == kinds[0]) | (scores < 0.75 * scores[0])))
        ]
    return np.reshape(merged, (-1, 6))
