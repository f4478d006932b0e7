"""Bags, read and written with no ROS."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import groupby, islice
from pathlib import Path
from statistics import median_low
from typing import Any

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from seadet_ros.camera.boxes import Image
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.discovery import discover
from seadet_ros.recordings.storage import Storage, open_storage
from seadet_ros.ros.messages.cdr import deserialise, serialise, typestore
from seadet_ros.ros.messages.common import Message, stamp_of
from seadet_ros.ros.messages.images import CompressedImage
from seadet_ros.ros.messages.reading import Reader
from seadet_ros.ros.messages.topics import (
    AIM,
    COMPRESSED_IMAGES,
    COVERAGE,
    NMEA_SHIP,
    PLOTS,
    PULSES,
    RAW_IMAGES,
    SECTORS,
    SENSORS,
    SWING,
    TOPICS,
    TRUTH,
    Topic,
    camera_of,
    routed,
)
from seadet_ros.ros.standalone import message_filters

_RECORDED = (
    SENSORS | TRUTH | {name: TOPICS[name] for name in (PLOTS, COVERAGE, SWING, *NMEA_SHIP, *AIM)}
)
_WRITTEN = {name: topic for name, topic in _RECORDED.items() if name not in NMEA_SHIP}
"""A fix or an attitude is written once, as gps/fix or imu."""
_STAMPED = (
    "odom",
    "/tf",
    "imu",
    "gps/fix",
    "radar/beam",
    SECTORS,
    PLOTS,
    RAW_IMAGES,
    COMPRESSED_IMAGES,
)
_CLOCK_SAMPLES = 9
"""This many of a topic's first messages decide its clock, so that one bad stamp cannot."""
_LONGEST_DELAY_NS = 2 * SECOND_NS
_CARRIER_KEY = "seadet_carrier_hz"


class Bag:
    """The sensor topics and ground truth of an open bag.

    Outputs recorded in it are passed over: all but radar's detections where it has no other radar,
    and the pod's commands where those are asked for.
    """

    def __init__(
        self, storage: Storage, told: Mapping[str, str], with_commands: bool, needs_sensor: bool
    ) -> None:
        self._storage, self.notes = storage, storage.notes
        wanted = [name for name in _RECORDED if with_commands or name not in AIM]
        wanted += [name for name in told if camera_of(name)]
        self.names = discover(storage.types, wanted, told, self._peek, self.notes, needs_sensor)
        """The bag's own name for each of our topics that it has."""
        self.topics, self.types = set(self.names), storage.types
        self.notes += [
            f"it has no {told[name]}" for name in SENSORS if name in told.keys() - self.topics
        ]
        self.radar = (
            "iq" if PULSES[0] in self.topics else "scan" if SECTORS in self.topics else "none"
        )
        self._clock_topic, self.offset_ns = self._choose_clock()
        """How far the playback clock runs ahead of the recorder's."""
        self.start_ns, self.duration_ns = storage.start_ns + self.offset_ns, storage.duration_ns
        carrier_hz = storage.custom.get(_CARRIER_KEY)
        self.parameters: dict[str, Any] = {"open_loop": True}
        """Settings that the recording itself implies."""
        if carrier_hz:
            self.parameters["carrier_hz"] = carrier_hz
        if any("image_rect" in topic for topic in self.names.values()):
            self.parameters["rectified"] = True
        self._reader = Reader(message_filters, PULSES)

    def __iter__(self) -> Iterator[tuple[int, str, bytes]]:
        """When each message was recorded, its topic's standard name, and its bytes."""
        ours = {topic: name for name, topic in self.names.items()}
        offset_ns, now_ns = self.offset_ns, 0
        for topic, time_ns, data in self._storage.read(ours):
            if ours[topic] == self._clock_topic:  # A simulation may have run slower than real time.
                lead_ns = self._lead_ns(self._clock_topic, time_ns, data)
                if lead_ns is not None and abs(lead_ns - offset_ns) <= _LONGEST_DELAY_NS:
                    offset_ns = lead_ns
            now_ns = max(now_ns, time_ns + offset_ns) if self._clock_topic else time_ns
            yield now_ns, ours[topic], data

    def steps(
        self, skipped: Counter[str], on_progress: OnProgress
    ) -> Iterator[tuple[int, Iterator[Any]]]:
        """Each time at which something was recorded, with those readings."""

        def readings(messages: Iterator[tuple[int, str, bytes]]) -> Iterator[Any]:
            for _, name, data in messages:
                try:
                    yield from self.decode(name, data)
                except InputError as error:
                    skipped[f"{name}: {error}"] += 1

        for time_ns, messages in groupby(self, key=lambda message: message[0]):
            yield time_ns, readings(messages)
            on_progress(time_ns - self.start_ns, self.duration_ns)

    def decode(self, name: str, data: bytes) -> list[Any]:
        return list(self._reader.decode(name, data))

    def _peek(self, topic: str, count: int) -> Iterator[Message]:
        for *_, data in islice(self._storage.read([topic]), count):
            with suppress(InputError):
                yield deserialise(self._storage.types[topic], data)

    def _lead_ns(self, name: str, time_ns: int, data: bytes) -> int | None:
        """How far a message's stamp is ahead of the time that it was recorded. None if it has none."""
        with suppress(InputError, IndexError):
            message = deserialise(TOPICS[name].type, data)
            if stamp_ns := stamp_of(message.transforms[0] if name == "/tf" else message):
                return stamp_ns - time_ns
        return None

    def _choose_clock(self) -> tuple[str, int]:
        """The topic whose stamps give the time, and their lead over the recorder's clock.

        The topic is empty if any sensor agrees with the recorder's clock. In a recorded simulation,
        none does.
        """
        leads_ns = {}
        for name in (each for each in _STAMPED if each in self.topics):
            first = islice(self._storage.read([self.names[name]]), _CLOCK_SAMPLES)
            known = [n for _, at, data in first if (n := self._lead_ns(name, at, data)) is not None]
            if known:
                leads_ns[name] = median_low(known)
                if abs(leads_ns[name]) <= _LONGEST_DELAY_NS:
                    return "", 0
        return next(iter(leads_ns.items()), ("", 0))


