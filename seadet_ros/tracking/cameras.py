"""Each camera's settings, and what cueing remembers of it."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from seadet_ros.camera.lens import Lens, LensHistory, PictureSize
from seadet_ros.camera.stage import MOST_CAMERAS
from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.own_ship import mounted
from seadet_ros.navigation.transforms import OPTICAL, SECOND_NS, Pose, Transform
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.tracking.sightings import Sighting
from seadet_ros.tracking.tracks import Track

_SLEWING_RPS = np.radians(25)
"""Faster than this, a slight error in an image's stamp would give its boxes to the wrong tracks."""


@dataclass(frozen=True)
class CameraSettings(Settings):
    info_follows_zoom: bool = setting(
        True,
        "Set false if camera_info always describes zoom 1. Otherwise the pod camera's bounding "
        "boxes are used to detect this.",
    )
    rectified: bool = setting(
        False,
        "Set true if the images are rectified. This is assumed if the topic's name contains image_rect.",
    )
    body_frame: bool = setting(
        False,
        "Set true if the camera's frame has x forward instead of z. Such a frame is detected and "
        "corrected anyway, so this only silences the warning.",
    )
    pointing_error_deg: float = setting(
        0.7,
        "The standard deviation of the camera's pointing error, from boresight and attitude "
        "errors together.",
        "deg",
        (0.01, 20),
    )
    boresight_pan_deg: float = setting(
        0.0, "How far the camera really looks to the left of its reported pose.", "deg", (-20, 20)
    )
    boresight_tilt_deg: float = setting(
        0.0, "How far the camera really looks below its reported pose.", "deg", (-20, 20)
    )
    camera_delay_s: float = setting(
        0.0, "The delay between an image's exposure and its timestamp.", "s", (-2, 2)
    )

    @property
    def boresight_rad(self) -> np.ndarray:
        return np.radians([self.boresight_pan_deg, self.boresight_tilt_deg])

    @property
    def error_rad(self) -> float:
        return float(np.radians(self.pointing_error_deg))


@dataclass(frozen=True)
class OtherCameraSettings(CameraSettings):
    frame_id: str = setting("", "The frame_id of this camera's images.")
    mount: tuple[float, ...] = setting(
        (),
        "The camera's pose in base_frame, if it is not on TF: x, y and z in metres, then roll, "
        "pitch and yaw in degrees.",
    )
    on_pod: bool = setting(
        False, "Set true for a second camera on the pod, if its pose is not on TF."
    )
    field_deg: float = setting(
        60.0,
        "The horizontal field of view to assume if the camera has no calibration.",
        "deg",
        (1, 170),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        mounted(self.mount)

    def mounting(self, base_frame: str) -> list[Transform]:
        return [
            Transform(0, base_frame, self.frame_id, pose @ OPTICAL, True)
            for pose in mounted(self.mount)
        ]


class Camera:
    def __init__(self, settings: CameraSettings, assumed_rad: float) -> None:
        """`assumed_rad` is the horizontal field of view to use if it has no calibration."""
        self.settings, self.assumed_rad = settings, assumed_rad
        self.named = isinstance(settings, OtherCameraSettings)
        self.rides_pod = isinstance(settings, OtherCameraSettings) and settings.on_pod
        self.lenses = LensHistory()
        self.size: PictureSize | None = None
        self.stated: Lens | None = None
        """What camera_info said of its last image."""
        self.has_body_frame = False
        self.fault: InputError | None = None
        """Why its last boxes could not be placed."""
        self.sightings: WeakKeyDictionary[Track, Sighting] = WeakKeyDictionary()
        self.pose, self.field_rad = Pose(), 0.0
        self.image_ns = self.earlier_ns = 0
        """When its last image was taken, and the one before."""
        self.heard_ns = -np.inf

    def advance(self, stamp_ns: int, pose: Pose, field_rad: float) -> bool:
        """Note a new image. Returns whether the camera was steady enough for its boxes to be used."""
        if stamp_ns <= self.image_ns:
            return False
        turn_rad = np.linalg.norm(pose.rotation[:, 2] - self.pose.rotation[:, 2])
        self.earlier_ns, self.image_ns = self.image_ns, stamp_ns
        self.pose, self.field_rad = pose, field_rad
        return bool(turn_rad <= _SLEWING_RPS * (stamp_ns - self.earlier_ns) / SECOND_NS)

    def sighting_of(self, track: Track, now_ns: int) -> Sighting | None:
        sighting = self.sightings.get(track)
        return sighting if sighting and sighting.holds(now_ns) else None


class Cameras:
    """All cameras, by the frame of their images. One without settings of its own uses the pod camera's."""

    def __init__(
        self, pod_camera: CameraSettings, others: dict[str, OtherCameraSettings], field_rad: float
    ) -> None:
        """`field_rad` is the horizontal field of view to use for a camera with no calibration."""
        self._usual, self._field_rad = pod_camera, field_rad
        self.all = {
            each.frame_id: Camera(each, np.radians(each.field_deg)) for each in others.values()
        }
        self.pod = Camera(pod_camera, field_rad)
        """The one on the pod that was last heard from."""

    def __getitem__(self, frame: str) -> Camera:
        if frame not in self.all:
            if len(self.all) >= MOST_CAMERAS:
                raise InputError(f"images come in more than {MOST_CAMERAS} frames")
            self.all[frame] = Camera(self._usual, self._field_rad)
        return self.all[frame]

    def lens(self, frame: str, stamp_ns: int) -> Lens:
        """The lens for an image in this frame.

        Some drivers give camera_info a different frame from their images. If there is only one camera,
        a calibration from a frame that has no images is therefore used too.
        """
        camera = self[frame]
        spare = [c for c in self.all.values() if not (c.image_ns or c.size or c.named)]
        if sum(bool(each.size) for each in self.all.values()) > 1:
            spare = []  # It could be any camera's.
        lenses = (each.lenses.at(stamp_ns, camera.settings.rectified) for each in (camera, *spare))
        lens = camera.stated = next(filter(None, lenses), None)
        size = camera.size or lens
        if not (size and size.width):
            if lens and lens.focal_px[0]:
                return lens.resized(*(round(2 * each) for each in lens.centre_px))
            raise InputError("boxes cannot confirm a track without camera_info")
        if lens and lens.focal_px[0]:
            return lens.resized(size.width, size.height)
        return Lens.of_view(size.width, size.height, camera.assumed_rad)

    def findings(self) -> list[Finding]:
        found = []
        for frame, camera in self.all.items():
            stated, size, key = camera.stated, camera.size, f"camera {frame}"
            if camera.has_body_frame and not camera.settings.body_frame:
                text = (
                    f"the camera's frame {frame} is not optical: it has x ahead, which is corrected"
                )
                found.append(Finding(f"{key} frame", text, setting="body_frame: true"))
            if camera.image_ns and not (stated and stated.focal_px[0]):
                degrees = f"{np.degrees(camera.assumed_rad):.0f}"
                text = f"the camera in {frame} is not calibrated: its view is taken as {degrees} degrees"
                remedy = "" if camera.named else f"widest_deg: {degrees}"
                found.append(Finding(f"{key} lens", text, setting=remedy))
            elif stated and size and stated.width not in (0, size.width):
                text = f"camera_info is for images {stated.width} px wide, and is scaled to {size.width}"
                found.append(Finding(f"{key} size", text, Level.NOTE))
        return found
