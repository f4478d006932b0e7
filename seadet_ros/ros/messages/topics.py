"""Every topic: its type, and how it is read and written."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from seadet_ros.camera.boxes import Boxes, Image
from seadet_ros.camera.detector import Cue
from seadet_ros.camera.drawing import Annotated
from seadet_ros.camera.lens import PictureSize, StampedLens
from seadet_ros.camera.previews import Portrait, Preview
from seadet_ros.cueing.situation import HeardSituation, Situation
from seadet_ros.navigation.geodesy import Attitude, Fix, GroundVelocity
from seadet_ros.navigation.transforms import Motion, Transform
from seadet_ros.nmea.ais import AisSentences
from seadet_ros.pod.conventions import DriverCommand, Joints
from seadet_ros.pod.model import PodCommand
from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.radar.coherent.pulses import PulseBlock
from seadet_ros.radar.plots import CellScores, Land
from seadet_ros.radar.scanning.picture import PlanPicture
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.ros.messages import (
    awareness,
    detections,
    images,
    lenses,
    markers,
    navigation,
    pods,
    radar,
    scanning,
    tracks,
)
from seadet_ros.ros.messages.common import Fields
from seadet_ros.sim.truth import TrueBoxes, TrueTargets
from seadet_ros.tracking.alerts import Acknowledgement, Alerts
from seadet_ros.tracking.fusion import LaserRange
from seadet_ros.tracking.measurements import Coverage, Measurements, Swing
from seadet_ros.tracking.obstacles import Obstacles
from seadet_ros.tracking.radar_view import RadarView
from seadet_ros.tracking.reports import DistantTracks, TrackBoxes, Tracks


@dataclass(frozen=True)
class Topic:
    type: str
    carries: Any = None
    """The class whose objects `write` turns into messages."""
    write: Callable[[Any], list[Fields]] = lambda _: []
    read: Callable[[Any], Sequence[Any]] = lambda message: [message]
    depth: int = 50
    latched: bool = False
    takes: Callable[[Any], bool] = lambda _: True
    """Whether an object of that class belongs on this topic."""
    reads_bytes: bool = False
    """Whether `read` takes the serialised message."""

    def messages(self, value: object) -> list[Fields]:
        return self.write(value) if type(value) is self.carries and self.takes(value) else []


_IMAGE, _SCAN = "sensor_msgs/msg/Image", "sensor_msgs/msg/LaserScan"
_CLOUD, _JOINTS = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/JointState"
_ODOMETRY, _FIX = "nav_msgs/msg/Odometry", "sensor_msgs/msg/NavSatFix"
_TEXT, _DIAGNOSTICS = "std_msgs/msg/String", "diagnostic_msgs/msg/DiagnosticArray"
_INFO, _COMPRESSED = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/CompressedImage"
_2D, _3D = "vision_msgs/msg/Detection2DArray", "vision_msgs/msg/Detection3DArray"


def _transforms(static: bool) -> Topic:
    read = partial(navigation.read_transforms, static)
    return Topic(
        "tf2_msgs/msg/TFMessage",
        Transform,
        navigation.write_transform,
        read,
        depth=100 if static else 1000,
        latched=static,
        takes=lambda link: link.static == static,
    )


RAW_IMAGES, COMPRESSED_IMAGES = "camera/image_raw", "camera/image_raw/compressed"
PREVIEWS, PORTRAITS = "camera/preview/compressed", "tracks/portraits/compressed"
SECTORS, PLOTS = "radar/sector", "radar/detections"
COVERAGE, SWING = "radar/coverage", "radar/swing"
PULSES = ("radar/iq", "radar/beam")
FEATURES = ("radar/features", "radar/features_beam")
TRACKS = ("tracks", "tracks/odometry", "tracks/approach")
AIM = ("pod/aim", "pod/zoom")
TRANSFORMS = ("/tf", "/tf_static")
POSE = (*TRANSFORMS, "odom")
NMEA_SHIP = ("nmea/fix", "nmea/heading", "nmea/velocity")
NAVIGATION = (*POSE, "imu", "gps/fix", *NMEA_SHIP)

AIS = "ais"
PER_CAMERA = (RAW_IMAGES, COMPRESSED_IMAGES, "camera/camera_info", "camera/annotated")
_FURTHER = re.compile(r"cameras/(\w+)(/.*)?")


def of_camera(name: str, topic: str) -> str:
    return f"cameras/{name}/{topic.removeprefix('camera/')}" if name else topic


def camera_of(topic_or_frame: str) -> str:
    """The name of the further camera that it belongs to, if any. The simulator's frames are named alike."""
    return match[1] if (match := _FURTHER.fullmatch(topic_or_frame)) else ""


