"""Ties the fixed frame to the Earth."""

from cmath import phase
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymap3d

from seadet_ros.findings import Finding
from seadet_ros.navigation.heading import mirrored
from seadet_ros.navigation.transforms import SECOND_NS, Pose, along_and_across, wrap

NMEA_FRAME = "nmea"
"""The frame_id of fixes and headings that come from NMEA sentences."""
_VARIATION_RAD = np.radians(25)
"""The most that magnetic north is from true, outside the polar seas."""
_AGREEING_RAD = np.radians(3)
_ATTITUDE_SHARE = 0.1
_LEG_M, _LEG_FADE, _LONGEST_LEG_NS = 15.0, 0.9, 60 * SECOND_NS
_FIX_ERROR_M, _DRIFT_RAD = 4.0, np.radians(1.5)
"""The most by which a leg's direction may differ between the fixes and a frame that agrees with them."""


@dataclass(frozen=True)
class Fix:
    stamp_ns: int
    frame_id: str
    latitude_deg: float
    longitude_deg: float

    @property
    def location_deg(self) -> tuple[float, float]:
        return self.latitude_deg, self.longitude_deg


@dataclass(frozen=True)
class Attitude:
    """A frame's rotation from east, north and up, as an IMU reports it."""

    stamp_ns: int
    frame_id: str
    rotation: np.ndarray

    @property
    def is_unset(self) -> bool:
        """A driver with no orientation to give may leave the message's default, which is level and east."""
        return self.frame_id != NMEA_FRAME and np.array_equal(self.rotation, np.eye(3))


@dataclass(frozen=True)
class GroundVelocity:
    stamp_ns: int
    frame_id: str
    east_north_mps: np.ndarray


def east_north_m(fix: Fix, origin_deg: Sequence[float]) -> np.ndarray:
    return np.array(pymap3d.geodetic2enu(*fix.location_deg, 0, *origin_deg, 0)[:2])


class Georeference:
    """Where north lies in the fixed frame, and where the frame lies on the Earth.

    REP-105 has x east, but odometry may start from any heading. The fixes tell best, once the boat
    has moved. Until then an attitude is believed if it is further off than a magnetic one could be.
    """

    def __init__(self) -> None:
        self.is_known = True
        self._anchor: tuple[Fix, np.ndarray] | None = None
        self._mark: tuple[Fix, np.ndarray] | None = None
        """The start of the leg that is being compared."""
        self._legs, self._attitudes = 0j, 0j
        """Fading sums, whose angles are the turn from the frame to east and north."""
        self._is_mirrored = False
        self.turn_rad = 0.0

    def add(self, reading: Fix | Attitude, sensor: Pose) -> None:
        if isinstance(reading, Fix):
            self._anchor = reading, sensor.position[:2]
            self._add_leg(*self._anchor)
        else:
            turn_rad = Pose(rotation=reading.rotation @ sensor.rotation.T).yaw_rad
            share = _ATTITUDE_SHARE if self._attitudes else 1
            self._attitudes += share * (np.exp(1j * turn_rad) - self._attitudes)
            given_rad = Pose(rotation=reading.rotation).yaw_rad
            off_rad = wrap(mirrored(given_rad) - sensor.yaw_rad)
            # A yaw of 0 is rather that of odometry which began from the boat's heading.
            self._is_mirrored = abs(off_rad) < _AGREEING_RAD < abs(sensor.yaw_rad)
        self.turn_rad = self._best_turn_rad()

    def findings(self) -> list[Finding]:
        off_rad = abs(wrap(phase(self._attitudes) - self.turn_rad)) if self._attitudes else 0
        if off_rad < _AGREEING_RAD:
            return []
        why = "it may be magnetic" if off_rad < _VARIATION_RAD else "check its mounting"
        why = "it gives a compass heading as its yaw" if self._is_mirrored else why
        text = f"the attitude's heading is {np.degrees(off_rad):.0f} degrees from the pose's"
        return [Finding("attitude", f"{text}, and is not used: {why}")]

    def _add_leg(self, fix: Fix, position: np.ndarray) -> None:
        start, there = self._mark = self._mark or (fix, position)
        leg_m = complex(*(position - there))
        if abs(leg_m) > _LEG_M:
            sailed_m = complex(*east_north_m(fix, start.location_deg))
            if 0.8 < abs(sailed_m / leg_m) < 1.25:  # Or else one of them has stepped.
                self._legs = _LEG_FADE * self._legs + sailed_m * abs(leg_m) / leg_m
        if abs(leg_m) > _LEG_M or not 0 <= fix.stamp_ns - start.stamp_ns < _LONGEST_LEG_NS:
            self._mark = fix, position

    def _best_turn_rad(self) -> float:
        turns_rad = [0.0]
        if abs(self._attitudes) > 0.95:  # It follows the boat's turns.
            first = abs(phase(self._attitudes)) > _VARIATION_RAD and not self._is_mirrored
            turns_rad.insert(0 if first else 1, phase(self._attitudes))
        if not self._legs:
            return turns_rad[0]
        sailed_rad, tolerance_rad = phase(self._legs), _FIX_ERROR_M / abs(self._legs) + _DRIFT_RAD
        return next((t for t in turns_rad if abs(wrap(t - sailed_rad)) < tolerance_rad), sailed_rad)

    def bearing_deg(self, vectors: np.ndarray) -> Any:
        """The bearings of vectors (..., 2), clockwise from true north. NaN while north is unknown."""
        turn_rad = self.turn_rad if self.is_known else np.nan
        return (90 - np.degrees(np.arctan2(vectors[..., 1], vectors[..., 0]) + turn_rad)) % 360

    def east_north(self, vectors: np.ndarray) -> np.ndarray:
        """Convert vectors (..., 2) from the fixed frame to east and north."""
        return vectors @ along_and_across(self.turn_rad)

    def in_frame(self, east_north: np.ndarray) -> np.ndarray:
        return east_north @ along_and_across(-self.turn_rad)

    @property
    def is_placed(self) -> bool:
        return self._anchor is not None and self.is_known

    def place_all(self, locations_deg: np.ndarray) -> np.ndarray:
        """Latitudes and longitudes (n, 2) in the fixed frame. NaN until there has been a fix."""
        if self._anchor is None or not len(locations_deg):
            return locations_deg * np.nan
        fix, origin = self._anchor
        east, north, _ = pymap3d.geodetic2enu(
            *locations_deg.T, 0 * locations_deg[:, 0], *fix.location_deg, 0
        )
        return origin + self.in_frame(np.c_[east, north])

    def locate(self, position: np.ndarray) -> tuple[float, float] | None:
        """Latitude and longitude, once there has been a fix."""
        return self.locate_all(position[None, :2])[0]

    def locate_all(self, positions: np.ndarray) -> Sequence[tuple[float, float] | None]:
        if self._anchor is None or not (self.is_known and len(positions)):
            return [None] * len(positions)
        fix, origin = self._anchor
        east, north = self.east_north(positions - origin).T
        latitudes, longitudes, _ = pymap3d.enu2geodetic(
            east, north, 0 * east, fix.latitude_deg, fix.longitude_deg, 0
        )
        return list(zip(np.ravel(latitudes).tolist(), np.ravel(longitudes).tolist(), strict=True))
