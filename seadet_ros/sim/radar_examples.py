"""Separate windows of clutter and of targets, for training, calibrating and measuring."""

from collections.abc import Sequence

import numpy as np

from seadet_ros.radar.coherent.conditioning import MODEL_PRF_HZ, SLOWEST_RATE, phasor, resample
from seadet_ros.radar.coherent.encodings import mean_power
from seadet_ros.sim.clutter import (
    Sea,
    column,
    fading,
    log_uniform,
    noise,
    phase_of,
    pulse_times,
    sea_clutter,
    speckle,
    undulation,
)


def target_echoes(
    rng: np.random.Generator, count: int, pulses: int
) -> tuple[np.ndarray, np.ndarray]:
    """Unit-power echoes (count, pulses) of floating and moving objects, and their mean Doppler."""
    time_s = pulse_times(pulses)
    under_way = rng.random(count) < 0.25
    drift_hz = np.where(under_way, rng.uniform(-500, 500, count), rng.normal(0, 8, count))
    doppler_hz = column(drift_hz) + column(20 * rng.random(count) ** 1.7) * undulation(
        rng, count, time_s, periods_s=(2.0, 10.0)
    )
    doppler_hz += column(log_uniform(rng, 0.2, 5, count)) * undulation(
        rng, count, time_s, periods_s=(0.6, 2.5)
    )
    jitter_hz = rng.standard_normal((count, pulses), np.float32) * column(rng.uniform(0, 6, count))
    echoes = phasor(phase_of(doppler_hz + jitter_hz) + column(rng.uniform(0, 7, count)))
    echoes *= fading(column(rng.uniform(0, 8, count)), undulation(rng, count, time_s, (0.6, 8.0)))
    # Waves hide a low object for part of the window, and their wash flickers round it.
    crest = column(rng.uniform(-1, 3, count)) + undulation(rng, count, time_s, (1.0, 6.0))
    echoes *= (1.5 * crest + 0.5).clip(0.08, 1)
    wash = speckle(rng, log_uniform(rng, 2, 25, count), log_uniform(rng, 2, 10, count), pulses)
    echoes *= 1 + wash * column(log_uniform(rng, 0.02, 0.6, count))
    # A hull has other scatterers, which roll about the main one.
    hulls = np.flatnonzero(rng.random(count) < 0.2)
    roll_hz = undulation(rng, 2 * len(hulls), time_s) * column(rng.uniform(1, 12, 2 * len(hulls)))
    others = phasor(phase_of(roll_hz)) * noise(rng, 2 * len(hulls), 1) * 0.5
    echoes[hulls] *= 1 + others.reshape(2, len(hulls), pulses).sum(axis=0)
    return echoes / column(np.sqrt(mean_power(echoes))), doppler_hz.mean(axis=1)


def assorted_clutter(rng: np.random.Generator, count: int, pulses: int) -> np.ndarray:
    """Windows (count, pulses), each from another sea, some hit by another radar's pulses."""
    windows = sea_clutter(rng, Sea.assorted(rng, count), pulses)
    hit = rng.choice(count, count // 8)
    impulses = noise(rng, len(hit), 1)[:, 0] * log_uniform(rng, 2, 30, len(hit))
    windows[hit, rng.integers(pulses, size=len(hit))] += impulses
    return windows / column(np.sqrt(mean_power(windows)))


def recorded_windows(
    rng: np.random.Generator, cells: Sequence[np.ndarray], count: int, pulses: int
) -> np.ndarray:
    """Unit-power windows from anywhere in these recorded cells, stretched and mirrored."""
    length = min(round(pulses * log_uniform(rng, 0.7, 1.4, 1)[0]), *map(len, cells))
    windows = np.empty((count, length), np.complex64)
    for window in windows:
        cell = cells[int(rng.integers(len(cells)))]
        start = rng.integers(len(cell) - length + 1)
        cut = cell[start : start + length][:: rng.choice([-1, 1])]
        window[:] = cut.conj() if rng.random() < 0.5 else cut
    windows = resample(windows, pulses)
    return windows / column(np.sqrt(mean_power(windows)))


def shifted(windows: np.ndarray, by_hz: np.ndarray) -> np.ndarray:
    return windows * phasor(2 * np.pi * column(by_hz) * pulse_times(windows.shape[1]))


def as_received(rng: np.random.Generator, windows: np.ndarray) -> np.ndarray:
    """These windows with the marks that real receivers, and the encoder's corrections, leave."""
    count, pulses = len(windows), windows.shape[1]
    # A boat's own Doppler is removed last, so the receiver's marks can lie at any frequency.
    own_hz = rng.uniform(-0.5, 0.5, count) * MODEL_PRF_HZ * (rng.random(count) < 0.25)
    windows = shifted(windows, own_hz)
    clipped = rng.random(count) < 0.08
    rail = column(np.sqrt(mean_power(windows[clipped])) * rng.uniform(1, 3, clipped.sum()))
    windows[clipped] = windows[clipped].view(np.float32).clip(-rail, rail).view(np.complex64)
    windows += noise(rng, count, 1) * column(log_uniform(rng, 0.002, 0.06, count)) * windows.conj()
    slow = rng.random(count) < 0.05
    fewer = round(pulses * rng.uniform(SLOWEST_RATE, 1))
    if slow.any():
        windows[slow] = resample(resample(windows[slow], fewer), pulses)
    # The DC offset is judged from a window's own mean at first, and later from many windows.
    own_share = np.where(rng.random(count) < 0.15, 1.0, 0.1)
    return shifted(windows - column(own_share) * windows.mean(axis=1, keepdims=True), -own_hz)
