"""All that concerns ROS: messages, nodes and launching."""
