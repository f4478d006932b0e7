"""The files that `seadet camera evaluate` writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from seadet_ros.camera.boxes import areas
from seadet_ros.evaluation.camera_scores import RECALLS, SIZES, Scores, Trial, mark, score
from seadet_ros.outputs import PLOT, PLOT_METADATA
from seadet_ros.recordings.pictures import read_photo
from seadet_ros.recordings.tables import as_text, open_table

FILES = {
    "metrics.csv": rb"class,size,boxes,precision,",
    "table.md": rb"\d+ photos\. Precision and recall are at",
    "pr.png": PLOT,
    "misses.png": PLOT,
}
_HEADINGS = ("Class", "Size", "Boxes", "Precision", "Recall", "AP50", "AP50-95", "AP25")
_SHEET_COLUMNS = 6
_MOST_CURVES = 20


class _Mistake(NamedTuple):
    badness: tuple[float, float]
    trial: Trial
    corners: np.ndarray
    caption: str


def write_camera_report(
    trials: Sequence[Trial], names: Sequence[str], confidence: float, folder: Path
) -> str:
    """Returns the text of table.md."""
    kinds = np.unique(np.concatenate([trial.truth[:, 4] for trial in trials])).astype(int)
    scores = {
        (names[kind], size): found
        for kind in kinds
        for size in SIZES
        if (found := score(trials, kind, confidence, size))
    }
    rows = [*_means(scores), *((*key, each.boxes, each.figures) for key, each in scores.items())]
    with open_table(folder / "metrics.csv", ("class", "size", "boxes", *rows[0][3])) as table:
        table.add(
            (as_text(name), size, boxes, *(f"{value:.4f}" for value in figures.values()))
            for name, size, boxes, figures in rows
        )
    _draw_curves(scores).savefig(folder / "pr.png", metadata=PLOT_METADATA)
    _draw_mistakes(trials, names, confidence).savefig(folder / "misses.png", metadata=PLOT_METADATA)

    lines = [_HEADINGS, ["---"] * len(_HEADINGS)] + [
        [name.replace("|", r"\|"), size, str(boxes), *(f"{v:.3f}" for v in [*figures.values()][:5])]
        for name, size, boxes, figures in rows
    ]
    text = (
        f"{len(trials)} photos. Precision and recall are at a confidence of {confidence:g} and an "
        "overlap of 0.5.\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
    )
    if empty := [trial for trial in trials if not len(trial.truth) + len(trial.crowds)]:
        false = np.mean([(trial.found[:, 5] >= confidence).sum() for trial in empty])
        text += f"\n{false:.2f} false boxes a frame in the {len(empty)} photos with no true box.\n"
    (folder / "table.md").write_text(text, encoding="utf-8")
    return text


def _means(
    scores: dict[tuple[str, str], Scores],
) -> Iterator[tuple[str, str, int, dict[str, float]]]:
    """Over the classes, which makes mAP of AP. False boxes add up."""
    for size in SIZES:
        if parts := [each for key, each in scores.items() if key[1] == size]:
            figures = {
                name: sum(each.figures[name] for each in parts)
                / (1 if "false" in name else len(parts))
                for name in parts[0].figures
            }
            yield "all", size, sum(each.boxes for each in parts), figures


def _draw_curves(scores: dict[tuple[str, str], Scores]) -> Figure:
    figure = Figure(figsize=(11, 5), layout="constrained")
    whole = [(name, each) for (name, size), each in scores.items() if size == "all"]
    commonest = sorted(whole, key=lambda pair: -pair[1].boxes)[:_MOST_CURVES]
    for level, (axes, overlap) in enumerate(zip(figure.subplots(1, 2), (0.25, 0.5), strict=True)):
        for name, each in commonest:
            label = f" {_plain(name)} ({each.boxes}): AP {each.curves[level].mean():.2f}"
            (line,) = axes.plot(RECALLS, each.curves[level], label=label)
            axes.plot(each.recall[level], each.precision[level], "o", color=line.get_color())
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.set_title(f"At an overlap of {overlap}. A dot marks the confidence.")
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
    return figure


def _draw_mistakes(trials: Sequence[Trial], names: Sequence[str], confidence: float) -> Figure:
    """The true boxes that scored lowest, largest first, and the false boxes that scored highest."""
    missed, false = [], []
    for trial in trials:
        for kind in np.unique(np.r_[trial.truth[:, 4], trial.found[:, 4]]).astype(int):
            marks, name = mark(trial, kind), _plain(names[kind])
            for box, best in zip(marks.truth[:, :4], marks.found_at[0], strict=True):
                if best < confidence:
                    missed.append(
                        _Mistake((-best, float(areas(box))), trial, box, f"{name} {best:.2f}")
                    )
            for box in marks.boxes[marks.false[0] & (marks.boxes[:, 5] >= confidence)]:
                false.append(_Mistake((box[5], 0), trial, box[:4], f"{name} {box[5]:.2f}"))
    figure = Figure(figsize=(14, 11), layout="constrained")
    halves = zip(figure.subfigures(2), (missed, false), ("missed", "false"), strict=True)
    for half, mistakes, what in halves:
        half.suptitle(
            f"The worst of {len(mistakes)} {what} boxes, at an overlap of 0.25. "
            "Labels are green, and the model's boxes magenta."
        )
        worst = iter(sorted(mistakes, key=lambda each: each.badness, reverse=True))
        for axes in half.subplots(2, _SHEET_COLUMNS).flat:
            axes.axis("off")
            if mistake := next(worst, None):
                _draw_mistake(axes, mistake, confidence)
    return figure


def _draw_mistake(axes: Axes, mistake: _Mistake, confidence: float) -> None:
    trial, (low, high) = mistake.trial, mistake.corners.reshape(2, 2)
    reach = max(0.75 * (high - low).max(), 32)
    x1, y1, x2, y2 = np.add.outer([-reach, reach], (low + high) / 2).ravel().clip(0).astype(int)
    crop = read_photo(trial.path)[y1:y2, x1:x2, ::-1].copy()
    axes.imshow(crop, extent=(x1, x1 + crop.shape[1], y1 + len(crop), y1))
    axes.autoscale(False)
    shown = trial.found[trial.found[:, 5] >= confidence]
    for rows, colour in ((trial.truth, "lime"), (shown, "magenta")):
        for box in rows:
            axes.add_patch(Rectangle(box[:2], *box[2:4] - box[:2], fill=False, color=colour))
    axes.set_title(f"{_plain(trial.path.name[-30:])}\n{mistake.caption}", fontsize=9)


def _plain(text: str) -> str:
    """Matplotlib takes what lies between dollar signs as a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")
