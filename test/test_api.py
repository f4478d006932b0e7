import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from making import echoes, rows, seascape, write_spokes

import seadet_ros
from seadet_ros import InputError, Measurement, Tracker

PAGE = (Path(__file__).parents[1] / "docs/python.md").read_text()


@pytest.fixture
def folder(tmp_path, monkeypatch, seadet):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("boat.jpg", seascape()[0])
    np.save("pulses.npy", echoes(6, 4, [2]))
    write_spokes("spokes.npz", 12, lambda time_s: [(90, 400)])
    seadet("convert", "pulses.npy", "--range-m", 900, "-o", "trial")


@pytest.mark.parametrize("example", re.findall(r"(?s)```python\n(.*?)```", PAGE), ids=lambda _: "")
def test_each_example_in_the_manual_runs(folder, example):
    assert "assert " in example
    exec(example, {})


def test_the_manual_names_all_that_is_public():
    assert [
        name for name in seadet_ros.__all__ if name not in PAGE or not getattr(seadet_ros, name)
    ] == []


def test_replays_tables_hold_what_the_command_writes(folder, seadet):
    seadet("replay", "trial", "-o", "out")
    tracks, written = seadet_ros.replay("trial").tracks, rows("out/tracks.csv")
    assert tracks.dtype.names == tuple(written[0])
    assert tracks["stamp_s"].tolist() == [float(row["stamp_s"]) for row in written]
    assert set(tracks["class"]) == {"unknown"}
    assert np.isnan(tracks["latitude"]).all()


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: seadet_ros.CameraDetector().detect(np.zeros((9, 9, 3))), "8-bit BGR"),
        (lambda: seadet_ros.detect_pulses(np.zeros((2000, 3))), "I/Q is complex"),
        (lambda: seadet_ros.detect_pulses(echoes(2), pfaa=1), "did you mean 'pfa'"),
        (lambda: seadet_ros.detect_spokes([0], [0, 1], [9], np.zeros((2, 9))), "one value a spoke"),
        (lambda: Tracker().update(0, [Measurement(np.nan, 0)]), "not finite"),
        (lambda: Tracker().update(0, [Measurement(0, 0, error_m=0)]), "error_m must be over 0"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, complaint):
    with pytest.raises(InputError, match=complaint):
        call()
