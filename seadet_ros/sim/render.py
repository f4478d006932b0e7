"""Draws what a camera sees of a flat sea: sky, waves, haze, glitter and floating shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import cv2
import numpy as np

from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import Pose
from seadet_ros.sim.shapes import Shape

_TEXTURE_PX = 256
_BACKGROUND_PIXELS = 130_000
"""Sea and sky are worked out at about this many pixels, then enlarged."""


@dataclass(frozen=True)
class Weather:
    """Colours are BGR."""

    sky: tuple[float, ...] = (225, 185, 140)
    haze: tuple[float, ...] = (222, 212, 200)
    water: tuple[float, ...] = (112, 84, 52)
    visibility_m: float = 15_000
    wave_contrast: float = 0.13
    light: float = 0.9
    """How brightly the targets are lit. Near 0 they are silhouettes."""
    glitter: float = 0.0
    whitecaps: float = 0.0
    """Each from 0, none, to 1."""
    softness_px: float = 1.0
    """Sea and sky have no finer detail than this."""


@dataclass(frozen=True)
class Figure:
    shape: Shape
    position: np.ndarray
    size_m: float
    heel_rad: float = 0.0
    aspect: float = 1.0
    """The share of its width that shows. Negative when it faces left."""


def render(
    lens: Lens, camera: Pose, weather: Weather, figures: Sequence[Figure], time_s: float
) -> tuple[np.ndarray, list[np.ndarray | None]]:
    """A BGR frame, and each figure's box (x1, y1, x2, y2), or None if it is out of sight.

    `camera` is the optical frame in a frame whose sea surface is z = 0.
    """
    image = _sea_and_sky(lens, camera, weather, time_s)
    if weather.glitter:
        _sparkle(image, lens, camera, weather.glitter, time_s)
    boxes: list[np.ndarray | None] = [None] * len(figures)
    ranges_m = [np.linalg.norm(figure.position - camera.position) for figure in figures]
    for index in np.argsort(ranges_m)[::-1]:
        boxes[index] = _paint(image, lens, camera, weather, figures[index])
    return image, boxes


def may_show(lens: Lens, camera: Pose, positions: np.ndarray, sizes_m: np.ndarray) -> np.ndarray:
    """False for each figure that is surely to one side of the picture. This is quick."""
    right, _, ahead = ((positions - camera.position) @ camera.rotation).T
    edge_px = max(lens.centre_px[0], lens.width - lens.centre_px[0])
    reach_m = 2 * sizes_m
    return np.abs(right) - reach_m < (ahead + reach_m) * edge_px / lens.focal_px[0]


def _sea_and_sky(lens: Lens, camera: Pose, weather: Weather, time_s: float) -> np.ndarray:
    shrink = max(weather.softness_px, (lens.width * lens.height / _BACKGROUND_PIXELS) ** 0.5)
    across, down = (
        ((np.arange(count) + 0.5) * size / count - centre).astype(np.float32) / np.float32(focal)
        for size, centre, focal in zip(
            (lens.width, lens.height), lens.centre_px, lens.focal_px, strict=True
        )
        for count in [round(size / shrink)]
    )
    heading = float(np.arctan2(camera.rotation[1, 2], camera.rotation[0, 2]))
    level = (Pose.from_euler(yaw=-heading).rotation @ camera.rotation).astype(np.float32)
    ahead, left, up = (row[0] * across + (row[1] * down + row[2])[:, None] for row in level)
    ahead = np.maximum(ahead, 1e-3)
    slope, side = up / ahead, left / ahead
    height_m = max(float(camera.position[2]), 0.3)
    range_m = height_m / np.maximum(-slope, 1e-5)
    pixel_m = range_m * (shrink / lens.focal_px[0])

    # Seen from so low, waves stand up rather than lie flat: rows follow the log of range.
    along_m, rows_m = side * range_m + heading * 300, height_m * np.log(range_m)
    waves = np.zeros_like(slope)
    for size_m in (0.02, 0.1):
        ripple = _sample(along_m / (6 * size_m) + time_s * 2, rows_m / size_m + time_s * 3)
        waves += ripple / (1 + (pixel_m / (4 * size_m)) ** 2)
    clear = np.exp(range_m * (-2 / weather.visibility_m)) * 0.7 + 0.3
    clouds = _sample((side + heading) * 60, slope * 300)
    blue = (np.sqrt(np.maximum(slope, 0) * 3) * (1 + 0.2 * clouds)).clip(0, 1)
    sea = (0.5 - slope * (lens.focal_px[1] / shrink)).clip(0, 1)

    water = sea * clear
    if weather.whitecaps:
        # Two patterns that slide over each other: where both peak, a crest breaks for a moment.
        x, y = along_m / 0.5, rows_m / 0.05
        crests = _sample(x + time_s * 2, y + 40) + _sample(x - time_s * 2 + 90, y + time_s * 2)
        water *= 1 - (2 * (crests - 4.6 + 1.6 * weather.whitecaps)).clip(0, 1) / (1 + pixel_m**2)
    shares = cv2.merge([water * (1 + weather.wave_contrast * waves), (1 - sea) * blue])
    shares = cv2.merge([shares, 1 - water - shares[..., 1]])
    colours = np.array([weather.water, weather.sky, weather.haze], np.float32).T
    small = cv2.convertScaleAbs(cv2.transform(shares, colours))
    return cv2.resize(small, (lens.width, lens.height), interpolation=cv2.INTER_LINEAR)


def _sparkle(image: np.ndarray, lens: Lens, camera: Pose, glitter: float, time_s: float) -> None:
    """Points of sunlight on the water, new in every frame, thickest and smallest near the horizon."""
    rng = np.random.default_rng(abs(round(time_s * 1000)))
    pixels = rng.uniform(
        0, (lens.width, lens.height), (rng.poisson(glitter * image.size / 4000), 2)
    )
    if not len(pixels):
        return
    below = -(lens.rays(pixels) @ camera.rotation[2]) * lens.focal_px[1] / 1080
    for (x, y), depth in zip(pixels.astype(int).tolist(), below.tolist(), strict=True):
        if 0.003 < depth < rng.exponential(0.4):
            axes = (1 + int(6 * min(depth, 1) * rng.random()), int(depth > 0.15))
            cv2.ellipse(image, (x, y), axes, 0, 0, 360, (250, 252, 255), -1)


def _sample(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = (axis - np.floor(axis / _TEXTURE_PX) * _TEXTURE_PX for axis in (x, y))
    return cv2.remap(_texture(), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


@cache
def _texture() -> np.ndarray:
    """Smooth noise of unit variance that tiles."""
    white = np.random.default_rng(0).standard_normal((_TEXTURE_PX, _TEXTURE_PX))
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_TEXTURE_PX)] * 2))
    smooth = np.fft.ifft2(np.fft.fft2(white) * np.exp(-frequency * 9) / (frequency + 0.05)).real
    return (smooth / smooth.std()).astype(np.float32)


def _paint(
    image: np.ndarray, lens: Lens, camera: Pose, weather: Weather, figure: Figure
) -> np.ndarray | None:
    """Paint the figure as a flat that faces the camera, and return its box."""
    offset = figure.position - camera.position
    range_m = float(np.linalg.norm(offset))
    if offset @ camera.rotation[:, 2] < max(0.3 * range_m, 2 * figure.size_m):
        return None
    right = np.array([offset[1], -offset[0], 0]) / np.hypot(offset[0], offset[1])
    cos, sin = np.cos(figure.heel_rad), np.sin(figure.heel_rad)
    to_world = np.array([[figure.aspect * cos, sin], [-sin, cos]]) @ [right, [0, 0, 1]]
    polygons, colours = zip(*figure.shape, strict=True)
    points = (offset + figure.size_m * np.concatenate(polygons) @ to_world) @ camera.rotation
    pixels = points[:, :2] / points[:, 2:] * lens.focal_px + lens.centre_px
    frame = (lens.width, lens.height)
    low, high = pixels.min(axis=0).clip(0, frame), pixels.max(axis=0).clip(0, frame)
    if (high <= low).any():
        return None

    (x1, y1), (x2, y2) = np.floor(low).astype(int), np.ceil(high).astype(int)
    patch = image[y1:y2, x1:x2]
    fine = 4 if patch.size < 50_000 else 1
    canvas = cv2.resize(patch, None, fx=fine, fy=fine, interpolation=cv2.INTER_NEAREST)
    clear = np.exp(-2 * range_m / weather.visibility_m)
    hazed = clear * weather.light * np.array(colours) + (1 - clear) * np.array(weather.haze)
    sixteenths = np.round(((pixels - (x1, y1)) * fine - 0.5) * 16).astype(np.int32)
    spans = pairwise(accumulate(map(len, polygons), initial=0))
    for (first, last), colour in zip(spans, hazed.tolist(), strict=True):
        cv2.fillPoly(canvas, [sixteenths[first:last]], colour, cv2.LINE_AA, shift=4)
    patch[:] = cv2.resize(canvas, patch.shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.concatenate([low, high])
