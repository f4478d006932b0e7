"""The files that `seadet radar evaluate` writes."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from seadet_ros.evaluation.metrics import detection_metrics, roc
from seadet_ros.evaluation.plotting import literal, save_plot
from seadet_ros.evaluation.radar_comparison import SPLITS, Outcome
from seadet_ros.outputs import PLOT
from seadet_ros.radar.coherent.calibration import supported_pfa
from seadet_ros.recordings.tables import as_text, open_table

FILES = {
    "metrics.csv": rb"recording,polarisation,detector,split,pfa,",
    "table.md": rb"Pd / false-alarm rate seen / accuracy",
    "roc.png": PLOT,
    "confusion.png": PLOT,
}
_CONFUSION = (("true_positives", "false_negatives"), ("false_positives", "true_negatives"))


def write_radar_report(outcomes: Sequence[Outcome], split: str, pfa: float, folder: Path) -> str:
    """Returns the text of table.md."""
    metrics = [
        detection_metrics(o.target, o.clutter, o.threshold, pfa, o.independent_share)
        for o in outcomes
    ]
    columns = (
        "recording",
        "polarisation",
        "detector",
        "split",
        "pfa",
        "supported_pfa",
        *metrics[0],
    )
    label = "random (leaking)" if split == "random" else split
    with open_table(folder / "metrics.csv", columns) as table:
        for outcome, figures in zip(outcomes, metrics, strict=True):
            numbers = (pfa, supported_pfa(outcome.threshold_windows), *figures.values())
            words = map(as_text, (*outcome.key, outcome.detector, label))
            table.add([(*words, *(f"{n:.6g}" if isinstance(n, float) else n for n in numbers))])
    save_plot(_draw_rocs(outcomes, pfa, label), folder / "roc.png")
    save_plot(_draw_confusion(outcomes, metrics, label), folder / "confusion.png")
    text = _tables(outcomes, metrics, split, pfa)
    (folder / "table.md").write_text(text, encoding="utf-8")
    return text


def _tables(
    outcomes: Sequence[Outcome], metrics: Sequence[dict[str, float]], split: str, pfa: float
) -> str:
    """For each detector, recordings down and polarisations across, as in the paper."""
    names, polarisations = (
        list(dict.fromkeys(part)) for part in zip(*(o.key for o in outcomes), strict=True)
    )
    cells = {
        (outcome.detector, *outcome.key): " / ".join(
            "n/a" if math.isnan(figures[name]) else format(figures[name], form)
            for name, form in (("pd", ".3f"), ("false_alarm_rate", ".2g"), ("accuracy", ".3f"))
        )
        for outcome, figures in zip(outcomes, metrics, strict=True)
    }
    lines = [
        f"Pd / false-alarm rate seen / accuracy, with pfa set to {pfa:g}.",
        "",
        f"Split {SPLITS[split]}.",
    ]
    if (weakest := supported_pfa(min(o.threshold_windows for o in outcomes))) > pfa:
        lines += [
            "",
            f"Some thresholds rest on too little clutter: they vouch only for a rate of {weakest:.2g}.",
        ]
    for detector in dict.fromkeys(outcome.detector for outcome in outcomes):
        rows = [
            ["Recording", *(each.upper() or "Result" for each in polarisations)],
            ["---"] * (1 + len(polarisations)),
        ]
        rows += [
            [name, *(cells.get((detector, name, each), "") for each in polarisations)]
            for name in names
        ]
        lines += ["", f"## {detector}", "", *(f"| {' | '.join(row)} |" for row in rows)]
    return "\n".join(lines) + "\n"


def _panels(count: int, title: str) -> tuple[Figure, np.ndarray]:
    across = min(max(count, 1), 4)
    down = math.ceil(max(count, 1) / across)
    figure = Figure(figsize=(max(3.6 * across, 6), 3.2 * down + 0.8), constrained_layout=True)
    figure.suptitle(title)
    panels = figure.subplots(down, across, squeeze=False).ravel()
    for spare in panels[count:]:
        spare.set_axis_off()
    return figure, panels[:count]


def _draw_rocs(outcomes: Sequence[Outcome], pfa: float, split: str) -> Figure:
    drawn = [
        o
        for o in outcomes
        if len(o.target) and len(o.clutter) and not o.detector.endswith("stored threshold")
    ]
    keys = list(dict.fromkeys(outcome.key for outcome in drawn))
    figure, panels = _panels(len(keys), f"ROC on the test windows, split: {split}")
    for panel, key in zip(panels, keys, strict=True):
        for outcome in (each for each in drawn if each.key == key):
            panel.semilogx(
                *roc(outcome.target, outcome.clutter),
                label=literal(outcome.detector),
                drawstyle="steps-post",
            )
        panel.axvline(pfa, color="grey", linestyle=":")
        panel.set(
            title=literal(" ".join(key)), xlabel="false-alarm rate", ylabel="Pd", ylim=(0, 1.02)
        )
        panel.legend(fontsize="x-small", loc="center left")
    return figure


def _draw_confusion(
    outcomes: Sequence[Outcome], metrics: Sequence[dict[str, float]], split: str
) -> Figure:
    totals: dict[str, np.ndarray] = {}
    for outcome, figures in zip(outcomes, metrics, strict=True):
        counts = np.array([[figures[name] for name in row] for row in _CONFUSION])
        totals[outcome.detector] = totals.get(outcome.detector, 0) + counts
    figure, panels = _panels(len(totals), f"Test windows of all recordings, split: {split}")
    for panel, (detector, counts) in zip(panels, totals.items(), strict=True):
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        panel.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            panel.text(
                column,
                row,
                f"{count:,}",
                ha="center",
                color="white" if shares[row, column] > 0.5 else "black",
            )
        panel.set(title=literal(detector), xticks=[0, 1], yticks=[0, 1])
        panel.set(xticklabels=["detected", "not detected"], yticklabels=["target", "clutter"])
    return figure
