"""What a coherent radar delivers."""

from dataclasses import dataclass

import numpy as np

from seadet_ros.errors import InputError

MAX_CELLS, MAX_PULSES = 16_384, 1_000_000


@dataclass(frozen=True)
class Beam:
    """Where the radar looked, from the pulse sent at `stamp_ns`."""

    stamp_ns: int
    frame_id: str
    bearing_rad: float
    """The bearing of the beam's centre, anticlockwise from the frame's x axis."""
    width_rad: float
    pulse_interval_s: float
    first_range_m: float
    last_range_m: float

    def __post_init__(self) -> None:
        if not np.isfinite([self.bearing_rad, self.width_rad]).all():
            raise InputError("the beam's angles are not finite")
        if not 1e-6 <= self.pulse_interval_s <= 1:
            raise InputError(
                f"the pulse interval must be 1e-6 to 1 s, not {self.pulse_interval_s:g}"
            )
        if not 0 <= self.first_range_m <= self.last_range_m < 1e6:
            raise InputError(
                f"the cells must run outwards, not from {self.first_range_m:g} m "
                f"to {self.last_range_m:g} m"
            )

    def ranges_m(self, cells: int) -> np.ndarray:
        return np.linspace(self.first_range_m, self.last_range_m, cells)

    def cell_m(self, cells: int, lone_cell_m: float) -> float:
        """A cell's depth. It cannot be worked out from a single cell, so `lone_cell_m` is used then."""
        return (self.last_range_m - self.first_range_m) / (cells - 1) if cells > 1 else lone_cell_m


@dataclass(frozen=True)
class PulseBlock:
    beam: Beam
    iq: np.ndarray
    """complex64 (pulses, cells)."""

    def __post_init__(self) -> None:
        pulses, cells = self.iq.shape
        if not (0 < pulses <= MAX_PULSES and 0 < cells <= MAX_CELLS):
            raise InputError(
                f"a block needs 1 to {MAX_PULSES:,} pulses of 1 to {MAX_CELLS:,} cells, "
                f"not {pulses} x {cells}"
            )
        if cells > 1 and self.beam.first_range_m == self.beam.last_range_m:
            raise InputError(f"all {cells} cells are said to lie at the same range")

    def pulse_stamp_ns(self, pulse: int) -> int:
        return self.beam.stamp_ns + round(pulse * self.beam.pulse_interval_s * 1e9)

    @property
    def end_ns(self) -> int:
        """When the next block should start."""
        return self.pulse_stamp_ns(len(self.iq))
