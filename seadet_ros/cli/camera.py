"""`seadet camera`."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seadet_ros.cli.options import Replace, given, output, refuse_overwriting
from seadet_ros.cli.terminal import progress, say
from seadet_ros.errors import InputError
from seadet_ros.outputs import MODEL, refuse_foreign, staged, staged_folder, table_signature
from seadet_ros.training.camera_recipes import CARD_NAMES, Method, Network, Recipe

if TYPE_CHECKING:
    from seadet_ros.recordings.labelled import LabelledSet

app = typer.Typer(help="Find boats, buoys and floating objects in pictures.", no_args_is_help=True)

Data = Annotated[
    Path,
    typer.Argument(help="A YOLO data.yaml, a COCO .json, or a folder in YOLO, VOC or COCO layout."),
]
Rename = Annotated[
    list[str] | None, typer.Option(help="OLD=NEW: rename a class of the data. May be repeated.")
]
Confidence = Annotated[
    float | None,
    typer.Option("--conf", help="The lowest score of a box. [default: the model's own]"),
]
ModelName = Annotated[
    str | None, typer.Option("--model", help="A shipped model's name, an ONNX file or a .pt file.")
]
Views = Annotated[str | None, typer.Option(help="whole, all or auto, as the node's parameter.")]
SecondLook = Annotated[
    bool, typer.Option(help="Check the default model's boxes with its slower, stronger network.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, tensorrt or auto.")]


@app.command()
def detect(
    path: Annotated[Path, typer.Argument(help="A photo, a folder of photos, or a video.")],
    csv: Annotated[Path, output("The CSV file to write.")],
    conf: Confidence = None,
    model: ModelName = None,
    classes: Annotated[
        str | None, typer.Option(help="Report only these classes, separated by commas.")
    ] = None,
    views: Views = None,
    second_look: SecondLook = True,
    device: Device = None,
    annotated: Annotated[
        Path | None, typer.Option(help="For a video: also write it here, with the boxes drawn.")
    ] = None,
) -> None:
    """Find the bounding boxes in each image. A video is processed as the node processes a stream."""
    from seadet_ros.camera.boxes import Image
    from seadet_ros.camera.detector import DetectorSettings
    from seadet_ros.camera.drawing import annotate
    from seadet_ros.inference.loading import load_detector
    from seadet_ros.navigation.transforms import SECOND_NS
    from seadet_ros.recordings.pictures import VIDEO_SUFFIXES, read_pictures, write_video
    from seadet_ros.recordings.tables import CAMERA_COLUMNS, camera_rows, open_table

    refuse_overwriting(csv, table_signature(CAMERA_COLUMNS), path)
    count, pictures = read_pictures(path, say)
    is_video = not path.is_dir() and path.suffix.lower() in VIDEO_SUFFIXES
    if annotated and not is_video:
        raise InputError(f"--annotated needs a video, and {path} is not one")
    if annotated and (annotated.exists() or annotated.resolve() == csv.resolve()):
        raise InputError(f"{annotated} is taken: move it, or choose another name for the video")
    choices = given(camera_model=model, classes=classes, views=views, camera_device=device)
    choices["second_look"] = second_look
    settings = DetectorSettings(**given(confidence=conf), **choices)
    detector = load_detector(settings, say, for_photos=not is_video)
    with (
        staged(csv) as scratch,
        open_table(scratch, CAMERA_COLUMNS) as table,
        progress("Detecting") as tell,
        ExitStack() as video,
    ):
        if annotated:
            add_frame = video.enter_context(
                write_video(video.enter_context(staged(annotated)), path)
            )
        for done, picture in enumerate(pictures, 1):
            if picture.time_s is None:
                table.add(camera_rows(picture.name, detector.boxes_in(picture.pixels)))
            else:
                image = Image(round(picture.time_s * SECOND_NS), "", picture.pixels)
                found = detector.detect(image)
                table.add(camera_rows(picture.name, found.boxes))
                if annotated:
                    add_frame(annotate(image, found).pixels)
            tell(done, count)
    say(f"{table.rows} boxes in {done} pictures, written to {csv}")


@app.command()
def train(
    data: Data,
    model: Annotated[Path, output("The ONNX file to write. Checkpoints go beside it.")],
    network: Annotated[
        Network | None, typer.Option("--model", help="The network. [default: mobilenet]")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(help="Fine-tune this shipped model, or one that this command wrote."),
    ] = None,
    method: Annotated[
        Method | None, typer.Option("--recipe", help="[default: crops for mobilenet, else paper]")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="[default: 40 of crops, or the paper's 100]")
    ] = None,
    crops: Annotated[
        int, typer.Option(min=16, help="Crops in each epoch of that recipe.")
    ] = Recipe.crops,
    pretrained: Annotated[
        bool, typer.Option(help="Start mobilenet from ImageNet weights, from Hugging Face.")
    ] = True,
    distil: Annotated[
        bool, typer.Option("--distil", help="Also learn DINOv2's features. Needs transformers.")
    ] = False,
    rename: Rename = None,
) -> None:
    """Train a model that the node loads. The same command resumes a run that was stopped."""
    refuse_overwriting(model, MODEL, data)
    run = model.resolve().with_suffix(".run")
    if not (run / "fingerprint").exists():
        refuse_foreign(run, {})
    if start:
        network = _design_of(start, network, model)
    network = network or Network.mobilenet
    recipe = Recipe.usual(network, method, epochs, crops, pretrained, start, distil)
    labelled = _read(data, rename).for_training()
    say(
        f"{len(labelled.splits['train'])} photos to train on and {len(labelled.splits['val'])} to "
        f"choose by. Classes: {', '.join(labelled.names)}"
    )

    from seadet_ros.training.camera import train_camera

    train_camera(labelled, run, model, recipe)
    say(f"Wrote {model}")


@app.command()
def evaluate(
    data: Data,
    folder: Annotated[Path, output("The folder for the tables and plots.")],
    split: Annotated[str | None, typer.Option(help="[default: test, else val, else all]")] = None,
    conf: Confidence = None,
    model: ModelName = None,
    views: Views = None,
    second_look: SecondLook = True,
    device: Device = None,
    rename: Rename = None,
    replace: Replace = False,
) -> None:
    """Measure a model on labelled photos, by class and by size."""
    from seadet_ros.camera.detector import DetectorSettings
    from seadet_ros.evaluation.camera_report import FILES, write_camera_report
    from seadet_ros.evaluation.camera_scores import LEAST_SCORE, detect_in_photos
    from seadet_ros.inference.loading import load_detector

    choices = given(camera_model=model, views=views, camera_device=device)
    choices["second_look"] = second_look
    asked = DetectorSettings(**given(confidence=conf), **choices).confidence
    labelled = _read(data, rename)
    split = split or next(name for name in ("test", "val", "train") if name in labelled.splits)
    photos = labelled.split(split)
    detector = load_detector(
        DetectorSettings(confidence=min(asked or 1, LEAST_SCORE), **choices), say, for_photos=True
    )
    confidence = asked or detector.own_confidence
    known = [name.casefold() for name in detector.names]
    unknown = [name for name in labelled.names if name.casefold() not in known]
    if unknown == labelled.names:
        raise InputError(
            f"the model knows {', '.join(known):.200}, and none of the data's classes: see --rename"
        )
    if unknown:
        say(f"The model has no class {', '.join(unknown):.200}, so those boxes count as missed")
    with staged_folder(folder, FILES, replace) as scratch, progress("Evaluating") as tell:
        results = detect_in_photos(photos, labelled.names, detector.boxes_in, tell)
        text = write_camera_report(results, labelled.names, confidence, scratch)
    say(f"Split {split}: {text}\nResults are in {folder}")


def _design_of(start: str, asked: Network | None, written: Path) -> Network:
    from seadet_ros.inference.models import Model

    model = Model(start, "camera")
    refuse_overwriting(written, MODEL, model.path)
    design = CARD_NAMES.get(model.card.get("origin", {}).get("network"))
    if design is None:
        raise InputError(
            f"{start} is not of a design that this version trains, so --start cannot take it"
        )
    if asked not in (None, design):
        raise InputError(f"{start} is a {design.value}: leave out --model")
    return design


def _read(data: Path, renamings: list[str] | None) -> "LabelledSet":
    from seadet_ros.recordings.labelled import read_labelled_photos

    changes = {old: new for old, _, new in (each.partition("=") for each in renamings or [])}
    if not all(changes.values()):
        raise InputError("--rename takes OLD=NEW")
    labelled = read_labelled_photos(data)
    for note in labelled.notes:
        say(note)
    return labelled.renamed(changes)
