"""Frames to boxes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from seadet_ros.camera.boxes import Box, Boxes, Frame, merge
from seadet_ros.camera.lens import Lenses
from seadet_ros.camera.views import View, horizon_rows, plan_views
from seadet_ros.frames import SECOND_NS, FixedFrameSettings, Frames, MissingTransformError
from seadet_ros.settings import setting

_MOST_BOXES = 300
_MOST_CANDIDATES = 3000


@dataclass(frozen=True)
class DetectorSettings(FixedFrameSettings):
    camera_model: str = setting("mobilenet", "A shipped model or an ONNX file.")
    confidence: float = setting(0.4, "The lowest score of a box.", "", (0.001, 1), live=True)
    camera_threads: int = setting(2, "Threads for the model.", "", (1, 64))


@dataclass(frozen=True)
class Cue:
    """The point at which the pod is being aimed."""

    stamp_ns: int
    frame: str
    position: np.ndarray


class CameraDetector:
    """Set `cue`, and add to `frames` and `lenses`, to narrow where it looks closely."""

    def __init__(
        self,
        settings: DetectorSettings,
        card: dict[str, Any],
        run: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.settings, self._run = settings, run
        self._names, self._strides = card["classes"], np.array(card["strides"])
        self.frames, self.lenses = Frames(), Lenses()
        self.cue: Cue | None = None

    def detect(self, frame: Frame) -> Boxes:
        return Boxes(frame.stamp_ns, frame.frame, self.boxes_in(frame.pixels, *self._hints(frame)))

    def boxes_in(
        self,
        pixels: np.ndarray,
        horizon: tuple[float, float] | None = None,
        cue: np.ndarray | None = None,
    ) -> list[Box]:
        views = plan_views(pixels.shape[1], pixels.shape[0], horizon, cue)
        found = np.concatenate([self._candidates(pixels, view) for view in views])
        kept, corners = merge(found[:, :4], found[:, 4], _MOST_BOXES)
        return [
            Box(self._names[int(kind)], float(score), tuple(box.tolist()))
            for (score, kind), box in zip(found[kept, 4:], corners, strict=True)
        ]

    def _hints(self, frame: Frame) -> tuple[tuple[float, float] | None, np.ndarray | None]:
        """The horizon's rows and the cue's pixel, as far as they are known."""
        lens, cue = self.lenses.at(frame.stamp_ns), self.cue
        horizon = pixel = None
        if lens and (lens.height, lens.width) == frame.pixels.shape[:2]:
            with suppress(MissingTransformError):
                camera = self.frames.pose(self.settings.fixed_frame, frame.frame, frame.stamp_ns)
                horizon = horizon_rows(lens, camera)
                if cue and abs(cue.stamp_ns - frame.stamp_ns) < SECOND_NS:
                    point = self.frames.pose(frame.frame, cue.frame, frame.stamp_ns).apply(
                        cue.position
                    )
                    pixel = lens.pixel(point) if lens.sees(point) else None
        return horizon, pixel

    def _candidates(self, pixels: np.ndarray, view: View) -> np.ndarray:
        """(candidates, 6): corners in the frame, score and class."""
        image, stretch = view.cut(pixels)
        output = self._run(image[None])
        best = output[4:].max(axis=0)
        anchors = np.flatnonzero(best >= logit(self.settings.confidence))
        anchors = anchors[np.argsort(-best[anchors], kind="stable")[:_MOST_CANDIDATES]]
        corners = decode_boxes(output[:4, anchors].T, anchors, image.shape, self._strides)
        fits = (corners[:, 2:] - corners[:, :2]).max(axis=1) <= view.largest_px

        region = np.array(view.region)
        corners = corners * np.tile(stretch, 2) + np.tile(region[:2], 2)
        # A box that meets an edge of the view, inside the frame, may be only part of its object.
        inner = region != (0, 0, pixels.shape[1], pixels.shape[0])
        fits &= ~(((corners - region) * (1, 1, -1, -1) < 2) & inner).any(axis=1)
        corners = corners.clip(np.tile(region[:2], 2), np.tile(region[2:], 2))
        fits &= (corners[:, 2:] - corners[:, :2]).min(axis=1) >= 1
        return np.c_[corners, expit(best[anchors]), output[4:, anchors].argmax(axis=0)][fits]


def decode_boxes(
    distances: np.ndarray, anchors: np.ndarray, shape: tuple[int, ...], strides: np.ndarray
) -> np.ndarray:
    """Corners, from distances to the left, top, right and bottom. Anchors count level by level."""
    columns = shape[1] // strides
    starts = np.r_[0, np.cumsum(shape[0] // strides * columns)]
    level = np.searchsorted(starts, anchors, side="right") - 1
    row, column = np.divmod(anchors - starts[level], columns[level])
    centres = np.c_[column, row, column, row] + 0.5
    return (centres + distances * (-1, -1, 1, 1)) * strides[level, None]
