"""What every node shares: topics from the table, bad input survived, diagnostics, a clean end."""

import signal
import sys
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from seadet_ros.errors import BUG_STATUS, InputError
from seadet_ros.findings import CURRENT, Finding, FindingLog, Level
from seadet_ros.resources import calm_collector
from seadet_ros.ros.messages.cdr import from_any_ros2, serialise, typestore
from seadet_ros.ros.messages.common import Fields, Message, header
from seadet_ros.ros.messages.reading import Reader
from seadet_ros.ros.messages.topics import FEATURES, PULSES, TOPICS, Topic
from seadet_ros.ros.nodes.building import message_class
from seadet_ros.ros.nodes.executor import Executor
from seadet_ros.ros.nodes.listening import Listener, quality_of

try:
    import message_filters
except ModuleNotFoundError:
    from seadet_ros.ros.standalone import message_filters

Handler = Callable[[Any], object]

_RECENT_S = 5.0
_PAIRED = (*PULSES, *FEATURES)
"""message_filters needs rclpy's own objects. All else is read from its bytes, which is quicker."""


class BaseNode(Node):
    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        self.listeners: dict[str, Listener] = {}
        self.outlets: dict[str, Any] = {}
        self._forms: dict[str, Topic] = {}
        self.finished = False
        self._skipped: Counter[str] = Counter()
        self._last_skip = (-_RECENT_S, "")
        self._log = FindingLog()
        self.said: deque[Finding] = deque(maxlen=5)
        """The last findings to begin. The diagnostics carry them, for a trial's notes."""
        self.bugs: Counter[str] = Counter()
        """Unexpected exceptions, by what was being done and their type."""
        self.advertise("/diagnostics")
        self.create_timer(1.0, self.review, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def advertise(self, *names: str, form: Topic | None = None) -> None:
        """`form` stands in for the topic's usual type."""
        for name in names:
            self._forms[name] = topic = form or TOPICS[name]
            self.outlets[name] = self.create_publisher(
                message_class(topic.type), name, quality_of(name)
            )

    def publish(self, name: str, fields: Fields) -> None:
        self.outlets[name].publish(serialise(self._forms[name].type, fields))

    def send(self, value: object) -> None:
        """On each advertised topic that carries its kind, and that someone listens to."""
        for name, topic in self._forms.items():
            if (
                topic.carries is type(value)
                and self.carries(name, value)
                and (topic.latched or self.outlets[name].get_subscription_count())
            ):
                for fields in topic.messages(value):
                    self.publish(name, fields)

    def carries(self, name: str, value: object) -> bool:
        """Of several topics for its kind, whether it belongs on this one."""
        return True

    def catch_up(self, *names: str) -> None:
        """The executor takes one message of each topic in turn, so a fast one would fall behind."""
        for name in names:
            self.listeners[name].drain()

    def listen(self, handler: Handler, *names: str) -> None:
        """A value that takes several topics is handed on whole, if they are all named at once."""
        reader = Reader(message_filters, names)

        def hear(name: str, message: Message) -> None:
            with self.surviving(name):
                if isinstance(message, bytes):
                    values = reader.decode(name, from_any_ros2(TOPICS[name].type, message))
                else:
                    values = reader.read(name, message)
                for value in values:
                    handler(self.corrected(name, value))

        for name in names:
            typestore().get_msgdef(TOPICS[name].type)  # Compiled now, and not at the first.
            self.listeners[name] = Listener(
                self, name, partial(hear, name), raw=name not in _PAIRED
            )

    def corrected(self, name: str, value: Any) -> Any:
        """A value that has just come on this topic, as its handler is to have it."""
        return value

    @contextmanager
    def surviving(self, what: str) -> Iterator[None]:
        """The node lives on. Bad input and a failing disk are skipped; all else is our bug."""
        try:
            yield
        except (InputError, OSError) as error:
            self.skip(what, str(error))
        except Exception as error:
            bug = f"{type(error).__name__} in {what}"
            if not self.bugs[bug]:
                self.get_logger().error(f"a bug in seadet_ros: {bug}\n{traceback.format_exc()}")
            self.bugs[bug] += 1

    def skip(self, what: str, why: str, count: int = 1) -> None:
        """Counted, and said once in a while."""
        cause, (when, said) = f"{what}: {why}", self._last_skip
        if not self._skipped[what] or (cause != said and time.monotonic() - when > _RECENT_S):
            self.get_logger().warning(f"skipped {cause}")
        self._skipped[what] += count
        self._last_skip = (time.monotonic(), cause)

    def is_silent(self, *names: str) -> bool:
        return all(time.monotonic() - self.listeners[name].heard_at >= _RECENT_S for name in names)

    def findings(self) -> list[Finding]:
        return []

    def facts(self) -> dict[str, object]:
        """For the diagnostics, beside the counts."""
        return {}

    def review(self) -> None:
        """Once a second: match the publishers' quality of service, and publish diagnostics."""
        for listener in self.listeners.values():
            listener.review()
        when, cause = self._last_skip
        found = [Finding(bug, f"a bug in seadet_ros: {bug}", Level.ERROR) for bug in self.bugs]
        with self.surviving("its findings"):
            self._say(own := sorted(self.findings(), key=lambda finding: -finding.level))
            found += own
        if time.monotonic() - when < _RECENT_S:
            found.append(Finding("", f"skipped {cause}"))
        counts = {
            key: value for each in self.listeners.values() for key, value in each.facts().items()
        }
        counts |= {f"{name} skipped": count for name, count in self._skipped.items()}
        said = {f"finding {each.key}": each.headline for each in self.said}
        said |= {CURRENT + each.key: each.headline for each in found}
        status = {
            "level": max((each.level for each in found), default=Level.NOTE),
            "name": self.get_fully_qualified_name(),
            "hardware_id": "seadet_ros",
            "message": "; ".join(each.text for each in found) or "ok",
            "values": [
                {"key": key, "value": str(count)}
                for key, count in {**counts, **self.facts(), **said}.items()
            ],
        }
        self.publish("/diagnostics", {"header": header(self.now_ns(), ""), "status": [status]})

    def _say(self, findings: list[Finding]) -> None:
        """In the terminal, once. rclpy wants each level to be logged from a line of its own."""
        (begun, ended), logger = self._log.update(findings), self.get_logger()
        self.said += begun
        for finding in begun:
            if finding.level is Level.ERROR:
                logger.error(str(finding))
            elif finding.level is Level.WARNING:
                logger.warning(str(finding))
            else:
                logger.info(str(finding))
        for finding in ended:
            logger.info(f"over: {finding.text}")

    def now_ns(self) -> int:
        return self.get_clock().now().nanoseconds

    def run(self, executor: Executor) -> None:
        while not self.finished:
            with self.surviving("a callback"):
                executor.spin_once(timeout_sec=0.25)


@contextmanager
def running(
    make: Callable[[], BaseNode], arguments: list[str] | None = None
) -> Iterator[tuple[Any, Executor]]:
    """A node and its executor. SIGINT and SIGTERM set the node's `finished`, between callbacks."""
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(node, "finished", True))
        executor = Executor(node)
        node.review()
        yield node, executor
        node.destroy_node()
    finally:
        rclpy.shutdown()


def serve(make: Callable[[], BaseNode]) -> None:
    """A node's whole life."""
    try:
        with running(make) as (node, executor):
            calm_collector()
            node.run(executor)
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except Exception:
        traceback.print_exc()
        sys.exit(BUG_STATUS)
    if node.bugs:
        sys.exit(BUG_STATUS)
