"""Runs a whole trial with no ROS, and writes its results."""

import re
from collections.abc import Callable, Collection
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from seadet_ros.findings import Finding
from seadet_ros.pod.model import PodCommand
from seadet_ros.progress import OnProgress
from seadet_ros.recordings.bags import Bag
from seadet_ros.ros.messages.topics import TRUTH
from seadet_ros.settings.parameters import Parameters
from seadet_ros.tracking.reports import Tracks
from seadet_ros.trials.offline import Pipeline, Steps
from seadet_ros.trials.output_bag import create_output_bag
from seadet_ros.trials.results import open_results

Say = Callable[[str], None]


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
    return run_trial(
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


def run_trial(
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
