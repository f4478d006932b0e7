"""Combines the scores of the fast network, a close-up and an overview into one.

The result is their weighted mean. A small object is judged mostly by its close-up, and a large one
by the overview.
"""

from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import areas, intersections, merge, overlaps
from seadet_ros.camera.second_look import support

LEAST_FAST_SCORE = 0.05
"""A weaker candidate's corners are not to be trusted."""
_SMALL_PX, _LARGE_PX = 20, 100
"""As a box's length in the overview grows between these, the overview takes over from the close-up."""
_OVERVIEW_WEIGHT = 2.0
"""The other two scores weigh 1 each, so the overview alone can report a near object."""
_LARGE_ODDS = 2.0
"""The factor by which the odds of a large box are raised.

On the validation set, a large box has about this many times the odds of being right that a small
one has at the same mean score. A box of middle size has hardly more than a small one, so the factor
is raised to the cube of the overview's share.
"""
_SAME_OVERLAP = 0.45
"""Two networks' boxes that overlap this much are of one object."""
_INSIDE_SHARE, _AFLOAT_SHARE = 0.9, 0.1
"""A part has this share of its area inside the object, and ends this far above the object's
waterline.

The second is a share of the object's height.
"""
_DUPLICATE_SHARE, _DUPLICATE_OVERLAP = 0.6, 0.25
"""A duplicate shares this much of the smaller box, and has at least this IoU.

Both values were chosen on the validation set.
"""
_PART_FACTOR = 0.4
"""This puts a part or a duplicate under the usual threshold, but a lower threshold still shows it."""


class Overview(NamedTuple):
    """What the second look found in the whole frame."""

    seen: np.ndarray
    """The objects (n, 6): corners, score and class."""
    scale: float
    """The overview's size divided by the frame's."""
    classes: int

    def shares(self, found: np.ndarray) -> np.ndarray:
        """(n, 1), from 0 to 1: the overview's share in scoring each box, which grows with its size."""
        lengths_px = self.scale * (found[:, 2:4] - found[:, :2]).max(axis=1, keepdims=True)
        return (
            np.log(lengths_px.clip(min=_SMALL_PX) / _SMALL_PX) / np.log(_LARGE_PX / _SMALL_PX)
        ).clip(max=1)

    def scores_for(self, fast: np.ndarray) -> np.ndarray:
        """(n, 1 + classes): its share in each candidate, and its scores for it."""
        scores = class_scores(self.seen, self.classes)
        return np.c_[
            self.shares(fast), support(fast[:, :4], self.seen[:, :4], scores, _SAME_OVERLAP)
        ]

    def alone(self) -> np.ndarray:
        """What each of its objects scores if nothing else finds it."""
        return _fused(0, 0, self.shares(self.seen), self.seen[:, 4:5]).ravel()


def class_scores(found: np.ndarray, classes: int) -> np.ndarray:
    """(n, classes), from candidates (n, 6)."""
    return np.eye(classes)[found[:, 5].astype(int)] * found[:, 4:5]


def fuse(
    fast: np.ndarray, close_ups: np.ndarray, by_overview: np.ndarray, overview: Overview
) -> np.ndarray:
    """One box for each object (n, 6), best first.

    Each `fast` candidate has a row of `close_ups` and of `by_overview`. The overview adds its objects.
    """
    ours, corners, seen = class_scores(fast, overview.classes), fast[:, :4], overview.seen
    scores = _fused(ours, close_ups, by_overview[:, :1], by_overview[:, 1:])
    if len(seen):
        trusted = fast[:, 4] >= LEAST_FAST_SCORE
        backing = support(seen[:, :4], corners[trusted], ours[trusted], _SAME_OVERLAP)
        theirs = _fused(backing, 0, overview.shares(seen), class_scores(seen, overview.classes))
        scores = np.vstack([scores, theirs])
        corners = np.vstack([corners, _with_fast_corners(seen[:, :4], corners[trusted])])
    rows = np.column_stack([corners, scores.max(axis=1), scores.argmax(axis=1)])
    return _demote_parts(merge(rows[rows[:, 4] > 0], len(rows)))


def _fused(
    fast: np.ndarray | float, close_up: np.ndarray | float, share: np.ndarray, whole: np.ndarray
) -> np.ndarray:
    weight = _OVERVIEW_WEIGHT * share
    mean = (fast + (1 - share) * close_up + weight * whole) / (2 - share + weight)
    gain = _LARGE_ODDS ** (share**3)
    return gain * mean / (1 + (gain - 1) * mean)


def _with_fast_corners(seen: np.ndarray, fast: np.ndarray) -> np.ndarray:
    """Takes the fast network's corners, which are more exact, where it found the same object."""
    if not len(fast):
        return seen
    overlap = overlaps(seen[:, None], fast)
    same = overlap.max(axis=1, keepdims=True) >= _SAME_OVERLAP
    return np.where(same, fast[overlap.argmax(axis=1)], seen)


def _demote_parts(found: np.ndarray) -> np.ndarray:
    """Lowers the score of each box that is a part or a duplicate of a higher-scoring box.

    A part lies inside that box and above its waterline, as a fender does. Whatever floats in front
    of an object reaches that object's waterline, and keeps its score. A duplicate is another box on
    the same object, such as a hull without its cabin: it has the same class, is of similar size,
    and shares most of its area.
    """
    weaker, stronger = found[:, None, :4], found[:, :4]
    shared = intersections(weaker, stronger)
    aboard = shared > _INSIDE_SHARE * areas(weaker)
    aboard &= weaker[..., 3] < stronger[:, 3] - _AFLOAT_SHARE * (stronger[:, 3] - stronger[:, 1])
    duplicate = shared > _DUPLICATE_SHARE * np.minimum(areas(weaker), areas(stronger))
    duplicate &= (overlaps(weaker, stronger) > _DUPLICATE_OVERLAP) & (
        found[:, None, 5] == found[:, 5]
    )
    found[np.tril(aboard | duplicate, -1).any(axis=1), 4] *= _PART_FACTOR
    return found[np.argsort(-found[:, 4], kind="stable")]
