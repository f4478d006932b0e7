"""Small crops to train on, cut from photos so that targets appear at every useful size."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.lens import Lens
from seadet_ros.frames import OPTICAL, Pose
from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.sim.clutter import log_uniform
from seadet_ros.sim.render import Figure, Weather, render
from seadet_ros.sim.shapes import TRAINING_STYLES, draw_shape

CROP_PX = 256
_SMALLEST_PX = 5.0
_RENDERED_SHARE = 0.12
_PADDING = (114, 114, 114)

_cached_photo = lru_cache(maxsize=1200)(read_photo)


class Example(NamedTuple):
    pixels: np.ndarray
    boxes: np.ndarray
    """(boxes, 5): x1, y1, x2, y2 in pixels, then the class."""


class Examples:
    """With `augment`, crops change in colour and sharpness, and some are rendered seas."""

    def __init__(
        self, photos: Sequence[LabelledPhoto], names: Sequence[str], augment: bool
    ) -> None:
        self._photos, self._names, self._augment = photos, list(names), augment
        self._renderable = [name for name in names if name in TRAINING_STYLES]
        photos_with = np.bincount(np.concatenate([np.unique(p.classes) for p in photos]))
        weights = (
            np.array([photos_with[p.classes].min(initial=len(photos)) for p in photos]) ** -0.4
        )
        self._chances = weights / weights.sum()

    def draw(self, rng: np.random.Generator) -> Example:
        """One crop, or a mosaic of four smaller ones, which holds more small targets."""
        if rng.random() < 0.6:
            return self._tile(rng, CROP_PX, CROP_PX)
        x, y = rng.integers(CROP_PX * 3 // 8, CROP_PX * 5 // 8, 2)
        pixels, boxes = np.empty((CROP_PX, CROP_PX, 3), np.uint8), []
        for left, right in ((0, x), (x, CROP_PX)):
            for top, bottom in ((0, y), (y, CROP_PX)):
                tile = self._tile(rng, right - left, bottom - top)
                pixels[top:bottom, left:right] = tile.pixels
                boxes.append(tile.boxes + np.array([left, top, left, top, 0]))
        return Example(pixels, np.concatenate(boxes))

    def _tile(self, rng: np.random.Generator, width: int, height: int) -> Example:
        if self._augment and self._renderable and rng.random() < _RENDERED_SHARE:
            tile = self._rendered(rng, width, height)
        else:
            photo = self._photos[rng.choice(len(self._photos), p=self._chances)]
            tile = _crop(rng, photo, width, height)
        return Example(_distort(rng, tile.pixels), tile.boxes) if self._augment else tile

    def _rendered(self, rng: np.random.Generator, width: int, height: int) -> Example:
        focal = log_uniform(rng, 300, 40_000, 1)[0]
        height_m, heading = rng.uniform(1.5, 6), rng.uniform(-3, 3)
        camera = Pose.from_euler((0, 0, height_m), roll=rng.normal(0, 0.06), yaw=heading) @ OPTICAL
        names = rng.choice(self._renderable, rng.choice([0, 1, 1, 1, 2]))
        figures = []
        for name in names:
            size_m = rng.uniform(5, 25) if name == "vessel" else rng.uniform(0.8, 3)
            range_m = size_m * focal / log_uniform(rng, 10, 0.7 * height, 2).max()
            bearing = heading + rng.uniform(-0.4, 0.4) * width / focal
            styles = TRAINING_STYLES[name]
            figures.append(
                Figure(
                    draw_shape(styles[rng.integers(len(styles))], rng),
                    range_m * np.array([np.cos(bearing), np.sin(bearing), 0]),
                    size_m,
                    heel_rad=rng.normal(0, 0.03 if name == "vessel" else 0.12),
                    aspect=rng.choice([-1, 1]) * rng.uniform(0.4 if name == "vessel" else 0.9, 1.1),
                )
            )
        ranges_m = [float(np.linalg.norm(figure.position)) for figure in figures]
        horizon = height * rng.uniform(0.6, 0.9) - focal * height_m / min(
            ranges_m, default=focal / 20
        )
        lens = Lens(width, height, (focal, focal), (width / 2, horizon))
        weather = Weather(
            sky=tuple(np.array(Weather.sky) + rng.normal(0, 15, 3)),
            haze=tuple(np.array(Weather.haze) * rng.uniform(0.7, 1.1)),
            water=tuple(np.array(Weather.water) * rng.uniform(0.6, 1.4) + rng.normal(0, 8, 3)),
            visibility_m=max(3 * max(ranges_m, default=0), rng.uniform(4000, 30_000)),
            wave_contrast=rng.uniform(0.03, 0.25),
            light=rng.uniform(0.4, 1.05),
        )
        pixels, boxes = render(lens, camera, weather, figures, rng.uniform(0, 100))
        rows = [
            [*box, self._names.index(name)]
            for box, name in zip(boxes, names, strict=True)
            if box is not None
        ]
        return Example(pixels, np.array(rows).reshape(-1, 5))


def _crop(rng: np.random.Generator, photo: LabelledPhoto, width: int, height: int) -> Example:
    """Most crops are placed on a box; the rest lie anywhere, to learn what is not a target."""
    pixels = _cached_photo(photo.path)
    size = np.array(pixels.shape[1::-1])
    corners, crop = photo.corners * np.tile(size, 2), np.array([width, height])
    if len(corners) and rng.random() < 0.8:
        box = corners[rng.integers(len(corners))]
        longest = max(box[2] - box[0], box[3] - box[1], 1.0)
        most = min(1.4, 1.1 * crop.min() / longest)
        least = min(most, max(_SMALLEST_PX / longest, 0.9 * min(crop / size), most / 5))
        scale = log_uniform(rng, least, most, 1)[0]
        room = np.maximum(crop - (box[2:] - box[:2]) * scale, 16)
        centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.5, 0.5, 2) * room / scale
    else:
        scale = log_uniform(rng, min(1.2, max(crop / size)), 1.3, 1)[0]
        centre = rng.uniform(0, size)
    span = np.maximum(crop / (scale * rng.uniform(0.9, 1.1, 2)), 1).astype(int)
    spare = size - span
    origin = (centre - span / 2).clip(np.minimum(spare, 0), np.maximum(spare, 0)).astype(int)

    low, high, stretch = np.maximum(origin, 0), np.minimum(origin + span, size), crop / span
    start = np.round((low - origin) * stretch).astype(int)
    stop = np.maximum(np.round((high - origin) * stretch).astype(int), start + 1)
    out = np.full((height, width, 3), _PADDING, np.uint8)
    out[start[1] : stop[1], start[0] : stop[0]] = cv2.resize(
        pixels[low[1] : high[1], low[0] : high[0]], stop - start, interpolation=cv2.INTER_AREA
    )
    whole = (corners - np.tile(origin, 2)) * np.tile(stretch, 2)
    if rng.random() < 0.5:
        out, whole[:, [0, 2]] = out[:, ::-1], width - whole[:, [2, 0]]
    seen = whole.clip(0, np.tile(crop, 2))
    sides = seen[:, 2:] - seen[:, :2]
    keep = sides.prod(axis=1) > 0.3 * (whole[:, 2:] - whole[:, :2]).prod(axis=1)
    keep &= sides.max(axis=1) >= 3
    return Example(np.ascontiguousarray(out), np.c_[seen, photo.classes][keep])


def _distort(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Other light, haze, focus and sensor noise."""
    saturation = rng.uniform(0.6, 1.5) if rng.random() < 0.92 else 0.0
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.12:
        mixing = mixing[rng.permutation(3)]
    contrast = rng.uniform(0.6, 1.45)
    gains = contrast * rng.uniform(0.9, 1.1, (3, 1))
    lift = (1 - contrast) * pixels[::8, ::8].mean() + rng.normal(0, 18)
    pixels = cv2.transform(pixels, np.c_[gains * mixing, np.full(3, lift)])
    if rng.random() < 0.2:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.25:
        grain = rng.standard_normal((*pixels.shape[:2], 1), np.float32) * rng.uniform(1, 5)
        pixels = (pixels + grain).clip(0, 255).astype(np.uint8)
    return pixels
