"""`python -m benchmarks.solent_ais DATA`: radar with AIS on the Solent runs, at the default settings.

The scanning detector runs once. Cueing then runs on its plots as they are; with the antenna turned; with
each vessel's AIS cut half way; and on AIS alone.
"""

import sys
from collections import Counter, defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.ais_scores import HEADINGS, Tally
from benchmarks.common import command_s, print_table
from benchmarks.marks import KNOT_MPS
from benchmarks.solent import COLUMNS, REPORTING, TUNING, read_table
from seadet_ros.navigation.own_ship import OwnShipInput
from seadet_ros.navigation.transforms import Pose, Transform
from seadet_ros.nmea.ais import AisSentences, decode
from seadet_ros.recordings.bags import open_bag
from seadet_ros.settings.parameters import Parameters
from seadet_ros.tracking.alerts import COLLISION, Alerts
from seadet_ros.tracking.measurements import Coverage, Measurements, Swing
from seadet_ros.tracking.reports import Tracks
from seadet_ros.trials.offline import Pipeline

PLANTED_DEG, NEAR_M, AFTER_S = 4.0, 5000, 60
RADAR = Measurements | Coverage | Swing
FIELDS = [(name, float) for name in (*COLUMNS, "mmsi", "on_radar")]


def inputs_of(run):
    with TemporaryDirectory() as folder:
        command_s("convert", run / "spokes.npz", run / "own_and_ais.nmea", "-o", f"{folder}/bag")
        with open_bag(Path(folder, "bag")) as bag:
            pipeline = Pipeline(Parameters(), bag.topics)
            del pipeline.stages["cueing"]
            values = pipeline.run(bag.steps(Counter(), lambda *_: None))
            return [
                (ns, v) for ns, v, _ in values if isinstance(v, RADAR | AisSentences | OwnShipInput)
            ]


def cue(inputs):
    """The tracks, the collision alerts as the MMSI or else the id of each, and the offset that was learnt."""
    pipeline, rows, alerted, mmsis = Pipeline(Parameters(), []), [], set(), {}
    pipeline.cueing.enabled = False
    for _, value, _ in pipeline.run((now_ns, [each]) for now_ns, each in inputs):
        if isinstance(value, Alerts):
            alerted |= {each.track_id for each in value.alerts if each.kind == COLLISION}
        elif type(value) is Tracks and value.boat:
            for track in value.tracks:
                polar = [
                    complex(*each[1::-1])
                    for each in (track.position - value.boat.position, track.velocity_mps)
                ]
                sizes, angles_deg = np.abs(polar), np.angle(polar, deg=True) % 360
                mmsis |= {track.id: track.ais.mmsi} if track.ais else {}
                mmsi = track.ais.mmsi if track.ais else np.nan
                figures = np.transpose([sizes, angles_deg]).ravel()
                rows.append(
                    (value.stamp_ns / 1e9, track.id, *figures, mmsi, "radar" in track.sources)
                )
    offset_deg = np.degrees(pipeline.cueing.fusion.traffic.offset.offset_rad)
    return np.array(rows, FIELDS), {mmsis.get(id_, -id_) for id_ in alerted}, offset_deg


def turned(value):
    if isinstance(value, Transform) and value.child == "radar_link":
        return value._replace(pose=value.pose @ Pose.from_euler(yaw=np.radians(PLANTED_DEG)))
    return value


def cut_half_way(inputs):
    """The inputs without the second half of each vessel's messages, and the time of each cut."""
    senders = [decode(list(v.lines)).mmsi if isinstance(v, AisSentences) else 0 for _, v in inputs]
    heard_ns = defaultdict(list)
    for (now_ns, _), mmsi in zip(inputs, senders, strict=True):
        heard_ns[mmsi].append(now_ns)
    cuts_ns = {mmsi: (ns[0] + ns[-1]) // 2 if mmsi else ns[-1] for mmsi, ns in heard_ns.items()}
    return [
        each for each, mmsi in zip(inputs, senders, strict=True) if each[0] <= cuts_ns[mmsi]
    ], cuts_ns


def carried_on(whole, cut, cuts_ns):
    """For each moving vessel that radar held at its cut, whether radar still has it in place a minute on."""
    for mmsi, cut_ns in cuts_ns.items():
        (before, after), (truth,) = (
            [
                rows[(rows["mmsi"] == mmsi) & (np.abs(rows["stamp_s"] - cut_ns / 1e9 - s) < 0.3)][
                    :1
                ]
                for s in times_s
            ]
            for rows, times_s in ((cut, (0, AFTER_S)), (whole, (AFTER_S,)))
        )
        if len(before) and len(truth) and before["on_radar"] and before["speed_mps"] > 3 * KNOT_MPS:
            there, here = (
                r["range_m"] * np.exp(1j * np.radians(r["bearing_deg"])) for r in (truth, after)
            )
            yield bool(
                len(after)
                and after["on_radar"]
                and after["id"] == before["id"]
                and abs(here - there) < 200
            )


def main(data):
    groups = {"Tuned on": TUNING, "Held out": REPORTING, "All three": TUNING + REPORTING}
    results = {}
    for name in TUNING + REPORTING:
        inputs = inputs_of(run := Path(data, "solent", name))
        tracks, alerted, offset_deg = cue(inputs)
        planted_deg = offset_deg - cue((ns, turned(value)) for ns, value in inputs)[2]
        _, implied, _ = cue(each for each in inputs if not isinstance(each[1], RADAR))
        cut, cuts_ns = cut_half_way(inputs)
        carried = list(carried_on(tracks, cue(cut)[0], cuts_ns))
        print(
            f"{name}: offset {offset_deg:.2f}, and {planted_deg:.2f} of {PLANTED_DEG} planted; "
            f"{sum(carried)} of {len(carried)} carried on; AIS alone alerts {len(implied)}, of which "
            f"{len(implied & alerted)} are alerted, with {sum(each > 0 for each in alerted - implied)} "
            f"more on AIS vessels and {sum(each < 0 for each in alerted)} on others."
        )
        results[name] = tracks, read_table(run / "truth.csv")
    columns = []
    for names in groups.values():
        tally, rows = Tally(), np.concatenate([results[name][0] for name in names])
        for name in names:
            tally.add(*results[name])
        moving = (
            (rows["mmsi"] > 0) & (rows["speed_mps"] > 3 * KNOT_MPS) & (rows["range_m"] < NEAR_M)
        )
        columns.append(
            [f"{each:.2f}" for each in (*tally.figures(), rows["on_radar"][moving].mean())]
        )
    rows = zip((*HEADINGS, "Moving vessels within 5 km, backed by radar"), *columns, strict=True)
    print_table("The Solent, with AIS", ("", *groups), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
