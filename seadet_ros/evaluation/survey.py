"""Gathers from a bag what `seadet align` needs: plots, boxes, and the poses round them."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.cueing.stage import Associations, Cueing, CueingSettings
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS, Pose
from seadet_ros.pod.conventions import Joints
from seadet_ros.pod.model import PodCommand
from seadet_ros.pod.zoom import Zoom
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.bags import Bag
from seadet_ros.settings.parameters import Parameters
from seadet_ros.tracking.tracks import Track
from seadet_ros.trials.offline import Pipeline

_POSE_EVERY_NS, _POSE_BEHIND_NS = SECOND_NS // 100, SECOND_NS


@dataclass
class Survey:
    """Times are in seconds from the bag's start."""

    plots: dict[Track, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    """Rows of time; the radar's x and y; range and azimuth; and the spread of those two."""
    boxes: list[np.ndarray] = field(default_factory=list)
    """Rows of time; the rays to the box's middle and foot in the optical frame; its size in rad."""
    cameras: list[tuple[float, Pose, float]] = field(default_factory=list)
    """The time, the camera's pose according to TF, and the sea's level."""
    commands: list[tuple[float, ...]] = field(default_factory=list)
    joints: list[tuple[float, ...]] = field(default_factory=list)
    """This and `commands` hold rows of time, pan and tilt."""
    offset_by_ais_rad: tuple[float, float] = (np.nan, np.inf)
    """The radar's bearing error according to AIS, and its standard deviation."""


def survey_bag(bag: Bag, parameters: Parameters, on_progress: OnProgress) -> Survey:
    """Offsets that are already set are left out, so that the estimates replace them."""
    parameters.forget(("radar_offset_deg", "boresight_pan_deg", "boresight_tilt_deg"))
    parameters.assume(bag.parameters)
    info_follows_zoom = parameters.of(CueingSettings).pod_camera.info_follows_zoom
    if "pod/zoom" not in bag.topics and not info_follows_zoom:
        raise InputError("camera_info does not follow the zoom, so the bag must hold pod/zoom")
    pipeline = Pipeline(parameters, bag.topics)
    surveyor = _Surveyor(pipeline.cueing, bag.start_ns)
    for now_ns, value, _ in pipeline.run(bag.steps(pipeline.skipped, on_progress)):
        with suppress(InputError):
            surveyor.add(value, now_ns)
        surveyor.sample_poses(now_ns - _POSE_BEHIND_NS)
    surveyor.sample_poses(bag.start_ns + bag.duration_ns)
    learnt = pipeline.cueing.fusion.traffic.offset
    surveyor.survey.offset_by_ais_rad = learnt.offset_rad, learnt.error_rad
    return surveyor.survey


class _Surveyor:
    """Cueing is told to leave the pod alone, so that every command is one from the bag."""

    def __init__(self, cueing: Cueing, start_ns: int) -> None:
        cueing.enabled = False
        self._cueing, self._own_ship = cueing, cueing.own_ship
        self._start_ns = self._sampled_ns = start_ns
        self._camera_frame = ""
        self.survey = Survey()

    def add(self, value: object, now_ns: int) -> None:
        driver = self._cueing.settings.controller.pod.driver
        match value:
            case Joints():
                self.survey.joints.append(
                    (self._seconds(value.stamp_ns), *driver.from_driver(value))
                )
            case PodCommand(joints=joints):
                angles_rad = (
                    joints.positions_rad.get(n, np.nan)
                    for n in (driver.pan_joint, driver.tilt_joint)
                )
                self.survey.commands.append((self._seconds(joints.stamp_ns), *angles_rad))
            case Zoom():
                self._cueing.controller.pod.zoom.command(now_ns, value.factor)
            case Associations():
                self._add_plots(value)
            case Boxes() if type(value) is Boxes:
                self._add_boxes(value)

    def sample_poses(self, until_ns: int) -> None:
        self._sampled_ns = max(self._sampled_ns, until_ns - 10 * SECOND_NS)
        while self._camera_frame and self._sampled_ns <= until_ns:
            with suppress(InputError):
                camera, _ = self._cueing.placer.pose(self._camera_frame, self._sampled_ns)
                level_m = self._own_ship.sea_level_m(self._sampled_ns)
                self.survey.cameras.append((self._seconds(self._sampled_ns), camera, level_m))
            self._sampled_ns += _POSE_EVERY_NS

    def _add_plots(self, associations: Associations) -> None:
        found, tracks = associations
        radar = self._own_ship.pose(self._own_ship.radar_frame(found.frame_id), found.stamp_ns)
        for plot, track in zip(found.measurements, tracks, strict=True):
            range_m = np.linalg.norm(plot.position)
            along = plot.position / range_m
            variance_m2 = along @ plot.covariance @ along
            spreads = np.sqrt([variance_m2, plot.covariance.trace() - variance_m2]) / (1, range_m)
            azimuth_rad = radar.yaw_rad + np.arctan2(along[1], along[0])
            row = np.r_[self._seconds(found.stamp_ns), radar.position[:2], range_m, azimuth_rad]
            if track:
                self.survey.plots[track].append(np.r_[row, spreads])

    def _add_boxes(self, found: Boxes) -> None:
        if self._cueing.cameras[found.frame_id] is not self._cueing.cameras.pod:
            return
        self._camera_frame = found.frame_id
        lens = self._cueing.placer.lens(found.frame_id, found.stamp_ns)
        for box in found.boxes:
            # The middle of a box that the frame's edge cuts is not the middle of its object.
            x1, y1, x2, y2 = box.corners
            if min(x1, y1) > 2 and x2 + 2 < lens.width and y2 + 2 < lens.height:
                rays = lens.rays(np.array([box.centre, (box.centre[0], box.corners[3])]))
                size_rad = box.size.max() / lens.focal_px[0]
                self.survey.boxes.append(
                    np.r_[self._seconds(found.stamp_ns), rays.ravel(), size_rad]
                )

    def _seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self._start_ns) / SECOND_NS
