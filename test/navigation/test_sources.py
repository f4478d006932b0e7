"""Own ship's pose, as real drivers give it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START
from passage import BUOY, Passage, changed, silent, turned

from seadet_ros.cueing.stage import Cueing, CueingSettings
from seadet_ros.navigation.geodesy import NMEA_FRAME
from seadet_ros.navigation.heading import HeadingCheck, mirrored
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.navigation.twist import TwistCheck
from seadet_ros.nmea.bridge import ArpaBridge, NmeaSettings
from seadet_ros.pod.model import camera_in_pod
from seadet_ros.tracking.reports import Tracks


def is_still(log):
    return log.error_m < 3 and np.hypot(*log.last.velocity_mps) < 0.3


def test_good_sources_give_no_finding():
    log = Passage(turn_deg_per_s=3).sail(12)
    assert is_still(log)
    assert log.said == ""


def test_odometry_in_map_with_no_tf_is_taken_and_hung_above_the_fixed_frame():
    log = Passage("odom imu fix radar").sail(10, odom=lambda m, _: changed(m, fixed_frame="map"))
    assert is_still(log)
    assert {link[1:3] for link in log.all(Transform, 1)} == {("map", "odom"), ("odom", "base_link")}


def test_a_tf_tree_with_other_names_for_both_frames_is_taken():
    log = Passage("tf imu fix radar").sail(
        10, tf=lambda link, _: link._replace(parent="map", child="boat/base_link")
    )
    assert is_still(log)
    assert log.last.position == pytest.approx(BUOY, abs=1)


def test_odometry_in_a_frame_that_tf_ties_to_the_fixed_one_is_converted():
    offset = Pose.from_euler((100, 50, 0), yaw=1)

    def in_map(motion, _):
        link = Transform(0, "map", "odom", offset, static=True)
        return [link, changed(motion, fixed_frame="map", pose=offset @ motion.pose)]

    assert Passage("odom radar").sail(8, odom=in_map).last.position == pytest.approx(BUOY, abs=1)


@pytest.mark.parametrize("speed_mps", [0, 5])
@pytest.mark.parametrize(
    ("imu", "words"),
    [
        (lambda imu, _: changed(imu, rotation=np.eye(3)), ""),
        (turned(lambda yaw: yaw + 12), "may be magnetic"),
        (turned(lambda yaw: 90 - yaw), "compass heading"),
    ],
    ids=["unset", "magnetic", "compass"],
)
def test_a_bad_imu_does_not_override_a_good_fixed_frame(imu, words, speed_mps):
    log = Passage(speed_mps=speed_mps).sail(8, imu=imu)
    assert is_still(log)
    assert words in log.said if words else not log.said


def test_an_imu_that_is_newer_than_tf_in_a_turn_leaves_north_alone():
    passage = Passage("tf imu fix radar", turn_deg_per_s=15, speed_mps=0)

    def late(link, time_s):
        return link._replace(stamp_ns=link.stamp_ns - SECOND // 2, pose=passage.pose(time_s - 0.5))

    assert passage.sail(8, tf=late).error_m < 3


@pytest.mark.parametrize(("sources", "turn_deg"), [("tf fix radar", 60), ("tf imu fix radar", 12)])
def test_the_fixes_show_where_north_is_in_a_frame_that_began_at_any_heading(sources, turn_deg):
    frame = Pose.from_euler(yaw=np.radians(-turn_deg))
    log = Passage(sources).sail(15, tf=lambda link, _: link._replace(pose=frame @ link.pose))
    assert log.error_m < 3


def test_an_unset_orientation_as_the_only_heading_gives_no_latitude():
    log = Passage("imu fix radar", speed_mps=0).sail(
        8, imu=lambda m, _: changed(m, rotation=np.eye(3))
    )
    assert log.last.location_deg is None
    assert "orientation is unset" in log.said


def test_fixes_with_no_heading_are_an_error_and_give_no_track():
    log = Passage("fix radar").sail(8)
    assert "ERROR: the boat has no pose" in log.said
    assert "fixes, but no heading" in log.said
    assert not log.all(Tracks, 3.1)


@pytest.mark.parametrize("sources", ["tf fix radar", "odom fix radar", "imu fix radar"])
def test_a_compass_heading_given_as_yaw_is_found_out_under_way_and_corrected(sources):
    compass = dict.fromkeys(("tf", "odom", "imu"), turned(lambda yaw: 90 - yaw))
    log = Passage(sources).sail(14, **compass)
    assert "yaw is a compass heading" in log.said
    assert is_still(log)


@given(st.floats(-3.14, 3.14), st.floats(0, 2), st.floats(-3.14, 3.14))
def test_a_boat_that_drifts_on_the_tide_is_never_taken_to_have_a_mirrored_heading(
    yaw, speed, course
):
    check = HeadingCheck(False)
    for given_rad in (yaw, mirrored(course)):
        check.add(given_rad, speed * np.array([np.cos(course), np.sin(course)]), 0.0)
        assert not check.is_compass


def test_a_boat_whose_twist_says_that_it_crabs_is_believed():
    def crabbing(motion, _):
        pose = motion.pose.facing(np.radians(30))
        return changed(
            motion,
            pose=pose,
            velocity_mps=motion.pose.rotation @ motion.velocity_mps @ pose.rotation,
        )

    assert not Passage("odom").sail(6, odom=crabbing).pipeline.cueing.own_ship.heading.is_compass


def test_a_heading_far_from_the_course_at_speed_is_said():
    log = Passage("tf radar").sail(6, tf=turned(lambda yaw: yaw + 70))
    assert "heading is 70 degrees from its course" in log.said


def test_nmeas_true_heading_corrects_a_magnetic_imu_and_its_fixes_stand_in():
    def both(imu, time_s):
        true = [changed(imu, frame_id=NMEA_FRAME)] * (time_s % 1 == 0)
        return [turned(lambda yaw: yaw + 10)(imu, time_s), *true]

    log = Passage("fix imu radar").sail(
        20, imu=both, fix=lambda f, _: changed(f, frame_id=NMEA_FRAME)
    )
    assert log.error_m < 3
    assert "10 degrees from NMEA's" in log.said


def pointing_errors_deg(passage, log):
    def error_deg(command):
        boat = passage.pose((command.joints.stamp_ns - START) / SECOND)
        camera = (
            boat
            @ Pose.from_euler((0, 0, 3))
            @ camera_in_pod(*command.joints.positions_rad.values())
        )
        x, y, z = camera.inverse().apply(BUOY)
        return np.degrees(np.arctan2(np.hypot(x, y), z))

    return np.array([error_deg(command) for command in log.commands])


QUICK_POD = {"lag_s": 0, "slew_deg_per_s": 2000}


def test_a_planar_tf_gets_its_roll_from_the_imu():
    passage = Passage("tf imu radar", yaw_deg=0, roll_deg=10)

    def planar(link, _):
        return link._replace(pose=Pose.from_euler(link.pose.position, yaw=link.pose.yaw_rad))

    assert pointing_errors_deg(passage, passage.sail(10, QUICK_POD, tf=planar)).max() < 0.2


def test_a_pose_once_a_second_keeps_the_pod_on_its_target_all_the_time():
    passage = Passage("tf radar", turn_deg_per_s=5)
    log = passage.sail(12, QUICK_POD, tf=lambda link, time_s: None if time_s % 1 else link)
    assert np.diff([command.joints.stamp_ns for command in log.commands]).max() == SECOND // 10
    assert pointing_errors_deg(passage, log).max() < 0.3


def true_cpa_m(passage):
    return abs(np.cross(passage.pose(0).rotation[:, 0], BUOY)[2])


def test_after_a_dropout_the_closest_approach_is_unknown_until_the_velocity_is_known_again():
    passage = Passage("tf radar")
    log = passage.sail(20, tf=silent(10, 15))
    assert np.isnan([track.cpa_m for track in log.tracks(12.6, 15.7)]).all()
    known = [track.cpa_m for track in log.tracks(8) if np.isfinite(track.cpa_m)]
    assert known == pytest.approx([true_cpa_m(passage)] * len(known), abs=10)
    assert np.isfinite(log.last.cpa_m)


@pytest.mark.parametrize("sources", ["tf radar", "fix imu radar"])
def test_a_gps_step_moves_neither_a_target_on_the_water_nor_its_closest_approach(sources):
    def stepped(reading, time_s):
        if time_s < 10:
            return reading
        if isinstance(reading, Transform):
            return reading._replace(pose=Pose.from_euler((80, 0, 0)) @ reading.pose)
        return changed(reading, longitude_deg=reading.longitude_deg + 0.001)

    passage = Passage(sources)
    log = passage.sail(18, tf=stepped, fix=stepped)
    assert log.ids == {1}
    assert all(abs(track.cpa_m - true_cpa_m(passage)) < 15 for track in log.tracks(9))


@pytest.mark.parametrize("sources", ["tf radar", "tf odom radar"])
def test_jittering_fixes_of_a_drifting_boat_give_no_finding_and_a_twist_gives_its_velocity(sources):
    errors_m, passage = (
        np.random.default_rng(0).normal(0, 1.5, (62, 2)),
        Passage(sources, speed_mps=1),
    )

    def jittered(reading, time_s):
        off_m = [np.interp(time_s, range(62), axis) for axis in errors_m.T]
        return changed(reading, pose=Pose.from_euler((*off_m, 0)) @ reading.pose)

    log = passage.sail(40, tf=jittered, odom=jittered)
    velocity_mps = log.pipeline.cueing.own_ship.velocity_mps(START + 40 * SECOND)
    assert velocity_mps == pytest.approx([0.5, 0.866], abs=0.01 if "odom" in sources else 1.5)
    assert log.said == ""


def test_a_gps_step_that_a_filter_spreads_over_a_second_gives_no_wild_velocity():
    def stepped(link, time_s):
        return link._replace(
            pose=Pose.from_euler((40 * np.clip(time_s - 10, 0, 1), 0, 0)) @ link.pose
        )

    passage = Passage("tf odom")
    own_ship = passage.sail(12, tf=stepped).pipeline.cueing.own_ship
    assert own_ship.velocity_mps(START + 12 * SECOND) == pytest.approx([2.5, 4.33], abs=0.1)


def test_a_position_that_is_repeated_between_fixes_still_gives_the_boats_speed():
    passage = Passage("tf radar", speed_mps=15)
    log = passage.sail(12, tf=lambda link, time_s: link._replace(pose=passage.pose(time_s // 1)))
    own_ship = log.pipeline.cueing.own_ship
    assert np.hypot(*own_ship.velocity_mps(START + 12 * SECOND)) == pytest.approx(15, rel=0.1)


@given(st.floats(-180, 180), st.sampled_from(["boat", "world", "none"]))
def test_a_twist_in_any_axes_or_none_gives_the_velocity_in_the_boats(yaw_deg, axes):
    check = TwistCheck()
    for _, (motion,) in Passage("odom", yaw_deg).steps(4):
        given_mps = {"boat": np.eye(3), "world": motion.pose.rotation, "none": np.zeros((3, 3))}[
            axes
        ]
        mended = check.correct(changed(motion, velocity_mps=given_mps @ motion.velocity_mps))
    assert mended.velocity_mps == pytest.approx([5, 0, 0], abs=0.8)
    assert axes != "boat" or not check.findings()


def test_a_radar_whose_driver_has_its_own_frame_takes_the_mounting_that_is_given():
    own_frame = {"radar": lambda plots, _: changed(plots, frame_id="radar")}
    assert is_still(Passage().sail(8, **own_frame))
    unmounted = Passage().sail(8, {"radar_mount": ()}, **own_frame)
    assert "ERROR: no transform from base_link to the radar's frame 'radar'" in unmounted.said


def test_live_sentences_alone_place_the_boat_and_give_its_velocity():
    bridge = ArpaBridge(NmeaSettings(magnetic_variation_deg=-5))

    def steps():
        for second in range(8):
            now_ns = START + second * SECOND
            place = f"50{5 * second / 111_229 * 60:08.5f},N,00430.00000,W"
            lines = (
                f"$GPGGA,1200{second:02},{place},1,9,1,0,M,,M,,",
                "$GPVTG,0,T,,M,9.72,N,,K",
                "$HCHDM,5.0,M",
            )
            yield now_ns, [value for line in lines for value in bridge.process(line, now_ns)]

    cueing = Cueing(CueingSettings())
    for now_ns, values in steps():
        for value in values:
            cueing.process(value, now_ns)
    boat = cueing.own_ship.boat(now_ns + SECOND // 2)
    assert (*boat.position, boat.yaw_rad) == pytest.approx((0, 37.5, 0, np.pi / 2), abs=0.1)
    assert cueing.own_ship.velocity_mps(now_ns) == pytest.approx([0, 5], abs=0.01)
