"""The radar nodes alone: pulses in, detections out."""

from launch import LaunchDescription

from seadet_ros.ros.launching import describe
from seadet_ros.ros.system import RADAR_NODES


def generate_launch_description() -> LaunchDescription:
    return describe(RADAR_NODES)
