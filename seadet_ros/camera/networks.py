"""Runs a network on an image, and decodes its output to candidates (n, 6): corners, score and class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from seadet_ros.camera.views import STRIDE

_MOST_CANDIDATES = 3000
PADDING = (114, 114, 114)
_NMS_OVERLAP = 0.7


@dataclass(frozen=True)
class OwnNetwork:
    """A model from `seadet camera train`.

    It takes 8-bit BGR of any size, and gives distances and logits.
    """

    run: Callable[[np.ndarray], np.ndarray]
    names: Sequence[str]
    strides: Sequence[int]
    whole_px: int | None = None
    """The size of the whole photos that it was trained on. None if it was trained on crops."""
    fixed_size = None

    def candidates(self, image: np.ndarray, least_score: float) -> np.ndarray:
        below, right = (-side % STRIDE for side in image.shape[:2])
        if below or right:
            image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE)
        output = self.run(image[None])
        anchors, logits, kinds = _best(output[4:], np.log(least_score / (1 - least_score)))
        corners = decode_boxes(output[:4, anchors].T, anchors, image.shape, self.strides)
        return np.column_stack([corners, sigmoid(logits), kinds])


@dataclass(frozen=True)
class UltralyticsNetwork:
    """A model that Ultralytics exported. Padding and suppression are as in its `predict`."""

    run: Callable[[np.ndarray], np.ndarray]
    names: Sequence[str]
    whole_px: int
    shape: Sequence[int]
    """The input's batch, channels, height and width. An axis of any length has 0."""
    dtype: np.dtype
    stride: int

    @property
    def fixed_size(self) -> tuple[int, int] | None:
        """The width and height of its input, if no other will do."""
        return (self.shape[3], self.shape[2]) if all(self.shape[2:]) else None

    def candidates(self, image: np.ndarray, least_score: float) -> np.ndarray:
        below, right = (
            fixed - side if fixed else -side % self.stride
            for fixed, side in zip(self.shape[2:], image.shape, strict=False)
        )
        top, left = below // 2, right // 2
        margins = (top, below - top, left, right - left)
        image = cv2.copyMakeBorder(image, *margins, cv2.BORDER_CONSTANT, value=PADDING)
        if self.shape[1] == 1:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        batch = np.empty((self.shape[0] or 1, self.shape[1], *image.shape[:2]), self.dtype)
        np.multiply(cv2.split(image)[::-1], np.float32(1 / 255), out=batch)
        output = self.run(batch)[0].astype(np.float32, copy=False)
        # A graph that includes suppression gives rows of six. Its metadata does not always say so.
        finished = output.shape[1] == 6
        found = output[output[:, 4] >= least_score] if finished else _suppress(output, least_score)
        return found - (left, top, left, top, 0, 0)


Network = OwnNetwork | UltralyticsNetwork


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def decode_boxes(
    distances: np.ndarray, anchors: np.ndarray, shape: tuple[int, ...], strides: Sequence[int]
) -> np.ndarray:
    """Corners, from distances to the left, top, right and bottom."""
    places = _anchors(*shape[:2], *strides)[anchors]
    return places[:, [0, 1, 0, 1]] + distances * (-1, -1, 1, 1) * places[:, 2:]


@lru_cache(maxsize=16)
def _anchors(height: int, width: int, *strides: int) -> np.ndarray:
    """(anchors, 3), level by level: x, y and the stride."""
    levels = [np.mgrid[s // 2 : height : s, s // 2 : width : s, s : s + 1] for s in strides]
    return np.hstack([level.reshape(3, -1) for level in levels]).T[:, [1, 0, 2]].astype(np.float32)


def _best(scores: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From (classes, anchors): the anchors that reach `least`, their scores and their classes."""
    best = scores.max(axis=0)
    anchors = np.flatnonzero(best >= least)
    anchors = anchors[np.argsort(-best[anchors], kind="stable")[:_MOST_CANDIDATES]]
    return anchors, best[anchors], scores[:, anchors].argmax(axis=0)


def _suppress(output: np.ndarray, least_score: float) -> np.ndarray:
    """Non-maximum suppression, class by class, of centres, sizes and scores (4 + classes, anchors)."""
    anchors, scores, kinds = _best(output[4:], least_score)
    centres, sizes = np.split(output[:4, anchors].T.astype(float), 2, axis=1)
    low = centres - sizes / 2
    apart = np.c_[low + 1e5 * kinds[:, None], sizes]  # Shifted, so that classes never overlap.
    kept = np.ravel(cv2.dnn.NMSBoxes(apart, scores, 0, _NMS_OVERLAP)).astype(int)
    return np.c_[low, low + sizes, scores, kinds][kept]
