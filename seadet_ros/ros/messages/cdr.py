"""Messages to and from their bytes, with no ROS. For a long array this is also quicker than rclpy."""

import struct
from collections.abc import Callable
from functools import cache

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import Fields, Message
from seadet_ros.ros.messages.definitions import DEFINITIONS, VIDEO_DEFINITIONS
from seadet_ros.ros.messages.serialiser import compile_serialiser

_CORRUPT = (SerdeError, struct.error, ValueError, AssertionError, IndexError)
_RANGE, _NO_VARIANCE = "sensor_msgs/msg/Range", bytes(4)
"""Before Iron, a Range ended without its variance. Zero means that it is unknown."""


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    ours = {package: DEFINITIONS[package] for package in ("vision_msgs", "marine_sensor_msgs")}
    for package, types in (ours | VIDEO_DEFINITIONS).items():
        for name, fields in types.items():
            store.register(get_types_from_msg(fields, f"{package}/msg/{name}"))
    return store


def deserialise(kind: str, data: bytes) -> Message:
    try:
        return typestore().deserialize_cdr(data, kind)
    except _CORRUPT as error:
        raise InputError("the message is corrupt") from error


def serialise(kind: str, fields: Fields) -> bytes:
    return _serialiser(kind)(fields)


@cache
def _serialiser(kind: str) -> Callable[[Fields], bytes]:
    return compile_serialiser(kind, typestore().fielddefs)


def from_ros1(kind: str, data: bytes) -> bytes:
    """One that does not fit its type becomes empty, and so reads as corrupt."""
    try:
        return bytes(typestore().ros1_to_cdr(data + _NO_VARIANCE * (kind == _RANGE), kind))
    except _CORRUPT:
        return b""


def from_any_ros2(kind: str, data: bytes) -> bytes:
    """In the layout that `deserialise` takes."""
    if kind == _RANGE:
        try:
            deserialise(kind, data)
        except InputError:
            return bytes(data) + _NO_VARIANCE
    return data
