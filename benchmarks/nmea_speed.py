"""TTM sentences to plots. It has no peer: the library that parses them is the one that we use."""

import socket
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import Timing, seconds, writing_s
from benchmarks.live import live
from seadet_ros.nmea.bridge import ArpaBridge, NmeaSettings
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.ros.messages.topics import PLOTS

FEATURE, PORT = "NMEA, a sentence", 10_188
SENTENCES, BURST = 5000, 100


def python_ms(lines):
    bridge = ArpaBridge(NmeaSettings())
    took_s = seconds(lambda: [list(bridge.process(line, EPOCH_NS)) for line in lines], 3)
    return 1e3 * took_s / len(lines)


def node_ms(lines):
    """From the first datagram to the last plot. Each burst waits for the one before."""
    heard = []
    with (
        live("nmea_bridge", radar="nmea", nmea_input=f"udp://:{PORT}") as bench,
        socket.socket(type=socket.SOCK_DGRAM) as radar,
    ):
        bench.node.listen(lambda found: heard.extend(found.measurements), PLOTS)
        bench.wait_until_up()
        began = time.monotonic()
        for end in range(BURST, len(lines) + 1, BURST):
            radar.sendto("".join(lines[end - BURST : end]).encode(), ("127.0.0.1", PORT))
            bench.spin(began + 20, lambda end=end: len(heard) >= end)
        took_s = time.monotonic() - began
        bench.expect("nmea_bridge", len(lines), "nmea targets")
    return 1e3 * took_s / len(lines)


def convert_s(lines, repeats):
    with TemporaryDirectory() as folder:
        (log := Path(folder, "a.nmea")).write_text("".join(lines))
        return writing_s("convert", log, repeats=repeats)


def measure():
    for targets in (100, 1000):
        turn = [f"$RATTM,{n},{1 + n % 7},{n % 360},R,,,,,,N,,T,\r\n" for n in range(targets)]
        lines, size = turn * (SENTENCES // targets), f"{targets} targets"
        yield Timing(FEATURE, "Python", size, python_ms(lines))
        yield Timing(FEATURE, "node", size, node_ms(lines))
        yield Timing.of_command(
            FEATURE, size, SENTENCES, convert_s(lines, 1), convert_s(lines[:1], 3)
        )
