import numpy as np
import pytest
from making import SECOND, echoes, rows
from rosbags.rosbag2 import Reader, Writer

from seadet_ros.errors import InputError
from seadet_ros.recordings.bags import open_bag, typestore


@pytest.fixture
def rewrite(tmp_path, seadet):
    """Copies a converted bag to SQLite, with other topic names and recording times."""
    np.save(tmp_path / "a.npy", echoes(6, 2, [1]))
    seadet("convert", tmp_path / "a.npy", "-o", tmp_path / "bag")

    def rewrite(names, later_ns=0):
        with Reader(tmp_path / "bag") as reader, Writer(tmp_path / "copy", version=8) as writer:
            copies = {
                each.id: [
                    writer.add_connection(name, each.msgtype, typestore=typestore())
                    for name in names(each.topic)
                ]
                for each in reader.connections
            }
            for connection, time_ns, data in reader.messages():
                for copy in copies[connection.id]:
                    writer.write(copy, time_ns + later_ns, data)
        return tmp_path / "copy"

    return rewrite


def test_a_bag_in_a_namespace_and_recorded_on_another_clock_replays_the_same(
    tmp_path, seadet, rewrite
):
    copy = rewrite(
        lambda topic: [topic if topic.startswith("/tf") else f"/usv{topic}"], 10**7 * SECOND
    )
    seadet("replay", tmp_path / "bag", "-o", tmp_path / "a")
    seadet("replay", copy, "-o", tmp_path / "b")
    assert rows(tmp_path / "a/tracks.csv") == rows(tmp_path / "b/tracks.csv") != []


def test_two_radars_in_one_bag_are_not_guessed_between(rewrite):
    copy = rewrite(lambda topic: [f"/fore{topic}", f"/aft{topic}"])
    with (
        pytest.raises(InputError, match="more than one radar/iq: /aft/radar/iq, /fore/radar/iq"),
        open_bag(copy),
    ):
        pass


def test_a_bag_with_no_radar_or_camera_is_refused(rewrite):
    copy = rewrite(lambda topic: [topic.replace("radar", "sonar")])
    with pytest.raises(InputError, match="has no messages on radar/iq"), open_bag(copy):
        pass


def test_a_replay_without_the_mounting_says_why_it_has_no_tracks(tmp_path, seadet, rewrite):
    _, said = seadet(
        "replay", rewrite(lambda topic: [topic] * (topic != "/tf_static")), "-o", tmp_path / "a"
    )
    assert "no transform from odom to radar_link" in said
    assert len(rows(tmp_path / "a/radar_detections.csv")) == 10
