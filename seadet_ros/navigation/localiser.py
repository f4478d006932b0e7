"""The one place where own ship's pose is worked out, for a boat that publishes none on TF."""

from cmath import phase
from collections import deque
from collections.abc import Sequence

import numpy as np

from seadet_ros.findings import Finding
from seadet_ros.navigation.geodesy import NMEA_FRAME, Attitude, Fix, east_north_m
from seadet_ros.navigation.own_ship import OwnShip, OwnShipInput
from seadet_ros.navigation.trajectory import Trajectory
from seadet_ros.navigation.transforms import SECOND_NS, Pose, Transform

_FIX_LASTS_S = 3.0
_GRACE_NS = 2 * SECOND_NS
"""Wait this long before broadcasting, so that a boat that does publish its pose never gets a second one."""
_FARTHEST_START_M = 20_000.0
"""An earlier run's origin is reused only within this distance. Further away, its north is not the local
one."""
_AGREEING_RAD = np.radians(3)


class Localiser:
    """The pose comes from TF; else from odometry; else from fixes and attitude.

    It is then east and north of `origin_deg`, which is the first fix unless one is given.
    """

    def __init__(self, own_ship: OwnShip) -> None:
        self._own_ship = own_ship
        self.origin_deg: Sequence[float] | None = None
        self._fixes = Trajectory("origin", "antenna")
        self._fix = Fix(0, "", 0.0, 0.0)
        self._imu_error = 0j
        """A fading sum, whose angle is the turn from the IMU's heading to NMEA's true one."""
        self._first_ns: int | None = None
        self._sent: deque[Transform] = deque(maxlen=1000)

    def add(self, value: OwnShipInput) -> list[Transform]:
        """Returns the transforms to broadcast."""
        if isinstance(value, Transform) and self._is_echo(value):
            return []
        own_ship = self._own_ship
        link = own_ship.add(value)
        if isinstance(value, Fix):
            self._add_fix(value)
        elif isinstance(value, Attitude) and not (own_ship.motion or own_ship.frames.on_tf):
            link = self._reckon(value)
        aliases = own_ship.frames.aliases
        if not (
            link or (aliases and isinstance(value, Transform) and own_ship.frames.moves_boat(value))
        ):
            return []
        self._first_ns = self._first_ns or value.stamp_ns
        if abs(value.stamp_ns - self._first_ns) < _GRACE_NS:
            return []
        self._first_ns = -_GRACE_NS  # The wait is over for good, even if time jumps back.
        links = [
            Transform(value.stamp_ns, theirs, ours, Pose()) for ours, theirs in aliases.items()
        ]
        if link:
            links.append(link)
        self._sent += links
        return links

    def findings(self) -> list[Finding]:
        off_rad = abs(phase(self._imu_error))
        text = f"imu's heading is {np.degrees(off_rad):.0f} degrees from NMEA's, so NMEA's is used"
        return [Finding("imu heading", text)] if off_rad > _AGREEING_RAD else []

    def _is_echo(self, link: Transform) -> bool:
        """Whether this is our own broadcast. Each comes back once, so any further copy is another
        publisher's."""
        for index, sent in enumerate(self._sent):
            if sent[:3] == link[:3] and np.array_equal(sent.pose.position, link.pose.position):
                for _ in range(index + 1):
                    self._sent.popleft()
                return True
        return False

    def _add_fix(self, fix: Fix) -> None:
        own_ship = self._own_ship
        if own_ship.frames.on_tf or (fix.frame_id == NMEA_FRAME and own_ship.rival(fix)):
            return
        place_m = east_north_m(fix, self.origin_deg or fix.location_deg)
        if not self.origin_deg or (not self._fixes.last and np.hypot(*place_m) > _FARTHEST_START_M):
            self.origin_deg, place_m = fix.location_deg, np.zeros(2)
        self._fix = fix
        self._fixes.add(fix.stamp_ns, Pose(np.append(place_m, 0)))

    def _reckon(self, attitude: Attitude) -> Transform | None:
        own_ship, last = self._own_ship, self._fixes.last
        if (rotation := self._rotation(attitude)) is None or last is None:
            return None
        if abs(seconds := (attitude.stamp_ns - last.stamp_ns) / SECOND_NS) >= _FIX_LASTS_S:
            return None
        antenna = last.pose.position + self._fixes.leapt_m
        measured_mps = own_ship.velocities.measured_mps(attitude.stamp_ns)
        velocity_mps = self._fixes.velocity_mps if measured_mps is None else measured_mps
        antenna[:2] += np.nan_to_num(velocity_mps) * seconds
        place = (antenna - rotation @ own_ship.on_boat(self._fix).position) * (1, 1, 0)
        names = own_ship.settings
        pose = Pose(place, rotation)
        return own_ship.stand_in(attitude.stamp_ns, names.fixed_frame, names.base_frame, pose)

    def _rotation(self, attitude: Attitude) -> np.ndarray | None:
        """The boat's rotation. With both sources, the IMU gives the fast changes and NMEA gives north."""
        own_ship, rival = self._own_ship, self._own_ship.rival(attitude)
        imu, nmea = (rival, attitude) if attitude.frame_id == NMEA_FRAME else (attitude, rival)
        if not isinstance(imu, Attitude) or (nmea and imu.is_unset):
            return attitude.rotation if attitude is nmea else None
        boat = Pose(rotation=imu.rotation @ own_ship.on_boat(imu).rotation.T)
        if attitude is nmea:
            error = np.exp(1j * (Pose(rotation=attitude.rotation).yaw_rad - boat.yaw_rad))
            self._imu_error = 0.8 * self._imu_error + error
            return None
        return boat.facing(boat.yaw_rad + phase(self._imu_error)).rotation
