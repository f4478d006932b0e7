"""The ways in which a window of pulses becomes an 8-bit image."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from seadet_ros.radar.coherent import amplitude_images, doppler

CHUNK_CELLS = 16
"""Cells encoded at once: few enough for the working arrays to stay in cache."""


@dataclass(frozen=True)
class Encoding:
    draw: Callable[[np.ndarray], np.ndarray]
    tile_shape: Callable[[int], tuple[int, int]]
    dwells: tuple[int, ...]
    """The window lengths, in pulses, that one model serves."""

    def encode(self, windows: np.ndarray, usable: np.ndarray | None = None) -> np.ndarray:
        """Windows (cells, pulses), at any gain, to tiles (cells, rows, width): zero if not usable."""
        cells = np.arange(len(windows)) if usable is None else np.flatnonzero(usable)
        tiles = np.zeros((len(windows), *self.tile_shape(windows.shape[1])), np.uint8)
        for start in range(0, len(cells), CHUNK_CELLS):
            some = cells[start : start + CHUNK_CELLS]
            chunk = windows[some]
            tiles[some] = self.draw(chunk * mean_power(chunk)[:, None] ** -0.5)
        return tiles


def mean_power(windows: np.ndarray) -> np.ndarray:
    """Of each row of a complex64 array (cells, pulses)."""
    parts = np.ascontiguousarray(windows).view(np.float32)
    return np.einsum("ij,ij->i", parts, parts) / windows.shape[1]


def _square(draw: Callable[[np.ndarray], np.ndarray]) -> Encoding:
    return Encoding(draw, lambda pulses: (amplitude_images.SIZE,) * 2, dwells=(1024,))


ENCODINGS = {
    "doppler": Encoding(doppler.spectrograms, doppler.tile_shape, dwells=(256, 512, 1024)),
    "gadf_rp": _square(amplitude_images.gadf_and_recurrence),
    "gadf": _square(amplitude_images.gadf),
    "rp": _square(amplitude_images.recurrence),
}
