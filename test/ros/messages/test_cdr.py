import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.interfaces import Nodetype
from scipy.spatial.transform import Rotation

from seadet_ros.ros.messages.cdr import deserialise, serialise, typestore
from seadet_ros.ros.messages.common import quaternion
from seadet_ros.ros.messages.topics import COMMAND_TOPICS, TOPICS

KINDS = sorted({topic.type for topic in (*TOPICS.values(), *COMMAND_TOPICS.values())})


def made_up(field, random):
    """A value of a field, both as nested dictionaries and as rosbags has it."""
    node, detail = field
    if node == Nodetype.NAME:
        pairs = {name: made_up(each, random) for name, each in typestore().fielddefs[detail][1]}
        ours, theirs = ({name: pair[side] for name, pair in pairs.items()} for side in (0, 1))
        return ours, typestore().types[detail](**theirs)
    if node == Nodetype.BASE:
        number = int(random.integers(2 if detail[0] == "bool" else 100))
        return ("é" + "a" * (number % 9) if detail[0] == "string" else number,) * 2
    item, length = detail
    pairs = [
        made_up(item, random)
        for _ in range(length if node == Nodetype.ARRAY else random.integers(3))
    ]
    ours, theirs = ([pair[side] for pair in pairs] for side in (0, 1))
    is_numbers = item[0] == Nodetype.BASE and item[1][0] != "string"
    return ours, np.array(theirs, item[1][0]) if is_numbers else theirs


@pytest.mark.parametrize("kind", KINDS)
def test_every_type_gets_the_bytes_that_rosbags_gives_it(kind):
    random = np.random.default_rng(0)
    for _ in range(20):
        fields, message = made_up((Nodetype.NAME, kind), random)
        assert serialise(kind, fields) == bytes(typestore().serialize_cdr(message, kind))


def test_what_is_left_out_is_zero_but_for_a_quaternion():
    kind = "nav_msgs/msg/Odometry"
    odometry = deserialise(kind, serialise(kind, {"child_frame_id": "boat"}))
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("", "boat")
    assert (odometry.pose.pose.position.x, odometry.pose.pose.orientation.w) == (0, 1)
    assert odometry.twist.covariance.tolist() == [0] * 36


@pytest.mark.parametrize("level", [2, b"\2"])
def test_a_byte_may_be_a_number_or_bytes(level):
    kind = "diagnostic_msgs/msg/DiagnosticStatus"
    assert deserialise(kind, serialise(kind, {"level": level})).level == 2


def test_a_fixed_array_of_the_wrong_length_is_refused():
    with pytest.raises(ValueError, match="an array of 9 numbers"):
        serialise("sensor_msgs/msg/CameraInfo", {"k": np.ones(8)})


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.tuples(*[st.floats(-np.pi, np.pi)] * 3))
def test_a_quaternion_gives_back_its_rotation(angles_rad):
    matrix = Rotation.from_euler("xyz", angles_rad).as_matrix()
    parts = list(quaternion(matrix).values())
    assert np.linalg.norm(parts) == pytest.approx(1)
    assert Rotation.from_quat(parts).as_matrix() == pytest.approx(matrix, abs=1e-12)
