import cv2
import numpy as np
import pytest
from making import echoes, rows, seascape

from seadet_ros.camera.detector import DetectorSettings, decode_boxes
from seadet_ros.errors import InputError
from seadet_ros.inference import Model, onnxruntime_runner
from seadet_ros.pipeline import load_detector
from seadet_ros.radar.recipe import RadarRecipe
from seadet_ros.recordings.labelled import read_split

torch = pytest.importorskip("torch")

from seadet_ros.training import radar  # noqa: E402
from seadet_ros.training.attention import CoordinateAttention  # noqa: E402
from seadet_ros.training.camera import CropTrainer  # noqa: E402
from seadet_ros.training.camera_examples import Examples  # noqa: E402
from seadet_ros.training.camera_network import STRIDES, Exported, SeaDetector  # noqa: E402
from seadet_ros.training.export import export  # noqa: E402

# isort: split
from ultralytics.utils.ops import xywh2xyxy  # noqa: E402


def test_a_short_run_gives_a_calibrated_model_that_finds_a_clear_target(tmp_path, seadet):
    np.save(tmp_path / "sea.npy", echoes(5, 2))
    np.save(tmp_path / "new.npy", echoes(6, 2, [1], seed=1))
    model = tmp_path / "mine.onnx"
    assert (
        seadet(
            "radar",
            "train",
            tmp_path / "sea.npy",
            "--steps",
            80,
            "--calibration-windows",
            3000,
            "-o",
            model,
        )[0]
        == 0
    )
    assert Model(str(model), "radar").card["origin"]["recorded_clutter_s"] == 10
    seadet(
        "radar",
        "detect",
        tmp_path / "new.npy",
        "--model",
        model,
        "--pfa",
        0.01,
        "-o",
        tmp_path / "a.csv",
    )
    detected = np.reshape([int(row["detected"]) for row in rows(tmp_path / "a.csv")], (-1, 2)).mean(
        axis=0
    )
    assert detected[0] < 0.2 < 0.8 < detected[1]


def test_a_resumed_run_ends_with_the_same_weights(tmp_path, monkeypatch):
    def stop(step):
        raise KeyboardInterrupt

    def train(name, on_step=lambda _: None, **recipe):
        radar.train_radar(
            RadarRecipe(steps=3, **recipe), [], [], tmp_path / name, tmp_path / "m.onnx", on_step
        )
        return torch.load(tmp_path / name)["network"]

    monkeypatch.setattr(radar, "_SAVE_EVERY_STEPS", 1)
    with pytest.raises(KeyboardInterrupt):
        train("stopped", stop)
    steps = []
    resumed, whole = train("stopped", steps.append), train("whole")
    assert steps == [2, 3]
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)
    with pytest.raises(InputError, match="another recipe"):
        train("whole", seed=1)


def test_the_papers_rate_falls_from_3e3_to_1e6_with_two_warm_restarts():
    rates = np.array(
        [
            radar.learning_rate(RadarRecipe(encoding="gadf_rp", steps=7001), step)
            for step in range(7001)
        ]
    )
    assert (np.flatnonzero(np.diff(rates) > 0)).tolist() == [1000, 3000]
    assert (rates.max(), rates.min()) == pytest.approx((3e-3, 1e-6), rel=0.01)


def test_coordinate_attention_scales_by_a_row_gate_times_a_column_gate():
    features = torch.rand(2, 16, 5, 7) + 0.5
    gates = (CoordinateAttention(16)(features) / features).detach()
    assert torch.linalg.matrix_rank(gates, rtol=1e-4).unique().tolist() == [1]
    assert min(gates.std(2).max(), gates.std(3).max()) > 1e-3


@pytest.mark.parametrize(
    ("design", "layer", "count"),
    [
        ({}, "CoordinateAttention", 2),
        ({"attention": "se"}, "SEModule", 2),
        ({"attention": "cbam"}, "CbamModule", 2),
        ({"attention": "gam"}, "GlobalAttention", 2),
        ({"attention": "none"}, "CoordinateAttention", 0),
        ({"activation": "relu6"}, "ReLU6", 14),
        ({"activation": "gelu"}, "GELU", 14),
        ({"network": "mobilenetv3_small_100"}, "MobileNetV3", 1),
        ({"network": "vit_tiny_patch16_224"}, "VisionTransformer", 1),
        ({"network": "swin_tiny_patch4_window7_224"}, "SwinTransformer", 1),
        ({"network": "convnext_atto"}, "ConvNeXt", 1),
        ({"network": "shufflenet_v2_x1_0"}, "ShuffleNetV2", 1),
    ],
)
def test_each_ablation_builds_and_scores_an_image(design, layer, count):
    network = radar.build_network(RadarRecipe(encoding="gadf_rp", **design))
    assert sum(type(module).__name__ == layer for module in network.modules()) == count
    assert network(torch.zeros(2, 256, 256, dtype=torch.uint8)).shape == (2, 1)


