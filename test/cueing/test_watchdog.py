import numpy as np
import pytest
from making import START
from passage import BUOY, Passage, changed, silent

from seadet_ros.camera.boxes import Boxes
from seadet_ros.findings import Finding, FindingLog, Level
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.pod.conventions import Joints
from seadet_ros.tracking.measurements import Coverage
from seadet_ros.tracking.obstacles import Obstacles
from seadet_ros.tracking.reports import Tracks


@pytest.mark.parametrize(
    ("dead", "words"),
    [
        ("radar", "ERROR: the radar in radar_link has been silent"),
        ("tf", "ERROR: the boat has no pose"),
    ],
)
def test_a_dead_radar_or_pose_is_an_error_and_never_looks_like_clear_water(dead, words):
    log = Passage("tf radar").sail(45, {"coast_s": 8}, **{dead: silent(8, 30)})
    assert words in log.said
    assert all(found.tracks for found in log.all(Tracks, 8, 29.9))
    assert not log.all(Tracks, 20, 29.9)
    assert all(len(found.points) for found in log.obstacles(8, 29.9))
    assert not log.obstacles(13, 29.9)
    assert np.hypot(*(log.obstacles(30)[0].former - BUOY).T[:2]).min() < 5
    assert log.last.id == 2


def test_a_radar_that_sees_nothing_does_give_clear_water():
    log = Passage("tf radar").sail(10, radar=lambda plots, _: changed(plots, measurements=[]))
    assert (log.all(Tracks)[-1].tracks, len(log.obstacles(9.7)), log.said) == ([], 2, "")


def test_a_radar_whose_every_cell_is_unusable_is_as_good_as_dead():
    def jammed(plots, time_s):
        hidden_m = np.array([[0], [np.inf if time_s > 2 else 0]])
        return [
            changed(plots, measurements=[]),
            Coverage(plots.stamp_ns, "radar_link", 0, 0.1, 0, 999, hidden_m),
        ]

    log = Passage("tf radar").sail(10, radar=jammed)
    assert "ERROR: the radar in radar_link has been giving nothing usable" in log.said
    assert not log.obstacles(8)


def test_a_system_that_has_never_had_a_sensor_stops_saying_that_all_is_clear():
    log = Passage("tf").sail(10)
    assert not log.all(Tracks, 5.3) + log.all(Obstacles, 5.3)


def test_a_dead_camera_and_a_silent_pod_are_errors_but_the_radars_tracks_go_on():
    cueing = Passage("tf radar").sail(0).pipeline.cueing
    for now_ns, readings in Passage("tf radar").steps(10):
        if now_ns < START + 3e9:
            readings += [Boxes(now_ns, "eye", []), Joints(now_ns, {"pan": 0.0, "tilt": 0.0})]
        for reading in readings:
            cueing.process(reading, now_ns)
    errors = [finding.text for finding in cueing.findings() if finding.level == 2]
    assert errors == [
        "the camera in eye has been silent for 7 s",
        "the pod has been silent for 7 s",
    ]
    assert len(cueing.decide(now_ns).obstacles.points) == 1


def test_what_was_marked_in_a_drifting_map_is_cleared_where_it_was_marked():
    def drift(time_s):
        return Pose.from_euler((3 * time_s, 0, 0), yaw=time_s / 100)

    def with_map(link, time_s):
        return [Transform(link.stamp_ns, "map", "odom", drift(time_s)), link]

    log = Passage("tf radar").sail(8, tf=with_map)
    (then_s, before), (now_s, after) = [each for each in log.outputs if type(each[1]) is Obstacles][
        -2:
    ]
    (marked,) = drift(then_s).apply(before.points)
    assert np.linalg.norm(drift(now_s).apply(after.former) - marked, axis=1).min() < 1e-6


def test_a_warning_that_comes_and_goes_is_said_once_and_an_error_each_time():
    log, both = FindingLog(), [Finding("a", "warning"), Finding("b", "error", Level.ERROR)]
    assert [log.update(each) for each in (both, [], both)] == [
        (both, []),
        ([], both[1:]),
        (both[1:], []),
    ]
