"""The frames, mounting and start time of a simulated or converted trial."""

from seadet_ros.navigation.transforms import SECOND_NS, Pose, Transform

EPOCH_NS = 1_700_000_000 * SECOND_NS
FIXED_FRAME, BASE_FRAME = "odom", "base_link"
RADAR_FRAME, POD_FRAME, CAMERA_FRAME = "radar_link", "pod_link", "camera_optical_frame"
RADAR = Pose.from_euler((0, 0, 3.5))
POD = Pose.from_euler((0, 0, 3.0))


def default_mounting(stamp_ns: int = EPOCH_NS) -> list[Transform]:
    return [
        Transform(stamp_ns, BASE_FRAME, RADAR_FRAME, RADAR, static=True),
        Transform(stamp_ns, BASE_FRAME, POD_FRAME, POD, static=True),
    ]
