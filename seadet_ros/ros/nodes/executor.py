"""An executor that does less than rclpy's for each message."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.timer import Timer
from rclpy.utilities import timeout_sec_to_nsec

from seadet_ros.ros.nodes.listening import take_message

_EVENTS_EVERY_S = 1.0
"""How often it looks for events, such as a subscriber whose quality of service does not match."""


class Executor(SingleThreadedExecutor):
    """Calls one node's timers, subscriptions and guard conditions itself.

    For each of those callbacks, rclpy makes a coroutine and builds its wait set twice. What is
    rare is still left to it: services, clients, events and tasks.
    """

    def __init__(self, node: Node) -> None:
        super().__init__(context=node.context)
        self._node = node
        self._sizes: tuple[int, ...] = ()
        self._wait_set: Any = None
        self._ready: deque[Callable[[], object]] = deque()
        """It outlasts a callback that raises, so that no trigger is lost."""
        self._events_due_s = 0.0
        self.add_node(node)

    def can_execute(self, entity: Any) -> bool:
        is_ours = isinstance(entity, Timer | Subscription | GuardCondition)
        return not is_ours and super().can_execute(entity)

    def spin_once(self, timeout_sec: float | None = None) -> None:
        """Waits, then gives each callback that is ready one turn."""
        if not self._ready:
            self._wait(timeout_sec)
        while self._ready:
            with suppress(InvalidHandle):  # An earlier callback has destroyed it.
                self._ready.popleft()()

    def _wait(self, timeout_s: float | None) -> None:
        node = self._node
        subscriptions, guards, timers = [*node.subscriptions], [*node.guards], [*node.timers]
        clients, services = [*node.clients], [*node.services]
        sizes = (len(subscriptions), len(guards) + 1, len(timers), len(clients), len(services))
        if sizes != self._sizes:
            self._sizes = sizes
            self._wait_set = rclpy_implementation.WaitSet(*sizes, 0, node.context.handle)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for add, entities in (
            (wait_set.add_subscription, subscriptions),
            (wait_set.add_guard_condition, (*guards, self._guard)),
            (wait_set.add_timer, timers),
            (wait_set.add_client, clients),
            (wait_set.add_service, services),
        ):
            for entity in entities:
                add(entity.handle)
        wait_set.wait(timeout_sec_to_nsec(timeout_s))

        def ready(kind: str, entities: list[Any]) -> list[Any]:
            pointers = entities and wait_set.get_ready_entities(kind)
            return (
                [each for each in entities if each.handle.pointer in pointers] if pointers else []
            )

        self._ready += [partial(_ring, each) for each in ready("timer", timers)]
        self._ready += [
            partial(take_message, each) for each in ready("subscription", subscriptions)
        ]
        self._ready += [each.callback for each in ready("guard_condition", guards)]
        if (
            ready("guard_condition", [self._guard])
            or ready("service", services)
            or ready("client", clients)
            or time.monotonic() > self._events_due_s
        ):
            self._ready.append(self._run_the_rest)

    def _run_the_rest(self) -> None:
        self._events_due_s = time.monotonic() + _EVENTS_EVERY_S
        with suppress(TimeoutException):
            while True:
                task, *_ = self.wait_for_ready_callbacks(timeout_sec=0)
                task()
                task.result()  # Raises what the callback raised.


def _ring(timer: Timer) -> None:
    if timer.is_ready():
        timer.handle.call_timer()
        timer.callback()
