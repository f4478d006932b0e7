"""Between NMEA sentences and the rest of the system, whatever carries them."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.findings import Finding
from seadet_ros.navigation.clocks import ClockSettings
from seadet_ros.navigation.geodesy import NMEA_FRAME, Attitude, Fix, GroundVelocity
from seadet_ros.navigation.heading import mirrored
from seadet_ros.navigation.own_ship import OwnShip, OwnShipInput, OwnShipSettings
from seadet_ros.navigation.transforms import SECOND_NS, MissingTransformError, Pose
from seadet_ros.nmea.ais import AisSentences, Assembler, is_ais
from seadet_ros.nmea.sentences import ARPA, ArpaTarget, ShipReader, ShipState
from seadet_ros.nmea.ttm import TtmWriter
from seadet_ros.settings.declaring import Settings, group, setting
from seadet_ros.stage import Stage
from seadet_ros.tracking.measurements import Measurement, Measurements
from seadet_ros.tracking.reports import Tracks

LOOPBACK = "127.0.0.1"
_FORMS = "udp://HOST:PORT, tcp://HOST:PORT or /dev/PORT:BAUD"


class Address(NamedTuple):
    kind: str
    place: str
    number: int
    """The port, or the baud rate."""

    def __str__(self) -> str:
        scheme = "" if self.kind == "serial" else f"{self.kind}://"
        return f"{scheme}{self.place}:{self.number}"

    @classmethod
    def of(cls, text: str) -> "Address":
        """With no host, it is this machine's loopback."""
        text = text.strip()
        network = re.fullmatch(r"(?i)(udp|tcp):(?://)?(?:([\w.-]*):)?(\d{1,5})/?", text)
        if network and 0 < int(network[3]) < 65_536:
            return cls(network[1].lower(), network[2] or LOOPBACK, int(network[3]))
        if wire := re.fullmatch(r"(?:serial://)?(/.+?)(?::(\d{3,7}))?", text):
            return cls("serial", wire[1], int(wire[2] or 4800))
        raise InputError(f"'{text:.60}' is not an NMEA address: use {_FORMS}")


