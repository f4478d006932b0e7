"""Input waits here, and not in DDS, so that what has waited too long can be dropped and counted."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from seadet_ros.ros.nodes.base import BaseNode

T = TypeVar("T")

LONGEST_WAIT_S = 2.0
_TURN_S = 0.05
"""After so long, the node's other callbacks get their turn."""


class Backlog(Generic[T]):
    """It reads all of `topics` before each turn of work. `drop` says how many of `what` an item was."""

    def __init__(
        self,
        node: BaseNode,
        what: str,
        topics: Sequence[str],
        serve: Callable[[T], object],
        drop: Callable[[T], int] = lambda _: 1,
    ) -> None:
        self._node, self._what, self._topics = node, what, topics
        self._serve, self._drop = serve, drop
        self._waiting: deque[tuple[float, T]] = deque()
        self._wake = node.create_guard_condition(self._work).trigger

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, item: T) -> None:
        self._waiting.append((time.monotonic(), item))
        if len(self._waiting) == 1:
            self._wake()

    def _work(self) -> None:
        node, waiting = self._node, self._waiting
        node.catch_up(*self._topics)
        ends_at = time.monotonic() + _TURN_S
        while waiting and time.monotonic() < ends_at:
            came_at, item = waiting.popleft()
            with node.surviving(self._what):
                if not waiting or time.monotonic() - came_at < LONGEST_WAIT_S:
                    self._serve(item)
                elif count := self._drop(item):
                    node.skip(self._what, "they come faster than they can be served", count)
        if waiting:
            self._wake()
