"""Props are synthetic objects that are lit, weathered and placed on the water of real photos.

Labelled photos hold few kinds of buoy. Rocks, birds and suns are drawn in the same way but left
unlabelled, so that the network cannot learn that whatever looks synthetic is a target.
"""

import cv2
import numpy as np

from seadet_ros.sim.clutter import log_uniform
from seadet_ros.sim.shapes import Shape

_FINE_PX = 64
"""A smaller prop is drawn at this size, and shrunk."""


def draw_prop(
    rng: np.random.Generator, shape: Shape, longest_px: float, marked: bool
) -> np.ndarray:
    """Returns premultiplied BGRA (height, width, 4), whose last row is the waterline.

    A `marked` prop heels as a buoy does, and may have bands and lettering.
    """
    side = max(longest_px, _FINE_PX)
    heel = rng.normal(0, 0.11 if marked else 0.03)
    turn = np.array([[1, heel], [heel, -1]]) * (rng.choice([-1, 1]) * rng.uniform(0.85, 1.15), 1)
    polygons = [corners @ turn * side for corners, _ in shape]
    every = np.concatenate(polygons)
    low = every.min(axis=0) - 1
    width, height = np.maximum((every[:, 0].max() + 1, 0) - low, 3).astype(int)
    canvas = np.zeros((height, width, 4), np.uint8)
    for polygon, (_, colour) in zip(polygons, shape, strict=True):
        sixteenths = np.round((polygon - low) * 16).astype(np.int32)
        cv2.fillPoly(canvas, [sixteenths], [*colour.tolist(), 255], shift=4)
    afloat = np.flatnonzero(canvas[..., 3].any(axis=0))  # A shape may be wider under water.
    canvas = canvas[:, max(afloat[0] - 1, 0) : afloat[-1] + 2]
    width = canvas.shape[1]
    if marked:
        _mark(rng, canvas, heel)
    alpha = canvas[..., 3:] / np.float32(255)
    paint = canvas[..., :3] * _weathering(rng, height, width)
    layers = np.dstack([_lit(rng, paint, canvas[..., 3]) * alpha, alpha]).astype(np.float32)
    size = np.maximum(np.array([width, height]) * longest_px / side, 2).astype(int)
    return cv2.resize(layers, size.tolist(), interpolation=cv2.INTER_AREA)


