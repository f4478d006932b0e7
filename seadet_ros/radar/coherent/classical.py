"""The classical detectors that the models are measured against.

Each works from three features of a window (Shui, Li and Xu, 2014), as logarithms.
"""

import numpy as np
import scipy.fft
from scipy.ndimage import convolve1d
from scipy.spatial import ConvexHull
from scipy.special import entr

AMPLITUDE, DOPPLER_PEAK, DOPPLER_ENTROPY = range(3)
_LINE_BINS, _GUARD_BINS, _REFERENCE_BINS = 5, 8, 32


def features(windows: np.ndarray) -> np.ndarray:
    """Windows (cells, pulses) to (cells, 3).

    The Doppler peak is the highest ratio of a narrow line to the bins on either side of it.
    """
    spectrum = np.abs(scipy.fft.fft(windows * np.hanning(windows.shape[1]).astype(np.float32)))
    power = spectrum**2 + 1e-30
    ring = np.r_[np.ones(_REFERENCE_BINS), np.zeros(2 * _GUARD_BINS + 1), np.ones(_REFERENCE_BINS)]
    line, beside = (
        convolve1d(power, taps / taps.sum(), mode="wrap") for taps in (np.ones(_LINE_BINS), ring)
    )
    entropy = entr(spectrum / spectrum.sum(axis=1, keepdims=True)).sum(axis=1)
    return np.log(np.c_[np.abs(windows).mean(axis=1), (line / beside).max(axis=1), entropy])


def relative(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Features (windows, cells, 3) over the mean of the other reference cells in the same window.

    With too few reference cells to average, they are left as they are.
    """
    if reference.sum() < 4:
        return values
    shares = np.exp(values) * reference[:, None]
    others = np.nansum(shares, axis=1, keepdims=True) - shares
    return values - np.log(others / (reference.sum() - reference)[:, None])


def hull_distance(clutter: np.ndarray, values: np.ndarray) -> np.ndarray:
    """How far each of `values` (n, 3) lies outside the convex hull of `clutter`; negative inside."""
    centre, spread = clutter.mean(axis=0), clutter.std(axis=0)
    faces = ConvexHull((clutter - centre) / spread, qhull_options="QJ").equations
    return ((values - centre) / spread @ faces[:, :3].T + faces[:, 3]).max(axis=1)
