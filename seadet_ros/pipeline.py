"""The stages that the nodes run, wired in one process with no ROS."""

from collections.abc import Callable, Iterator
from copy import copy

from seadet_ros.camera.boxes import Frame
from seadet_ros.camera.detector import CameraDetector, DetectorSettings
from seadet_ros.camera.lens import StampedLens
from seadet_ros.camera.networks import Network, OwnNetwork, UltralyticsNetwork
from seadet_ros.cueing.cueing import Cueing, CueingInput, CueingSettings
from seadet_ros.frames import SECOND_NS, Motion, Transform
from seadet_ros.inference import Model
from seadet_ros.parameters import Parameters
from seadet_ros.radar.classifier import ClassifierSettings, RadarClassifier
from seadet_ros.radar.encoder import ClutterEncoder, EncoderSettings
from seadet_ros.radar.pulses import PulseBlock


def load_encoder(settings: EncoderSettings) -> ClutterEncoder:
    return ClutterEncoder(settings, Model(settings.radar_model, "radar").card["encoding"])


def load_classifier(settings: ClassifierSettings) -> RadarClassifier:
    model = Model(settings.radar_model, "radar", settings.radar_threads)
    return RadarClassifier(settings, model.card, model.run)


def load_detector(
    settings: DetectorSettings, say: Callable[[str], None] = lambda _: None
) -> CameraDetector:
    """`say` is told which device the model took."""
    model = Model(settings.camera_model, "camera", settings.camera_threads, settings.camera_device)
    twin = None
    if settings.all_views(model.card.get("whole_px")) and model.threads > 1:
        model.threads //= 2
        twin = _network(copy(model))
    detector = CameraDetector(settings, _network(model), twin)
    say(f"{settings.camera_model} runs on {model.runtime.device}")
    return detector


def _network(model: Model) -> Network:
    run, card = model.run, model.card
    if foreign := card.get("ultralytics"):
        names, whole_px = card["classes"], card["whole_px"]
        return UltralyticsNetwork(run, names, whole_px, model.shape, model.dtype, **foreign)
    return OwnNetwork(run, card["classes"], card["strides"], card.get("whole_px"))


class Pipeline:
    def __init__(self, parameters: Parameters) -> None:
        self.encoder = load_encoder(parameters.of(EncoderSettings))
        self.classifier = load_classifier(parameters.of(ClassifierSettings))
        self.detector = load_detector(parameters.of(DetectorSettings))
        self.cueing = Cueing(parameters.of(CueingSettings))
        self._decided_ns = 0

    def detect(self, reading: object) -> Iterator[object]:
        """What the detectors find in a sensor's reading."""
        match reading:
            case PulseBlock():
                for tiles in self.encoder.encode(reading):
                    verdict = self.classifier.classify(tiles)
                    yield verdict.peaks
                    yield verdict.plots
            case Frame():
                yield self.detector.detect(reading)
            case Transform():
                self.detector.frames.add(reading)
                if reading.static:
                    self.encoder.motion.mounting.add(reading)
            case Motion():
                self.encoder.motion.add(reading)
            case StampedLens():
                self.detector.lenses.add(reading)

    def feed(self, reading: object) -> Iterator[object]:
        """The same, with cueing told of both the reading and what was found."""
        for found in self.detect(reading):
            yield found
            if isinstance(found, CueingInput):
                self.cueing.add(found)
        if isinstance(reading, CueingInput):
            self.cueing.add(reading)

    def decide(self, now_ns: int) -> Iterator[object]:
        """Tracks and a pod command, if they are due."""
        if (
            abs(now_ns - self._decided_ns)
            >= 0.99 * SECOND_NS / self.cueing.settings.command_rate_hz
        ):
            self._decided_ns = now_ns
            command, self.detector.cue, tracks = self.cueing.decide(now_ns)
            yield from filter(None, (tracks, command))
