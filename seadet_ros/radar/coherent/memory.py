"""Carries the evidence for a target from one window to the next, for each place on the water.

A target may arrive at any time, stays for a while, and is hidden by waves for part of it. Its odds
follow the Shiryaev-Roberts recursion, in units of the odds of an arrival:

    odds = (1 + survival x carried odds) x (hidden + (1 - hidden) x likelihood ratio) ^ weight

So a window that shows nothing costs a bounded amount, however empty it looks.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.radar.coherent.conditioning import MODEL_SPAN_MPS
from seadet_ros.radar.coherent.looks import Look

_HIDDEN_SHARE = 0.15
"""The share of the time for which waves hide a low object."""
_LIFETIME_S = 5.0
"""Carried odds fall by a factor of e in this time, whether the beam is there or not."""
_HOLD_S = 2.6
"""How long an alarm outlasts its echo.

Log odds above the threshold are capped at what this sea's empty windows take away in this time."""
_EMPTY_EVIDENCE = (-1.57, -0.5)
"""Limits on an empty window's evidence, measured as the median over the cells. The first is typical."""
_FEWEST_SEA_CELLS = 5
"""With fewer, the sea cannot be told from a target, and is taken to be a usual one."""
_MOST_LOG_ODDS = 20.0
"""The cap on carried log odds, which applies even before a threshold is known."""
_LEAST_STEP_S, _LEAST_STEP = 0.44, 0.44
"""The least step, in seconds and as a share of a window. It is a little under the default hop."""
_USUAL_HOP_S = 0.5
_EXPECTED_MOVES = 2
"""Only the first two of `_moves` can carry enough evidence to keep an alarm going."""
_STRAYING = 0.1
"""The chance that a target is in the next cell, or that its measured speed is aliased."""
_MOST_STRAYED, _STRAYED_UNDER = 3.0, 2.0
"""Log odds carried by an unexpected move are capped at the first, and kept the second under the
threshold, so that they cause no alarm without an echo.
"""
_FAINTEST = 0.0
"""Log odds under those of an arrival are forgotten."""
_TRACE = np.dtype(
    [("stamp_ns", "i8"), ("place", "c16")]
    + [(name, "f8") for name in ("radial_mps", "log_odds", "evidence", "weight")]
)
"""The state that a window leaves at one place. The log odds include its evidence times its weight."""


def step_s(duration_s: float) -> float:
    """A window of this duration builds only on those that are at least so much older.

    Windows that come more often form separate chains, so a short hop adds no false alarms.
    """
    return max(_LEAST_STEP_S, _LEAST_STEP * duration_s)


def evidence_of(log_ratios: np.ndarray) -> np.ndarray:
    """A window's log likelihood ratios, for a target that may be hidden."""
    return np.logaddexp(np.log(_HIDDEN_SHARE), log_ratios + np.log(1 - _HIDDEN_SHARE))


def _weight(look: Look, apart_s: np.ndarray | float) -> np.ndarray:
    """The share of a window that does not overlap another one, `apart_s` before or after it."""
    return np.minimum(apart_s / look.duration_s, 1)


