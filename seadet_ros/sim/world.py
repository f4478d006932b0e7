"""A whole simulated trial, step by step, as its sensors report it."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from seadet_ros.camera.boxes import Box, Image
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.navigation.geodesy import Attitude, Fix, Georeference
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Pose, Transform
from seadet_ros.pod.conventions import Joints
from seadet_ros.pod.model import camera_in_pod
from seadet_ros.recordings.mounting import (
    BASE_FRAME,
    CAMERA_FRAME,
    EPOCH_NS,
    FIXED_FRAME,
    POD,
    POD_FRAME,
    default_mounting,
)
from seadet_ros.ros.messages.topics import (
    COMPRESSED_IMAGES,
    PULSES,
    RAW_IMAGES,
    SECTORS,
    SENSORS,
    of_camera,
)
from seadet_ros.sim.echoes import SimulatedRadar
from seadet_ros.sim.gimbal import Gimbal
from seadet_ros.sim.render import Weather, render
from seadet_ros.sim.scanner import SimulatedScanner
from seadet_ros.sim.scenario import FixedCamera, Scenario
from seadet_ros.sim.transponder import transmissions
from seadet_ros.sim.truth import TrueBoxes, TrueTargets
from seadet_ros.sim.vessels import OwnBoat, Targets

STEPS_PER_S = 20
STEP_NS = SECOND_NS // STEPS_PER_S


class World:
    def __init__(self, scenario: Scenario, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self._scenario = scenario
        self._boat = OwnBoat(scenario.boat, scenario.sea_state, rng)
        self._targets = Targets(scenario.targets, scenario.sea_state, rng)
        self.gimbal = Gimbal(scenario.pod, rng)
        scans = scenario.radar.kind == "scan"
        unused = (COMPRESSED_IMAGES, "pod/range", *(PULSES if scans else [SECTORS]))
        self.topics = [name for name in SENSORS if name not in unused]
        for camera in scenario.cameras:
            self.topics += [
                of_camera(camera.name, each) for each in (RAW_IMAGES, "camera/camera_info")
            ]
        self._radar = (SimulatedScanner if scans else SimulatedRadar)(
            scenario, self._boat, self._targets, rng
        )
        self._weather = Weather(
            visibility_m=scenario.visibility_m,
            wave_contrast=0.04 + 0.03 * scenario.sea_state,
            glitter=scenario.glitter,
            whitecaps=max(scenario.sea_state - 2, 0) / 4,
        )
        self._earth = Georeference()
        start = Fix(EPOCH_NS, BASE_FRAME, scenario.boat.latitude_deg, scenario.boat.longitude_deg)
        self._earth.add(start, Pose())
        steps_late = int(scenario.pod.camera_delay_s // (1 / STEPS_PER_S))
        self._exposures: deque[tuple[float, Lens, Pose]] = deque(maxlen=1 + steps_late)
        self.steps = round(scenario.duration_s * STEPS_PER_S) + 1

    def __iter__(self) -> Iterator[tuple[int, list[object]]]:
        """Each step's time and readings. Commands given between steps move the pod."""
        for step in range(self.steps):
            stamp_ns = EPOCH_NS + step * STEP_NS
            yield stamp_ns, list(self._readings(step, stamp_ns, step / STEPS_PER_S))

    def _readings(self, step: int, stamp_ns: int, time_s: float) -> Iterator[object]:
        if step == 0:
            yield from default_mounting()
            for fixed in self._scenario.cameras:
                yield Transform(stamp_ns, BASE_FRAME, fixed.frame_id, _mounting(fixed), static=True)
        pod = self._scenario.pod
        exposure_s = time_s - pod.camera_delay_s % (1 / STEPS_PER_S)
        self.gimbal.advance(exposure_s)
        self._exposures.append((exposure_s, self.gimbal.lens, self.gimbal.true_camera))
        self.gimbal.advance(time_s)
        pose, (pan, tilt) = self._boat.measured_pose(time_s), self.gimbal.joints_rad
        yield Transform(stamp_ns, FIXED_FRAME, BASE_FRAME, pose)
        yield Motion(
            stamp_ns, FIXED_FRAME, BASE_FRAME, pose, *self._boat.measured_velocities(time_s)
        )
        if step % (STEPS_PER_S // pod.joints_per_s) == 0:
            yield Transform(stamp_ns, POD_FRAME, CAMERA_FRAME, camera_in_pod(pan, tilt))
            yield Joints(stamp_ns, {"pan": pan, "tilt": tilt})
        if step % 4 == 0:
            yield Attitude(stamp_ns, BASE_FRAME, pose.rotation)
            if location := self._earth.locate(pose.position):
                yield Fix(stamp_ns, BASE_FRAME, *location)
            places = zip(self._scenario.targets, self._targets.at(time_s)[0], strict=True)
            yield TrueTargets(stamp_ns, FIXED_FRAME, {target.name: at for target, at in places})
        if step and step % 2 == 0:
            yield self._radar.block(stamp_ns - 2 * STEP_NS, time_s - 2 / STEPS_PER_S)
        if step % STEPS_PER_S == 0:
            yield from transmissions(self._targets, self._earth, step // STEPS_PER_S)
        for fixed in self._scenario.cameras:
            if step % (STEPS_PER_S // fixed.frames_per_s) == 0:
                lens = Lens.of_view(fixed.width_px, fixed.height_px, np.radians(fixed.field_deg))
                yield StampedLens(stamp_ns, fixed.frame_id, lens)
                yield Image(
                    stamp_ns, fixed.frame_id, self._render(time_s, lens, _mounting(fixed))[0]
                )
        if pod.frames_per_s and step % (STEPS_PER_S // pod.frames_per_s) == 0:
            yield from self._camera(stamp_ns, *self._exposures[0])

    def _camera(self, stamp_ns: int, time_s: float, lens: Lens, in_pod: Pose) -> Iterator[object]:
        pixels, boxes = self._render(time_s, lens, POD @ in_pod)
        yield StampedLens(stamp_ns, CAMERA_FRAME, lens)
        yield Image(stamp_ns, CAMERA_FRAME, pixels)
        yield TrueBoxes(stamp_ns, CAMERA_FRAME, boxes)

    def _render(self, time_s: float, lens: Lens, on_boat: Pose) -> tuple[np.ndarray, list[Box]]:
        camera = self._boat.pose(time_s) @ on_boat
        figures = self._targets.figures(time_s, lens, camera)
        pixels, boxes = render(lens, camera, self._weather, list(figures.values()), time_s)
        named = zip(figures, boxes, strict=True)
        return pixels, [Box(name, 1.0, tuple(box)) for name, box in named if box is not None]


def _mounting(camera: FixedCamera) -> Pose:
    return POD @ camera_in_pod(-np.radians(camera.bearing_deg), 0)
