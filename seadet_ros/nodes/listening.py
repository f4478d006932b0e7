"""A subscription that hears reliable and best-effort publishers alike."""

import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from seadet_ros.messages.common import Message
from seadet_ros.messages.topics import TOPICS
from seadet_ros.nodes.building import message_class


def quality_of(
    name: str, reliability: ReliabilityPolicy = ReliabilityPolicy.RELIABLE
) -> QoSProfile:
    topic = TOPICS[name]
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, reliability=reliability, durability=durability)


class Listener:
    """Reliable, since best effort loses large messages, unless a publisher offers only best effort."""

    def __init__(self, node: Node, name: str, callback: Callable[[Message], None]) -> None:
        self._node, self._name, self._callback = node, name, callback
        self._subscription = None
        self._reliability: ReliabilityPolicy | None = None
        self.wanted = True
        self.received = 0
        self.heard_at = -float("inf")
        self.review()

    def review(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._name)
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        best_effort = ReliabilityPolicy.BEST_EFFORT
        needed = best_effort if best_effort in offered else ReliabilityPolicy.RELIABLE
        reliability = needed if self.wanted else None
        if reliability == self._reliability:
            return
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._reliability = None, reliability
        if reliability is not None:
            kind = message_class(TOPICS[self._name].type)
            quality = quality_of(self._name, reliability)
            self._subscription = self._node.create_subscription(
                kind, self._name, self._hear, quality
            )

    def drain(self) -> None:
        """Hear every message that is waiting, now."""
        if (subscription := self._subscription) is None:
            return
        for _ in range(TOPICS[self._name].depth):
            with subscription.handle:
                taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return
            self._hear(taken[0])

    def _hear(self, message: Message) -> None:
        self.received += 1
        self.heard_at = time.monotonic()
        self._callback(message)
