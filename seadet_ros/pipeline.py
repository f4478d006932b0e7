"""The stages that the nodes run, wired in one process with no ROS."""

from collections.abc import Callable, Iterator
from copy import copy

from seadet_ros.camera.boxes import Frame
from seadet_ros.camera.detector import CameraDetector, DetectorSettings
from seadet_ros.camera.lens import StampedLens
from seadet_ros.camera.networks import Network, OwnNetwork, UltralyticsNetwork
from seadet_ros.cueing.cueing import Cueing, CueingInput, CueingSettings
from seadet_ros.cueing.navigation import Navigation, NavigationInput
from seadet_ros.frames import SECOND_NS, Motion, Pose, Transform
from seadet_ros.inference import Model
from seadet_ros.parameters import Parameters, ScanNodeSettings
from seadet_ros.radar.classifier import ClassifierSettings, RadarClassifier
from seadet_ros.radar.encoder import ClutterEncoder, EncoderSettings
from seadet_ros.radar.plots import Plots
from seadet_ros.radar.pulses import PulseBlock
from seadet_ros.radar.scanning import ScanDetector
from seadet_ros.radar.sweep import Sector


def load_encoder(settings: EncoderSettings) -> ClutterEncoder:
    return ClutterEncoder(settings, Model(settings.radar_model, "radar").card["encoding"])


def load_classifier(settings: ClassifierSettings) -> RadarClassifier:
    model = Model(settings.radar_model, "radar", settings.radar_threads)
    return RadarClassifier(settings, model.card, model.run)


def load_detector(
    settings: DetectorSettings, say: Callable[[str], None] | None = None
) -> CameraDetector:
    """With `say`, the model is compiled now, and `say` is told which device it took."""
    how = (settings.camera_threads, settings.camera_device, settings.camera_int8)
    model = Model(settings.camera_model, "camera", *how)
    twin = None
    if settings.all_views(model.card.get("whole_px")) and model.threads > 1:
        model.threads //= 2
        twin = _network(copy(model))
    detector = CameraDetector(settings, _network(model), twin, model.card.get("confidence"))
    if say:
        say(f"{settings.camera_model} runs on {model.runtime.device}")
    return detector


def _network(model: Model) -> Network:
    run, card = model.run, model.card
    if foreign := card.get("ultralytics"):
        names, whole_px = card["classes"], card["whole_px"]
        return UltralyticsNetwork(run, names, whole_px, model.shape, model.dtype, **foreign)
    return OwnNetwork(run, card["classes"], card["strides"], card.get("whole_px"))


class Scanner(ScanDetector):
    """With the boat's navigation. A radar that has no pose at all is taken to lie still."""

    def __init__(self, settings: ScanNodeSettings) -> None:
        super().__init__(settings, self._pose)
        self.navigation, self.unplaced = Navigation(settings), False

    def _pose(self, frame: str, stamp_ns: int) -> Pose:
        navigation = self.navigation
        self.unplaced = not navigation.frames.joined(navigation.settings.fixed_frame, frame)
        return Pose() if self.unplaced else navigation.pose(frame, stamp_ns)


class Pipeline:
    """Without `pulses` or `frames`, the models for those are not loaded."""

    def __init__(self, parameters: Parameters, pulses: bool = True, frames: bool = True) -> None:
        if pulses:
            self.encoder = load_encoder(parameters.of(EncoderSettings))
            self.classifier = load_classifier(parameters.of(ClassifierSettings))
        if frames:
            self.detector = load_detector(parameters.of(DetectorSettings))
        self.scanner = Scanner(parameters.of(ScanNodeSettings))
        self.cueing = Cueing(parameters.of(CueingSettings))
        self._pulses, self._frames, self._decided_ns = pulses, frames, 0
        for link in self.cueing.settings.mounting:
            self._place(link)

    def detect(self, reading: object) -> Iterator[object]:
        """What the detectors find in a sensor's reading."""
        match reading:
            case PulseBlock():
                for tiles in self.encoder.encode(reading):
                    verdict = self.classifier.classify(tiles)
                    yield from (verdict.peaks, verdict.plots)
            case Sector():
                yield from self.scanner.detect(reading)
            case Plots():
                yield reading
            case Frame():
                yield self.detector.detect(reading)
            case _:
                self._place(reading)

    def feed(self, reading: object) -> Iterator[object]:
        """The same, with cueing told of both the reading and what was found."""
        for found in self.detect(reading):
            yield found
            if isinstance(found, CueingInput) and (owned := self.cueing.add(found)):
                yield owned
        if isinstance(reading, CueingInput) and not isinstance(reading, Plots):
            self.cueing.add(reading)

    def decide(self, now_ns: int) -> Iterator[object]:
        """Tracks, obstacles and a pod command, if they are due."""
        period_ns = SECOND_NS / self.cueing.settings.command_rate_hz
        if abs(now_ns - self._decided_ns) >= 0.99 * period_ns:
            self._decided_ns = now_ns
            command, cue, tracks, obstacles = self.cueing.decide(now_ns)
            if self._frames:
                self.detector.cue = cue
            yield from filter(None, (tracks, obstacles, command))

    def _place(self, reading: object) -> None:
        """Tell each detector what it needs of where it is."""
        if isinstance(reading, NavigationInput):
            self.scanner.navigation.add(reading)
        if self._pulses and isinstance(reading, Motion):
            self.encoder.motion.add(reading)
        if self._pulses and isinstance(reading, Transform) and reading.static:
            self.encoder.motion.mounting.add(reading)
        if self._frames and isinstance(reading, Transform):
            self.detector.frames.add(reading)
        if self._frames and isinstance(reading, StampedLens):
            self.detector.lenses.add(reading)
