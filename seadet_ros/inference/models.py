"""Model files: one ONNX graph, with a card in its metadata, run with no torch."""

import ast
import json
import subprocess
import sys
import zlib
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.inference.runtimes import Runtime, open_runtime
from seadet_ros.outputs import staged
from seadet_ros.resources import cache_folder, shipped_or_path

CARD_KEY, _CHECKSUM_KEY = "seadet", "seadet_crc32"
FORMAT = 1
_INPUT_TYPES = {1: "float32", 2: "uint8", 3: "int8", 10: "float16", 11: "float64"}
"""The keys are the numbers that ONNX's TensorProto gives these types."""
SECOND_LOOK = "second look"
"""The kind of model that a camera model's card may name, to check its boxes."""


class Model:
    """A shipped model by name, or a user's by path. `kind` is "radar", "camera" or SECOND_LOOK."""

    def __init__(
        self, name: str, kind: str, threads: int = 2, device: str = "auto", int8: bool = True
    ) -> None:
        from google.protobuf.message import DecodeError  # A scanning radar alone needs no model.

        self.path = shipped_or_path(name, "models", ".onnx", "model")
        if kind == "camera" and self.path.suffix.lower() == ".pt":
            self.path = _converted(self.path)
        try:
            graph = _onnx_schema().ModelProto.FromString(self.path.read_bytes())
            given = graph.graph.input[0].type.tensor_type
            metadata = {each.key: each.value for each in graph.metadata_props}
            stored = metadata.get(_CHECKSUM_KEY)
            if stored is not None and stored != _checksum(graph, metadata[CARD_KEY]):
                raise InputError(f"{name} is damaged or edited: its checksum is wrong")
            self.card = _read_card(name, metadata)
            self.dtype = np.dtype(_INPUT_TYPES[given.elem_type])
        except InputError:
            raise
        except (DecodeError, LookupError, ValueError, AttributeError) as error:
            raise InputError(f"{name} is not a whole ONNX file") from error
        if self.card["kind"] != kind:
            raise InputError(f"{name} is a {self.card['kind']} model, not a {kind} model")
        self.shape = [axis.dim_value for axis in given.shape.dim]
        """The input's shape. An axis of any length has 0."""
        self.threads, self.callers, self._device = threads, 1, device
        self._opening = Lock()
        self._runtime: Runtime | None = None
        self._ranges = self.card.get("ranges") if int8 else None

    def run(self, batch: np.ndarray) -> np.ndarray:
        return self.runtime.run(batch)

    @property
    def runtime(self) -> Runtime:
        """Compiled on first use, for as many `callers` and `threads` as are set by then."""
        with self._opening:
            self._runtime = self._runtime or open_runtime(
                self.path, self.threads, self._device, all(self.shape), self._ranges, self.callers
            )
            return self._runtime


def save_model(graph: Path, card: dict[str, Any], output: Path) -> None:
    """Write the ONNX file `graph` to `output` with this card."""
    import onnx

    model = onnx.load(graph)
    text = json.dumps({**card, "format": FORMAT})
    onnx.helper.set_model_props(model, {CARD_KEY: text, _CHECKSUM_KEY: _checksum(model, text)})
    with staged(output) as path:
        onnx.save(model, path, format="protobuf")


@cache
def _onnx_schema() -> Any:
    """Imports only the protobuf classes of onnx. The rest of the package takes 0.4 s to import."""
    package: Any = find_spec("onnx")
    spec: Any = PathFinder.find_spec("onnx.onnx_ml_pb2", package.submodule_search_locations)
    spec.loader.exec_module(schema := module_from_spec(spec))
    return schema


def _checksum(model: Any, card_text: str) -> str:
    """Covers the card and the weights, where damage would give wrong answers and no error."""
    checksum = zlib.crc32(card_text.encode())
    for tensor in model.graph.initializer:
        checksum = zlib.crc32(tensor.raw_data, checksum)
    return str(checksum)


def _read_card(name: str, metadata: dict[str, str]) -> dict[str, Any]:
    if CARD_KEY in metadata:
        card = json.loads(metadata[CARD_KEY])
        if card["format"] > FORMAT:
            raise InputError(f"{name} is in model format {card['format']}: upgrade seadet_ros")
        return card
    if not {"names", "imgsz", "stride"} <= metadata.keys():
        raise InputError(
            f"{name} has no model card: make it with a seadet train command or Ultralytics' export"
        )
    return _ultralytics_card(name, metadata)


def _ultralytics_card(name: str, metadata: dict[str, str]) -> dict[str, Any]:
    """Ultralytics writes each value as Python prints it."""
    task = metadata.get("task", "detect")
    is_rtdetr = "rtdetr" in (metadata.get("head", "") + metadata.get("description", "")).lower()
    if task != "detect" or is_rtdetr:
        kind = "an RT-DETR" if task == "detect" else f"a '{task:.20}'"
        raise InputError(f"{name} is {kind} model: only YOLO models that detect boxes will do")
    try:
        names, size, stride = (
            ast.literal_eval(metadata[key]) for key in ("names", "imgsz", "stride")
        )
        return {
            "kind": "camera",
            "classes": [str(names[index]) for index in range(len(names))],
            "whole_px": max(size),
            "ultralytics": {"stride": stride},
        }
    except (ValueError, SyntaxError, TypeError, KeyError) as error:
        raise InputError(f"{name} has damaged metadata: export it again") from error


def _converted(checkpoint: Path) -> Path:
    """A .pt file as ONNX. It is exported once, by another process, so that no node holds torch."""
    graph = cache_folder("exported", checkpoint) / "model.onnx"
    if not graph.exists():
        command = [
            sys.executable,
            "-m",
            "seadet_ros.training.converting",
            str(checkpoint),
            str(graph),
        ]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise InputError(f"{checkpoint} could not be exported to ONNX: {cause:.300}")
    return graph
