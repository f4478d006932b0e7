import subprocess
import sys

import numpy as np
import onnx
import pytest
from making import echoes, seascape
from scipy.special import expit

from seadet_ros.errors import InputError
from seadet_ros.inference import runtimes
from seadet_ros.inference.models import SECOND_LOOK, Model
from seadet_ros.inference.runtimes import onnx_runtime
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.coherent.scoring import score_images


def test_both_runtimes_give_the_same_scores():
    model = Model("doppler", "radar")
    tiles = ENCODINGS["doppler"].encode(echoes(1.024, 8, [3]).T.copy())
    scores = [
        score_images(run, tiles)[0] for run in (model.run, onnx_runtime(model.path, 1, []).run)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.25)
    assert np.argmax(scores[0]) == 3


def test_eight_bits_keep_the_shipped_models_scores_and_boxes():
    pixels = seascape(640, 352)[0][None]
    exact, rounded = (Model("mobilenet", "camera", int8=int8) for int8 in (False, True))
    if "int8" not in rounded.runtime.device:
        pytest.skip("this processor has no VNNI")
    theirs, ours = exact.run(pixels), rounded.run(pixels)
    likely = theirs[4:].max(axis=0) > -1
    assert likely.sum() > 3
    assert np.abs(ours - theirs)[:5, likely].mean() < 0.15


def test_both_runtimes_give_the_same_second_look():
    model, pixels = Model("dinov2", SECOND_LOOK), seascape(252, 140)[0][None]
    ours, theirs = model.run(pixels), onnx_runtime(model.path, 1, []).run(pixels)
    assert expit(theirs[0, 4]).max() > 0.5
    assert np.abs(expit(ours[0, 4:]) - expit(theirs[0, 4:])).max() < 0.15


def test_a_wrong_model_is_refused_with_its_cause(tmp_path):
    whole = Model("doppler", "radar").path
    (tmp_path / "cut.onnx").write_bytes(whole.read_bytes()[:5000])
    bare = onnx.load(whole)
    del bare.metadata_props[:]
    onnx.save(bare, tmp_path / "bare.onnx")
    for name, complaint in [
        (tmp_path / "cut.onnx", "not a whole ONNX file"),
        (tmp_path / "bare.onnx", "no model card"),
        ("mobilenet", "a camera model, not a radar model"),
        ("dopler", "no model 'dopler'.*doppler"),
    ]:
        with pytest.raises(InputError, match=complaint):
            Model(str(name), "radar")


def test_a_trial_needs_no_torch_and_no_ros(tmp_path):
    script = f"""
import atexit, sys
unwanted = set("torch rclpy pyts openvino_telemetry".split())
atexit.register(lambda: print("loaded:", unwanted & set(sys.modules)))
sys.argv = ["seadet", "simulate", "buoy_500m", "--duration", "1.5", "-o", r"{tmp_path}"]
from seadet_ros.cli.main import main
main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "in 1 windows" in done.stdout
    assert "loaded: set()" in done.stdout


@pytest.mark.parametrize(
    ("device", "fixed_shape", "starts", "taken"),
    [
        ("auto", True, ["Tensorrt", "CUDA"], "tensorrt"),
        ("auto", False, ["Tensorrt", "CUDA"], "cuda"),
        ("auto", True, ["CUDA"], "cuda"),
        ("auto", True, [], "cpu"),
        ("cpu", True, ["Tensorrt", "CUDA"], "cpu"),
        ("tensorrt", False, ["Tensorrt", "CUDA"], "tensorrt"),
        ("tensorrt", True, ["CUDA"], None),
    ],
)
def test_the_device_named_is_the_one_that_started(
    tmp_path, monkeypatch, device, fixed_shape, starts, taken
):
    """A stand-in drops the providers that fail to start, as ONNX Runtime does."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    class Session(onnxruntime.InferenceSession):
        def __init__(self, path, options, providers):
            super().__init__(path, options, ["CPUExecutionProvider"])
            self.started = [n for n, _ in providers if n.startswith((*starts, "CPU"))]

        def get_providers(self):
            return self.started

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(runtimes, "_has_gpu_build", lambda: True)
    path = Model("doppler", "radar").path
    if taken:
        assert runtimes.open_runtime(path, 1, device, fixed_shape).device.startswith(taken)
    else:
        with pytest.raises(InputError, match="tensorrt is not available"):
            runtimes.open_runtime(path, 1, device, fixed_shape)
