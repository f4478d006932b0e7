"""Averages the weights of a model and of the one that it started from.

Training further forgets some of what the first model knew. The mean of the two keeps much of both,
and costs no more to run than either.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx

from seadet_ros.errors import InputError
from seadet_ros.inference.models import Model, save_model
from seadet_ros.inference.runtimes import activation_ranges


def blend(model: Model, start: Model, crops: Sequence[np.ndarray], output: Path) -> None:
    """The ranges for running in 8 bits are measured again, on `crops`."""
    graph = onnx.load(model.path)
    ours, theirs = _weights(graph), _weights(onnx.load(start.path))
    if ours.keys() != theirs.keys() or model.card["classes"] != start.card["classes"]:
        raise InputError(f"{model.path} and {start.path} differ in design or in classes")
    for key, tensor in ours.items():
        first, second = map(onnx.numpy_helper.to_array, (tensor, theirs[key]))
        mean = (first.astype(np.float32) + second) / 2
        tensor.CopyFrom(onnx.numpy_helper.from_array(mean.astype(first.dtype), tensor.name))
    with tempfile.TemporaryDirectory() as scratch:
        onnx.save(graph, path := Path(scratch, "graph.onnx"))
        ranges = activation_ranges(path, "/detector/", (crop[None] for crop in crops))
        origin = model.card["origin"] | {"averaged_with_start": True}
        save_model(path, model.card | {"ranges": ranges, "origin": origin}, output)


def _weights(model: onnx.ModelProto) -> dict[tuple[str, int], onnx.TensorProto]:
    """The weights by convolution and input index, since tensors are renumbered at each export."""
    tensors = {tensor.name.removesuffix(".half"): tensor for tensor in model.graph.initializer}
    return {
        (node.name, index): tensors[name]
        for node in model.graph.node
        if node.op_type == "Conv"
        for index, name in enumerate(node.input[1:])
    }
