"""The camera detector alone: frames in, boxes out."""

from launch import LaunchDescription

from seadet_ros.ros.launching import describe
from seadet_ros.ros.system import CAMERA_NODES


def generate_launch_description() -> LaunchDescription:
    return describe(CAMERA_NODES)
