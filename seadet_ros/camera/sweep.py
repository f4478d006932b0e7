"""Lets the costly views of a stream take turns."""

from collections.abc import Sequence
from dataclasses import dataclass

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.views import View

SWEEP_NS = 400_000_000
"""Every view gets a turn this often. At 10 frames a second, a new object then waits at most 0.5 s."""
_QUICK_NS = 110_000_000
"""At about 10 frames a second or more, a new object can wait for the next frame to be reported."""
_BREAK_NS = 2 * SWEEP_NS
"""A longer gap starts a new stream, unless it was caused by dropped frames.

The first frame of a stream takes longest. Without that exception, a slow processor would drop
frames after it, and start a new stream every time.
"""


@dataclass(frozen=True)
class Interval:
    """The time from one frame to the next, counted from the start of the stream."""

    start_ns: int
    stop_ns: int

    @property
    def is_quick(self) -> bool:
        return self.stop_ns - self.start_ns <= _QUICK_NS

    def reaches(self, period_ns: int, offset_ns: int = 0) -> bool:
        """Whether it holds one of the times that lie a whole number of periods after the offset."""
        return (self.stop_ns - offset_ns) // period_ns > (self.start_ns - offset_ns) // period_ns

    def due(self, views: Sequence[View], period_ns: int = SWEEP_NS) -> list[View]:
        """The views whose turn falls in this interval. Turns are spread evenly over the period."""
        count = len(views)
        return [v for n, v in enumerate(views) if self.reaches(period_ns, n * period_ns // count)]


class Sweep:
    """Times a stream by its stamps alone, so that a recording gives the same boxes at any speed."""

    def __init__(self) -> None:
        self._first_ns = self._last_ns = 0
        self._shape: tuple[int, ...] = ()

    def advance(self, image: Image) -> Interval | None:
        """The interval since the last frame, or None if this frame starts a new stream."""
        last_ns, self._last_ns = self._last_ns, image.stamp_ns
        shape, self._shape = self._shape, image.pixels.shape
        gap_ns = image.stamp_ns - last_ns
        if shape == self._shape and gap_ns > 0 and (gap_ns < _BREAK_NS or image.follows_drops):
            return Interval(last_ns - self._first_ns, image.stamp_ns - self._first_ns)
        self._first_ns = image.stamp_ns
        return None
