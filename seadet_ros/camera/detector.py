"""Frames to boxes."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from seadet_ros.camera.boxes import Box, Boxes, Image, merge
from seadet_ros.camera.drawing import Annotated
from seadet_ros.camera.evidence import Evidence
from seadet_ros.camera.following import Follower
from seadet_ros.camera.horizon import Horizon, find_horizons, horizon_of
from seadet_ros.camera.lens import LensHistory, StampedLens
from seadet_ros.camera.networks import Network, OwnNetwork
from seadet_ros.camera.planning import Views
from seadet_ros.camera.sweep import Sweep, Turn
from seadet_ros.camera.views import (
    MIDDLE_PX,
    View,
    bands,
    coarse_view,
    cued_view,
    fine_view,
    middle_view,
    shrink,
)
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
        self._sweep, self._evidence, self._follower = Sweep(), Evidence(), Follower()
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

    def another(self) -> "CameraDetector":
        """For another camera's stream. It shares the model."""
        return CameraDetector(self.settings, self.network, self._twin, self.own_confidence)

    def facts(self) -> dict[str, object]:
        return {"model": self.describe()}

    def configure(self, settings: DetectorSettings) -> None:
        names = self.network.names
        refuse_unknown(settings.classes, names, "class")
        self.settings = settings
        self._wanted = np.isin(names, settings.classes or names)

    def detect(self, frame: Image) -> Boxes:
        """The next frame of a stream. Its boxes carry ids."""
        hints = self._hints(frame)
        if self.settings.all_views(self.network.whole_px):
            if (turn := self._sweep.advance(frame)) is None:
                self._evidence = Evidence()
            known = self._evidence.expected(frame, hints.projection)
            boxes = self._candidates(frame.pixels, hints, turn, known)
            boxes = self._evidence.weigh(frame, boxes, hints.projection, self._confidence)
        else:
            boxes = self._candidates(frame.pixels, hints)
        boxes = self._follower.number(frame, self._sure(boxes, hints.cue), hints.projection)
        return Boxes(frame.stamp_ns, frame.frame_id, boxes)

    def boxes_in(
        self, pixels: np.ndarray, horizon: Horizon | None = None, cue: CuedSpot | None = None
    ) -> list[Box]:
        """Those of a photo, best first."""
        return self._sure(self._candidates(pixels, _Hints(horizon, cue)), cue)

    @property
    def _confidence(self) -> float:
        return self.settings.confidence or self.own_confidence

    def _sure(self, boxes: list[Box], cue: CuedSpot | None) -> list[Box]:
        def is_cued(box: Box) -> bool:
            near = cue is not None and np.hypot(*box.centre - cue.pixel) < cue.reach_px
            return near and box.score >= self.settings.cued_confidence

        return [box for box in boxes if box.score >= self._confidence or is_cued(box)]

    def _candidates(
        self,
        pixels: np.ndarray,
        hints: _Hints,
        turn: Turn | None = None,
        known: Sequence[np.ndarray] = (),
    ) -> list[Box]:
        """One box an object, best first, down to half of the lowest score that could be reported.

        The weaker ones still vote, so that no box moves as the confidence is changed.
        """
        network, settings = self.network, self.settings
        self._least_score = min(self._confidence, settings.cued_confidence if hints.cue else 1) / 2
        if settings.all_views(network.whole_px):
            found = merge(self._in_views(pixels, hints, turn, known), _MOST_BOXES)
        else:
            found = self._look(network, *self._whole(pixels), pixels)
            if isinstance(network, OwnNetwork):
                found = merge(found, _MOST_BOXES)
        return [
            Box(network.names[int(kind)], score, tuple(corners))
            for *corners, score, kind in found[:_MOST_BOXES].tolist()
        ]

    def _in_views(
        self, pixels: np.ndarray, hints: _Hints, turn: Turn | None, known: Sequence[np.ndarray]
    ) -> np.ndarray:
        small = middle_view(*pixels.shape[1::-1]).cut(pixels)
        wide = self._wide_views(pixels, small)

        def look(network: Network, view: View) -> np.ndarray:
            return self._look(
                network, wide[view] if view in wide else view.cut(pixels), view, pixels
            )

        def offer(views: list[View]) -> dict[View, Future[np.ndarray]]:
            twin = self._twin
            return {view: self._helper.submit(look, twin, view) for view in views} if twin else {}

        # The twin starts on the first views while the horizon is sought. This thread then works
        # from the last view back, and takes each one that the twin has not begun.
        offered = offer(list(wide)[: 1 if turn else None])
        views = self._views(list(wide), small, hints)
        chosen = list(dict.fromkeys(views.for_turn(turn, known) if turn else views.for_photo()))
        if size := self.network.fixed_size:
            chosen = [t for view in chosen for t in ([view] if view in wide else view.tiles(*size))]
        offered |= offer([view for view in chosen if view not in offered])
        found = []
        for view in reversed(chosen):
            ours = view not in offered or offered[view].cancel()
            seen = look(self.network, view) if ours else offered[view].result()
            found.append(views.without_specks(view, seen, chosen))
        return np.concatenate(found)

    def _wide_views(self, pixels: np.ndarray, small: np.ndarray) -> dict[View, np.ndarray]:
        """The views of the whole frame, coarsest first, with their pictures."""
        if self.network.whole_px:
            image, view = self._whole(pixels)
            return {view: image}
        coarse, middle = (view(*pixels.shape[1::-1]) for view in (coarse_view, middle_view))
        wide = {coarse: shrink(small, coarse.scale / middle.scale)}
        return wide | {middle: small} if middle.scale > coarse.scale else wide

    def _views(self, wide: list[View], small: np.ndarray, hints: _Hints) -> Views:
        (width, height), middle = wide[0].region[2:], wide[1] if len(wide) > 1 else None
        if wide[-1].scale >= 1:
            return Views(wide[0], middle)
        along = bands(width, height, _horizons(small, height, hints.horizon))
        cued = cued_view(width, height, hints.cue.pixel) if hints.cue else None
        return Views(wide[0], middle, fine_view(width, height), along, cued)

    def _whole(self, pixels: np.ndarray) -> tuple[np.ndarray, View]:
        """Resized as Ultralytics resizes the photos that it trains on."""
        network, size = self.network, np.array(pixels.shape[1::-1])
        scale = (np.array(network.fixed_size or network.whole_px or MIDDLE_PX) / size).min()
        image = cv2.resize(pixels, np.maximum(np.round(size * scale), 1).astype(int).tolist())
        return image, View((0, 0, size[0], size[1]), scale, largest_px=np.inf)

    def _look(
        self, network: Network, image: np.ndarray, view: View, pixels: np.ndarray
    ) -> np.ndarray:
        found = network.candidates(image, self._least_score)
        return view.place(found[self._wanted[found[:, 5].astype(int)]], image.shape, pixels.shape)

    def _hints(self, frame: Image) -> _Hints:
        lens, cue, hints = self.lenses.at(frame.stamp_ns), self.cue, _Hints()
        if lens and lens.focal_px[0]:
            lens = lens.resized(*frame.pixels.shape[1::-1])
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


def _horizons(middle: np.ndarray, height: int, expected: Horizon | None) -> list[Horizon]:
    """The picture narrows down what the attitude says. Where they differ, either may be right."""
    zoom = height / len(middle)
    seen = [Horizon(zoom * left, zoom * right) for left, right, _ in find_horizons(middle)]
    if expected is None:
        return seen
    leeway = expected._replace(spread=expected.spread + 0.02 * height)
    return [each for each in seen if leeway.holds(each)] or [expected, *seen[:1]]
