"""Runs an ONNX graph: on OpenVINO, or on ONNX Runtime with CUDA or TensorRT where it has them."""

import ctypes
import os
import platform
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.inference.quantising import Ranges, measure_ranges, quantise
from seadet_ros.resources import cache_folder

_PROVIDERS = {
    "tensorrt": "TensorrtExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "cpu": "CPUExecutionProvider",
}
_ON_X86 = platform.machine().lower() in ("x86_64", "amd64")


class Runtime(NamedTuple):
    run: Callable[[np.ndarray], np.ndarray]
    """The graph's one input to its first output."""
    device: str
    """What it really runs on, in words."""


def open_runtime(
    path: Path, threads: int, device: str, fixed_shape: bool, ranges: Ranges | None = None
) -> Runtime:
    """Auto takes TensorRT only for a fixed shape, since each new one costs it minutes of building.

    With the `ranges` of its activations, the graph runs in 8 bits on a processor that is made for it.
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
    graph = _OpenVinoGraph(path, threads, ranges if ranges and _has_vnni() else None)
    return Runtime(graph.run, f"cpu (OpenVINO, {graph.precision})")


def activation_ranges(path: Path, scope: str, batches: Iterable[np.ndarray]) -> Ranges:
    """Of the convolutions whose names start with `scope`. Empty where there is no OpenVINO."""
    if not _ON_X86:
        return {}
    core = _openvino_core()
    return measure_ranges(core, core.read_model(path.read_bytes()), scope, batches)


def _has_vnni() -> bool:
    """Without these instructions, sums of 8-bit products saturate."""
    return sys.platform == "linux" and "vnni" in Path("/proc/cpuinfo").read_text()


def _has_gpu_build() -> bool:
    """Found without importing ONNX Runtime, which would slow every start on a CPU."""
    package = find_spec("onnxruntime")
    return bool(package and any(Path(str(package.origin)).parent.glob("capi/*providers_cuda*")))


def _openvino_core() -> Any:
    # Importing OpenVINO's converter, which `import openvino` tries to do, sends a telemetry event.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    # Its CPU plugin gives the thread a signal stack so small that, with AMX's registers on it, a
    # handler overflows it and Ctrl-C ends in a segmentation fault. So the earlier one is put back.
    sigaltstack, earlier = ctypes.CDLL(None).sigaltstack, (ctypes.c_size_t * 3)()
    sigaltstack(None, earlier)
    core = openvino.Core()
    core.get_property("CPU", "FULL_DEVICE_NAME")  # Loads the plugin.
    sigaltstack(earlier, None)
    return core


def _return_freed_memory() -> None:
    """Compiling leaves tens of megabytes free in the heap, which glibc would keep."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class _OpenVinoGraph:
    """A picture size that keeps coming gets a copy compiled for it alone, in the background.

    Changing size takes the general one about as long as a small picture does. A copy costs some
    150 such changes and the memory of the weights, so a large model gets none.
    """

    _AFTER_CHANGES, _MOST_COPIES, _MOST_VALUES, _MOST_BYTES = 25, 5, 3_000_000, 20_000_000
    # Snippets add in another order for a fixed size, and 8-bit rounding makes much of the last bit.
    _FOR_INTEGERS = (("INFERENCE_PRECISION_HINT", "f32"), ("SNIPPETS_MODE", "DISABLE"))

    def __init__(self, path: Path, threads: int, ranges: Ranges | None) -> None:
        self._core = _openvino_core()
        self._options: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
        }
        try:
            self._graph = self._core.read_model(path.read_bytes())
            if ranges:
                quantise(self._graph, ranges)
                self._options.update(self._FOR_INTEGERS)
            compiled = self._core.compile_model(self._graph, "CPU", self._options)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"OpenVINO cannot run {path}: {cause}") from error
        hint = compiled.get_property("INFERENCE_PRECISION_HINT")
        self.precision = "int8" if ranges else hint.get_type_name()
        self._general = compiled.create_infer_request()
        self._copies: dict[tuple[int, ...], Any] = {}
        self._changes: Counter[tuple[int, ...]] = Counter()
        self._general_shape: tuple[int, ...] = ()
        self._compiler = ThreadPoolExecutor(1)
        any_size = len(shape := self._graph.input().partial_shape) == 4 and shape[2].is_dynamic
        self._gets_copies = any_size and path.stat().st_size < self._MOST_BYTES
        _return_freed_memory()

    def run(self, batch: np.ndarray) -> np.ndarray:
        shape = batch.shape
        has_room = self._gets_copies and len(self._copies) < self._MOST_COPIES
        if has_room and shape != self._general_shape and shape not in self._copies:
            self._general_shape = shape
            self._changes[shape] += 1
            if self._changes[shape] == self._AFTER_CHANGES and batch.size < self._MOST_VALUES:
                self._copies[shape] = self._general
                self._compiler.submit(self._compile_for, shape)
        request = self._copies.get(shape, self._general)
        return request.infer([np.ascontiguousarray(batch)], share_inputs=True)[0]

    def _compile_for(self, shape: tuple[int, ...]) -> None:
        fixed = self._graph.clone()
        fixed.reshape(list(shape))
        compiled = self._core.compile_model(fixed, "CPU", self._options)
        self._copies[shape] = compiled.create_infer_request()
        _return_freed_memory()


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
