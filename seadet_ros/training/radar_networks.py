"""Radar networks. Each maps 8-bit tiles (N, rows, width) to evidence (N, Doppler bins).

A window's score is the log of the summed exponentials of its evidence: the log odds of a target.
A network that knows nothing of Doppler has one bin.
"""

import timm
import torch
import torchvision
from torch import nn

from seadet_ros.errors import InputError
from seadet_ros.radar.coherent import amplitude_images, doppler
from seadet_ros.training.attention import ATTENTIONS


def _stage(
    given: int, made: int, kernel: tuple[int, int], stride: tuple[int, int] = (1, 1)
) -> nn.Sequential:
    padding = (kernel[0] // 2, kernel[1] // 2)
    return nn.Sequential(
        nn.Conv2d(given, made, kernel, stride, padding, bias=False), nn.BatchNorm2d(made), nn.ReLU()
    )


class DopplerNetwork(nn.Module):
    """Looks for a narrow line that lasts, at every Doppler, in a window of any length."""

    STRIDE = 4
    _WRAP = 8

    def __init__(self) -> None:
        super().__init__()
        self.lines = nn.Sequential(
            _stage(len(doppler.FRAME_LENGTHS), 16, (3, 5), (1, 2)),
            _stage(16, 32, (3, 3), (2, 2)),
            _stage(32, 32, (3, 3), (2, 1)),
            _stage(32, 48, (3, 3)),
            _stage(48, 48, (3, 1)),
        )
        self.verdict = nn.Sequential(_stage(96, 64, (1, 3)), nn.Conv2d(64, 1, 1))
        # Floating objects lie near zero Doppler, so each bin learns its own prior odds.
        self.prior = nn.Parameter(torch.full((doppler.BINS // self.STRIDE,), -0.5))

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        images = tiles.reshape(tiles.shape[0], len(doppler.FRAME_LENGTHS), -1, doppler.BINS)
        images = torch.cat([images[..., -self._WRAP :], images, images[..., : self._WRAP]], 3)
        lines = self.lines((images.float() - 128) / 64)
        over_time = torch.cat([lines.mean(2, keepdim=True), lines.amax(2, keepdim=True)], 1)
        edge = self._WRAP // self.STRIDE
        return self.verdict(over_time)[:, 0, 0, edge:-edge].float() + 10 * self.prior


class ImageClassifier(nn.Module):
    """A timm network on the paper's images. A MobileViT gains attention after layers 1 and 2."""

    _DROPOUT = 0.1

    def __init__(self, name: str, attention: str, activation: str) -> None:
        super().__init__()
        options = {"num_classes": 1, "in_chans": 1, "drop_rate": self._DROPOUT}
        if name.startswith("shufflenet") and name in torchvision.models.list_models():
            # The one rival in the paper that timm lacks.
            shufflenet = torchvision.models.get_model(name, num_classes=1)
            self.network = nn.Sequential(nn.Conv2d(1, 3, 1), shufflenet)
        elif not timm.is_model(name):
            raise InputError(f"timm has no network named '{name}'")
        elif name.startswith("mobilevit_"):
            self.network = timm.create_model(name, **options)
            _set_activation(self.network, activation)
            for stage, about in zip(
                self.network.stages[:2], self.network.feature_info, strict=False
            ):
                stage.append(ATTENTIONS[attention](about["num_chs"]))
        elif timm.get_pretrained_cfg_value(name, "fixed_input_size"):
            self.network = timm.create_model(name, img_size=amplitude_images.SIZE, **options)
        else:
            self.network = timm.create_model(name, **options)

    def forward(self, tiles: torch.Tensor) -> torch.Tensor:
        channels_last = ((tiles.float() - 128) / 64)[..., None].permute(0, 3, 1, 2)
        return self.network(channels_last).float()


def _set_activation(mobilevit: nn.Module, activation: str) -> None:
    """In the MobileNetV2 blocks, which is where the paper varies it."""
    for block in mobilevit.modules():
        if isinstance(block, timm.models.byobnet.BottleneckBlock):
            for layer in block.modules():
                if isinstance(getattr(layer, "act", None), nn.SiLU):
                    layer.act = timm.layers.create_act_layer(activation, inplace=True)
