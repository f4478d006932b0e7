import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.sim.shapes import DECOY_STYLES, TRAINING_STYLES, draw_shape
from seadet_ros.training import camera_examples
from seadet_ros.training.props import add_sun, draw_prop, set_afloat

STYLES = [*DECOY_STYLES, *(style for styles in TRAINING_STYLES.values() for style in styles)]


@given(st.sampled_from(STYLES), st.floats(7, 230), st.booleans(), st.integers(0, 2**32))
@example(DECOY_STYLES[0], 54.0, False, 1).via("a rock that is wider under water")
def test_a_prop_fills_its_box(style, longest_px, marked, seed):
    rng = np.random.default_rng(seed)
    prop = draw_prop(rng, draw_shape(style, rng), longest_px, marked)
    rows, columns = np.nonzero(prop[..., 3])
    assert np.isfinite(prop).all()
    assert 0.6 * longest_px < max(prop.shape[:2]) < 1.4 * longest_px
    assert np.ptp(rows) >= len(prop) - 4
    assert np.ptp(columns) >= prop.shape[1] - 5


def red_square():
    return np.tile(np.float32([0, 0, 255, 1]), (20, 20, 1))


def test_a_prop_changes_only_its_box_and_the_water_below():
    pixels = np.full((100, 100, 3), 110, np.uint8)
    assert set_afloat(np.random.default_rng(0), pixels, red_square(), np.array([30, 40, 50, 60]))
    changed = (pixels != 110).any(axis=2)
    assert pixels[50, 40, 2] > 150 > 70 > pixels[50, 40, 0]
    assert changed[60:80, 30:50].any(), "its reflection"
    changed[40:80, 30:50] = False
    assert not changed.any()


def test_a_prop_of_the_waters_own_colour_is_left_out():
    pixels, prop = np.full((40, 40, 3), 110, np.uint8), red_square()
    prop[..., :3] = 113
    assert not set_afloat(np.random.default_rng(0), pixels, prop, np.array([0, 20, 20, 40]))
    assert (pixels == 110).all()


@pytest.mark.parametrize("seed", range(5))
def test_the_sun_stays_out_of_the_water(seed):
    pixels = add_sun(np.random.default_rng(seed), np.zeros((256, 256, 3), np.uint8), 250)
    assert pixels[:250, :, 2].max() == 255
    assert pixels[250:].max() < 80


def test_props_are_labelled_only_with_the_data_sets_own_classes(data_yaml, monkeypatch):
    monkeypatch.setattr(camera_examples, "_RENDERED_SHARE", 0)
    photos = read_labelled_photos(data_yaml).split("train")

    def kinds(*names):
        examples = camera_examples.Examples(photos, names, 256, augment=True)
        drawn = (examples.draw(np.random.default_rng(seed)) for seed in range(40))
        return {names[int(kind)] for each in drawn for kind in each.boxes[:, 4]}

    assert kinds("buoy", "drum") == {"buoy", "drum"}
    assert kinds("kayak", "drum") == {"drum"}
