"""Adds up the evidence for each object over the frames of a stream.

Glitter and wave crests score for a frame or two, and a real object scores in most. So each
candidate keeps a running mean of its scores, in which a miss counts as 0. The mean is taken as the
chance that one look finds a real object, and the evidence is the chance that any of n looks does:
1 - (1 - mean)^n.
"""

from dataclasses import dataclass, replace

import numpy as np

from seadet_ros.camera.box_tracker import BoxTracker
from seadet_ros.camera.boxes import Box, Image, overlaps
from seadet_ros.navigation.transforms import SECOND_NS

_MEAN_S = 0.2
"""The time constant of the mean, and of the growth of n. Glitter lasts less."""
_MOST_LOOKS = 1.5
"""What n grows to from 1. Frames are much alike: a rock that fools one look fools most."""
_REACH = 0.025
"""Of the frame's width. It is tighter than for ids, so that separate glints do not add up."""
_WORTH_WATCHING = 0.5
"""Of the confidence: the least mean score that is worth a look in every frame."""
_KNOWN_OVERLAP = 0.2
"""Two views' boxes of one speck may agree no better."""


@dataclass
class _Candidate:
    mean: float
    age_s: float = 0.0

    @property
    def evidence(self) -> float:
        looks = _MOST_LOOKS - (_MOST_LOOKS - 1) * np.exp(-self.age_s / _MEAN_S)
        return float(1 - (1 - self.mean) ** looks)


class Evidence:
    def __init__(self) -> None:
        self._tracker = BoxTracker(_REACH)
        self._candidates: dict[int, _Candidate] = {}
        self._last_ns = 0

    def nominate(self, boxes: list[Box], confidence: float) -> None:
        """Has the next frame look at these boxes of the last, if they are new and strong enough."""
        if strong := [box for box in boxes if box.score >= _WORTH_WATCHING * confidence]:
            known = np.reshape(self._tracker.corners(), (-1, 4))
            for box in strong:
                if not (overlaps(np.array(box.corners), known) > _KNOWN_OVERLAP).any():
                    self._tracker.add(box)

    def expected(self, image: Image, projection: np.ndarray | None) -> list[np.ndarray]:
        """The corners at which this frame should show each candidate."""
        return self._tracker.expected(image, projection)

    def weigh(
        self, image: Image, boxes: list[Box], projection: np.ndarray | None, confidence: float
    ) -> list[Box]:
        """The boxes, best first, each with the greater of its score and its evidence.

        Those that are watched carry their candidate's id, and the rest 0.
        """
        passed_s, self._last_ns = (image.stamp_ns - self._last_ns) / SECOND_NS, image.stamp_ns
        least = _WORTH_WATCHING * confidence
        strong = self._tracker.assign_ids(image, [b for b in boxes if b.score >= least], projection)
        scores, gain = {box.id: box.score for box in strong}, -np.expm1(-passed_s / _MEAN_S)
        for number, each in self._candidates.items():
            each.mean += gain * (scores.get(number, 0) - each.mean)
            each.age_s += passed_s
        self._candidates = {box.id: _Candidate(box.score) for box in strong} | self._candidates
        weighed = [
            replace(box, score=max(box.score, self._candidates[box.id].evidence)) for box in strong
        ]
        self._candidates = {
            number: each
            for number, each in self._candidates.items()
            if each.mean >= least or number in scores
        }
        self._tracker.keep(self._candidates.keys())
        weighed += [box for box in boxes if box.score < least]
        return sorted(weighed, key=lambda box: -box.score)
