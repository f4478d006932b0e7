"""Each cell's score, from this window and from what the radar remembers."""

from typing import Any, NamedTuple

import numpy as np

from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.radar.coherent.looks import Look
from seadet_ros.radar.coherent.memory import Memory, evidence_of
from seadet_ros.radar.coherent.power import PowerEvidence
from seadet_ros.radar.coherent.recipe import FALSE_ALARM_COST
from seadet_ros.radar.coherent.scoring import Network, WindowScorer

_EVEN = np.log(FALSE_ALARM_COST)
"""Makes the network's score a log likelihood ratio."""
_WORTH_A_LOOK = 1.5
"""A cell that carries these log odds goes to the network, whatever the screen says."""


class Scores(NamedTuple):
    """Each holds one value a cell, which is NaN if the cell could not be used."""

    total: np.ndarray
    radial_mps: np.ndarray
    window: np.ndarray
    """The network's, for this window alone."""
    fresh: np.ndarray
    """The same, less the sea's bias, and with this window's power counted in."""
    strong: np.ndarray
    """Whether its power is beyond the sea's reach."""


class Detector:
    def __init__(self, card: dict[str, Any], run: Network) -> None:
        self._scorer, self._memory, self._power = WindowScorer(card, run), Memory(), PowerEvidence()

    def score(
        self, tiles: Tiles, look: Look, thresholds: np.ndarray, sea_bias: np.ndarray | float = 0.0
    ) -> Scores:
        """Of each window in order of time. `thresholds` bound the evidence that is carried.

        `sea_bias` is how much too high the network scores this sea. Left in, it would add up.
        """
        carried = self._memory.recall(look, thresholds)
        by_power = self._power.log_ratios(look, tiles.power_db)
        wanted = (carried.log_odds > _WORTH_A_LOOK) | (by_power > 0)
        window, radial_mps = self._scorer.score(tiles, look, wanted)
        with np.errstate(invalid="ignore"):
            fresh = np.logaddexp(window - sea_bias, by_power - _EVEN)
        return Scores(
            *self._memory.add(look, carried, fresh + _EVEN, radial_mps), window, fresh, by_power > 0
        )

    def fitting(self, thresholds: np.ndarray, for_one_window: np.ndarray) -> np.ndarray:
        """The thresholds for the latest scores. The very first are no sums, and are judged as one window."""
        return evidence_of(for_one_window + _EVEN) if self._memory.is_new else thresholds
