"""The encoder's stage: it cuts blocks of pulses into windows, and makes an image of each range cell."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.findings import Finding
from seadet_ros.navigation.transforms import Motion, Transform
from seadet_ros.radar.coherent import conditioning
from seadet_ros.radar.coherent.conditioning import MODEL_CARRIER_HZ, window_pulses
from seadet_ros.radar.coherent.encodings import ENCODINGS, LazyImages, mean_power
from seadet_ros.radar.coherent.own_motion import OwnMotion, compensate_motion
from seadet_ros.radar.coherent.pulses import Beam, PulseBlock
from seadet_ros.radar.coherent.windows import Windows
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.stage import Stage

_MAX_WINDOW_SAMPLES = 100_000_000


@dataclass(frozen=True)
class RadarModelSettings(Settings):
    radar_model: str = setting("doppler", "A shipped model (doppler, gadf_rp) or an ONNX file.")


@dataclass(frozen=True)
class EncoderSettings(RadarModelSettings):
    carrier_hz: float = setting(MODEL_CARRIER_HZ, "The radar's frequency.", "Hz", (1e9, 1e11))
    dwell_pulses: int = setting(
        1024, "A window's length, as for 1000 pulses/s at 9.39 GHz.", choices=(256, 512, 1024)
    )
    hop_s: float = setting(0.5, "The time between windows.", "s", (1e-6, 60))
    stamp_jitter_s: float = setting(
        0.0, "How far a block's stamp may slip before pulses count as lost.", "s", (0, 1)
    )
    invert_doppler: bool = setting(False, "True if an approaching target has negative Doppler.")


@dataclass(frozen=True)
class Tiles:
    """The images of one window. The image of a cell that could not be used is all zero."""

    beam: Beam
    """Its pulse interval is that of the window as it was resampled."""
    dwell_pulses: int
    images: np.ndarray | LazyImages
    """uint8 (cells, rows, width)."""
    power_db: np.ndarray
    """Each cell's power, which its image does not show. It is NaN where it is not known."""

    @property
    def duration_s(self) -> float:
        return self.dwell_pulses * self.beam.pulse_interval_s

    @property
    def end_ns(self) -> int:
        return self.beam.stamp_ns + round(self.duration_s * 1e9)


class ClutterEncoder(Stage):
    def __init__(self, settings: EncoderSettings, encoding: str) -> None:
        self._settings, self._encoding = settings, ENCODINGS[encoding]
        if settings.dwell_pulses not in self._encoding.dwells:
            raise InputError(
                f"the {encoding} encoding needs dwell_pulses in {self._encoding.dwells}"
            )
        self.motion = OwnMotion()
        self.windows = Windows(settings.stamp_jitter_s)
        self.unusable_cells = 0
        """The number of cells that could not be used in the latest window."""
        self._gaps_reported = 0
        self._imbalance = conditioning.Imbalance()
        self._offsets, self._offsets_since = conditioning.Offsets(0, settings.hop_s), 0

    def warm_up(self) -> None:
        self._encoding.encode(np.ones((1, self._settings.dwell_pulses), np.complex64))

    def process(self, value: PulseBlock | Motion | Transform, now_ns: int) -> Iterator[Tiles]:
        match value:
            case PulseBlock():
                yield from self.encode(value)
            case Motion() | Transform():
                self.motion.add(value)

    def findings(self) -> list[Finding]:
        found = []
        if gaps := self.windows.gaps - self._gaps_reported:
            text = f"pulses lost {gaps} times; if stamps merely jitter, set stamp_jitter_s"
            found.append(Finding("pulses", text))
            self._gaps_reported += gaps
        if self.unusable_cells:
            text = f"{self.unusable_cells} cells are constant, saturated or not finite"
            found.append(Finding("cells", text))
        if not self.motion.mounting_known:
            text = "no static transform to the radar: it is taken to face forward"
            found.append(Finding("radar pose", text, quiet=True))
        return found

    def encode(self, block: PulseBlock) -> Iterator[Tiles]:
        for beam, windows, usable in self.conditioned(block):
            power = mean_power(windows) * usable
            power_db = 10 * np.log10(np.where(power > 0, power, np.nan))
            images = LazyImages(self._encoding, windows, power)
            yield Tiles(beam, self._settings.dwell_pulses, images, power_db)

    def skip(self, block: PulseBlock) -> int:
        """Keeps a block's pulses, but drops the windows that it completes. Returns their number."""
        return sum(1 for _ in self.windows.advance(block, *self._windowing(block)))

    def conditioned(self, block: PulseBlock) -> Iterator[tuple[Beam, np.ndarray, np.ndarray]]:
        """Each window (cells, dwell_pulses) as the models expect it, and which cells are usable."""
        heading_rad, length, hop = self._windowing(block)
        for beam, windows in self.windows.add(block, heading_rad, length, hop):
            usable = conditioning.usable_cells(windows)
            self.unusable_cells = int((~usable).sum())
            if not self.unusable_cells:
                windows = self._balance(windows, usable)
            else:
                windows[~usable] = 0
                if usable.any():
                    windows[usable] = self._balance(windows[usable], usable)
            if (advance_m := self.motion.advance_m(beam, length)) is not None:
                cell_m = beam.cell_m(len(windows), np.inf)
                windows = compensate_motion(windows, advance_m, cell_m, self._settings.carrier_hz)
                usable &= mean_power(windows) > 0
            dwell = self._settings.dwell_pulses
            resampled = replace(beam, pulse_interval_s=beam.pulse_interval_s * length / dwell)
            yield resampled, conditioning.resample(windows, dwell), usable

    def _windowing(self, block: PulseBlock) -> tuple[float, int, int]:
        """Own ship's heading, and a window's length and hop in this radar's pulses."""
        prf_hz = 1 / block.beam.pulse_interval_s
        length = window_pulses(self._settings.dwell_pulses, prf_hz, self._settings.carrier_hz)
        if length * block.iq.shape[1] > _MAX_WINDOW_SAMPLES:
            raise InputError(f"a window would hold over {_MAX_WINDOW_SAMPLES:,} samples")
        hop = max(1, round(self._settings.hop_s * prf_hz))
        return self.motion.heading_rad(block.beam.stamp_ns), length, hop

    def _balance(self, windows: np.ndarray, cells: np.ndarray) -> np.ndarray:
        if self._offsets_since != self.windows.breaks:
            self._offsets_since = self.windows.breaks
            self._offsets = conditioning.Offsets(len(cells), self._settings.hop_s)
        windows = self._imbalance.correct(self._offsets.remove(windows, cells))
        return windows.conj() if self._settings.invert_doppler else windows
