"""Runs an ONNX graph on an x86 processor, with OpenVINO."""

import ctypes
import hashlib
import platform
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.inference import cache, quantising

Shape = tuple[int, ...]

_CHANGES_BEFORE_COPY = 25
"""An input size gets its own compiled copy after the graph has been switched to it this many times."""
_MOST_COPIES, _MOST_COPY_VALUES, _MOST_COPY_BYTES = 5, 3_000_000, 20_000_000
"""A copy holds the weights and activations again, so a large picture or model file gets none."""
_FOR_INTEGERS = {"INFERENCE_PRECISION_HINT": "f32", "SNIPPETS_MODE": "DISABLE"}
"""The options for 8-bit graphs.

Snippets are off because they sum in another order for a fixed size, and rounding to 8 bits would
magnify that difference.
"""

_FIRST_USE = Lock()


def new_core() -> Any:
    # Importing OpenVINO's converter, which `import openvino` tries to do, sends a telemetry event.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    # OpenVINO builds its table of NumPy types on first use. It releases the GIL while it holds that
    # table's C++ lock, so two threads that run their first inference together would deadlock.
    with _FIRST_USE:
        openvino.Type.u8.to_dtype()

    # Its CPU plugin gives the thread a signal stack so small that, with AMX's registers on it, a
    # handler overflows it and Ctrl-C ends in a segmentation fault. So the earlier one is put back.
    sigaltstack, earlier = ctypes.CDLL(None).sigaltstack, (ctypes.c_size_t * 3)()
    sigaltstack(None, earlier)
    core = openvino.Core()
    core.get_property("CPU", "FULL_DEVICE_NAME")  # Loads the plugin.
    sigaltstack(earlier, None)
    return core


@dataclass(eq=False)
class _Instance:
    """One compiled graph, which runs one input at a time."""

    request: Any
    shape: Shape = ()
    """The input shape that it is prepared for."""
    users: int = 0
    """The threads that are running it, or waiting to."""
    lock: Lock = field(default_factory=Lock)


class CpuGraph:
    """Up to `callers` threads run it at once, and each run uses `threads`.

    Preparing for another picture size takes about as long as a small picture does. So a size that
    keeps coming gets a copy that is compiled for it alone, in the background.
    """

    def __init__(
        self, path: Path, threads: int, callers: int, ranges: quantising.Ranges | None
    ) -> None:
        self._core, self._onnx, self._ranges = new_core(), path.read_bytes(), ranges
        self._options: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
        }
        if ranges:
            self._options |= _FOR_INTEGERS
        self._fingerprint = self._fingerprint_of(self._onnx)
        try:
            compiled = [self._compiled() for _ in range(callers)]
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise InputError(f"OpenVINO cannot run {path}: {cause}") from error
        hint = compiled[0].get_property("INFERENCE_PRECISION_HINT")
        self.precision = "int8" if ranges else hint.get_type_name()
        self._general = [_Instance(each.create_infer_request()) for each in compiled]
        self._copies: dict[Shape, _Instance] = {}
        self._lock, self._compiler = Lock(), ThreadPoolExecutor(1)
        self._changes: Counter[Shape] = Counter()
        any_size = len(shape := compiled[0].input().partial_shape) == 4 and shape[2].is_dynamic
        self._copies_left = _MOST_COPIES if any_size and len(self._onnx) < _MOST_COPY_BYTES else 0
        if not self._copies_left:
            self._onnx = b""
        _return_freed_memory()

    def run(self, batch: np.ndarray) -> np.ndarray:
        with self._lock:
            instance = self._best_for(batch.shape)
            if instance.shape != batch.shape:
                self._count_change(batch)
            instance.shape, instance.users = batch.shape, instance.users + 1
        try:
            with instance.lock:
                return instance.request.infer([np.ascontiguousarray(batch)], share_inputs=True)[0]
        finally:
            with self._lock:
                instance.users -= 1

    def _best_for(self, shape: Shape) -> _Instance:
        able = [each for each in (self._copies.get(shape), *self._general) if each]
        return min(able, key=lambda each: (each.users, each.shape != shape))

    def _count_change(self, batch: np.ndarray) -> None:
        if self._copies_left and batch.size < _MOST_COPY_VALUES:
            self._changes[batch.shape] += 1
            if self._changes[batch.shape] == _CHANGES_BEFORE_COPY:
                self._copies_left -= 1
                self._compiler.submit(self._add_copy, batch.shape)

    def _add_copy(self, shape: Shape) -> None:
        """Also renews the general instances, which keep about 12 MB for each size they have met."""
        self._copies[shape] = _Instance(self._compiled(shape).create_infer_request(), shape)
        for index in range(len(self._general)):
            self._general[index] = _Instance(self._compiled().create_infer_request())
            _return_freed_memory()

    def _compiled(self, shape: Shape = ()) -> Any:
        """Compiles the graph, or reads it from the cache. With a `shape`, it takes only that shape."""
        key = "-".join([self._fingerprint, *map(str, shape)])
        if blob := cache.read_entry(key):
            return self._core.import_model(blob, "CPU", self._options)
        graph = self._core.read_model(self._onnx)
        if self._ranges:
            quantising.quantise(graph, self._ranges)
        if shape:
            graph.reshape(list(shape))
        compiled = self._core.compile_model(graph, "CPU", self._options)
        cache.write_entry(key, compiled.export_model().getvalue())
        return compiled

    def _fingerprint_of(self, onnx: bytes) -> str:
        """A hash of all that the compiled graph depends on. The ranges are part of the file."""
        traits = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
        processor = [self._core.get_property("CPU", trait) for trait in traits]
        build = self._core.get_versions("CPU")["CPU"].build_number
        digest = hashlib.sha256(onnx)
        digest.update(repr((build, processor, self._options)).encode())
        digest.update(Path(quantising.__file__).read_bytes())
        return digest.hexdigest()[:32]


def _return_freed_memory() -> None:
    """Compiling leaves tens of megabytes free in the heap, which glibc would keep."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