def usual_name(topic: str) -> str:
    match = _FURTHER.fullmatch(topic)
    return f"camera{match[2]}" if match and f"camera{match[2]}" in PER_CAMERA else topic


def routed(topic: str, value: object) -> str:
    """Where a simulated reading goes."""
    return (
        of_camera(camera_of(getattr(value, "frame_id", "")), topic)
        if topic in PER_CAMERA
        else topic
    )


SENSORS = {
    AIS: Topic(_TEXT, AisSentences, awareness.write_ais, awareness.read_ais, depth=1000),
    "radar/iq": Topic(_IMAGE, PulseBlock, radar.write_iq, depth=400),
    "radar/beam": Topic(_SCAN, PulseBlock, radar.write_beam, depth=400),
    SECTORS: Topic(
        "marine_sensor_msgs/msg/RadarSector",
        Sector,
        scanning.write_sector,
        scanning.read_sector,
        depth=2000,
        reads_bytes=True,
    ),
    RAW_IMAGES: Topic(_IMAGE, Image, images.write_image, images.read_image, depth=1),
    COMPRESSED_IMAGES: Topic(
        _COMPRESSED,
        images.CompressedImage,
        images.write_compressed,
        images.read_compressed,
        depth=1,
    ),
    "camera/camera_info": Topic(_INFO, StampedLens, lenses.write_lens, lenses.read_lens),
    "pod/joint_states": Topic(_JOINTS, Joints, pods.write_joints, pods.read_joints),
    "pod/range": Topic("sensor_msgs/msg/Range", LaserRange, read=navigation.read_laser),
    "odom": Topic(_ODOMETRY, Motion, navigation.write_motion, navigation.read_motion, depth=200),
    "imu": Topic(
        "sensor_msgs/msg/Imu",
        Attitude,
        navigation.write_attitude,
        navigation.read_attitude,
    ),
    "gps/fix": Topic(_FIX, Fix, navigation.write_fix, navigation.read_fix, depth=5),
    "/tf": _transforms(static=False),
    "/tf_static": _transforms(static=True),
}

TRUTH = {
    "ground_truth/targets": Topic(
        _3D, TrueTargets, detections.write_true_targets, detections.read_true_targets
    ),
    "ground_truth/boxes": Topic(
        _2D, TrueBoxes, detections.write_boxes, partial(detections.read_boxes, TrueBoxes)
    ),
}

COMMAND_TOPICS = {
    "joint_state": Topic(_JOINTS, DriverCommand, pods.write_command),
    "joint_state_speed": Topic(_JOINTS, DriverCommand, pods.write_with_speed),
    "float_array": Topic("std_msgs/msg/Float64MultiArray", DriverCommand, pods.write_array),
    "trajectory": Topic(
        "trajectory_msgs/msg/JointTrajectory", DriverCommand, pods.write_trajectory
    ),
}
"""What pod/command is, for each value of pod_output."""


class _Topics(dict[str, Topic]):
    """A further camera's topics are as the first one's."""

    def __missing__(self, name: str) -> Topic:
        if usual_name(name) == name:
            raise KeyError(name)
        return self[usual_name(name)]


