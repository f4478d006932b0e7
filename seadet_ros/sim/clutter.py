"""Coherent sea clutter: a Doppler band under a swell, with whitecaps and short bursts.

Frequencies are those that a 9.39 GHz radar sees at 1000 pulses a second.
"""

from dataclasses import dataclass, fields

import numpy as np

from seadet_ros.radar.coherent.conditioning import MODEL_PRF_HZ, phasor


@dataclass(frozen=True)
class Sea:
    """The clutter's statistics. Each field holds one value for each range cell."""

    centre_hz: np.ndarray
    wander_hz: np.ndarray
    width_hz: np.ndarray
    tail: np.ndarray
    """Degrees of freedom of the band's Student-t shape: 2 is heavy, 30 nearly Gaussian."""
    swell_db: np.ndarray
    whitecaps_per_s: np.ndarray
    bursts_per_s: np.ndarray
    """Brief narrow lines. These are what looks most like a target."""
    spike_gain: np.ndarray
    clutter_to_noise_db: np.ndarray

    @classmethod
    def assorted(cls, rng: np.random.Generator, cells: int) -> "Sea":
        """Another sea in every cell, over a wider range than any one site shows."""
        return cls(
            centre_hz=rng.uniform(-130, 130, cells) * rng.choice([0.3, 1.0], cells),
            wander_hz=rng.uniform(0, 25, cells),
            width_hz=log_uniform(rng, 5, 45, cells),
            tail=log_uniform(rng, 2, 30, cells),
            swell_db=rng.uniform(0, 8, cells),
            whitecaps_per_s=rng.uniform(0, 1.5, cells),
            bursts_per_s=rng.uniform(0, 6, cells) * (rng.random(cells) < 0.7),
            spike_gain=log_uniform(rng, 2, 10, cells),
            clutter_to_noise_db=rng.uniform(-10, 38, cells),
        )

    @classmethod
    def of_state(cls, state: float, cells: int, wind_from_rad: float = 0.0) -> "Sea":
        """Sea state 0 (calm) to 6 (very spiky), with the wind at this angle to the beam."""
        upwind = np.cos(wind_from_rad)
        calm = np.array([15 * upwind, 3, 7, 20, 1, 0, 0, 2, 0])
        rough = np.array([90 * upwind, 22, 35, 3, 7, 1.3, 5, 9, 30])
        values = calm + (rough - calm) * state / 6
        return cls(**{f.name: np.full(cells, v) for f, v in zip(fields(cls), values, strict=True)})


def sea_clutter(rng: np.random.Generator, sea: Sea, pulses: int) -> np.ndarray:
    """Clutter and receiver noise (cells, pulses). The band, less its spikes, has unit power."""
    cells = len(sea.centre_hz)
    time_s = pulse_times(pulses)
    doppler_hz = column(sea.centre_hz) + column(sea.wander_hz) * undulation(rng, cells, time_s)
    echoes = speckle(rng, sea.width_hz, sea.tail, pulses) * phasor(phase_of(doppler_hz))
    echoes *= fading(column(sea.swell_db), undulation(rng, cells, time_s))
    _add_spikes(rng, echoes, sea, sea.whitecaps_per_s, width_hz=(11, 65), sigma_s=(0.08, 0.8))
    _add_spikes(rng, echoes, sea, sea.bursts_per_s, width_hz=(1.3, 13), sigma_s=(0.015, 0.13))
    return echoes + noise(rng, cells, pulses) * column(10 ** (-sea.clutter_to_noise_db / 20))


def _add_spikes(
    rng: np.random.Generator,
    echoes: np.ndarray,
    sea: Sea,
    per_s: np.ndarray,
    width_hz: tuple[float, float],
    sigma_s: tuple[float, float],
) -> None:
    """Chirped bands under Gaussian envelopes, mostly running faster than the sea round them."""
    pulses = echoes.shape[1]
    start_s, stop_s = -sigma_s[1] / 2, pulses / MODEL_PRF_HZ + sigma_s[1] / 2
    cell = np.repeat(np.arange(len(echoes)), rng.poisson(per_s * (stop_s - start_s)))
    count = len(cell)
    since_s = pulse_times(pulses) - column(rng.uniform(start_s, stop_s, count))
    sigma = log_uniform(rng, *sigma_s, count)
    centre_hz = sea.centre_hz[cell] * rng.uniform(0.6, 1.8, count)
    centre_hz += rng.normal(0, 8 + sea.width_hz[cell])
    chirp_hz_per_s = rng.normal(0, 5 / sigma)
    spikes = speckle(
        rng, log_uniform(rng, *width_hz, count), log_uniform(rng, 4, 30, count), pulses
    )
    spikes *= phasor(
        2 * np.pi * since_s * (column(centre_hz) + column(chirp_hz_per_s / 2) * since_s)
    )
    envelope = np.exp(-0.5 * np.minimum((since_s / column(sigma)) ** 2, 60))
    spikes *= envelope * column(log_uniform(rng, 0.3, sea.spike_gain[cell], count))
    for index, spike in zip(cell, spikes, strict=True):
        echoes[index] += spike


def speckle(
    rng: np.random.Generator, width_hz: np.ndarray, tail: np.ndarray, pulses: int
) -> np.ndarray:
    """Unit-power speckle round zero Doppler, one row for each width."""
    import scipy.fft  # Slow to import, and only a coherent radar needs it.

    hz = scipy.fft.fftfreq(pulses, 1 / MODEL_PRF_HZ).astype(np.float32)
    log_shape = np.log(1 + hz**2 / column(width_hz**2 * tail)) * column(-(tail + 1) / 4)
    shape = np.exp(np.maximum(log_shape, -20))
    shape /= np.sqrt((shape**2).mean(axis=1, keepdims=True))
    return scipy.fft.ifft(noise(rng, len(shape), pulses) * shape, norm="ortho", overwrite_x=True)


def noise(rng: np.random.Generator, rows: int, pulses: int) -> np.ndarray:
    return rng.standard_normal((rows, 2 * pulses), np.float32).view(np.complex64) * 0.5**0.5


def undulation(
    rng: np.random.Generator,
    rows: int,
    time_s: np.ndarray,
    periods_s: tuple[float, float] = (1.2, 9.0),
) -> np.ndarray:
    """Sums of three sinusoids with the periods of waves, (rows, times), of unit variance."""
    rate = (2 * np.pi / log_uniform(rng, *periods_s, (3, rows, 1))).astype(np.float32)
    offset = rng.uniform(0, 2 * np.pi, (3, rows, 1)).astype(np.float32)
    return np.sin(rate * time_s + offset).sum(axis=0) * (2 / 3) ** 0.5


def fading(spread_db: np.ndarray | float, unit_variance: np.ndarray) -> np.ndarray:
    """A log-normal amplitude of about unit power."""
    sigma = spread_db / 8.686
    return np.exp(sigma * unit_variance - sigma**2)


def phase_of(doppler_hz: np.ndarray) -> np.ndarray:
    return np.cumsum(doppler_hz, axis=-1) * (2 * np.pi / MODEL_PRF_HZ)


def pulse_times(pulses: int) -> np.ndarray:
    return np.arange(pulses, dtype=np.float32) / MODEL_PRF_HZ


def column(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)[:, None]


def log_uniform(
    rng: np.random.Generator, low: float, high: float | np.ndarray, size: int | tuple[int, ...]
) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))
