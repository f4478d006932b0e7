import os
import socket
import time
import tty
from select import select

import pytest

pytest.importorskip("rclpy")

from seadet_ros.nmea.bridge import Address
from seadet_ros.nmea.links import Link
from seadet_ros.nmea.ttm import ttm_sentence


def ttm(number, second=0):
    return ttm_sentence(number, "", "T", second, (100 * number, 0), (0, 0), (0, -1))


@pytest.fixture
def link():
    links = []
    yield lambda text: links.append(Link(Address.of(text), True, lambda: None)) or links[-1]
    for each in links:
        each.close()


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_tcp_waits_for_its_server_joins_split_lines_and_reconnects(link):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(20)
        client = link(f"tcp://127.0.0.1:{server.getsockname()[1]}")
        until(lambda: "refused" in client.fault)
        server.listen()
        for word in ("one", "two"):
            with server.accept()[0] as peer:
                peer.sendall(b"$A,")
                time.sleep(0.2)
                peer.sendall(f"{word}\r\n$B,cut".encode())
                assert client.heard.get(timeout=20) == f"$A,{word}"
                client.send(ttm(1))
                assert peer.recv(99) == ttm(1).encode()


def test_a_serial_port_is_read_once_it_is_plugged_in(link, tmp_path):
    port = link(f"{tmp_path}/ttyRadar:38400")
    until(lambda: "could not open" in port.fault)
    radar, ours = os.openpty()
    tty.setraw(ours)
    (tmp_path / "ttyRadar").symlink_to(os.ttyname(ours))
    until(lambda: not port.fault)
    os.write(radar, b"\xff noise$A,1\r$B,2\n")
    assert [port.heard.get(timeout=20) for _ in range(3)][1:] == ["$A,1", "$B,2"]
    for end in (radar, ours):
        os.close(end)
    until(lambda: port.fault)


def test_a_port_too_slow_for_all_targets_is_still_read_and_carries_no_backlog(link):
    plotter, ours = os.openpty()
    tty.setraw(ours)
    port, carried = link(f"{os.ttyname(ours)}:4800"), bytearray()
    until(lambda: not port.fault)
    for second in range(20):
        for number in range(1, 100):
            port.send(ttm(number, second))
    os.write(plotter, b"$A,1\r\n")
    assert port.heard.get(timeout=20) == "$A,1"

    def newest_has_come():
        port.send(ttm(1, 59))
        if select([plotter], [], [], 0)[0]:
            carried.extend(os.read(plotter, 9999))
        return ttm(1, 59).encode() in carried

    until(newest_has_come)
    assert carried.count(b"$") < 99
    for end in (plotter, ours):
        os.close(end)
