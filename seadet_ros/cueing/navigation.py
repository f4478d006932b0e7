"""Where the boat and its sensors are, and were."""

from contextlib import suppress
from dataclasses import dataclass

from seadet_ros.cueing.geodesy import Attitude, Fix, Georeference
from seadet_ros.frames import (
    SECOND_NS,
    FixedFrameSettings,
    Frames,
    MissingTransformError,
    Motion,
    Pose,
    Transform,
)
from seadet_ros.settings import setting

NavigationInput = Transform | Motion | Fix | Attitude


@dataclass(frozen=True)
class NavigationSettings(FixedFrameSettings):
    base_frame: str = setting("base_link", "The boat.")
    pod_frame: str = setting("pod_link", "The pod's base: it looks along x at zero pan and tilt.")
    waterline_m: float = setting(0.0, "The height of the water in base_frame.", "m", (-100, 100))


class Navigation:
    def __init__(self, settings: NavigationSettings) -> None:
        self.settings = settings
        self.frames = Frames()
        self.earth = Georeference()
        self._motion: Motion | None = None

    def add(self, news: NavigationInput) -> None:
        match news:
            case Transform():
                self.frames.add(news)
            case Motion():
                self._motion = news
            case Fix():
                with suppress(MissingTransformError):
                    self.earth.add_fix(news, self._sensor(news.frame, news.stamp_ns))
            case Attitude():
                with suppress(MissingTransformError):
                    self.earth.add_attitude(news, self.pose(news.frame, news.stamp_ns))

    def pose(self, frame: str, stamp_ns: int) -> Pose:
        return self.frames.pose(self.settings.fixed_frame, frame, stamp_ns)

    def boat(self, now_ns: int, ahead_s: float = 0.0) -> Pose:
        """Where the boat will be, if its velocities are known; else where it is."""
        base, motion = self.settings.base_frame, self._motion
        if motion and motion.base_frame == base and abs(now_ns - motion.stamp_ns) < SECOND_NS / 2:
            ahead_s += (now_ns - motion.stamp_ns) / SECOND_NS
            return motion.carry(self.pose(base, motion.stamp_ns), ahead_s)
        return self.pose(base, now_ns)

    def _sensor(self, frame: str, stamp_ns: int) -> Pose:
        """An antenna that TF does not place is taken to be at the boat's origin."""
        known = self.frames.joined(self.settings.fixed_frame, frame)
        return self.pose(frame if known else self.settings.base_frame, stamp_ns)
