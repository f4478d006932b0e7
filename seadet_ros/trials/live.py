"""A live trial's results, which can be read while it runs and outlast a kill or a power cut."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.navigation.own_ship import OwnShipSettings
from seadet_ros.outputs import flush_to_disk, staged_folder
from seadet_ros.trials.results import FILES, TABLES, Results, open_results

_FLUSH_S = 1.0
"""A power cut loses about this much of the tables."""
_REPORT_EVERY_S, _REPORT_SHARE = (2.0, 60.0), 0.1
"""The reports lag by this share of the trial so far, within these bounds, to spare a flash disk."""


class LiveTrial:
    """Its files take their place once the first value is heard.

    So a system that fails to start leaves nothing, and replaces no earlier result.
    """

    def __init__(self, results: Results, folder: Path, staging: ExitStack) -> None:
        self.results, self._folder, self._staging = results, folder, staging
        self._due_s = self._began_s = time.monotonic()

    def keep(self) -> None:
        """Call it often."""
        if self.results.elapsed_s and (now_s := time.monotonic()) >= self._due_s:
            least_s, most_s = _REPORT_EVERY_S
            self._due_s = now_s + min(max(_REPORT_SHARE * (now_s - self._began_s), least_s), most_s)
            self._staging.close()
            with suppress(Exception):  # No report is worth stopping the nodes. `finish` tells why.
                self.results.write_reports(self._folder, finished=False)

    def finish(self) -> str | None:
        """Returns what could not be kept. A live trial cannot be had again, so its tables are."""
        self._staging.close()
        try:
            self.results.write_reports(self._folder)
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", error)
            return f"{cause}: the tables hold what fitted, and there is no final report"
        return f"{self.results.fault}: the tables lack some rows" if self.results.fault else None


@contextmanager
def live_trial(
    folder: Path | None,
    replace: bool,
    start_ns: int,
    settings: OwnShipSettings,
    say: Callable[[str], None],
) -> Iterator[LiveTrial]:
    """With no folder, nothing is kept. `say` may fail, as it does once the terminal has gone."""

    def say_if_heard(line: str) -> None:
        with suppress(OSError):
            say(line)

    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        staging = stack.enter_context(ExitStack())
        scratch = staging.enter_context(staged_folder(folder, FILES, replace))
        results = stack.enter_context(open_results(scratch, start_ns, settings, say_if_heard))
        stack.enter_context(_flushing([folder / f"{name}.csv" for name in TABLES]))
        yield LiveTrial(results, folder, staging)


@contextmanager
def _flushing(paths: list[Path]) -> Iterator[None]:
    """On a thread of its own, since a slow card can take seconds."""
    ended = threading.Event()

    def flush() -> None:
        last = False
        while not last:
            last = ended.wait(_FLUSH_S)
            for path in paths:
                flush_to_disk(path)

    thread = threading.Thread(target=flush)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
