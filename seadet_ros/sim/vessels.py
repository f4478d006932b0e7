"""How the boat and the targets move, as smooth functions of time. x is east and y north."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import Pose
from seadet_ros.sim.render import Figure, may_show
from seadet_ros.sim.routes import Passages, towards
from seadet_ros.sim.scenario import Boat, Target
from seadet_ros.sim.shapes import SCENARIO_STYLES, draw_shape

_SPEED_NOISE_MPS = 0.02
_END_ON_ASPECT = 0.35
"""The share of a vessel's length that shows when it is seen end on."""


class Sway(NamedTuple):
    """Three quantities that each swing, as the sum of two waves, up to their own largest value."""

    largest: np.ndarray
    rates_rps: np.ndarray
    phases_rad: np.ndarray

    @classmethod
    def drawn(
        cls, rng: np.random.Generator, largest: np.ndarray, periods_s: tuple[float, float]
    ) -> "Sway":
        rates_rps = 2 * np.pi / rng.uniform(*periods_s, (2, 3))
        return cls(largest, rates_rps, rng.uniform(0, 2 * np.pi, (2, 3)))

    @classmethod
    def stacked(cls, sways: Sequence["Sway"]) -> "Sway":
        """One whose values are (..., sways, 3)."""
        return cls(
            np.reshape([each.largest for each in sways], (-1, 3)),
            np.reshape([each.rates_rps for each in sways], (-1, 2, 3)),
            np.reshape([each.phases_rad for each in sways], (-1, 2, 3)),
        )

    def at(self, time_s: np.ndarray | float) -> np.ndarray:
        """(..., 3) for times (...)."""
        waves = np.sin(np.multiply.outer(time_s, self.rates_rps) + self.phases_rad)
        return self.largest * (0.65 * waves[..., 0, :] + 0.35 * waves[..., 1, :])


class OwnBoat:
    def __init__(self, boat: Boat, sea_state: float, rng: np.random.Generator) -> None:
        self._passage = Passages([boat], [np.zeros(3)])
        self._turning = Sway.drawn(rng, np.radians(boat.roll_deg) * np.array([1, 0.4, 0.3]), (4, 8))
        self._heaving = Sway.drawn(rng, sea_state * np.array([0.06, 0.06, 0.12]), (4, 8))
        # Two waves of these sizes have a root mean square of 0.52 of their largest value.
        error_rad = np.radians(boat.attitude_noise_deg) / 0.52
        drift_m = boat.position_noise_m / 0.52
        self._error = Sway.drawn(rng, np.full(3, error_rad), (3, 20))
        self._drift = Sway.drawn(rng, drift_m * np.array([1, 1, 0]), (60, 300))
        self._rng = np.random.default_rng(rng.integers(2**32))
        self._rate_noise_rps = np.radians(boat.rate_noise_deg_per_s)

    def path(self, time_s: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Where a point on the boat is at those times, (times, 3)."""
        positions, angles_rad = self._state(time_s)
        roll, pitch, yaw = np.exp(1j * angles_rad.T)
        rolled = complex(point[1], point[2]) * roll
        pitched = (rolled.imag + 1j * point[0]) * pitch
        yawed = (pitched.imag + 1j * rolled.real) * yaw
        return positions + np.array([yawed.real, yawed.imag, pitched.real]).T

    def pose(self, time_s: float) -> Pose:
        position, angles_rad = self._state(time_s)
        return Pose.from_euler(position, *angles_rad)

    def measured_pose(self, time_s: float) -> Pose:
        position, angles_rad = self._state(time_s)
        return Pose.from_euler(
            position + self._drift.at(time_s), *angles_rad + self._error.at(time_s)
        )

    def measured_velocities(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Linear and angular, in the boat's own frame."""
        half_s = 1e-4
        step = self.pose(time_s - half_s).inverse() @ self.pose(time_s + half_s)
        # For so slight a turn, the rotation's skew part is its vector.
        turn_rad = (step.rotation - step.rotation.T)[[2, 0, 1], [1, 2, 0]] / 2
        return (
            step.position / (2 * half_s) + self._rng.normal(0, _SPEED_NOISE_MPS, 3),
            turn_rad / (2 * half_s) + self._rng.normal(0, self._rate_noise_rps, 3),
        )

    def _state(self, time_s: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Its position (..., 3), and its roll, pitch and yaw (..., 3)."""
        positions, yaws_rad = self._passage.at(time_s)
        angles_rad = self._turning.at(time_s)
        angles_rad[..., 2:] += yaws_rad
        return positions[..., 0, :] + self._heaving.at(time_s), angles_rad


class Targets:
    """All of a scenario's, each carried round by the waves as it goes."""

    def __init__(
        self, targets: Sequence[Target], sea_state: float, rng: np.random.Generator
    ) -> None:
        self.settings = targets
        self.passages = Passages(targets, [towards(t.bearing_deg, t.range_m) for t in targets])
        self.sizes_m = np.array([target.size_m for target in targets])
        self.first_ranges_m = np.array([target.range_m for target in targets])
        self.echoes_db = np.array([target.echo_db for target in targets])
        bob_m = (0.05 + 0.08 * sea_state) * np.array([1, 1, 0.5])
        bobbing, rocking, self._shapes = [], [], []
        for target in targets:
            heel_rad = sea_state * (0.015 if target.kind == "vessel" else 0.06)
            bobbing.append(Sway.drawn(rng, bob_m, (3, 8)))
            rocking.append(Sway.drawn(rng, np.array([heel_rad, 4, 0]), (2, 6)))
            self._shapes.append(draw_shape(SCENARIO_STYLES[target.kind], rng))
        self._bobbing, self._rocking = Sway.stacked(bobbing), Sway.stacked(rocking)

    def at(self, time_s: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Positions (..., targets, 3) and yaws (..., targets), for times (...)."""
        positions, yaws_rad = self.passages.at(time_s)
        return positions + self._bobbing.at(time_s), yaws_rad

    def echo_amplitudes(self, time_s: np.ndarray) -> np.ndarray:
        """(times, targets), over the clutter band's. Each fades as its target rocks."""
        return 10 ** ((self.echoes_db + self._rocking.at(time_s)[..., 1]) / 20)

    def figures(self, time_s: float, lens: Lens, camera: Pose) -> dict[str, Figure]:
        """By name, those that may be in the picture."""
        (positions, yaws_rad), heels_rad = self.at(time_s), self._rocking.at(time_s)[:, 0]
        figures = {}
        for index in np.flatnonzero(may_show(lens, camera, positions, self.sizes_m)).tolist():
            target, aspect = self.settings[index], 1.0
            if target.kind == "vessel":
                east, north, _ = positions[index] - camera.position
                across = np.sin(np.arctan2(north, east) - yaws_rad[index])
                aspect = np.copysign(max(abs(across), _END_ON_ASPECT), across)
            figures[target.name] = Figure(
                self._shapes[index], positions[index], target.size_m, heels_rad[index], aspect
            )
        return figures
