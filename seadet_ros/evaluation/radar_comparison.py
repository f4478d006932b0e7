"""Compares radar detectors on labelled recordings, each on windows that it has not seen."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.evaluation.radar_windows import WindowTable
from seadet_ros.radar.coherent import classical
from seadet_ros.radar.coherent.calibration import order_statistic

Key = tuple[str, str]
"""A recording's name and its polarisation."""
Scorer = Callable[[WindowTable, np.ndarray], np.ndarray]
"""Scores these rows of a table."""
Learner = Callable[[WindowTable, np.ndarray], Scorer]
"""Learns from these rows of a table."""

SPLITS = {
    "time": "by time: learn from the first 30%, set the threshold on the next 30%, test on the rest",
    "recording": "by recording: learn and set the threshold on the others of its polarisation",
    "random": "random 70/15/15, as in the paper. LEAKING: test windows share pulses with the rest",
}
_FEWEST_WINDOWS = 8


class Outcome(NamedTuple):
    key: Key
    detector: str
    target: np.ndarray
    clutter: np.ndarray
    """The scores of the test windows."""
    threshold: float
    threshold_windows: int
    """How many independent clutter windows the threshold rests on."""
    independent_share: float


@dataclass(frozen=True)
class _Parts:
    known: WindowTable
    learn: np.ndarray
    calibrate: np.ndarray
    test: np.ndarray
    """The masks `learn` and `calibrate` select rows of `known`, and `test` of the recording under
    test.
    """


def compare(
    tables: Mapping[Key, WindowTable],
    split: str,
    pfa: float,
    stored: Mapping[str, tuple[float, int]],
    learners: Mapping[str, Learner],
) -> Iterator[Outcome]:
    """`stored` gives each model's own threshold and its number of windows. Those are tested too."""
    for key, table in tables.items():
        parts = _split(tables, key, split)
        known = parts.known
        fixed: dict[str, Scorer] = {name: _model(name) for name in table.scores}
        fixed |= {
            "cell-averaging CFAR": _feature(classical.AMPLITUDE),
            "Doppler CFAR": _feature(classical.DOPPLER_PEAK),
        }
        learnt = {
            name: learn(known, parts.learn)
            for name, learn in {"three-feature": _hull, **learners}.items()
        }
        for name, score in (fixed | learnt).items():
            # A detector that is not trained here may also set its threshold on the training part.
            rows = parts.calibrate | parts.learn if name in fixed else parts.calibrate
            rows = rows & ~known.is_target
            independent = round(rows.sum() * known.share_for(name))
            thresholds = {name: (order_statistic(score(known, rows), pfa), independent)}
            if name in stored:
                thresholds[f"{name}, stored threshold"] = stored[name]
            scores, is_target = score(table, parts.test), table.is_target[parts.test]
            for label, (threshold, windows) in thresholds.items():
                yield Outcome(
                    key,
                    label,
                    scores[is_target],
                    scores[~is_target],
                    threshold,
                    windows,
                    table.share_for(name),
                )


def _split(tables: Mapping[Key, WindowTable], key: Key, split: str) -> _Parts:
    table = tables[key]
    if split == "time":
        start, stop = table.start, table.stop
        parts = _Parts(table, stop <= 0.3, (start >= 0.3) & (stop <= 0.6), start >= 0.6)
    elif split == "random":
        lot = np.random.default_rng(0).random(len(table.start))
        parts = _Parts(table, lot < 0.7, (lot >= 0.7) & (lot < 0.85), lot >= 0.85)
    else:
        others = [
            other
            for (name, polarisation), other in tables.items()
            if name != key[0] and polarisation == key[1]
        ]
        if not others:
            raise InputError(
                f"a split by recording needs another recording beside {' '.join(key).strip()}"
            )
        known = WindowTable.joined(others)
        parts = _Parts(
            known, known.stop <= 0.5, known.start >= 0.5, np.ones(len(table.start), bool)
        )
    clutter = ~parts.known.is_target
    fewest = min((parts.learn & clutter).sum(), (parts.calibrate & clutter).sum())
    if fewest < _FEWEST_WINDOWS or not parts.test.any():
        raise InputError(
            f"{' '.join(key).strip()} has too little usable clutter to split: give a longer _clutter file"
        )
    return parts


def _model(name: str) -> Scorer:
    return lambda table, rows: table.scores[name][rows]


def _feature(column: int) -> Scorer:
    return lambda table, rows: table.features[rows, column]


def _hull(known: WindowTable, learn: np.ndarray) -> Scorer:
    clutter = known.features[learn & ~known.is_target]
    return lambda table, rows: classical.hull_distance(clutter, table.features[rows])
