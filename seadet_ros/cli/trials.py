"""Commands on whole trials: run, replay, simulate, convert and align."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from seadet_ros.cli.options import (
    Carrier,
    Cell,
    Namespace,
    Overrides,
    ParamsFile,
    Polarisation,
    Prf,
    Range,
    Replace,
    Topics,
    given,
    option,
    output,
    read_parameters,
)
from seadet_ros.cli.terminal import progress, say
from seadet_ros.errors import InputError
from seadet_ros.outputs import staged_folder
from seadet_ros.recordings.capture import Capture

Duration = Annotated[float | None, typer.Option(help="Stop after this many seconds.")]
Seed = Annotated[int | None, typer.Option(help="The random seed of the simulation.")]
Folder = Annotated[Path, output("The folder for the results.")]


def run(
    sim: Annotated[
        str, typer.Option(metavar="SCENARIO", help="A built-in name or a YAML file.")
    ] = "",
    bag: Annotated[str, typer.Option(metavar="BAG", help="Play this bag's sensor topics.")] = "",
    duration: Duration = None,
    folder: Annotated[Path | None, output("The folder for the results.")] = None,
    rate: Annotated[
        float | None, typer.Option(help="Play this much faster than real time.")
    ] = None,
    seed: Seed = None,
    radar: Annotated[
        str | None, typer.Option(help="The real radar's kind: iq, scan, nmea or none.")
    ] = None,
    isolate: Annotated[
        bool, typer.Option(help="Keep a simulation's or a bag's topics under /sim or /replay.")
    ] = True,
    console: Annotated[bool, typer.Option("--console", help="Serve the operator's page.")] = False,
    record: Annotated[
        bool, typer.Option("--record", help="Keep the inputs too, in the bag DIR/outputs.")
    ] = False,
    topics: Topics = None,
    params_file: ParamsFile = None,
    overrides: Overrides = None,
    namespace: Namespace = "",
    replace: Replace = False,
) -> None:
    """Run the nodes as processes over DDS: on real sensors, a simulation or a bag."""
    import time

    from seadet_ros.cueing.stage import CueingSettings
    from seadet_ros.ros.system import plan
    from seadet_ros.trials.live import live_trial
    from seadet_ros.trials.output_bag import refuse_replacing

    parameters = read_parameters(
        params_file,
        namespace,
        overrides,
        topics,
        duration_s=duration,
        rate=rate,
        seed=seed,
        radar=radar,
        console=console or None,
    )
    if record and not folder:
        raise InputError("--record needs a folder for the results: give -o DIR")
    if bag:
        refuse_replacing(Path(bag), folder)
    system = plan(parameters, sim=sim, bag=bag, isolate=isolate)
    start_ns = system.start_ns or (0 if system.use_sim_time else time.time_ns())
    cueing, carrier_hz = (
        parameters.of(CueingSettings),
        parameters.given["clutter_encoder"].get("carrier_hz"),
    )
    with live_trial(folder, replace, start_ns, cueing.own_ship, say, carrier_hz) as trial:
        from seadet_ros.ros.nodes.supervisor import supervise
        from seadet_ros.ros.nodes.tap import input_topics

        say(f"Starting {', '.join(system.nodes)}. Ctrl-C stops them.")
        results = trial.results
        results.notes, results.is_simulated = system.notes, system.is_simulated
        results.record_settings(parameters, system.nodes)
        with progress("Running") as tell:

            def tick() -> None:
                with suppress(OSError):  # The terminal has gone.
                    tell(results.elapsed_s, system.duration_s)

            inputs = input_topics(cueing.camera_names) if record else []
            failure = supervise(system, trial, inputs, tick)
            lost = trial.finish()
    _summarise(results.summary(), folder)
    if failure or lost:
        raise InputError("; ".join(filter(None, (failure, lost))))


def replay(
    bag: Path,
    folder: Folder,
    topics: Topics = None,
    params_file: ParamsFile = None,
    overrides: Overrides = None,
    namespace: Namespace = "",
    replace: Replace = False,
) -> None:
    """Process a bag as the nodes would, but without ROS and without dropping any image."""
    from seadet_ros.recordings.bags import open_bag
    from seadet_ros.settings.parameters import LaunchSettings
    from seadet_ros.trials import running as trials
    from seadet_ros.trials.output_bag import refuse_replacing
    from seadet_ros.trials.results import FILES

    refuse_replacing(bag, folder)
    parameters = read_parameters(params_file, namespace, overrides, topics)
    with (
        open_bag(bag, parameters.of(LaunchSettings).remappings) as opened,
        staged_folder(folder, FILES, replace) as scratch,
        progress("Replaying") as tell,
    ):
        summary = trials.replay(opened, parameters, scratch, say, tell, for_review=True)
    _summarise(summary, folder)


def simulate(
    scenario: Annotated[
        str, typer.Argument(help="A built-in name, such as buoy_500m, or a YAML file.")
    ],
    folder: Folder,
    seed: Seed = None,
    duration: Duration = None,
    params_file: ParamsFile = None,
    overrides: Overrides = None,
    namespace: Namespace = "",
    replace: Replace = False,
) -> None:
    """Run a closed-loop trial with no ROS, and record it as a bag."""
    from seadet_ros.trials import simulating

    parameters = read_parameters(
        params_file, namespace, overrides, scenario=scenario, seed=seed, duration_s=duration
    )
    with (
        staged_folder(folder, simulating.SIMULATION_FILES, replace) as scratch,
        progress("Simulating") as tell,
    ):
        summary = simulating.simulate(parameters, scratch, say, tell)
    _summarise(summary, folder)


def convert(
    files: Annotated[
        list[Path],
        typer.Argument(
            help="I/Q .npy, IPIX .cdf, spokes .npz, NMEA logs, photos, folders of photos, video."
        ),
    ],
    bag: Annotated[Path, output("The bag to make.")],
    range_m: Range = None,
    cell_m: Cell = None,
    bearing_deg: Annotated[float | None, option(Capture, "bearing_deg")] = None,
    beam_deg: Annotated[float | None, option(Capture, "beam_deg")] = None,
    prf: Prf = None,
    carrier_hz: Carrier = None,
    polarisation: Polarisation = None,
    fps: Annotated[float, typer.Option(min=0.001, max=1000, help="Photos a second.")] = 1.0,
) -> None:
    """Turn files that were recorded together into one bag. An NMEA log gives own ship's motion."""
    from seadet_ros.recordings.convert import convert

    geometry = given(range_m=range_m, cell_m=cell_m, bearing_deg=bearing_deg, beam_deg=beam_deg)
    capture = Capture(
        **geometry, **given(prf_hz=prf, carrier_hz=carrier_hz, polarisation=polarisation)
    )
    with progress("Converting") as tell:
        notes = convert(files, bag, capture, fps, tell)
    for note in notes:
        say(note)
    say(f"Wrote {bag}")


