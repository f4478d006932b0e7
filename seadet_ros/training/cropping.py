"""Cuts a crop from a photo, with its boxes."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.boxes import areas
from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.sim.clutter import log_uniform
from seadet_ros.training.shores import extended, occupied

SMALLEST_PX = 5.0


class Example(NamedTuple):
    pixels: np.ndarray
    boxes: np.ndarray
    """(boxes, 5): x1, y1, x2, y2 in pixels, then the class."""
    crowds: np.ndarray = np.zeros((0, 5))
    """The same, for regions that may hold unboxed objects of a class."""
    features: np.ndarray | None = None
    """The teacher's features for each cell. They are zero where the teacher saw something else."""


def random_crop(
    rng: np.random.Generator, photo: LabelledPhoto, pixels: np.ndarray, width: int, height: int
) -> tuple[Example, np.ndarray]:
    """Most crops are placed on a box. The rest are placed on other details, as hard negatives."""
    size = np.array(pixels.shape[1::-1])
    corners, crop = photo.corners_in(pixels), np.array([width, height])
    if len(corners) and rng.random() < 0.75:
        box = corners[rng.integers(len(corners))]
        longest = max(box[2] - box[0], box[3] - box[1], 1.0)
        most = min(np.clip(longest / 20, 1.4, 2.5), 1.1 * crop.min() / longest)
        least = min(most, max(SMALLEST_PX / longest, 0.6 * min(crop / size), min(most, 1.4) / 5))
        scale = log_uniform(rng, least, most, 1)[0]
        room = np.maximum(crop - (box[2:] - box[:2]) * scale, 16)
        centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.5, 0.5, 2) * room / scale
    else:
        scale = log_uniform(rng, min(1.2, max(crop / size)), 1.3, 1)[0]
        centre = rng.choice(_details(photo.path)) + rng.uniform(-0.4, 0.4, 2) * crop / scale
    return crop_at(rng, photo, pixels, centre, scale, crop)


def crop_at(
    rng: np.random.Generator,
    photo: LabelledPhoto,
    pixels: np.ndarray,
    centre: np.ndarray,
    scale: float,
    crop: np.ndarray,
) -> tuple[Example, np.ndarray]:
    """A crop of the width and height `crop`, a little stretched, and mirrored half of the time.

    Also returns the matrix that takes the crop's pixels to shares of the photo's size.
    """
    size, corners, (width, height) = np.array(pixels.shape[1::-1]), photo.corners_in(pixels), crop
    span = np.maximum(crop / (scale * rng.uniform(0.9, 1.1, 2)), 1).astype(int)
    spare = size - span
    origin = (centre - span / 2).clip(np.minimum(spare, 0), np.maximum(spare, 0)).astype(int)

    low, high, stretch = np.maximum(origin, 0), np.minimum(origin + span, size), crop / span
    start = np.round((low - origin) * stretch).astype(int)
    stop = np.maximum(np.round((high - origin) * stretch).astype(int), start + 1)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    inner = cv2.resize(
        pixels[low[1] : high[1], low[0] : high[0]], stop - start, interpolation=method
    )
    objects = (occupied(photo) * np.tile(size, 2) - np.tile(low, 2)) * np.tile(stretch, 2)
    out = extended(inner, objects, np.r_[start, crop - stop].clip(min=0))[:height, :width]
    regions = np.r_[corners, photo.crowds[:, :4] * np.tile(size, 2)]
    whole = (regions - np.tile(origin, 2)) * np.tile(stretch, 2)
    to_photo = np.r_[np.c_[np.diag(1 / stretch), origin] / size[:, None], [[0, 0, 1]]]
    if rng.random() < 0.5:
        out, whole[:, [0, 2]] = out[:, ::-1], width - whole[:, [2, 0]]
        to_photo = to_photo @ [[-1, 0, width], [0, 1, 0], [0, 0, 1]]
    seen, crowds = np.split(whole.clip(0, np.tile(crop, 2)), [len(corners)])
    keep = areas(seen) > 0.3 * areas(whole[: len(corners)])
    keep &= (seen[:, 2:] - seen[:, :2]).max(axis=1) >= 3
    boxes, crowds = np.c_[seen, photo.classes][keep], np.c_[crowds, photo.crowds[:, 4]]
    return Example(np.ascontiguousarray(out), boxes, crowds[areas(crowds[:, :4]) > 0]), to_photo


@lru_cache(maxsize=20_000)
def _details(path: Path) -> np.ndarray:
    """(points, 2): the middle of a photo, and its corners and specks, spread well apart."""
    grey = cv2.cvtColor(read_photo(path), cv2.COLOR_BGR2GRAY)
    found = cv2.goodFeaturesToTrack(grey, 30, 0.001, max(grey.shape) / 12)
    return np.r_[
        [np.divide(grey.shape[::-1], 2)], np.reshape([] if found is None else found, (-1, 2))
    ]
