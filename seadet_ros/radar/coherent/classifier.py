"""Images to scores, to thresholds, to plots."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seadet_ros.errors import InputError
from seadet_ros.radar.coherent.adaptation import AdaptiveThreshold
from seadet_ros.radar.coherent.calibration import HIGHEST_PFA, Calibration
from seadet_ros.radar.coherent.conditioning import MODEL_PRF_HZ, MODEL_SPAN_MPS
from seadet_ros.radar.coherent.encoder import RadarModelSettings, Tiles
from seadet_ros.radar.coherent.encodings import ENCODINGS
from seadet_ros.radar.plots import BearingSettings, CellScores, find_plots
from seadet_ros.settings.declaring import setting
from seadet_ros.stage import Stage
from seadet_ros.tracking.measurements import Coverage, Measurements

_BATCH_PIXELS = 2**18


@dataclass(frozen=True)
class ClassifierSettings(BearingSettings, RadarModelSettings):
    pfa: float = setting(
        1e-3,
        "The false-alarm rate, for each cell of each window.",
        "",
        (1e-9, HIGHEST_PFA),
        live=True,
    )
    adapt_threshold: bool = setting(True, "Follow the sea, where there are five cells or more.")
    lone_cell_m: float = setting(
        15.0, "A cell's depth, if the radar sends only one.", "m", (0.1, 1e3)
    )
    radar_threads: int = setting(2, "Threads for the model.", "", (1, 64))


class Verdict(NamedTuple):
    cells: CellScores
    plots: Measurements
    peaks: CellScores
    """The strongest cell of each plot."""


def score_images(
    run: Callable[[np.ndarray], np.ndarray], images: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The log odds of a target in each image, and its radial speed in m/s. NaN for blank images."""
    batch = max(1, _BATCH_PIXELS // images[0].size)
    evidence = np.concatenate([run(images[i : i + batch]) for i in range(0, len(images), batch)])
    peak, bins = evidence.argmax(axis=1), evidence.shape[1]
    top = evidence.max(axis=1)
    weights = np.exp(evidence - top[:, None])
    scores = top + np.log(weights.sum(axis=1))
    scores[images.max(axis=(1, 2)) == 0] = np.nan
    if bins == 1:
        return scores, np.full(len(scores), np.nan)
    around = np.arange(-1, 2)
    near = np.take_along_axis(weights, (peak[:, None] + around) % bins, axis=1)
    doppler = (peak + near @ around / near.sum(axis=1)) / bins % 1 - 0.5
    return scores, -doppler * MODEL_SPAN_MPS


class RadarClassifier(Stage):
    def __init__(
        self,
        settings: ClassifierSettings,
        card: dict[str, Any],
        run: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self._run, self.encoding = run, card["encoding"]
        self._calibrations = {int(n): Calibration(**c) for n, c in card["calibration"].items()}
        if not self._calibrations:
            raise InputError("this radar model has no calibration: run `seadet radar calibrate`")
        self.configure(settings)

    def configure(self, settings: ClassifierSettings) -> None:
        """Raises, and changes nothing, if the calibration cannot support the rate."""
        self._stored = {n: c.threshold(settings.pfa) for n, c in self._calibrations.items()}
        self._settings = settings
        self._adaptive: dict[tuple[object, ...], AdaptiveThreshold] = {}

    def warm_up(self) -> None:
        shape = ENCODINGS[self.encoding].tile_shape(max(self._calibrations))
        self._run(np.zeros((1, *shape), np.uint8))

    def process(self, value: Tiles, now_ns: int) -> tuple[Measurements, Coverage, CellScores]:
        verdict = self.classify(value)
        beam, usable = value.beam, np.isfinite(verdict.cells.scores).any()
        half_m = self._cell_m(beam.ranges_m(len(value.images))) / 2
        span_m = beam.first_range_m - half_m, beam.last_range_m + half_m
        arc_rad = beam.bearing_rad - beam.width_rad / 2, beam.width_rad
        coverage = Coverage(
            beam.stamp_ns,
            beam.frame_id,
            *arc_rad,
            *span_m,
            np.array([[0], [0 if usable else np.inf]]),
        )
        return verdict.plots, coverage, verdict.peaks

    def classify(self, tiles: Tiles) -> Verdict:
        self._refuse_foreign(tiles)
        beam, count = tiles.beam, len(tiles.images)
        scores, radial_mps = score_images(self._run, tiles.images)
        ranges_m = beam.ranges_m(count)
        cells = CellScores(
            beam.stamp_ns,
            beam.frame_id,
            beam.bearing_rad,
            np.arange(count),
            ranges_m,
            scores,
            self._thresholds(tiles, scores),
            radial_mps,
        )
        noise_rad = np.radians(self._settings.bearing_noise_deg)
        return Verdict(cells, *find_plots(cells, beam, self._cell_m(ranges_m), noise_rad))

    def _cell_m(self, ranges_m: np.ndarray) -> float:
        return ranges_m[1] - ranges_m[0] if len(ranges_m) > 1 else self._settings.lone_cell_m

    def _refuse_foreign(self, tiles: Tiles) -> None:
        shape = tiles.images.shape[1:]
        expected = ENCODINGS[self.encoding].tile_shape(tiles.dwell_pulses)
        if shape != expected:
            raise InputError(
                f"tiles of {shape[0]} x {shape[1]} are not the {self.encoding} encoding's "
                f"{expected[0]} x {expected[1]}: give both radar nodes the same radar_model"
            )
        if tiles.dwell_pulses not in self._calibrations:
            raise InputError(f"the model is not calibrated for dwell_pulses {tiles.dwell_pulses}")

    def _thresholds(self, tiles: Tiles, scores: np.ndarray) -> np.ndarray:
        dwell, beam = tiles.dwell_pulses, tiles.beam
        if not self._settings.adapt_threshold:
            return np.full(len(scores), self._stored[dwell])
        layout = (dwell, len(scores), beam.first_range_m, beam.last_range_m)
        if layout not in self._adaptive:
            dwell_ns = round(dwell / MODEL_PRF_HZ * 1e9)
            fresh = AdaptiveThreshold(
                self._calibrations[dwell], self._settings.pfa, len(scores), dwell_ns
            )
            self._adaptive = {layout: fresh}
        return self._adaptive[layout].judge(beam, scores)
