"""One score from the fast network's, a close-up's and an overview's.

It is their weighted mean. A small object is judged by its close-up, and a large one by the overview.
"""

from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import areas, intersections, merge, overlaps
from seadet_ros.camera.second_look import support

LEAST_FAST_SCORE = 0.05
"""A weaker candidate's corners are not to be trusted."""
_SMALL_PX, _LARGE_PX = 20, 100
"""In the overview's pixels: between these lengths, it takes over from the close-up."""
_OVERVIEW_WEIGHT = 2.0
"""Against 1 for each of the others, so that it alone can report a near object."""
_LARGE_ODDS = 2.0
"""On val, a large box has about this many times the odds of being right that a small one has at the
same mean. One of middle size has hardly more, so the exponent is the cube of the overview's share."""
_SAME_OVERLAP = 0.45
"""Two networks' boxes that overlap this much are of one object."""
_INSIDE_SHARE, _AFLOAT_SHARE = 0.9, 0.1
"""A part has this share of its area in the whole, and ends this share of its height above the foot."""
_REPEAT_SHARE, _REPEAT_OVERLAP = 0.6, 0.25
"""Two boxes of one object share this much of the smaller, and overlap by this. Both were chosen on val."""
_PART_FACTOR = 0.4
"""It puts a part under the usual confidence, and leaves it for a user who lowers that."""


class Overview(NamedTuple):
    seen: np.ndarray
    """Its objects (n, 6)."""
    scale: float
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
    """One box an object (n, 6), best first.

    Each `fast` candidate has a row of `close_ups` and of `by_overview`. The overview adds its objects.
    """
    ours, corners, seen = class_scores(fast, overview.classes), fast[:, :4], overview.seen
    scores = _fused(ours, close_ups, by_overview[:, :1], by_overview[:, 1:])
    if len(seen):
        trusted = fast[:, 4] >= LEAST_FAST_SCORE
        backing = support(seen[:, :4], corners[trusted], ours[trusted], _SAME_OVERLAP)
        theirs = _fused(backing, 0, overview.shares(seen), class_scores(seen, overview.classes))
        scores = np.vstack([scores, theirs])
        corners = np.vstack([corners, _sharpened(seen[:, :4], corners[trusted])])
    rows = np.column_stack([corners, scores.max(axis=1), scores.argmax(axis=1)])
    return _parts_last(merge(rows[rows[:, 4] > 0], len(rows)))


def _fused(
    fast: np.ndarray | float, close_up: np.ndarray | float, share: np.ndarray, whole: np.ndarray
) -> np.ndarray:
    weight = _OVERVIEW_WEIGHT * share
    mean = (fast + (1 - share) * close_up + weight * whole) / (2 - share + weight)
    gain = _LARGE_ODDS ** (share**3)
    return gain * mean / (1 + (gain - 1) * mean)


def _sharpened(seen: np.ndarray, fast: np.ndarray) -> np.ndarray:
    """The fast network draws the better box, where it has found the same object."""
    if not len(fast):
        return seen
    overlap = overlaps(seen[:, None], fast)
    same = overlap.max(axis=1, keepdims=True) >= _SAME_OVERLAP
    return np.where(same, fast[overlap.argmax(axis=1)], seen)


def _parts_last(found: np.ndarray) -> np.ndarray:
    """Marks down each box that is part of a surer box's object.

    One kind of part lies inside that box and above its waterline, as a fender does. Whatever floats
    in front of an object reaches that object's waterline, and keeps its score. The other kind is the
    same object drawn otherwise, such as a hull without its cabin: it has that box's class, is not
    much smaller or larger, and shares most of its area.
    """
    weaker, surer = found[:, None, :4], found[:, :4]
    shared = intersections(weaker, surer)
    aboard = shared > _INSIDE_SHARE * areas(weaker)
    aboard &= weaker[..., 3] < surer[:, 3] - _AFLOAT_SHARE * (surer[:, 3] - surer[:, 1])
    repeated = shared > _REPEAT_SHARE * np.minimum(areas(weaker), areas(surer))
    repeated &= (overlaps(weaker, surer) > _REPEAT_OVERLAP) & (found[:, None, 5] == found[:, 5])
    found[np.tril(aboard | repeated, -1).any(axis=1), 4] *= _PART_FACTOR
    return found[np.argsort(-found[:, 4], kind="stable")]
