"""A logged file of NMEA sentences, put on a timeline."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low

from seadet_ros.errors import InputError
from seadet_ros.nmea.ais import AisSentences, Assembler, decode, is_ais
from seadet_ros.nmea.sentences import (
    READ_KINDS,
    ArpaTarget,
    Sentence,
    ShipReader,
    ShipState,
    read_sentence,
)
from seadet_ros.recordings.documents import read_lines
from seadet_ros.recordings.log_clock import (
    LOGGER,
    Stamp,
    logger_stamp,
    timeline,
    within_half_a_day,
)

NMEA_SUFFIXES = (".nmea", ".nma", ".log", ".txt", ".csv", ".vdr")
_TURN_S = 2.5
"""The scan period of a typical antenna, at 24 rpm."""
_RUN_TOGETHER = re.compile(r"(?<=\*\w\w)(?=[$!])")
_NMEA_2000 = re.compile(r"\b(1(2[6-9]|30)\d{3}|[01][\dA-F]F[\dA-F]{5}|0?1F[\dA-F]{3})\b")
"""A parameter group's number, in decimal or hexadecimal, or a CAN identifier that holds one."""
_NO_SENTENCE = "no NMEA 0183 sentence in the line"
_IS_NMEA_2000 = "NMEA 2000 is not read, so turn it into NMEA 0183 first"
_NMEA_2000_KINDS = ("PCDIN", "PGN", "PDGY")
_AIS = "VDM"
_MOST_KINDS_NAMED = 12

Entry = tuple[float, ArpaTarget | ShipState | AisSentences]


@dataclass
class Log:
    path: Path
    entries: list[Entry] = field(default_factory=list)
    """Each with the seconds since the log's start."""
    time_of_day_s: float | None = None
    unix_s: float | None = None
    """Its start, as far as it says."""
    timed: bool = False
    notes: list[str] = field(default_factory=list)


def read_log(path: Path, skipped: Counter[str]) -> Log:
    """Times are the logger's, or else the sentences' own.

    Until there is one, a target that repeats marks a new turn.
    """
    log, passed_over = Log(path), Counter[str]()
    sentences, logged = _sentences(path, passed_over)
    own = list(map(_own_stamp, sentences))
    times_s = timeline([a or b for a, b in zip(logged, own, strict=True)], log.notes)
    reader, untimed_s, this_turn = ShipReader(), 0.0, set[object]()
    reader.variation_deg = next(filter(None, (each.variation_deg for each in sentences)), None)
    starts_s: dict[Stamp, list[float]] = defaultdict(list)
    for sentence, time_s, *stamps in zip(sentences, times_s, logged, own, strict=True):
        if time_s is None and isinstance(target := sentence.content, ArpaTarget):
            if (key := (target.number, sentence.kind)) in this_turn:
                untimed_s, this_turn = untimed_s + _TURN_S, set()
            this_turn.add(key)
        elapsed_s = untimed_s + (time_s or 0)
        for stamp in filter(None, stamps):
            starts_s[stamp._replace(time_s=0)].append(stamp.time_s - elapsed_s)
        if content := reader.take(sentence, elapsed_s).content:
            log.entries.append((elapsed_s, content))
        elif sentence.content:
            passed_over["another instrument gives the same values"] += 1
        elif sentence.kind != "ZDA":
            passed_over["void, empty or of a lost target"] += 1
    if not log.entries:
        raise InputError(f"{path} holds no radar target, AIS, fix or heading{causes(passed_over)}")
    kinds = {each.kind for each in sentences if each.content}
    if reader.variation_deg == 0 and kinds & {"HDG", "HDM"} and not kinds & {"HDT", "THS"}:
        log.notes.append("its variation is 0: if that was never set, bearings are magnetic")
    if untimed_s:
        log.notes.append(f"its targets have no times, so each turn is taken to last {_TURN_S} s")
    log.timed = times_s[-1] is not None
    _set_start(log, starts_s)
    skipped.update(passed_over)
    return log


def causes(skipped: Counter[str]) -> str:
    return "".join(f"; {count} skipped: {cause}" for cause, count in (+skipped).most_common())


