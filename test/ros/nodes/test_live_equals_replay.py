"""One bag through the real nodes, with every output subscribed, and through replay."""

import json
import subprocess
import sys

import numpy as np
import pytest
from making import SECOND, START, rows, seen_from_the_turning_boat, write_log, write_spokes

from seadet_ros.pipeline import STAGES
from seadet_ros.ros.messages.topics import TOPICS
from seadet_ros.ros.nodes.building import message_class
from seadet_ros.ros.nodes.listening import quality_of

SHIP = "targets: [{kind: vessel, size_m: 12, range_m: 300, bearing_deg: 10, echo_db: 15}]\n"


def simulated(text):
    def make(folder, seadet):
        (folder / "a.yaml").write_text(SHIP + text)
        assert seadet("simulate", folder / "a.yaml", "-o", folder)[0] == 0

    return make


def scanning(folder, seadet):
    spokes = write_spokes(folder / "a.npz", 24, seen_from_the_turning_boat, START / SECOND)
    seadet("convert", spokes, write_log(folder / "a.nmea", 25), "-o", folder / "bag")


def arpa(folder, seadet):
    lines = write_log(folder / "a.nmea", 16).read_text().split("\n")
    for second in range(16, 0, -1):
        ((bearing_deg, range_m),) = seen_from_the_turning_boat(second)
        lines.insert(
            2 * second + 2, f"$RATTM,7,{range_m / 1000:.4f},{bearing_deg:.1f},R,0,0,T,,,K,,T,"
        )
    (folder / "a.nmea").write_text("\n".join(lines))
    seadet("convert", folder / "a.nmea", "-o", folder / "bag")


CASES = {
    "coherent": (
        simulated("duration_s: 12\npod: {frames_per_s: 0}\nradar: {bearing_deg: 10, cells: 16}"),
        ("clutter_encoder", "radar_classifier"),
        2,
    ),
    "scanning": (scanning, ("scan_detector",), 3),
    "arpa": (arpa, (), 3),
    "camera": (
        simulated(
            "duration_s: 10\nboat: {speed_kn: 0}\nradar: {bearing_deg: 10, cells: 16}\n"
            "pod: {width_px: 640, height_px: 360, frames_per_s: 2, widest_deg: 30}"
        ),
        ("camera_detector",),
        1,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_nodes_give_what_replay_gives(tmp_path, seadet, replay_probe, case):
    make, detectors, rate = CASES[case]
    make(tmp_path, seadet)
    live, replayed = tmp_path / "live", tmp_path / "replayed"
    # The cue's timing decides which weak boxes are given, so none weaker than usual are asked for.
    options = ("--set", "cued_confidence=1")
    assert seadet("replay", tmp_path / "bag", *options, "-o", replayed)[0] == 0

    outputs, heard = (
        {name for stage in (*detectors, "cueing") for name in STAGES[stage].outputs},
        set(),
    )
    for name in outputs:
        kind, hear = message_class(TOPICS[name].type), lambda _, name=name: heard.add(name)
        replay_probe.node.create_subscription(kind, name, hear, quality_of(name), raw=True)
    command = ["run", "--bag", tmp_path / "bag", "--rate", rate, *options, "-o", live]
    with subprocess.Popen([sys.executable, "-m", "seadet_ros", *map(str, command)]) as run:
        replay_probe.until(lambda: run.poll() is not None, seconds=150)
    assert run.returncode == 0
    unheard = (
        outputs - heard - {"radar/swing", "tracks/distant"}
    )  # There is no land here, and no AIS.
    assert unheard <= (set() if case == "camera" else {"tracks/boxes"})

    summaries = [json.loads((each / "summary.json").read_text()) for each in (live, replayed)]
    assert [each["skipped"] for each in summaries] == [{}, {}]
    assert rows(live / "radar_detections.csv") == rows(replayed / "radar_detections.csv")
    ours, theirs = (rows(each / "camera_detections.csv") for each in (live, replayed))
    if summaries[0]["camera_frames"] == summaries[1]["camera_frames"]:
        assert ours == theirs
    else:  # A busy machine drops frames, and a box's score depends on the frames before it.
        ours, theirs = ({(r["image"], r["x1"], r["y2"]) for r in t} for t in (ours, theirs))
        assert len(ours & theirs) >= len(ours) / 2
    assert case == "arpa" or rows(
        live / f"{'camera' if case == 'camera' else 'radar'}_detections.csv"
    )

    ours, theirs = (rows(each / "tracks.csv") for each in (live, replayed))
    assert (
        {row["id"] for row in ours}
        == {row["id"] for row in theirs}
        == {"7" if case == "arpa" else "1"}
    )
    assert ours[-1]["class"] == theirs[-1]["class"] == ("vessel" if case == "camera" else "unknown")
    ours, theirs = (
        np.array([[r[k] for k in ("stamp_s", "x_m", "y_m")] for r in t], float)
        for t in (ours, theirs)
    )
    assert ours[[0, -1], 0] == pytest.approx(theirs[[0, -1], 0], abs=1.5)
    between = np.transpose([np.interp(ours[:, 0], theirs[:, 0], axis) for axis in theirs.T[1:]])
    assert np.median(np.hypot(*(ours[:, 1:] - between).T)) < 1
