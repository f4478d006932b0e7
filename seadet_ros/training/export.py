"""Writes a trained network as a model file."""

import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxslim
import torch
from torch import nn

from seadet_ros.inference.models import save_model


def export(
    network: nn.Module,
    example: torch.Tensor,
    free_axes: dict[int, str],
    card: dict[str, Any],
    output: Path,
    halve: bool = False,
    measure: Callable[[Path], dict[str, Any]] = lambda _: {},
    in_bytes: bool = False,
) -> None:
    """`free_axes` names the axes of the input whose length may differ from the example's.

    With `halve`, weights are stored in float16, as Ultralytics' checkpoints hold them. `measure`
    gives further entries for the card, from the finished graph. With `in_bytes`, the weights of
    matrix products are stored in 8 bits.
    """
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        graph = Path(scratch, "graph.onnx")
        torch.onnx.export(
            network.cpu().float().eval(),
            (example,),
            str(graph),
            input_names=["input"],
            output_names=["output"],
            dynamic_axes={"input": free_axes},
            opset_version=17,
            dynamo=False,
        )
        slim = onnxslim.slim(onnx.load(graph))
        if in_bytes:
            _round_weights(slim.graph)
        if halve:
            _halve_weights(slim.graph)
        onnx.save(slim, graph)
        save_model(graph, card | measure(graph), output)


def _round_weights(graph: onnx.GraphProto) -> None:
    """Stores the matrices in 8 bits, with a scale for each column."""
    matrices = {node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for tensor in [each for each in graph.initializer if each.name in matrices]:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        steps = np.abs(values).max(axis=0).clip(min=1e-12) / np.float32(127)
        parts = [f"{name}.bytes", f"{name}.steps"]
        whole = np.round(values / steps).astype(np.int8)
        tensor.CopyFrom(onnx.numpy_helper.from_array(whole, parts[0]))
        graph.initializer.append(onnx.numpy_helper.from_array(steps, parts[1]))
        graph.node.insert(0, onnx.helper.make_node("DequantizeLinear", parts, [name], axis=1))


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Stores each large tensor in float16. It is cast back when the graph is compiled."""
    for tensor in graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        large = values.ndim > 1 and values.size > 1000
        if values.dtype == np.float32 and large and np.abs(values).max() < 6e4:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