@contextmanager
def open_bag(
    path: Path,
    told: Mapping[str, str] | None = None,
    with_commands: bool = False,
    needs_sensor: bool = True,
) -> Iterator[Bag]:
    """`told` gives the bag's name for some of our topics."""
    with open_storage(path) as storage:
        try:
            bag = Bag(storage, told or {}, with_commands, needs_sensor)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        yield bag


class BagWriter:
    """Camera frames are stored as JPEG."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Connection] = {}

    def write(self, time_ns: int, reading: object) -> None:
        if isinstance(reading, Image):
            reading = CompressedImage.of(reading)
        for name, topic in _WRITTEN.items():
            for fields in topic.messages(reading):
                self.add(time_ns, routed(name, reading), topic, serialise(topic.type, fields))

    def copy(self, time_ns: int, name: str, kind: str, data: bytes) -> None:
        """A message as it came, on any topic."""
        self.add(time_ns, name, Topic(kind), data)

    def add(self, time_ns: int, name: str, topic: Topic, data: bytes) -> None:
        self._writer.write(self._connection(name, topic), time_ns, data)

    def flush(self) -> None:
        """What has been written so far can then be read, even if the bag is never closed."""
        storage: Any = self._writer.storage
        if storage.chunk.msgs:
            storage.close_chunk()
            storage.bio.flush()

    def _connection(self, name: str, topic: Topic) -> Connection:
        if name not in self._connections:
            never = QosTime(0, 0)
            durability = QosDurability.TRANSIENT_LOCAL if topic.latched else QosDurability.VOLATILE
            qos = Qos(
                QosHistory.KEEP_LAST, topic.depth, QosReliability.RELIABLE, durability,
                never, never, QosLiveliness.AUTOMATIC, never, False,
            )  # fmt: skip
            self._connections[name] = self._writer.add_connection(
                "/" + name.lstrip("/"),
                topic.type,
                typestore=typestore(),
                offered_qos_profiles=[qos],
            )
        return self._connections[name]


@contextmanager
def create_bag(path: Path, carrier_hz: float | None = None, **custom: str) -> Iterator[BagWriter]:
    """MCAP's own compression is used, since a scanning radar's video is nearly all zeros."""
    writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    for key, value in (custom | ({_CARRIER_KEY: repr(carrier_hz)} if carrier_hz else {})).items():
        writer.set_custom_data(key, value)
    with writer:
        yield BagWriter(writer)
