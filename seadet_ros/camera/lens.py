"""Between pixels and directions in the camera's optical frame."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np


@dataclass(frozen=True)
class Lens:
    """A pinhole camera, with OpenCV's distortion coefficients if it has any."""

    width: int
    height: int
    focal_px: tuple[float, float]
    centre_px: tuple[float, float]
    distortion: tuple[float, ...] = ()

    @classmethod
    def of_view(cls, width: int, height: int, field_rad: float) -> "Lens":
        focal = float(width / 2 / np.tan(field_rad / 2))
        return cls(width, height, (focal, focal), (width / 2, height / 2))

    @property
    def field_rad(self) -> float:
        """The horizontal field of view."""
        return float(2 * np.arctan(self.width / 2 / self.focal_px[0]))

    @property
    def matrix(self) -> np.ndarray:
        (fx, fy), (cx, cy) = self.focal_px, self.centre_px
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels (n, 2) to directions (n, 3), with z = 1."""
        points = np.asarray(pixels, float).reshape(-1, 1, 2)
        flat = cv2.undistortPoints(points, self.matrix, np.array(self.distortion))
        return np.c_[flat.reshape(-1, 2), np.ones(len(points))]

    def pixel(self, point: np.ndarray) -> np.ndarray | None:
        """Where a point appears, ignoring distortion. None if it is behind the camera."""
        return point[:2] / point[2] * self.focal_px + self.centre_px if point[2] > 0 else None

    def sees(self, point: np.ndarray) -> bool:
        pixel = self.pixel(point)
        return pixel is not None and 0 <= pixel[0] < self.width and 0 <= pixel[1] < self.height


class StampedLens(NamedTuple):
    stamp_ns: int
    frame_id: str
    lens: Lens


class LensHistory:
    """The lens through recent time: zoom changes it, and boxes arrive late."""

    def __init__(self) -> None:
        self._history: deque[StampedLens] = deque(maxlen=128)

    def add(self, stamped: StampedLens) -> None:
        self._history.appendleft(stamped)

    def at(self, stamp_ns: int) -> Lens | None:
        nearest = min(self._history, key=lambda past: abs(past.stamp_ns - stamp_ns), default=None)
        return nearest.lens if nearest else None
