"""An ARPA radar's targets to detections, and tracks to TTM sentences."""

from collections import deque
from contextlib import suppress
from queue import Queue

from seadet_ros.arpa import Address, NmeaSettings, TtmWriter, own_ship
from seadet_ros.cueing.navigation import Navigation
from seadet_ros.cueing.reports import Tracks
from seadet_ros.frames import SECOND_NS, MissingTransformError
from seadet_ros.messages.topics import NAVIGATION
from seadet_ros.nodes.hearing_tracks import TrackListener
from seadet_ros.nodes.links import Link
from seadet_ros.nodes.parameters import declare
from seadet_ros.nodes.stage import StageNode
from seadet_ros.radar.plots import Plots
from seadet_ros.recordings.nmea import ArpaTarget, OwnShip, read_sentence


class NmeaBridgeNode(StageNode):
    def __init__(self) -> None:
        super().__init__("nmea_bridge")
        settings = self._settings = declare(self, NmeaSettings)
        self._navigation = Navigation(settings)
        self._writer, self._written_ns = TtmWriter(self._navigation), 0
        self._own_lines: deque[str] = deque(maxlen=500)
        self._sentences = self._reviewed = self._targets = 0
        self.listen(self._navigation.add, *NAVIGATION)
        self._input = self._output = None
        wake = self.create_guard_condition(self._read).trigger
        if settings.nmea_input:
            self.advertise("radar/detections")
            self._input = Link(Address.of(settings.nmea_input), True, wake)
        if settings.nmea_output:
            address = Address.of(settings.nmea_output)
            shared = self._input and address == Address.of(settings.nmea_input)
            self._output = self._input if shared else Link(address, False, wake)
            TrackListener(self, self._write)

    def _read(self) -> None:
        """Only what is there now, so that a flood leaves the node time for its other work."""
        heard = self._input.heard if self._input else Queue()
        for _ in range(heard.qsize()):
            line, now_ns = heard.get(), self.now_ns()
            self._sentences += 1
            with self.surviving("nmea"):
                # A multiplexer echoes our own tracks, which would then keep themselves alive.
                target = None if line in self._own_lines else read_sentence(line).content
                if isinstance(target, ArpaTarget):
                    ship = OwnShip()
                    with suppress(MissingTransformError):
                        ship = own_ship(self._navigation, now_ns)
                    self.send(Plots(now_ns, self._settings.base_frame, [target.plot(ship)]))
                    self._targets += 1

    def _write(self, found: Tracks) -> None:
        due = (
            abs(found.stamp_ns - self._written_ns) > 0.95 * self._settings.nmea_period_s * SECOND_NS
        )
        if self._output and due:
            self._written_ns = found.stamp_ns
            for sentence in self._writer.sentences(found):
                self._own_lines.append(sentence.strip())
                self._output.send(sentence)

    def review(self) -> None:
        if self._sentences > self._reviewed:  # The radar lives, even if it holds no target.
            self._reviewed = self._sentences
            self.send(Plots(self.now_ns(), self._settings.base_frame, []))
        super().review()

    def facts(self) -> dict[str, object]:
        return {
            "nmea received": self._sentences,
            "nmea dropped": self._input.dropped if self._input else 0,
            "nmea targets": self._targets,
        }

    def problems(self) -> list[str]:
        settings = self._settings
        links = {settings.nmea_input: self._input, settings.nmea_output: self._output}
        faults = [f"{name}: {link.fault}" for name, link in links.items() if link and link.fault]
        return faults or [f"nothing on {settings.nmea_input}"] * bool(
            self._input and not self._sentences
        )

    def destroy_node(self) -> None:
        for link in filter(None, (self._input, self._output)):
            link.close()
        super().destroy_node()
