"""A trial's report.html and tracks.geojson."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from seadet_ros.report.history import TrialHistory
from seadet_ros.tracking.classes import UNKNOWN

FILES = {
    "report.html": rb"(?s).{0,999}<title>Sea trial report</title>",
    "tracks.geojson": rb'{"type": "FeatureCollection", "features": \[(\]}|.*"confirmed_s": .*)\n\Z',
}
_COLOURS = ("#0b7fab", "#d9480f", "#7048e8", "#2b8a3e", "#c2255c", "#a07400")
_UNNAMED = "#7b8794"
_MOST_ROWS = 60


def write_trial_report(history: TrialHistory, summary: dict[str, Any], folder: Path) -> None:
    with (folder / "tracks.geojson").open("wb") as file:
        file.write(b'{"type": "FeatureCollection", "features": [')
        file.writelines(b", " * bool(n) + feature for n, feature in enumerate(history.features()))
        file.write(b"]}\n")

    tracks = history.shown
    named = [track_history for track_history in tracks if track_history.name != UNKNOWN]
    names = sorted({track_history.name for track_history in named})
    unnamed = sorted(
        (s for s in tracks if s.name == UNKNOWN), key=lambda s: s.interest, reverse=True
    )
    hits = np.reshape(history.hits.items, (-1, 3))
    duration_s, farthest_m = max(summary["duration_s"], 1), 1.1 * hits[:, 1].max(initial=100)
    pages = Environment(
        loader=PackageLoader("seadet_ros.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    pages.filters["base64"] = lambda data: b64encode(data).decode()
    page = pages.get_template("trial.html").render(
        summary=summary,
        shown=len(tracks),
        named=named,
        rows=sorted((named + unnamed)[:_MOST_ROWS], key=lambda track_history: track_history.id),
        colours={UNKNOWN: _UNNAMED} | {n: _COLOURS[i % len(_COLOURS)] for i, n in enumerate(names)},
        plan=_plan(history),
        hits=hits.tolist(),
        duration_s=duration_s,
        time_ticks=_ticks(duration_s),
        farthest_m=farthest_m,
        range_ticks=_ticks(farthest_m),
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="backslashreplace")


def _plan(history: TrialHistory) -> dict[str, Any]:
    """North up, in a square of 600 units."""
    boat = np.reshape(history.boat.items, (-1, 2))
    tracks = [s for s in history.shown if s.ranged]
    paths = [
        np.array([moment[1:3] for moment in track_history.path.items]) for track_history in tracks
    ]
    everything = np.concatenate([boat if len(boat) else np.zeros((1, 2)), *paths])
    middle = (everything.min(axis=0) + everything.max(axis=0)) / 2
    side_m = max(1.25 * np.ptp(everything, axis=0).max(), 200)

    def placed(points: np.ndarray) -> list[list[float]]:
        return (300 + (points - middle) * (1, -1) * 600 / side_m).round(1).tolist()

    step_m = _ticks(side_m)[1]
    return {
        "boat": placed(boat),
        "land": placed(history.land[:: len(history.land) // 3000 + 1]),
        "tracks": list(zip(tracks, map(placed, paths), strict=True)),
        "step_m": step_m,
        "step": 600 * step_m / side_m,
    }


def _ticks(most: float) -> list[float]:
    """From 0, at a round step."""
    decade = 10 ** np.floor(np.log10(most / 8))
    step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= most / 8)
    return np.arange(0, most, step).round(3).tolist()
