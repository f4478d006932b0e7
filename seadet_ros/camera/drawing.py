"""Boxes drawn on their frame, for people to look at."""

from typing import NamedTuple

import cv2

from seadet_ros.camera.boxes import Boxes, Image

_MAGENTA = (255, 0, 255)


class Annotated(NamedTuple):
    """An image and its boxes. Drawing is put off until someone asks for it."""

    image: Image
    found: Boxes

    def draw(self) -> Image:
        return annotate(*self)


def annotate(frame: Image, found: Boxes) -> Image:
    pixels = frame.pixels.copy()
    weight = max(1, round(pixels.shape[1] / 900))
    for box in found.boxes:
        x1, y1, x2, y2 = (round(value) for value in box.corners)
        cv2.rectangle(
            pixels, (x1 - weight, y1 - weight), (x2 + weight, y2 + weight), _MAGENTA, weight
        )
        label = f"{box.id} {box.name} {box.score:.2f}"
        corner = (x1, max(y1 - 5 * weight, 12 * weight))
        cv2.putText(
            pixels, label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45 * weight, _MAGENTA, weight
        )
    return Image(frame.stamp_ns, frame.frame_id, pixels)
