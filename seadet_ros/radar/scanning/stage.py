"""The scanning radar's stage: it holds each sector until the boat's pose at its stamp is known."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from seadet_ros.navigation.own_ship import OwnShip, OwnShipSettings
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Pose, Transform, jumped_back
from seadet_ros.radar.scanning.detector import ScanDetector, ScanSettings
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.settings.declaring import Settings, group
from seadet_ros.stage import Stage

_LONGEST_WAIT_NS = 3 * SECOND_NS // 2
"""For a pose, by the sectors' own stamps. A heading may come only once a second."""
_MOST_WAITING = 4000


@dataclass(frozen=True)
class ScanStageSettings(Settings):
    detector: ScanSettings = group(ScanSettings)
    own_ship: OwnShipSettings = group(OwnShipSettings)


class ScanStage(Stage):
    """Its plots do not depend on which of a pose and a sector arrives first, so live equals replay.

    A radar that has no pose at all is taken to lie still.
    """

    def __init__(self, settings: ScanStageSettings) -> None:
        self.own_ship = OwnShip(settings.own_ship)
        self.detector = ScanDetector(settings.detector, self._pose)
        self._waiting: deque[Sector] = deque()
        self._unplaced = False

    def configure(self, settings: ScanStageSettings) -> None:
        self.detector.settings = settings.detector

    def process(self, value: Sector | Transform | Motion, now_ns: int) -> Iterator[object]:
        if not isinstance(value, Sector):
            self.own_ship.add(value)
        else:
            if self._waiting and jumped_back(value.stamp_ns, self._waiting[-1].stamp_ns):
                self._waiting.clear()
            self._waiting.append(value)
        while self._waiting and self._is_due(self._waiting[0]):
            sector = self._waiting.popleft()
            self._unplaced = not self.own_ship.places(sector.frame_id)
            yield from self.detector.detect(sector)

    def problems(self) -> list[str]:
        return ["the radar has no pose, so it is taken to lie still"] * self._unplaced

    def _is_due(self, sector: Sector) -> bool:
        waited_ns = self._waiting[-1].stamp_ns - sector.stamp_ns
        if waited_ns > _LONGEST_WAIT_NS or len(self._waiting) > _MOST_WAITING:
            return True
        if not self.own_ship.places(sector.frame_id):
            return self._unplaced
        return self.own_ship.known_until_ns(sector.frame_id) >= sector.stamp_ns

    def _pose(self, frame: str, stamp_ns: int) -> Pose:
        return Pose() if self._unplaced else self.own_ship.pose(frame, stamp_ns)
