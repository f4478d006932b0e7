"""Finds the bounding boxes in a photo, or in each frame of a stream."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from seadet_ros.camera.box_tracker import BoxTracker
from seadet_ros.camera.boxes import Box, Boxes, Image, merge
from seadet_ros.camera.evidence import Evidence
from seadet_ros.camera.fusing import LEAST_FAST_SCORE
from seadet_ros.camera.horizon import Horizon, horizon_of
from seadet_ros.camera.lens import LensHistory
from seadet_ros.camera.networks import Network, OwnNetwork
from seadet_ros.camera.rescoring import Candidates, Rescorer
from seadet_ros.camera.searching import Search, Wanted
from seadet_ros.camera.second_look import SecondLook
from seadet_ros.camera.sweep import Interval, Sweep
from seadet_ros.navigation.transforms import (
    SECOND_NS,
    FixedFrameSettings,
    MissingTransformError,
    TransformBuffer,
    as_optical,
)
from seadet_ros.settings.declaring import refuse_unknown, setting

_MOST_BOXES = 300
_USUAL_CONFIDENCE = 0.4
"""The confidence threshold for a model whose card gives none."""
_POSE_HOLD_S = 0.1
_CUED_RAD = np.radians(3)


@dataclass(frozen=True)
class DetectorSettings(FixedFrameSettings):
    camera_model: str = setting("mobilenet", "A shipped model, an ONNX file or a .pt file.")
    confidence: float = setting(
        0.0, "The lowest score of a box. With 0, the model's own is used.", "", (0, 1), live=True
    )
    cued_confidence: float = setting(
        0.2,
        "The lowest score of a box within 3 degrees of the position that the pod is cued to.",
        "",
        (0.001, 1),
        live=True,
    )
    classes: tuple[str, ...] = setting(
        (), "The classes to report. If it is empty, all are.", live=True
    )
    views: str = setting(
        "auto",
        "Run one view of the whole image, or all views. Auto means all for a model trained on crops.",
        choices=("auto", "whole", "all"),
    )
    second_look: bool = setting(
        True, "Check the default model's boxes with a slower, stronger network. It needs all views."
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
    """Within this distance of the pixel, the lower threshold `cued_confidence` applies."""


class _Hints(NamedTuple):
    """What the lens, the camera's pose and the cue say about a frame, where they are known."""

    horizon: Horizon | None = None
    cue: CuedSpot | None = None
    projection: np.ndarray | None = None

    @property
    def places(self) -> tuple[Horizon | None, np.ndarray | None]:
        return self.horizon, self.cue.pixel if self.cue else None


