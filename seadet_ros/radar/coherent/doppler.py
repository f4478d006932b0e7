"""The default encoding: Doppler spectrograms of a window, at several resolutions."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

BINS = 256
FRAME_STEP = 64
FRAME_LENGTHS = (128, 256)
_FLOOR = 1e-4
_LEVELS_PER_DECADE = 40


def tile_shape(pulses: int) -> tuple[int, int]:
    return len(FRAME_LENGTHS) * (pulses // FRAME_STEP), BINS


def spectrograms(windows: np.ndarray, rows: Sequence[int] | None = None) -> np.ndarray:
    """Unit-power windows (cells, pulses) to 8-bit tiles (cells, resolutions x frames, BINS).

    Time runs down each spectrogram and Doppler across, with zero in the middle. A grey level is
    a quarter of a decibel, from 40 dB below the window's mean power. With `rows`, only those are made.
    """
    import scipy.fft  # Slow to import, so a command does it while the model compiles.

    cells, pulses = windows.shape
    margin = (BINS - FRAME_STEP) // 2
    padded = np.zeros((cells, pulses + 2 * margin), np.complex64)
    padded[:, margin:-margin] = windows
    frames, tapers = sliding_window_view(padded, BINS, axis=1)[:, ::FRAME_STEP], _tapers(pulses)
    if rows is None:
        tapered = frames[:, None] * tapers
    else:
        resolution, frame = np.divmod(rows, frames.shape[1])
        tapered = frames[:, frame]
        tapered *= tapers[resolution, frame]
    power = np.abs(scipy.fft.fft(tapered, overwrite_x=True))
    power *= power
    power *= 1 / _FLOOR
    power += 1
    levels = np.log(power, out=power)
    levels *= _LEVELS_PER_DECADE / np.log(10).item()
    return levels.astype(np.uint8).reshape(cells, -1, BINS)


@cache
def _tapers(pulses: int) -> np.ndarray:
    """Unit-energy Hann tapers (resolutions, frames, BINS), shortened to fit at the window's ends."""
    centres = np.arange(FRAME_STEP // 2, pulses, FRAME_STEP)[:, None]
    half = np.array(FRAME_LENGTHS)[:, None, None] / 2
    start, stop = np.maximum(centres - half, 0), np.minimum(centres + half, pulses)
    along = (centres + np.arange(BINS) - BINS / 2 + 0.5 - start) / (stop - start)
    tapers = np.sin(np.pi * along.clip(0, 1)) ** 2
    tapers /= np.linalg.norm(tapers, axis=-1, keepdims=True)
    zero_in_the_middle = (-1.0) ** np.arange(BINS)
    return (tapers * zero_in_the_middle).astype(np.complex64)
