"""The whole picture: AIS, alerts and the situation, and several cameras. None has a peer."""

import time
from collections import defaultdict
from dataclasses import replace
from itertools import groupby, islice

import numpy as np
import pyais

from benchmarks.common import Timing, replay_s, split_at
from benchmarks.live import live
from seadet_ros.camera.boxes import Image
from seadet_ros.cueing.situation import Situation
from seadet_ros.navigation.geodesy import Fix
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Pose
from seadet_ros.nmea.ais import AisSentences
from seadet_ros.pipeline import STAGES
from seadet_ros.recordings.mounting import BASE_FRAME, EPOCH_NS, FIXED_FRAME, default_mounting
from seadet_ros.ros.messages.topics import AIS, PLOTS, RAW_IMAGES, TOPICS, routed
from seadet_ros.settings.parameters import Parameters
from seadet_ros.sim.scenario import load_scenario
from seadet_ros.sim.world import STEP_NS, STEPS_PER_S, World
from seadet_ros.tracking.measurements import Measurement, Measurements
from seadet_ros.trials.offline import Pipeline

SEED, ORIGIN_DEG = 1933, (50.0, -4.5)
AIS_EVERY_S, SCAN_EVERY_S = 10, 2
SETTLING_S, LIVE_S, WHOLE_S = 12, 10, 42
SENSORS = ("odom", "gps/fix", "/tf_static", AIS, PLOTS)
FRAMES = {3: 50, 30: 12}
"""Of each camera, by the number of cameras."""


def at_anchor(traffic):
    """Times and readings: own ship's, and those that `traffic` gives for each step."""
    timed = [(EPOCH_NS, link) for link in default_mounting()]
    for step in range(WHOLE_S * STEPS_PER_S):
        now_ns = EPOCH_NS + step * STEP_NS
        readings = [Motion(now_ns, FIXED_FRAME, BASE_FRAME, Pose(), np.zeros(3), np.zeros(3))]
        readings += [Fix(now_ns, BASE_FRAME, *ORIGIN_DEG)] * (step % 4 == 0)
        timed += [(now_ns, each) for each in (*readings, *traffic(step, now_ns))]
    return timed


