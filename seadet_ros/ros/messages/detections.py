"""vision_msgs detections: radar plots, camera boxes and ground truth."""

from typing import TypeVar

import numpy as np
from scipy.special import expit, logit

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
from seadet_ros.tracking.measurements import Measurement, Measurements

B = TypeVar("B", bound=Boxes)

MAX_DETECTIONS = 5000
_ASSUMED_VARIANCE_M2 = 100.0
_TARGET, _VELOCITY = "_target", "velocity"


def detection_3d(
    head: Fields,
    name: str,
    score: float,
    position: np.ndarray,
    covariance: np.ndarray,
    size_m: float,
) -> Fields:
    pose = upright_at(position)
    result = {
        "hypothesis": {"class_id": name, "score": score},
        "pose": {"pose": pose, "covariance": planar_covariance(covariance)},
    }
    return {
        "header": head,
        "results": [result],
        "bbox": {"center": pose, "size": xyz([size_m] * 3)},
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
        size_m = max(plot.size_m, 1.0)
        fields = detection_3d(
            head, name, expit(plot.margin), plot.position, plot.covariance, size_m
        )
        if plot.velocity_mps is not None:
            velocity = {"pose": upright_at(plot.velocity_mps)}
            fields["results"].append({"hypothesis": {"class_id": _VELOCITY}, "pose": velocity})
        detections.append(fields | {"id": plot.identity})
    return [{"header": head, "detections": detections}]


def read_plots(array: Message) -> list[Measurements]:
    detections = _detections(array)
    names = (result.hypothesis.class_id for each in detections[:1] for result in each.results)
    sensor = next((name.removesuffix(_TARGET) for name in names if name.endswith(_TARGET)), "radar")
    return [Measurements(*origin_of(array), list(map(_plot, detections)), sensor)]


def _plot(detection: Message) -> Measurement:
    """Other radars' nodes may fill in only the box, or only the result, or no covariance."""
    position = vector_of(detection.bbox.center.position)[:2]
    covariance, margin = _ASSUMED_VARIANCE_M2 * np.eye(2), 0.0
    if detection.results:
        result = best_result(detection)
        margin = logit(finite(result.hypothesis.score, "a score").clip(1e-9, 1 - 1e-9))
        if not position.any():
            position = vector_of(result.pose.pose.position)[:2]
        if (given := covariance_of(result.pose)).any():
            covariance = given
    if np.linalg.eigvalsh(covariance)[0] <= 0:
        raise InputError("a detection's covariance is not positive definite")
    size = detection.bbox.size
    moving = (each.pose.pose for each in detection.results if each.hypothesis.class_id == _VELOCITY)
    velocity_mps = next((vector_of(pose.position)[:2] for pose in moving), None)
    size_m = finite([size.x, size.y], "a size").max()
    return Measurement(position, covariance, float(margin), size_m, detection.id, velocity_mps)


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
        {**detection_3d(head, "", 1.0, position, np.zeros((2, 2)), 1.0), "id": name}
        for name, position in truth.positions.items()
    ]
    return [{"header": head, "detections": detections}]


def read_true_targets(array: Message) -> list[TrueTargets]:
    positions = {each.id: vector_of(each.bbox.center.position) for each in _detections(array)}
    return [TrueTargets(*origin_of(array), positions)]
