"""The simulated radar: a stepping beam over clutter and targets, from a moving boat."""

import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.coherent.conditioning import MODEL_CARRIER_HZ, MODEL_PRF_HZ
from seadet_ros.radar.coherent.own_motion import echo_phasor
from seadet_ros.radar.coherent.pulses import Beam, PulseBlock
from seadet_ros.recordings.mounting import RADAR, RADAR_FRAME
from seadet_ros.sim.clutter import Sea, sea_clutter
from seadet_ros.sim.routes import azimuth_rad
from seadet_ros.sim.scenario import Scenario
from seadet_ros.sim.vessels import OwnBoat, Targets

BLOCK_PULSES = 100
_OFFSET, _IMAGE = 0.4 + 0.7j, 0.05j
"""The receiver's DC offset and I/Q imbalance."""


class ClutterStream:
    """Endless clutter: stretches that fade into one another at constant power."""

    _HOP = 1024

    def __init__(self, sea: Sea, rng: np.random.Generator) -> None:
        self._sea, self._rng = sea, rng
        self._fade = np.sin(np.pi * (np.arange(2 * self._HOP) + 0.5) / (2 * self._HOP)).astype("f4")
        self._tail = self._stretch()[self._HOP :]
        self._ready = self._tail[:0]

    def take(self, pulses: int) -> np.ndarray:
        """The next (pulses, cells)."""
        parts, held = [self._ready], len(self._ready)
        while held < pulses:
            stretch = self._stretch()
            parts.append(self._tail + stretch[: self._HOP])
            self._tail, held = stretch[self._HOP :], held + self._HOP
        ready = np.concatenate(parts) if len(parts) > 1 else self._ready
        self._ready = ready[pulses:]
        return ready[:pulses]

    def _stretch(self) -> np.ndarray:
        return (sea_clutter(self._rng, self._sea, 2 * self._HOP) * self._fade).T


class SimulatedRadar:
    def __init__(
        self,
        scenario: Scenario,
        boat: OwnBoat,
        targets: Targets,
        rng: np.random.Generator,
    ) -> None:
        radar, sea_state = scenario.radar, scenario.sea_state
        self._radar, self._boat, self._targets = radar, boat, targets
        self._ranges_m = radar.first_range_m + radar.cell_m * np.arange(radar.cells)
        self._clutter = ClutterStream(
            Sea.of_state(sea_state, radar.cells, rng.uniform(0, np.pi)), rng
        )
        self._errors_rad = np.radians(rng.normal(0, radar.bearing_noise_deg, 4096))
        self._advance_m, self._rng = 0.0, np.random.default_rng(rng.integers(2**32))

    def block(self, stamp_ns: int, start_s: float) -> PulseBlock:
        radar, width_rad = self._radar, np.radians(self._radar.beam_deg)
        dwell = int(start_s / radar.dwell_s + 1e-6)
        azimuth = azimuth_rad(radar.bearing_deg) - width_rad * (
            dwell % radar.beams - (radar.beams - 1) / 2
        )
        time_s = start_s + np.arange(BLOCK_PULSES + 1) / MODEL_PRF_HZ
        antenna = self._boat.path(time_s, RADAR.position)

        advance_m = self._advance_m + (antenna - antenna[0]) @ [np.cos(azimuth), np.sin(azimuth), 0]
        self._advance_m = advance_m[-1]
        iq = (
            self._clutter.take(BLOCK_PULSES)
            * echo_phasor(advance_m[:-1], MODEL_CARRIER_HZ)[:, None]
        )
        iq *= self._clutter_amplitude(self._ranges_m)
        noise = self._rng.standard_normal((*iq.shape, 2), np.float32).view(np.complex64)[..., 0]
        iq += noise * self._clutter_amplitude(radar.noise_range_m) / 2**0.5
        offsets = self._targets.at(time_s[:-1])[0] - antenna[:-1, None]
        for offset, amplitude, first_m in zip(
            offsets.swapaxes(0, 1),
            self._targets.echo_amplitudes(time_s[:-1]).T,
            self._targets.first_ranges_m,
            strict=True,
        ):
            range_m = np.linalg.norm(offset, axis=1)
            off_beam = wrap(np.arctan2(offset[:, 1], offset[:, 0]) - azimuth) / width_rad
            off_cell = (range_m[:, None] - self._ranges_m) / radar.cell_m
            # Two-way, the echo's amplitude halves at the beam's edge.
            gain = amplitude * 0.5 ** np.minimum(4 * off_beam**2, 30)
            gain *= self._clutter_amplitude(first_m) * (first_m / np.maximum(range_m, 10)) ** 2
            iq += (gain * echo_phasor(-range_m, MODEL_CARRIER_HZ))[:, None] * np.exp(
                -np.minimum(1.4 * off_cell**2, 30)
            )

        error_rad = self._errors_rad[dwell % len(self._errors_rad) if radar.beams > 1 else 0]
        bearing_rad = wrap(azimuth + error_rad - self._boat.pose(start_s).yaw_rad)
        first_m, last_m = self._ranges_m[[0, -1]]
        beam = Beam(
            stamp_ns, RADAR_FRAME, bearing_rad, width_rad, 1 / MODEL_PRF_HZ, first_m, last_m
        )
        return PulseBlock(beam, iq + _IMAGE * iq.conj() + _OFFSET)

    def _clutter_amplitude(self, range_m: np.ndarray | float) -> np.ndarray:
        """The sea's power falls only as the third power of range, since the beam widens."""
        return np.asarray((self._ranges_m.mean() / range_m) ** 1.5, np.float32)
