"""Runs a network's convolutions on 8-bit integers, in OpenVINO.

A model file stays in floating point. Its card holds the peak and mean of every channel that enters
a convolution, and the integer graph is made from those as the file is loaded.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

Ranges = dict[str, dict[str, Any]]
"""By tensor: whether it is `signed`, and each channel's `peak` and `mean`."""

_KINDS = ("Convolution", "GroupConvolution")
_FAINTEST_SHARE = 0.01
"""No channel's peak is taken to be less than this share of the highest."""


def measure_ranges(core: Any, graph: Any, scope: str, batches: Iterable[np.ndarray]) -> Ranges:
    """Measures the inputs of the convolutions whose names start with `scope`, over these batches."""
    tensors = {
        conv.input_value(0).get_any_name(): conv.input_value(0)
        for conv in _convolutions(graph)
        if conv.get_friendly_name().startswith(scope)
    }
    graph.add_outputs(list(tensors.values()))
    compiled = core.compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    seen: dict[str, list[Any]] = {name: [] for name in tensors}
    for outputs in map(compiled, batches):
        for name, rows in seen.items():
            rows.append([each(outputs[name], axis=(0, 2, 3)) for each in (np.min, np.max, np.mean)])
    return {
        name: {
            "signed": bool(table[:, 0].min() < 0),
            "peak": _rounded(np.abs(table[:, :2]).max(axis=(0, 1))),
            "mean": _rounded(table[:, 2].mean(axis=0)),
        }
        for name, table in zip(seen, map(np.array, seen.values()), strict=True)
    }


def quantise(graph: Any, ranges: Ranges) -> None:
    """Each channel gets its own step, which is folded into the weights that take it."""
    from openvino import opset13 as ops
    from openvino.passes import ConstantFolding

    ConstantFolding().run_on_model(graph)
    rounded: dict[str, tuple[Any, np.ndarray]] = {}
    for conv in _convolutions(graph):
        given, depthwise = conv.input_value(0), conv.get_type_name() == "GroupConvolution"
        if (name := next(iter(given.get_names() & ranges.keys()), None)) is None:
            continue
        if name not in rounded:
            least, most = np.array((-128, 127) if ranges[name]["signed"] else (0, 255), "f4")
            alone = depthwise and len(given.get_target_inputs()) == 1
            steps = _peaks(np.array(ranges[name]["peak"], "f4"), alone) / most
            span = (end * steps.reshape(1, -1, 1, 1) for end in (least, most))
            rounded[name] = ops.fake_quantize(given, *span, least, most, 256), steps
        whole, steps = rounded[name]
        by_input = (-1, 1, 1, 1, 1) if depthwise else (1, -1, 1, 1)
        weights = conv.input_value(1).get_node().get_data() * steps.reshape(by_input)
        within = tuple(range(1, weights.ndim))
        peaks = np.abs(weights).max(within, keepdims=True).clip(min=1e-12)
        near = np.round(weights / peaks * 127) * peaks / 127
        conv.set_arguments([whole, ops.fake_quantize(near, -peaks, peaks, -peaks, peaks, 255)])

        # Bias correction: add back what rounding the weights took from the mean output.
        means = np.array(ranges[name]["mean"], "f4") / steps
        lost = ((weights - near) * means.reshape(by_input)).sum(within).reshape(1, -1, 1, 1)
        takers = conv.output(0).get_target_inputs()
        restored = ops.add(conv, lost).output(0)
        for taker in takers:
            taker.replace_source_output(restored)


def _convolutions(graph: Any) -> list[Any]:
    return [node for node in graph.get_ordered_ops() if node.get_type_name() in _KINDS]


def _peaks(peaks: np.ndarray, alone: bool) -> np.ndarray:
    """The peak by which each channel is scaled.

    A finer step for a faint channel makes its weights coarser. So a channel gets its own peak only
    if it has a filter to itself, and otherwise the geometric mean of that and the highest.
    """
    highest = peaks.max(initial=1e-6)
    return highest * (peaks / highest).clip(min=_FAINTEST_SHARE) ** (1 if alone else 0.5)


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values]
