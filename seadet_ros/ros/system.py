"""Which processes make up the system. The launch files and `seadet run` both start these."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from seadet_ros.console.settings import ConsoleSettings
from seadet_ros.cueing.stage import CueingSettings
from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.pipeline import RADARS, STAGES
from seadet_ros.recordings.bags import open_bag
from seadet_ros.recordings.documents import read_yaml
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.resources import share_folder, state_root
from seadet_ros.ros.messages.topics import (
    COMPRESSED_IMAGES,
    RAW_IMAGES,
    TOPICS,
    TRUTH,
    camera_of,
    of_camera,
    usual_name,
)
from seadet_ros.settings.parameters import (
    SIMULATOR_OWNS,
    LaunchSettings,
    Parameters,
    PlayerSettings,
)
from seadet_ros.sim.scenario import load_scenario

RADAR_NODES = tuple(name for names in RADARS.values() for name in names)
CAMERA_NODES = ("camera_detector",)
ALL_NODES = (*RADAR_NODES, *CAMERA_NODES, "cueing")
POD_TOPICS = ("pod/command", "pod/aim", "pod/zoom")
_PORTS_TRIED = 20
_LINKS = ("nmea_input", "nmea_output")
TRIAL_NAMESPACES = SIMULATION, REPLAY = "sim", "replay"

# Jazzy's own set-up script asks for SUBNET, so a value already in the environment is no choice.
THIS_MACHINE_ONLY = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}


@dataclass(frozen=True)
class System:
    nodes: dict[str, dict[str, Any]]
    """Each node's parameters."""
    source: str | None
    """The node that stands in for the sensors, whose end is the end of the trial."""
    start_ns: int | None
    duration_s: float
    """0 if it has no end."""
    use_sim_time: bool
    namespace: str
    remappings: dict[str, str]
    environment: dict[str, str]
    notes: list[str]
    """About the bag."""
    is_simulated: bool


