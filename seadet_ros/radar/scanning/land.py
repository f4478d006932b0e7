"""A ground-stabilised map of where echoes persist, from which land is found.

Land is an echo that persists and is large, or that lies close to such an echo. A moving echo is
never land, whatever its size.
"""

from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.radar.scanning.sweep import ROW_RAD, ROWS, Sweep

_SIZE = 384
"""The map's width in cells. It is centred on the radar, and just holds the range scale."""
_MEMORY_TURNS, _LATELY_TURNS, _YOUNG_TURNS = 100, 15, 40
"""The map is a long average minus a short one, so a ship that is passing is not yet in it."""
_STEADY, _STEADY_AT_FIRST, _FLICKERING = 0.55, 0.9, 0.2
"""The share of scans in which a place must have an echo to be steady, or to be intermittent.

While the map is new, a passing ship fills its place for most of the scans, so the share starts
higher.
"""
_SMEAR_BEAMS = 2.5
"""The echo of a strong point target is up to this many beams wide."""
PULSE_SHARE = 0.007
"""The depth of a point target's echo, as a share of the range scale, which sets the pulse length."""
_GAP_M, _FRINGE_SHARE = 12.0, 0.025
"""Echoes are joined across this gap, or one cell. A coast's fringe is this share of the range scale."""
_LOBE_ROWS = 14
"""The beam's skirts spread a coast's echo by this many rows to each side."""
_HINTERLAND = 2.5
"""Fixed echoes behind land, out to this multiple of its range, are more land."""
_SWING_RAD, _SETTLING = np.radians(0.4), 0.998
"""How far the heading's error may drift in one chunk, and the share of the error that persists."""
_EDGE_NOISE = 0.35
"""The error of registering the image against the map, in rows. It allows for correlated cells."""
_ACROSS = np.arange(_SIZE, dtype=np.float32) - _SIZE // 2
_RADII, _AZIMUTHS_RAD = cv2.cartToPolar(*np.meshgrid(_ACROSS, _ACROSS))


class LandView(NamedTuple):
    """The map as the radar sees it: (rows, cells)."""

    ashore: np.ndarray
    """Where an echo is land."""
    fixed: np.ndarray
    """Where there is a steady echo. It is all false unless land is in view."""
    ashore_m: np.ndarray
    """(2, rows): the ranges at which land's fringe begins, and its hinterland ends."""


