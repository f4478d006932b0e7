"""Removes what the receiver adds to the echoes, and brings them to the model's Doppler scale.

Every array of windows here is complex64, (cells, pulses).
"""

from math import ceil

import cv2
import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.radar.coherent.encodings import mean_power

LIGHT_MPS = 299_792_458.0
MODEL_PRF_HZ = 1000.0
MODEL_CARRIER_HZ = 9.39e9
MODEL_SPAN_MPS = MODEL_PRF_HZ * LIGHT_MPS / (2 * MODEL_CARRIER_HZ)
"""The width of the unambiguous interval of radial speed, as the models see it."""

SLOWEST_RATE = 0.5
"""The lowest pulse rate that the models are trained for, as a share of their own."""
_LEAST_UNCLIPPED = 0.1
"""The share of a window's samples, in I or in Q, that must lie between its extremes."""


def phasor(phase_rad: np.ndarray) -> np.ndarray:
    """exp(j phase) in single precision, several times faster than `np.exp`."""
    phase_rad = phase_rad.astype(np.float32, copy=False)
    out = np.empty(phase_rad.shape, np.complex64)
    out.real, out.imag = np.cos(phase_rad), np.sin(phase_rad)
    return out


def usable_cells(windows: np.ndarray) -> np.ndarray:
    """False for a cell whose window is not finite, is constant, or is almost always saturated."""
    pulses = windows.shape[1]
    with np.errstate(invalid="ignore", over="ignore"):
        # Most cells have enough unclipped samples in the first sixth of I, so that is tried first.
        usable = _count_unclipped(windows.real[:, : 1 + pulses // 6]) > _LEAST_UNCLIPPED * pulses
        if not usable.all():
            rest = windows[~usable]
            unclipped = np.maximum(_count_unclipped(rest.real), _count_unclipped(rest.imag))
            usable[~usable] = unclipped > _LEAST_UNCLIPPED * pulses
        return usable & np.isfinite(mean_power(windows))


def _count_unclipped(channel: np.ndarray) -> np.ndarray:
    channel = np.ascontiguousarray(channel)
    low, high = channel.min(axis=1, keepdims=True), channel.max(axis=1, keepdims=True)
    return ((channel > low) & (channel < high)).sum(axis=1, dtype=np.int32)


class Offsets:
    """Removes each cell's DC offset, but not a slow target, nor an object that lies still.

    A window's own mean would take a slow target with it, so the offset is the mean of many, each
    weighted against its power to keep spikes out. Where a steady remainder shows that the offset
    has changed, the window's own mean is used after all.
    """

    _MEMORY_S = 15.0
    _PARTS = 4
    _STEADY_SHARE = 0.75

    def __init__(self, cells: int, hop_s: float) -> None:
        self._fade = np.exp(-hop_s / self._MEMORY_S)
        self._sums, self._weights = np.zeros(cells, complex), np.zeros(cells)

    def remove(self, windows: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """Works in place. `windows` belong to the cells that are set in the mask `cells`."""
        length = windows.shape[1] // self._PARTS
        parts = windows[:, : length * self._PARTS].reshape(len(windows), self._PARTS, length)
        parts = np.einsum("ijk->ij", parts).astype(complex) / length
        means = parts.mean(axis=1)
        removed = means.astype(np.complex64)
        windows -= removed[:, None]
        power = mean_power(windows).astype(float) + 1e-60
        self._sums[cells] = self._fade * self._sums[cells] + means / power
        self._weights[cells] = self._fade * self._weights[cells] + 1 / power
        offsets = self._sums[cells] / self._weights[cells]

        remainder = (np.abs(parts - offsets[:, None]) ** 2).mean(axis=1)
        changed = np.abs(means - offsets) ** 2 > self._STEADY_SHARE * remainder
        offsets[changed] = means[changed]
        if len(windows) >= 3:  # With fewer, a still object cannot be told from an offset.
            usual = np.median(offsets.real) + 1j * np.median(offsets.imag)
            offsets[np.abs(offsets - usual) ** 2 > power] = usual
        windows -= (offsets - removed).astype(np.complex64)[:, None]
        return windows


class Imbalance:
    """Corrects the gain and phase of Q against I, learnt from the echoes themselves.

    Balanced echoes have E[z^2] = 0. With c = E[z^2] / E[|z|^2], subtracting
    c / (1 + sqrt(1 - |c|^2)) times the conjugate restores that.
    """

    _MEMORY_WINDOWS = 200

    def __init__(self, prior_windows: int = 4) -> None:
        """It starts as if it had seen `prior_windows` balanced windows, since one can mislead."""
        self._moment = 0j
        self._weight = prior_windows

    def correct(self, windows: np.ndarray) -> np.ndarray:
        """Works in place, on windows whose offsets have been removed."""
        sample = windows[:: max(1, len(windows) // 32)]
        moments = (sample * sample).mean(axis=1) / mean_power(sample)
        self._weight = min(self._weight + len(sample), self._MEMORY_WINDOWS)
        self._moment += complex(moments.mean() - self._moment) * len(sample) / self._weight
        image = self._moment / (1 + max(0.0, 1 - abs(self._moment) ** 2) ** 0.5)
        mixing = np.array([[1 - image.real, -image.imag], [-image.imag, 1 + image.real]])
        pairs = windows.view(np.float32).reshape(*windows.shape, 2)
        cv2.transform(pairs, mixing, pairs)
        return windows


def window_pulses(dwell_pulses: int, prf_hz: float, carrier_hz: float) -> int:
    """How many of this radar's pulses see an echo's phase turn as far as a model's window does."""
    needed_hz = MODEL_PRF_HZ * carrier_hz / MODEL_CARRIER_HZ
    if prf_hz < 0.99 * SLOWEST_RATE * needed_hz:
        raise InputError(
            f"{prf_hz:.0f} pulses/s is too few at {carrier_hz / 1e9:g} GHz: the sea's Doppler "
            f"would alias; the models need {SLOWEST_RATE * needed_hz:.0f}"
        )
    return round(dwell_pulses * prf_hz / needed_hz)


def resample(windows: np.ndarray, pulses: int) -> np.ndarray:
    """What a radar that sent `pulses` in the same time would have received.

    Doppler beyond the new interval folds into it, where a filter would have erased fast targets.
    """
    given = windows.shape[1]
    if given == pulses:
        return windows
    import scipy.fft  # It is slow to import, and most radars need no resampling.

    spectra = scipy.fft.fftshift(scipy.fft.fft(windows, norm="forward"), axes=1)
    start = -(given // 2) % pulses
    folds = np.zeros((len(windows), ceil((start + given) / pulses) * pulses), np.complex64)
    folds[:, start : start + given] = spectra
    return scipy.fft.ifft(folds.reshape(len(windows), -1, pulses).sum(axis=1), norm="forward")
