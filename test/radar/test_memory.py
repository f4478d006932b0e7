"""The recursion on made-up evidence, and then from pulses with the shipped model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START, block, blocks, echoes

from seadet_ros.inference.loading import load_encoder
from seadet_ros.inference.models import Model
from seadet_ros.navigation.transforms import Motion, Pose
from seadet_ros.radar.coherent.classifier import ClassifierSettings, RadarClassifier, calibrations
from seadet_ros.radar.coherent.conditioning import MODEL_SPAN_MPS
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.radar.coherent.looks import Look
from seadet_ros.radar.coherent.memory import Memory
from seadet_ros.radar.coherent.power import PowerEvidence
from seadet_ros.radar.coherent.scoring import score_images
from seadet_ros.sim.clutter import Sea
from seadet_ros.sim.echoes import ClutterStream

CELLS, THRESHOLD, EMPTY = 40, 5.0, -3.0
RANGES_M = 1000 + 15.0 * np.arange(CELLS)


def look(time_s, origin=0j, azimuth_rad=0.0, cells=CELLS):
    stamp_ns = START + round(time_s * SECOND)
    return Look(stamp_ns, 1.0, origin, azimuth_rad, 0.05, RANGES_M[:cells], 15.0)


def show(memory, where, log_ratios=None, radial_mps=0.0, empty=EMPTY):
    """Each cell's log odds, after a window that is empty but for {cell: log ratio}."""
    ratios = np.full(CELLS, empty)
    for cell, ratio in (log_ratios or {}).items():
        ratios[cell] = ratio
    carried = memory.recall(where, np.full(CELLS, THRESHOLD))
    return memory.add(where, carried, ratios, np.full(CELLS, radial_mps))[0]


def lit(log_odds):
    return np.flatnonzero(log_odds > THRESHOLD).tolist()


def test_windows_too_weak_alone_add_up_to_an_alarm_in_that_cell_only():
    memory = Memory()
    found = [lit(show(memory, look(step / 2), {7: 3.0})) for step in range(12)]
    assert found[:2] == [[], []]
    assert found[5:] == [[7]] * 7


@pytest.mark.parametrize(("ratio", "empty", "held"), [(8, -3.0, 4), (80, -3.0, 4), (8, -1.5, 5)])
def test_an_alarm_outlasts_its_echo_by_under_three_seconds_in_any_sea(ratio, empty, held):
    memory = Memory()
    found = [
        lit(show(memory, look(n / 2), {7: ratio} if n < 20 else {}, 0, empty)) for n in range(26)
    ]
    assert found[19:] == [[7]] * (1 + held) + [[]] * (6 - held)


def test_a_spike_that_two_windows_share_counts_once_even_at_a_cold_start():
    memory = Memory()
    alone, shared = (show(memory, look(time_s), {7: 9.0})[7] for time_s in (0, 0.5))
    assert shared == pytest.approx(alone, abs=0.15)


def test_a_shorter_hop_adds_no_evidence():
    ratios = np.random.default_rng(0).normal(0, 3, 60)
    often, seldom = Memory(), Memory()
    for step, ratio in enumerate(ratios):
        log_odds = show(often, look(step / 10), {7: ratio})
        if step % 5 == 0:
            assert log_odds == pytest.approx(show(seldom, look(step / 10), {7: ratio}))


@given(st.floats(-15, 15), st.floats(-7, 7), st.floats(-np.pi, np.pi))
def test_evidence_moves_with_the_boat_and_with_a_hidden_target(boat_mps, target_mps, azimuth_rad):
    memory, along = Memory(), np.exp(1j * azimuth_rad)
    show(memory, look(0, 300j, azimuth_rad), {20: 30.0}, target_mps)
    for time_s in (0.5, 1.0, 1.5):
        log_odds = show(memory, look(time_s, 300j + along * boat_mps * time_s, azimuth_rad))
        cell = 20 + (target_mps - boat_mps) * time_s / 15
        assert abs(log_odds.argmax() - cell) < 0.501
        assert 0 < len(lit(log_odds)) <= 2


def test_a_beam_that_steps_away_and_returns_finds_its_evidence_on_that_bearing_only():
    memory = Memory()
    found = [
        lit(
            show(
                memory,
                look(1.1 * step, azimuth_rad=0.05 * (step % 4)),
                {7: 3.5} if step % 4 == 1 else {},
            )
        )
        for step in range(12)
    ]
    assert (found[1], found[9]) == ([], [7])
    assert not any(cells for step, cells in enumerate(found) if step % 4 != 1)


def test_a_target_whose_speed_has_folded_is_expected_at_its_true_range_but_not_reported_there():
    def after(log_ratios):
        memory = Memory()
        show(memory, look(0), {10: 30.0}, 12 - MODEL_SPAN_MPS)
        return lit(show(memory, look(5), log_ratios))

    assert after({14: 3.0, 30: 3.0}) == [9, 14]
    assert after({}) == [9]


def by_power(power_db):
    power = PowerEvidence()
    looks = (look(step / 2, cells=power_db.shape[1]) for step in range(len(power_db)))
    return np.array(list(map(power.log_ratios, looks, power_db)))


