"""Gathers from a bag what `seadet align` needs: plots, boxes, and the poses round them."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from seadet_ros.camera.boxes import Boxes
from seadet_ros.cueing.conventions import Joints
from seadet_ros.cueing.cueing import CueingSettings
from seadet_ros.cueing.fusion import Fusion
from seadet_ros.cueing.navigation import Navigation, NavigationInput
from seadet_ros.cueing.pod_state import PodState
from seadet_ros.cueing.tracker import Track
from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS, Pose
from seadet_ros.messages.pods import read_joints
from seadet_ros.parameters import Parameters
from seadet_ros.pipeline import Pipeline
from seadet_ros.progress import OnProgress
from seadet_ros.radar.plots import Plots
from seadet_ros.recordings.bags import COMMANDS, Bag

_POSE_EVERY_NS, _POSE_BEHIND_NS = SECOND_NS // 100, SECOND_NS


@dataclass
class Survey:
    """Times are in seconds from the bag's start."""

    plots: dict[Track, list[np.ndarray]] = field(default_factory=lambda: defaultdict(list))
    """Rows of time; the radar's x and y; range and azimuth; and the spread of those two."""
    boxes: list[np.ndarray] = field(default_factory=list)
    """Rows of time; the rays to the box's middle and foot in the optical frame; its size in rad."""
    cameras: list[tuple[float, Pose, float]] = field(default_factory=list)
    """Time, the camera as the boat states it, and the sea's level."""
    commands: list[tuple[float, ...]] = field(default_factory=list)
    joints: list[tuple[float, ...]] = field(default_factory=list)
    """Both hold time, pan and tilt."""


def survey_bag(bag: Bag, parameters: Parameters, on_progress: OnProgress) -> Survey:
    """Offsets that are already set are left out, so that the estimates replace them."""
    surveyor = _Surveyor(parameters, bag.start_ns)
    for time_ns, topic, data in bag:
        with suppress(InputError):
            for reading in bag.decode(topic, data):
                if topic == COMMANDS:
                    surveyor.survey.commands.append(surveyor.as_row(*read_joints(reading)))
                else:
                    surveyor.add(reading)
        surveyor.sample_poses(time_ns - _POSE_BEHIND_NS)
        on_progress(time_ns - bag.start_ns, bag.duration_ns)
    surveyor.sample_poses(bag.start_ns + bag.duration_ns)
    return surveyor.survey


class _Surveyor:
    def __init__(self, parameters: Parameters, start_ns: int) -> None:
        self._settings = settings = replace(
            parameters.of(CueingSettings),
            radar_offset_deg=0,
            boresight_pan_deg=0,
            boresight_tilt_deg=0,
        )
        self._pipeline, self._navigation = Pipeline(parameters), Navigation(settings)
        self._fusion = Fusion(settings, self._navigation)
        self._pod = PodState(settings, self._navigation)
        self._start_ns = self._sampled_ns = start_ns
        self._camera_frame = ""
        self.survey = Survey()

    def add(self, reading: object) -> None:
        if isinstance(reading, NavigationInput):
            self._navigation.add(reading)
        if isinstance(reading, Joints):
            self._pod.add_joints(reading)
            self.survey.joints.append(
                (self._seconds(reading.stamp_ns), *self._settings.from_driver(reading))
            )
        for found in self._pipeline.detect(reading):
            if isinstance(found, Plots):
                self._add_plots(found)
            elif isinstance(found, Boxes):
                self._add_boxes(found)

    def as_row(self, joints: Joints) -> tuple[float, ...]:
        names = (self._settings.pan_joint, self._settings.tilt_joint)
        return self._seconds(joints.stamp_ns), *(joints.positions_rad.get(n, np.nan) for n in names)

    def sample_poses(self, until_ns: int) -> None:
        self._sampled_ns = max(self._sampled_ns, until_ns - 10 * SECOND_NS)
        while self._camera_frame and self._sampled_ns <= until_ns:
            with suppress(InputError):
                camera = self._pod.camera(self._camera_frame, self._sampled_ns)
                level_m = self._navigation.sea_level_m(self._sampled_ns)
                self.survey.cameras.append((self._seconds(self._sampled_ns), camera, level_m))
            self._sampled_ns += _POSE_EVERY_NS

    def _add_plots(self, found: Plots) -> None:
        radar = self._navigation.pose(found.frame, found.stamp_ns)
        for plot, track in zip(found.plots, self._fusion.add_plots(found), strict=True):
            range_m = np.linalg.norm(plot.position)
            along = plot.position / range_m
            variance_m2 = along @ plot.covariance @ along
            spreads = np.sqrt([variance_m2, plot.covariance.trace() - variance_m2]) / (1, range_m)
            azimuth_rad = radar.yaw_rad + np.arctan2(along[1], along[0])
            row = np.r_[self._seconds(found.stamp_ns), radar.position[:2], range_m, azimuth_rad]
            if track:
                self.survey.plots[track].append(np.r_[row, spreads])

    def _add_boxes(self, found: Boxes) -> None:
        self._camera_frame = found.frame
        lens = self._pipeline.detector.lenses.at(found.stamp_ns)
        for box in found.boxes:
            # The middle of a box that the frame's edge cuts is not the middle of its object.
            if (
                lens
                and min(box.corners) > 2
                and all(np.array(box.corners[2:]) + 2 < (lens.width, lens.height))
            ):
                rays = lens.rays(np.array([box.centre, (box.centre[0], box.corners[3])]))
                size_rad = box.size.max() / lens.focal_px[0]
                self.survey.boxes.append(
                    np.r_[self._seconds(found.stamp_ns), rays.ravel(), size_rad]
                )

    def _seconds(self, stamp_ns: int) -> float:
        return (stamp_ns - self._start_ns) / SECOND_NS
