"""`python -m benchmarks.two_hosts`: the radar nodes on one host and the rest on another.

The hosts are two new network namespaces, joined only to each other. The link is cut for longer than
DDS remembers a peer, and then restored. It needs `unshare`, `nsenter` and `ip`.
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import print_table
from benchmarks.live import Live
from seadet_ros.pipeline import RADARS
from seadet_ros.ros.messages.topics import TOPICS
from seadet_ros.ros.system import plan
from seadet_ros.settings.parameters import Parameters

CUT_S = 30
SCENARIO = {
    "duration_s": 600,
    "sea_state": 5,
    "boat": {"speed_kn": 0},
    "radar": {"cells": 24, "first_range_m": 250},
    "pod": {"width_px": 640, "height_px": 360, "frames_per_s": 4},
    "targets": [{"kind": "vessel", "size_m": 12, "range_m": 300, "echo_db": 12}],
}


def shell(commands, *prefix):
    subprocess.run([*prefix, "sh", "-ec", commands], check=True)


def second_host():
    """With shared memory of its own, so that nothing reaches it but by the link."""
    script = "mount -t tmpfs tmpfs /dev/shm; echo; read ended"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    host = subprocess.Popen(["unshare", "-nm", "sh", "-ec", script], **pipes)
    host.stdout.readline()
    there = ["nsenter", f"--target={host.pid}", "--net", "--mount", f"--wd={Path.cwd()}"]
    shell(f"ip link add cable type veth peer name cable netns {host.pid}")
    for number, prefix in enumerate(([], there), 1):
        address = f"ip address add 192.168.77.{number}/24 dev cable"
        shell(f"{address}; ip link set cable up; ip link set lo up", *prefix)
    return host, there


def watch(bench, there):
    from seadet_ros.ros.nodes.building import message_class

    named, sizes = [], Counter()
    bench.node.listen(
        lambda tracks: named.append(
            any(each.results[0].hypothesis.class_id == "vessel" for each in tracks.detections)
        ),
        "tracks",
    )
    bench.node.listen(lambda _: sizes.update(["plots"]), "radar/detections")

    def seconds_until(done):
        began = time.monotonic()
        bench.spin(began + 90, done)
        if not done():
            sys.exit("it never happened")
        return time.monotonic() - began

    print(f"Named after {seconds_until(lambda: any(named)):.0f} s")
    shell("ip link set cable down", *there)
    bench.spin(time.monotonic() + 1)
    sizes.clear()
    bench.spin(time.monotonic() + CUT_S - 1)
    age_s = bench.facts["cueing"]["radar/detections age s"]
    print(
        f"Cut for {CUT_S} s: {sizes['plots']} radar messages, and cueing gives their age as {age_s} s"
    )
    shell("ip link set cable up", *there)
    print(f"Radar is heard {seconds_until(lambda: sizes['plots']):.1f} s after the link is back")
    named.clear()
    print(f"A named track follows in {seconds_until(lambda: any(named)):.1f} s")

    for name, topic in TOPICS.items():
        bench.node.create_subscription(
            message_class(topic.type),
            name,
            lambda data, name=name: sizes.update({name: len(data)}),
            50,
            raw=True,
        )
    bench.spin(time.monotonic() + 2)
    sizes.clear()
    bench.spin(time.monotonic() + 10)
    print_table(
        "Topics", ("Topic", "kB/s"), [(k, f"{v / 1e4:.2f}") for k, v in sizes.most_common()]
    )


def on_the_first_host(folder):
    if Path("/proc/net/route").read_text().count("\n") > 1:
        sys.exit(
            "this changes the network, so it runs only in a namespace of its own: give no argument"
        )
    host, there = second_host()
    Path(folder, "sea.yaml").write_text(json.dumps(SCENARIO))
    system = plan(Parameters(), sim=f"{folder}/sea.yaml", localhost_only=False, isolate=False)
    os.environ.update(system.environment, ROS_AUTOMATIC_DISCOVERY_RANGE="SUBNET")
    from seadet_ros.ros.nodes.base import BaseNode, running
    from seadet_ros.ros.nodes.supervisor import ros_arguments

    processes = {
        name: subprocess.Popen(
            [
                *(there if name in RADARS["iq"] else []),
                *(sys.executable, "-m", "seadet_ros.ros.nodes.main", name),
                *ros_arguments(parameters, system.remappings),
            ]
        )
        for name, parameters in system.nodes.items()
    }
    try:
        with running(lambda: BaseNode("bench")) as (node, executor):
            watch(Live(node, executor, processes), there)
    finally:
        for process in (*processes.values(), host):
            process.terminate()
            process.wait()


if __name__ == "__main__":
    if sys.argv[1:]:
        on_the_first_host(sys.argv[1])
    else:
        with TemporaryDirectory() as scratch:
            inside = ["unshare", "-rn", sys.executable, "-m", "benchmarks.two_hosts", scratch]
            sys.exit(subprocess.run(inside).returncode)
