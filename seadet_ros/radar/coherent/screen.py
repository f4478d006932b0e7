"""A cheap first test of every cell, so that the network can skip those that are plainly empty.

The screen is a very small network that is trained to predict the large one's output. It reads each
half of a window separately, from three rows of the tile. The later half of one window is the
earlier half of the next, so its features are computed only once.
"""

from typing import Any

import numpy as np

from seadet_ros.radar.coherent import doppler

DWELL_PULSES = 1024
"""Shorter windows cost little, and are not screened."""
HALVES = (18, 20, 22), (26, 28, 30)
"""The tile's rows for each half: frames of the long taper, each overlapping the next by half."""
TAPS, STRIDE = 12, 4
"""In Doppler bins: how much each unit of the first layer sees, and the step to the next."""
STEPS = doppler.BINS // STRIDE
_LEVELS_PER_UNIT = 32


class Screen:
    def __init__(self, card: dict[str, Any]) -> None:
        self.gate: float = card["gate"]
        """A cell that scores no higher than this does not go to the network."""
        self._layers = [
            (np.array(weights, np.float32), np.array(biases, np.float32) * np.ones(STEPS, "f4"))
            for weights, biases in card["layers"]
        ]

    def features(self, rows: np.ndarray) -> np.ndarray:
        """One half's rows (cells, 3, BINS), at any gain, to features (cells, features, STEPS + 2).

        Doppler wraps around, so each end is padded with the step from the other end.
        """
        made = self._rectified(1, self._rectified(0, patches(rows)))
        return np.concatenate([made[..., -1:], made, made[..., :1]], axis=2)

    def evidence(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        """Predicts the network's evidence (cells, STEPS) from the features of both halves."""
        near = [half[..., start : start + STEPS] for start in range(3) for half in (earlier, later)]
        weights, biases = self._layers[3]
        return (weights @ self._rectified(2, np.concatenate(near, axis=1)) + biases)[:, 0]

    def _rectified(self, layer: int, values: np.ndarray) -> np.ndarray:
        weights, biases = self._layers[layer]
        made = weights @ values
        made += biases
        return np.maximum(made, np.zeros_like(biases), out=made)  # Much faster than a scalar 0.


def patches(rows: np.ndarray) -> np.ndarray:
    """Rows (cells, 3, BINS) to the levels round each step of Doppler, (cells, 3 x TAPS, STEPS)."""
    levels = rows.astype(np.float32)
    levels -= levels.mean(axis=(1, 2), keepdims=True)
    levels *= 1 / _LEVELS_PER_UNIT
    levels = np.concatenate([levels[..., -TAPS // 2 :], levels, levels[..., : TAPS // 2]], axis=2)
    spans = np.lib.stride_tricks.sliding_window_view(levels, doppler.BINS, axis=2)
    return spans[:, :, :TAPS, ::STRIDE].reshape(len(rows), -1, STEPS)
