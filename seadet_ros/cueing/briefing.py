"""What cueing tells the boat five times a second: tracks, obstacles, alerts and the situation."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from seadet_ros.cueing.situation import PodStatus, Situation
from seadet_ros.cueing.watchdog import Watchdog
from seadet_ros.findings import Finding
from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.trajectory import RECKONED_NS
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError, Pose
from seadet_ros.tracking.alerts import Alerter, Alerts, AlertSettings
from seadet_ros.tracking.fusion import Fusion
from seadet_ros.tracking.obstacles import ObstacleMap, Obstacles
from seadet_ros.tracking.radar_view import RadarView, RadarViewer
from seadet_ros.tracking.reporting import Reporter
from seadet_ros.tracking.reports import DistantTracks, Tracks

_ALERT_NS = 9 * SECOND_NS // 10


class Briefing(NamedTuple):
    tracks: Tracks | None
    obstacles: Obstacles | None
    distant: DistantTracks | None
    alerts: Alerts | None
    situation: Situation
    radar: RadarView | None


class Briefer:
    def __init__(
        self,
        settings: AlertSettings,
        own_ship: OwnShip,
        fusion: Fusion,
        watchdog: Watchdog,
        find: Callable[[], list[Finding]],
    ) -> None:
        self._own_ship, self._find, self._findings = own_ship, find, list[Finding]()
        self._reporter, self.obstacles, self._in_top = (
            Reporter(fusion, own_ship),
            ObstacleMap(),
            Pose(),
        )
        self._alerter, self._alerts = Alerter(settings), Alerts(0, [])
        self._watchdog, self.radar = watchdog, RadarViewer(fusion, own_ship)

    def acknowledge(self, key: str) -> None:
        """The next briefing says so."""
        self._alerter.acknowledge(key)
        self._alerts = self._alerts._replace(stamp_ns=0)

    def brief(
        self, now_ns: int, view: tuple[Pose, float] | None, pod: PodStatus, is_blind: bool
    ) -> Briefing:
        """A blind system gives no obstacles and no empty list, which would look like clear water."""
        tracks, alerts = self._reporter.tracks(now_ns, view), None
        if now_ns - self._alerts.stamp_ns >= _ALERT_NS:
            self._findings = self._find()
            alerts = self._alerts = self._alerter.update(tracks, self._findings, is_blind)
        tracks = replace(
            tracks, alerted={each.track_id: each.level for each in self._alerts.alerts[::-1]}
        )
        obstacles = None if is_blind else self._obstacles_of(tracks)
        sensors, zones = self._watchdog.sensors(), self._alerter.zones
        return Briefing(
            tracks if tracks.tracks or not is_blind else None,
            obstacles,
            self._reporter.distant(now_ns),
            alerts,
            Situation(
                tracks,
                self._alerts,
                self._findings,
                is_blind,
                pod,
                self._own_ship.earth,
                sensors,
                zones,
            ),
            self.radar.view(now_ns),
        )

    def _obstacles_of(self, tracks: Tracks) -> Obstacles:
        transforms, fixed = self._own_ship.transforms, tracks.frame_id
        with suppress(MissingTransformError):
            self._in_top = transforms.pose(
                transforms.root(fixed), fixed, tracks.stamp_ns, RECKONED_NS
            )
        return self.obstacles.update(tracks, self._in_top, self._own_ship.settings.scan_frame)
