"""Tracks, in each of the forms that an autonomy stack or RViz may want."""

import numpy as np
from scipy.linalg import block_diag

from seadet_ros.navigation.transforms import Pose
from seadet_ros.ros.messages.common import (
    Fields,
    Message,
    header,
    origin_of,
    planar_covariance,
    point_cloud,
    rotation_of,
    upright_at,
    vector_of,
    xyz,
)
from seadet_ros.ros.messages.detections import best_result, covariance_of, detection_3d
from seadet_ros.tracking.obstacles import Obstacles
from seadet_ros.tracking.reports import TrackReport, Tracks


def track_frame(track_id: int | str) -> str:
    return f"track_{track_id}"


def write_tracks(found: Tracks) -> list[Fields]:
    head = header(found.stamp_ns, found.frame_id)
    detections = [
        detection_3d(
            head,
            t.name,
            t.confidence,
            t.position,
            t.covariance[:2, :2],
            (t.length_m, t.width_m),
            t.yaw_rad,
        )
        | {"id": str(t.id)}
        for t in found.tracks
    ]
    return [{"header": head, "detections": detections}]


def write_odometry(found: Tracks) -> list[Fields]:
    """A track's frame keeps the fixed frame's axes, so its velocity reads the same in both."""
    return [
        {
            "header": header(found.stamp_ns, found.frame_id),
            "child_frame_id": track_frame(track.id),
            "pose": {
                "pose": upright_at(track.position),
                "covariance": planar_covariance(track.covariance[:2, :2]),
            },
            "twist": {
                "twist": {"linear": xyz(track.velocity_mps)},
                "covariance": planar_covariance(track.covariance[2:, 2:]),
            },
        }
        for track in found.tracks
    ]


def read_tracks(array: Message, odometry: dict[str, Message], approaches: Message) -> Tracks:
    """The messages of one stamp, with `odometry` by child frame."""
    reports = []
    rows = np.frombuffer(approaches.data, "<f4").reshape(-1, len(approaches.fields)).tolist()
    for detection, (*_, cpa_m, tcpa_s, ranged) in zip(array.detections, rows, strict=True):
        result, moving = best_result(detection), odometry[track_frame(detection.id)].twist
        reports.append(
            TrackReport(
                int(detection.id),
                result.hypothesis.class_id,
                result.hypothesis.score,
                vector_of(detection.bbox.center.position),
                vector_of(moving.twist.linear)[:2],
                block_diag(covariance_of(result.pose), covariance_of(moving)),
                detection.bbox.size.x,
                cpa_m=cpa_m,
                tcpa_s=tcpa_s,
                ranged=bool(ranged),
                width_m=detection.bbox.size.y,
                yaw_rad=Pose(rotation=rotation_of(detection.bbox.center.orientation)).yaw_rad,
            )
        )
    return Tracks(*origin_of(array), reports)


def write_fixes(found: Tracks) -> list[Fields]:
    """The covariance is approximate: its larger axis, in both east and north."""
    return [
        {
            "header": header(found.stamp_ns, track_frame(track.id)),
            "status": {"status": 0},
            "latitude": track.location_deg[0],
            "longitude": track.location_deg[1],
            "altitude": np.nan,
            "position_covariance": np.diag(
                [*[np.linalg.eigvalsh(track.covariance[:2, :2])[1]] * 2, 1]
            ).ravel(),
            "position_covariance_type": 1,
        }
        for track in found.tracks
        if track.location_deg
    ]


def write_obstacles(found: Obstacles) -> list[Fields]:
    return [point_cloud(found.stamp_ns, found.frame_id, _coordinates(found.points))]


def write_former_obstacles(found: Obstacles) -> list[Fields]:
    return [point_cloud(found.stamp_ns, found.frame_id, _coordinates(found.former))]


def write_approaches(found: Tracks) -> list[Fields]:
    positions = np.reshape([track.position for track in found.tracks], (-1, 3))
    columns = {
        name: np.array([getattr(track, name) for track in found.tracks], float)
        for name in ("id", "cpa_m", "tcpa_s", "ranged")
    }
    return [point_cloud(found.stamp_ns, found.frame_id, _coordinates(positions) | columns)]


def _coordinates(positions: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("xyz", positions.T, strict=True))