TOPICS = _Topics(
    SENSORS
    | TRUTH
    | {
        "radar/features": Topic(_IMAGE, Tiles, radar.write_tiles, depth=80),
        "radar/features_beam": Topic(_SCAN, Tiles, radar.write_tile_beams, depth=400),
        "radar/detections": Topic(
            _3D, Measurements, detections.write_plots, detections.read_plots, depth=400
        ),
        COVERAGE: Topic(
            _SCAN, Coverage, detections.write_coverage, detections.read_coverage, depth=400
        ),
        SWING: Topic(
            "geometry_msgs/msg/Vector3Stamped", Swing, scanning.write_swing, scanning.read_swing
        ),
        "radar/points": Topic(_CLOUD, CellScores, radar.write_points, radar.read_points),
        "camera/detections": Topic(
            _2D, Boxes, detections.write_boxes, partial(detections.read_boxes, Boxes)
        ),
        "camera/size": Topic(_INFO, PictureSize, lenses.write_size, lenses.read_size),
        NMEA_SHIP[0]: SENSORS["gps/fix"],
        NMEA_SHIP[1]: SENSORS["imu"],
        NMEA_SHIP[2]: Topic(
            "geometry_msgs/msg/TwistStamped",
            GroundVelocity,
            navigation.write_velocity,
            navigation.read_velocity,
        ),
        "camera/annotated": Topic(
            _IMAGE, Annotated, lambda both: images.write_image(both.draw()), depth=1
        ),
        "cue/select": Topic(_TEXT, read=lambda text: [text.data]),
        "cue/target": Topic(
            "geometry_msgs/msg/PointStamped",
            Cue,
            navigation.write_cue,
            navigation.read_cue,
            depth=1,
        ),
        "pod/command": COMMAND_TOPICS["joint_state"],
        "pod/aim": Topic(_JOINTS, PodCommand, pods.write_command, pods.read_aim),
        "pod/zoom": Topic("std_msgs/msg/Float64", PodCommand, pods.write_zoom, pods.read_zoom),
        "tracks": Topic(_3D, Tracks, tracks.write_tracks),
        "tracks/odometry": Topic(_ODOMETRY, Tracks, tracks.write_odometry, depth=2000),
        "tracks/fix": Topic(_FIX, Tracks, tracks.write_fixes, depth=2000),
        "tracks/approach": Topic(_CLOUD, Tracks, tracks.write_approaches),
        "obstacles": Topic(_CLOUD, Obstacles, tracks.write_obstacles, depth=5),
        "obstacles/former": Topic(_CLOUD, Obstacles, tracks.write_former_obstacles, depth=5),
        "obstacles/scan": Topic(_SCAN, Obstacles, tracks.write_scan, depth=5),
        "tracks/distant": Topic(_3D, DistantTracks, tracks.write_distant, tracks.read_distant),
        "alerts": Topic(_DIAGNOSTICS, Alerts, awareness.write_alerts, awareness.read_alerts),
        "alerts/acknowledge": Topic(_TEXT, read=lambda text: [Acknowledgement(text.data.strip())]),
        "situation": Topic(
            _TEXT,
            Situation,
            awareness.write_document,
            lambda text: [HeardSituation(text.data)],
            depth=1,
        ),
        "situation/radar": Topic(
            _TEXT,
            RadarView,
            awareness.write_document,
            lambda text: [RadarView.of_json(text.data)],
            depth=1,
        ),
        PREVIEWS: Topic(
            _COMPRESSED, Preview, awareness.write_preview, awareness.read_preview, depth=8
        ),
        PORTRAITS: Topic(
            _COMPRESSED,
            Portrait,
            awareness.write_portrait,
            awareness.read_portrait,
            depth=300,
            latched=True,
        ),
        "tracks/boxes": Topic(
            _2D, TrackBoxes, detections.write_boxes, partial(detections.read_boxes, TrackBoxes)
        ),
        "radar/land": Topic(_CLOUD, Land, scanning.write_land, scanning.read_land, depth=5),
        "radar/image": Topic(
            _IMAGE, PlanPicture, scanning.write_plan, awareness.read_plan, depth=1
        ),
        "radar/markers": Topic(
            "visualization_msgs/msg/MarkerArray", Tiles, markers.write_beam_marker, depth=5
        ),
        "markers": Topic(
            "visualization_msgs/msg/MarkerArray", Tracks, markers.write_markers, depth=5
        ),
        "/clock": Topic("rosgraph_msgs/msg/Clock", depth=1),
        "/diagnostics": Topic(_DIAGNOSTICS),
    }
)
