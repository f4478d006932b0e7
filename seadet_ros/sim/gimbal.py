"""The simulated pod: it obeys commands late, at a limited rate, and looks a little askew."""

from collections import deque

import numpy as np

from seadet_ros.camera.lens import Lens
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import Pose
from seadet_ros.pod.model import askew, camera_in_pod
from seadet_ros.sim.scenario import Pod

_PAN, _TILT, _LOG_ZOOM = range(3)
_LOG_ZOOM_PER_S = 2.5


class Gimbal:
    def __init__(self, pod: Pod, rng: np.random.Generator) -> None:
        self._pod = pod
        self._axes, self._goals = np.zeros(3), np.zeros(3)
        self._rates = np.array([*np.radians([pod.slew_deg_per_s] * 2), _LOG_ZOOM_PER_S])
        self._commands: deque[tuple[float, int, float]] = deque()
        self._time_s = 0.0
        error = pod.boresight_deg * np.exp(1j * rng.uniform(0, 2 * np.pi))
        error += complex(pod.boresight_pan_deg, pod.boresight_tilt_deg)
        self._boresight = askew(*np.radians([error.real, error.imag]))

    def point(self, pan_rad: float, tilt_rad: float) -> None:
        step_rad = np.radians(self._pod.step_deg)
        for axis, goal in ((_PAN, pan_rad), (_TILT, tilt_rad)):
            self._command(axis, step_rad * np.round(goal / step_rad) if step_rad else goal)

    def zoom(self, factor: float) -> None:
        self._command(_LOG_ZOOM, np.log(np.maximum(factor, 1.0)))

    def advance(self, time_s: float) -> None:
        """A command that falls due exactly now has had no time to act."""
        while self._commands and self._commands[0][0] < time_s - 1e-9:
            due_s, axis, goal = self._commands.popleft()
            self._move(due_s)
            self._goals[axis] = goal
        self._move(time_s)

    @property
    def joints_rad(self) -> tuple[float, float]:
        return float(self._axes[_PAN]), float(self._axes[_TILT])

    @property
    def true_camera(self) -> Pose:
        return camera_in_pod(*self.joints_rad) @ self._boresight

    @property
    def lens(self) -> Lens:
        pod = self._pod
        field_rad = 2 * np.arctan(
            np.tan(np.radians(pod.widest_deg) / 2) / np.exp(self._axes[_LOG_ZOOM])
        )
        return Lens.of_view(
            pod.width_px, pod.height_px, max(field_rad, np.radians(pod.narrowest_deg))
        )

    def _command(self, axis: int, goal: float) -> None:
        if not np.isfinite(goal):
            raise InputError("the pod's command is not finite")
        self._commands.append((self._time_s + self._pod.lag_s, axis, goal))

    def _move(self, time_s: float) -> None:
        reach = self._rates * max(time_s - self._time_s, 0)
        self._axes += (self._goals - self._axes).clip(-reach, reach)
        self._time_s = max(time_s, self._time_s)
