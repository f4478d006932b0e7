import cv2
import numpy as np
import pytest
from making import START
from passage import Passage, ahead, turned

from seadet_ros.camera.boxes import Image
from seadet_ros.camera.lens import Lens, StampedLens
from seadet_ros.navigation.transforms import OPTICAL, Pose, Transform
from seadet_ros.pod.conventions import Joints
from seadet_ros.recordings.bags import create_bag
from seadet_ros.recordings.mounting import default_mounting
from seadet_ros.settings.parameters import Parameters

LENS = Lens(320, 180, (600.0, 600.0), (160, 90))
CLOUDS = cv2.GaussianBlur(
    np.random.default_rng(0).integers(0, 256, (180, 700, 3), np.uint8), (0, 0), 1.5
)


def with_camera(mount=None, pan_sign=1):
    """A spoiler that adds a fixed camera, or else one on a pod that sweeps across clouds."""

    def add(link, time_s):
        pan_rad = 0.0 if mount else 0.1 * np.sin(2 * time_s)
        left = 190 - round(600 * pan_rad)
        return [
            link,
            Transform(START, "base_link", "eye", mount, static=True)
            if mount
            else Joints(link.stamp_ns, {"pan": pan_sign * pan_rad, "tilt": 0.0}),
            StampedLens(link.stamp_ns, "eye", LENS),
            Image(link.stamp_ns, "eye", CLOUDS[:, left : left + 320]),
        ]

    return {"tf": add}


@pytest.fixture
def doctor(seadet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def record(mounted=True, **spoilers):
        with create_bag(tmp_path / "bag") as bag:
            for link in default_mounting(START)[not mounted :]:
                bag.write(START, link)
            for now_ns, readings in Passage("tf fix radar").steps(5, **spoilers):
                for reading in readings:
                    bag.write(now_ns, reading)
        return lambda *options: seadet("doctor", "bag", *options)

    return record


def test_a_good_boat_gets_a_line_for_each_input_and_a_first_file_that_replaces_none(
    doctor, tmp_path
):
    examine = doctor(**with_camera())
    status, said = examine()
    assert (status, said.splitlines()[-1]) == (0, "No fault found.")
    assert "radar/detections /radar/detections 2.0 Hz 0.00 s radar_link good" in " ".join(
        said.split()
    )
    Parameters().load(written := tmp_path / "seadet.yaml")
    written.write_text("mine")
    assert (examine()[0], written.read_text()) == (0, "mine")


@pytest.mark.parametrize(
    ("spoilers", "words"),
    [
        ({"mounted": False}, "no transform from base_link to the radar's frame 'radar_link'"),
        ({"tf": turned(lambda yaw: 90 - yaw)}, "yaw is a compass heading"),
        ({"radar": ahead(-18)}, "radar/detections is stamped 18.0 s behind"),
        (with_camera(Pose()), "frame eye is not optical"),
        (with_camera(pan_sign=-1), "pan has a reversed sign"),
    ],
    ids=[
        "a missing transform",
        "a compass heading",
        "a clock offset",
        "a body frame",
        "a reversed pod",
    ],
)
def test_each_fault_is_named_with_the_yaml_that_mends_it(doctor, tmp_path, spoilers, words):
    examine = doctor(**spoilers)
    status, said = examine()
    assert (status, words in said) == ("error: 1 fault found", True), said
    mend = tmp_path / "mend.yaml"
    mend.write_text("\n".join(line for line in said.splitlines() if line.startswith("    ")))
    assert examine("--params-file", mend)[0] == 0


def test_a_mistyped_topic_is_named_with_the_one_that_was_meant(doctor):
    status, said = doctor(**with_camera(OPTICAL))("--topic", "gps/fix:=/gps/fxi")
    assert status == "error: 1 fault found"
    assert 'remap: ["gps/fix:=/gps/fix"]' in said
