"""rclpy's class for a message type."""

import importlib
from functools import cache
from typing import Any

from seadet_ros.ros.standalone.interfaces import provide_interfaces


@cache
def message_class(type_name: str) -> Any:
    """From `package/Name` or `package/msg/Name`."""
    package, *_, name = type_name.split("/")
    provide_interfaces(package)
    return getattr(importlib.import_module(f"{package}.msg"), name)
