from collections import Counter

import pytest
from making import rows

from seadet_ros.recordings.storage import open_storage
from seadet_ros.ros.messages.cdr import deserialise
from seadet_ros.ros.messages.topics import TOPICS


@pytest.fixture
def scenario(tmp_path):
    (tmp_path / "sea.yaml").write_text(
        "duration_s: 6\nradar: {kind: scan, cell_m: 5, cells: 100}\npod: {frames_per_s: 0}\n"
        "targets: [{name: tug, mmsi: 999000001, kind: vessel, size_m: 20, range_m: 300}]"
    )
    return tmp_path / "sea.yaml"


def test_a_trials_bag_has_its_tracks_and_what_rviz_needs_but_commands_no_pod(
    tmp_path, scenario, seadet
):
    for replace in ([], ["--replace"]):
        assert seadet("simulate", scenario, "-o", tmp_path, *replace)[0] == 0
    with open_storage(tmp_path / "outputs") as bag:
        messages = [
            (topic, deserialise(bag.types[topic], data)) for topic, _, data in bag.read(bag.types)
        ]
    counts = Counter(topic for topic, _ in messages)
    listed = sum(len(message.detections) for topic, message in messages if topic == "/tracks")
    assert listed == len(rows(tmp_path / "tracks.csv")) > 20
    assert (
        min(counts[f"/{name}"] for name in ("tf", "markers", "obstacles", "alerts", "situation"))
        >= 5
    )
    assert min(counts[name] for name in ("/tf_static", "/radar/image", "/replay/pod/aim")) >= 1
    assert not [topic for topic in counts if topic.startswith("/pod/") or topic == "/radar/sector"]
    assert bag.types["/markers"] == TOPICS["markers"].type


def test_a_users_own_folder_named_outputs_is_never_replaced(tmp_path, scenario, seadet):
    (tmp_path / "outputs").mkdir()
    (tmp_path / "outputs/metadata.yaml").write_text("mine")
    assert "not an earlier output" in seadet("simulate", scenario, "-o", tmp_path, "--replace")[0]
    assert (tmp_path / "outputs/metadata.yaml").read_text() == "mine"
