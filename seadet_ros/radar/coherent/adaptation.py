"""Adapts the stored threshold to the present sea."""

from collections import deque
from typing import NamedTuple

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, wrap
from seadet_ros.radar.coherent.calibration import Calibration
from seadet_ros.radar.coherent.pulses import Beam

_GUARD_CELLS = 3
_MEMORY_NS = 300 * SECOND_NS
_EXPECTED_ALARMS = 60
"""The pool holds no more scores than should raise this many alarms."""
_LOOKS = 16
_REPEATS = 3
"""A cell is taken to hold a target after this many alarms near it in its last _LOOKS windows."""


class _Sample(NamedTuple):
    stamp_ns: int
    clutter: np.ndarray
    """Which cells joined the pool."""
    cells: np.ndarray
    scores: np.ndarray
    """Only the cells and scores above the lowest allowed threshold are stored."""


class AdaptiveThreshold:
    """The stored threshold, moved just into a confidence interval for this sea's own quantile.

    Three rules keep targets out of the pool of recent clutter scores. First, a cell's threshold
    comes only from other cells, so a target cannot mask itself. Second, places with repeated alarms
    are left out. A single alarm stays in, because removing it would bias the threshold down. Third,
    a score above the highest allowed threshold, which is that for a hundredth of the rate, is left
    out together with that place's last few scores.

    The threshold never falls below the one stored for three times the rate. Otherwise quiet cells
    far away would lower it for a spiky patch close by.
    """

    def __init__(self, calibration: Calibration, pfa: float, cells: int, spacing_ns: int) -> None:
        """Windows on one bearing join the pool only if they are `spacing_ns` apart."""
        self._pfa, self._spacing_ns = pfa, spacing_ns
        self._stored = calibration.threshold(pfa)
        self._lowest = calibration.threshold(min(3 * pfa, 0.4))
        self._highest = self._stored + 2 * calibration.per_decade
        self._pool: deque[_Sample] = deque()
        self._counts = np.zeros(cells, int)
        self._looks: deque[tuple[Beam, np.ndarray]] = deque(maxlen=32 * _LOOKS)
        self.thresholds = np.full(cells, self._stored)
        """Each cell's threshold for the next window."""

    def learn(self, beam: Beam, scores: np.ndarray) -> None:
        """Updates `thresholds` from the scores that have just been compared with them."""
        here = [
            (other.stamp_ns, alarms)
            for other, alarms in self._looks
            if abs(wrap(other.bearing_rad - beam.bearing_rad)) <= beam.width_rad / 2
        ]
        is_new = not here or beam.stamp_ns - here[-1][0] >= self._spacing_ns
        if is_new and len(scores) > _GUARD_CELLS + 1:
            self._looks.append((beam, _widen(scores > self.thresholds, 2)))
            here.append((beam.stamp_ns, self._looks[-1][1]))
            repeats = np.sum([alarms for _, alarms in here[-_LOOKS:]], axis=0)
            sure = scores > self._highest
            targets = (repeats >= _REPEATS) | sure
            self._retract(_widen(sure, 2))
            self._remember(beam, scores, ~_widen(targets, 2) & np.isfinite(scores))
            self.thresholds = self._estimate()

    def _retract(self, targets: np.ndarray) -> None:
        """Removes the last few scores of these cells, which are now known to hold targets."""
        if not targets.any():
            return
        for index in range(-min(_LOOKS, len(self._pool)), 0):
            sample = self._pool[index]
            sea = ~targets[sample.cells]
            self._pool[index] = sample._replace(cells=sample.cells[sea], scores=sample.scores[sea])

    def _remember(self, beam: Beam, scores: np.ndarray, clutter: np.ndarray) -> None:
        cells = np.flatnonzero(clutter & (scores > self._lowest))
        self._pool.append(_Sample(beam.stamp_ns, clutter, cells, scores[cells]))
        self._counts += clutter
        while len(self._pool) > 1 and (
            self._counts.sum() * self._pfa > _EXPECTED_ALARMS
            or self._pool[0].stamp_ns < beam.stamp_ns - _MEMORY_NS
        ):
            self._counts -= self._pool.popleft().clutter

    def _estimate(self) -> np.ndarray:
        near = np.convolve(self._counts, np.ones(2 * _GUARD_CELLS + 1))[_GUARD_CELLS:-_GUARD_CELLS]
        root = np.sqrt((self._counts.sum() - near) * self._pfa)
        # About the 5% and 95% points of a Poisson count, whose square root has a spread of a half.
        fewest, most = np.floor(np.maximum(root - 0.82, 0) ** 2), np.ceil((root + 0.82) ** 2) + 1

        scores = np.concatenate([sample.scores for sample in self._pool])
        order = np.argsort(-scores)[: int(3 * most.max())]
        cells = np.concatenate([sample.cells for sample in self._pool])[order]
        ranks = (np.abs(cells - np.arange(len(root))[:, None]) > _GUARD_CELLS).cumsum(axis=1)
        descending = np.r_[scores[order], self._lowest]
        at_least, at_most = (descending[(ranks < k[:, None]).sum(axis=1)] for k in (most, fewest))
        return np.clip(self._stored, at_least, np.where(fewest > 0, at_most, np.inf))


def _widen(marked: np.ndarray, cells: int) -> np.ndarray:
    return np.convolve(marked, np.ones(2 * cells + 1))[cells:-cells] > 0
