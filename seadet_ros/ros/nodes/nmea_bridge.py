"""The NMEA node, with its links."""

from seadet_ros.findings import Finding
from seadet_ros.nmea.bridge import Address
from seadet_ros.nmea.links import Link
from seadet_ros.ros.messages.topics import TRACKS
from seadet_ros.ros.nodes.wired import WiredNode


class NmeaBridgeNode(WiredNode):
    def __init__(self) -> None:
        super().__init__("nmea_bridge")
        sources, sink = self.settings.nmea_input, self.settings.nmea_output
        wake = self.create_guard_condition(self._read).trigger
        self._links = {
            address: Link(address, True, wake) for address in set(map(Address.of, sources))
        }
        self._output = None
        if sink:
            address = Address.of(sink)
            self._output = self._links[address] = self._links.get(address) or Link(
                address, False, wake
            )
        for name in TRACKS:
            self.listeners[name].wanted = bool(sink)

    def send(self, value: object) -> None:
        if isinstance(value, str) and self._output:
            self._output.send(value)
        super().send(value)

    def _read(self) -> None:
        """Only what is there now, so that a flood leaves the node time for its other work."""
        for address, link in self._links.items():
            for _ in range(link.heard.qsize()):
                with self.surviving("nmea"):
                    self.send_all(self.stage.hear(link.heard.get(), address, self.now_ns()))

    def facts(self) -> dict[str, object]:
        return super().facts() | {
            "nmea dropped": sum(link.dropped for link in self._links.values())
        }

    def findings(self) -> list[Finding]:
        faults = [
            Finding(str(at), f"{at}: {link.fault}")
            for at, link in self._links.items()
            if link.fault
        ]
        return faults or super().findings()

    def destroy_node(self) -> None:
        for link in self._links.values():
            link.close()
        super().destroy_node()
