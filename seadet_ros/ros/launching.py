"""The launch files' common body."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessExit
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from seadet_ros.cueing.stage import CueingSettings
from seadet_ros.errors import BUG_STATUS
from seadet_ros.ros.system import plan, rviz_config
from seadet_ros.settings.parameters import Parameters, SimulatorSettings

_SWITCH = ["true", "false", "True", "False"]
_ARGUMENTS: dict[str, tuple[str, str, list[str] | None]] = {
    "sim": ("false", "Simulate the sensors: true, a built-in scenario or a YAML file.", None),
    "bag": ("", "Play this bag's sensor topics.", None),
    "rviz": ("false", "Start RViz.", _SWITCH),
    "console": ("false", "Serve the operator's page.", _SWITCH),
    "console_address": ("", "Where it listens, such as 0.0.0.0. It then needs a token.", None),
    "radar": ("", "The radar's kind: iq (the default), scan, nmea or none.", None),
    "radar_model": ("", "A shipped model (doppler, gadf_rp) or an ONNX file.", None),
    "camera_model": (
        "",
        "A shipped model (mobilenet, yolov8_std), an ONNX file or a .pt file.",
        None,
    ),
    "namespace": ("", "For the nodes and their topics.", None),
    "params_file": ("", "A ROS parameter file.", None),
    "use_sim_time": ("false", "Follow /clock. Implied by sim and bag.", _SWITCH),
    "use_respawn": ("true", "Restart a node that dies.", _SWITCH),
    "isolate": ("true", "Keep a simulation's or replay's topics under sim or replay.", _SWITCH),
    "localhost_only": ("true", "Hide a simulation or replay from other machines.", _SWITCH),
    "log_level": ("info", "Of the nodes.", ["debug", "info", "warn", "error", "fatal"]),
}


def describe(stages: Sequence[str]) -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=about, choices=choices)
        for name, (default, about, choices) in _ARGUMENTS.items()
    ]
    on_exit = RegisterEventHandler(OnProcessExit(on_exit=_fail_after_a_bug))
    return LaunchDescription([*arguments, on_exit, OpaqueFunction(function=_nodes, args=[stages])])


def _fail_after_a_bug(exited: ProcessExited, context: LaunchContext) -> None:
    """Only an exception gives a launch an exit status. It also ends it, so it waits for the end."""
    if context.is_shutdown and exited.returncode == BUG_STATUS:
        raise RuntimeError(f"{exited.process_name} met a bug in seadet_ros: see its traceback")


def _nodes(context: LaunchContext, stages: Sequence[str]) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in _ARGUMENTS}
    is_on = {name: value.lower() == "true" for name, value in given.items()}
    parameters = Parameters(given["namespace"])
    if given["params_file"]:
        parameters.load(Path(given["params_file"]).expanduser())
    passed_on = ("radar", "radar_model", "camera_model", "console_address")
    parameters.set({name: given[name] for name in passed_on if given[name]})
    parameters.set({"console": True} if is_on["console"] else {})
    parameters.use_sim_time |= is_on["use_sim_time"]
    default = parameters.of(SimulatorSettings).scenario
    sim = {"true": default, "false": ""}.get(given["sim"].lower(), given["sim"])
    system = plan(parameters, stages, sim, given["bag"], is_on["localhost_only"], is_on["isolate"])

    shared: dict[str, Any] = {
        "namespace": system.namespace,
        "remappings": list(system.remappings.items()),
        "additional_env": system.environment,
        "ros_arguments": ["--log-level", given["log_level"]],
        "output": "screen",
    }
    revive = {"respawn": is_on["use_respawn"], "respawn_delay": 1.0}
    nodes = [
        Node(
            package="seadet_ros",
            executable=name,
            parameters=[values],
            **shared,
            **(
                {"on_exit": Shutdown(reason="the trial ended")} if name == system.source else revive
            ),
        )
        for name, values in system.nodes.items()
    ]
    if is_on["rviz"]:
        view = ["-d", str(rviz_config(parameters.of(CueingSettings).camera_names))]
        clock = [{"use_sim_time": system.use_sim_time}]
        nodes.append(
            Node(package="rviz2", executable="rviz2", arguments=view, parameters=clock, **shared)
        )
    return nodes
