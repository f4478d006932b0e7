"""Carries the evidence for a target from one window to the next, for each place on the water.

A target may arrive at any time, stays for a while, and is hidden by waves for part of it. Its odds
follow Shiryaev's (1963) recursion, in units of the odds of an arrival:

    odds = (1 + survival x carried odds) x (hidden + (1 - hidden) x likelihood ratio) ^ weight

So a window that shows nothing costs a bounded amount, however empty it looks.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.radar.coherent.conditioning import MODEL_SPAN_MPS
from seadet_ros.radar.coherent.looks import Look

HIDDEN_SHARE = 0.15
"""Of the time that waves hide a low object."""
LIFETIME_S = 5.0
"""Carried odds fall by a factor of e in this time, whether the beam is there or not."""
HEADROOM = 4.5
"""The most log odds that are carried, over the threshold. It sets how long an alarm outlasts its target."""
MOST_LOG_ODDS = 20.0
"""No more is ever carried, even before a threshold is known."""
_INDEPENDENT_S = 1.0
"""Spikes and troughs last about this long, so no shorter time counts as a whole piece of evidence."""
_LEAST_STEP = 0.44
"""As a share of such a piece: a little under the default hop."""
_STRAYING = 0.1
"""The chance that a target is in the next cell, or is a whole fold of Doppler faster than it reads."""
_MOST_STRAYED, _STRAYED_UNDER = 3.0, 2.0
"""Log odds that strayed go no higher, and stay this far under the threshold: only an echo there alarms."""
_FAINTEST = 0.0
"""Log odds under those of an arrival are forgotten."""
_TRACE = np.dtype([("stamp_ns", "i8"), ("place", "c16"), ("radial_mps", "f8"), ("log_odds", "f8")])


def step_s(duration_s: float) -> float:
    """A window of this duration builds only on those that are at least so much older.

    Windows that come more often form separate chains, so a short hop adds no false alarms.
    """
    return _LEAST_STEP * max(duration_s, _INDEPENDENT_S)


class Carried(NamedTuple):
    """What earlier windows say of each cell of this one."""

    log_odds: np.ndarray
    """Minus infinity where they say nothing."""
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

    def recall(self, look: Look, thresholds: np.ndarray) -> Carried:
        self._settle(look)
        traces = self._traces[look.covers(self._traces["place"])]
        age_s = (look.stamp_ns - traces["stamp_ns"]) / SECOND_NS
        ranges_m = np.abs(traces["place"] - look.origin) + traces["radial_mps"] * age_s
        beside_m, fold_m = np.full(len(traces), look.cell_m), MODEL_SPAN_MPS * age_s
        ranges_m = ranges_m + np.array([0 * fold_m, beside_m, -beside_m, fold_m, -fold_m])
        cells = np.rint((ranges_m - look.ranges_m[0]) / look.cell_m).astype(int)
        way, trace = np.nonzero((cells >= 0) & (cells < len(thresholds)))
        cells, ranges_m = cells[way, trace], ranges_m[way, trace]
        log_odds = np.minimum(traces["log_odds"][trace], thresholds[cells] + HEADROOM)
        log_odds -= age_s[trace] / LIFETIME_S
        most_strayed = np.minimum(_MOST_STRAYED, thresholds[cells] - _STRAYED_UNDER)
        log_odds = np.where(
            way > 0, np.minimum(log_odds + np.log(_STRAYING), most_strayed), log_odds
        )

        order = np.argsort(log_odds)  # Of several in one cell, the strongest is written last.
        carried = Carried(
            np.full(len(thresholds), -np.inf), np.zeros(len(thresholds)), look.ranges_m.copy()
        )
        for column, values in zip(
            carried, (log_odds, traces["radial_mps"][trace], ranges_m), strict=True
        ):
            column[cells[order]] = values[order]
        return carried

    def add(
        self, look: Look, carried: Carried, log_ratios: np.ndarray, radial_mps: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From this window's log likelihood ratios and speeds: each cell's log odds and speed."""
        since_s = np.inf if self._settled_ns is None else (look.stamp_ns - self._settled_ns) / 1e9
        weight = min(since_s / max(look.duration_s, _INDEPENDENT_S), 1)
        usable = np.isfinite(log_ratios)
        shown = np.where(usable, log_ratios, -np.inf) + np.log(1 - HIDDEN_SHARE)
        gain = weight * np.logaddexp(np.log(HIDDEN_SHARE), shown)
        log_odds = np.where(usable, np.logaddexp(carried.log_odds, 0) + gain, np.nan)

        # What this window does not show keeps the speed and the place that it had.
        unseen = (carried.log_odds > 0) & (gain < 0)
        radial_mps = np.where(unseen, carried.radial_mps, radial_mps)
        kept = np.flatnonzero(log_odds > _FAINTEST)
        traces = np.empty(len(kept), _TRACE)
        traces["stamp_ns"], traces["radial_mps"] = look.stamp_ns, radial_mps[kept]
        traces["log_odds"] = np.minimum(log_odds[kept], MOST_LOG_ODDS)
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
            alive = old["log_odds"] - age_s / LIFETIME_S > _FAINTEST
            self._traces = np.concatenate([old[alive & ~earlier.covers(old["place"])], traces])
