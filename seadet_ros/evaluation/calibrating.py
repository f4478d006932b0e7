"""Fits a radar model's thresholds to clutter, simulated or recorded."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.evaluation.radar_scores import conditioned_windows
from seadet_ros.inference.models import Model, save_model
from seadet_ros.progress import OnProgress
from seadet_ros.radar.coherent.calibration import Calibration, supported_pfa, windows_needed
from seadet_ros.radar.coherent.classifier import score_images
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.recordings.radar_labels import LabelledRecording
from seadet_ros.sim.clutter import Sea, sea_clutter
from seadet_ros.sim.radar_examples import as_received, assorted_clutter

_CHUNK = 128
_STREAM = 2**40
"""Sets the calibration's seas apart from those of any training step."""


def calibrate_on_simulation(
    model: Model, output: Path, windows: int, on_progress: OnProgress
) -> None:
    """For every dwell that the model serves, on so many windows.

    A third are of the spikiest sea, so that the rate holds there too, and not only on average.
    """
    encoding, fitted = ENCODINGS[model.card["encoding"]], {}
    for index, dwell in enumerate(encoding.dwells):
        rng, scores = np.random.default_rng([_STREAM, dwell]), []
        for start in range(0, windows, _CHUNK):
            count = min(_CHUNK, windows - start)
            spiky = sea_clutter(rng, Sea.of_state(6, count // 3, rng.uniform(0, np.pi)), dwell)
            clutter = as_received(
                rng, np.r_[spiky, assorted_clutter(rng, count - len(spiky), dwell)]
            )
            scores.append(score_images(model.run, encoding.encode(clutter))[0])
            on_progress(index * windows + start, len(encoding.dwells) * windows)
        fitted[dwell] = Calibration.fit(np.concatenate(scores), "simulated")
    _save(model, fitted, output)


def calibrate_on_recordings(
    model: Model,
    recordings: Iterable[LabelledRecording],
    dwell: int,
    pfa: float,
    output: Path,
    on_progress: OnProgress,
) -> Calibration:
    """For one dwell, on windows that share no pulse. Refuses too little clutter for `pfa`."""
    encoding, scores = ENCODINGS[model.card["encoding"]], [np.empty(0)]
    if dwell not in encoding.dwells:
        raise InputError(f"this model serves dwell_pulses {encoding.dwells}, not {dwell}")
    window_s, cells = 0.0, 0
    for each in recordings:
        if each.clutter.any():
            capture, cells = each.recording.capture, int(each.clutter.sum())
            window_s = each.recording.window_pulses(dwell) / capture.prf_hz
            for done, (_, windows, usable) in enumerate(
                conditioned_windows(each.recording, dwell, None)
            ):
                tiles = encoding.encode(windows[each.clutter], usable[each.clutter])
                scores.append(score_images(model.run, tiles)[0])
                on_progress(done * window_s, each.recording.duration_s)
    clutter = np.concatenate(scores)
    clutter = clutter[np.isfinite(clutter)]
    if not len(clutter):
        raise InputError("these recordings hold no usable cell of clutter")
    if (short := windows_needed(pfa) - len(clutter)) > 0:
        raise InputError(
            f"{len(clutter):,} independent windows support a false-alarm rate of "
            f"{supported_pfa(len(clutter)):.2g}, not {pfa:g}: that needs {short:,} more, "
            f"which is {np.ceil(short / cells) * window_s:,.0f} s more of {cells} cell{'s' * (cells > 1)}"
        )
    calibration = Calibration.fit(clutter, "recorded")
    _save(model, {dwell: calibration}, output)
    return calibration


def _save(model: Model, fitted: dict[int, Calibration], output: Path) -> None:
    fresh = {str(dwell): dataclasses.asdict(calibration) for dwell, calibration in fitted.items()}
    save_model(model.path, model.card | {"calibration": model.card["calibration"] | fresh}, output)
