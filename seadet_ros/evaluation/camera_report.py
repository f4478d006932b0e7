"""The files that `seadet camera evaluate` writes."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from seadet_ros.camera.boxes import areas
from seadet_ros.evaluation.camera_scores import (
    RECALLS,
    SIZES,
    PhotoResult,
    Scores,
    match_boxes,
    score,
)
from seadet_ros.evaluation.plotting import literal, save_plot
from seadet_ros.outputs import PLOT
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
    result: PhotoResult
    corners: np.ndarray
    caption: str


def write_camera_report(
    results: Sequence[PhotoResult], names: Sequence[str], confidence: float, folder: Path
) -> str:
    """Returns the text of table.md."""
    kinds = np.unique(np.concatenate([result.truth[:, 4] for result in results])).astype(int)
    scores = {
        (names[kind], size): found
        for kind in kinds
        for size in SIZES
        if (found := score(results, kind, confidence, size))
    }
    rows = [*_means(scores), *((*key, each.boxes, each.figures) for key, each in scores.items())]
    with open_table(folder / "metrics.csv", ("class", "size", "boxes", *rows[0][3])) as table:
        table.add(
            (as_text(name), size, boxes, *(f"{value:.4f}" for value in figures.values()))
            for name, size, boxes, figures in rows
        )
    save_plot(_draw_curves(scores), folder / "pr.png")
    save_plot(_draw_mistakes(results, names, confidence), folder / "misses.png")

    lines = [_HEADINGS, ["---"] * len(_HEADINGS)] + [
        [name.replace("|", r"\|"), size, str(boxes), *(f"{v:.3f}" for v in [*figures.values()][:5])]
        for name, size, boxes, figures in rows
    ]
    text = (
        f"{len(results)} photos. Precision and recall are at a confidence of {confidence:g} and an "
        "overlap of 0.5.\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
    )
    if empty := [result for result in results if not len(result.truth) + len(result.crowds)]:
        false = np.mean([(result.found[:, 5] >= confidence).sum() for result in empty])
        text += f"\n{false:.2f} false boxes a frame in the {len(empty)} photos with no true box.\n"
    (folder / "table.md").write_text(text, encoding="utf-8")
    return text


def _means(
    scores: dict[tuple[str, str], Scores],
) -> Iterator[tuple[str, str, int, dict[str, float]]]:
    """The mean over the classes at each size, which turns AP into mAP. False boxes are summed."""
    for size in SIZES:
        if parts := [each for key, each in scores.items() if key[1] == size]:
            figures = {}
            for name in parts[0].figures:
                total = sum(each.figures[name] for each in parts)
                figures[name] = total if name.startswith("false") else total / len(parts)
            yield "all", size, sum(each.boxes for each in parts), figures


def _draw_curves(scores: dict[tuple[str, str], Scores]) -> Figure:
    figure = Figure(figsize=(11, 5), layout="constrained")
    whole = [(name, each) for (name, size), each in scores.items() if size == "all"]
    commonest = sorted(whole, key=lambda pair: -pair[1].boxes)[:_MOST_CURVES]
    for level, (axes, overlap) in enumerate(zip(figure.subplots(1, 2), (0.25, 0.5), strict=True)):
        for name, each in commonest:
            label = f" {literal(name)} ({each.boxes}): AP {each.curves[level].mean():.2f}"
            (line,) = axes.plot(RECALLS, each.curves[level], label=label)
            axes.plot(each.recall[level], each.precision[level], "o", color=line.get_color())
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.set_title(f"At an overlap of {overlap}. A dot marks the confidence.")
        axes.grid(alpha=0.3)
        axes.legend(loc="lower left")
    return figure


def _draw_mistakes(
    results: Sequence[PhotoResult], names: Sequence[str], confidence: float
) -> Figure:
    """The true boxes that scored lowest, largest first, and the false boxes that scored highest."""
    missed, false = [], []
    for result in results:
        for kind in np.unique(np.r_[result.truth[:, 4], result.found[:, 4]]).astype(int):
            matches, name = match_boxes(result, kind), literal(names[kind])
            for box, best in zip(matches.truth[:, :4], matches.found_at[0], strict=True):
                if best < confidence:
                    missed.append(
                        _Mistake((-best, float(areas(box))), result, box, f"{name} {best:.2f}")
                    )
            for box in matches.boxes[matches.false[0] & (matches.boxes[:, 5] >= confidence)]:
                false.append(_Mistake((box[5], 0), result, box[:4], f"{name} {box[5]:.2f}"))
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
    result, (low, high) = mistake.result, mistake.corners.reshape(2, 2)
    reach = max(0.75 * (high - low).max(), 32)
    x1, y1, x2, y2 = np.add.outer([-reach, reach], (low + high) / 2).ravel().clip(0).astype(int)
    crop = read_photo(result.path)[y1:y2, x1:x2, ::-1].copy()
    axes.imshow(crop, extent=(x1, x1 + crop.shape[1], y1 + len(crop), y1))
    axes.autoscale(False)
    shown = result.found[result.found[:, 5] >= confidence]
    for rows, colour in ((result.truth, "lime"), (shown, "magenta")):
        for box in rows:
            axes.add_patch(Rectangle(box[:2], *box[2:4] - box[:2], fill=False, color=colour))
    axes.set_title(f"{literal(result.path.name[-30:])}\n{mistake.caption}", fontsize=9)