class CameraDetector:
    """Runs the networks on one camera's images. TF, the lens and the cue say where to look closely.

    In a stream, a frame's boxes come from views around the objects that are already known. The
    search for new objects goes on after those boxes are returned, so the caller must not change a
    frame's pixels afterwards.
    """

    def __init__(
        self,
        settings: DetectorSettings,
        network: Network,
        two_at_once: bool = False,
        own_confidence: float | None = None,
        second_look: SecondLook | None = None,
    ) -> None:
        self.network, self.names = network, network.names
        self._helper = ThreadPoolExecutor(1) if two_at_once else None
        self.own_confidence = own_confidence or _USUAL_CONFIDENCE
        self._second_look = second_look
        self.describe: Callable[[], str] = str
        """Says which model runs on what, compiling it if need be."""
        self.configure(settings)
        self._start_stream()

    def _start_stream(self) -> None:
        self._rescorer = self._second_look and Rescorer(self._second_look, len(self.names))
        self.transforms, self.lenses = TransformBuffer(_POSE_HOLD_S), LensHistory()
        self.cue: Cue | None = None
        self._sweep, self._evidence, self._tracker = Sweep(), Evidence(), BoxTracker()
        self._finish_search: Callable[[], np.ndarray] | None = None
        """Finishes the last frame's search for new objects, and returns what it found."""

    def another(self) -> "CameraDetector":
        """A detector for another camera's stream, which shares the networks and their threads."""
        other = copy(self)
        other._start_stream()
        return other

    def configure(self, settings: DetectorSettings) -> None:
        refuse_unknown(settings.classes, self.names, "class")
        self.settings = settings
        self._wanted = np.isin(self.names, settings.classes or self.names)

    def detect(self, frame: Image) -> Boxes:
        """Detects the objects in the next frame of a stream. The boxes carry ids."""
        hints = self._hints(frame)
        found = (
            self._in_stream(frame, hints)
            if self._all_views
            else self._in_photo(frame.pixels, hints)
        )
        boxes = self._tracker.assign_ids(frame, self._confident(found, hints.cue), hints.projection)
        return Boxes(frame.stamp_ns, frame.frame_id, boxes)

    def boxes_in(
        self, pixels: np.ndarray, horizon: Horizon | None = None, cue: CuedSpot | None = None
    ) -> list[Box]:
        """Detects the objects in a photo. The best box comes first."""
        if not self._rescorer:
            return self._confident(self._in_photo(pixels, _Hints(horizon, cue)), cue)
        begun = self._rescorer.begin(pixels)
        found = self._in_photo(pixels, _Hints(horizon, cue))
        return self._confident(self._rescorer.photo(pixels, found, begun), cue)

    @property
    def _all_views(self) -> bool:
        return self.settings.all_views(self.network.whole_px)

    @property
    def _confidence(self) -> float:
        return self.settings.confidence or self.own_confidence

    def _confident(self, found: np.ndarray, cue: CuedSpot | None) -> list[Box]:
        least = np.full(len(found), self._confidence)
        if cue:
            off_px = np.hypot(*((found[:, :2] + found[:, 2:4]) / 2 - cue.pixel).T)
            least[off_px < cue.reach_px] = min(self._confidence, self.settings.cued_confidence)
        kept = (found[:, 4] >= least) & self._wanted[found[:, 5].astype(int)]
        return self._boxes(found[kept][:_MOST_BOXES])

    def _boxes(self, found: np.ndarray) -> list[Box]:
        return [
            Box(self.names[int(kind)], score, tuple(corners))
            for *corners, score, kind in found.tolist()
        ]

    def _search(self, pixels: np.ndarray, hints: _Hints, least: float = 1.0) -> Search:
        """A search for candidates down to half of `least`, or of the lowest score to be reported.

        The weaker candidates still vote on the corners, so that no box moves when the confidence
        threshold is changed.
        """
        least = min(least, self._confidence, self.settings.cued_confidence if hints.cue else 1)
        return Search(pixels, self.network, self._helper, Wanted(least / 2, self._wanted))

    def _in_photo(self, pixels: np.ndarray, hints: _Hints) -> np.ndarray:
        """The fast network's candidates (n, 6): one for each object, best first."""
        search = self._search(pixels, hints, LEAST_FAST_SCORE if self._rescorer else 1)
        if not self._all_views:
            found = search.whole()
            return merge(found, _MOST_BOXES) if isinstance(self.network, OwnNetwork) else found
        views = search.views(*hints.places)
        return merge(search.gather(search.submit(views.for_photo()), views), _MOST_BOXES)

    def _in_stream(self, frame: Image, hints: _Hints) -> np.ndarray:
        rescorer = self._rescorer
        finish_search, self._finish_search = self._finish_search, None
        new_objects = merge(finish_search(), _MOST_BOXES) if finish_search else np.zeros((0, 6))
        if interval := self._sweep.advance(frame):
            self._evidence.add_candidates(self._boxes(new_objects), self._confidence)
            now = self._weighed(frame, self._in_interval(frame, hints, interval), hints)
            return rescorer.next(now, interval) if rescorer else now.found
        # This frame starts a new stream, so it gets the full search of a photo.
        self._evidence = Evidence()
        begun = rescorer.begin(frame.pixels) if rescorer else None
        now = self._weighed(frame, self._in_photo(frame.pixels, hints), hints)
        return rescorer.first(now, begun) if rescorer and begun else now.found

    def _weighed(self, frame: Image, found: np.ndarray, hints: _Hints) -> Candidates:
        boxes = self._evidence.weigh(frame, self._boxes(found), hints.projection, self._confidence)
        rows = [(*box.corners, box.score, self.names.index(box.name)) for box in boxes]
        return Candidates(frame, np.reshape(rows, (-1, 6)), [box.id for box in boxes])

    def _in_interval(self, frame: Image, hints: _Hints, interval: Interval) -> np.ndarray:
        """Measures the known objects, and searches the views whose turn it is.

        At a high frame rate, that search is left running and the next frame collects its results.
        """
        search = self._search(frame.pixels, hints)
        views = search.views(*hints.places, in_stream=True)
        known, due = self._evidence.expected(frame, hints.projection), views.to_search(interval)
        searched_now = () if interval.is_quick else due
        measuring = search.submit(views.to_measure(known, searched_now), keep_last=True)
        if interval.is_quick:
            searching = search.submit([view for view in due if (view,) not in measuring])
            self._finish_search = partial(search.gather, searching, views)
        return merge(search.gather(measuring, views), _MOST_BOXES)

    def _hints(self, frame: Image) -> _Hints:
        lens, cue, hints = self.lenses.at(frame.stamp_ns), self.cue, _Hints()
        if lens and lens.focal_px[0]:
            lens = lens.resized(*frame.pixels.shape[1::-1])
            with suppress(MissingTransformError):
                fixed = self.settings.fixed_frame
                camera = as_optical(self.transforms.pose(fixed, frame.frame_id, frame.stamp_ns))
                hints = _Hints(horizon_of(lens, camera), None, lens.matrix @ camera.rotation.T)
                if cue and abs(cue.stamp_ns - frame.stamp_ns) < SECOND_NS:
                    cued = self.transforms.pose(fixed, cue.frame_id, frame.stamp_ns)
                    point = (camera.inverse() @ cued).apply(cue.position)
                    if lens.sees(point) and (pixel := lens.pixel(point)) is not None:
                        hints = hints._replace(cue=CuedSpot(pixel, lens.focal_px[0] * _CUED_RAD))
        return hints
