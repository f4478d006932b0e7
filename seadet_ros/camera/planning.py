"""Which views of a frame to run: all of them for a photo, and a few for each frame of a stream."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seadet_ros.camera.sweep import SWEEP_NS, Interval
from seadet_ros.camera.views import View, quarters, sweep_tiles, window

_TINY_PX = 28
"""In a shrunken view, a smaller box is left to any view that sees it better."""
_MARGIN_PX = 16
"""In a view's pixels: how far a known box may be from where it is expected, and still be whole."""


@dataclass(frozen=True)
class Views:
    """The views of a frame, coarsest first. A small frame has only the first one or two."""

    coarse: View
    middle: View | None = None
    fine: View | None = None
    bands: Sequence[View] = ()
    cued: View | None = None

    def for_photo(self) -> list[View]:
        """Every view. The bands and the cued view are left out if the fine view is at full size."""
        views = [self.coarse, self.middle, *(quarters(self.fine) if self.fine else ())]
        if self.fine and self.fine.scale < 1:
            views += [*self.bands, self.cued]
        return [view for view in views if view]

    def to_search(self, interval: Interval) -> list[View]:
        """The views whose turn it is to look for new objects.

        The coarse view gets two turns a sweep.
        """
        if not self.fine or not self.middle:
            return []
        tiles = [tile for view in (self.fine, *self.bands) for tile in sweep_tiles(view)]
        if self.cued:
            return interval.due(tiles)
        return interval.due([*tiles, self.middle]) + interval.due([self.coarse], SWEEP_NS // 2)

    def to_measure(self, known: Sequence[np.ndarray], chosen: Sequence[View] = ()) -> list[View]:
        """The views already `chosen`, and enough more to cover each known box.

        While the pod is cued, the picture changes too fast for the last frame's boxes to say where
        to look, so the whole frame is seen too.
        """
        if not self.fine or not self.middle:
            return self.for_photo()
        chosen = [*chosen, *([self.coarse, self.middle, self.cued] if self.cued else [])]
        for corners in known:
            chosen += self._view_of(corners, chosen)
        return min(chosen, self.for_photo(), key=lambda views: sum(v.cost_px for v in views))

    def _view_of(self, corners: np.ndarray, chosen: list[View]) -> list[View]:
        """A view around the box, unless it has left the frame or a chosen view of that scale holds
        it.
        """
        width, height = self.coarse.region[2:]
        view = window(width, height, corners)
        view = view if view.scale > self.coarse.scale else self.coarse
        room = corners + _MARGIN_PX / view.scale * np.array([-1, -1, 1, 1])
        room = room.clip(0, (width, height) * 2)
        gone = (room[2:] <= room[:2]).any()
        held = any(other.scale == view.scale and other.covers(room) for other in chosen)
        return [] if gone or held else [view]

    def without_tiny_boxes(self, view: View, found: np.ndarray, chosen: list[View]) -> np.ndarray:
        """Drops the tiny boxes that `view` found, if a finer view covers them.

        The finer view is one of those `chosen`, or the middle view, whose turn is never far off.
        """
        sizes_px = (found[:, 2:4] - found[:, :2]).max(axis=1)
        if not (tiny := sizes_px * view.scale < _TINY_PX).any():
            return found
        finer = [
            other.covers(found[:, :4]) & (sizes_px * other.scale <= other.largest_px)
            for other in (self.middle, *chosen)
            if other and other.scale > view.scale
        ]
        return found[~(tiny & np.any(finer, axis=0))]
