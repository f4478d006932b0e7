"""Where the pod is, and was: from what it reports, and from what it was told."""

from collections import deque
from contextlib import suppress

import numpy as np

from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    MissingTransformError,
    Pose,
    Transform,
    TransformBuffer,
    wrap,
)
from seadet_ros.pod.conventions import Joints
from seadet_ros.pod.model import PodSettings, camera_in_pod, joints_of
from seadet_ros.pod.monitor import PodMonitor
from seadet_ros.pod.zoom import ZoomState

_AGREEMENT_RAD = np.radians(1.2)
_FRESH_NS = SECOND_NS // 10
_LAGS_S = np.arange(0, 2.001, 0.005)


class LagEstimator:
    """The delay at which the commands best fit the joint states."""

    _TRUST = np.radians(10) ** 2
    """The weight of the configured lag, which is about that of ten joint states on a rolling boat."""

    def __init__(self, stated_s: float) -> None:
        self._prior = self._TRUST * (_LAGS_S - stated_s) ** 2
        self._misfit = np.zeros(len(_LAGS_S))
        self.lag_s = stated_s

    def add(self, errors_rad: np.ndarray) -> None:
        """Add one joint state's error at each lag. If no lag fits, something else is steering, so it is
        ignored."""
        if errors_rad.min() < _AGREEMENT_RAD:
            self._misfit = 0.998 * self._misfit + np.minimum(errors_rad, 2 * _AGREEMENT_RAD) ** 2
            self.lag_s = float(_LAGS_S[(self._misfit + self._prior).argmin()])


class PodState:
    def __init__(self, settings: PodSettings, own_ship: OwnShip) -> None:
        self._settings, self._own_ship = settings, own_ship
        self.meter = LagEstimator(settings.lag_s)
        self._reported = TransformBuffer(hold_s=1.5)
        self._reports: deque[tuple[int, np.ndarray]] = deque(maxlen=200)
        self._epoch_ns = 0
        self._commanded = np.zeros((0, 3))
        """Seconds, pan and tilt: where the commands take a pod with no lag."""
        self._obeys = False
        self.zoom, self.monitor = ZoomState(settings), PodMonitor(settings.driver)

    def add_joints(self, joints: Joints) -> None:
        position = self._settings.driver.from_driver(joints)
        self._reported.add(Transform(joints.stamp_ns, "pod", "camera", camera_in_pod(*position)))
        self._reports.append((joints.stamp_ns, position))
        if len(self._commanded):
            told = self._commanded_at(joints.stamp_ns, np.append(_LAGS_S, self.meter.lag_s))
            errors_rad = np.linalg.norm(wrap(told - position), axis=1)
            self.meter.add(errors_rad[:-1])
            self._obeys = errors_rad[-1] < _AGREEMENT_RAD
        told_rad = (
            told[-1] if self._driven(joints.stamp_ns) and not self._settings.open_loop else None
        )
        self.monitor.add_joints(joints.stamp_ns, position, told_rad)

    @property
    def is_known(self) -> bool:
        """Whether joint states or commands say where it points."""
        return bool(self._reports or len(self._commanded))

    @property
    def is_only_assumed(self) -> bool:
        """Whether nothing says where it points but commands that no pod gets."""
        return self._settings.open_loop and not self._reports

    def forget_commands(self) -> None:
        """Call this when something else steers the pod, since our commands no longer say where it is."""
        self._commanded, self._obeys = self._commanded[:0], False

    def position(self, now_ns: int) -> np.ndarray:
        """The pan and tilt from which a command given now starts."""
        if self._driven(now_ns) or (len(self._commanded) and not self._reports):
            return self._commanded[-1, 1:]
        return self._reports[-1][1] if self._reports else self._settings.home_rad

    def command(self, now_ns: int, wanted_rad: np.ndarray, period_s: float) -> np.ndarray:
        """What to send: a step that the pod can make, or the goal itself if it reports no joints."""
        start, driven = self.position(now_ns), self._driven(now_ns)
        if not len(self._commanded):
            self._epoch_ns = now_ns
        now_s = (now_ns - self._epoch_ns) / SECOND_NS
        if not driven:
            self._commanded = np.array([[now_s - period_s, *start]])
        reach = np.radians(self._settings.slew_deg_per_s) * max(now_s - self._commanded[-1, 0], 0)
        step = start + (wanted_rad - start).clip(-reach, reach)
        recent = self._commanded[self._commanded[:, 0] > now_s - 5]
        self._commanded = np.vstack([recent, [max(now_s, self._commanded[-1, 0]), *step]])
        return step if self._reports else wanted_rad

    def lens(self, stated: Lens, stamp_ns: int) -> Lens:
        """The lens at that time, from the `stated` one at zoom 1 and the commanded zoom."""
        return stated.zoomed(self.zoom.factor(stamp_ns - self.meter.lag_s * SECOND_NS))

    def reported(self, stamp_ns: int) -> np.ndarray | None:
        """Pan and tilt by the joint states, if some lie to each side of that time."""
        span = self._reported.span_ns("pod", "camera")
        if span and span[0] <= stamp_ns <= span[1]:
            with suppress(MissingTransformError):
                return joints_of(self._reported.pose("pod", "camera", stamp_ns))
        return None

    def camera(self, frame: str, stamp_ns: int) -> Pose:
        """In the fixed frame: from TF, else from the joint states, else from the commands.

        Between sparse joint states the commands are the better guide, if the pod has been obeying.
        """
        own_ship = self._own_ship
        gap_ns = min((abs(stamp_ns - when) for when, _ in self._reports), default=None)
        if gap_ns is None and own_ship.places(frame):
            return own_ship.pose(frame, stamp_ns)
        if gap_ns is None or (gap_ns > _FRESH_NS and self._obeys):
            if not len(self._commanded):
                raise MissingTransformError(
                    "the pod's pose is unknown: no TF, joint state or command"
                )
            joints = camera_in_pod(*self._commanded_at(stamp_ns, np.array([self.meter.lag_s]))[0])
        else:
            with suppress(MissingTransformError):
                return own_ship.pose(frame, stamp_ns)
            joints = self._reported.pose("pod", "camera", stamp_ns)
        return own_ship.pose(own_ship.settings.pod_frame, stamp_ns) @ joints

    def _driven(self, now_ns: int) -> bool:
        idle_s = (now_ns - self._epoch_ns) / SECOND_NS - self._commanded[-1:, 0]
        return bool((idle_s < 1.5).any())

    def _commanded_at(self, stamp_ns: int, lags_s: np.ndarray) -> np.ndarray:
        """(lags, 2): where a pod with each of these lags would be."""
        times_s, *axes = self._commanded.T
        then_s = (stamp_ns - self._epoch_ns) / SECOND_NS - lags_s
        return np.stack([np.interp(then_s, times_s, axis) for axis in axes], axis=1)
