"""The default detector: MobileNetV3, a light top-down neck, and Ultralytics' head and loss."""

import timm
import torch
from torch import nn
from torch.nn import functional
from ultralytics.nn.modules import Conv, Detect, DWConv
from ultralytics.nn.tasks import BaseModel, DetectionModel
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.tal import TaskAlignedAssigner

from seadet_ros.training.precision import mixed_precision, tune_for_cpu

BACKBONE = "mobilenetv3_large_100.ra_in1k"
STRIDES = (4, 8, 16, 32)
_BACKBONE_WIDTHS = (24, 40, 112, 160)
_NECK_WIDTHS = (32, 48, 96, 96)


class Stem(nn.Module):
    """The backbone down to stride 4. It stays frozen: its large maps are the dearest to train."""

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        config = backbone.pretrained_cfg
        self.register_buffer("mean", torch.tensor(config["mean"]).view(3, 1, 1))
        self.register_buffer("spread", torch.tensor(config["std"]).view(3, 1, 1))
        self.layers = nn.Sequential(
            backbone.conv_stem, backbone.bn1, backbone.blocks[0], backbone.blocks[1][0]
        )

    def forward(self, rgb: torch.Tensor) -> torch.Tensor:
        normalised = (rgb - self.mean) / self.spread
        return self.layers(normalised.contiguous(memory_format=torch.channels_last))


class Pyramid(nn.Module):
    """The rest of the backbone, and the neck: one feature map for each of STRIDES."""

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        blocks = backbone.blocks
        self.stages = nn.ModuleList([blocks[1][1:], blocks[2], blocks[3:5], blocks[5]])
        self.lateral = nn.ModuleList(map(_conv, _BACKBONE_WIDTHS, _NECK_WIDTHS))
        self.down = nn.ModuleList(map(_conv, _NECK_WIDTHS[1:], _NECK_WIDTHS))
        self.blend = nn.ModuleList(
            nn.Sequential(DWConv(width, width, 3, act=False), _conv(width, width))
            if stride == 4
            else _conv(width, width, 3)
            for stride, width in zip(STRIDES, _NECK_WIDTHS, strict=True)
        )

    def forward(self, features: torch.Tensor) -> list[torch.Tensor]:
        levels = []
        for stage, lateral in zip(self.stages, self.lateral, strict=True):
            features = stage(features)
            levels.append(lateral(features))
        levels[-1] = self.blend[-1](levels[-1])
        for index in reversed(range(len(levels) - 1)):
            coarser = functional.interpolate(self.down[index](levels[index + 1]), scale_factor=2.0)
            levels[index] = self.blend[index](levels[index] + coarser)
        return levels


def _conv(given: int, made: int, kernel: int = 1) -> Conv:
    return Conv(given, made, kernel, act=nn.ReLU())


def _branch(width: int, outputs: int) -> nn.Sequential:
    if width == min(_NECK_WIDTHS):
        return nn.Sequential(nn.Conv2d(width, outputs, 1))
    return nn.Sequential(
        DWConv(width, width, 3, act=False), _conv(width, width), nn.Conv2d(width, outputs, 1)
    )


class LenientAssigner(TaskAlignedAssigner):
    """Grows both boxes a little before comparing them.

    Plain IoU collapses for a pixel's error on a speck, which would train specks to low scores.
    """

    def iou_calculation(self, truth: torch.Tensor, predicted: torch.Tensor) -> torch.Tensor:
        margin = truth.new_tensor([-2.5, -2.5, 2.5, 2.5])
        return super().iou_calculation(truth + margin, predicted + margin)


class SeaDetector(DetectionModel):
    def __init__(self, classes: int, pretrained: bool) -> None:
        BaseModel.__init__(self)  # Ultralytics' YAML parser knows no timm backbone.
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        head = Detect(classes, reg_max=1, ch=_NECK_WIDTHS)
        head.cv2 = nn.ModuleList(_branch(width, 4) for width in _NECK_WIDTHS)
        head.cv3 = nn.ModuleList(_branch(width, classes) for width in _NECK_WIDTHS)
        head.stride = self.stride = torch.tensor(STRIDES, dtype=torch.float32)
        head.bias_init()
        self.model = nn.Sequential(Stem(backbone), Pyramid(backbone), head)
        self.yaml = {"nc": classes, "channels": 3}
        tune_for_cpu(self)

    def _predict_once(self, images: torch.Tensor, *_: object, **__: object) -> object:
        if not self.training:
            return self.model(images)
        with mixed_precision(images.device):
            raw = self.model(images)
        feats = [level.detach() for level in raw["feats"]]
        return {"boxes": raw["boxes"].float(), "scores": raw["scores"].float(), "feats": feats}

    def init_criterion(self) -> v8DetectionLoss:
        loss = v8DetectionLoss(self)
        loss.assigner = LenientAssigner(7, loss.nc, alpha=0.5, beta=4.0, stride=list(STRIDES))
        return loss


class Exported(nn.Module):
    """8-bit BGR (1, H, W, 3) to (4 + classes, anchors): distances in strides, then logits.

    Boxes are decoded outside the graph: bfloat16 cannot hold a 1080p frame's coordinates.
    """

    def __init__(self, detector: SeaDetector) -> None:
        super().__init__()
        self.stem, self.pyramid, self.head = detector.model

    def forward(self, bgr: torch.Tensor) -> torch.Tensor:
        rgb = bgr.permute(0, 3, 1, 2).float()[:, [2, 1, 0]] / 255
        raw = self.head.forward_head(self.pyramid(self.stem(rgb)), **self.head.one2many)
        return torch.cat([raw["boxes"], raw["scores"]], 1)[0]
