# ruff: noqa: E402
from contextlib import nullcontext

import cv2
import numpy as np
import pytest
from making import seascape

import seadet_ros.training  # noqa: F401  Switches Ultralytics' analytics off.

torch = pytest.importorskip("torch")

import onnx
from ultralytics import YOLO
from ultralytics.data.augment import LetterBox
from ultralytics.nn.modules import SPPF, C2f, Focus, RepConv
from ultralytics.utils.ops import xywh2xyxy

from seadet_ros.camera.detector import DetectorSettings
from seadet_ros.camera.networks import decode_boxes
from seadet_ros.errors import InputError
from seadet_ros.inference.loading import load_detector
from seadet_ros.inference.models import Model
from seadet_ros.inference.runtimes import onnx_runtime
from seadet_ros.recordings.labelled import read_labelled_photos
from seadet_ros.training.camera import Trainer, build_network
from seadet_ros.training.camera_examples import Examples
from seadet_ros.training.camera_recipes import Network
from seadet_ros.training.export import export
from seadet_ros.training.std_network import FocalModulation, RcsOsa, ShuffleUnit
from seadet_ros.training.unfolding import unfold
from seadet_ros.training.yolo import Exported


def as_rgb(pixels):
    return torch.from_numpy(pixels[None, ..., ::-1].copy()).permute(0, 3, 1, 2) / 255


