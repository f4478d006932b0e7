"""Progress on standard error, and messages on standard output."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from seadet_ros.progress import OnProgress

_LOG_EVERY_S = 10.0


def say(line: str) -> None:
    print(line, flush=True)


@contextmanager
def progress(what: str) -> Iterator[OnProgress]:
    """A terminal gets a bar; a log, a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(
            console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
        ) as bar:
            task = bar.add_task(what, total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total or None)
        return
    logged = time.monotonic()

    def log(done: float, total: float) -> None:
        nonlocal logged
        if total and time.monotonic() - logged > _LOG_EVERY_S:
            logged = time.monotonic()
            print(f"{what}: {done / total:.0%}", file=sys.stderr)

    yield log
