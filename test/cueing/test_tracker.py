import numpy as np
import pytest
from making import SECOND

from seadet_ros.cueing.tracker import Tracker, TrackerSettings
from seadet_ros.radar.plots import Plot

NOISE_M = np.array([5.0, 12.0])


def plot(position, rng=None, margin=4.0):
    return Plot(
        np.array(position, float) + (rng.normal(0, NOISE_M) if rng else 0),
        np.diag(NOISE_M**2),
        margin,
    )


def test_crossing_targets_keep_their_ids_and_learn_their_velocities():
    tracker, rng = Tracker(TrackerSettings()), np.random.default_rng(0)
    for step in range(120):
        paths = [(500 + 2 * step, -100 + 2 * step), (700 - 2 * step, -100 + 2 * step)]
        tracker.add_plots(step * SECOND // 2, [plot(position, rng) for position in paths])
        if step == 20:
            eastward, westward = sorted(tracker.established, key=lambda track: track.state[0])
    assert {track.id for track in tracker.established} == {1, 2}
    assert eastward.state[2:] == pytest.approx([4, 4], abs=1.5)
    assert westward.state[2:] == pytest.approx([-4, 4], abs=1.5)


def test_one_long_spike_is_no_track():
    tracker = Tracker(TrackerSettings())
    for step in range(19):
        tracker.add_plots(step * SECOND // 10, [plot((500, 0), margin=30)])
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
        tracker.add_plots(step * SECOND // 2, fresh + repeated)
        repeated = [each for each in fresh if rng.random() < 0.3]
        ids |= {track.id for track in tracker.established}
    assert len(ids) <= 1


def test_a_track_coasts_and_then_ends():
    tracker = Tracker(TrackerSettings(coast_s=10))
    for second in range(6):
        tracker.add_plots(second * SECOND, [plot((500, 0))])
    tracker.expire(14 * SECOND)
    assert len(tracker.established) == 1
    tracker.expire(16 * SECOND)
    assert not tracker.established


def test_a_late_plot_counts_at_its_own_time():
    tracker = Tracker(TrackerSettings())
    for second in range(20):
        tracker.add_plots(second * SECOND, [plot((500 + 10 * second, 0))])
    (track,) = tracker.established
    variance = track.covariance[0, 0]
    tracker.add_plots(17 * SECOND, [plot((670, 0))])
    assert track.state[[0, 2]] == pytest.approx([690, 10], abs=0.2)
    assert track.covariance[0, 0] < variance