def awakened(network, pixels):
    """With batch norm statistics, without which every anchor reads alike."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.weight, 0.2, 0.4)
    with torch.no_grad():
        network.train()(as_rgb(pixels))
    return network.eval()


def test_std_has_the_papers_blocks_in_the_papers_places():
    layers = build_network(Network.yolov8_std, 5, False).model

    def places(kind):
        return [index for index, layer in enumerate(layers) if isinstance(layer, kind)]

    assert places(Focus) == [1, 3, 5, 7]
    assert places(RcsOsa) == [2, 4, 6, 8, 12, 15, 18, 21]
    assert (places(FocalModulation), places((C2f, SPPF))) == ([9], [])
    assert all(len(stack) == 1 for index in places(RcsOsa) for stack in layers[index].stacks)
    assert layers[2].stacks[0][0].unit.bn is not None, "the identity branch"


def test_a_shuffle_unit_deals_the_two_halves_together():
    unit = ShuffleUnit(6)
    unit.unit = torch.nn.Hardtanh(-9, 0)
    assert unit(torch.arange(1.0, 7).view(1, 6, 1, 1)).ravel().tolist() == [1, 0, 2, 0, 3, 0]


def test_focal_modulation_lets_every_place_feel_the_whole_picture():
    torch.manual_seed(0)
    features = torch.randn(1, 8, 20, 20, requires_grad=True)
    FocalModulation(8)(features)[..., 0, 0].sum().backward()
    assert features.grad[..., -1, -1].abs().sum() > 0


@pytest.mark.parametrize("design", list(Network))
def test_folding_exporting_our_decoding_and_unfolding_keep_the_outputs(
    tmp_path, design, monkeypatch
):
    torch.manual_seed(0)
    pixels = seascape(256, 160)[0]
    network = awakened(build_network(design, 3, pretrained=False), pixels)
    with torch.no_grad():
        theirs = network(as_rgb(pixels))[0][0].T
    folded, example = Exported(network), torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    assert not any(
        isinstance(part, RepConv) and hasattr(part, "conv1") for part in folded.modules()
    )
    export(folded, example, {1: "height", 2: "width"}, {}, tmp_path / "m.onnx")
    output = onnx_runtime(tmp_path / "m.onnx", 1, []).run(pixels[None]).T
    strides = network.stride.int().numpy()
    corners = decode_boxes(output[:, :4], np.arange(len(output)), pixels.shape, strides)
    assert output[:100, 4].std() > 5e-3
    assert np.abs(corners - xywh2xyxy(theirs[:, :4]).numpy()).max() < 0.02
    assert np.abs(output[:, 4:] - theirs[:, 4:].logit().numpy()).max() < 2e-3

    again = build_network(design, 2, pretrained=False)
    unfold(tmp_path / "m.onnx", again, [2, None], as_rgb(pixels))
    with torch.no_grad():
        known = again(as_rgb(pixels))[1]["scores"][0, 0].numpy()
        assert np.abs(known - output[:, 6]).max() < 2e-3
        norm = next(each for each in again.modules() if isinstance(each, torch.nn.BatchNorm2d))
        statistics = norm.running_mean.clone()
        # Unfolding measures in float32, and so must this pass, whatever the processor offers.
        monkeypatch.setattr("seadet_ros.training.yolo.mixed_precision", lambda _: nullcontext())
        again.train()(as_rgb(pixels))
        assert norm.running_mean == pytest.approx(statistics, abs=1e-6), "they are this picture's"


def test_the_frozen_first_layer_gives_the_same_features_under_mixed_precision():
    stem = build_network(Network.mobilenet, 3, pretrained=False).model[0]
    picture = as_rgb(seascape(256, 160)[0])
    with torch.autocast("cpu", torch.bfloat16):
        in_training = stem(picture)
    assert (in_training - stem(picture)).abs().max() < 1e-6


@pytest.mark.parametrize("augment", [False, True])
def test_crops_carry_their_boxes_with_them(data_yaml, monkeypatch, augment):
    monkeypatch.setattr("seadet_ros.training.camera_examples.distort", lambda _, pixels: pixels)
    monkeypatch.setattr("seadet_ros.training.camera_examples._THERMAL_SHARE", 0)
    labelled = read_labelled_photos(data_yaml)
    source = Examples(labelled.split("train"), labelled.names, 256, augment)
    examples = [source.draw(np.random.default_rng(seed)) for seed in range(40)]
    boxes = [(example.pixels, box) for example in examples for box in example.boxes]
    assert len(boxes) > (100 if augment else 30), "pasting adds boxes"
    for pixels, (x1, y1, x2, y2, kind) in boxes:
        assert kind == 1
        inside = pixels[round(y1) : round(y2), round(x1) : round(x2)]
        assert inside.mean() > (30 if augment else 220)


@pytest.mark.usefixtures("small_crops")
def test_camera_training_resumes_and_ends_with_a_model_that_loads(
    tmp_path, seadet, data_yaml, monkeypatch
):
    saved, save = [], Trainer.save_model

    def save_and_stop_once(trainer):
        saved.append(trainer.epoch)
        save(trainer)
        if len(saved) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "save_model", save_and_stop_once)
    model = tmp_path / "m.onnx"
    command = (
        "camera",
        "train",
        data_yaml,
        "--crops",
        16,
        "--start",
        "mobilenet",
        "-o",
        model,
        "--epochs",
    )
    assert seadet(*command, 2)[0] != 0
    assert not model.exists()
    assert seadet(*command, 2)[0] == 0
    assert saved == [0, 1]
    detector = load_detector(DetectorSettings(camera_model=str(model), confidence=0.001))
    assert {box.name for box in detector.boxes_in(seascape()[0])} & {"kayak", "drum"}
    card = Model(str(model), "camera").card
    assert card["origin"]["started_from"] == Model("mobilenet", "camera").card["origin"]
    assert "another recipe or other data" in seadet(*command, 3)[0]
    assert "is a mobilenet" in seadet(*command, 2, "--model", "yolov8n")[0]


@pytest.mark.usefixtures("small_crops")
def test_std_trains_by_the_papers_recipe_unless_told_otherwise(tmp_path, seadet, data_yaml):
    before, model = sorted(tmp_path.rglob("*")), tmp_path / "out/std.onnx"
    assert (
        seadet("camera", "train", data_yaml, "--model", "yolov8_std", "--epochs", 1, "-o", model)[0]
        == 0
    )
    used = torch.load(tmp_path / "out/std.run/weights/last.pt", weights_only=False)["train_args"]
    paper = {"imgsz": 640, "optimizer": "SGD", "lr0": 0.01, "momentum": 0.937, "batch": 16}
    assert used | paper | {"weight_decay": 0.0005, "mosaic": 1, "fliplr": 0} == used
    network = load_detector(DetectorSettings(camera_model=str(model))).network
    assert (network.names, network.whole_px) == (["kayak", "drum"], 640)
    assert [path for path in sorted(tmp_path.rglob("*")) if "out" not in path.parts] == before


@pytest.fixture
def picture():
    noise = np.random.default_rng(0).integers(0, 255, (9, 16, 3), np.uint8)
    return cv2.resize(noise, (501, 283), interpolation=cv2.INTER_CUBIC)


def untrained(tmp_path, design, picture, shape=(160, 256)):
    """A checkpoint whose scores vary from place to place, a few of them high."""
    torch.manual_seed(0)
    model = YOLO(f"{design}.yaml")
    seen = LetterBox(shape)(image=picture)
    network = awakened(model.model, seen)
    for name, branch in network.model[-1].named_children():
        for level in branch if name.endswith("cv3") else []:
            level[-1].weight.data *= 15
            level[-1].bias.data[:] = -7
    network.names, network.args["imgsz"] = {n: f"kind {n}" for n in range(80)}, 256
    torch.save({"model": network, "train_args": network.args}, tmp_path / "theirs.pt")
    return tmp_path / "theirs.pt"


def assert_same_boxes(ours, theirs):
    assert len(theirs.boxes) >= 3
    assert len(ours) == len(theirs.boxes)
    for box, (*corners, score, kind) in zip(ours, theirs.boxes.data.tolist(), strict=True):
        assert (box.name, box.score) == (f"kind {kind:.0f}", pytest.approx(score, abs=2e-3))
        assert box.corners == pytest.approx(corners, abs=1)


@pytest.fixture
def single_precision(monkeypatch):
    """Random weights turn bfloat16's rounding into another order of boxes."""
    monkeypatch.setattr("seadet_ros.inference.runtimes._ON_X86", False)


