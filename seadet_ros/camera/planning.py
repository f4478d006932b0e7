"""Which views of a frame to run: all of them for a photo, and a few for each frame of a stream."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seadet_ros.camera.sweep import SWEEP_NS, Turn
from seadet_ros.camera.views import View, halves, sweep_tiles, window

_SPECK_PX = 28
"""In a shrunken view, a smaller box is left to any view that sees it better."""
_MARGIN_PX = 16
"""In a view's pixels: how far a known box may be from where it is expected, and still be whole."""
_OFF_HORIZON_SWEEPS = 3
"""A speck far from the horizon is rare, so the whole frame takes this many sweeps to search."""


@dataclass(frozen=True)
class Views:
    """The views of a frame, coarsest first. A small frame has only the first one or two."""

    coarse: View
    middle: View | None = None
    fine: View | None = None
    bands: Sequence[View] = ()
    cued: View | None = None

    def for_photo(self) -> list[View]:
        """The bands and the cued view add nothing to a fine view at full size."""
        views = [self.coarse, self.middle, *(halves(self.fine) if self.fine else ())]
        if self.fine and self.fine.scale < 1:
            views += [*self.bands, self.cued]
        return [view for view in views if view]

    def for_turn(self, turn: Turn, known: Sequence[np.ndarray]) -> list[View]:
        """The coarse and the cued view, the others whose turn it is, and a window on each box.

        The middle view has two turns a sweep. It has every turn while the pod is cued, since the
        picture then changes too fast for the boxes of the last frame to say where to look.
        """
        if not self.fine or not self.middle:
            return self.for_photo()
        chosen = [self.coarse]
        chosen += [self.middle, self.cued] if self.cued else turn.due([self.middle], SWEEP_NS // 2)
        chosen += [tile for band in self.bands for tile in turn.due(sweep_tiles(band))]
        sweeps = _OFF_HORIZON_SWEEPS if self.bands else 1
        chosen += turn.due(sweep_tiles(self.fine), sweeps * SWEEP_NS)
        for corners in known:
            for scale in _scales(corners, self.middle):
                chosen += self._window(corners, scale, chosen)
        return min(chosen, self.for_photo(), key=lambda views: sum(v.cost_px for v in views))

    def _window(self, corners: np.ndarray, scale: float, chosen: list[View]) -> list[View]:
        """Empty if the box has left the frame, or a chosen view of this scale holds it."""
        width, height = self.coarse.region[2:]
        room = corners + _MARGIN_PX / scale * np.array([-1, -1, 1, 1])
        room = room.clip(0, (width, height) * 2)
        gone = (room[2:] <= room[:2]).any()
        if gone or any(view.scale == scale and view.covers(room) for view in chosen):
            return []
        return [window(width, height, corners, scale)]

    def without_specks(self, view: View, found: np.ndarray, chosen: list[View]) -> np.ndarray:
        """Of the candidates that `view` found, all but the specks that a finer view covers.

        That is one of those `chosen`, or the middle view, whose turn is never far off.
        """
        sizes_px = (found[:, 2:4] - found[:, :2]).max(axis=1)
        if not (specks := sizes_px * view.scale < _SPECK_PX).any():
            return found
        finer = [
            other.covers(found[:, :4]) & (sizes_px * other.scale <= other.largest_px)
            for other in (self.middle, *chosen)
            if other and other.scale > view.scale
        ]
        return found[~(specks & np.any(finer, axis=0))]


def _scales(corners: np.ndarray, middle: View) -> list[float]:
    """Those at which a photo would have this box looked at, besides the coarse view's."""
    size_px = (corners[2:] - corners[:2]).max()
    if size_px <= middle.largest_px:
        return [middle.scale, 1.0] if size_px * middle.scale >= _SPECK_PX else [1.0]
    return [middle.scale] if size_px * middle.scale <= middle.largest_px else []
