import os
import time
from collections import defaultdict
from contextlib import contextmanager

import pytest

rclpy = pytest.importorskip("rclpy")

from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.qos import ReliabilityPolicy  # noqa: E402

from seadet_ros.ros.messages.cdr import serialise  # noqa: E402
from seadet_ros.ros.messages.topics import TOPICS  # noqa: E402
from seadet_ros.ros.nodes.building import message_class  # noqa: E402
from seadet_ros.ros.nodes.listening import quality_of  # noqa: E402
from seadet_ros.ros.nodes.supervisor import ros_arguments, start_node  # noqa: E402


class Probe:
    """A node in the test's own process, which talks over DDS to real nodes in theirs."""

    def __init__(self, context, namespace):
        remaps = {name: name[1:] for name in TOPICS if name[0] == "/" and namespace}
        self.node = rclpy.create_node(
            "probe", context=context, cli_args=ros_arguments({}, remaps, namespace)
        )
        self.executor = SingleThreadedExecutor(context=context)
        self.executor.add_node(self.node)
        self.heard, self.outlets, self.processes = defaultdict(list), {}, []
        self.listen("/diagnostics")

    def start(self, *names, **parameters):
        self.processes += [start_node(name, ros_arguments(parameters, {})) for name in names]
        self.until(lambda: all(self.status(name) for name in names))

    def stop(self, name):
        for process in [each for each in self.processes if name in each.args]:
            self.processes.remove(process)
            process.terminate()
            assert process.wait(20) == 0
        self.wait(0.1)
        self.heard["/diagnostics"].clear()

    def listen(self, *names):
        for name in names:
            self.node.create_subscription(
                message_class(TOPICS[name].type), name, self.heard[name].append, 200
            )

    def advertise(self, *names, best_effort=False, heard=True):
        reliability = ReliabilityPolicy.BEST_EFFORT if best_effort else ReliabilityPolicy.RELIABLE
        for name in names:
            self.outlets[name] = self.node.create_publisher(
                message_class(TOPICS[name].type), name, quality_of(name, reliability)
            )
        self.until(
            lambda: not heard or all(self.outlets[name].get_subscription_count() for name in names)
        )
        self.wait(0.3)

    def publish(self, name, fields):
        self.outlets[name].publish(serialise(TOPICS[name].type, fields))

    def send(self, value):
        for name in self.outlets:
            for fields in TOPICS[name].messages(value):
                self.publish(name, fields)

    def read(self, name):
        return [value for message in self.heard[name] for value in TOPICS[name].read(message)]

    def last(self, name):
        return TOPICS[name].read(self.heard[name][-1])[0]

    def statuses(self, node):
        return [
            s
            for each in self.heard["/diagnostics"]
            for s in each.status
            if s.name.endswith(f"/{node}")
        ]

    def status(self, node):
        return next(reversed(self.statuses(node)), None)

    def facts(self, node):
        return {entry.key: entry.value for entry in self.status(node).values}

    def call(self, kind, name, request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        self.wait(0.3)
        answer = client.call_async(request)
        self.until(answer.done)
        return answer.result()

    def until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            assert all(process.poll() is None for process in self.processes), "a node died"
            self.executor.spin_once(timeout_sec=0.005)

    def wait(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)


@contextmanager
def probing(namespace=""):
    context = rclpy.Context()
    context.init()
    probe = Probe(context, namespace)
    yield probe
    for process in probe.processes:
        process.terminate()
    codes = [process.wait(20) for process in probe.processes]
    probe.node.destroy_node()
    context.shutdown()
    assert not any(codes), "SIGTERM must end a node cleanly, and none may have met a bug"


@pytest.fixture
def probe():
    with probing() as probe:
        yield probe


@pytest.fixture
def sim_probe():
    """Where a simulation's topics are."""
    with probing("sim") as probe:
        yield probe


@pytest.fixture
def replay_probe():
    with probing("replay") as probe:
        yield probe


@pytest.fixture(scope="module")
def lasting_probe():
    """For tests that share their nodes, which are slow to start."""
    with probing() as probe:
        yield probe


@pytest.fixture
def probe_apart(monkeypatch):
    """Out of the hearing of a lasting probe's nodes."""
    monkeypatch.setenv("ROS_DOMAIN_ID", str(int(os.environ["ROS_DOMAIN_ID"]) + 1))
    with probing() as probe:
        yield probe
