"""`python -m benchmarks.trials FOLDER SEEDS`: the scenarios in closed loop, beside a slew-to-cue.

No target reports by AIS here. Each trial's summary is kept in FOLDER, under a digest of the code,
models and scenarios. A run that was stopped goes on from there.
"""

import hashlib
import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import print_table
from benchmarks.slew_to_cue import SlewToCue
from seadet_ros.outputs import staged
from seadet_ros.recordings.documents import read_yaml
from seadet_ros.resources import THREAD_POOLS, share_folder, shipped_or_path
from seadet_ros.settings.parameters import Parameters
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.trials.simulating import close_the_loop

GOALS = {
    "buoy_500m": ("named within 3 s", lambda delay_s, held: delay_s <= 3),
    "floater_400m": ("named within 3 s", lambda delay_s, held: delay_s <= 3),
    "vessel_3km": ("named within 3 s", lambda delay_s, held: delay_s <= 3),
    "run_30kn": ("held 95%", lambda delay_s, held: held >= 0.95),
    "kayak": ("held 90%", lambda delay_s, held: held >= 0.9),
    "coarse_pod": ("held 90%", lambda delay_s, held: held >= 0.9),
}
PLAIN_SEEDS = 5
"""The plain control is so far from ours that a few seeds show it."""
EMPTY, BUSY, HARBOUR = "clutter_only", "busy", "harbour"
_SOURCES = ("seadet_ros/**/*.py", "models/*.onnx", "config/scenarios/*", "benchmarks/slew*.py")


def without_ais(scenario, folder):
    """The path of a copy in which no target has a transponder, so that radar's tracking is measured."""
    values = read_yaml(shipped_or_path(scenario, "config/scenarios", ".yaml", "scenario"))
    values["targets"] = [target | {"mmsi": 0} for target in values.get("targets", [])]
    (path := Path(folder, f"{scenario}.yaml")).write_text(json.dumps(values))
    return str(path)


def run_trial(folder, scenario, control, seed):
    path = folder / f"{scenario}-{control}-{seed}.json"
    if not path.exists():
        parameters = Parameters()
        parameters.set({"seed": seed, "camera_threads": 1, "radar_threads": 1})

        def prepare(pipeline):
            if control == "plain":
                pipeline.stages["cueing"] = SlewToCue(pipeline.cueing.settings)

        with TemporaryDirectory() as scratch, staged(path) as kept:
            parameters.set({"scenario": without_ais(scenario, scratch)})
            kept.write_text(json.dumps(close_the_loop(parameters, Path(scratch), prepare=prepare)))
    return json.loads(path.read_text())


def outcome(summary, kind):
    """Seconds from the track to its right name, and the share of frames held after that.

    A target that is never named counts until the trial's end, and as never held.
    """
    (target,) = summary["targets"]
    if target["confirmed_as"] != kind:
        return max(summary["duration_s"] - (target["tracked_s"] or 0), 3.1), 0.0
    return target["confirmed_s"] - target["tracked_s"], target["held_fraction"] or 0.0


def busy_outcome(summary):
    """Whether all were named rightly, the threat was put first, and every id was kept.

    The threat is first if nothing else is named between a second after its track and its own name.
    """
    threat, *others = targets = summary["targets"]
    kinds = [target.kind for target in load_scenario(BUSY).targets]
    named = [target["confirmed_as"] for target in targets] == kinds
    first = bool(threat["confirmed_s"]) and not any(
        threat["tracked_s"] + 1 < (other["confirmed_s"] or 0) < threat["confirmed_s"]
        for other in others
    )
    kept = not any(target["id_changes"] for target in targets)
    return named, first, kept, named and first and kept


def harbour_outcome(summary):
    """Whether every target had one id for 70% of the trial; the false tracks; and those that were named."""
    held = all(t["tracked_fraction"] >= 0.7 and not t["id_changes"] for t in summary["targets"])
    return held, summary["false_tracks"], summary["false_confirmed_tracks"]


def main(folder, seeds):
    files = sorted(path for pattern in _SOURCES for path in share_folder().glob(pattern))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:10]
    groups = [(name, control) for name in GOALS for control in ("ours", "plain")] + [
        (BUSY, "ours"),
        (HARBOUR, "ours"),
        (EMPTY, "ours"),
    ]
    os.environ.update(dict.fromkeys(THREAD_POOLS, "1"))
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("spawn")) as pool:
        jobs = [
            (group, pool.submit(run_trial, Path(folder, digest), *group, seed))
            for seed in range(int(seeds))
            for group in groups
            if group[1] == "ours" or seed < PLAIN_SEEDS
        ]
        results = {group: [job.result() for key, job in jobs if key == group] for group in groups}

    rows = []
    for name, control in groups[:-3]:
        summaries, (goal, met) = results[name, control], GOALS[name]
        outcomes = [outcome(each, load_scenario(name).targets[0].kind) for each in summaries]
        delays_s, held = np.transpose(outcomes)
        named_s = [each["targets"][0]["confirmed_s"] or each["duration_s"] for each in summaries]
        rows.append(
            (
                f"`{name}`",
                control,
                f"{goal} in {sum(met(*each) for each in outcomes)} of {len(outcomes)}",
                f"{np.median(delays_s):.1f}",
                f"{delays_s.mean():.1f}",
                f"{np.mean(named_s):.1f}",
                f"{1 - held.mean():.1%}",
                sum(each["false_confirmed_tracks"] for each in summaries),
            )
        )
    headings = (
        "Goal",
        "Track to name, median s",
        "Mean",
        "Start to name, mean s",
        "Time lost",
        "False named tracks",
    )
    print_table("Simulated trials", ("Scenario", "Control", *headings), rows)
    seconds, false, named = (
        sum(each[key] for each in results[EMPTY, "ours"])
        for key in ("duration_s", "false_tracks", "false_confirmed_tracks")
    )
    print(f"\n`{EMPTY}`: {false} false tracks in {seconds:.0f} s, {named} of them named")
    counts = np.sum([busy_outcome(each) for each in results[BUSY, "ours"]], axis=0)
    print(
        "`busy`, of {}: all named in {}, threat first in {}, ids kept in {}, all three in {}".format(
            seeds, *counts
        )
    )
    met, false, named = np.sum([harbour_outcome(each) for each in results[HARBOUR, "ours"]], axis=0)
    print(
        f"`{HARBOUR}`, of {seeds}: goal met in {met}, with {false} false tracks, {named} of them named"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
