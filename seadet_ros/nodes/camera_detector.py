"""Raw or compressed frames to boxes."""

from seadet_ros.camera.boxes import Frame
from seadet_ros.camera.detector import CameraDetector, Cue, DetectorSettings
from seadet_ros.camera.drawing import annotate
from seadet_ros.messages.topics import COMPRESSED_FRAMES, RAW_FRAMES
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.pipeline import load_detector


class CameraDetectorNode(StageNode):
    def __init__(self) -> None:
        super().__init__("camera_detector")
        settings = declare(self, DetectorSettings, lambda new: self._detector.configure(new))
        self._detector: CameraDetector = load_detector(settings, self._say_device)
        self.advertise("camera/detections", "camera/annotated")
        self.listen(self._detector.frames.add, "/tf", "/tf_static")
        self.listen(self._detector.lenses.add, "camera/camera_info")
        self.listen(self._set_cue, "cue/target")
        self.listen(self._detect, RAW_FRAMES, COMPRESSED_FRAMES)

    def _say_device(self, line: str) -> None:
        self._device = line
        self.get_logger().info(line)

    def _set_cue(self, cue: Cue) -> None:
        self._detector.cue = cue

    def _detect(self, frame: Frame) -> None:
        self.catch_up("/tf", "camera/camera_info", "cue/target")
        boxes = self._detector.detect(frame)
        self.send(boxes)
        if self.outlets["camera/annotated"].get_subscription_count():
            self.send(annotate(frame, boxes))

    def facts(self) -> dict[str, object]:
        return {"model": self._device}

    def review(self) -> None:
        # image_transport offers both. One is enough, and a listener makes the driver compress.
        self.listeners[COMPRESSED_FRAMES].wanted = bool(self.silent(RAW_FRAMES))
        super().review()

    def problems(self) -> list[str]:
        return self.silent(RAW_FRAMES, COMPRESSED_FRAMES)
