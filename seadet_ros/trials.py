"""Whole trials with no ROS: a bag replayed, or a scenario run in closed loop."""

import re
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from seadet_ros.cueing.cueing import CueingSettings
from seadet_ros.cueing.pod import PodCommand
from seadet_ros.cueing.reports import Tracks
from seadet_ros.errors import InputError
from seadet_ros.messages.topics import COMPRESSED_FRAMES, RAW_FRAMES
from seadet_ros.outputs import Signature
from seadet_ros.parameters import SIMULATOR_OWNS, Parameters, SimulatorSettings
from seadet_ros.pipeline import Pipeline
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.bags import Bag, create_bag
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.results import FILES, Results, open_results
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.truth import TrueBoxes, TrueTargets
from seadet_ros.sim.world import World

Say = Callable[[str], None]

SIMULATION_FILES: dict[str, Signature] = {
    **FILES,
    "bag": {"metadata.yaml": rb"(?s).*/ground_truth/targets", "bag.mcap": rb"\x89MCAP"},
}


def replay(
    bag: Bag, parameters: Parameters, folder: Path, say: Say, on_progress: OnProgress
) -> dict[str, Any]:
    """Open loop: the pod's pose comes from the bag. Returns the summary."""
    frames = bool(bag.topics & {RAW_FRAMES, COMPRESSED_FRAMES})
    pipeline = Pipeline(parameters, pulses=bag.radar == "iq", frames=frames)
    with open_results(folder, bag.start_ns, parameters.of(CueingSettings), say) as results:
        now_ns, results.notes = bag.start_ns, bag.notes
        for time_ns, topic, data in bag:
            if time_ns != now_ns:
                _decide(pipeline, now_ns, results)
            now_ns = time_ns
            try:
                _feed(pipeline, bag.decode(topic, data), now_ns, results)
            except InputError as error:
                results.skipped[f"{topic}: {error}"] += 1
            on_progress(now_ns - bag.start_ns, bag.duration_ns)
        _decide(pipeline, now_ns, results)
    results.write_reports(folder)
    return results.summary()


def simulate(
    parameters: Parameters, folder: Path, say: Say, on_progress: OnProgress
) -> dict[str, Any]:
    """Also writes the sensors' readings, the commands and the ground truth to `folder`/bag."""
    parameters.forget(SIMULATOR_OWNS)
    with create_bag(folder / "bag") as bag:
        return close_the_loop(Pipeline(parameters), parameters, folder, say, on_progress, bag.write)


def close_the_loop(
    pipeline: Pipeline,
    parameters: Parameters,
    folder: Path,
    say: Say = lambda _: None,
    on_progress: OnProgress = lambda *_: None,
    record: Callable[[int, object], None] = lambda *_: None,
) -> dict[str, Any]:
    settings = parameters.of(SimulatorSettings)
    world = World(load_scenario(settings.scenario, settings.duration_s), settings.seed)
    with open_results(folder, EPOCH_NS, parameters.of(CueingSettings), say) as results:
        for step, (now_ns, readings) in enumerate(world, 1):
            for reading in readings:
                record(now_ns, reading)
            _feed(pipeline, readings, now_ns, results)
            if command := _decide(pipeline, now_ns, results):
                record(now_ns, command)
                world.gimbal.point(*command.joints.positions_rad.values())
                world.gimbal.zoom(command.zoom)
            on_progress(step, world.steps)
    results.write_reports(folder)
    return results.summary()


def _feed(pipeline: Pipeline, readings: Iterable[object], now_ns: int, results: Results) -> None:
    for reading in readings:
        results.add(reading, now_ns)
        if not isinstance(reading, TrueTargets | TrueBoxes):
            began_ns = time.perf_counter_ns()
            for found in pipeline.feed(reading):
                results.add(found, now_ns, time.perf_counter_ns() - began_ns)


def _decide(pipeline: Pipeline, now_ns: int, results: Results) -> PodCommand | None:
    decided = list(pipeline.decide(now_ns))
    for output in decided:
        results.add(output, now_ns)
        if isinstance(output, Tracks) and output.tracks and pipeline.cueing.holding:
            results.skipped[
                "pod/command: " + re.sub(r"[\d.]+ s ", "", pipeline.cueing.holding)
            ] += 1
    return next((output for output in decided if isinstance(output, PodCommand)), None)
