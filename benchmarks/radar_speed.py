"""Pulses in to detections out, against pyts with MobileViT in eager torch. Two threads each."""

import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import Timing, command_s, seconds
from benchmarks.live import live
from seadet_ros.inference.loading import load_classifier, load_encoder
from seadet_ros.radar.coherent.classifier import ClassifierSettings
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.radar.coherent.pulses import PulseBlock
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import Recording
from seadet_ros.sim.clutter import Sea
from seadet_ros.sim.echoes import ClutterStream

FEATURE = "Radar, a cell's window"
SECONDS_OF_CELLS = {14: 60, 256: 20, 2560: 8}
LONG_S, MOST_CELLS = 120, 4096
LIVE_S = 8


def sea(cells, duration_s, state=4):
    iq = ClutterStream(Sea.of_state(state, cells), np.random.default_rng(7)).take(
        round(1000 * duration_s)
    )
    return Recording(Path("sea"), iq, Capture())


def peer_ms():
    """The faster of one cell at a time and a batch of 14."""
    import cv2
    import torch
    from pyts.image import GramianAngularField, RecurrencePlot

    from seadet_ros.radar.coherent.recipe import RadarRecipe
    from seadet_ros.training.radar import build_network

    torch.set_num_threads(2)
    network = build_network(RadarRecipe(encoding="gadf_rp")).eval()

    @torch.inference_mode()
    def detect(windows):
        points = np.abs(windows).reshape(len(windows), 256, 4).mean(axis=2)
        field = GramianAngularField(method="difference").transform(points)
        joined = np.concatenate([field, RecurrencePlot().transform(points)], axis=2)
        return (
            network(torch.tensor(np.stack([cv2.resize(image, (256, 256)) for image in joined]))) > 0
        )

    windows = sea(14, 1.024).samples.T
    return min(1e3 * seconds(lambda n=n: detect(windows[:n]), 5) / n for n in (1, 14))


def python_ms(model, recording):
    encoder = load_encoder(EncoderSettings(radar_model=model))
    classifier = load_classifier(ClassifierSettings(radar_model=model))
    blocks, counts = list(recording.blocks()), []

    def detect():
        tiles = (tiles for block in blocks for tiles in encoder.encode(block))
        counts.append(sum(len(classifier.classify(each).cells.scores) for each in tiles))

    return 1e3 * seconds(detect, 1) / counts[-1]


def command_ms(recording):
    with TemporaryDirectory() as folder:
        np.save(f"{folder}/sea.npy", recording.samples)
        took_s = command_s("radar", "detect", f"{folder}/sea.npy", "-o", f"{folder}/a.csv")
        return 1e3 * took_s / (len(Path(folder, "a.csv").read_text().splitlines()) - 1)


def played(blocks):
    """To the live nodes, in real time: each window's delay from its last pulse, and the cores used."""
    sent_at, delays_s = {}, []
    with live("clutter_encoder", "radar_classifier") as bench:
        bench.node.advertise("radar/iq", "radar/beam")
        # A window is completed by the block that starts a second after it.
        bench.node.listen(
            lambda found: delays_s.append(time.monotonic() - sent_at[found.stamp_ns + 10**9]),
            "radar/detections",
        )
        bench.wait_until_up()
        began, before_s = time.monotonic(), bench.cpu_s()
        for index, block in enumerate(blocks):
            bench.spin(began + index / 10)
            sent_at[block.beam.stamp_ns] = time.monotonic()
            bench.node.send(block)
        bench.spin(time.monotonic() + 5, lambda: len(delays_s) == len(sent_at) // 5 - 2)
        return delays_s, (bench.cpu_s() - before_s) / (time.monotonic() - began)


def nodes_ms(recording):
    delays_s, _ = played(islice(recording.blocks(), 10 * LIVE_S))
    return 1e3 * np.median(delays_s) / recording.cells


def keeping_up(recording):
    """With the recording's cells repeated along the beam."""
    times = MOST_CELLS // recording.cells
    delays_s, cores = played(
        PulseBlock(replace(block.beam, last_range_m=65e3), np.tile(block.iq, times))
        for block in recording.blocks()
    )
    return (
        f"The radar nodes on {MOST_CELLS:,} cells: "
        f"{len(delays_s)} of {2 * recording.duration_s - 2:.0f} windows, "
        f"{1e3 * np.percentile(delays_s, 95):.0f} ms late at p95, {cores[0]:.2f} + {cores[1]:.2f} cores."
    )


def measure():
    ours = []
    for cells, duration_s in SECONDS_OF_CELLS.items():
        recording, size = sea(cells, duration_s), f"{cells} cells"
        ours += [
            Timing(FEATURE, "Python", size, python_ms("doppler", recording)),
            Timing(FEATURE, "command", size, command_ms(recording)),
            Timing(FEATURE, "nodes", size, nodes_ms(recording)),
        ]
    ours.append(Timing(FEATURE, "command", f"256 cells, {LONG_S} s", command_ms(sea(256, LONG_S))))
    paper_ms = python_ms("gadf_rp", sea(14, 3))
    ours.append(Timing(f"{FEATURE}, `gadf_rp`", "Python", "14 cells", paper_ms))
    peer = peer_ms()
    return [*(each._replace(peer_ms=peer) for each in ours), keeping_up(sea(256, 20))]
