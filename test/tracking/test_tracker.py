import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND

from seadet_ros.assignment import assign, assign_pairs
from seadet_ros.navigation.transforms import along_and_across
from seadet_ros.tracking.measurements import Measurement
from seadet_ros.tracking.tracker import Tracker, TrackerSettings

NOISE_M = np.array([5.0, 12.0])


def plot(position, rng=None, margin=4.0):
    return Measurement(
        np.array(position, float) + (rng.normal(0, NOISE_M) if rng else 0),
        np.diag(NOISE_M**2),
        margin,
    )


def test_crossing_targets_keep_their_ids_and_learn_their_velocities():
    tracker, rng = Tracker(TrackerSettings()), np.random.default_rng(0)
    for step in range(120):
        paths = [(500 + 2 * step, -100 + 2 * step), (700 - 2 * step, -100 + 2 * step)]
        tracker.add_measurements(step * SECOND // 2, [plot(position, rng) for position in paths])
        if step == 20:
            eastward, westward = sorted(tracker.established, key=lambda track: track.mean[0])
    assert {track.id for track in tracker.established} == {1, 2}
    assert eastward.mean[2:] == pytest.approx([4, 4], abs=1.5)
    assert westward.mean[2:] == pytest.approx([-4, 4], abs=1.5)


def test_one_long_spike_is_no_track():
    tracker = Tracker(TrackerSettings())
    for step in range(19):
        tracker.add_measurements(step * SECOND // 10, [plot((500, 0), margin=30)])
    assert not tracker.established


def test_an_hour_of_false_alarms_makes_at_most_one_track():
    """256 cells at the default rate, with each alarm often repeated in the overlapping window."""
    tracker, rng, ids = Tracker(TrackerSettings()), np.random.default_rng(0), set()
    repeated = []
    for step in range(7200):
        fresh = [
            plot((15 * rng.integers(256), 0), margin=rng.exponential(1.2))
            for _ in range(rng.poisson(0.2))
        ]
        tracker.add_measurements(step * SECOND // 2, fresh + repeated)
        repeated = [each for each in fresh if rng.random() < 0.3]
        ids |= {track.id for track in tracker.established}
    assert len(ids) <= 1


def test_a_track_coasts_and_then_ends():
    tracker = Tracker(TrackerSettings(coast_s=10))
    for second in range(6):
        tracker.add_measurements(second * SECOND, [plot((500, 0))])
    tracker.expire(14 * SECOND)
    assert len(tracker.established) == 1
    tracker.expire(16 * SECOND)
    assert not tracker.established


def test_a_late_plot_counts_at_its_own_time():
    tracker = Tracker(TrackerSettings())
    for second in range(20):
        tracker.add_measurements(second * SECOND, [plot((500 + 10 * second, 0))])
    (track,) = tracker.established
    variance = track.covariance[0, 0]
    tracker.add_measurements(17 * SECOND, [plot((670, 0))])
    assert track.mean[[0, 2]] == pytest.approx([690, 10], abs=0.2)
    assert track.covariance[0, 0] < variance


def test_a_long_held_track_outlasts_a_gap_that_ends_a_new_one():
    for held_s, survives in ((5, False), (40, True)):
        tracker = Tracker(TrackerSettings(first_coast_s=2))
        for second in range(held_s):
            tracker.add_measurements(second * SECOND, [plot((500, 0))])
        assert tracker.established
        tracker.expire((held_s + 7) * SECOND)
        assert bool(tracker.established) == survives


def test_five_hundred_targets_each_keep_one_track():
    tracker = Tracker(TrackerSettings())
    places = 200.0 * np.indices((25, 20)).reshape(2, -1).T
    owners = [
        tracker.add_measurements(2 * step * SECOND, [plot(place + 6 * step) for place in places])
        for step in range(6)
    ]
    assert owners[0] == owners[-1]
    assert len(tracker.established) == 500


@given(st.integers(0, 2**32 - 1))
def test_assigning_only_the_allowed_pairs_gives_what_the_whole_table_does(seed):
    rng = np.random.default_rng(seed)
    costs = np.where(rng.random((7, 9)) < 0.2, rng.random((7, 9)), np.inf)
    rows, columns = np.nonzero(np.isfinite(costs))
    chosen = assign_pairs(rows, columns, costs[rows, columns])
    assert sorted(zip(rows[chosen], columns[chosen], strict=True)) == assign(costs)


def test_a_plot_from_the_next_beam_joins_its_track_though_the_arc_bends_away():
    def polar(bearing_rad):
        axes = along_and_across(bearing_rad)
        return Measurement(1000 * axes[0], axes.T @ np.diag([4, 100**2]) @ axes, 4.0)

    tracker, radar = Tracker(TrackerSettings()), np.zeros(2)
    for second in range(30):
        (track,) = tracker.add_measurements(second * SECOND, [polar(0)], radar)
    assert tracker.add_measurements(30 * SECOND, [polar(0.25)], radar) == [track]
    assert np.linalg.norm(track.mean[:2]) == pytest.approx(1000, abs=1)
