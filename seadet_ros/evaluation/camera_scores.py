"""Precision and recall of boxes, by COCO's rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.boxes import Box, areas, intersections, overlaps
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo

LEAST_SCORE = 0.01
"""Boxes down to this score go into the curves."""
OVERLAPS = np.r_[0.25, np.linspace(0.5, 0.95, 10)]
RECALLS = np.linspace(0, 1, 101)
SIZES = {
    "all": (0, np.inf),
    "tiny": (0, 16**2),
    "small": (0, 32**2),
    "medium": (32**2, 96**2),
    "large": (96**2, np.inf),
}
"""Areas in square pixels. All but tiny, which is part of small, are COCO's."""
_MOST_BOXES = 100


class PhotoResult(NamedTuple):
    """One photo, with rows of corners in pixels and then a class."""

    path: Path
    truth: np.ndarray
    crowds: np.ndarray
    found: np.ndarray
    """Best first, with the score last."""


class Matches(NamedTuple):
    """How the boxes of one class fared in one photo, at each of OVERLAPS."""

    boxes: np.ndarray
    """(boxes, 6), from the result's `found`."""
    hits: np.ndarray
    false: np.ndarray
    """(overlaps, boxes), like `hits`. A box on a crowd, or of another size, is neither."""
    truth: np.ndarray
    found_at: np.ndarray
    """(overlaps, truth): the score of the box that found it, or 0."""


@dataclass(frozen=True)
class Scores:
    """The scores of one class and size. Each array has a row for each of OVERLAPS."""

    boxes: int
    curves: np.ndarray
    """The precision at each of RECALLS."""
    precision: np.ndarray
    recall: np.ndarray
    false_a_frame: np.ndarray
    """The false boxes per photo. This, `precision` and `recall` are at the confidence threshold."""

    @property
    def figures(self) -> dict[str, float]:
        average = self.curves.mean(axis=1)
        return {
            "precision": self.precision[1],
            "recall": self.recall[1],
            "ap50": average[1],
            "ap50_95": average[1:].mean(),
            "ap25": average[0],
            "recall_25": self.recall[0],
            "false_a_frame_25": self.false_a_frame[0],
        }


def detect_in_photos(
    photos: Sequence[LabelledPhoto],
    names: list[str],
    boxes_in: Callable[[np.ndarray], list[Box]],
    on_progress: OnProgress = lambda *_: None,
) -> list[PhotoResult]:
    """Classes are matched by name, whatever its case. Boxes of other classes are left out."""
    numbers = {name.casefold(): number for number, name in enumerate(names)}
    results = []
    for photo in photos:
        pixels = read_photo(photo.path)
        found = [
            (*box.corners, numbers[box.name.casefold()], box.score)
            for box in boxes_in(pixels)
            if box.name.casefold() in numbers
        ]
        crowds = photo.crowds * (*np.tile(pixels.shape[1::-1], 2), 1)
        truth = np.c_[photo.corners_in(pixels), photo.classes]
        results.append(PhotoResult(photo.path, truth, crowds, np.reshape(found, (-1, 6))))
        on_progress(len(results), len(photos))
    return results


def match_boxes(result: PhotoResult, kind: int, size: str = "all") -> Matches:
    """Matches boxes greedily, best first.

    Each takes the unmatched true box that it overlaps most, and prefers one of this size.
    """
    truth, crowds, boxes = (rows[rows[:, 4] == kind] for rows in result[1:])
    boxes, (least, most) = boxes[:_MOST_BOXES], SIZES[size]
    counted, sized = ((least <= a) & (a <= most) for a in map(areas, (truth[:, :4], boxes[:, :4])))
    overlap = overlaps(boxes[:, None, :4], truth[:, :4])
    covered = intersections(boxes[:, None, :4], crowds[:, :4]).max(axis=1, initial=0)
    ignored = ~sized | (covered >= OVERLAPS[:, None] * areas(boxes[:, :4]))
    hits, found_at = np.zeros(ignored.shape, bool), np.zeros((len(OVERLAPS), len(truth)))
    for box in np.flatnonzero(overlap.max(axis=1, initial=0) >= OVERLAPS[0]):
        free = (found_at == 0) & (overlap[box] >= OVERLAPS[:, None])
        levels = np.flatnonzero(free.any(axis=1))
        taken = (free * (overlap[box] + counted))[levels].argmax(axis=1)
        found_at[levels, taken] = boxes[box, 5]
        hits[levels, box], ignored[levels, box] = counted[taken], True
    return Matches(boxes, hits, ~ignored, truth[counted], found_at[:, counted])


def score(
    results: Sequence[PhotoResult], kind: int, confidence: float, size: str = "all"
) -> Scores | None:
    """None if there is no true box of this class and size."""
    matches = [match_boxes(result, kind, size) for result in results]
    if not (count := sum(len(each.truth) for each in matches)):
        return None
    scores = np.concatenate([each.boxes[:, 5] for each in matches])
    order = np.argsort(-scores, kind="stable")
    hits = np.concatenate([each.hits for each in matches], axis=1)[:, order]
    false = np.concatenate([each.false for each in matches], axis=1)[:, order]
    right, wrong = hits.cumsum(axis=1), false.cumsum(axis=1)
    curves = [
        np.r_[np.maximum.accumulate(precision[::-1])[::-1], 0][np.searchsorted(recall, RECALLS)]
        for precision, recall in zip(
            right / np.maximum(right + wrong, 1), right / count, strict=True
        )
    ]
    shown = scores[order] >= confidence
    right, wrong = hits[:, shown].sum(axis=1), false[:, shown].sum(axis=1)
    precision = right / np.maximum(right + wrong, 1)
    return Scores(count, np.array(curves), precision, right / count, wrong / len(results))
