# ruff: noqa: E402
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

torch = pytest.importorskip("torch")

from ultralytics.cfg import get_cfg

from seadet_ros.errors import InputError
from seadet_ros.recordings.labelled import LabelledPhoto, read_labelled_photos
from seadet_ros.training import camera_examples, distilling, photo_pool
from seadet_ros.training.camera import build_network, train_camera
from seadet_ros.training.camera_data import Crops, unlabelled_cells
from seadet_ros.training.camera_examples import Examples
from seadet_ros.training.camera_recipes import Method, Network, Recipe
from seadet_ros.training.camera_teacher import FeatureTeacher, unlabelled_boats
from seadet_ros.training.cropping import Example
from seadet_ros.training.thermal import as_thermal


class BrightnessTeacher:
    """Stands in for DINOv2: a patch's features say how bright it is."""

    def features(self, pixels, longest_px):
        grey = cv2.resize(pixels[..., 0], None, fx=0.1, fy=0.1, interpolation=cv2.INTER_AREA)
        return grey[..., None] / 255 * np.ones(384)


@pytest.fixture
def brightness_teacher(monkeypatch):
    monkeypatch.setattr(distilling, "FeatureTeacher", BrightnessTeacher)


@pytest.fixture
def plain_crops(monkeypatch):
    """Crops are still scaled, mirrored, rolled and tiled, but keep their photo's shades."""
    monkeypatch.setattr(camera_examples, "distort", lambda _, pixels: pixels)
    monkeypatch.setattr(camera_examples, "add_wavelets", lambda *_: None)
    monkeypatch.setattr(camera_examples, "cut_sprites", lambda *_: [])
    monkeypatch.setattr(camera_examples, "_THERMAL_SHARE", 0)


def test_the_teacher_adds_new_boats_and_sets_aside_groups_and_doubts():
    labelled = np.array([[0, 0, 10, 4]])
    again, part, faint = [0, 0, 11, 4, 0.99], [2, 1, 5, 3, 0.99], [70, 0, 75, 2, 0.1]
    new, repeat = [30, 0, 40, 4, 0.98], [31, 0, 40, 4, 0.97]
    group, doubt = [0, 0, 25, 6, 0.96], [50, 0, 55, 2, 0.6]
    boats = np.array([again, part, new, repeat, group, doubt, faint])
    sure, unsure = unlabelled_boats(labelled, boats)
    assert (sure.tolist(), unsure.tolist()) == ([new[:4]], [group[:4], doubt[:4]])


def test_a_missing_teacher_package_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match="needs the package transformers"):
        FeatureTeacher()


def test_a_crowd_is_unlabelled_for_its_own_class_and_not_on_a_box():
    boxes, crowds = np.array([[8, 8, 12, 12, 0]]), np.array([[0, 0, 32, 16, 1]])
    cells = unlabelled_cells(Example(np.zeros((32, 32, 3)), boxes, crowds), 2)
    assert np.argwhere(cells).tolist() == [[1, row, x] for row in range(4) for x in (5, 6, 7)]


@pytest.mark.usefixtures("plain_crops")
def test_crops_carry_their_crowds_with_them(data_yaml):
    (photo,) = read_labelled_photos(data_yaml).split("train")
    photo = replace(photo, crowds=np.c_[photo.corners, [0]])
    source = Examples([photo], ["kayak", "drum"], 256, augment=True)
    examples = [source.draw(np.random.default_rng(seed)) for seed in range(20)]
    assert sum(len(example.boxes) for example in examples) > 20
    for example in examples:
        for box in example.boxes:
            assert np.abs(example.crowds - (*box[:4], 0)).max(axis=1).min() < 1e-6


