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
) -> None:
    """`free_axes` names the axes of the input whose length may differ from the example's.

    With `halve`, weights are stored in float16, as Ultralytics' checkpoints hold them. `measure`
    gives further entries for the card, from the finished graph.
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
        if halve:
            _halve_weights(slim.graph)
        onnx.save(slim, graph)
        save_model(graph, card | measure(graph), output)


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Each large tensor is cast back as the graph is compiled, so it runs as before."""
    for tensor in graph.initializer:
        values, name = onnx.numpy_helper.to_array(tensor), tensor.name
        if values.dtype == np.float32 and values.size > 1000 and np.abs(values).max() < 6e4:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, cast)
