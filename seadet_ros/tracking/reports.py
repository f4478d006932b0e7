"""What cueing tells the rest of the boat."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.findings import Level
from seadet_ros.navigation.transforms import Pose

SMALLEST_M = 1.0
"""The length and width of a track that no sensor has sized."""


class AisIdentity(NamedTuple):
    mmsi: int
    name: str = ""
    ship_type: int = 0
    """The code of ITU-R M.1371, such as 70 for a cargo ship. 0 if it has not been heard."""
    not_on_radar: bool = False
    """True if the radar repeatedly sees nothing where AIS puts it."""


class TrackReport(NamedTuple):
    id: int
    name: str
    """Its class, or "unknown" until the camera or AIS has named it."""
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
    """The direction of its long axis, in the fixed frame."""
    sources: str = ""
    """The kinds of sensor that have seen it lately, such as "radar+ais"."""
    ais: AisIdentity | None = None


@dataclass(frozen=True)
class Tracks:
    stamp_ns: int
    frame_id: str
    tracks: list[TrackReport]
    boat: Pose | None = None
    view: tuple[Pose, float] | None = None
    """The camera's optical frame, and its horizontal field of view in radians."""
    boat_velocity_mps: np.ndarray | None = None
    alerted: dict[int, Level] = field(default_factory=dict)
    """The highest alert level of each track that has an alert, by id. Sensor alerts are under id 0."""


@dataclass(frozen=True)
class DistantTracks(Tracks):
    """Some of the AIS vessels beyond `nearest_ais_tracks`. They are reported in rotation."""


@dataclass(frozen=True)
class TrackBoxes(Boxes):
    """The boxes of one frame that belong to tracks, each with its track's id."""
