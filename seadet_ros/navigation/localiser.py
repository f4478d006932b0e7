"""The one place where own ship's pose is worked out, for a boat that publishes none on TF."""

from collections import deque

import numpy as np
import pymap3d

from seadet_ros.navigation.geodesy import Attitude, Fix
from seadet_ros.navigation.own_ship import OwnShip, OwnShipInput
from seadet_ros.navigation.transforms import SECOND_NS, Pose, Transform

_FIX_LASTS_S = 3.0
_GRACE_NS = 2 * SECOND_NS
"""TF is given so long to be heard, so that a boat that does publish its pose never gets a second."""


class Localiser:
    """The pose comes from TF; else from odometry; else from fixes and attitude.

    It is then east and north of `origin_deg`, which is the first fix unless one is given.
    """

    def __init__(self, own_ship: OwnShip) -> None:
        self._own_ship = own_ship
        self.origin_deg: tuple[float, float] | None = None
        self._fix: Fix | None = None
        self._place, self._velocity_mps = np.zeros(3), np.zeros(3)
        self._first_ns: int | None = None
        self._sent: deque[Transform] = deque(maxlen=1000)

    def add(self, value: OwnShipInput) -> Transform | None:
        """Returns a transform to broadcast."""
        if isinstance(value, Transform) and self._is_echo(value):
            return None
        link = self._own_ship.add(value)
        if isinstance(value, Fix):
            self._add_fix(value)
        elif isinstance(value, Attitude) and not self._own_ship.motion:
            link = self._reckon(value)
        if link is None:
            return None
        self._first_ns = self._first_ns or link.stamp_ns
        if abs(link.stamp_ns - self._first_ns) < _GRACE_NS:
            return None
        self._first_ns = -_GRACE_NS
        self._sent.append(link)
        return link

    def _is_echo(self, link: Transform) -> bool:
        """Each that was sent comes back once. Any more are from another publisher."""
        for index, sent in enumerate(self._sent):
            if sent[:3] == link[:3] and np.array_equal(sent.pose.position, link.pose.position):
                for _ in range(index + 1):
                    self._sent.popleft()
                return True
        return False

    def _add_fix(self, fix: Fix) -> None:
        self.origin_deg = self.origin_deg or (fix.latitude_deg, fix.longitude_deg)
        east, north, _ = pymap3d.geodetic2enu(
            fix.latitude_deg, fix.longitude_deg, 0, *self.origin_deg, 0
        )
        place = np.array([east, north, 0])
        seconds = (fix.stamp_ns - self._fix.stamp_ns) / SECOND_NS if self._fix else 0
        if 0 < seconds < _FIX_LASTS_S:
            change_mps = (place - self._place) / seconds - self._velocity_mps
            self._velocity_mps = self._velocity_mps + min(seconds, 1) * change_mps
        self._place, self._fix = place, fix

    def _reckon(self, attitude: Attitude) -> Transform | None:
        own_ship, fix = self._own_ship, self._fix
        if (
            fix is None
            or abs(seconds := (attitude.stamp_ns - fix.stamp_ns) / SECOND_NS) >= _FIX_LASTS_S
        ):
            return None
        rotation = attitude.rotation @ own_ship.on_boat(attitude).rotation.T
        antenna = self._place + self._velocity_mps * seconds
        place = (antenna - rotation @ own_ship.on_boat(fix).position) * (1, 1, 0)
        return own_ship.stand_in(
            attitude.stamp_ns, own_ship.settings.base_frame, Pose(place, rotation)
        )
