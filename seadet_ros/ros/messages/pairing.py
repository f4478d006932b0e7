"""Pairs the messages of two topics by stamp."""

from types import ModuleType

from seadet_ros.navigation.transforms import jumped_back
from seadet_ros.ros.messages.common import Message, stamp_of

_QUEUE = 400


class Pairing:
    """`filters` is message_filters, or its stand-in where messages are not rclpy's."""

    def __init__(self, filters: ModuleType) -> None:
        self._sides = [filters.SimpleFilter(), filters.SimpleFilter()]
        self._synchronizer = filters.TimeSynchronizer(self._sides, _QUEUE)
        self._pairs: list[tuple[Message, Message]] = []
        self._synchronizer.registerCallback(lambda *pair: self._pairs.append(pair))
        self._latest_ns = [0, 0]

    def add(self, side: int, message: Message) -> list[tuple[Message, Message]]:
        """The pairs that this message completes."""
        stamp_ns = stamp_of(message)
        if jumped_back(stamp_ns, self._latest_ns[side]):
            # A full queue drops its oldest stamp, which from now on would be every new message.
            self._synchronizer.queues[side].clear()
        self._latest_ns[side] = stamp_ns
        self._sides[side].signalMessage(message)
        pairs, self._pairs = self._pairs, []
        return pairs
