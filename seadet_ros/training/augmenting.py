"""Augmentations that keep a crop's labels valid: small waves, own ship's bow, roll, light and noise."""

import cv2
import numpy as np

from seadet_ros.camera.boxes import intersections
from seadet_ros.camera.decoding import decode_picture
from seadet_ros.sim.clutter import log_uniform
from seadet_ros.training.cropping import Example


def add_wavelets(rng: np.random.Generator, tile: Example) -> None:
    """The thin streaks that a low wave makes on calm water. Unlike a boat, they taper to nothing."""
    height, width = tile.pixels.shape[:2]
    for _ in range(rng.integers(1, 7)):
        length = int(log_uniform(rng, 16, 80, 1)[0])
        level = rng.choice(tile.boxes[:, 3]) if len(tile.boxes) else rng.integers(height)
        x, y = rng.integers(max(width - length, 1)), round(level + rng.normal(5, 25))
        patch = tile.pixels[max(y, 0) : max(y + 13, 0), x : x + length]
        box = np.array([x, y, x + length, y + 13])
        if patch.shape[:2] != (13, length) or intersections(box, tile.boxes[:, :4]).any():
            continue
        along = np.linspace(-1, 1, length)
        crest = (
            6 + rng.normal(0, 0.5) + length / 60 * np.polyval([*rng.normal(0, 0.5, 2), 0], along)
        )
        rows = (np.arange(13)[:, None] - crest) / rng.uniform(0.55, 0.75 + length / 110)
        uneven = np.interp(along, np.linspace(-1, 1, length // 4), rng.uniform(0.6, 1, length // 4))
        shade = np.exp(-(rows**2) / 2) - rng.uniform(0, 0.25) * np.exp(-((abs(rows) - 3) ** 2) / 2)
        depth = log_uniform(rng, 0.1, 0.65, 1)[0] * rng.choice([1, 1, 1, -0.7])
        shade *= depth * uneven * (1 - along**2) ** rng.uniform(0.8, 2.5)
        patch[:] = (patch * (1 - shade[..., None])).round().clip(0, 255)


def add_own_hull(rng: np.random.Generator, tile: Example) -> None:
    """Bows, floats or rails of the boat that carries the camera, which come in from the lower edge."""
    size = np.array(tile.pixels.shape[1::-1])
    colour = rng.uniform(0, 255, 3) if rng.random() < 0.6 else np.full(3, rng.uniform(20, 240))
    for _ in range(rng.integers(1, 3)):
        foot = np.array([rng.choice([0, 1, rng.random(), rng.random()]), 1.0])
        reach = np.array([log_uniform(rng, 0.05, 0.4, 1)[0], rng.uniform(0.12, 0.5)])
        points = rng.uniform((-1, -1), (1, 0), (rng.integers(2, 9), 2))
        points = np.r_[points, [[-rng.random(), 0.1], [rng.random(), 0.1]]]
        points[:, 0] += points[:, 1] * (foot[0] - 0.5) * -rng.uniform(0, 2)  # It points ahead.
        outline = cv2.convexHull(((foot + points * reach) * size).astype(np.int32))[:, 0]
        if intersections(np.r_[outline.min(axis=0), outline.max(axis=0)], tile.boxes[:, :4]).any():
            continue
        shade = cv2.resize(
            rng.uniform(0.55, 1.15, (3, 5)), size.tolist(), None, 0, 0, cv2.INTER_CUBIC
        )
        facet, cover = np.zeros((2, *size[::-1]), np.uint8)
        cv2.fillConvexPoly(cover, outline, 255, cv2.LINE_AA)
        cv2.fillConvexPoly(facet, np.roll(outline, rng.integers(9), 0)[:3], 255, cv2.LINE_AA)
        paint = (shade * (1 + facet / 255 * rng.uniform(-0.5, 0.5)))[..., None] * colour
        alpha = cv2.GaussianBlur(cover, (0, 0), rng.uniform(0.5, 1.2))[..., None] / 255
        tile.pixels[:] = (alpha * paint + (1 - alpha) * tile.pixels).clip(0, 255)


def roll(tile: Example, degrees: float) -> Example:
    height, width = tile.pixels.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    pixels = cv2.warpAffine(tile.pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    boxes, crowds = (_turned(rows, turn, width, height) for rows in (tile.boxes, tile.crowds))
    if (features := tile.features) is not None:
        cells = features.shape[1::-1]
        turn = cv2.getRotationMatrix2D(((cells[0] - 1) / 2, (cells[1] - 1) / 2), degrees, 1)
        features = cv2.warpAffine(features, turn, cells, flags=cv2.INTER_NEAREST)
    return Example(pixels, boxes, crowds, features)


def _turned(boxes: np.ndarray, turn: np.ndarray, width: int, height: int) -> np.ndarray:
    """Rotates each box as the ellipse inside it. Rotating its corners would make it too large."""
    low, high = boxes[:, :2], boxes[:, 2:4]
    centres = (low + high) / 2 @ turn[:, :2].T + turn[:, 2]
    reach = np.sqrt(((high - low) / 2) ** 2 @ turn[:, :2].T ** 2)
    corners = np.c_[centres - reach, centres + reach].clip(0, (width, height) * 2)
    inside = (corners[:, 2:] - corners[:, :2]).min(axis=1, initial=np.inf) > 1
    return np.c_[corners, boxes[:, 4]][inside]


def distort(rng: np.random.Generator, pixels: np.ndarray) -> np.ndarray:
    """Varies the light, haze, glare, focus, sensor noise and compression."""
    saturation = rng.uniform(0.6, 1.5) if rng.random() < 0.92 else 0.0
    mixing = saturation * np.eye(3) + (1 - saturation) / 3
    if rng.random() < 0.12:
        mixing = mixing[rng.permutation(3)]
    contrast = rng.uniform(0.6, 1.45)
    gains = contrast * rng.uniform(0.9, 1.1, (3, 1))
    lift = (1 - contrast) * pixels[::8, ::8].mean() + rng.normal(0, 18)
    pixels = cv2.transform(pixels, np.c_[gains * mixing, np.full(3, lift)])
    if rng.random() < 0.12:
        veil = (rng.random((3, 3, 1)) ** 3 * rng.uniform(20, 110)).repeat(3, 2).astype(np.uint8)
        pixels = cv2.add(pixels, cv2.resize(veil, pixels.shape[1::-1]))
    if rng.random() < 0.3:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.4, 1.1))
    if rng.random() < 0.25:
        grain = rng.standard_normal((*pixels.shape[:2], 1), np.float32) * rng.uniform(1, 5)
        pixels = (pixels + grain).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.2:
        quality = (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95)))
        pixels = decode_picture(cv2.imencode(".jpg", pixels, quality)[1])
    return pixels
