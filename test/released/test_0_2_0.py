"""Files that release 0.2.0 wrote still open, whole. `make_files.py` says how they were made."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from making import echoes, rows
from ruamel.yaml import YAML

import seadet_ros
from seadet_ros.inference.models import Model
from seadet_ros.recordings.bags import open_bag
from seadet_ros.settings.parameters import NODES, Parameters, ros_value

FILES = Path(__file__).parent / "0.2.0"


def expected(name, *columns):
    return np.array(
        [[float(row[each]) for each in columns] for row in rows(FILES / "expected" / name)]
    )


@pytest.fixture(scope="module")
def trials():
    """The bag, replayed with that release's parameter file, camera model and each radar model."""
    return {
        name: seadet_ros.replay(
            FILES / "bag",
            FILES / "usv.yaml",
            radar_model=str(FILES / f"{name}.onnx"),
            camera_model=str(FILES / "camera.onnx"),
        )
        for name in ("radar", "calibrated")
    }


@pytest.mark.parametrize("name", ["radar", "calibrated"])
def test_a_trained_or_calibrated_radar_model_gives_the_same_detections(trials, name):
    tolerances = {"time_s": 0, "cell": 0, "threshold": 1e-4, "score": 0.3, "radial_mps": 0.05}
    for column, tolerance in tolerances.items():
        theirs = expected(f"{name}_detections.csv", column).ravel()
        assert trials[name].radar_detections[column] == pytest.approx(theirs, abs=tolerance), column


def test_calibrating_a_radar_model_again_gives_it_memory_and_keeps_its_other_dwells(
    tmp_path, seadet
):
    old, new = FILES / "calibrated.onnx", tmp_path / "new.onnx"
    np.save(tmp_path / "sea.npy", echoes(10.3, 8))
    assert (
        seadet("radar", "calibrate", tmp_path / "sea.npy", "--model", old, "--pfa", 0.1, "-o", new)[
            0
        ]
        == 0
    )
    before, after = (Model(str(path), "radar").card for path in (old, new))
    assert list(after["sequence_calibration"]) == ["1024"]
    assert after["calibration"]["512"] == before["calibration"]["512"]


def test_a_camera_model_gives_the_same_box(tmp_path, seadet):
    options = ("--model", FILES / "camera.onnx", "-o", tmp_path / "boxes.csv")
    assert seadet("camera", "detect", FILES / "photo.jpg", *options)[0] == 0
    (ours,), (theirs,) = rows(tmp_path / "boxes.csv"), rows(FILES / "expected/boxes.csv")
    assert (list(ours), ours["class"]) == (list(theirs), theirs["class"])
    # That release ran it in 8 bits, which not every processor does.
    for column, tolerance in {"score": 0.05, "x1": 1, "y1": 1, "x2": 1, "y2": 1}.items():
        assert float(ours[column]) == pytest.approx(float(theirs[column]), abs=tolerance), column


def test_every_message_of_a_bag_is_read():
    listed = YAML(typ="safe").load(FILES / "bag/metadata.yaml")["rosbag2_bagfile_information"]
    read = Counter()
    with open_bag(FILES / "bag", with_commands=True) as bag:
        for _, name, data in bag:
            bag.decode(name, data)
            read[bag.names[name]] += 1
    assert read == {
        topic["topic_metadata"]["name"]: topic["message_count"]
        for topic in listed["topics_with_message_count"]
    }


def test_a_bag_replays_to_a_track_in_the_same_place(trials):
    trial, theirs = (
        trials["radar"],
        expected("tracks.csv", "x_m", "y_m", "latitude", "longitude")[-1],
    )
    assert (trial.summary["skipped"], trial.summary["false_tracks"]) == ({}, 0)
    assert len(trial.camera_detections)
    last = trial.tracks[-1]
    assert (last["x_m"], last["y_m"]) == pytest.approx(theirs[:2], abs=10)
    assert (last["latitude"], last["longitude"]) == pytest.approx(theirs[2:], abs=1e-4)


@pytest.mark.parametrize("name", ["usv.yaml", "every_parameter.yaml"])
def test_every_value_of_a_parameter_file_reaches_its_node(name):
    parameters = Parameters()
    parameters.load(FILES / name)
    for section, block in YAML(typ="safe").load(FILES / name).items():
        node = "cueing" if section == "/**" else section
        ours = dict(parameters.of(NODES[node]).values())
        for key, value in block["ros__parameters"].items():
            assert np.ravel(ros_value(ours[key])).tolist() == np.ravel(value).tolist(), (node, key)


def test_a_scenario_still_runs(tmp_path, seadet):
    options = ("--duration", 1.5, "--set", f"camera_model={FILES / 'camera.onnx'}", "-o", tmp_path)
    assert "1 detections in 1 windows" in seadet("simulate", FILES / "scenario.yaml", *options)[1]
