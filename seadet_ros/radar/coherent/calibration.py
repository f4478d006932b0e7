"""From a false-alarm rate to a threshold, by the order statistics of clutter scores."""

import math
from dataclasses import dataclass

import numpy as np

from seadet_ros.errors import InputError

HIGHEST_PFA = 0.1
SEQUENCE_HOPS = 4
"""With memory, false alarms come in runs, so only one in this many windows counts as independent."""


def independent_s(duration_s: float) -> float:
    """How far apart windows of this duration must be, for their scores with memory to be independent."""
    return SEQUENCE_HOPS * max(duration_s, 1) / 2


def supported_pfa(windows: int) -> float:
    """The lowest rate that this many independent windows can vouch for, with 95% confidence."""
    return 1 - 0.05 ** (1 / max(windows, 1))


def windows_needed(pfa: float) -> int:
    return math.ceil(math.log(0.05) / math.log1p(-pfa))


def order_statistic(clutter_scores: np.ndarray, pfa: float) -> float:
    """The score of rank (n + 1) pfa from the top, or the top one where there are too few.

    The rate of exceeding the k-th largest of n is Beta(k, n + 1 - k), whose mean is k / (n + 1).
    """
    rank = max(1, int(pfa * (len(clutter_scores) + 1)))
    return float(np.partition(clutter_scores, -rank)[-rank])


@dataclass(frozen=True)
class Calibration:
    """The upper tail of a sample of independent clutter scores, thinned to be stored in a model."""

    windows: int
    ranks: list[int]
    scores: list[float]
    source: str

    @classmethod
    def fit(cls, clutter_scores: np.ndarray, source: str, alike: int = 1) -> "Calibration":
        """Of every `alike` scores, only one counts as independent."""
        descending = np.sort(clutter_scores)[::-1][alike - 1 :: alike]
        ranks = np.unique(np.geomspace(1, math.ceil(len(descending) / 2), 120).round().astype(int))
        scores = descending[ranks - 1].astype(float).round(4)
        return cls(len(descending), ranks.tolist(), scores.tolist(), source)

    def threshold(self, pfa: float) -> float:
        if self.windows < windows_needed(pfa):
            raise InputError(
                f"pfa {pfa:g} is lower than this model's calibration can support: "
                f"its {self.windows:,} windows vouch for {supported_pfa(self.windows):.2g}"
            )
        return float(np.interp(np.log(pfa * (self.windows + 1)), np.log(self.ranks), self.scores))

    @property
    def per_decade(self) -> float:
        """How far the threshold rises, on average, for a rate ten times lower."""
        return (self.scores[0] - self.scores[-1]) / math.log10(self.ranks[-1])
