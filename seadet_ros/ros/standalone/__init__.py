"""What a machine without a ROS install lacks."""
