"""Converts between pixels and directions in the camera's optical frame."""

from collections import deque
from dataclasses import dataclass, replace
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
    is_fisheye: bool = False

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

    def resized(self, width: int, height: int) -> "Lens":
        """The lens for images of another size. Another aspect ratio is taken to be a central crop."""
        if (width, height) == (self.width, self.height):
            return self
        if not (self.width and self.height):
            return replace(self, width=width, height=height)
        scale, (cx, cy) = max(width / self.width, height / self.height), self.centre_px
        centre_px = (
            width / 2 + scale * (cx - self.width / 2),
            height / 2 + scale * (cy - self.height / 2),
        )
        focal_px = (scale * self.focal_px[0], scale * self.focal_px[1])
        return replace(self, width=width, height=height, focal_px=focal_px, centre_px=centre_px)

    def zoomed(self, factor: float) -> "Lens":
        """Distortion goes by the angle off the axis, so it fades as the view narrows."""
        return replace(self, focal_px=(self.focal_px[0] * factor, self.focal_px[1] * factor))

    def rays(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels (n, 2) to directions (n, 3), with z = 1."""
        points = np.asarray(pixels, float).reshape(-1, 1, 2)
        model = cv2.fisheye if self.is_fisheye else cv2
        flat = model.undistortPoints(points, self.matrix, np.array(self.distortion))
        return np.c_[flat.reshape(-1, 2), np.ones(len(points))]

    def pixel(self, point: np.ndarray) -> np.ndarray | None:
        """Where a point appears. None if it is behind the camera."""
        if point[2] <= 0:
            return None
        if not self.distortion:
            return point[:2] / point[2] * self.focal_px + self.centre_px
        model, none = cv2.fisheye if self.is_fisheye else cv2, np.zeros(3)
        points, distortion = np.reshape(point, (1, 1, 3)), np.array(self.distortion)
        return model.projectPoints(points, none, none, self.matrix, distortion)[0].ravel()

    def sees(self, point: np.ndarray) -> bool:
        pixel = self.pixel(point)
        return pixel is not None and 0 <= pixel[0] < self.width and 0 <= pixel[1] < self.height


class StampedLens(NamedTuple):
    """What a CameraInfo says. A camera that was never calibrated has focal lengths of 0."""

    stamp_ns: int
    frame_id: str
    lens: Lens
    rectified: Lens | None = None
    """The lens of the rectified images, if it differs."""


class PictureSize(NamedTuple):
    """The size of one camera's images, to which the corners of its boxes refer."""

    stamp_ns: int
    frame_id: str
    width: int
    height: int


class LensHistory:
    """A camera's recent lenses. They are kept because zoom changes the lens, and boxes arrive late."""

    def __init__(self) -> None:
        self._history: deque[StampedLens] = deque(maxlen=128)
        self.has_zoomed = False

    def add(self, stamped: StampedLens) -> None:
        if self._history and stamped.lens.focal_px != self._history[0].lens.focal_px:
            self.has_zoomed = True
        self._history.appendleft(stamped)

    def at(self, stamp_ns: int, rectified: bool = False) -> Lens | None:
        nearest = min(self._history, key=lambda past: abs(past.stamp_ns - stamp_ns), default=None)
        if nearest is None:
            return None
        return nearest.rectified if rectified and nearest.rectified else nearest.lens
