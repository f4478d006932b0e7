"""Puts the stamps of sensors that keep their own time onto one clock."""

from dataclasses import dataclass, field
from typing import NamedTuple

from seadet_ros.findings import Finding
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.settings.declaring import Settings, setting

_PROOF_NS = SECOND_NS
"""Stamps that are off by the same amount for this long are on another clock, and not merely late."""
_OUTLIER_NS = 10 * SECOND_NS
"""Until then, a stamp that is off by less than this is used as it is, since the computer may just be busy."""
_JITTER_NS = SECOND_NS // 10
_REPORTED_NS = 5 * SECOND_NS
_MOST_SOURCES = 500
_ANY_S = (-4e9, 4e9)


def _ahead(of: str) -> float:
    text = f"How far the timestamps of {of} run ahead of this computer's clock, if that is known."
    return setting(0.0, text, "s", _ANY_S)


@dataclass(frozen=True)
class ClockSettings(Settings):
    radar_clock_s: float = _ahead("the radar")
    camera_clock_s: float = _ahead("the cameras")
    pod_clock_s: float = _ahead("the pod's joint states and laser")
    odom_clock_s: float = _ahead("odom")
    imu_clock_s: float = _ahead("imu")
    gps_clock_s: float = _ahead("gps/fix")
    tf_clock_s: float = _ahead("/tf")

    def ahead_ns(self, sensor: str) -> int:
        return round(getattr(self, f"{sensor}_clock_s", 0.0) * SECOND_NS)


class Source(NamedTuple):
    """One stream of stamps."""

    topic: str
    frame_id: str
    sensor: str
    """As `ClockSettings` names it."""
    stated_ns: int
    """How far ahead it is said to run."""
    early_ns: int
    late_ns: int
    """How far from its arrival a good stamp may lie."""


@dataclass
class _Clock:
    ahead_ns: int = 0
    since_ns: int = 0
    freshest_ns: int | None = None
    """The greatest lead of a stamp since then."""

    def follow(self, lead_ns: int, now_ns: int) -> None:
        """Follow a drift, as of a simulation's clock. Each second, the least delayed message sets the
        offset."""
        self.freshest_ns = lead_ns if self.freshest_ns is None else max(self.freshest_ns, lead_ns)
        if now_ns - self.since_ns >= SECOND_NS:
            if abs(self.freshest_ns - self.ahead_ns) > _JITTER_NS:
                self.ahead_ns = self.freshest_ns
            self.since_ns, self.freshest_ns = now_ns, None


@dataclass
class _Stream:
    clock: _Clock
    delay_ns: int = 0
    """From stamp to arrival, as it last was while it kept the reference clock."""
    misfits: list[tuple[int, int]] = field(default_factory=list)
    """The arrivals and stamps of the latest messages, while they do not fit its clock."""
    outlier: tuple[int, int] | None = None
    """The arrival of the last stamp that could not be used, and how far ahead it was."""


class Clocks:
    """Each source is on the reference clock, or on one whose offset has been measured.

    Sources whose offsets agree share a clock, so their stamps keep their exact relation. An offset
    cannot be told from a delay, so the least delayed message is taken to have had none.
    """

    def __init__(self) -> None:
        self._true = _Clock()
        self._streams: dict[Source, _Stream] = {}
        self._now_ns = 0

    def correct(self, source: Source, stamp_ns: int, now_ns: int) -> tuple[int, bool]:
        """The stamp on the reference clock, and whether it can be believed. 0 means its arrival."""
        if len(self._streams) > _MOST_SOURCES:
            self._streams.clear()
        self._now_ns = now_ns
        if not (stamp_ns and now_ns):  # Sim time is 0 until /clock is heard.
            return stamp_ns or now_ns, True
        stamp_ns -= source.stated_ns
        stream = self._streams.get(source) or self._streams.setdefault(source, _Stream(self._true))
        lead_ns = stamp_ns - now_ns
        clock = self._fitting(source, lead_ns, (stream.clock, self._true)) or self._measure(
            source, stream, stamp_ns
        )
        if clock is None:
            off_ns = lead_ns - stream.clock.ahead_ns
            if abs(off_ns) > _OUTLIER_NS:
                stream.outlier = now_ns, lead_ns
            return stamp_ns - stream.clock.ahead_ns, abs(off_ns) <= _OUTLIER_NS
        if clock is not self._true:
            clock.follow(lead_ns + stream.delay_ns, now_ns)
            stream.outlier = None
        else:
            stream.delay_ns = max(-lead_ns, 0)
            if stream.clock is not clock:
                stream.outlier = now_ns, stream.clock.ahead_ns
        stream.clock = clock
        stream.misfits.clear()
        return stamp_ns - clock.ahead_ns, True

    def findings(self, reference: str) -> list[Finding]:
        """One for each sensor whose stamps are off, or lately were. `reference` names the clock."""
        found: dict[str, Finding] = {}
        for source, stream in self._streams.items():
            if stream.clock is not self._true:
                ahead_ns, outcome = stream.clock.ahead_ns, "which is corrected"
                seconds = (ahead_ns + source.stated_ns) / SECOND_NS
                remedy = f"{source.sensor}_clock_s: {seconds:.2f}"
            elif stream.outlier and abs(self._now_ns - stream.outlier[0]) < _REPORTED_NS:
                if stream.misfits and self._now_ns - stream.misfits[0][0] < 2 * _PROOF_NS:
                    continue  # It may yet prove to be an offset.
                ahead_ns, outcome, remedy = stream.outlier[1], "for a while", ""
            else:
                continue
            size = f"{abs(ahead_ns) / SECOND_NS:.1f} s {'ahead of' if ahead_ns > 0 else 'behind'}"
            text = f"clock fault: {source.topic} is stamped {size} {reference}, {outcome}"
            found.setdefault(source.sensor, Finding(f"{source.sensor} clock", text, setting=remedy))
        return list(found.values())

    def _measure(self, source: Source, stream: _Stream, stamp_ns: int) -> _Clock | None:
        """The clock that a stream's recent stamps follow, or None if that is not yet clear.

        A clock's stamps advance at about the rate of real time. Those of a backlog advance faster, and
        those of a frozen driver stand still.
        """
        misfits, now_ns = stream.misfits, self._now_ns
        if misfits and now_ns < misfits[-1][0] - _PROOF_NS:
            misfits.clear()
        misfits.append((now_ns, stamp_ns))
        while len(misfits) > 2 and now_ns - misfits[1][0] >= _PROOF_NS:
            del misfits[0]
        span_ns = now_ns - misfits[0][0]
        if span_ns < _PROOF_NS or not 0.2 < (stamp_ns - misfits[0][1]) / span_ns < 2:
            return None
        lead_ns = sorted(stamp - arrival for arrival, stamp in misfits)[3 * len(misfits) // 4]
        others = tuple(each.clock for each in self._streams.values())
        return self._fitting(source, lead_ns, others) or _Clock(lead_ns + stream.delay_ns, now_ns)

    @staticmethod
    def _fitting(source: Source, lead_ns: int, clocks: tuple[_Clock, ...]) -> _Clock | None:
        for clock in clocks:
            if -source.late_ns <= lead_ns - clock.ahead_ns <= source.early_ns:
                return clock
        return None
