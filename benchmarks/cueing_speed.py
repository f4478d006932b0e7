"""The tracker beside Stone Soup's, on simulated scans; and the node's delay from plot to command."""

import time

import numpy as np

from benchmarks import tracking
from benchmarks.common import print_table
from benchmarks.live import live
from seadet_ros.frames import Pose, Transform
from seadet_ros.radar.plots import Plot, Plots


def scan_ms(tracker, targets, strictness, count):
    """The median scan, once every target has its track."""
    rng = np.random.default_rng(0)
    places, velocities = rng.uniform(-4000, 4000, (targets, 2)), rng.normal(0, 3, (targets, 2))
    scans = [
        (2 * n, places + 2 * n * velocities + rng.normal(0, 5, places.shape), None)
        for n in range(count)
    ]
    ends = [time.perf_counter() for _ in tracker(scans, 5, 0.3, 10, strictness)]
    return 1e3 * np.median(np.diff(ends[3:]))


def command_delays_ms(targets):
    """Ticks are slowed to one a second, so that they answer no detection by chance."""
    places = 900 * np.exp(np.linspace(0, 1.5 + 6j, targets))
    plots = [Plot(np.array([place.real, place.imag]), 9 * np.eye(2), 5.0) for place in places]
    heard_at, delays_s = [], []
    with live("cueing", command_rate_hz=1) as bench:
        node = bench.node
        node.advertise("radar/detections", "/tf")
        node.listen(lambda _: heard_at.append(time.monotonic()), "pod/command")
        for step in range(280):
            for parent, child in (("odom", "base_link"), ("base_link", "pod_link")):
                node.send(Transform(node.now_ns(), parent, child, Pose()))
            bench.spin(time.monotonic() + 0.04)
            node.send(Plots(node.now_ns(), "base_link", plots))
            sent_at, before = time.monotonic(), len(heard_at)
            if step > 160:
                bench.spin(sent_at + 1, lambda before=before: len(heard_at) > before)
                delays_s.append(heard_at[before] - sent_at)
    return 1e3 * np.array(delays_s)


def main():
    rows = []
    for targets in (5, 50, 500):
        ours = scan_ms(tracking.ours, targets, 12, 30)
        theirs = scan_ms(tracking.stone_soup, targets, 3, 8) if targets < 500 else np.nan
        rows.append((targets, f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}"))
    print_table("Tracker", ("Tracks", "Ours, ms a scan", "Stone Soup", "Times faster"), rows)
    print()
    for targets in (1, 20):
        median, p95 = np.percentile(command_delays_ms(targets), [50, 95])
        print(
            f"Plots to a pod command over DDS, {targets} tracks: {median:.1f} ms, {p95:.1f} ms at p95"
        )


if __name__ == "__main__":
    main()
