"""A scanning radar's spokes to detections and land."""

from seadet_ros.messages.topics import NAVIGATION, SECTORS
from seadet_ros.nodes.backlog import Backlog
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.parameters import ScanNodeSettings
from seadet_ros.pipeline import Scanner
from seadet_ros.radar.sweep import Sector


class ScanDetectorNode(StageNode):
    def __init__(self) -> None:
        super().__init__("scan_detector")
        self._scanner: Scanner = Scanner(declare(self, ScanNodeSettings, self._configure))
        self.advertise("radar/detections", "radar/points", "radar/land", "radar/image")
        self.listen(self._scanner.navigation.add, *NAVIGATION)
        self.listen(Backlog(self, "sectors", (*NAVIGATION, SECTORS), self._detect).add, SECTORS)

    def _configure(self, settings: ScanNodeSettings) -> None:
        self._scanner.settings = settings

    def _detect(self, sector: Sector) -> None:
        for found in self._scanner.detect(sector):
            self.send(found)

    def problems(self) -> list[str]:
        unplaced = ["the radar has no pose, so it is taken to lie still"] * self._scanner.unplaced
        return self.silent(SECTORS) or unplaced
