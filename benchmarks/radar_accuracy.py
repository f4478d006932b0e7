"""`python -m benchmarks.radar_accuracy DATA PART...`, where DATA holds the folder ipix.

Parts: real (Pd on #30 and #40), rates (false alarms with nothing tuned), ratios (Pd against
signal-to-clutter ratio).
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.radar_speed import sea
from seadet_ros.evaluation.metrics import interval
from seadet_ros.evaluation.radar_scores import conditioned_windows, detect_in
from seadet_ros.evaluation.radar_windows import WindowTable, tabulate
from seadet_ros.inference.models import Model
from seadet_ros.radar.coherent import classical
from seadet_ros.radar.coherent.calibration import Calibration
from seadet_ros.radar.coherent.conditioning import mean_power
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.coherent.scoring import score_images
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.radar_labels import read_labelled
from seadet_ros.settings.parameters import Parameters
from seadet_ros.sim.radar_examples import target_echoes

MODELS = ("doppler", "gadf_rp")
RECORDINGS = ("ipix030", "ipix040")


def files(data, pattern):
    return list(read_labelled(sorted((data / "ipix").glob(pattern)), Capture(), print))


def with_interval(rate, trials, form=".3f"):
    low, high = interval(rate, trials)
    return f"{rate:{form}} ({low:{form}} to {high:{form}})"


def real(data):
    """The threshold is the 99.9th percentile of the same recording's clutter cell."""
    results = {}
    for integrate, names in ((1, MODELS), (3, MODELS[:1])):
        models = {name: Model(name, "radar") for name in names}
        for recording in RECORDINGS:
            parts = [
                tabulate(each, models, 1024, 100, integrate)
                for each in files(data, f"{recording}*")
            ]
            table = WindowTable.joined(parts)
            scores = {f"`{name}`, {1.024 * integrate:.1f} s": s for name, s in table.scores.items()}
            if integrate == 1:
                scores["Cell-averaging CFAR"] = table.features[:, classical.AMPLITUDE]
                scores["Doppler CFAR"] = table.features[:, classical.DOPPLER_PEAK]
            for name, score in scores.items():
                target = score[table.is_target]
                pd = np.mean(target > np.quantile(score[~table.is_target], 0.999))
                results.setdefault(name, []).append(
                    with_interval(pd, len(target) * table.independent_share)
                )
    print_table(
        "Pd on real targets",
        ("Detector", "#30", "#40"),
        [(name, *pds) for name, pds in results.items()],
    )


def alarms(recording, model="doppler", hop=100, **settings):
    parameters = Parameters()
    parameters.set({"radar_model": model, **settings})
    return np.concatenate([cells.detected for cells in detect_in(recording, parameters, hop)])


def rates(data):
    rows = []
    for name in MODELS:
        for kind in ("clutter", "target"):
            found = [alarms(each.recording, name) for each in files(data, f"ipix0[34]0*{kind}.npy")]
            if kind == "clutter":
                pooled = np.concatenate(found)
                rate = with_interval(pooled.mean(), len(pooled) * 100 / 1024, ".2g")
        rows.append(
            (
                f"`{name}`",
                f"{pooled.sum()} of {len(pooled)}",
                rate,
                *(f"{f.mean():.3f}" for f in found),
            )
        )
    columns = ("Model", "False alarms", "Rate", "Pd, #30", "Pd, #40")
    print_table("The stored threshold on #30 and #40", columns, rows)

    rows = []
    for state in (0, 2, 4, 6):
        recording = sea(256, 123, state)
        found = [alarms(recording, hop=1024, adapt_threshold=adapt) for adapt in (False, True)]
        rows.append((state, *(with_interval(each.mean(), len(each), ".1e") for each in found)))
    print_table(
        f"Simulated seas, {len(found[0]):,} windows each", ("Sea state", "Stored", "Adapting"), rows
    )


def ratios(data):
    """Simulated targets over the clutter cells of #30 and #40, at the stored threshold."""
    model, rng, rows = Model("doppler", "radar"), np.random.default_rng(11), []
    ratios_db = (-15, -10, -5, 0, 5, 10, 20)
    for dwell in (256, 512, 1024):
        cells = [
            np.concatenate(
                [windows for _, windows, _ in conditioned_windows(each.recording, dwell, 100)]
            )
            for each in files(data, "ipix0[34]0*clutter.npy")
        ]
        clutter = np.concatenate([cell / mean_power(cell).mean() ** 0.5 for cell in cells])
        threshold = Calibration(**model.card["calibration"][str(dwell)]).threshold(1e-3)
        pds = []
        for ratio_db in ratios_db:
            windows = clutter + target_echoes(rng, len(clutter), dwell)[0] * 10 ** (ratio_db / 20)
            tiles = ENCODINGS["doppler"].encode(windows)
            pds.append(f"{np.mean(score_images(model.run, tiles)[0] > threshold):.2f}")
        rows.append((f"{dwell / 1000} s", *pds))
    print_table(
        "Pd of simulated targets in real clutter", ("Dwell", *(f"{r} dB" for r in ratios_db)), rows
    )


if __name__ == "__main__":
    for part in sys.argv[2:]:
        {"real": real, "rates": rates, "ratios": ratios}[part](Path(sys.argv[1]))
