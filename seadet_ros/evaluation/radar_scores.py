"""Runs a recording through the same radar stages that the nodes run."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.inference.loading import load_classifier
from seadet_ros.radar.coherent import conditioning
from seadet_ros.radar.coherent.classifier import ClassifierSettings
from seadet_ros.radar.coherent.encoder import ClutterEncoder, EncoderSettings
from seadet_ros.radar.coherent.pulses import Beam
from seadet_ros.radar.plots import CellScores
from seadet_ros.recordings.iq import Recording
from seadet_ros.settings.parameters import Parameters


def _encoder(
    recording: Recording, settings: EncoderSettings, encoding: str, hop_pulses: int
) -> ClutterEncoder:
    """A hop of 0 keeps the settings' own."""
    recording.window_pulses(settings.dwell_pulses)
    capture = recording.capture
    hop_s = hop_pulses / capture.prf_hz or settings.hop_s
    return ClutterEncoder(replace(settings, carrier_hz=capture.carrier_hz, hop_s=hop_s), encoding)


def detect_in(
    recording: Recording, parameters: Parameters, hop_pulses: int = 0
) -> Iterator[CellScores]:
    """Every cell's score and threshold, window by window."""
    classifier = load_classifier(parameters.of(ClassifierSettings))
    encoder = _encoder(recording, parameters.of(EncoderSettings), classifier.encoding, hop_pulses)
    for block in recording.blocks():
        for tiles in encoder.encode(block):
            yield classifier.classify(tiles).cells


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
