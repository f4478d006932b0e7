"""Headers, points and poses.

A message is read by attribute, which suits rclpy's classes and rosbags' alike. It is written as
nested dictionaries of the fields that matter, which `cdr.serialise` turns into bytes.
"""

from collections.abc import Sequence
from math import atan2, cos, hypot, sin
from typing import Any

import cv2
import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS, Pose

Message = Any
Fields = dict[str, Any]


def time_fields(stamp_ns: int) -> Fields:
    return {"sec": stamp_ns // SECOND_NS, "nanosec": stamp_ns % SECOND_NS}


def header(stamp_ns: int, frame: str) -> Fields:
    return {"stamp": time_fields(stamp_ns), "frame_id": frame}


def stamp_of(message: Message) -> int:
    return message.header.stamp.sec * SECOND_NS + message.header.stamp.nanosec


def origin_of(message: Message) -> tuple[int, str]:
    """Its stamp and its frame. TF ignores the leading slash of a ROS 1 frame name."""
    return stamp_of(message), message.header.frame_id.lstrip("/")


def octet(value: int | bytes) -> int:
    """rclpy has a byte as bytes, and rosbags as a number."""
    return ord(value) if isinstance(value, bytes) else value


def finite(values: Any, what: str) -> np.ndarray:
    array = np.array(values, float)
    if not np.isfinite(array).all():
        raise InputError(f"{what} is not finite")
    return array


def xyz(vector: Any) -> Fields:
    """With two values, z is 0."""
    values = vector.tolist() if isinstance(vector, np.ndarray) else vector
    return {"x": values[0], "y": values[1], "z": values[2] if len(values) > 2 else 0.0}


def vector_of(message: Message) -> np.ndarray:
    return finite([message.x, message.y, message.z], "a position or velocity")


def quaternion(rotation: np.ndarray) -> Fields:
    """Each row below is the quaternion times one of its parts. The largest part is the safest."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    diagonal = (xx, yy, zz, xx + yy + zz)
    x, y, z, w = rows[diagonal.index(max(diagonal))]
    norm = hypot(x, y, z, w)
    return {"x": x / norm, "y": y / norm, "z": z / norm, "w": w / norm}


def rotation_of(message: Message) -> np.ndarray:
    parts = finite([message.x, message.y, message.z, message.w], "a quaternion")
    if parts @ parts < 1e-6:
        raise InputError("a quaternion is all zero")
    x, y, z, w = parts.tolist()
    sine = hypot(x, y, z)  # OpenCV is many times as quick as SciPy for one.
    return cv2.Rodrigues(parts[:3] * (2 * atan2(sine, w) / (sine or 1)))[0]


def pose_fields(pose: Pose) -> Fields:
    return {"position": xyz(pose.position), "orientation": quaternion(pose.rotation)}


def upright_at(position: Any, yaw_rad: float = 0.0) -> Fields:
    turn = {"z": sin(yaw_rad / 2), "w": cos(yaw_rad / 2)}
    return {"position": xyz(position), "orientation": turn}


def planar_covariance(xy: np.ndarray) -> np.ndarray:
    """A 6x6 covariance, by rows, from that of x and y. Height is known to about a metre."""
    full = np.zeros((6, 6))
    full[:2, :2], full[2, 2] = xy, 1.0
    return full.ravel()


def point_cloud(stamp_ns: int, frame: str, columns: dict[str, Any]) -> Fields:
    """An unordered PointCloud2 of float32 fields."""
    points = np.stack([np.asarray(column, "<f4") for column in columns.values()], axis=1)
    fields = [
        {"name": name, "offset": 4 * index, "datatype": 7, "count": 1}
        for index, name in enumerate(columns)
    ]
    return {
        "header": header(stamp_ns, frame),
        "height": 1,
        "width": len(points),
        "fields": fields,
        "point_step": 4 * len(columns),
        "row_step": points.nbytes,
        "data": points.view(np.uint8).ravel(),
        "is_dense": True,
    }


def cloud_columns(cloud: Message, names: Sequence[str]) -> np.ndarray:
    """(fields, points) of a PointCloud2 that has just these float32 fields."""
    step = 4 * len(names)
    named = [field.name for field in cloud.fields] == list(names)
    if not named or cloud.point_step != step or len(cloud.data) % step:
        raise InputError(f"the cloud must have just the float32 fields {', '.join(names)}")
    return np.frombuffer(cloud.data, "<f4").reshape(-1, len(names)).T
