"""What a trial's report needs, gathered as it runs, and thinned so that a long one takes no more room."""

import heapq
import json
import os
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Generic, NamedTuple, TypeVar

import cv2
import numpy as np

from seadet_ros.camera.boxes import Box, Image
from seadet_ros.tracking.classes import UNKNOWN
from seadet_ros.tracking.reports import TrackBoxes

T = TypeVar("T")

_PICTURE_PX = (360, 240)
_FRAMES_KEPT = 6
_MOST_PICTURES = _MOST_ENDED = 200
_ENDED_AFTER_S = 10.0
"""A track that has not been reported for this long will not be again."""


class Thinned(Generic[T]):
    """Evenly spaced items, and always the last: at most `most` + 1."""

    def __init__(self, most: int) -> None:
        self._most, self._every, self.count = most, 1, 0
        self._kept: list[T] = []
        self._last: list[T] = []

    def add(self, item: T) -> None:
        if len(self._kept) == self._most and self.count % self._every == 0:
            self._kept, self._every = self._kept[::2], 2 * self._every
        due = self.count % self._every == 0
        if due:
            self._kept.append(item)
        self._last, self.count = [] if due else [item], self.count + 1

    @property
    def items(self) -> list[T]:
        return self._kept + self._last

    @property
    def last(self) -> T:
        return (self._last or self._kept)[-1]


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

    @property
    def last_s(self) -> float:
        return self.path.last.time_s

    @property
    def interest(self) -> tuple[bool, bool, float]:
        """The greater, the more it deserves its place in the report."""
        return self.name != UNKNOWN, bool(self.picture), self.last_s - self.first_s

    def feature(self) -> str:
        """As GeoJSON. It has no geometry without a fix, or while its range is a guess."""
        located = (moment.location_deg for moment in self.path.items if moment.location_deg)
        places = [[round(part, 7) for part in place[::-1]] for place in located]
        geometry = None
        if places and self.ranged:
            line = len(places) > 1
            geometry = {
                "type": "LineString" if line else "Point",
                "coordinates": places if line else places[0],
            }
        times = {"first_s": self.first_s, "last_s": self.last_s, "confirmed_s": self.confirmed_s}
        properties = {"id": self.id, "class": self.name, **times}
        return json.dumps(
            {"type": "Feature", "id": self.id, "geometry": geometry, "properties": properties}
        )


class TrialHistory:
    """A track that ends goes to the file `spool`, and only the most interesting stay in memory."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.tracks: dict[int, TrackHistory] = {}
        """Those that have not ended."""
        self._spool, self._ended = spool, list[TrackHistory]()
        self._ended_names: Counter[str] = Counter()
        self.boat: Thinned[np.ndarray] = Thinned(600)
        self.hits: Thinned[tuple[float, float, float]] = Thinned(4000)
        """Time, range, and score above the threshold."""
        self.land = np.zeros((0, 2))
        self._frames: deque[Image] = deque(maxlen=_FRAMES_KEPT)
        self._watch, self._watched = [0.0, 0.0], 0
        self._pictures = 0

    @property
    def shown(self) -> list[TrackHistory]:
        return sorted([*self._ended, *self.tracks.values()], key=lambda track: track.id)

    @property
    def names(self) -> Counter[str]:
        """How many tracks of each class there have been."""
        return self._ended_names + Counter(track.name for track in self.tracks.values())

    def end_tracks(self, time_s: float) -> None:
        ended = [t for t in self.tracks.values() if abs(time_s - t.last_s) > _ENDED_AFTER_S]
        if not ended:
            return
        self._ended += [self.tracks.pop(track.id) for track in ended]
        self._ended = heapq.nlargest(_MOST_ENDED, self._ended, key=lambda track: track.interest)
        self._ended_names.update(track.name for track in ended)
        self._spool.write("".join(f"{track.feature()}\n" for track in ended).encode())

    def features(self) -> Iterator[bytes]:
        """Of every track that there has been."""
        try:
            self._spool.seek(0)
            yield from (line[:-1] for line in self._spool)
        finally:
            self._spool.seek(0, os.SEEK_END)
        yield from (track.feature().encode() for track in self.tracks.values())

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
        origin = owned.stamp_ns, owned.frame_id
        frame = next(
            (each for each in self._frames if (each.stamp_ns, each.frame_id) == origin), None
        )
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
