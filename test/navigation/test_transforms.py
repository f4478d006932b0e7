import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from making import SECOND, START

from seadet_ros.navigation.transforms import (
    OPTICAL,
    MissingTransformError,
    Pose,
    Transform,
    TransformBuffer,
    wrap,
)
from seadet_ros.ros.messages.common import rotation_of, vector_of
from seadet_ros.ros.messages.navigation import write_transform

angle = st.floats(-3.1, 3.1)
poses = st.builds(Pose.from_euler, st.tuples(*[st.floats(-1e3, 1e3)] * 3), angle, angle, angle)


def boat(seconds, yaw=0.0, x=0.0):
    return Transform(
        START + round(seconds * SECOND), "odom", "base", Pose.from_euler((x, 0, 0), yaw=yaw)
    )


def tree(*links):
    frames = TransformBuffer()
    for link in links:
        frames.add(link)
    return frames


@given(st.floats(-100, 100))
def test_wrapping_keeps_the_direction(value):
    assert -np.pi <= wrap(value) <= np.pi
    assert np.exp(1j * wrap(value)) == pytest.approx(np.exp(1j * value))


@given(poses, poses)
def test_siblings_are_related_through_their_parent(left, right):
    frames = tree(
        Transform(0, "base", "left", left, True), Transform(0, "base", "right", right, True)
    )
    point = np.array([1.0, 2, 3])
    in_left = frames.pose("left", "right", START).apply(point)
    assert left.apply(in_left) == pytest.approx(right.apply(point), abs=1e-6)


def test_an_optical_frame_looks_along_z_with_y_down():
    assert OPTICAL.apply(np.eye(3)) == pytest.approx(np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]))


def test_interpolation_turns_the_short_way_through_south():
    pose = tree(boat(0, 3.0, 0), boat(1, -3.0, 10)).pose("odom", "base", START + SECOND // 2)
    assert (abs(pose.yaw_rad), pose.position[0]) == pytest.approx((np.pi, 5))


def test_a_stale_or_missing_link_is_named():
    frames = tree(boat(0))
    with pytest.raises(MissingTransformError, match=r"from odom to base is 2\.0 s out of date"):
        frames.pose("odom", "base", START + 2 * SECOND)
    with pytest.raises(MissingTransformError, match="no transform from odom to radar"):
        frames.pose("odom", "radar", START)


def test_history_starts_again_when_time_jumps_back():
    frames = tree(boat(100, x=1), boat(101, x=1), boat(0, x=7))
    assert frames.pose("odom", "base", START).position[0] == 7


def test_a_loop_is_refused():
    with pytest.raises(MissingTransformError, match="loop"):
        tree(boat(0), Transform(START, "base", "odom", Pose())).pose("odom", "base", START)


@given(poses, poses, poses, st.floats(0, 1))
def test_lookups_equal_tf2s(before, after, mount, share):
    tf2 = pytest.importorskip("tf2_py")
    from rclpy.serialization import deserialize_message
    from rclpy.time import Time
    from tf2_msgs.msg import TFMessage

    from seadet_ros.ros.messages.cdr import serialise

    links = [
        Transform(START, "odom", "base", before),
        Transform(START + SECOND, "odom", "base", after),
    ]
    links.append(Transform(START, "base", "radar", mount, static=True))
    buffer = tf2.BufferCore()
    for link in links:
        data = serialise("tf2_msgs/msg/TFMessage", *write_transform(link))
        (message,) = deserialize_message(data, TFMessage).transforms
        (buffer.set_transform_static if link.static else buffer.set_transform)(message, "test")
    stamp_ns = START + round(share * SECOND)
    theirs = buffer.lookup_transform_core("radar", "odom", Time(nanoseconds=stamp_ns)).transform
    ours = tree(*links).pose("radar", "odom", stamp_ns)
    assert ours.position == pytest.approx(vector_of(theirs.translation), abs=1e-3)
    assert ours.rotation == pytest.approx(rotation_of(theirs.rotation), abs=1e-6)


def test_a_stamp_that_repeats_and_frames_that_come_and_go_take_no_more_room():
    frames = tree(*(boat(0, x=x) for x in range(50)))
    assert frames.pose("odom", "base", START).position[0] == 49
    assert len(frames._links["base"]) == 1
    for second in range(2000):
        frames.add(boat(second))
        frames.add(Transform(START + second * SECOND, "base", f"object_{second}", Pose()))
    assert len(frames._links) <= 200
    assert frames.joined("odom", "object_1990")


def test_a_frame_follows_a_link_that_is_added_moved_or_removed_above_it():
    links = tree(Transform(START, "base", "radar", Pose(), static=True))
    assert links.ancestry("radar") == ("radar", "base")
    for world in ("odom", "map"):
        links.add(Transform(START, world, "base", Pose()))
        assert links.ancestry("radar") == ("radar", "base", world)
    links.remove("base")
    assert links.root("radar") == "base"
