"""Predicts and corrects the tracks' estimates, by the IMM filter of `motion.py`."""

from collections.abc import Sequence

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, along_and_across
from seadet_ros.tracking import motion
from seadet_ros.tracking.estimates import Estimates
from seadet_ros.tracking.tracks import Track, estimates_of, set_modes, stamps_of

BEARING_EVERY_NS = SECOND_NS // 2
"""Bearings closer together than this share their attitude error."""
BEARING_LASTS_NS = 10 * SECOND_NS
"""For this long after a camera's bearing, a track keeps the camera's bearing error instead of the radar's."""
_REPORTED_MPS = 0.1
"""The error of a velocity that a sensor reports."""


class TrackFilter:
    def __init__(self, acceleration_mps2: float, unknown_speed_mps: float) -> None:
        self._acceleration_mps2, self._unknown_speed_mps = acceleration_mps2, unknown_speed_mps

    def start(self, stamp_ns: int, positions: np.ndarray, covariances: np.ndarray) -> list[Track]:
        """Tentative tracks of unknown velocity."""
        modes = motion.first_modes(positions, covariances, self._unknown_speed_mps)
        rows, times_ns = Estimates.of(modes, np.ones(len(positions))).rows, (stamp_ns,) * 5
        return [
            Track(*times_ns, row, covariance, covariance, position)
            for row, covariance, position in zip(rows, covariances, positions, strict=True)
        ]

    def predict(self, tracks: Sequence[Track], stamp_ns: int) -> tuple[np.ndarray, np.ndarray]:
        estimates = estimates_of(tracks)
        return motion.extrapolate(
            estimates.means,
            estimates.covariances,
            (stamp_ns - stamps_of(tracks)) / SECOND_NS,
            self._acceleration_mps2 * estimates.accelerations,
        )

    def predict_modes(self, tracks: Sequence[Track], stamp_ns: int) -> motion.Modes:
        """A track whose estimate is already later than `stamp_ns` is left unchanged."""
        seconds = np.maximum(stamp_ns - stamps_of(tracks), 0) / SECOND_NS
        agilities = np.array([track.agility for track in tracks])
        modes = estimates_of(tracks).modes
        return motion.predict(modes, seconds, self._acceleration_mps2, agilities)

    def correct(
        self,
        tracks: Sequence[Track],
        stamp_ns: int,
        axes: np.ndarray,
        measured: np.ndarray,
        noises: np.ndarray,
        predicted: motion.Modes,
    ) -> None:
        """Use a measurement (tracks, n) of each state along `axes` (n, 4). It may be late."""
        stamps_ns = np.maximum(stamps_of(tracks), stamp_ns)
        late_s = (stamps_ns - stamp_ns)[:, None, None] / SECOND_NS
        observe = axes @ (np.eye(4) - late_s * np.eye(4, k=2))
        noises = noises + np.eye(len(axes)) * self._acceleration_mps2**2 * late_s**3 / 3
        set_modes(tracks, stamps_ns.tolist(), motion.update(predicted, observe, measured, noises))

    def correct_along(
        self, track: Track, stamp_ns: int, axis: np.ndarray, measured_m: float, noise_m2: float
    ) -> None:
        """Use a measurement of its position along one unit vector."""
        axes, measured = np.array([[*axis, 0, 0]]), np.array([[measured_m]])
        noises, predicted = np.full((1, 1, 1), noise_m2), self.predict_modes([track], stamp_ns)
        self.correct([track], stamp_ns, axes, measured, noises, predicted)

    def add_bearing(
        self, track: Track, stamp_ns: int, eye: np.ndarray, azimuth_rad: float, error_rad: float
    ) -> None:
        """Correct a track by a camera's bearing, whose systematic error then replaces the radar's."""
        along, across = axes = along_and_across(azimuth_rad)
        if stamp_ns - track.bearing_ns > BEARING_LASTS_NS:
            # The step from radar's bearing to the camera's is no movement of the target.
            modes, bias_m2 = estimates_of([track]).modes, across @ track.bias @ across
            modes.covariances[..., :2, :2] += 4 * bias_m2 * np.outer(across, across)
            set_modes([track], [track.stamp_ns], modes)
        noise_m2 = (along @ (track.mean[:2] - eye) * error_rad) ** 2
        self.correct_along(track, stamp_ns, across, across @ eye, noise_m2)
        track.bias = axes.T @ np.diag([along @ track.bias @ along, noise_m2]) @ axes
        track.bearing_ns = stamp_ns


def take_velocity(track: Track, velocity_mps: np.ndarray) -> None:
    """A sensor that reports a velocity has already filtered it, so it is kept as it is."""
    covariance = _REPORTED_MPS**2 * np.eye(4)
    covariance[:2, :2] = track.covariance[:2, :2]
    mean = np.array([[*track.mean[:2], *velocity_mps]])
    set_modes([track], [track.stamp_ns], motion.steady_modes(mean, covariance[None]))
