"""Draws a scanning radar's last scan in plan view, as a PPI display does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from seadet_ros.radar.scanning.sweep import ROW_RAD, ROWS, Sweep

_RADIUS_PX = 512


@dataclass(frozen=True)
class PlanPicture:
    """A grey image with the radar in the middle and its last cell at the edge.

    The fixed frame's y is up.
    """

    stamp_ns: int
    frame_id: str
    draw: Callable[[], np.ndarray]


def draw_plan(sweep: Sweep, turn_rad: float) -> np.ndarray:
    """`turn_rad` is added to each azimuth."""
    echoes, ranges_m = sweep.echoes, sweep.ranges_m
    grey = cv2.convertScaleAbs(
        np.sqrt(echoes.clip(0)), alpha=255 / np.sqrt(max(echoes.max(), 1e-30))
    )
    grey = grey[(np.arange(ROWS + 1) - round(turn_rad / ROW_RAD)) % ROWS]
    cell_m = ranges_m[1] - ranges_m[0]
    to_cells = np.array([[ranges_m[-1] / _RADIUS_PX / cell_m, 0, -ranges_m[0] / cell_m], [0, 1, 0]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    polar = cv2.warpAffine(grey, to_cells, (_RADIUS_PX, ROWS + 1), flags=flags)
    return cv2.remap(polar, *_polar_places(), cv2.INTER_LINEAR)


@cache
def _polar_places() -> tuple[np.ndarray, np.ndarray]:
    """The position in the polar image of each pixel of the plan view."""
    steps = np.arange(0.5 - _RADIUS_PX, _RADIUS_PX, dtype=np.float32)
    radii, azimuths_rad = cv2.cartToPolar(*np.meshgrid(steps, -steps))
    return cv2.convertMaps(radii, azimuths_rad / np.float32(ROW_RAD), cv2.CV_16SC2)
