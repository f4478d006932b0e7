"""Each node's settings, from parameter files and overrides."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, TypeVar

from seadet_ros.console.settings import ConsoleSettings
from seadet_ros.errors import InputError
from seadet_ros.navigation.clocks import ClockSettings
from seadet_ros.navigation.own_ship import OwnShipSettings
from seadet_ros.pipeline import STAGES
from seadet_ros.pod.conventions import DriverSettings
from seadet_ros.recordings.documents import read_yaml
from seadet_ros.ros.messages.topics import TOPICS, usual_name
from seadet_ros.settings.declaring import Settings, refuse_unknown, setting

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class SourceSettings(Settings):
    rate: float = setting(1.0, "The playback speed, as a multiple of real time.", "", (0.01, 100))
    duration_s: float = setting(0.0, "Stop after this time. 0 plays to the end.", "s", (0, 86_400))
    wait_for: str = setting(
        "", "The nodes that must be running before playback starts, separated by spaces."
    )


@dataclass(frozen=True)
class SimulatorSettings(SourceSettings):
    scenario: str = setting(
        "buoy_500m", "The name of a built-in scenario, or the path of a YAML file."
    )
    seed: int = setting(0, "The random seed for the sea and the sensors' errors.", "", (0, 2**31))


@dataclass(frozen=True)
class PlayerSettings(SourceSettings):
    bag: str = setting("", "The bag to play.")
    topics: tuple[str, ...] = setting(
        (),
        "Which of the bag's topics to use for each input, as OURS:=THEIRS. OURS is the topic's "
        "name in this manual.",
    )


@dataclass(frozen=True)
class LaunchSettings(Settings):
    """Read by the launch files, `seadet run` and `seadet replay`, and not by any node."""

    radar: str = setting(
        "iq",
        "The kind of radar: coherent (iq), scanning (scan) or ARPA (nmea). A scenario or a bag "
        "overrides it. With none, no radar node is started, and another node may publish radar/detections.",
        choices=("iq", "scan", "nmea", "none"),
    )
    remap: tuple[str, ...] = setting(
        (),
        "The boat's own topic names, each as OURS:=THEIRS. OURS is the topic's name in this manual.",
    )
    console: bool = setting(False, "Serve the operator's page to a web browser.")

    def __post_init__(self) -> None:
        super().__post_init__()
        for rule in self.remap:
            if not re.fullmatch(r"/?[\w/]+:=[\w/]+", rule):
                raise InputError(f"remap takes OURS:=THEIRS, not '{rule:.60}'")
        refuse_unknown([usual_name(ours) for ours in self.remappings], TOPICS, "topic")

    @property
    def remappings(self) -> dict[str, str]:
        pairs = (rule.split(":=") for rule in self.remap)
        return {ours if ours in TOPICS else ours.lstrip("/"): theirs for ours, theirs in pairs}


NODES: dict[str, type[Settings]] = {
    "launch": LaunchSettings,
    **{name: wiring.settings for name, wiring in STAGES.items()},
    "console": ConsoleSettings,
    "simulator": SimulatorSettings,
    "bag_player": PlayerSettings,
}
SIMULATOR_OWNS = {
    *DriverSettings.parameters(),
    *OwnShipSettings.parameters(),
    *ClockSettings.parameters(),
    *("rectified", "open_loop"),
    *("stamped_on_arrival", "invert_doppler", "carrier_hz", "info_follows_zoom"),
    *("radar_offset_deg", "boresight_pan_deg", "boresight_tilt_deg", "camera_delay_s", "lag_s"),
}
"""These describe a real boat's wiring and alignment, so a simulation leaves them at their defaults."""
_EVERY_NODE = "**"


def known_names(among: Collection[str]) -> list[str]:
    return sorted({"use_sim_time", *(n for kind in NODES.values() for n in kind.parameters(among))})


class Parameters:
    """What has been set, node by node. It is checked as it is set, and later values win."""

    def __init__(self, namespace: str = "") -> None:
        self.namespace = namespace.strip("/")
        self.given: dict[str, dict[str, Any]] = {node: {} for node in NODES}
        self.use_sim_time = False

    def set(self, values: Mapping[str, Any], node: str = _EVERY_NODE) -> None:
        """In one node, or in each that has a parameter of that name."""
        every = node == _EVERY_NODE
        known = known_names(values) if every else [*NODES[node].parameters(values), "use_sim_time"]
        refuse_unknown(values, known, "parameter")
        self.use_sim_time = str(values.get("use_sim_time", self.use_sim_time)).lower() == "true"
        for name in NODES if every else [node]:
            own = NODES[name].parameters(values)
            given = self.given[name] | {key: values[key] for key in own if key in values}
            checked = dict(NODES[name].of(**given).values())
            self.given[name] = {key: ros_value(checked[key]) for key in given}

    def assume(self, values: Mapping[str, Any]) -> None:
        """Set those that the user has not."""
        given = {key for node in self.given.values() for key in node}
        self.set({key: value for key, value in values.items() if key not in given})

    def forget(self, names: Collection[str]) -> None:
        for node, given in self.given.items():
            self.given[node] = {key: value for key, value in given.items() if key not in names}

    def load(self, path: Path) -> None:
        """A ROS parameter file. A node's own section wins over `/**`.

        Sections for other namespaces are passed over. With no namespace given, one alone is taken.
        """
        document = read_yaml(path)
        try:
            sections = sorted(
                _sections(document, ""), key=lambda each: (each[1] != _EVERY_NODE, bool(each[0]))
            )
            named = sorted({namespace for namespace, *_ in sections} - {""})
            ours = [each for each in named if fnmatch(self.namespace, each)]
            if len(named) > 1 and not ours:
                raise InputError(
                    f"choose one of its namespaces, {', '.join(named)}, with namespace:= or --namespace"
                )
            for namespace, node, values in sections:
                refuse_unknown([node], [*NODES, _EVERY_NODE], "node")
                if namespace in ("", *(ours or named)):
                    self.set(dict(_dotted(values)), node)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def of(self, kind: type[S]) -> S:
        return kind.of(**next(self.given[node] for node in NODES if NODES[node] is kind))


def _sections(tree: Any, name: str) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    """Each `ros__parameters` block, after its namespace and node. Any namespace is given as none."""
    if not isinstance(tree, dict):
        raise InputError(
            f"'{name.rpartition('/')[2]}' must lie under a node's name and 'ros__parameters'"
        )
    for key, branch in tree.items():
        if key != "ros__parameters":
            yield from _sections(branch, f"{name}/{str(key).strip('/')}")
        elif isinstance(branch, dict | None):
            namespace, _, node = name.lstrip("/").rpartition("/")
            yield namespace if namespace.strip("*") else "", node, branch or {}
        else:
            raise InputError(f"the ros__parameters of '{name}' must be 'name: value' lines")


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def ros_value(value: Any) -> Any:
    """ROS has no type for an empty list. The settings take empty text for one."""
    return "" if value == () else value
