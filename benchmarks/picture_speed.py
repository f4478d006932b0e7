"""The live nodes with 2,000 AIS vessels; and with the pod at 20 frames/s beside two 720p cameras at 5."""

import socket
import time
from collections import defaultdict
from dataclasses import replace
from itertools import islice

import numpy as np
import pyais

from benchmarks.live import live
from seadet_ros.camera.boxes import Image
from seadet_ros.ros.messages.topics import RAW_IMAGES, TOPICS, routed
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.world import STEPS_PER_S, World

VESSELS, EVERY_S, PORT = 2000, 10, 10_190
LIVE_S, SETTLING_S = 25, 10
OWN_SHIP = b"$GPRMC,,A,5000.000,N,00430.000,W,0,0,,,\r\n$HEHDT,0.0,T\r\n"


def ais(count):
    """The share of a core that the bridge and cueing take, while `tracks` and `alerts` are heard."""
    rng, lists = np.random.default_rng(0), []
    places = rng.uniform((49.8, -4.8, -8, 0), (50.2, -4.2, 8, 360), (count, 4)).tolist()
    fields = (
        {"lat": lat, "lon": lon, "speed": max(kn, 0), "course": deg} for lat, lon, kn, deg in places
    )
    lines = [
        pyais.encode_dict({"type": 1, "mmsi": 1 + n, **each}, sentence_type="VDM")[0]
        for n, each in enumerate(fields)
    ]
    with (
        live("nmea_bridge", "cueing", radar="nmea", nmea_input=f"udp://:{PORT}") as bench,
        socket.socket(type=socket.SOCK_DGRAM) as receiver,
    ):
        bench.node.listen(lists.append, "tracks", "alerts")
        bench.wait_until_up()
        began = time.monotonic()
        for step in range(10 * LIVE_S):
            bench.spin(began + step / 10)
            if step == 10 * SETTLING_S:
                before_s = bench.cpu_s()
            due = "\r\n".join(lines[step % (10 * EVERY_S) :: 10 * EVERY_S]).encode()
            receiver.sendto(OWN_SHIP * (step % 10 == 0) + due, ("127.0.0.1", PORT))
        facts = bench.facts["cueing"]
        held = int(facts["tracks"]) + int(facts["distant AIS tracks"])
        return held, (bench.cpu_s() - before_s).sum() / (LIVE_S - SETTLING_S)


def cameras():
    scenario = load_scenario("kayak")
    pod = replace(scenario.pod, width_px=1920, height_px=1080, frames_per_s=STEPS_PER_S)
    steps = islice(World(replace(scenario, pod=pod), 1), STEPS_PER_S)
    shots = [[each for each in readings if isinstance(each, Image)] for _, readings in steps]
    sent_at, delays_s = {}, defaultdict(list)
    with live(
        "camera_detector", camera_names=[camera.name for camera in scenario.cameras]
    ) as bench:
        node = bench.node
        node.advertise(*{routed(RAW_IMAGES, image) for image in shots[0]})
        node.listen(
            lambda found: delays_s[found.frame_id].append(
                time.monotonic() - sent_at[found.stamp_ns]
            ),
            "camera/detections",
        )
        bench.wait_until_up()
        began = time.monotonic()
        for step in range(LIVE_S * STEPS_PER_S):
            bench.spin(began + step / STEPS_PER_S)
            if step == SETTLING_S * STEPS_PER_S:
                before_s = bench.cpu_s()
                delays_s.clear()
            sent_at[now_ns := node.now_ns()] = time.monotonic()
            for image in shots[step % len(shots)]:
                topic = routed(RAW_IMAGES, image)
                node.publish(topic, *TOPICS[topic].messages(replace(image, stamp_ns=now_ns)))
        bench.spin(began + LIVE_S)
        seconds = LIVE_S - SETTLING_S
        rates = (
            f"{frame} {len(each) / seconds:.1f} frames/s and {1e3 * np.percentile(each, 95):.0f} ms at p95"
            for frame, each in sorted(delays_s.items())
        )
        cores = (bench.cpu_s() - before_s).sum() / seconds
        return f"Three cameras: {'; '.join(rates)}; {cores:.2f} cores and {bench.peaks_mb()[0]} MB."


def measure():
    for count in (0, VESSELS):
        yield "With {} AIS vessels, the bridge and cueing take {:.0%} of a core.".format(
            *ais(count)
        )
    yield cameras()
