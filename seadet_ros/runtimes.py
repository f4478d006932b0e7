"""Runs an ONNX graph: on OpenVINO, or on ONNX Runtime with CUDA or TensorRT where it has them."""

import os
import platform
import sys
from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.resources import cache_folder

_PROVIDERS = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}


class Runtime(NamedTuple):
    run: Callable[[np.ndarray], np.ndarray]
    """The graph's one input to its first output."""
    device: str
    """What it really runs on, in words."""


def open_runtime(path: Path, threads: int, device: str, fixed_shape: bool) -> Runtime:
    """Auto takes TensorRT only for a fixed shape, since each new one costs it minutes of building."""
    wanted = {"auto": ["tensorrt", "cuda"] if fixed_shape else ["cuda"], "cpu": []}
    gpus = wanted.get(device, [device])
    if gpus and _has_gpu_build():
        runtime = onnx_runtime(path, threads, gpus)
        if runtime.device.split()[0] in gpus:
            return runtime
    if device in gpus:
        raise InputError(
            f"{device} is not available: it needs a GPU, its libraries and onnxruntime-gpu"
        )
    on_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return openvino_runtime(path, threads) if on_x86 else onnx_runtime(path, threads, [])


def _has_gpu_build() -> bool:
    """Found without importing ONNX Runtime, which would slow every start on a CPU."""
    package = find_spec("onnxruntime")
    return bool(package and any(Path(str(package.origin)).parent.glob("capi/*providers_cuda*")))


def openvino_runtime(path: Path, threads: int) -> Runtime:
    graph = _OpenVinoGraph(path, threads)
    return Runtime(graph.run, f"cpu (OpenVINO, {graph.precision})")


class _OpenVinoGraph:
    """A picture size that keeps coming gets a copy compiled for it alone.

    Changing size takes the general one about as long as a small picture does.
    """

    _AFTER_USES, _MOST_COPIES, _MOST_VALUES = 12, 8, 3_000_000

    def __init__(self, path: Path, threads: int) -> None:
        # Importing OpenVINO's converter, which `import openvino` tries to do, sends a telemetry event.
        sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
        import openvino

        self._core = openvino.Core()
        self._options = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        try:
            self._graph = self._core.read_model(path.read_bytes())
            compiled = self._core.compile_model(self._graph, "CPU", self._options)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"OpenVINO cannot run {path}: {cause}") from error
        self.precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self._general = compiled.create_infer_request()
        self._copies: dict[tuple[int, ...], Any] = {}
        self._uses: Counter[tuple[int, ...]] = Counter()
        self._any_size = (
            len(shape := self._graph.input().partial_shape) == 4 and shape[2].is_dynamic
        )

    def run(self, batch: np.ndarray) -> np.ndarray:
        shape = batch.shape
        if self._any_size and len(self._copies) < self._MOST_COPIES:
            self._uses[shape] += 1
            if self._uses[shape] == self._AFTER_USES and batch.size < self._MOST_VALUES:
                fixed = self._graph.clone()
                fixed.reshape(list(shape))
                compiled = self._core.compile_model(fixed, "CPU", self._options)
                self._copies[shape] = compiled.create_infer_request()
        request = self._copies.get(shape, self._general)
        return request.infer([np.ascontiguousarray(batch)], share_inputs=True)[0]


def onnx_runtime(path: Path, threads: int, gpus: list[str]) -> Runtime:
    """On the first of `gpus` that starts, or else on the CPU."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    tuning: dict[str, dict[str, Any]] = {"cuda": {"cudnn_conv_algo_search": "HEURISTIC"}}
    if "tensorrt" in gpus:
        engines = str(cache_folder("tensorrt", path))
        tuning["tensorrt"] = {"trt_engine_cache_enable": True, "trt_engine_cache_path": engines}
    providers = [(_PROVIDERS[name], tuning.get(name, {})) for name in (*gpus, "cpu")]
    session = onnxruntime.InferenceSession(str(path), options, providers)
    taken = next(name for name, each in _PROVIDERS.items() if each == session.get_providers()[0])
    name = session.get_inputs()[0].name
    return Runtime(lambda batch: session.run(None, {name: batch})[0], f"{taken} (ONNX Runtime)")
