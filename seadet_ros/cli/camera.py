"""`seadet camera`."""

from pathlib import Path
from typing import Annotated

import typer

from seadet_ros.cli.options import ModelName, given, output, refuse_overwriting
from seadet_ros.cli.terminal import progress, say
from seadet_ros.outputs import staged

app = typer.Typer(help="Find boats, buoys and floating objects in pictures.", no_args_is_help=True)


@app.command()
def detect(
    path: Annotated[Path, typer.Argument(help="A photo, a folder of photos, or a video.")],
    csv: Annotated[Path, output("The CSV file to write.")],
    conf: Annotated[float | None, typer.Option(help="The lowest score of a box.")] = None,
    model: ModelName = None,
) -> None:
    """Write the boxes in each picture."""
    from seadet_ros.camera.detector import DetectorSettings
    from seadet_ros.pipeline import load_detector
    from seadet_ros.recordings.pictures import read_pictures
    from seadet_ros.recordings.tables import CAMERA_COLUMNS, camera_rows, open_table

    refuse_overwriting(csv, path)
    count, pictures = read_pictures(path)
    detector = load_detector(DetectorSettings(**given(confidence=conf, camera_model=model)))
    with (
        staged(csv) as scratch,
        open_table(scratch, CAMERA_COLUMNS) as table,
        progress("Detecting") as tell,
    ):
        for done, picture in enumerate(pictures, 1):
            table.add(camera_rows(picture.name, detector.boxes_in(picture.pixels)))
            tell(done, count)
    say(f"{table.rows} boxes in {done} pictures, written to {csv}")


@app.command()
def train(
    data: Annotated[
        Path, typer.Argument(help="The data.yaml of a data set in the Ultralytics layout.")
    ],
    model: Annotated[Path, output("The ONNX file to write. Checkpoints go beside it.")],
    epochs: Annotated[int, typer.Option(min=1)] = 24,
    crops: Annotated[int, typer.Option(min=16, help="In each epoch.")] = 3200,
    pretrained: Annotated[
        bool, typer.Option(help="Start from ImageNet weights, from Hugging Face.")
    ] = True,
) -> None:
    """Train a model that the node loads. The same command resumes a run that was stopped."""
    from seadet_ros.training.camera import train_camera

    refuse_overwriting(model, data)
    train_camera(data, model.resolve().with_suffix(".run"), model, epochs, crops, pretrained)
    say(f"Wrote {model}")
