"""Simulated radar echoes, boat and pod. The camera's boxes come from geometry, to be quick."""

import numpy as np
import pytest
from ruamel.yaml import YAML

from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.cueing.stage import CueingSettings
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.recordings.bags import create_bag
from seadet_ros.recordings.mounting import EPOCH_NS, RADAR_FRAME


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
    """One run is recorded twice: with a true lens, and with one lens at any zoom.

    Each bag also misstates the antenna's mount. One stated to the right needs a positive offset.
    """
    offsets_deg = {True: 2.0, False: -1.5}

    def spoilt(reading, follows):
        if isinstance(reading, Transform) and reading.child == RADAR_FRAME:
            turn = Pose.from_euler(yaw=-np.radians(offsets_deg[follows]))
            return reading._replace(pose=reading.pose @ turn)
        if isinstance(reading, StampedLens) and not follows:
            return reading._replace(lens=Lens.of_view(1920, 1080, np.pi / 3))
        return reading

    with create_bag(tmp_path / "True") as true, create_bag(tmp_path / "False") as fixed:

        def write(now_ns, reading):
            true.write(now_ns, spoilt(reading, True))
            fixed.write(now_ns, spoilt(reading, False))

        fly("alignment", write, dwell_s=2, revisit_s=0)
    for follows, offset_deg in offsets_deg.items():
        code, said = seadet(
            "align", tmp_path / str(follows), "--set", f"info_follows_zoom={follows}"
        )
        assert code == 0
        found = CueingSettings.of(**YAML(typ="safe").load(said)["cueing"]["ros__parameters"])
        assert found.fusion.radar_offset_deg == pytest.approx(offset_deg, abs=0.3)
        assert np.degrees(found.pod_camera.boresight_rad) == pytest.approx([0.8, -0.4], abs=0.1)
        assert (found.pod_camera.camera_delay_s, found.controller.pod.lag_s) == pytest.approx(
            (0.08, 0.25), abs=0.02
        )


def test_align_says_what_a_bag_lacks(fly, tmp_path, seadet):
    with create_bag(tmp_path / "bag") as bag:
        fly("clutter_only", bag.write, duration_s=2)
    assert "radar establishes no track" in seadet("align", tmp_path / "bag")[0]


def test_ten_targets_round_a_scanning_radar_are_all_named_and_the_threat_first(fly):
    summary, _ = fly("busy", duration_s=35)
    threat, *others = summary["targets"]
    assert all(each["confirmed_s"] and not each["id_changes"] for each in summary["targets"])
    waiting = [each for each in others if each["confirmed_s"] > threat["tracked_s"] + 1]
    assert len(waiting) > 4
    assert threat["confirmed_s"] < min(each["confirmed_s"] for each in waiting)


def test_in_a_channel_ships_a_mark_and_a_boat_behind_rain_each_keep_one_track(fly, tmp_path):
    (tmp_path / "channel.yaml").write_text("""
duration_s: 60
pod: {frames_per_s: 0}
radar: {kind: scan, first_range_m: 30, cell_m: 6, cells: 250}
land: [{outline_m: [-500, -2000, -500, 2000, -2000, 2000, -2000, -2000], echo_db: 35}]
rain: [{east_m: 400, north_m: 0, radius_m: 150, speed_kn: 0}]
targets:
  - {name: ship, kind: vessel, size_m: 150, range_m: 1100, bearing_deg: 10, speed_kn: 10, course_deg: 180}
  - {name: boat, kind: vessel, size_m: 12, range_m: 800, bearing_deg: 90, speed_kn: 5, course_deg: 0}
  - {name: mark, size_m: 3, range_m: 550, bearing_deg: 190, echo_db: 16}
""")
    summary, cueing = fly(tmp_path / "channel.yaml")
    for target in summary["targets"]:
        assert (target["tracked_s"] < 25, target["id_changes"]) == (True, 0)
    decision = cueing.decide(EPOCH_NS + 61 * 10**9)
    ship = min(decision.tracks.tracks, key=lambda track: abs(track.velocity_mps[1] + 5.1))
    assert ship.length_m == pytest.approx(150, abs=40)
    offsets = decision.obstacles.points[:, :2] - ship.position[:2]
    assert np.ptp(offsets[np.hypot(*offsets.T) < 150, 1]) == pytest.approx(ship.length_m, abs=10)
    assert (decision.obstacles.points[:, 0] < -400).sum() > 50
