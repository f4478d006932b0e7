"""The NMEA node, with its links."""

from queue import Queue

from seadet_ros.findings import Finding
from seadet_ros.nmea.bridge import Address
from seadet_ros.nmea.links import Link
from seadet_ros.ros.messages.topics import TRACKS
from seadet_ros.ros.nodes.wired import WiredNode


class NmeaBridgeNode(WiredNode):
    def __init__(self) -> None:
        super().__init__("nmea_bridge")
        source, sink = self.settings.nmea_input, self.settings.nmea_output
        wake = self.create_guard_condition(self._read).trigger
        self._input = Link(Address.of(source), True, wake) if source else None
        self._output = (
            self._input if source and sink and Address.of(source) == Address.of(sink) else None
        )
        if sink and not self._output:
            self._output = Link(Address.of(sink), False, wake)
        for name in TRACKS:
            self.listeners[name].wanted = bool(sink)

    def send(self, value: object) -> None:
        if isinstance(value, str) and self._output:
            self._output.send(value)
        super().send(value)

    def _read(self) -> None:
        """Only what is there now, so that a flood leaves the node time for its other work."""
        heard = self._input.heard if self._input else Queue()
        for _ in range(heard.qsize()):
            with self.surviving("nmea"):
                self.process(heard.get())

    def facts(self) -> dict[str, object]:
        return super().facts() | {"nmea dropped": self._input.dropped if self._input else 0}

    def findings(self) -> list[Finding]:
        links = {self.settings.nmea_input: self._input, self.settings.nmea_output: self._output}
        faults = [
            Finding(name, f"{name}: {link.fault}")
            for name, link in links.items()
            if link and link.fault
        ]
        return faults or super().findings()

    def destroy_node(self) -> None:
        for link in filter(None, (self._input, self._output)):
            link.close()
        super().destroy_node()
