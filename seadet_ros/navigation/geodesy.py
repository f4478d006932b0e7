"""Ties the fixed frame to the Earth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymap3d

from seadet_ros.navigation.transforms import Pose, along_and_across


@dataclass(frozen=True)
class Fix:
    stamp_ns: int
    frame_id: str
    latitude_deg: float
    longitude_deg: float


@dataclass(frozen=True)
class Attitude:
    """A frame's rotation from east, north and up, as an IMU reports it."""

    stamp_ns: int
    frame_id: str
    rotation: np.ndarray


class Georeference:
    """Until an attitude says otherwise, the fixed frame's x is east and its y north."""

    def __init__(self) -> None:
        self._anchor: tuple[Fix, np.ndarray] | None = None
        self._turn_rad = 0.0

    def add(self, reading: Fix | Attitude, sensor: Pose) -> None:
        if isinstance(reading, Fix):
            self._anchor = reading, sensor.position[:2]
        else:
            self._turn_rad = Pose(rotation=reading.rotation @ sensor.rotation.T).yaw_rad

    def bearing_deg(self, vectors: np.ndarray) -> Any:
        """Of vectors (..., 2), clockwise from true north."""
        return (
            90 - np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0]) + self._turn_rad)
        ) % 360

    def east_north(self, vectors: np.ndarray) -> np.ndarray:
        """Vectors (..., 2) of the fixed frame."""
        return vectors @ along_and_across(self._turn_rad)

    def locate(self, position: np.ndarray) -> tuple[float, float] | None:
        """Latitude and longitude, once there has been a fix."""
        return self.locate_all(position[None, :2])[0]

    def locate_all(self, positions: np.ndarray) -> Sequence[tuple[float, float] | None]:
        if self._anchor is None or not len(positions):
            return [None] * len(positions)
        fix, origin = self._anchor
        east, north = self.east_north(positions - origin).T
        latitudes, longitudes, _ = pymap3d.enu2geodetic(
            east, north, 0 * east, fix.latitude_deg, fix.longitude_deg, 0
        )
        return list(zip(np.ravel(latitudes).tolist(), np.ravel(longitudes).tolist(), strict=True))
