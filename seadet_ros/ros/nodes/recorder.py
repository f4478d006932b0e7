"""Listens to the running system, and writes the same results that an offline trial does."""

from collections import deque

from seadet_ros.ros.messages.common import Message
from seadet_ros.ros.messages.topics import COMPRESSED_IMAGES, RAW_IMAGES
from seadet_ros.ros.nodes.base import BaseNode
from seadet_ros.trials.results import RECORDED, Results


class RecorderNode(BaseNode):
    def __init__(self, results: Results) -> None:
        super().__init__("recorder")
        self._results = results
        self._noted: deque[tuple[str, str]] = deque(maxlen=100)
        self.listen(lambda value: results.add(value, self.now_ns()), *RECORDED)
        self.listen(self._count_skipped, "/diagnostics")

    def review(self) -> None:
        """Frames are dear, so they are heard only while the report lacks a picture."""
        for name in (RAW_IMAGES, COMPRESSED_IMAGES):
            self.listeners[name].wanted = self._results.history.wants_frames
        super().review()

    def _note(self, node: str, finding: str) -> None:
        """The node has said it in the terminal already."""
        if (node, finding) not in self._noted:
            self._noted.append((node, finding))
            self._results.note(finding, is_said=True)

    def _count_skipped(self, diagnostics: Message) -> None:
        for status in diagnostics.status:
            for entry in status.values if status.hardware_id == "seadet_ros" else []:
                topic, _, what = entry.key.rpartition(" ")
                if entry.key.startswith("finding "):
                    self._note(status.name, entry.value)
                elif what == "skipped":
                    self._results.skipped[f"{topic}, in {status.name}"] = int(entry.value)
