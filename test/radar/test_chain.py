"""Pulses to detections, with the shipped model."""

import numpy as np
import pytest
from making import SECOND, START, block, blocks, echoes

from seadet_ros.errors import InputError
from seadet_ros.inference.loading import load_classifier, load_encoder
from seadet_ros.inference.models import Model
from seadet_ros.navigation.transforms import Motion, Pose, Transform
from seadet_ros.radar.coherent.classifier import ClassifierSettings, RadarClassifier
from seadet_ros.radar.coherent.conditioning import resample
from seadet_ros.radar.coherent.encoder import ClutterEncoder, EncoderSettings, Tiles

HZ_PER_MPS = 2 * 9.39e9 / 299_792_458


@pytest.fixture(scope="module")
def classifier():
    return load_classifier(ClassifierSettings(adapt_threshold=False, radar_threads=1))


def verdicts(classifier, pulses, encoder=None, **settings):
    encoder = encoder or load_encoder(EncoderSettings(**settings))
    found = [classifier.classify(tiles) for each in pulses for tiles in encoder.encode(each)]
    assert found
    return found


@pytest.mark.parametrize("dwell", [256, 512, 1024])
def test_a_target_in_three_cells_is_one_plot_with_its_place_and_spread(classifier, dwell):
    iq = echoes(dwell / 1000, 16, [6, 7, 8], doppler_hz=-200)
    (verdict,) = verdicts(classifier, [block(iq, bearing_rad=np.pi / 2)], dwell_pulses=dwell)
    (plot,) = verdict.plots.measurements
    assert plot.position == pytest.approx([0, 1105], abs=6)
    across_m = 1105 * np.hypot(0.02 / 12**0.5, np.radians(1))
    assert np.sqrt(np.diag(plot.covariance)) == pytest.approx([across_m, 7.5], rel=0.02)


@pytest.mark.parametrize("doppler_hz", [-480, -130, 20, 310, 700])
def test_radial_speed_is_positive_away_and_folds_into_the_unambiguous_interval(
    classifier, doppler_hz
):
    found = verdicts(classifier, blocks(echoes(5, 1, [0], doppler_hz)))
    folded_hz = (doppler_hz + 500) % 1000 - 500
    assert np.median([v.cells.radial_mps for v in found]) == pytest.approx(
        -folded_hz / HZ_PER_MPS, abs=0.1
    )


def test_invert_doppler_mirrors_the_speed(classifier):
    (verdict,) = verdicts(classifier, blocks(echoes(1.1, 1, [0], 200)), invert_doppler=True)
    assert verdict.cells.radial_mps[0] == pytest.approx(200 / HZ_PER_MPS, abs=0.15)


@pytest.mark.parametrize("gain", [1e-9, 1e6])
def test_gain_offset_and_imbalance_change_nothing(classifier, gain):
    iq = echoes(6, 16, [5], sea_state=4)
    skewed = iq.real + 1.4j * (iq.imag * np.cos(0.3) + iq.real * np.sin(0.3))
    clean, marred = (
        verdicts(classifier, blocks(each))[-1].cells for each in (iq, gain * (skewed + 40 - 25j))
    )
    assert marred.scores == pytest.approx(clean.scores, abs=0.7)


def test_an_object_that_lies_quite_still_is_not_taken_for_an_offset(classifier):
    iq = echoes(1.1, 8) + (30 + 30j)
    iq[:, 2] += 10
    assert verdicts(classifier, blocks(iq))[0].peaks.cells.tolist() == [2]


@pytest.mark.parametrize(("prf_hz", "carrier_hz"), [(2500, 9.39e9), (600, 9.39e9), (1000, 3.05e9)])
def test_another_radar_sees_the_same_target_at_the_same_speed(classifier, prf_hz, carrier_hz):
    rate = prf_hz / 1000 * 9.39e9 / carrier_hz
    iq = resample(echoes(3, 8, [4], doppler_hz=150).T.copy(), round(3000 * rate)).T
    for verdict in verdicts(
        classifier, blocks(iq, prf_hz=prf_hz), carrier_hz=carrier_hz, hop_s=1.0
    ):
        assert verdict.peaks.cells.tolist() == [4]
        assert verdict.peaks.radial_mps[0] == pytest.approx(-150 / HZ_PER_MPS, abs=0.15)


def test_resampling_folds_a_fast_target_rather_than_erasing_it():
    fast = np.exp(2j * np.pi * 0.4 * np.arange(2000))[None].astype(np.complex64)
    assert resample(fast, 1000) == pytest.approx(fast[:, ::2], abs=1e-3)


def test_too_slow_a_pulse_rate_is_refused_with_the_reason(classifier):
    with pytest.raises(InputError, match=r"300 pulses/s is too few at 9\.39 GHz.*need 500"):
        verdicts(classifier, blocks(echoes(1), prf_hz=300))


