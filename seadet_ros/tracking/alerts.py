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
"""An alert begins once its condition has held for `_BEGIN_NS`. It ends, or drops to a warning, once its
condition has been absent for `_END_NS`."""
_LIKELY, _POSSIBLE = 0.5, 0.1
"""A collision alert begins at the first probability of passing too close, and ends below the second."""
_HYSTERESIS = 1.25
"""While an alert is active, its distance and time limits are larger by this factor."""
_AT_REST_SHARE = 1 / 3
"""The share of `alert_cpa_m` that applies to a mark or a moored vessel, which will not turn towards us."""
_CLOSING_MPS = 0.3
_FAR_FACTOR = 10
"""A track whose CPA is this many times the limit is skipped, to save time."""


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
    """It identifies the alert for as long as that lasts, such as "collision/7"."""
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
    """The active alerts, with alarms before warnings."""

    stamp_ns: int
    alerts: list[Alert]


@dataclass
class _AlertState:
    alert: Alert
    since_ns: int
    caused_ns: int
    """When its condition last held."""
    alarmed_ns: int = -_END_NS
    """When it last had cause to be an alarm. The default is long ago even on a clock that starts at 0."""
    is_active: bool = False
    meeting: Encounter | None = None
    acknowledged: Level = Level.NOTE
    """The level at which an operator acknowledged it. It is lowered if the alert's level drops."""

    def renew(self, alert: Alert, now_ns: int) -> None:
        """Record that the alert's condition holds now."""
        if alert.level is Level.ERROR:
            self.alarmed_ns = now_ns
        if now_ns - self.alarmed_ns < _END_NS:
            alert = alert._replace(level=Level.ERROR)
        self.alert, self.caused_ns = alert, now_ns
        self.acknowledged = min(self.acknowledged, alert.level)
        if alert.kind == SENSOR or now_ns - self.since_ns >= _BEGIN_NS:
            self.is_active = True

    def published(self, now_ns: int) -> Alert:
        alert = self.alert
        text = f"{alert.text} (clearing)" if self.caused_ns < now_ns else alert.text
        return alert._replace(text=text, acknowledged=self.acknowledged == alert.level)


class Alerter:
    def __init__(self, settings: AlertSettings) -> None:
        self._settings, self.zones = settings, zones(settings.guard_zones, "guard_zones")
        self._states: dict[str, _AlertState] = {}

    def update(self, found: Tracks, findings: list[Finding], is_blind: bool) -> Alerts:
        """While the system is blind, alerts on tracks do not end, since the danger may still be there."""
        now_ns = found.stamp_ns
        causes = [
            Alert(f"{SENSOR}/{f.key.strip()}", SENSOR, f.level, f.text)
            for f in findings
            if f.level is Level.ERROR
        ]
        tracks = [track for track in found.tracks if track.ranged and track.name != VIRTUAL_AID]
        if found.boat and tracks:
            causes += [*self._collisions(found, tracks), *self._intrusions(found, tracks)]
        for alert in causes:
            self._states.setdefault(alert.key, _AlertState(alert, now_ns, now_ns)).renew(
                alert, now_ns
            )
        for key, state in list(self._states.items()):
            if is_blind and state.is_active and state.alert.kind != SENSOR:
                state.caused_ns = now_ns
            if now_ns - state.caused_ns > (_END_NS if state.is_active else 0):
                del self._states[key]
        active = (state.published(now_ns) for state in self._states.values() if state.is_active)
        return Alerts(now_ns, sorted(active, key=lambda alert: -alert.level))

    def acknowledge(self, key: str) -> None:
        """The alert stays active. If it rises from a warning to an alarm, it must be acknowledged again."""
        if not self._is_raised(key):
            raise InputError(f"there is no alert '{key:.40}' to acknowledge")
        self._states[key].acknowledged = self._states[key].alert.level

    def _is_raised(self, key: str) -> bool:
        return key in self._states and self._states[key].is_active

    def _collisions(self, found: Tracks, tracks: list[TrackReport]) -> Iterator[Alert]:
        settings, own_mps = self._settings, found.boat_velocity_mps
        if not (found.boat and own_mps is not None):
            return
        is_under_way = np.hypot(*own_mps) > AT_REST_MPS
        course = complex(*(own_mps if is_under_way else found.boat.rotation[:2, 0]))
        for track in tracks:
            if not track.cpa_m < _FAR_FACTOR * (settings.alert_cpa_m + track.length_m):
                continue
            is_raised = self._is_raised(key := f"{COLLISION}/{track.id}")
            offset = complex(*(track.position - found.boat.position)[:2])
            chance, due_s = self._chance(track, offset, own_mps, is_raised)
            if chance < (_POSSIBLE if is_raised else _LIKELY):
                continue
            meeting = encounter(offset, course, complex(*track.velocity_mps))
            if is_raised:  # A later change of bearing does not change who gives way.
                meeting = self._states[key].meeting = self._states[key].meeting or meeting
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
        """The probability that the track comes too close, and the seconds until it does.

        A vessel that keeps pace with own ship has no meaningful CPA, so its present distance is used,
        and the time is infinite.
        """
        relative_mps = track.velocity_mps - own_mps
        widening, speed_mps = _HYSTERESIS if is_raised else 1, float(np.hypot(*relative_mps))
        along, passing, beside = relative_mps / max(speed_mps, 1e-6), 0.0, 0.0
        uncertain_mps = _CLOSING_MPS + 2 * np.sqrt(along @ track.covariance[2:, 2:] @ along)
        is_closing = speed_mps > (_CLOSING_MPS if is_raised else uncertain_mps)
        if is_closing and 0 < track.tcpa_s < widening * self._settings.alert_tcpa_s:
            passing = self._within(
                track, np.array([-along[1], along[0]]), track.cpa_m, track.tcpa_s, widening
            )
        both_move = min(np.hypot(*track.velocity_mps), np.hypot(*own_mps)) > AT_REST_MPS
        if both_move and speed_mps < uncertain_mps * (2 if is_raised else 1):
            towards = np.array([offset.real, offset.imag]) / (abs(offset) or 1)
            beside = self._within(track, towards, abs(offset), 0, widening)
        return max(passing, beside), track.tcpa_s if passing > _POSSIBLE else np.inf

    def _within(
        self, track: TrackReport, axis: np.ndarray, apart_m: float, ahead_s: float, widening: float
    ) -> float:
        """The probability that the hull is within the limit in `ahead_s` seconds.

        Its centre is then expected to lie `apart_m` from own ship, along `axis`.
        """
        then = np.r_[axis, axis * ahead_s]
        spread_m = max(np.sqrt(then @ track.covariance @ then), 1)
        end_on = abs(axis @ (np.cos(track.yaw_rad), np.sin(track.yaw_rad)))
        is_at_rest = np.hypot(*track.velocity_mps) < AT_REST_MPS
        limit_m = self._settings.alert_cpa_m * (_AT_REST_SHARE if is_at_rest else 1)
        limit_m = widening * (
            limit_m + (end_on * track.length_m + (1 - end_on) * track.width_m) / 2
        )
        miss = NormalDist(apart_m, spread_m)
        return miss.cdf(limit_m) - miss.cdf(-limit_m)

    def _intrusions(self, found: Tracks, tracks: list[TrackReport]) -> Iterator[Alert]:
        if not (self.zones and found.boat):
            return
        positions = np.array([track.position for track in tracks])
        offsets = (positions - found.boat.position)[:, :2] @ (1, 1j)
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
