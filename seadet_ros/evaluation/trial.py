"""Scores a trial against its ground truth."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from seadet_ros.assignment import assign
from seadet_ros.camera.lens import Lens
from seadet_ros.sim.truth import TrueBoxes, TrueTargets
from seadet_ros.tracking.association import GATE
from seadet_ros.tracking.classes import UNKNOWN
from seadet_ros.tracking.reports import Tracks

_NEAR_M, _NEAR_SHARE = 50.0, 0.08
"""A track is on a target if within this distance, or this share of the target's range."""
_ELLIPSE_95 = 5.991
"""The squared Mahalanobis distance that should hold the truth 95% of the time."""


@dataclass
class _Progress:
    tracked_s: float | None = None
    in_frame_s: float | None = None
    confirmed_s: float | None = None
    confirmed_as: str | None = None
    track_id: int = 0
    id_changes: int = 0
    frames: int = 0
    frames_held: int = 0
    reports: int = 0
    chances: int = 0
    inside: int = 0
    squared_error_m2: float = 0.0


class TrialScore:
    def __init__(self) -> None:
        self.lens: Lens | None = None
        self._truth: TrueTargets | None = None
        self._targets: dict[str, _Progress] = {}
        self._on_target: Counter[int] = Counter()
        """For each track, the number of its reports that were on a target, minus those that were not.
        """
        self._confirmed: set[int] = set()

    def add_targets(self, truth: TrueTargets) -> None:
        self._truth = truth
        for name in truth.positions:
            self._targets.setdefault(name, _Progress())

    def add_boxes(self, time_s: float, seen: TrueBoxes) -> None:
        """A target is held while its centre is in the middle half of the frame, both ways."""
        boxes = {box.name: box for box in seen.boxes}
        for name, target in self._targets.items():
            if name in boxes and target.tracked_s is not None and target.in_frame_s is None:
                target.in_frame_s = time_s
            if target.confirmed_s is not None and self.lens:
                size = np.array([self.lens.width, self.lens.height])
                target.frames += 1
                if name in boxes and (abs(boxes[name].centre / size - 0.5) <= 0.25).all():
                    target.frames_held += 1

    def add_tracks(self, time_s: float, found: Tracks, boat: np.ndarray) -> None:
        if self._truth is None:
            return
        names = list(self._truth.positions)
        truth = np.reshape(list(self._truth.positions.values()), (-1, 3))[:, :2]
        tracked = np.reshape([track.position for track in found.tracks], (-1, 3))[:, :2]
        errors_m = np.linalg.norm(tracked[:, None] - truth, axis=2)
        near_m = np.maximum(_NEAR_M, _NEAR_SHARE * np.linalg.norm(truth - boat[:2], axis=1))
        near = errors_m < near_m
        for row, track in enumerate(found.tracks):
            if not track.ranged:  # Its range is a guess, so it is held to its own covariance.
                offsets = truth - tracked[row]
                information = np.linalg.inv(track.covariance[:2, :2])
                near[row] = (offsets @ information * offsets).sum(axis=1) < GATE
            if track.name != UNKNOWN:
                self._confirmed.add(track.id)
        for each in self._targets.values():
            each.chances += 1
        self._on_target.subtract(track.id for track in found.tracks)
        # As two targets pass, each keeps its track for as long as that stays near it.
        keeps = np.equal.outer(
            [t.id for t in found.tracks], [self._targets[n].track_id for n in names]
        )
        for row, column in assign(np.where(near, errors_m * np.where(keeps, 0.3, 1), np.inf)):
            track, target = found.tracks[row], self._targets[names[column]]
            self._on_target[track.id] += 2  # One to undo the subtraction above, and one to count.
            if track.ranged:
                if target.track_id not in (0, track.id):
                    target.id_changes += 1
                target.track_id = track.id
                error = truth[column] - tracked[row]
                if error @ np.linalg.solve(track.covariance[:2, :2], error) < _ELLIPSE_95:
                    target.inside += 1
                target.reports += 1
                target.squared_error_m2 += errors_m[row, column] ** 2
            if target.tracked_s is None:
                target.tracked_s = time_s
            if target.confirmed_s is None and track.name != UNKNOWN:
                target.confirmed_s, target.confirmed_as = time_s, track.name

    def summary(self) -> dict[str, Any]:
        """Empty where there was no ground truth."""
        if self._truth is None:
            return {}
        targets = [
            {
                "name": name,
                "tracked_s": t.tracked_s,
                "in_frame_s": t.in_frame_s,
                "confirmed_s": t.confirmed_s,
                "confirmed_as": t.confirmed_as,
                "id_changes": t.id_changes,
                "tracked_fraction": round(t.reports / max(t.chances, 1), 3),
                "in_ellipse_fraction": round(t.inside / t.reports, 3) if t.reports else None,
                "held_fraction": round(t.frames_held / t.frames, 3) if t.frames else None,
                "position_rmse_m": round(float(t.squared_error_m2 / t.reports) ** 0.5, 1)
                if t.reports
                else None,
            }
            for name, t in self._targets.items()
        ]
        false = {track for track, votes in self._on_target.items() if votes < 0}
        return {
            "false_tracks": len(false),
            "false_confirmed_tracks": len(false & self._confirmed),
            "targets": targets,
        }
