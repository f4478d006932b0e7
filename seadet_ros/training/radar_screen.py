"""Trains the screen to predict a trained network's evidence."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from seadet_ros.radar.coherent import screen
from seadet_ros.radar.coherent.recipe import FALSE_ALARM_COST

PASSED_SHARE = 0.12
"""The share of training clutter that passes. The network then takes about as long as the screen."""
_BATCH, _TOP_RATE = 128, 1e-2
_DOPPLER_WEIGHT = 0.3
"""The weight of the loss for a wrong Doppler, relative to that for a wrong score."""


class _ScreenNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        sizes = (len(screen.HALVES[0]) * screen.TAPS, 32), (32, 12), (6 * 12, 16), (16, 1)
        self.layers = nn.ModuleList(nn.Linear(*size) for size in sizes)
        self.prior = nn.Parameter(torch.full((screen.STEPS,), -0.5))

    def forward(self, rows: np.ndarray) -> torch.Tensor:
        """Rows (windows, halves, 3, BINS) to evidence (windows, steps of Doppler)."""
        patches = torch.from_numpy(screen.patches(rows.reshape(-1, *rows.shape[2:])))
        first, second, third, last = self.layers
        features = second(first(patches.transpose(1, 2)).relu()).relu()
        both = torch.cat([features[0::2], features[1::2]], 2)
        near = torch.cat([both.roll(1, 1), both, both.roll(-1, 1)], 2)
        return last(third(near).relu())[..., 0] + 10 * self.prior

    def exported(self) -> list[Any]:
        """Weights and biases, as `Screen` takes them."""
        biases = [layer.bias[:, None] for layer in self.layers]
        biases[-1] = biases[-1] + 10 * self.prior
        return [
            [part.detach().double().numpy().round(4).tolist() for part in (layer.weight, bias)]
            for layer, bias in zip(self.layers, biases, strict=True)
        ]


def train_screen(
    teacher: Callable[[np.ndarray], np.ndarray], batches: Iterable[np.ndarray], steps: int
) -> dict[str, Any]:
    """Returns the screen's entry in the model's card. A batch is half clutter, then half targets."""
    examples = [(tiles[:, np.array(screen.HALVES)], teacher(tiles)) for tiles in batches]
    clutter = [rows[: len(rows) // 2] for rows, _ in examples]
    rows, taught = (np.concatenate(column) for column in zip(*examples, strict=True))
    network, rng = _ScreenNetwork(), np.random.default_rng(0)
    optimiser = torch.optim.AdamW(network.parameters())
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _TOP_RATE * min(10 * (step + 1), steps - step) / steps
        some = rng.integers(len(rows), size=_BATCH)
        optimiser.zero_grad()
        _loss(network(rows[some]), torch.from_numpy(taught[some])).backward()
        optimiser.step()
    with torch.no_grad():
        scores = torch.cat([network(each).logsumexp(1) for each in clutter])
    return {
        "gate": round(scores.quantile(1 - PASSED_SHARE).item(), 3),
        "layers": network.exported(),
    }


def _loss(guessed: torch.Tensor, taught: torch.Tensor) -> torch.Tensor:
    """Cross-entropy with the teacher's chance of a target, at even odds, and with its Doppler."""
    even = math.log(FALSE_ALARM_COST)
    chance = (taught.logsumexp(1) + even).sigmoid()
    loss = functional.binary_cross_entropy_with_logits(guessed.logsumexp(1) + even, chance)
    agreement = (taught.softmax(1) * guessed.log_softmax(1)).sum(1)
    return loss - _DOPPLER_WEIGHT * (chance * agreement).mean()
