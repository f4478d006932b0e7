"""The camera's node, which hears compressed images only while there are no raw ones."""

from seadet_ros.ros.messages.topics import COMPRESSED_IMAGES, RAW_IMAGES
from seadet_ros.ros.nodes.wired import WiredNode


class CameraDetectorNode(WiredNode):
    def __init__(self) -> None:
        super().__init__("camera_detector")
        self.get_logger().info(self.stage.describe())

    def review(self) -> None:
        # image_transport offers both. One is enough, and a listener makes the driver compress.
        self.listeners[COMPRESSED_IMAGES].wanted = self.is_silent(RAW_IMAGES)
        super().review()
