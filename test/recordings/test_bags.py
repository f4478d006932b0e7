import sqlite3
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from making import SECOND, blocks, echoes, rows
from rosbags.rosbag2 import CompressionFormat, CompressionMode, Reader, StoragePlugin, Writer

from seadet_ros.errors import InputError
from seadet_ros.recordings.bags import BagWriter, open_bag, typestore


@pytest.fixture
def rewrite(tmp_path, seadet):
    """Copies a converted bag to SQLite, with other topic names and recording times."""
    np.save(tmp_path / "a.npy", echoes(6, 2, [1]))
    seadet("convert", tmp_path / "a.npy", "-o", tmp_path / "bag")

    def rewrite(names, later_ns=0, lidar=False, storage=StoragePlugin.SQLITE3, mode="NONE"):
        writer = Writer(tmp_path / "copy", version=8, storage_plugin=storage)
        if mode != "NONE":
            writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
        with Reader(tmp_path / "bag") as reader, writer:
            kind = "sensor_msgs/msg/LaserScan"
            scans = writer.add_connection("/a_scan", kind, typestore=typestore())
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
                if lidar and connection.msgtype == kind:  # Even with the very stamps of the pulses.
                    scan = replace(typestore().deserialize_cdr(data, kind), ranges=np.ones(9, "f4"))
                    writer.write(scans, time_ns, typestore().serialize_cdr(scan, kind))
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
    copy = rewrite(lambda topic: [topic] * ("radar" not in topic))
    with pytest.raises(InputError, match="has no radar and no camera"), open_bag(copy):
        pass


def test_topics_of_other_names_are_found_and_a_lidar_is_not_taken_for_the_beam(
    tmp_path, seadet, rewrite
):
    names = {"/radar/iq": "/kband/raw", "/radar/beam": "/kband/look", "/odom": "/ekf/state"}
    copy = rewrite(lambda topic: [names.get(topic, topic)], lidar=True)
    seadet("replay", tmp_path / "bag", "-o", tmp_path / "a")
    assert "/kband/look is taken as radar/beam" in seadet("replay", copy, "-o", tmp_path / "b")[1]
    assert rows(tmp_path / "a/tracks.csv") == rows(tmp_path / "b/tracks.csv") != []


def test_a_lidar_alone_is_no_beam(rewrite):
    copy = rewrite(lambda topic: [topic] * (topic != "/radar/beam"), lidar=True)
    with pytest.raises(InputError, match="has no radar"), open_bag(copy):
        pass


def test_an_option_chooses_between_two_radars(tmp_path, seadet, rewrite):
    copy = rewrite(lambda t: [f"/fore{t}", f"/aft{t}"] if "radar" in t else [t])
    choice = ("--topic", "radar/iq:=/aft/radar/iq", "--topic", "radar/beam:=/aft/radar/beam")
    assert seadet("replay", copy, *choice, "-o", tmp_path / "a")[0] == 0
    assert rows(tmp_path / "a/tracks.csv")


def messages(path):
    with open_bag(path) as bag:
        return [(time_ns, name, bytes(data)) for time_ns, name, data in bag], bag.notes


@pytest.mark.parametrize("storage", list(StoragePlugin))
@pytest.mark.parametrize("mode", ["FILE", "MESSAGE", "NONE"])
def test_compressed_and_bare_bags_hold_the_same_messages(tmp_path, rewrite, storage, mode):
    copy = rewrite(lambda topic: [topic], storage=storage, mode=mode)
    expected = sorted(messages(tmp_path / "bag")[0])
    assert sorted(messages(copy)[0]) == expected
    (copy / "metadata.yaml").unlink()
    assert sorted(messages(next(copy.iterdir()))[0]) == sorted(messages(copy)[0]) == expected


@pytest.mark.parametrize("storage", list(StoragePlugin))
def test_a_split_bag_cut_short_gives_all_that_is_whole_and_says_so(tmp_path, seadet, storage):
    (tmp_path / "trial").mkdir()
    for part, start_s in ((9, 0), (10, 40)):
        with Writer(tmp_path / f"{part}", version=8, storage_plugin=storage) as writer:
            bag = BagWriter(writer)
            for block in blocks(echoes(4, 128), start_s=start_s):
                bag.write(block.end_ns, block)
        (file,) = (tmp_path / f"{part}").glob(f"{part}*")
        file = file.rename(tmp_path / f"trial/trial_{part}{file.suffix}")
    whole, notes = messages(tmp_path / "trial")
    assert (len(whole), notes) == (160, [])
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    kept, (note,) = messages(tmp_path / "trial")
    assert 110 < len(kept) < 130
    assert kept == whole[: len(kept)]
    assert note.startswith(f"{file.name} was cut short")


def test_messages_still_in_sqlites_log_are_read(tmp_path, rewrite):
    (file,) = rewrite(lambda topic: [topic]).glob("*.db3")
    count = len(messages(file)[0])
    recorder = sqlite3.connect(file)
    recorder.execute("PRAGMA journal_mode = WAL")
    recorder.execute(
        "INSERT INTO messages (topic_id, timestamp, data) SELECT topic_id, timestamp, data FROM messages"
    )
    recorder.commit()
    assert len(messages(file)[0]) == 2 * count
    recorder.close()


def test_a_replay_without_the_mounting_says_why_it_has_no_tracks(tmp_path, seadet, rewrite):
    _, said = seadet(
        "replay", rewrite(lambda topic: [topic] * (topic != "/tf_static")), "-o", tmp_path / "a"
    )
    assert "no transform from odom to radar_link" in said
    assert len(rows(tmp_path / "a/radar_detections.csv")) == 10


def test_reading_bags_loads_no_video_or_ais_decoder_until_one_is_needed():
    code = (
        "import sys, seadet_ros.recordings.bags; sys.exit(str({'av', 'pyais'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b"set()\n"
