"""NMEA 0183: ARPA targets, and own ship's position, heading and motion."""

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
from seadet_ros.nmea.ais import AisSentences
from seadet_ros.tracking.measurements import Measurement

MAX_SENTENCE = 1000
ARPA = "arpa"
"""The kind of sensor that targets come from."""
MILE_M = 1852.0
_UNITS_M = {"N": MILE_M, "K": 1000.0, "S": 1609.344}
_SENTENCE = re.compile(r'[$!]([A-Za-z0-9]{2})([A-Z0-9]{2,6}),(?:[^$*]*\*\w{0,2}|[^$"<]*)')
"""It ends with its checksum, or else where a logger's quote or spelt-out line end begins."""
_NO_FIX_MODES, _NO_FIX_QUALITIES = {"N", "E", "M"}, {"", "0", "6", "7"}
"""Not valid, dead reckoning, or typed in."""
_SILENCE_S = 3.0
"""A source that has missed three of its usual reports gives way to the next best."""
_BEARING_NOISE_RAD, _RANGE_NOISE_M = np.radians(1), 12.0


class ShipState(NamedTuple):
    heading_deg: float | None = None
    """From true north."""
    location_deg: tuple[float, float] | None = None
    velocity_mps: np.ndarray | None = None
    """East and north, over the ground."""
    magnetic_deg: float | None = None
    """A compass's heading from magnetic north, where no variation is known to make it true."""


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
    content: ArpaTarget | ShipState | AisSentences | None
    day_s: float | None = None
    """When that day began, in Unix time, where it gives the date."""
    variation_deg: float | None = None
    """East is positive."""
    talker: str = ""
    kind: str = ""
    """Such as RMC. Empty if the line holds no sentence."""


class ShipReader:
    """Reads one link or log in order, and takes each of own ship's values from one source.

    Two receivers or compasses never quite agree, so taking both would make the boat jitter.
    """

    def __init__(self) -> None:
        self.variation_deg: float | None = None
        self._chosen: dict[str, tuple[tuple[int, str], float]] = {}

    def read(self, line: str, now_s: float) -> Sentence:
        return self.take(read_sentence(line), now_s)

    def take(self, sentence: Sentence, now_s: float) -> Sentence:
        """With a compass heading made true, and the values of a lesser source left out."""
        # Equipment whose variation was never set sends zero, so any other value is better.
        if sentence.variation_deg or self.variation_deg is None:
            self.variation_deg = sentence.variation_deg
        if not isinstance(ship := sentence.content, ShipState):
            return sentence
        # A satellite receiver's talker starts with G. Instruments repeat it late, and rounded.
        receiver = (int(not sentence.talker.startswith("G")), sentence.talker)
        compass = ({"HDG": 1, "HDM": 2}.get(sentence.kind, 0), sentence.talker)
        if ship.location_deg and not self._takes("location", receiver, now_s):
            ship = ship._replace(location_deg=None)
        if ship.velocity_mps is not None and not self._takes("velocity", receiver, now_s):
            ship = ship._replace(velocity_mps=None)
        if ship.heading_deg is not None or ship.magnetic_deg is not None:
            if not self._takes("heading", compass, now_s):
                ship = ShipState()
            elif ship.magnetic_deg is not None and self.variation_deg is not None:
                ship = ShipState((ship.magnetic_deg + self.variation_deg) % 360)
        return sentence._replace(content=ship if any(each is not None for each in ship) else None)

    def _takes(self, value: str, source: tuple[int, str], now_s: float) -> bool:
        """A source is a rank, the lowest best, and a talker."""
        chosen, heard_s = self._chosen.get(value, (source, now_s))
        if taken := source == chosen or source[0] < chosen[0] or abs(now_s - heard_s) > _SILENCE_S:
            self._chosen[value] = source, now_s
        return taken


