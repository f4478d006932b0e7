"""Which track the one pod looks at."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, in_arc
from seadet_ros.settings.declaring import Settings, setting, zones
from seadet_ros.tracking.tracks import Track
from seadet_ros.tracking.vessels import BEACONS

_THREAT, _NEW, _ZONE, _UNCONFIRMED = 30.0, 20.0, 10.0, 5.0
"""The priority that each condition adds to a track, in seconds of slewing."""
_GLANCE_NS = 2 * SECOND_NS
_ON_AIS = 40.0
"""The priority that a vessel loses if it reports by AIS and is not a threat."""


@dataclass(frozen=True)
class SchedulerSettings(Settings):
    dwell_s: float = setting(
        10.0, "How long the pod stays on one track while others are waiting.", "s", (0.5, 600)
    )
    revisit_s: float = setting(
        20.0,
        "How long a confirmed track that is not a threat waits before the pod may return to it.",
        "s",
        (0, 3600),
    )
    threat_cpa_m: float = setting(
        150.0,
        "A track that may pass within this distance is a threat, and the pod looks at it first.",
        "m",
        (0, 20_000),
    )
    threat_tcpa_s: float = setting(
        300.0,
        "A track counts as a threat only if it could arrive within this time.",
        "s",
        (1, 7200),
    )
    priority_zones: tuple[float, ...] = setting(
        (),
        "Areas whose tracks the pod looks at sooner. Give four numbers for each: its first and "
        "last bearing in degrees clockwise from the bow, then its inner and outer range in "
        "metres.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        zones(self.priority_zones, "priority_zones")


class Candidates(NamedTuple):
    """One value for each track."""

    ranges_m: np.ndarray
    bearings_deg: np.ndarray
    """Clockwise from the bow."""
    threat_s: np.ndarray
    """How soon it could come dangerously near."""
    slew_s: np.ndarray
    """Infinite where the pod cannot see it."""


class Scheduler:
    """Chooses the operator's track, or else the one with the highest priority less the time to slew to it."""

    def __init__(self, settings: SchedulerSettings) -> None:
        self._settings = settings
        self._current, self._since_ns = 0, 0
        self._looked_ns: dict[int, int] = {}
        self.selected = 0

    def choose(self, now_ns: int, tracks: Sequence[Track], candidates: Candidates) -> int | None:
        """An index into `tracks`."""
        ids = [track.id for track in tracks]
        self._looked_ns = {id_: self._looked_ns[id_] for id_ in ids if id_ in self._looked_ns}
        if self.selected and self.selected in ids:
            index: int | None = ids.index(self.selected)
        else:
            self.selected = 0
            index = self._best(now_ns, tracks, candidates)
        chosen = 0 if index is None else ids[index]
        if chosen != self._current:
            self._current, self._since_ns = chosen, now_ns
        # A look that is cut short at once does not count as one.
        if chosen and (
            now_ns - self._since_ns > _GLANCE_NS
            or tracks[ids.index(chosen)].classification.confirmed
        ):
            self._looked_ns[chosen] = now_ns
        return index

    def _best(self, now_ns: int, tracks: Sequence[Track], candidates: Candidates) -> int | None:
        settings, visible = self._settings, np.isfinite(candidates.slew_s)
        if not visible.any():
            return None
        confirmed = np.array([track.classification.confirmed for track in tracks])
        new = np.array([track.id not in self._looked_ns for track in tracks]) & ~confirmed
        waited_s = (
            np.array([now_ns - self._looked_ns.get(t.id, now_ns) for t in tracks]) / SECOND_NS
        )
        ranged = np.array([track.ranged for track in tracks])
        danger = ranged * (1 - candidates.threat_s / settings.threat_tcpa_s).clip(0, 1)
        kinds = [track.vessel.kind if track.vessel else "" for track in tracks]
        danger = np.maximum(danger, np.isin(kinds, list(BEACONS.values())))
        threat = danger > 0
        on_ais = (np.array(kinds) != "") & ~threat
        zoned = np.zeros(len(tracks), bool)
        for start, end, inner_m, outer_m in zones(settings.priority_zones, "priority_zones"):
            within = (inner_m <= candidates.ranges_m) & (candidates.ranges_m <= outer_m)
            zoned |= within & in_arc(candidates.bearings_deg, start, end)
        # A confirmed threat must not keep the pod from tracks that still need a class.
        urgency = np.where(confirmed, 0.2, 1) * (_THREAT * (threat + danger) + _ZONE * zoned)
        priority = (
            urgency
            + _NEW * new
            + _UNCONFIRMED * ~confirmed
            + 10 * waited_s / max(settings.revisit_s, 1)
        )
        priority = (
            priority
            - candidates.slew_s
            - 2 * np.log(candidates.ranges_m)
            + 3 * ranged
            - _ON_AIS * on_ais
        )

        waiting = visible & (~confirmed | threat | zoned | (waited_s >= settings.revisit_s))
        current = next((i for i, t in enumerate(tracks) if t.id == self._current), None)
        if current is not None and visible[current]:
            waiting[current] = False
            if now_ns - self._since_ns < settings.dwell_s * SECOND_NS:
                can_wait = confirmed[current] | (on_ais[current] & ~on_ais)
                waiting &= new & (can_wait | (danger > danger[current] + 0.15))
            if not waiting.any():
                return current
        return int(np.where(waiting if waiting.any() else visible, priority, -np.inf).argmax())
