"""Small images for the operator: a preview of each camera's image, and a portrait of each track."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.boxes import Box, Boxes, Image

_PREVIEW_PX, _PREVIEW_QUALITY = 960, 65
_PORTRAIT_PX, _PORTRAIT_QUALITY = (300, 200), 80
_PORTRAIT_SPAN, _MOST_ZOOM = 1.8, 4
"""A portrait is this many times as large as its box, and is enlarged by at most this factor."""
_CLEAR_PX, _CLEARER = 250, 1.1
"""A box's clarity is its score times its length, counted up to `_CLEAR_PX`.

A track's portrait is replaced when a box is `_CLEARER` times as clear.
"""
_IMAGES_KEPT, _MOST_TRACKS = 4, 500


@dataclass(frozen=True)
class Preview:
    stamp_ns: int
    frame_id: str
    jpeg: Callable[[], bytes]
    """The image is encoded only when this is first called."""

    @classmethod
    def of(cls, image: Image) -> "Preview":
        def jpeg() -> bytes:
            pixels = image.pixels
            while (shrink := _PREVIEW_PX / max(pixels.shape)) < 1:
                # Halving averages its pixels, and is far quicker than any other average.
                size = [max(round(side * max(shrink, 0.5)), 1) for side in pixels.shape[1::-1]]
                pixels = cv2.resize(pixels, size)
            return as_jpeg(pixels, _PREVIEW_QUALITY)

        return cls(image.stamp_ns, image.frame_id, cache(jpeg))


class Portrait(NamedTuple):
    """The clearest crop so far of a track's object."""

    stamp_ns: int
    track_id: int
    jpeg: bytes


class PortraitMaker:
    """Keeps each camera's last few images, until cueing says which tracks their boxes belong to."""

    def __init__(self) -> None:
        self._images: dict[str, deque[Image]] = {}
        self._clarities: dict[int, float] = {}

    def keep(self, image: Image, found: Boxes) -> None:
        images = self._images.setdefault(image.frame_id, deque(maxlen=_IMAGES_KEPT))
        if found.boxes:
            images.append(image)

    def portraits(self, owned: Boxes) -> Iterator[Portrait]:
        """`owned` holds the boxes of one image, each with the id of its track."""
        images = self._images.get(owned.frame_id, deque())
        image = next((each for each in images if each.stamp_ns == owned.stamp_ns), None)
        if image is None:
            return
        while images.popleft() is not image:
            pass
        for box in owned.boxes:
            clarity = box.score * min(box.size.max(), _CLEAR_PX)
            best = self._clarities.pop(box.id, 0)  # It is put back last, so the oldest stays first.
            if clarity > _CLEARER * best:
                best = clarity
                jpeg = as_jpeg(_crop(image.pixels, box), _PORTRAIT_QUALITY)
                yield Portrait(owned.stamp_ns, box.id, jpeg)
            self._clarities[box.id] = best
            if len(self._clarities) > _MOST_TRACKS:
                del self._clarities[next(iter(self._clarities))]


def as_jpeg(pixels: np.ndarray, quality: int) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _crop(pixels: np.ndarray, box: Box) -> np.ndarray:
    zoom = min((_PORTRAIT_PX / (_PORTRAIT_SPAN * np.maximum(box.size, 1))).min(), _MOST_ZOOM)
    span = np.minimum(np.array(_PORTRAIT_PX) / zoom, 2 * max(pixels.shape)).round().astype(int)
    return cv2.resize(cv2.getRectSubPix(pixels, span.tolist(), box.centre.tolist()), _PORTRAIT_PX)