def plan(
    parameters: Parameters,
    stages: Sequence[str] = ALL_NODES,
    sim: str = "",
    bag: str = "",
    localhost_only: bool = True,
    isolate: bool = True,
) -> System:
    """Checks the models, scenario and bag, so that a mistake shows before any process starts.

    A simulation or a replay must never reach a live stack. With `isolate`, all its topics lie in a
    namespace of their own, which holds in every RMW; without, the pod's commands still do. With
    `localhost_only` no other machine can find its nodes. Nor does it send NMEA, which pods obey.
    """
    if sim and bag:
        raise InputError("choose a simulation or a bag, not both")
    source = start_ns = None
    duration_s = parameters.of(PlayerSettings).duration_s
    launch = parameters.of(LaunchSettings)
    radar, notes, topics = launch.radar, [], set(launch.remappings)
    if sim:
        scenario = load_scenario(sim, duration_s)
        duration_s, radar = scenario.duration_s, scenario.radar.kind
        parameters.forget(SIMULATOR_OWNS)
        source, start_ns = "simulator", EPOCH_NS
        topics = {of_camera(camera.name, RAW_IMAGES) for camera in scenario.cameras}
        topics |= {RAW_IMAGES} if scenario.pod.frames_per_s else set()
        parameters.set({"scenario": sim}, source)
    elif bag:
        with open_bag(Path(bag).expanduser(), launch.remappings) as opened:
            source, start_ns = "bag_player", opened.start_ns
            duration_s = duration_s or opened.duration_ns / SECOND_NS
            parameters.assume(opened.parameters)
            radar, notes, topics = opened.radar, opened.notes, opened.topics
        parameters.set({"topics": launch.remap}, source)
        parameters.set({"bag": str(Path(bag).expanduser())}, source)
    names = {*parameters.of(CueingSettings).camera_names, *map(camera_of, topics)} - {""}
    parameters.set({"camera_names": tuple(sorted(names))} if names else {})
    running = RADARS["none" if launch.radar == "none" else radar]
    links = parameters.given["nmea_bridge"]
    if not source and radar != "nmea" and "cueing" in stages and any(map(links.get, _LINKS)):
        running += RADARS["nmea"]
        parameters.assume({"nmea_input": "", "nmea_targets": False})
    if not source and "image_rect" in str(launch.remap):
        parameters.assume({"rectified": True})
    stages = [name for name in stages if name in running or name not in RADAR_NODES]
    if source and {RAW_IMAGES, COMPRESSED_IMAGES}.isdisjoint(map(usual_name, topics)):
        stages = [name for name in stages if name not in CAMERA_NODES]
    for name in stages:
        STAGES[name].load(parameters.of(STAGES[name].settings)).facts()
    if "camera_detector" in stages:
        # The camera has the first two cores.
        parameters.assume({"radar_threads": 2 if len(os.sched_getaffinity(0)) >= 4 else 1})
    if source:
        parameters.forget(["state_file"])
    if "cueing" in stages:
        folder = _trial_folder() if source else _boat_folder(parameters.namespace)
        parameters.assume({"state_file": str(folder / "cueing.json")})

    use_sim_time = bool(source) or parameters.use_sim_time
    nodes = {name: parameters.given[name] | {"use_sim_time": use_sim_time} for name in stages}
    namespace, remappings, environment = parameters.namespace, _with_siblings(launch.remappings), {}
    if not {"FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"} & set(os.environ):
        environment["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(share_folder() / "config/fastdds.xml")
    is_simulated = bool(sim) or not TRUTH.keys().isdisjoint(topics)
    if launch.console:
        nodes["console"] = _console(
            parameters, "simulation" if is_simulated else REPLAY if bag else "live"
        )
    if source:
        nodes[source] = parameters.given[source] | {"wait_for": " ".join(nodes)}
        apart = SIMULATION if sim else REPLAY
        if isolate:
            namespace = f"{namespace}/{apart}".lstrip("/")
            remappings = {name: name[1:] for name in TOPICS if name[0] == "/"}
        else:
            remappings = {topic: f"{apart}/{topic}" for topic in POD_TOPICS}
        if localhost_only:
            on_humble = os.environ.get("ROS_DISTRO") == "humble"
            environment |= {"ROS_LOCALHOST_ONLY": "1"} if on_humble else THIS_MACHINE_ONLY
    return System(
        nodes,
        source,
        start_ns,
        duration_s,
        use_sim_time,
        namespace,
        remappings,
        environment,
        notes,
        is_simulated,
    )


def _console(parameters: Parameters, source: str) -> dict[str, Any]:
    """Its port is chosen here, so that it keeps its address if it is started again.

    It has no use for /clock, which would wake it many times a second with no one looking.
    """
    settings, given = parameters.of(ConsoleSettings), parameters.given["console"]
    settings.token()
    for step in range(0 if "console_port" in given else _PORTS_TRIED):
        with (
            suppress(InputError),
            replace(settings, console_port=settings.console_port + step).listening_socket(),
        ):
            settings = replace(settings, console_port=settings.console_port + step)
            break
    settings.listening_socket().close()
    return given | {
        "console_port": settings.console_port,
        "console_source": source,
        "use_sim_time": False,
    }


def _with_siblings(remappings: dict[str, str]) -> dict[str, str]:
    """A further camera's other topics lie beside its raw images, unless they are named too."""
    siblings = {}
    for ours, theirs in remappings.items():
        if usual_name(ours) == RAW_IMAGES and (name := camera_of(ours)):
            siblings[of_camera(name, COMPRESSED_IMAGES)] = f"{theirs}/compressed"
            siblings[of_camera(name, "camera/camera_info")] = (
                "".join(theirs.rpartition("/")[:2]) + "camera_info"
            )
    return siblings | remappings


def rviz_config(camera_names: Sequence[str]) -> Path:
    """The shipped view, with a picture for each further camera."""
    config = read_yaml(path := share_folder() / "config/seadet.rviz")
    if camera_names:
        displays = config["Visualization Manager"]["Displays"]
        camera = next(each for each in displays if each["Name"] == "Camera")
        displays += [
            camera | {"Name": n, "Topic": {"Value": of_camera(n, "camera/annotated")}}
            for n in camera_names
        ]
        YAML(typ="safe").dump(config, path := _trial_folder() / path.name)
    return path


def _trial_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="seadet-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _boat_folder(namespace: str) -> Path:
    """It outlasts a kill or a power cut, so that the next run leaves the pod to an operator who had it."""
    name = "-".join(["domain", os.environ.get("ROS_DOMAIN_ID") or "0", *namespace.split("/")])
    folder = state_root() / name.rstrip("-")
    folder.mkdir(parents=True, exist_ok=True)
    atexit.register((folder / "cueing.json").unlink, missing_ok=True)
    return folder
