"""AIS: VDM and VDO sentences, joined and decoded."""

import re
from cmath import rect
from collections.abc import Iterator
from math import radians
from typing import Any, NamedTuple

from seadet_ros.errors import InputError
from seadet_ros.tracking.vessels import AID, VIRTUAL_AID, AisReport, Position

KNOT_MPS = 1852 / 3600
_SENTENCE = re.compile(r"[!$]\w\wVD[MO],([1-9]),([1-9]),(\w?),(\w?),[^,]*,\d?\*\w\w")
_START = re.compile(r"[!$]\w\wVD[MO],")
_READ_TYPES = {1, 2, 3, 5, 18, 19, 21, 24, 27}
"""Class A and B positions and static data, aids to navigation, and long-range reports."""
_AID_TYPE, _LONG_RANGE_TYPE = 21, 27
_MOST_PENDING = 100


class AisSentences(NamedTuple):
    """Whole messages, each of one sentence or several in order."""

    lines: tuple[str, ...]


def is_ais(line: str) -> bool:
    return bool(_START.search(line))


class Assembler:
    """Joins the parts of one link's messages. If any part is lost, the whole message is dropped."""

    def __init__(self) -> None:
        self._pending: dict[tuple[str, ...], list[str]] = {}

    def add(self, line: str) -> list[str]:
        """The sentences of the message that this completes, with no tag block. Empty if none."""
        if not (match := _SENTENCE.search(line)):
            raise InputError("an AIS sentence is cut short, or has a field that makes no sense")
        count, number, *group = match.groups()
        if count == "1":
            return [match[0]]
        parts = self._pending.pop(key := (count, *group), [])
        parts = [*parts, match[0]] if number != "1" else [match[0]]
        if len(parts) == int(number) < int(count):
            if len(self._pending) >= _MOST_PENDING:
                self._pending.clear()
            self._pending[key] = parts
        return parts if len(parts) == int(number) == int(count) else []

    def read(self, heard: AisSentences) -> Iterator[AisReport]:
        """A bad sentence raises InputError only once the others have been read."""
        fault = None
        for line in heard.lines:
            try:
                if (parts := self.add(line)) and (report := decode(parts)):
                    yield report
            except InputError as error:
                fault = error
        if fault:
            raise fault


def decode(parts: list[str]) -> AisReport | None:
    """None for a message of another type, such as a base station's."""
    import pyais.exceptions  # Slow to import, and only one stage decodes.

    try:
        message: Any = pyais.decode(*parts, error_if_checksum_invalid=True)
    except pyais.exceptions.InvalidNMEAChecksum as error:
        raise InputError("bad checksum") from error
    except pyais.exceptions.UnknownMessageException:
        return None
    except (pyais.exceptions.AISBaseException, ValueError, IndexError) as error:
        raise InputError("an AIS message cannot be decoded") from error
    if message.msg_type not in _READ_TYPES or not message.mmsi:
        return None

    def field(name: str) -> Any:
        return getattr(message, name, None)

    extent_m: Any = tuple(
        field(f"to_{side}") or 0 for side in ("bow", "stern", "port", "starboard")
    )
    kind = (VIRTUAL_AID if field("virtual_aid") else AID) if message.msg_type == _AID_TYPE else None
    return AisReport(
        message.mmsi,
        _position(message),
        (field("shipname") or field("full_name") or "").strip("@ "),
        int(field("ship_type") or 0),
        extent_m if any(extent_m) else None,
        kind,
        parts[0][5] == "O",
    )


def _position(message: Any) -> Position | None:
    """Each field has a value just past its range that means "not available"."""
    latitude, longitude, knots, course, heading = (
        getattr(message, name, None) for name in ("lat", "lon", "speed", "course", "heading")
    )
    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 180:
        return None
    if not (latitude or longitude):
        return None
    velocity_mps = 0j if message.msg_type == _AID_TYPE else None
    if knots is not None and knots < (63 if message.msg_type == _LONG_RANGE_TYPE else 102.3):
        if course is not None and course < 360:
            velocity_mps = rect(knots * KNOT_MPS, radians(90 - course))
        elif knots < 1:
            velocity_mps = 0j
    return Position(
        latitude,
        longitude,
        velocity_mps,
        heading if heading is not None and heading < 360 else None,
    )
