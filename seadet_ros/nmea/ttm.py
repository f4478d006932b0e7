"""Tracks as TTM sentences, for a chart plotter or a pod that slews to them."""

import re

import numpy as np
import pynmea2

from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.nmea.sentences import MILE_M
from seadet_ros.tracking.reports import TrackReport, Tracks

_NUMBERS = range(1, 100)


class TtmWriter:
    """A TTM target's number has two digits, so the nearest 99 tracks each borrow one."""

    def __init__(self, own_ship: OwnShip) -> None:
        self._own_ship = own_ship
        self._sent: dict[int, tuple[int, TrackReport]] = {}
        self._last_number = 0

    def sentences(self, found: Tracks) -> list[str]:
        """A track that has ended is sent once more, as lost. A guessed range is never sent."""
        earth, boat = self._own_ship.earth, self._own_ship.boat(found.stamp_ns).position

        def sentence(number: int, track: TrackReport, status: str) -> str:
            offset, velocity = (track.position - boat)[:2], track.velocity_mps
            place, motion = ((np.hypot(*v), earth.bearing_deg(v)) for v in (offset, velocity))
            approach, utc_s = (track.cpa_m, track.tcpa_s), found.stamp_ns / SECOND_NS
            return ttm_sentence(number, track.name, status, utc_s, place, motion, approach)

        ranged = (track for track in found.tracks if track.ranged)
        nearest = sorted(ranged, key=lambda track: np.hypot(*(track.position - boat)[:2]))
        tracks = {track.id: track for track in nearest[: len(_NUMBERS)]}
        lost = [self._sent.pop(id_) for id_ in list(self._sent) if id_ not in tracks]
        for id_, track in tracks.items():
            self._sent[id_] = (
                self._sent[id_][0] if id_ in self._sent else self._free_number(),
                track,
            )
        return [sentence(*each, "L") for each in lost] + [
            sentence(*each, "T") for each in self._sent.values()
        ]

    def _free_number(self) -> int:
        """In turn, so that a plotter does not take a new target for the last one of that number."""
        free = set(_NUMBERS) - {number for number, _ in self._sent.values()}
        self._last_number = min(free, key=lambda number: (number - self._last_number - 1) % 100)
        return self._last_number


def ttm_sentence(
    number: int, name: str, status: str, utc_s: float, place: tuple[float, float],
    motion: tuple[float, float], approach: tuple[float, float],
) -> str:  # fmt: skip
    """`place` is metres and true degrees; `motion`, m/s and true degrees; `approach`, metres and seconds."""

    def field(value: float, unit: float, digits: int, most: float) -> str:
        return "" if np.isnan(value) else f"{np.clip(value / unit, -most, most):.{digits}f}"

    minutes, seconds = divmod(int(utc_s) % 86_400, 60)
    fields = (
        f"{number:02d}",
        *(field(place[0], MILE_M, 3, 99), f"{round(place[1], 1) % 360:.1f}", "T"),
        *(field(motion[0], MILE_M / 3600, 1, 99), field(round(motion[1], 1) % 360, 1, 1, 360), "T"),
        *(field(approach[0], MILE_M, 2, 99), field(approach[1], 60, 1, 99), "N"),
        re.sub(r"[^A-Za-z0-9 _.-]", "_", name)[
            :12
        ],  # No delimiter, and the whole within 82 characters.
        *(status, "", f"{minutes // 60:02d}{minutes % 60:02d}{seconds:02d}", "A"),
    )
    return f"{pynmea2.TTM('RA', 'TTM', fields)}\r\n"
