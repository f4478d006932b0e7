"""A live trial's results, which can be read while it runs and outlast a kill or a power cut."""

import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.navigation.own_ship import OwnShipSettings
from seadet_ros.outputs import flush_to_disk, staged_folder
from seadet_ros.trials.output_bag import NAME as BAG_NAME
from seadet_ros.trials.output_bag import OutputBag, create_output_bag
from seadet_ros.trials.results import FILES, TABLES, Results, open_results

_FLUSH_S = 1.0
"""A power cut loses about this much of the tables."""
_SPARED_BYTES = 100_000_000
"""The bag leaves so much of the disk for the tables and the report."""
_REPORT_EVERY_S, _REPORT_SHARE = (2.0, 60.0), 0.1
"""The reports lag by this share of the trial so far, within these bounds, to spare a flash disk."""


class LiveTrial:
    """Its files take their place once the first value is heard.

    So a system that fails to start leaves nothing, and replaces no earlier result.
    """

    def __init__(
        self, results: Results, folder: Path | None, staging: ExitStack, carrier_hz: float | None
    ) -> None:
        self.results, self._folder, self._staging = results, folder, staging
        self.is_kept, self._carrier_hz = folder is not None, carrier_hz
        self.bag: OutputBag | None = None
        self._open_bag, self._bag_fault = ExitStack(), ""
        self._due_s = self._flushed_s = self._began_s = time.monotonic()

    def keep(self) -> None:
        """Call it often."""
        if not (self.results.elapsed_s and self._folder):
            return
        if (now_s := time.monotonic()) >= self._due_s:
            least_s, most_s = _REPORT_EVERY_S
            self._due_s = now_s + min(max(_REPORT_SHARE * (now_s - self._began_s), least_s), most_s)
            self._take_place(self._folder)
            with suppress(Exception):  # No report is worth stopping the nodes. `finish` tells why.
                self.results.write_reports(self._folder, finished=False)
        if self.bag and now_s - self._flushed_s >= _FLUSH_S:
            self._flushed_s = now_s
            with self._sparing_the_disk():
                self.bag.flush()
                if shutil.disk_usage(self._folder).free < _SPARED_BYTES:
                    raise OSError("the disk is nearly full")

    def finish(self) -> str | None:
        """Returns what could not be kept. A live trial cannot be had again, so its tables are."""
        if not self._folder:
            return None
        self._take_place(self._folder)
        self.close_bag()
        try:
            self.results.write_reports(self._folder)
        except (OSError, InputError) as error:
            cause = getattr(error, "strerror", error)
            return f"{cause}: the tables hold what fitted, and there is no final report"
        if self.results.fault:
            return f"{self.results.fault}: the tables lack some rows"
        return f"{self._bag_fault}: the bag ends early" if self._bag_fault else None

    def close_bag(self) -> None:
        self.bag = None
        with self._sparing_the_disk():
            self._open_bag.close()

    def _take_place(self, folder: Path) -> None:
        self._staging.close()
        if not (self.bag or self._bag_fault):
            with self._sparing_the_disk():
                self.bag = self._open_bag.enter_context(create_output_bag(folder, self._carrier_hz))

    @contextmanager
    def _sparing_the_disk(self) -> Iterator[None]:
        """If the disk fails or fills, the bag ends and the tables go on."""
        try:
            yield
        except OSError as error:
            self._bag_fault = self._bag_fault or error.strerror or str(error)
            if self.bag:
                self.close_bag()


@contextmanager
def live_trial(
    folder: Path | None,
    replace: bool,
    start_ns: int,
    settings: OwnShipSettings,
    say: Callable[[str], None],
    carrier_hz: float | None = None,
) -> Iterator[LiveTrial]:
    """With no folder, nothing is kept. `say` may fail, as it does once the terminal has gone."""

    def say_if_heard(line: str) -> None:
        with suppress(OSError):
            say(line)

    with ExitStack() as stack:
        staging = stack.enter_context(ExitStack())
        scratch = staging.enter_context(staged_folder(folder, FILES, replace))
        results = stack.enter_context(
            open_results(scratch, start_ns, settings, say_if_heard, bool(folder))
        )
        names = [*(f"{name}.csv" for name in TABLES), f"{BAG_NAME}/{BAG_NAME}.mcap"]
        stack.enter_context(_flushing([folder / name for name in names] if folder else []))
        trial = LiveTrial(results, folder, staging, carrier_hz)
        stack.callback(trial.close_bag)
        yield trial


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
