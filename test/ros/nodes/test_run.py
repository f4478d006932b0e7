"""`seadet run` and the launch files: every process, over DDS."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from making import rows

from seadet_ros.resources import share_folder
from seadet_ros.ros.system import plan
from seadet_ros.settings.parameters import Parameters


@pytest.fixture
def start():
    started = []

    def start(*command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        started.append(subprocess.Popen(list(map(str, command)), **options))
        return started[-1]

    yield start
    for process in started:
        process.terminate()


@pytest.fixture
def run(start):
    return lambda *arguments: start(sys.executable, "-m", "seadet_ros", "run", *arguments)


def children(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def published_outside(probe, namespace):
    topics = {name for name, _ in probe.node.get_topic_names_and_types()}
    ours = (
        name
        for name in topics - {"/rosout", "/parameter_events"}
        if probe.node.count_publishers(name)
    )
    return {name for name in ours if not name.startswith(namespace)}


def finish(process, code=0):
    said = process.communicate(timeout=180)[0]
    assert process.returncode == code, said
    assert "Traceback" not in said
    return said


def test_the_demo_finds_cues_and_confirms_and_no_live_stack_hears_it(tmp_path, sim_probe, run):
    sim_probe.listen("tracks/fix", "/tf")
    process = run("--sim", "buoy_500m", "--duration", 18, "-o", tmp_path)
    sim_probe.until(lambda: sim_probe.heard["tracks/fix"] and sim_probe.heard["/tf"], seconds=120)
    nodes, outside = children(process), published_outside(sim_probe, "/sim/")
    said = finish(process)
    assert outside == set()
    assert len(nodes) == 5
    assert not any(Path("/proc", pid).exists() for pid in nodes)
    assert said.index("found") < min(said.index("cued"), said.index("confirmed  track 1 as buoy"))
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["false_tracks"], summary["radar_windows"], summary["skipped"]) == (0, 16, {})


def test_without_isolation_a_stack_hears_a_simulation_but_no_real_pod_does(probe, run, light):
    probe.listen("pod/command", "pod/zoom", "obstacles", "cue/target")
    process = run("--sim", light, "--no-isolate")
    probe.until(lambda: probe.heard["obstacles"] and len(probe.heard["cue/target"]) > 5)
    process.terminate()
    finish(process)
    assert not probe.heard["pod/command"] + probe.heard["pod/zoom"]


def test_real_echoes_steer_the_pod_and_real_photos_give_the_commands_boxes(
    tmp_path, data, seadet, run
):
    photos = tmp_path / "photos"
    photos.mkdir()
    for photo in sorted((data / "camera/images/val").iterdir())[5::90]:
        shutil.copy(photo, photos)
    np.save(tmp_path / "sphere.npy", np.load(data / "ipix/ipix040_hh_bin07_target.npy")[:40_000])
    seadet(
        "convert",
        tmp_path / "sphere.npy",
        photos,
        "--bearing-deg",
        128,
        "--fps",
        0.1,
        "-o",
        tmp_path / "bag",
    )
    seadet("camera", "detect", photos, "-o", tmp_path / "boxes.csv")
    seadet("replay", tmp_path / "bag", "-o", tmp_path / "offline")
    finish(run("--bag", tmp_path / "bag", "--rate", 4, "-o", tmp_path))

    assert rows(tmp_path / "radar_detections.csv") == rows(
        tmp_path / "offline/radar_detections.csv"
    )
    assert {(row["id"], row["bearing_deg"]) for row in rows(tmp_path / "tracks.csv")} == {
        ("1", "128.00")
    }
    assert {row["pan_rad"] for row in rows(tmp_path / "pod_commands.csv")} == {
        f"{np.radians(-128):.5f}"
    }
    live, direct = (
        [list(row.values())[1:7] for row in rows(tmp_path / name)]
        for name in ("camera_detections.csv", "boxes.csv")
    )
    assert live == direct
    assert len(live) >= 5


@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP"])
def test_a_run_that_is_stopped_leaves_whole_results_and_no_process(
    tmp_path, sim_probe, run, light, ending
):
    probe = sim_probe
    probe.listen("radar/detections")
    process = run("--sim", light, "-o", tmp_path)
    probe.until(lambda: len(probe.heard["radar/detections"]) > 1)
    nodes = children(process)
    probe.until(lambda: (tmp_path / "summary.json").exists())
    process.send_signal(signal.Signals[ending])
    finish(process)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["radar_windows"] >= 1, summary["finished"]) == (True, True)
    assert not any(Path("/proc", pid).exists() for pid in nodes)


@pytest.fixture
def light(tmp_path):
    """A long scenario that asks little of the machine."""
    (tmp_path / "light.yaml").write_text(
        "duration_s: 900\nboat: {speed_kn: 0}\nradar: {cells: 8, first_range_m: 250}\n"
        "pod: {width_px: 480, height_px: 270, frames_per_s: 5}\n"
        "targets: [{kind: vessel, size_m: 12, range_m: 300, echo_db: 15}]"
    )
    return tmp_path / "light.yaml"


def test_each_node_that_is_killed_comes_back_and_the_target_is_named_again(
    tmp_path, sim_probe, run, light
):
    probe = sim_probe
    probe.listen("tracks")
    process = run("--sim", light, "-o", tmp_path)

    def named():
        tracks = (each for message in probe.heard["tracks"] for each in message.detections)
        return {each.id for each in tracks if each.results[0].hypothesis.class_id == "vessel"}

    def kill(name):
        for pid in children(process):
            if name in Path("/proc", pid, "cmdline").read_text().split("\0")[3:4]:
                os.kill(int(pid), signal.SIGKILL)

    probe.until(named)
    before, names = named(), ("clutter_encoder", "radar_classifier", "camera_detector", "cueing")
    for name in names:
        kill(name)
    probe.until(lambda: named() - before, seconds=90)
    probe.until(lambda: all(probe.status(name).message == "ok" for name in names))
    kill("simulator")
    assert "error: simulator stopped early" in finish(process, code=1)
    notes = json.loads((tmp_path / "summary.json").read_text())["notes"]
    assert sum("was started again" in note for note in notes) == 4


def test_a_bug_in_a_node_shows_as_an_error_and_fails_the_run(
    tmp_path, sim_probe, run, light, monkeypatch
):
    probe = sim_probe
    (tmp_path / "sitecustomize.py").write_text(
        "from seadet_ros.radar.coherent.classifier import RadarClassifier\n"
        "RadarClassifier.classify = lambda *_: 1 / 0"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    process = run("--sim", light, "--duration", 3, "-o", tmp_path / "out")
    probe.until(lambda: any(s.level == b"\x02" for s in probe.statuses("radar_classifier")))
    said = process.communicate(timeout=180)[0]
    assert process.returncode == 1
    assert said.count("[ERROR]") == said.count("ZeroDivisionError: division by zero") == 1
    assert "error: radar_classifier met a bug" in said
    assert (tmp_path / "out/summary.json").exists()


def test_when_the_disk_fills_the_nodes_go_on_and_whole_rows_are_kept(
    tmp_path, sim_probe, run, light
):
    probe = sim_probe
    probe.listen("tracks/fix")
    process, fixes = run("--sim", light, "-o", tmp_path / "out"), probe.heard["tracks/fix"]
    probe.until(lambda: len(fixes) > 3)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1500, 1500))
    probe.until(lambda: len(fixes) > 25)
    process.terminate()
    assert "the tables hold what fitted" in finish(process, code=1)
    assert not json.loads((tmp_path / "out/summary.json").read_text())["finished"]
    kept = rows(tmp_path / "out/tracks.csv")
    assert 3 <= len(kept) < 25
    assert (tmp_path / "out/tracks.csv").read_text().endswith("\n")
    assert all(None not in row.values() for row in kept)


def test_a_boats_own_file_remaps_a_live_system_but_never_lets_a_simulation_reach_its_pod():
    offsets = {"radar_offset_deg": 3, "boresight_pan_deg": 2, "camera_delay_s": 0.3, "lag_s": 1}

    def boat():
        parameters = Parameters()
        parameters.load(share_folder() / "config/pods/flir_ptu.yaml")
        parameters.set({"radar": "scan", "nmea_output": "udp://127.0.0.1:10111"})
        parameters.set({**offsets, "state_file": "boat.json"})
        return parameters

    live, simulated = plan(boat()), plan(boat(), sim="buoy_500m")
    assert list(live.nodes) == ["scan_detector", "nmea_bridge", "camera_detector", "cueing"]
    assert (live.remappings["pod/command"], live.nodes["nmea_bridge"]["nmea_input"]) == (
        "/ptu/cmd",
        "",
    )
    assert (simulated.namespace, simulated.remappings["/tf"]) == ("sim", "tf")
    assert "pod/command" not in simulated.remappings
    assert offsets.keys() <= live.nodes["cueing"].keys() - simulated.nodes["cueing"].keys()
    assert simulated.nodes["cueing"]["state_file"] != live.nodes["cueing"]["state_file"]
    assert {"nmea_bridge", "scan_detector"}.isdisjoint(simulated.nodes)
    assert "pan_joint" not in simulated.nodes["cueing"]


def test_a_simulation_stays_on_this_machine_even_where_ros_asks_for_the_subnet(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_DISTRO", "jazzy")
    assert (
        plan(Parameters(), sim="buoy_500m").environment["ROS_AUTOMATIC_DISCOVERY_RANGE"]
        == "LOCALHOST"
    )
    monkeypatch.setenv("ROS_DISTRO", "humble")
    assert plan(Parameters(), sim="buoy_500m").environment["ROS_LOCALHOST_ONLY"] == "1"
    live = plan(Parameters())
    assert not live.remappings
    assert not any(name.startswith("ROS_") for name in live.environment)


@pytest.mark.parametrize(
    ("file", "topic"),
    [("usv", "tracks"), ("radar", "radar/detections"), ("camera", "camera/detections")],
)
def test_a_launch_file_runs_a_simulation_in_a_namespace_and_ends_with_it(
    tmp_path, probe, start, file, topic
):
    pytest.importorskip("launch_ros")
    from seadet_ros.ros.messages.topics import TOPICS
    from seadet_ros.ros.nodes.building import message_class

    heard = []
    probe.node.create_subscription(
        message_class(TOPICS[topic].type), f"/usv/sim/{topic}", heard.append, 10
    )
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {duration_s: 3, pfa: 1e-2}}")
    arguments = ("sim:=true", "namespace:=usv", f"params_file:={tmp_path / 'p.yaml'}")
    process = start("ros2", "launch", "seadet_ros", f"{file}.launch.py", *arguments)
    probe.until(lambda: heard)
    assert published_outside(probe, "/usv/sim/") == set()
    assert "ERROR" not in finish(process)
