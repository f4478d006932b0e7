"""A pan-tilt-zoom pod: its geometry, and the command that puts a track in its picture.

Pan is positive to the left and tilt is positive down, as REP-103 has it.
"""

from dataclasses import dataclass

import numpy as np

from seadet_ros.cueing.identity import Identity
from seadet_ros.cueing.sightlines import Sightline, angles, direction
from seadet_ros.errors import InputError
from seadet_ros.frames import OPTICAL, Pose, wrap
from seadet_ros.settings import Settings, setting


@dataclass(frozen=True)
class PodSettings(Settings):
    pan_joint: str = setting("pan", "The joint's name, in commands and joint states.")
    tilt_joint: str = setting("tilt", "The joint's name, in commands and joint states.")
    continuous_pan: bool = setting(False, "True if pan has no limits. It then turns the short way.")
    pan_min_deg: float = setting(-180.0, "The limit to starboard.", "deg", (-720, 720))
    pan_max_deg: float = setting(180.0, "The limit to port.", "deg", (-720, 720))
    tilt_min_deg: float = setting(-45.0, "The limit upwards.", "deg", (-90, 90))
    tilt_max_deg: float = setting(45.0, "The limit downwards.", "deg", (-90, 90))
    widest_deg: float = setting(60.0, "The horizontal field of view at zoom 1.", "deg", (1, 170))
    max_zoom: float = setting(30.0, "The largest zoom factor.", "", (1, 1000))
    lag_s: float = setting(0.15, "From a command to the pod's response.", "s", (0, 2))
    pointing_error_deg: float = setting(
        0.7, "The spread of boresight and attitude errors together.", "deg", (0.01, 20)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for axis in ("pan", "tilt"):
            if getattr(self, f"{axis}_min_deg") > getattr(self, f"{axis}_max_deg"):
                raise InputError(f"{axis}_min_deg is more than {axis}_max_deg")


@dataclass(frozen=True)
class Joints:
    stamp_ns: int
    positions_rad: dict[str, float]


@dataclass(frozen=True)
class PodCommand:
    joints: Joints
    """Pan, then tilt."""
    zoom: float
    track_id: int


def camera_in_pod(pan_rad: float, tilt_rad: float) -> Pose:
    """The optical frame, in the frame of the pod's base."""
    return Pose.from_euler(pitch=tilt_rad, yaw=pan_rad) @ OPTICAL


def aim(
    settings: PodSettings, pod: Pose, angles_rad: np.ndarray, last_pan_rad: float
) -> tuple[float, float]:
    """Pan and tilt for this azimuth and elevation in the fixed frame, or as near as limits allow."""
    pan, elevation = angles(direction(*angles_rad) @ pod.rotation)
    tilt = np.clip(-elevation, *np.radians([settings.tilt_min_deg, settings.tilt_max_deg]))
    nearest = last_pan_rad + wrap(pan - last_pan_rad)
    if settings.continuous_pan:
        return float(nearest), float(tilt)
    turns = nearest + 2 * np.pi * np.array([0, -1, 1])
    reached = turns.clip(*np.radians([settings.pan_min_deg, settings.pan_max_deg]))
    return float(reached[np.abs(reached - turns).argmin()]), float(tilt)


def zoom_for(settings: PodSettings, line: Sightline, identity: Identity, in_sight: bool) -> float:
    """No tighter than the doubt about where the target is; once in sight, than its size allows."""
    if in_sight:
        field_rad = max(
            5 * identity.size_m / line.range_m, 6 * np.radians(settings.pointing_error_deg)
        )
    else:
        field_rad = 2 * 2.5 * max(line.spread_rad[0], line.spread_rad[1] * 16 / 9)
    factor = np.tan(np.radians(settings.widest_deg) / 2) / np.tan(min(field_rad, 3.0) / 2)
    return float(np.clip(factor, 1, settings.max_zoom))
