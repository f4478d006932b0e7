"""The camera's stage: one model for any number of cameras, each with a stream of its own."""

from collections.abc import Iterator
from dataclasses import dataclass

from seadet_ros.camera.boxes import Boxes, Image
from seadet_ros.camera.detector import CameraDetector, Cue, DetectorSettings
from seadet_ros.camera.drawing import Annotated
from seadet_ros.camera.lens import LensHistory, PictureSize, StampedLens
from seadet_ros.camera.previews import PortraitMaker, Preview
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS, Transform
from seadet_ros.settings.declaring import Settings, group, setting
from seadet_ros.stage import Stage

MOST_CAMERAS = 32
_PREVIEW_NS = 9 * SECOND_NS // 100
"""The least time between a camera's previews."""


def camera_names() -> tuple[str, ...]:
    return setting(
        (),
        "Further cameras, each with its topics under cameras/NAME. A launch fills it in from remap.",
    )


@dataclass(frozen=True)
class CameraStageSettings(Settings):
    detector: DetectorSettings = group(DetectorSettings)
    camera_names: tuple[str, ...] = camera_names()


class CameraStage(Stage):
    """Cameras are told apart by the frame ids of their images."""

    def __init__(self, detector: CameraDetector) -> None:
        self._first = detector
        self._detectors: dict[str, CameraDetector] = {}
        self._sizes: dict[str, PictureSize] = {}
        self._lenses: dict[str, LensHistory] = {}
        self._previewed_ns: dict[str, int] = {}
        self._portraits = PortraitMaker()

    def describe(self) -> str:
        return self._first.describe()

    def process(
        self, value: Image | Boxes | Transform | StampedLens | Cue, now_ns: int
    ) -> Iterator[object]:
        match value:
            case Image():
                detector = self._detector(value.frame_id)
                yield from self._size_of(value)
                found = detector.detect(value)
                yield found
                yield Annotated(value, found)
                self._portraits.keep(value, found)
                yield from self._preview_of(value)
            case Boxes():
                yield from self._portraits.portraits(value)
            case StampedLens():
                if value.frame_id in self._lenses or len(self._lenses) < MOST_CAMERAS:
                    self._lenses.setdefault(value.frame_id, LensHistory()).add(value)
            case Transform():
                self._first.transforms.add(value)
            case Cue():
                self._first.cue = value

    def configure(self, settings: CameraStageSettings) -> None:
        for detector in (self._first, *self._detectors.values()):
            detector.configure(settings.detector)

    def facts(self) -> dict[str, object]:
        return {"model": self.describe()}

    def _detector(self, frame: str) -> CameraDetector:
        first, detectors = self._first, self._detectors
        if frame not in detectors:
            if len(detectors) >= MOST_CAMERAS:
                raise InputError(f"images come in more than {MOST_CAMERAS} frames")
            detectors[frame] = first.another() if detectors else first
        detector = detectors[frame]
        # Some drivers give camera_info another frame than its images.
        spare = next(iter(self._lenses.values()), None) if len(detectors) == 1 else None
        detector.lenses = self._lenses.get(frame) or spare or LensHistory()
        detector.transforms, detector.cue = first.transforms, first.cue
        return detector

    def _preview_of(self, image: Image) -> Iterator[Preview]:
        last_ns = self._previewed_ns.get(image.frame_id)
        if last_ns is None or abs(image.stamp_ns - last_ns) >= _PREVIEW_NS:
            self._previewed_ns[image.frame_id] = image.stamp_ns
            yield Preview.of(image)

    def _size_of(self, image: Image) -> Iterator[PictureSize]:
        """Reports the image's size once a second, and whenever it changes."""
        size = PictureSize(image.stamp_ns, image.frame_id, *image.pixels.shape[1::-1])
        last = self._sizes.get(image.frame_id)
        if not last or size[2:] != last[2:] or abs(size.stamp_ns - last.stamp_ns) >= SECOND_NS:
            self._sizes[image.frame_id] = size
            yield size
