"""Turns a camera model file back into a network that can be trained further.

Export folds each batch norm into its convolution. This parts them again, so that the network gives
the outputs of the file, and its norms hold the statistics of the pictures that it will now learn.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import onnx
import torch
from torch import nn
from ultralytics.nn.modules import RepConv

from seadet_ros.training.yolo import Detector

_Layer = tuple[torch.Tensor, torch.Tensor | None]
"""A convolution's weight and bias."""


def unfold(path: Path, network: Detector, rows: Sequence[int | None], sample: torch.Tensor) -> None:
    """Load the file into `network`, which is of the same design.

    `rows` gives each of the network's classes its number in the file, or None if it is new.
    `sample` is a batch of pictures, as the network takes them.
    """
    layers = _read_layers(path)
    first, bias = layers["model.0.conv"]
    layers["model.0.conv"] = first.flip(1) * network.byte_divisor, bias
    scoring = {branch[-1] for branch in network.model[-1].cv3}
    hooks = []
    with torch.no_grad():
        for name, (weight, bias) in layers.items():
            conv, norm = _unfolded_parts(network, name)
            if conv in scoring and bias is not None:
                for row, known in enumerate(rows):
                    if known is not None:
                        conv.weight[row], conv.bias[row] = weight[known], bias[known]
            elif norm is None:
                conv.weight.copy_(weight)
                if bias is not None:
                    conv.bias.copy_(bias)
            else:
                # A filter's length sets how fast it learns, and the norm takes it out again.
                length = weight.flatten(1).norm(dim=1).clamp(min=1e-4)
                conv.weight.copy_(weight / length.view(-1, 1, 1, 1))
                hooks.append(norm.register_forward_pre_hook(partial(_restore, length, bias)))
        network.eval()(sample)
    for hook in hooks:
        hook.remove()


def _read_layers(path: Path) -> dict[str, _Layer]:
    """By the names of the network's modules, which the exporter keeps in the names of its nodes."""
    graph = onnx.load(path).graph
    values = {
        tensor.name.removesuffix(".half"): torch.tensor(onnx.numpy_helper.to_array(tensor)).float()
        for tensor in graph.initializer
    }
    layers = {}
    for node in graph.node:
        scopes = node.name.split("/")[1:-1]
        if node.op_type == "Conv" and scopes[0] == "detector":
            # A member of a list repeats the list's name: stages.0/stages.0.1/conv.
            pairs = zip(scopes[1:], [*scopes[2:], ""], strict=True)
            name = ".".join(outer for outer, inner in pairs if not inner.startswith(f"{outer}."))
            weight, *bias = (values[each] for each in node.input[1:])
            layers[name] = weight, bias[0] if bias else None
    return layers


def _unfolded_parts(network: Detector, name: str) -> tuple[nn.Conv2d, nn.BatchNorm2d | None]:
    """A layer's convolution and norm. A RepVGG unit uses its 3x3 branch, and the others are zeroed."""
    owner_name, _, own_name = name.rpartition(".")
    owner = network.get_submodule(owner_name)
    if isinstance(owner, RepConv):
        for norm in filter(None, (owner.conv2.bn, owner.bn)):
            norm.weight.zero_()
            norm.bias.zero_()
        owner = owner.conv1
    norms = (each for each in owner.children() if isinstance(each, nn.BatchNorm2d))
    return owner.get_submodule(own_name), next(norms, None)


def _restore(
    gain: torch.Tensor, bias: torch.Tensor, norm: nn.BatchNorm2d, given: tuple[torch.Tensor]
) -> None:
    """Sets the norm to the statistics of its input, and so that it gives `gain * input + bias`."""
    variance, mean = torch.var_mean(given[0], (0, 2, 3))
    norm.running_mean.copy_(mean)
    norm.running_var.copy_(variance)
    norm.weight.copy_(gain * (variance + norm.eps).sqrt())
    norm.bias.copy_(bias + gain * mean)
