"""How the boat and the targets move, as smooth functions of time. x is east and y north."""

import numpy as np
from scipy.spatial.transform import Rotation

from seadet_ros.navigation.transforms import Pose
from seadet_ros.sim.render import Figure
from seadet_ros.sim.routes import Passage, towards
from seadet_ros.sim.scenario import Boat, Target
from seadet_ros.sim.shapes import SCENARIO_STYLES, draw_shape

_SPEED_NOISE_MPS = 0.02


class Sway:
    """Three quantities that each swing, as two waves, up to their own largest value."""

    def __init__(
        self, rng: np.random.Generator, largest: np.ndarray, periods_s: tuple[float, float]
    ) -> None:
        self._largest = largest
        self._rates = 2 * np.pi / rng.uniform(*periods_s, (2, 3))
        self._phases = rng.uniform(0, 2 * np.pi, (2, 3))

    def at(self, time_s: np.ndarray | float) -> np.ndarray:
        """(..., 3) for times (...)."""
        waves = np.sin(np.multiply.outer(time_s, self._rates) + self._phases)
        return self._largest * (0.65 * waves[..., 0, :] + 0.35 * waves[..., 1, :])


class OwnBoat:
    def __init__(self, boat: Boat, sea_state: float, rng: np.random.Generator) -> None:
        self._passage = Passage(boat, np.zeros(3))
        self._turning = Sway(rng, np.radians(boat.roll_deg) * np.array([1, 0.4, 0.3]), (4, 8))
        self._heaving = Sway(rng, sea_state * np.array([0.06, 0.06, 0.12]), (4, 8))
        # Two waves of these sizes have a root mean square of 0.52 of their largest value.
        self._error = Sway(rng, np.full(3, np.radians(boat.attitude_noise_deg) / 0.52), (3, 20))
        self._drift = Sway(rng, boat.position_noise_m / 0.52 * np.array([1, 1, 0]), (60, 300))
        self._rng, self._rate_noise_rps = (
            np.random.default_rng(rng.integers(2**32)),
            np.radians(boat.rate_noise_deg_per_s),
        )

    def path(self, time_s: np.ndarray, point: np.ndarray) -> np.ndarray:
        """Where a point on the boat is at those times, (times, 3)."""
        return self._position(time_s) + Rotation.from_euler("xyz", self._angles(time_s)).apply(
            point
        )

    def pose(self, time_s: float) -> Pose:
        return Pose.from_euler(self._position(time_s), *self._angles(time_s))

    def measured_pose(self, time_s: float) -> Pose:
        return Pose.from_euler(
            self._position(time_s) + self._drift.at(time_s),
            *self._angles(time_s) + self._error.at(time_s),
        )

    def measured_velocities(self, time_s: float) -> tuple[np.ndarray, np.ndarray]:
        """Linear and angular, in the boat's own frame."""
        half_s = 1e-4
        step = self.pose(time_s - half_s).inverse() @ self.pose(time_s + half_s)
        turn_rps = Rotation.from_matrix(step.rotation).as_rotvec() / (2 * half_s)
        return (
            step.position / (2 * half_s) + self._rng.normal(0, _SPEED_NOISE_MPS, 3),
            turn_rps + self._rng.normal(0, self._rate_noise_rps, 3),
        )

    def _position(self, time_s: np.ndarray | float) -> np.ndarray:
        return self._passage.position(time_s) + self._heaving.at(time_s)

    def _angles(self, time_s: np.ndarray | float) -> np.ndarray:
        return np.multiply.outer(self._passage.yaw_rad(time_s), (0, 0, 1)) + self._turning.at(
            time_s
        )


class Floating:
    """A target, carried round by the waves as it goes."""

    def __init__(self, target: Target, sea_state: float, rng: np.random.Generator) -> None:
        self.target = target
        self.passage = Passage(target, towards(target.bearing_deg, target.range_m))
        self._bobbing = Sway(rng, (0.05 + 0.08 * sea_state) * np.array([1, 1, 0.5]), (3, 8))
        heel_rad = 0.015 if target.kind == "vessel" else 0.06
        self._rocking = Sway(rng, np.array([heel_rad * sea_state, 4, 0]), (2, 6))
        self._shape = draw_shape(SCENARIO_STYLES[target.kind], rng)

    def path(self, time_s: np.ndarray | float) -> np.ndarray:
        return self.passage.position(time_s) + self._bobbing.at(time_s)

    def echo_amplitude(self, time_s: np.ndarray) -> np.ndarray:
        """Over the clutter band's. It fades as the target rocks."""
        return 10 ** ((self.target.echo_db + self._rocking.at(time_s)[:, 1]) / 20)

    def figure(self, time_s: float, seen_from: np.ndarray) -> Figure:
        position, aspect = self.path(time_s), 1.0
        if self.target.kind == "vessel":
            sight = position - seen_from
            across = np.sin(np.arctan2(sight[1], sight[0]) - self.passage.yaw_rad(time_s))
            aspect = np.copysign(max(abs(across), 0.35), across)
        return Figure(
            self._shape, position, self.target.size_m, self._rocking.at(time_s)[0], aspect
        )
