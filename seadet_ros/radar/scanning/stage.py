"""The scanning radar's stage: it holds each sector until the boat's pose at its stamp is known."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from seadet_ros.errors import InputError
from seadet_ros.findings import Finding
from seadet_ros.navigation.clocks import ClockSettings
from seadet_ros.navigation.own_ship import OwnShip, OwnShipInput, OwnShipSettings
from seadet_ros.navigation.transforms import SECOND_NS, Pose
from seadet_ros.radar.scanning.detector import ScanDetector, ScanSettings
from seadet_ros.radar.scanning.sweep import Sector
from seadet_ros.settings.declaring import Settings, group
from seadet_ros.stage import Stage

_LONGEST_WAIT_NS = 3 * SECOND_NS // 2
"""How long a sector waits for a pose, by the sectors' stamps. A heading may come only once a second."""
_MOST_WAITING = 4000
_JUMP_NS = 2 * SECOND_NS


@dataclass(frozen=True)
class ScanStageSettings(Settings):
    detector: ScanSettings = group(ScanSettings)
    own_ship: OwnShipSettings = group(OwnShipSettings)
    clocks: ClockSettings = group(ClockSettings)


class ScanStage(Stage):
    """Its plots do not depend on which of a pose and a sector arrives first, so live equals replay.

    A radar that has no pose at all is taken to lie still.
    """

    def __init__(self, settings: ScanStageSettings) -> None:
        self.own_ship = OwnShip(settings.own_ship)
        self.detector = ScanDetector(settings.detector, self._pose)
        self._waiting: deque[Sector] = deque()
        self._held_back: Sector | None = None
        self._last_ns: int | None = None
        self._unplaced = False

    def configure(self, settings: ScanStageSettings) -> None:
        self.detector.settings = settings.detector

    def process(self, value: Sector | OwnShipInput, now_ns: int) -> Iterator[object]:
        if isinstance(value, Sector):
            frame = self.own_ship.radar_frame(value.frame_id)
            if not value.stamp_ns or frame != value.frame_id:  # A copy checks every echo again.
                value = replace(value, stamp_ns=value.stamp_ns or now_ns, frame_id=frame)
            self._queue(value)
        else:
            was_compass = self.own_ship.heading.is_compass
            self.own_ship.add(value)
            if self.own_ship.heading.is_compass != was_compass:
                self.detector = ScanDetector(self.detector.settings, self._pose)
        while self._waiting and self._is_due(self._waiting[0]):
            sector = self._waiting.popleft()
            self._unplaced = not self.own_ship.places(sector.frame_id)
            yield from self.detector.detect(sector)

    def findings(self) -> list[Finding]:
        if not self._unplaced:
            return []
        text = "the radar has no pose, so it is taken to lie still"
        return [Finding("radar pose", text, quiet=True)]

    def _queue(self, sector: Sector) -> None:
        """Holds back a sector whose stamp jumps, until the next one confirms the jump.

        A single wrong stamp would otherwise reset the land map.
        """
        held_back, self._held_back = self._held_back, None
        jump_ns = 0 if self._last_ns is None else abs(sector.stamp_ns - self._last_ns)
        if jump_ns <= _JUMP_NS:
            self._waiting.append(sector)
        elif held_back and abs(sector.stamp_ns - held_back.stamp_ns) < jump_ns:
            self._waiting = deque([held_back, sector])
            held_back = None
        else:
            self._held_back = sector
        self._last_ns = self._waiting[-1].stamp_ns if self._waiting else self._last_ns
        if held_back:
            seconds = (held_back.stamp_ns - sector.stamp_ns) / SECOND_NS
            raise InputError(f"clock fault: a stamp is {seconds:+.0f} s from its neighbours'")

    def _is_due(self, sector: Sector) -> bool:
        waited_ns = self._waiting[-1].stamp_ns - sector.stamp_ns
        if waited_ns > _LONGEST_WAIT_NS or len(self._waiting) > _MOST_WAITING:
            return True
        if not self.own_ship.places(sector.frame_id):
            return self._unplaced
        return self.own_ship.known_until_ns(sector.frame_id) >= sector.stamp_ns

    def _pose(self, frame: str, stamp_ns: int) -> Pose:
        """The pose without its position jumps, because the land map does not jump with it."""
        if self._unplaced:
            return Pose()
        pose = self.own_ship.pose(frame, stamp_ns)
        return Pose(pose.position - self.own_ship.trajectory.leapt_m, pose.rotation)
