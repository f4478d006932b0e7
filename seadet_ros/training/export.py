"""Writes a trained network as a model file."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import onnx
import onnxslim
import torch
from torch import nn

from seadet_ros.inference import save_model


def export(
    network: nn.Module,
    example: torch.Tensor,
    free_axes: dict[int, str],
    card: dict[str, Any],
    output: Path,
) -> None:
    """`free_axes` names the axes of the input whose length may differ from the example's."""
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
        onnx.save(onnxslim.slim(onnx.load(graph)), graph)
        save_model(graph, card, output)
