"""The ways in which a window of pulses becomes an 8-bit image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from seadet_ros.radar.coherent import amplitude_images, doppler

_CHUNK_ROWS = 512
"""This many rows are computed at once, which is few enough for the working arrays to stay in cache."""
_FEWEST_CHUNK_CELLS = 16


@dataclass(frozen=True)
class Encoding:
    draw: Callable[..., np.ndarray]
    tile_shape: Callable[[int], tuple[int, int]]
    dwells: tuple[int, ...]
    """The window lengths, in pulses, that one model serves."""
    has_memory: bool = False
    """Whether its models carry evidence from window to window. The paper's models do not."""

    def encode(self, windows: np.ndarray, usable: np.ndarray | None = None) -> np.ndarray:
        """Windows (cells, pulses), at any gain, to tiles (cells, rows, width): zero if not usable."""
        power = mean_power(windows)
        return LazyImages(self, windows, power if usable is None else power * usable)[:]


class LazyImages:
    """Acts as the array of a window's tiles, but computes only the part that is indexed.

    The index is `[cells]`, or `[cells, rows]` for the doppler encoding. A cell with no power gives
    a tile of zeros.
    """

    def __init__(self, encoding: Encoding, windows: np.ndarray, power: np.ndarray) -> None:
        self._draw, self._windows, self._power = encoding.draw, windows, power
        self.shape = (len(windows), *encoding.tile_shape(windows.shape[1]))

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: slice | np.ndarray | tuple[slice, Sequence[int]]) -> np.ndarray:
        which, *rows = key if isinstance(key, tuple) else (key,)
        cells, height = np.arange(len(self))[which], len(rows[0]) if rows else self.shape[1]
        tiles = np.zeros((len(cells), height, self.shape[2]), np.uint8)
        usable = np.flatnonzero(self._power[cells] > 0)
        size = max(_CHUNK_ROWS // height, _FEWEST_CHUNK_CELLS)
        for start in range(0, len(usable), size):
            some = usable[start : start + size]
            chunk = self._windows[cells[some]]
            chunk.view(np.float32)[:] *= self._power[cells[some], None] ** -0.5
            tiles[some] = self._draw(chunk, *rows)
        return tiles


def mean_power(windows: np.ndarray) -> np.ndarray:
    """The mean power of each row of a complex64 array (cells, pulses)."""
    parts = np.ascontiguousarray(windows).view(np.float32)
    return np.einsum("ij,ij->i", parts, parts) / windows.shape[1]


def _square(draw: Callable[[np.ndarray], np.ndarray]) -> Encoding:
    return Encoding(draw, lambda pulses: (amplitude_images.SIZE,) * 2, dwells=(1024,))


ENCODINGS = {
    "doppler": Encoding(
        doppler.spectrograms, doppler.tile_shape, (256, 512, 1024), has_memory=True
    ),
    "gadf_rp": _square(amplitude_images.gadf_and_recurrence),
    "gadf": _square(amplitude_images.gadf),
    "rp": _square(amplitude_images.recurrence),
}
