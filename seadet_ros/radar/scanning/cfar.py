"""What stands out in part of a scanning radar's picture (rows of azimuth, cells), and what is land."""

import cv2
import numpy as np

from seadet_ros.radar.scanning.sweep import ROW_RAD

_NEIGHBOURS = (17, 21)
"""Cells and rows, of those sampled."""
_EVERY = 4
_LAND_OVER_SEA, _LAND_CELLS = 5.0, 256
_SMEAR = 1.7
"""A strong point is this many beams wide."""
_SHADOW, _COAST_SHADOW, _COAST = 1.35, 2.5, 4
"""An echo behind land is more land, out to these multiples of its range. The longer is for land
that is _COAST times the largest target: a patch of clutter or a ship must not hide what is beyond."""


def deviations(smooth: np.ndarray, seen: np.ndarray, quantum: float) -> np.ndarray:
    """How many standard deviations each cell lies above its neighbours.

    A multiple of their mean will not do: on quantised video, open water is exactly 0. Echoes that
    stand out are clipped, twice over, so that a target hides neither itself nor one beside it.
    """
    sample, counted = (np.ascontiguousarray(each[::_EVERY, ::_EVERY]) for each in (smooth, seen))
    clipped, weight = sample * counted, cv2.blur(counted, _NEIGHBOURS) + 1e-6
    for _ in range(3):
        mean = cv2.blur(clipped, _NEIGHBOURS) / weight
        variance = cv2.blur(clipped * clipped, _NEIGHBOURS) / weight - mean**2
        spread = np.maximum(np.sqrt(np.maximum(variance, 0)), max(quantum / 2, 1e-20))
        clipped = np.minimum(sample, mean + 3 * spread) * counted
    mean, spread = (cv2.resize(each, smooth.shape[::-1]) for each in (mean, spread))
    return (smooth - mean) / spread * seen


def extents_m(stats: np.ndarray, ranges_m: np.ndarray, beam_rad: float) -> np.ndarray:
    """(blobs, 2): depth and width, less the beam's smear, from OpenCV's boxes round blobs."""
    cell, _, cells, rows = stats[:, :4].T
    across_rad = np.maximum(rows * ROW_RAD - _SMEAR * beam_rad, 0)
    cell_m = ranges_m[1] - ranges_m[0]
    return np.c_[cells * cell_m, across_rad * (ranges_m[cell] + cells * cell_m / 2)]


def find_land(
    bright: np.ndarray, ranges_m: np.ndarray, beam_rad: float, largest_m: float
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the echoes that are land, and of everywhere too near them to trust an echo.

    A coast comes in pieces, so whatever lies hard by a large echo, or just behind it, counts too.
    """
    every = max(len(ranges_m) // _LAND_CELLS, 1)
    coarse = cv2.dilate(bright, np.ones((1, every), np.uint8), anchor=(0, 0))[:, ::every]
    masks = _find_land(np.ascontiguousarray(coarse), ranges_m[::every], beam_rad, largest_m)
    land, doubtful = (mask.repeat(every, axis=1)[:, : len(ranges_m)] for mask in masks)
    return land, doubtful


def _find_land(
    bright: np.ndarray, ranges_m: np.ndarray, beam_rad: float, largest_m: float
) -> tuple[np.ndarray, np.ndarray]:
    cell_m = ranges_m[1] - ranges_m[0]
    joined = cv2.morphologyEx(bright, cv2.MORPH_CLOSE, np.ones((3, int(8 / cell_m) | 1), np.uint8))
    _, blobs, stats, _ = cv2.connectedComponentsWithStats(joined)
    sizes = extents_m(stats, ranges_m, beam_rad).max(axis=1) / largest_m
    sizes[0] = 0
    large = sizes > 1
    if not large.any():
        return np.zeros(bright.shape, bool), np.zeros(bright.shape, bool)

    def around(mask: np.ndarray) -> np.ndarray:
        reach = (
            2 * max(round(15 / cell_m), len(ranges_m) // 50) + 1,
            2 * round(_SMEAR * beam_rad / ROW_RAD) + 1,
        )
        return cv2.boxFilter(mask.view(np.uint8), -1, reach, normalize=False) > 0

    shadows = (large * np.where(sizes > _COAST, _COAST_SHADOW, _SHADOW)).astype("f4").take(blobs)
    reach_m = np.maximum.accumulate(shadows * ranges_m.astype("f4"), axis=1)
    doubtful = around(shadows > 0) | (reach_m > ranges_m.astype("f4"))
    touched = np.bincount(blobs[doubtful], minlength=len(large)) > 0
    touched[0] = False
    land = touched.take(blobs)
    return land, doubtful | around(land)


def brightness(smooth: np.ndarray, sea: np.ndarray, quantum: float) -> np.ndarray:
    """A uint8 mask of what is far above `sea`, the usual echo at each range."""
    return (smooth > _LAND_OVER_SEA * sea + 1.5 * quantum).view(np.uint8)
