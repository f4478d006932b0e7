"""The boat's own pose and motion, the laser's range and the cue."""

import numpy as np

from seadet_ros.camera.detector import Cue
from seadet_ros.navigation.geodesy import Attitude, Fix, GroundVelocity
from seadet_ros.navigation.transforms import Motion, Pose, Transform
from seadet_ros.ros.messages.common import (
    Fields,
    Message,
    header,
    origin_of,
    pose_fields,
    quaternion,
    rotation_of,
    stamp_of,
    vector_of,
    xyz,
)
from seadet_ros.tracking.fusion import LaserRange


def read_transforms(static: bool, message: Message) -> list[Transform]:
    return [
        Transform(
            *origin_of(link),
            link.child_frame_id.lstrip("/"),
            Pose(vector_of(link.transform.translation), rotation_of(link.transform.rotation)),
            static,
        )
        for link in message.transforms
    ]


def write_transform(link: Transform) -> list[Fields]:
    transform = {"translation": xyz(link.pose.position), "rotation": quaternion(link.pose.rotation)}
    stamped = {"header": header(link.stamp_ns, link.parent), "child_frame_id": link.child}
    return [{"transforms": [{**stamped, "transform": transform}]}]


def read_motion(odometry: Message) -> list[Motion]:
    pose, twist = odometry.pose.pose, odometry.twist.twist
    return [
        Motion(
            *origin_of(odometry),
            odometry.child_frame_id.lstrip("/"),
            Pose(vector_of(pose.position), rotation_of(pose.orientation)),
            vector_of(twist.linear),
            vector_of(twist.angular),
        )
    ]


def write_motion(motion: Motion) -> list[Fields]:
    return [
        {
            "header": header(motion.stamp_ns, motion.fixed_frame),
            "child_frame_id": motion.base_frame,
            "pose": {"pose": pose_fields(motion.pose)},
            "twist": {
                "twist": {"linear": xyz(motion.velocity_mps), "angular": xyz(motion.turn_rate_rps)}
            },
        }
    ]


def read_attitude(imu: Message) -> list[Attitude]:
    """A covariance of -1 means that it has none. Some drivers leave the quaternion at zero instead."""
    parts = (getattr(imu.orientation, axis) for axis in "xyzw")
    has_orientation = imu.orientation_covariance[0] != -1 and any(parts)
    return [Attitude(*origin_of(imu), rotation_of(imu.orientation))] if has_orientation else []


def write_attitude(attitude: Attitude) -> list[Fields]:
    absent = np.r_[-1.0, np.zeros(8)]
    return [
        {
            "header": header(attitude.stamp_ns, attitude.frame_id),
            "orientation": quaternion(attitude.rotation),
            "angular_velocity_covariance": absent,
            "linear_acceleration_covariance": absent,
        }
    ]


def read_fix(fix: Message) -> list[Fix]:
    """Status -1 is no fix. Jazzy's default of -2 says only that the driver did not set it.

    Some receivers give 0 N, 0 E until they have a fix.
    """
    valid = fix.status.status != -1 and abs(fix.latitude) <= 90 and abs(fix.longitude) <= 360
    return (
        [Fix(*origin_of(fix), fix.latitude, fix.longitude)]
        if valid and (fix.latitude or fix.longitude)
        else []
    )


def write_fix(fix: Fix) -> list[Fields]:
    place = {"latitude": fix.latitude_deg, "longitude": fix.longitude_deg, "altitude": np.nan}
    return [{"header": header(fix.stamp_ns, fix.frame_id), "status": {"status": 0}, **place}]


def read_velocity(twist: Message) -> list[GroundVelocity]:
    return [GroundVelocity(*origin_of(twist), vector_of(twist.twist.linear)[:2])]


def write_velocity(velocity: GroundVelocity) -> list[Fields]:
    linear = xyz(velocity.east_north_mps)
    return [{"header": header(velocity.stamp_ns, velocity.frame_id), "twist": {"linear": linear}}]


def read_laser(laser: Message) -> list[LaserRange]:
    has_return = laser.min_range <= laser.range <= laser.max_range
    return [LaserRange(stamp_of(laser), laser.range)] if has_return else []


def read_cue(point: Message) -> list[Cue]:
    return [Cue(*origin_of(point), vector_of(point.point))]


def write_cue(cue: Cue) -> list[Fields]:
    return [{"header": header(cue.stamp_ns, cue.frame_id), "point": xyz(cue.position)}]