def ais_traffic(count):
    """Within about 20 km, and half of them moored."""
    rng = np.random.default_rng(SEED)
    vessels = rng.uniform((49.8, -4.8, -8, 0), (50.2, -4.2, 8, 360), (count, 4)).tolist()
    lines = [
        pyais.encode_dict(
            {"type": 1, "mmsi": mmsi, "lat": lat, "lon": lon, "speed": max(kn, 0), "course": deg},
            sentence_type="VDM",
        )[0]
        for mmsi, (lat, lon, kn, deg) in enumerate(vessels, 1)
    ]
    period = AIS_EVERY_S * STEPS_PER_S

    def traffic(step, _):
        due = lines[step % period // 4 :: period // 4]
        return [AisSentences(tuple(due))] if step % 4 == 0 else []

    return traffic


def radar_traffic(count):
    """Within about 4 km, and one in ten on a collision course."""
    rng = np.random.default_rng(SEED)
    places, velocities = rng.uniform(-4000, 4000, (count, 2)), rng.normal(0, 3, (count, 2))
    velocities[::10] = -places[::10] / 500

    def traffic(step, now_ns):
        if step % (SCAN_EVERY_S * STEPS_PER_S):
            return []
        seen = places + step / STEPS_PER_S * velocities + rng.normal(0, 5, places.shape)
        return [Measurements(now_ns, BASE_FRAME, [Measurement(p, 25 * np.eye(2), 5) for p in seen])]

    return traffic


def cueing_python_ms(timed):
    pipeline = Pipeline(Parameters(), SENSORS)
    for part in split_at(timed, EPOCH_NS + SETTLING_S * SECOND_NS):
        before_s = time.process_time()
        steps = ((now_ns, [each for _, each in at]) for now_ns, at in groupby(part, lambda t: t[0]))
        for _, value, _ in pipeline.run(steps):
            if isinstance(value, Situation):
                TOPICS["situation"].write(value)
    return 1e3 * (time.process_time() - before_s) / (WHOLE_S - SETTLING_S)


def cueing_node_ms(timed, count):
    """Of the processor, while `tracks`, `alerts` and `situation` are heard."""
    settling, rest = split_at(timed, EPOCH_NS + SETTLING_S * SECOND_NS)
    with live("cueing", use_sim_time=True) as bench:
        bench.node.advertise("/clock", *SENSORS)
        bench.node.listen(lambda _: None, "tracks", "alerts", "situation")
        bench.wait_until_up()
        bench.play(settling, rate=3)
        before_s = bench.cpu_s()
        bench.play(split_at(rest, rest[0][0] + LIVE_S * SECOND_NS)[0])
        used_s = (bench.cpu_s() - before_s).sum()
        bench.expect("cueing", 0.9 * count, "tracks", "distant AIS tracks")
    return 1e3 * used_s / LIVE_S


def awareness(feature, what, traffic, counts):
    for count in counts:
        timed, size = at_anchor(traffic(count)), f"{count} {what}"
        yield Timing(feature, "Python", size, cueing_python_ms(timed))
        yield Timing(feature, "node", size, cueing_node_ms(timed, count))
        start_up_s = replay_s(at_anchor(traffic(counts[0]))[:5], 3)
        yield Timing.of_command(feature, size, WHOLE_S, replay_s(timed), start_up_s)


def camera_shots():
    """For each step of a second: the pod's 1080p frame, and those of two 720p cameras at 5 Hz."""
    scenario = load_scenario("kayak")
    pod = replace(scenario.pod, width_px=1920, height_px=1080, frames_per_s=STEPS_PER_S)
    steps = islice(World(replace(scenario, pod=pod), SEED), STEPS_PER_S)
    return [[each for each in readings if isinstance(each, Image)] for _, readings in steps]


def publish(node, image):
    node.publish(topic := routed(RAW_IMAGES, image), *TOPICS[topic].messages(image))


def cameras_python_ms(images):
    wiring = STAGES["camera_detector"]
    stage = wiring.load(wiring.settings())
    stage.warm_up()
    began = time.perf_counter()
    for image in images:
        list(stage.process(image, image.stamp_ns))
    return 1e3 * (time.perf_counter() - began) / len(images)


def cameras_node_ms(images, names):
    """Each frame is sent once the one before has its boxes."""
    heard = []
    with live("camera_detector", camera_names=names) as bench:
        bench.node.advertise(*{routed(RAW_IMAGES, image) for image in images})
        bench.node.listen(heard.append, "camera/detections")
        bench.wait_until_up()
        began = time.monotonic()
        for count, image in enumerate(images, 1):
            publish(bench.node, image)
            bench.spin(began + 120, lambda count=count: len(heard) >= count)
        if len(heard) < len(images):
            raise TimeoutError(f"only {len(heard)} of {len(images)} frames were answered")
        return 1e3 * (time.monotonic() - began) / len(images)


def several_cameras(shots):
    """Each shows one fixed camera's second, forwards and backwards."""
    feature, second = "Several cameras, a frame", [each[0] for each in shots if len(each) > 1]
    swaying = second + second[-2:0:-1]
    for cameras, frames in FRAMES.items():
        names, size = [f"c{n}" for n in range(cameras)], f"{cameras} of 720p"
        images = [
            Image(
                EPOCH_NS + n * SECOND_NS // 5, f"cameras/{name}", swaying[n % len(swaying)].pixels
            )
            for n in range(frames)
            for name in names
        ]
        yield Timing(feature, "Python", size, cameras_python_ms(images))
        yield Timing(feature, "node", size, cameras_node_ms(images, names))
        timed = [(image.stamp_ns, image) for image in images]
        yield Timing.of_command(feature, size, len(images), replay_s(timed), replay_s(timed[:1]))


def cameras_in_real_time(shots):
    sent_at, delays_s = {}, defaultdict(list)

    def hear(found):
        delays_s[found.frame_id].append(time.monotonic() - sent_at[found.stamp_ns])

    names = [camera.name for camera in load_scenario("kayak").cameras]
    with live("camera_detector", camera_names=names) as bench:
        bench.node.advertise(*{routed(RAW_IMAGES, image) for image in shots[0]})
        bench.node.listen(hear, "camera/detections")
        bench.wait_until_up()
        for _ in ("to settle", "to measure"):
            began, before_s = time.monotonic(), bench.cpu_s()
            delays_s.clear()
            for step in range(LIVE_S * STEPS_PER_S):
                sent_at[now_ns := bench.node.now_ns()] = time.monotonic()
                for image in shots[step % len(shots)]:
                    publish(bench.node, replace(image, stamp_ns=now_ns))
                bench.spin(began + (step + 1) / STEPS_PER_S)
        took_s = time.monotonic() - began
        rates = (
            f"{frame} {len(each) / took_s:.1f} frames/s and {1e3 * np.percentile(each, 95):.0f} ms at p95"
            for frame, each in sorted(delays_s.items())
        )
        cores = (bench.cpu_s() - before_s).sum() / took_s
        return f"Three cameras: {'; '.join(rates)}; {cores:.2f} cores and {bench.peaks_mb()[0]} MB."


def measure():
    yield from awareness("AIS, a second", "vessels", ais_traffic, (200, 2000))
    yield from awareness("Alerts and situation, a second", "tracks", radar_traffic, (50, 500))
    yield from several_cameras(shots := camera_shots())
    yield cameras_in_real_time(shots)
