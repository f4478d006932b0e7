"""Records a few seconds of every topic that could be an input. It publishes nothing."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import rclpy
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.nmea.bridge import Address, ArpaBridge, NmeaSettings
from seadet_ros.nmea.links import Link
from seadet_ros.recordings.bags import BagWriter
from seadet_ros.ros.messages.cdr import deserialise
from seadet_ros.ros.messages.images import is_picture
from seadet_ros.ros.messages.topics import (
    AIS,
    COMPRESSED_IMAGES,
    PLOTS,
    RAW_IMAGES,
    SENSORS,
    TOPICS,
)
from seadet_ros.ros.nodes.building import message_class
from seadet_ros.ros.nodes.executor import Executor

_KINDS = {TOPICS[name].type for name in (*SENSORS, PLOTS) if name != AIS}
_OURS = tuple(f"/{name}" for name in TOPICS if name not in (*SENSORS, PLOTS))
_PICTURE_EVERY_NS = SECOND_NS // 6
_DISCOVERY_S = 1.0


class Sampler(Node):
    def __init__(self, bag: BagWriter, use_sim_time: bool) -> None:
        clock = rclpy.Parameter("use_sim_time", value=use_sim_time)
        super().__init__(
            "seadet_doctor",
            parameter_overrides=[clock],
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._bag = bag
        self.heard: Counter[str] = Counter()
        self.kept: Counter[str] = Counter()
        """By topic. Only a few pictures a second are kept."""
        self._due_ns: dict[str, int] = {}
        self._topics: set[str] = set()
        self.sentences: int | None = None
        """How many came on the NMEA link, if it listened there."""

    @property
    def uses_sim_time(self) -> bool:
        return bool(self.get_parameter("use_sim_time").value)

    def listen(self, seconds: float, follows_clock: bool, nmea: NmeaSettings | None) -> None:
        """With `follows_clock` it takes up sim time, if anything publishes /clock."""
        executor = Executor(self)
        self._spin(executor, _DISCOVERY_S)
        if follows_clock and self.count_publishers("/clock"):
            self.set_parameters([rclpy.Parameter("use_sim_time", value=True)])
        with ExitStack() as stack:
            if nmea and nmea.nmea_input and "nmea_bridge" not in self.get_node_names():
                bridge, self.sentences = ArpaBridge(nmea), 0
                for address in set(map(Address.of, nmea.nmea_input)):
                    stack.enter_context(closing(self._open_link(bridge, address)))
            ends_at = time.monotonic() + seconds
            while time.monotonic() < ends_at:
                self._subscribe()
                self._spin(executor, min(0.5, ends_at - time.monotonic()))

    def _open_link(self, bridge: ArpaBridge, address: Address) -> Link:
        """What the bridge would make of the sentences is kept."""

        def read() -> None:
            now_ns = self.get_clock().now().nanoseconds
            for _ in range(link.heard.qsize()):
                self.sentences = (self.sentences or 0) + 1
                with suppress(InputError):
                    for value in (
                        *bridge.hear(link.heard.get(), address, now_ns),
                        *bridge.tick(now_ns),
                    ):
                        self._bag.write(now_ns, value)

        link = Link(address, True, self.create_guard_condition(read).trigger)
        return link

    @staticmethod
    def _spin(executor: Executor, seconds: float) -> None:
        ends_at = time.monotonic() + seconds
        while (left_s := ends_at - time.monotonic()) > 0:
            executor.spin_once(timeout_sec=left_s)

    def _subscribe(self) -> None:
        graph = dict(self.get_topic_names_and_types())
        for topic, (kind, *_) in graph.items():
            # A listener would make the driver compress the pictures that it also sends raw.
            is_second = topic.endswith("/compressed") and topic.rpartition("/")[0] in graph
            is_second = is_second and bool(self.count_publishers(topic.rpartition("/")[0]))
            if (
                not (kind in _KINDS or topic.endswith(f"/{AIS}"))
                or topic in self._topics
                or topic.endswith(_OURS)
                or is_second
            ):
                continue
            offers = [each.qos_profile for each in self.get_publishers_info_by_topic(topic)]
            if not offers:
                continue
            quality = QoSProfile(depth=3 if kind == TOPICS[COMPRESSED_IMAGES].type else 100)
            if any(each.reliability == ReliabilityPolicy.BEST_EFFORT for each in offers):
                quality.reliability = ReliabilityPolicy.BEST_EFFORT
            if all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offers):
                quality.durability = DurabilityPolicy.TRANSIENT_LOCAL
            self._topics.add(topic)
            keep = partial(self._keep, topic, kind)
            self.create_subscription(message_class(kind), topic, keep, quality, raw=True)

    def _keep(self, topic: str, kind: str, data: bytes) -> None:
        now_ns = self.get_clock().now().nanoseconds
        if not self.heard[topic] and _is_picture(kind, data):
            self._due_ns[topic] = 0
        self.heard[topic] += 1
        if now_ns >= self._due_ns.get(topic, 0):
            if topic in self._due_ns:
                self._due_ns[topic] = now_ns + _PICTURE_EVERY_NS
            self.kept[topic] += 1
            self._bag.copy(now_ns, topic, kind, data)


@contextmanager
def sampling(bag: BagWriter, use_sim_time: bool) -> Iterator[Sampler]:
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield (sampler := Sampler(bag, use_sim_time))
        sampler.destroy_node()
    finally:
        rclpy.shutdown()


def _is_picture(kind: str, data: bytes) -> bool:
    with suppress(InputError):
        return kind == TOPICS[RAW_IMAGES].type and is_picture(deserialise(kind, data))
    return False
