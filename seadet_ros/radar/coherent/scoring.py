"""Scores one window's tiles: every cell with the screen, and with the network those that need it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.radar.coherent import screen
from seadet_ros.radar.coherent.conditioning import MODEL_SPAN_MPS
from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.radar.coherent.looks import Look

Network = Callable[[np.ndarray], np.ndarray]
"""Tiles (cells, rows, width) to evidence (cells, Doppler bins)."""

_BATCH_PIXELS = 2**18
_BATCH_STEP = 4
"""Batches are filled up to a multiple of this, since the runtime prepares anew for each size."""
_SCREEN_CELLS = 64
"""This many cells are screened at once, which is few enough for the working arrays to stay in cache."""
_SAME_HALF = 1 / 32
"""Halves of two windows are the same pulses if they start within this share of a window."""


def score_images(run: Network, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log odds of a target in each image, and its radial speed in m/s. NaN for blank images."""
    batch, parts = max(1, _BATCH_PIXELS // images[0].size), []
    for start in range(0, len(images), batch):
        part = images[start : start + batch]
        size = len(part) + (-len(part) % _BATCH_STEP if batch > _BATCH_STEP else 0)
        parts.append(run(part.take(range(size), axis=0, mode="clip"))[: len(part)])
    scores, radial_mps = _read(np.concatenate(parts))
    scores[images.max(axis=(1, 2)) == 0] = np.nan
    return scores, radial_mps


def _read(evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scores and radial speeds, from the evidence at each Doppler."""
    peak, bins = evidence.argmax(axis=1), evidence.shape[1]
    top = evidence[np.arange(len(peak)), peak]
    weights = np.exp(evidence - top[:, None])
    scores = top + np.log(weights.sum(axis=1))
    if bins == 1:
        return scores, np.full(len(scores), np.nan)
    around = np.arange(-1, 2)
    near = np.take_along_axis(weights, (peak[:, None] + around) % bins, axis=1)
    doppler = (peak + near @ around / near.sum(axis=1)) / bins % 1 - 0.5
    return scores, -doppler * MODEL_SPAN_MPS


class _Half(NamedTuple):
    look: Look
    features: list[np.ndarray]


class WindowScorer:
    """The network scores every cell if the model has no screen, or none for this dwell."""

    def __init__(self, card: dict[str, Any], run: Network) -> None:
        self._run = run
        self._screen = screen.Screen(card["screen"]) if "screen" in card else None
        self._later: _Half | None = None

    def score(self, tiles: Tiles, look: Look, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `score_images`. The cells in the mask `wanted` go to the network whatever the screen says."""
        if not self._screen or tiles.dwell_pulses != screen.DWELL_PULSES:
            return score_images(self._run, tiles.images[:])
        scores, radial_mps = _read(self._screened(self._screen, tiles, look))
        # A cell's power is NaN if its tile is blank or if the sender gave none, so the network decides.
        cells = np.flatnonzero(wanted | (scores > self._screen.gate) | np.isnan(tiles.power_db))
        if len(cells):
            scores[cells], radial_mps[cells] = score_images(self._run, tiles.images[cells])
        return scores, radial_mps

    def _screened(self, model: screen.Screen, tiles: Tiles, look: Look) -> np.ndarray:
        def features(rows: tuple[int, ...]) -> list[np.ndarray]:
            starts = range(0, len(tiles.images), _SCREEN_CELLS)
            return [model.features(tiles.images[i : i + _SCREEN_CELLS, rows]) for i in starts]

        kept, self._later = self._later, _Half(look, features(screen.HALVES[1]))
        earlier = (
            kept.features if kept and _follows(look, kept.look) else features(screen.HALVES[0])
        )
        return np.concatenate(list(map(model.evidence, earlier, self._later.features)))


def _follows(look: Look, last: Look) -> bool:
    """Whether its earlier half is the last window's later half, with each echo in the same cell."""
    along = (look.stamp_ns - last.stamp_ns) / SECOND_NS / look.duration_s
    return (
        abs(along - 0.5) < _SAME_HALF
        and np.array_equal(look.ranges_m, last.ranges_m)
        and abs(look.origin - last.origin) < look.cell_m / 4
    )
