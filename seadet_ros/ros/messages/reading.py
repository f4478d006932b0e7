"""Messages to the stages' values, where one value may take several topics."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

from seadet_ros.pod.model import PodCommand
from seadet_ros.ros.messages.cdr import deserialise
from seadet_ros.ros.messages.common import Message, stamp_of
from seadet_ros.ros.messages.pairing import Pairing
from seadet_ros.ros.messages.pods import read_aim
from seadet_ros.ros.messages.radar import TileReader, read_block
from seadet_ros.ros.messages.topics import AIM, FEATURES, PULSES, TOPICS, TRACKS
from seadet_ros.ros.messages.tracks import read_tracks, track_frame
from seadet_ros.tracking.reports import Tracks

_Joiner = Callable[[int, Message], Sequence[Any]]
"""Takes a message of the topic with this index, and returns the values that it completes."""

_BACKLOG = 50
_JOINED = (PULSES, FEATURES, TRACKS, AIM)
LATER_PARTS = {name for names in _JOINED for name in names[1:]}
"""A value that takes several topics counts as arriving on the first."""


class Reader:
    """It joins the parts of a value if it is to hear them all. `filters` is as `Pairing` takes it."""

    def __init__(self, filters: ModuleType, names: Sequence[str]) -> None:
        joiners: Sequence[_Joiner] = (
            _pairs(filters, read_block),
            _pairs(filters, TileReader()),
            _Tracks(),
            _Aims(),
        )
        self._joiners: dict[str, tuple[_Joiner, int]] = {
            name: (joiner, index)
            for parts, joiner in zip(_JOINED, joiners, strict=True)
            for index, name in enumerate(parts)
            if set(parts) <= set(names)
        }

    def decode(self, name: str, data: bytes) -> Sequence[Any]:
        topic = TOPICS[name]
        return self.read(name, data if topic.reads_bytes else deserialise(topic.type, data))

    def read(self, name: str, message: Message) -> Sequence[Any]:
        if name not in self._joiners:
            return TOPICS[name].read(message)
        joiner, index = self._joiners[name]
        return joiner(index, message)


def _pairs(filters: ModuleType, read: Callable[..., Sequence[Any]]) -> _Joiner:
    pairing = Pairing(filters)
    return lambda side, message: [
        each for pair in pairing.add(side, message) for each in read(*pair)
    ]


class _Tracks:
    def __init__(self) -> None:
        self._stamps: dict[int, dict[str, Message]] = {}
        """By stamp: each track's odometry under its frame, and the others under their topics."""

    def __call__(self, index: int, message: Message) -> list[Tracks]:
        parts = self._stamps.setdefault(stamp_of(message), {})
        parts[getattr(message, "child_frame_id", TRACKS[index])] = message
        if len(self._stamps) > _BACKLOG:
            del self._stamps[next(iter(self._stamps))]
        array, approaches = parts.get(TRACKS[0]), parts.get(TRACKS[2])
        if array is None or approaches is None or len(parts) < len(array.detections) + 2:
            return []
        if not all(track_frame(each.id) in parts for each in array.detections):
            return []
        self._stamps.pop(stamp_of(message), None)
        return [read_tracks(array, parts, approaches)]


class _Aims:
    """A zoom has no stamp, but one is sent with each command."""

    def __init__(self) -> None:
        self._queues: list[deque[Message]] = [deque(maxlen=_BACKLOG) for _ in AIM]

    def __call__(self, index: int, message: Message) -> list[PodCommand]:
        self._queues[index].append(message)
        if not all(self._queues):
            return []
        state, zoom = (queue.popleft() for queue in self._queues)
        return [replace(*read_aim(state), zoom=zoom.data)]
