"""Files that were recorded together, on one clock, with the boat moving as its log says."""

import cv2
import numpy as np
import pytest
from making import (
    SECOND,
    START,
    echoes,
    seen_from_the_turning_boat,
    turning_boat,
    write_log,
    write_spokes,
)

import seadet_ros
from seadet_ros.navigation.transforms import Motion
from seadet_ros.recordings.bags import open_bag

START_S = START / SECOND


@pytest.mark.parametrize("form", ["RMC", "GGA", "stamped", "no heading"])
def test_a_buoy_stays_put_while_the_log_moves_and_turns_the_boat(tmp_path, seadet, form):
    spokes = write_spokes(
        tmp_path / "a.npz", 30, lambda s: seen_from_the_turning_boat(s + 7), START_S + 7
    )
    log = write_log(tmp_path / "a.nmea", 40, form=form)
    code, said = seadet("convert", spokes, log, "-o", tmp_path / "bag")
    assert (code, "no true heading" in said) == (0, form == "no heading")
    trial = seadet_ros.replay(tmp_path / "bag")
    last = trial.tracks[-1]
    assert (set(trial.tracks["id"]), trial.summary["skipped"]) == ({1}, {})
    assert (last["x_m"], last["y_m"]) == pytest.approx((400, 500), abs=6)
    assert last["speed_mps"] < 0.5
    assert last["latitude"] == pytest.approx(60 + 500 / 111_412, abs=1e-4)
    assert last["stamp_s"] == pytest.approx(START_S + 37, abs=0.3)


@pytest.mark.parametrize("sensor", ["a.npy", "photos"])
def test_a_log_moves_the_boat_of_a_recording_that_has_no_clock(tmp_path, seadet, sensor):
    np.save(tmp_path / "a.npy", echoes(10))
    (tmp_path / "photos").mkdir()
    for index in range(11):
        cv2.imwrite(str(tmp_path / f"photos/{index}.png"), np.zeros((8, 8), "u1"))
    seadet("convert", tmp_path / sensor, write_log(tmp_path / "a.nmea", 20), "-o", tmp_path / "bag")
    with open_bag(tmp_path / "bag") as bag:
        last = [
            each
            for _, name, data in bag
            for each in bag.decode(name, data)
            if isinstance(each, Motion)
        ][-1]
    assert last.stamp_ns == START + 10 * SECOND
    assert (*last.pose.position[:2], 90 - np.degrees(last.pose.yaw_rad)) == pytest.approx(
        turning_boat(10), abs=0.1
    )
    assert last.velocity_mps == pytest.approx([5, 0, 0], abs=0.02)


def test_a_log_of_another_time_is_refused_and_one_that_ends_early_is_noted(tmp_path, seadet):
    spokes = write_spokes(tmp_path / "a.npz", 20, lambda _: [], START_S)
    other = write_log(tmp_path / "other.nmea", 20, START_S + 3600)
    assert "share no time" in seadet("convert", spokes, other, "-o", tmp_path / "bag")[0]
    short = write_log(tmp_path / "short.nmea", 7)
    assert "no pose for 50%" in seadet("convert", spokes, short, "-o", tmp_path / "bag")[1]
