"""A boat that passes a moored buoy, as readings that a test can spoil before the stages get them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pymap3d
from making import SECOND, START

from seadet_ros.findings import Finding
from seadet_ros.navigation.geodesy import Attitude, Fix
from seadet_ros.navigation.transforms import Motion, Pose, Transform
from seadet_ros.pod.model import PodCommand
from seadet_ros.settings.parameters import Parameters
from seadet_ros.tracking.measurements import Measurement, Measurements
from seadet_ros.tracking.obstacles import Obstacles
from seadet_ros.tracking.reports import Tracks
from seadet_ros.trials.offline import Pipeline

BUOY = np.array([300.0, 900.0, 0.0])
ORIGIN_DEG = (50.0, -4.5)
BUOY_DEG = pymap3d.enu2geodetic(*BUOY, *ORIGIN_DEG, 0)[:2]
MOUNTS = {"radar_mount": (0, 0, 3, 0, 0, 0), "pod_mount": (0, 0, 3, 0, 0, 0)}


@dataclass
class Passage:
    """Each source named in `sources` reports ten times a second, and the radar twice."""

    sources: str = "tf odom imu fix radar"
    yaw_deg: float = 60.0
    turn_deg_per_s: float = 0.0
    speed_mps: float = 5.0
    roll_deg: float = 0.0

    def pose(self, time_s):
        yaw, turn = np.radians([self.yaw_deg, self.turn_deg_per_s])
        chord_m = self.speed_mps * time_s * np.sinc(turn * time_s / 2 / np.pi)
        place = chord_m * np.exp(1j * (yaw + turn * time_s / 2))
        roll = np.radians(self.roll_deg) * np.sin(time_s)
        return Pose.from_euler((place.real, place.imag, 0), roll=roll, yaw=yaw + turn * time_s)

    def readings(self, step, stamp_ns):
        pose = self.pose(step / 10)
        rates = np.array([0, 0, np.radians(self.turn_deg_per_s)])
        level = Pose.from_euler(pose.position, yaw=pose.yaw_rad)
        plot = Measurement(level.inverse().apply(BUOY)[:2], 25 * np.eye(2), 5.0)
        made = {
            "tf": Transform(stamp_ns, "odom", "base_link", pose),
            "odom": Motion(
                stamp_ns, "odom", "base_link", pose, np.array([self.speed_mps, 0, 0]), rates
            ),
            "imu": Attitude(stamp_ns, "base_link", pose.rotation),
            "fix": Fix(stamp_ns, "gps", *pymap3d.enu2geodetic(*pose.position, *ORIGIN_DEG, 0)[:2]),
            "radar": None if step % 5 else Measurements(stamp_ns, "radar_link", [plot]),
        }
        return {name: made[name] for name in self.sources.split() if made[name]}

    def steps(self, seconds, start_ns=START, **spoilers):
        """A spoiler takes a reading and its time, and gives a reading, a list of them, or None."""
        for step in range(round(10 * seconds) + 1):
            now_ns, readings = start_ns + step * SECOND // 10, []
            for name, reading in self.readings(step, now_ns).items():
                spoilt = spoilers.get(name, lambda same, _: same)(reading, step / 10)
                readings += spoilt if isinstance(spoilt, list) else [spoilt] * (spoilt is not None)
            yield now_ns, readings

    def sail(self, seconds, settings=(), **spoilers):
        return Log.of(self.steps(seconds, **spoilers), **MOUNTS | dict(settings))


@dataclass
class Log:
    pipeline: Pipeline
    outputs: list = field(default_factory=list)

    @classmethod
    def of(cls, steps, **settings):
        parameters = Parameters()
        parameters.set(settings)
        log = cls(Pipeline(parameters, []))
        log.outputs = [((ns - START) / SECOND, value) for ns, value, _ in log.pipeline.run(steps)]
        return log

    def all(self, kind, since_s=0.0, until_s=np.inf):
        return [v for time_s, v in self.outputs if type(v) is kind and since_s <= time_s <= until_s]

    def tracks(self, *span_s):
        return [track for found in self.all(Tracks, *span_s) for track in found.tracks]

    @property
    def last(self):
        (track,) = self.all(Tracks)[-1].tracks
        return track

    @property
    def ids(self):
        return {track.id for track in self.tracks()}

    @property
    def said(self):
        return "\n".join(finding.headline for finding in self.all(Finding))

    @property
    def commands(self):
        return self.all(PodCommand)

    def obstacles(self, *span_s):
        return self.all(Obstacles, *span_s)

    @property
    def error_m(self):
        """Of the last track's latitude and longitude."""
        return np.hypot(*pymap3d.geodetic2enu(*self.last.location_deg, 0, *BUOY_DEG, 0)[:2])


def changed(reading, **fields):
    return reading._replace(**fields) if isinstance(reading, tuple) else replace(reading, **fields)


def ahead(seconds, since_s=0.0, until_s=np.inf):
    """A spoiler of stamps."""

    def spoil(reading, time_s):
        off_ns = round(seconds * SECOND) * (since_s <= time_s < until_s)
        return changed(reading, stamp_ns=reading.stamp_ns + off_ns)

    return spoil


def silent(since_s, until_s=np.inf):
    return lambda reading, time_s: None if since_s <= time_s < until_s else reading


def turned(yaw_of):
    """A spoiler that gives a pose or an attitude the yaw that this makes of its own, in degrees."""

    def spoil(reading, _):
        pose = Pose(rotation=reading.rotation) if isinstance(reading, Attitude) else reading.pose
        pose = pose.facing(np.radians(yaw_of(np.degrees(pose.yaw_rad))))
        if isinstance(reading, Attitude):
            return changed(reading, rotation=pose.rotation)
        return changed(reading, pose=pose)

    return spoil
