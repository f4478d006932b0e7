"""Pulses in to detections out, against the radar paper's method. Two threads each.

The peer is pyts with MobileViT, tuned as ours is: it is `gadf_rp`, in batches in OpenVINO. One row
gives the same in eager torch.
"""

import time
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import Timing, seconds, writing_s
from benchmarks.live import live
from seadet_ros.inference.loading import load_classifier, load_encoder
from seadet_ros.radar.coherent.amplitude_images import gadf_and_recurrence
from seadet_ros.radar.coherent.classifier import ClassifierSettings
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.radar.coherent.pulses import PulseBlock
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import Recording
from seadet_ros.sim.clutter import Sea
from seadet_ros.sim.echoes import ClutterStream

FEATURE = "Radar, a cell's window"
SECONDS_OF_CELLS = {256: 20, 2560: 8}
MOST_CELLS, LIVE_S = 4096, 5


def sea(cells, duration_s, state=4):
    iq = ClutterStream(Sea.of_state(state, cells), np.random.default_rng(7)).take(
        round(1000 * duration_s)
    )
    return Recording(Path("sea"), iq, Capture())


def in_torch_ms():
    """The faster of one cell at a time and a batch of 14."""
    import torch

    from seadet_ros.radar.coherent.recipe import RadarRecipe
    from seadet_ros.training.radar import build_network

    torch.set_num_threads(2)
    network = build_network(RadarRecipe(encoding="gadf_rp")).eval()

    @torch.inference_mode()
    def detect(windows):
        return network(torch.from_numpy(gadf_and_recurrence(windows))) > 0

    windows = sea(14, 1.024).samples.T
    return min(1e3 * seconds(lambda n=n: detect(windows[:n]), 5) / n for n in (1, 14))


def python_ms(model, recording):
    encoder = load_encoder(EncoderSettings(radar_model=model))
    classifier = load_classifier(ClassifierSettings(radar_model=model))
    blocks, counts = list(recording.blocks()), []

    def detect():
        tiles = (tiles for block in blocks for tiles in encoder.encode(block))
        counts.append(sum(len(classifier.classify(each).cells.scores) for each in tiles))

    return 1e3 * seconds(detect, 3) / counts[-1]


def detect_s(samples, repeats):
    with TemporaryDirectory() as folder:
        np.save(path := Path(folder, "sea.npy"), samples)
        return writing_s("radar", "detect", path, repeats=repeats)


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
        for block in islice(recording.blocks(), 10 * LIVE_S)
    )
    return (
        f"The radar nodes on {MOST_CELLS:,} cells: "
        f"{len(delays_s)} of {2 * LIVE_S - 2} windows, "
        f"{1e3 * np.percentile(delays_s, 95):.0f} ms late at p95, {cores[0]:.2f} + {cores[1]:.2f} cores."
    )


def measure():
    seas = [sea(*each) for each in SECONDS_OF_CELLS.items()]
    start_up_s = detect_s(seas[0].samples[:1024, :1], 3)
    peer_ms = python_ms("gadf_rp", sea(14, 3))
    for recording in seas:
        size, ms = f"{recording.cells} cells", python_ms("doppler", recording)
        yield Timing(FEATURE, "Python", size, ms, peer_ms)
        if recording is seas[0]:
            yield Timing(f"{FEATURE}, against eager torch", "Python", size, ms, in_torch_ms())
        windows = recording.cells * (2 * round(recording.duration_s) - 2)
        took_s = detect_s(recording.samples, 3)
        yield Timing.of_command(FEATURE, size, windows, took_s, start_up_s, peer_ms)
        yield Timing(FEATURE, "nodes", size, nodes_ms(recording), peer_ms)
    yield keeping_up(seas[0])
