"""Frames to boxes."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.boxes import Box, Boxes, Image, merge
from seadet_ros.camera.drawing import Annotated
from seadet_ros.camera.following import Follower
from seadet_ros.camera.horizon import Horizon, find_horizons, horizon_of
from seadet_ros.camera.lens import LensHistory, StampedLens
from seadet_ros.camera.networks import Network, OwnNetwork
from seadet_ros.camera.views import COARSE_PX, MIDDLE_PX, View, close_views, shrink
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    FixedFrameSettings,
    MissingTransformError,
    Transform,
    TransformBuffer,
)
from seadet_ros.settings.declaring import refuse_unknown, setting
from seadet_ros.stage import Stage

_MOST_BOXES = 300
_USUAL_CONFIDENCE = 0.4
"""For a model whose card gives none."""
_POSE_HOLD_S = 0.1
_SPECK_PX = 28
_CUED_RAD = np.radians(3)


@dataclass(frozen=True)
class DetectorSettings(FixedFrameSettings):
    camera_model: str = setting("mobilenet", "A shipped model, an ONNX file or a .pt file.")
    confidence: float = setting(
        0.0, "The lowest score of a box. 0 takes the model's own.", "", (0, 1), live=True
    )
    cued_confidence: float = setting(
        0.2,
        "The same, within 3 degrees of where radar has the pod look.",
        "",
        (0.001, 1),
        live=True,
    )
    classes: tuple[str, ...] = setting((), "The classes to report. Empty for all.", live=True)
    views: str = setting(
        "auto",
        "One view of the whole frame, or all. Auto takes all for a model trained on crops.",
        choices=("auto", "whole", "all"),
    )
    camera_device: str = setting(
        "auto", "Where the model runs.", choices=("auto", "cpu", "cuda", "tensorrt")
    )
    camera_int8: bool = setting(
        True, "Run our models in 8 bits on a processor with VNNI, which is about twice as fast."
    )
    camera_threads: int = setting(2, "Threads for the model.", "", (1, 64))

    def all_views(self, whole_px: int | None) -> bool:
        return self.views == "all" or (self.views == "auto" and not whole_px)


@dataclass(frozen=True)
class Cue:
    """The point at which the pod is being aimed."""

    stamp_ns: int
    frame_id: str
    position: np.ndarray


class CuedSpot(NamedTuple):
    pixel: np.ndarray
    reach_px: float
    """How far from it a weak box counts."""


class _Hints(NamedTuple):
    horizon: Horizon | None = None
    cue: CuedSpot | None = None
    projection: np.ndarray | None = None


class CameraDetector(Stage):
    """Transforms, the lens and the cue tell it where to look closely.

    With a `twin` of the network, two views run side by side, which beats sharing out each one.
    """

    def __init__(
        self,
        settings: DetectorSettings,
        network: Network,
        twin: Network | None = None,
        own_confidence: float | None = None,
    ) -> None:
        self.network, self._twin = network, twin
        self.own_confidence = own_confidence or _USUAL_CONFIDENCE
        self._helper = ThreadPoolExecutor(1)
        self.configure(settings)
        self.transforms, self.lenses = TransformBuffer(_POSE_HOLD_S), LensHistory()
        self.cue: Cue | None = None
        self._follower = Follower()
        self._least_score = 1.0
        self.describe: Callable[[], str] = str
        """Says which model runs on what, compiling it if need be."""

    def process(
        self, value: Image | Transform | StampedLens | Cue, now_ns: int
    ) -> Iterator[object]:
        match value:
            case Image():
                yield (found := self.detect(value))
                yield Annotated(value, found)
            case Transform():
                self.transforms.add(value)
            case StampedLens():
                self.lenses.add(value)
            case Cue():
                self.cue = value

    def facts(self) -> dict[str, object]:
        return {"model": self.describe()}

    def configure(self, settings: DetectorSettings) -> None:
        names = self.network.names
        refuse_unknown(settings.classes, names, "class")
        self.settings = settings
        self._wanted = np.isin(names, settings.classes or names)

    def detect(self, frame: Image) -> Boxes:
        """The next frame of a stream. Its boxes carry ids."""
        horizon, cue, projection = self._hints(frame)
        boxes = self._follower.number(frame, self.boxes_in(frame.pixels, horizon, cue), projection)
        return Boxes(frame.stamp_ns, frame.frame_id, boxes)

    def boxes_in(
        self, pixels: np.ndarray, horizon: Horizon | None = None, cue: CuedSpot | None = None
    ) -> list[Box]:
        """Best first."""
        network, settings = self.network, self.settings
        confidence = settings.confidence or self.own_confidence
        weakest = min(confidence, settings.cued_confidence) if cue else confidence
        # Weaker candidates still vote, so that no box moves as the confidence is changed.
        self._least_score = weakest / 2
        if settings.all_views(network.whole_px):
            found = merge(self._all_views(pixels, horizon, cue.pixel if cue else None), _MOST_BOXES)
        else:
            found = self._look(network, *self._whole(pixels), pixels)
            if isinstance(network, OwnNetwork):
                found = merge(found, _MOST_BOXES)
        boxes = [
            Box(network.names[int(kind)], score, tuple(corners))
            for *corners, score, kind in found[:_MOST_BOXES].tolist()
            if score >= weakest
        ]
        return [
            box
            for box in boxes
            if box.score >= confidence or (cue and np.hypot(*box.centre - cue.pixel) < cue.reach_px)
        ]

    def _all_views(
        self, pixels: np.ndarray, expected: Horizon | None, cue: np.ndarray | None
    ) -> np.ndarray:
        height, width = pixels.shape[:2]
        whole, longest = (0, 0, width, height), max(width, height)
        middle = shrink(pixels, min(1, MIDDLE_PX / longest))
        if self.network.whole_px:
            wide = [self._whole(pixels)]
        else:
            coarse = shrink(middle, min(1, COARSE_PX / max(middle.shape[:2])))
            wide = [(middle, View(whole))] * (longest > COARSE_PX)
            wide.append((coarse, View(whole, largest_px=np.inf)))
        aside = [self._aside(*job, pixels) for job in wide]
        close = []
        if longest > (self.network.whole_px or MIDDLE_PX):
            close = close_views(width, height, _horizons(middle, height, expected), cue)
        if size := self.network.fixed_size:
            close = [tile for view in close for tile in view.tiles(*size)]
        aside += [self._aside(view.cut(pixels), view, pixels) for view in close[1::2]]
        found = [self._look(self.network, view.cut(pixels), view, pixels) for view in close[::2]]
        found = [result() for result in aside] + found
        for index, (image, _) in enumerate(wide):
            finer = [view for _, view in wide[:index]] + close
            found[index] = _less_specks(found[index], _SPECK_PX * width / image.shape[1], finer)
        return np.concatenate(found)

    def _aside(self, image: np.ndarray, view: View, pixels: np.ndarray) -> Callable[[], np.ndarray]:
        """Starts the twin on a view. Returns what gives the candidates."""
        if self._twin:
            return self._helper.submit(self._look, self._twin, image, view, pixels).result
        return partial(self._look, self.network, image, view, pixels)

    def _whole(self, pixels: np.ndarray) -> tuple[np.ndarray, View]:
        """Resized as Ultralytics resizes the photos that it trains on."""
        network, size = self.network, np.array(pixels.shape[1::-1])
        scale = (np.array(network.fixed_size or network.whole_px or MIDDLE_PX) / size).min()
        image = cv2.resize(pixels, np.maximum(np.round(size * scale), 1).astype(int).tolist())
        return image, View((0, 0, size[0], size[1]), largest_px=np.inf)

    def _look(
        self, network: Network, image: np.ndarray, view: View, pixels: np.ndarray
    ) -> np.ndarray:
        found = network.candidates(image, self._least_score)
        return view.place(found[self._wanted[found[:, 5].astype(int)]], image.shape, pixels.shape)

    def _hints(self, frame: Image) -> _Hints:
        lens, cue, hints = self.lenses.at(frame.stamp_ns), self.cue, _Hints()
        if lens and (lens.height, lens.width) == frame.pixels.shape[:2]:
            with suppress(MissingTransformError):
                camera = self.transforms.pose(
                    self.settings.fixed_frame, frame.frame_id, frame.stamp_ns
                )
                hints = _Hints(horizon_of(lens, camera), None, lens.matrix @ camera.rotation.T)
                if cue and abs(cue.stamp_ns - frame.stamp_ns) < SECOND_NS:
                    pose = self.transforms.pose(frame.frame_id, cue.frame_id, frame.stamp_ns)
                    point = pose.apply(cue.position)
                    if lens.sees(point) and (pixel := lens.pixel(point)) is not None:
                        hints = hints._replace(cue=CuedSpot(pixel, lens.focal_px[0] * _CUED_RAD))
        return hints


def _less_specks(found: np.ndarray, least_px: float, finer: list[View]) -> np.ndarray:
    """What a shrunken view sees as a speck is left to any view that sees it better."""
    dropped = np.zeros(len(found), bool)
    for view in finer if len(found) else []:
        dropped |= view.covers(found[:, :4])
    return found[~dropped | ((found[:, 2:4] - found[:, :2]).max(axis=1) >= least_px)]


def _horizons(middle: np.ndarray, height: int, expected: Horizon | None) -> list[Horizon]:
    """The picture narrows down what the attitude says. Where they differ, either may be right."""
    zoom = height / len(middle)
    seen = [Horizon(zoom * left, zoom * right) for left, right, _ in find_horizons(middle)]
    if expected is None:
        return seen
    leeway = expected._replace(spread=expected.spread + 0.02 * height)
    return [each for each in seen if leeway.holds(each)] or [expected, *seen[:1]]
