"""Bags from ROS 1 and Humble, and cameras that were recorded as video."""

from collections import Counter
from fractions import Fraction

import av
import numpy as np
import pytest
from making import SECOND, START, grey_levels, grey_video
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from seadet_ros.camera.boxes import Image
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.recordings.bags import open_bag
from seadet_ros.ros.messages.cdr import serialise, typestore
from seadet_ros.ros.messages.common import header
from seadet_ros.ros.messages.images import image_fields
from seadet_ros.ros.messages.navigation import write_transform
from seadet_ros.tracking.fusion import LaserRange

IMAGE, RANGE, TF = "sensor_msgs/msg/Image", "sensor_msgs/msg/Range", "tf2_msgs/msg/TFMessage"
STILL, FOXGLOVE = "sensor_msgs/msg/CompressedImage", "foxglove_msgs/msg/CompressedVideo"
FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
GREY = serialise(IMAGE, image_fields(START, "/eye", np.full((4, 6), 99, "u1"), "mono8"))
OLD_RANGE = serialise(RANGE, {"header": header(START, "laser"), "max_range": 900, "range": 250})[
    :-4
]
LINK = serialise(TF, *write_transform(Transform(START, "/odom", "/base_link", Pose())))
MESSAGES = [("/eye/image", IMAGE, GREY), ("/pod/range", RANGE, OLD_RANGE), ("/tf", TF, LINK)]


def write_ros2(path, messages):
    with rosbag2.Writer(path, version=8) as bag:
        kinds = {topic: kind for topic, kind, _ in messages}
        links = {t: bag.add_connection(t, kind, typestore=typestore()) for t, kind in kinds.items()}
        for index, (topic, _, data) in enumerate(messages):
            bag.write(links[topic], START + index * SECOND // 10, data)
    return path


def as_ros1(messages):
    """With the older tf package's type, and a topic that lacks its leading slash."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    for topic, kind, data in messages:
        yield topic[1:], kind.replace(TF, "tf/msg/tfMessage"), bytes(store.cdr_to_ros1(data, kind))


def write_ros1(path, messages):
    with rosbag1.Writer(path) as bag:
        for topic, kind, data in as_ros1(messages):
            bag.write(bag.add_connection(topic, kind, msgdef="int8 a", md5sum="0"), START, data)
    return path


def write_ros1_mcap(path, messages):
    with path.open("wb") as file:
        (bag := McapWriter(file)).start("ros1")
        for topic, kind, data in as_ros1(messages):
            schema = bag.register_schema(kind.replace("/msg", ""), "ros1msg", b"")
            bag.add_message(bag.register_channel(topic, "ros1", schema), START, data, START)
        bag.finish()
    return path


def read(path):
    with open_bag(path) as bag:
        steps = bag.steps(skipped := Counter(), lambda *_: None)
        values = [value for _, readings in steps for value in readings]
        assert not skipped
        return values, " | ".join(bag.notes)


@pytest.mark.parametrize(
    ("write", "name"), [(write_ros2, "humble"), (write_ros1, "a.bag"), (write_ros1_mcap, "a.mcap")]
)
def test_an_older_bag_gives_the_same_values(tmp_path, write, name):
    values, said = read(write(tmp_path / name, MESSAGES))
    found = {type(each): each for each in values}
    assert (found[Image].frame_id, found[Image].pixels.mean()) == ("eye", 99)
    assert (found[LaserRange].range_m, found[Transform].child) == (250, "base_link")
    assert said == "/eye/image is taken as camera/image_raw"


def test_a_ros1_bag_with_no_index_is_refused_with_the_cure(tmp_path):
    path = write_ros1(tmp_path / "a.bag", MESSAGES)
    path.write_bytes(path.read_bytes()[:-150])
    with pytest.raises(InputError, match="rosbag reindex"):
        read(path)


def test_a_real_ros1_bag_gives_its_picture(data):
    values, _ = read(data / "bags/fiducials_aruco_images.bag")
    assert [each.pixels.shape for each in values if isinstance(each, Image)] == [(960, 1280, 3)]


def test_a_depth_image_is_no_camera_and_is_named_as_not_used(tmp_path):
    deep = serialise(IMAGE, image_fields(START, "eye", np.full((4, 6), 999, "u2"), "16UC1"))
    messages = [("/thermal/image", IMAGE, deep), ("/eye/depth/image", IMAGE, deep)]
    assert read(write_ros2(tmp_path / "bag", messages))[1].split(" | ") == [
        "/thermal/image is taken as camera/image_raw",
        "not used: /eye/depth/image",
    ]


def packets(encoder):
    """Each with its frame's number. Key frames are 10 apart, and B-frames come out of order."""
    coder = av.CodecContext.create(encoder, "w")
    coder.width, coder.height, coder.pix_fmt, coder.time_base = 64, 48, "yuv420p", Fraction(1, 10)
    settings = "keyint=10:scenecut=0:log-level=none:pools=none"
    coder.options = {"x264-params": "keyint=10:scenecut=0", "x265-params": settings}
    return [(p.pts, bytes(p)) for frame in [*grey_video(20), None] for p in coder.encode(frame)]


def video(kind, format, packets):
    for number, data in packets:
        head = header(START + number * SECOND // 10, "eye")
        fields = {"header": head, "timestamp": head["stamp"], "frame_id": "eye"}
        fields |= {"format": format, "encoding": format, "data": np.frombuffer(data, "u1")}
        yield "/eye/video", kind, serialise(kind, fields)


@pytest.mark.parametrize(
    ("kind", "format", "encoder"),
    [(STILL, "h264", "libx264"), (FOXGLOVE, "h265", "libx265"), (FFMPEG, "libx264", "libx264")],
)
def test_a_video_topic_gives_each_frame_with_its_own_stamp(tmp_path, kind, format, encoder):
    frames, said = read(write_ros2(tmp_path / "bag", list(video(kind, format, packets(encoder)))))
    assert grey_levels(frames) == list(range(20))
    assert [frame.stamp_ns for frame in frames] == [START + n * SECOND // 10 for n in range(20)]
    assert said == "/eye/video is taken as camera/image_raw/compressed"


def test_video_recorded_from_between_key_frames_starts_at_the_next_and_says_so(tmp_path):
    frames, said = read(
        write_ros2(tmp_path / "bag", list(video(FFMPEG, "h264", packets("libx264")[3:])))
    )
    assert grey_levels(frames) == list(range(10, 20))
    assert "7 of 17 video packets gave no picture" in said


@pytest.mark.parametrize("format", ["h264", "theora"])
def test_video_that_cannot_be_decoded_is_named(tmp_path, format):
    with pytest.raises(InputError, match=f"/eye/video is unreadable: it is video in {format}"):
        read(write_ros2(tmp_path / "bag", list(video(FOXGLOVE, format, [(0, b"\0\0\1junk")]))))
