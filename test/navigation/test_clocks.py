import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START, sectors
from passage import BUOY, MOUNTS, Log, Passage, ahead, changed

from seadet_ros.errors import InputError
from seadet_ros.intake import Intake
from seadet_ros.navigation.clocks import Clocks, ClockSettings, Source
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.pod.conventions import Joints
from seadet_ros.radar.scanning.stage import ScanStage, ScanStageSettings
from seadet_ros.recordings.bags import create_bag, open_bag

TURNING = Passage(turn_deg_per_s=5)
SOURCE = Source("odom", "", "odom", 0, SECOND, 2 * SECOND)


def sizes_s(log):
    found = re.findall(r"clock fault: \S+ is stamped ([\d.]+) s (ahead|behind)", log.said)
    return [float(size) * (1 if way == "ahead" else -1) for size, way in found]


@pytest.mark.parametrize("sensor", ["radar", "tf", "fix"])
@pytest.mark.parametrize(
    ("seconds", "span_s"),
    [
        (-18, ()),
        (37, ()),
        (500 - START / SECOND, ()),
        (600, (8, 11)),
        (-3600, (8,)),
        (600, (8, 8.05)),
    ],
    ids=["behind", "TAI", "since boot", "a leap", "a step back", "one wild stamp"],
)
def test_one_sensors_clock_blinds_nothing_and_is_named_with_its_size(sensor, seconds, span_s):
    log = TURNING.sail(16, **{sensor: ahead(seconds, *span_s)})
    assert log.ids == {1}
    assert all(np.hypot(*(track.position - BUOY)[:2]) < 5 for track in log.tracks())
    assert log.error_m < 5
    assert sizes_s(log) == [pytest.approx(seconds, abs=0.1)]


def test_a_stated_offset_is_applied_exactly_and_is_no_fault():
    log = TURNING.sail(8, {"radar_clock_s": 0.8}, radar=ahead(0.8))
    assert (log.error_m < 1, log.said) == (True, "")


def test_sensors_that_share_a_wrong_clock_keep_their_relation_whatever_their_delays():
    def late(plots, time_s):
        earlier = TURNING.readings(round(10 * time_s) - 10, plots.stamp_ns - SECOND)
        return ahead(-5000)(earlier["radar"], time_s)

    spoilers = dict.fromkeys(("tf", "odom", "imu", "fix"), ahead(-5000))
    assert TURNING.sail(12, radar=late, **spoilers).error_m < 1


@given(st.floats(-1e9, 1e9).filter(lambda s: abs(s) > 3), st.floats(0.5, 1.3), st.integers(1, 20))
def test_a_clock_at_any_offset_and_pace_is_followed(offset_s, pace, rate_hz):
    clocks = Clocks()
    for step in range(12 * rate_hz):
        now_ns = START + step * SECOND // rate_hz
        stamp_ns = START + round((offset_s + pace * step / rate_hz) * SECOND)
        corrected_ns, believed = clocks.correct(SOURCE, stamp_ns, now_ns)
    assert believed
    assert abs(corrected_ns - now_ns) <= 2 * SECOND


@pytest.mark.parametrize("pace", [0, 30], ids=["a frozen driver", "a backlog"])
def test_stale_stamps_are_not_made_to_look_fresh(pace):
    clocks = Clocks()
    for step in range(30):
        stamp_ns = START - 100 * SECOND + pace * step * SECOND // 10
        assert clocks.correct(SOURCE, stamp_ns, START + step * SECOND // 10)[0] == stamp_ns


def test_joint_states_stamped_zero_take_the_time_that_they_came():
    joints = Intake(ClockSettings()).take("pod/joint_states", Joints(0, {}), START)
    assert joints.stamp_ns == START


def test_a_detector_keeps_its_inputs_stamps_and_gets_poses_on_their_clock():
    intake, radar = Intake(ClockSettings(), ("radar/sector",)), sectors([np.zeros((720, 16))])
    for sector in radar:
        now_ns = sector.stamp_ns + 18 * SECOND
        assert intake.take("radar/sector", sector, now_ns) is sector
        link = intake.take("/tf", Transform(now_ns, "odom", "base_link", Pose()), now_ns)
    assert link.stamp_ns == sector.stamp_ns


@pytest.mark.parametrize("seconds", [600, -600])
def test_one_wild_sector_is_dropped_and_the_scanning_radar_goes_on_as_it_was(seconds):
    stage, radar = ScanStage(ScanStageSettings()), sectors([np.zeros((720, 64), "f4")] * 3)
    radar[40] = changed(radar[40], stamp_ns=radar[40].stamp_ns + seconds * SECOND)
    stamps_ns, errors = [], []
    for sector in radar:
        try:
            stamps_ns += [each.stamp_ns for each in stage.process(sector, START)]
        except InputError as error:
            errors.append(str(error))
    assert errors == [f"clock fault: a stamp is {seconds:+} s from its neighbours'"]
    assert START <= min(stamps_ns) < START + 6 * SECOND < max(stamps_ns) < START + 8 * SECOND


@pytest.mark.parametrize(
    ("recorded_ns", "odom"),
    [
        (lambda ns: ns, lambda motion, time_s: motion if time_s else changed(motion, stamp_ns=0)),
        (lambda ns: ns, ahead(100, 6)),
        (lambda ns: 2 * ns - START + 9000 * SECOND, ahead(0)),
    ],
    ids=["a first stamp of zero", "a step", "a simulation at half speed"],
)
def test_replay_keeps_the_sensors_time(tmp_path, recorded_ns, odom):
    with create_bag(tmp_path / "bag") as bag:
        for now_ns, readings in Passage("odom fix radar", turn_deg_per_s=5).steps(14, odom=odom):
            for reading in readings:
                bag.write(recorded_ns(now_ns), reading)
    with open_bag(tmp_path / "bag") as bag:
        log = Log.of(bag.steps({}, lambda *_: None), **MOUNTS)
    assert log.ids == {1}
    assert log.error_m < 3
    assert log.outputs[-1][0] == pytest.approx(14, abs=0.3)
