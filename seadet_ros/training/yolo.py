"""What every camera network shares: Ultralytics' head, mixed precision and the exported graph."""

from copy import deepcopy
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from ultralytics.nn.tasks import DetectionModel

from seadet_ros.training.distilling import CELL_PX, FeatureHead
from seadet_ros.training.precision import mixed_precision

_FEATURE_GAIN = 6.0
"""Gives the backbone about half as much gradient from the teacher's features as from the boxes."""
_IGNORED_LOGIT = -30.0


class Detector(DetectionModel):
    """Ultralytics mixes precisions only on a GPU. This does so on a CPU too."""

    byte_divisor = 255
    """`take_bytes` divides the first layer's weights by this."""

    def _predict_once(self, images: torch.Tensor, *_: object, **__: object) -> Any:
        if not self.training:
            return super()._predict_once(images)
        with mixed_precision(images.device):
            raw = super()._predict_once(images.contiguous(memory_format=torch.channels_last))
        return raw | {"boxes": raw["boxes"].float(), "scores": raw["scores"].float()}

    def add_feature_head(self) -> None:
        """For batches that hold a teacher's `features`."""
        branch = self.model[-1].cv2[self._feature_level]
        first = next(layer for layer in branch.modules() if isinstance(layer, nn.Conv2d))
        self.feature_head = FeatureHead(first.in_channels)

    @property
    def _feature_level(self) -> int:
        return self.stride.tolist().index(CELL_PX)

    def loss(self, batch: dict[str, Any], preds: Any = None) -> tuple[torch.Tensor, Any]:
        """Ultralytics' loss, less the scores in `unlabelled` cells, plus that of the `features`."""
        preds = self(batch["img"]) if preds is None else preds
        raw = preds[1] if isinstance(preds, tuple) else preds
        if "unlabelled" in batch:
            cells = batch["unlabelled"].float()
            levels = (
                functional.interpolate(cells, level.shape[2:], mode="nearest-exact").flatten(2)
                for level in raw["feats"]
            )
            unlabelled = torch.cat(list(levels), 2).bool()
            raw = raw | {"scores": raw["scores"].masked_fill(unlabelled, _IGNORED_LOGIT)}
        total, parts = super().loss(batch, raw)
        if "features" not in batch:
            return total, parts
        distance = self.feature_head.loss(raw["feats"][self._feature_level], batch["features"])
        return total.sum() + _FEATURE_GAIN * len(batch["img"]) * distance, parts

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
        self.detector.feature_head = None

    def forward(self, bgr: torch.Tensor) -> torch.Tensor:
        raw = self.detector(bgr.permute(0, 3, 1, 2).float())[1]
        return torch.cat([self.detector.model[-1].dfl(raw["boxes"]), raw["scores"]], 1)[0]
