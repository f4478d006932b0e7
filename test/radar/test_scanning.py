from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from making import SECOND, START, rows, sectors

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import Pose
from seadet_ros.radar.plots import Land
from seadet_ros.radar.scanning.detector import ScanDetector, ScanSettings
from seadet_ros.ros.messages.cdr import deserialise, serialise
from seadet_ros.ros.messages.topics import TOPICS
from seadet_ros.tracking.measurements import Coverage, Measurements, Swing


def water(cells=127):
    """With the default range, a cell is 5 m."""
    return np.zeros((720, cells), np.float32)


def lit(picture, bearing_deg, cell, level=1.0):
    picture[(round(2 * bearing_deg) + np.arange(-4, 5)) % 720, cell - 1 : cell + 2] += level
    return picture


def detect(spokes, pose_at=lambda _: Pose(), **given):
    """Where each plot lies in the fixed frame, the plots, and the last of the land."""
    detector = ScanDetector(ScanSettings(**given), lambda _, stamp_ns: pose_at(stamp_ns))
    found = [each for sector in spokes for each in detector.detect(sector)]
    plots = [
        (pose_at(f.stamp_ns), plot)
        for f in found
        if isinstance(f, Measurements)
        for plot in f.measurements
    ]
    places = np.reshape(
        [pose.apply(np.append(plot.position, 0))[:2] for pose, plot in plots], (-1, 2)
    )
    return places, [plot for _, plot in plots], [f for f in found if isinstance(f, Land)][-1].points


@settings(max_examples=15)
@given(st.sampled_from([0, 0.5, 45, 359.5]) | st.integers(0, 359), st.booleans())
def test_an_echo_gives_one_plot_a_turn_on_any_bearing_and_across_the_bow(bearing_deg, clockwise):
    spokes = sectors([water(), *[lit(water(), bearing_deg, 80)] * 2, water()])
    if not clockwise:
        spokes = [replace(s, first_rad=-s.first_rad, step_rad=-s.step_rad) for s in spokes]
    places, *_ = detect(spokes)
    expected = 400 * np.exp(1j * np.radians(-bearing_deg if clockwise else bearing_deg))
    halves = min(bearing_deg, 360 - bearing_deg) <= 2  # The first and last turn each hold a part.
    assert len(places) in ((2, 3) if halves else (2,))
    assert np.abs(places @ (1, 1j) - expected).min() < 4


