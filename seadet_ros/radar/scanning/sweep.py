"""Places a scanning radar's spokes in a polar image that does not turn with the boat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS, Pose, in_arc, jumped_back, wrap

ROWS = 720
ROW_RAD = 2 * np.pi / ROWS
CHUNK = 90
"""The number of rows that are searched at a time."""
MAX_SPOKES, MAX_SPOKE_CELLS = 8192, 16_384
_MOST_CELLS = 768
BEHIND = 30
"""A chunk waits until the beam is this many rows past it, so that an echo on its edge is whole."""


@dataclass(frozen=True)
class Sector:
    stamp_ns: int
    frame_id: str
    first_rad: float
    step_rad: float
    """The angle between spokes. It is anticlockwise, so it is negative for most radars."""
    first_range_m: float
    last_range_m: float
    echoes: np.ndarray
    """Amplitudes (spokes, cells)."""

    def __post_init__(self) -> None:
        spokes, cells = self.echoes.shape
        if not (0 < spokes <= MAX_SPOKES and 8 <= cells <= MAX_SPOKE_CELLS):
            raise InputError(
                f"a sector must have 1 to {MAX_SPOKES} spokes of 8 to {MAX_SPOKE_CELLS} cells"
            )
        if not 0 <= self.first_range_m < self.last_range_m < 1e6:
            raise InputError("a sector's range_max must be more than its range_min")
        if not (np.isfinite(self.first_rad) and abs(self.step_rad) * spokes < 6.3):
            raise InputError("a sector's angles are not finite, or span more than a turn")
        if not np.isfinite(self.echoes).all():
            raise InputError("a sector's echoes are not finite")


class Sweep:
    """Row r looks along azimuth r * ROW_RAD in the fixed frame, from wherever the radar then was."""

    def __init__(self, blanked_deg: list[tuple[float, ...]], stamped_on_arrival: bool) -> None:
        self._blanked_deg, self._stamped_on_arrival = blanked_deg, stamped_on_arrival
        self.ranges_m = np.zeros(0)
        self.echoes = np.zeros((ROWS, 0), np.float32)
        self.seen = np.zeros(ROWS, bool)
        self.stamps_ns = np.zeros(ROWS, np.int64)
        self.origins = np.zeros((ROWS, 2))
        self._weakest, self.strongest = np.inf, 0.0
        self._rate_rps = 2 * np.pi / 2.5
        self._last: Sector | None = None
        self._row = self._done = 0

    @property
    def quantum(self) -> float:
        """One level of a quantised video, taken to have 16 or more. It is near 0 for a linear video."""
        return min(max(self._weakest, self.strongest / 1e4), self.strongest / 15)

    def is_restart(self, sector: Sector) -> bool:
        last = self._last
        return bool(
            last
            and (last.frame_id != sector.frame_id or jumped_back(sector.stamp_ns, last.stamp_ns))
        )

    def rescaled(self, picture: np.ndarray, ranges_m: np.ndarray) -> np.ndarray:
        """Resamples an image from this sweep's ranges to others, with 0 where nothing is known."""
        if not len(self.ranges_m):
            return np.zeros((ROWS, len(ranges_m)), np.float32)
        cells = np.interp(ranges_m, self.ranges_m, np.arange(len(self.ranges_m)), -1, -1).round()
        return np.ascontiguousarray(picture[:, cells.astype(int)] * (cells >= 0))

    def ranges_of(self, sector: Sector) -> np.ndarray:
        cells = sector.echoes.shape[1]
        kept = cells // ceil(cells / _MOST_CELLS)
        places = ((np.arange(kept) + 0.5) * cells / kept - 0.5) / (cells - 1)
        return sector.first_range_m + places * (sector.last_range_m - sector.first_range_m)

    def add(self, sector: Sector, pose_at: Callable[[int], Pose]) -> Iterator[int]:
        """Yields the first row of each chunk that has become ready."""
        spokes, ranges_m = len(sector.echoes), self.ranges_of(sector)
        step_rad = sector.step_rad or self._step_since(sector)
        span_ns = round(spokes * abs(step_rad) / self._rate(sector) * SECOND_NS)
        began_ns = sector.stamp_ns - span_ns if self._stamped_on_arrival else sector.stamp_ns
        first, last = pose_at(began_ns), pose_at(began_ns + span_ns)
        if not np.array_equal(ranges_m, self.ranges_m):
            self.echoes, self.ranges_m = self.rescaled(self.echoes, ranges_m), ranges_m

        way = -1 if step_rad < 0 else 1
        start_rad = first.yaw_rad + sector.first_rad - step_rad / 2
        turn_rad = spokes * step_rad + wrap(last.yaw_rad - first.yaw_rad)
        start, stop = (
            int(np.ceil(way * rad / ROW_RAD)) for rad in (start_rad, start_rad + turn_rad)
        )
        count = max(stop - start, 1)
        rows, shares = way * (start + np.arange(count)) % ROWS, (np.arange(count) + 0.5) / count
        size = (len(ranges_m), count)
        self.echoes[rows] = cv2.resize(sector.echoes, size, interpolation=cv2.INTER_AREA)
        self.stamps_ns[rows] = began_ns + (shares * span_ns).astype(np.int64)
        positions = first.position + np.outer(shares, last.position - first.position)
        self.origins[rows] = positions[:, :2]
        bearings_deg = -np.degrees(sector.first_rad + shares * spokes * step_rad)
        self.seen[rows] = True
        for arc in self._blanked_deg:
            self.seen[rows] &= ~in_arc(bearings_deg, *arc)
        if weakest := cv2.minMaxLoc(sector.echoes, (sector.echoes > 0).view("u1"))[0]:
            self._weakest = min(self._weakest, weakest)
        self.strongest = max(self.strongest, float(sector.echoes.max()))

        # Progress is counted in the beam's own direction, and a slip backwards is only noise.
        if self._last is None:
            self._row = start
            self._done = start // CHUNK * CHUNK
        self._row += (start - self._row + 20) % ROWS - 20 + count
        self._last = sector
        while self._done + CHUNK + BEHIND <= self._row:
            yield (self._done if way > 0 else 1 - self._done - CHUNK) % ROWS
            self._done += CHUNK

    def _step_since(self, sector: Sector) -> float:
        """A sector of one spoke states no step."""
        return wrap(sector.first_rad - self._last.first_rad) if self._last else -ROW_RAD

    def _rate(self, sector: Sector) -> float:
        """The rate of rotation, from the stamps.

        A driver's scan_time and time_increment may be wrong.
        """
        if self._last and 0 < (seconds := (sector.stamp_ns - self._last.stamp_ns) / SECOND_NS) < 1:
            turned_rad = abs(wrap(sector.first_rad - self._last.first_rad))
            self._rate_rps += 0.5 * (turned_rad - self._rate_rps * seconds)
        self._rate_rps = float(np.clip(self._rate_rps, 0.5, 20))
        return self._rate_rps
