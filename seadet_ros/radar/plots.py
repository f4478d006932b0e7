"""Radar detections as points: one for each target, however many cells it lights."""

from dataclasses import dataclass

import numpy as np

from seadet_ros.radar.coherent.pulses import Beam
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.tracking.measurements import Measurement, Measurements


@dataclass(frozen=True)
class BearingSettings(Settings):
    bearing_noise_deg: float = setting(1.0, "The error of the reported bearing.", "deg", (0.01, 30))


@dataclass(frozen=True)
class Land:
    """The near edges of extended echoes."""

    stamp_ns: int
    frame_id: str
    points: np.ndarray
    """(points, 2) in the radar's frame."""


@dataclass(frozen=True)
class CellScores:
    """Some or all cells of one window. Each array holds one value a cell."""

    stamp_ns: int
    frame_id: str
    bearing_rad: float | np.ndarray
    cells: np.ndarray
    ranges_m: np.ndarray
    scores: np.ndarray
    """NaN for a cell that could not be used."""
    thresholds: np.ndarray
    radial_mps: np.ndarray
    """Over the ground, positive away from the radar. NaN from a model that has no Doppler."""

    @property
    def detected(self) -> np.ndarray:
        return self.scores > self.thresholds

    def only(self, which: np.ndarray) -> "CellScores":
        columns = (self.cells, self.ranges_m, self.scores, self.thresholds, self.radial_mps)
        return CellScores(
            self.stamp_ns, self.frame_id, self.bearing_rad, *(c[which] for c in columns)
        )


def find_plots(
    window: CellScores, beam: Beam, cell_m: float, bearing_noise_rad: float
) -> tuple[Measurements, CellScores]:
    """The plots of a whole window, and the strongest cell of each.

    Detected cells are one target if they touch, or if one cell parts them and their speeds agree.
    """
    hits = np.flatnonzero(window.detected)
    steps = np.diff(hits)
    apart = (steps > 2) | ((steps == 2) & (np.abs(np.diff(window.radial_mps[hits])) > 1))
    along = np.array([np.cos(beam.bearing_rad), np.sin(beam.bearing_rad)])
    plots, peaks = [], []
    for run in np.split(hits, np.flatnonzero(apart) + 1) if len(hits) else []:
        margins = window.scores[run] - window.thresholds[run]
        range_m = np.average(window.ranges_m[run], weights=margins)
        # The target is anywhere in its cells and in the beam: a uniform spread has variance w^2/12.
        along_m = cell_m * np.sqrt((1 + run[-1] - run[0]) / 12)
        across_m = max(range_m, cell_m) * np.hypot(beam.width_rad / 12**0.5, bearing_noise_rad)
        plots.append(
            Measurement.polar(max(range_m, 1e-6) * along, along_m, across_m, float(margins.max()))
        )
        peaks.append(run[margins.argmax()])
    return Measurements(beam.stamp_ns, beam.frame_id, plots), window.only(np.array(peaks, int))
