"""Real targets, cut out of their photos and pasted, small and hazy, onto other water."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.boxes import intersections

_SPRITE_PX = 96
_LEAST_SOLID_CHANGE = 22
"""In grey levels, over the box. A fainter sprite would be lost among the houses behind it."""


class Sprite(NamedTuple):
    layers: np.ndarray
    """(height, width, 4): the difference from the background in B, G and R, then alpha."""
    pixels: np.ndarray
    """The pixels of its whole box."""
    kind: int


def cut_sprites(pixels: np.ndarray, corners: np.ndarray, classes: np.ndarray) -> Iterator[Sprite]:
    """The boxes that stand out from a plain background, which is read to their left and right."""
    for box, kind in zip(corners.round().astype(int), classes, strict=True):
        (x1, y1, x2, y2), size = box, box[2:] - box[:2]
        margin = max(3, size[0] // 12)
        surround = box + np.array([-margin, 0, margin, 0])
        alone = (intersections(surround, corners) > 0).sum() == 1
        if not alone or size.min() < 4 or x1 < margin or x2 + margin > pixels.shape[1]:
            continue
        small = np.maximum(size * min(1, _SPRITE_PX / size.max()), 1).astype(int).tolist()
        patch, left, right = (
            cv2.resize(pixels[y1:y2, a:b], (width, small[1]), interpolation=cv2.INTER_AREA)
            for a, b, width in ((x1, x2, small[0]), (x1 - margin, x1, 1), (x2, x2 + margin, 1))
        )
        left, right = left.astype(np.float32), right.astype(np.float32)
        difference = patch - (left + (right - left) * np.linspace(0, 1, small[0])[:, None])
        contrast, background_spread = (
            np.abs(difference).max(axis=2),
            np.abs(right - left).max(axis=2).mean(),
        )
        if np.percentile(contrast, 80) > max(12, 4.5 * background_spread):
            alpha = ((contrast - background_spread - 2) / (2 * background_spread + 6)).clip(0, 1)[
                ..., None
            ]
            layers = np.dstack([difference * alpha, alpha]).astype(np.float16)
            yield Sprite(layers, patch, int(kind))


def paste(rng: np.random.Generator, pixels: np.ndarray, sprite: Sprite, box: np.ndarray) -> bool:
    """Draw the sprite into `box`, unless it would not show there."""
    x1, y1, x2, y2 = box
    facing = rng.choice([-1, 1])
    layers = sprite.layers.astype(np.float32)
    layers, colours = (
        cv2.resize(part[:, ::facing], (x2 - x1, y2 - y1), interpolation=cv2.INTER_AREA)
        for part in (layers, sprite.pixels * layers[..., 3:])
    )
    behind = pixels[y1:y2, x1:x2].astype(np.float32)
    # Either it keeps its own colours, or its contrast with the water.
    change = colours - behind * layers[..., 3:] if rng.random() < 0.5 else layers[..., :3]
    haze = rng.uniform(0.25, 1)
    change = haze * (haze * change + (1 - haze) * change.mean(axis=2, keepdims=True))
    if np.abs(change).max() < max(13, 5 * behind.std(axis=1).mean()):
        return False
    pixels[y1:y2, x1:x2] = (behind + change).round().clip(0, 255)
    return True


def paste_solid(
    rng: np.random.Generator, pixels: np.ndarray, sprite: Sprite, box: np.ndarray
) -> bool:
    """As `paste`, but fills the holes in the sprite's alpha, for use on a busy background."""
    x1, y1, x2, y2 = box
    seen = cv2.blur(sprite.layers[..., 3].astype(np.float32), (3, 3)) > 0.5
    solid = np.maximum.accumulate(seen, 0) & np.maximum.accumulate(seen[::-1], 0)[::-1]
    layers = np.dstack([sprite.pixels, np.ones(solid.shape)]) * solid[..., None]
    facing = rng.choice([-1, 1])
    layers = cv2.resize(layers[:, ::facing], (x2 - x1, y2 - y1), interpolation=cv2.INTER_AREA)
    behind = pixels[y1:y2, x1:x2].astype(np.float32)
    change = rng.uniform(0.75, 1) * (layers[..., :3] - behind * layers[..., 3:])
    if np.abs(change).max(axis=2).mean() < _LEAST_SOLID_CHANGE:
        return False
    pixels[y1:y2, x1:x2] = (behind + change).round().clip(0, 255)
    return True
