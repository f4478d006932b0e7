"""Messages from their bytes, with no ROS. For a long array this is also quicker than rclpy."""

import struct
from functools import cache

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import Message
from seadet_ros.ros.messages.definitions import DEFINITIONS


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for package in ("vision_msgs", "marine_sensor_msgs"):
        for name, fields in DEFINITIONS[package].items():
            store.register(get_types_from_msg(fields, f"{package}/msg/{name}"))
    return store


def deserialise(kind: str, data: bytes) -> Message:
    try:
        return typestore().deserialize_cdr(data, kind)
    except (SerdeError, struct.error, ValueError, AssertionError, IndexError) as error:
        raise InputError("the message is corrupt") from error
