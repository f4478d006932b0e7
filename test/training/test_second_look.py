# ruff: noqa: E402
import numpy as np
import pytest

import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

torch = pytest.importorskip("torch")

from seadet_ros.camera.boxes import overlaps
from seadet_ros.camera.second_look import SecondLook
from seadet_ros.inference.models import SECOND_LOOK, Model
from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.training import second_examples, second_look
from seadet_ros.training.augmenting import add_own_hull
from seadet_ros.training.cropping import Example
from seadet_ros.training.second_network import WIDTH, Backbone
from seadet_ros.training.second_targets import loss, targets

BLACK = np.zeros((70, 140, 3), np.uint8)


def random_backbone():
    """Of one block, with DINOv2's names and shapes."""
    torch.manual_seed(0)
    attention = ("attention.query", "attention.key", "attention.value", "output.dense")
    layers = {f"attention.{name}": (WIDTH, WIDTH) for name in attention}
    layers |= {"mlp.fc1": (64, WIDTH), "mlp.fc2": (WIDTH, 64), "norm1": (WIDTH,), "norm2": (WIDTH,)}
    layers = {f"encoder.layer.0.{name}": shape for name, shape in layers.items()}
    layers["embeddings.patch_embeddings.projection"] = (WIDTH, 3, 14, 14)
    shapes = {f"{name}.weight": shape for name, shape in layers.items()}
    shapes |= {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    shapes |= {f"encoder.layer.0.layer_scale{number}.lambda1": (WIDTH,) for number in (1, 2)}
    shapes["embeddings.cls_token"] = (1, 1, WIDTH)
    shapes["embeddings.position_embeddings"] = (1, 17, WIDTH)
    return Backbone({name: 0.05 * torch.randn(shape) for name, shape in shapes.items()}, (1,))


def test_a_cell_belongs_to_the_smallest_object_and_a_crowd_is_not_background():
    boxes = np.array([[0, 0, 70, 70, 0], [28, 28, 49, 49, 1]])
    table = targets(Example(BLACK, boxes, np.array([[0, 0, 140, 70, 1]])), 2)
    assert table[:4, 5, 5].tolist() == [1.5] * 4
    assert table[:4, 1, 2].tolist() == [2.5, 1.5, 7.5, 8.5]
    assert table[5:7, 5, 5].tolist() == [0, 1]
    assert table[7:, 5, 15].tolist() == [1, 0]


def test_the_own_hull_comes_in_from_the_lower_edge_and_hides_no_object():
    drawn = 0
    for seed in range(20):
        tile = Example(BLACK.copy(), np.array([[60, 40, 80, 60, 0]]))
        add_own_hull(np.random.default_rng(seed), tile)
        assert tile.pixels[-1].any() == tile.pixels.any()
        assert not tile.pixels[45:55, 65:75].any()
        drawn += tile.pixels.any()
    assert drawn >= 8


def test_the_loss_is_zero_for_the_right_answer_and_not_for_a_wrong_box():
    wanted = torch.from_numpy(targets(Example(BLACK, np.array([[14, 7, 84, 56, 0]])), 1))[None]
    right = torch.cat([wanted[:, :4], wanted[:, 5:6].logit(1e-6)], 1)
    assert loss(right, wanted) == pytest.approx(0, abs=1e-3)
    right[:, :4] *= 2
    assert loss(right, wanted) == pytest.approx(2 * 0.75, abs=1e-3)


def test_training_ends_with_a_model_that_finds_its_object_in_8_bits(
    tmp_path, data_yaml, monkeypatch
):
    monkeypatch.setattr(second_examples, "_THERMAL_SHARE", 0)
    monkeypatch.setattr(second_examples, "_COMPOSED_SHARE", 0.1)
    monkeypatch.setattr(second_look, "_BATCH", second_look.Mix(1, 1, 2))
    monkeypatch.setattr(second_examples, "_NEAR_PX", 50)
    path, labelled = tmp_path / "second.onnx", read_labelled_photos(data_yaml)
    second_look.train_second_look(
        labelled, random_backbone(), lambda _: [], second_look.Mix(12, 4, 24), 60, path
    )
    pixels, drum = np.zeros((300, 400, 3), np.uint8), np.array([200, 120, 280, 180])
    pixels[120:180, 200:280] = 255
    look = SecondLook(Model(str(path), SECOND_LOOK).run)
    best = look.overview(pixels, 336)[0]
    assert (best[5], overlaps(best[:4], drum) > 0.3) == (1, True)
    assert look.close_up(pixels, drum)[1] > look.close_up(pixels, drum - 110)[1] + 0.1
