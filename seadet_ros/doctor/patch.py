"""Stands in for the camera detector, so that the pod can be checked with nothing in sight."""

from collections.abc import Iterator

import cv2
import numpy as np

from seadet_ros.camera.boxes import Box, Boxes, Image
from seadet_ros.camera.lens import PictureSize
from seadet_ros.stage import Stage

_WIDTH_PX = 192
_CLEAR = 0.15
"""The least peak of the phase correlation that shows two pictures to be of one scene."""


class PatchFollower(Stage):
    """Its one box moves as the whole picture does. It gets a new id whenever that is lost."""

    def __init__(self) -> None:
        self._last = np.zeros((0, 0), np.float32)
        self._offset_px, self._id = np.zeros(2), 0

    def process(self, value: object, now_ns: int) -> Iterator[PictureSize | Boxes]:
        if not isinstance(value, Image):
            return
        height, width = value.pixels.shape[:2]
        size = (_WIDTH_PX, max(round(height * _WIDTH_PX / width), 8))
        small = cv2.resize(value.pixels[..., 1], size, interpolation=cv2.INTER_AREA).astype("f4")
        shift_px, peak = (0, 0), 0.0
        if small.shape == self._last.shape:
            window = cv2.createHanningWindow(size, cv2.CV_32F)
            shift_px, peak = cv2.phaseCorrelate(self._last * window, small * window)
        self._last = small
        self._offset_px = self._offset_px + np.multiply(shift_px, width / _WIDTH_PX)
        if not peak > _CLEAR or (np.abs(self._offset_px) > (width / 2, height / 2)).any():
            self._offset_px, self._id = np.zeros(2), self._id + 1
        centre = self._offset_px + np.array([width, height]) / 2
        patch = Box("patch", 0.0, (*centre - 1, *centre + 1), self._id)
        yield PictureSize(value.stamp_ns, value.frame_id, width, height)
        yield Boxes(value.stamp_ns, value.frame_id, [patch])
