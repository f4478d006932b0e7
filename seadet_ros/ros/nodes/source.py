"""A node that stands in for the sensors, and keeps the time."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.ros.messages.common import Message, time_fields
from seadet_ros.ros.nodes.base import BaseNode
from seadet_ros.ros.nodes.executor import Executor
from seadet_ros.ros.system import TRIAL_NAMESPACES
from seadet_ros.settings.parameters import SourceSettings

_STARTUP_S = 120.0
_CONNECT_S = 3.0
"""For discovery to finish both ways on a busy machine. Until then the first frame can be lost."""
_DRAIN_S = 2.0


class SourceNode(BaseNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._up: set[str] = set()
        self.advertise("/clock")
        self.listen(self._note_who_is_up, "/diagnostics")

    def play(
        self,
        executor: Executor,
        settings: SourceSettings,
        timeline: Iterator[tuple[int, Any]],
        deliver: Callable[[Any], None],
    ) -> None:
        """Deliver each item at its time. If the machine falls behind, time runs slower."""
        self._wait_for(executor, settings.wait_for.split())
        self._spin_until(executor, time.monotonic() + _CONNECT_S)
        self._refuse_live_system()
        due, now_ns = time.monotonic(), None
        for time_ns, item in timeline:
            if time_ns != now_ns:
                step_s = (time_ns - (now_ns or time_ns)) / SECOND_NS / settings.rate
                due, now_ns = max(due + step_s, time.monotonic() - 0.1), time_ns
                self._spin_until(executor, due)
                self.publish("/clock", {"clock": time_fields(time_ns)})
            if self.finished:
                return
            deliver(item)
        self._spin_until(executor, time.monotonic() + _DRAIN_S)

    def _spin_until(self, executor: Executor, due: float) -> None:
        for _ in range(3):  # Even when late: the pod's commands must get through.
            executor.spin_once(timeout_sec=0)
        while not self.finished and (left_s := due - time.monotonic()) > 0:
            executor.spin_once(timeout_sec=min(left_s, 0.25))

    def _note_who_is_up(self, diagnostics: Message) -> None:
        self._up |= {status.name for status in diagnostics.status}

    def _wait_for(self, executor: Executor, nodes: list[str]) -> None:
        wanted = {f"{self.get_namespace().rstrip('/')}/{node}" for node in nodes}
        deadline = time.monotonic() + _STARTUP_S
        while (missing := wanted - self._up) and not self.finished:
            if time.monotonic() > deadline:
                raise InputError(f"{', '.join(sorted(missing))} did not start")
            executor.spin_once(timeout_sec=0.25)

    def _refuse_live_system(self) -> None:
        """A cueing node that commands the real pod would act on whatever is played here."""
        namespace = self.get_namespace()
        isolated = namespace.rpartition("/")[2] in TRIAL_NAMESPACES
        if isolated or ("cueing", namespace) not in self.get_node_names_and_namespaces():
            return
        real = f"{namespace.rstrip('/')}/pod/command"
        published = dict(self.get_publisher_names_and_types_by_node("cueing", namespace))
        if real.replace("/pod/command", "/pod/aim") in published:  # Its commands may be remapped.
            raise InputError(f"a live cueing node commands {real}: use another ROS_DOMAIN_ID")
