"""Runs the fast network on views of a frame, two at a time where there is a helper thread."""

from collections.abc import Sequence
from concurrent.futures import Executor, Future
from functools import cached_property
from itertools import chain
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
"""A tile with less contrast, in grey levels over 4 px, is blank.

The faintest of 533 distant boats in the training photos has a contrast of 6.
"""
_WINDOWS_A_RUN = (3, 6)
"""The numbers of windows that may share one run of the network.

A run's overhead equals the cost of four windows. Each width is compiled separately, so only two are
used.
"""

Jobs = dict[tuple[View, ...], Future[list[np.ndarray]] | None]
"""For the views of each run, the helper thread's job, or None if the caller is to run them."""


class Wanted(NamedTuple):
    least_score: float
    classes: np.ndarray
    """A mask of the classes to keep."""


class Search:
    """The search of one frame, whose pixels must not change until the search is over.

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
        """Plans the views.

        The horizon is found only if the frame is too large to search at full size.
        """
        (width, height), widest = self._size, self._widest
        has_middle = not self._network.whole_px and self._middle.scale > widest.scale
        middle = self._middle if has_middle else None
        if (middle or widest).scale >= 1:
            return Views(widest, middle)
        fine = fine_view(width, height, in_stream)
        lines = _horizons(self._small, height, horizon) if fine.scale < 1 else []
        cued = None if cue is None else cued_view(width, height, cue)
        return Views(widest, middle, fine, bands(width, height, lines), cued)

    def submit(self, chosen: Sequence[View], keep_last: bool = False) -> Jobs:
        """Queues these views for the helper thread. The last run may be kept for this thread."""
        most = _WINDOWS_A_RUN[-1]
        if size := self._network.fixed_size:
            parts = ([view] if view == self._widest else view.tiles(*size) for view in chosen)
            chosen, most = list(chain.from_iterable(parts)), 1
        chosen = list(dict.fromkeys(chosen))
        windows = [view for view in chosen if view.is_window]
        runs: list[tuple[View, ...]] = [(view,) for view in chosen if not view.is_window]
        runs += [tuple(windows[start : start + most]) for start in range(0, len(windows), most)]
        jobs: Jobs = dict.fromkeys(runs)
        if self._helper:
            for run in runs[:-1] if keep_last else runs:
                jobs[run] = self._helper.submit(self._run, run)
        return jobs

    def gather(self, jobs: Jobs, views: Views) -> np.ndarray:
        """Collects the candidates. From the last job back, it runs those the helper has not begun."""
        chosen = [view for run in jobs for view in run]
        found = [np.zeros((0, 6))]
        for run, begun in reversed(jobs.items()):
            seen = self._run(run) if begun is None or begun.cancel() else begun.result()
            found += [
                views.without_tiny_boxes(*pair, chosen) for pair in zip(run, seen, strict=True)
            ]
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
        """The candidates of each view. Several windows are laid side by side, and run as one image."""
        cuts = [self._cut(view) for view in views]
        if views[0].skips_blank and is_blank(cuts[0]):
            return [np.zeros((0, 6))]
        image = _mosaic(cuts) if len(cuts) > 1 else cuts[0]
        found = self._network.candidates(image, self._wanted.least_score)
        found = found[self._wanted.classes[found[:, 5].astype(int)]]
        places = np.zeros(len(found))
        if len(cuts) > 1:  # A box belongs to the window that holds its centre.
            places = ((found[:, 0] + found[:, 2]) // (2 * WINDOW_PX)).clip(min=0)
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
    """The lines in the image that agree with the attitude. If none does, either source may be right."""
    zoom = height / len(middle)
    seen = [Horizon(zoom * left, zoom * right) for left, right, _ in find_horizons(middle)]
    if expected is None:
        return seen
    leeway = expected._replace(spread=expected.spread + 0.02 * height)
    return [each for each in seen if leeway.holds(each)] or [expected, *seen[:1]]
