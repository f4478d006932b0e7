"""`python -m benchmarks.radar_accuracy DATA PART...`, where DATA holds the folder ipix.

Parts: stored (Pd and false alarms on #30 and #40, with nothing tuned), watched (Pd against time
from a cold start), delays (to the first alarm and the last), rivals (one window, against other
detectors), seas (false alarms in simulated seas), ratios (Pd against signal-to-clutter ratio).
"""

import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from benchmarks.radar_speed import sea
from seadet_ros.evaluation.metrics import interval
from seadet_ros.evaluation.radar_scores import detect_with, training_cells
from seadet_ros.evaluation.radar_windows import WindowTable, tabulate
from seadet_ros.inference.models import Model
from seadet_ros.radar.coherent import classical
from seadet_ros.radar.coherent.calibration import independent_s
from seadet_ros.radar.coherent.classifier import ClassifierSettings, calibrations
from seadet_ros.radar.coherent.encoder import EncoderSettings
from seadet_ros.radar.coherent.encodings import mean_power
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import Recording
from seadet_ros.recordings.radar_labels import read_labelled
from seadet_ros.sim.clutter import pulse_times, undulation
from seadet_ros.sim.radar_examples import target_echoes

MODELS = ("doppler", "gadf_rp")
RECORDINGS = ("ipix030", "ipix040")
DWELLS = (256, 512, 1024)
UNSEEN_CLUTTER = "ipix0[34]0*clutter.npy"


def files(data, pattern):
    return list(read_labelled(sorted((data / "ipix").glob(pattern)), Capture(), print))


def cells_of(data, pattern):
    """Each file's one cell, less its offset and imbalance."""
    return [training_cells(each.recording, np.ones(1, bool))[0] for each in files(data, pattern)]


def with_interval(rate, trials, form=".3f"):
    low, high = interval(rate, trials)
    return f"{rate:{form}} ({low:{form}} to {high:{form}})"


@cache
def model(name):
    return Model(name, "radar")


def alarms(iq, name="doppler", hop=500, dwell=1024, **settings):
    """(2, windows, cells): the detector's, and those of one window alone at its stored threshold."""
    recording = iq if isinstance(iq, Recording) else Recording(Path("iq"), iq, Capture())
    settings = EncoderSettings(dwell_pulses=dwell), ClassifierSettings(**settings)
    alone = calibrations(model(name).card, "calibration")[dwell].threshold(settings[1].pfa)
    windows = detect_with(model(name), recording, *settings, hop)
    return np.array([(cells.detected, cells.alone > alone) for cells in windows]).swapaxes(0, 1)


def stored(data):
    rows = []
    for name, hop in (("doppler", 500), ("doppler", 100), ("gadf_rp", 100)):
        targets, clutter = (
            [alarms(each.recording, name, hop) for each in files(data, pattern)]
            for pattern in ("ipix0[34]0*target.npy", UNSEEN_CLUTTER)
        )
        kinds = [(0, "with memory", independent_s(1.024)), (1, "one window", 1.024)]
        for which, kind, apart_s in kinds if name == "doppler" else kinds[1:]:
            false, share = np.concatenate([each[which] for each in clutter]), hop / 1000 / apart_s
            pds = (with_interval(each[which].mean(), each[which].size * share) for each in targets)
            rate = with_interval(false.mean(), false.size * share, ".2g")
            rows.append((f"`{name}`, {kind}", hop, *pds, f"{false.sum()} of {false.size}", rate))
    columns = ("Detector", "Hop", "Pd, #30", "Pd, #40", "False alarms", "Rate")
    print_table("The stored threshold on #30 and #40", columns, rows)


def watched(data):
    """The detector starts afresh at every second of the recording. Only its latest window counts."""
    rows = []
    for each in files(data, "ipix0[34]0*target.npy"):
        samples = each.recording.samples
        runs = [
            alarms(replace(each.recording, samples=samples[start : start + 10_024]))[..., ::2, 0]
            for start in range(0, len(samples) - 10_024, 1000)
        ]
        with_memory, alone = np.mean(runs, axis=0)
        rows.append((f"#{each.name[-2:]}", *(f"{pd:.2f}" for pd in (alone[0], *with_memory))))
    columns = ("Recording", "One window", *(f"{s} s" for s in range(1, 11)))
    print_table("Pd against the time watched", columns, rows)


def hidden_targets(rng, count, pulses):
    """Of unit mean power. A swell of 4 to 9 s hides each wholly, for a second or two at a time."""
    time_s = pulse_times(pulses)
    swell = np.sin(
        2 * np.pi * time_s / rng.uniform(4, 9, (count, 1)) + rng.uniform(0, 7, (count, 1))
    )
    shown = (3 * (swell + 0.3 * undulation(rng, count, time_s)) + 2.4).clip(0, 1)
    echoes = (target_echoes(rng, count, pulses)[0] * shown).astype(np.complex64)
    return echoes / mean_power(echoes)[:, None] ** 0.5


