"""A trial's report.html and tracks.geojson."""

from pathlib import Path
from typing import Any

import numpy as np

from seadet_ros.console.film import Film
from seadet_ros.console.history import TrialHistory
from seadet_ros.console.page import render

FILES = {
    "report.html": rb"(?s).{0,999}<title>Sea trial report</title>",
    "tracks.geojson": rb'{"type": "FeatureCollection", "features": \[(\]}|.*"confirmed_s": .*)\n\Z',
}
_MOST_ROWS, _MOST_CARDS = 60, 200


def write_geojson(history: TrialHistory, folder: Path) -> None:
    with (folder / "tracks.geojson").open("wb") as file:
        file.write(b'{"type": "FeatureCollection", "features": [')
        file.writelines(b", " * bool(n) + feature for n, feature in enumerate(history.features()))
        file.write(b"]}\n")


def write_report(history: TrialHistory, film: Film, summary: dict[str, Any], folder: Path) -> None:
    notable = sorted(history.shown, key=lambda track: track.interest, reverse=True)
    cards = [track for track in notable if track.picture]
    hits = np.reshape(history.hits.items, (-1, 3))
    duration_s, farthest_m = max(summary["duration_s"], 1), 1.1 * hits[:, 1].max(initial=100)
    parts = render(
        "review",
        source="simulation" if summary["simulated"] else "recording",
        summary=summary,
        texts=film.texts(),
        jpegs=film.jpegs(),
        cards=sorted(cards[:_MOST_CARDS], key=lambda track: track.id),
        rows=sorted(notable[:_MOST_ROWS], key=lambda track: track.id),
        hits=hits.tolist(),
        duration_s=duration_s,
        time_ticks=_ticks(duration_s),
        farthest_m=farthest_m,
        range_ticks=_ticks(farthest_m),
    )
    with (folder / "report.html").open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(parts)


def _ticks(most: float) -> list[float]:
    """From 0, at a round step."""
    decade = 10 ** np.floor(np.log10(most / 8))
    step = next(decade * each for each in (1, 2, 5, 10) if decade * each >= most / 8)
    return np.arange(0, most, step).round(3).tolist()