@pytest.mark.parametrize("encoding", ["gadf", "rp"])
def test_one_image_alone_trains_and_exports_what_was_trained(tmp_path, encoding):
    pytest.importorskip("pyts")
    recipe = RadarRecipe(encoding=encoding, steps=1, network="mobilenetv3_small_050")
    radar.train_radar(recipe, [], [], tmp_path / "state", tmp_path / "m.onnx", lambda _: None)
    network = radar.build_network(recipe).eval()
    network.load_state_dict(torch.load(tmp_path / "state")["network"])
    tiles = radar.draw_batch(np.random.default_rng(0), recipe, [], [])[0][:3]
    expected = network(torch.from_numpy(tiles)).detach().numpy()
    assert onnxruntime_runner(tmp_path / "m.onnx", 1)(tiles) == pytest.approx(
        expected, rel=1e-3, abs=1e-3
    )


def test_evaluate_can_train_anew_on_its_own_split(tmp_path, seadet):
    np.save(tmp_path / "a_target.npy", echoes(20, 1, [0], seed=1))
    np.save(tmp_path / "a_clutter.npy", echoes(20, 3))
    assert seadet("radar", "evaluate", tmp_path, "--train-steps", 40, "-o", tmp_path)[0] == 0
    (anew,) = [
        row for row in rows(tmp_path / "metrics.csv") if row["detector"] == "doppler, trained here"
    ]
    assert float(anew["roc_pd"]) > 0.9


@pytest.fixture
def data_yaml(tmp_path):
    for split in ("train", "val"):
        for kind in ("images", "labels"):
            (tmp_path / kind / split).mkdir(parents=True)
        pixels = np.zeros((300, 400, 3), np.uint8)
        pixels[90:150, 40:120] = 255
        cv2.imwrite(str(tmp_path / f"images/{split}/a.png"), pixels)
        (tmp_path / f"labels/{split}/a.txt").write_text("1 0.2 0.4 0.2 0.2\r\n\r\n")
    (tmp_path / "data.yaml").write_text(
        "train: images/train\nval: images/val\nnames: [kayak, drum]"
    )
    return tmp_path / "data.yaml"


def test_crops_carry_their_boxes_with_them(data_yaml):
    names, photos = read_split(data_yaml, "train")
    examples = [
        Examples(photos, names, augment=False).draw(np.random.default_rng(seed))
        for seed in range(40)
    ]
    boxes = [(example.pixels, box) for example in examples for box in example.boxes]
    assert len(boxes) > 30
    for pixels, (x1, y1, x2, y2, kind) in boxes:
        assert kind == 1
        assert pixels[round(y1) : round(y2), round(x1) : round(x2)].mean() > 220


def test_a_bad_label_is_refused_with_its_line(data_yaml):
    (data_yaml.parent / "labels/val/a.txt").write_text("1 0.2 0.4 0.2 0.2\n1 80 120 80 60")
    with pytest.raises(InputError, match=r"a\.txt, line 2: expected a class below 2"):
        read_split(data_yaml, "val")


def test_camera_training_resumes_and_ends_with_a_model_that_loads(
    tmp_path, seadet, data_yaml, monkeypatch
):
    saved, save = [], CropTrainer.save_model

    def save_and_stop_once(trainer):
        saved.append(trainer.epoch)
        save(trainer)
        if len(saved) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(CropTrainer, "save_model", save_and_stop_once)
    model = tmp_path / "m.onnx"
    command = (
        "camera",
        "train",
        data_yaml,
        "--crops",
        16,
        "--no-pretrained",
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
    assert "another recipe or other data" in seadet(*command, 3)[0]


def test_the_exported_graph_and_our_decoding_give_ultralytics_own_boxes(tmp_path):
    torch.manual_seed(0)
    network, pixels = SeaDetector(3, pretrained=False), seascape(256, 160)[0]
    rgb = torch.from_numpy(pixels[None, ..., ::-1].copy()).permute(0, 3, 1, 2) / 255
    with torch.no_grad():
        for _ in range(20):  # Gives batch norm statistics, without which every anchor reads alike.
            network.model(rgb)
        theirs = network.eval()(rgb)[0][0].T
    example = torch.zeros(1, 64, 96, 3, dtype=torch.uint8)
    export(Exported(network), example, {1: "height", 2: "width"}, {}, tmp_path / "m.onnx")
    output = onnxruntime_runner(tmp_path / "m.onnx", 1)(pixels[None]).T
    corners = decode_boxes(output[:, :4], np.arange(len(output)), pixels.shape, np.array(STRIDES))
    assert output[:100, 0].std() > 1e-3
    assert np.abs(corners - xywh2xyxy(theirs[:, :4]).numpy()).max() < 0.01
    assert np.abs(output[:, 4:] - theirs[:, 4:].logit().numpy()).max() < 0.01
