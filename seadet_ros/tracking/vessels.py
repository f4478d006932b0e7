"""What AIS says of each vessel, aid to navigation and distress beacon."""

from dataclasses import dataclass
from math import cos, hypot, radians
from typing import NamedTuple

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS

VESSEL, AID, VIRTUAL_AID = "vessel", "buoy", "virtual_aid"
BEACONS = {970: "sart", 972: "man_overboard", 974: "epirb"}
"""By the first three digits of the MMSI."""
MOST_VESSELS = 10_000
UNDER_WAY_MPS = 1.0
_LOST_UNDER_WAY_NS, _LOST_AT_REST_NS = 180 * SECOND_NS, 540 * SECOND_NS
"""A vessel is lost after six class B reporting intervals under way, or three intervals at rest."""
_REMEMBERED_NS = 1800 * SECOND_NS
"""A name and a size come only every six minutes, so they outlast the track."""
_JUMP_M, _SWERVE_MPS = 100.0, 5.0
_DEGREE_M = 111_200.0


class Position(NamedTuple):
    """A reported position, which is that of the vessel's GNSS antenna."""

    latitude_deg: float
    longitude_deg: float
    velocity_mps: complex | None
    """East is real and north imaginary."""
    heading_deg: float | None = None


class AisReport(NamedTuple):
    """One message. It leaves as None what it does not say."""

    mmsi: int
    position: Position | None = None
    name: str | None = None
    ship_type: int | None = None
    extent_m: tuple[int, int, int, int] | None = None
    """From the antenna to the bow, the stern, port and starboard."""
    kind: str | None = None
    is_own: bool = False


@dataclass(eq=False)
class Vessel:
    mmsi: int
    heard_ns: int
    """When any message from it last arrived."""
    id: int = 0
    """The id of its track, or 0 while it has none."""
    kind: str = VESSEL
    name: str = ""
    ship_type: int = 0
    extent_m: tuple[int, int, int, int] = (0, 0, 0, 0)
    position: Position | None = None
    position_ns: int = 0
    reported_ns: int = 0
    """When AIS last gave a position that was believed. Radar may have given a later one."""
    interval_ns: float = 30 * SECOND_NS
    jump: tuple[int, Position] | None = None
    """Its last report, if that was rejected as a jump."""
    is_on_radar: bool = False
    missed_looks: int = 0
    """The number of scans that have missed it since the radar last saw an echo there."""

    @property
    def length_m(self) -> int:
        return self.extent_m[0] + self.extent_m[1]

    @property
    def is_under_way(self) -> bool:
        return self.position is not None and abs(self.position.velocity_mps or 0) > UNDER_WAY_MPS

    def is_overdue(self, now_ns: int, intervals: float) -> bool:
        usual_ns = self.interval_ns if self.is_under_way else _LOST_AT_REST_NS / 3
        return now_ns - self.reported_ns > intervals * usual_ns + 5 * SECOND_NS

    def add_position(self, stamp_ns: int, position: Position) -> None:
        """A jump in position is accepted once a second report confirms it, unless radar is tracking the
        vessel."""
        last, last_ns = self.position, self.position_ns
        if last and _is_jump(last, position, stamp_ns - last_ns):
            jump, self.jump = self.jump, (stamp_ns, position)
            if self.is_on_radar or not jump or _is_jump(jump[1], position, stamp_ns - jump[0]):
                return
            last_ns, last = jump
        since_ns = stamp_ns - last_ns
        if last and since_ns > SECOND_NS:  # Two receivers may each give the same report.
            self.interval_ns += 0.3 * (min(since_ns, 60 * SECOND_NS) - self.interval_ns)
            if position.velocity_mps is None:
                position = position._replace(
                    velocity_mps=_step_m(last, position) * SECOND_NS / since_ns
                )
        self.position, self.jump = position, None
        self.position_ns = self.reported_ns = stamp_ns


