"""What every camera network shares: Ultralytics' head, mixed precision and the exported graph."""

from copy import deepcopy
from typing import Any

import torch
from torch import nn
from ultralytics.nn.tasks import DetectionModel

from seadet_ros.training.precision import mixed_precision


class Detector(DetectionModel):
    """Ultralytics mixes precisions only on a GPU. This does so on a CPU too."""

    byte_divisor = 255
    """Of the first layer's weights, when it is made to take bytes."""

    def _predict_once(self, images: torch.Tensor, *_: object, **__: object) -> Any:
        if not self.training:
            return super()._predict_once(images)
        with mixed_precision(images.device):
            raw = super()._predict_once(images.contiguous(memory_format=torch.channels_last))
        feats = [level.detach() for level in raw["feats"]]
        return {"boxes": raw["boxes"].float(), "scores": raw["scores"].float(), "feats": feats}

    def take_bytes(self) -> None:
        """Change the first layer to take BGR from 0 to 255, in place of RGB from 0 to 1."""
        first = self.model[0].conv
        first.weight.data = first.weight.data.flip(1) / self.byte_divisor


class Exported(nn.Module):
    """8-bit BGR (1, H, W, 3) to (4 + classes, anchors): distances in strides, then logits.

    Boxes are decoded outside the graph: bfloat16 cannot hold a 1080p frame's coordinates.
    """

    def __init__(self, detector: Detector) -> None:
        super().__init__()
        self.detector = deepcopy(detector).float().eval().fuse(verbose=False)
        self.detector.take_bytes()

    def forward(self, bgr: torch.Tensor) -> torch.Tensor:
        raw = self.detector(bgr.permute(0, 3, 1, 2).float())[1]
        return torch.cat([self.detector.model[-1].dfl(raw["boxes"]), raw["scores"]], 1)[0]
