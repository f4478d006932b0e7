"""Trains the second look. Its backbone sees each picture once, and its head learns from the cache."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from seadet_ros.camera.boxes import Box
from seadet_ros.camera.second_look import PATCH_PX
from seadet_ros.inference.models import SECOND_LOOK, Model
from seadet_ros.recordings.labelled import LabelledSet
from seadet_ros.training.cropping import Example
from seadet_ros.training.export import export
from seadet_ros.training.precision import mixed_precision, tune_for_cpu
from seadet_ros.training.second_examples import SecondExamples
from seadet_ros.training.second_network import FEATURE_STEP, Backbone, Head
from seadet_ros.training.second_targets import loss, targets

_RATE, _DECAY, _WARM_UP_SHARE = 3e-3, 0.1, 0.08


class Mix(NamedTuple):
    """A count for each kind of picture."""

    scenes: int
    near_objects: int
    close_ups: int


_BATCH = Mix(6, 3, 20)
Cache = list[tuple[np.ndarray, np.ndarray]]
"""The features and targets of pictures of one size."""


class _Whole(nn.Module):
    def __init__(self, backbone: Backbone, head: Head) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head

    def forward(self, picture: Tensor) -> Tensor:
        return self.head(self.backbone(picture) * FEATURE_STEP)


def train_second_look(
    data: LabelledSet,
    backbone: Backbone,
    propose: Callable[[np.ndarray], list[Box]],
    counts: Mix,
    steps: int,
    output: Path,
) -> None:
    """`propose` gives the fast network's candidates. The cache takes 1.4 kB a patch, in memory."""
    rng, examples = np.random.default_rng(0), SecondExamples(data.splits["train"], data.names)
    _export(backbone, {"kind": SECOND_LOOK}, output)
    run, classes = Model(str(output), SECOND_LOOK).run, len(data.names)

    def cached(source: Iterator[Example], count: int) -> Cache:
        return [
            (run(each.pixels[None])[0].round().astype(np.int8), targets(each, classes))
            for each in islice(source, count)
        ]

    sources = examples.scenes(rng), examples.near_objects(rng), examples.close_ups(rng, propose)
    head = _fit_head(list(map(cached, sources, counts)), classes, steps)
    export_second_look(backbone, head, data.names, output)


def _fit_head(caches: list[Cache], classes: int, steps: int) -> Head:
    torch.manual_seed(0)
    rng, head = np.random.default_rng(0), Head(caches[0][0][0].shape[-1], classes)
    optimiser = torch.optim.AdamW(tune_for_cpu(head).parameters(), weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _RATE, steps, pct_start=_WARM_UP_SHARE
    )
    for _ in range(steps):
        for cache, count in zip(caches, _BATCH, strict=True):
            batch = (cache[row] for row in rng.integers(len(cache), size=count))
            features, wanted = (
                torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True)
            )
            with mixed_precision(features.device):
                output = head(features * FEATURE_STEP)
            loss(output, wanted).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return head.eval()


def export_second_look(backbone: Backbone, head: Head, names: Sequence[str], output: Path) -> None:
    _export(_Whole(backbone, head), {"kind": SECOND_LOOK, "classes": list(names)}, output)


def _export(network: nn.Module, card: dict[str, object], output: Path) -> None:
    example = torch.zeros(1, 5 * PATCH_PX, 8 * PATCH_PX, 3, dtype=torch.uint8)
    export(network, example, {1: "height", 2: "width"}, card, output, halve=True, in_bytes=True)
