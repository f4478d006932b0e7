"""The separate echoes in part of a scanning radar's picture (rows of azimuth, cells)."""

from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.scanning.sweep import ROW_RAD

_SKIRT = 0.7
"""An echo takes in its weaker cells, down to this share of the threshold, so that it stays whole."""
_MOST_SCORE = 3.0
"""Thresholds. More than this adds nothing to an echo's mass, so that one spike is no ship."""
_NOTCH = 0.7
"""Two echoes that touch are parted where they fall to this share of the weaker one's peak."""
_LOBED_BEAMS, _LOBE_SHARE = 1.4, 0.3
"""An echo over so many beams wide is strong enough for side lobes, with under this share of its mass."""
_LOBE_REACH = 8.0
"""The stronger an echo, the wider it is. Its lobes reach so many times its width beyond the beam's."""


class Echoes(NamedTuple):
    """One value for each."""

    rows: np.ndarray
    cells: np.ndarray
    """Of its centroid."""
    heights: np.ndarray
    depths: np.ndarray
    """In rows and cells, of an even echo with the same second moments."""
    peaks: np.ndarray
    fringes: np.ndarray
    """Whether it touches land."""
    masses: np.ndarray
    """Its scores summed, in units of one cell at the threshold across the beam."""

    def below(self, rows: int) -> "Echoes":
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
    labels = _part(profiles, beam_rows)[labels, rows]

    total = np.bincount(labels, weights) + 1e-300
    row, cell, row2, cell2 = (
        np.bincount(labels, weights * each) / total for each in (rows, cells, rows**2, cells**2)
    )
    peaks = np.zeros(len(total), values.dtype)
    np.maximum.at(peaks, labels, values)
    fringes = np.bincount(labels, shore.ravel()[where])
    masses = np.bincount(labels, np.minimum(values / threshold, _MOST_SCORE)) / beam_rows
    heights, depths = (
        np.sqrt(12 * np.abs(second - first**2) + 1)
        for first, second in ((row, row2), (cell, cell2))
    )
    return Echoes(row, cell, heights, depths, peaks, fringes, masses).only(peaks > threshold)


def _part(profiles: np.ndarray, beam_rows: float) -> np.ndarray:
    """(blobs, rows): a new label for each row of each blob, which changes at every notch."""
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

    The rows of both are those of the whole turn.
    """
    strong = others.only(others.heights > _LOBED_BEAMS * beam_rows)
    within = (
        np.abs(echoes.cells[:, None] - strong.cells)
        < (strong.depths + echoes.depths[:, None] / 2) / 2
    )
    aside = np.abs(wrap((echoes.rows[:, None] - strong.rows) * ROW_RAD)) / ROW_RAD
    within &= aside < _LOBE_REACH * (strong.heights - beam_rows)
    return (within & (echoes.masses[:, None] < _LOBE_SHARE * strong.masses)).any(axis=1)
