"""The CSV files that commands write."""

import csv
import fcntl
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import FileIO
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from seadet_ros.camera.boxes import Box
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.radar.plots import CellScores
from seadet_ros.tracking.reports import SMALLEST_M, AisIdentity, TrackReport

RADAR_COLUMNS = (
    *("time_s", "cell", "range_m", "score", "threshold", "detected", "radial_mps"),
    "window_score",
)
CAMERA_COLUMNS = ("image", "class", "score", "x1", "y1", "x2", "y2")
TRACK_COLUMNS = (
    *("time_s", "id", "class", "x_m", "y_m", "range_m", "bearing_deg"),
    *("speed_mps", "course_deg", "latitude", "longitude", "cpa_m", "tcpa_s", "error_m"),
    *("stamp_s", "length_m", "width_m", "sources", "mmsi", "name", "ship_type", "not_on_radar"),
)
ALERT_COLUMNS = ("time_s", "kind", "level", "track_id", "text")
COMMAND_COLUMNS = ("time_s", "pan_rad", "tilt_rad", "zoom", "track_id")
_KINDS: dict[str, Any] = {
    **dict.fromkeys(
        ("image", "class", "frame_id", "sources", "name", "kind", "level", "text"), str
    ),
    **dict.fromkeys(("cell", "detected", "id", "track_id"), int),
}
"""The types of the columns that are not floats."""


class Table:
    """Rows reach the file as they are added, whole or not at all, even on a disk that fills."""

    def __init__(self, file: FileIO, columns: Sequence[str]) -> None:
        self._file = file
        self.fault = ""
        """Why some rows are missing."""
        self.rows = -1
        self.add([columns])

    def add(self, rows: Iterable[Sequence[object]]) -> None:
        self.add_lines([_line(row) for row in rows])

    def add_lines(self, lines: list[str]) -> None:
        if lines:
            self._write("\n".join(lines) + "\n")
            self.rows += len(lines)

    def _write(self, text: str) -> None:
        left, whole = text.encode("utf-8", "backslashreplace"), self._file.tell()
        try:
            while left:
                left = left[self._file.write(left) :]
        except OSError as error:
            self.fault = str(error.strerror)
            self._file.truncate(self._file.seek(whole))
            raise


class _Echo:
    """With this as its file, a CSV writer returns each line."""

    def write(self, line: str) -> str:
        return line[:-2]


_line: Callable[[Sequence[object]], str] = csv.writer(_Echo()).writerow


@contextmanager
def open_table(path: Path, columns: Sequence[str]) -> Iterator[Table]:
    with FileIO(path, "w") as file:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield Table(file, columns)


def read_table(path: Path) -> np.ndarray:
    with path.open(newline="", encoding="utf-8") as file:
        rows = csv.reader(file)
        return as_array(next(rows), rows)


def as_array(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> np.ndarray:
    """A structured array. An empty number becomes NaN, and an empty id 0."""
    kinds = [_KINDS.get(name, float) for name in columns]
    reader_of: dict[type, Callable[[Any], Any]] = {
        str: _plain_text,
        float: lambda value: float(value if value != "" else "nan"),
        int: lambda value: int(value or 0),
    }
    readers = [reader_of[kind] for kind in kinds]
    values = [tuple(read(each) for read, each in zip(readers, row, strict=True)) for row in rows]
    return np.array(
        values, [(n, object if k is str else k) for n, k in zip(columns, kinds, strict=True)]
    )


def _plain_text(text: str) -> str:
    return text[1:] if as_text(text[1:]) == text else text


def as_text(value: str) -> str:
    """A user's text, such that no spreadsheet will run it as a formula."""
    return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def radar_rows(cells: CellScores, start_ns: int) -> Iterator[Sequence[object]]:
    return (line.split(",") for line in radar_lines(cells, start_ns))


def radar_lines(cells: CellScores, start_ns: int) -> list[str]:
    time_s = f"{(cells.stamp_ns - start_ns) / SECOND_NS:.4f}"
    columns = (
        cells.cells,
        cells.ranges_m,
        cells.scores,
        cells.thresholds,
        cells.detected,
        cells.radial_mps,
        cells.alone,
    )
    form = time_s + ",%d,%.1f,%.4f,%.4f,%d,%.2f,%.4f"
    return [form % row for row in zip(*(c.tolist() for c in columns), strict=True)]


def camera_rows(image: str, boxes: Iterable[Box]) -> Iterator[Sequence[object]]:
    for box in boxes:
        corners = (f"{value:.1f}" for value in box.corners)
        yield as_text(image), as_text(box.name), f"{box.score:.4f}", *corners


def track_line(
    time_s: str,
    stamp_s: str,
    track: TrackReport,
    figures: Sequence[float],
    location_deg: tuple[float, float] | None,
) -> str:
    """`figures` are x, y, range, bearing, speed, course and error. A busy trial has millions of these."""
    x, y, range_m, bearing_deg, speed_mps, course_deg, error_m = figures
    place = "{:.7f},{:.7f}".format(*location_deg) if location_deg else ","
    approach = "," if isnan(track.cpa_m) else f"{track.cpa_m:.1f},{track.tcpa_s:.1f}"
    size = f"{track.length_m:.0f},{track.width_m:.0f}" if track.length_m > SMALLEST_M else ","
    bearing_deg, course_deg = round(bearing_deg, 2) % 360, round(course_deg, 2) % 360
    polar = f"{range_m:.2f},{bearing_deg:.2f},{speed_mps:.2f},{course_deg:.2f}"
    return (
        f"{time_s},{track.id},{_text_field(track.name)},{x:.2f},{y:.2f},"
        f"{polar.replace('nan', '')},{place},{approach},{error_m:.1f},{stamp_s},{size},"
        f"{track.sources},{_identity(track.ais)}"
    )


@lru_cache(5000)
def _identity(ais: AisIdentity | None) -> str:
    return (
        _line([ais.mmsi, as_text(ais.name), ais.ship_type or "", int(ais.not_on_radar)])
        if ais
        else ",,,"
    )


@lru_cache(1000)
def _text_field(text: str) -> str:
    return _line([as_text(text)])
