"""Mixed precision that is fast on a CPU."""

import ctypes
import platform
from contextlib import AbstractContextManager

import torch
from torch import nn


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision(device: torch.device) -> AbstractContextManager[None]:
    """Autocasts to bfloat16 if the processor supports it."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


class SinglePrecisionConv(nn.Conv2d):
    """A convolution that stays in float32 under mixed precision on a CPU."""

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        if not torch.is_autocast_enabled("cpu"):
            return super().forward(features)
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


def tune_for_cpu(network: nn.Module) -> nn.Module:
    """Sets the layout to channels last, and avoids the layers whose bfloat16 gradient is slow on a
    CPU.

    Those are fused attention, and strided or wide depthwise convolutions. They would take most of
    each step.
    """
    _keep_freed_memory()
    for layer in network.modules():
        depthwise = type(layer) is nn.Conv2d and layer.groups > 1
        if depthwise and (layer.stride[0] > 1 or layer.kernel_size[0] > 3):
            layer.__class__ = SinglePrecisionConv
        if hasattr(layer, "fused_attn"):
            layer.fused_attn = False
    return network.to(memory_format=torch.channels_last)


def _keep_freed_memory() -> None:
    """glibc hands large tensors back to the kernel, and faulting them in again costs 40% of a step."""
    if platform.libc_ver()[0] == "glibc":
        mmap_max, trim_threshold = -4, -1
        ctypes.CDLL(None).mallopt(mmap_max, 0)
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
