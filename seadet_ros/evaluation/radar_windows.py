"""A labelled recording as a table of windows: when, which cell, which label, and every score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from seadet_ros.evaluation.radar_scores import conditioned_windows
from seadet_ros.inference.models import Model
from seadet_ros.navigation.transforms import SECOND_NS
from seadet_ros.progress import OnProgress
from seadet_ros.radar.coherent import classical
from seadet_ros.radar.coherent.calibration import independent_s
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.coherent.scoring import score_images
from seadet_ros.recordings.iq import Recording
from seadet_ros.recordings.mounting import EPOCH_NS
from seadet_ros.recordings.radar_labels import LabelledRecording


@dataclass(frozen=True)
class WindowTable:
    """One row for each window of each labelled cell."""

    start: np.ndarray
    stop: np.ndarray
    """A window's `start` and `stop` are shares of the recording's length."""
    is_target: np.ndarray
    features: np.ndarray
    """The classical detectors' features, (rows, 3)."""
    scores: dict[str, np.ndarray]
    """The scores of each model, by its name."""
    independent_share: float
    windows: np.ndarray
    """(rows, pulses) if they were kept, else (rows, 0)."""
    memory_shares: dict[str, float] = field(default_factory=dict)
    """The smaller `independent_share` of each detector that has memory."""

    def share_for(self, detector: str) -> float:
        return self.memory_shares.get(detector, self.independent_share)

    @classmethod
    def joined(cls, tables: Sequence["WindowTable"]) -> "WindowTable":
        def column(name: str) -> np.ndarray:
            return np.concatenate([getattr(table, name) for table in tables])

        scores = {
            name: np.concatenate([table.scores[name] for table in tables])
            for name in tables[0].scores
        }
        share = min(table.independent_share for table in tables)
        return cls(
            column("start"),
            column("stop"),
            column("is_target"),
            column("features"),
            scores,
            share,
            column("windows"),
            {n: min(table.memory_shares[n] for table in tables) for n in tables[0].memory_shares},
        )


def tabulate(
    labelled: LabelledRecording,
    models: Mapping[str, Model],
    dwell: int,
    hop_pulses: int,
    integrate: int = 1,
    keep_windows: bool = False,
    on_progress: OnProgress = lambda *_: None,
    with_memory: Mapping[str, Callable[[Recording], np.ndarray]] = {},
) -> WindowTable:
    """With `integrate`, a row is the mean over that many windows laid end to end.

    Each of `with_memory` scores all the same windows of a recording in turn, as (windows, cells).
    """
    recording, cells = labelled.recording, labelled.target | labelled.clutter
    starts_s, rows, kept = [], [], []
    for beam, windows, usable in conditioned_windows(recording, dwell, hop_pulses):
        windows, usable = windows[cells], usable[cells]
        row = np.full((len(windows), 3 + len(models)), np.nan)
        row[usable, :3] = classical.features(windows[usable])
        for column, model in enumerate(models.values(), 3):
            tiles = ENCODINGS[model.card["encoding"]].encode(windows, usable)
            row[:, column] = score_images(model.run, tiles)[0]
        starts_s.append((beam.stamp_ns - EPOCH_NS) / SECOND_NS)
        rows.append(row)
        kept.append(windows if keep_windows else windows[:, :0].copy())
        on_progress(starts_s[-1], recording.duration_s)

    values = np.reshape(rows, (-1, cells.sum(), 3 + len(models)))
    values[..., :3] = classical.relative(values[..., :3], labelled.clutter[cells])
    values = np.dstack([values, *(score(recording)[:, cells] for score in with_memory.values())])
    hop_s = hop_pulses / recording.capture.prf_hz
    window_s = recording.window_pulses(dwell) / recording.capture.prf_hz
    step = max(1, round(window_s / hop_s))
    count = max(0, len(values) - step * (integrate - 1))
    values = np.mean(
        [values[first : first + count] for first in range(0, step * integrate, step)], axis=0
    )
    span_s = window_s + (integrate - 1) * step * hop_s

    good = np.isfinite(values).all(axis=2)
    window, cell = np.nonzero(good)
    start = np.array(starts_s)[window] / recording.duration_s
    return WindowTable(
        start,
        start + span_s / recording.duration_s,
        labelled.target[cells][cell],
        values[good][:, :3],
        dict(zip([*models, *with_memory], values[good][:, 3:].T, strict=True)),
        min(1.0, hop_s / span_s),
        np.reshape(kept, (len(kept), cells.sum(), -1 if keep_windows else 0))[window, cell],
        dict.fromkeys(with_memory, min(1.0, hop_s / independent_s(window_s))),
    )