@pytest.mark.parametrize(
    ("design", "options"),
    [
        ("yolov8n", {}),
        ("yolo11n", {"nms": True, "batch": 2, "imgsz": (160, 256)}),
        ("yolo26n", {"nms": False, "dynamic": True}),
    ],
)
def test_an_ultralytics_export_gives_ultralytics_own_boxes(
    tmp_path, picture, design, options, request
):
    shape = (160, 256) if options else (256, 256)
    graph = YOLO(untrained(tmp_path, design, picture, shape)).export(
        format="onnx", simplify=False, **options
    )
    settings = DetectorSettings(camera_model=graph, confidence=0.3)
    usual = load_detector(settings).boxes_in(picture)
    request.getfixturevalue("single_precision")
    theirs = YOLO(graph).predict([picture] * options.get("batch", 1), conf=0.3, imgsz=shape)[0]
    ours = load_detector(settings).boxes_in(picture)
    assert_same_boxes(ours, theirs)
    assert min(np.abs(np.subtract(box.corners, ours[0].corners)).max() for box in usual) < 3
    assert load_detector(DetectorSettings(camera_model=graph, views="all")).boxes_in(picture)


@pytest.mark.usefixtures("single_precision")
def test_an_export_from_before_the_end2end_key_gives_the_same_boxes(tmp_path, picture):
    graph = YOLO(untrained(tmp_path, "yolov10n", picture)).export(
        format="onnx", simplify=False, nms=False, imgsz=(160, 256)
    )
    theirs = YOLO(graph).predict(picture, conf=0.3, imgsz=(160, 256))[0]
    older = onnx.load(graph)
    assert older.graph.output[0].type.tensor_type.shape.dim[2].dim_value == 6
    kept = {p.key: p.value for p in older.metadata_props if p.key not in ("end2end", "args")}
    onnx.helper.set_model_props(older, kept)
    onnx.save(older, graph)
    ours = load_detector(DetectorSettings(camera_model=graph, confidence=0.3)).boxes_in(picture)
    assert_same_boxes(ours, theirs)


@pytest.mark.usefixtures("single_precision")
def test_a_pt_file_is_exported_once_and_a_broken_one_is_refused(tmp_path, picture, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    checkpoint = untrained(tmp_path, "yolov8n", picture)
    detector = load_detector(DetectorSettings(camera_model=str(checkpoint), confidence=0.1))
    assert_same_boxes(detector.boxes_in(picture), YOLO(checkpoint).predict(picture, conf=0.1)[0])
    assert not checkpoint.with_suffix(".onnx").exists()
    monkeypatch.setattr("sys.executable", "false")
    assert Model(str(checkpoint), "camera").card["whole_px"] == 256
    checkpoint.write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"theirs\.pt could not be exported"):
        Model(str(checkpoint), "camera")
