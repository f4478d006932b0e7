"""Side views of things that float, as painted polygons.

A shape is one unit in its longer dimension, with x to the right and y up from the waterline.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

Shape = list[tuple[np.ndarray, np.ndarray]]
"""Polygons (corners, 2), each with its BGR colour, from back to front."""

_MARKS = [(30, 30, 200), (60, 150, 20), (20, 200, 235), (20, 110, 240), (225, 225, 225)]
_FLOATS = [*_MARKS, (225, 225, 225), (30, 30, 30), (90, 70, 240), (170, 90, 30)]
_STONES = [(45, 50, 55), (70, 90, 110), (130, 135, 140), (190, 200, 205), (40, 65, 55)]
_HULLS = [(235, 235, 230), (90, 45, 25), (35, 35, 35), (40, 40, 150), (130, 125, 120), (60, 90, 40)]
_DRUMS = [(170, 80, 20), (40, 60, 110), (50, 50, 50), (215, 215, 210), (90, 130, 60)]
_DARK, _WHITE = np.array([40.0, 36, 32]), np.array([232.0, 232, 228])


def _paint(rng: np.random.Generator, colours: list[tuple[int, int, int]]) -> np.ndarray:
    return (colours[rng.integers(len(colours))] + rng.normal(0, 14, 3)).clip(0, 255)


def _taper(x: float, bottom: float, top: float, foot: float, head: float) -> np.ndarray:
    """A trapezium round `x`, `foot` wide at the bottom and `head` wide at the top."""
    return np.array(
        [(x - foot / 2, bottom), (x + foot / 2, bottom), (x + head / 2, top), (x - head / 2, top)]
    )


def _disc(y: float, radius: float) -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    return np.c_[radius * np.cos(turn), np.maximum(y + radius * np.sin(turn), 0)]


def _oval(x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    return _disc(y / half_height, 1) * (half_width, half_height) + (x, 0)


def _can(rng: np.random.Generator) -> Shape:
    """A can, a cone or a spar, perhaps on a wider collar."""
    width, paint = rng.uniform(0.12, 0.9), _paint(rng, _FLOATS)
    shoulder, head = rng.uniform(0.1, 0.9), width * rng.choice([1, 1, 0.7, 0.1])
    collar, rise = width * rng.uniform(1.1, 1.5) + 0.1, rng.uniform(0.06, 0.3)
    base = [(_taper(0, 0, rise, collar, rng.uniform(width, collar)), paint * rng.uniform(0.6, 1))]
    body = [_taper(0, 0, shoulder, width, width), _taper(0, shoulder, 1, width, head)]
    return [(part, paint) for part in body] + (base if rng.integers(2) else [])


def _sphere(rng: np.random.Generator) -> Shape:
    """A ball, a pear or a fender on its side, perhaps with a pole or an eye for a rope."""
    paint, centre = _paint(rng, _FLOATS), rng.uniform(0.05, 0.45)
    tops: list[Shape] = [
        [],
        [],
        [(_taper(0, 0.5, rng.uniform(1, 2.5), 0.06, 0.06), _DARK)],
        [(_taper(0, centre + 0.3, centre + rng.uniform(0.6, 1), 0.8, 0.12), paint)],
        [(_taper(0, centre, centre + 0.65, 0.3, 0.15), _paint(rng, _FLOATS))],
    ]
    body = _oval(0, centre, 0.5 * max(1, rng.uniform(-1, 2)), 0.5)
    return [*tops[rng.integers(len(tops))], (body, paint)]


def _tower(rng: np.random.Generator) -> Shape:
    """An open frame on a float, with braces, a board and a lamp."""
    paint, deck = _paint(rng, _MARKS), rng.uniform(0.06, 0.2)
    foot, head, bar = rng.uniform(0.08, 0.2), rng.uniform(0.03, 0.1), rng.uniform(0.012, 0.03)
    levels = np.linspace((foot, deck), (head, 0.8), rng.integers(3, 6))
    pairs = [(levels[0], levels[-1])]
    pairs += [(low * (-1, 1), high) for low, high in pairwise(levels) if rng.random() < 0.6]
    across = np.array([bar, 0])
    struts = [np.array([low - across, low, high, high - across]) for low, high in pairs]
    parts = [strut * (side, 1) for strut in struts for side in (1, -1)]
    parts += [_taper(0, y - bar, y, 2 * x, 2 * x) for x, y in levels]
    board = 2 * head * rng.uniform(0.8, 1.5)
    parts.append(_taper(0, rng.uniform(0.5, 0.75), 0.8, board, board))
    width = 2 * foot * rng.uniform(1.1, 1.7)
    return [
        (_taper(0, 0.8, 0.95, 0.025, 0.025), _DARK),
        (_taper(0, 0.9, 1, rng.uniform(0.04, 0.12), rng.uniform(0, 0.07)), paint),
        *((part, paint) for part in parts),
        (_taper(0, 0, deck, width, width * rng.uniform(0.85, 1)), paint * 0.85),
    ]


def _pillar(rng: np.random.Generator) -> Shape:
    width, deck, paint = rng.uniform(0.2, 0.7), rng.uniform(0.1, 0.3), _paint(rng, _MARKS)
    mark = (
        _disc(0.92, 0.08) if rng.random() < 0.5 else _taper(0, 0.82, 1, 0.2, rng.choice([0, 0.2]))
    )
    return [
        (_taper(0, 0.5, 0.9, 0.03, 0.03), _DARK),
        (_taper(0, 0, 0.75, width * rng.uniform(0.3, 0.7), width * 0.25), paint),
        (_taper(0, 0.4, 0.55, width * 0.4, width * 0.35), _DARK if rng.random() < 0.4 else paint),
        (_taper(0, 0, deck, width, width * rng.uniform(0.8, 1)), paint * 0.85),
        (mark, paint),
    ]


def _lattice(rng: np.random.Generator) -> Shape:
    paint = _paint(rng, _MARKS[:3])
    legs = [
        np.array([(0.22, 0.2), (0.16, 0.2), (0.04, 0.8), (0.09, 0.8)]) * (s, 1) for s in (1, -1)
    ]
    return [
        *((leg, paint) for leg in legs),
        (_taper(0, 0.45, 0.5, 0.3, 0.28), paint),
        (_taper(0, 0.64, 0.86, 0.27, 0.22), paint),
        (_taper(0, 0.86, 1, 0.08, 0.06), _DARK),
        (_taper(0, 0, 0.25, 0.64, 0.58), paint * 0.85),
    ]


def _hull(rng: np.random.Generator, freeboard: float) -> Shape:
    bow = freeboard * rng.uniform(1.1, 1.6)
    side = np.array([(-0.48, 0), (0.4, 0), (0.5, bow), (0.1, freeboard), (-0.5, freeboard)])
    boot_top = _taper(-0.04, 0, freeboard * 0.2, 0.88, 0.9)
    return [(side, _paint(rng, _HULLS)), (boot_top, _DARK)]


def _cabin(x: float, bottom: float, height: float, length: float) -> Shape:
    panes = np.linspace(x - 0.3 * length, x + 0.3 * length, max(2, round(length / 0.07)))
    low, high, width = bottom + 0.5 * height, bottom + 0.8 * height, 0.5 * (panes[1] - panes[0])
    windows = [(_taper(pane, low, high, width, width), _DARK) for pane in panes]
    return [(_taper(x, bottom, bottom + height, length, length * 0.82), _WHITE), *windows]


def _cruiser(rng: np.random.Generator) -> Shape:
    level = freeboard = rng.uniform(0.05, 0.13)
    x, length, decks = rng.uniform(-0.25, 0.15), rng.uniform(0.2, 0.55), []
    for _ in range(rng.integers(1, 4)):
        height = rng.uniform(0.06, 0.13)
        decks += _cabin(x, level, height, length)
        level, length = level + height, length * rng.uniform(0.5, 0.8)
    mast = (_taper(x, level, level + rng.uniform(0, 0.15), 0.012, 0.008), _DARK)
    return [mast, *decks, *_hull(rng, freeboard)]


def _yacht(rng: np.random.Generator) -> Shape:
    top = rng.uniform(0.8, 1.3)
    main = np.array([(0.04, 0.16), (0.04, top), (-0.42, 0.18)])
    jib = np.array([(0.08, 0.14), (0.07, top * 0.9), (0.48, 0.13)])
    mast = _taper(0.055, 0, top, 0.016, 0.012)
    return [(main, _WHITE), (jib, _WHITE * 0.9), (mast, _DARK), *_hull(rng, 0.08)]


def _trawler(rng: np.random.Generator) -> Shape:
    gantry = [(_taper(x, 0.1, 0.34, 0.02, 0.02), _DARK) for x in (-0.42, -0.3)]
    boom = np.array([(-0.36, 0.32), (-0.36, 0.335), (0.1, 0.43), (0.1, 0.415)])
    mast = _taper(0.1, 0.1, 0.45, 0.02, 0.012)
    return [
        *gantry,
        (boom, _DARK),
        (mast, _DARK),
        *_cabin(0.16, 0.1, 0.19, 0.28),
        *_hull(rng, 0.12),
    ]


def _drum(rng: np.random.Generator) -> Shape:
    height, paint = rng.uniform(0.2, 0.45), _paint(rng, _DRUMS)
    hoops = [(_taper(x, 0, height, 0.04, 0.04), paint * 0.6) for x in (-0.17, 0.17)]
    return [(_taper(0, 0, height, 1, rng.uniform(0.85, 1)), paint), *hoops]


def _rock(rng: np.random.Generator) -> Shape:
    stone = _paint(rng, _STONES).mean() * np.sqrt(_paint(rng, _STONES) / 100)
    turn = np.linspace(0, np.pi, 9)
    lumps = []
    for _ in range(rng.integers(1, 5)):
        reach = rng.uniform(0.6, 1, (len(turn), 1)) * rng.uniform((0.3, 0.15), (0.6, 0.6))
        outline = np.c_[np.cos(turn), np.sin(turn)] * reach + (rng.normal(0, 0.25), 0)
        lumps.append((outline, (stone * rng.uniform(0.7, 1.1)).clip(0, 255)))
    return lumps


def _bird(rng: np.random.Generator) -> Shape:
    feathers, neck = _paint(rng, _STONES), rng.uniform(0.3, 0.65)
    head = feathers if rng.random() < 0.6 else _paint(rng, _STONES)
    return [
        (np.array([(-0.2, 0), (-0.55, rng.uniform(0.15, 0.3)), (0, 0.2)]), feathers * 0.8),
        (_oval(0, 0.06, 0.4, rng.uniform(0.15, 0.23)), feathers),
        (_taper(0.28, 0.1, neck, 0.18, 0.09), head),
        (_oval(0.31, neck, 0.1, 0.08), head),
        (np.array([(0.38, neck + 0.03), (0.53, neck - 0.04), (0.38, neck - 0.04)]), _DARK),
    ]


Style = Callable[[np.random.Generator], Shape]

TRAINING_STYLES: dict[str, list[Style]] = {
    "vessel": [_cruiser, _cruiser, _yacht],
    "buoy": [_can, _can, _sphere, _sphere, _pillar, _tower],
    "floater": [_drum],
}
DECOY_STYLES: list[Style] = [_rock, _rock, _bird]
SCENARIO_STYLES: dict[str, Style] = {"vessel": _trawler, "buoy": _lattice, "floater": _drum}
"""Training draws neither this vessel nor this buoy, though its towers are like the buoy."""


def draw_shape(style: Style, rng: np.random.Generator) -> Shape:
    shape = style(rng)
    longest = np.ptp(np.concatenate([corners for corners, _ in shape]), axis=0).max()
    return [(corners / longest, colour) for corners, colour in shape]
