"""How dense one sensor's false measurements are, by place and strength, learnt as it runs."""

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS

_SECTORS = 24
_SECTOR_RAD = 2 * np.pi / _SECTORS
_EDGES_M = 300 * (1.3 ** np.arange(32) - 1)
"""The edges of the range rings, which widen with range as a radar's errors do."""
_AREAS_M2 = np.diff(_EDGES_M**2) * _SECTOR_RAD / 2
_GRADES = 6
"""The number of strength bins, each one unit of log odds wide."""
MEMORIES_S = (10.0, 90.0)
"""Two time constants: the short one follows a squall, and the long one measures sparse clutter. The
higher density is used."""
_SHARES = np.array([0.25, 0.5, 0.25])
"""How a measurement's count is divided between its own sector and the two beside it."""
_LEAST_PER_M2 = 1e-6
"""The prior density, in one look, of clutter at the threshold. It covers clutter that is not yet seen."""
USUAL_REVISIT_S = 2.5
"""The time between looks that is assumed for a sensor that publishes no coverage."""


class ClutterMap:
    def __init__(self) -> None:
        self._counts = np.zeros((len(MEMORIES_S), _SECTORS, len(_AREAS_M2), _GRADES))
        """By time constant, sector, ring and grade: the count of measurements of at least that grade."""
        self._looks = np.zeros((len(MEMORIES_S), _SECTORS))
        self._stamp_ns: int | None = None

    def advance(self, stamp_ns: int, all_round: bool) -> None:
        """With `all_round`, the sensor is taken to have looked everywhere at the usual rate."""
        seconds = 0.0 if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / SECOND_NS
        if self._stamp_ns is None or abs(seconds) >= 1:
            kept = np.exp(-abs(seconds) / np.array(MEMORIES_S))
            self._counts *= kept[:, None, None, None]
            self._looks *= kept[:, None]
            if all_round:
                self._looks += min(abs(seconds) / USUAL_REVISIT_S, 4)
            self._stamp_ns = stamp_ns

    def add_look(self, first_rad: float, width_rad: float) -> None:
        starts_rad = (np.arange(_SECTORS) * _SECTOR_RAD - first_rad + _SECTOR_RAD) % (
            2 * np.pi
        ) - _SECTOR_RAD
        shared_rad = np.minimum(starts_rad + _SECTOR_RAD, width_rad) - np.maximum(starts_rad, 0)
        self._looks += np.maximum(shared_rad, 0) / _SECTOR_RAD

    def add(self, offsets: np.ndarray, margins: np.ndarray) -> None:
        """Count measurements at these offsets (n, 2) from the sensor."""
        sectors, rings, grades = _cells(offsets, margins)
        places = (sectors[:, None] + (-1, 0, 1)) % _SECTORS * len(_AREAS_M2) + rings[:, None]
        shares = _SHARES[:, None] * (np.arange(_GRADES) <= grades[:, None, None])
        added = np.bincount(
            (places[..., None] * _GRADES + np.arange(_GRADES)).ravel(),
            shares.ravel(),
            self._counts[0].size,
        )
        self._counts += added.reshape(self._counts[0].shape)

    def densities(self, offsets: np.ndarray, margins: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The clutter density per look and square metre, less each track's `own` counts (n, memories)."""
        sectors, rings, grades = _cells(offsets, margins)
        counts = np.maximum(self._counts[:, sectors, rings, grades] - _SHARES[1] * own.T, 0)
        learnt = (counts / np.maximum(self._looks[:, sectors], 1)).max(axis=0) / _AREAS_M2[rings]
        return learnt + _LEAST_PER_M2 * np.exp(-grades / 2)


def _cells(offsets: np.ndarray, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sector, ring and grade of each measurement."""
    sectors = (np.arctan2(offsets[:, 1], offsets[:, 0]) // _SECTOR_RAD).astype(int) % _SECTORS
    rings = np.searchsorted(_EDGES_M[1:-1], np.hypot(offsets[:, 0], offsets[:, 1]))
    return sectors, rings, margins.clip(0, _GRADES - 1).astype(int)
