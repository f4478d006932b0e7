"""A coherent radar's memory must not count again in the tracker."""

import numpy as np
import pytest
from making import SECOND

from seadet_ros.tracking.association import Scan
from seadet_ros.tracking.measurements import Coverage, Measurement
from seadet_ros.tracking.tracker import Tracker, TrackerSettings


def gained(margins):
    """The evidence that these plots, a second apart, add to a new track."""
    tracker, evidence = Tracker(TrackerSettings(evidence_needed=50)), []
    for step, margin in enumerate([0.5, *margins]):
        tracker.add_coverage(
            Coverage(step * SECOND, "radar", -0.05, 0.1, 100, 900), np.zeros(2), ""
        )
        plot = Measurement(np.array([500.0, 0]), 25 * np.eye(2), margin)
        tracker.add_scan(step * SECOND, Scan.of([plot]))
        (track,) = tracker.tracks
        evidence.append(track.evidence)
    return evidence[-1] - evidence[0]


def test_a_plot_under_the_threshold_for_one_window_adds_only_that_windows_odds():
    assert gained([-3.5] * 4) == pytest.approx(4 * 0.5)
    assert gained([0.5] * 4) > 4 * 3
