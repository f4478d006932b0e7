import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from making import echoes, rows, seascape, write_ipix

from seadet_ros.recordings.bags import create_bag, open_bag


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def test_the_buoy_is_found_cued_and_confirmed_and_its_bag_replays_the_same(tmp_path, seadet):
    code, said = seadet(
        "simulate", "buoy_500m", "--seed", 1, "--duration", 8, "-o", tmp_path / "sim"
    )
    assert code == 0
    assert said.index("found") < said.index("cued") < said.index("confirmed  track 1 as buoy")
    result = summary(tmp_path / "sim")
    (target,) = result["targets"]
    assert (result["false_tracks"], target["confirmed_as"]) == (0, "buoy")
    assert (
        target["tracked_s"]
        <= target["in_frame_s"]
        <= target["confirmed_s"]
        < target["tracked_s"] + 3
    )
    assert target["held_fraction"] > 0.9
    assert target["position_rmse_m"] < 25
    last = rows(tmp_path / "sim/tracks.csv")[-1]
    assert (float(last["latitude"]), float(last["longitude"])) == pytest.approx(
        (44.5039, -63.4031), abs=4e-4
    )

    assert seadet("replay", tmp_path / "sim/bag", "-o", tmp_path / "again")[0] == 0
    again = summary(tmp_path / "again")
    assert (again["camera_frames"], again["radar_windows"]) == (81, result["radar_windows"])
    assert (again["targets"][0]["tracked_s"], again["targets"][0]["confirmed_as"]) == (
        pytest.approx(target["tracked_s"], abs=0.5),
        "buoy",
    )


def test_real_echoes_of_a_floating_sphere_give_one_track_and_steer_the_pod(tmp_path, seadet, data):
    seadet(
        "convert",
        "--bearing-deg",
        128,
        data / "ipix/ipix040_hh_bin07_target.npy",
        "-o",
        tmp_path / "bag",
    )
    assert seadet("replay", tmp_path / "bag", "-o", tmp_path)[0] == 0
    assert summary(tmp_path)["radar_detections"] > 200
    assert {(r["id"], r["range_m"], r["bearing_deg"]) for r in rows(tmp_path / "tracks.csv")} == {
        ("1", "2664.00", "128.00")
    }
    pans = [float(row["pan_rad"]) for row in rows(tmp_path / "pod_commands.csv")]
    assert len(pans) > 1000
    assert np.degrees(pans) == pytest.approx(-128, abs=0.01)


def test_real_clutter_gives_no_track(tmp_path, seadet, data):
    seadet("convert", *sorted(data.glob("ipix/*_clutter.npy")), "-o", tmp_path / "bag")
    assert seadet("replay", tmp_path / "bag", "-o", tmp_path)[0] == 0
    result = summary(tmp_path)
    assert result["radar_windows"] > 1100
    assert (result["tracks"], result["pod_commands"]) == (0, 0)


def test_a_bag_keeps_its_carrier_and_replays_repeatably(tmp_path, seadet):
    np.save(tmp_path / "s_band.npy", echoes(12, 4, [2]))
    seadet(
        "convert",
        tmp_path / "s_band.npy",
        "--carrier-hz",
        4.695e9,
        "--prf",
        500,
        "--range-m",
        900,
        "-o",
        tmp_path / "bag",
    )
    for name in "ab":
        assert seadet("replay", tmp_path / "bag", "-o", tmp_path / name)[0] == 0
    for file in ("radar_detections.csv", "tracks.csv", "pod_commands.csv"):
        assert (tmp_path / "a" / file).read_text() == (tmp_path / "b" / file).read_text()
    found = rows(tmp_path / "a/radar_detections.csv")
    assert [(row["cell"], row["range_m"]) for row in found] == [("2", "930.0")] * 44


def test_an_ipix_file_gives_a_track_with_its_place_on_earth(tmp_path, seadet):
    seadet(
        "convert",
        write_ipix(tmp_path / "a.cdf", {"hh": echoes(6, 14, [6])}),
        "-o",
        tmp_path / "bag",
    )
    seadet("replay", tmp_path / "bag", "-o", tmp_path)
    last = rows(tmp_path / "tracks.csv")[-1]
    assert (last["range_m"], last["bearing_deg"]) == ("2664.00", "128.90")
    assert (float(last["latitude"]), float(last["longitude"])) == pytest.approx(
        (44.6049, -63.4039), abs=2e-4
    )


def test_a_video_gives_boxes_by_command_and_through_a_bag(tmp_path, seadet):
    video = cv2.VideoWriter(str(tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 5, (640, 360))
    for across_m in (10, 0, -10):
        video.write(seascape(across_m=across_m)[0])
    video.release()
    seadet("camera", "detect", tmp_path / "a.avi", "-o", tmp_path / "boxes.csv")
    seadet("convert", tmp_path / "a.avi", "-o", tmp_path / "bag")
    seadet("replay", tmp_path / "bag", "-o", tmp_path)
    direct, replayed = rows(tmp_path / "boxes.csv"), rows(tmp_path / "camera_detections.csv")
    assert [row["image"] for row in direct] == ["0.000", "0.200", "0.400"]
    assert [float(row["x1"]) for row in replayed] == pytest.approx(
        [float(row["x1"]) for row in direct], abs=2
    )


def test_a_corrupt_frame_in_a_bag_is_counted_and_the_rest_are_used(tmp_path, seadet):
    from seadet_ros.camera.boxes import Image
    from seadet_ros.ros.messages.images import CompressedImage

    with create_bag(tmp_path / "bag") as bag:
        bag.write(10, CompressedImage(10, "camera", "jpeg", b"rubbish"))
        bag.write(20, Image(20, "camera", seascape()[0]))
    with open_bag(tmp_path / "bag") as bag:
        assert bag.topics == {"camera/image_raw/compressed"}
    assert (
        "skipped 1 on camera/image_raw/compressed: not a whole picture"
        in seadet("replay", tmp_path / "bag", "-o", tmp_path)[1]
    )
    assert summary(tmp_path)["camera_detections"] == 1


def test_an_earlier_result_is_kept_unless_replaced_and_other_files_always(tmp_path, seadet):
    (tmp_path / "notes.txt").write_text("mine")
    command = ("simulate", "buoy_500m", "-o", tmp_path, "--duration")
    assert seadet(*command, 0.1)[0] == 0
    assert "holds an earlier result" in seadet(*command, 0.2)[0]
    assert summary(tmp_path)["duration_s"] == 0.1
    assert seadet(*command, 0.2, "--replace")[0] == 0
    assert summary(tmp_path)["duration_s"] == 0.2
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_help_loads_no_heavy_library():
    script = "import sys, seadet_ros.cli.main; print({'numpy', 'cv2', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
