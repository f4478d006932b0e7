"""Where to look in a frame, and at what scale.

A model trained on crops knows objects from about 5 to 250 pixels. Shrunken views of the whole frame
find the near ones; far ones need every pixel, and most lie near the horizon or where the radar says.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil

import cv2
import numpy as np

from seadet_ros.camera.horizon import Horizon

STRIDE = 32
COARSE_PX, MIDDLE_PX = 320, 640
_MOST_ENLARGEMENT = 3
"""The limit for a tiny frame, such as a thermal one. It did best on validation photos of 80 px."""
_FINE_PX, _STREAM_FINE_PX = 2560, 1920
"""A frame larger than the first is shrunk to it. In a stream it is shrunk to the second, for speed."""
_SPOT_PX = (256, 192)
_ABOVE_PX, _BELOW_PX = 36, 92
"""The extent of the band along the horizon, in a frame of up to 1080 rows. It grows in a taller one."""
_LEVEL_PX = 8
"""A band is not sheared if the ends of its horizon differ by no more than this."""
_TILE_OVERLAP_PX = 96
_SWEEP_TILE_PX, _SWEEP_OVERLAP_PX = (672, 384), 32
"""Nine tiles cover a 1080p frame. An object too long for the overlap is left to the middle view."""
WINDOW_PX, _WINDOWED_PX = 128, 72
"""The side of a view round a known box, and the most of it that the box may take."""


@dataclass(frozen=True)
class View:
    region: tuple[int, int, int, int]
    """x1, y1, x2, y2 in the frame."""
    scale: float = 1.0
    largest_px: float = 160.0
    """Larger boxes, in the view's pixels, are left to a coarser view."""
    slope: float = 0.0
    """Each column of the region lies this much lower than the last. Only a full-size view may slope."""
    skips_blank: bool = False
    """Whether the network is skipped if nothing stands out in the view."""
    is_window: bool = False
    """Whether it is small enough to share a run of the network with others."""
    as_ultralytics: bool = False
    """Whether it is resized in one step, as Ultralytics resizes the photos that it trains on."""

    @property
    def cost_px(self) -> float:
        x1, y1, x2, y2 = self.region
        return (x2 - x1) * (y2 - y1) * self.scale**2

    def cut(self, pixels: np.ndarray) -> np.ndarray:
        x1, y1, x2, y2 = self.region
        if self.as_ultralytics:
            return cv2.resize(pixels, [max(1, round(side * self.scale)) for side in (x2, y2)])
        if not self.slope:
            return shrink(pixels[y1:y2, x1:x2], self.scale)
        to_frame = np.array([[1, 0, x1], [self.slope, 1, y1 + self.slope * x1]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = (x2 - x1, y2 - y1)
        return cv2.warpAffine(pixels, to_frame, size, None, flags, cv2.BORDER_REPLICATE)

    def place(
        self, found: np.ndarray, shape: Sequence[int], frame_shape: Sequence[int]
    ) -> np.ndarray:
        """Moves the candidates from a crop of this shape into the frame.

        Those that are too large for this view, or are cut by its edge, are dropped.
        """
        if not len(found):
            return found
        (x1, y1, x2, y2), (height, width) = self.region, frame_shape[:2]
        across, down = (x2 - x1) / shape[1], (y2 - y1) / shape[0]
        fits = (found[:, 2:4] - found[:, :2]).max(axis=1) <= self.largest_px
        found = found * (across, down, across, down, 1, 1) + (x1, y1, x1, y1, 0, 0)
        corners = found[:, :4]
        # A box that meets an edge of the view, inside the frame, may be only part of its object.
        inner = (x1 != 0, y1 != 0, x2 != width, y2 != height)
        fits &= ~(((corners - self.region) * (1, 1, -1, -1) < 2) & inner).any(axis=1)
        if self.slope:
            corners[:, 1::2] += self.slope * corners[:, ::2].mean(axis=1, keepdims=True)
        corners.clip(0, (width, height, width, height), out=corners)
        return found[fits & ((corners[:, 2:] - corners[:, :2]).min(axis=1) >= 1)]

    def covers(self, corners: np.ndarray) -> np.ndarray:
        """Whether a box (4,), or each of several (n, 4), of the frame lies wholly in this view."""
        left, top, right, bottom = self.region
        x1, y1, x2, y2 = corners.T
        low, high = (self.slope * x for x in ((x1, x2) if self.slope >= 0 else (x2, x1)))
        return (left <= x1) & (x2 <= right) & (top + high <= y1) & (y2 <= bottom + low)

    def tiles(self, width: int, height: int, overlap: int = _TILE_OVERLAP_PX) -> Iterator["View"]:
        """Overlapping parts, for a model that takes pictures of only this size."""
        x1, y1, x2, y2 = self.region
        for left, right in _parts(x1, x2, int(width / self.scale), overlap):
            for top, bottom in _parts(y1, y2, int(height / self.scale), overlap):
                yield replace(self, region=(left, top, right, bottom))


def shrink(pixels: np.ndarray, scale: float) -> np.ndarray:
    """Resizes by repeated halving, which OpenCV does much faster than other averaging, then by the
    rest.
    """
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        pixels = cv2.resize(pixels, [side // 2 for side in pixels.shape[1::-1]])
    return pixels if list(pixels.shape[1::-1]) == size else cv2.resize(pixels, size)


def coarse_view(width: int, height: int) -> View:
    """The whole frame, for its largest objects. A tiny frame is enlarged by a whole factor."""
    scale = COARSE_PX / max(width, height)
    if scale >= 1:
        scale = min(int(scale), _MOST_ENLARGEMENT)
    return View((0, 0, width, height), scale, largest_px=np.inf)


def middle_view(width: int, height: int) -> View:
    return View((0, 0, width, height), min(1.0, MIDDLE_PX / max(width, height)))


def fine_view(width: int, height: int, in_stream: bool) -> View:
    """The whole frame, at full size unless it is very large."""
    longest, shrunk = max(width, height), _STREAM_FINE_PX if in_stream else _FINE_PX
    return View((0, 0, width, height), 1.0 if longest <= _FINE_PX else shrunk / longest)


def bands(width: int, height: int, horizons: Sequence[Horizon]) -> list[View]:
    """A full-size view along each horizon. There are none if together they would fill the frame."""
    views = [band for horizon in horizons if (band := _band(horizon, width, height))]
    return views if sum(view.region[3] - view.region[1] for view in views) < height else []


@lru_cache
def quarters(view: View) -> tuple[View, ...]:
    """Splits a view, for two threads and to save memory. Any box of its size is whole in one part."""
    x1, y1, x2, y2 = view.region
    across, down = (
        int((side * view.scale + view.largest_px) / 2) + 2 for side in (x2 - x1, y2 - y1)
    )
    return tuple(view.tiles(across, down, int(view.largest_px / view.scale)))


@lru_cache
def sweep_tiles(view: View) -> tuple[View, ...]:
    """Parts of one size, which can take turns or run side by side."""
    return tuple(replace(view, skips_blank=True).tiles(*_SWEEP_TILE_PX, _SWEEP_OVERLAP_PX))


def cued_view(width: int, height: int, cue: np.ndarray) -> View:
    (x1, x2), (y1, y2) = map(_span, cue, _SPOT_PX, (width, height))
    return View((x1, y1, x2, y2))


def window(width: int, height: int, corners: np.ndarray) -> View:
    """A small view round a box, at the finest of a few scales that leaves it room to move."""
    x1, y1, x2, y2 = corners.tolist()
    shrinking = ceil(2 * max(x2 - x1, y2 - y1, _WINDOWED_PX) / _WINDOWED_PX) / 2
    side = round(WINDOW_PX * shrinking)
    (x1, x2), (y1, y2) = _span((x1 + x2) / 2, side, width), _span((y1 + y2) / 2, side, height)
    return View((x1, y1, x2, y2), 1 / shrinking, is_window=True)


def _band(horizon: Horizon, width: int, height: int) -> View | None:
    """The band is sheared to make it level, so that it costs no more when the boat rolls."""
    above, below = horizon.spread + max(1, height / 1080) * np.array([_ABOVE_PX, _BELOW_PX])
    left, right = horizon[:2]
    if max(left, right) + below < 0 or min(left, right) - above > height:
        return None
    rows = int(np.ceil((above + below) / STRIDE)) * STRIDE
    if abs(right - left) <= _LEVEL_PX:
        top, bottom = _span((left + right + below - above) / 2, rows, height)
        return View((0, top, width, bottom))
    top = round(left + (below - above - rows) / 2)
    return View((0, top, width, top + rows), slope=(right - left) / width)


def _span(centre: float, length: int, limit: int) -> tuple[int, int]:
    """`length` round `centre`, within 0 to `limit`."""
    size = min(length, limit)
    start = int(min(max(centre - size / 2, 0), limit - size))
    return start, start + size


def _parts(start: int, stop: int, length: int, overlap: int) -> list[tuple[int, int]]:
    if stop - start <= length:
        return [(start, stop)]
    overlap = min(overlap, length // 2)
    count = int(np.ceil((stop - start - overlap) / (length - overlap)))
    starts = np.linspace(start, stop - length, count).round().astype(int).tolist()
    return [(first, first + length) for first in starts]
