"""vision_msgs detections: radar plots, camera boxes and ground truth."""

from collections.abc import Sequence
from math import atan2, tanh
from typing import TypeVar

import numpy as np

from seadet_ros.camera.boxes import Box, Boxes
from seadet_ros.errors import InputError
from seadet_ros.ros.messages.common import (
    Fields,
    Message,
    finite,
    header,
    origin_of,
    planar_covariance,
    upright_at,
    vector_of,
    xyz,
)
from seadet_ros.sim.truth import TrueTargets
from seadet_ros.tracking.measurements import RADAR, Coverage, Measurement, Measurements

B = TypeVar("B", bound=Boxes)

MAX_DETECTIONS = 5000
_ASSUMED_VARIANCE_M2 = 100.0
_TARGET, _VELOCITY, _DOUBTFUL = "_target", "velocity", "doubtful"


def detection_3d(
    head: Fields,
    name: str,
    score: float,
    position: np.ndarray,
    covariance: np.ndarray,
    size_m: Sequence[float] = (1.0, 1.0),
    yaw_rad: float = 0.0,
) -> Fields:
    """`size_m` is along that yaw, and across it."""
    pose, turned = upright_at(position), upright_at(position, yaw_rad)
    result = {
        "hypothesis": {"class_id": name, "score": score},
        "pose": {"pose": pose, "covariance": planar_covariance(covariance)},
    }
    return {
        "header": head,
        "results": [result],
        "bbox": {"center": turned, "size": xyz([*size_m, min(size_m)])},
    }


def best_result(detection: Message) -> Message:
    if not detection.results:
        raise InputError("a detection has no results")
    return max(detection.results, key=lambda result: result.hypothesis.score)


def covariance_of(with_covariance: Message) -> np.ndarray:
    """Of x and y."""
    return finite(with_covariance.covariance, "a covariance").reshape(6, 6)[:2, :2]


def _detections(array: Message) -> list[Message]:
    if len(array.detections) > MAX_DETECTIONS:
        raise InputError(f"{len(array.detections)} detections are more than {MAX_DETECTIONS}")
    return array.detections


def write_plots(found: Measurements) -> list[Fields]:
    """A plot's score is 0.5 at the threshold, and nears 1 as its margin grows."""
    head, name, detections = header(found.stamp_ns, found.frame_id), found.sensor + _TARGET, []
    for plot in found.measurements:
        box = [max(side_m, 1.0) for side_m in plot.extent_m], atan2(*plot.position[::-1])
        score = (1 + tanh(plot.margin / 2)) / 2  # The logistic function, with no overflow.
        fields = detection_3d(head, name, score, plot.position, plot.covariance, *box)
        if plot.doubtful:
            fields["results"].append({"hypothesis": {"class_id": _DOUBTFUL}})
        if plot.velocity_mps is not None:
            velocity = {"pose": upright_at(plot.velocity_mps)}
            fields["results"].append({"hypothesis": {"class_id": _VELOCITY}, "pose": velocity})
        detections.append(fields | {"id": plot.identity})
    return [{"header": head, "detections": detections}]


def read_plots(array: Message) -> list[Measurements]:
    detections = _detections(array)
    names = (result.hypothesis.class_id for each in detections[:1] for result in each.results)
    sensor = next((name.removesuffix(_TARGET) for name in names if name.endswith(_TARGET)), RADAR)
    return [Measurements(*origin_of(array), _measurements(detections), sensor)]


