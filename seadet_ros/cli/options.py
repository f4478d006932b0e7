"""Options that several commands share. One left at None keeps the default of its setting."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seadet_ros.errors import InputError
from seadet_ros.outputs import Signature, refuse_foreign
from seadet_ros.recordings.capture import Capture
from seadet_ros.settings.declaring import Settings, allowed_values

if TYPE_CHECKING:
    from seadet_ros.settings.parameters import Parameters


def option(kind: type[Settings], name: str, *flags: str) -> Any:
    """An option whose help comes from the setting that it overrides."""
    field = next(field for field in dataclasses.fields(kind) if field.name == name)
    notes = filter(None, (allowed_values(field), f"default: {field.default}"))
    return typer.Option(*flags, help=f"{field.metadata['help']} [{'; '.join(notes)}]")


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def output(what: str) -> Any:
    return typer.Option("-o", "--output", help=what)


def refuse_overwriting(target: Path, signature: Signature, *inputs: Path) -> None:
    """Only an earlier output of the same kind may be written over, and not if it is an input."""
    if any(target.resolve() == path.resolve() for path in inputs):
        raise InputError(f"{target} is an input: choose another output")
    if target.is_file():
        refuse_foreign(target, signature)


def read_parameters(
    file: Path | None,
    namespace: str,
    overrides: list[str] | None,
    topics: list[str] | None = None,
    **options: Any,
) -> "Parameters":
    from seadet_ros.settings.parameters import LaunchSettings, Parameters

    parameters = Parameters(namespace)
    if file:
        parameters.load(file)
    for override in overrides or []:
        name, equals, value = override.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not '{override}'")
        parameters.set({name.strip().removesuffix(":"): value.strip()})
    parameters.set(given(**options))
    if topics:
        parameters.set({"remap": (*parameters.of(LaunchSettings).remap, *topics)})
    return parameters


Prf = Annotated[float | None, option(Capture, "prf_hz", "--prf")]
Carrier = Annotated[float | None, option(Capture, "carrier_hz")]
Range = Annotated[float | None, option(Capture, "range_m")]
Cell = Annotated[float | None, option(Capture, "cell_m")]
Polarisation = Annotated[str | None, option(Capture, "polarisation")]
ModelName = Annotated[
    str | None, typer.Option("--model", help="A shipped model's name, or an ONNX file.")
]
Replace = Annotated[bool, typer.Option("--replace", help="Write over an earlier result.")]
ParamsFile = Annotated[Path | None, typer.Option(help="A ROS parameter file.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="A node's parameter. May be repeated."),
]
Topics = Annotated[
    list[str] | None,
    typer.Option(
        "--topic", metavar="OURS:=THEIRS", help="Another name for a topic. May be repeated."
    ),
]
Namespace = Annotated[
    str, typer.Option(help="The nodes' namespace. It also selects the parameter file's sections.")
]
