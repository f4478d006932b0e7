"""Moves the threshold when the sea at hand shows the stored one to be wrong."""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from seadet_ros.navigation.transforms import SECOND_NS, jumped_back, wrap
from seadet_ros.radar.coherent.calibration import Calibration
from seadet_ros.radar.coherent.pulses import Beam

_GUARD_CELLS = 3
_MEMORY_NS = 300 * SECOND_NS
_EXPECTED_ALARMS = 60
"""The pool holds no more scores than should raise this many alarms."""
_LOOKS = 16
_REPEATS = 3
"""Alarms near a cell, in its last _LOOKS looks, that mark it as holding a target."""


class _Sample(NamedTuple):
    stamp_ns: int
    clutter: np.ndarray
    """Which cells joined the pool."""
    cells: np.ndarray
    scores: np.ndarray
    """Of those cells only that passed the lowest threshold allowed."""


class AdaptiveThreshold:
    """The stored threshold, moved just into a confidence interval for this sea's own quantile.

    Three things keep targets out of the pool of recent clutter scores. A cell is judged by other
    cells only, so a target cannot mask itself. Places that alarm again and again are left out,
    though a lone alarm is not, which would bias the threshold down. So is any score that is
    beyond the highest threshold allowed, two decades of rate above the stored one.

    The threshold falls no further than to that stored for three times the rate: quiet far cells
    must not open the door to a spiky patch close by.
    """

    def __init__(self, calibration: Calibration, pfa: float, cells: int, dwell_ns: int) -> None:
        self._pfa, self._spacing_ns = pfa, 0.45 * dwell_ns
        self._stored = calibration.threshold(pfa)
        self._lowest = calibration.threshold(min(3 * pfa, 0.4))
        self._highest = self._stored + 2 * calibration.per_decade
        self._pool: deque[_Sample] = deque()
        self._counts = np.zeros(cells, int)
        self._looks: deque[tuple[float, np.ndarray]] = deque(maxlen=32 * _LOOKS)
        self._thresholds = np.full(cells, self._stored)

    def judge(self, beam: Beam, scores: np.ndarray) -> np.ndarray:
        """Each cell's threshold for this window, whose scores then inform later ones."""
        if self._pool and jumped_back(beam.stamp_ns, self._pool[-1].stamp_ns):
            self._pool.clear()
            self._looks.clear()
            self._counts[:] = 0
            self._thresholds = np.full(len(scores), self._stored)
        thresholds = self._thresholds
        is_new = not self._pool or beam.stamp_ns - self._pool[-1].stamp_ns >= self._spacing_ns
        if is_new and len(scores) > _GUARD_CELLS + 1:
            self._remember(beam, scores, self._clutter_cells(beam, scores, thresholds))
            self._thresholds = self._estimate()
        return thresholds

    def _clutter_cells(self, beam: Beam, scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        self._looks.append((beam.bearing_rad, _widen(scores > thresholds, 2)))
        here = [
            alarms
            for bearing_rad, alarms in self._looks
            if abs(wrap(bearing_rad - beam.bearing_rad)) <= beam.width_rad / 2
        ]
        targets = (np.sum(here[-_LOOKS:], axis=0) >= _REPEATS) | (scores > self._highest)
        return ~_widen(targets, 2) & np.isfinite(scores)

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
    return maximum_filter1d(marked, 2 * cells + 1)
