"""YOLOv8-STD, the camera paper's model, and the plain YOLOv8n that it starts from."""

import torch
from torch import nn
from ultralytics.nn.modules import SPPF, C2f, Conv, Focus, RepConv
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils.torch_utils import initialize_weights

from seadet_ros.training.yolo import Detector


def rep_vgg(given: int, made: int) -> RepConv:
    """3x3, 1x1 and identity branches, which Ultralytics' `fuse` folds into one 3x3."""
    return RepConv(given, made, bn=True)


class ShuffleUnit(nn.Module):
    """Half the channels pass through a RepVGG unit, and are then dealt in among the others."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.unit = rep_vgg(width // 2, width // 2)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        kept, passed = features.chunk(2, 1)
        halves = [half.permute(0, 2, 3, 1) for half in (kept, self.unit(passed))]
        return torch.stack(halves, 4).flatten(3).permute(0, 3, 1, 2)


class RcsOsa(nn.Module):
    """Two stacks of shuffle units in series. Their input and both outputs are joined once."""

    def __init__(self, given: int, made: int, depth: int) -> None:
        super().__init__()
        width, units = given // 2, max(1, depth // 2)
        self.narrow = rep_vgg(given, width)
        self.stacks = nn.ModuleList(
            nn.Sequential(*(ShuffleUnit(width) for _ in range(units))) for _ in range(2)
        )
        self.join = rep_vgg(3 * width, made)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        stages = [self.narrow(features)]
        for stack in self.stacks:
            stages.append(stack(stages[-1]))
        return self.join(torch.cat(stages, 1))


class FocalModulation(nn.Module):
    """A query, multiplied by a gated sum of ever wider contexts, the last of them global."""

    def __init__(self, width: int, kernels: tuple[int, ...] = (3, 5)) -> None:
        super().__init__()
        self.parts = [width, width, len(kernels) + 1]
        self.split = nn.Conv2d(width, sum(self.parts), 1)
        self.levels = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, size, padding=size // 2, groups=width, bias=False),
                nn.GELU(),
            )
            for size in kernels
        )
        self.modulate = nn.Conv2d(width, width, 1)
        self.project = nn.Conv2d(width, width, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        query, context, gates = self.split(features).split(self.parts, 1)
        contexts = []
        for level in self.levels:
            context = level(context)
            contexts.append(context)
        contexts.append(context.mean((2, 3), keepdim=True))
        gated = sum(seen * gates[:, index : index + 1] for index, seen in enumerate(contexts))
        return self.project(query * self.modulate(gated))


class Yolov8n(Detector):
    def __init__(self, classes: int) -> None:
        DetectionModel.__init__(self, "yolov8n.yaml", nc=classes, verbose=False)


class Yolov8Std(Yolov8n):
    """Ultralytics' YAML parser takes no new blocks, so YOLOv8n's are swapped once it is built."""

    def __init__(self, classes: int) -> None:
        super().__init__(classes)
        backbone_length = len(self.yaml["backbone"])
        for index, old in enumerate(self.model):
            new: nn.Module
            if isinstance(old, C2f):
                new = RcsOsa(old.cv1.conv.in_channels, old.cv2.conv.out_channels, len(old.m))
            elif isinstance(old, SPPF):
                new = FocalModulation(old.cv2.conv.out_channels)
            elif isinstance(old, Conv) and 0 < index < backbone_length:
                new = Focus(old.conv.in_channels, old.conv.out_channels, 3)  # This is SPD-Conv.
            else:
                continue
            new.i, new.f, new.type = old.i, old.f, type(new).__name__
            self.model[index] = new
        initialize_weights(self)
