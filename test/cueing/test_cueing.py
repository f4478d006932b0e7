from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.cueing.stage import Cueing, CueingSettings
from seadet_ros.errors import InputError
from seadet_ros.navigation.geodesy import Attitude, Fix, Georeference
from seadet_ros.navigation.transforms import Motion, Pose, Transform
from seadet_ros.pod.conventions import Joints
from seadet_ros.pod.model import PodSettings, askew, camera_in_pod, joints_towards, within_limits
from seadet_ros.radar.plots import Land
from seadet_ros.tracking.bearings import direction
from seadet_ros.tracking.classes import Classification
from seadet_ros.tracking.fusion import LaserRange
from seadet_ros.tracking.measurements import Coverage, Measurement, Measurements

POD = Pose.from_euler((1, 0, 3), yaw=0.4)
RADAR = Pose.from_euler((-2, 0, 4), yaw=-1.0)
LENS = Lens.of_view(1920, 1080, np.radians(10))
BUOY = np.array([300.0, 400.0, 0.0])


def aim(settings, pod, angles_rad, last_pan_rad):
    wanted = joints_towards(pod, direction(*angles_rad)[None], np.zeros(2))
    return within_limits(settings, wanted, last_pan_rad)[0][0]


class Trial:
    """A boat that turns on the spot among buoys, with a perfect radar and a perfect pod."""

    def __init__(self, buoys=(BUOY,), heading_rad=0.0, turn_rps=0.0, mounted=True, **settings):
        self.cueing = Cueing(CueingSettings.of(**{"lag_s": 0, "slew_deg_per_s": 2000} | settings))
        self.buoys, self.heading_rad, self.turn_rps = buoys, heading_rad, turn_rps
        self.now_ns, self.decisions = START, {}
        for frame, pose in (("radar_link", RADAR), ("pod_link", POD))[: 1 + mounted]:
            self.cueing.add(Transform(0, "base_link", frame, pose, static=True))
        self.cueing.add(StampedLens(START, "camera", LENS))

    def boat(self, stamp_ns):
        return Pose.from_euler(yaw=self.heading_rad + self.turn_rps * (stamp_ns - START) / SECOND)

    def places(self, stamp_ns):
        """A buoy may have a velocity after its place."""
        seconds = (stamp_ns - START) / SECOND
        return np.reshape(
            [each[:3] + seconds * np.r_[each[3:], 0, 0, 0][:3] for each in self.buoys], (-1, 3)
        )

    def run(self, seconds, radar=True, pose=True, odometry=True):
        for _ in range(round(seconds * 10)):
            now_ns = self.now_ns = self.now_ns + SECOND // 10
            if pose:
                self.cueing.add(Transform(now_ns, "odom", "base_link", self.boat(now_ns)))
            if pose and odometry:
                rates = np.array([0, 0, self.turn_rps])
                self.cueing.add(
                    Motion(now_ns, "odom", "base_link", self.boat(now_ns), np.zeros(3), rates)
                )
            if radar and now_ns % (SECOND // 2) == 0 and now_ns > START + SECOND:
                seen = (
                    (self.boat(now_ns - SECOND) @ RADAR)
                    .inverse()
                    .apply(self.places(now_ns - SECOND))
                )
                plots = [Measurement(point[:2], 36 * np.eye(2), 5.0) for point in seen]
                self.cueing.add(Measurements(now_ns - SECOND, "radar_link", plots))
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

    def watch(
        self, frames, point=BUOY, name="buoy", size_px=40, late_s=0.0, joints=False, score=0.7
    ):
        for _ in range(frames):
            command = self.run(0.1).command
            if joints:
                self.cueing.add(command.joints)
            stamp_ns = self.now_ns - round(late_s * SECOND)
            x, y = self.pixel(point, stamp_ns)
            box = Box(
                name, score, (x - size_px / 2, y - size_px / 2, x + size_px / 2, y + size_px / 2)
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
    assert not trial.run(3, radar=False, pose=False).command
    assert "odom to base_link" in trial.cueing.holding
    trial.run(32, radar=False, pose=False)
    assert not trial.cueing.fusion.tracker.tracks


def test_without_the_pods_mounting_there_are_tracks_but_no_command():
    trial = Trial(mounted=False)
    assert not trial.run(6).command
    assert trial.tracks
    assert trial.cueing.holding == "no transform from base_link to pod_link"


def test_each_pass_of_a_looped_bag_gives_the_same_commands_under_a_new_id():
    trial, passes = Trial(turn_rps=0.1), []
    for _ in range(2):
        trial.now_ns = START
        trial.run(8)
        passes.append([each.command for each in trial.decisions.values() if each.command])
    assert [replace(command, track_id=2) for command in passes[0]] == passes[1]
    assert {command.track_id for command in passes[0]} == {1}


def test_joint_states_that_lack_the_pods_joints_are_refused():
    with pytest.raises(InputError, match="no position for 'pan' and 'tilt'"):
        Trial().cueing.add(Joints(START, {"pan": np.nan, "tilt": 0.0}))


def test_a_fixed_frame_that_is_not_east_north_is_turned_by_the_imu():
    earth, boat = Georeference(), Pose.from_euler((10, 20, 0))
    earth.add(Fix(0, "gps", 60.0, 5.0), boat)
    earth.add(Attitude(0, "imu", Pose.from_euler(yaw=np.pi / 2).rotation), boat)
    assert earth.bearing_deg(np.array([0, -1.0])) == pytest.approx(90)
    # At 60 degrees, one degree of latitude is 111,412 m.
    assert earth.locate(np.array([1124.12, 20])) == pytest.approx((60.01, 5.0), abs=1e-6)


def watched(trial):
    track_id = trial.decisions[trial.now_ns].command.track_id
    return next(track for track in trial.tracks if track.id == track_id)


def show(trial, *sightings, size_px=60):
    """A frame from a pod that looks dead ahead, whatever it is told. A sight is a point and a score.

    Returns the ids of the tracks that took boxes, by those boxes' scores.
    """
    trial.run(0.1)
    trial.cueing.add(Joints(trial.now_ns, {"pan": -0.4, "tilt": 0.0}))
    eye, boxes = (POD @ camera_in_pod(-0.4, 0)).inverse(), []
    for point, score in sightings:
        x, y = LENS.pixel(eye.apply(np.array(point)))
        boxes.append(Box("vessel", score, (x - size_px / 2, y - size_px / 3, x + size_px / 2, y)))
    (owned,) = trial.cueing.add(Boxes(trial.now_ns, "camera", boxes))
    return {box.score: box.id for box in owned.boxes}


def stare(trial, seconds, point, size_px=40, score=0.8, every=1):
    for step in range(round(10 * seconds)):
        show(trial, *[(point, score)] * (step % every == 0), size_px=size_px)


def test_a_target_that_only_the_camera_sees_has_an_honest_range_and_keeps_its_id_for_radar():
    trial, vessel = Trial(buoys=()), np.array([900.0, 30, 0])
    stare(trial, 4, vessel, 120)
    (track,) = trial.tracks
    assert not track.ranged
    assert np.isnan(track.cpa_m)
    along_m, across_m = np.sqrt(np.linalg.eigvalsh(track.covariance[:2, :2]))[::-1]
    assert along_m > 500 > 10 * across_m
    assert abs(track.position[0] - 900) < 2 * along_m
    assert track.position[1] / track.position[0] == pytest.approx(30 / 900, abs=1e-3)
    assert not any(len(d.obstacles.points) for d in trial.decisions.values() if d.obstacles)
    trial.buoys = (vessel,)
    stare(trial, 5, vessel, 120)
    (later,) = trial.tracks
    assert (later.id, later.name, later.ranged) == (track.id, "vessel", True)
    assert later.position == pytest.approx(vessel, abs=3)


@pytest.mark.parametrize("doubtful", [{"score": 0.3}, {"every": 2}], ids=["weak", "flickering"])
def test_a_doubtful_box_names_a_radar_track_but_makes_no_track_alone(doubtful):
    for buoys in ((), (np.array([900.0, 30, 0]),)):
        trial = Trial(buoys=buoys)
        stare(trial, 8, np.array([900.0, 30, 0]), 120, **doubtful)
        assert [track.name for track in trial.tracks] == ["vessel"] * len(buoys)


def test_the_cameras_bearing_moves_the_track_and_holds_it_once_radar_is_lost():
    trial, truly = Trial(), BUOY + np.array([8, -6, 0])
    trial.run(6)
    trial.watch(40, truly)
    assert 2 < (trial.tracks[0].position - BUOY) @ (0.8, -0.6, 0) < 10
    trial.buoys = ()
    trial.watch(200, truly)
    (track,) = trial.tracks
    assert (track.position - truly) @ (0.8, -0.6, 0) == pytest.approx(0, abs=1.5)


def test_the_closest_approach_is_that_of_the_two_courses():
    trial = Trial(buoys=(np.array([1000.0, 100, 0, -5, 0]),))
    trial.run(40)
    assert (trial.tracks[0].cpa_m, trial.tracks[0].tcpa_s) == pytest.approx((100, 160), abs=2)


@pytest.mark.parametrize(
    ("other", "settings"),
    [((1200.0, 0, 0, -10, 0), {}), ((0.0, -1200, 0), {"priority_zones": (80, 100, 1000, 2000)})],
    ids=["a collision threat", "in a priority zone"],
)
def test_a_farther_track_comes_first_if_it_matters_more(other, settings):
    trial = Trial(buoys=(BUOY, np.array(other)), **settings)
    trial.run(6)
    assert np.linalg.norm(watched(trial).position) > 1000


def test_a_slightly_nearer_track_waits_if_the_slew_to_it_is_long():
    trial = Trial(buoys=(np.array([-400.0, -100, 0]), np.array([500.0, 200, 0])), slew_deg_per_s=60)
    trial.run(6)
    assert watched(trial).position[0] > 0


def test_a_named_track_gives_way_at_once_to_a_new_one():
    trial = Trial()
    trial.run(6)
    trial.watch(5)
    trial.buoys = (BUOY, -BUOY)
    trial.run(4)
    assert watched(trial).name == "unknown"


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"priority_zones": (0, 90, 500, 100)}, "inner range 500"),
        ({"priority_zones": (0, 90, 500)}, "4 at a time"),
        ({"blind_arcs_deg": "170"}, "2 at a time"),
    ],
)
def test_a_zone_that_could_hold_nothing_is_refused(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        CueingSettings.of(**settings)


def test_the_pod_passes_over_a_track_in_a_blind_arc_and_says_when_that_is_all_there_is():
    trial = Trial(buoys=(BUOY,), blind_arcs_deg=(20, 40))
    assert not trial.run(6).command
    assert "blind arc" in trial.cueing.holding
    trial.buoys = (BUOY, -3 * BUOY)
    trial.run(6)
    assert watched(trial).position[0] < 0


@given(st.floats(-10, 10), st.floats(-3, 3), st.floats(-180, 180), st.floats(1, 90))
def test_no_command_lies_past_a_limit_or_in_a_blind_arc(pan, last, start_deg, width_deg):
    settings = PodSettings(
        pan_min_deg=-200, pan_max_deg=200, blind_arcs_deg=(start_deg, start_deg + width_deg)
    )
    ((reached, tilt),), _ = within_limits(settings, np.array([[pan, pan]]), last)
    assert max(abs(np.degrees(reached)) / 200, abs(np.degrees(tilt)) / 45) <= 1 + 1e-9
    assert not 2.01 < (np.degrees(reached) - start_deg) % 360 < width_deg - 2.01


def test_a_target_dead_astern_does_not_wind_the_pod_to_and_fro():
    pan, _ = aim(PodSettings(), Pose(), np.radians([-179, 0]), np.radians(179))
    assert np.degrees(pan) == pytest.approx(180)


def test_commands_to_a_pod_that_reports_its_joints_keep_to_its_rate():
    trial = Trial(buoys=(-BUOY,), slew_deg_per_s=30)
    trial.cueing.add(Joints(START, {"pan": 0.0, "tilt": 0.0}))
    trial.run(12)
    pans = [d.command.joints.positions_rad["pan"] for d in trial.decisions.values() if d.command]
    assert np.degrees(np.abs(np.diff([0, *pans])).max()) == pytest.approx(3)
    assert trial.pixel(-BUOY, trial.now_ns) == pytest.approx([960, 540], abs=1)


def test_after_a_loss_the_pod_waits_and_goes_home_but_without_radar_it_just_holds():
    trial = Trial(coast_s=2, hold_s=3, home_pan_deg=-90)
    aimed = trial.run(6).command.joints.positions_rad
    trial.buoys = ()
    assert trial.run(3).command.joints.positions_rad == pytest.approx(aimed)
    assert not trial.tracks
    home = trial.run(1.5).command
    assert (np.degrees(home.joints.positions_rad["pan"]), home.zoom) == pytest.approx((-90, 1))
    assert not trial.run(2).command

    trial = Trial(coast_s=7)
    trial.run(6)
    assert trial.run(5, radar=False).command
    assert not any(trial.run(1, radar=False).command for _ in range(15))


def test_where_nothing_is_seen_the_pod_searches_closer_to_each_side():
    trial, looks = Trial(buoys=(BUOY / 3,)), []
    staring = Coverage(START, "radar_link", 0, 0.1, 0, 1000)  # So its error of bearing repeats.
    trial.run(2)
    trial.cueing.add(replace(staring, stamp_ns=trial.now_ns))
    first = trial.run(4).command
    for _ in range(70):
        trial.cueing.add(replace(staring, stamp_ns=trial.now_ns))
        trial.cueing.add(Boxes(trial.now_ns, "camera", []))
        command = trial.run(0.1).command
        looks.append(
            (command.joints.positions_rad["pan"] - first.joints.positions_rad["pan"], command.zoom)
        )
    pans, zooms = np.transpose(looks)
    assert np.degrees(pans.min()) < -4 < 4 < np.degrees(pans.max())
    assert zooms.max() > 1.5 * first.zoom


def test_with_no_odometry_the_pod_still_leads_the_boats_turn():
    trial = Trial(turn_rps=np.radians(20), lag_s=0.2)
    command = trial.run(6, odometry=False).command
    camera = (
        trial.boat(trial.now_ns + SECOND // 5)
        @ POD
        @ camera_in_pod(*command.joints.positions_rad.values())
    )
    assert LENS.pixel(camera.inverse().apply(BUOY)) == pytest.approx([960, 540], abs=2)


def test_a_heading_that_comes_once_a_second_is_interpolated_to_each_plot():
    trial = Trial(turn_rps=np.radians(20))
    for _ in range(8):
        trial.run(0.9, pose=False) if trial.now_ns > START else trial.run(0.9, radar=False)
        trial.run(0.1)
    assert trial.tracks[0].position == pytest.approx(BUOY, abs=0.1)


def test_the_offsets_that_align_finds_are_taken_out():
    trial = Trial(radar_offset_deg=2, boresight_pan_deg=1, boresight_tilt_deg=-0.5)
    command = trial.run(6).command
    turned = RADAR.position + Pose.from_euler(yaw=np.radians(2)).apply(BUOY - RADAR.position)
    assert trial.tracks[0].position == pytest.approx(turned, abs=0.1)
    camera = (
        POD @ camera_in_pod(*command.joints.positions_rad.values()) @ askew(*np.radians([1, -0.5]))
    )
    assert LENS.pixel(camera.inverse().apply(turned)) == pytest.approx([960, 540], abs=2)


def test_a_buoy_as_large_as_a_boat_is_named_only_once_it_is_seen_to_lie_still():
    identity = Classification()
    for _ in range(4):
        identity.add(Box("buoy", 0.8, (0, 0, 60, 90)), size_m=4.7)
    names = []
    for speed_mps, spread_mps in ((0.5, 5), (3, 1.5), (1, 1)):
        identity.add_speed(speed_mps, spread_mps)
        names.append(identity.name)
    assert names == ["unknown", "unknown", "buoy"]


def test_a_buoy_that_gets_under_way_unwatched_was_a_vessel():
    trial = Trial()
    trial.run(8)
    trial.watch(8)
    assert trial.tracks[0].name == "buoy"
    trial.buoys = (np.r_[BUOY - (4 * (trial.now_ns - START) / SECOND, 0, 0), 4, 0],)
    trial.run(20)
    assert [track.name for track in trial.tracks] == ["vessel"]


def test_something_under_way_is_a_vessel_whatever_it_looks_like_end_on():
    trial = Trial(buoys=(np.r_[BUOY, 3, 4],))
    trial.run(15)
    trial.watch(8, trial.places(trial.now_ns)[0])
    assert trial.tracks[0].name == "vessel"


@pytest.mark.parametrize("signs", [(1, 1), (-1, 1), (-1, -1)])
def test_a_target_to_port_is_centred_in_each_drivers_convention(signs):
    wiring = {
        "pan_sign": signs[0],
        "tilt_sign": signs[1],
        "pan_offset_deg": 180,
        "tilt_offset_deg": 90,
    }
    trial = Trial(pan_joint="azimuth", **wiring)
    sent = trial.cueing.for_driver(trial.run(6).command).joints
    pan, tilt = (np.array(list(sent.positions_rad.values())) - (np.pi, np.pi / 2)) * signs
    assert LENS.pixel((POD @ camera_in_pod(pan, tilt)).inverse().apply(BUOY)) == pytest.approx(
        [960, 540], abs=1
    )
    assert trial.cueing.settings.controller.pod.driver.from_driver(sent) == pytest.approx(
        [pan, tilt]
    )


def test_a_lens_that_does_not_report_its_zoom_is_scaled_by_the_command():
    trial = Trial(info_follows_zoom=False)
    zoom = trial.run(8).command.zoom
    assert zoom > 5
    assert trial.cueing.controller.pod.lens(LENS, trial.now_ns).focal_px[0] == pytest.approx(
        zoom * LENS.focal_px[0], rel=0.1
    )
    assert trial.cueing.controller.pod.lens(LENS, START).focal_px == pytest.approx(LENS.focal_px)


@pytest.mark.parametrize("source", ["odometry", "fixes and attitude"])
def test_a_boat_with_no_tf_places_its_tracks_by_parameters_and_what_it_has(source):
    mounts = {"radar_mount": "2, 0, 4, 0, 0, 90", "pod_mount": (0, 0, 3, 0, 0, 0)}
    cueing = Cueing(CueingSettings.of(lag_s=0, **mounts))
    for step in range(80):
        now_ns, boat = START + step * SECOND // 10, Pose.from_euler((0, step, 0), yaw=1.2)
        if source == "odometry":
            cueing.add(Motion(now_ns, "odom", "base_link", boat, np.zeros(3), np.zeros(3)))
        else:
            if step % 10 == 0:
                cueing.add(Fix(now_ns, "gps", 60 + step / 111_412, 5.0))
            cueing.add(Attitude(now_ns, "imu", boat.rotation))
        if step > 10 and step % 5 == 0:
            seen = (boat @ Pose.from_euler((2, 0, 4), yaw=np.pi / 2)).inverse().apply(BUOY)
            cueing.add(
                Measurements(now_ns, "radar_link", [Measurement(seen[:2], 25 * np.eye(2), 5.0)])
            )
    command, _, tracks, *_ = cueing.decide(now_ns)
    assert tracks.tracks[0].position == pytest.approx(BUOY, abs=0.5)
    assert command.joints.positions_rad["pan"] == pytest.approx(
        np.arctan2(400 - 79, 300) - 1.2, abs=2e-3
    )


def test_land_is_an_obstacle_and_what_has_gone_is_given_for_clearing():
    trial = Trial(coast_s=2)
    trial.run(6)
    trial.cueing.add(Land(trial.now_ns, "base_link", np.array([[50.0, 0]])))
    trial.buoys = ()
    trial.run(0.4)
    marked = [d.obstacles for d in trial.decisions.values() if d.obstacles][-1].points
    assert marked == pytest.approx(np.array([BUOY, [50, 0, 0]]), abs=0.1)
    trial.run(15)
    clouds = [d.obstacles for d in trial.decisions.values() if d.obstacles]
    for before, after in pairwise(clouds):
        assert {*map(tuple, before.points)} <= {*map(tuple, np.r_[after.points, after.former])}
    assert len(clouds[-1].points) == len(clouds[-1].former) == 0


def test_steady_laser_ranges_place_a_track_that_only_the_camera_had_but_one_off_a_wave_does_not():
    trial, vessel = Trial(buoys=()), np.array([900.0, 30, 0])
    stare(trial, 4, vessel, 120)
    for range_m in (41, 899.5, 900.5, 899):
        assert not trial.tracks[0].ranged
        trial.cueing.add(LaserRange(trial.now_ns, range_m))
        stare(trial, 0.2, vessel, 120)
    (track,) = trial.tracks
    assert (track.id, track.ranged) == (1, True)
    assert track.position == pytest.approx(vessel, abs=4)


def test_once_the_operator_has_an_open_loop_pod_its_boxes_are_not_placed_by_old_commands():
    trial = Trial()
    trial.run(6)
    trial.cueing.enabled = False
    assert not trial.run(0.1).command
    with pytest.raises(InputError, match="the pod's pose is unknown"):
        trial.cueing.add(Boxes(trial.now_ns, "camera", [Box("buoy", 0.9, (940, 520, 980, 560))]))


def test_a_track_just_out_of_the_picture_takes_neither_its_neighbours_box_nor_a_wave():
    inside, outside, wave = (400.0, 28, 0), (400.0, 50, 0), (400.0, 14, 0)
    trial = Trial(buoys=(np.array(inside), np.array(outside)))
    trial.run(14)
    ours = min(trial.tracks, key=lambda track: track.position[1]).id
    trial.cueing.select(str(ours))
    show(trial)
    assert show(trial, (inside, 0.9), (wave, 0.25)) == {0.9: ours}
    assert show(trial, (inside, 0.9), ((400.0, 33, 0), 0.25)) == {0.9: ours}


def test_waves_that_are_boxed_now_and_then_do_not_drag_a_track():
    trial = Trial(buoys=(np.array([400.0, 0, 0]),))
    trial.run(6)
    for _ in range(8):
        show(trial, ((400.0, 0, 0), 0.9))
    for step in range(1, 9):
        for _ in range(9):
            show(trial)
        assert show(trial, ((400.0, 3 * step, 0), 0.25))
    assert abs(trial.tracks[0].position[1]) < 2


@pytest.mark.parametrize("named", [False, True])
def test_a_stern_cameras_empty_frames_do_not_stop_the_pod_camera_naming_a_track(named):
    trial = Trial(**{"cameras.stern.frame_id": "stern"} if named else {})
    trial.cueing.add(Transform(0, "base_link", "stern", camera_in_pod(np.pi, 0), static=True))
    trial.cueing.add(StampedLens(START, "stern", Lens.of_view(640, 480, 1.5)))
    trial.run(6)
    for _ in range(8):
        trial.cueing.add(Boxes(trial.now_ns + SECOND // 10, "stern", []))
        trial.watch(1)
    assert trial.tracks[0].name == "buoy"
    assert trial.decisions[trial.now_ns].command.zoom > 5


def test_a_fixed_camera_names_a_track_that_the_pod_is_not_on():
    trial, astern = Trial(buoys=(BUOY, np.array([-600.0, 0, 0]))), camera_in_pod(np.pi, 0)
    trial.cueing.add(Transform(0, "base_link", "stern", astern, static=True))
    trial.cueing.add(StampedLens(START, "stern", LENS))
    trial.run(6)
    for _ in range(8):
        trial.run(0.1)
        trial.cueing.add(Boxes(trial.now_ns, "stern", [Box("vessel", 0.8, (860, 500, 1060, 540))]))
    trial.run(0.2)
    assert {round(t.position[0]): t.name for t in trial.tracks} == {300: "unknown", -600: "vessel"}


def reckoned(cueing, steps, also=lambda now_ns: []):
    """The transforms that cueing broadcasts, and hears back, for a boat with fixes and attitude."""
    sent = []
    for step in steps:
        now_ns = START + step * SECOND // 10
        readings = [
            Fix(now_ns, "gps", 60 + step / 111_412, 5.0),
            Attitude(now_ns, "imu", np.eye(3)),
        ]
        for reading in [*readings, *also(now_ns)]:
            for link in cueing.process(reading, now_ns):
                sent.append(link)
                cueing.process(link, now_ns)
    return sent


def test_a_pose_from_fixes_is_broadcast_until_another_node_publishes_one():
    cueing = Cueing(CueingSettings())
    sent = reckoned(cueing, range(50))
    assert [link[:3] for link in sent] == [
        (START + n * SECOND // 10, "odom", "base_link") for n in range(20, 50)
    ]
    assert sent[-1].pose.position == pytest.approx([0, 49, 0], abs=0.01)
    assert (
        len(
            reckoned(cueing, range(50, 99), lambda ns: [Transform(ns, "odom", "base_link", Pose())])
        )
        == 1
    )


def test_a_boat_whose_tf_is_heard_a_second_late_never_gets_a_second_pose():
    def late(now_ns):
        return [Transform(now_ns, "odom", "base_link", Pose())] * (now_ns > START + SECOND)

    assert reckoned(Cueing(CueingSettings()), range(99), late) == []
    assert reckoned(Cueing(CueingSettings(broadcast_pose=False)), range(99)) == []


@pytest.mark.parametrize(
    ("looks_like", "size_m", "speed_mps", "name"),
    [
        ("floater", 1.0, 3.2, "floater"),
        ("floater", 1.0, 6.0, "vessel"),
        ("floater", 4.0, 2.5, "vessel"),
        ("buoy", 1.0, 2.5, "vessel"),
    ],
)
def test_a_small_floater_may_drift_with_a_fast_tide(looks_like, size_m, speed_mps, name):
    identity = Classification()
    for _ in range(12):
        identity.add(Box(looks_like, 0.8, (0, 0, 60, 90)), size_m)
        identity.add_speed(speed_mps, 0.1)
    assert identity.name == name


@pytest.mark.parametrize(("ship_depth_m", "name"), [(0, "vessel"), (120, "unknown")])
def test_a_track_behind_a_ships_hull_takes_no_box(ship_depth_m, name):
    """Of two boxes on one bearing, the second is more of the nearer target, if that is large."""
    trial = Trial(buoys=(BUOY, 2 * BUOY))
    trial.run(8)
    near, far = sorted(trial.cueing.fusion.tracker.established, key=lambda t: abs(t.mean[0]))
    for _ in range(8):
        trial.run(0.1, radar=False)
        near.extent_m = (ship_depth_m, 0)
        x, y = trial.pixel(BUOY, trial.now_ns)
        boxes = [
            Box("vessel", 0.7, (x - size_px, y - size_px, x + size_px, y)) for size_px in (150, 140)
        ]
        trial.cueing.add(Boxes(trial.now_ns, "camera", boxes))
    assert (near.classification.looks_like, far.classification.looks_like) == ("vessel", name)


@pytest.mark.parametrize(("depth_m", "name"), [(10, "buoy"), (150, "unknown")])
def test_an_echo_as_deep_as_a_ship_or_a_coast_takes_no_box_as_small_as_a_buoy(depth_m, name):
    trial = Trial()
    trial.run(8)
    (track,) = trial.cueing.fusion.tracker.established
    for _ in range(8):
        trial.run(0.1, radar=False)
        track.extent_m = (depth_m, 0)
        x, y = trial.pixel(BUOY, trial.now_ns)
        box = Box("buoy", 0.7, (x - 20, y - 20, x + 20, y + 20))
        trial.cueing.add(Boxes(trial.now_ns, "camera", [box]))
    assert track.classification.looks_like == name
