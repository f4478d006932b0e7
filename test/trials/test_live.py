"""A live trial's files, with no ROS: where they are, and when."""

import json

import numpy as np
import pytest
from making import SECOND, START, rows

from seadet_ros.errors import InputError
from seadet_ros.navigation.own_ship import OwnShipSettings
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.outputs import staged
from seadet_ros.settings.parameters import Parameters
from seadet_ros.tracking.reports import TrackReport, Tracks
from seadet_ros.trials.live import live_trial


def gone(_):
    raise BrokenPipeError


def begin(folder, replace=False):
    return live_trial(folder, replace, START, OwnShipSettings(), gone)


def report(trial, second, *ids):
    now_ns, still = START + second * SECOND, (np.zeros(2), np.eye(4), 1)
    trial.results.add(Transform(0, "odom", "base_link", Pose(), static=True), now_ns)
    tracks = [TrackReport(i, "unknown" if i > 1 else "buoy", 1, np.ones(3), *still) for i in ids]
    trial.results.add(Tracks(now_ns, "odom", tracks), now_ns)


def summary(folder):
    return json.loads((folder / "summary.json").read_text(), parse_constant=pytest.fail)


def test_results_can_be_read_while_the_trial_runs_and_say_what_made_them(tmp_path):
    parameters = Parameters()
    parameters.set({"pfa": 1e-4})
    with begin(out := tmp_path / "out") as trial:
        trial.results.record_settings(parameters, ["radar_classifier", "cueing", "nmea_bridge"])
        report(trial, 1, 1)
        trial.keep()
        report(trial, 2, 1)
        assert (len(rows(out / "tracks.csv")), summary(out)["finished"]) == (2, False)
        assert [path.name for path in tmp_path.iterdir()] == ["out"]
        with pytest.raises(InputError, match="still writing"), begin(out, replace=True):
            pass
        assert trial.finish() is None
    said = summary(out)
    assert (said["finished"], said["settings"]["radar_classifier"]["pfa"]) == (True, 1e-4)
    assert said["settings"]["cueing"]["base_frame"] == "base_link"
    assert f"seadet_ros {said['version']}" in (out / "report.html").read_text()


def test_a_crash_keeps_the_results_and_a_trial_that_never_starts_does_not_replace_them(tmp_path):
    for seconds in ([1, 2], []):
        with pytest.raises(RuntimeError), begin(tmp_path, replace=True) as trial:
            for second in seconds:
                report(trial, second, 1)
            trial.keep()
            raise RuntimeError
        assert (len(rows(tmp_path / "tracks.csv")), summary(tmp_path)["tracks"]) == (2, 1)
        assert not list(tmp_path.glob(".*"))


def test_tracks_that_have_ended_leave_memory_but_not_the_results(tmp_path):
    with begin(tmp_path) as trial:
        for second in range(1, 101):
            report(trial, second, *range(10 * second - 9, 10 * second + 1))
            trial.keep()
            for _ in range(9):
                trial.results.note(f"fault {second}")
        shown = trial.results.history.shown
        trial.finish()
    assert (len(shown) < 350, shown[0].name) == (True, "buoy")
    features = json.loads((tmp_path / "tracks.geojson").read_text())["features"]
    assert sorted(feature["id"] for feature in features) == list(range(1, 1001))
    assert [summary(tmp_path)[key] for key in ("tracks", "confirmed_tracks")] == [1000, 1]
    notes = summary(tmp_path)["notes"]
    assert (len(notes), notes[0][-7:], notes[-1][-9:]) == (400, "fault 1", "fault 100")


def test_a_users_file_that_appears_meanwhile_is_kept_and_so_is_ours(tmp_path):
    with begin(tmp_path / "out") as trial:
        report(trial, 1, 1)
        trial.keep()
        (tmp_path / "out/report.html").write_text("mine")
        assert "not an earlier output" in trial.finish()
    theirs = tmp_path / "boxes.csv"
    with pytest.raises(InputError, match="appeared meanwhile"), staged(theirs) as ours:
        ours.write_text("ours")
        theirs.write_text("mine")
    assert (tmp_path / "out/report.html").read_text() == theirs.read_text() == "mine"
    assert next(tmp_path.glob("seadet-*/boxes.csv")).read_text() == "ours"
