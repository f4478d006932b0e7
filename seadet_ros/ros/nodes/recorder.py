"""Listens to the running system, and writes the same results that an offline trial does."""

import time
from collections import deque

from rclpy.clock import Clock, ClockType

from seadet_ros.camera.previews import Preview
from seadet_ros.console.scene import SHOWN_TOPICS
from seadet_ros.ros.messages.awareness import read_health
from seadet_ros.ros.messages.common import Message
from seadet_ros.ros.nodes.base import BaseNode
from seadet_ros.ros.nodes.executor import Executor
from seadet_ros.ros.nodes.tap import Tap
from seadet_ros.trials.live import LiveTrial
from seadet_ros.trials.results import TABULATED

_DRAIN_S, _REST_S = 0.05, 0.005


class RecorderNode(BaseNode):
    def __init__(self, trial: LiveTrial, inputs: list[str]) -> None:
        """`inputs` go into the trial's bag, beside its outputs."""
        super().__init__("recorder")
        self._trial, self._results = trial, trial.results
        self._noted: deque[tuple[str, str]] = deque(maxlen=100)
        self._tap = Tap(self, inputs) if trial.is_kept else None
        self._inputs = inputs
        shown = SHOWN_TOPICS if trial.is_kept else ()
        self.listen(self._add, *dict.fromkeys(TABULATED + shown))
        self.listen(self._add_diagnostics, "/diagnostics")
        self.create_timer(_DRAIN_S, self.drain, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def spin_once(self, executor: Executor) -> None:
        """Waking for each track's odometry and each transform would cost more than reading them."""
        executor.spin_once(timeout_sec=0.1)
        self.catch_up("/tf", "tracks/odometry")
        time.sleep(_REST_S)

    def drain(self) -> None:
        if self._tap and self._trial.bag:
            self._tap.drain(self._trial.bag)

    def review(self) -> None:
        if self._tap:
            self._tap.review()
            for name in self._inputs:
                if dropped := self._tap.listeners[name].dropped:
                    self._results.skipped[f"{name}, in the recording"] = dropped
        super().review()

    def _add(self, value: object) -> None:
        self._results.add(value, self.now_ns())
        if isinstance(value, Preview) and self._trial.bag:
            self._trial.bag.add(self.now_ns(), value)

    def _note(self, node: str, finding: str) -> None:
        """The node has said it in the terminal already."""
        if (node, finding) not in self._noted:
            self._noted.append((node, finding))
            self._results.note(finding, is_said=True)

    def _add_diagnostics(self, diagnostics: Message) -> None:
        for health in read_health(diagnostics):
            self._results.show(health)
        for status in diagnostics.status:
            for entry in status.values if status.hardware_id == "seadet_ros" else []:
                topic, _, what = entry.key.rpartition(" ")
                if entry.key.startswith("finding "):
                    self._note(status.name, entry.value)
                elif what == "skipped":
                    self._results.skipped[f"{topic}, in {status.name}"] = int(entry.value)
