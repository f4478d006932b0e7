"""The classifier's stage: it scores each window's images, applies the thresholds, and makes plots."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.navigation.transforms import SECOND_NS, Motion, Transform
from seadet_ros.radar.coherent.adaptation import AdaptiveThreshold
from seadet_ros.radar.coherent.calibration import HIGHEST_PFA, Calibration, independent_s
from seadet_ros.radar.coherent.detector import Detector, Scores
from seadet_ros.radar.coherent.encoder import RadarModelSettings, Tiles
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.coherent.looks import Look
from seadet_ros.radar.coherent.own_motion import OwnMotion
from seadet_ros.radar.coherent.scoring import Network, score_images
from seadet_ros.radar.plots import BearingSettings, CellScores, find_plots
from seadet_ros.settings.declaring import setting
from seadet_ros.stage import Stage
from seadet_ros.tracking.measurements import Coverage, Measurements

_EARLY = 0.9
"""A window that comes after this share of the usual spacing still joins the sample of the sea."""


@dataclass(frozen=True)
class ClassifierSettings(BearingSettings, RadarModelSettings):
    pfa: float = setting(
        1e-3,
        "The false-alarm rate, for each cell of each window.",
        "",
        (1e-9, HIGHEST_PFA),
        live=True,
    )
    adapt_threshold: bool = setting(
        True, "Adapt the threshold to the present sea. It needs five range cells or more."
    )
    lone_cell_m: float = setting(
        15.0, "A cell's depth, if the radar sends only one.", "m", (0.1, 1e3)
    )
    radar_threads: int = setting(2, "Threads for the model.", "", (1, 64))


class Detections(NamedTuple):
    cells: CellScores
    plots: Measurements
    peaks: CellScores
    """The strongest cell of each plot."""


def calibrations(card: dict[str, Any], kind: str) -> dict[int, Calibration]:
    """A model's calibrations, by dwell.

    `kind` is "calibration" for single windows, or "sequence_calibration" for the scores with
    memory.
    """
    return {int(dwell): Calibration(**values) for dwell, values in card.get(kind, {}).items()}


class RadarClassifier(Stage):
    """It has memory at each dwell for which the model is calibrated on sequences."""

    def __init__(self, settings: ClassifierSettings, card: dict[str, Any], run: Network) -> None:
        self._card, self._run, self.encoding = card, run, card["encoding"]
        self._alone = calibrations(card, "calibration")
        self._sequences = calibrations(card, "sequence_calibration")
        if not self._alone:
            raise InputError("this radar model has no calibration: run `seadet radar calibrate`")
        self.motion = OwnMotion()
        self._detector = Detector(card, run)
        self._stream, self._latest_ns = ("", 0), 0
        self.configure(settings)

    def configure(self, settings: ClassifierSettings) -> None:
        """Raises, and changes nothing, if the calibration cannot support the rate."""
        for calibration in self._sequences.values():
            calibration.threshold(settings.pfa)
        self._stored_alone = {n: c.threshold(settings.pfa) for n, c in self._alone.items()}
        self._settings = settings
        self._adaptive: dict[tuple[object, ...], list[AdaptiveThreshold]] = {}

    def warm_up(self) -> None:
        shape = ENCODINGS[self.encoding].tile_shape(max(self._alone))
        self._run(np.zeros((1, *shape), np.uint8))

    def process(
        self, value: Tiles | Motion | Transform, now_ns: int
    ) -> tuple[Measurements | Coverage | CellScores, ...]:
        if not isinstance(value, Tiles):
            self.motion.add(value)
            return ()
        found = self.classify(value)
        beam, usable = value.beam, np.isfinite(found.cells.scores).any()
        half_m = beam.cell_m(len(value.images), self._settings.lone_cell_m) / 2
        span_m = beam.first_range_m - half_m, beam.last_range_m + half_m
        arc_rad = beam.bearing_rad - beam.width_rad / 2, beam.width_rad
        blind_m = np.array([[0], [0 if usable else np.inf]])  # No range is hidden, or all are.
        coverage = Coverage(beam.stamp_ns, beam.frame_id, *arc_rad, *span_m, blind_m)
        return found.plots, coverage, found.peaks

    def classify(self, tiles: Tiles) -> Detections:
        self._refuse_mismatch(tiles)
        self._restart_on_new_stream(tiles)
        beam, count = tiles.beam, len(tiles.images)
        look = Look.of(tiles, self.motion.antenna(beam), self._settings.lone_cell_m)
        scores, thresholds, margins = self._score(tiles, look)
        cells = CellScores(
            beam.stamp_ns,
            beam.frame_id,
            beam.bearing_rad,
            np.arange(count),
            look.ranges_m,
            scores.total,
            thresholds,
            scores.radial_mps,
            scores.window,
        )
        noise_rad = np.radians(self._settings.bearing_noise_deg)
        return Detections(cells, *find_plots(cells, margins, beam, look.cell_m, noise_rad))

    def _score(self, tiles: Tiles, look: Look) -> tuple[Scores, np.ndarray, np.ndarray]:
        """Returns the scores, their thresholds, and the margins over the single-window threshold."""
        adaptive = self._adaptive_for(tiles)
        for_one, thresholds = adaptive[0].thresholds, adaptive[-1].thresholds
        if tiles.dwell_pulses in self._sequences:
            stored = self._stored_alone[tiles.dwell_pulses]
            scores = self._detector.score(tiles, look, thresholds, np.maximum(for_one - stored, 0))
            thresholds = self._detector.latest_thresholds(thresholds, for_one)
            margins = scores.fresh - stored
        else:
            alone, radial_mps = score_images(self._run, tiles.images[:])
            scores = Scores(alone, radial_mps, alone, alone, np.zeros(len(alone), bool))
            margins = alone - thresholds
        if self._settings.adapt_threshold:
            for each, judged in zip(adaptive, (scores.window, scores.total), strict=False):
                each.learn(tiles.beam, np.where(scores.strong, np.inf, judged))
        return scores, thresholds, margins

    def _restart_on_new_stream(self, tiles: Tiles) -> None:
        """Starts afresh for another radar or dwell, or if time goes back, as when a bag loops."""
        stream = tiles.beam.frame_id, tiles.dwell_pulses
        if stream != self._stream or tiles.beam.stamp_ns <= self._latest_ns:
            self._detector, self._adaptive = Detector(self._card, self._run), {}
        self._stream, self._latest_ns = stream, tiles.beam.stamp_ns

    def _refuse_mismatch(self, tiles: Tiles) -> None:
        shape = tiles.images.shape[1:]
        expected = ENCODINGS[self.encoding].tile_shape(tiles.dwell_pulses)
        if shape != expected:
            raise InputError(
                f"tiles of {shape[0]} x {shape[1]} are not the {self.encoding} encoding's "
                f"{expected[0]} x {expected[1]}: give both radar nodes the same radar_model"
            )
        if tiles.dwell_pulses not in self._alone:
            raise InputError(f"the model is not calibrated for dwell_pulses {tiles.dwell_pulses}")

    def _adaptive_for(self, tiles: Tiles) -> list[AdaptiveThreshold]:
        """The adaptive threshold for single windows, then that with memory if there is one."""
        dwell, count, pfa = tiles.dwell_pulses, len(tiles.images), self._settings.pfa
        layout = (count, tiles.beam.first_range_m, tiles.beam.last_range_m)
        if layout not in self._adaptive:
            kinds = (
                (self._alone, tiles.duration_s / 2),
                (self._sequences, independent_s(tiles.duration_s)),
            )
            fresh = [
                AdaptiveThreshold(each[dwell], pfa, count, round(_EARLY * apart_s * SECOND_NS))
                for each, apart_s in kinds
                if dwell in each
            ]
            self._adaptive = {layout: fresh}
        return self._adaptive[layout]