def delays(data):
    """A target is there for 10 s. An alarm's time is its window's end."""
    rng, pulses, trials = np.random.default_rng(12), 22_000, 100

    def stretches(cells):
        chosen = (cells[index % len(cells)] for index in range(trials))
        return np.array([c[rng.integers(len(c) - pulses) :][:pulses] for c in chosen])

    def row(name, clutter, with_target, beside=None):
        arrives_s = rng.uniform(4, 4.5, (trials, 1))
        there = (100 * (5 - np.abs(pulse_times(pulses) - arrives_s - 5))).clip(0, 1)
        cells = clutter + there * (with_target - clutter)
        if beside is None:
            found = [alarms(cell[:, None])[0, :, 0] for cell in cells]
        else:
            found = []
            for some in np.split(cells, 10):
                beside[:, 12::25] = some.T
                found += list(alarms(beside)[0, :, 12::25].T)
        ends_s = [
            np.flatnonzero(each) / 2 + 1.024 - at_s
            for each, at_s in zip(found, arrives_s, strict=True)
        ]
        first_s = [min(each[each > 0], default=np.inf) for each in ends_s]
        last_s = [each[-1] - 10 for each in ends_s if len(each)]
        points = (np.sort(s)[[len(s) // 2, len(s) * 9 // 10]] for s in (first_s, last_s))
        return name, *(f"{median:.1f} s ({most:.1f} s)" for median, most in points)

    rows = []
    for name in RECORDINGS:
        target, clutter = (stretches([cell]) for cell in cells_of(data, f"{name}*"))
        rows.append(row(f"The sphere of #{name[-2:]}, one cell", clutter, target))
    real = stretches([c / mean_power(c[None]) ** 0.5 for c in cells_of(data, UNSEEN_CLUTTER)])
    echoes = hidden_targets(rng, trials, pulses)
    for ratio_db in (0, 30):
        name = f"Simulated, {ratio_db} dB over one cell of real clutter"
        rows.append(row(name, real, real + echoes * 10 ** (ratio_db / 20)))
    for state in (0, 4):
        iq = sea(250, pulses / 1000, state).samples
        clutter, ten_db = np.tile(iq.T[12::25], (10, 1)), np.sqrt(10 * np.mean(np.abs(iq) ** 2))
        rows.append(
            row(f"Simulated, 10 dB over sea state {state}", clutter, clutter + ten_db * echoes, iq)
        )
    columns = ("Target", "Arrival to first alarm", "Leaving to last alarm")
    print_table("Delays: the median, and the 90th percentile", columns, rows)


def rivals(data):
    """The threshold is the 99.9th percentile of the same recording's clutter cell."""
    results = {}
    for recording in RECORDINGS:
        models = {name: model(name) for name in MODELS}
        table = WindowTable.joined(
            [tabulate(each, models, 1024, 100) for each in files(data, f"{recording}*")]
        )
        scores = {f"`{name}`": score for name, score in table.scores.items()}
        scores["Doppler CFAR"] = table.features[:, classical.DOPPLER_PEAK]
        scores["Cell-averaging CFAR"] = table.features[:, classical.AMPLITUDE]
        for name, score in scores.items():
            target = score[table.is_target]
            pd = np.mean(target > np.quantile(score[~table.is_target], 0.999))
            results.setdefault(name, []).append(
                with_interval(pd, len(target) * table.independent_share)
            )
    rows = [(name, *pds) for name, pds in results.items()]
    print_table("Pd of one window on real targets", ("Detector", "#30", "#40"), rows)


def seas(_):
    rows, cells, duration_s = [], 256, 120
    for state in (0, 2, 4, 6):
        recording = sea(cells, duration_s, state)
        stepping_deg = 5 * (np.arange(1000 * duration_s) // 1100 % 4)
        found = (
            alarms(recording),
            alarms(recording, adapt_threshold=False),
            alarms(recording, hop=1024),
            alarms(replace(recording, bearings_deg=stepping_deg)),
            alarms(recording, dwell=256),
        )
        default, *others = (each[0].mean() for each in found)
        trials = cells * duration_s / independent_s(1.024)
        rows.append((state, with_interval(default, trials, ".1e"), *(f"{r:.1e}" for r in others)))
    columns = ("Sea state", "Default", "Not adapting", "No overlap", "Four beams", "0.256 s")
    print_table("False alarms in simulated seas", columns, rows)


def ratios(data):
    """Simulated targets that are there from the start. Windows count from the third second."""
    rng, pulses, rows = np.random.default_rng(11), 30_000, []
    real = [cell / mean_power(cell[None]) ** 0.5 for cell in cells_of(data, UNSEEN_CLUTTER)]
    real = [cell[i : i + pulses] for cell in real for i in range(0, len(cell) - pulses, 6000)]
    spiky = sea(256, pulses / 1000, 6).samples
    spiky /= np.mean(np.abs(spiky) ** 2) ** 0.5
    hidden, shown = hidden_targets(rng, 48, pulses), target_echoes(rng, 48, pulses)[0]

    def in_real(echoes, dwell):
        scenes = ((real[index % len(real)] + echo)[:, None] for index, echo in enumerate(echoes))
        return np.mean([alarms(iq, dwell=dwell)[:, 4:] for iq in scenes], axis=(0, 2, 3))

    def in_spiky(echoes, dwell):
        found = []
        for some in np.split(echoes, 6):
            iq = spiky.copy()
            iq[:, 16::32] += some.T
            found.append(alarms(iq, dwell=dwell)[:, 4:, 16::32])
        return np.mean(found, axis=(0, 2, 3))

    cases = [(in_real, hidden, ratio_db) for ratio_db in (-10, 0, 30)]
    cases += [(in_real, shown, 30), (in_spiky, hidden, 30), (in_spiky, shown, 30)]
    for scene, echoes, ratio_db in cases:
        pds = (scene(echoes * 10 ** (ratio_db / 20), dwell) for dwell in DWELLS)
        rows.append(
            (
                "Real, one cell" if scene is in_real else "Sea state 6",
                "Yes" if echoes is hidden else "No",
                f"{ratio_db} dB",
                *("{:.3f} ({:.2f})".format(*pd) for pd in pds),
            )
        )
    columns = ("Clutter", "Hidden at times", "Ratio", *(f"{dwell / 1000} s" for dwell in DWELLS))
    print_table("Pd of simulated targets, and that of one window", columns, rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stored, watched, delays, rivals, seas, ratios)}
    for part in sys.argv[2:]:
        parts[part](Path(sys.argv[1]))
