"""Scores each cell from this window and from the evidence of earlier ones."""

from typing import Any, NamedTuple

import numpy as np

from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.radar.coherent.looks import Look
from seadet_ros.radar.coherent.memory import Memory, evidence_of
from seadet_ros.radar.coherent.power import PowerEvidence
from seadet_ros.radar.coherent.recipe import FALSE_ALARM_COST
from seadet_ros.radar.coherent.scoring import Network, WindowScorer

_LOG_COST = np.log(FALSE_ALARM_COST)
"""Adding this to the network's score makes it a log likelihood ratio."""
_UNSCREENED_LOG_ODDS = 1.5
"""A cell that carries more than these log odds goes to the network, whatever the screen says."""


class Scores(NamedTuple):
    """Each field holds one value for each cell. A score is NaN if the cell could not be used."""

    total: np.ndarray
    radial_mps: np.ndarray
    window: np.ndarray
    """The network's score for this window alone."""
    fresh: np.ndarray
    """The window's score, corrected for the sea's bias, and with the evidence of its power added."""
    strong: np.ndarray
    """Whether the cell's power is more than a sea spike could have."""


class Detector:
    def __init__(self, card: dict[str, Any], run: Network) -> None:
        self._scorer, self._memory, self._power = WindowScorer(card, run), Memory(), PowerEvidence()

    def score(
        self, tiles: Tiles, look: Look, thresholds: np.ndarray, sea_bias: np.ndarray | float = 0.0
    ) -> Scores:
        """Call it for each window in order of time. `thresholds` cap the evidence that is carried.

        `sea_bias` is how much too high the network scores this sea. It is subtracted, because it
        would otherwise add up over the windows.
        """
        carried = self._memory.recall(look, thresholds)
        by_power = self._power.log_ratios(look, tiles.power_db)
        wanted = (carried.log_odds > _UNSCREENED_LOG_ODDS) | (by_power > 0)
        window, radial_mps = self._scorer.score(tiles, look, wanted)
        with np.errstate(invalid="ignore"):
            fresh = np.logaddexp(window - sea_bias, by_power - _LOG_COST)
        total, radial_mps = self._memory.add(look, carried, fresh + _LOG_COST, radial_mps)
        return Scores(total, radial_mps, window, fresh, by_power > 0)

    def latest_thresholds(self, thresholds: np.ndarray, for_one_window: np.ndarray) -> np.ndarray:
        """The thresholds for the latest scores. The first window has the single-window threshold."""
        return evidence_of(for_one_window + _LOG_COST) if self._memory.is_new else thresholds
