"""Pictures like those that the second look gets: whole scenes, and close-ups of candidates."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from seadet_ros.camera.boxes import Box
from seadet_ros.camera.second_look import CLOSE_UP_PX, close_up_scale
from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.sim.clutter import log_uniform
from seadet_ros.training.augmenting import add_own_hull, distort, roll
from seadet_ros.training.camera_examples import Examples
from seadet_ros.training.camera_recipes import CROP_PX
from seadet_ros.training.cropping import Example, crop_at
from seadet_ros.training.photo_pool import PhotoPool
from seadet_ros.training.thermal import as_thermal

SCENE_SIZE, NEAR_SIZE = (336, 224), (448, 294)
_NEAR_PX = 90
"""The least length, in its photo, of an object that can be shown as a near one."""
_COMPOSED_SHARE = 0.3
"""The share of images that the fast network's recipe makes, with its props and rendered seas."""
_THERMAL_SHARE, _DISTORTED_SHARE, _OWN_HULL_SHARE = 0.12, 0.5, 0.2
_CLOSE_UPS_A_PHOTO, _MOST_PASSES = 6, 20
_LEAST_PX = 8
"""A smaller object is about half a patch, and counts as neither object nor background."""


class SecondExamples:
    def __init__(self, photos: Sequence[LabelledPhoto], names: Sequence[str]) -> None:
        self._photos, self._pool = photos, PhotoPool(photos, reuse=False)
        self._composer = Examples(photos, names, CROP_PX, augment=True)

    def scenes(self, rng: np.random.Generator) -> Iterator[Example]:
        """Most show an object at some size from a patch to more than the whole picture."""
        crop = np.array(SCENE_SIZE)
        while True:
            if rng.random() < _COMPOSED_SHARE:
                yield _ignoring_tiny(self._composer.tile(rng, *SCENE_SIZE))
                continue
            photo, pixels = self._pool.draw(rng)
            size, corners = np.array(pixels.shape[1::-1]), photo.corners_in(pixels)
            filling = max(crop / size)
            scale, centre = filling * log_uniform(rng, 1, 2.5, 1)[0], rng.random(2) * size
            if len(corners) and rng.random() < 0.75:
                box = corners[rng.integers(len(corners))]
                longest = max(*(box[2:] - box[:2]), 1.0)
                most = min(2.5, 1.3 * crop[0] / longest)
                scale = log_uniform(rng, min(most, max(16 / longest, 0.6 * filling)), most, 1)[0]
                centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.5, 0.5, 2) * crop / scale
            scene = crop_at(rng, photo, pixels, centre, scale, crop)[0]
            if rng.random() < _OWN_HULL_SHARE:
                add_own_hull(rng, scene)
            yield _varied(rng, scene)

    def near_objects(self, rng: np.random.Generator) -> Iterator[Example]:
        """Each photo's longest object, across a quarter to all of the image, often cut by its edge."""
        crop = np.array(NEAR_SIZE)
        for photo, pixels in self._passes(rng):
            corners = photo.corners_in(pixels)
            lengths = (corners[:, 2:] - corners[:, :2]).max(axis=1)
            if lengths.max(initial=0) >= _NEAR_PX:
                box, filling = corners[lengths.argmax()], max(crop / pixels.shape[1::-1])
                scale = crop[0] / lengths.max() * log_uniform(rng, 0.25, 1, 1)[0]
                scale = max(min(scale, 2.5), 0.75 * filling)
                centre = (box[:2] + box[2:]) / 2 + rng.uniform(-0.5, 0.5, 2) * crop / scale
                yield _varied(rng, crop_at(rng, photo, pixels, centre, scale, crop)[0])

    def close_ups(
        self, rng: np.random.Generator, propose: Callable[[np.ndarray], list[Box]]
    ) -> Iterator[Example]:
        """Close-ups of the true boxes, and of what `propose` finds, rightly or wrongly."""
        for photo, pixels in self._passes(rng):
            found = [box.corners for box in propose(pixels)]
            places = np.r_[np.reshape(found, (-1, 4)), photo.corners_in(pixels)]
            for corners in rng.permutation(places)[:_CLOSE_UPS_A_PHOTO]:
                yield _varied(rng, _close_up(rng, photo, pixels, corners))
                if rng.random() < _COMPOSED_SHARE:
                    yield from self._composed_close_up(rng, photo)

    def _passes(self, rng: np.random.Generator) -> Iterator[tuple[LabelledPhoto, np.ndarray]]:
        for _ in range(_MOST_PASSES):
            for index in rng.permutation(len(self._photos)):
                yield self._photos[index], read_photo(self._photos[index].path)

    def _composed_close_up(
        self, rng: np.random.Generator, like: LabelledPhoto
    ) -> Iterator[Example]:
        pixels, boxes, crowds, _ = self._composer.tile(rng, CROP_PX, CROP_PX)
        if len(boxes):
            shares = (CROP_PX, CROP_PX, CROP_PX, CROP_PX, 1)
            photo = LabelledPhoto(
                like.path, boxes[:, 4].astype(int), boxes[:, :4] / CROP_PX, crowds / shares
            )
            yield _ignoring_tiny(_close_up(rng, photo, pixels, boxes[-1, :4]))


def _close_up(
    rng: np.random.Generator, photo: LabelledPhoto, pixels: np.ndarray, corners: np.ndarray
) -> Example:
    """The object is off centre, so that the head does not learn that the middle holds an object."""
    scale = close_up_scale(corners) * log_uniform(rng, 0.7, 1.4, 1)[0]
    centre = (corners[:2] + corners[2:]) / 2 + rng.uniform(-0.2, 0.2, 2) * CLOSE_UP_PX / scale
    return crop_at(rng, photo, pixels, centre, scale, np.array([CLOSE_UP_PX] * 2))[0]


def _varied(rng: np.random.Generator, example: Example) -> Example:
    example = roll(example, rng.normal(0, 5)) if rng.random() < 0.2 else example
    pixels = example.pixels
    if rng.random() < _THERMAL_SHARE:
        pixels = as_thermal(rng, pixels, example.boxes[:, :4])
    elif rng.random() < _DISTORTED_SHARE:
        pixels = distort(rng, pixels)
    return _ignoring_tiny(example._replace(pixels=pixels))


def _ignoring_tiny(example: Example) -> Example:
    boxes = example.boxes
    tiny = (boxes[:, 2:4] - boxes[:, :2]).max(axis=1) < _LEAST_PX
    return Example(example.pixels, boxes[~tiny], np.r_[example.crowds, boxes[tiny]])