def test_an_echo_that_the_range_limit_cuts_off_may_not_start_a_track():
    picture = lit(lit(water(), 90, 126), 200, 120)
    places, plots, _ = detect(sectors([picture] * 2))
    cells = (np.hypot(*places.T) // 5).tolist()
    assert {(cell > 123, plot.doubtful) for cell, plot in zip(cells, plots, strict=True)} == {
        (True, True),
        (False, False),
    }


def under_way(stamp_ns):
    seconds = (stamp_ns - START) / SECOND
    return Pose.from_euler((0, 12 * seconds - 150, 0), yaw=np.radians(20) * np.sin(seconds))


def seen_under_way(turns, level, rng=None):
    """A buoy at (300, 0), from a boat at 23 knots that yaws at up to 20 degrees a second."""
    spokes = sectors(
        [rng.rayleigh(size=(720, 127)).astype("f4") if rng else water() for _ in range(turns)]
    )
    for sector in spokes:
        for index, spoke in enumerate(sector.echoes):
            x, y, _ = (
                under_way(sector.stamp_ns - (29.5 - index) * SECOND / 300)
                .inverse()
                .apply(np.array([300, 0, 0]))
            )
            if (
                abs(
                    np.angle(
                        (x + 1j * y) / np.exp(1j * (sector.first_rad + index * sector.step_rad))
                    )
                )
                < 0.04
            ):
                spoke += level * np.exp(-((np.arange(127) - np.hypot(x, y) / 5) ** 2) / 2)
    return spokes


def test_a_buoy_stays_put_while_the_boat_runs_and_yaws():
    places, *_ = detect(seen_under_way(4, 1), under_way)
    assert len(places) >= 3
    assert np.hypot(*(places - (300, 0)).T).max() < 8


def test_an_echo_too_faint_for_one_turn_builds_up_only_if_the_boats_motion_is_known():
    spokes = seen_under_way(12, 0.8, np.random.default_rng(0))
    places, *_ = detect(spokes, under_way)
    near = np.hypot(*(places - (300, 0)).T) < 20
    assert near.sum() >= 5
    turning_only = detect(spokes, lambda ns: Pose(rotation=under_way(ns).rotation))[0]
    assert (abs(turning_only[:, 0] - 300) < 10).sum() <= 2


def test_the_plots_do_not_depend_on_the_videos_scale():
    rng = np.random.default_rng(0)
    turns = [lit(rng.rayleigh(size=(720, 127)).astype("f4"), 90, 60, 4) for _ in range(4)]
    faint, bright = (detect(sectors([gain * turn for turn in turns]))[0] for gain in (1e-4, 1e4))
    assert faint == pytest.approx(bright, abs=0.1)
    assert (np.hypot(*(faint - (0, -300)).T) < 5).sum() == 4
    assert len(faint) < 9


def test_a_coast_and_its_fragments_are_land_and_a_boat_off_it_has_its_size():
    picture = lit(lit(water(), 62, 118), 200, 60)
    picture[80:200, 90:105] = picture[396:405, 55:66] = 1
    early, *_ = detect(sectors([picture] * 2))
    places, plots, land = detect(sectors([picture] * 6))
    sure = [(at, plot) for at, plot in enumerate(plots) if at >= len(early) and not plot.doubtful]
    bearings_deg = np.degrees(np.angle(places[[at for at, _ in sure]] @ (1, 1j)))
    assert bearings_deg == pytest.approx([160] * 4, abs=1)
    assert sure[-1][1].extent_m == pytest.approx((50, 0), abs=10)
    coast = land[land[:, 0] > 0]
    assert len(coast) > 50
    assert np.hypot(*coast.T).min() == pytest.approx(450, abs=6)


def test_a_ship_under_way_is_no_land_and_its_side_lobes_are_doubtful():
    turns = [water(253) for _ in range(12)]
    for turn, picture in enumerate(turns):
        picture[170:191, 200 - 4 * turn : 240 - 4 * turn] = 1
        picture[215:224, 216 - 4 * turn : 222 - 4 * turn] = 1
    places, plots, land = detect(sectors(turns, 1260))
    sure = places[[not plot.doubtful for plot in plots]]
    assert (len(land), len(sure), len(places)) == (0, 12, 24)
    assert sure[-1] == pytest.approx([0, -877], abs=8)


def test_with_no_heading_a_swing_against_the_land_is_told_and_bearings_stay_true():
    picture = lit(water(), 200, 60)
    picture[80:200, 90:105] = picture[300:330, 40:110] = 1
    turns = [picture] * 6 + [np.roll(picture, 2 * step, axis=0) for step in range(1, 11)]
    detector = ScanDetector(ScanSettings(), lambda *_: Pose())
    found = [each for sector in sectors(turns) for each in detector.detect(sector)]
    swung_deg = np.degrees(sum(each.turn_rad for each in found if isinstance(each, Swing)))
    assert swung_deg == pytest.approx(10, abs=2)
    plots = [m for f in found if isinstance(f, Measurements) for m in f.measurements]
    x, y = [plot.position for plot in plots if not plot.doubtful][-1]
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(150, abs=2)


def test_nothing_is_reported_too_near_or_in_a_blanked_sector():
    picture = lit(lit(lit(water(), 90, 10), 5, 80), 180, 80)
    places, *_ = detect(sectors([picture]), min_range_m=70, blanked_sectors_deg=(350, 20))
    assert places == pytest.approx(np.array([[-400, 0]]), abs=4)


def test_a_change_of_range_scale_or_a_looping_bag_moves_no_echo():
    near, far = sectors([lit(water(), 90, 80)]), sectors([lit(water(253), 90, 40)] * 2, 2520, 2.4)
    places, *_ = detect(2 * (near + far))
    assert places == pytest.approx(np.array([[0, -400]] * 6), abs=6)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"last_range_m": 0}, "range_max"),
        ({"step_rad": np.nan}, "angles"),
        ({"echoes": water() + np.nan}, "not finite"),
    ],
)
def test_a_senseless_sector_is_refused(change, complaint):
    with pytest.raises(InputError, match=complaint):
        replace(sectors([water()])[0], **change)


