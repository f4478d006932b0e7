"""Finds shores with no ship in front of them, to paste behind the water of other photos.

Nearly every photo of a shore from the water has a ship as its subject. A network that saw only
those would take any waterfront for a ship, and miss the small boats that lie along it.
"""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.boxes import intersections
from seadet_ros.camera.networks import PADDING
from seadet_ros.recordings.labelled import LabelledPhoto
from seadet_ros.sim.clutter import log_uniform

_NARROWEST_PX = 4
"""A narrower margin would be mirrored into mere stripes."""
_LAND_SIZE, _LAND_WIDTHS_PX, _LAND_TRIES = (256, 128), (170, 600), 30
_LEAST_TEXTURE = 7.0
"""The least texture of land, in grey levels.

Sky and calm water have less, but some rough water passes.
"""


class Land(NamedTuple):
    pixels: np.ndarray
    photo: Path
    to_photo: np.ndarray
    """(3, 3): from its pixels to shares of the photo's width and height."""

    def part(self, rng: np.random.Generator, width: int, height: int) -> "Land":
        """A piece of the land's lower edge, at this size.

        It is enlarged if need be, and may be mirrored.
        """
        size = np.array(_LAND_SIZE)
        scale = min(1, *(size / (width, height))) * rng.uniform(0.7, 1)
        left, facing = rng.uniform(0, size[0] - scale * width), rng.choice([-1, 1])
        start = (left + scale * width if facing < 0 else left, size[1] - scale * height)
        to_land = np.c_[np.diag([facing * scale, scale]), start]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        pixels = cv2.warpAffine(
            self.pixels, to_land, (width, height), None, flags, cv2.BORDER_REPLICATE
        )
        return Land(pixels, self.photo, self.to_photo @ np.r_[to_land, [[0, 0, 1]]])


def extended(pixels: np.ndarray, corners: np.ndarray, padding: np.ndarray) -> np.ndarray:
    """Padded at the left, top, right and bottom by mirroring the margins, which hold no box."""
    height, width = pixels.shape[:2]
    low = corners[:, :2].min(axis=0, initial=np.inf)
    high = (width, height) - corners[:, 2:].max(axis=0, initial=-np.inf)
    margins = np.r_[low, high].clip(0, (width, height) * 2).astype(int)
    for side in np.flatnonzero(padding).tolist():
        # Each side in turn is made the top. Left, top, right and bottom are 3, 0, 1 and 2 turns.
        turns, margin, rows = side - 1, margins[side], padding[side]
        turned = np.rot90(pixels, turns)
        if margin < _NARROWEST_PX:
            strip = np.full((rows, turned.shape[1], 3), PADDING, np.uint8)
        else:
            places = np.arange(rows)[::-1] % (2 * margin)
            strip = turned[np.minimum(places, 2 * margin - 1 - places)]
        pixels = np.rot90(np.concatenate([strip, turned]), -turns)
    return np.ascontiguousarray(pixels)


def occupied(photo: LabelledPhoto) -> np.ndarray:
    """The corners of its boxes and crowds. A crowd over the whole photo marks no place."""
    crowds = photo.crowds[:, :4]
    return np.r_[photo.corners, crowds[(crowds != (0, 0, 1, 1)).any(axis=1)]]


def find_land(rng: np.random.Generator, photo: LabelledPhoto, pixels: np.ndarray) -> Land | None:
    """The most textured of some object-free parts of the photo, if it has enough texture for land."""
    whole = np.array(pixels.shape[1::-1])
    widths = log_uniform(rng, *_LAND_WIDTHS_PX, _LAND_TRIES)
    spans = widths[:, None] * np.divide(_LAND_SIZE, _LAND_SIZE[0])
    lows = rng.random(spans.shape) * (whole - spans)
    parts = np.c_[lows, lows + spans].astype(int)[(spans < whole).all(axis=1)]
    parts = parts[~intersections(parts[:, None], occupied(photo) * np.tile(whole, 2)).any(axis=1)]
    textures = [_texture(pixels[y1:y2, x1:x2]) for x1, y1, x2, y2 in parts]
    if max(textures, default=0) < _LEAST_TEXTURE:
        return None
    x1, y1, x2, y2 = parts[np.argmax(textures)]
    cut = cv2.resize(pixels[y1:y2, x1:x2], _LAND_SIZE, interpolation=cv2.INTER_AREA)
    to_photo = np.array([[(x2 - x1) / _LAND_SIZE[0], 0, x1], [0, (y2 - y1) / _LAND_SIZE[1], y1]])
    return Land(cut, photo.path, np.r_[to_photo / whole[:, None], [[0, 0, 1]]])


def _texture(pixels: np.ndarray) -> float:
    """The change along the lower rows, between blocks. Waves average out of those; houses do not."""
    blocks = cv2.resize(pixels[len(pixels) // 2 :, :, 1], (24, 6), interpolation=cv2.INTER_AREA)
    return float(np.median(np.abs(np.diff(blocks.astype(float)))))
