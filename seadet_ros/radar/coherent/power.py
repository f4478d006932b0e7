"""Counts a cell's power as evidence, by comparing it with nearby cells and with its own past.

The network sees each window at unit power, so it mistakes a strong, brief echo for a sea spike. An
echo that is stronger than any sea spike is detected here instead, as in greatest-of CFAR.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.radar.coherent.looks import Look

_GUARD_CELLS, _REFERENCE_CELLS, _FEWEST_REFERENCE_CELLS = 1, 8, 3
"""On each side of a cell: the guard cells, the reference cells, and the fewest usable reference
cells.
"""
_SEA_DB_PER_DECADE = 30.0
"""How fast the sea's power falls with range."""
_MEMORY_S = 30.0
_FIRST_SPREAD_DB, _FIRST_S = 6.0, 2.0
"""The prior standard deviation, which is a very spiky sea's, and its weight in seconds of data."""
_SPIKE_DB, _SPIKE_SPREADS, _MOST_SPIKE_DB = 3.0, 4.0, 26.0
"""Sea spikes exceed the clutter level by up to 3 dB plus 4 standard deviations, and at most 26 dB.

The spikiest real clutter that these were set on has a standard deviation of 5.7 dB, and spikes of
24 dB.
"""
_STEADY_EXCESS_DB = 20.0
"""A cell that has always been stronger than its neighbours is allowed up to this much over them."""
_LOG_RATIO_PER_DB = 1.0
_MOST_LOG_RATIO = 12.0
_MOST_BEARINGS = 720


@dataclass
class _PowerHistory:
    """The running mean and variance of each cell's power in dB, on one bearing."""

    stamp_ns: int
    seen_s: np.ndarray
    mean_db: np.ndarray
    variance_db2: np.ndarray

    def add(self, look: Look, power_db: np.ndarray) -> None:
        new_s = min((look.stamp_ns - self.stamp_ns) / SECOND_NS, max(look.duration_s, 0.5))
        known = np.isfinite(power_db)
        change_db = np.where(known, power_db - self.mean_db, 0)
        surprise_db2 = np.where(self.seen_s > 0, change_db**2, self.variance_db2)
        self.stamp_ns = look.stamp_ns
        self.seen_s = np.minimum(self.seen_s + new_s * known, max(_MEMORY_S, new_s))
        self.mean_db += change_db * new_s / np.maximum(self.seen_s, new_s)
        self.variance_db2 += (
            (surprise_db2 - self.variance_db2) * known * new_s / (self.seen_s + _FIRST_S)
        )


class PowerEvidence:
    """Call `log_ratios` for each window, in order of time."""

    def __init__(self) -> None:
        self._histories: dict[int, _PowerHistory] = {}
        self._layout: tuple[object, ...] = ()

    def log_ratios(self, look: Look, power_db: np.ndarray) -> np.ndarray:
        """Each cell's log likelihood ratio by power alone, or minus infinity if it is not known."""
        history = self._history(look)
        own_db = np.where(history.seen_s >= _FIRST_S, history.mean_db, np.nan)
        spread_db = np.sqrt(history.variance_db2)
        (nearer_db, farther_db), spreads_db = _sides(power_db), _sides(spread_db)
        out_m = (_GUARD_CELLS + _REFERENCE_CELLS / 2) * look.cell_m
        farther_db += _SEA_DB_PER_DECADE * np.log10(1 + out_m / np.maximum(look.ranges_m, 1))
        # The stronger side is the sea's level, so that the edge of a shower is no target.
        around_db = np.fmax(nearer_db, farther_db)
        spike_db = _spike_db(np.fmax(*spreads_db))
        allowed_db = np.minimum(own_db + spike_db, around_db + _STEADY_EXCESS_DB)
        top_db = np.where(
            np.isnan(around_db),
            own_db + _spike_db(spread_db),
            np.fmax(around_db + spike_db, allowed_db),
        )
        history.add(look, power_db)
        log_ratios = np.minimum((power_db - top_db) * _LOG_RATIO_PER_DB, _MOST_LOG_RATIO)
        return np.where(np.isnan(log_ratios), -np.inf, log_ratios)

    def _history(self, look: Look) -> _PowerHistory:
        """The history on this bearing. Clutter depends on range and bearing, not on place."""
        cells = len(look.ranges_m)
        bearings = int(np.clip(round(2 * np.pi / look.width_rad), 1, _MOST_BEARINGS))
        if (layout := (cells, *look.ranges_m[[0, -1]])) != self._layout:
            self._layout, self._histories = layout, {}
        bearing = round(look.azimuth_rad / (2 * np.pi) * bearings) % bearings
        key = bearing * _MOST_BEARINGS // bearings
        if key not in self._histories:
            first_db2 = np.full(cells, _FIRST_SPREAD_DB**2)
            long_ago_ns = look.stamp_ns - round(_MEMORY_S * SECOND_NS)
            self._histories[key] = _PowerHistory(
                long_ago_ns, np.zeros(cells), np.zeros(cells), first_db2
            )
        return self._histories[key]


def _spike_db(spread_db: np.ndarray) -> np.ndarray:
    return np.minimum(_SPIKE_DB + _SPIKE_SPREADS * spread_db, _MOST_SPIKE_DB)


def _sides(values: np.ndarray) -> np.ndarray:
    """(2, cells): the median of the cells on the near side of each, and on the far side, or NaN."""
    cells, none = len(values), np.full(_GUARD_CELLS + _REFERENCE_CELLS, np.nan)
    runs = np.sort(sliding_window_view(np.concatenate([none, values, none]), _REFERENCE_CELLS))
    known = np.isfinite(runs).sum(axis=1)
    medians = np.where(
        known >= _FEWEST_REFERENCE_CELLS, runs[np.arange(len(runs)), known // 2], np.nan
    )
    return np.array([medians[:cells], medians[-cells:]])
