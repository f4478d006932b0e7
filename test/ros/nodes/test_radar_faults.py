"""What real radars send, over DDS to one pair of radar nodes."""

from itertools import count

import numpy as np
import pytest
from making import SECOND, START, block, blocks, echoes

from seadet_ros.inference.models import Model
from seadet_ros.radar.coherent.encoder import Tiles
from seadet_ros.ros.messages.common import stamp_of
from seadet_ros.ros.nodes.supervisor import ros_arguments, start_node

IQ = echoes(2.1, 4, [2])
STARTS_S = count(100, 100)


@pytest.fixture(scope="module")
def radar(lasting_probe):
    lasting_probe.listen("radar/points")
    lasting_probe.start("clutter_encoder", "radar_classifier")
    lasting_probe.advertise("radar/iq", "radar/beam")
    return lasting_probe


def play(radar, pulses):
    """The start and the detected cells of each window. One more window, far later, marks the end."""
    heard, end = radar.heard["radar/points"], block(IQ[:1024, :1], 90_000 + next(STARTS_S))
    heard.clear()
    for each in (*pulses, end):
        radar.send(each)
    radar.until(lambda: heard and stamp_of(heard[-1]) == end.beam.stamp_ns)
    return [
        ((found.stamp_ns - pulses[0].beam.stamp_ns) / SECOND, found.cells.tolist())
        for found in radar.read("radar/points")[:-1]
    ]


def test_every_pass_of_a_loop_gives_the_same_detections(radar):
    passes = [play(radar, blocks(IQ)) for _ in range(3)]
    assert passes == [[(0, [2]), (0.5, [2]), (1, [2])]] * 3


@pytest.mark.parametrize(
    "after",
    [
        block(IQ[900:], 0.903),
        block(IQ[900:], 0.9, bearing_rad=0.1),
        block(IQ[900:], 0.9, prf_hz=900),
        block(IQ[900:, :3], 0.9),
    ],
    ids=["lost pulses", "the beam moves", "another rate", "other cells"],
)
def test_no_window_spans_a_break(radar, after):
    starts_s = [start_s for start_s, _ in play(radar, [block(IQ[:900]), after])]
    assert starts_s == [(after.beam.stamp_ns - START) / SECOND]


def test_dead_saturated_and_nan_cells_give_a_diagnostic_and_no_detection(radar):
    iq = IQ[:1024].copy()
    iq[:, 0], iq[:, 1], iq[500, 3] = 0, 3 + 4j, np.nan
    iq[:, 2] = np.sign(iq[:, 2].real) + 1j * np.sign(iq[:, 2].imag)
    radar.heard["radar/points"].clear()
    radar.send(block(iq, next(STARTS_S)))
    radar.until(lambda: radar.heard["radar/points"])
    radar.until(lambda: "4 cells are constant" in radar.status("clutter_encoder").message)
    assert not len(radar.last("radar/points").cells)


def test_tiles_of_another_models_encoding_are_refused(radar):
    radar.advertise("radar/features", "radar/features_beam")
    radar.send(Tiles(block(IQ[:, :1]).beam, 1024, np.ones((1, 256, 256), np.uint8), np.ones(1)))
    radar.until(lambda: "the same radar_model" in radar.status("radar_classifier").message)
    assert play(radar, blocks(IQ[:1100])) == [(0, [2])]


def test_a_flood_drops_and_counts_whole_windows(probe_apart):
    probe, iq = probe_apart, np.tile(echoes(0.1, 8), 32)
    probe.listen("radar/detections")
    probe.start("clutter_encoder", "radar_classifier", hop_s=0.02)
    probe.advertise("radar/iq", "radar/beam")
    heard, names = probe.heard["radar/detections"], ("clutter_encoder", "radar_classifier")
    for step in range(150):
        probe.send(block(iq, step / 10))
        probe.wait(0.005)
    windows = (15_000 - 1024) // 20 + 1
    probe.until(lambda: heard and stamp_of(heard[-1]) == START + (windows - 1) * SECOND // 50)

    def dropped():
        on_the_way = int(probe.facts("radar_classifier")["radar/features dropped"])
        return on_the_way + sum(int(probe.facts(name).get("windows skipped", 0)) for name in names)

    probe.until(lambda: dropped() + len(heard) == windows)
    assert dropped()
    assert "pulses lost" not in "".join(s.message for s in probe.statuses("clutter_encoder"))


@pytest.mark.parametrize(
    ("node", "parameters", "cause"),
    [
        ("radar_classifier", {"radar_model": "damaged.onnx"}, "its checksum is wrong"),
        ("cueing", {"priority_zones": [0, 90, 900, 300]}, "the inner range 900"),
    ],
)
def test_a_node_will_not_start_on_a_damaged_model_or_an_empty_zone(
    tmp_path, monkeypatch, capfd, node, parameters, cause
):
    damaged = bytearray(Model("doppler", "radar").path.read_bytes())
    damaged[len(damaged) // 4] ^= 0x40
    (tmp_path / "damaged.onnx").write_bytes(damaged)
    monkeypatch.chdir(tmp_path)
    assert start_node(node, ros_arguments(parameters, {})).wait(60) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line
