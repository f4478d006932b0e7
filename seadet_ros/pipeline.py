"""The stages and the topics between them. Nodes, replay, simulation and `align` all run from this.

radar I/Q ─► clutter_encoder ─► radar_classifier ─┐
radar spokes ─► scan_detector ────────────────────┼─► cueing ─► pod command, tracks, obstacles, alerts
ARPA, AIS, own ship ─► nmea_bridge ───────────────┘    ▲  │ cue
each camera ─► camera_detector ────────────────────────┘◄─┘
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from seadet_ros.camera.stage import CameraStage, CameraStageSettings
from seadet_ros.cueing.stage import Cueing, CueingSettings
from seadet_ros.inference.loading import load_classifier, load_detector, load_encoder
from seadet_ros.intake import Intake
from seadet_ros.navigation.clocks import ClockSettings
from seadet_ros.nmea.bridge import ArpaBridge, NmeaSettings
from seadet_ros.radar.coherent.classifier import ClassifierSettings
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.radar.scanning.stage import ScanStage, ScanStageSettings
from seadet_ros.ros.messages.topics import (
    AIM,
    AIS,
    COMPRESSED_IMAGES,
    COVERAGE,
    FEATURES,
    NAVIGATION,
    NMEA_SHIP,
    PER_CAMERA,
    PLOTS,
    PORTRAITS,
    POSE,
    PREVIEWS,
    PULSES,
    RAW_IMAGES,
    SECTORS,
    SWING,
    TRACKS,
    TRANSFORMS,
    of_camera,
)
from seadet_ros.settings.declaring import Settings
from seadet_ros.stage import Stage


@dataclass(frozen=True)
class Wiring:
    settings: type[Settings]
    load: Callable[[Any], Stage]
    inputs: tuple[str, ...]
    """The topics that it works on."""
    context: tuple[str, ...]
    """The topics that it brings up to date before each input."""
    outputs: tuple[str, ...]
    needs: tuple[tuple[str, ...], ...] = ()
    """Something is wrong if all the topics of any one of these are silent."""
    backlog: str = ""
    """What its inputs are counted in, if they may be dropped once they have waited too long."""
    keeps_stamps: bool = True
    """Whether its outputs carry its inputs' stamps. If not, they carry the time that it is told."""

    def with_cameras(self, names: Sequence[str]) -> "Wiring":
        """Each further camera has its own copy of the topics that belong to one camera."""

        def copies(topics: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(
                of_camera(n, topic) for n in names for topic in topics if topic in PER_CAMERA
            )

        needs = [of_camera(name, RAW_IMAGES) for name in names if RAW_IMAGES in self.inputs]
        return replace(
            self,
            inputs=self.inputs + copies(self.inputs),
            context=self.context + copies(self.context),
            outputs=self.outputs + copies(self.outputs),
            needs=(*self.needs, *((topic, f"{topic}/compressed") for topic in needs)),
        )

    def intake(self, settings: Settings) -> Intake:
        clocks = getattr(settings, "clocks", ClockSettings())
        return Intake(clocks, self.inputs if self.keeps_stamps else ())


STAGES = {
    "clutter_encoder": Wiring(
        EncoderSettings,
        load_encoder,
        inputs=PULSES,
        context=("odom", "/tf_static"),
        outputs=(*FEATURES, "radar/markers"),
        needs=(("radar/iq",), ("radar/beam",)),
        backlog="windows",
    ),
    "radar_classifier": Wiring(
        ClassifierSettings,
        load_classifier,
        inputs=FEATURES,
        context=("odom", "/tf_static"),
        outputs=(PLOTS, COVERAGE, "radar/points"),
        needs=(FEATURES[:1],),
        backlog="windows",
    ),
    "scan_detector": Wiring(
        ScanStageSettings,
        ScanStage,
        inputs=(SECTORS,),
        context=(*POSE, NMEA_SHIP[1]),
        outputs=(PLOTS, COVERAGE, SWING, "radar/points", "radar/land", "radar/image"),
        needs=((SECTORS,),),
        backlog="sectors",
    ),
    "nmea_bridge": Wiring(
        NmeaSettings,
        ArpaBridge,
        inputs=TRACKS,
        context=NAVIGATION,
        outputs=(PLOTS, AIS, *NMEA_SHIP),
        keeps_stamps=False,
    ),
    "camera_detector": Wiring(
        CameraStageSettings,
        lambda settings: CameraStage(load_detector(settings.detector)),
        inputs=(RAW_IMAGES, COMPRESSED_IMAGES),
        context=(*TRANSFORMS, "camera/camera_info", "cue/target", "tracks/boxes"),
        outputs=("camera/size", "camera/detections", "camera/annotated", PREVIEWS, PORTRAITS),
        needs=((RAW_IMAGES, COMPRESSED_IMAGES),),
    ),
    "cueing": Wiring(
        CueingSettings,
        Cueing,
        inputs=(
            PLOTS,
            COVERAGE,
            SWING,
            "radar/land",
            AIS,
            "camera/detections",
            "pod/range",
            "cue/select",
            "alerts/acknowledge",
        ),
        context=(*NAVIGATION, "camera/camera_info", "camera/size", "pod/joint_states"),
        outputs=(
            *("pod/command", *AIM, "cue/target"),
            *(*TRACKS, "tracks/fix", "tracks/boxes", "tracks/distant", "markers"),
            *(
                "obstacles",
                "obstacles/former",
                "obstacles/scan",
            ),
            *("alerts", "situation", "situation/radar"),
            *TRANSFORMS,
        ),
        needs=((PLOTS,), ("camera/detections",)),
        keeps_stamps=False,
    ),
}

RADARS = {
    "iq": ("clutter_encoder", "radar_classifier"),
    "scan": ("scan_detector",),
    "nmea": ("nmea_bridge",),
    "none": (),
}
"""The stages for each kind of radar."""
