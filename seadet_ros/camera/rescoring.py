"""Schedules the second look, and rescores the fast network's candidates with its results.

A photo waits for all of them. In a stream the second look runs in the background, on one picture in
each time slot, and each result is collected as the next slot begins. Slots are counted by the frames'
stamps, so the boxes do not depend on the machine's speed.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.flow import carried, thumbnail
from seadet_ros.camera.fusing import Overview, class_scores, fuse
from seadet_ros.camera.second_look import SecondLook
from seadet_ros.camera.sweep import Interval
from seadet_ros.navigation.transforms import SECOND_NS

PHOTO_PX, STREAM_PX = 448, 336
"""The longer side of an overview."""
_LEAST_CLOSE_UP_SCORE = 0.1
"""In a photo, a candidate with a lower score gets no close-up.

On the validation set, no close-up raised such a candidate to the usual threshold.
"""
_MOST_CLOSE_UPS = 16
"""The limit for one photo, which bounds the time that it takes."""
_SLOT_NS, _OVERVIEW_NS, _CLOSE_UP_NS = SECOND_NS // 5, SECOND_NS, 3 * SECOND_NS
"""The time between pictures, between overviews, and between close-ups of one candidate."""
_MOST_GROWTH = 1.5
"""A result no longer holds once its candidate has grown or shrunk by this factor."""
_LEAST_CARRIED_SCORE = 0.3
"""An object that only the overview found is followed by optical flow if it scores this much."""


class _Result(NamedTuple):
    """The second look's scores for one candidate, with its length and the time when it was seen."""

    values: np.ndarray
    length_px: float
    stamp_ns: int


class Candidates(NamedTuple):
    """The fast network's candidates in one frame of a stream."""

    frame: Image
    found: np.ndarray
    """(n, 6), best first."""
    ids: Sequence[int]
    """The id of each row, which is 0 for a candidate that is too weak to be tracked."""

    def keep(self, rows: Iterable[int], values: Iterable[np.ndarray]) -> dict[int, _Result]:
        """Stores the `values` of these `rows` as results, by the candidates' ids."""
        return {
            self.ids[row]: _Result(each, self._length_px(row), self.frame.stamp_ns)
            for row, each in zip(rows, values, strict=True)
            if self.ids[row]
        }

    def recall(self, results: dict[int, _Result]) -> dict[int, _Result]:
        """The stored results that still apply, by row."""
        known = {row: results[n] for row, n in enumerate(self.ids) if n in results}
        return {
            row: each
            for row, each in known.items()
            if 1 / _MOST_GROWTH < self._length_px(row) / each.length_px < _MOST_GROWTH
        }

    def _length_px(self, row: int) -> float:
        x1, y1, x2, y2 = self.found[row, :4].tolist()
        return max(x2 - x1, y2 - y1)


