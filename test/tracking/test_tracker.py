from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND

from seadet_ros.assignment import assign
from seadet_ros.navigation.transforms import along_and_across
from seadet_ros.tracking.association import Scan, overlapping
from seadet_ros.tracking.encounters import closest_approach
from seadet_ros.tracking.measurements import Coverage, Measurement, polar_covariances
from seadet_ros.tracking.tracker import Tracker, TrackerSettings
from seadet_ros.tracking.tracks import turn_about

NOISE_M, ORIGIN = np.array([5.0, 12.0]), np.zeros(2)


def feed(tracker, stamp_ns, plots, origin=None):
    return tracker.add_scan(stamp_ns, Scan.of(plots)._replace(origin=origin))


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
        feed(tracker, step * SECOND // 2, [plot(position, rng) for position in paths])
        if step == 20:
            eastward, westward = sorted(tracker.established, key=lambda track: track.mean[0])
    assert {track.id for track in tracker.established} == {1, 2}
    assert eastward.mean[2:] == pytest.approx([4, 4], abs=1.5)
    assert westward.mean[2:] == pytest.approx([-4, 4], abs=1.5)


def test_one_long_spike_is_no_track():
    tracker = Tracker(TrackerSettings())
    for step in range(19):
        feed(tracker, step * SECOND // 10, [plot((500, 0), margin=30)])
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
        feed(tracker, step * SECOND // 2, fresh + repeated)
        repeated = [each for each in fresh if rng.random() < 0.3]
        ids |= {track.id for track in tracker.established}
    assert len(ids) <= 1


def test_a_track_coasts_and_then_ends():
    tracker = Tracker(TrackerSettings(coast_s=10))
    for second in range(6):
        feed(tracker, second * SECOND, [plot((500, 0))])
    tracker.expire(14 * SECOND)
    assert len(tracker.established) == 1
    tracker.expire(16 * SECOND)
    assert not tracker.established


def test_a_late_plot_counts_at_its_own_time():
    tracker = Tracker(TrackerSettings())
    for second in range(20):
        feed(tracker, second * SECOND, [plot((500 + 10 * second, 0))])
    (track,) = tracker.established
    variance = track.covariance[0, 0]
    feed(tracker, 17 * SECOND, [plot((670, 0))])
    assert track.mean[[0, 2]] == pytest.approx([690, 10], abs=0.2)
    assert track.covariance[0, 0] < variance


def test_a_long_held_track_outlasts_a_gap_that_ends_a_new_one():
    for held_s, survives in ((5, False), (40, True)):
        tracker = Tracker(TrackerSettings(first_coast_s=2))
        for second in range(held_s):
            feed(tracker, second * SECOND, [plot((500, 0))])
        assert tracker.established
        tracker.expire((held_s + 7) * SECOND)
        assert bool(tracker.established) == survives


def test_five_hundred_targets_each_keep_one_track():
    tracker = Tracker(TrackerSettings())
    places = 200.0 * np.indices((25, 20)).reshape(2, -1).T
    owners = [
        feed(tracker, 2 * step * SECOND, [plot(place + 6 * step) for place in places])
        for step in range(20)
    ]
    assert owners[0] == owners[-1]
    assert len(tracker.established) == 500


@given(st.integers(0, 2**32 - 1))
def test_assignment_makes_the_most_pairs_and_of_those_the_cheapest(seed):
    rng = np.random.default_rng(seed)
    costs = np.where(rng.random((4, 5)) < 0.35, rng.random((4, 5)), np.inf)
    chosen = [costs[pair] for pair in assign(costs)]
    every = costs[range(4), list(permutations(range(5), 4))]
    best = min((-np.isfinite(each).sum(), each[np.isfinite(each)].sum()) for each in every)
    assert (-len(chosen), sum(chosen)) == pytest.approx(best)


def test_a_plot_from_the_next_beam_joins_its_track_though_the_arc_bends_away():
    def polar(bearing_rad):
        axes = along_and_across(bearing_rad)
        return Measurement(1000 * axes[0], axes.T @ np.diag([4, 100**2]) @ axes, 4.0)

    tracker, radar = Tracker(TrackerSettings()), np.zeros(2)
    for second in range(30):
        (track,) = feed(tracker, second * SECOND, [polar(0)], radar)
    assert feed(tracker, 30 * SECOND, [polar(0.25)], radar) == [track]
    assert np.linalg.norm(track.mean[:2]) == pytest.approx(1000, abs=1)


def radar_plot(place, rng, **more):
    """A degree of error in bearing, and 5 m in range."""
    noise = polar_covariances(place, 5.0, np.radians(1) * np.hypot(*place))
    return Measurement(rng.multivariate_normal(place, noise), noise, 2.5, **more)


def run_in(seed, speed_mps, turn_deg):
    """At 40 s a boat turns towards us at 10 degrees a second. Yields time, truth and the tracker."""
    tracker, rng, course_rad = Tracker(TrackerSettings()), np.random.default_rng(seed), np.pi
    course_rad -= np.radians(turn_deg)
    place = (1500, 0) - 40 * speed_mps * along_and_across(course_rad)[0]
    for tick in range(160):
        course_rad += np.radians(5) * (80 <= tick < 80 + turn_deg / 5)
        velocity = speed_mps * along_and_across(course_rad)[0]
        place = place + velocity / 2
        if tick % 5 == 0:
            feed(tracker, tick * SECOND // 2, [radar_plot(place, rng)], ORIGIN)
        yield tick / 2, np.r_[place, velocity], tracker


def test_a_hard_turn_keeps_one_id_and_soon_shows_in_the_cpa_with_an_honest_error():
    misses_m, inside = [], []
    for seed in range(12):
        for time_s, truth, tracker in run_in(seed, 15.4, 90):
            if time_s >= 20:
                (track,) = tracker.established
                (state,), (covariance,) = tracker.predict([track], round(time_s * SECOND))
                error = state[:2] - truth[:2]
                inside.append(error @ np.linalg.solve(covariance[:2, :2], error) < 5.99)
            if time_s in (54, 60):
                both = np.array([state, truth])
                misses_m.append(np.ptp(closest_approach(both[:, :2], both[:, 2:])[0]))
        assert tracker.last_id == 1
    soon_m, later_m = np.median(np.reshape(misses_m, (-1, 2)), axis=0)
    assert soon_m < 200  # Before the turn, its CPA was 1,500 m.
    assert later_m < 100
    assert 0.9 < np.mean(inside) < 0.99


def test_a_craft_at_sixty_knots_is_tracked_within_seven_turns():
    for time_s, truth, tracker in run_in(0, 30.9, 0):
        if 17.5 <= time_s < 70:
            (track,) = tracker.established
            assert (track.id, *track.mean[2:]) == pytest.approx((1, *truth[2:]), abs=6)


def test_a_miss_counts_only_where_the_beam_has_looked():
    """The beam is on the target for 3 s in each 40, and at last it finds nothing there."""
    tracker, rng = Tracker(TrackerSettings()), np.random.default_rng(0)
    for second in range(400):
        on_it = second % 40 < 3 or second > 200
        look = Coverage(second * SECOND, "", -0.1 if on_it else 2, 0.2, 0, 5000)
        tracker.add_coverage(look, ORIGIN, "")
        place = np.array([2000.0 - 3 * second, 0])
        feed(tracker, second * SECOND, [radar_plot(place, rng)] * (on_it and second < 200), ORIGIN)
        if 85 <= second <= 200:
            assert [track.id for track in tracker.established] == [1]
        assert second < 250 or not tracker.established


def test_an_arpas_targets_keep_their_numbers_and_velocities_and_never_merge():
    tracker, noise = Tracker(TrackerSettings()), 900 * np.eye(2)
    for second in range(0, 60, 2):
        plots = [
            Measurement(
                np.array([900.0 + 4 * second, y]), noise, 5.0, (0, 0), name, np.array([4, v])
            )
            for name, y, v in (("17", 0, 0.0), ("04", 8, 0.2))
        ]
        feed(tracker, second * SECOND, plots, ORIGIN)
    found = {track.id: track.mean[2:].tolist() for track in tracker.established}
    assert found == {17: pytest.approx([4, 0]), 4: pytest.approx([4, 0.2])}


def test_a_ship_at_anchor_lies_still_though_another_part_of_it_answers_each_turn():
    tracker, rng = Tracker(TrackerSettings()), np.random.default_rng(0)
    for turn in range(30):
        part = radar_plot(np.array([700 + rng.uniform(-40, 40), 0]), rng, extent_m=(33, 0))
        feed(tracker, turn * 5 * SECOND // 2, [part], ORIGIN)
    (track,) = tracker.established
    assert track.id == 1
    assert track.speed_mps[0] < 0.5


def test_a_doubtful_plot_starts_no_track():
    tracker, rng = Tracker(TrackerSettings()), np.random.default_rng(0)
    for second in range(30):
        feed(tracker, second * SECOND, [radar_plot(np.array([700.0, 0]), rng, doubtful=True)])
    assert not tracker.tracks


@given(st.floats(-np.pi, np.pi))
def test_turning_the_tracks_keeps_their_ranges_and_speeds(turn_rad):
    tracker, centre = Tracker(TrackerSettings()), np.array([30.0, -70.0])
    for second in range(3):
        (track,) = feed(tracker, second * SECOND, [plot((500 + 5 * second, 0))])
    before = (track.mean - (*centre, 0, 0)).view(complex)
    turn_about([track], centre, turn_rad)
    after = (track.mean - (*centre, 0, 0)).view(complex)
    assert after == pytest.approx(before * np.exp(1j * turn_rad))


def test_a_real_boat_that_weaves_at_speed_keeps_one_id(data):
    plots, truths = (
        np.loadtxt(data / "joyride" / name, delimiter=",", skiprows=1)
        for name in ("plots.csv", "own_and_truth.csv")
    )
    tracker, ids = Tracker(TrackerSettings()), []
    for row in truths:
        own, places, stamp_ns = (
            row[[4, 3]],
            plots[plots[:, 0] == row[0]][:, [3, 2]],
            int(row[2] * 1e9),
        )
        across_m = np.hypot(12, np.radians(1) * np.hypot(*(places - own).T))
        noises = polar_covariances(places - own, 12.0, across_m)
        feed(
            tracker,
            stamp_ns,
            [Measurement(*each, 2.5) for each in zip(places, noises, strict=True)],
            own,
        )
        tracks = tracker.established
        off_m = np.hypot(*(tracker.predict(tracks, stamp_ns)[0][:, :2] - row[[8, 7]]).T)
        ids += [track.id for track, off in zip(tracks, off_m, strict=True) if off < 80]
    assert len(set(ids)) == 1
    assert len(ids) > 0.9 * len(truths)


@pytest.mark.parametrize(
    ("depth_m", "gap_m", "drift_m", "is_tracked"),
    [
        (10, 100, 0, True),
        (200, 100, 0, False),
        (200, 400, 0, True),
        (200, 100, 300, False),
        (200, 100, 600, True),
    ],
)
def test_an_echo_within_its_own_depth_of_land_is_land_until_it_has_moved_twice_that(
    depth_m, gap_m, drift_m, is_tracked
):
    """Land lies on every bearing, beyond the echo, which drifts along it."""
    tracker, ashore_m = Tracker(TrackerSettings()), np.array([[2000.0 + gap_m], [5000]])
    for turn in range(30):
        stamp_ns, place = (
            turn * 5 * SECOND // 2,
            2000 * along_and_across(turn * drift_m / 60_000)[0],
        )
        tracker.add_coverage(Coverage(stamp_ns, "", 0, 2 * np.pi, 0, 5000, ashore_m), ORIGIN, "")
        feed(tracker, stamp_ns, [Measurement(place, 100 * np.eye(2), 4.0, (depth_m, 0))], ORIGIN)
    assert bool(tracker.established) == is_tracked


@given(st.integers(0, 2**32 - 1))
def test_the_coarse_gate_finds_just_the_circles_that_overlap(seed):
    rng = np.random.default_rng(seed)
    ours, others = rng.random((rng.integers(9), 3)), rng.random((rng.integers(1, 9), 3))
    apart = np.linalg.norm(ours[:, None, :2] - others[:, :2], axis=2)
    found = overlapping(ours[:, :2], ours[:, 2] / 4, others[:, :2], others[:, 2] / 4)
    expected = np.argwhere(apart < (ours[:, 2:] + others[:, 2]) / 4)
    assert sorted(np.transpose(found).tolist()) == expected.tolist()
