"""Where to look in a frame, and at what scale.

The model knows objects from about 5 to 250 pixels. A shrunken view of the whole frame finds the
near ones; far ones need every pixel, but lie only near the horizon or where the radar says.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from seadet_ros.camera.lens import Lens
from seadet_ros.frames import Pose

_STRIDE = 32
_COARSE_PX, _MIDDLE_PX, _FINE_PX = 320, 640, 2560
_SPOT_PX = (384, 256)
_BAND_MARGIN_PX = 64
_ATTITUDE_ERROR_RAD = np.radians(0.5)


@dataclass(frozen=True)
class View:
    region: tuple[int, int, int, int]
    """x1, y1, x2, y2 in the frame."""
    scale: float = 1.0
    largest_px: float = 160.0
    """Larger boxes, in the view's pixels, are left to a coarser view."""

    def cut(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The view, padded to whole strides; and the frame's pixels to one of its, in x and y."""
        x1, y1, x2, y2 = self.region
        image, span = pixels[y1:y2, x1:x2], np.array([x2 - x1, y2 - y1])
        size = np.maximum(np.round(span * self.scale), 1).astype(int)
        if (size != span).any():
            image = cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)
        right, below = (-size % _STRIDE).tolist()
        return cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE), span / size


def plan_views(
    width: int, height: int, horizon: tuple[float, float] | None, cue: np.ndarray | None
) -> list[View]:
    """`horizon` is the top and bottom row that it may lie in. Without it, look everywhere."""
    whole, longest = (0, 0, width, height), max(width, height)
    views = [View(whole, min(1.0, _COARSE_PX / longest), np.inf)]
    if longest > 1.5 * _MIDDLE_PX:
        views.append(View(whole, _MIDDLE_PX / longest))
    if horizon is None:
        if longest > _COARSE_PX:
            views.append(View(whole, min(1.0, _FINE_PX / longest)))
    elif horizon[0] < height + _BAND_MARGIN_PX and horizon[1] > -_BAND_MARGIN_PX:
        rows = _span(sum(horizon) / 2, horizon[1] - horizon[0] + 2 * _BAND_MARGIN_PX, height)
        views.append(View((0, rows[0], width, rows[1])))
    if cue is not None:
        (x1, x2), (y1, y2) = map(_span, cue, _SPOT_PX, (width, height))
        if not any(v.scale == 1 and v.region[1] <= y1 and y2 <= v.region[3] for v in views):
            views.append(View((x1, y1, x2, y2)))
    return views


def horizon_rows(lens: Lens, camera: Pose) -> tuple[float, float] | None:
    """The rows between which the horizon crosses the frame. None if the camera is on its side."""
    right, down, ahead = camera.rotation[2]
    if abs(down) < 0.2:
        return None
    across = (np.array([0, lens.width]) - lens.centre_px[0]) / lens.focal_px[0]
    rows = lens.centre_px[1] - lens.focal_px[1] * (right * across + ahead) / down
    doubt_px = lens.focal_px[1] * _ATTITUDE_ERROR_RAD
    return float(rows.min() - doubt_px), float(rows.max() + doubt_px)


def _span(centre: float, length: float, limit: int) -> tuple[int, int]:
    """At least `length` round `centre`, within 0 to `limit`, in one of few sizes."""
    size = min(int(np.ceil(length / (2 * _STRIDE))) * 2 * _STRIDE, limit)
    start = int(np.clip(centre - size / 2, 0, limit - size))
    return start, start + size
