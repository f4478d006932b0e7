"""All four nodes at once, on 256 range cells and 1080p at 20 frames/s; at rest; and a long replay.

The sensors' readings are simulated beforehand. Publishing them shares the cores with the nodes.
"""

import subprocess
import time
from dataclasses import replace
from itertools import islice
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import SEADET, bag_of, command_s, memory_mb, writing_s
from benchmarks.live import live
from seadet_ros.camera.boxes import Image
from seadet_ros.camera.lens import StampedLens
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Transform
from seadet_ros.radar.coherent.pulses import PulseBlock
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.ros.messages.common import time_fields
from seadet_ros.ros.messages.topics import POSE, PULSES, RAW_IMAGES
from seadet_ros.sim.scenario import Scenario
from seadet_ros.sim.world import STEPS_PER_S, World

NODES = ("clutter_encoder", "radar_classifier", "camera_detector", "cueing")
LIVE_S, SETTLING_S = 20, 8


def world(frames_per_s):
    """A level boat with a vessel ahead, so that a few frames can stand for all."""
    values = {
        "duration_s": LIVE_S,
        "boat": {"roll_deg": 0},
        "radar": {"cells": 256},
        "pod": {"frames_per_s": frames_per_s},
        "targets": [{"kind": "vessel", "size_m": 12, "range_m": 600, "echo_db": 12}],
    }
    return World(Scenario.from_mapping(values), 1934)


def whole_system(steps):
    shots = [
        [each for each in readings if isinstance(each, Image | StampedLens)]
        for _, readings in islice(world(STEPS_PER_S), 10)
    ]
    sent_at, delays_s, windows, commands = {}, [], [], []

    def hear(found):
        if found.stamp_ns >= EPOCH_NS + SETTLING_S * SECOND_NS:
            delays_s.append(time.monotonic() - sent_at[found.stamp_ns])

    with live(*NODES, use_sim_time=True) as bench:
        node = bench.node
        node.advertise("/clock", *POSE, "imu", "gps/fix", *PULSES, RAW_IMAGES)
        node.advertise("camera/camera_info", "pod/joint_states")
        node.listen(hear, "camera/detections")
        node.listen(windows.append, "radar/detections")
        node.listen(commands.append, "pod/command")
        bench.wait_until_up()
        began, before_s = time.monotonic(), bench.cpu_s()
        for step, (now_ns, readings) in enumerate(steps):
            bench.spin(began + step / STEPS_PER_S)
            node.publish("/clock", {"clock": time_fields(now_ns)})
            for reading in readings:
                node.send(reading)
            sent_at[now_ns] = time.monotonic()
            lens, frame = shots[step % len(shots)]
            node.send(lens._replace(stamp_ns=now_ns))
            node.send(replace(frame, stamp_ns=now_ns))
        took_s, used_s = time.monotonic() - began, bench.cpu_s() - before_s
        bench.spin(time.monotonic() + 1.2)
        return (
            f"The whole system, fed {len(steps) / took_s:.1f} frames/s: "
            f"{len(delays_s)} of {(LIVE_S - SETTLING_S) * STEPS_PER_S + 1} frames, "
            f"{1e3 * np.percentile(delays_s, 95):.0f} ms from frame to boxes at p95, "
            f"{len(windows)} of {2 * LIVE_S - 2} windows, "
            f"{bench.facts['clutter_encoder']['radar/iq dropped']} blocks of pulses lost, "
            f"{len(commands)} commands, {used_s.sum() / took_s:.2f} cores "
            f"({' + '.join(f'{each:.2f}' for each in used_s / took_s)}), {sum(bench.peaks_mb())} MB "
            f"({' + '.join(map(str, bench.peaks_mb()))})."
        )


def idle(*names, **settings):
    with live(*names, **settings) as bench:
        bench.wait_until_up()
        before_s = bench.cpu_s()
        bench.spin(time.monotonic() + 5)
        shares = (bench.cpu_s() - before_s) / 5
    return [f"`{name}` {share:.1%}" for name, share in zip(names, shares, strict=True)]


def repeated(steps, times):
    """The same readings, again and again, with no break in the pulses."""
    for turn in range(times):
        later_ns = turn * LIVE_S * SECOND_NS
        for now_ns, readings in steps[bool(turn) :]:
            for each in readings:
                if isinstance(each, PulseBlock):
                    beam = replace(each.beam, stamp_ns=each.beam.stamp_ns + later_ns)
                    yield now_ns + later_ns, replace(each, beam=beam)
                elif isinstance(each, Transform):
                    yield now_ns + later_ns, each._replace(stamp_ns=now_ns + later_ns)
                elif isinstance(each, Motion):
                    yield now_ns + later_ns, replace(each, stamp_ns=now_ns + later_ns)


def replay(readings):
    """The seconds and peak MB of `seadet replay`, on a bag of these times and readings."""
    with bag_of(readings) as bag, TemporaryDirectory() as folder:
        command, peak_mb, began = [*SEADET, "replay", bag, "-o", folder], 0, time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peak_mb = max(peak_mb, memory_mb(process.pid, "VmHWM"))
                time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return time.perf_counter() - began, peak_mb


def measure():
    steps = list(world(0))
    yield whole_system(steps)
    others = idle("scan_detector", radar="scan")
    others += idle("nmea_bridge", radar="nmea", nmea_input="udp://:10189")
    yield f"Idle, of a core: {', '.join(idle(*NODES) + others)}."
    yield f"`seadet --help` takes {min(command_s('--help') for _ in range(3)):.2f} s."
    start_up_s = writing_s("simulate", "buoy_500m", "--duration", 0.1, repeats=3)
    yield f"`seadet simulate` takes {start_up_s:.2f} s for a trial of 0.1 s, with both models."
    for times in (1, 10):
        took_s, peak_mb = replay(repeated(steps, times))
        yield (
            f"A radar-only bag of 256 cells and {times * LIVE_S} s replays at "
            f"{times * LIVE_S / took_s:.1f} times real time, in {peak_mb} MB."
        )