class Rescorer:
    """Turns the fast network's candidates into boxes (n, 6) with fused scores."""

    def __init__(self, look: SecondLook, classes: int) -> None:
        self._look, self._classes = look, classes
        self._close_ups: dict[int, _Result] = {}
        self._overview_scores: dict[int, _Result] = {}
        self._carried = Overview(np.zeros((0, 6)), 1, classes)
        self._thumbnail, self._overview_ns = np.zeros(0), 0
        self._collect: Callable[[], None] | None = None

    def begin(self, pixels: np.ndarray) -> Future[Overview]:
        """Starts the overview of a photo or a stream's first frame, to run beside the fast network."""
        return self._look.worker.submit(self._overview, pixels, PHOTO_PX)

    def photo(self, pixels: np.ndarray, found: np.ndarray, begun: Future[Overview]) -> np.ndarray:
        """Rescores a photo. The results that are stored for a stream are not touched."""
        overview = begun.result()
        close_ups = self._photo_close_ups(pixels, found, overview)[1]
        return fuse(found, close_ups, overview.scores_for(found), overview)

    def first(self, now: Candidates, begun: Future[Overview]) -> np.ndarray:
        """Rescores the first frame of a stream as a photo, and stores the results."""
        overview = begun.result()
        rows, close_ups = self._photo_close_ups(now.frame.pixels, now.found, overview)
        self._close_ups, self._collect = now.keep(rows, close_ups[rows]), None
        self._keep_overview(now, overview)
        return fuse(now.found, close_ups, overview.scores_for(now.found), overview)

    def next(self, now: Candidates, interval: Interval) -> np.ndarray:
        """Rescores a later frame with the stored results, and starts the next job if a slot begins."""
        new_slot = interval.reaches(_SLOT_NS)
        if new_slot and self._collect:
            collect, self._collect = self._collect, None
            collect()
        self._carry_to(now.frame.pixels)
        close_ups, held = self._stand_in_scores(now.found), now.recall(self._close_ups)
        overview_scores = np.zeros((len(now.found), 1 + self._classes))
        for row, result in held.items():
            close_ups[row] = result.values
        for row, result in now.recall(self._overview_scores).items():
            overview_scores[row] = result.values
        if new_slot:
            self._launch(now, held, np.flatnonzero(overview_scores[:, 0] < 1).tolist())
        return fuse(now.found, close_ups, overview_scores, self._carried)

    def _stand_in_scores(self, found: np.ndarray) -> np.ndarray:
        """The scores that replace a missing close-up. They are a little below the candidate's own."""
        return class_scores(found, self._classes) ** 2

    def _overview(self, pixels: np.ndarray, longest_px: int) -> Overview:
        seen = self._look.overview(pixels, longest_px)
        return Overview(seen, longest_px / max(pixels.shape[:2]), self._classes)

    def _photo_close_ups(
        self, pixels: np.ndarray, found: np.ndarray, overview: Overview
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the rows that got a close-up, and the close-up scores of all rows."""
        wanted = (found[:, 4] >= _LEAST_CLOSE_UP_SCORE) & (overview.shares(found)[:, 0] < 1)
        rows = np.flatnonzero(wanted)[:_MOST_CLOSE_UPS]
        scores = self._stand_in_scores(found)
        for row in rows:
            job = self._look.worker.submit(self._look.close_up, pixels, found[row, :4])
            scores[row] = job.result()
        return rows, scores

    def _keep_overview(self, then: Candidates, overview: Overview) -> None:
        self._overview_scores = then.keep(range(len(then.ids)), overview.scores_for(then.found))
        self._carried = overview._replace(
            seen=overview.seen[overview.alone() >= _LEAST_CARRIED_SCORE]
        )
        self._thumbnail, self._overview_ns = thumbnail(then.frame.pixels), then.frame.stamp_ns

    def _carry_to(self, pixels: np.ndarray) -> None:
        if len(self._carried.seen):
            before, self._thumbnail = self._thumbnail, thumbnail(pixels)
            seen = carried(self._carried.seen, before, self._thumbnail, pixels.shape[1::-1])
            self._carried = self._carried._replace(seen=seen)

    def _launch(self, now: Candidates, held: dict[int, _Result], small_rows: list[int]) -> None:
        """Starts the overview if it is due, or else the close-up that has waited longest."""
        now_ns, pixels = now.frame.stamp_ns, now.frame.pixels
        self._close_ups = {
            number: each
            for number, each in self._close_ups.items()
            if number in now.ids or now_ns - each.stamp_ns < _CLOSE_UP_NS
        }
        ages_ns = {
            row: now_ns - held[row].stamp_ns if row in held else np.inf
            for row in small_rows
            if now.ids[row]
        }
        if now_ns - self._overview_ns > _OVERVIEW_NS - _SLOT_NS / 2:
            overview = self._look.worker.submit(self._overview, pixels, STREAM_PX)
            self._collect = lambda: self._keep_overview(now, overview.result())
        elif max(ages_ns.values(), default=0) >= _CLOSE_UP_NS:
            row = max(ages_ns, key=ages_ns.__getitem__)
            scores = self._look.worker.submit(self._look.close_up, pixels, now.found[row, :4])
            self._collect = lambda: self._close_ups.update(now.keep([row], [scores.result()]))