class GroundMap:
    def __init__(self) -> None:
        self._sums = np.zeros((4, _SIZE, _SIZE), np.float32)
        """For each place, decaying counts of the scans with an echo there and of those that searched
        it.

        The first two layers have the long memory, and the last two the short one.
        """
        self._centre, self._cell_m = np.zeros(2), 0.0
        self._layers = np.zeros((_SIZE, _SIZE, 4), np.uint8)
        """For each place: how often it has an echo, and whether it is land, near land or
        intermittent.
        """
        self._has_land = False
        self._lit = np.zeros((ROWS, 0), np.uint8)
        self._offsets_rad = np.zeros(ROWS, np.float32)
        self.offset_rad, self._variance_rad2 = 0.0, 0.0
        """The correction to add to own ship's heading, found from the land, and its variance."""

    def view(self, sweep: Sweep, rows: np.ndarray, solid: np.ndarray, own: slice) -> LandView:
        """The map along these rows. It also stores the `own` rows of `solid`, and registers them."""
        cells = solid.shape[1]
        if self._lit.shape[1] != cells:
            self._lit = np.zeros((ROWS, cells), np.uint8)
        self._lit[rows[own]] = solid[own]
        self.offset_rad *= _SETTLING
        self._variance_rad2 = min(self._variance_rad2 + _SWING_RAD**2, np.radians(5) ** 2)
        nowhere = np.zeros(solid.shape, bool)
        view = LandView(nowhere, nowhere, np.zeros((2, len(rows))))
        if self._has_land:
            coarse = (min(cells, _SIZE // 2), len(rows))
            ranges_m = cv2.resize(sweep.ranges_m[None].astype(np.float32), (coarse[0], 1))
            often, land, near, flickers = cv2.split(self._polar(sweep, rows, ranges_m))
            if land.any() or near.any():
                lit = cv2.resize(solid * np.uint8(255), coarse, interpolation=cv2.INTER_LINEAR)
                self._register(lit, often, near > 127, own)
                reach_m = np.maximum.accumulate((land > 127) * (_HINTERLAND * ranges_m), axis=1)
                lobes = cv2.dilate(land, np.ones((2 * _LOBE_ROWS + 1, 1), np.uint8))
                zone = (reach_m > ranges_m) | (cv2.max(near, lobes) > 127)
                ashore, fixed = (
                    cv2.resize(
                        each.view(np.uint8), solid.shape[::-1], interpolation=cv2.INTER_NEAREST
                    ).view(bool)
                    for each in (zone & (flickers > 64), often > 255 * _STEADY)
                )
                ends = [zone.argmax(axis=1), coarse[0] - 1 - zone[:, ::-1].argmax(axis=1)]
                view = LandView(ashore, fixed, ranges_m[0, ends] * zone.any(axis=1))
        self._offsets_rad[rows[own]] = self.offset_rad
        return view

    def add_turn(self, sweep: Sweep, looked: np.ndarray, beam_rad: float, largest_m: float) -> None:
        """`looked` says which rows were searched in this turn."""
        scale_m = sweep.ranges_m[-1]
        self._move(sweep.origins[looked].mean(axis=0), 2.1 * scale_m / _SIZE)
        rough = (_AZIMUTHS_RAD / np.float32(ROW_RAD)).astype(np.int32)
        x, y = ((sweep.origins - self._centre).T / self._cell_m).astype(np.float32)
        radii, azimuths_rad = cv2.cartToPolar(
            _ACROSS - x.take(rough, mode="wrap"), _ACROSS[:, None] - y.take(rough, mode="wrap")
        )
        at_rows = (azimuths_rad - self._offsets_rad.take(rough, mode="wrap")) / np.float32(ROW_RAD)
        at_rows -= ROWS * np.floor(at_rows / ROWS)
        step_m = sweep.ranges_m[1] - sweep.ranges_m[0]
        first_cell = np.float32(sweep.ranges_m[0] / step_m)
        at_cells = radii * np.float32(self._cell_m / step_m) - first_cell
        deep = cv2.dilate(self._lit, np.ones((1, int(self._cell_m / step_m) | 1), np.uint8))
        # 0 is not searched, 1 is empty and 2 is an echo. The first row is repeated, to wrap around.
        codes = np.r_[deep + 1, deep[:1] + 1] * np.r_[looked, looked[0]][:, None]
        seen = cv2.remap(codes, at_cells, at_rows, cv2.INTER_NEAREST)
        self._sums[:2] *= np.float32(1 - 1 / _MEMORY_TURNS)
        self._sums[2:] *= np.float32(1 - 1 / _LATELY_TURNS)
        self._sums[::2] += seen == 2
        self._sums[1::2] += seen > 0
        self._find_land(scale_m, beam_rad, largest_m)

    def _move(self, centre: np.ndarray, cell_m: float) -> None:
        """Recentres the map by whole cells, so that only a change of scale blurs it."""
        steps = np.round((centre - self._centre) / cell_m)
        if self._cell_m and (steps.any() or cell_m != self._cell_m):
            zoom = cell_m / self._cell_m
            to_old = np.c_[zoom * np.eye(2), zoom * steps + (1 - zoom) * (_SIZE // 2)]
            flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
            self._sums = np.array(
                [cv2.warpAffine(each, to_old, each.shape, flags=flags) for each in self._sums]
            )
            self._sums *= np.float32(min(zoom, 1 / zoom) ** 2)  # The pulse changes with the scale.
        self._centre, self._cell_m = self._centre + steps * cell_m, cell_m

    def _find_land(self, scale_m: float, beam_rad: float, largest_m: float) -> None:
        """Marks the large steady echoes as land. Widths are corrected for the beam's own."""
        lit, looks, lit_lately, looks_lately = self._sums
        often = lit / np.maximum(looks, np.float32(0.5))
        # A place that has been searched only once has no past, so that one scan decides.
        before = (lit - lit_lately + np.float32(1e-3) * often) / (
            looks - looks_lately + np.float32(1e-3)
        )
        easing = np.float32((_STEADY_AT_FIRST - _STEADY) / _YOUNG_TURNS)
        needed = np.maximum(_STEADY_AT_FIRST - easing * looks, np.float32(_STEADY))
        steady = cv2.morphologyEx(
            (np.minimum(often, before) > needed).view(np.uint8),
            cv2.MORPH_CLOSE,
            self._disc(_GAP_M / 2),
        )
        count, blobs, stats, _ = cv2.connectedComponentsWithStats(steady)
        where = np.flatnonzero(steady)
        labels, radii = blobs.ravel()[where], _RADII.ravel()[where]
        nearest, farthest = np.full(count, _SIZE, np.float32), np.zeros(count, np.float32)
        np.minimum.at(nearest, labels, radii)
        np.maximum.at(farthest, labels, radii)
        widths = np.hypot(*stats[:, 2:4].T) - _SMEAR_BEAMS * beam_rad * farthest
        sizes_m = np.maximum(farthest - nearest, widths) * self._cell_m
        large = sizes_m > largest_echo_m(scale_m, largest_m)
        land = np.zeros_like(steady)
        land.ravel()[where] = 255 * large[labels]
        self._has_land = bool(large[1:].any())
        near = cv2.dilate(land, self._disc(_FRINGE_SHARE * scale_m))
        flickers = cv2.dilate((before > _FLICKERING).view(np.uint8) * np.uint8(255), self._disc(0))
        self._layers = cv2.merge([cv2.convertScaleAbs(often, alpha=255), land, near, flickers])

    def _disc(self, radius_m: float) -> np.ndarray:
        across = 2 * max(round(radius_m / self._cell_m), 1) + 1
        return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (across, across))

    def _polar(self, sweep: Sweep, rows: np.ndarray, ranges_m: np.ndarray) -> np.ndarray:
        origin = (sweep.origins[rows[len(rows) // 2]] - self._centre) / self._cell_m + _SIZE // 2
        azimuths_rad = (rows * ROW_RAD + self.offset_rad).astype(np.float32)[:, None]
        radii = ranges_m / np.float32(self._cell_m)
        x = np.float32(origin[0]) + np.cos(azimuths_rad) * radii
        y = np.float32(origin[1]) + np.sin(azimuths_rad) * radii
        return cv2.remap(self._layers, x, y, cv2.INTER_LINEAR)

    def _register(self, lit: np.ndarray, often: np.ndarray, near: np.ndarray, own: slice) -> None:
        """A Kalman update of the heading's error, from how far the land's edges lie from the map's."""
        now, usual = (cv2.blur(each.astype(np.float32), (1, 9)) / 255 for each in (lit, often))
        slopes = cv2.Sobel(now + usual, -1, 0, 1, ksize=1, scale=0.25)[own] * near[own]
        weight = float((slopes * slopes).sum())
        if weight > 0:
            error_rad = float(((now - usual)[own] * slopes).sum()) / weight * ROW_RAD
            noise_rad2 = (_EDGE_NOISE * ROW_RAD) ** 2 * (1 + 1 / weight)
            gain = self._variance_rad2 / (self._variance_rad2 + noise_rad2)
            self.offset_rad += gain * error_rad
            self._variance_rad2 *= 1 - gain


def largest_echo_m(scale_m: float, largest_m: float) -> float:
    """The largest echo that may be a vessel. On a short range scale, a long echo is a quay."""
    return min(largest_m + 2 * PULSE_SHARE * scale_m, 0.3 * scale_m)
