"""Runs a recording through the same radar stages that the nodes run."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.inference.models import Model
from seadet_ros.navigation.transforms import Pose
from seadet_ros.radar.coherent import conditioning
from seadet_ros.radar.coherent.classifier import ClassifierSettings, RadarClassifier
from seadet_ros.radar.coherent.detector import Detector
from seadet_ros.radar.coherent.encoder import ClutterEncoder, EncoderSettings, Tiles
from seadet_ros.radar.coherent.looks import Look
from seadet_ros.radar.coherent.memory import step_s
from seadet_ros.radar.coherent.pulses import Beam
from seadet_ros.radar.plots import CellScores
from seadet_ros.recordings.iq import Recording

if TYPE_CHECKING:  # It imports every stage, which takes longer than a short recording does.
    from seadet_ros.settings.parameters import Parameters


def _encoder(
    recording: Recording, settings: EncoderSettings, encoding: str, hop_pulses: int
) -> ClutterEncoder:
    """An encoder for this recording. With `hop_pulses` of 0, the hop is that of the settings."""
    recording.window_pulses(settings.dwell_pulses)  # Raises if the recording cannot give a window.
    capture = recording.capture
    hop_s = hop_pulses / capture.prf_hz if hop_pulses else settings.hop_s
    return ClutterEncoder(replace(settings, carrier_hz=capture.carrier_hz, hop_s=hop_s), encoding)


def _tiles(recording: Recording, encoder: ClutterEncoder) -> Iterator[Tiles]:
    return (tiles for block in recording.blocks() for tiles in encoder.encode(block))


def detect_in(
    recording: Recording, parameters: "Parameters", hop_pulses: int = 0
) -> Iterator[CellScores]:
    """As `detect_with`, with the model and settings that the nodes would take from these parameters."""
    settings = parameters.of(ClassifierSettings)
    model = Model(settings.radar_model, "radar", settings.radar_threads)
    return detect_with(model, recording, parameters.of(EncoderSettings), settings, hop_pulses)


def detect_with(
    model: Model,
    recording: Recording,
    encoding: EncoderSettings,
    classifying: ClassifierSettings,
    hop_pulses: int = 0,
) -> Iterator[CellScores]:
    """Every cell's score and threshold, window by window."""
    classifier = RadarClassifier(classifying, model.card, model.run)
    encoder = _encoder(recording, encoding, classifier.encoding, hop_pulses)
    windows = _tiles(recording, encoder)
    # As with the two nodes, the encoder works one window ahead of the classifier.
    with ThreadPoolExecutor(1) as beside:
        compiled, coming = beside.submit(classifier.warm_up), beside.submit(next, windows, None)
        encoder.warm_up()
        compiled.result()
        while tiles := coming.result():
            coming = beside.submit(next, windows, None)
            yield classifier.classify(tiles).cells


def sequence_scores(model: Model, recording: Recording, dwell_pulses: int) -> np.ndarray:
    """(windows, cells): the scores with memory, for a model that has no threshold for them yet.

    No threshold bounds what is carried, so clutter scores no lower here than it will in use.
    """
    settings, prf_hz = EncoderSettings(dwell_pulses=dwell_pulses), recording.capture.prf_hz
    hop_s = max(settings.hop_s, step_s(recording.window_pulses(dwell_pulses) / prf_hz))
    encoder = _encoder(recording, settings, model.card["encoding"], math.ceil(hop_s * prf_hz))
    detector, unbounded = Detector(model.card, model.run), np.full(recording.cells, np.inf)
    scores = [
        detector.score(tiles, Look.of(tiles, Pose(), recording.capture.cell_m), unbounded).total
        for tiles in _tiles(recording, encoder)
    ]
    return np.reshape(scores, (-1, recording.cells))


def conditioned_windows(
    recording: Recording, dwell_pulses: int, hop_pulses: int | None
) -> Iterator[tuple[Beam, np.ndarray, np.ndarray]]:
    """As `ClutterEncoder.conditioned`. With no hop, windows lie end to end, and so are independent."""
    hop_pulses = hop_pulses or recording.window_pulses(dwell_pulses)
    encoder = _encoder(recording, EncoderSettings(dwell_pulses=dwell_pulses), "doppler", hop_pulses)
    for block in recording.blocks():
        yield from encoder.conditioned(block)


def training_cells(recording: Recording, which: np.ndarray) -> list[np.ndarray]:
    """Whole cells at the models' pulse rate, with the receiver's offset and imbalance removed."""
    window = recording.window_pulses(1024)
    cells = np.ascontiguousarray(recording.iq().T[which])
    if not len(cells):
        return []
    if not conditioning.usable_cells(cells).all():
        raise InputError(f"{recording.path} has a cell that is constant, saturated or not finite")
    cells = conditioning.Imbalance(prior_windows=0).correct(
        cells - cells.mean(axis=1, keepdims=True)
    )
    return list(conditioning.resample(cells, round(cells.shape[1] * 1024 / window)))
