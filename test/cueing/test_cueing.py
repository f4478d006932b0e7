import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.cueing.cueing import Cueing, CueingSettings, LaserRange
from seadet_ros.cueing.geodesy import Attitude, Fix, Georeference
from seadet_ros.cueing.pod import Joints, PodSettings, aim, camera_in_pod
from seadet_ros.cueing.sightlines import direction
from seadet_ros.errors import InputError
from seadet_ros.frames import Motion, Pose, Transform
from seadet_ros.radar.plots import Plot, Plots

POD = Pose.from_euler((1, 0, 3), yaw=0.4)
RADAR = Pose.from_euler((-2, 0, 4), yaw=-1.0)
LENS = Lens.of_view(1920, 1080, np.radians(10))
BUOY = np.array([300.0, 400.0, 0.0])


class Trial:
    """A boat that turns on the spot among buoys, with a perfect radar and a perfect pod."""

    def __init__(self, buoys=(BUOY,), heading_rad=0.0, turn_rps=0.0, mounted=True, **settings):
        self.cueing = Cueing(CueingSettings(lag_s=0, **settings))
        self.buoys, self.heading_rad, self.turn_rps = buoys, heading_rad, turn_rps
        self.now_ns, self.decisions = START, {}
        for frame, pose in (("radar_link", RADAR), ("pod_link", POD))[: 1 + mounted]:
            self.cueing.add(Transform(0, "base_link", frame, pose, static=True))
        self.cueing.add(StampedLens(START, "camera", LENS))

    def boat(self, stamp_ns):
        return Pose.from_euler(yaw=self.heading_rad + self.turn_rps * (stamp_ns - START) / SECOND)

    def run(self, seconds, radar=True, pose=True):
        for _ in range(round(seconds * 10)):
            now_ns = self.now_ns = self.now_ns + SECOND // 10
            if pose:
                self.cueing.add(Transform(now_ns, "odom", "base_link", self.boat(now_ns)))
                rates = np.array([0, 0, self.turn_rps])
                self.cueing.add(
                    Motion(now_ns, "odom", "base_link", self.boat(now_ns), np.zeros(3), rates)
                )
            if radar and now_ns % (SECOND // 2) == 0 and now_ns > START + SECOND:
                seen = (self.boat(now_ns - SECOND) @ RADAR).inverse().apply(np.array(self.buoys))
                plots = [Plot(point[:2], 36 * np.eye(2), 5.0) for point in seen]
                self.cueing.add(Plots(now_ns - SECOND, "radar_link", plots))
            self.decisions[now_ns] = self.cueing.decide(now_ns)
        return self.decisions[self.now_ns]

    @property
    def tracks(self):
        return [each.tracks for each in self.decisions.values() if each.tracks][-1].tracks

    def pixel(self, point, stamp_ns):
        joints = self.decisions[stamp_ns].command.joints.positions_rad.values()
        return LENS.pixel(
            (self.boat(stamp_ns) @ POD @ camera_in_pod(*joints)).inverse().apply(point)
        )

    def watch(self, frames, point=BUOY, name="buoy", size_px=40, late_s=0.0, joints=False):
        for _ in range(frames):
            command = self.run(0.1).command
            if joints:
                self.cueing.add(command.joints)
            stamp_ns = self.now_ns - round(late_s * SECOND)
            x, y = self.pixel(point, stamp_ns)
            box = Box(
                name, 0.7, (x - size_px / 2, y - size_px / 2, x + size_px / 2, y + size_px / 2)
            )
            self.cueing.add(Boxes(stamp_ns, "camera", [box]))
        self.run(0.2)


@given(st.floats(-3.14, 3.14))
def test_a_buoy_stays_put_and_centred_while_the_boat_yaws_on_any_heading(heading_rad):
    trial = Trial(heading_rad=heading_rad, turn_rps=np.radians(20))
    trial.run(6)
    (track,) = trial.tracks
    assert track.position == pytest.approx(BUOY, abs=0.1)
    assert trial.pixel(BUOY, trial.now_ns) == pytest.approx([960, 540], abs=1)


def test_pan_is_positive_to_port_and_tilt_positive_down():
    assert aim(PodSettings(), Pose(), np.array([0.5, -0.1]), 0) == pytest.approx((0.5, 0.1))


@given(st.floats(-3.1, 3.1), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3), st.floats(-3, 3))
def test_the_camera_looks_where_it_is_aimed_from_a_heeling_boat(azimuth, roll, pitch, yaw):
    pod = Pose.from_euler(roll=roll, pitch=pitch, yaw=yaw)
    camera = pod @ camera_in_pod(*aim(PodSettings(), pod, np.array([azimuth, -0.01]), 0))
    assert camera.rotation[:, 2] == pytest.approx(direction(azimuth, -0.01), abs=1e-9)


