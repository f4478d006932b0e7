"""Trains a radar model on simulated targets, over simulated and recorded clutter."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from seadet_ros.inference.models import Model, save_model
from seadet_ros.outputs import staged
from seadet_ros.radar.coherent import screen
from seadet_ros.radar.coherent.conditioning import MODEL_PRF_HZ
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.coherent.recipe import FALSE_ALARM_COST, RadarRecipe
from seadet_ros.sim import radar_examples as examples
from seadet_ros.sim.clutter import column
from seadet_ros.training.export import export
from seadet_ros.training.precision import best_device, mixed_precision, tune_for_cpu
from seadet_ros.training.radar_networks import DopplerNetwork, ImageClassifier
from seadet_ros.training.radar_screen import train_screen
from seadet_ros.training.resuming import fingerprint, refuse_another_run

_TOP_RATE, _LOWEST_RATE = 3e-3, 1e-6
_SAVE_EVERY_STEPS = 100
_SCREEN_BATCHES = 2400
"""The most batches that are drawn to train the screen, which goes through them many times."""


def train_radar(
    recipe: RadarRecipe,
    clutter: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    checkpoint: Path,
    output: Path,
    on_step: Callable[[int], None],
) -> None:
    """Write a model that has yet to be calibrated. Goes on from `checkpoint` if that exists.

    `clutter` and `targets` are recorded range cells at the model's pulse rate, and may be empty.
    """
    torch.manual_seed(recipe.seed)
    device = best_device()
    network = tune_for_cpu(build_network(recipe)).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    # Only the number of steps may change on resuming.
    run = fingerprint((dataclasses.replace(recipe, steps=1), len(clutter)), [*clutter, *targets])
    first_step = _resume(checkpoint, run, network, optimiser) if checkpoint.exists() else 0
    false_alarm_cost = FALSE_ALARM_COST if recipe.encoding == "doppler" else 1.0
    for step in range(first_step, recipe.steps):
        batch = draw_batch(np.random.default_rng([recipe.seed, step]), recipe, clutter, targets)
        tiles, doppler_hz = (torch.from_numpy(array).to(device) for array in batch)
        optimiser.param_groups[0]["lr"] = learning_rate(recipe, step)
        with mixed_precision(device):
            evidence = network(tiles)
        optimiser.zero_grad()
        _loss(evidence, doppler_hz, false_alarm_cost).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        optimiser.step()
        if (step + 1) % _SAVE_EVERY_STEPS == 0 or step + 1 == recipe.steps:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            with staged(checkpoint) as path:
                torch.save({**state, "step": step + 1, "run": run}, path)
        on_step(step + 1)
    origin = {
        **dataclasses.asdict(recipe),
        "recorded_clutter_s": sum(map(len, clutter)) / MODEL_PRF_HZ,
        "recorded_target_s": sum(map(len, targets)) / MODEL_PRF_HZ,
    }
    card = {"kind": "radar", "encoding": recipe.encoding, "calibration": {}, "origin": origin}
    example = torch.zeros(2, *ENCODINGS[recipe.encoding].tile_shape(1024), dtype=torch.uint8)
    free_axes = {0: "cells", 1: "rows"} if recipe.encoding == "doppler" else {0: "cells"}
    export(network, example, free_axes, card, output)


def add_screen(
    model: Model,
    recipe: RadarRecipe,
    clutter: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    output: Path,
) -> None:
    """Write a `doppler` model with a screen, which learns from examples like the network's own."""
    torch.manual_seed(recipe.seed)
    batches = (
        draw_batch(
            np.random.default_rng([recipe.seed, step]),
            recipe,
            clutter,
            targets,
            screen.DWELL_PULSES,
        )[0]
        for step in range(min(1 + recipe.steps // 10, _SCREEN_BATCHES))
    )
    card = model.card | {"screen": train_screen(model.run, batches, recipe.steps)}
    save_model(model.path, card, output)


def build_network(recipe: RadarRecipe) -> nn.Module:
    if recipe.encoding == "doppler":
        return DopplerNetwork()
    return ImageClassifier(recipe.network, recipe.attention, recipe.activation)


def learning_rate(recipe: RadarRecipe, step: int) -> float:
    """Cosine annealing: once for the default; with two warm restarts for the paper's images.

    Each of the paper's cycles is twice as long as the one before.
    """
    along = step / recipe.steps
    if recipe.encoding != "doppler":
        along = 2 ** (math.log2(1 + 7 * along) % 1) - 1
    return _LOWEST_RATE + (_TOP_RATE - _LOWEST_RATE) * (1 + math.cos(math.pi * along)) / 2


def draw_batch(
    rng: np.random.Generator,
    recipe: RadarRecipe,
    clutter: Sequence[np.ndarray],
    targets: Sequence[np.ndarray],
    pulses: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """Tiles of clutter, then of the same clutter with targets; and those targets' Doppler.

    If `pulses` is 0, the dwell is drawn from those that the encoding supports.
    """
    encoding = ENCODINGS[recipe.encoding]
    pairs = 64 if recipe.encoding == "doppler" else 8
    if not pulses:
        pulses = int(rng.choice(encoding.dwells)) if rng.random() < 0.25 else max(encoding.dwells)
    recorded = round(pairs * recipe.recorded_share)
    sea = examples.assorted_clutter(rng, pairs, pulses)
    if clutter and recorded:
        drift_hz = rng.normal(0, 40, recorded) * (rng.random(recorded) < 0.7)
        real = examples.recorded_windows(rng, clutter, recorded, pulses)
        sea[:recorded] = examples.shifted(real, drift_hz)
    echoes, doppler_hz = examples.target_echoes(rng, pairs, pulses)
    strong = rng.random(pairs) < 0.25
    ratio_db = np.where(strong, 4 + rng.exponential(10, pairs), rng.uniform(-19, 6, pairs))
    if recipe.encoding != "doppler":
        ratio_db[~strong] += 9  # Weaker targets leave no trace in the amplitude to learn from.
    with_targets = sea + echoes * column(10 ** (np.minimum(ratio_db, 60) / 20))
    if targets and recorded:
        with_targets[-recorded:] = examples.recorded_windows(rng, targets, recorded, pulses)
        doppler_hz[-recorded:] = np.nan
    windows = examples.as_received(rng, np.concatenate([sea, with_targets]))
    return encoding.encode(windows), doppler_hz


def _loss(
    evidence: torch.Tensor, doppler_hz: torch.Tensor, false_alarm_cost: float
) -> torch.Tensor:
    """The logistic loss of the scores, plus the cross-entropy of each known target's Doppler."""
    clutter_scores, target_scores = evidence.logsumexp(1).chunk(2)
    loss = false_alarm_cost * functional.softplus(clutter_scores).mean()
    loss = loss + functional.softplus(-target_scores).mean()
    bins, known = evidence.shape[1], doppler_hz.isfinite()
    position = (doppler_hz[known, None] / MODEL_PRF_HZ + 0.5) * bins
    away = (torch.arange(bins, device=evidence.device) - position + bins / 2) % bins - bins / 2
    share = (1 - away.abs()).clamp(min=0)
    return loss - 0.15 * (share * evidence.chunk(2)[1][known].log_softmax(1)).sum(1).mean()


def _resume(
    checkpoint: Path, run: str, network: nn.Module, optimiser: torch.optim.Optimizer
) -> int:
    saved = torch.load(checkpoint, map_location="cpu")
    refuse_another_run(checkpoint, saved["run"], run)
    network.load_state_dict(saved["network"])
    optimiser.load_state_dict(saved["optimiser"])
    return saved["step"]
