"""Runs an ONNX graph: on OpenVINO, or on ONNX Runtime with CUDA or TensorRT where it has them."""

import os
import platform
import sys
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.inference.openvino_cpu import CpuGraph, new_core
from seadet_ros.inference.quantising import Ranges, measure_ranges
from seadet_ros.resources import cache_folder

_PROVIDERS = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
_ON_X86 = platform.machine().lower() in ("x86_64", "amd64")


class Runtime(NamedTuple):
    run: Callable[[np.ndarray], np.ndarray]
    """Takes the graph's only input, and returns its first output."""
    device: str
    """What it really runs on, in words."""


def open_runtime(
    path: Path,
    threads: int,
    device: str,
    fixed_shape: bool,
    ranges: Ranges | None = None,
    callers: int = 1,
) -> Runtime:
    """The device "auto" takes TensorRT only for a fixed shape, since each shape takes minutes to build.

    With the `ranges` of its activations, the graph runs in 8 bits on a processor that has VNNI.
    Up to `callers` threads can run it at once, with `threads` each.
    """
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
    if not _ON_X86:
        return onnx_runtime(path, threads, [])
    graph = CpuGraph(path, threads, callers, ranges if ranges and _has_vnni() else None)
    return Runtime(graph.run, f"cpu (OpenVINO, {graph.precision})")


def activation_ranges(path: Path, scope: str, batches: Iterable[np.ndarray]) -> Ranges:
    """As `measure_ranges`, for a model file. The result is empty where there is no OpenVINO."""
    if not _ON_X86:
        return {}
    core = new_core()
    return measure_ranges(core, core.read_model(path.read_bytes()), scope, batches)


def _has_vnni() -> bool:
    """Without these instructions, sums of 8-bit products saturate."""
    return sys.platform == "linux" and "vnni" in Path("/proc/cpuinfo").read_text()


def _has_gpu_build() -> bool:
    """Looks for CUDA support without importing ONNX Runtime, which would slow every start on a CPU."""
    package = find_spec("onnxruntime")
    return bool(package and any(Path(str(package.origin)).parent.glob("capi/*providers_cuda*")))


def onnx_runtime(path: Path, threads: int, gpus: list[str]) -> Runtime:
    """Runs the graph on the first of `gpus` that starts, or else on the CPU."""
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
