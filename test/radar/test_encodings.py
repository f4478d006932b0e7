import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import block, blocks, echoes

from seadet_ros.inference.loading import load_classifier, load_encoder
from seadet_ros.radar.coherent import amplitude_images, classical
from seadet_ros.radar.coherent.classifier import ClassifierSettings
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.radar.coherent.encodings import ENCODINGS


def test_a_tone_draws_a_line_at_its_doppler_in_every_frame():
    tone = np.exp(2j * np.pi * np.arange(1024) / 8)[None].astype(np.complex64)
    (tile,) = ENCODINGS["doppler"].encode(7 * tone)
    assert set(tile.argmax(axis=1)) == {128 + 32}
    # A 128-point Hann taper gathers 2/3 of 128 times the mean power: 19.3 dB over the 40 dB floor.
    assert tile[8, 160] == int(4 * (40 + 19.31))


@given(st.lists(st.integers(0, 31), min_size=1), st.integers(0, 3))
def test_rows_drawn_on_demand_are_those_of_the_whole_tiles(rows, first):
    (tiles,) = load_encoder(EncoderSettings()).encode(block(echoes(1.024, 4) * [1, 0, 5, 1]))
    whole = tiles.images[:]
    assert not whole[1].any()
    assert np.abs(tiles.images[first:, rows] - whole[first:, rows].astype(int)).max() <= 1


def test_the_papers_images_follow_their_equations():
    pytest.importorskip("pyts")
    points = np.random.default_rng(0).random(256)
    points[:2] = 0, 1
    window = np.repeat(2 + 3 * points, 4)[None] * np.exp(1j * np.arange(1024))
    angles = np.arccos(2 * points - 1)
    field = 127.5 * (1 + np.sin(angles[:, None] - angles))
    distances = 255 * np.abs(points[:, None] - points)
    assert np.abs(amplitude_images.gadf(window)[0] - field).max() <= 0.51
    assert np.abs(amplitude_images.recurrence(window)[0] - distances).max() <= 0.51
    joined = np.c_[field, distances].reshape(256, 256, 2).mean(axis=2)
    assert np.abs(amplitude_images.gadf_and_recurrence(window)[0] - joined).max() <= 1.01


def test_the_papers_model_scores_a_strong_target_above_clutter():
    pytest.importorskip("pyts")
    encoder = load_encoder(EncoderSettings(radar_model="gadf_rp", hop_s=1))
    classifier = load_classifier(ClassifierSettings(radar_model="gadf_rp"))
    found = [
        classifier.classify(t).cells for b in blocks(echoes(8, 3, [1])) for t in encoder.encode(b)
    ]
    detected = np.mean([cells.detected for cells in found], axis=0)
    assert np.mean([cells.scores.argmax() == 1 for cells in found]) > 0.8
    assert detected[1] > 0.4
    assert detected[[0, 2]].max() < 0.2
    assert np.isnan(found[0].radial_mps).all()


def test_a_line_has_more_amplitude_a_higher_peak_and_less_entropy_than_clutter():
    values = classical.features(echoes(1.024, 8, [2]).T)
    assert (
        values[:, classical.AMPLITUDE].argmax() == values[:, classical.DOPPLER_PEAK].argmax() == 2
    )
    assert values[:, classical.DOPPLER_ENTROPY].argmin() == 2


def test_a_cell_is_not_its_own_reference():
    values = np.log(np.array([8.0, 2, 2, 2, 2, 20]))[None, :, None] * np.ones(3)
    shares = np.exp(classical.relative(values, np.array([1, 1, 1, 1, 1, 0], bool)))
    assert shares[0, [0, 1, 5], 0] == pytest.approx([8 / 2, 2 / 3.5, 20 / 3.2])


def test_hull_distance_is_signed():
    cube = np.array(np.meshgrid(*[[-1.0, 1.0]] * 3)).reshape(3, -1).T
    assert classical.hull_distance(cube, np.array([[0.0, 0, 0], [3, 0, 0]])) == pytest.approx(
        [-1, 2], abs=1e-3
    )
