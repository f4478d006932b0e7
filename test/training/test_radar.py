import numpy as np
import pytest
from making import echoes, rows

from seadet_ros.errors import InputError
from seadet_ros.evaluation import calibrating
from seadet_ros.inference.models import Model
from seadet_ros.inference.runtimes import onnx_runtime
from seadet_ros.radar.coherent.recipe import RadarRecipe
from seadet_ros.radar.coherent.screen import Screen

torch = pytest.importorskip("torch")

from seadet_ros.training import radar, radar_screen  # noqa: E402
from seadet_ros.training.attention import CoordinateAttention  # noqa: E402


def test_a_short_run_gives_a_calibrated_model_that_finds_a_clear_target(
    tmp_path, seadet, monkeypatch
):
    # An eighth of the calibration is quick, and supports a rate of 0.01.
    calibrate = calibrating.calibrate_on_simulation
    monkeypatch.setattr(
        calibrating,
        "calibrate_on_simulation",
        lambda model, output, windows, tell: calibrate(model, output, windows // 8, tell),
    )
    np.save(tmp_path / "sea.npy", echoes(5, 2))
    np.save(tmp_path / "new.npy", echoes(20, 2, [1], seed=1))
    model = tmp_path / "mine.onnx"
    assert (
        seadet(
            "radar",
            "train",
            tmp_path / "sea.npy",
            "--steps",
            60,
            "--calibration-windows",
            3000,
            "-o",
            model,
        )[0]
        == 0
    )
    card = Model(str(model), "radar").card
    assert card["origin"]["recorded_clutter_s"] == 10
    assert card["screen"]["layers"]
    assert card["sequence_calibration"]["1024"]["windows"] >= 375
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


def test_the_screen_runs_as_it_was_trained():
    network = radar_screen._ScreenNetwork()
    rows = np.random.default_rng(0).integers(0, 255, (5, 2, 3, 256), np.uint8)
    screen = Screen({"gate": 0, "layers": network.exported()})
    evidence = screen.evidence(screen.features(rows[:, 0]), screen.features(rows[:, 1]))
    assert evidence == pytest.approx(network(rows).detach().numpy(), abs=1e-3)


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
    assert onnx_runtime(tmp_path / "m.onnx", 1, []).run(tiles) == pytest.approx(
        expected, rel=1e-3, abs=1e-3
    )


def test_evaluate_can_train_anew_on_its_own_split(tmp_path, seadet):
    np.save(tmp_path / "a_target.npy", echoes(20, 1, [0], seed=1))
    np.save(tmp_path / "a_clutter.npy", echoes(20, 3))
    assert (
        seadet("radar", "evaluate", tmp_path, "--train-steps", 30, "--hop", 250, "-o", tmp_path)[0]
        == 0
    )
    (anew,) = [
        row for row in rows(tmp_path / "metrics.csv") if row["detector"] == "doppler, trained here"
    ]
    assert float(anew["roc_pd"]) > 0.9
