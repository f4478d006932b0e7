"""Where the boat and its sensors are, and were."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.frames import BoatFrames, starboard_down_frame
from seadet_ros.navigation.geodesy import (
    NMEA_FRAME,
    Attitude,
    Fix,
    Georeference,
    GroundVelocity,
    east_north_m,
)
from seadet_ros.navigation.heading import HeadingCheck, mirrored
from seadet_ros.navigation.trajectory import RECKONED_NS, Trajectory
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    FixedFrameSettings,
    MissingTransformError,
    Motion,
    Pose,
    Transform,
    wrap,
)
from seadet_ros.navigation.velocity import VelocityLog
from seadet_ros.settings.declaring import grouped, setting

OwnShipInput = Transform | Motion | Fix | Attitude | GroundVelocity

_MOST_UNUSED = 1000
_SLOW_NS = SECOND_NS // 4
"""Poses that come further apart than this miss the boat's roll."""
_STEADY_RAD = np.radians(30)
_RIVAL_NS, _APART_M = 3 * SECOND_NS, 100.0
"""Two receivers' fixes are compared if they come within this time, and disagree if over this far apart."""


@dataclass(frozen=True)
class OwnShipSettings(FixedFrameSettings):
    base_frame: str = setting("base_link", "Own ship's TF frame.")
    pod_frame: str = setting(
        "pod_link",
        "The TF frame of the pod's fixed base. At zero pan and tilt, the camera looks along its x axis.",
    )
    waterline_m: float = setting(
        0.0,
        "The height of the water surface in base_frame. It is negative if the water lies below "
        "the origin.",
        "m",
        (-100, 100),
    )
    radar_frame: str = setting(
        "radar_link",
        "The radar's TF frame. It is also used for radar messages whose own frame is not on TF.",
    )
    radar_mount: tuple[float, ...] = setting(
        (),
        "The radar's pose in base_frame, if it is not on TF: x, y and z in metres, then roll, "
        "pitch and yaw in degrees.",
    )
    pod_mount: tuple[float, ...] = setting(
        (),
        "The pose of the pod's base in base_frame, if it is not on TF, in the same form as radar_mount.",
    )
    yaw_is_compass_heading: bool = setting(
        False,
        "Set true if the pose's yaw is really a compass heading, clockwise from north. Otherwise "
        "this is detected only once the boat is under way.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("radar_mount", "pod_mount"):
            mounted(getattr(self, name), name)

    @property
    def scan_frame(self) -> str:
        return starboard_down_frame(self.base_frame)

    @property
    def mounting(self) -> list[Transform]:
        mounts = ((self.radar_frame, self.radar_mount), (self.pod_frame, self.pod_mount))
        return [
            Transform(0, self.base_frame, f, pose, True)
            for f, mount in mounts
            for pose in mounted(mount)
        ]


def mounted(mount: tuple[float, ...], name: str = "mount") -> list[Pose]:
    """The pose that a setting gives, if it gives one."""
    if len(grouped(mount, 6, name)) > 1:
        raise InputError(f"{name} must hold exactly 6 numbers")
    return [Pose.from_euler(np.array(mount[:3]), *np.radians(mount[3:]))] if mount else []


class OwnShip:
    """What TF, odometry, fixes and attitude say of own ship. It has no origin of its own."""

    def __init__(self, settings: OwnShipSettings) -> None:
        self.settings = settings
        self.frames = BoatFrames(settings.fixed_frame, settings.base_frame, settings.mounting)
        self.transforms = self.frames.all
        self.trajectory = Trajectory(settings.fixed_frame, settings.base_frame)
        self.velocities = VelocityLog(self.trajectory)
        self.heading = HeadingCheck(settings.yaw_is_compass_heading)
        self.motion: Motion | None = None
        self.latest: dict[tuple[type, bool], Fix | Attitude] = {}
        """By kind, and by whether it came from NMEA."""
        self._tilts = Trajectory("level", "boat")
        self._earth = Georeference()
        self._unused: dict[type, deque[Fix | Attitude]] = {
            kind: deque(maxlen=_MOST_UNUSED) for kind in (Fix, Attitude)
        }

    def add(self, value: OwnShipInput) -> Transform | None:
        """Returns the transform that odometry stands in for, if TF lacks it."""
        match value:
            case Transform():
                self.frames.add(value)
                self._follow(value)
            case Motion():
                self.motion = value
                link = self.stand_in(
                    value.stamp_ns, value.fixed_frame, value.base_frame, value.pose
                )
                if (last := self.trajectory.last) and self._is_in_boats_axes(value):
                    self.velocities.add(value.stamp_ns, last.pose.rotation @ value.velocity_mps)
                return link
            case GroundVelocity():
                if not self.motion:
                    self.velocities.add(value.stamp_ns, self._earth.in_frame(value.east_north_mps))
            case _:
                self._add_reading(value)
        return None

    def stand_in(self, stamp_ns: int, world: str, frame: str, pose: Pose) -> Transform | None:
        """Take this pose of a frame on the boat, unless TF places the boat."""
        if link := self.frames.stand_in(stamp_ns, world, frame, pose):
            self._follow(link)
            return link._replace(pose=self._yaw_corrected(link.pose))
        return None

    def rival(self, reading: Fix | Attitude) -> Fix | Attitude | None:
        """The latest of its kind from the other source, NMEA or ROS, if that is live too."""
        other = self.latest.get((type(reading), reading.frame_id != NMEA_FRAME))
        return other if other and abs(other.stamp_ns - reading.stamp_ns) < _RIVAL_NS else None

    @property
    def earth(self) -> Georeference:
        """The georeference, updated with the latest fix and attitude at whose stamps the pose is known."""
        base = self.settings.base_frame
        if any(self._unused.values()) and self.places(base):
            until_ns = self.known_until_ns(base)
            for unused in self._unused.values():
                if ready := [each for each in unused if each.stamp_ns <= until_ns]:
                    latest = ready[-1]
                    while unused.popleft() is not latest:
                        pass
                    with suppress(MissingTransformError):
                        sensor = self.pose(base, latest.stamp_ns) @ self.on_boat(latest)
                        self._earth.add(latest, sensor)
        self._earth.is_known = not self._has_no_heading
        return self._earth

    @property
    def north_turn_rad(self) -> float:
        """From the fixed frame's axes to east and north, as last worked out."""
        return self._earth.turn_rad

    def on_boat(self, reading: Fix | Attitude) -> Pose:
        """The pose of a reading's sensor on the boat. If TF does not place it, it is taken to be at the
        origin."""
        base, frame = self.settings.base_frame, reading.frame_id
        if not self.transforms.joined(base, frame):
            return Pose()
        return self.transforms.pose(base, frame, reading.stamp_ns, RECKONED_NS)

    def radar_frame(self, given: str) -> str:
        """A driver's own name for the radar's frame stands for `radar_frame`, unless TF knows it."""
        base, ours = self.settings.base_frame, self.settings.radar_frame
        joined = self.transforms.joined
        return ours if not joined(base, given) and joined(base, ours) else given

    def places(self, frame: str) -> bool:
        return self.transforms.joined(self.settings.fixed_frame, frame)

    def known_until_ns(self, frame: str) -> float:
        span = self.transforms.span_ns(self.settings.fixed_frame, frame)
        return span[1] if span else np.inf

    def pose(self, frame: str, stamp_ns: int) -> Pose:
        base = self.settings.base_frame
        if frame == base:
            return self.boat(stamp_ns)
        if self.frames.is_aboard(frame):
            return self.boat(stamp_ns) @ self.transforms.pose(base, frame, stamp_ns)
        return self.transforms.pose(self.settings.fixed_frame, frame, stamp_ns)

    def boat(self, stamp_ns: int, ahead_s: float = 0.0) -> Pose:
        """Where the boat was, or will be. An IMU gives the roll and pitch that the pose lacks."""
        base, trajectory, motion = self.settings.base_frame, self.trajectory, self.motion
        if trajectory.last is None:
            return self.transforms.pose(self.settings.fixed_frame, base, stamp_ns)
        pose = trajectory.at(
            stamp_ns, ahead_s, motion if motion and self._is_in_boats_axes(motion) else None
        )
        if self._tilts.last and self._lacks_tilt:
            with suppress(MissingTransformError):
                tilt = self._tilts.at(stamp_ns, ahead_s).facing(pose.yaw_rad)
                pose = Pose(pose.position, tilt.rotation)
        return Pose(pose.position + trajectory.leapt_m, pose.rotation)

    def velocity_mps(self, now_ns: int) -> np.ndarray:
        """x and y, over the last few seconds. NaN where that is unknown, as after a dropout."""
        if (last := self.trajectory.last) is None:
            return np.full(2, 0.0 if self.places(self.settings.base_frame) else np.nan)
        if now_ns - last.stamp_ns > RECKONED_NS:
            return np.full(2, np.nan)
        measured_mps = self.velocities.measured_mps(now_ns)
        return self.trajectory.velocity_mps if measured_mps is None else measured_mps

    def sea_level_m(self, stamp_ns: int) -> float:
        return self.boat(stamp_ns).position[2] + self.settings.waterline_m

    def findings(self) -> list[Finding]:
        found = self.heading.findings() or self.earth.findings()
        found += [
            Finding(ours, f"there is no frame {ours}, so {theirs} is used instead", Level.NOTE)
            for ours, theirs in self.frames.aliases.items()
        ]
        if self._has_no_heading:
            text = "imu's orientation is unset, so north, latitudes and longitudes are unknown"
            found.append(Finding("north", text))
        fix = self.latest.get((Fix, True))
        if isinstance(fix, Fix) and isinstance(other := self.rival(fix), Fix):
            apart_m = np.hypot(*east_north_m(fix, other.location_deg))
            text = f"the fixes from NMEA are {apart_m:.0f} m from gps/fix, so gps/fix is used"
            if apart_m > _APART_M:
                found.append(Finding("fixes", text))
        return found

    @property
    def _lacks_tilt(self) -> bool:
        last = self.trajectory.last
        is_level = last is not None and not last.pose.rotation[2, :2].round(6).any()
        return is_level or self.trajectory.interval_ns > _SLOW_NS

    def _is_vouched(self, stamp_ns: int) -> bool:
        """Whether another source confirms the yaw: an NMEA heading, or a twist that shows the boat
        crabbing."""
        has_twist = self.motion is not None and not self.motion.is_mended
        says_so = has_twist and self.velocities.measured_mps(stamp_ns) is not None
        return says_so or (Attitude, True) in self.latest

    def _is_in_boats_axes(self, motion: Motion) -> bool:
        base = self.settings.base_frame
        return motion.base_frame == base or not self.transforms.joined(base, motion.base_frame)

    @property
    def _has_no_heading(self) -> bool:
        """The pose has its heading from an unset orientation, and the course has not borne it out."""
        imu, last = self.latest.get((Attitude, False)), self.trajectory.last
        is_unset = isinstance(imu, Attitude) and imu.is_unset and not self.rival(imu)
        return bool(is_unset and last and last.pose.yaw_rad == 0 and not self.heading.agrees)

    def _add_reading(self, reading: Fix | Attitude) -> None:
        """If both sources are live, ROS is preferred for its fixes' stamps, and NMEA for its true heading."""
        from_nmea = reading.frame_id == NMEA_FRAME
        self.latest[type(reading), from_nmea] = reading
        if isinstance(reading, Attitude):
            if reading.is_unset:
                return
            if not from_nmea and self._lacks_tilt:
                boat = Pose(rotation=reading.rotation @ self.on_boat(reading).rotation.T)
                self._tilts.add(reading.stamp_ns, boat.facing(0))
        is_preferred = from_nmea if isinstance(reading, Attitude) else not from_nmea
        if is_preferred or not self.rival(reading):
            self._unused[type(reading)].append(reading)

    def _follow(self, link: Transform) -> None:
        if not self.frames.moves_boat(link):
            return
        names, trajectory, heading = self.settings, self.trajectory, self.heading
        pose = self.transforms.pose(names.fixed_frame, names.base_frame, link.stamp_ns, RECKONED_NS)
        is_sample = trajectory.add(link.stamp_ns, self._yaw_corrected(pose))
        if is_sample and link.stamp_ns - trajectory.samples[0][0] > RECKONED_NS:
            first, middle = (trajectory.samples[i][1] for i in (0, len(trajectory.samples) // 2))
            if abs(wrap(self._yaw_corrected(pose).yaw_rad - first.yaw_rad)) < _STEADY_RAD:
                was_compass = heading.is_compass
                heading.add(
                    self._yaw_corrected(middle).yaw_rad,
                    trajectory.velocity_mps,
                    trajectory.error_mps,
                    self._is_vouched(link.stamp_ns),
                )
                if heading.is_compass != was_compass:
                    trajectory.clear()
                    trajectory.add(link.stamp_ns, self._yaw_corrected(pose))

    def _yaw_corrected(self, pose: Pose) -> Pose:
        """Convert a compass heading that was published as a yaw. The conversion is its own inverse."""
        return pose.facing(mirrored(pose.yaw_rad)) if self.heading.is_compass else pose