@dataclass(frozen=True)
class NmeaSettings(Settings):
    own_ship: OwnShipSettings = group(OwnShipSettings)
    clocks: ClockSettings = group(ClockSettings)
    nmea_input: tuple[str, ...] = setting(
        (f"udp://{LOOPBACK}:10110",),
        f"The link, or list of links, from which NMEA sentences are read: {_FORMS}.",
    )
    nmea_targets: bool = setting(
        True,
        "Use the radar targets (TTM and TLL) in the input, as well as own ship's data and AIS. A "
        "launch sets this from `radar`.",
    )
    nmea_output: str = setting(
        "",
        "The link on which tracks are sent as TTM sentences, in the same form as nmea_input. If "
        "it is empty, none are sent.",
    )
    magnetic_variation_deg: float = setting(
        float("nan"),
        "The magnetic variation, positive to the east. It is used only if the heading is magnetic "
        "and no sentence gives the variation.",
        "deg",
    )
    nmea_period_s: float = setting(
        1.0, "The time between TTM sentences for each track.", "s", (0.2, 60)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        # A ROS parameter file cannot hold an empty list, so [""] stands for one.
        object.__setattr__(self, "nmea_input", tuple(filter(None, self.nmea_input)))
        for address in filter(None, (*self.nmea_input, self.nmea_output)):
            Address.of(address)


class ArpaBridge(Stage):
    """Sentences to measurements, AIS messages and own ship's readings; and tracks to TTM sentences."""

    period_s = 0.2

    def __init__(self, settings: NmeaSettings) -> None:
        self._settings, self._own_ship = settings, OwnShip(settings.own_ship)
        self._writer, self._written_ns = TtmWriter(self._own_ship), 0
        self._own_lines: deque[str] = deque(maxlen=500)
        self._reader, self._is_magnetic = ShipReader(), False
        self._assemblers: dict[Address | None, Assembler] = defaultdict(Assembler)
        self._ais: list[str] = []
        self._heard: Counter[Address | None] = Counter()
        self._radar_heard_ns = self._beat_ns = self._targets = 0

    def process(self, value: str | Tracks | OwnShipInput, now_ns: int) -> Iterator[object]:
        match value:
            case str():
                yield from self.hear(value, None, now_ns)
            case Tracks():
                if (
                    abs(value.stamp_ns - self._written_ns)
                    > 0.95 * self._settings.nmea_period_s * SECOND_NS
                ):
                    self._written_ns = value.stamp_ns
                    for sentence in self._writer.sentences(value):
                        self._own_lines.append(sentence.strip())
                        yield sentence
            case _:
                self._own_ship.add(value)

    def hear(self, line: str, link: Address | None, now_ns: int) -> Iterator[object]:
        """Read one line. AIS messages are assembled separately for each link, and passed on once complete."""
        self._heard[link] += 1
        if is_ais(line):
            if parts := self._assemblers[link].add(line):
                self._ais.extend(parts)
        # A multiplexer echoes our own tracks, which would then last for ever.
        elif line not in self._own_lines:
            self._radar_heard_ns = now_ns
            yield from self._read(line, now_ns)

    def tick(self, now_ns: int) -> Iterator[Measurements | AisSentences]:
        """Publish AIS in batches. Once a second, an empty scan shows that a radar with no targets is
        still alive."""
        if self._ais:
            yield AisSentences(tuple(self._ais))
            self._ais.clear()
        is_due = self._radar_heard_ns and abs(now_ns - self._beat_ns) > 0.9 * SECOND_NS
        if is_due and self._settings.nmea_targets:
            self._radar_heard_ns, self._beat_ns = 0, now_ns
            yield self._plots(now_ns)

    def facts(self) -> dict[str, object]:
        return {"nmea received": self._heard.total(), "nmea targets": self._targets}

    def findings(self) -> list[Finding]:
        links = (each for each in self._settings.nmea_input if not self._heard[Address.of(each)])
        silent = [Finding(each, f"nothing on {each}", quiet=True) for each in links]
        magnetic = Finding(
            "variation",
            "the heading is magnetic and its variation is unknown, so bearings are off by that much",
            setting="magnetic_variation_deg: 0.0",
        )
        return [*silent, magnetic] if self._is_magnetic else silent

    def _read(self, line: str, now_ns: int) -> Iterator[Measurements | OwnShipInput]:
        content = self._reader.read(line, now_ns / SECOND_NS).content
        if isinstance(content, ArpaTarget):
            self._writer.avoid(content.number)
        if isinstance(content, ArpaTarget) and self._settings.nmea_targets:
            yield self._plots(now_ns, content.plot(self._ship_state(now_ns)))
            self._targets += 1
        elif isinstance(content, ShipState):
            if content.velocity_mps is not None:
                yield GroundVelocity(now_ns, NMEA_FRAME, content.velocity_mps)
            if content.location_deg:
                yield Fix(now_ns, NMEA_FRAME, *content.location_deg)
            if (heading_deg := self._heading_deg(content)) is not None:
                rotation = Pose.from_euler(yaw=mirrored(np.radians(heading_deg))).rotation
                yield Attitude(now_ns, NMEA_FRAME, rotation)

    def _heading_deg(self, ship: ShipState) -> float | None:
        if ship.magnetic_deg is None:
            if ship.heading_deg is not None:
                self._is_magnetic = False
            return ship.heading_deg
        variation_deg = self._settings.magnetic_variation_deg
        self._is_magnetic = not np.isfinite(variation_deg)
        return ship.magnetic_deg + (0 if self._is_magnetic else variation_deg)

    def _plots(self, now_ns: int, *plots: Measurement) -> Measurements:
        return Measurements(now_ns, self._settings.own_ship.base_frame, list(plots), ARPA)

    def _ship_state(self, now_ns: int) -> ShipState:
        with suppress(MissingTransformError):
            boat, earth = self._own_ship.boat(now_ns), self._own_ship.earth
            velocity_mps = earth.east_north(self._own_ship.velocity_mps(now_ns))
            if earth.is_known:
                return ShipState(
                    earth.bearing_deg(boat.rotation[:2, 0]),
                    earth.locate(boat.position),
                    velocity_mps if np.isfinite(velocity_mps).all() else None,
                )
        return ShipState()
