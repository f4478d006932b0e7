"""The command that says what is wrong with the inputs."""

from pathlib import Path
from typing import Annotated

import typer

from seadet_ros.cli.options import Namespace, Overrides, ParamsFile, Topics, output, read_parameters
from seadet_ros.cli.terminal import progress, say
from seadet_ros.errors import InputError

_LISTEN_S = 5.0


def doctor(
    bag: Annotated[
        Path | None, typer.Argument(help="A bag. Without one, the live system is checked.")
    ] = None,
    duration: Annotated[
        float | None,
        typer.Option(
            min=4, help=f"Seconds to examine. [default: {_LISTEN_S:g} live, or the whole bag]"
        ),
    ] = None,
    first_file: Annotated[
        Path,
        output("Where to write a first parameter file, if you give none. No file is overwritten."),
    ] = Path("seadet.yaml"),
    topics: Topics = None,
    params_file: ParamsFile = None,
    overrides: Overrides = None,
    namespace: Namespace = "",
) -> None:
    """Check the inputs, live or in a bag, and say how to fix each fault. It sends no commands."""
    from dataclasses import replace

    from seadet_ros.doctor import examination, writing
    from seadet_ros.recordings.bags import open_bag
    from seadet_ros.settings.parameters import LaunchSettings

    parameters = read_parameters(params_file, namespace, overrides, topics)
    if bag is None:
        from seadet_ros.doctor.live import examine_live

        found = examine_live(parameters, duration or _LISTEN_S, params_file is not None)
    else:
        told = parameters.of(LaunchSettings).remappings
        with open_bag(bag, told, needs_sensor=False) as opened, progress("Reading") as tell:
            found = examination.examine(opened, parameters, duration or 0, tell)
            lost = {o: t for o, t in told.items() if not opened.names.get(o, "").endswith(t)}
            found = replace(
                found, findings=[*examination.misnamed(opened, lost, told), *found.findings]
            )
    say("\n".join(writing.table(found)))
    for note in found.notes:
        if " is taken as " not in note and not note.startswith("it has no"):
            say(f"NOTE: {note}.")
    for finding in found.findings:
        say(writing.paragraph(finding))
    if params_file is None:
        try:
            with first_file.open("x", encoding="utf-8") as file:
                file.write(writing.first_file(found))
            say(f"Wrote {first_file}, a first parameter file.")
        except OSError as error:
            say(f"No parameter file was written to {first_file}: {error.strerror}.")
    if found.faults:
        raise InputError(f"{len(found.faults)} fault{'s' * (len(found.faults) > 1)} found")
    say("No fault found.")
