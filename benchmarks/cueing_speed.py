"""The tracker beside Stone Soup's, on simulated scans; and the node's delay from plot to command."""

import time

import numpy as np

from benchmarks import tracking
from benchmarks.common import Timing, replay
from benchmarks.live import live
from seadet_ros.navigation.transforms import SECOND_NS, Pose, Transform
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.ros.messages.cdr import serialise
from seadet_ros.ros.messages.common import time_fields
from seadet_ros.ros.messages.topics import PLOTS, TOPICS
from seadet_ros.tracking.measurements import Measurement, Measurements

LINKS = [
    Transform(EPOCH_NS, parent, child, Pose(), static=True)
    for parent, child in (("odom", "base_link"), ("base_link", "pod_link"))
]


FEATURE = "Cueing, a scan"


def scans_of(targets, count):
    """Every 2 s, the targets' places with 5 m of noise."""
    rng = np.random.default_rng(0)
    places, velocities = rng.uniform(-4000, 4000, (targets, 2)), rng.normal(0, 3, (targets, 2))
    return [
        tracking.Sweep(2 * n, places + 2 * n * velocities + rng.normal(0, 5, places.shape))
        for n in range(count)
    ]


def plots_at(stamp_ns, places):
    return Measurements(
        stamp_ns, "base_link", [Measurement(place, 25 * np.eye(2), 5.0) for place in places]
    )


def python_ms(tracker, scans, strictness):
    """The median scan, once every target has its track."""
    ends = [time.perf_counter() for _ in tracker(scans, 5, 0.3, 10, strictness)]
    return 1e3 * np.median(np.diff(ends[len(ends) // 2 :]))


def command_ms(scans):
    stamped = [(EPOCH_NS + time_s * SECOND_NS, places) for time_s, places, *_ in scans]
    readings = [(stamp_ns, plots_at(stamp_ns, places)) for stamp_ns, places in stamped]
    return 1e3 * replay([(EPOCH_NS, link) for link in LINKS] + readings)[0] / len(scans)


def node_delays_ms(scans):
    """From publishing a scan to hearing the pod's command. Time stands still meanwhile."""
    heard_at, delays_s = [], []
    with live("cueing", use_sim_time=True, command_rate_hz=1) as bench:
        node = bench.node
        node.advertise("/clock", "/tf_static", "radar/detections")
        node.listen(lambda _: heard_at.append(time.monotonic()), "pod/command")
        bench.wait_until_up()
        for link in LINKS:
            node.send(link)
        for time_s, places, *_ in scans:
            now_ns = EPOCH_NS + time_s * SECOND_NS
            node.publish("/clock", {"clock": time_fields(now_ns)})
            message = serialise(TOPICS[PLOTS].type, *TOPICS[PLOTS].write(plots_at(now_ns, places)))
            bench.spin(time.monotonic() + 0.03 + 1e-4 * len(places))
            sent_at, before = time.monotonic(), len(heard_at)
            node.outlets[PLOTS].publish(message)
            bench.spin(sent_at + 0.5, lambda before=before: len(heard_at) > before)
            delays_s += [at - sent_at for at in heard_at[before : before + 1] if time_s > 20]
    return 1e3 * np.array(delays_s)


def measure():
    for targets in (5, 50, 500):
        scans, size = scans_of(targets, 60), f"{targets} tracks"
        # Stone Soup's time grows with the square of the tracks: at 500, minutes a scan.
        peer_ms = python_ms(tracking.stone_soup, scans[:8], 3) if targets < 500 else None
        delays_ms = node_delays_ms(scans)
        yield Timing(FEATURE, "Python", size, python_ms(tracking.ours, scans, 12), peer_ms)
        yield Timing(FEATURE, "command", size, command_ms(scans), peer_ms)
        yield Timing(FEATURE, "node", size, np.median(delays_ms), peer_ms)
        yield f"With {size}, plots become a command in {np.percentile(delays_ms, 95):.1f} ms at p95."
