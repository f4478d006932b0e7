"""`python -m benchmarks.alerts FIRST_SEED SEEDS`: collision alerts in simulated traffic with turns.

Radar's plots are drawn straight from the truth, with a scanning radar's errors, misses and false alarms.
There is no AIS. In each passage own ship turns once, two vessels turn onto a collision course, and eight
others pass.
"""

import sys
from collections import Counter

import numpy as np

from seadet_ros.cueing.stage import Cueing, CueingSettings
from seadet_ros.navigation.transforms import SECOND_NS, Pose, Transform
from seadet_ros.tracking.alerts import COLLISION
from seadet_ros.tracking.encounters import closest_approach
from seadet_ros.tracking.measurements import Measurement, Measurements

STEP_S, STEPS, TURN_STEPS = 0.5, 1200, 5
RANGE_M, PD, FALSE_PLOTS = 5000, 0.85, 2
ALONG_M, ACROSS_RAD = 10.0, np.radians(0.7)
COLLIDING, PASSING, AHEAD_S = 2, 8, 60
TIMES_S = STEP_S * np.arange(STEPS)


def route(rng, turn_s):
    """Places and velocities, as complex numbers, of a vessel that turns once at 3 to 6 degrees a second."""
    turn_rad, rate_rps = np.radians([rng.choice([-1, 1]) * rng.uniform(20, 90), rng.uniform(3, 6)])
    turned = np.clip((TIMES_S - turn_s) * rate_rps / abs(turn_rad), 0, 1) * turn_rad
    velocities = rng.uniform(2, 10) * np.exp(1j * (rng.uniform(0, 2 * np.pi) + turned))
    return velocities.cumsum() * STEP_S, velocities


def traffic(rng):
    """Own ship first. Those that collide have ended their turn at least 90 s before."""
    routes, meetings = [route(rng, rng.uniform(30, 150))], []
    for index in range(COLLIDING + PASSING):
        step, collides = rng.integers(600, STEPS - 20), index < COLLIDING
        places, velocities = route(
            rng, TIMES_S[step] - rng.uniform(120, 250) if collides else rng.uniform(0, 600)
        )
        miss_m = (rng.uniform(0, 15) if collides else rng.uniform(300, 2500)) * np.exp(
            2j * np.pi * rng.random()
        )
        routes.append((places - places[step] + routes[0][0][step] + miss_m, velocities))
        meetings += [step] * collides
    return *map(np.array, zip(*routes, strict=True)), meetings


def plots(rng, offsets):
    seen = offsets[
        (np.abs(offsets) < RANGE_M) & (np.abs(offsets) > 20) & (rng.random(len(offsets)) < PD)
    ]
    seen = (np.abs(seen) + rng.normal(0, ALONG_M, len(seen))) * np.exp(
        1j * rng.normal(np.angle(seen), ACROSS_RAD)
    )
    false = (
        RANGE_M
        * rng.random(count := rng.poisson(FALSE_PLOTS))
        * np.exp(2j * np.pi * rng.random(count))
    )
    return [
        Measurement.polar(
            np.array([at.real, at.imag]), ALONG_M, max(abs(at) * ACROSS_RAD, 5), margin
        )
        for places, margin in ((seen, 4.0), (false, 0.5))
        for at in places
    ]


def passage(seed):
    """An alert is false if the true CPA was over twice the limit, all the half minute about its start."""
    rng, cueing = np.random.default_rng(seed), Cueing(CueingSettings())
    (places, velocities, meetings), cueing.enabled = traffic(rng), False
    relative = [
        np.stack([each.real, each.imag], -1)[1:] - np.stack([each.real, each.imag], -1)[0]
        for each in (places, velocities)
    ]
    cpas_m, tcpas_s = closest_approach(*relative)
    least_m = np.where(tcpas_s > 0, cpas_m, np.linalg.norm(relative[0], axis=-1))
    dangerous = least_m < 2 * cueing.settings.alerts.alert_cpa_m
    in_force, counts, known = np.zeros(cpas_m.shape, bool), Counter(), set()
    for step in range(STEPS):
        now_ns, own, yaw_rad = (
            round((1 + TIMES_S[step]) * SECOND_NS),
            places[0, step],
            np.angle(velocities[0, step]),
        )
        cueing.process(
            Transform(
                now_ns, "odom", "base_link", Pose.from_euler((own.real, own.imag, 0), yaw=yaw_rad)
            ),
            now_ns,
        )
        if step % TURN_STEPS == 0:
            offsets = (places[1:, step] - own) * np.exp(-1j * yaw_rad)
            cueing.process(Measurements(now_ns, "base_link", plots(rng, offsets)), now_ns)
        situation = cueing.decide(now_ns).situation
        found, alerts = situation.found, situation.alerts
        tracks = {t.id: (complex(*t.position[:2]), complex(*t.velocity_mps)) for t in found.tracks}
        for alert in (
            each for each in alerts.alerts if each.kind == COLLISION and each.track_id in tracks
        ):
            place, velocity = tracks[alert.track_id]  # Two vessels may pass each other closely.
            vessel = (
                np.abs(places[1:, step] - place) + 20 * np.abs(velocities[1:, step] - velocity)
            ).argmin()
            in_force[vessel, step] = True
            if not in_force[vessel, step - 1]:
                counts["again" if vessel in known else "begun"] += 1
                counts["false"] += not dangerous[vessel, max(step - 30, 0) : step + 30].any()
                known.add(vessel)
    for vessel, step in enumerate(meetings):
        counts["collisions"] += 1
        counts["in_time"] += bool(in_force[vessel, step - round(AHEAD_S / STEP_S)])
    return counts + Counter(hours=STEPS * STEP_S / 3600)


def main(first_seed, seeds):
    counts = sum((passage(int(first_seed) + each) for each in range(int(seeds))), Counter())
    print(
        "In {hours:.1f} h, {in_time} of {collisions} collisions had an alert in force a minute before. "
        "{begun} vessels were alerted, {again} of them again, and {false} alerts were false.".format_map(
            counts
        )
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
