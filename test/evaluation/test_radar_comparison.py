import numpy as np
import pytest

from seadet_ros.errors import InputError
from seadet_ros.evaluation.metrics import detection_metrics, interval
from seadet_ros.evaluation.radar_comparison import compare
from seadet_ros.evaluation.radar_windows import WindowTable


def table(offset=0.0):
    """Each window scores its own start, so a threshold shows which windows set it."""
    start = np.tile(np.arange(96) / 100, 2)
    features = np.random.default_rng(0).normal(size=(192, 3))
    return WindowTable(
        start,
        start + 0.045,
        np.arange(192) >= 96,
        features,
        {"m": start + offset},
        0.2,
        np.empty((192, 0)),
    )


def outcomes(tables, split):
    return {(o.key[0], o.detector): o for o in compare(tables, split, 1e-3, {}, {})}


def test_a_split_by_time_shares_no_pulse_between_threshold_and_test():
    outcome = outcomes({("a", "hh"): table()}, "time")["a", "m"]
    assert outcome.threshold == pytest.approx(0.55)
    assert outcome.clutter.min() == outcome.target.min() == pytest.approx(0.6)


def test_a_split_by_recording_takes_the_threshold_from_the_others_of_that_polarisation():
    tables = {
        ("a", "hh"): table(),
        ("b", "hh"): table(10),
        ("c", "vv"): table(20),
        ("d", "vv"): table(30),
    }
    found = outcomes(tables, "recording")
    assert [found[name, "m"].threshold for name in "abcd"] == pytest.approx(
        [10.95, 0.95, 30.95, 20.95]
    )
    with pytest.raises(InputError, match="needs another recording beside a hh"):
        outcomes({("a", "hh"): table()}, "recording")


def test_metrics_of_a_case_worked_by_hand():
    found = detection_metrics(np.array([3.0, 3, 3, 0]), np.array([2.0, 0, 0, 0, 0, 0]), 1, 1e-3, 1)
    expected = {
        "pd": 3 / 4,
        "false_alarm_rate": 1 / 6,
        "accuracy": 0.8,
        "precision": 3 / 4,
        "f1": 3 / 4,
        "miss_rate": 1 / 4,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_intervals_are_clopper_pearsons_and_widen_with_overlap():
    assert interval(0, 100) == pytest.approx((0, 0.0362), abs=1e-4)
    assert interval(0.5, 10) == pytest.approx((0.1871, 0.8129), abs=1e-4)
    overlapping = detection_metrics(np.ones(1000), np.zeros(1000), 0.5, 1e-3, 0.1)
    assert overlapping["false_alarm_high"] == pytest.approx(0.0362, abs=1e-4)
