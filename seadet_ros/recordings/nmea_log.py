"""A logged file of NMEA sentences, put on a timeline."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from seadet_ros.errors import InputError
from seadet_ros.frames import SECOND_NS
from seadet_ros.recordings.nmea import ArpaTarget, OwnShip, read_sentence

NMEA_SUFFIXES = (".nmea", ".nma", ".log", ".txt")
_TURN_S, _DAY_S = 2.5, 86_400


def read_log(
    path: Path, start_ns: int, skipped: Counter[str]
) -> Iterator[tuple[int, ArpaTarget | OwnShip]]:
    """Times come from the sentences. Until one gives a time, a target that repeats marks a new turn."""
    elapsed_s, clock_s, targets = 0.0, None, 0
    this_turn: set[object] = set()
    with path.open(encoding="latin-1") as lines:  # Checksums are of bytes.
        for line in lines:
            try:
                time_s, content = read_sentence(line)
            except InputError as error:
                skipped[str(error)] += 1
                continue
            if time_s is not None:
                step_s = (
                    0 if clock_s is None else (time_s - clock_s + _DAY_S / 2) % _DAY_S - _DAY_S / 2
                )
                if step_s >= 0:
                    elapsed_s, clock_s = elapsed_s + step_s, time_s
            if isinstance(content, ArpaTarget):
                key, targets = (content.number, content.location_deg is None), targets + 1
                if clock_s is None and key in this_turn:
                    elapsed_s, this_turn = elapsed_s + _TURN_S, set()
                this_turn.add(key)
            if content:
                yield start_ns + round(elapsed_s * SECOND_NS), content
    if not targets:
        causes = "".join(f"; {count} skipped: {cause}" for cause, count in skipped.items())
        raise InputError(f"{path} holds no TTM or TLL target{causes}")