def test_a_buoy_lies_still_in_its_own_cell_from_a_boat_at_30_knots(classifier):
    """The radar is mounted facing aft, and its beam looks over the bow."""
    speed_mps, time_s = 15.4, np.arange(1024)[:, None] / 1000
    ranges_m = 1120 - speed_mps * time_s
    buoy = 5 * np.exp(
        -1.4 * ((ranges_m - 1000) / 15 - np.arange(16)) ** 2 + 2j * np.pi * 8 * time_s
    )
    iq = (echoes(1.024, 16) + buoy) * np.exp(2j * np.pi * HZ_PER_MPS * speed_mps * time_s)
    encoder = load_encoder(EncoderSettings())
    encoder.motion.mounting.add(
        Transform(0, "base_link", "radar_link", Pose.from_euler(yaw=np.pi), True)
    )
    for step in range(11):
        velocity, pose = np.array([speed_mps, 0, 0]), Pose.from_euler(yaw=2.0)
        encoder.motion.add(
            Motion(START + step * SECOND // 10, "odom", "base_link", pose, velocity, np.zeros(3))
        )
    (verdict,) = verdicts(classifier, [block(iq, bearing_rad=np.pi)], encoder)
    (plot,) = verdict.plots.measurements
    assert plot.position[0] == pytest.approx(-1120, abs=4)
    assert verdict.peaks.radial_mps[0] == pytest.approx(-8 / HZ_PER_MPS, abs=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fault", ["zero", "constant", "saturated", "nan", "infinite"])
def test_a_faulty_cell_gives_no_detection_and_spoils_no_other(classifier, fault):
    iq = echoes(1.024, 6, [1, 4])
    railed = 127 * (np.sign(iq[:, 1].real) + 1j * np.sign(iq[:, 1].imag))
    spoilt = {
        name: np.where(np.arange(1024) == 9, value, iq[:, 1])
        for name, value in (("nan", np.nan), ("infinite", np.inf))
    }
    iq[:, 1] = {"zero": 0, "constant": 3 + 1j, "saturated": railed, **spoilt}[fault]
    encoder = load_encoder(EncoderSettings())
    (verdict,) = verdicts(classifier, [block(iq)], encoder)
    assert verdict.peaks.cells.tolist() == [4]
    assert np.isnan(verdict.cells.scores[1])
    assert encoder.unusable_cells == 1


def test_tiles_of_another_encoding_are_refused(classifier):
    with pytest.raises(InputError, match="256 x 256 are not the doppler encoding's"):
        classifier.classify(
            Tiles(block(echoes(0.1)).beam, 1024, np.ones((1, 256, 256), np.uint8), np.ones(1))
        )


def test_the_papers_model_is_refused_another_dwell():
    with pytest.raises(InputError, match="needs dwell_pulses"):
        ClutterEncoder(EncoderSettings(dwell_pulses=256), "gadf_rp")


def test_a_rate_below_the_calibration_is_refused():
    with pytest.raises(InputError, match="lower than this model's calibration can support"):
        load_classifier(ClassifierSettings(pfa=1e-8))


@pytest.fixture(scope="module")
def empty_seas():
    """The tiles of 40 separate windows of 128 cells, in a calm, a usual and a spiky sea."""
    seas = []
    for state in (0, 3, 6):
        encoder = load_encoder(EncoderSettings(hop_s=1.024))
        pulses = blocks(echoes(41, 128, sea_state=state))
        seas.append([tiles for each in pulses for tiles in encoder.encode(each)])
    return seas


@pytest.mark.parametrize(("memory", "pfa"), [(True, 1e-3), (True, 1e-2), (False, 1e-2)])
def test_the_false_alarm_rate_is_near_the_one_set_in_calm_and_spiky_seas(empty_seas, memory, pfa):
    """The spikiest sea sets the stored threshold, so others fall somewhat under the rate."""
    model = Model("doppler", "radar", 1)
    card, rates = model.card | ({} if memory else {"sequence_calibration": {}}), []
    for windows in empty_seas:
        classifier = RadarClassifier(ClassifierSettings(pfa=pfa), card, model.run)
        rates.append(np.mean([classifier.classify(tiles).cells.detected for tiles in windows]))
    assert max(rates) < 2 * pfa
    assert np.mean(rates) > pfa / 3


def test_an_offset_that_jumps_or_drifts_is_no_target(classifier):
    time_s = np.arange(40_000)[:, None] / 1000
    found = verdicts(classifier, blocks(echoes(40, 2) + np.c_[5 * (time_s > 10), 0.02j * time_s]))
    assert np.sum([verdict.cells.detected for verdict in found], axis=0).max() <= 3


def test_a_slow_target_is_not_removed_with_the_offset():
    slow = np.exp(2j * np.pi * 0.6 * np.arange(20_000) / 1000)[:, None]
    encoder = load_encoder(EncoderSettings())
    *_, (_, window, _) = (w for each in blocks(slow + 9) for w in encoder.conditioned(each))
    assert np.abs(window) == pytest.approx(1, abs=0.1)
