"""The filters' states of several tracks, packed with one row for each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seadet_ros.tracking.motion import MODELS, Modes

MEAN, COVARIANCE, _ACCELERATION = slice(0, 4), slice(4, 20), 20
_MODE_MEANS = slice(21, 21 + 4 * MODELS)
_MODE_COVARIANCES = slice(_MODE_MEANS.stop, _MODE_MEANS.stop + 16 * MODELS)
_WEIGHTS = slice(_MODE_COVARIANCES.stop, _MODE_COVARIANCES.stop + MODELS)


class Estimates(NamedTuple):
    rows: np.ndarray

    @classmethod
    def of(cls, modes: Modes, accelerations: np.ndarray) -> "Estimates":
        parts = (*modes.merged(), accelerations, *modes)
        return cls(np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1))

    @classmethod
    def stacked(cls, rows: Sequence[np.ndarray]) -> "Estimates":
        return cls(np.array(rows).reshape(-1, _WEIGHTS.stop))

    @property
    def means(self) -> np.ndarray:
        """(tracks, 4): x, y and their rates, over all the modes."""
        return self.rows[:, MEAN]

    @property
    def covariances(self) -> np.ndarray:
        return self.rows[:, COVARIANCE].reshape(-1, 4, 4)

    @property
    def accelerations(self) -> np.ndarray:
        """Each track's process noise between measurements, as a multiple of `acceleration_mps2`."""
        return self.rows[:, _ACCELERATION]

    @property
    def modes(self) -> Modes:
        return Modes(
            self.rows[:, _MODE_MEANS].reshape(-1, MODELS, 4),
            self.rows[:, _MODE_COVARIANCES].reshape(-1, MODELS, 4, 4),
            self.rows[:, _WEIGHTS],
        )

    @property
    def errors(self) -> np.ndarray:
        """(tracks, 2): the root mean square errors of position, in m, and of velocity, in m/s."""
        variances = self.covariances.diagonal(axis1=1, axis2=2)
        return np.sqrt(variances[:, ::2] + variances[:, 1::2])

    def coarse_positions(
        self, seconds: np.ndarray, acceleration_mps2: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """The positions after `seconds`, and upper bounds on their standard deviations."""
        (errors_m, errors_mps), since_s, means = self.errors.T, np.abs(seconds), self.means
        errors_mps = errors_mps + acceleration_mps2 * self.accelerations * np.sqrt(since_s / 3)
        return means[:, :2] + seconds[:, None] * means[:, 2:], errors_m + since_s * errors_mps
