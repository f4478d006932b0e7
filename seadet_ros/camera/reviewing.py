"""When the second look is taken, and how long its answers hold.

A photo gets it all at once. In a stream it runs beside the fast network, one picture a beat, and each
answer is taken up at the next beat. Beats go by the stamps, so the boxes do not depend on the machine.
"""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.flow import carried, thumbnail
from seadet_ros.camera.fusing import Overview, class_scores, fuse
from seadet_ros.camera.second_look import SecondLook
from seadet_ros.camera.sweep import Turn
from seadet_ros.navigation.transforms import SECOND_NS

PHOTO_PX, STREAM_PX = 448, 336
"""The longer side of an overview."""
_WORTH_A_CLOSE_UP = 0.1
"""In a photo. On val, no close-up raised a weaker candidate to the usual confidence."""
_MOST_CLOSE_UPS = 16
"""Of a photo, which bounds its time."""
_BEAT_NS, _OVERVIEW_NS, _CLOSE_UP_NS = SECOND_NS // 5, SECOND_NS, 3 * SECOND_NS
"""The time between pictures, between overviews, and between close-ups of one candidate."""
_MOST_GROWTH = 1.5
"""An answer no longer holds once its candidate has grown or shrunk by this factor."""
_LEAST_CARRIED_SCORE = 0.3
"""An overview's object that scores less by itself is of use only to the candidates that it met."""


class _Answer(NamedTuple):
    """About one candidate, as it was then."""

    values: np.ndarray
    length_px: float
    stamp_ns: int


class Candidates(NamedTuple):
    """The fast network's, in one frame of a stream."""

    frame: Image
    found: np.ndarray
    """(n, 6), best first."""
    ids: Sequence[int]
    """0 for one that is too weak to be followed."""

    def keep(self, rows: Iterable[int], values: Iterable[np.ndarray]) -> dict[int, _Answer]:
        """By id."""
        return {
            self.ids[row]: _Answer(each, self._length_px(row), self.frame.stamp_ns)
            for row, each in zip(rows, values, strict=True)
            if self.ids[row]
        }

    def recall(self, answers: dict[int, _Answer]) -> dict[int, _Answer]:
        """By row: those that still hold."""
        known = {row: answers[n] for row, n in enumerate(self.ids) if n in answers}
        return {
            row: each
            for row, each in known.items()
            if 1 / _MOST_GROWTH < self._length_px(row) / each.length_px < _MOST_GROWTH
        }

    def _length_px(self, row: int) -> float:
        x1, y1, x2, y2 = self.found[row, :4].tolist()
        return max(x2 - x1, y2 - y1)


class Reviewer:
    """Takes the fast network's candidates to boxes (n, 6) with fused scores."""

    def __init__(self, look: SecondLook, classes: int) -> None:
        self._look, self._classes = look, classes
        self._close_ups: dict[int, _Answer] = {}
        self._verdicts: dict[int, _Answer] = {}
        self._carried = Overview(np.zeros((0, 6)), 1, classes)
        self._thumbnail, self._overview_ns = np.zeros(0), 0
        self._take_up: Callable[[], None] | None = None

    def begin(self, pixels: np.ndarray) -> Future[Overview]:
        """Starts on a photo, or on the first frame of a stream, while the fast network searches it."""
        return self._look.worker.submit(self._overview, pixels, PHOTO_PX)

    def photo(self, pixels: np.ndarray, found: np.ndarray, begun: Future[Overview]) -> np.ndarray:
        """It leaves a stream's answers alone."""
        overview = begun.result()
        close_ups = self._photo_close_ups(pixels, found, overview)[1]
        return fuse(found, close_ups, overview.verdicts(found), overview)

    def first(self, now: Candidates, begun: Future[Overview]) -> np.ndarray:
        overview = begun.result()
        rows, close_ups = self._photo_close_ups(now.frame.pixels, now.found, overview)
        self._close_ups, self._take_up = now.keep(rows, close_ups[rows]), None
        self._keep_overview(now, overview)
        return fuse(now.found, close_ups, overview.verdicts(now.found), overview)

    def next(self, now: Candidates, turn: Turn) -> np.ndarray:
        beat = turn.reaches(_BEAT_NS)
        if beat and self._take_up:
            take_up, self._take_up = self._take_up, None
            take_up()
        self._carry_to(now.frame.pixels)
        close_ups, held = self._guesses(now.found), now.recall(self._close_ups)
        verdicts = np.zeros((len(now.found), 1 + self._classes))
        for table, answers in ((close_ups, held), (verdicts, now.recall(self._verdicts))):
            for row, answer in answers.items():
                table[row] = answer.values
        if beat:
            self._launch(now, held, np.flatnonzero(verdicts[:, 0] < 1).tolist())
        return fuse(now.found, close_ups, verdicts, self._carried)

    def _guesses(self, found: np.ndarray) -> np.ndarray:
        """What stands in for a close-up. Without one, a candidate must be a little surer by itself."""
        return class_scores(found, self._classes) ** 2

    def _overview(self, pixels: np.ndarray, longest_px: int) -> Overview:
        seen = self._look.overview(pixels, longest_px)
        return Overview(seen, longest_px / max(pixels.shape[:2]), self._classes)

    def _photo_close_ups(
        self, pixels: np.ndarray, found: np.ndarray, overview: Overview
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows that got one, and the scores of all."""
        worthy = (found[:, 4] >= _WORTH_A_CLOSE_UP) & (overview.shares(found)[:, 0] < 1)
        rows, scores = (
            np.flatnonzero(worthy)[:_MOST_CLOSE_UPS],
            self._guesses(found),
        )
        for row in rows:
            scores[row] = self._look.worker.submit(
                self._look.close_up, pixels, found[row, :4]
            ).result()
        return rows, scores

    def _keep_overview(self, then: Candidates, overview: Overview) -> None:
        self._verdicts = then.keep(range(len(then.ids)), overview.verdicts(then.found))
        self._carried = overview._replace(
            seen=overview.seen[overview.alone() >= _LEAST_CARRIED_SCORE]
        )
        self._thumbnail, self._overview_ns = thumbnail(then.frame.pixels), then.frame.stamp_ns

    def _carry_to(self, pixels: np.ndarray) -> None:
        if len(self._carried.seen):
            before, self._thumbnail = self._thumbnail, thumbnail(pixels)
            seen = carried(self._carried.seen, before, self._thumbnail, pixels.shape[1::-1])
            self._carried = self._carried._replace(seen=seen)

    def _launch(self, now: Candidates, held: dict[int, _Answer], small_rows: list[int]) -> None:
        """The overview if it is due, or else the close-up that has been waited for longest."""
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
        if now_ns - self._overview_ns > _OVERVIEW_NS - _BEAT_NS / 2:
            overview = self._look.worker.submit(self._overview, pixels, STREAM_PX)
            self._take_up = lambda: self._keep_overview(now, overview.result())
        elif max(ages_ns.values(), default=0) >= _CLOSE_UP_NS:
            row = max(ages_ns, key=ages_ns.__getitem__)
            scores = self._look.worker.submit(self._look.close_up, pixels, now.found[row, :4])
            self._take_up = lambda: self._close_ups.update(now.keep([row], [scores.result()]))