def _mark(rng: np.random.Generator, canvas: np.ndarray, heel: float) -> None:
    """Paints bands and lettering."""
    (height, width), paint = canvas.shape[:2], canvas[..., :3].copy()
    inks = np.array([np.full(3, 25), np.full(3, 235), rng.uniform(0, 255, 3)])
    ink = rng.choice(inks, p=(0.25, 0.5, 0.25)).tolist()
    for _ in range(rng.choice([0, 0, 0, 1, 2])):
        y, thickness = rng.integers(height), 1 + int(rng.uniform(0.02, 0.2) * height)
        cv2.line(paint, (0, y), (width, y + round(heel * width)), ink, thickness)
    if rng.random() < 0.3:
        text = "".join(rng.choice(list("AENSWX0123456789<>"), rng.integers(1, 3)))
        at = (int(width * rng.uniform(0.2, 0.5)), int(height * rng.uniform(0.5, 0.9)))
        cv2.putText(paint, text, at, 0, min(height, width) / 75, ink, 1 + width // 40)
    canvas[..., :3] = paint


def _mottle(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """Blotches of three sizes, of about unit spread."""
    grids = (rng.standard_normal((count, count), np.float32) for count in (4, 11, 32))
    return np.add.reduce([cv2.resize(grid, (width, height)) for grid in grids]) * 0.8


def _weathering(rng: np.random.Generator, height: int, width: int) -> np.ndarray:
    """The factor by which dirt, and weed at the waterline, darken the paint."""
    mottle = _mottle(rng, height, width)
    above = np.linspace(1, 0, height)[:, None] + 0.02 * mottle
    weed = ((rng.uniform(-0.15, 0.25) - above) * 20).clip(0, rng.uniform(0.3, 0.9))
    return ((1 + log_uniform(rng, 0.02, 0.22, 1)[0] * mottle) * (1 - weed))[..., None]


def _lit(rng: np.random.Generator, paint: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """The outline is blown up like a balloon, and lit by the sky and a sun."""
    inward = cv2.distanceTransform(outline, cv2.DIST_L2, 5).clip(max=max(outline.shape))
    bulge = np.sqrt(inward * (2 * inward.max() - inward))
    down, across = np.gradient(cv2.GaussianBlur(bulge, (0, 0), 1 + inward.max() / 10))
    sun = np.array([rng.normal(0, 0.8), rng.uniform(0.2, 1.2), rng.uniform(-0.3, 1)])
    sun /= np.linalg.norm(sun)
    facing = ((down * sun[1] - across * sun[0] + sun[2]) / np.sqrt(1 + down**2 + across**2)).clip(0)
    sky = rng.uniform(0.25, 0.8)
    shine = rng.uniform(-80, 130, 1).clip(0) * facing ** rng.uniform(8, 50)
    light = sky + (1.15 - sky) * facing
    backlit = rng.uniform(0.1, 0.5) if rng.random() < 0.15 else 1
    return backlit * (paint * light[..., None] + shine[..., None])


def set_afloat(
    rng: np.random.Generator, pixels: np.ndarray, prop: np.ndarray, box: np.ndarray
) -> bool:
    """Draw the prop into `box`, with its reflection below, unless it would not show there."""
    x1, y1, x2, y2 = box
    behind, (height, width) = pixels[y1:y2, x1:x2].astype(np.float32), prop.shape[:2]
    ambient = behind.mean(axis=(0, 1))
    light = (
        np.clip(ambient.mean() / 110, 0.25, 1.1) * ((ambient + 30) / (ambient.mean() + 30)) ** 0.3
    )
    haze = rng.uniform(0, 0.65) ** 2
    alpha = prop[..., 3:]
    colours = (1 - haze) * light * prop[..., :3] + haze * ambient * alpha
    lapping = (height - np.arange(height)[:, None] - 0.03 * height * _mottle(rng, 1, width)) / 1.5
    change = (colours - behind * alpha) * lapping.clip(0, 1)[..., None]
    change = cv2.GaussianBlur(change, (0, 0), rng.uniform(0.3, 0.8))
    if np.abs(change).max(axis=2).sum() < max(14, behind.std(axis=1).mean()) * alpha.sum():
        return False
    pixels[y1:y2, x1:x2] = (behind + change).round().clip(0, 255)
    _reflect(rng, pixels[y2 : y2 + height, x1:x2], change[::-1].astype(np.float32))
    return True


def _reflect(rng: np.random.Generator, water: np.ndarray, mirrored: np.ndarray) -> None:
    """Adds a reflection, which ranges from a mirror image in a calm to a smudge in a chop."""
    height, width = water.shape[:2]
    if not height:
        return
    chop = rng.uniform(0.05, 1)
    rows, columns = np.indices((height, width), np.float32)
    ripples = cv2.resize(rng.standard_normal((height // 2 + 1, 3), np.float32), (width, height))
    seen = cv2.remap(mirrored, columns + np.float32(0.12 * chop * width) * ripples, rows, 1)
    fading = np.exp(-8 * chop**2 * rows / len(mirrored)) * (1 + chop * ripples / 2).clip(0, 1.3)
    shadow = 0.25 * np.abs(seen).mean(axis=2, keepdims=True)
    change = rng.uniform(0.15, 0.75) * fading[..., None] * (seen - shadow)
    water[:] = (water + change).round().clip(0, 255)


def add_sun(rng: np.random.Generator, pixels: np.ndarray, level_px: float) -> np.ndarray:
    """A low sun and its glow, above the row `level_px` or setting behind it."""
    rows, columns = np.indices(pixels.shape[:2], np.float32)
    radius = log_uniform(rng, 4, len(pixels) / 4, 1)[0]
    x, y = rng.integers(pixels.shape[1]), level_px - radius * rng.uniform(-0.2, 4)
    away = np.hypot(columns - x, (rows - y) * rng.uniform(1, 1.15)) / radius
    heat = rng.random()
    colour = np.array([255 * heat**2, 50 + 205 * min(1, 1.5 * heat), 255])
    disc = ((1 - away) * radius / rng.uniform(1, 3)).clip(0, 1) * (level_px - rows).clip(0, 1)
    glow = rng.uniform(0.2, 0.9) / (1 + (away / rng.uniform(1.5, 6)) ** 2)
    dusk = np.array([0.15, 0.2 + 0.55 * heat, 1]) * rng.uniform(0.65, 1)
    sky = pixels * (dusk ** rng.uniform(0.2, 1))
    sky += (colour * dusk - sky).clip(0) * (glow * np.where(rows < level_px, 1, 0.3))[..., None]
    return (sky + (colour - sky) * disc[..., None]).round().astype(np.uint8)
