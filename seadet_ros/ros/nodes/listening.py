"""A subscription that hears reliable and best-effort publishers alike."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks

from seadet_ros.ros.messages.common import Message
from seadet_ros.ros.messages.topics import TOPICS
from seadet_ros.ros.nodes.building import message_class

_HAS_INFO = hasattr(Subscription, "CallbackType")  # Not in Humble.


def quality_of(
    name: str, reliability: ReliabilityPolicy = ReliabilityPolicy.RELIABLE
) -> QoSProfile:
    topic = TOPICS[name]
    durability = DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE
    return QoSProfile(depth=topic.depth, reliability=reliability, durability=durability)


def take_message(subscription: Subscription) -> bool:
    """Hands the oldest waiting message to its callback. False if none was waiting."""
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    if taken is None:
        return False
    wants_info = _HAS_INFO and subscription._callback_type.name == "WithMessageInfo"
    subscription.callback(*(taken if wants_info else taken[:1]))
    return True


class Listener:
    """Reliable, since best effort loses large messages, unless a publisher offers only best effort."""

    def __init__(
        self,
        node: Node,
        name: str,
        callback: Callable[[Message], None],
        *,
        raw: bool = False,
        depth: int | None = None,
    ) -> None:
        """With `raw` the callback gets bytes. `depth` overrides that in the table of topics."""
        self._raw, self._depth = raw, depth or TOPICS[name].depth
        self._node, self._name, self._callback = node, name, callback
        self._subscription = None
        self._reliability: ReliabilityPolicy | None = None
        self.wanted = True
        self.topic = node.resolve_topic_name(name)
        """In full, after remapping."""
        self.received = self.dropped = 0
        self._sequence = 0
        self._counts: deque[tuple[float, int]] = deque(maxlen=5)
        self.heard_at = -float("inf")
        self.waited_ns = 0
        """For how long the last message lay in the queue."""
        self.review()

    def review(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        self._counts.append((time.monotonic(), self.received))
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        best_effort = ReliabilityPolicy.BEST_EFFORT
        needed = best_effort if best_effort in offered else ReliabilityPolicy.RELIABLE
        reliability = needed if self.wanted else None
        if reliability == self._reliability:
            return
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._reliability, self._sequence = None, reliability, 0
        if reliability is not None:
            kind = message_class(TOPICS[self._name].type)
            quality = quality_of(self._name, reliability)
            quality.depth = self._depth
            self._subscription = self._node.create_subscription(
                kind,
                self._name,
                self._hear_with_info if _HAS_INFO else self._hear,
                quality,
                raw=self._raw,
                # By default it warns that a best-effort publisher will never be heard.
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )

    def drain(self) -> None:
        """Hear every message that is waiting, now."""
        for _ in range(self._depth if self._subscription else 0):
            if not take_message(self._subscription):
                return

    def facts(self) -> dict[str, object]:
        """For the diagnostics. The rate is over the last few reviews."""
        (first_s, first), now_s = self._counts[0], time.monotonic()
        facts = {
            "received": self.received,
            "dropped": self.dropped,
            "rate Hz": f"{(self.received - first) / max(now_s - first_s, 1):.1f}",
            "age s": f"{now_s - self.heard_at:.1f}" if self.received else "never heard",
        }
        return {f"{self._name} {key}": value for key, value in facts.items()}

    def _hear_with_info(self, message: Message, info: dict[str, Any]) -> None:
        """A gap in one publisher's numbering was lost on the way, or gave way to a newer message."""
        sequence = info.get("publication_sequence_number") or 0
        is_next = 0 < self._sequence == sequence - 1
        if not is_next and self._node.count_publishers(self.topic) != 1:
            sequence = 0  # Each publisher has a numbering of its own.
        if 0 < self._sequence < sequence:
            self.dropped += sequence - self._sequence - 1
        self._sequence = sequence
        self.waited_ns = max(time.time_ns() - (info.get("received_timestamp") or 2**63), 0)
        self._hear(message)

    def _hear(self, message: Message) -> None:
        self.received += 1
        self.heard_at = time.monotonic()
        self._callback(message)
