"""A scenario run in closed loop, with no ROS."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from seadet_ros.outputs import Signature
from seadet_ros.pod.model import PodCommand
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.bags import create_bag
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.ros.messages.topics import TRUTH
from seadet_ros.settings.parameters import SIMULATOR_OWNS, Parameters, SimulatorSettings
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.world import World
from seadet_ros.trials.offline import Pipeline, Steps
from seadet_ros.trials.results import FILES
from seadet_ros.trials.running import Say, run_trial

SIMULATION_FILES: dict[str, Signature] = {
    **FILES,
    "bag": {"metadata.yaml": rb"(?s).*/ground_truth/targets", "bag.mcap": rb"\x89MCAP"},
}


def simulate(
    parameters: Parameters, folder: Path, say: Say, on_progress: OnProgress
) -> dict[str, Any]:
    """Also writes the sensors' readings, the commands and the ground truth to `folder`/bag."""
    parameters.forget(SIMULATOR_OWNS)
    with create_bag(folder / "bag") as bag:
        return close_the_loop(parameters, folder, say, on_progress, bag.write, for_review=True)


def close_the_loop(
    parameters: Parameters,
    folder: Path,
    say: Say = lambda _: None,
    on_progress: OnProgress = lambda *_: None,
    record: Callable[[int, object], None] = lambda *_: None,
    prepare: Callable[[Pipeline], None] = lambda _: None,
    for_review: bool = False,
) -> dict[str, Any]:
    """`record` is given each reading and command, and `prepare` the pipeline before it starts."""
    settings = parameters.of(SimulatorSettings)
    world = World(load_scenario(settings.scenario, settings.duration_s), settings.seed)
    prepare(pipeline := Pipeline(parameters, world.topics))

    def steps() -> Steps:
        for step, (now_ns, readings) in enumerate(world, 1):
            for reading in readings:
                record(now_ns, reading)
            yield now_ns, readings
            on_progress(step, world.steps)

    def obey(now_ns: int, command: PodCommand) -> None:
        record(now_ns, command)
        world.gimbal.point(*command.joints.positions_rad.values())
        world.gimbal.zoom(command.zoom)

    return run_trial(
        parameters,
        pipeline,
        steps(),
        EPOCH_NS,
        folder,
        say,
        for_review,
        TRUTH,
        obey,
        sources=("simulator",),
    )
