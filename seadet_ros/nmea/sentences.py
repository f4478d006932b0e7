"""NMEA 0183: ARPA targets and the boat's own fix in, and tracks out."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from typing import NamedTuple

import numpy as np
import pymap3d
import pynmea2

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import along_and_across
from seadet_ros.tracking.measurements import Measurement

MAX_SENTENCE = 1000
ARPA = "arpa"
"""The kind of sensor that targets come from."""
_UNITS_M = {"N": 1852.0, "K": 1000.0, "S": 1609.344}
_WANTED = re.compile(r"\$[A-Za-z0-9]{2}(TTM|TLL|RMC|GGA|HDT|THS),[^$]*")
_BEARING_NOISE_RAD, _RANGE_NOISE_M = np.radians(1), 12.0


class ShipState(NamedTuple):
    heading_deg: float | None = None
    location_deg: tuple[float, float] | None = None
    velocity_mps: np.ndarray | None = None
    """East and north, over the ground."""


@dataclass(frozen=True)
class ArpaTarget:
    """Either a range and a bearing, or a location."""

    number: str
    tracked: bool
    """False while the radar is still acquiring it."""
    range_m: float = 0.0
    bearing_deg: float = 0.0
    relative: bool = False
    location_deg: tuple[float, float] | None = None
    speed_mps: float | None = None
    course_deg: float = 0.0
    relative_course: bool = False
    """True if its speed and course are those of its motion as seen from own ship."""

    def plot(self, ship: ShipState) -> Measurement:
        """In the boat's frame."""
        range_m, bearing_deg = self.range_m, self.bearing_deg
        if self.location_deg:
            if ship.location_deg is None:
                raise InputError("a TLL target cannot be placed without the boat's own fix")
            bearing_deg, _, range_m = pymap3d.geodetic2aer(
                *self.location_deg, 0, *ship.location_deg, 0
            )
        if not self.relative:
            if ship.heading_deg is None:
                raise InputError("a true bearing cannot be used without the boat's heading")
            bearing_deg -= ship.heading_deg
        place = range_m * np.array(
            [np.cos(np.radians(bearing_deg)), -np.sin(np.radians(bearing_deg))]
        )
        across_m = np.hypot(range_m * _BEARING_NOISE_RAD, _RANGE_NOISE_M)
        plot = Measurement.polar(place, _RANGE_NOISE_M, across_m, 5.0 if self.tracked else 1.0)
        return replace(
            plot,
            identity=self.number.lstrip("0") or self.number[:1],
            velocity_mps=self._velocity_mps(ship),
        )

    def _velocity_mps(self, ship: ShipState) -> np.ndarray | None:
        own_mps = ship.velocity_mps if self.relative_course else np.zeros(2)
        if (
            self.speed_mps is None
            or not self.tracked
            or ship.heading_deg is None
            or own_mps is None
        ):
            return None
        east_north = _east_north(self.speed_mps, self.course_deg) + own_mps
        return along_and_across(np.radians(90 - ship.heading_deg)) @ east_north


class Sentence(NamedTuple):
    time_s: float | None
    """Of the UTC day, where it gives one."""
    content: ArpaTarget | ShipState | None
    day_s: float | None = None
    """When that day began, in Unix time, where it gives the date."""


def read_sentence(line: str) -> Sentence:
    """Other kinds of sentence, lost targets and void fixes have no content. A checksum is optional."""
    if len(line) > MAX_SENTENCE:
        raise InputError(f"a sentence is over {MAX_SENTENCE} characters long")
    if not (match := _WANTED.search(line)):
        return Sentence(None, None)
    try:
        fields = [field.strip().upper() for field in pynmea2.parse(match[0].strip()).data]
        return _READERS[match[1]](fields)
    except pynmea2.ChecksumError as error:
        raise InputError("bad checksum") from error
    except (ValueError, IndexError, KeyError) as error:
        raise InputError(
            f"a {match[1]} sentence is cut short, or has a field that makes no sense"
        ) from error


def _ttm(fields: list[str]) -> Sentence:
    """OpenCPN stops after 13 fields, and leaves the bearing's reference empty to mean true."""
    number, distance, bearing, reference = fields[:4]
    time_s, status = _time_s(fields[13:14]), fields[11]
    if status == "L" or not (distance and bearing):
        return Sentence(time_s, None)
    range_m = _within(distance, 0, 1000) * _UNITS_M[fields[9] or "N"]
    relative = {"R": True, "T": False, "": False}[reference]
    target = ArpaTarget(number, status != "Q", range_m, _within(bearing, -360, 360), relative)
    if fields[4] and fields[5]:
        speed_mps = _within(fields[4], 0, 1000) * _UNITS_M[fields[9] or "N"] / 3600
        course_deg = _within(fields[5], -360, 360)
        target = replace(
            target, speed_mps=speed_mps, course_deg=course_deg, relative_course=fields[6] == "R"
        )
    return Sentence(time_s, target if range_m else None)