@pytest.mark.parametrize("cells", [1, CELLS])
def test_a_flash_30_db_over_its_neighbours_or_its_past_is_evidence(cells):
    power_db = np.random.default_rng(0).normal(50, 3, (60, cells))
    power_db[50, cells // 2] = 80
    assert np.argwhere(by_power(power_db) > 2).tolist() == [[50, cells // 2]]


def test_a_change_of_gain_a_showers_edge_and_a_cell_that_is_always_bright_are_no_evidence():
    power_db = np.random.default_rng(0).normal(50, 1, (120, CELLS))
    steps, cells = np.indices(power_db.shape)
    for extra_db in (30 * (steps > 100), 30 * (cells > 25), 15 * (cells == 10)):
        assert by_power(power_db + extra_db).max() < 0


@pytest.fixture(scope="module")
def model():
    return Model("doppler", "radar", 1)


def verdicts(classifier, pulses, **settings):
    encoder = load_encoder(EncoderSettings(**settings))
    return [classifier.classify(tiles) for each in pulses for tiles in encoder.encode(each)]


def fresh(model, card=None):
    return RadarClassifier(ClassifierSettings(), card or model.card, model.run)


def hidden_from(start_s, stop_s, cells=8):
    iq, gap = echoes(8, cells, [3]), slice(round(1000 * start_s), round(1000 * stop_s))
    iq[gap] = echoes(8, cells)[gap]
    return iq


def test_a_hidden_target_stays_detected_and_its_plot_claims_no_new_evidence(model):
    found = verdicts(fresh(model), blocks(hidden_from(3.9, 5.7)))
    assert all(verdict.peaks.cells.tolist() == [3] for verdict in found)
    assert [v.peaks.radial_mps[0] for v in found] == pytest.approx([-0.64] * len(found), abs=0.15)
    seen, hidden = (found[index].plots.measurements[0] for index in (4, 9))
    assert (seen.doubtful, hidden.doubtful) == (False, True)
    assert hidden.margin < 0 < seen.margin
    assert found[9].peaks.alone[0] < 0


def test_the_classifier_carries_a_hidden_buoy_past_a_boat_that_it_hears_on_odom(model):
    """Only the first window shows the buoy. The boat heads north at 15 m/s, a cell each second."""
    classifier = fresh(model)
    for step in range(20):
        pose = Pose.from_euler((0, 1.5 * step, 0), yaw=np.pi / 2)
        stamp_ns, ahead = START + step * SECOND // 10, np.array([15.0, 0, 0])
        classifier.process(Motion(stamp_ns, "odom", "base_link", pose, ahead, np.zeros(3)), 0)
    pulses = block(echoes(1.024, 8, [5])), block(echoes(1.024, 8, seed=1), 1.1)
    assert [v.peaks.cells.tolist() for v in verdicts(classifier, pulses)] == [[5], [4]]


@pytest.mark.parametrize("dwell", [256, 1024])
def test_a_strong_echo_that_looks_like_a_spike_is_found_by_its_power(model, dwell):
    iq = echoes(7.6, 16)
    iq[6050:6200, 8] += 100 * echoes(0.15, sea_state=6, seed=3)[:, 0]
    found = verdicts(fresh(model), blocks(iq), dwell_pulses=dwell)
    assert max(verdict.cells.alone[8] for verdict in found) < 2
    assert [8] in [verdict.peaks.cells.tolist() for verdict in found]


def test_every_pass_of_a_looped_bag_gets_the_same_scores_and_thresholds(model):
    classifier, pulses = fresh(model), blocks(hidden_from(0, 4, cells=32))
    first, second = (
        [(v.cells.scores, v.cells.thresholds) for v in verdicts(classifier, pulses)] for _ in "12"
    )
    assert np.array_equal(first, second)


def test_a_model_with_no_calibration_on_sequences_judges_each_window_alone(model):
    card = {k: v for k, v in model.card.items() if k not in ("screen", "sequence_calibration")}
    found = verdicts(fresh(model, card), blocks(hidden_from(3.9, 5.7, cells=4)))
    assert [found[index].cells.detected[3] for index in (4, 9)] == [True, False]
    assert found[9].cells.scores.tolist() == found[9].cells.alone.tolist()
    assert found[9].cells.thresholds[3] == calibrations(card, "calibration")[1024].threshold(1e-3)


def test_the_screen_spares_the_network_most_cells_and_loses_no_clear_target(model):
    iq, shown = echoes(6, 64, sea_state=4), []
    iq[:, 3::16] += 0.2 * (echoes(6, 1, [0], doppler_hz=-60) - echoes(6, 1))
    encoder = load_encoder(EncoderSettings())
    windows = [tiles for each in blocks(iq) for tiles in encoder.encode(each)]
    exact = np.array([score_images(model.run, tiles.images[:])[0] for tiles in windows])
    classifier = RadarClassifier(
        ClassifierSettings(), model.card, lambda batch: shown.append(len(batch)) or model.run(batch)
    )
    screened = np.array([classifier.classify(tiles).cells.alone for tiles in windows])
    assert sum(shown) < 0.35 * exact.size
    assert (exact > 3).sum() > 20
    assert screened[exact > 3] == pytest.approx(exact[exact > 3], abs=0.2)


def test_tiles_that_come_with_no_power_are_still_scored(model):
    (tiles,) = load_encoder(EncoderSettings()).encode(block(echoes(1.024, 4, [2]) * [0, 1, 1, 1]))
    cells = fresh(model).classify(replace(tiles, power_db=np.full(4, np.nan))).cells
    assert cells.detected.tolist() == [False, False, True, False]
    assert np.isnan(cells.scores).tolist() == [True, False, False, False]


def test_a_sea_that_the_network_scores_too_high_does_not_add_up_to_alarms(model):
    """Its Doppler band is so narrow that every window looks a little like a target."""
    sea = replace(
        Sea.of_state(0, 96), width_hz=np.full(96, 4.9), clutter_to_noise_db=np.full(96, 10)
    )
    found = verdicts(
        fresh(model), blocks(ClutterStream(sea, np.random.default_rng(0)).take(40_000))
    )
    stored = calibrations(model.card, "calibration")[1024].threshold(1e-3)
    assert np.mean([verdict.cells.alone > stored for verdict in found]) > 5e-3
    assert 2e-4 < np.mean([verdict.cells.detected for verdict in found[30:]]) < 3e-3
