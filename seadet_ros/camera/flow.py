"""Moves boxes from one frame to another by the median optical flow inside each."""

import cv2
import numpy as np

from seadet_ros.camera.views import shrink

_THUMBNAIL_PX = 240
_GRID = np.stack(np.meshgrid(*[np.linspace(0.15, 0.85, 5)] * 2), -1).reshape(-1, 2)
"""The points that are followed, as shares of a box."""
_FLOW = {"winSize": (11, 11), "maxLevel": 3}
_ROUND_TRIP_PX, _LEAST_POINTS = 1.0, 6
"""A point counts if the backward flow returns it this closely. A box needs this many such points."""
_EDGE_SHARE = 0.01


def thumbnail(pixels: np.ndarray) -> np.ndarray:
    """A small grey copy. Each pixel is the mean of four samples, which is far quicker than of all."""
    scale = _THUMBNAIL_PX / max(pixels.shape[:2])
    size = [2 * max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    samples = cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST)
    return shrink(cv2.cvtColor(samples, cv2.COLOR_BGR2GRAY), 0.5)


def carried(
    found: np.ndarray, before: np.ndarray, after: np.ndarray, frame_size: tuple[int, ...]
) -> np.ndarray:
    """The rows of `found` (n, 6) that can be followed from one thumbnail to the other, moved.

    A side that the frame's edge has cut stays at that edge.
    """
    scale, limits = np.divide(before.shape[::-1], frame_size), np.tile(frame_size, 2)
    starts = found[:, None, :2] + _GRID * (found[:, None, 2:4] - found[:, None, :2])
    points = (starts * scale).reshape(-1, 2).astype(np.float32)
    there, went, _ = cv2.calcOpticalFlowPyrLK(before, after, points, None, **_FLOW)
    back, came, _ = cv2.calcOpticalFlowPyrLK(after, before, there, None, **_FLOW)
    good = (went & came).ravel().astype(bool) & (np.hypot(*(back - points).T) < _ROUND_TRIP_PX)
    ends, moved = there.reshape(starts.shape) / scale, []
    for row, start, end, kept in zip(
        found, starts, ends, good.reshape(len(found), -1), strict=True
    ):
        if kept.sum() >= _LEAST_POINTS:
            corners = _moved(row[:4], start[kept], end[kept]).clip(0, limits)
            cut = np.abs(row[:4] - limits * (0, 0, 1, 1)) < _EDGE_SHARE * limits
            corners = np.where(cut, row[:4], corners)
            if (corners[2:] - corners[:2]).min() >= 1:
                moved.append(np.r_[corners, row[4:]])
    return np.reshape(moved, (-1, 6))


def _moved(corners: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Scales and shifts the corners as the points moved.

    The scale comes from pairs of opposite points.
    """
    was, now = (np.hypot(*(each - each[::-1])[: len(each) // 2].T) for each in (start, end))
    zoom = _median(now / was)
    return zoom * corners + _median(end - zoom * start)[[0, 1, 0, 1]]


def _median(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values, axis=0)
    return (ordered[len(values) // 2] + ordered[(len(values) - 1) // 2]) / 2
