"""Cameras and pods as their drivers give them, in closed loop with the simulated gimbal."""

import numpy as np
import pytest
from making import SECOND, START
from passage import BUOY, MOUNTS, Passage

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.camera.lens import Lens, PictureSize, StampedLens
from seadet_ros.cueing.stage import Cueing, CueingSettings
from seadet_ros.navigation.transforms import OPTICAL, Pose, Transform
from seadet_ros.pod.conventions import Joints
from seadet_ros.pod.model import PodCommand, camera_in_pod
from seadet_ros.sim.gimbal import Gimbal
from seadet_ros.sim.scenario import Pod
from seadet_ros.tracking.classes import kind_of

MAST = Pose.from_euler((0, 0, 3))
WIDE = Lens.of_view(1920, 1080, np.radians(60))
UNCALIBRATED = Lens(1920, 1080, (0, 0), (0, 0))


def boxes_of(camera, lens, stamp_ns):
    """A vessel of 30 m lies where the buoy would."""
    point = camera.inverse().apply(BUOY)
    if not lens.sees(point):
        return Boxes(stamp_ns, "eye", [])
    (x, y), half_px = lens.pixel(point), 15 * lens.focal_px[0] / point[2]
    return Boxes(
        stamp_ns, "eye", [Box("vessel", 0.8, (x - half_px, y - half_px / 2, x + half_px, y), 1)]
    )


def run(seconds, sense, act=lambda _: None, **settings):
    cueing, passage = (
        Cueing(CueingSettings.of(**MOUNTS | settings)),
        Passage("tf radar", 40, speed_mps=0),
    )
    for now_ns, readings in passage.steps(seconds):
        for reading in (*readings, *sense(passage.pose(0), now_ns)):
            cueing.process(reading, now_ns)
        for output in cueing.tick(now_ns):
            if isinstance(output, PodCommand):
                act(output)
    return cueing, "\n".join(finding.headline for finding in cueing.findings())


def fly(seconds, info=None, zooms=True, moves=True, sign=1, in_tf=False):
    gimbal = Gimbal(Pod(boresight_deg=0, boresight_pan_deg=1.2), np.random.default_rng(0))

    def sense(boat, now_ns):
        gimbal.advance((now_ns - START) / SECOND)
        pan, tilt = gimbal.joints_rad
        yield Joints(now_ns, {"pan": sign * pan, "tilt": tilt})
        if in_tf:
            yield Transform(now_ns, "pod_link", "eye", camera_in_pod(pan, tilt))
        yield StampedLens(now_ns, "eye", info or gimbal.lens)
        yield boxes_of(boat @ MAST @ gimbal.true_camera, gimbal.lens, now_ns)

    def act(command):
        pan, tilt = command.joints.positions_rad.values()
        gimbal.point(sign * pan * moves, tilt * moves)
        gimbal.zoom(command.zoom if zooms else 1)

    return run(seconds, sense, act)


@pytest.mark.parametrize(
    ("info", "zooms"),
    [(None, True), (WIDE, True), (WIDE, False), (UNCALIBRATED, True)],
    ids=["it follows the zoom", "one at any zoom", "no zoom", "none"],
)
def test_a_target_is_named_and_sized_whatever_the_calibration_says_of_the_zoom(info, zooms):
    cueing, said = fly(16, info, zooms)
    (track,) = cueing.fusion.tracker.established
    assert (track.classification.name, track.size_m) == ("vessel", pytest.approx(30, rel=0.1))
    assert ("does not follow the zoom" in said) == (bool(info) and zooms)
    assert "ERROR" not in said


def test_a_stuck_pod_is_an_error():
    assert "ERROR: the pod is stuck, 32 degrees from its command" in fly(10, moves=False)[1]


@pytest.mark.parametrize("in_tf", [True, False], ids=["by TF", "by its pictures"])
def test_a_pod_that_pans_the_other_way_is_an_error_with_its_mend(in_tf):
    def sense(boat, now_ns):
        pan = 0.5 + 0.2 * np.sin((now_ns - START) / SECOND)
        yield Joints(now_ns, {"pan": -pan, "tilt": 0.0})
        yield from [Transform(now_ns, "pod_link", "eye", camera_in_pod(pan, 0))] * in_tf
        yield StampedLens(now_ns, "eye", WIDE)
        yield boxes_of(boat @ MAST @ camera_in_pod(pan, 0), WIDE, now_ns)

    assert (
        "pan has a reversed sign. In the parameter file:  /**: {ros__parameters: {pan_sign: -1}}"
        in run(3, sense)[1]
    )
    assert "reversed" not in run(3, sense, pan_sign=-1)[1]


def test_other_joints_on_the_pods_topic_are_passed_over():
    def sense(_, now_ns):
        return [Joints(now_ns, {"pan": 0.0, "tilt": 0.0}), Joints(now_ns, {"rudder": 0.1})]

    assert "joint" not in run(1, sense)[1]


SMALL = Lens.of_view(640, 360, np.radians(60))


@pytest.mark.parametrize(
    ("frame", "info", "words"),
    [
        (OPTICAL, SMALL, ""),
        (Pose(), SMALL, "is not optical"),
        (OPTICAL, WIDE, "is scaled to 640"),
        (OPTICAL, UNCALIBRATED, "is not calibrated"),
        (OPTICAL, None, "is not calibrated"),
    ],
    ids=["as defined", "a body frame", "another size", "zeros", "no camera_info"],
)
def test_a_fixed_camera_names_the_radars_track_and_makes_no_ghost(frame, info, words):
    mount = Pose.from_euler((0, 0, 3), yaw=0.3)

    def sense(boat, now_ns):
        yield Transform(0, "base_link", "eye", mount @ frame, static=True)
        yield PictureSize(now_ns, "eye", 640, 360)
        yield from [StampedLens(now_ns, "eye", info)] * bool(info)
        yield boxes_of(boat @ mount @ OPTICAL, SMALL, now_ns)

    cueing, said = run(8, sense)
    (track,) = cueing.fusion.tracker.established
    assert (track.classification.name, track.mean[:2]) == ("vessel", pytest.approx(BUOY[:2], abs=3))
    assert words in said if words else not said


def test_users_own_class_names_have_our_sizes():
    names = ("boat", "Fishing_Boats", "ship marker", "oil drum", "whale")
    assert list(map(kind_of, names)) == ["vessel", "vessel", "buoy", "floater", "whale"]
