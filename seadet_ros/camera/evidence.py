"""Adds up the evidence for each object over the frames of a stream.

Glitter and wave crests score for a frame or two, and a real object scores in most. So each
candidate keeps a running mean of its scores, in which a miss counts as 0. The mean is taken as the
chance that one frame finds a real object, and the evidence is the chance that any of n independent
frames does: 1 - (1 - mean)^n.
"""

from dataclasses import dataclass, replace

import numpy as np

from seadet_ros.camera.box_tracker import BoxTracker
from seadet_ros.camera.boxes import Box, Image, overlaps
from seadet_ros.navigation.transforms import SECOND_NS

_MEAN_S = 0.2
"""The time constant of the mean, and of the growth of n. Glitter does not last this long."""
_MOST_TRIALS = 1.5
"""n grows from 1 to this. It is low because frames are far from independent."""
_GATE_SHARE = 0.025
"""The association gate, as a share of the frame's width. It is tight, to keep glints apart."""
_TRACKED_SHARE = 0.5
"""A candidate is measured in every frame while its mean is this share of the confidence or more."""
_KNOWN_OVERLAP = 0.2
"""A box that overlaps a candidate by more is not new.

Boxes of a tiny object often agree this poorly.
"""


@dataclass
class _Candidate:
    mean: float
    age_s: float = 0.0

    @property
    def evidence(self) -> float:
        trials = _MOST_TRIALS - (_MOST_TRIALS - 1) * np.exp(-self.age_s / _MEAN_S)
        return float(1 - (1 - self.mean) ** trials)


class Evidence:
    def __init__(self) -> None:
        self._tracker = BoxTracker(_GATE_SHARE)
        self._candidates: dict[int, _Candidate] = {}
        self._last_ns = 0

    def add_candidates(self, boxes: list[Box], confidence: float) -> None:
        """Adds the last frame's boxes that are new and strong enough, for the next frame to measure."""
        if strong := [box for box in boxes if box.score >= _TRACKED_SHARE * confidence]:
            known = np.reshape(self._tracker.corners(), (-1, 4))
            for box in strong:
                if not (overlaps(np.array(box.corners), known) > _KNOWN_OVERLAP).any():
                    self._tracker.add(box)

    def expected(self, image: Image, projection: np.ndarray | None) -> list[np.ndarray]:
        """Predicts the corners of each candidate in this frame."""
        return self._tracker.expected(image, projection)

    def weigh(
        self, image: Image, boxes: list[Box], projection: np.ndarray | None, confidence: float
    ) -> list[Box]:
        """The boxes, best first, each with the greater of its score and its evidence.

        A box that is strong enough to be tracked carries its candidate's id, and the others have 0.
        """
        passed_s, self._last_ns = (image.stamp_ns - self._last_ns) / SECOND_NS, image.stamp_ns
        least = _TRACKED_SHARE * confidence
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
