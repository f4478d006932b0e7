"""Estimates the radar's bearing offset from AIS, without first associating plots with vessels."""

import numpy as np

from seadet_ros.tracking.vessels import Vessel

_OFFSETS_RAD = np.radians(np.arange(-30, 30.01, 0.05))
_MEMORY_S = 600.0
_RIVAL_RAD = np.radians(2.5)
_USUAL_RAD = np.radians(6)
"""The scale of the prior on the offset. It chooses between peaks, but does not shift the chosen one."""
_CLEAR = 3.0
"""The best offset is used once it leads all beyond `_RIVAL_RAD` of it by this much log likelihood."""
_UNKNOWN_RAD, _HEADING_RAD = np.radians(3), np.radians(0.5)


class RadarOffset:
    """Each plot at a vessel's range votes for the turn that would lay it on that vessel.

    Land and other boats get votes too, but for another turn with each vessel. So each vessel's votes
    count by their logarithm, and the turn that most vessels agree on wins.
    """

    def __init__(self) -> None:
        self.offset_rad = 0.0
        """How far to the left of its plots targets truly lie."""
        self.error_rad = np.inf
        self._votes: dict[Vessel, np.ndarray] = {}

    @property
    def residual_rad(self) -> float:
        """The standard deviation of the error that is left in a plot's bearing."""
        return float(min(np.hypot(self.error_rad, _HEADING_RAD), _UNKNOWN_RAD))

    def vote(self, vessel: Vessel, turns_rad: np.ndarray, spread_rad: float) -> None:
        """`turns_rad` are from plots, already turned by the offset, to the vessel."""
        votes = self._votes.setdefault(vessel, np.zeros(len(_OFFSETS_RAD)))
        apart = (_OFFSETS_RAD - (turns_rad + self.offset_rad)[:, None]) / np.hypot(
            spread_rad, _HEADING_RAD
        )
        votes += np.exp(-(apart**2) / 2).max(axis=0) * (1 if vessel.is_under_way else 0.3)

    def estimate(self, seconds: float) -> None:
        """Fade the votes by the `seconds` since the last time, and take the best offset if it is clear."""
        fade = np.exp(-seconds / _MEMORY_S)
        self._votes = {
            v: fade * votes for v, votes in self._votes.items() if v.id and votes.max() > 0.01
        }
        if not self._votes:
            return
        votes = np.array(list(self._votes.values()))
        scores = np.log1p((votes - np.median(votes, axis=1, keepdims=True)).clip(min=0) / 2).sum(
            axis=0
        )
        odds = scores - np.abs(_OFFSETS_RAD) / _USUAL_RAD
        is_near = np.abs(_OFFSETS_RAD - _OFFSETS_RAD[odds.argmax()]) <= _RIVAL_RAD
        best = int(np.clip((scores * is_near).argmax(), 10, len(scores) - 11))
        bend = 2 * scores[best] - scores[best - 10] - scores[best + 10]
        if odds.max() - odds[~is_near].max() > _CLEAR and bend > 0:
            self.offset_rad = float(_OFFSETS_RAD[best])
            self.error_rad = float((_OFFSETS_RAD[10] - _OFFSETS_RAD[0]) / np.sqrt(bend))
