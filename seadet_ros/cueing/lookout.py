"""Tracks that only the camera sees: a good bearing, and a range that is little more than a guess."""

import numpy as np

from seadet_ros.cueing.identity import oddness
from seadet_ros.cueing.sightlines import Glimpses, angles
from seadet_ros.cueing.tracker import GATE, Track, Tracker
from seadet_ros.frames import SECOND_NS, along_and_across, wrap

_RANGES_M = np.geomspace(3, 20_000, 150)
_STEADY_NS, _STEADY_SHARE = 3 * SECOND_NS, 0.7
"""A box must last so long, in this share of the frames, to be more than a breaking wave."""
_MOST_TRACKS = 100


def guess_place(
    seen: Glimpses, index: int, height_m: float, error_rad: float
) -> tuple[np.ndarray, np.ndarray]:
    """A position and its covariance: by how far under the horizon the box is, and by its size."""
    azimuth_rad, elevation_rad = seen.feet_rad[index]
    dips = (elevation_rad + np.arctan2(max(height_m, 0.1), _RANGES_M)) / error_rad
    surprise = dips**2 + oddness(seen.boxes[index].name, seen.sizes_rad[index] * _RANGES_M) ** 2
    weights = np.exp((surprise.min() - surprise) / 2)
    range_m = np.average(_RANGES_M, weights=weights)
    variance_m2 = np.average((_RANGES_M - range_m) ** 2, weights=weights) + 1
    axes = along_and_across(azimuth_rad)
    covariance = axes.T @ np.diag([variance_m2, (range_m * error_rad) ** 2]) @ axes
    return seen.eye[:2] + range_m * axes[0], covariance


class Lookout:
    """Its tracks take no plots: with so wide a range, any false alarm would capture one."""

    def __init__(self, tracker: Tracker, coast_s: float) -> None:
        self._tracker, self._coast_ns = tracker, coast_s * SECOND_NS
        self.tracks: list[Track] = []
        self._eye = np.zeros(3)

    def expire(self, now_ns: int) -> None:
        self.tracks = [t for t in self.tracks if now_ns - t.heard_ns < self._coast_ns]

    def next_frame(self) -> None:
        """Forget the unproven tracks that have been missed too often."""
        for track in self.tracks:
            track.evidence -= _STEADY_SHARE
        self.tracks = [track for track in self.tracks if track.id or track.evidence > -1.5]

    def place(
        self, track: Track | None, seen: Glimpses, position: np.ndarray, covariance: np.ndarray
    ) -> Track:
        """Each guess replaces the last, since they all make the same error."""
        fresh, self._eye = self._tracker.start(seen.stamp_ns, position, covariance), seen.eye
        if track is None:
            self.tracks += [fresh] * (len(self.tracks) < _MOST_TRACKS)
            track = fresh
        track.state, track.covariance = fresh.state, fresh.covariance
        track.stamp_ns = track.heard_ns = seen.stamp_ns
        track.floor, track.evidence = np.zeros((2, 2)), min(track.evidence + 1, 5)
        if not track.id and track.evidence > 1.5 and seen.stamp_ns - track.looked_ns >= _STEADY_NS:
            track.id = self._tracker.new_id()
        return track

    def hand_over(self, radar_track: Track) -> int:
        """A track that radar has just established takes the id and name of one that lies its way."""
        offset = radar_track.state[:2] - self._eye[:2]
        azimuth_rad = np.arctan2(offset[1], offset[0])
        along, across = along_and_across(azimuth_rad)
        doubt_rad2 = across @ (radar_track.covariance[:2, :2] + radar_track.floor) @ across
        doubt_rad2 /= max(offset @ offset, 1)

        def distance(track: Track) -> float:
            assert track.sight
            turn = wrap(angles(track.sight.point - self._eye)[0] - azimuth_rad)
            further = along @ (track.state[:2] - radar_track.state[:2])
            return turn**2 / doubt_rad2 + further**2 / (along @ track.covariance[:2, :2] @ along)

        nearest = min((track for track in self.tracks if track.id), key=distance, default=None)
        if nearest is None or distance(nearest) > GATE:
            return 0
        self.tracks.remove(nearest)
        radar_track.identity, radar_track.sight = nearest.identity, nearest.sight
        return nearest.id
