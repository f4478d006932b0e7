"""Alerts: a track that may collide, one in a guard zone, and a sensor that has failed."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.transforms import SECOND_NS, in_arc
from seadet_ros.settings.declaring import Settings, setting, zones
from seadet_ros.tracking.encounters import AT_REST_MPS, Encounter, encounter
from seadet_ros.tracking.reports import TrackReport, Tracks
from seadet_ros.tracking.vessels import VIRTUAL_AID

COLLISION, ZONE, SENSOR = "collision", "zone", "sensor"
LEVELS = {Level.WARNING: "warning", Level.ERROR: "alarm"}
_BEGIN_NS, _END_NS = 3 * SECOND_NS, 10 * SECOND_NS
"""An alert begins once its cause has lasted so long, and ends or eases once it has been gone so long."""
_LIKELY, _POSSIBLE = 0.5, 0.1
"""The chances of passing too near at which a collision alert begins, and below which it ends."""
_LEEWAY = 1.25
"""A limit is this much wider for an alert that is in force."""
_AT_REST_SHARE = 1 / 3
"""Of `alert_cpa_m`, for a mark or a moored vessel, which will not turn."""
_CLOSING_MPS = 0.3
_HOPELESS = 10
"""A track whose CPA is so many times the limit is not worth the sums."""


@dataclass(frozen=True)
class AlertSettings(Settings):
    alert_cpa_m: float = setting(
        100.0,
        "A track whose hull is likely to pass within this distance raises a collision alert. For "
        "a stationary target, the limit is a third of this.",
        "m",
        (0, 20_000),
    )
    alert_tcpa_s: float = setting(
        180.0,
        "A collision warning begins this long before the closest point of approach.",
        "s",
        (1, 7200),
    )
    alarm_tcpa_s: float = setting(
        60.0,
        "The warning becomes an alarm this long before the closest point of approach.",
        "s",
        (0, 7200),
    )
    guard_zones: tuple[float, ...] = setting(
        (),
        "Areas in which any track raises a warning. Give four numbers for each: its first and "
        "last bearing in degrees clockwise from the bow, then its inner and outer range in "
        "metres.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        zones(self.guard_zones, "guard_zones")


class Alert(NamedTuple):
    key: str
    """The same for as long as it lasts, such as "collision/7"."""
    kind: str
    level: Level
    text: str
    track_id: int = 0
    details: tuple[tuple[str, str], ...] = ()
    acknowledged: bool = False


class Acknowledgement(NamedTuple):
    """An operator has seen the alert with this key."""

    key: str


class Alerts(NamedTuple):
    """Those in force, the gravest first."""

    stamp_ns: int
    alerts: list[Alert]


@dataclass
class _Watch:
    alert: Alert
    since_ns: int
    caused_ns: int
    """When its cause was last there."""
    alarmed_ns: int = -_END_NS
    """When it last had cause to be an alarm. The default is long ago even on a clock that starts at 0."""
    is_in_force: bool = False
    meeting: Encounter | None = None
    acknowledged: Level = Level.NOTE
    """The gravest level that an operator has seen it at, since it last eased."""


class Alerter:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings, self.zones = settings, zones(settings.guard_zones, "guard_zones")
        self._watches: dict[str, _Watch] = {}

    def update(self, found: Tracks, findings: list[Finding], is_blind: bool) -> Alerts:
        """A danger is not over because it can no longer be seen, so a blind system keeps its alerts."""
        now_ns, watches = found.stamp_ns, self._watches
        causes = [
            Alert(f"{SENSOR}/{f.key.strip()}", SENSOR, f.level, f.text)
            for f in findings
            if f.level is Level.ERROR
        ]
        tracks = [track for track in found.tracks if track.ranged and track.name != VIRTUAL_AID]
        if found.boat and tracks:
            causes += [*self._collisions(found, tracks), *self._intrusions(found, tracks)]
        for alert in causes:
            watch = watches.setdefault(alert.key, _Watch(alert, now_ns, now_ns))
            watch.alarmed_ns = now_ns if alert.level is Level.ERROR else watch.alarmed_ns
            is_alarm = now_ns - watch.alarmed_ns < _END_NS
            watch.alert, watch.caused_ns = (
                alert._replace(level=Level.ERROR) if is_alarm else alert,
                now_ns,
            )
            watch.acknowledged = min(watch.acknowledged, watch.alert.level)
            watch.is_in_force |= alert.kind == SENSOR or now_ns - watch.since_ns >= _BEGIN_NS
        for key, watch in list(watches.items()):
            if is_blind and watch.is_in_force and watch.alert.kind != SENSOR:
                watch.caused_ns = now_ns
            if now_ns - watch.caused_ns > _END_NS * watch.is_in_force:
                del watches[key]
        in_force = (
            watch.alert._replace(
                text=watch.alert.text + " (clearing)" * (watch.caused_ns < now_ns),
                acknowledged=watch.acknowledged == watch.alert.level,
            )
            for watch in watches.values()
            if watch.is_in_force
        )
        return Alerts(now_ns, sorted(in_force, key=lambda alert: -alert.level))

    def acknowledge(self, key: str) -> None:
        """It stays in force, and needs acknowledging again if a warning becomes an alarm."""
        if not self._is_raised(key):
            raise InputError(f"there is no alert '{key:.40}' to acknowledge")
        self._watches[key].acknowledged = self._watches[key].alert.level

    def _is_raised(self, key: str) -> bool:
        return key in self._watches and self._watches[key].is_in_force

    def _collisions(self, found: Tracks, tracks: list[TrackReport]) -> Iterator[Alert]:
        settings, own_mps = self._settings, found.boat_velocity_mps
        if not (found.boat and own_mps is not None):
            return
        is_under_way = np.hypot(*own_mps) > AT_REST_MPS
        course = complex(*(own_mps if is_under_way else found.boat.rotation[:2, 0]))
        for track in tracks:
            if not track.cpa_m < _HOPELESS * (settings.alert_cpa_m + track.length_m):
                continue
            is_raised = self._is_raised(key := f"{COLLISION}/{track.id}")
            offset = complex(*(track.position - found.boat.position)[:2])
            chance, due_s = self._chance(track, offset, own_mps, is_raised)
            if chance < (_POSSIBLE if is_raised else _LIKELY):
                continue
            meeting = encounter(offset, course, complex(*track.velocity_mps))
            if is_raised:  # A later change of bearing does not change who gives way.
                meeting = self._watches[key].meeting = self._watches[key].meeting or meeting
            how = (
                f"CPA {track.cpa_m:.0f} m in {due_s:.0f} s"
                if due_s < np.inf
                else f"it keeps pace {abs(offset):.0f} m off"
            )
            text = f"{_title(track)}, {meeting.kind}: {how}; {meeting.gives_way} would normally give way"
            figures = {
                "cpa_m": f"{track.cpa_m:.1f}",
                "tcpa_s": f"{track.tcpa_s:.1f}",
                "chance": f"{chance:.2f}",
            }
            details = (
                *figures.items(),
                ("encounter", meeting.kind),
                ("gives_way", meeting.gives_way),
            )
            level = Level.ERROR if due_s < settings.alarm_tcpa_s else Level.WARNING
            yield Alert(key, COLLISION, level, text, track.id, details)

    def _chance(
        self, track: TrackReport, offset: complex, own_mps: np.ndarray, is_raised: bool
    ) -> tuple[float, float]:
        """That it comes too near, and how soon.

        A vessel that keeps pace with us has no closest point to speak of, so its present distance counts.
        """
        relative_mps = track.velocity_mps - own_mps
        leeway, speed_mps = _LEEWAY if is_raised else 1, float(np.hypot(*relative_mps))
        along, passing, beside = relative_mps / max(speed_mps, 1e-6), 0.0, 0.0
        doubt_mps = _CLOSING_MPS + 2 * np.sqrt(along @ track.covariance[2:, 2:] @ along)
        is_closing = speed_mps > (_CLOSING_MPS if is_raised else doubt_mps)
        if is_closing and 0 < track.tcpa_s < leeway * self._settings.alert_tcpa_s:
            passing = self._within(
                track, np.array([-along[1], along[0]]), track.cpa_m, track.tcpa_s, leeway
            )
        both_move = min(np.hypot(*track.velocity_mps), np.hypot(*own_mps)) > AT_REST_MPS
        if both_move and speed_mps < doubt_mps * (1 + is_raised):
            towards = np.array([offset.real, offset.imag]) / (abs(offset) or 1)
            beside = self._within(track, towards, abs(offset), 0, leeway)
        return max(passing, beside), track.tcpa_s if passing > _POSSIBLE else np.inf

    def _within(
        self, track: TrackReport, axis: np.ndarray, apart_m: float, ahead_s: float, leeway: float
    ) -> float:
        """The chance that its hull is then within the limit, if its middle should be so far off that way."""
        then = np.r_[axis, axis * ahead_s]
        spread_m = max(np.sqrt(then @ track.covariance @ then), 1)
        end_on = abs(axis @ (np.cos(track.yaw_rad), np.sin(track.yaw_rad)))
        is_at_rest = np.hypot(*track.velocity_mps) < AT_REST_MPS
        limit_m = self._settings.alert_cpa_m * (_AT_REST_SHARE if is_at_rest else 1)
        limit_m = leeway * (limit_m + (end_on * track.length_m + (1 - end_on) * track.width_m) / 2)
        miss = NormalDist(apart_m, spread_m)
        return miss.cdf(limit_m) - miss.cdf(-limit_m)

    def _intrusions(self, found: Tracks, tracks: list[TrackReport]) -> Iterator[Alert]:
        if not (self.zones and found.boat):
            return
        offsets = (np.array([track.position for track in tracks]) - found.boat.position)[:, :2] @ (
            1,
            1j,
        )
        ranges_m, bearings_deg = np.abs(offsets), np.degrees(found.boat.yaw_rad - np.angle(offsets))
        halves_m = np.array([track.length_m for track in tracks]) / 2
        for number, (start, end, inner_m, outer_m) in enumerate(self.zones, 1):
            within = (inner_m <= ranges_m + halves_m) & (ranges_m - halves_m <= outer_m)
            for row in np.flatnonzero(within & in_arc(bearings_deg, start, end)).tolist():
                track = tracks[row]
                text = f"{_title(track)} is in guard zone {number}, at {ranges_m[row]:.0f} m"
                details = (("zone", str(number)),)
                yield Alert(
                    f"{ZONE}/{number}/{track.id}", ZONE, Level.WARNING, text, track.id, details
                )


def _title(track: TrackReport) -> str:
    return f"track {track.id} ({(track.ais and track.ais.name) or track.name})"
