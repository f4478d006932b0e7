"""No command or node opens a connection unasked, whether from Python or from a library's C++.

They run in a network namespace that holds only loopback. There, the kernel counts every attempt at a
TCP connection, every packet with no route, and every datagram.
"""

import fcntl
import importlib.util
import json
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

SEADET = (sys.executable, "-m", "seadet_ros")


def attempts():
    lines = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        names[0] + name: int(value)
        for names, values in zip(lines[::2], lines[1::2], strict=True)
        for name, value in zip(names[1:], values[1:], strict=True)
    }
    return np.array([counts[n] for n in ("Tcp:ActiveOpens", "Ip:OutNoRoutes", "Udp:OutDatagrams")])


def inside_the_namespace(commands):
    """Prints each command's attempts, after those of one connection and one datagram of our own."""
    bring_up = 0x8914, struct.pack("16sH14x", b"lo", 0x1)
    with socket.socket() as stream, socket.socket(type=socket.SOCK_DGRAM) as datagram:
        with suppress(OSError):  # Even loopback has no route yet.
            datagram.sendto(b"", ("127.0.0.1", 9))
        fcntl.ioctl(stream, *bring_up)
        stream.connect_ex(("127.0.0.1", 9))
        datagram.sendto(b"", ("127.0.0.1", 9))
    seen = [attempts()]
    for command in commands:
        subprocess.run([*SEADET, *command.split()], check=True, stdout=sys.stderr)
        seen.append(attempts())
    print(json.dumps(np.diff(seen, axis=0, prepend=0).tolist()))


def sealed(folder, *commands):
    if subprocess.run("unshare -rn true", shell=True, capture_output=True).returncode:
        pytest.skip("this user cannot make a network namespace")
    inside = ["unshare", "-rn", sys.executable, __file__, *commands]
    done = subprocess.run(inside, cwd=folder, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    own, *theirs = json.loads(done.stdout)
    assert own == [1, 1, 1], "the counters must see an attempt"
    return dict(zip(commands, theirs, strict=True))


def test_offline_commands_send_nothing_at_all(tmp_path, data_yaml):
    from making import echoes

    np.save(tmp_path / "sea.npy", echoes(1.1, 2))
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((90, 160, 3), np.uint8))
    commands = [
        "simulate buoy_500m --duration 1.2 -o trial",
        "convert sea.npy a.png -o bag",
        "replay bag -o replayed",
        "radar detect sea.npy -o radar.csv",
        "camera evaluate data.yaml --rename drum=buoy -o scores",
    ]
    if importlib.util.find_spec("torch"):
        commands.append("camera train data.yaml --no-pretrained --crops 16 --epochs 1 -o m.onnx")
    assert sealed(tmp_path, *commands) == {command: [0, 0, 0] for command in commands}


def test_nodes_talk_only_to_each_other(tmp_path):
    pytest.importorskip("rclpy")
    from seadet_ros.ros.nodes.building import message_class

    message_class("marine_sensor_msgs/RadarSector")
    for connections, unroutable, datagrams in sealed(
        tmp_path,
        "run --sim buoy_500m --duration 1.2",
        "run --radar scan --set nmea_output=udp://127.0.0.1:10111 --duration 8",
    ).values():
        assert (connections, unroutable) == (0, 0)
        assert datagrams, "DDS's own, on loopback"


if __name__ == "__main__":
    inside_the_namespace(sys.argv[1:])
