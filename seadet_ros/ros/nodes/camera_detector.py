"""The cameras' node. It serves the pod's first, and hears compressed images only if no raw ones come."""

from collections import Counter
from dataclasses import replace
from typing import Any

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.drawing import Annotated
from seadet_ros.ros.messages.topics import (
    COMPRESSED_IMAGES,
    RAW_IMAGES,
    camera_of,
    of_camera,
)
from seadet_ros.ros.nodes.wired import WiredNode


class CameraDetectorNode(WiredNode):
    def __init__(self) -> None:
        self._serving = ""
        """The name of the camera whose image this is. The first camera has none."""
        self._dropped: Counter[str] = Counter()
        """How many images each topic had dropped when its last one was served."""
        super().__init__("camera_detector")
        self.get_logger().info(self.stage.describe())

    def corrected(self, name: str, value: Any) -> Any:
        if isinstance(value, Image):
            if camera_of(name):
                self.catch_up(RAW_IMAGES, COMPRESSED_IMAGES)
            self._serving, dropped = camera_of(name), self.listeners[name].dropped
            value = replace(value, follows_drops=dropped > self._dropped[name])
            self._dropped[name] = dropped
        return super().corrected(name, value)

    def carries(self, name: str, value: object) -> bool:
        return not isinstance(value, Annotated) or camera_of(name) == self._serving

    def review(self) -> None:
        # image_transport offers both. One is enough, and a listener makes the driver compress.
        for name in ("", *self.settings.camera_names):
            is_silent = self.is_silent(of_camera(name, RAW_IMAGES))
            self.listeners[of_camera(name, COMPRESSED_IMAGES)].wanted = is_silent
        super().review()
