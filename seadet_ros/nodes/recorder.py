"""Listens to the running system, and writes the same results that an offline trial does."""

from collections import deque
from functools import partial

from seadet_ros.messages.common import Message, stamp_of
from seadet_ros.messages.navigation import read_command
from seadet_ros.messages.topics import NAVIGATION, TRUTH
from seadet_ros.messages.tracks import read_tracks, track_frame
from seadet_ros.nodes.stage import StageNode
from seadet_ros.results import Results

_BACKLOG = 50


class RecorderNode(StageNode):
    def __init__(self, results: Results) -> None:
        super().__init__("recorder")
        self._results = results
        self._tracks: deque[Message] = deque(maxlen=_BACKLOG)
        self._parts: dict[int, dict[str, Message]] = {}
        """By stamp: each track's odometry under its frame, and the approaches under no name."""
        self._commands: deque[Message] = deque(maxlen=_BACKLOG)
        self._zooms: deque[Message] = deque(maxlen=_BACKLOG)
        self.listen(
            self._record,
            *NAVIGATION,
            *TRUTH,
            "camera/camera_info",
            "radar/points",
            "camera/detections",
        )
        self.listen(self._add_tracks, "tracks")
        self.listen(self._add_part, "tracks/odometry", "tracks/approach")
        self.listen(partial(self._add_to_command, self._commands), "pod/command")
        self.listen(partial(self._add_to_command, self._zooms), "pod/zoom")
        self.listen(self._count_skipped, "/diagnostics")

    def _record(self, news: object) -> None:
        self._results.add(news, self.now_ns())

    def _add_tracks(self, array: Message) -> None:
        self._tracks.append(array)
        self._record_whole_tracks()

    def _add_part(self, part: Message) -> None:
        self._parts.setdefault(stamp_of(part), {})[getattr(part, "child_frame_id", "")] = part
        if len(self._parts) > _BACKLOG:
            del self._parts[next(iter(self._parts))]
        self._record_whole_tracks()

    def _record_whole_tracks(self) -> None:
        for array in list(self._tracks):
            parts = self._parts.get(stamp_of(array), {})
            if {"", *(track_frame(each.id) for each in array.detections)} <= parts.keys():
                self._tracks.remove(array)
                self._record(read_tracks(array, parts, parts[""]))

    def _add_to_command(self, queue: deque[Message], message: Message) -> None:
        """A zoom has no stamp, but one is sent with each command."""
        queue.append(message)
        if self._commands and self._zooms:
            self._record(read_command(self._commands.popleft(), self._zooms.popleft()))

    def _count_skipped(self, diagnostics: Message) -> None:
        for status in diagnostics.status:
            for entry in status.values if status.hardware_id == "seadet_ros" else []:
                topic, _, what = entry.key.rpartition(" ")
                if what == "skipped":
                    self._results.skipped[f"{topic}, in {status.name}"] = int(entry.value)