def test_real_spokes_give_a_steady_track_for_each_isolated_echo_and_none_on_the_coast(
    tmp_path, seadet, data
):
    seadet("convert", data / "navico/halo20_range_changes.npz", "-o", tmp_path / "bag")
    assert seadet("replay", tmp_path / "bag", "-o", tmp_path)[0] == 0
    tracks = np.array(
        [
            [row[k] for k in ("id", "bearing_deg", "range_m")]
            for row in rows(tmp_path / "tracks.csv")
        ],
        float,
    )
    for place in ((35, 1300), (62, 2240), (136, 2537)):
        near = (np.abs(tracks[:, 1:] - place) < (4, 30)).all(axis=1)
        assert len(set(tracks[near, 0])) == 1
        assert near.sum() > 80
        tracks = tracks[~np.isin(tracks[:, 0], tracks[near, 0])]
    # A fainter echo shows in most turns at 358 degrees and 1370 m, in open water.
    assert (np.abs(tracks[:, 2] - 1370) < 60).all()
    assert (np.cos(np.radians(tracks[:, 1])) > 0.99).all()


@pytest.mark.parametrize(
    ("name", "range_m", "most_tracks"), [("furuno_nxt_anchorage", 88, 4), ("garmin_xhd", 272, 12)]
)
def test_a_real_fixed_echo_stays_at_rest_through_sea_clutter_or_a_swing_with_no_heading(
    tmp_path, seadet, data, name, range_m, most_tracks
):
    seadet("convert", *sorted(data.glob(f"radars/{name}.n*"))[::-1], "-o", tmp_path / "bag")
    assert seadet("replay", tmp_path / "bag", "-o", tmp_path)[0] == 0
    keys = ("time_s", "id", "range_m", "speed_mps")
    tracks = np.array([[row[k] for k in keys] for row in rows(tmp_path / "tracks.csv")], float)
    ours = tracks[tracks[:, 1] == tracks[np.abs(tracks[:, 2] - range_m) < 12][0, 1]]
    assert np.ptp(ours[:, 0]) > 0.8 * tracks[:, 0].max()
    assert ours[:, 3].max() < 0.5
    assert len(set(tracks[:, 1])) <= most_tracks


def test_a_slow_ship_hard_by_a_quay_stays_a_plot_of_its_whole_length():
    turns = [water(253) for _ in range(45)]
    for turn, picture in enumerate(turns):
        picture[100:165, 60:] = 1
        picture[172:184, 100 + 2 * turn : 115 + 2 * turn] = turn > 25
    _, plots, _ = detect(sectors(turns, 1260))
    depths_m = [
        plot.extent_m[0] for plot in plots if abs(plot.position[0]) < -0.04 * plot.position[1]
    ][-15:]
    assert depths_m == pytest.approx([65] * 15, abs=12)


def test_a_swing_and_a_coverage_come_whole_through_their_topics():
    ashore_m = np.array([[100.0, 0], [250, np.inf]])
    for name, sent in (
        ("radar/swing", Swing(START, "radar_link", -0.03)),
        ("radar/coverage", Coverage(START, "radar_link", -3.0, 0.75, 20, 900, ashore_m)),
    ):
        topic = TOPICS[name]
        data = serialise(topic.type, *topic.write(sent))
        (heard,) = topic.read(deserialise(topic.type, data))
        np.testing.assert_equal(vars(heard), vars(sent))
