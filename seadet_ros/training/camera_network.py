"""The default detector: MobileNetV4, a light top-down neck, and Ultralytics' head and loss."""

import timm
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval
from ultralytics.nn.modules import Conv, Detect, DWConv
from ultralytics.nn.tasks import BaseModel
from ultralytics.utils.loss import v8DetectionLoss
from ultralytics.utils.tal import TaskAlignedAssigner

from seadet_ros.training.yolo import Detector

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
_STRIDES = (4, 8, 16, 32)
_BACKBONE_WIDTHS = (32, 64, 96, 128)
_NECK_WIDTHS = (32, 48, 96, 96)


class Stem(nn.Module):
    """The backbone's first layer, with ImageNet's normalisation folded in. It stays frozen.

    It runs in float32 under mixed precision too. Its bias cancels the mean of pixels from 0 to 255,
    so weights rounded to bfloat16 would shift every output, and the layers after it would learn
    on other features than the exported model gives them.
    """

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        mean, spread = (
            255 * torch.tensor(backbone.pretrained_cfg[key]).view(3, 1, 1)
            for key in ("mean", "std")
        )
        self.conv = fuse_conv_bn_eval(backbone.conv_stem.eval(), backbone.bn1.eval())
        self.conv.weight.data /= spread
        self.conv.bias.data -= (self.conv.weight.data * mean).sum((1, 2, 3))
        self.gain = 255

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        with torch.autocast(image.device.type, enabled=False):
            return self.conv(image if self.gain == 1 else image * self.gain).relu_()


class Pyramid(nn.Module):
    """The rest of the backbone, and the neck: one feature map for each stride."""

    def __init__(self, backbone: nn.Module) -> None:
        super().__init__()
        self.stages = nn.ModuleList(backbone.blocks[: len(_STRIDES)])
        self.lateral = nn.ModuleList(map(_conv, _BACKBONE_WIDTHS, _NECK_WIDTHS))
        self.down = nn.ModuleList(map(_conv, _NECK_WIDTHS[1:], _NECK_WIDTHS))
        self.blend = nn.ModuleList(
            nn.Sequential(DWConv(width, width, 3, act=False), _conv(width, width))
            if stride == 4
            else _conv(width, width, 3)
            for stride, width in zip(_STRIDES, _NECK_WIDTHS, strict=True)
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

    On a tiny object, an error of one pixel ruins plain IoU, which would teach it a low score.
    """

    def iou_calculation(self, truth: torch.Tensor, predicted: torch.Tensor) -> torch.Tensor:
        margin = truth.new_tensor([-2.5, -2.5, 2.5, 2.5])
        return super().iou_calculation(truth + margin, predicted + margin)


class SeaDetector(Detector):
    byte_divisor = 1

    def __init__(self, classes: int, pretrained: bool) -> None:
        BaseModel.__init__(self)  # Ultralytics' YAML parser knows no timm backbone.
        backbone = timm.create_model(BACKBONE, pretrained=pretrained, drop_path_rate=0.08)
        head = Detect(classes, reg_max=1, ch=_NECK_WIDTHS)
        head.cv2 = nn.ModuleList(_branch(width, 4) for width in _NECK_WIDTHS)
        head.cv3 = nn.ModuleList(_branch(width, classes) for width in _NECK_WIDTHS)
        head.stride = self.stride = torch.tensor(_STRIDES, dtype=torch.float32)
        head.bias_init()
        self.model = nn.Sequential(Stem(backbone), Pyramid(backbone), head)
        for index, layer in enumerate(self.model):
            layer.i, layer.f = index, -1
        self.yaml = {"nc": classes, "channels": 3}
        self.save: list[int] = []

    def take_bytes(self) -> None:
        super().take_bytes()
        self.model[0].gain = 1

    def init_criterion(self) -> v8DetectionLoss:
        loss = v8DetectionLoss(self)
        loss.assigner = LenientAssigner(7, loss.nc, alpha=0.5, beta=4.0, stride=list(_STRIDES))
        return loss
