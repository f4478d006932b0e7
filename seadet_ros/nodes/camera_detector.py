"""Raw or compressed frames to boxes."""

import numpy as np

from seadet_ros.camera.boxes import Frame
from seadet_ros.camera.detector import Cue, DetectorSettings
from seadet_ros.camera.drawing import annotate
from seadet_ros.messages.topics import COMPRESSED_FRAMES, RAW_FRAMES
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.pipeline import load_detector


class CameraDetectorNode(StageNode):
    def __init__(self) -> None:
        super().__init__("camera_detector")
        self._detector = load_detector(declare(self, DetectorSettings, self._configure))
        self._detector.boxes_in(np.zeros((64, 64, 3), np.uint8))  # Compiles the model.
        self.advertise("camera/detections", "camera/annotated")
        self.listen(self._detector.frames.add, "/tf", "/tf_static")
        self.listen(self._detector.lenses.add, "camera/camera_info")
        self.listen(self._set_cue, "cue/target")
        self.listen(self._detect, RAW_FRAMES, COMPRESSED_FRAMES)

    def _configure(self, settings: DetectorSettings) -> None:
        self._detector.settings = settings

    def _set_cue(self, cue: Cue) -> None:
        self._detector.cue = cue

    def _detect(self, frame: Frame) -> None:
        boxes = self._detector.detect(frame)
        self.send(boxes)
        if self.outlets["camera/annotated"].get_subscription_count():
            self.send(annotate(frame, boxes))

    def review(self) -> None:
        # image_transport offers both. One is enough, and a listener makes the driver compress.
        self.listeners[COMPRESSED_FRAMES].wanted = bool(self.silent(RAW_FRAMES))
        super().review()

    def problems(self) -> list[str]:
        return self.silent(RAW_FRAMES, COMPRESSED_FRAMES)