def _sentences(path: Path, skipped: Counter[str]) -> tuple[list[Sentence], list[Stamp | None]]:
    """Those of the kinds that are read, and the logger's stamp on each."""
    sentences, stamps, other_kinds, like_2000 = [], [], Counter[str](), 0
    assembler = Assembler()
    for whole_line in read_lines(path, "latin-1"):  # Checksums are of bytes.
        for line in filter(None, _RUN_TOGETHER.split(whole_line.strip("\0"))):
            try:
                sentence = _read_ais(line, assembler) if is_ais(line) else read_sentence(line)
            except InputError as error:
                skipped[str(error)] += 1
                continue
            if sentence is None:
                continue
            if sentence.kind in (*READ_KINDS, _AIS):
                sentences.append(sentence)
                stamps.append(logger_stamp(line))
            elif sentence.kind in _NMEA_2000_KINDS:
                skipped[_IS_NMEA_2000] += 1
            elif sentence.kind:
                other_kinds[sentence.kind] += 1
            else:
                skipped[_NO_SENTENCE] += 1
                like_2000 += bool(_NMEA_2000.search(line))
    if like_2000 > max(skipped[_NO_SENTENCE] / 2, len(sentences)):
        skipped[_IS_NMEA_2000] += skipped.pop(_NO_SENTENCE)
    if other_kinds:
        kinds = ", ".join(kind for kind, _ in other_kinds.most_common(_MOST_KINDS_NAMED))
        skipped[f"of a kind that is not used ({kinds})"] += other_kinds.total()
    return sentences, stamps


def _read_ais(line: str, assembler: Assembler) -> Sentence | None:
    """None until a message's last part."""
    if not (parts := assembler.add(line)):
        return None
    if decode(parts) is None:
        raise InputError("an AIS message of a type that is not used, such as a base station's")
    return Sentence(None, AisSentences(tuple(parts)), kind=_AIS)


def _own_stamp(sentence: Sentence) -> Stamp | None:
    if sentence.time_s is None:
        return None
    time_s, day_s = sentence.time_s, sentence.day_s
    return Stamp(sentence.talker + sentence.kind, time_s + (day_s or 0), day_s is not None)


def _set_start(log: Log, starts_s: dict[Stamp, list[float]]) -> None:
    """Set the log's start from the first few readings of its best clock.

    A logger's UTC is best, since it also stamped the other files. A GNSS receiver's time is next.
    """

    def merit(kind: Stamp) -> tuple[bool, ...]:
        of_a_radar = kind.clock.endswith(("TTM", "TLL"))
        return kind.utc, kind.dated, kind.clock == LOGGER, not of_a_radar, kind.clock[0] == "G"

    if kinds := [kind for kind in starts_s if kind.utc or kind.dated]:
        best = max(kinds, key=merit)
        log.time_of_day_s = median_low(starts_s[best][:3])
        log.unix_s = log.time_of_day_s if best.dated else None


def on_one_clock(logs: Sequence[Log], start_s: float | None) -> list[Entry]:
    """In seconds from `start_s`, a Unix time. A log with no date is taken to be of that day.

    With no `start_s`, the logs' earliest time of day is the start.
    """
    if start_s is None:
        of_day_s = [log.time_of_day_s for log in logs if log.time_of_day_s is not None]
        start_s = min(of_day_s, key=lambda each: within_half_a_day(each - of_day_s[0]), default=0)
    entries: list[Entry] = []
    end_s = -1.0
    for log in logs:
        has_targets = any(isinstance(each, ArpaTarget) for _, each in log.entries)
        if log.unix_s:
            offset_s = log.unix_s - start_s
        elif log.time_of_day_s is not None:
            offset_s = within_half_a_day(log.time_of_day_s - start_s)
        elif has_targets:
            offset_s, end_s = end_s + 1, end_s + 1 + log.entries[-1][0]
        elif log.timed or len(log.entries) == 1:
            offset_s = 0
        else:
            raise InputError(
                f"{log.path} gives no time for its sentences: log RMC or GGA too, or Unix time"
            )
        entries += [(offset_s + time_s, content) for time_s, content in log.entries]
    return sorted(entries, key=lambda entry: entry[0])
