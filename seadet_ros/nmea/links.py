"""A UDP, TCP or serial link that carries lines, and is opened again whenever it fails."""

import queue
import re
import socket
import threading
import time
from collections.abc import Callable
from ipaddress import ip_address
from select import select

import serial

from seadet_ros.nmea.bridge import Address
from seadet_ros.nmea.sentences import MAX_SENTENCE
from seadet_ros.nmea.ttm import TtmQueue

_WAIT_S, _RETRY_S = 0.1, 1.0
_BITS_A_BYTE = 10.2
"""With the start and stop bits, and 2% in hand for a port whose clock is slow."""


class Link:
    """Its own thread does the waiting. `on_lines` is called there, once lines are in `heard`."""

    def __init__(self, address: Address, listens: bool, on_lines: Callable[[], None]) -> None:
        self._address, self._listens, self._on_lines = address, listens, on_lines
        self.heard: queue.Queue[str] = queue.Queue(2000)
        self._outbox, self._lock = TtmQueue(), threading.Lock()
        self.fault = "not yet open"
        self.dropped = 0
        """Lines that came while `heard` was full."""
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._tried = threading.Event()
        self._thread.start()
        self._tried.wait(_RETRY_S)  # So that a link that opens at once is never said to be down.

    def send(self, sentence: str) -> None:
        """A TTM sentence, in place of any of the same target that is still waiting."""
        if not self.fault:
            with self._lock:
                self._outbox.put(sentence, time.monotonic())

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2)

    def _serve(self) -> None:
        while not self._closed.is_set():
            try:
                with self._open() as port:
                    self.fault = ""
                    self._tried.set()
                    self._carry(port)
            except (OSError, ValueError) as error:
                self.fault = str(error)
                self._tried.set()
                self._closed.wait(_RETRY_S)

    def _open(self) -> socket.socket | serial.Serial:
        kind, place, number = self._address
        if kind == "serial":
            return serial.Serial(place, number, timeout=_WAIT_S, write_timeout=0)
        if kind == "tcp":
            port = socket.create_connection((place, number), timeout=3)
            # A cut cable ends no connection by itself.
            port.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT):
                port.setsockopt(socket.IPPROTO_TCP, option, 3)
            # It counts as writable only once all that was written has left.
            port.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 1)
        else:
            port = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
            port.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
            port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if self._listens:
                port.bind((place, number))
                if ip_address(port.getsockname()[0]).is_multicast:
                    group = socket.inet_aton(place) + bytes(4)
                    port.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
        port.settimeout(_WAIT_S)
        return port

    def _carry(self, port: socket.socket | serial.Serial) -> None:
        """A sentence is chosen only when the wire is free for it, so none waits in a buffer."""
        rest, unsent, free_s = b"", b"", 0.0
        byte_s = _BITS_A_BYTE / self._address.number if self._address.kind == "serial" else 0
        while not self._closed.is_set():
            if (now_s := time.monotonic()) >= free_s and select([], [port], [], 0)[1]:
                with self._lock:
                    unsent = unsent or (self._outbox.get(now_s) or "").encode("ascii")
                if unsent:
                    count = self._write(port, unsent)
                    unsent, free_s = unsent[count:], now_s + count * byte_s
            wait_s = min(free_s - now_s, _WAIT_S) if free_s >= now_s else _WAIT_S
            if not select([port], [], [], wait_s)[0]:
                continue
            *lines, rest = re.split(rb"[\r\n]+|(?=\$)", rest + self._read(port))
            rest = rest[: MAX_SENTENCE + 1]
            if self._listens and any(lines):
                for line in filter(None, lines):
                    if self.heard.full():
                        self.dropped += 1
                    else:
                        self.heard.put(line.decode("latin-1"))
                self._on_lines()

    def _read(self, port: socket.socket | serial.Serial) -> bytes:
        if isinstance(port, serial.Serial):
            return port.read(port.in_waiting or 1)
        data = port.recv(65_536)
        if self._address.kind == "udp":
            return data + b"\n"
        if not data:
            raise ConnectionError("the other end closed the connection")
        return data

    def _write(self, port: socket.socket | serial.Serial, data: bytes) -> int:
        if isinstance(port, serial.Serial):
            return port.write(data) or 0
        if self._address.kind == "udp":
            return port.sendto(data, self._address[1:])
        return port.send(data)
