"""Pulses in to detections out, against pyts with MobileViT in eager torch. Two threads each."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import print_table, seconds
from benchmarks.live import live
from seadet_ros.pipeline import load_classifier, load_encoder
from seadet_ros.radar.classifier import ClassifierSettings
from seadet_ros.radar.encoder import EncoderSettings
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import Recording
from seadet_ros.sim.clutter import Sea
from seadet_ros.sim.echoes import ClutterStream

LIVE_CELLS, LIVE_S = 1024, 30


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

    from seadet_ros.radar.recipe import RadarRecipe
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
    return min(1e3 * seconds(lambda n=n: detect(windows[:n]), 9) / n for n in (1, 14))


def python_ms(model, cells, duration_s):
    encoder = load_encoder(EncoderSettings(radar_model=model))
    classifier = load_classifier(ClassifierSettings(radar_model=model))
    blocks = list(sea(cells, duration_s).blocks())

    def detect():
        return sum(
            len(classifier.classify(t).cells.scores) for b in blocks for t in encoder.encode(b)
        )

    return 1e3 * seconds(detect, 3) / detect()


def command_ms(cells, duration_s, folder):
    """Start-up and the CSV file included."""
    np.save(folder / "sea.npy", sea(cells, duration_s).samples)
    command = [
        sys.executable,
        "-m",
        "seadet_ros",
        "radar",
        "detect",
        folder / "sea.npy",
        "-o",
        folder / "a.csv",
    ]
    took_s = seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)
    return 1e3 * took_s / (len((folder / "a.csv").read_text().splitlines()) - 1)


def live_nodes():
    """Plays pulses to the two nodes in real time. Returns their delay a cell, and how they coped."""
    blocks, sent_at, delays_s = list(sea(LIVE_CELLS, LIVE_S).blocks()), {}, []
    with live("clutter_encoder", "radar_classifier") as bench:
        bench.node.advertise("radar/iq", "radar/beam")
        # A window is completed by the block that starts a second after it.
        bench.node.listen(
            lambda found: delays_s.append(time.monotonic() - sent_at[found.stamp_ns + 10**9]),
            "radar/detections",
        )
        bench.spin(time.monotonic() + 6)
        began, before_s = time.monotonic(), bench.cpu_s()
        for index, block in enumerate(blocks):
            bench.spin(began + index / 10)
            sent_at[block.beam.stamp_ns] = time.monotonic()
            bench.node.send(block)
        bench.spin(time.monotonic() + 1)
        used_s, peaks_mb = bench.cpu_s() - before_s, bench.peaks_mb()
    line = (
        f"Live nodes, {LIVE_CELLS} cells: {len(delays_s)} of {2 * LIVE_S - 2} windows, "
        f"{1e3 * np.percentile(delays_s, 95):.0f} ms after the last pulse at p95, "
        f"{used_s / LIVE_S:.2f} cores, {peaks_mb[0]} MB and {peaks_mb[1]} MB."
    )
    return 1e3 * np.median(delays_s) / LIVE_CELLS, line


def main():
    ours = [
        ("doppler", "Python", n, python_ms("doppler", n, s))
        for n, s in ((14, 60), (256, 15), (4096, 4))
    ]
    with tempfile.TemporaryDirectory() as scratch:
        ours += [
            ("doppler", "command", n, command_ms(n, s, Path(scratch)))
            for n, s in ((14, 131), (1024, 40))
        ]
    node_ms, summary = live_nodes()
    ours += [
        ("doppler", "nodes", LIVE_CELLS, node_ms),
        ("gadf_rp", "Python", 14, python_ms("gadf_rp", 14, 4)),
    ]
    peer = peer_ms()
    rows = [
        (f"`{model}`", way, cells, f"{ms:.3f}", f"{peer / ms:.1f}")
        for model, way, cells, ms in ours
    ]
    columns = ("Model", "Through", "Cells", "ms a cell and window", "Times the peer")
    print_table(
        "Radar", columns, [("pyts and eager torch", "Python", "1 or 14", f"{peer:.3f}", 1), *rows]
    )
    print(f"\n{summary}")


if __name__ == "__main__":
    main()
