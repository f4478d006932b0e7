"""Extracts the separate echoes from part of a polar image (rows of azimuth, cells)."""

from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.scanning.sweep import ROW_RAD

_SKIRT = 0.7
"""An echo includes its weaker cells, down to this share of the threshold, so that it stays whole."""
_MOST_SCORE = 3.0
"""A cell adds at most this many thresholds to an echo's mass, so that a spike cannot pass for a ship.
"""
_NOTCH = 0.7
"""Two echoes that touch are split where they fall to this share of the weaker one's peak."""
_LOBED_BEAMS, _LOBE_SHARE = 1.4, 0.3
"""An echo wider than this many beams may have side lobes, which have less than this share of its
mass.
"""
_LOBE_REACH = 8.0
"""Side lobes reach this many times as far as the echo's width exceeds the beam's."""


class Echoes(NamedTuple):
    """Each field holds one value for each echo."""

    rows: np.ndarray
    cells: np.ndarray
    """`rows` and `cells` give its centroid."""
    heights: np.ndarray
    depths: np.ndarray
    """`heights` and `depths`, in rows and cells, are those of a uniform echo with the same moments."""
    peaks: np.ndarray
    shore_cells: np.ndarray
    """The number of its cells that touch land."""
    masses: np.ndarray
    """The sum of its scores. An echo one cell deep and one beam wide, at the threshold, has 1."""

    def shifted(self, rows: int) -> "Echoes":
        """The same echoes, with `rows` added to their rows."""
        return self._replace(rows=self.rows + rows)

    def only(self, which: np.ndarray) -> "Echoes":
        return Echoes(*(column[which] for column in self))


def find_echoes(
    scores: np.ndarray, smooth: np.ndarray, shore: np.ndarray, threshold: float, beam_rows: float
) -> Echoes:
    lit = scores > _SKIRT * threshold
    where = np.flatnonzero(lit)
    if not len(where):
        return Echoes(*np.zeros((7, 0)))
    count, blobs = cv2.connectedComponents(lit.view(np.uint8))
    labels, (rows, cells) = blobs.ravel()[where], np.divmod(where, lit.shape[1])
    weights, values = smooth.ravel()[where].astype(float) + 1e-30, scores.ravel()[where]
    profiles = np.bincount(labels * len(lit) + rows, weights, count * len(lit)).reshape(count, -1)
    labels = _split(profiles, beam_rows)[labels, rows]

    total = np.bincount(labels, weights) + 1e-300
    row, cell, row2, cell2 = (
        np.bincount(labels, weights * each) / total for each in (rows, cells, rows**2, cells**2)
    )
    peaks = np.zeros(len(total), values.dtype)
    np.maximum.at(peaks, labels, values)
    shore_cells = np.bincount(labels, shore.ravel()[where])
    masses = np.bincount(labels, np.minimum(values / threshold, _MOST_SCORE)) / beam_rows
    heights, depths = (
        np.sqrt(12 * np.abs(second - first**2) + 1)
        for first, second in ((row, row2), (cell, cell2))
    )
    return Echoes(row, cell, heights, depths, peaks, shore_cells, masses).only(peaks > threshold)


def _split(profiles: np.ndarray, beam_rows: float) -> np.ndarray:
    """A new label for each row of each blob, (blobs, rows). The label changes at every notch."""
    reach = round(beam_rows)
    before, after = (
        cv2.dilate(profiles, np.ones((1, reach + 1), np.uint8), anchor=(at, 0)) for at in (reach, 0)
    )
    lowest = cv2.erode(profiles, np.ones((1, reach | 1), np.uint8))
    notches = (profiles == lowest) & (profiles < _NOTCH * np.minimum(before, after))
    notches[:, 0] = True
    return notches.cumsum().reshape(profiles.shape) - 1


def are_side_lobes(echoes: Echoes, others: Echoes, beam_rows: float) -> np.ndarray:
    """Whether each lies within the depth of a much stronger echo, and within reach of its lobes.

    The rows of both must be counted over the whole scan.
    """
    strong = others.only(others.heights > _LOBED_BEAMS * beam_rows)
    within = (
        np.abs(echoes.cells[:, None] - strong.cells)
        < (strong.depths + echoes.depths[:, None] / 2) / 2
    )
    aside = np.abs(wrap((echoes.rows[:, None] - strong.rows) * ROW_RAD)) / ROW_RAD
    within &= aside < _LOBE_REACH * (strong.heights - beam_rows)
    return (within & (echoes.masses[:, None] < _LOBE_SHARE * strong.masses)).any(axis=1)
