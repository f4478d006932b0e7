"""Runs the fast network on views of a frame, two at a time where there is a helper thread."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.horizon import Horizon, find_horizons
from seadet_ros.camera.networks import PADDING, Network
from seadet_ros.camera.planning import Views
from seadet_ros.camera.views import (
    MIDDLE_PX,
    WINDOW_PX,
    View,
    bands,
    coarse_view,
    cued_view,
    fine_view,
    middle_view,
    shrink,
)

_FAINTEST_CONTRAST = 5
"""In grey levels, over 4 px. The faintest of 533 far boats in the training photos has 6."""
_WINDOWS_A_RUN = (3, 6)
"""A run costs as much as four windows' pixels. Each width in use is compiled, so there are few."""

Offered = dict[tuple[View, ...], Future[list[np.ndarray]] | None]
"""The views of each run, and the helper's result if it was given that run."""


class Wanted(NamedTuple):
    least_score: float
    classes: np.ndarray
    """Whether each is."""


class Search:
    """Of one frame, whose pixels must not change until it is over.

    A `helper` runs views beside this thread, which is faster than sharing each view between threads.
    """

    def __init__(
        self, pixels: np.ndarray, network: Network, helper: Executor | None, wanted: Wanted
    ) -> None:
        self._pixels, self._network, self._helper, self._wanted = pixels, network, helper, wanted
        self._size = width, height = pixels.shape[1], pixels.shape[0]
        self._middle = middle_view(width, height)
        self._widest = self._whole if network.whole_px else coarse_view(width, height)

    def whole(self) -> np.ndarray:
        """The candidates in one view of the whole frame."""
        return self._run((self._whole,))[0]

    def views(
        self, horizon: Horizon | None, cue: np.ndarray | None, in_stream: bool = False
    ) -> Views:
        """Only a frame that is too large to search everywhere at full size needs its horizon."""
        (width, height), widest = self._size, self._widest
        has_middle = not self._network.whole_px and self._middle.scale > widest.scale
        middle = self._middle if has_middle else None
        if (middle or widest).scale >= 1:
            return Views(widest, middle)
        fine = fine_view(width, height, in_stream)
        lines = _horizons(self._small, height, horizon) if fine.scale < 1 else []
        cued = None if cue is None else cued_view(width, height, cue)
        return Views(widest, middle, fine, bands(width, height, lines), cued)

    def offer(self, chosen: Sequence[View], keep_last: bool = False) -> Offered:
        """The helper starts on these views, first to last. The last run may be kept for this thread."""
        if size := self._network.fixed_size:
            chosen = [t for v in chosen for t in ([v] if v == self._widest else v.tiles(*size))]
        chosen, most = list(dict.fromkeys(chosen)), 1 if size else _WINDOWS_A_RUN[-1]
        windows = [view for view in chosen if view.is_window]
        runs: list[tuple[View, ...]] = [(view,) for view in chosen if not view.is_window]
        runs += [tuple(windows[start : start + most]) for start in range(0, len(windows), most)]
        given, helper = runs[:-1] if keep_last else runs, self._helper
        return dict.fromkeys(runs) | {r: helper.submit(self._run, r) for r in given if helper}

    def gather(self, offered: Offered, views: Views) -> np.ndarray:
        """Works from the last run back, and takes each one that the helper has not begun."""
        chosen = [view for run in offered for view in run]
        found = [np.zeros((0, 6))]
        for run, begun in reversed(offered.items()):
            seen = self._run(run) if begun is None or begun.cancel() else begun.result()
            found += [views.without_specks(*pair, chosen) for pair in zip(run, seen, strict=True)]
        return np.concatenate(found)

    @cached_property
    def _small(self) -> np.ndarray:
        return self._middle.cut(self._pixels)

    @cached_property
    def _whole(self) -> View:
        size = self._network.fixed_size or self._network.whole_px or MIDDLE_PX
        scale = (np.array(size) / self._size).min()
        return View((0, 0, *self._size), scale, largest_px=np.inf, as_ultralytics=True)

    def _run(self, views: tuple[View, ...]) -> list[np.ndarray]:
        """The candidates of each view. Several lie side by side in one picture."""
        cuts = [self._cut(view) for view in views]
        if views[0].skips_blank and is_blank(cuts[0]):
            return [np.zeros((0, 6))]
        image = _mosaic(cuts) if len(cuts) > 1 else cuts[0]
        found = self._network.candidates(image, self._wanted.least_score)
        found = found[self._wanted.classes[found[:, 5].astype(int)]]
        places = ((found[:, 0] + found[:, 2]) // (2 * WINDOW_PX)).clip(min=0) * (len(cuts) > 1)
        found[:, 0:4:2] -= WINDOW_PX * places[:, None]
        return [
            view.place(found[places == place], cut.shape, self._pixels.shape)
            for place, (view, cut) in enumerate(zip(views, cuts, strict=True))
        ]

    def _cut(self, view: View) -> np.ndarray:
        if view in (self._widest, self._middle) and not view.as_ultralytics:
            return shrink(self._small, view.scale / self._middle.scale)
        return view.cut(self._pixels)


def is_blank(image: np.ndarray) -> bool:
    """Whether nothing stands out from its surroundings, as in fog or a clear sky."""
    small = shrink(image, 0.5)
    contrast = cv2.norm(cv2.blur(small, (2, 2)), cv2.blur(small, (12, 12)), cv2.NORM_INF)
    return contrast < _FAINTEST_CONTRAST


def _mosaic(cuts: list[np.ndarray]) -> np.ndarray:
    count = next(each for each in _WINDOWS_A_RUN if each >= len(cuts))
    image = np.full((WINDOW_PX, count, WINDOW_PX, 3), PADDING[0], np.uint8)
    for place, cut in enumerate(cuts):
        image[: cut.shape[0], place, : cut.shape[1]] = cut
    return image.reshape(WINDOW_PX, -1, 3)


def _horizons(middle: np.ndarray, height: int, expected: Horizon | None) -> list[Horizon]:
    """The picture narrows down what the attitude says. Where they differ, either may be right."""
    zoom = height / len(middle)
    seen = [Horizon(zoom * left, zoom * right) for left, right, _ in find_horizons(middle)]
    if expected is None:
        return seen
    leeway = expected._replace(spread=expected.spread + 0.02 * height)
    return [each for each in seen if leeway.holds(each)] or [expected, *seen[:1]]