@pytest.mark.parametrize(
    ("settings", "pan_deg"),
    [
        ({"continuous_pan": True}, 190),
        ({}, -170),
        ({"pan_min_deg": -160, "pan_max_deg": 160}, -160),
        ({"pan_min_deg": 0, "pan_max_deg": 350}, 190),
    ],
)
def test_a_slew_past_the_stern_goes_the_short_way_where_limits_allow(settings, pan_deg):
    pan, _ = aim(PodSettings(**settings), Pose(), np.radians([-170, 0]), np.radians(160))
    assert np.degrees(pan) == pytest.approx(pan_deg)


@pytest.mark.parametrize("joints", [False, True], ids=["open loop", "joint states"])
def test_late_boxes_name_the_track_and_pull_the_pod_onto_it(joints):
    trial, truly = Trial(turn_rps=np.radians(20)), BUOY + np.array([6, -4, 0])
    wide = trial.run(6).command.zoom
    assert trial.tracks[0].name == "unknown"
    for earlier in trial.decisions.values():
        if joints and earlier.command:
            trial.cueing.add(earlier.command.joints)
    trial.watch(8, truly, late_s=0.4, joints=joints)
    assert trial.tracks[0].name == "buoy"
    assert trial.pixel(truly, trial.now_ns) == pytest.approx([960, 540], abs=3)
    assert trial.decisions[trial.now_ns].command.zoom > wide


@pytest.mark.parametrize(
    ("offset_m", "size_px"),
    [((0, 0, 40), 40), ((50, -40, 0), 40), ((0, 0, 0), 5)],
    ids=["in the sky", "aside", "a speck"],
)
def test_a_box_elsewhere_or_too_small_names_nothing(offset_m, size_px):
    trial = Trial()
    trial.run(6)
    trial.watch(15, BUOY + offset_m, size_px=size_px)
    assert trial.tracks[0].name == "unknown"


def test_a_laser_range_refines_the_watched_track_but_a_wild_one_does_not():
    trial = Trial()
    trial.run(6)
    trial.watch(4)
    before = np.linalg.norm(trial.tracks[0].position)
    for range_m in (200, before + 8):
        trial.cueing.add(LaserRange(trial.now_ns, range_m))
    trial.run(0.2, radar=False)
    assert 5 < np.linalg.norm(trial.tracks[0].position) - before < 10


def test_the_pod_takes_the_nearest_first_then_each_in_turn_and_the_operator_wins():
    trial = Trial(buoys=(3 * BUOY, -BUOY), dwell_s=4)
    nearest = trial.run(6).command.track_id
    assert next(t.position[0] for t in trial.tracks if t.id == nearest) == pytest.approx(
        -300, abs=1
    )
    assert trial.run(4).command.track_id != nearest
    trial.cueing.select(f" {nearest}")
    assert {trial.run(1).command.track_id for _ in range(9)} == {nearest}
    with pytest.raises(InputError, match="no track '9'"):
        trial.cueing.select("9")
    trial.cueing.select("")
    assert len({trial.run(1).command.track_id for _ in range(9)}) == 2


def test_without_a_pose_the_pod_holds_and_says_why_and_the_track_ends():
    trial = Trial()
    assert trial.run(6).command
    assert not trial.run(1, radar=False, pose=False).command
    assert "odom to base_link" in trial.cueing.holding
    trial.run(15, radar=False, pose=False)
    assert not trial.tracks


def test_without_the_pods_mounting_there_are_tracks_but_no_command():
    trial = Trial(mounted=False)
    assert not trial.run(6).command
    assert trial.tracks
    assert trial.cueing.holding == "no transform from base_link to pod_link"


def test_each_pass_of_a_looped_bag_gives_the_same_commands():
    trial, passes = Trial(turn_rps=0.1), []
    for _ in range(2):
        trial.now_ns = START
        trial.run(8)
        passes.append([decision.command for decision in trial.decisions.values()])
    assert passes[0] == passes[1]
    assert any(passes[0])


def test_joint_states_that_lack_the_pods_joints_are_refused():
    with pytest.raises(InputError, match="no position for 'pan' and 'tilt'"):
        Trial().cueing.add(Joints(START, {"pan": np.nan, "tilt": 0.0}))


def test_a_fixed_frame_that_is_not_east_north_is_turned_by_the_imu():
    earth, boat = Georeference(), Pose.from_euler((10, 20, 0))
    earth.add_fix(Fix(0, "gps", 60.0, 5.0), boat)
    earth.add_attitude(Attitude(0, "imu", Pose.from_euler(yaw=np.pi / 2).rotation), boat)
    assert earth.bearing_deg(np.array([0, -1.0])) == pytest.approx(90)
    # At 60 degrees, one degree of latitude is 111,412 m.
    assert earth.locate(np.array([1124.12, 20])) == pytest.approx((60.01, 5.0), abs=1e-6)
