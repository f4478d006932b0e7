"""Radar detections as plots: one point for each target, however many cells it fills."""

from dataclasses import dataclass, replace

import numpy as np

from seadet_ros.radar.coherent.pulses import Beam
from seadet_ros.settings.declaring import Settings, setting
from seadet_ros.tracking.measurements import FAINTEST_MARGIN, Measurement, Measurements

_REMEMBERED_SPREAD = 3.0
"""The range error of a target that is only remembered is this many times the usual one."""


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
    """The speed over the ground, positive away from the radar. It is NaN without Doppler."""
    window_scores: np.ndarray | None = None
    """A coherent radar's scores for this window alone. Its `scores` include earlier windows."""

    @property
    def detected(self) -> np.ndarray:
        return self.scores > self.thresholds

    @property
    def alone(self) -> np.ndarray:
        """The window scores, or NaN from a radar that has none."""
        return np.nan * self.scores if self.window_scores is None else self.window_scores

    def only(self, which: np.ndarray) -> "CellScores":
        columns = (self.cells, self.ranges_m, self.scores, self.thresholds, self.radial_mps)
        return CellScores(
            self.stamp_ns,
            self.frame_id,
            self.bearing_rad,
            *(column[which] for column in (*columns, self.alone)),
        )


def find_plots(
    window: CellScores, margins: np.ndarray, beam: Beam, cell_m: float, bearing_noise_rad: float
) -> tuple[Measurements, CellScores]:
    """The plots of a whole window, and the strongest cell of each.

    Detected cells are one target if they touch, or if one cell lies between them and their speeds
    agree. `margins` say how far this window's own scores exceed the single-window threshold. They
    set a plot's strength, because the tracker has already counted the earlier windows.
    """
    hits = np.flatnonzero(window.detected)
    steps = np.diff(hits)
    apart = (steps > 2) | ((steps == 2) & (np.abs(np.diff(window.radial_mps[hits])) > 1))
    along = np.array([np.cos(beam.bearing_rad), np.sin(beam.bearing_rad)])
    plots, peaks = [], []
    for run in np.split(hits, np.flatnonzero(apart) + 1) if len(hits) else []:
        margin = float(margins[run].max())
        if remembered := margin <= FAINTEST_MARGIN:
            weights = window.scores[run] - window.thresholds[run]
        else:  # Cells that a target has left are still detected, and must not hold its plot back.
            run = run[margins[run] > FAINTEST_MARGIN]
            weights = np.logaddexp(margins[run], 0)
        range_m = np.average(window.ranges_m[run], weights=weights)
        # The target is anywhere in its cells and in the beam: a uniform spread has variance w^2/12.
        along_m = cell_m * np.sqrt((1 + run[-1] - run[0]) / 12)
        along_m *= _REMEMBERED_SPREAD if remembered else 1
        across_m = max(range_m, cell_m) * np.hypot(beam.width_rad / 12**0.5, bearing_noise_rad)
        plot = Measurement.polar(max(range_m, 1e-6) * along, along_m, across_m, margin)
        plots.append(replace(plot, doubtful=remembered))
        peaks.append(run[weights.argmax()])
    return Measurements(beam.stamp_ns, beam.frame_id, plots), window.only(np.array(peaks, int))
