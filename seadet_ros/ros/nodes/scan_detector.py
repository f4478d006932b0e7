"""The scanning radar's node. It takes its sectors several at a time."""

import time

from seadet_ros.ros.nodes.executor import Executor
from seadet_ros.ros.nodes.wired import WiredNode

_GATHER_S = 0.15
"""Waking for every sector, with the processor's caches cold, costs more than the detection itself.

This is half the time that a usual antenna takes to sweep the 45 degrees that are searched at once.
"""


class ScanDetectorNode(WiredNode):
    def __init__(self) -> None:
        super().__init__("scan_detector")

    def run(self, executor: Executor) -> None:
        while not self.finished:
            due_s = time.monotonic() + _GATHER_S
            with self.surviving("a callback"):
                self.catch_up(*self.listeners)
                executor.spin_once(timeout_sec=0)
                while self.backlog and not self.finished:
                    executor.spin_once(timeout_sec=0)
            time.sleep(max(due_s - time.monotonic(), 0))