@pytest.mark.parametrize("crowded", [False, True])
def test_an_unlabelled_class_is_not_taught_as_background(data_yaml, crowded):
    (photo,) = read_labelled_photos(data_yaml).split("train")
    crops = Crops(Examples([photo], ["kayak", "drum"], 64, augment=False), 2, fresh=False)
    batch = crops.collate_fn([crops[0], crops[1]])
    batch["unlabelled"][:, 0] = crowded
    network = build_network(Network.mobilenet, 2, pretrained=False).train()
    network.args = get_cfg()
    network(batch | {"img": batch["img"] / 255})[0].sum().backward()
    kayak, drum = sum(branch[-1].bias.grad.abs() for branch in network.model[-1].cv3)
    assert (bool(kayak), bool(drum)) == (not crowded, True)


@pytest.mark.usefixtures("plain_crops", "brightness_teacher")
def test_the_teachers_features_are_cut_mirrored_and_turned_with_the_crop(tmp_path):
    blotches = np.random.default_rng(0).integers(0, 2, (4, 5, 1), np.uint8).repeat(3, 2) * 255
    cv2.imwrite(str(tmp_path / "a.png"), cv2.resize(blotches, (500, 400)))
    photo = LabelledPhoto(tmp_path / "a.png", np.array([0]), np.array([[0.4, 0.4, 0.6, 0.6]]))
    features = distilling.FeatureMaps([photo.path], tmp_path / "features")
    source = Examples([photo], ["drum"], 256, True, features)
    examples = [source.draw(np.random.default_rng(seed)) for seed in range(20)]
    shades = np.ravel([cv2.resize(each.pixels[..., 0], (16, 16)) for each in examples])
    taught = np.ravel([each.features[..., -1] for each in examples])
    assert abs(np.corrcoef(shades[taught != 0], taught[taught != 0])[0, 1]) > 0.98


def test_the_feature_loss_is_the_cosine_distance_where_the_teacher_saw():
    head, level = distilling.FeatureHead(4), torch.randn(1, 4, 1, 3)
    wanted = head(level).detach() * torch.tensor([5, -1, 0])
    assert head.loss(level, wanted).item() == pytest.approx((0 + 2) / 2)


@pytest.mark.usefixtures("brightness_teacher", "small_crops")
def test_distilling_trains_a_head_that_is_left_out_of_the_model(tmp_path, data_yaml):
    recipe = Recipe(Network.mobilenet, Method.crops, 2, crops=16, start="mobilenet", distil=True)
    labelled, model = read_labelled_photos(data_yaml).for_training(), tmp_path / "m.onnx"
    train_camera(labelled, tmp_path / "run", model, recipe)
    saved = torch.load(tmp_path / "run/weights/last.pt", weights_only=False)
    assert len(saved["optimizer"]["state"]) == len(list(saved["ema"].parameters())) - 2, "the stem"
    assert hasattr(saved["ema"], "feature_head")
    assert b"feature_head" not in model.read_bytes()


def test_distilling_is_refused_for_whole_photos():
    with pytest.raises(InputError, match="--distil needs --recipe crops"):
        Recipe.usual(Network.yolov8n, None, None, 16, False, distil=True)


def test_the_pool_holds_a_fixed_amount_however_many_photos_there_are(data_yaml, monkeypatch):
    monkeypatch.setattr(photo_pool, "_MOST_BYTES", 2_000_000)
    pool = photo_pool.PhotoPool(read_labelled_photos(data_yaml).split("train") * 200, reuse=True)
    rng = np.random.default_rng(0)
    for _ in range(300):
        pool.draw(rng)
    assert pool.held_bytes == 5 * 300 * 400 * 3


def test_a_thermal_crop_is_grey_in_either_polarity_and_keeps_its_speck():
    pixels = np.full((64, 64, 3), (120, 90, 60), np.uint8)
    pixels[30:34, 20:26] = 220
    contrasts = []
    for seed in range(20):
        seen = as_thermal(np.random.default_rng(seed), pixels, np.array([[20.0, 30, 26, 34]]))
        assert not np.ptp(seen, axis=2).any()
        contrasts.append(seen[30:34, 20:26].mean() - seen.mean())
    assert min(contrasts) < 0 < max(contrasts)
    assert np.abs(contrasts).min() > 40
