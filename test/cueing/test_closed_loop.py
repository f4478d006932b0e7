"""Simulated radar echoes, boat and pod. The camera's boxes come from geometry, to be quick."""

import pytest
from ruamel.yaml import YAML

from seadet_ros.cueing import CueingSettings
from seadet_ros.recordings.bags import create_bag


@pytest.mark.parametrize(("scenario", "least_held"), [("run_30kn", 0.95), ("coarse_pod", 0.9)])
def test_the_target_is_named_and_held(fly, scenario, least_held):
    summary, _ = fly(scenario, duration_s=20)
    (target,) = summary["targets"]
    assert target["confirmed_s"] - target["tracked_s"] < 3
    assert target["held_fraction"] >= least_held
    assert (summary["tracks"], summary["skipped"]) == (1, {})


def test_an_early_look_names_a_target_long_before_radar_alone_would_establish_it(fly):
    early, late = (
        fly("vessel_3km", duration_s=14, seed=102, early_look=look)[0]["targets"][0]["confirmed_s"]
        for look in (True, False)
    )
    assert early < late / 2


def test_a_slower_pod_than_stated_is_measured_and_led_by_that_much(fly, tmp_path):
    (tmp_path / "slow.yaml").write_text(
        "duration_s: 15\npod: {lag_s: 0.4}\nradar: {bearing_deg: 60}\ntargets: [{bearing_deg: 60}]"
    )
    _, cueing = fly(tmp_path / "slow.yaml")
    assert cueing.controller.pod.meter.lag_s == pytest.approx(0.425, abs=0.03)


def test_align_recovers_the_planted_errors_as_parameters_that_load(fly, tmp_path, seadet):
    with create_bag(tmp_path / "bag") as bag:
        fly("alignment", bag, dwell_s=2, revisit_s=0)
    code, said = seadet("align", tmp_path / "bag")
    assert code == 0
    found = CueingSettings.of(**YAML(typ="safe").load(said)["cueing"]["ros__parameters"])
    assert found.pod_camera.boresight_rad * 57.296 == pytest.approx([0.8, -0.4], abs=0.1)
    assert (found.pod_camera.camera_delay_s, found.controller.pod.lag_s) == pytest.approx(
        (0.08, 0.25), abs=0.02
    )


def test_align_says_what_a_bag_lacks(fly, tmp_path, seadet):
    with create_bag(tmp_path / "bag") as bag:
        fly("clutter_only", bag, duration_s=2)
    assert "radar establishes no track" in seadet("align", tmp_path / "bag")[0]


def test_ten_targets_round_a_scanning_radar_are_all_named_and_the_threat_first(fly):
    summary, _ = fly("busy", duration_s=35)
    threat, *others = summary["targets"]
    assert all(each["confirmed_s"] and not each["id_changes"] for each in summary["targets"])
    waiting = [each for each in others if each["confirmed_s"] > threat["tracked_s"] + 1]
    assert len(waiting) > 4
    assert threat["confirmed_s"] < min(each["confirmed_s"] for each in waiting)
