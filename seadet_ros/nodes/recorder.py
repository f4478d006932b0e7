"""Listens to the running system, and writes the same results that an offline trial does."""

from collections import deque
from functools import partial

from seadet_ros.messages.common import Message
from seadet_ros.messages.pods import read_command
from seadet_ros.messages.topics import COMPRESSED_FRAMES, NAVIGATION, RAW_FRAMES, TRUTH
from seadet_ros.nodes.hearing_tracks import TrackListener
from seadet_ros.nodes.stage import StageNode
from seadet_ros.results import Results

_BACKLOG = 50


class RecorderNode(StageNode):
    def __init__(self, results: Results) -> None:
        super().__init__("recorder")
        self._results = results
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
        self.listen(self._record, "tracks/boxes", "radar/land", RAW_FRAMES, COMPRESSED_FRAMES)
        TrackListener(self, self._record)
        self.listen(partial(self._add_to_command, self._commands), "pod/aim")
        self.listen(partial(self._add_to_command, self._zooms), "pod/zoom")
        self.listen(self._count_skipped, "/diagnostics")

    def _record(self, news: object) -> None:
        self._results.add(news, self.now_ns())

    def review(self) -> None:
        """Frames are dear, so they are heard only while the report lacks a picture."""
        for name in (RAW_FRAMES, COMPRESSED_FRAMES):
            self.listeners[name].wanted = self._results.chronicle.wants_frames
        super().review()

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