def align(
    bag: Path,
    topics: Topics = None,
    params_file: ParamsFile = None,
    overrides: Overrides = None,
    namespace: Namespace = "",
) -> None:
    """Estimate the offsets between radar and pod from a bag, and print them as parameters."""
    from seadet_ros.cueing.stage import CueingSettings
    from seadet_ros.evaluation.alignment import as_parameters, fit_alignment
    from seadet_ros.evaluation.survey import survey_bag
    from seadet_ros.recordings.bags import open_bag
    from seadet_ros.settings.parameters import LaunchSettings

    parameters = read_parameters(params_file, namespace, overrides, topics)
    with (
        open_bag(bag, parameters.of(LaunchSettings).remappings, with_commands=True) as opened,
        progress("Reading") as tell,
    ):
        survey = survey_bag(opened, parameters, tell)
    say(
        as_parameters(
            fit_alignment(survey, parameters.of(CueingSettings).controller.pod.slew_deg_per_s)
        )
    )


def _summarise(summary: dict[str, Any], folder: Path | None) -> None:
    say(
        "\n{duration_s:.1f} s in all\n"
        "  radar   {radar_detections} detections in {radar_windows} windows\n"
        "  camera  {camera_detections} boxes in {camera_frames} frames\n"
        "  tracks  {tracks} established, {confirmed_tracks} confirmed\n"
        "  alerts  {alerts} begun or changed\n"
        "  pod     {pod_commands} commands".format(**summary)
    )
    for target in summary.get("targets", []):
        steps = {
            "tracked": "tracked_s",
            "in frame": "in_frame_s",
            f"confirmed as {target['confirmed_as']}": "confirmed_s",
        }
        story = [
            f"{step} at {target[key]:.1f} s"
            for step, key in steps.items()
            if target[key] is not None
        ]
        say(f"  truth   {target['name']}: {', '.join(story) or 'never tracked'}")
    if "false_tracks" in summary:
        say(f"  truth   {summary['false_tracks']} false tracks")
    for cause, count in summary["skipped"].items():
        say(f"  skipped {count} on {cause}")
    for note in summary["notes"]:
        say(f"  note    {note}")
    if folder and (page := folder / "report.html").exists():
        say(f"Results are in {folder}. Open {page} in a browser.")
