import pytest
from making import START, received

from seadet_ros.pod.conventions import DriverCommand, Joints
from seadet_ros.ros.messages.topics import COMMAND_TOPICS


@pytest.mark.parametrize(
    ("output", "read", "expected"),
    [
        ("joint_state", lambda sent: [*sent.position, *sent.name], [1, -0.5, "pan", "tilt"]),
        ("joint_state_speed", lambda sent: [*sent.position, *sent.velocity], [1, -0.5, 2, 2]),
        ("float_array", lambda sent: [*sent.data], [1, -0.5]),
        (
            "trajectory",
            lambda sent: [*sent.points[0].positions, sent.points[0].time_from_start.nanosec],
            [1, -0.5, 250_000_000],
        ),
    ],
)
def test_a_command_is_written_in_each_convention(output, read, expected):
    command = DriverCommand(Joints(START, {"pan": 1.0, "tilt": -0.5}), 2.0, 0.25, 7)
    topic = COMMAND_TOPICS[output]
    assert read(received(topic.type, *topic.messages(command))) == expected
