"""A logged file of NMEA sentences, put on a timeline."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.nmea.sentences import ArpaTarget, ShipReader, ShipState

NMEA_SUFFIXES = (".nmea", ".nma", ".log", ".txt")
_DAY_S = 86_400
_TURN_S = 2.5
_UNIX_TIME = re.compile(r"\s*([1-3]\d{9}(?:\.\d+)?)[\s,;]+[$!\\]")
"""As a logger writes it before a sentence."""


@dataclass
class Log:
    path: Path
    entries: list[tuple[float, ArpaTarget | ShipState]] = field(default_factory=list)
    """Each with the seconds since the log's start."""
    time_of_day_s: float | None = None
    unix_s: float | None = None
    """Its start, as far as it says."""


def read_log(path: Path, skipped: Counter[str]) -> Log:
    """Times are the logger's, or else the sentences' own.

    Until there is one, a target that repeats marks a new turn.
    """
    log, elapsed_s, clock_s, stamped = Log(path), 0.0, None, False
    this_turn: set[object] = set()
    reader = ShipReader()
    with path.open(encoding="latin-1") as lines:  # Checksums are of bytes.
        for line in lines:
            try:
                time_s, content, day_s, *_ = reader.read(line, elapsed_s)
            except InputError as error:
                skipped[str(error)] += 1
                continue
            if prefix := _UNIX_TIME.match(line):
                stamped, time_s = True, float(prefix[1]) % _DAY_S
                day_s = float(prefix[1]) - time_s
            if time_s is not None and (prefix or not stamped):
                step_s = (
                    0 if clock_s is None else (time_s - clock_s + _DAY_S / 2) % _DAY_S - _DAY_S / 2
                )
                if step_s >= 0:
                    elapsed_s, clock_s = elapsed_s + step_s, time_s
                    if log.time_of_day_s is None:
                        log.time_of_day_s = time_s - elapsed_s
                    if log.unix_s is None and day_s is not None:
                        log.unix_s = day_s + time_s - elapsed_s
            if isinstance(content, ArpaTarget):
                key = (content.number, content.location_deg is None)
                if clock_s is None and key in this_turn:
                    elapsed_s, this_turn = elapsed_s + _TURN_S, set()
                this_turn.add(key)
            if content:
                log.entries.append((elapsed_s, content))
    if not log.entries:
        causes = "".join(f"; {count} skipped: {cause}" for cause, count in skipped.items())
        raise InputError(
            f"{path} holds no TTM or TLL target, RMC or GGA fix, or HDT or THS heading{causes}"
        )
    return log


def on_one_clock(
    logs: Sequence[Log], start_s: float, is_real: bool
) -> list[tuple[float, ArpaTarget | ShipState]]:
    """In seconds from `start_s`. If that is a real time, a log with no date is of the same day."""
    entries: list[tuple[float, ArpaTarget | ShipState]] = []
    for log in logs:
        if log.unix_s:
            offset_s = log.unix_s - start_s
        elif is_real and log.time_of_day_s is not None:
            offset_s = (log.time_of_day_s - start_s + _DAY_S / 2) % _DAY_S - _DAY_S / 2
        elif (
            log.time_of_day_s is None
            and len(log.entries) > 1
            and all(isinstance(each, ShipState) for _, each in log.entries)
        ):
            raise InputError(
                f"{log.path} gives no time for its headings: log RMC or GGA too, or Unix time"
            )
        else:
            offset_s = entries[-1][0] + 1 if entries else 0
        entries += [(offset_s + time_s, content) for time_s, content in log.entries]
    return sorted(entries, key=lambda entry: entry[0])
