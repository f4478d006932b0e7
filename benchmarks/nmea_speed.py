"""TTM sentences to plots. It has no peer: the library that parses them is the one that we use."""

import socket
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Timing, command_s, seconds
from benchmarks.live import live
from seadet_ros.nmea.sentences import ShipState, read_sentence

FEATURE, PORT = "NMEA, a sentence", 10_188


def node_ms(lines):
    """From a burst's first datagram to its last detection."""
    heard = []
    with (
        live("nmea_bridge", radar="nmea", nmea_input=f"udp://:{PORT}") as bench,
        socket.socket(type=socket.SOCK_DGRAM) as radar,
    ):
        bench.node.listen(lambda found: heard.extend(found.measurements), "radar/detections")
        bench.wait_until_up()
        began = time.monotonic()
        for start in range(0, len(lines), 100):
            radar.sendto("".join(lines[start : start + 100]).encode(), ("127.0.0.1", PORT))
            bench.spin(began + 20, lambda start=start: len(heard) >= min(start + 100, len(lines)))
        return 1e3 * (time.monotonic() - began) / len(heard)


def python_ms(lines):
    took_s = seconds(lambda: [read_sentence(line).content.plot(ShipState()) for line in lines])
    return 1e3 * took_s / len(lines)


def measure():
    for targets in (10, 1000):
        lines = [f"$RATTM,{n},{1 + n % 7},{n % 360},R,,,,,,N,,T,\r\n" for n in range(targets)]
        size = f"{targets} targets"
        yield Timing(FEATURE, "Python", size, python_ms(lines))
        with TemporaryDirectory() as folder:
            Path(folder, "a.nmea").write_text("".join(lines) * 10)
            took_s = command_s("convert", f"{folder}/a.nmea", "-o", f"{folder}/bag")
        yield Timing(FEATURE, "command", size, 1e3 * took_s / (10 * targets))
        yield Timing(FEATURE, "node", size, node_ms(lines))
