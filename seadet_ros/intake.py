"""Corrects a stage's inputs before it sees them: timestamps on other clocks, and odometry's twist."""

from dataclasses import replace
from typing import Any

from seadet_ros.camera.lens import PictureSize, StampedLens
from seadet_ros.errors import InputError
from seadet_ros.findings import Finding
from seadet_ros.navigation.clocks import Clocks, ClockSettings, Source
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Transform
from seadet_ros.navigation.twist import TwistCheck
from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.radar.coherent.pulses import PulseBlock

_EARLY_S = 1.2
_APART_S = 2.0
"""A detector's input and its context are on one clock unless they arrive further apart than this."""
_STREAMS = {
    "radar/": ("radar", 4.0),  # A plot waits for its window, and for a pose.
    "camera": ("camera", 2.5),
    "pod/": ("pod", 2.0),
    "odom": ("odom", 1.5),
    "imu": ("imu", 1.5),
    "gps/": ("gps", 2.5),
    "nmea/": ("nmea", 1.5),
    "/tf": ("tf", 1.5),
    "cue/target": ("cue", 2.0),
}


class Intake:
    """A detector's `own` inputs keep their stamps, and its other inputs are converted to their clock.

    If there are no `own` inputs, all are converted to the clock that gives `now_ns`.
    """

    def __init__(self, settings: ClockSettings, own: tuple[str, ...] = ()) -> None:
        self._settings, self._own = settings, own
        self._clocks, self._twist = Clocks(), TwistCheck()
        self._sources: dict[tuple[str, str], Source | None] = {}
        self._lead_ns: int | None = None if own else 0
        """How far the reference clock is ahead of the time that it is told."""
        self._leader = ("", -2 * SECOND_NS)
        """Of several cameras, the one whose clock that is, and when it was last heard."""

    def take(self, topic: str, value: Any, now_ns: int) -> Any:
        """Raises InputError for a value whose stamp cannot be believed."""
        if topic in self._own:
            frame = getattr(value, "frame_id", "")
            if frame == self._leader[0] or abs(now_ns - self._leader[1]) > SECOND_NS:
                self._lead_ns, self._leader = (_end_ns(value) or now_ns) - now_ns, (frame, now_ns)
            return value
        if isinstance(value, Motion):
            value = self._twist.correct(value)
        if self._lead_ns is None or not (source := self._source(topic, value)):
            return value
        now_ns += self._lead_ns
        stamp_ns, believed = self._clocks.correct(source, value.stamp_ns, now_ns)
        if not (believed or self._own):
            if not isinstance(value, StampedLens | PictureSize):  # These hold whenever they came.
                raise InputError("clock fault: its stamp is far from the time")
            stamp_ns = now_ns
        if stamp_ns == value.stamp_ns:
            return value
        return (type(value)._replace if isinstance(value, tuple) else replace)(  # type: ignore
            value, stamp_ns=stamp_ns
        )

    def findings(self) -> list[Finding]:
        if not self._own:
            return self._clocks.findings("this computer's time") + self._twist.findings()
        found = self._clocks.findings(self._own[0]) + self._twist.findings()
        return [each._replace(setting="", quiet=True) for each in found]

    def _source(self, topic: str, value: Any) -> Source | None:
        if isinstance(value, str) or topic == "/tf_static":
            return None
        frame = value.child if isinstance(value, Transform) else getattr(value, "frame_id", "")
        if (topic, frame) not in self._sources:
            if len(self._sources) > 1000:  # Some nodes give each object that they see a frame.
                self._sources.clear()
            self._sources[topic, frame] = self._new_source(topic, frame)
        return self._sources[topic, frame]

    def _new_source(self, topic: str, frame: str) -> Source | None:
        (sensor, late_s), early_s = stream_of(topic), _EARLY_S
        if not sensor:
            return None
        stated_ns = self._settings.ahead_ns(sensor)
        if self._own:
            early_s = late_s = _APART_S
            stated_ns -= self._settings.ahead_ns(stream_of(self._own[0])[0])
        limits_ns = (round(each * SECOND_NS) for each in (early_s, late_s))
        return Source(topic, frame, sensor, stated_ns, *limits_ns)


def stream_of(topic: str) -> tuple[str, float]:
    """Its sensor, or none if its stamps are our own; and how many seconds late a message may be."""
    return next((each for start, each in _STREAMS.items() if topic.startswith(start)), ("", 0))


def _end_ns(value: Any) -> int:
    return value.end_ns if isinstance(value, PulseBlock | Tiles) else getattr(value, "stamp_ns", 0)
