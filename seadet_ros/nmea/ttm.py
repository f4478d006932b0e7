"""Tracks as TTM sentences, for a chart plotter or a pod that slews to them."""

import re
from dataclasses import dataclass

import numpy as np
import pynmea2

from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.nmea.sentences import MILE_M
from seadet_ros.tracking.encounters import clearance_m
from seadet_ros.tracking.reports import TrackReport, Tracks

_NUMBERS = range(1, 1000)
"""NMEA 0183 allows three digits."""
_MOST_TARGETS = 99
_STALE_S = 2.0
"""A sentence that has waited this long is dropped: a target's old place is worse than none."""
_FORGOTTEN_S = 120.0
"""Twice the longest time between a target's sentences that can be set."""


class TtmWriter:
    """A target's number is its track's id, unless that is too large or is taken.

    Then it borrows one from the top, and its name starts with its id.
    """

    def __init__(self, own_ship: OwnShip) -> None:
        self._own_ship = own_ship
        self._sent: dict[int, tuple[int, TrackReport]] = {}
        self._radars: set[int] = set()
        self._last_borrowed = _NUMBERS.stop

    def avoid(self, number: str) -> None:
        """Stop using a number that the ARPA radar has used, since a plotter keeps one target for each
        number.

        If one of our targets had it, no lost report is sent, because that would remove the radar's
        target.
        """
        if number.isdecimal() and (taken := int(number)) in _NUMBERS and taken not in self._radars:
            self._radars.add(taken)
            self._sent = {id_: sent for id_, sent in self._sent.items() if sent[0] != taken}

    def sentences(self, found: Tracks) -> list[str]:
        """The most dangerous first. A track that has ended is sent once more, as lost."""
        earth, boat = self._own_ship.earth, self._own_ship.boat(found.stamp_ns).position

        def sentence(number: int, track: TrackReport, status: str) -> str:
            offset, velocity = (track.position - boat)[:2], track.velocity_mps
            place, motion = ((np.hypot(*v), earth.bearing_deg(v)) for v in (offset, velocity))
            approach, utc_s = (track.cpa_m, track.tcpa_s), found.stamp_ns / SECOND_NS
            name = track.name if number == track.id else f"{track.id} {track.name}"
            return ttm_sentence(number, name, status, utc_s, place, motion, approach)

        def danger(track: TrackReport) -> float:
            return clearance_m(np.hypot(*(track.position - boat)[:2]), track.cpa_m, track.tcpa_s)

        tracks = sorted(filter(_is_for_plotter, found.tracks), key=danger)
        before, self._sent = self._sent, {}
        taken = self._radars | {number for number, _ in before.values()}
        for track in tracks[:_MOST_TARGETS]:
            number = (
                before.pop(track.id)[0] if track.id in before else self._number(track.id, taken)
            )
            if number:
                self._sent[track.id] = number, track
                taken.add(number)
        held = [sentence(*each, "T") for each in self._sent.values()]
        return held + [sentence(*each, "L") for each in before.values()]

    def _number(self, id_: int, taken: set[int]) -> int | None:
        """Spare numbers are used in rotation, so that a plotter does not mistake a new target for an
        old one."""
        if id_ in _NUMBERS and id_ not in taken:
            return id_
        if not (free := set(_NUMBERS) - taken):
            return None
        self._last_borrowed = min(free, key=lambda n: (self._last_borrowed - 1 - n) % _NUMBERS.stop)
        return self._last_borrowed


def _is_for_plotter(track: TrackReport) -> bool:
    """An estimated range is never sent.

    A plotter already has each AIS vessel, so one is sent only while its reports are overdue and
    another sensor still sees it.
    """
    if track.ais and not track.sources:
        return False
    return track.ranged and "ais" not in track.sources


@dataclass
class _Waiting:
    sentence: str | None
    """None once it has been sent."""
    lost: bool
    clearance_m: float
    made_s: float
    sent_s: float


class TtmQueue:
    """The newest sentence of each target, for a link that may be too slow for them all.

    The nth most dangerous target gets an nth as many turns as the first, so none is starved.
    """

    def __init__(self) -> None:
        self._targets: dict[str, _Waiting] = {}

    def put(self, sentence: str, now_s: float) -> None:
        """Queue a sentence that `ttm_sentence` made."""
        fields = sentence.split(",")
        number, lost = fields[1], fields[12] == "L"
        miles, cpa_miles, minutes = (float(fields[index] or "nan") for index in (2, 8, 9))
        clear_m = float(clearance_m(miles * MILE_M, cpa_miles * MILE_M, 60 * minutes))
        sent_s = self._targets[number].sent_s if number in self._targets else now_s - _STALE_S
        self._targets[number] = _Waiting(sentence, lost, clear_m, now_s, sent_s)

    def get(self, now_s: float) -> str | None:
        """The next sentence to send. A lost report never goes stale, since it stays true."""
        self._targets = {
            number: each
            for number, each in self._targets.items()
            if now_s - each.made_s < _FORGOTTEN_S and (each.sentence or not each.lost)
        }
        current = (t for t in self._targets.values() if t.lost or now_s - t.made_s <= _STALE_S)
        ranked = enumerate(sorted(current, key=lambda each: (each.lost, each.clearance_m)), 1)
        turns = [((now_s - each.sent_s) / rank, each) for rank, each in ranked if each.sentence]
        if not turns:
            return None
        _, chosen = max(turns, key=lambda turn: turn[0])
        sentence, chosen.sentence, chosen.sent_s = chosen.sentence, None, now_s
        return sentence


def ttm_sentence(
    number: int, name: str, status: str, utc_s: float, place: tuple[float, float],
    motion: tuple[float, float], approach: tuple[float, float],
) -> str:  # fmt: skip
    """`place` is metres and true degrees; `motion`, m/s and true degrees; `approach`, metres and seconds."""

    def field(value: float, unit: float, digits: int, most: float) -> str:
        return "" if np.isnan(value) else f"{np.clip(value / unit, -most, most):.{digits}f}"

    def degrees(value: float) -> str:
        return field(round(value, 1) % 360, 1, 1, 360)

    minutes, seconds = divmod(int(utc_s) % 86_400, 60)
    fields = (
        f"{number:02d}",
        *(field(place[0], MILE_M, 3, 99), degrees(place[1]), "T"),
        *(field(motion[0], MILE_M / 3600, 1, 99), degrees(motion[1]), "T"),
        *(field(approach[0], MILE_M, 2, 99), field(approach[1], 60, 1, 99), "N"),
        # It may hold no delimiter, and the sentence must stay within 82 characters.
        re.sub(r"[^A-Za-z0-9 _.-]", "_", name)[:12],
        *(status, "", f"{minutes // 60:02d}{minutes % 60:02d}{seconds:02d}", "A"),
    )
    return f"{pynmea2.TTM('RA', 'TTM', fields)}\r\n"
