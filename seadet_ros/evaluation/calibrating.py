"""Fits a radar model's thresholds to clutter, simulated or recorded."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.evaluation.radar_scores import conditioned_windows, sequence_scores
from seadet_ros.inference.models import Model, save_model
from seadet_ros.progress import OnProgress
from seadet_ros.radar.coherent.calibration import (
    SEQUENCE_HOPS,
    Calibration,
    supported_pfa,
    windows_needed,
)
from seadet_ros.radar.coherent.classifier import calibrations
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.coherent.scoring import score_images
from seadet_ros.recordings.capture import Capture
from seadet_ros.recordings.iq import Recording
from seadet_ros.recordings.radar_labels import LabelledRecording
from seadet_ros.sim.clutter import Sea, sea_clutter
from seadet_ros.sim.radar_examples import as_received, assorted_clutter

_CHUNK = 128
_SEQUENCE_CELLS, _SEQUENCE_PULSES = 48, 8192
"""The size of each simulated stretch of sea. It lasts much longer than the evidence of clutter does."""
_SEQUENCE_COST = 10
"""About how many single windows take as long as one with memory, for the progress bar."""
_STREAM = 2**40
"""A seed that keeps the calibration's seas distinct from those of any training step."""


class Fitted(NamedTuple):
    alone: Calibration
    sequences: Calibration | None
    """None for an encoding that has no memory, or if there was too little clutter for it."""
    lacking: str = ""
    """Says how much more clutter the calibration with memory would need."""


def calibrate_on_simulation(
    model: Model, output: Path, windows: int, on_progress: OnProgress
) -> None:
    """Calibrates every dwell that the model supports, on this many independent windows."""
    encoding, alone = ENCODINGS[model.card["encoding"]], {}
    steps = len(encoding.dwells) * windows
    if encoding.has_memory:
        steps += _SEQUENCE_COST * windows
    for index, dwell in enumerate(encoding.dwells):
        rng, scores = np.random.default_rng([_STREAM, dwell]), []
        for start in range(0, windows, _CHUNK):
            clutter = as_received(rng, _seas(rng, min(_CHUNK, windows - start), dwell))
            scores.append(score_images(model.run, encoding.encode(clutter))[0])
            on_progress(index * windows + start, steps)
        alone[dwell] = Calibration.fit(np.concatenate(scores), "simulated")
    sequences = {}
    if encoding.has_memory:
        sequences = simulated_sequences(
            model,
            windows,
            lambda done, _: on_progress(steps - _SEQUENCE_COST * (windows - done), steps),
        )
    save_calibrated(model, alone, sequences, output)


def simulated_sequences(
    model: Model, windows: int, on_progress: OnProgress
) -> dict[int, Calibration]:
    """Calibrates the scores with memory at every dwell, on at least this many independent windows.

    At each rank, a flat calm's score is used if it is the higher. A short window cannot tell that
    sea's narrow Doppler band from a target's line, and memory adds up the error.
    """
    dwells, rng = ENCODINGS[model.card["encoding"]].dwells, np.random.default_rng(_STREAM)
    scores: dict[int, list[np.ndarray]] = {dwell: [] for dwell in dwells}
    while (done := sum(each[0].size for each in scores[max(dwells)]) // SEQUENCE_HOPS) < windows:
        on_progress(done, windows)
        calm = sea_clutter(rng, Sea.of_state(0, _SEQUENCE_CELLS), _SEQUENCE_PULSES)
        seas = [
            Recording(Path("sea"), iq.T, Capture())
            for iq in (calm, _seas(rng, _SEQUENCE_CELLS, _SEQUENCE_PULSES))
        ]
        for dwell in dwells:
            scores[dwell].append(
                np.array([sequence_scores(model, sea, dwell).ravel() for sea in seas])
            )
    return {
        dwell: Calibration.fit(np.sort(np.hstack(parts)).max(axis=0), "simulated", SEQUENCE_HOPS)
        for dwell, parts in scores.items()
    }


def _seas(rng: np.random.Generator, count: int, pulses: int) -> np.ndarray:
    """A third are the spikiest sea, so that the rate holds there too, and not only on average."""
    spiky = sea_clutter(rng, Sea.of_state(6, count // 3, rng.uniform(0, np.pi)), pulses)
    return np.r_[spiky, assorted_clutter(rng, count - len(spiky), pulses)]


def calibrate_on_recordings(
    model: Model,
    recordings: Iterable[LabelledRecording],
    dwell: int,
    pfa: float,
    output: Path,
    on_progress: OnProgress,
) -> Fitted:
    """Calibrates one dwell. Refuses recordings with too few non-overlapping windows for `pfa`.

    Calibrating the scores with memory needs more clutter. If there is not enough for that, the
    model will judge each window alone.
    """
    encoding, alone, sequences = ENCODINGS[model.card["encoding"]], [], []
    if dwell not in encoding.dwells:
        raise InputError(f"this model serves dwell_pulses {encoding.dwells}, not {dwell}")
    cell_seconds, cells = 0.0, 0
    for each in recordings:
        if each.clutter.any():
            recording, cells = each.recording, int(each.clutter.sum())
            window_s = recording.window_pulses(dwell) / recording.capture.prf_hz
            end_to_end = conditioned_windows(recording, dwell, None)
            for done, (_, windows, usable) in enumerate(end_to_end):
                tiles = encoding.encode(windows[each.clutter], usable[each.clutter])
                alone.append(score_images(model.run, tiles)[0])
                cell_seconds += window_s * np.isfinite(alone[-1]).sum()
                on_progress(done * window_s, recording.duration_s)
            if encoding.has_memory:
                sequences.append(sequence_scores(model, recording, dwell)[:, each.clutter].ravel())

    def lacking(count: int) -> str:
        if (short := windows_needed(pfa) - count) <= 0:
            return ""
        more_s = np.ceil(short / cells) * cell_seconds / max(count, 1)
        return (
            f"{count:,} independent windows support a false-alarm rate of "
            f"{supported_pfa(count):.2g}, not {pfa:g}: that needs {short:,} more, "
            f"which is {more_s:,.0f} s more of {cells} cell{'s' if cells > 1 else ''}"
        )

    scores, with_memory = _finite(alone), _finite(sequences)
    if not len(scores):
        raise InputError("these recordings hold no usable cell of clutter")
    if lacking(len(scores)):
        raise InputError(lacking(len(scores)))
    fitted = Fitted(Calibration.fit(scores, "recorded"), None)
    if encoding.has_memory:
        fitted = fitted._replace(lacking=lacking(len(with_memory) // SEQUENCE_HOPS))
        if not fitted.lacking:
            fitted = Fitted(fitted.alone, Calibration.fit(with_memory, "recorded", SEQUENCE_HOPS))
    memory = {dwell: fitted.sequences} if fitted.sequences else {}
    save_calibrated(model, {dwell: fitted.alone}, memory, output)
    return fitted


def _finite(parts: list[np.ndarray]) -> np.ndarray:
    scores = np.concatenate([np.empty(0), *parts])
    return scores[np.isfinite(scores)]


def save_calibrated(
    model: Model, alone: dict[int, Calibration], sequences: dict[int, Calibration], output: Path
) -> None:
    """Saves the model. A dwell that is calibrated again loses both of its earlier calibrations."""
    card = dict(model.card)
    for kind, fresh in (("calibration", alone), ("sequence_calibration", sequences)):
        kept = {n: each for n, each in calibrations(card, kind).items() if n not in alone}
        card[kind] = {str(n): dataclasses.asdict(each) for n, each in (kept | fresh).items()}
    save_model(model.path, card, output)
