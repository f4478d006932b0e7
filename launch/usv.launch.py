"""The whole system: radar, camera and cueing."""

from launch import LaunchDescription

from seadet_ros.ros.launching import describe
from seadet_ros.ros.system import ALL_NODES


def generate_launch_description() -> LaunchDescription:
    return describe(ALL_NODES)
