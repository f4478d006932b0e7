"""A slow, strong network's look at a frame: an overview of it all, and close-ups of candidates."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field

import cv2
import numpy as np

from seadet_ros.camera.boxes import overlaps
from seadet_ros.camera.networks import sigmoid
from seadet_ros.camera.views import shrink

PATCH_PX, CELL_PX = 14, 7
"""The network takes whole patches, and answers for each cell."""
CLOSE_UP_PX = 9 * PATCH_PX
_OBJECT_PX, _MOST_ENLARGEMENT = 48, 2.5
"""A close-up shows its candidate at this length, unless that would only show its pixels."""
_LEAST_HEAT, _MOST_OBJECTS = 0.05, 30
_SAME_OVERLAP, _PART_OVERLAP = 0.35, 0.15
"""Two cells belong to one object if their boxes have the first IoU, or the second for a cell inside
it.
"""
_CONFIRMING_OVERLAP = 0.4
"""A close-up confirms a box in full from this IoU. Two boxes of a tiny object seldom agree better."""


@dataclass(frozen=True)
class SecondLook:
    """`run` takes an 8-bit image (1, height, width, 3) to each cell's distances and logits."""

    run: Callable[[np.ndarray], np.ndarray]
    worker: Executor = field(default_factory=lambda: ThreadPoolExecutor(1))
    """The network takes one picture at a time, so every stream's looks go through this."""

    def overview(self, pixels: np.ndarray, longest_px: int) -> np.ndarray:
        """The objects (n, 6) in the whole frame, seen at this size: corners, score and class."""
        size = np.array(pixels.shape[1::-1])
        patches = np.maximum(size * longest_px / size.max() / PATCH_PX, 1).round().astype(int)
        return _objects(*self._cells(pixels, np.r_[0, 0, size], patches * PATCH_PX))

    def close_up(self, pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
        """For each class, how sure it is that this box holds such an object."""
        size = np.array(pixels.shape[1::-1])
        side = min(round(CLOSE_UP_PX / close_up_scale(corners)), size.min())
        low = ((corners[:2] + corners[2:] - side) / 2).clip(0, size - side).astype(int)
        _, boxes, heat = self._cells(pixels, np.r_[low, low + side], np.full(2, CLOSE_UP_PX))
        return support(corners[None], boxes, heat, _CONFIRMING_OVERLAP)[0]

    def _cells(
        self, pixels: np.ndarray, region: np.ndarray, size: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The centres, boxes and class scores of the cells that may hold an object, in the frame."""
        low, high = region[:2], region[2:]
        cut = pixels[low[1] : high[1], low[0] : high[0]]
        cut = shrink(cut, min(1, (size / (high - low)).max()))
        output = self.run(cv2.resize(cut, size.tolist())[None])[0]
        heat = sigmoid(output[4:])
        rows, columns = np.nonzero(heat.max(axis=0) >= _LEAST_HEAT)
        cell_px = (high - low) * CELL_PX / size
        centres = low + (np.c_[columns, rows] + 0.5) * cell_px
        reach = output[:4, rows, columns].T * np.r_[-cell_px, cell_px]
        boxes = (np.tile(centres, 2) + reach).clip(np.tile(low, 2), np.tile(high, 2))
        return centres, boxes, heat[:, rows, columns].T


def close_up_scale(corners: np.ndarray) -> float:
    return min(_MOST_ENLARGEMENT, _OBJECT_PX / max(*(corners[2:] - corners[:2]), 1.0))


def support(corners: np.ndarray, boxes: np.ndarray, scores: np.ndarray, full: float) -> np.ndarray:
    """For each of `corners`, the best of the boxes' `scores` (boxes, classes) in each class.

    A box counts in full from an overlap of `full`, and for ever less below that.
    """
    shares = np.minimum(overlaps(corners[:, None], boxes) / full, 1) ** 2
    return (shares[..., None] * scores).max(axis=1, initial=0)


def _objects(centres: np.ndarray, boxes: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Groups cells into objects, best first. Each object's box is the mean of its cells' boxes."""
    found: list[np.ndarray] = []
    left = np.argsort(-heat.max(axis=1), kind="stable")
    while len(left) and len(found) < _MOST_OBJECTS:
        box, theirs, weights = boxes[left[0]], boxes[left], heat[left].max(axis=1) ** 2
        for _ in range(2):
            votes = weights * (overlaps(box, theirs) > _SAME_OVERLAP)
            box = votes @ theirs / votes.sum() if votes.any() else box
        kind = (votes @ heat[left]).argmax()
        if votes.any():
            found.append(np.r_[box, heat[left[votes > 0], kind].max(), kind])
        inside = ((box[:2] <= centres[left]) & (centres[left] <= box[2:])).all(axis=1)
        taken = overlaps(box, theirs) > np.where(inside, _PART_OVERLAP, _SAME_OVERLAP)
        left = left[1:][~taken[1:]]
    return np.reshape(found, (-1, 6))
