"""What a report's summary needs, gathered as the trial runs. A long trial takes no more memory."""

import heapq
import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Generic, NamedTuple, TypeVar

from seadet_ros.camera.previews import Portrait
from seadet_ros.tracking.classes import UNKNOWN

T = TypeVar("T")

_MOST_ENDED = 200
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

    @property
    def last_s(self) -> float:
        return self.path.last.time_s

    @property
    def interest(self) -> tuple[bool, bool, float]:
        """The greater, the more it deserves its place in the report."""
        return bool(self.picture), self.name != UNKNOWN, self.last_s - self.first_s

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
        self.hits: Thinned[tuple[float, float, float]] = Thinned(4000)
        """Time, range, and score above the threshold."""
        self._watch, self._watched = [0.0, 0.0], 0
        self._portraits: dict[int, bytes] = {}

    @property
    def shown(self) -> list[TrackHistory]:
        return sorted([*self._ended, *self.tracks.values()], key=lambda track: track.id)

    @property
    def names(self) -> Counter[str]:
        """How many tracks of each class there have been."""
        return self._ended_names + Counter(track.name for track in self.tracks.values())

    def end_tracks(self, time_s: float) -> None:
        """Call it after each report of tracks."""
        for track_id in self._portraits.keys() & self.tracks.keys():
            self.tracks[track_id].picture = self._portraits.pop(track_id)
        while len(self._portraits) > _MOST_ENDED:
            del self._portraits[next(iter(self._portraits))]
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

    def watch(self, time_s: float, track_id: int) -> None:
        if track_id != self._watched or time_s > self._watch[1] + 1:
            self._watch, self._watched = [time_s, time_s], track_id * (track_id in self.tracks)
            if self._watched:
                self.tracks[track_id].watched_s.add(self._watch)
        self._watch[1] = time_s

    def add_portrait(self, portrait: Portrait) -> None:
        """It may come before the first report of its track."""
        self._portraits[portrait.track_id] = portrait.jpeg
