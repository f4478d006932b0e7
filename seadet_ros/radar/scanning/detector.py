"""Finds plots and land in a scanning radar's spokes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import cv2
import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, Pose, along_and_across, wrap
from seadet_ros.radar.plots import BearingSettings, CellScores, Land
from seadet_ros.radar.scanning.cfar import Integrator, deviations, is_clear, solid_echoes
from seadet_ros.radar.scanning.echoes import Echoes, are_side_lobes, find_echoes
from seadet_ros.radar.scanning.land import PULSE_SHARE, GroundMap, LandView, largest_echo_m
from seadet_ros.radar.scanning.picture import PlanPicture, draw_plan
from seadet_ros.radar.scanning.sweep import BEHIND, CHUNK, ROW_RAD, ROWS, Sector, Sweep
from seadet_ros.settings.declaring import grouped, setting
from seadet_ros.tracking.measurements import (
    Coverage,
    Measurement,
    Measurements,
    Swing,
    polar_covariances,
)

_CONTEXT = BEHIND
"""A chunk is searched together with this many rows on each side of it."""
_OWN = slice(_CONTEXT, -_CONTEXT)
_SOLID_SCORE = 1.5
"""A solid echo scores at least this many times the threshold."""
_SMEAR_BEAMS = 1.7
"""The width of a strong point target's echo, in beams. It is subtracted from each echo's width."""
_WANDER_ALONG, _WANDER_ACROSS = 0.08, 0.13
"""How far an echo's centroid wanders from turn to turn, as a share of its extent."""
_HEADING_DEG = 0.8
"""The error that remains in the heading at the moment when the beam passes."""
_LAND_FRAGMENT_MASS = 6.0
"""An echo with less mass that touches land may be a piece of that land that the map has missed."""
_MOST_SWING_RAD = np.radians(1.5)
"""The most by which plots are corrected for heading. Beyond it, the tracks are rotated instead."""
_STALE_NS = 2 * SECOND_NS
_MOST_PLOTS = 300


