"""Measures how well scores separate targets from clutter."""

import numpy as np
from scipy.special import betaincinv


def interval(rate: float, trials: float) -> tuple[float, float]:
    """The 95% Clopper-Pearson interval of a rate seen in so many independent trials."""
    hits = rate * trials
    low = betaincinv(hits, trials - hits + 1, 0.025) if hits > 0 else 0.0
    high = betaincinv(hits + 1, trials - hits, 0.975) if hits < trials else 1.0
    return float(low), float(high)


def detection_metrics(
    target: np.ndarray, clutter: np.ndarray, threshold: float, pfa: float, independent_share: float
) -> dict[str, float]:
    """The detection figures, from the scores of target windows and of clutter windows.

    `independent_share` is the part of a window that does not overlap the last one, and widens the
    intervals. `roc_pd` is Pd at the threshold that these clutter scores themselves exceed at the
    rate `pfa`.
    """
    hits, alarms = int((target > threshold).sum()), int((clutter > threshold).sum())
    misses, quiet = len(target) - hits, len(clutter) - alarms
    pd, rate = _ratio(hits, len(target)), _ratio(alarms, len(clutter))
    pd_low, pd_high = interval(pd, len(target) * independent_share)
    rate_low, rate_high = interval(rate, len(clutter) * independent_share)
    roc_pd = np.nan
    if len(clutter):
        roc_pd = _ratio(int((target > np.quantile(clutter, 1 - pfa)).sum()), len(target))
    return {
        "pd": pd,
        "pd_low": pd_low,
        "pd_high": pd_high,
        "false_alarm_rate": rate,
        "false_alarm_low": rate_low,
        "false_alarm_high": rate_high,
        "roc_pd": roc_pd,
        "accuracy": _ratio(hits + quiet, len(target) + len(clutter)),
        "precision": _ratio(hits, hits + alarms),
        "recall": pd,
        "f1": _ratio(2 * hits, 2 * hits + alarms + misses),
        "miss_rate": 1 - pd,
        "true_positives": hits,
        "false_negatives": misses,
        "false_positives": alarms,
        "true_negatives": quiet,
        "threshold": threshold,
    }


def roc(target: np.ndarray, clutter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False-alarm rates, spaced evenly in their logarithm, and the Pd at each."""
    ranks = np.unique(np.geomspace(1, len(clutter), 200).round().astype(int))
    thresholds = np.sort(clutter)[-ranks]
    misses = np.searchsorted(np.sort(target), thresholds, side="right")
    return ranks / len(clutter), 1 - misses / len(target)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else np.nan
