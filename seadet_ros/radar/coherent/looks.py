"""One window's cells, as places on the water."""

from dataclasses import dataclass

import numpy as np

from seadet_ros.navigation.transforms import Pose
from seadet_ros.radar.coherent.encoder import Tiles

_NARROWEST_RAD = 1e-3
"""A beam that is said to have no width still covers its own line."""


@dataclass(frozen=True)
class Look:
    """Where the beam lay during one window.

    Places are complex, x + iy, in metres in the fixed frame.
    """

    stamp_ns: int
    duration_s: float
    origin: complex
    azimuth_rad: float
    width_rad: float
    ranges_m: np.ndarray
    cell_m: float

    @classmethod
    def of(cls, tiles: Tiles, antenna: Pose, lone_cell_m: float) -> "Look":
        beam, cells = tiles.beam, len(tiles.images)
        return cls(
            beam.stamp_ns,
            tiles.duration_s,
            complex(*antenna.position[:2]),
            antenna.yaw_rad + beam.bearing_rad,
            max(beam.width_rad, _NARROWEST_RAD),
            beam.ranges_m(cells),
            beam.cell_m(cells, lone_cell_m),
        )

    def places(self, ranges_m: np.ndarray) -> np.ndarray:
        return self.origin + ranges_m * np.exp(1j * self.azimuth_rad)

    def covers(self, places: np.ndarray) -> np.ndarray:
        """Whether each place lies in the beam, at any range."""
        ahead = (places - self.origin) * np.exp(-1j * self.azimuth_rad)
        return np.abs(np.angle(ahead)) <= self.width_rad / 2
