"""Model files: one ONNX graph, with a JSON card in its metadata, run with no torch."""

import json
import os
import platform
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from seadet_ros.errors import InputError
from seadet_ros.outputs import staged
from seadet_ros.resources import shipped_or_path

CARD_KEY = "seadet"
FORMAT = 1

Runner = Callable[[np.ndarray], np.ndarray]


class Model:
    """A shipped model by name, or a user's by path. `kind` is "radar" or "camera"."""

    def __init__(self, name: str, kind: str, threads: int = 2) -> None:
        self.path = shipped_or_path(name, "models", ".onnx", "model")
        self.card = _read_card(self.path)
        if self.card["kind"] != kind:
            raise InputError(f"{name} is a {self.card['kind']} model, not a {kind} model")
        self._threads = threads

    def run(self, batch: np.ndarray) -> np.ndarray:
        """The graph's one output. It is compiled on first use."""
        return self._runner(batch)

    @cached_property
    def _runner(self) -> Runner:
        on_x86 = platform.machine().lower() in ("x86_64", "amd64")
        return (openvino_runner if on_x86 else onnxruntime_runner)(self.path, self._threads)


def save_model(graph: Path, card: dict[str, Any], output: Path) -> None:
    """Write the ONNX file `graph` to `output` with this card."""
    model = onnx.load(graph)
    onnx.helper.set_model_props(model, {CARD_KEY: json.dumps({**card, "format": FORMAT})})
    with staged(output) as path:
        onnx.save(model, path, format="protobuf")


def _read_card(path: Path) -> dict[str, Any]:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
        card = json.loads({entry.key: entry.value for entry in model.metadata_props}[CARD_KEY])
    except (DecodeError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is not a whole ONNX file") from error
    except KeyError as error:
        raise InputError(
            f"{path} has no model card: make it with a seadet train command"
        ) from error
    if card["format"] > FORMAT:
        raise InputError(f"{path} is in model format {card['format']}: upgrade seadet_ros")
    return card


def openvino_runner(path: Path, threads: int) -> Runner:
    # Importing OpenVINO's converter, which `import openvino` tries to do, sends a telemetry event.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    options = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    request = openvino.Core().compile_model(str(path), "CPU", options).create_infer_request()
    return lambda batch: request.infer([np.ascontiguousarray(batch)], share_inputs=True)[0]


def onnxruntime_runner(path: Path, threads: int) -> Runner:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    wanted = ("CUDAExecutionProvider", "CPUExecutionProvider")
    providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
    session = onnxruntime.InferenceSession(str(path), options, providers)
    name = session.get_inputs()[0].name
    return lambda batch: session.run(None, {name: batch})[0]
