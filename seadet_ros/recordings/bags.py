"""rosbag2 files, read and written with no ROS."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import (
    Connection,
    Nodetype,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import Reader, ReaderError, StoragePlugin, Writer
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from seadet_ros.camera.boxes import Frame
from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS
from seadet_ros.messages.common import Fields, Message, stamp_of
from seadet_ros.messages.definitions import DEFINITIONS
from seadet_ros.messages.images import CompressedFrame
from seadet_ros.messages.pairing import Pairing
from seadet_ros.messages.radar import read_block
from seadet_ros.messages.topics import (
    COMPRESSED_FRAMES,
    PULSES,
    RAW_FRAMES,
    SENSORS,
    TOPICS,
    TRUTH,
    Topic,
)
from seadet_ros.standalone import message_filters

COMMANDS = "pod/command"
_RECORDED = SENSORS | TRUTH | {COMMANDS: TOPICS[COMMANDS]}
_STAMPED = ("odom", "radar/beam", RAW_FRAMES, COMPRESSED_FRAMES)
_LONGEST_DELAY_NS = 2 * SECOND_NS
_CARRIER_KEY = "seadet_carrier_hz"


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in DEFINITIONS["vision_msgs"].items():
        store.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))
    return store


class Bag:
    """The sensor topics and ground truth of an open bag.

    Outputs recorded in it are passed over, but for the pod's commands where those are asked for.
    """

    def __init__(self, reader: Reader, with_commands: bool) -> None:
        self._reader = reader
        self._names = {
            connection.id: name
            for name, topic in _RECORDED.items()
            if with_commands or name != COMMANDS
            for connection in _connections(reader, name, topic)
        }
        if RAW_FRAMES in self.topics:
            self._names = {
                id_: name for id_, name in self._names.items() if name != COMPRESSED_FRAMES
            }
        if not (set(PULSES) <= self.topics or {RAW_FRAMES, COMPRESSED_FRAMES} & self.topics):
            raise InputError(
                f"{reader.path} has no messages on radar/iq with radar/beam, nor on {RAW_FRAMES}"
            )
        self._offset_ns = self._clock_offset_ns()
        self.start_ns, self.duration_ns = reader.start_time + self._offset_ns, reader.duration
        carrier_hz = (reader.storage.metadata.custom or {}).get(_CARRIER_KEY)
        self.parameters = {"carrier_hz": carrier_hz} if carrier_hz else {}
        """Settings that the recording itself implies."""
        self._pairing = Pairing(message_filters)

    @property
    def topics(self) -> set[str]:
        return set(self._names.values())

    def __iter__(self) -> Iterator[tuple[int, str, bytes]]:
        """When each message was recorded, its topic's standard name, and its bytes."""
        wanted = [each for each in self._reader.connections if each.id in self._names]
        for connection, time_ns, data in self._reader.messages(wanted):
            yield time_ns + self._offset_ns, self._names[connection.id], data

    def _clock_offset_ns(self) -> int:
        """From the recorder's clock to the sensors', where they differ, as in a recorded simulation."""
        name = next(name for name in _STAMPED if name in self.topics)
        wanted = [each for each in self._reader.connections if self._names.get(each.id) == name]
        for _, time_ns, data in self._reader.messages(wanted):
            with suppress(InputError):
                offset_ns = stamp_of(_deserialise(name, data)) - time_ns
                return offset_ns if abs(offset_ns) > _LONGEST_DELAY_NS else 0
        return 0

    def decode(self, name: str, data: bytes) -> list[Any]:
        message = _deserialise(name, data)
        if name not in PULSES:
            return list(_RECORDED[name].read(message))
        pairs = self._pairing.add(PULSES.index(name), message)
        return [block for pair in pairs for block in read_block(*pair)]


def _deserialise(name: str, data: bytes) -> Message:
    try:
        return typestore().deserialize_cdr(data, _RECORDED[name].type)
    except (SerdeError, struct.error, ValueError, AssertionError, IndexError) as error:
        raise InputError("the message is corrupt") from error


@contextmanager
def open_bag(path: Path, with_commands: bool = False) -> Iterator[Bag]:
    path.stat()
    if path.is_dir() and not (path / "metadata.yaml").exists():
        raise InputError(f"{path} is not a bag: it has no metadata.yaml")
    try:
        with Reader(path) as reader:
            yield Bag(reader, with_commands)
    except ReaderError as error:
        raise InputError(f"{path} cannot be read as a bag: {str(error).splitlines()[0]}") from error


def _connections(reader: Reader, name: str, topic: Topic) -> list[Connection]:
    """Those of that topic, in the root namespace or else in just one other."""
    ending = "/" + name.lstrip("/")
    found = [
        c
        for c in reader.connections
        if c.msgcount and c.msgtype == topic.type and c.topic.endswith(ending)
    ]
    found = [each for each in found if each.topic == ending] or found
    if len(names := sorted({each.topic for each in found})) > 1:
        raise InputError(f"{reader.path} has more than one {name}: {', '.join(names)}")
    return found


class BagWriter:
    """Camera frames are stored as JPEG."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Connection] = {}

    def write(self, time_ns: int, reading: object) -> None:
        if isinstance(reading, Frame):
            reading = CompressedFrame.of(reading)
        for name, topic in _RECORDED.items():
            for fields in topic.write(reading) if topic.carries is type(reading) else []:
                data = typestore().serialize_cdr(build_message(topic.type, fields), topic.type)
                self._writer.write(self._connection(name, topic), time_ns, data)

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
def create_bag(path: Path, carrier_hz: float | None = None) -> Iterator[BagWriter]:
    writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
    if carrier_hz:
        writer.set_custom_data(_CARRIER_KEY, repr(carrier_hz))
    with writer:
        yield BagWriter(writer)


def build_message(type_name: str, fields: Fields) -> Any:
    """A rosbags message, zero in all that `fields` leaves out."""
    store = typestore()
    values = {name: _field(kind, fields.get(name)) for name, kind in store.fielddefs[type_name][1]}
    return store.types[type_name](**values)


def _field(kind: Any, value: Any) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return build_message(detail, value or {})
    if node == Nodetype.BASE:
        return value if value is not None else "" if detail[0] == "string" else 0
    item, length = detail
    if item[0] == Nodetype.NAME or item[1][0] == "string":
        return [_field(item, each) for each in value or []]
    return np.zeros(length, item[1][0]) if value is None else np.asarray(value, item[1][0])
