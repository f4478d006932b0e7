"""The attention blocks that the radar paper compares. Each keeps the shape (N, C, H, W)."""

from collections.abc import Callable

import torch
from timm.layers import SEModule
from timm.layers.cbam import CbamModule
from torch import nn


class CoordinateAttention(nn.Module):
    """Gates each row and each column by its own mean (Hou, Zhou and Feng, 2021)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        inner = max(8, channels // 32)
        self.shared = nn.Sequential(
            nn.Conv2d(channels, inner, 1), nn.BatchNorm2d(inner), nn.Hardswish()
        )
        self.row_gate = nn.Conv2d(inner, channels, 1)
        self.column_gate = nn.Conv2d(inner, channels, 1)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        rows = features.mean(3, keepdim=True)
        columns = features.mean(2, keepdim=True).transpose(2, 3)
        rows, columns = self.shared(torch.cat([rows, columns], 2)).split(
            list(features.shape[2:]), 2
        )
        columns = columns.transpose(2, 3)
        return features * self.row_gate(rows).sigmoid() * self.column_gate(columns).sigmoid()


class GlobalAttention(nn.Module):
    """A channel gate at every pixel, then a 7x7 spatial gate (Liu, Shao and Hoffmann, 2021)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        inner = channels // 4
        self.channel_gate = nn.Sequential(
            nn.Conv2d(channels, inner, 1), nn.ReLU(), nn.Conv2d(inner, channels, 1), nn.Sigmoid()
        )
        self.spatial_gate = nn.Sequential(
            nn.Conv2d(channels, inner, 7, padding=3),
            nn.BatchNorm2d(inner),
            nn.ReLU(),
            nn.Conv2d(inner, channels, 7, padding=3),
            nn.BatchNorm2d(channels),
            nn.Sigmoid(),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        features = features * self.channel_gate(features)
        return features * self.spatial_gate(features)


ATTENTIONS: dict[str, Callable[[int], nn.Module]] = {
    "ca": CoordinateAttention,
    "se": lambda channels: SEModule(channels, rd_ratio=1 / 4),
    "cbam": lambda channels: CbamModule(channels, rd_ratio=1 / 4),
    "gam": GlobalAttention,
    "none": nn.Identity,
}