def _tll(fields: list[str]) -> Sentence:
    place, status = _location(fields[1:5]), fields[7]
    target = ArpaTarget(fields[0], status != "Q", location_deg=place)
    return Sentence(_time_s(fields[6:7]), target if place and status != "L" else None)


def _fix(time: str, valid: bool, fields: list[str]) -> Sentence:
    return Sentence(_time_s([time]), ShipState(None, _location(fields)) if valid else None)


def _rmc(fields: list[str]) -> Sentence:
    """A receiver with no fix may give any date, so that of a void one is not used."""
    time_s, ship, _ = _fix(fields[0], fields[1] == "A", fields[2:6])
    speed, course, date = [*fields[6:9], "", "", ""][:3]
    if isinstance(ship, ShipState) and speed and (course or not float(speed)):
        speed_mps = _within(speed, 0, 1000) * _UNITS_M["N"] / 3600
        ship = ship._replace(velocity_mps=_east_north(speed_mps, _within(course or "0", 0, 360)))
    day_s = None
    with suppress(ValueError):
        day_s = datetime.strptime(date, "%d%m%y").replace(tzinfo=timezone.utc).timestamp()
    return Sentence(time_s, ship, day_s if ship else None)


def _heading(degrees: str, valid: bool = True) -> Sentence:
    return Sentence(None, ShipState(_within(degrees, 0, 360)) if degrees and valid else None)


def _east_north(length: float, bearing_deg: float) -> np.ndarray:
    return length * np.array([np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))])


_READERS: dict[str, Callable[[list[str]], Sentence]] = {
    "TTM": _ttm,
    "TLL": _tll,
    "RMC": _rmc,
    "GGA": lambda f: _fix(f[0], f[5] not in ("", "0"), f[1:5]),
    "HDT": lambda f: _heading(f[0]),
    "THS": lambda f: _heading(f[0], f[1] != "V"),
}


def _within(field: str, least: float, most: float) -> float:
    if not least <= (value := float(field)) <= most:
        raise ValueError(field)
    return value


def _time_s(fields: list[str]) -> float | None:
    if not (parts := re.fullmatch(r"(\d\d)(\d\d)(\d\d(?:\.\d*)?)", "".join(fields))):
        return None
    return 3600 * int(parts[1]) + 60 * int(parts[2]) + float(parts[3])


def _location(fields: list[str]) -> tuple[float, float] | None:
    latitude, north, longitude, east = fields
    if not (latitude and longitude):
        return None
    signs = {"N": 1, "S": -1}[north], {"E": 1, "W": -1}[east]
    values = divmod(_within(latitude, 0, 9000), 100), divmod(_within(longitude, 0, 18_000), 100)
    first, second = (
        sign * (whole + minutes / 60) for sign, (whole, minutes) in zip(signs, values, strict=True)
    )
    return first, second


def ttm_sentence(
    number: int, name: str, status: str, utc_s: float, place: tuple[float, float],
    motion: tuple[float, float], approach: tuple[float, float],
) -> str:  # fmt: skip
    """`place` is metres and true degrees; `motion`, m/s and true degrees; `approach`, metres and seconds."""

    def field(value: float, unit: float, digits: int, most: float) -> str:
        return "" if np.isnan(value) else f"{np.clip(value / unit, -most, most):.{digits}f}"

    mile_m, (minutes, seconds) = _UNITS_M["N"], divmod(int(utc_s) % 86_400, 60)
    fields = (
        f"{number:02d}",
        *(field(place[0], mile_m, 3, 99), f"{round(place[1], 1) % 360:.1f}", "T"),
        *(field(motion[0], mile_m / 3600, 1, 99), field(round(motion[1], 1) % 360, 1, 1, 360), "T"),
        *(field(approach[0], mile_m, 2, 99), field(approach[1], 60, 1, 99), "N"),
        re.sub(r"[^A-Za-z0-9 _.-]", "_", name)[
            :12
        ],  # No delimiter, and the whole within 82 characters.
        *(status, "", f"{minutes // 60:02d}{minutes % 60:02d}{seconds:02d}", "A"),
    )
    return f"{pynmea2.TTM('RA', 'TTM', fields)}\r\n"
