"""Loads the model of each stage that runs one."""

from collections.abc import Callable

from seadet_ros.camera.detector import CameraDetector, DetectorSettings
from seadet_ros.camera.networks import Network, OwnNetwork, UltralyticsNetwork
from seadet_ros.camera.second_look import SecondLook
from seadet_ros.inference.models import SECOND_LOOK, Model
from seadet_ros.radar.coherent.classifier import ClassifierSettings, RadarClassifier
from seadet_ros.radar.coherent.encoder import ClutterEncoder, EncoderSettings


def load_encoder(settings: EncoderSettings) -> ClutterEncoder:
    return ClutterEncoder(settings, Model(settings.radar_model, "radar").card["encoding"])


def load_classifier(settings: ClassifierSettings) -> RadarClassifier:
    model = Model(settings.radar_model, "radar", settings.radar_threads)
    return RadarClassifier(settings, model.card, model.run)


def load_detector(
    settings: DetectorSettings, say: Callable[[str], None] | None = None, for_photos: bool = False
) -> CameraDetector:
    """If `say` is given, the models are compiled now, and it is told which device each runs on.

    A photo waits for the second look, so with `for_photos` that network gets all the threads. In a
    stream it works in the background, on half of them.
    """
    threads, device = settings.camera_threads, settings.camera_device
    model = Model(settings.camera_model, "camera", threads, device, settings.camera_int8)
    all_views = settings.all_views(model.card.get("whole_px"))
    look, card, used = None, model.card, {settings.camera_model: model}
    if all_views and threads > 1:
        model.threads, model.callers = threads // 2, 2
    if all_views and settings.second_look and "second_look" in card:
        name = card["second_look"]
        second = used[name] = Model(
            name, SECOND_LOOK, threads if for_photos else model.threads, device
        )
        look, card = SecondLook(second.run), second.card
    detector = CameraDetector(
        settings, _network(model), model.callers > 1, card.get("confidence"), look
    )
    detector.describe = lambda: "; ".join(
        f"{n} runs on {m.runtime.device}" for n, m in used.items()
    )
    if say:
        say(detector.describe())
    return detector


def _network(model: Model) -> Network:
    run, card = model.run, model.card
    if foreign := card.get("ultralytics"):
        names, whole_px = card["classes"], card["whole_px"]
        return UltralyticsNetwork(run, names, whole_px, model.shape, model.dtype, **foreign)
    return OwnNetwork(run, card["classes"], card["strides"], card.get("whole_px"))
