"""A scanning radar's spokes to plots and land."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, Pose, along_and_across
from seadet_ros.radar.plots import BearingSettings, CellScores, Land
from seadet_ros.radar.scanning.cfar import brightness, deviations, extents_m, find_land
from seadet_ros.radar.scanning.sweep import CHUNK, ROW_RAD, ROWS, Sector, Sweep
from seadet_ros.settings.declaring import grouped, setting
from seadet_ros.tracking.measurements import Measurement, Measurements

_CONTEXT = 60
"""Rows on each side of a chunk. Those ahead of the beam are from the turn before."""
_KEPT, _MOST_DEVIATIONS = 0.7, 6.0
"""The share of the running mean that a turn keeps, and the most that one turn can add to it."""
_LASTING_GAIN = 2.1
_STALE_NS = 2 * SECOND_NS
_MOST_PLOTS = 300
_PICTURE_PX = 600


@dataclass(frozen=True)
class ScanSettings(BearingSettings):
    scan_threshold: float = setting(
        5.0,
        "Standard deviations above the sea. Lower finds more, true and false.",
        "",
        (1, 100),
        live=True,
    )
    scan_beam_deg: float = setting(5.0, "The antenna's beam width.", "deg", (0.3, 15))
    min_range_m: float = setting(20.0, "Nothing nearer is reported.", "m", (0, 10_000), live=True)
    blanked_sectors_deg: tuple[float, ...] = setting(
        (), "Bearings to ignore. Two numbers a sector: from and to, clockwise of the radar's bow."
    )
    largest_target_m: float = setting(
        150.0, "A larger echo is land: an obstacle, and never cued.", "m", (5, 5000), live=True
    )
    stamped_on_arrival: bool = setting(
        True, "True if a sector's stamp is its last spoke's time, as with halo_radar."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        grouped(self.blanked_sectors_deg, 2, "blanked_sectors_deg")


@dataclass(frozen=True)
class PlanPicture:
    """The last turn in grey, with the radar in the middle and the fixed frame's y upwards."""

    stamp_ns: int
    frame_id: str
    draw: Callable[[], np.ndarray]


