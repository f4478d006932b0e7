"""A UDP, TCP or serial link that carries lines, and is opened again whenever it fails."""

import queue
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from ipaddress import ip_address

import serial

from seadet_ros.nmea.bridge import Address
from seadet_ros.nmea.sentences import MAX_SENTENCE

_WAIT_S, _RETRY_S = 0.1, 1.0


class Link:
    """Its own thread does the waiting. `on_lines` is called there, once lines are in `heard`."""

    def __init__(self, address: Address, listens: bool, on_lines: Callable[[], None]) -> None:
        self._address, self._listens, self._on_lines = address, listens, on_lines
        self.heard: queue.Queue[str] = queue.Queue(2000)
        self._outbox: queue.Queue[bytes] = queue.Queue(1000)
        self.fault = "not yet open"
        self.dropped = 0
        """Lines that came while `heard` was full."""
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def send(self, line: str) -> None:
        """Dropped while the link is down: a target's old place is worse than none."""
        with suppress(queue.Full):
            if not self.fault:
                self._outbox.put_nowait(line.encode("ascii"))

    def close(self) -> None:
        self._closed.set()
        self._thread.join(2)

    def _serve(self) -> None:
        while not self._closed.is_set():
            try:
                with self._open() as port:
                    self.fault = ""
                    self._carry(port)
            except (OSError, ValueError) as error:
                self.fault = str(error)
                self._closed.wait(_RETRY_S)

    def _open(self) -> socket.socket | serial.Serial:
        kind, place, number = self._address
        if kind == "serial":
            return serial.Serial(place, number, timeout=_WAIT_S, write_timeout=5)
        if kind == "tcp":
            port = socket.create_connection((place, number), timeout=3)
            # A cut cable ends no connection by itself.
            port.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT):
                port.setsockopt(socket.IPPROTO_TCP, option, 3)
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
        rest = b""
        while not self._closed.is_set():
            while not self._outbox.empty():
                self._write(port, self._outbox.get())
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
        try:
            data = port.recv(65_536)
        except TimeoutError as error:
            if error.errno:  # The keep-alive has failed, which is no mere lull.
                raise
            return b""
        if self._address.kind == "udp":
            return data + b"\n"
        if not data:
            raise ConnectionError("the other end closed the connection")
        return data

    def _write(self, port: socket.socket | serial.Serial, data: bytes) -> None:
        if isinstance(port, serial.Serial):
            port.write(data)
        elif self._address.kind == "udp":
            port.sendto(data, self._address[1:])
        else:
            port.sendall(data)
