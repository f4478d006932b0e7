"""An interacting multiple model (IMM) filter, for many tracks at once.

A state is x, y and their rates. At any time a target lies still, cruises, manoeuvres, or turns
steadily to one side. The method is that of Blom and Bar-Shalom (1988).
"""

from typing import NamedTuple

import numpy as np

MODELS = 5
STILL, CRUISING, MANOEUVRING, TO_PORT, TO_STARBOARD = range(MODELS)
_TURNS_RPS = np.radians([0, 0, 0, 8, -8])
_ACCELERATIONS = np.array([0, 0.25, 6, 1.2, 1.2])
"""Each model's process noise, as a multiple of the tracker's `acceleration_mps2`."""
_DRIFT_M2_PER_S = np.array([0.3, 0, 0, 0, 0])
"""A moored thing swings and surges."""
_SWITCHES_PER_S = np.array(
    [
        [0, 1e-4, 1e-4, 0, 0],
        [1 / 100, 0, 1 / 400, 1 / 800, 1 / 800],
        [1 / 30, 1 / 10, 0, 1 / 40, 1 / 40],
        [0, 1 / 12, 1 / 30, 0, 1 / 100],
        [0, 1 / 12, 1 / 30, 1 / 100, 0],
    ]
)
"""From the row's model to the column's: a course lasts minutes, and a turn about ten seconds."""
_SLOW_MPS = 1.0
_FIRST_WEIGHTS = np.array([0.45, 0.45, 0.1, 1e-6, 1e-6])
_FIRST_SPEEDS = np.array([0.01, 1, 2.5, 1, 1])
"""The spread of a new track's velocity in each model, as multiples of `unknown_speed_mps`."""
_STEP, _POSITION, _VELOCITY = np.eye(4, k=2), np.diag([1.0, 1, 0, 0]), np.diag([0.0, 0, 1, 1])
_LEAVING_PER_S = _SWITCHES_PER_S.sum(axis=1)
_DESTINATIONS = _SWITCHES_PER_S / _LEAVING_PER_S[:, None]
_CROSS_TERMS = (_STEP + _STEP.T) / 2


class Modes(NamedTuple):
    """For each track and each model."""

    means: np.ndarray
    """(tracks, models, 4)."""
    covariances: np.ndarray
    weights: np.ndarray
    """(tracks, models): how probable the model is."""

    def only(self, which: np.ndarray | int) -> "Modes":
        return Modes(self.means[which], self.covariances[which], self.weights[which])

    def merged(self) -> tuple[np.ndarray, np.ndarray]:
        """Each track's one mean and covariance."""
        means, covariances = _mixed(self, self.weights[:, None])
        return means[:, 0], covariances[:, 0]


def first_modes(positions: np.ndarray, covariances: np.ndarray, speed_mps: float) -> Modes:
    """The modes of new tracks, whose velocity is unknown."""
    count = len(positions)
    means = np.zeros((count, MODELS, 4))
    whole = np.tile(_VELOCITY * (speed_mps * _FIRST_SPEEDS[:, None, None]) ** 2, (count, 1, 1, 1))
    means[..., :2], whole[..., :2, :2] = positions[:, None], covariances[:, None]
    return Modes(means, whole, np.tile(_FIRST_WEIGHTS, (count, 1)))


def steady_modes(means: np.ndarray, covariances: np.ndarray) -> Modes:
    """The modes of tracks that are known to hold their course and speed."""
    weights = np.full((len(means), MODELS), 1e-9)
    weights[:, CRUISING] = 1
    means, covariances = (each[:, None].repeat(MODELS, 1) for each in (means, covariances))
    return Modes(means, covariances, weights)


def predict(
    modes: Modes, seconds: np.ndarray, acceleration_mps2: float, agilities: np.ndarray
) -> Modes:
    """Mix the modes, and predict each track forward by its own number of `seconds`."""
    staying = np.exp(-seconds[:, None] * _LEAVING_PER_S)[..., None]
    switches = _DESTINATIONS + staying * (np.eye(MODELS) - _DESTINATIONS)
    # Only what may already be slow can come to rest.
    spreads = modes.covariances[..., 2, 2] + modes.covariances[..., 3, 3] + _SLOW_MPS**2
    switches[..., STILL] *= np.exp(-np.square(modes.means[..., 2:]).sum(axis=2) / spreads)
    switches /= switches.sum(axis=2, keepdims=True)
    flows = (modes.weights[..., None] * switches).swapaxes(1, 2) + 1e-30
    weights = flows.sum(axis=2)
    means, covariances = _mixed(modes, flows / weights[..., None])

    dt = seconds[:, None]
    turns_rad = np.clip(dt * agilities[:, None] * _TURNS_RPS, -1.5, 1.5)
    ahead = dt * np.sinc(turns_rad / np.pi)
    aside = dt * turns_rad / 2 * np.sinc(turns_rad / (2 * np.pi)) ** 2
    steps = np.zeros(covariances.shape)
    steps[..., 0, 0] = steps[..., 1, 1] = 1
    for row, (same, crossed) in ((0, (ahead, aside)), (2, (np.cos(turns_rad), np.sin(turns_rad)))):
        steps[..., row, 2] = steps[..., row + 1, 3] = same
        steps[..., row + 1, 2], steps[..., row, 3] = crossed, -crossed
    steps[:, STILL, :, 2:] = 0
    noises = (
        _white_acceleration(seconds)[:, None]
        * ((acceleration_mps2 * agilities[:, None] * _ACCELERATIONS) ** 2)[..., None, None]
    )
    noises += (dt * _DRIFT_M2_PER_S)[..., None, None] * _POSITION
    noises[:, STILL] += 0.05**2 * _VELOCITY
    return Modes(
        (steps @ means[..., None])[..., 0],
        steps @ covariances @ steps.swapaxes(2, 3) + noises,
        weights,
    )


