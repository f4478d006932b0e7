"""Whole trials with no ROS: a bag replayed, or a scenario run in closed loop."""

import re
from collections.abc import Callable, Collection
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from seadet_ros.findings import Finding
from seadet_ros.outputs import Signature
from seadet_ros.pod.model import PodCommand
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.bags import Bag, create_bag
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.ros.messages.topics import TRUTH
from seadet_ros.settings.parameters import SIMULATOR_OWNS, Parameters, SimulatorSettings
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.world import World
from seadet_ros.tracking.reports import Tracks
from seadet_ros.trials.offline import Pipeline, Steps
from seadet_ros.trials.output_bag import create_output_bag
from seadet_ros.trials.results import FILES, open_results

Say = Callable[[str], None]

SIMULATION_FILES: dict[str, Signature] = {
    **FILES,
    "bag": {"metadata.yaml": rb"(?s).*/ground_truth/targets", "bag.mcap": rb"\x89MCAP"},
}


def replay(
    bag: Bag,
    parameters: Parameters,
    folder: Path,
    say: Say,
    on_progress: OnProgress,
    for_review: bool = False,
) -> dict[str, Any]:
    """Open loop: the pod's pose comes from the bag. Returns the summary.

    The tables and the summary are always written. `for_review` adds the report and the bag of outputs.
    """
    parameters.assume(bag.parameters)
    pipeline = Pipeline(parameters, bag.topics)
    steps = bag.steps(pipeline.skipped, on_progress)
    return _run(
        parameters,
        pipeline,
        steps,
        bag.start_ns,
        folder,
        say,
        for_review,
        bag.topics,
        notes=bag.notes,
    )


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

    return _run(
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


def _run(
    parameters: Parameters,
    pipeline: Pipeline,
    steps: Steps,
    start_ns: int,
    folder: Path,
    say: Say,
    for_review: bool,
    topics: Collection[str],
    obey: Callable[[int, PodCommand], None] = lambda *_: None,
    notes: list[str] | None = None,
    sources: tuple[str, ...] = (),
) -> dict[str, Any]:
    cueing = pipeline.cueing
    with (
        open_results(folder, start_ns, cueing.settings.own_ship, say, for_review) as results,
        create_output_bag(folder) if for_review else nullcontext() as outputs,
    ):
        results.is_simulated = not TRUTH.keys().isdisjoint(topics)
        results.skipped, results.notes = pipeline.skipped, [] if notes is None else notes
        results.record_settings(parameters, [*pipeline.stages, *sources])
        for now_ns, value, work_ns in pipeline.run(steps):
            results.add(value, now_ns, work_ns)
            if outputs:
                outputs.add(now_ns, value)
            if isinstance(value, PodCommand):
                obey(now_ns, value)
            elif isinstance(value, Finding):
                results.note(value.headline)
            elif isinstance(value, Tracks) and value.tracks and cueing.holding:
                results.skipped["pod/command: " + re.sub(r"[\d.]+ s ", "", cueing.holding)] += 1
        results.write_reports(folder)
    return results.summary()
