"""Thin ROS 2 nodes round the stages. The only code that imports rclpy."""

from seadet_ros.ros.standalone.interfaces import provide_interfaces

provide_interfaces("vision_msgs", "tf2_msgs")
