"""The boat's pose from its fixes and its attitude, for a boat with no odometry."""

import numpy as np
import pymap3d

from seadet_ros.cueing.geodesy import Fix
from seadet_ros.frames import SECOND_NS

_LASTS_S = 3.0


class DeadReckoning:
    """East and north of the first fix."""

    def __init__(self) -> None:
        self._origin: Fix | None = None
        self._place, self._velocity_mps, self._stamp_ns = np.zeros(3), np.zeros(3), 0

    def add(self, fix: Fix) -> None:
        origin = self._origin = self._origin or fix
        east, north, _ = pymap3d.geodetic2enu(
            fix.latitude_deg, fix.longitude_deg, 0, origin.latitude_deg, origin.longitude_deg, 0
        )
        place, seconds = np.array([east, north, 0]), (fix.stamp_ns - self._stamp_ns) / SECOND_NS
        if 0 < seconds < _LASTS_S:
            change_mps = (place - self._place) / seconds - self._velocity_mps
            self._velocity_mps = self._velocity_mps + min(seconds, 1) * change_mps
        self._place, self._stamp_ns = place, fix.stamp_ns

    def place(self, stamp_ns: int) -> np.ndarray | None:
        """Of the antenna. None without a recent fix."""
        seconds = (stamp_ns - self._stamp_ns) / SECOND_NS
        return (
            self._place + self._velocity_mps * seconds
            if self._origin and abs(seconds) < _LASTS_S
            else None
        )
