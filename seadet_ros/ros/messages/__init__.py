"""ROS messages to and from the stages' own types, for live nodes and bags alike."""
