"""Cuts a stream of blocks into overlapping windows, none of which spans a break."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seadet_ros.navigation.transforms import wrap
from seadet_ros.radar.coherent.pulses import Beam, PulseBlock


class Windows:
    """A break is a lost pulse, another pulse rate or set of cells, or a beam that has moved."""

    def __init__(self, jitter_s: float = 0.0) -> None:
        self._jitter_s = jitter_s
        self._blocks: deque[tuple[PulseBlock, float]] = deque()
        self._previous: PulseBlock | None = None
        self._start = 0
        """Where the next window starts, in pulses from the start of the oldest block."""
        self._held = 0
        self.breaks = 0
        """The number of breaks in the stream, counting its start but not movements of the beam."""
        self.gaps = 0
        """How many of those breaks were caused by lost pulses."""

    def add(
        self, block: PulseBlock, heading_rad: float, length: int, hop: int
    ) -> Iterator[tuple[Beam, np.ndarray]]:
        """Each window (cells, length) that the block completes, and the beam at its first pulse."""
        for beam, start in self.advance(block, heading_rad, length, hop):
            yield beam, self._cut(start, length)

    def advance(
        self, block: PulseBlock, heading_rad: float, length: int, hop: int
    ) -> Iterator[tuple[Beam, int]]:
        """As `add`, but yields only the pulse of the oldest block at which each window starts."""
        is_break = self._is_break(block)
        self.breaks += is_break
        if is_break or self._has_turned(block.beam, heading_rad):
            self._blocks.clear()
            self._start = self._held = 0
        self._blocks.append((block, heading_rad))
        self._previous = block
        self._held += len(block.iq)
        while True:
            while self._blocks and self._start >= (spent := len(self._blocks[0][0].iq)):
                self._blocks.popleft()
                self._start -= spent
                self._held -= spent
            if self._start + length > self._held:
                return
            first, start = self._blocks[0][0], self._start
            self._start += hop
            yield replace(first.beam, stamp_ns=first.pulse_stamp_ns(start)), start

    def _cut(self, start: int, length: int) -> np.ndarray:
        window = np.empty((self._blocks[0][0].iq.shape[1], length), np.complex64)
        filled, skip = 0, start
        for block, _ in self._blocks:
            part = block.iq[skip : skip + length - filled]
            window[:, filled : filled + len(part)] = part.T
            filled, skip = filled + len(part), 0
        return window

    def _is_break(self, block: PulseBlock) -> bool:
        if self._previous is None or _layout(block) != _layout(self._previous):
            return True
        slip_s = abs(block.beam.stamp_ns - self._previous.end_ns) / 1e9
        lost = slip_s > block.beam.pulse_interval_s / 2 + self._jitter_s
        self.gaps += lost
        return lost

    def _has_turned(self, beam: Beam, heading_rad: float) -> bool:
        """A beam that holds still on the boat, or on the water, has not moved."""
        if not self._blocks:
            return False
        oldest, old_heading_rad = self._blocks[0]
        on_boat = wrap(beam.bearing_rad - oldest.beam.bearing_rad)
        on_water = wrap(on_boat + heading_rad - old_heading_rad)
        return min(abs(on_boat), abs(on_water)) > beam.width_rad / 4 + 1e-6


def _layout(block: PulseBlock) -> tuple[object, ...]:
    beam = block.beam
    return (
        beam.frame_id,
        beam.pulse_interval_s,
        beam.first_range_m,
        beam.last_range_m,
        block.iq.shape[1],
    )