def _moves(
    radial_mps: np.ndarray, age_s: np.ndarray, cell_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """How far each target may have moved in range, and the log probability of that: (moves, targets).

    The expected moves are that it went on at its speed, or that it has not yet left its cell. The
    unexpected ones are an error of one cell, or of one Doppler ambiguity, in either direction.
    """
    onward_m, fold_m = radial_mps * age_s, MODEL_SPAN_MPS * age_s
    strays_m = [onward_m + off_m for off_m in (cell_m, -cell_m, fold_m, -fold_m)]
    chances = np.full((_EXPECTED_MOVES + len(strays_m), len(age_s)), _STRAYING)
    chances[0], chances[1] = 1, np.maximum(1 - np.abs(onward_m) / cell_m, 1e-12)
    return np.array([onward_m, np.zeros_like(onward_m), *strays_m]), np.log(chances)


class Carried(NamedTuple):
    """What earlier windows say of each cell of this one."""

    log_odds: np.ndarray
    """Minus infinity where there is no earlier evidence."""
    radial_mps: np.ndarray
    ranges_m: np.ndarray
    """Where in its cell the evidence lies."""


class Memory:
    """Call `recall`, then `add`, for each window in order of time."""

    def __init__(self) -> None:
        self._traces = np.empty(0, _TRACE)
        self._recent: deque[tuple[Look, np.ndarray]] = deque()
        """Windows that are too new to build on, and their traces."""
        self._settled_ns: int | None = None
        self._empty = _EMPTY_EVIDENCE[0]

    @property
    def is_new(self) -> bool:
        """Whether the latest window had none to build on."""
        return self._settled_ns is None

    def recall(self, look: Look, thresholds: np.ndarray) -> Carried:
        self._settle(look)
        traces = self._traces[look.covers(self._traces["place"])]
        age_s = (look.stamp_ns - traces["stamp_ns"]) / SECOND_NS
        # The first window on a bearing counted in full, but this one may repeat half of it.
        repeated = traces["weight"] - _weight(look, age_s)
        held = traces["log_odds"] - np.maximum(repeated, 0) * traces["evidence"]

        moves_m, log_chances = _moves(traces["radial_mps"], age_s, look.cell_m)
        ranges_m = np.abs(traces["place"] - look.origin) + moves_m
        cells = np.rint((ranges_m - look.ranges_m[0]) / look.cell_m).astype(int)
        move, trace = np.nonzero((cells >= 0) & (cells < len(thresholds)))
        cells, ranges_m = cells[move, trace], ranges_m[move, trace]
        limits = thresholds[cells]
        headroom = _HOLD_S * (1 / _LIFETIME_S - self._empty / max(look.duration_s, _USUAL_HOP_S))
        log_odds = np.minimum(held[trace], np.minimum(limits + headroom, _MOST_LOG_ODDS))
        log_odds += log_chances[move, trace] - age_s[trace] / _LIFETIME_S
        most_strayed = np.minimum(_MOST_STRAYED, limits - _STRAYED_UNDER)
        log_odds = np.where(move < _EXPECTED_MOVES, log_odds, np.minimum(log_odds, most_strayed))

        order = np.argsort(log_odds)  # Of several in one cell, the strongest is written last.
        carried = Carried(
            np.full(len(thresholds), -np.inf), np.zeros(len(thresholds)), look.ranges_m.copy()
        )
        carried.log_odds[cells[order]] = log_odds[order]
        carried.radial_mps[cells[order]] = traces["radial_mps"][trace[order]]
        carried.ranges_m[cells[order]] = ranges_m[order]
        return carried

    def add(
        self, look: Look, carried: Carried, log_ratios: np.ndarray, radial_mps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Adds this window's log likelihood ratios and speeds.

        Returns each cell's log odds and speed.
        """
        since_s = np.inf
        if self._settled_ns is not None:
            since_s = (look.stamp_ns - self._settled_ns) / SECOND_NS
        usable = np.isfinite(log_ratios)
        evidence = evidence_of(np.where(usable, log_ratios, -np.inf))
        weight = _weight(look, since_s)
        log_odds = np.where(usable, np.logaddexp(carried.log_odds, 0) + weight * evidence, np.nan)

        if usable.sum() >= _FEWEST_SEA_CELLS:
            self._empty = float(np.clip(np.median(evidence[usable]), *_EMPTY_EVIDENCE))

        # What this window does not show keeps the speed and the place that it had.
        unseen = (carried.log_odds > 0) & (evidence < 0)
        radial_mps = np.where(unseen, carried.radial_mps, radial_mps)
        kept = np.flatnonzero(log_odds > _FAINTEST)
        traces = np.empty(len(kept), _TRACE)
        traces["stamp_ns"], traces["radial_mps"] = look.stamp_ns, radial_mps[kept]
        traces["log_odds"] = log_odds[kept]
        traces["evidence"], traces["weight"] = evidence[kept], weight
        traces["place"] = look.places(np.where(unseen, carried.ranges_m, look.ranges_m)[kept])
        self._recent.append((look, traces))
        return log_odds, np.where(usable, radial_mps, np.nan)

    def _settle(self, look: Look) -> None:
        """Each window that is now old enough replaces what was known of the water in its beam."""
        step_ns = step_s(look.duration_s) * SECOND_NS
        while self._recent and look.stamp_ns - self._recent[0][0].stamp_ns >= step_ns:
            earlier, traces = self._recent.popleft()
            self._settled_ns, old = earlier.stamp_ns, self._traces
            age_s = (look.stamp_ns - old["stamp_ns"]) / SECOND_NS
            alive = np.minimum(old["log_odds"], _MOST_LOG_ODDS) - age_s / _LIFETIME_S > _FAINTEST
            self._traces = np.concatenate([old[alive & ~earlier.covers(old["place"])], traces])
