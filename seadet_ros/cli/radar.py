"""`seadet radar`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from seadet_ros.cli.options import (
    Carrier,
    Cell,
    ModelName,
    Polarisation,
    Prf,
    Range,
    Replace,
    given,
    option,
    output,
    refuse_overwriting,
)
from seadet_ros.cli.terminal import progress, say
from seadet_ros.errors import InputError
from seadet_ros.outputs import MODEL, staged, table_signature
from seadet_ros.radar.coherent.recipe import RadarRecipe
from seadet_ros.recordings.capture import Capture

app = typer.Typer(help="Find targets in recordings of coherent radar pulses.", no_args_is_help=True)

_CHECKPOINT = rb"(?s)PK.*optimiser"

Pfa = Annotated[float | None, typer.Option(help="The false-alarm rate. [default: 0.001]")]
Dwell = Annotated[
    int | None, typer.Option(help="Pulses in a window: 256, 512 or 1024. [default: 1024]")
]
Recordings = Annotated[list[Path], typer.Argument(help=".npy and .cdf files, or folders of them.")]


@app.command()
def detect(
    file: Annotated[Path, typer.Argument(help="An I/Q .npy or IPIX .cdf file.")],
    csv: Annotated[Path, output("The CSV file to write.")],
    prf: Prf = None,
    hop: Annotated[
        int | None, typer.Option(min=1, help="Pulses between windows. [default: half a second]")
    ] = None,
    pfa: Pfa = None,
    model: ModelName = None,
    dwell: Dwell = None,
    carrier_hz: Carrier = None,
    range_m: Range = None,
    cell_m: Cell = None,
    polarisation: Polarisation = None,
) -> None:
    """Score every window of every range cell."""
    import numpy as np

    from seadet_ros.evaluation.radar_scores import detect_with
    from seadet_ros.inference.models import Model
    from seadet_ros.radar.coherent.classifier import ClassifierSettings
    from seadet_ros.radar.coherent.encoder import EncoderSettings
    from seadet_ros.recordings.iq import read_recording
    from seadet_ros.recordings.mounting import EPOCH_NS
    from seadet_ros.recordings.tables import RADAR_COLUMNS, open_table, radar_lines

    refuse_overwriting(csv, table_signature(RADAR_COLUMNS, RADAR_COLUMNS[:-1]), file)
    capture = given(
        prf_hz=prf, carrier_hz=carrier_hz, range_m=range_m, cell_m=cell_m, polarisation=polarisation
    )
    recording = read_recording(file, Capture(**capture))
    encoding = EncoderSettings(**given(dwell_pulses=dwell))
    classifying = ClassifierSettings(**given(pfa=pfa, radar_model=model))
    network = Model(classifying.radar_model, "radar", classifying.radar_threads)
    detected = unusable = 0
    with (
        staged(csv) as scratch,
        open_table(scratch, RADAR_COLUMNS) as table,
        progress("Detecting") as tell,
    ):
        for cells in detect_with(network, recording, encoding, classifying, hop or 0):
            table.add_lines(radar_lines(cells, EPOCH_NS))
            detected += cells.detected.sum()
            unusable += np.isnan(cells.scores).sum()
            tell((cells.stamp_ns - EPOCH_NS) / 1e9, recording.duration_s)
        if not table.rows:
            raise InputError(f"the beam of {file} never holds still for a whole window")
    say(f"{detected} detections in {table.rows} windows, written to {csv}")
    if unusable:
        say(f"{unusable} windows have no score: they are constant, saturated or not finite")


@app.command()
def train(
    model: Annotated[Path, output("The ONNX file to write. A checkpoint goes beside it.")],
    recordings: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Recordings to add to the simulated examples. Unlabelled ones are clutter."
        ),
    ] = None,
    encoding: Annotated[str | None, option(RadarRecipe, "encoding")] = None,
    network: Annotated[str | None, option(RadarRecipe, "network")] = None,
    attention: Annotated[str | None, option(RadarRecipe, "attention")] = None,
    activation: Annotated[str | None, option(RadarRecipe, "activation")] = None,
    steps: Annotated[int | None, option(RadarRecipe, "steps")] = None,
    recorded_share: Annotated[float | None, option(RadarRecipe, "recorded_share")] = None,
    seed: Annotated[int | None, option(RadarRecipe, "seed")] = None,
    calibration_windows: Annotated[
        int,
        typer.Option(min=2995, help="How many windows of simulated clutter set the thresholds."),
    ] = 30_000,
    prf: Prf = None,
    carrier_hz: Carrier = None,
) -> None:
    """Train and calibrate a model that the nodes load. The same command resumes a stopped run."""
    from seadet_ros.evaluation.calibrating import calibrate_on_simulation
    from seadet_ros.evaluation.radar_scores import training_cells
    from seadet_ros.inference.models import Model
    from seadet_ros.recordings.radar_labels import read_labelled

    design = given(network=network, attention=attention, activation=activation)
    recipe = RadarRecipe(
        **design, **given(encoding=encoding, steps=steps, recorded_share=recorded_share, seed=seed)
    )
    if design and recipe.encoding == "doppler":
        raise InputError(
            f"--{next(iter(design))} is for the paper's images: add --encoding gadf_rp"
        )
    checkpoint = model.with_suffix(".checkpoint")
    refuse_overwriting(model, MODEL, *recordings or [])
    refuse_overwriting(checkpoint, _CHECKPOINT, model)
    clutter, targets = [], []
    for each in read_labelled(
        recordings or [], Capture(**given(prf_hz=prf, carrier_hz=carrier_hz)), say, "clutter"
    ):
        clutter += training_cells(each.recording, each.clutter)
        targets += training_cells(each.recording, each.target)

    from seadet_ros.training.radar import add_screen, train_radar

    with tempfile.TemporaryDirectory() as scratch:
        raw = Path(scratch, "uncalibrated.onnx")
        with progress("Training") as tell:
            train_radar(
                recipe, clutter, targets, checkpoint, raw, lambda step: tell(step, recipe.steps)
            )
            if recipe.encoding == "doppler":
                add_screen(Model(str(raw), "radar"), recipe, clutter, targets, raw)
        with progress("Calibrating") as tell:
            calibrate_on_simulation(Model(str(raw), "radar"), model, calibration_windows, tell)
    say(f"Wrote {model}")


@app.command()
def calibrate(
    recordings: Recordings,
    calibrated: Annotated[Path, output("The ONNX file to write.")],
    model: ModelName = None,
    pfa: Pfa = None,
    dwell: Dwell = None,
    prf: Prf = None,
    carrier_hz: Carrier = None,
    polarisation: Polarisation = None,
) -> None:
    """Copy a model, with thresholds fitted to your own recordings of empty sea."""
    from seadet_ros.evaluation.calibrating import calibrate_on_recordings
    from seadet_ros.inference.models import Model
    from seadet_ros.radar.coherent.calibration import supported_pfa
    from seadet_ros.radar.coherent.classifier import ClassifierSettings
    from seadet_ros.radar.coherent.encoder import EncoderSettings
    from seadet_ros.recordings.radar_labels import read_labelled

    settings = ClassifierSettings(**given(pfa=pfa, radar_model=model))
    source, pulses = (
        Model(settings.radar_model, "radar"),
        EncoderSettings(**given(dwell_pulses=dwell)).dwell_pulses,
    )
    refuse_overwriting(calibrated, MODEL, source.path, *recordings)
    capture = Capture(**given(prf_hz=prf, carrier_hz=carrier_hz, polarisation=polarisation))
    with progress("Calibrating") as tell:
        clutter = read_labelled(recordings, capture, say, "clutter")
        fitted = calibrate_on_recordings(source, clutter, pulses, settings.pfa, calibrated, tell)
    used = fitted.sequences or fitted.alone
    if fitted.lacking:
        say(f"This model will judge each window alone. With memory, {fitted.lacking}.")
    say(
        f"{used.windows:,} independent windows support rates down to {supported_pfa(used.windows):.2g}. "
        f"The threshold for {settings.pfa:g} is {used.threshold(settings.pfa):.2f}. Wrote {calibrated}"
    )


@app.command()
def evaluate(
    recordings: Recordings,
    folder: Annotated[Path, output("The folder for the tables and plots.")],
    models: Annotated[
        list[str] | None, typer.Option("--model", help="May be repeated. [default: doppler]")
    ] = None,
    split: Annotated[
        str, typer.Option(help="time, recording, or random (the paper's, which leaks).")
    ] = "time",
    pfa: Pfa = None,
    dwell: Dwell = None,
    hop: Annotated[int, typer.Option(min=1, help="Pulses between windows.")] = 100,
    integrate: Annotated[
        int, typer.Option(min=1, help="Average this many windows, end to end.")
    ] = 1,
    train_steps: Annotated[
        int,
        typer.Option(
            min=0, help="Also train each model's design anew on each split, as the paper does."
        ),
    ] = 0,
    prf: Prf = None,
    carrier_hz: Carrier = None,
    replace: Replace = False,
) -> None:
    """Measure models and classical detectors on labelled recordings, in every polarisation.

    IPIX files are labelled by their published names, other files by names that end in _target or
    _clutter.
    """
    from seadet_ros.evaluation.radar_report import FILES, write_radar_report
    from seadet_ros.evaluation.radar_study import Study
    from seadet_ros.outputs import staged_folder
    from seadet_ros.recordings.radar_labels import read_labelled

    choices = given(models=models, pfa=pfa, dwell_pulses=dwell)
    study = Study(
        split=split, hop_pulses=hop, integrate=integrate, train_steps=train_steps, **choices
    )
    capture = Capture(**given(prf_hz=prf, carrier_hz=carrier_hz))
    with staged_folder(folder, FILES, replace) as scratch, progress("Evaluating") as tell:
        outcomes = study.run(read_labelled(recordings, capture, say, all_polarisations=True), tell)
        text = write_radar_report(outcomes, split, study.pfa, scratch)
    say(f"{text}\nResults are in {folder}")
