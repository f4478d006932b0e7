"""One timeline for a log, whose logger and instruments may each have a clock of their own."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta, timezone
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from dateutil.parser import isoparse

DAY_S = 86_400
LOGGER = "the logger"
_LAG_S = 5.0
"""A sentence may be this much older than the one before it: two turns of an antenna."""
_RESUME_S = 1.0
"""After a clock goes back, the log goes on this much later."""
_UNIX = re.compile(r"(?<![\w.])([1-3]\d{9})(\d{3}|\d{6}|\d{9}|[.,]\d+)?(?![\w.])")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(Z|[+-]\d\d:?\d\d)?")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d):(\d\d(?:\.\d+)?)(?![\d:])")


class Stamp(NamedTuple):
    clock: str
    """LOGGER, or a sentence's talker and kind."""
    time_s: float
    dated: bool
    """Whether it counts from 1970, and not from midnight."""
    utc: bool = True
    """False where it may be local time, or count from the logger's start."""


def logger_stamp(line: str) -> Stamp | None:
    """From what stands before the sentence: a tag block, Unix time, a date, or a time of day."""
    prefix = re.split(r"[$!]", line, maxsplit=1)[0]
    if prefix.endswith("\\") and (tagged := re.search(r"[\\,]c:([\d.]+)", prefix)):
        prefix = tagged[1]
    if iso := _ISO.search(prefix):
        with suppress(ValueError, OverflowError):
            when = isoparse(iso[0])
            time_s = when.replace(tzinfo=when.tzinfo or timezone.utc).timestamp()
            return Stamp(LOGGER, time_s, True, bool(iso[1]))
    if unix := _UNIX.search(prefix):
        return Stamp(LOGGER, float(f"{unix[1]}.{(unix[2] or '').lstrip('.,')}"), True)
    if parts := _TIME_OF_DAY.search(prefix):
        return Stamp(
            LOGGER, 3600 * int(parts[1]) + 60 * int(parts[2]) + float(parts[3]), False, False
        )
    return None


def within_half_a_day(seconds: float) -> float:
    return (seconds + DAY_S / 2) % DAY_S - DAY_S / 2


def timeline(stamps: Sequence[Stamp | None], notes: list[str]) -> list[float | None]:
    """Seconds from the first stamp, for each line. None for the lines before it.

    Clocks that agree share one offset from the timeline. One that disagrees, or goes back, is
    given the offset that puts it where the log has got to. A line with no stamp is put there too.
    """
    readings_s, period_s = _trusted(stamps, notes)
    offsets_s: dict[str, float] = {}
    last_s: dict[str, float] = {}
    times_s: list[float | None] = []
    now_s, steps_back = 0.0, []
    for line, stamp in enumerate(stamps):
        if stamp is None or line not in readings_s:
            times_s.append(now_s if offsets_s else None)
            continue
        clock, reading_s = stamp.clock, readings_s[line]
        time_s = reading_s + offsets_s.get(clock, -float("inf"))
        if time_s < now_s - _LAG_S and reading_s == last_s.get(clock):
            time_s = now_s  # Its clock has stopped.
        elif time_s < now_s - _LAG_S:
            leads_s = (within_half_a_day(reading_s + each - now_s) for each in offsets_s.values())
            lead_s = min(leads_s, key=abs, default=0.0)
            if -_LAG_S <= lead_s <= _LAG_S + period_s:
                time_s = now_s + lead_s
            elif clock in offsets_s:
                steps_back.append(now_s - time_s)
                time_s = now_s + _RESUME_S
            else:
                notes.append(f"the clock of {clock} is {_span(lead_s)} off, so it is moved to fit")
                time_s = now_s
            offsets_s[clock] = time_s - reading_s
        last_s[clock], now_s = reading_s, max(now_s, time_s)
        times_s.append(time_s)
    if steps_back:
        notes.append(
            f"its clock goes back by {', '.join(map(_span, steps_back)):.80}: "
            "what follows is put straight after what went before"
        )
    return times_s


def _trusted(stamps: Sequence[Stamp | None], notes: list[str]) -> tuple[dict[int, float], float]:
    """Each line's reading, counted on past midnight; and how often the slowest clock is usually read.

    A clock that never moves is left out.
    """
    lines_of: dict[str, list[tuple[int, Stamp]]] = defaultdict(list)
    for line, stamp in enumerate(stamps):
        if stamp:
            lines_of[stamp.clock].append((line, stamp))
    readings_s: dict[int, float] = {}
    periods_s, wild = [0.0], 0
    for lines in lines_of.values():
        if len(lines) > 1 and len({stamp for _, stamp in lines}) == 1:
            continue
        steps_s = [_step_s(before, after) for (_, before), (_, after) in pairwise(lines)]
        times_s, count = without_wild_times(lines[0][1].time_s + np.cumsum([0, *steps_s]))
        readings_s.update(zip((line for line, _ in lines), times_s.tolist(), strict=True))
        periods_s += [median(steps_s)] if len(steps_s) > 1 else []
        wild += count
    if wild:
        notes.append(f"{wild} stamps are far from those around them, and are corrected")
    return readings_s, max(periods_s)


def without_wild_times(times_s: np.ndarray) -> tuple[np.ndarray, int]:
    """Correct the times between a jump and the jump back. Also returns how many were corrected.

    A first or last time that is over a day from its neighbour is corrected too, as from a clock not yet
    set.
    """
    if len(times_s) < 3:
        return times_s, 0
    steps_s, mended_s = np.diff(times_s), times_s.astype(float)
    usual_s = float(np.median(steps_s))
    slack_s = _LAG_S + 2 * abs(usual_s)
    leaps, mended_to = np.flatnonzero(abs(steps_s) > slack_s).tolist(), -1
    for out, back in pairwise(leaps):
        if out > mended_to and abs(steps_s[out] + steps_s[back]) <= slack_s:
            mended_s[out + 1 : back + 1] -= steps_s[out] - usual_s
            mended_to = back
    for end, neighbour, step_s in ((0, 1, -usual_s), (-1, -2, usual_s)):
        if abs(mended_s[end] - mended_s[neighbour]) > DAY_S + slack_s:
            mended_s[end] = mended_s[neighbour] + step_s
    return mended_s, int(np.sum(mended_s != times_s))


def _step_s(before: Stamp, after: Stamp) -> float:
    """A step of almost exactly a day comes of a date that changes a little after midnight."""
    step_s = after.time_s - before.time_s
    by_date = before.dated and after.dated and abs(abs(step_s) - DAY_S) > 2 * _LAG_S
    return step_s if by_date else within_half_a_day(step_s)


def _span(seconds: float) -> str:
    return str(timedelta(seconds=round(abs(seconds))))
