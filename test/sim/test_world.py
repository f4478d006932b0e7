import numpy as np
import pytest
from making import rows

from seadet_ros.errors import InputError
from seadet_ros.nmea.ais import AisSentences, decode
from seadet_ros.radar.coherent.pulses import PulseBlock
from seadet_ros.sim.gimbal import Gimbal
from seadet_ros.sim.scenario import Pod, Scenario, load_scenario
from seadet_ros.sim.world import STEPS_PER_S, World


def pulses(seed=0, **scenario):
    world = World(Scenario(duration_s=3, pod={"frames_per_s": 0}, **scenario), seed)
    return [
        reading for _, readings in world for reading in readings if isinstance(reading, PulseBlock)
    ]


def test_the_pod_moves_late_and_no_faster_than_it_can():
    gimbal, pans = Gimbal(Pod(lag_s=0.15, slew_deg_per_s=60), np.random.default_rng(0)), []
    gimbal.point(np.radians(30), 0)
    for time_s in (0.15, 0.4, 1.0):
        gimbal.advance(time_s)
        pans.append(np.degrees(gimbal.joints_rad[0]))
    assert pans == pytest.approx([0, 15, 30])


def test_the_beams_schedule_does_not_depend_on_the_targets():
    radar = {"beams": 3, "dwell_s": 0.5, "bearing_noise_deg": 0}
    beams = [[b.beam for b in pulses(radar=radar, targets=[{"bearing_deg": at}])] for at in (0, 90)]
    assert beams[0] == beams[1]
    assert np.degrees(np.ptp([beam.bearing_rad for beam in beams[0]])) > 7


def test_a_target_echoes_in_its_own_cell_and_only_in_the_beam():
    def power(bearing_deg):
        target = {"range_m": 450, "bearing_deg": bearing_deg, "echo_db": 30}
        return np.concatenate([b.iq for b in pulses(boat={"speed_kn": 0}, targets=[target])]).var(
            axis=0
        )

    assert power(0).argmax() == 20
    assert power(0)[20] > 100 * power(15)[20]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("targets: [{range: 5}]", "unknown setting 'range'; did you mean 'range_m'"),
        ("targets: [{kind: whale}]", "kind must be one of buoy, vessel, floater"),
        ("targets: [{}, {}]", "a name of its own"),
        ("boat: 5", "expected 'name: value' lines"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_cause(tmp_path, text, complaint):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(InputError, match=complaint):
        load_scenario(str(tmp_path / "s.yaml"))


def test_a_bearing_with_a_leading_zero_is_not_octal(tmp_path):
    (tmp_path / "s.yaml").write_text("radar: {bearing_deg: 045}")
    assert load_scenario(str(tmp_path / "s.yaml")).radar.bearing_deg == 45


def test_a_moving_vessel_is_tracked_with_its_course_from_a_boat_at_30_knots(tmp_path, seadet):
    (tmp_path / "s.yaml").write_text(
        "duration_s: 25\nboat: {speed_kn: 30, course_deg: 200}\npod: {frames_per_s: 0}\n"
        "radar: {bearing_deg: 200, first_range_m: 2400}\n"
        "targets: [{kind: vessel, range_m: 3000, bearing_deg: 200, speed_kn: 10, course_deg: 20}]"
    )
    assert seadet("simulate", tmp_path / "s.yaml", "-o", tmp_path)[0] == 0
    tracks = rows(tmp_path / "tracks.csv")
    assert {track["id"] for track in tracks} == {"1"}
    assert float(tracks[-1]["range_m"]) == pytest.approx(3000 - 25 * 40 * 0.5144, abs=15)
    assert float(tracks[-1]["speed_mps"]) == pytest.approx(5.1, abs=1)
    assert float(tracks[-1]["course_deg"]) == pytest.approx(20, abs=15)


def test_a_coarse_pod_stops_at_whole_degrees():
    gimbal = Gimbal(Pod(step_deg=1), np.random.default_rng(0))
    gimbal.point(*np.radians([10.4, -2.6]))
    gimbal.advance(1)
    assert np.degrees(gimbal.joints_rad) == pytest.approx([10, -3])


def test_the_seas_echo_falls_as_the_third_power_of_range():
    radar = {"first_range_m": 200, "cell_m": 10, "cells": 200}
    power = np.concatenate([block.iq for block in pulses(radar=radar, sea_state=1)]).var(axis=0)
    slope = np.polyfit(np.log(200 + 10 * np.arange(200)), np.log(power), 1)[0]
    assert slope == pytest.approx(-3, abs=0.25)


def test_every_transponder_is_heard_at_the_start_and_then_they_take_turns():
    targets = [{"name": str(n), "mmsi": 230_000_000 + n, "speed_kn": 8} for n in range(20)]
    scenario = Scenario(
        duration_s=10, radar={"kind": "scan", "cells": 8}, pod={"frames_per_s": 0}, targets=targets
    )
    seconds = [
        [decode(list(each.lines)) for each in readings if isinstance(each, AisSentences)]
        for _, readings in World(scenario, 0)
    ][::STEPS_PER_S]
    first, *later = ([each.mmsi for each in heard if each.position] for heard in seconds)
    assert [len(mmsis) for mmsis in (first, *later)] == [20] + [2] * 10
    assert sorted(mmsi for mmsis in later for mmsi in mmsis) == first
