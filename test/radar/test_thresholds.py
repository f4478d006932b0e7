from dataclasses import replace

import numpy as np
import pytest
from making import SECOND, START, block

from seadet_ros.radar.coherent.adaptation import AdaptiveThreshold
from seadet_ros.radar.coherent.calibration import (
    Calibration,
    order_statistic,
    supported_pfa,
    windows_needed,
)

BEAM = block(np.ones((1, 1))).beam
CALIBRATION = Calibration.fit(np.random.default_rng(0).exponential(size=200_000), "test")
STORED = CALIBRATION.threshold(1e-3)


def judge(scores):
    """The thresholds for scores (windows, cells), a second apart."""
    adaptive = AdaptiveThreshold(CALIBRATION, 1e-3, scores.shape[1], SECOND)
    beams = (replace(BEAM, stamp_ns=START + index * SECOND) for index in range(len(scores)))
    thresholds = []
    for beam, row in zip(beams, scores, strict=True):
        thresholds.append(adaptive.thresholds)
        adaptive.learn(beam, row)
    return np.array(thresholds)


def sea(windows, cells, shift=0.0, seed=1):
    return np.random.default_rng(seed).exponential(size=(windows, cells)) + shift


def test_the_threshold_is_the_score_of_rank_n_times_pfa():
    assert order_statistic(np.arange(1.0, 10_000), 1e-3) == 9990
    assert order_statistic(np.arange(5.0), 1e-3) == 4


@pytest.mark.parametrize("pfa", [0.1, 1e-2, 1e-3, 2e-4])
def test_a_stored_calibration_gives_the_true_quantile(pfa):
    assert CALIBRATION.threshold(pfa) == pytest.approx(-np.log(pfa), rel=0.04)


def test_one_in_a_thousand_needs_2995_windows():
    assert windows_needed(1e-3) == 2995
    assert supported_pfa(2995) <= 1e-3 < supported_pfa(2994)


def test_the_threshold_follows_the_sea_up_and_back_down():
    scores = np.r_[sea(300, 256), sea(500, 256, shift=2.5, seed=2), sea(600, 256, seed=3)]
    alarms = scores > judge(scores)
    assert (scores[300:800] > STORED).mean() > 1e-2
    for settled in (alarms[:300], alarms[400:800], alarms[1100:]):
        assert 6e-4 < settled.mean() < 2e-3


@pytest.mark.parametrize("cells", [1, 3, 14, 256])
@pytest.mark.parametrize("strength", [-0.7, 1.0, 20.0])
def test_a_target_that_stays_in_one_cell_never_masks_itself(cells, strength):
    scores = sea(400, cells)
    scores[:, cells // 2] = STORED + strength + np.random.default_rng(5).normal(size=400)
    assert judge(scores)[:, cells // 2].max() < STORED + 1.0


def test_a_target_that_crosses_the_cells_does_not_raise_the_threshold():
    scores = sea(240, 256)
    for window in range(240):
        scores[window, window // 2 + np.arange(3)] = STORED + 3
    assert judge(scores)[60:].max() < STORED + 0.6


def test_of_scores_that_come_in_runs_only_one_a_run_counts_as_independent():
    calibration = Calibration.fit(np.repeat(sea(1, 50_000), 4), "test", alike=4)
    assert calibration.windows == 50_000
    assert calibration.threshold(1e-2) == pytest.approx(-np.log(1e-2), rel=0.04)


def test_what_a_sure_target_scored_before_it_was_known_does_not_raise_the_threshold():
    scores = sea(8, 64)
    scores[:2, 4::8], scores[2:, 4::8] = STORED + 3, np.inf
    assert judge(scores)[-1].max() <= STORED