def update(modes: Modes, observe: np.ndarray, measured: np.ndarray, noises: np.ndarray) -> Modes:
    """The Kalman update for a measurement (tracks, n) of `observe` (tracks, n, 4) times each state."""
    observe, noises = observe[:, None], noises[:, None]
    shared = observe @ modes.covariances
    spreads = shared @ observe.swapaxes(2, 3) + noises
    errors = measured[:, None, :, None] - observe @ modes.means[..., None]
    inverses, determinants = _inverted(spreads)
    gains = (inverses @ shared).swapaxes(2, 3)
    covariances = modes.covariances - gains @ shared
    fits = -((errors.swapaxes(2, 3) @ inverses @ errors)[..., 0, 0] + np.log(determinants)) / 2
    weights = modes.weights * np.exp(fits - fits.max(axis=1, keepdims=True)) + 1e-30
    return Modes(
        modes.means + (gains @ errors)[..., 0],
        (covariances + covariances.swapaxes(2, 3)) / 2,
        weights / weights.sum(axis=1, keepdims=True),
    )


def likelihoods(
    modes: Modes, positions: np.ndarray, noises: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For one position per track: its log density, and its least squared Mahalanobis distance to any mode."""
    spreads = modes.covariances[..., :2, :2] + noises[:, None]
    xx, xy, yy = spreads[..., 0, 0], spreads[..., 0, 1], spreads[..., 1, 1]
    x, y = positions[:, :1] - modes.means[..., 0], positions[:, 1:] - modes.means[..., 1]
    determinants = xx * yy - xy**2
    distances = (yy * x**2 - 2 * xy * x * y + xx * y**2) / determinants
    densities = modes.weights * np.exp(-distances / 2) / (2 * np.pi * np.sqrt(determinants))
    return np.log(densities.sum(axis=1) + 1e-300), distances.min(axis=1)


def usual_accelerations(modes: Modes) -> np.ndarray:
    """The one multiple of `acceleration_mps2` that serves for a track between its measurements."""
    speeds_mps = np.hypot(modes.means[..., 2], modes.means[..., 3])
    return np.sqrt(
        (modes.weights * (_ACCELERATIONS**2 + 25 * (speeds_mps * _TURNS_RPS) ** 2)).sum(axis=1)
    )


def extrapolate(
    means: np.ndarray, covariances: np.ndarray, seconds: np.ndarray, accelerations_mps2: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merged estimates, carried on or back in a straight line."""
    steps = _POSITION + _VELOCITY + seconds[:, None, None] * _STEP
    noises = _white_acceleration(seconds) * accelerations_mps2[:, None, None] ** 2
    return (steps @ means[..., None])[..., 0], steps @ covariances @ steps.swapaxes(1, 2) + noises


def _white_acceleration(seconds: np.ndarray) -> np.ndarray:
    """The process noise that a white acceleration of unit density adds in each time."""
    dt = seconds[:, None, None]
    return np.abs(dt) * (dt**2 / 3 * _POSITION + dt * _CROSS_TERMS + _VELOCITY)


def _mixed(modes: Modes, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of each mixture, for shares (tracks, mixtures, models)."""
    first = modes.means[:, :1]  # Taken out, since second moments about a far origin lose precision.
    offsets = modes.means - first
    means = shares @ offsets
    moments = modes.covariances + offsets[..., :, None] * offsets[..., None, :]
    moments = (shares @ moments.reshape(*shares.shape[::2], 16)).reshape(*means.shape, 4)
    return means + first, moments - means[..., :, None] * means[..., None, :]


def _inverted(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses and determinants. LAPACK is slow for the usual 2 by 2."""
    if matrices.shape[-1] != 2:
        return np.linalg.inv(matrices), np.linalg.det(matrices)
    determinants = matrices[..., 0, 0] * matrices[..., 1, 1] - matrices[..., 0, 1] ** 2
    adjugates = matrices[..., ::-1, ::-1] * np.array([[1, -1], [-1, 1]])
    return adjugates / determinants[..., None, None], determinants
