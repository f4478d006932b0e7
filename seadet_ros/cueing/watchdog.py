"""Which sensors are alive, and so whether an empty list of tracks means clear water."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seadet_ros.findings import Finding, Level
from seadet_ros.navigation.own_ship import OwnShip
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError
from seadet_ros.tracking.measurements import Coverage

SILENT_NS = 5 * SECOND_NS
"""A sensor is dead after so long, or after three of its usual intervals if that is longer."""
START_NS = 3 * SECOND_NS
"""Every publisher is given so long to be heard."""
_LEAST_BEATS, _MOST_SENSORS = 3, 100


class SensorState(NamedTuple):
    kind: str
    frame_id: str
    state: str
    """One of ok, failed and never heard."""
    age_s: float | None = None
    """Since it was last heard."""


@dataclass
class _Heartbeat:
    last_ns: int
    interval_ns: float = 0.0
    beats: int = 1
    is_useless: bool = False

    def is_alive(self, now_ns: int) -> bool:
        return now_ns - self.last_ns < max(SILENT_NS, 3 * self.interval_ns)


class Watchdog:
    def __init__(self, own_ship: OwnShip) -> None:
        self._own_ship = own_ship
        self._heartbeats: dict[tuple[str, str], _Heartbeat] = {}
        self._started_ns = self._now_ns = self._ais_ns = 0

    def advance(self, now_ns: int) -> None:
        self._started_ns, self._now_ns = self._started_ns or now_ns, now_ns

    def hear(self, kind: str, frame: str = "") -> None:
        """`kind` is radar, camera or pod."""
        if heartbeat := self._heartbeats.get((kind, frame)):
            if heartbeat.is_useless:
                return
            interval_ns = min(self._now_ns - heartbeat.last_ns, 2 * SILENT_NS)
            heartbeat.interval_ns += 0.1 * (interval_ns - heartbeat.interval_ns)
            heartbeat.last_ns, heartbeat.beats = self._now_ns, heartbeat.beats + 1
        elif len(self._heartbeats) < _MOST_SENSORS:
            self._heartbeats[kind, frame] = _Heartbeat(self._now_ns)

    def hear_ais(self) -> None:
        """It has no heartbeat, since there may be no vessel to hear."""
        self._ais_ns = self._now_ns

    def add_coverage(self, look: Coverage) -> None:
        """A radar whose every cell is constant or saturated still reports, but sees nothing."""
        if heartbeat := self._heartbeats.get(("radar", look.frame_id)):
            heartbeat.is_useless = bool(np.isinf(look.ashore_m[1]).all())

    def frames(self, kind: str) -> list[str]:
        return [frame for each, frame in self._heartbeats if each == kind]

    def alive(self, kind: str) -> list[str]:
        """The frames of those sensors."""
        return [f for f in self.frames(kind) if self._heartbeats[kind, f].is_alive(self._now_ns)]

    @property
    def is_starting(self) -> bool:
        return self._now_ns - self._started_ns < START_NS

    def is_blind(self, camera_sees: bool) -> bool:
        """A boat that has a radar is blind without it. One that has none relies on its cameras."""
        if self.is_starting:
            return False
        if self._pose_fault():
            return True
        if self.frames("radar"):
            return all(self._lacks_transform(frame) for frame in self.alive("radar"))
        return not camera_sees and self._now_ns - self._started_ns > SILENT_NS

    def sensors(self) -> list[SensorState]:
        def age_s(heard_ns: int) -> float:
            return round((self._now_ns - heard_ns) / SECOND_NS, 1)

        fault = "never heard" if self.is_starting else "failed"
        states = [SensorState("navigation", "", fault if self._pose_fault() else "ok")]
        for kind in ("radar", "camera", "pod"):
            states += [
                SensorState(
                    kind,
                    frame,
                    "ok" if beat.is_alive(self._now_ns) else "failed",
                    age_s(beat.last_ns),
                )
                for (each, frame), beat in self._heartbeats.items()
                if each == kind
            ] or [SensorState(kind, "", "never heard")]
        ais = ("ok", age_s(self._ais_ns)) if self._ais_ns else ("never heard", None)
        return [*states, SensorState("ais", "", *ais)]

    def findings(self) -> list[Finding]:
        if self.is_starting:
            return []
        found = [
            self._silence(kind, frame, heartbeat)
            for (kind, frame), heartbeat in self._heartbeats.items()
            if (heartbeat.beats >= _LEAST_BEATS or heartbeat.is_useless)
            and not heartbeat.is_alive(self._now_ns)
        ]
        if fault := self._pose_fault():
            found.append(Finding("pose", f"the boat has no pose: {fault}", Level.ERROR))
        base = self._own_ship.settings.base_frame
        for frame in filter(self._lacks_transform, self.alive("radar")):
            text = f"no transform from {base} to the radar's frame '{frame}'"
            mend = "radar_mount: [0.0, 0.0, 3.0, 0.0, 0.0, 0.0]"
            found.append(Finding(f"radar {frame} pose", text, Level.ERROR, mend))
        return found

    def _silence(self, kind: str, frame: str, heartbeat: _Heartbeat) -> Finding:
        sensor = f"{kind} in {frame}" if frame else kind
        state = "giving nothing usable" if heartbeat.is_useless else "silent"
        text = f"the {sensor} has been {state} for {(self._now_ns - heartbeat.last_ns) / SECOND_NS:.0f} s"
        return Finding(f"{kind} {frame} silent", text, Level.ERROR)

    def _lacks_transform(self, frame: str) -> bool:
        own_ship, frame = self._own_ship, self._own_ship.radar_frame(frame)
        return not (
            own_ship.places(frame)
            or own_ship.transforms.joined(own_ship.settings.base_frame, frame)
        )

    def _pose_fault(self) -> str:
        own_ship = self._own_ship
        try:
            own_ship.boat(self._now_ns)
        except MissingTransformError as error:
            heard = {kind.__name__ for kind, _ in own_ship.latest}
            if own_ship.places(own_ship.settings.base_frame) or len(heard) == 2:
                return str(error)
            lack = "there are fixes, but no heading" if "Fix" in heard else "no odom, and no fix"
            return f"{error}; {lack}"
        return ""
