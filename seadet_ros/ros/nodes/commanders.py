"""Notices another node that commands the same pod."""

from collections import deque
from itertools import pairwise
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from seadet_ros.findings import Finding, Level

_IN_FLIGHT = 3
"""So many of our own commands may be counted in one review as sent, and in the next as heard."""


class CommanderWatch:
    """A joystick's node may have a publisher and never use it, so it is messages that count.

    The topic is heard only while it has a second publisher.
    """

    def __init__(self, node: Node, outlet: Any) -> None:
        self._node, self._outlet = node, outlet
        self._subscription = None
        self.sent = self._heard = 0
        self._extra: deque[int] = deque(maxlen=5)
        """At each of the last few reviews, how many more had been heard than sent."""

    def review(self, is_commanding: bool) -> list[Finding]:
        node, topic = self._node, self._outlet.topic_name
        is_shared = is_commanding and node.count_publishers(topic) > 1
        if is_shared and self._subscription is None:
            quality = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
            self._subscription = node.create_subscription(
                self._outlet.msg_type, topic, self._hear, quality, raw=True
            )
        elif not is_shared and self._subscription is not None:
            node.destroy_subscription(self._subscription)
            self._subscription = None
        self._extra.append(self._heard - self.sent)
        rises = [later - earlier for earlier, later in pairwise(self._extra)]
        if not (is_shared and sum(rise > 0 for rise in rises) > 2 and sum(rises) > _IN_FLIGHT):
            return []
        return [Finding("commander", f"a second commander publishes on {topic}", Level.ERROR)]

    def _hear(self, _: bytes) -> None:
        self._heard += 1