def read_sentence(line: str) -> Sentence:
    """Other kinds of sentence, lost targets and void fixes have no content. A checksum is optional."""
    if len(line) > MAX_SENTENCE:
        raise InputError(f"a sentence is over {MAX_SENTENCE} characters long")
    if not (match := _SENTENCE.search(line)):
        return Sentence(None, None)
    talker, kind = match.groups()
    if talker.startswith("P"):  # Proprietary: Garmin's PGRMC is no RMC.
        return Sentence(None, None, kind=talker + kind)
    if kind not in _READERS:
        return Sentence(None, None, talker=talker, kind=kind)
    try:
        fields = [field.strip().upper() for field in pynmea2.parse(match[0].strip()).data]
        return _READERS[kind](fields)._replace(talker=talker, kind=kind)
    except pynmea2.ChecksumError as error:
        raise InputError("bad checksum") from error
    except (ValueError, IndexError, KeyError) as error:
        raise InputError(
            f"a {kind} sentence is cut short, or has a field that makes no sense"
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


def _fix(time: list[str], valid: bool, fields: list[str]) -> Sentence:
    place = _location(fields) if valid else None
    return Sentence(_time_s(time), ShipState(None, place) if place else None)


def _rmc(fields: list[str]) -> Sentence:
    """A receiver with no fix may give any date, so that of a void one is not used."""
    speed, course, date, variation, side, mode = _padded(fields[6:], 6)
    fix = _fix(fields[:1], fields[1] == "A" and mode not in _NO_FIX_MODES, fields[2:6])
    if not isinstance(fix.content, ShipState):
        return fix
    ship = fix.content._replace(velocity_mps=_ground_velocity_mps(speed, "N", course))
    return Sentence(fix.time_s, ship, _day_s(date, "%d%m%y"), _easterly_deg(variation, side))


def _gll(fields: list[str]) -> Sentence:
    """Before version 2 it ended at the longitude."""
    time, status, mode = _padded(fields[4:], 3)
    return _fix([time], status != "V" and mode not in _NO_FIX_MODES, fields[:4])


def _vtg(fields: list[str]) -> Sentence:
    """The oldest form has no unit letters. Its two courses differ by the variation."""
    true, magnetic, knots, kmh, mode = _padded(fields if len(fields) == 4 else fields[::2], 5)
    if mode in _NO_FIX_MODES:
        return Sentence(None, None)
    velocity_mps = _ground_velocity_mps(knots or kmh, "N" if knots else "K", true)
    variation_deg = None
    if true and magnetic and float(magnetic):
        variation_deg = (_within(true, 0, 360) - _within(magnetic, -360, 720) + 180) % 360 - 180
    ship = None if velocity_mps is None else ShipState(velocity_mps=velocity_mps)
    return Sentence(None, ship, variation_deg=variation_deg or None)


def _heading(degrees: str, valid: bool = True) -> Sentence:
    return Sentence(None, ShipState(_within(degrees, 0, 360)) if degrees and valid else None)


def _compass(fields: list[str]) -> Sentence:
    """The sensor's reading, its deviation and the variation. HDM has only the first."""
    degrees, *rest = _padded(fields, 5)
    deviation_deg, ship = _easterly_deg(*rest[:2]) or 0, None
    if degrees:
        ship = ShipState(magnetic_deg=(_within(degrees, 0, 360) + deviation_deg) % 360)
    return Sentence(None, ship, variation_deg=_easterly_deg(*rest[2:]))


def _ground_velocity_mps(speed: str, unit: str, course: str) -> np.ndarray | None:
    """At rest a receiver may give no course."""
    if not (speed and (course or not float(speed))):
        return None
    speed_mps = _within(speed, 0, 1000) * _UNITS_M[unit] / 3600
    return _east_north(speed_mps, _within(course or "0", 0, 360))


def _easterly_deg(degrees: str, side: str) -> float | None:
    with suppress(ValueError, KeyError):
        return abs(_within(degrees, -180, 180)) * {"E": 1, "W": -1}[side]
    return None


def _day_s(date: str, form: str) -> float | None:
    with suppress(ValueError):
        return datetime.strptime(date, form).replace(tzinfo=timezone.utc).timestamp()
    return None


def _padded(fields: list[str], count: int) -> list[str]:
    return (fields + [""] * count)[:count]


def _east_north(length: float, bearing_deg: float) -> np.ndarray:
    return length * np.array([np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))])


_READERS: dict[str, Callable[[list[str]], Sentence]] = {
    "TTM": _ttm,
    "TLL": _tll,
    "RMC": _rmc,
    "GGA": lambda f: _fix(f[:1], f[5] not in _NO_FIX_QUALITIES, f[1:5]),
    "GLL": _gll,
    "VTG": _vtg,
    "ZDA": lambda f: Sentence(_time_s(f[:1]), None, _day_s(" ".join(f[1:4]), "%d %m %Y")),
    "HDG": _compass,
    "HDM": lambda f: _compass(f[:1]),
    "HDT": lambda f: _heading(f[0], f[1] != "M"),
    "THS": lambda f: _heading(f[0], f[1] != "V"),
}
READ_KINDS = frozenset(_READERS)


def _within(field: str, least: float, most: float) -> float:
    if not least <= (value := float(field)) <= most:
        raise ValueError(field)
    return value


def _time_s(fields: list[str]) -> float | None:
    if not (parts := re.fullmatch(r"(\d\d)(\d\d)(\d\d(?:\.\d*)?)", "".join(fields))):
        return None
    return 3600 * int(parts[1]) + 60 * int(parts[2]) + float(parts[3])


def _location(fields: list[str]) -> tuple[float, float] | None:
    """None for 0 N, 0 E too, which receivers send until they have a fix."""
    latitude, north, longitude, east = fields
    if not (latitude and longitude and (float(latitude) or float(longitude))):
        return None
    signs = {"N": 1, "S": -1}[north], {"E": 1, "W": -1}[east]
    values = divmod(_within(latitude, 0, 9000), 100), divmod(_within(longitude, 0, 18_000), 100)
    first, second = (
        sign * (whole + minutes / 60) for sign, (whole, minutes) in zip(signs, values, strict=True)
    )
    return first, second
