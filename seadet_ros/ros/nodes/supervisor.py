"""Runs the system's processes where `ros2 launch` is absent, and records what they publish."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from seadet_ros.errors import BUG_STATUS, InputError
from seadet_ros.ros.nodes.base import running
from seadet_ros.ros.nodes.recorder import RecorderNode
from seadet_ros.ros.system import System
from seadet_ros.trials.live import LiveTrial

_GRACE_S = 10.0
_MOST_RESTARTS, _RESTARTS_WITHIN_S = 2, 60.0
_PR_SET_PDEATHSIG = 1


def supervise(
    system: System, trial: LiveTrial, inputs: list[str], on_tick: Callable[[], None]
) -> str | None:
    """Until the source ends, a signal comes or, with real sensors, the duration is up.

    The topics `inputs` are recorded too.
    Returns what went wrong, if anything did, since the results so far are still good.
    """
    os.environ.update(system.environment)
    arguments = ros_arguments(
        {"use_sim_time": system.use_sim_time}, system.remappings, system.namespace
    )
    results, buggy = trial.results, set[str]()
    with (
        started(system) as processes,
        running(lambda: RecorderNode(trial, inputs), arguments) as (node, executor),
    ):
        deadline = time.monotonic() + ((not system.source and system.duration_s) or float("inf"))
        failure, deaths = None, dict[str, list[float]]()
        while not (node.finished or failure) and time.monotonic() < deadline:
            node.spin_once(executor)
            trial.keep()
            on_tick()
            for name, process in list(processes.items()):
                if (status := process.poll()) is None:
                    continue
                buggy |= {name} if status == BUG_STATUS else set()
                stop = f"{name} stopped early, with status {status}"
                now = time.monotonic()
                deaths[name] = [at for at in deaths.get(name, []) if now - at < _RESTARTS_WITHIN_S]
                if name == system.source and status == 0:
                    node.finished = True
                elif name == "console" and len(deaths[name]) >= _MOST_RESTARTS:
                    del processes[name]  # The boat needs its tracks more than it needs the page.
                    results.note(f"{stop}, and the other nodes go on without it")
                elif name == system.source or len(deaths[name]) >= _MOST_RESTARTS:
                    if not results.elapsed_s:
                        raise InputError(stop)
                    failure = stop
                else:
                    deaths[name].append(now)
                    results.note(f"{stop}, and was started again")
                    processes[name] = _start(system, name)
        node.drain()
    buggy |= {name for name, process in processes.items() if process.returncode == BUG_STATUS}
    buggy |= {node.get_name()} if node.bugs else set()
    bugs = (f"{name} met a bug in seadet_ros: see its traceback above" for name in sorted(buggy))
    return "; ".join(filter(None, (failure, *bugs))) or None


def ros_arguments(
    parameters: dict[str, Any], remappings: dict[str, str], namespace: str = ""
) -> list[str]:
    arguments = ["--ros-args", "-r", f"__ns:=/{namespace}"]
    for name, value in parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    for name, other in remappings.items():
        arguments += ["-r", f"{name}:={other}"]
    return arguments


def start_node(name: str, arguments: list[str]) -> subprocess.Popen[bytes]:
    """In a group of its own, so that Ctrl-C reaches it only through us. It ends if we are killed."""
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        [sys.executable, "-m", "seadet_ros.ros.nodes.main", name, *arguments],
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
    )


def _start(system: System, name: str) -> subprocess.Popen[bytes]:
    return start_node(name, ros_arguments(system.nodes[name], system.remappings, system.namespace))


@contextmanager
def started(system: System) -> Iterator[dict[str, subprocess.Popen[bytes]]]:
    processes = {}
    try:
        for name in system.nodes:
            processes[name] = _start(system, name)
        yield processes
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            try:
                process.wait(_GRACE_S)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
