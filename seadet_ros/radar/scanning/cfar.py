"""CFAR and scan-to-scan integration, on part of a polar image (rows of azimuth, cells)."""

import cv2
import numpy as np

from seadet_ros.radar.scanning.sweep import ROW_RAD, ROWS, Sweep

_NEIGHBOURS = (17, 21)
"""The reference window, in sampled cells and rows. Only every fourth of each is sampled."""
_EVERY = 4
_SOLID_OVER_SEA = 5.0
"""A strong echo is this many times the lower quartile at its range, which noise seldom reaches."""
_SOLID_LEVELS = 7.5
"""A strong echo must also exceed that by this many video levels: half the range of a 16-level video."""
_SPECKLE, _SPECKLE_WINDOW = 0.02, (21, 41)
"""A patch of so many cells and rows is speckled if this share of it is strong but not solid."""
_KEPT, _MOST_DEVIATIONS = 0.7, 6.0
"""The share of the running mean that each scan keeps, and the cap on one scan's score in it."""
_INTEGRATION_GAIN = 2.1
"""Scales the running mean so that it gives about as many false alarms as a single scan."""


def deviations(smooth: np.ndarray, seen: np.ndarray, quantum: float) -> np.ndarray:
    """How many standard deviations each cell lies above its neighbours.

    A multiple of their mean will not do: on quantised video, open water is exactly 0. Echoes that
    stand out are clipped, twice over, so that a target hides neither itself nor one beside it.
    """
    sample, counted = (each[::_EVERY, ::_EVERY].astype(np.float32) for each in (smooth, seen))
    clipped, weight = sample * counted, cv2.blur(counted, _NEIGHBOURS) + 1e-6
    for _ in range(3):
        mean = cv2.blur(clipped, _NEIGHBOURS) / weight
        variance = cv2.blur(clipped * clipped, _NEIGHBOURS) / weight - mean**2
        spread = np.maximum(np.sqrt(np.maximum(variance, 0)), max(quantum / 2, 1e-20))
        clipped = np.minimum(sample, mean + 3 * spread) * counted
    mean, gain = (cv2.resize(each, smooth.shape[::-1]) for each in (mean, 1 / spread))
    return (smooth - mean) * gain


def solid_echoes(
    video: np.ndarray, sea: np.ndarray, sweep: Sweep, span: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns where an echo is strong on `span` consecutive rows, and where only in specks.

    A ship or a coast fills its own reference window, so CFAR cannot detect it. Sea and rain can be
    as strong, but they fluctuate from spoke to spoke.
    """
    # Where land fills most bearings, `sea` is really the land's level, so an echo need only near it.
    level = np.where(
        sea > 0.8 * sweep.strongest,
        0.8 * sea,
        _SOLID_OVER_SEA * sea + _SOLID_LEVELS * sweep.quantum,
    )
    strong = (video > level).view(np.uint8)
    solid = cv2.morphologyEx(strong, cv2.MORPH_OPEN, np.ones((span, 3), np.uint8))
    return solid.view(bool), cv2.subtract(strong, cv2.dilate(solid, None)).view(bool)


def is_clear(specks: np.ndarray) -> np.ndarray:
    """Where there is no patch of speckle. Inside one, an echo may look solid by chance."""
    return cv2.blur(specks * np.uint8(255), _SPECKLE_WINDOW) < 255 * _SPECKLE


class Integrator:
    """Deviations averaged over the last few turns, with the boat's movement taken out."""

    def __init__(self) -> None:
        self._means = np.zeros((2, ROWS, 0), np.float32)
        """The running means up to this scan, and up to the one before."""
        self._origins = np.zeros((ROWS, 2))

    def rescale(self, sweep: Sweep, ranges_m: np.ndarray) -> None:
        self._means = np.array([sweep.rescaled(mean, ranges_m) for mean in self._means])

    def add(self, now: np.ndarray, sweep: Sweep, rows: np.ndarray, own: slice) -> np.ndarray:
        """The higher of this turn's deviations and their running mean. Only `own` of the rows are new."""
        (latest, earlier), new, middle = self._means, rows[own], rows[len(rows) // 2]
        before = _as_seen_now(
            earlier, rows, sweep.ranges_m, sweep.origins[middle] - self._origins[middle]
        )
        mean = cv2.addWeighted(before, _KEPT, np.minimum(now, _MOST_DEVIATIONS), 1 - _KEPT, 0)
        latest[new], self._origins[new] = mean[own], sweep.origins[new]
        opposite = (new + ROWS // 2) % ROWS
        earlier[opposite] = latest[opposite]
        mean *= np.float32(_INTEGRATION_GAIN)
        mean *= now > 0.5
        return np.maximum(now, mean, out=mean)


def _as_seen_now(
    picture: np.ndarray, rows: np.ndarray, ranges_m: np.ndarray, moved_m: np.ndarray
) -> np.ndarray:
    """Those rows, with each cell looked up where it lay before the radar moved a little."""
    ranges_m = ranges_m.astype(np.float32)
    cell_m = ranges_m[1] - ranges_m[0]
    if np.hypot(*moved_m) < cell_m / 16:
        return picture[rows]
    moved = (moved_m @ (1, 1j) * np.exp(-1j * ROW_RAD * rows))[:, None].astype(np.complex64)
    at_cells = np.arange(len(ranges_m), dtype=np.float32) + moved.real / cell_m
    rows_per_m = 1 / (np.maximum(ranges_m, cell_m) * np.float32(ROW_RAD))
    at_rows = rows[:, None].astype(np.float32) + moved.imag * rows_per_m
    return cv2.remap(picture, at_cells, at_rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
