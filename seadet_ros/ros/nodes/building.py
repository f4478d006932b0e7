"""rclpy messages, from type names and nested dictionaries."""

import importlib
from functools import cache
from typing import Any

import numpy as np

from seadet_ros.ros.messages.common import Fields, Message
from seadet_ros.ros.standalone.interfaces import provide_interfaces

_PACKED = {"sequence<uint8>": np.uint8, "sequence<float>": np.float32}


@cache
def message_class(type_name: str) -> Any:
    """From `package/Name` or `package/msg/Name`."""
    package, *_, name = type_name.split("/")
    provide_interfaces(package)
    return getattr(importlib.import_module(f"{package}.msg"), name)


def build(type_name: str, fields: Fields) -> Message:
    return _fill(message_class(type_name)(), fields)


def _fill(message: Message, fields: Fields) -> Message:
    kinds = message.get_fields_and_field_types()
    for name, value in fields.items():
        kind = kinds[name]
        if isinstance(value, dict):
            _fill(getattr(message, name), value)
        elif kind in _PACKED:  # Assigning would copy it a value at a time.
            getattr(message, name).frombytes(
                np.ascontiguousarray(value, _PACKED[kind]).data.cast("B")
            )
        elif "/" in kind:
            item = kind.removeprefix("sequence<").removesuffix(">")
            setattr(message, name, [build(item, each) for each in value])
        elif isinstance(value, np.ndarray):
            setattr(message, name, value.tolist() if kind.startswith("sequence") else value)
        else:
            setattr(message, name, float(value) if kind in ("float", "double") else value)
    return message
