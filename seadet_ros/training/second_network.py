"""The second look's network: DINOv2-small, which is never trained here, and a small head on it."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from seadet_ros.camera.second_look import PATCH_PX
from seadet_ros.training.camera_teacher import FEATURE_TEACHER, IMAGENET_MEAN, IMAGENET_SPREAD

WIDTH, _HEADS = 384, 6
TAPS = (6, 9, 12)
"""The blocks whose outputs the head reads. The backbone ends at the last."""
FEATURE_STEP = 1 / 12
"""Features are quantised in steps of this many standard deviations, so that each fits in a byte."""
_HEAD_WIDTH, _DILATIONS = 128, (1, 2, 4, 2, 1)


class _Block(nn.Module):
    """A transformer block, with each norm's gain and each layer scale folded into a layer."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()

        def after(norm: str, *names: str) -> nn.Linear:
            weight, bias = (
                torch.cat([weights[f"{name}.{part}"] for name in names])
                for part in ("weight", "bias")
            )
            return _linear(
                weight * weights[f"{norm}.weight"], bias + weight @ weights[f"{norm}.bias"]
            )

        def before(scale: str, name: str) -> nn.Linear:
            gain = weights[f"{scale}.lambda1"]
            return _linear(
                weights[f"{name}.weight"] * gain[:, None], weights[f"{name}.bias"] * gain
            )

        self.qkv = after("norm1", *(f"attention.attention.{n}" for n in ("query", "key", "value")))
        self.mix = before("layer_scale1", "attention.output.dense")
        self.widen, self.narrow = after("norm2", "mlp.fc1"), before("layer_scale2", "mlp.fc2")

    def forward(self, tokens: Tensor) -> Tensor:
        query, key, value = (
            part.reshape(1, -1, _HEADS, WIDTH // _HEADS).transpose(1, 2)
            for part in self.qkv(_normalised(tokens)).split(WIDTH, -1)
        )
        shares = (query @ key.transpose(2, 3) * (WIDTH // _HEADS) ** -0.5).softmax(-1)
        tokens = tokens + self.mix((shares @ value).transpose(1, 2).reshape(1, -1, WIDTH))
        return tokens + self.narrow(functional.gelu(self.widen(_normalised(tokens))))


class Backbone(nn.Module):
    """One BGR picture of bytes (1, height, width, 3) to features (1, rows, columns, channels)."""

    def __init__(self, weights: dict[str, Tensor], taps: tuple[int, ...] = TAPS) -> None:
        super().__init__()
        self.taps = taps
        mean, spread = (
            255 * torch.tensor(v)[:, None, None] for v in (IMAGENET_MEAN, IMAGENET_SPREAD)
        )
        kernel = weights["embeddings.patch_embeddings.projection.weight"] / spread
        bias = weights["embeddings.patch_embeddings.projection.bias"]
        self.patches = nn.Conv2d(3, WIDTH, PATCH_PX, PATCH_PX)
        self.patches.weight.data = kernel.flip(1)
        self.patches.bias.data = bias - (kernel * (mean - 128)).sum((1, 2, 3))
        places = weights["embeddings.position_embeddings"]
        side = round((places.shape[1] - 1) ** 0.5)
        self.first = nn.Parameter(weights["embeddings.cls_token"] + places[:, :1])
        self.places = nn.Parameter(places[:, 1:].reshape(1, side, side, -1).permute(0, 3, 1, 2))
        self.blocks = nn.ModuleList(
            _Block({k.removeprefix(f"encoder.layer.{n}."): v for k, v in weights.items()})
            for n in range(taps[-1])
        )
        self.requires_grad_(False)

    def forward(self, picture: Tensor) -> Tensor:
        grid = self.patches(picture.permute(0, 3, 1, 2).float() - 128)
        rows, columns = grid.shape[2:]
        grid = grid + functional.interpolate(self.places, (rows, columns), mode="bilinear")
        tokens, tapped = torch.cat([self.first, grid.flatten(2).transpose(1, 2)], 1), []
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if number in self.taps:
                tapped.append(_normalised(tokens))
        features = torch.cat(tapped, 2)[:, 1:] / FEATURE_STEP
        return features.clamp(-127, 127).reshape(1, rows, columns, WIDTH * len(self.taps))


class Head(nn.Module):
    """Features to (pictures, 4 + classes, 2 rows, 2 columns): distances in cells, and logits."""

    def __init__(self, channels: int, classes: int, width: int = _HEAD_WIDTH) -> None:
        super().__init__()
        self.enter = nn.Sequential(nn.Dropout2d(0.15), *_layer(channels, width, 1))
        self.before, self.after = _layer(width, width, 3), _layer(width, width, 3)
        self.context = nn.ModuleList(_layer(width, width, 3, each) for each in _DILATIONS)
        last = nn.Conv2d(width, 4 * (4 + classes), 1)
        last.weight.data *= 0.1
        last.state_dict()["bias"].copy_(torch.tensor([1.0] * 16 + [-4.0] * 4 * classes))
        self.leave = nn.Sequential(last, nn.PixelShuffle(2))

    def forward(self, features: Tensor) -> Tensor:
        grid = self.enter(features.permute(0, 3, 1, 2))
        grid = grid + self.before(grid)
        coarse = functional.max_pool2d(grid, 3, 2, 1)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        grid = grid + functional.interpolate(coarse, grid.shape[2:], mode="bilinear")
        output = self.leave(grid + self.after(grid)).float()
        return torch.cat([output[:, :4].clamp(max=5).exp(), output[:, 4:]], 1)


def pretrained_weights() -> dict[str, Tensor]:
    return load_file(hf_hub_download(FEATURE_TEACHER, "model.safetensors"))


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    layer = nn.Linear(*weight.shape[::-1])
    layer.weight.data, layer.bias.data = weight, bias
    return layer


def _normalised(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, (WIDTH,), eps=1e-6)


def _layer(given: int, width: int, side: int, dilation: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(given, width, side, 1, side // 2 * dilation, dilation, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(width), nn.ReLU())
