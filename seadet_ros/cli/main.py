"""The entry point: one line and a non-zero exit for whatever the user can put right."""

import atexit
import gc
import os
import signal
import stat
import sys

import typer

from seadet_ros.cli import camera, doctor, radar, trials
from seadet_ros.errors import InputError
from seadet_ros.resources import calm_collector

_TRAINING_LIBRARIES = ("torch", "torchvision", "timm", "ultralytics", "onnxslim")

app = typer.Typer(
    help="Detects and tracks targets at sea with radar, AIS and cameras, and points a camera pod at them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    doctor.doctor,
    trials.run,
    trials.replay,
    trials.simulate,
    trials.convert,
    trials.align,
):
    app.command()(command)
app.add_typer(radar.app, name="radar")
app.add_typer(camera.app, name="camera")


def _hang_up(*_: object) -> None:
    """The terminal has gone, so end as on SIGTERM, with nothing more written to it."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        if not stat.S_ISREG(os.fstat(stream.fileno()).st_mode):
            os.dup2(nowhere, stream.fileno())
    signal.raise_signal(signal.SIGTERM)


def main() -> None:
    calm_collector()
    atexit.register(gc.freeze)  # Python then exits without searching every module for cycles.
    signal.signal(
        signal.SIGTERM, signal.default_int_handler
    )  # Unwinds, which removes partial output.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As nohup has it.
        signal.signal(signal.SIGHUP, _hang_up)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    try:
        app(prog_name="seadet")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING_LIBRARIES:
            raise
        sys.exit(f"error: this needs {error.name}: install the extra 'train'")
