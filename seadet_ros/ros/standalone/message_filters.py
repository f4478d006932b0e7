"""Stands in for the calls made of message_filters: pairing messages of equal stamp."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any


class SimpleFilter:
    def __init__(self) -> None:
        self._callbacks: list[Callable[..., None]] = []

    def registerCallback(self, callback: Callable[..., None]) -> None:  # noqa: N802
        self._callbacks.append(callback)

    def signalMessage(self, *messages: Any) -> None:  # noqa: N802
        for callback in self._callbacks:
            callback(*messages)


class TimeSynchronizer(SimpleFilter):
    def __init__(self, sources: Sequence[SimpleFilter], queue_size: int) -> None:
        super().__init__()
        self._size = queue_size
        self.queues: list[dict[tuple[int, int], Any]] = [{} for _ in sources]
        for source, queue in zip(sources, self.queues, strict=True):
            source.registerCallback(partial(self._add, queue))

    def _add(self, queue: dict[tuple[int, int], Any], message: Any) -> None:
        stamp = message.header.stamp.sec, message.header.stamp.nanosec
        queue[stamp] = message
        if len(queue) > self._size:
            del queue[min(queue)]
        if all(stamp in each for each in self.queues):
            self.signalMessage(*(each.pop(stamp) for each in self.queues))
