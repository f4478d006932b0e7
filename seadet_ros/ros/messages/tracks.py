"""Tracks, in each of the forms that an autonomy stack or RViz may want."""

import numpy as np

from seadet_ros.navigation.transforms import Pose, wrap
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
from seadet_ros.ros.messages.detections import covariance_of, detection_3d
from seadet_ros.tracking.obstacles import Obstacles
from seadet_ros.tracking.reports import AisIdentity, DistantTracks, TrackReport, Tracks

_DISTANT_KEYS = ("vx_mps", "vy_mps", "cpa_m", "tcpa_s")
_SCAN_STEP_RAD, _SCAN_RAYS = np.radians(5), 72
_SCAN_M = (0.5, 650.0)
"""MAVLink's OBSTACLE_DISTANCE holds 72 distances, of up to 65,534 cm."""
_POINT_M = 5.0
"""Each point is taken to be this wide to either side, so that a near outline shows no gaps."""


def track_frame(track_id: int | str) -> str:
    return f"track_{track_id}"


def track_in(frame: str) -> int:
    """The id in a track's frame, or 0."""
    number = frame.rpartition("_")[2]
    return int(number) if number.isdecimal() else 0


def write_tracks(found: Tracks) -> list[Fields]:
    head = header(found.stamp_ns, found.frame_id)
    return [{"header": head, "detections": [_detection(head, track) for track in found.tracks]}]


def _detection(head: Fields, track: TrackReport, **more: object) -> Fields:
    """What has no field of its own follows the class, in results of the form "key:value" and score 0."""
    place = track.position, track.covariance[:2, :2], (track.length_m, track.width_m), track.yaw_rad
    fields: Fields = detection_3d(head, track.name, track.confidence, *place) | {
        "id": str(track.id)
    }
    labels = {"sources": track.sources, **(track.ais._asdict() if track.ais else {}), **more}
    fields["results"] += [
        {"hypothesis": {"class_id": f"{key}:{int(value) if value is True else value}"}}
        for key, value in labels.items()
        if value
    ]
    return fields


def _labels(detection: Message) -> dict[str, str]:
    return dict(result.hypothesis.class_id.partition(":")[::2] for result in detection.results[1:])


def _report(
    detection: Message, velocity_mps: np.ndarray, spread: np.ndarray, *approach: float
) -> TrackReport:
    """`spread` is the velocity's covariance, and `approach` is CPA, TCPA and whether it is ranged."""
    result, box, labels = detection.results[0], detection.bbox, _labels(detection)
    covariance, identity = np.zeros((4, 4)), None
    covariance[:2, :2], covariance[2:, 2:] = covariance_of(result.pose), spread
    if "mmsi" in labels:
        type_ = int(labels.get("ship_type", 0))
        identity = AisIdentity(
            int(labels["mmsi"]), labels.get("name", ""), type_, "not_on_radar" in labels
        )
    return TrackReport(
        int(detection.id), result.hypothesis.class_id, result.hypothesis.score,
        vector_of(box.center.position), velocity_mps, covariance,
        box.size.x, None, approach[0], approach[1], bool(approach[2]), box.size.y,
        Pose(rotation=rotation_of(box.center.orientation)).yaw_rad, labels.get("sources", ""), identity,
    )  # fmt: skip


def write_distant(found: DistantTracks) -> list[Fields]:
    head = header(found.stamp_ns, found.frame_id)
    detections = [
        _detection(
            head,
            t,
            **{
                k: f"{v:.2f}"
                for k, v in zip(_DISTANT_KEYS, (*t.velocity_mps, t.cpa_m, t.tcpa_s), strict=True)
            },
        )
        for t in found.tracks
    ]
    return [{"header": head, "detections": detections}]


def read_distant(array: Message) -> list[DistantTracks]:
    reports = []
    for detection in array.detections:
        *velocity_mps, cpa_m, tcpa_s = map(
            float, map(_labels(detection).__getitem__, _DISTANT_KEYS)
        )
        reports.append(_report(detection, np.array(velocity_mps), np.eye(2), cpa_m, tcpa_s, True))
    return [DistantTracks(*origin_of(array), reports)]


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
    for detection, row in zip(array.detections, rows, strict=True):
        moving = odometry[track_frame(detection.id)].twist
        reports.append(
            _report(detection, vector_of(moving.twist.linear)[:2], covariance_of(moving), *row[-3:])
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


def write_scan(found: Obstacles) -> list[Fields]:
    """Level, and clockwise from the bow. That is how MAVROS passes it on, whatever its frame says."""
    if found.boat is None:
        return []
    offsets = (found.points - found.boat.position)[:, :2] @ (1, 1j)
    offsets = offsets[np.abs(offsets) < _SCAN_M[1], None]
    ranges_m = np.maximum(np.abs(offsets), _SCAN_M[0])
    off_rad = np.abs(
        wrap(found.boat.yaw_rad - np.angle(offsets) - _SCAN_STEP_RAD * np.arange(_SCAN_RAYS))
    )
    hit = off_rad <= np.maximum(_SCAN_STEP_RAD / 2, np.arctan2(_POINT_M, ranges_m))
    return [
        {
            "header": header(found.stamp_ns, found.scan_frame),
            "angle_max": _SCAN_STEP_RAD * (_SCAN_RAYS - 1),
            "angle_increment": _SCAN_STEP_RAD,
            "range_min": _SCAN_M[0],
            "range_max": _SCAN_M[1],
            "ranges": np.where(hit, ranges_m, np.inf)
            .min(axis=0, initial=np.inf)
            .astype(np.float32),
        }
    ]


def write_approaches(found: Tracks) -> list[Fields]:
    positions = np.reshape([track.position for track in found.tracks], (-1, 3))
    columns = {
        name: np.array([getattr(track, name) for track in found.tracks], float)
        for name in ("id", "cpa_m", "tcpa_s", "ranged")
    }
    return [point_cloud(found.stamp_ns, found.frame_id, _coordinates(positions) | columns)]


def _coordinates(positions: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip("xyz", positions.T, strict=True))
