"""Small pictures for a person: the whole image, and a close-up of each of its best boxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from seadet_ros.camera.boxes import Box, Boxes, Image

CROP_PX = (300, 200)
_MOST_CROPS, _MOST_ZOOM = 12, 4
_CROP_SPAN = 1.8
"""Times the box's size."""
_PREVIEW_PX, _PREVIEW_QUALITY, _CROP_QUALITY = 960, 65, 85


@dataclass(frozen=True)
class Preview:
    stamp_ns: int
    frame_id: str
    jpeg: Callable[[], bytes]
    """It is made only if someone looks."""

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


@dataclass(frozen=True)
class Crops:
    """One below another, in the order of `cropped`."""

    stamp_ns: int
    frame_id: str
    jpeg: Callable[[], bytes]

    @classmethod
    def of(cls, image: Image, found: Boxes) -> "Crops":
        def jpeg() -> bytes:
            crops = [_crop(image.pixels, box) for box in cropped(found.boxes)]
            return as_jpeg(np.concatenate(crops), _CROP_QUALITY)

        return cls(image.stamp_ns, image.frame_id, cache(jpeg))


def cropped(boxes: Sequence[Box]) -> list[Box]:
    return sorted(boxes, key=lambda box: -box.score)[:_MOST_CROPS]


def as_jpeg(pixels: np.ndarray, quality: int) -> bytes:
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _crop(pixels: np.ndarray, box: Box) -> np.ndarray:
    zoom = min((CROP_PX / (_CROP_SPAN * np.maximum(box.size, 1))).min(), _MOST_ZOOM)
    span = np.minimum(np.array(CROP_PX) / zoom, 2 * max(pixels.shape)).round().astype(int)
    return cv2.resize(cv2.getRectSubPix(pixels, span.tolist(), box.centre.tolist()), CROP_PX)
