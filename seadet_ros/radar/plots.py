"""Radar detections as points: one for each target, however many cells it lights."""

from dataclasses import dataclass

import numpy as np

from seadet_ros.radar.pulses import Beam


@dataclass(frozen=True)
class Plot:
    position: np.ndarray
    """x and y in the radar's frame."""
    covariance: np.ndarray
    margin: float
    """The score less the threshold, in log odds."""


@dataclass(frozen=True)
class Plots:
    stamp_ns: int
    frame: str
    plots: list[Plot]


@dataclass(frozen=True)
class CellScores:
    """Some or all cells of one window. Each array holds one value a cell."""

    stamp_ns: int
    frame: str
    bearing_rad: float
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
        return CellScores(self.stamp_ns, self.frame, self.bearing_rad, *(c[which] for c in columns))


def find_plots(
    window: CellScores, beam: Beam, cell_m: float, bearing_noise_rad: float
) -> tuple[Plots, CellScores]:
    """The plots of a whole window, and the strongest cell of each.

    Detected cells are one target if they touch, or if one cell parts them and their speeds agree.
    """
    hits = np.flatnonzero(window.detected)
    steps = np.diff(hits)
    apart = (steps > 2) | ((steps == 2) & (np.abs(np.diff(window.radial_mps[hits])) > 1))
    along = np.array([np.cos(beam.bearing_rad), np.sin(beam.bearing_rad)])
    axes = np.array([along, [-along[1], along[0]]])
    plots, peaks = [], []
    for run in np.split(hits, np.flatnonzero(apart) + 1) if len(hits) else []:
        margins = window.scores[run] - window.thresholds[run]
        range_m = np.average(window.ranges_m[run], weights=margins)
        # The target is anywhere in its cells and in the beam: a uniform spread has variance w^2/12.
        variances = [
            (1 + run[-1] - run[0]) * cell_m**2 / 12,
            max(range_m, cell_m) ** 2 * (beam.width_rad**2 / 12 + bearing_noise_rad**2),
        ]
        plots.append(
            Plot(range_m * along, axes.T @ np.diag(variances) @ axes, float(margins.max()))
        )
        peaks.append(run[margins.argmax()])
    return Plots(beam.stamp_ns, beam.frame, plots), window.only(np.array(peaks, int))