class Fleet:
    """Every station that has been heard, by MMSI, less own ship."""

    def __init__(self, own_mmsi: int) -> None:
        self.vessels: dict[int, Vessel] = {}
        self.own_mmsis = {own_mmsi}

    def add(self, report: AisReport, now_ns: int) -> None:
        if report.is_own:
            self.mark_as_own_ship(report.mmsi)
        if report.mmsi in self.own_mmsis:
            return
        if (vessel := self.vessels.get(report.mmsi)) is None:
            if len(self.vessels) >= MOST_VESSELS:
                return
            kind = BEACONS.get(report.mmsi // 1_000_000, VESSEL)
            vessel = self.vessels[report.mmsi] = Vessel(report.mmsi, now_ns, kind=kind)
        vessel.heard_ns = now_ns
        vessel.name, vessel.kind = report.name or vessel.name, report.kind or vessel.kind
        vessel.ship_type = report.ship_type or vessel.ship_type
        vessel.extent_m = report.extent_m or vessel.extent_m
        if report.position:
            vessel.add_position(now_ns, report.position)

    def mark_as_own_ship(self, mmsi: int) -> None:
        """Ignore this MMSI from now on. A separate receiver reports own ship like any other vessel."""
        if len(self.own_mmsis) < MOST_VESSELS:
            self.own_mmsis.add(mmsi)
        self.vessels.pop(mmsi, None)

    def placed(self, now_ns: int) -> list[Vessel]:
        """The vessels that have a current position. A lost vessel gives up its track id."""
        placed = []
        for vessel in list(self.vessels.values()):
            lost_ns = _LOST_UNDER_WAY_NS if vessel.is_under_way else _LOST_AT_REST_NS
            if vessel.position and (vessel.is_on_radar or now_ns - vessel.position_ns < lost_ns):
                placed.append(vessel)
            elif now_ns - vessel.heard_ns > _REMEMBERED_NS:
                del self.vessels[vessel.mmsi]
            else:
                vessel.position, vessel.id = None, 0
        return placed


def dead_reckon(vessels: list[Vessel], now_ns: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Antennas' latitudes and longitudes (n, 2); states (n, 4) east and north of those; and errors (n, 2).

    A state is that of the hull's middle, now. The errors are of its place and of its velocity.
    """
    rows = np.array(
        [
            (*at[:3], _middle_m(vessel, at), vessel.position_ns - now_ns)
            for vessel in vessels
            if (at := vessel.position)
        ],
        complex,
    ).reshape(-1, 5)  # A velocity of None becomes NaN.
    is_known, velocities_mps = np.isfinite(rows[:, 2]), np.nan_to_num(rows[:, 2])
    ages_s, under_way = -rows[:, 4].real / SECOND_NS, np.abs(velocities_mps) > UNDER_WAY_MPS
    # One at rest swings about its anchor, so its slight velocity leads nowhere.
    offsets_m = rows[:, 3] + velocities_mps * np.where(under_way, ages_s, np.minimum(ages_s, 30))
    swerves_mps = np.where(is_known, 0.2 + 0.03 * ages_s * under_way, 5.0)
    errors_m = np.hypot(10, ages_s * swerves_mps * np.where(is_known, 0.6, 1))
    states = np.c_[offsets_m.real, offsets_m.imag, velocities_mps.real, velocities_mps.imag]
    return rows[:, :2].real, states, np.c_[errors_m, swerves_mps]


def bow_of(position: Position) -> complex:
    """A unit vector, east and north, by its heading or else its course. 0 if neither is known."""
    if position.heading_deg is not None:
        return complex(cos(radians(90 - position.heading_deg)), cos(radians(position.heading_deg)))
    velocity_mps = position.velocity_mps or 0j
    return velocity_mps / abs(velocity_mps) if abs(velocity_mps) > UNDER_WAY_MPS else 0j


def _middle_m(vessel: Vessel, position: Position) -> complex:
    bow, stern, port, starboard = vessel.extent_m
    return bow_of(position) * complex(bow - stern, port - starboard) / 2 if bow or stern else 0j


def _step_m(first: Position, second: Position) -> complex:
    east_deg = (second.longitude_deg - first.longitude_deg + 180) % 360 - 180
    north_deg = second.latitude_deg - first.latitude_deg
    return _DEGREE_M * complex(east_deg * cos(radians(first.latitude_deg)), north_deg)


def _is_jump(first: Position, second: Position, since_ns: int) -> bool:
    """Whether it has gone further than it could, on any course at either speed."""
    speed_mps = hypot(
        *(abs(30 if each.velocity_mps is None else each.velocity_mps) for each in (first, second))
    )
    return abs(_step_m(first, second)) > _JUMP_M + (speed_mps + _SWERVE_MPS) * since_ns / SECOND_NS
