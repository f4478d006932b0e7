"""What cueing tells the rest of the boat."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.navigation.transforms import Pose

SMALLEST_M = 1.0
"""The length and width of a track that no sensor has sized."""


class TrackReport(NamedTuple):
    id: int
    name: str
    """Its class, or "unknown" until the camera has confirmed it."""
    confidence: float
    position: np.ndarray
    """x, y and z in the fixed frame."""
    velocity_mps: np.ndarray
    """x and y."""
    covariance: np.ndarray
    """(4, 4): of x, y and their rates."""
    length_m: float
    location_deg: tuple[float, float] | None = None
    """Latitude and longitude."""
    cpa_m: float = np.nan
    tcpa_s: float = np.nan
    """How near it will come, and how soon. NaN where that is unknown."""
    ranged: bool = True
    """False while only the camera has seen it, and its range is a guess."""
    width_m: float = SMALLEST_M
    yaw_rad: float = 0.0
    """Of its length, in the fixed frame."""


@dataclass(frozen=True)
class Tracks:
    stamp_ns: int
    frame_id: str
    tracks: list[TrackReport]
    boat: Pose | None = None
    view: tuple[Pose, float] | None = None
    """The camera's optical frame, and its horizontal field of view in radians."""


@dataclass(frozen=True)
class TrackBoxes(Boxes):
    """The boxes of one frame that belong to tracks, each with its track's id."""
