"""Puts the three topics that describe tracks together again."""

from collections import deque
from collections.abc import Callable

from seadet_ros.cueing.reports import Tracks
from seadet_ros.messages.common import Message, stamp_of
from seadet_ros.messages.tracks import read_tracks, track_frame
from seadet_ros.nodes.stage import StageNode

_BACKLOG = 50


class TrackListener:
    def __init__(self, node: StageNode, handler: Callable[[Tracks], None]) -> None:
        self._handler = handler
        self._arrays: deque[Message] = deque(maxlen=_BACKLOG)
        self._parts: dict[int, dict[str, Message]] = {}
        """By stamp: each track's odometry under its frame, and the approaches under no name."""
        node.listen(self._add_array, "tracks")
        node.listen(self._add_part, "tracks/odometry", "tracks/approach")

    def _add_array(self, array: Message) -> None:
        self._arrays.append(array)
        self._hand_on(stamp_of(array))

    def _add_part(self, part: Message) -> None:
        self._parts.setdefault(stamp_of(part), {})[getattr(part, "child_frame_id", "")] = part
        if len(self._parts) > _BACKLOG:
            del self._parts[next(iter(self._parts))]
        self._hand_on(stamp_of(part))

    def _hand_on(self, stamp_ns: int) -> None:
        parts = self._parts.get(stamp_ns, {})
        for array in [each for each in self._arrays if stamp_of(each) == stamp_ns]:
            names = ("", *(track_frame(each.id) for each in array.detections))
            if len(parts) >= len(names) and all(name in parts for name in names):
                self._arrays.remove(array)
                self._handler(read_tracks(array, parts, parts[""]))