def _measurements(detections: list[Message]) -> list[Measurement]:
    """Other radars' nodes may fill in only the box, or only the result, or no covariance."""
    rows, extras = [], []
    for detection in detections:
        box, results = detection.bbox, detection.results
        place, turn, score, covariance = (
            box.center.position,
            box.center.orientation,
            0.5,
            (0.0,) * 8,
        )
        if results:
            best = results[0] if len(results) == 1 else best_result(detection)
            score, covariance = best.hypothesis.score, best.pose.covariance[:8].tolist()
            place = place if place.x or place.y else best.pose.pose.position
        rows.append(
            (
                place.x,
                place.y,
                score,
                box.size.x,
                box.size.y,
                turn.z,
                turn.w,
                *covariance[:2],
                *covariance[6:],
            )
        )
        extras.append({each.hypothesis.class_id: each.pose.pose.position for each in results[1:]})
    table = finite(rows, "a detection").reshape(-1, 11)
    positions, covariances = table[:, :2], table[:, 7:].reshape(-1, 2, 2)
    covariances[~covariances.any(axis=(1, 2))] = _ASSUMED_VARIANCE_M2 * np.eye(2)
    xx, xy, yx, yy = covariances.reshape(-1, 4).T
    if ((xx <= 0) | (xx * yy <= xy * yx)).any():
        raise InputError("a detection's covariance is not positive definite")
    scores = table[:, 2].clip(1e-9, 1 - 1e-9)
    margins = np.log(scores / (1 - scores))
    aslant_rad = 2 * np.arctan2(table[:, 5:6], table[:, 6:7]) - np.arctan2(
        table[:, 1:2], table[:, :1]
    )
    sizes_m = np.abs(table[:, 3:5])
    extents_m = np.abs(np.cos(aslant_rad)) * sizes_m + np.abs(np.sin(aslant_rad)) * sizes_m[:, ::-1]
    columns = zip(
        positions, covariances, margins.tolist(), map(tuple, extents_m.tolist()), strict=True
    )
    return [
        Measurement(
            *row,
            detection.id,
            vector_of(extra[_VELOCITY])[:2] if _VELOCITY in extra else None,
            _DOUBTFUL in extra,
        )
        for row, detection, extra in zip(columns, detections, extras, strict=True)
    ]


def write_coverage(look: Coverage) -> list[Fields]:
    first_m, last_m = look.ashore_m
    return [
        {
            "header": header(look.stamp_ns, look.frame_id),
            "angle_min": look.first_rad,
            "angle_max": look.first_rad + look.width_rad,
            "angle_increment": look.width_rad / len(first_m),
            "range_min": look.nearest_m,
            "range_max": look.farthest_m,
            "ranges": first_m,
            "intensities": last_m,
        }
    ]


def read_coverage(scan: Message) -> list[Coverage]:
    """With no ranges, nothing is hidden."""
    first_rad, last_rad, *span_m = finite(
        [scan.angle_min, scan.angle_max, scan.range_min, scan.range_max], "a coverage"
    )
    if last_rad <= first_rad or len(scan.ranges) != len(scan.intensities):
        raise InputError("a coverage's angles must rise, and it needs an intensity for each range")
    ashore_m = np.array([scan.ranges, scan.intensities]) if len(scan.ranges) else np.zeros((2, 1))
    return [
        Coverage(*origin_of(scan), first_rad, last_rad - first_rad, span_m[0], span_m[1], ashore_m)
    ]


def write_boxes(found: Boxes) -> list[Fields]:
    head = header(found.stamp_ns, found.frame_id)
    detections = [
        {
            "header": head,
            "id": str(box.id or ""),
            "results": [{"hypothesis": {"class_id": box.name, "score": box.score}}],
            "bbox": {
                "center": {"position": xyz(box.centre)},
                "size_x": box.size[0],
                "size_y": box.size[1],
            },
        }
        for box in found.boxes
    ]
    return [{"header": head, "detections": detections}]


def read_boxes(kind: type[B], array: Message) -> list[B]:
    boxes = []
    for detection in _detections(array):
        best, box = best_result(detection).hypothesis, detection.bbox
        centre = box.center.position
        x, y, width, height, score = finite(
            [centre.x, centre.y, box.size_x, box.size_y, best.score], "a box"
        )
        corners = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        number = int(detection.id) if detection.id.isdecimal() else 0
        boxes.append(Box(best.class_id, score, corners, number))
    return [kind(*origin_of(array), boxes)]


def write_true_targets(truth: TrueTargets) -> list[Fields]:
    head = header(truth.stamp_ns, truth.frame_id)
    detections = [
        {**detection_3d(head, "", 1.0, position, np.zeros((2, 2))), "id": name}
        for name, position in truth.positions.items()
    ]
    return [{"header": head, "detections": detections}]


def read_true_targets(array: Message) -> list[TrueTargets]:
    positions = {each.id: vector_of(each.bbox.center.position) for each in _detections(array)}
    return [TrueTargets(*origin_of(array), positions)]