@dataclass(frozen=True)
class ScanSettings(BearingSettings):
    scan_threshold: float = setting(
        5.0,
        "The threshold, in standard deviations above the sea. A lower one gives more plots, true and false.",
        "",
        (1, 100),
        live=True,
    )
    scan_beam_deg: float = setting(5.0, "The antenna's beam width.", "deg", (0.3, 15))
    min_range_m: float = setting(20.0, "Nothing nearer is reported.", "m", (0, 10_000), live=True)
    blanked_sectors_deg: tuple[float, ...] = setting(
        (),
        "Bearings to ignore. Give two for each sector, from and to, clockwise of the radar's bow.",
    )
    largest_target_m: float = setting(
        400.0, "A larger echo that stays put is land, and is never cued.", "m", (5, 5000), live=True
    )
    stamped_on_arrival: bool = setting(
        True, "True if a sector's stamp is its last spoke's time, as with halo_radar."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        grouped(self.blanked_sectors_deg, 2, "blanked_sectors_deg")


class ScanDetector:
    """`pose_at` gives a frame's pose in the fixed frame at a time."""

    def __init__(self, settings: ScanSettings, pose_at: Callable[[str, int], Pose]) -> None:
        self.settings, self._pose_at = settings, pose_at
        self._start_afresh()

    def _start_afresh(self) -> None:
        blanked = grouped(self.settings.blanked_sectors_deg, 2, "blanked_sectors_deg")
        self._sweep = Sweep(blanked, self.settings.stamped_on_arrival)
        self._integrator, self._map = Integrator(), GroundMap()
        self._sea = np.zeros((1, 0), np.float32)
        self._searched = np.zeros(ROWS, bool)
        self._chunks = 0
        self._swung_rad = 0.0
        self._land: dict[int, np.ndarray] = {}
        self._echoes: dict[int, Echoes] = {}
        """This and `_land` hold the results of the last scan, by chunk."""

    def detect(
        self, sector: Sector
    ) -> Iterator[Coverage | Measurements | CellScores | Swing | Land | PlanPicture]:
        if self._sweep.is_restart(sector):
            self._start_afresh()
        sweep, settings = self._sweep, self.settings
        if not np.array_equal(ranges_m := sweep.ranges_of(sector), sweep.ranges_m):
            self._integrator.rescale(sweep, ranges_m)
            self._searched[:], self._sea, self._echoes = False, self._sea[:, :0], {}
        for first in sweep.add(sector, lambda stamp_ns: self._pose_at(sector.frame_id, stamp_ns)):
            rows = (first + np.arange(-_CONTEXT, CHUNK + _CONTEXT)) % ROWS
            fresh = sector.stamp_ns - sweep.stamps_ns[rows] < _STALE_NS
            if fresh[_OWN].any():
                yield from self._search(sector.frame_id, rows, fresh)
                self._searched[rows[_OWN]] = fresh[_OWN] & sweep.seen[rows[_OWN]]
            if abs(self._correction_rad) > _MOST_SWING_RAD:
                yield Swing(sector.stamp_ns, sector.frame_id, self._correction_rad)
                self._swung_rad = self._map.offset_rad
            self._chunks += 1
            if self._chunks % (ROWS // CHUNK) == 0 and self._searched.any():
                beam_rad = np.radians(settings.scan_beam_deg)
                self._map.add_turn(sweep, self._searched, beam_rad, settings.largest_target_m)
                self._searched[:] = False
            if first % (ROWS // 2) < CHUNK:
                radar = self._pose_at(sector.frame_id, sector.stamp_ns)
                points = np.concatenate([np.zeros((0, 2)), *self._land.values()])
                yield Land(sector.stamp_ns, sector.frame_id, _level(radar, points))
                yield PlanPicture(
                    sector.stamp_ns,
                    sector.frame_id,
                    cache(partial(draw_plan, sweep, self._correction_rad)),
                )

    @property
    def _correction_rad(self) -> float:
        return self._map.offset_rad - self._swung_rad

    def _search(
        self, frame: str, rows: np.ndarray, fresh: np.ndarray
    ) -> Iterator[Coverage | Measurements | CellScores]:
        sweep, settings, chunk = self._sweep, self.settings, rows[_CONTEXT] // CHUNK
        beam_rows = np.radians(settings.scan_beam_deg) / ROW_RAD
        seen = sweep.seen[rows, None] & (sweep.ranges_m >= settings.min_range_m)
        video, span = sweep.echoes[rows] * seen, int(0.7 * beam_rows) | 1
        smooth = cv2.blur(video, (1, span))
        if self._chunks < ROWS // CHUNK or not chunk % 4 or not self._sea.size:
            # The sea's level at each range is the lower quartile over a sample of the bearings.
            sample = np.sort(sweep.echoes[np.flatnonzero(sweep.seen)[::18]].T.copy()).T
            quartile = sample[len(sample) // 4] if len(sample) else smooth[0]
            self._sea = cv2.blur(quartile[None], (5, 1))
        solid, specks = solid_echoes(video, self._sea, sweep, span)
        land = self._map.view(sweep, rows, solid, _OWN)
        solid &= is_clear(specks & ~land.ashore) | land.ashore
        afloat = seen & ~land.ashore
        scores = self.score(smooth, self._sea, afloat, rows)
        ashore = land.ashore & (solid | (scores > settings.scan_threshold))
        np.maximum(
            scores, np.float32(_SOLID_SCORE * settings.scan_threshold), out=scores, where=solid
        )
        scores *= afloat

        shore = cv2.dilate(ashore.view(np.uint8), None)
        echoes = find_echoes(scores, smooth, shore, settings.scan_threshold, beam_rows)
        here = (echoes.rows >= _CONTEXT) & (echoes.rows < _CONTEXT + CHUNK)
        own = echoes.only(here & fresh[echoes.rows.astype(int)])
        self._echoes[chunk] = own.shifted(rows[0])
        others = Echoes(
            *map(np.concatenate, zip(echoes.shifted(rows[0]), *self._echoes.values(), strict=True))
        )
        cell_m = sweep.ranges_m[1] - sweep.ranges_m[0]
        largest_m = largest_echo_m(sweep.ranges_m[-1], settings.largest_target_m)
        too_deep = own.depths * cell_m > largest_m
        ashore |= solid if too_deep.any() else solid & land.fixed
        # Land is published as the near edges of its echoes, on every second row.
        edges = np.argwhere(ashore[_OWN][::2, 1:] > ashore[_OWN][::2, :-1]) * (2, 1) + (_CONTEXT, 1)
        self._land[chunk] = self._points(rows, *edges.T)

        own = own.only(np.flatnonzero(~too_deep))
        own = own.only(np.argsort(-own.masses, kind="stable")[:_MOST_PLOTS])
        newest_ns = int(
            sweep.stamps_ns.max()
        )  # The median is a float, too coarse for whole stamps.
        stamp_ns = newest_ns + int(np.median(sweep.stamps_ns[rows[_OWN]][fresh[_OWN]] - newest_ns))
        radar = self._pose_at(frame, stamp_ns)
        places = _level(radar, self._points(rows, own.rows, own.cells))
        doubtful = are_side_lobes(own.shifted(rows[0]), others, beam_rows)
        doubtful |= (own.shore_cells > 0) & (own.masses < _LAND_FRAGMENT_MASS)
        # An echo that the range limit cuts off may be the tip of a coast that lies beyond it.
        doubtful |= own.cells + own.depths / 2 >= len(sweep.ranges_m) - 1
        yield Measurements(stamp_ns, frame, self._measurements(own, places, doubtful))
        yield self._coverage(stamp_ns, frame, radar, rows, fresh, land)
        yield CellScores(
            stamp_ns,
            frame,
            bearing_rad=np.arctan2(places[:, 1], places[:, 0]),
            cells=own.cells.round().astype(int),
            ranges_m=np.hypot(*places.T),
            scores=own.peaks,
            thresholds=np.full_like(own.peaks, settings.scan_threshold),
            radial_mps=np.full_like(own.peaks, np.nan),
        )

    def score(
        self, smooth: np.ndarray, sea: np.ndarray, seen: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        now = deviations(smooth - sea, seen, self._sweep.quantum)
        return self._integrator.add(now, self._sweep, rows, _OWN)

    def _measurements(
        self, echoes: Echoes, places: np.ndarray, doubtful: np.ndarray
    ) -> list[Measurement]:
        settings, ranges_m, cell_ranges_m = self.settings, np.hypot(*places.T), self._sweep.ranges_m
        cell_m = cell_ranges_m[1] - cell_ranges_m[0]
        depths_m = np.maximum((echoes.depths - 1) * cell_m - PULSE_SHARE * cell_ranges_m[-1], 0)
        smear_rad = _SMEAR_BEAMS * np.radians(settings.scan_beam_deg)
        widths_m = np.maximum(echoes.heights * ROW_RAD - smear_rad, 0) * ranges_m
        along_m = np.hypot(cell_m / 2, _WANDER_ALONG * echoes.depths * cell_m)
        across_m = np.hypot(
            np.radians(np.hypot(settings.bearing_noise_deg, _HEADING_DEG)) * ranges_m,
            _WANDER_ACROSS * np.hypot(widths_m, depths_m),
        )
        covariances = polar_covariances(places, along_m, np.maximum(across_m, cell_m / 2))
        extents_m = zip(depths_m.tolist(), widths_m.tolist(), strict=True)
        columns = zip(
            places, covariances, np.log(echoes.masses).clip(min=0).tolist(), extents_m, strict=True
        )
        return [
            Measurement(*each, doubtful=flag)
            for each, flag in zip(columns, doubtful.tolist(), strict=True)
        ]

    def _coverage(
        self,
        stamp_ns: int,
        frame: str,
        radar: Pose,
        rows: np.ndarray,
        fresh: np.ndarray,
        land: LandView,
    ) -> Coverage:
        sweep = self._sweep
        unseen_m = np.array([[0], [np.inf]])
        ashore_m = np.where(fresh & sweep.seen[rows], land.ashore_m, unseen_m)[:, _OWN][:, 1::3]
        first_rad = wrap(rows[_CONTEXT] * ROW_RAD + self._correction_rad - radar.yaw_rad)
        span_m = max(sweep.ranges_m[0], self.settings.min_range_m), sweep.ranges_m[-1]
        return Coverage(stamp_ns, frame, first_rad, CHUNK * ROW_RAD, *span_m, ashore_m)

    def _points(self, rows: np.ndarray, at_rows: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """The positions (points, 2) of these rows and cells in the fixed frame."""
        sweep, azimuths_rad = self._sweep, (rows[0] + at_rows) * ROW_RAD + self._correction_rad
        ranges_m = sweep.ranges_m[0] + cells * (sweep.ranges_m[1] - sweep.ranges_m[0])
        towards = np.stack([np.cos(azimuths_rad), np.sin(azimuths_rad)], axis=1)
        return sweep.origins[rows[at_rows.astype(int)]] + ranges_m[:, None] * towards


def _level(radar: Pose, points: np.ndarray) -> np.ndarray:
    """Takes points (n, 2) from the fixed frame to that of the radar, ignoring its roll and pitch."""
    return (points - radar.position[:2]) @ along_and_across(radar.yaw_rad).T
