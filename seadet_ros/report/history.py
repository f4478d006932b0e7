"""What a trial's report needs, gathered as it runs, and thinned so that a long one takes no more room."""

from collections import deque
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from seadet_ros.camera.boxes import Box, Image
from seadet_ros.tracking.classes import UNKNOWN
from seadet_ros.tracking.reports import TrackBoxes

T = TypeVar("T")

_PICTURE_PX = (360, 240)
_FRAMES_KEPT = 6
_MOST_PICTURES = 200


class Thinned(Generic[T]):
    """Evenly spaced items, and always the last: at most `most` + 1."""

    def __init__(self, most: int) -> None:
        self._most, self._every, self._count = most, 1, 0
        self._kept: list[T] = []
        self._last: list[T] = []

    def add(self, item: T) -> None:
        if len(self._kept) == self._most and self._count % self._every == 0:
            self._kept, self._every = self._kept[::2], 2 * self._every
        due = self._count % self._every == 0
        if due:
            self._kept.append(item)
        self._last, self._count = [] if due else [item], self._count + 1

    @property
    def items(self) -> list[T]:
        return self._kept + self._last


class Moment(NamedTuple):
    time_s: float
    east_m: float
    north_m: float
    range_m: float
    bearing_deg: float
    speed_mps: float
    location_deg: tuple[float, float] | None


@dataclass(eq=False)
class TrackHistory:
    id: int
    first_s: float
    name: str = UNKNOWN
    confirmed_s: float | None = None
    ranged: bool = False
    path: Thinned[Moment] = field(default_factory=lambda: Thinned(120))
    watched_s: Thinned[list[float]] = field(default_factory=lambda: Thinned(100))
    """When the pod came to it, and left."""
    picture: bytes = b""
    """A JPEG of the clearest look at it."""
    clarity: float = 0.0


class TrialHistory:
    def __init__(self) -> None:
        self.tracks: dict[int, TrackHistory] = {}
        self.boat: Thinned[np.ndarray] = Thinned(600)
        self.hits: Thinned[tuple[float, float, float]] = Thinned(4000)
        """Time, range, and score above the threshold."""
        self.land = np.zeros((0, 2))
        self._frames: deque[Image] = deque(maxlen=_FRAMES_KEPT)
        self._watch, self._watched = [0.0, 0.0], 0
        self._pictures = 0

    @property
    def wants_frames(self) -> bool:
        unseen = (s.name != UNKNOWN and not s.picture for s in self.tracks.values())
        return self._pictures < _MOST_PICTURES and any(unseen)

    def watch(self, time_s: float, track_id: int) -> None:
        if track_id != self._watched or time_s > self._watch[1] + 1:
            self._watch, self._watched = [time_s, time_s], track_id * (track_id in self.tracks)
            if self._watched:
                self.tracks[track_id].watched_s.add(self._watch)
        self._watch[1] = time_s

    def add_frame(self, frame: Image) -> None:
        self._frames.append(frame)

    def add_boxes(self, owned: TrackBoxes) -> None:
        frame = next((each for each in self._frames if each.stamp_ns == owned.stamp_ns), None)
        for box in owned.boxes:
            track_history, clarity = self.tracks.get(box.id), box.score * min(box.size.max(), 250)
            room = track_history and (track_history.picture or self._pictures < _MOST_PICTURES)
            if frame and track_history and room and clarity > 1.1 * track_history.clarity:
                self._pictures += not track_history.picture
                track_history.picture, track_history.clarity = _portrait(frame.pixels, box), clarity


def _portrait(pixels: np.ndarray, box: Box) -> bytes:
    zoom = min((_PICTURE_PX / (1.8 * np.maximum(box.size, 1))).min(), 4)
    span = np.minimum(np.array(_PICTURE_PX) / zoom, 2 * max(pixels.shape)).round().astype(int)
    crop = cv2.getRectSubPix(pixels, span.tolist(), box.centre.tolist())
    return cv2.imencode(".jpg", cv2.resize(crop, _PICTURE_PX, interpolation=cv2.INTER_CUBIC))[
        1
    ].tobytes()
