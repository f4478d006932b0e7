"""Where the boat and its sensors are, and were."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.geodesy import Attitude, Fix, Georeference
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    FixedFrameSettings,
    MissingTransformError,
    Motion,
    Pose,
    Transform,
    TransformBuffer,
)
from seadet_ros.settings.declaring import grouped, setting

OwnShipInput = Transform | Motion | Fix | Attitude

_MOST_UNUSED = 1000


@dataclass(frozen=True)
class OwnShipSettings(FixedFrameSettings):
    base_frame: str = setting("base_link", "The boat.")
    pod_frame: str = setting("pod_link", "The pod's base: it looks along x at zero pan and tilt.")
    waterline_m: float = setting(0.0, "The height of the water in base_frame.", "m", (-100, 100))
    radar_frame: str = setting("radar_link", "The frame that radar_mount places.")
    radar_mount: tuple[float, ...] = setting(
        (), "With no URDF: x, y and z in base_frame in m, then roll, pitch and yaw in degrees."
    )
    pod_mount: tuple[float, ...] = setting((), "The same for pod_frame.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("radar_mount", "pod_mount"):
            if len(grouped(getattr(self, name), 6, name)) > 1:
                raise InputError(f"{name} must hold just 6 numbers")

    @property
    def mounting(self) -> list[Transform]:
        return [
            Transform(
                0,
                self.base_frame,
                frame,
                Pose.from_euler(np.array(mount[:3]), *np.radians(mount[3:])),
                True,
            )
            for frame, mount in (
                (self.radar_frame, self.radar_mount),
                (self.pod_frame, self.pod_mount),
            )
            if mount
        ]


class OwnShip:
    """What TF, odometry, fixes and attitude say of own ship. It has no origin of its own."""

    def __init__(self, settings: OwnShipSettings) -> None:
        self.settings = settings
        self.transforms = TransformBuffer()
        self.motion: Motion | None = None
        self._published = TransformBuffer()
        """TF alone, without the poses that stand in for it."""
        self._earth = Georeference()
        self._unused: dict[type, deque[Fix | Attitude]] = {
            kind: deque(maxlen=_MOST_UNUSED) for kind in (Fix, Attitude)
        }
        for link in settings.mounting:
            self.add(link)

    def add(self, value: OwnShipInput) -> Transform | None:
        """Returns the transform that odometry stands in for, if TF lacks it."""
        match value:
            case Transform():
                self.transforms.add(value)
                self._published.add(value)
            case Motion():
                self.motion = value
                if value.fixed_frame == self.settings.fixed_frame:
                    return self.stand_in(value.stamp_ns, value.base_frame, value.pose)
            case _:
                self._unused[type(value)].append(value)
        return None

    def stand_in(self, stamp_ns: int, frame: str, pose: Pose) -> Transform | None:
        """Take this pose of a frame on the boat, unless TF places that frame."""
        if self._published.joined(self.settings.fixed_frame, frame):
            return None
        root = self._published.root(frame)
        pose = pose @ self._published.pose(frame, root, stamp_ns)
        self.transforms.add(link := Transform(stamp_ns, self.settings.fixed_frame, root, pose))
        return link

    @property
    def earth(self) -> Georeference:
        """By the latest fix and attitude for whose stamps the boat's pose is known."""
        base = self.settings.base_frame
        if any(self._unused.values()) and self.places(base):
            until_ns = self.known_until_ns(base)
            for unused in self._unused.values():
                ready = [each for each in unused if each.stamp_ns <= until_ns]
                for latest in ready[-1:]:
                    while unused.popleft() is not latest:
                        pass
                    with suppress(MissingTransformError):
                        sensor = self.pose(base, latest.stamp_ns) @ self.on_boat(latest)
                        self._earth.add(latest, sensor)
        return self._earth

    def on_boat(self, reading: Fix | Attitude) -> Pose:
        """Of its sensor. One that TF does not place is taken to be at the boat's origin."""
        base, frame = self.settings.base_frame, reading.frame_id
        joined = self.transforms.joined(base, frame)
        return self.transforms.pose(base, frame, reading.stamp_ns) if joined else Pose()

    def places(self, frame: str) -> bool:
        return self.transforms.joined(self.settings.fixed_frame, frame)

    def known_until_ns(self, frame: str) -> float:
        span = self.transforms.span_ns(self.settings.fixed_frame, frame)
        return span[1] if span else np.inf

    def pose(self, frame: str, stamp_ns: int) -> Pose:
        return self.transforms.pose(self.settings.fixed_frame, frame, stamp_ns)

    def boat(self, now_ns: int, ahead_s: float = 0.0) -> Pose:
        """Where the boat will be: by its velocities, or else by how it has just moved."""
        base, motion = self.settings.base_frame, self.motion
        if motion and motion.base_frame == base and abs(now_ns - motion.stamp_ns) < SECOND_NS / 2:
            ahead_s += (now_ns - motion.stamp_ns) / SECOND_NS
            return motion.carry(self.pose(base, motion.stamp_ns), ahead_s)
        pose = self.pose(base, now_ns)
        if not ahead_s or (moved := self._lately(now_ns, SECOND_NS // 5)) is None:
            return pose
        before, after, seconds, since_s = moved
        return before.towards(after, 1 + (since_s + ahead_s) / seconds)

    def velocity_mps(self, now_ns: int) -> np.ndarray:
        """x and y, over the last few seconds, which evens out the waves."""
        if (moved := self._lately(now_ns, 4 * SECOND_NS)) is None:
            return np.zeros(2)
        before, after, seconds, _ = moved
        return (after.position - before.position)[:2] / seconds

    def sea_level_m(self, stamp_ns: int) -> float:
        return self.pose(self.settings.base_frame, stamp_ns).position[2] + self.settings.waterline_m

    def _lately(self, now_ns: int, over_ns: int) -> tuple[Pose, Pose, float, float] | None:
        """Two poses of the boat, the seconds between them, and the seconds since the later."""
        base = self.settings.base_frame
        if span := self.transforms.span_ns(self.settings.fixed_frame, base):
            last_ns = min(span[1], now_ns)
            first_ns = max(span[0], last_ns - over_ns)
            if last_ns - first_ns > over_ns / 10:
                with suppress(MissingTransformError):
                    poses = self.pose(base, first_ns), self.pose(base, last_ns)
                    return *poses, (last_ns - first_ns) / SECOND_NS, (now_ns - last_ns) / SECOND_NS
        return None
