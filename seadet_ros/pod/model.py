"""A pan-tilt-zoom pod: its geometry, and the joint angles that point it.

Pan is positive to the left and tilt is positive down, as REP-103 has it.
"""

from dataclasses import dataclass

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import OPTICAL, Pose, in_arc, wrap
from seadet_ros.pod.conventions import DriverSettings, Joints
from seadet_ros.settings.declaring import Settings, group, grouped, setting
from seadet_ros.tracking.bearings import angles

_OVERRUN_RAD = np.radians(2)
"""A target this little past a joint limit is still in view, so the pod need not turn the long way round."""


@dataclass(frozen=True)
class PodSettings(Settings):
    driver: DriverSettings = group(DriverSettings)
    continuous_pan: bool = setting(
        False, "Set true if the pod can pan without limit. It then always turns the shorter way."
    )
    pan_min_deg: float = setting(
        -180.0, "The pan limit to the right. Pan is positive to the left.", "deg", (-720, 720)
    )
    pan_max_deg: float = setting(180.0, "The pan limit to the left.", "deg", (-720, 720))
    tilt_min_deg: float = setting(
        -45.0, "The upward tilt limit. Tilt is positive downwards.", "deg", (-90, 90)
    )
    tilt_max_deg: float = setting(45.0, "The downward tilt limit.", "deg", (-90, 90))
    blind_arcs_deg: tuple[float, ...] = setting(
        (),
        "Arcs in which the pod's view is blocked. Give two pan angles for each: its right edge, "
        "then its left edge.",
    )
    home_pan_deg: float = setting(
        0.0, "The pan at which the pod rests when there is no track.", "deg", (-720, 720)
    )
    home_tilt_deg: float = setting(
        0.0, "The tilt at which the pod rests when there is no track.", "deg", (-90, 90)
    )
    slew_deg_per_s: float = setting(
        60.0, "The fastest rate at which each joint can turn.", "deg/s", (1, 2000)
    )
    widest_deg: float = setting(60.0, "The horizontal field of view at zoom 1.", "deg", (1, 170))
    max_zoom: float = setting(30.0, "The largest zoom factor.", "", (1, 1000))
    zoom_s: float = setting(
        1.4, "The time that the camera takes to zoom from 1 to max_zoom.", "s", (0.01, 60)
    )
    open_loop: bool = setting(
        False,
        "Set true if no pod receives the commands, so that it is not a fault when nothing follows "
        "them. This is assumed for a bag.",
    )
    lag_s: float = setting(
        0.15,
        "The delay between a command and the pod's response. It is a first estimate, which is "
        "refined from the joint states.",
        "s",
        (0, 2),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        grouped(self.blind_arcs_deg, 2, "blind_arcs_deg")
        for axis in ("pan", "tilt"):
            if getattr(self, f"{axis}_min_deg") > getattr(self, f"{axis}_max_deg"):
                raise InputError(f"{axis}_min_deg is more than {axis}_max_deg")

    @property
    def home_rad(self) -> np.ndarray:
        return np.radians([self.home_pan_deg, self.home_tilt_deg])


@dataclass(frozen=True)
class PodCommand:
    joints: Joints
    """Pan, then tilt."""
    zoom: float
    track_id: int
    """0 for a look at a plot that is not yet a track, and on the way home."""


def camera_in_pod(pan_rad: float, tilt_rad: float) -> Pose:
    """The optical frame, in the frame of the pod's base."""
    return Pose.from_euler(pitch=tilt_rad, yaw=pan_rad) @ OPTICAL


def joints_of(camera: Pose) -> np.ndarray:
    """The pan and tilt of an optical frame, in the frame of the pod's base."""
    return angles(camera.rotation[:, 2]) * (1, -1)


def askew(pan_rad: float, tilt_rad: float) -> Pose:
    """A boresight error: the pose, in the reported optical frame, of a camera that looks this far left
    and down."""
    return OPTICAL.inverse() @ camera_in_pod(pan_rad, tilt_rad)


def joints_towards(pod: Pose, directions: np.ndarray, boresight_rad: np.ndarray) -> np.ndarray:
    """Pan and tilt (n, 2) for directions (n, 3) in the fixed frame, whatever the limits."""
    return angles(directions @ pod.rotation) * (1, -1) - boresight_rad


def within_limits(
    settings: PodSettings, wanted_rad: np.ndarray, last_pan_rad: float
) -> tuple[np.ndarray, np.ndarray]:
    """The nearest pan and tilt (n, 2) that are allowed, and whether each sees what was wanted."""
    pans, tilts = wanted_rad.T
    pans = last_pan_rad + wrap(pans - last_pan_rad)
    clear = np.ones(len(pans), bool)
    for start, end in grouped(settings.blind_arcs_deg, 2, "blind_arcs_deg"):
        blind = in_arc(np.degrees(pans), start, end)
        back = -np.radians((np.degrees(pans) - start) % 360)
        on = np.radians((end - np.degrees(pans)) % 360)
        pans, clear = pans + blind * np.where(-back < on, back, on), clear & ~blind
    if not settings.continuous_pan:
        turns = pans + 2 * np.pi * np.array([[0], [-1], [1]])
        reached = turns.clip(*np.radians([settings.pan_min_deg, settings.pan_max_deg]))
        short = np.maximum(np.abs(reached - turns) - _OVERRUN_RAD, 0)
        best = short.argmin(axis=0), np.arange(len(pans))
        pans, clear = reached[best], clear & (short[best] == 0)
    allowed = tilts.clip(*np.radians([settings.tilt_min_deg, settings.tilt_max_deg]))
    return np.array([pans, allowed]).T, clear & (np.abs(allowed - tilts) < 10 * _OVERRUN_RAD)
