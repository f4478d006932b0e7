"""The radar paper's encodings: the Gramian angular difference field and the recurrence plot."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from seadet_ros.errors import InputError

SIZE = 256


def gadf(windows: np.ndarray) -> np.ndarray:
    """Windows (cells, pulses) to (cells, SIZE, SIZE): sin(a_i - a_j), a = arccos(amplitude)."""
    field = _pyts().GramianAngularField(method="difference").transform(_amplitudes(windows))
    return np.stack([cv2.convertScaleAbs(image, alpha=127.5, beta=127.5) for image in field])


def recurrence(windows: np.ndarray) -> np.ndarray:
    """Windows (cells, pulses) to (cells, SIZE, SIZE): |x_i - x_j|, with no threshold."""
    distances = _pyts().RecurrencePlot().transform(_amplitudes(windows))
    return np.stack([cv2.convertScaleAbs(image, alpha=255) for image in distances])


def gadf_and_recurrence(windows: np.ndarray) -> np.ndarray:
    """The two images side by side, squeezed back to (cells, SIZE, SIZE)."""
    joined = np.concatenate([gadf(windows), recurrence(windows)], axis=2).reshape(-1, 2 * SIZE)
    squeezed = cv2.resize(joined, (SIZE, len(joined)), interpolation=cv2.INTER_AREA)
    return squeezed.reshape(-1, SIZE, SIZE)


def _amplitudes(windows: np.ndarray) -> np.ndarray:
    """Each window's amplitude, averaged down to SIZE points and scaled to run from 0 to 1."""
    points = np.abs(windows).reshape(len(windows), SIZE, -1).mean(axis=2, dtype=np.float64)
    points -= points.min(axis=1, keepdims=True)
    return points / np.maximum(points.max(axis=1, keepdims=True), 1e-12)


@cache
def _pyts() -> Any:
    """Imports pyts on first use, in such a way that only the kernels that are called get compiled.

    pyts gives Numba the signatures of all its kernels, which would take 20 s to compile as it loads.
    """
    from unittest.mock import patch

    try:
        from numba import njit

        def lazily(first: Any = None, **options: Any) -> Any:
            return njit(first if callable(first) else None, **options)

        with patch("numba.njit", lazily):
            import pyts.image
    except ModuleNotFoundError as error:
        raise InputError("this model needs pyts: install the extra 'gadf'") from error
    return pyts.image
