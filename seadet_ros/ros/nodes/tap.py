"""Copies messages from the running system into a trial's bag."""

import time
from functools import partial

from rclpy.node import Node

from seadet_ros.ros.messages.cdr import deserialise, serialise
from seadet_ros.ros.messages.images import CompressedImage, read_image, write_compressed
from seadet_ros.ros.messages.topics import (
    COMPRESSED_IMAGES,
    NMEA_SHIP,
    PER_CAMERA,
    PREVIEWS,
    RAW_IMAGES,
    SENSORS,
    SWING,
    TOPICS,
    TRUTH,
    of_camera,
    usual_name,
)
from seadet_ros.ros.nodes.base import BaseNode
from seadet_ros.ros.nodes.listening import Listener
from seadet_ros.trials.output_bag import OUTPUTS, OutputBag

_LEAST_DEPTH = 40
"""Two seconds of a camera's images, which may wait while a report is written."""


def input_topics(camera_names: tuple[str, ...]) -> list[str]:
    """With those of the NMEA bridge, whose own inputs are no topics."""
    further = [
        of_camera(name, topic) for name in camera_names for topic in PER_CAMERA if topic in SENSORS
    ]
    return [*SENSORS, *further, *NMEA_SHIP, SWING, *TRUTH]


class Tap:
    """Its node is in no executor. Messages wait in DDS, as bytes, until `drain` is called."""

    def __init__(self, owner: BaseNode, inputs: list[str]) -> None:
        self._owner, self._node = owner, Node("bag_recorder", start_parameter_services=False)
        self._heard: list[tuple[int, str, bytes]] = []
        self._written_ns = 0
        self.listeners = {
            name: Listener(
                self._node,
                name,
                partial(self._hear, name),
                raw=True,
                depth=max(TOPICS[name].depth, _LEAST_DEPTH),
            )
            for name in dict.fromkeys([*OUTPUTS, *inputs])
            if name != PREVIEWS
        }

    def review(self) -> None:
        """A camera's compressed images are wanted only where it gives no raw ones."""
        for name, listener in self.listeners.items():
            if usual_name(name) == COMPRESSED_IMAGES:
                raw = self.listeners[name.removesuffix("/compressed")]
                listener.wanted = not self._node.count_publishers(raw.topic)
            listener.review()

    def drain(self, bag: OutputBag) -> None:
        """In the order of their arrival."""
        for listener in self.listeners.values():
            listener.drain()
        heard, self._heard = sorted(self._heard, key=lambda each: each[0]), []
        is_wall_time, now_ns = not self._owner.get_clock().ros_time_is_active, self._owner.now_ns()
        for came_ns, name, data in heard:
            self._written_ns = max(self._written_ns, came_ns if is_wall_time else now_ns)
            with self._owner.surviving(name):
                if usual_name(name) == RAW_IMAGES:
                    name, data = f"{name}/compressed", _as_jpeg(data)
                if bag.is_due(name, came_ns):
                    bag.copy(self._written_ns, name, data)

    def _hear(self, name: str, data: bytes) -> None:
        self._heard.append((time.time_ns() - self.listeners[name].waited_ns, name, data))


def _as_jpeg(data: bytes) -> bytes:
    (image,) = read_image(deserialise(TOPICS[RAW_IMAGES].type, data))
    (fields,) = write_compressed(CompressedImage.of(image))
    return serialise(TOPICS[COMPRESSED_IMAGES].type, fields)