class ScanDetector:
    """`pose_at` gives a frame's pose in the fixed frame at a time."""

    def __init__(self, settings: ScanSettings, pose_at: Callable[[str, int], Pose]) -> None:
        self.settings, self._pose_at = settings, pose_at
        self._start_afresh()

    def _start_afresh(self) -> None:
        blanked = grouped(self.settings.blanked_sectors_deg, 2, "blanked_sectors_deg")
        self._sweep = Sweep(blanked, self.settings.stamped_on_arrival)
        self._means = np.zeros((2, ROWS, 0), np.float32)
        """Running means of the deviations: up to this turn, and up to the one before."""
        self._mean_origins = np.zeros((ROWS, 2))
        self._land: dict[int, np.ndarray] = {}

    def detect(self, sector: Sector) -> Iterator[Measurements | CellScores | Land | PlanPicture]:
        if self._sweep.is_restart(sector):
            self._start_afresh()
        sweep = self._sweep
        if not np.array_equal(ranges_m := sweep.ranges_of(sector), sweep.ranges_m):
            self._means = np.array([sweep.rescaled(mean, ranges_m) for mean in self._means])
        for first in sweep.add(sector, lambda stamp_ns: self._pose_at(sector.frame_id, stamp_ns)):
            rows = (first + np.arange(-_CONTEXT, CHUNK + _CONTEXT)) % ROWS
            fresh = sector.stamp_ns - sweep.stamps_ns[rows] < _STALE_NS
            if fresh[_CONTEXT:-_CONTEXT].any():
                yield from self._search(sector.frame_id, rows, fresh)
            if first % (ROWS // 2) < CHUNK:
                radar = self._pose_at(sector.frame_id, sector.stamp_ns)
                points = np.concatenate([np.zeros((0, 2)), *self._land.values()])
                yield Land(sector.stamp_ns, sector.frame_id, _level(radar, points))
                yield PlanPicture(sector.stamp_ns, sector.frame_id, self._draw)

    def _search(
        self, frame: str, rows: np.ndarray, fresh: np.ndarray
    ) -> Iterator[Measurements | CellScores]:
        sweep, settings, own = self._sweep, self.settings, slice(_CONTEXT, -_CONTEXT)
        beam_rad, quantum = np.radians(settings.scan_beam_deg), sweep.quantum
        seen = (sweep.seen[rows, None] & (sweep.ranges_m >= settings.min_range_m)).astype("f4")
        smooth = cv2.blur(sweep.echoes[rows] * seen, (1, int(0.7 * beam_rad / ROW_RAD) | 1))
        sample = np.sort(sweep.echoes[np.flatnonzero(sweep.seen)[::18]].T.copy()).T
        sea = sample[len(sample) // 4] if len(sample) else smooth[0]
        sea = cv2.blur(sea[None], (5, 1))
        bright = brightness(smooth, sea, quantum)
        land, doubtful = find_land(bright, sweep.ranges_m, beam_rad, settings.largest_target_m)
        shore = np.argwhere(land[own][::2, 1:] > land[own][::2, :-1]) * (2, 1) + (_CONTEXT, 1)
        self._land[rows[_CONTEXT] // CHUNK] = self._points(rows, *shore.T)

        scores = self.score(smooth, sea, seen * ~land, quantum, rows)
        yield from self._plots(frame, rows, fresh, scores * ~doubtful, smooth)

    def score(
        self,
        smooth: np.ndarray,
        sea: np.ndarray,
        seen: np.ndarray,
        quantum: float,
        rows: np.ndarray,
    ) -> np.ndarray:
        """The deviation of this turn alone or, scaled to as few false alarms, of the last several."""
        now = deviations(smooth - sea, seen, quantum)
        sweep, (latest, earlier) = self._sweep, self._means
        own, middle = rows[_CONTEXT:-_CONTEXT], rows[len(rows) // 2]
        before = self._as_seen_now(
            earlier, rows, sweep.origins[middle] - self._mean_origins[middle]
        )
        mean = _KEPT * before + (1 - _KEPT) * np.minimum(now, _MOST_DEVIATIONS)

        latest[own], self._mean_origins[own] = mean[_CONTEXT:-_CONTEXT], sweep.origins[own]
        opposite = (own + ROWS // 2) % ROWS
        earlier[opposite] = latest[opposite]
        return np.maximum(now, _LASTING_GAIN * mean * (now > 0.5))

    def _as_seen_now(
        self, picture: np.ndarray, rows: np.ndarray, moved_m: np.ndarray
    ) -> np.ndarray:
        """Those rows, with each cell looked up where it lay before the radar moved."""
        ranges_m = self._sweep.ranges_m.astype(np.float32)
        cell_m = ranges_m[1] - ranges_m[0]
        if np.hypot(*moved_m) < cell_m / 4:
            return picture[rows]
        moved = (moved_m @ (1, 1j) * np.exp(-1j * ROW_RAD * rows))[:, None].astype(np.complex64)
        range_m, turn_rad = cv2.cartToPolar(moved.real + ranges_m, moved.imag + 0 * ranges_m)
        at_rows = rows[:, None].astype(np.float32) + turn_rad / np.float32(ROW_RAD)
        at_rows -= (at_rows >= ROWS) * np.float32(ROWS)
        return cv2.remap(picture, (range_m - ranges_m[0]) / cell_m, at_rows, cv2.INTER_LINEAR)

    def _plots(
        self,
        frame: str,
        rows: np.ndarray,
        fresh: np.ndarray,
        scores: np.ndarray,
        smooth: np.ndarray,
    ) -> Iterator[Measurements | CellScores]:
        """One for each blob whose middle lies in the chunk, as seen from the radar's pose then."""
        sweep, settings = self._sweep, self.settings
        threshold, ranges_m = settings.scan_threshold, sweep.ranges_m
        # A blob takes in its weaker skirts, so that one echo does not break into several.
        _, blobs, stats, _ = cv2.connectedComponentsWithStats(
            (scores > 0.7 * threshold).view(np.uint8)
        )
        sizes_m = extents_m(stats, ranges_m, np.radians(settings.scan_beam_deg))
        found = []
        for blob in np.unique(blobs[scores > threshold])[:_MOST_PLOTS]:
            cell, row, cells, height = stats[blob, :4]
            box = np.s_[row : row + height, cell : cell + cells]
            inside = blobs[box] == blob
            weights = np.where(inside, smooth[box], 0) + 1e-30 * inside
            middle = (
                np.array([row, cell])
                + np.indices(inside.shape).reshape(2, -1) @ weights.ravel() / weights.sum()
            )
            if (
                _CONTEXT <= middle[0] < _CONTEXT + CHUNK
                and fresh[int(middle[0])]
                and height < 2 * _CONTEXT
            ):
                found.append((*middle, scores[box][inside].max(), *sizes_m[blob]))
        at_rows, cells, peaks, depths_m, widths_m = np.reshape(found, (-1, 5)).T

        stamp_ns = int(
            np.median(sweep.stamps_ns[rows][_CONTEXT:-_CONTEXT][fresh[_CONTEXT:-_CONTEXT]])
        )
        places = _level(self._pose_at(frame, stamp_ns), self._points(rows, at_rows, cells))
        plots = [
            Measurement.polar(
                place,
                np.hypot(ranges_m[1] - ranges_m[0], depth_m / 6),
                np.hypot(np.radians(settings.bearing_noise_deg) * np.hypot(*place), width_m / 6),
                float(peak - threshold),
                max(depth_m, width_m),
            )
            for place, peak, depth_m, width_m in zip(places, peaks, depths_m, widths_m, strict=True)
        ]
        yield Measurements(stamp_ns, frame, plots)
        columns = (np.hypot(*places.T), peaks, np.full_like(peaks, threshold), np.nan * peaks)
        yield CellScores(
            stamp_ns, frame, np.arctan2(*places.T[::-1]), cells.round().astype(int), *columns
        )

    def _points(self, rows: np.ndarray, at_rows: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """(points, 2) in the fixed frame."""
        sweep, azimuths_rad = self._sweep, (rows[0] + at_rows) * ROW_RAD
        ranges_m = np.interp(cells, np.arange(len(sweep.ranges_m)), sweep.ranges_m)
        towards = np.c_[np.cos(azimuths_rad), np.sin(azimuths_rad)]
        return sweep.origins[rows[at_rows.astype(int)]] + ranges_m[:, None] * towards

    def _draw(self) -> np.ndarray:
        echoes, half = self._sweep.echoes, _PICTURE_PX / 2
        grey = cv2.convertScaleAbs(np.sqrt(echoes.clip(0) / (echoes.max() or 1)), alpha=255)
        flags = cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS
        return cv2.warpPolar(grey, (_PICTURE_PX,) * 2, (half, half), half, flags)[::-1]


def _level(radar: Pose, points: np.ndarray) -> np.ndarray:
    """Points (n, 2) of the fixed frame, as from a radar that has this heading and is level."""
    return (points - radar.position[:2]) @ along_and_across(radar.yaw_rad).T
