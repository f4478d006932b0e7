"""Tracks that only the camera sees: a good bearing, and a range that is little more than a guess."""

import numpy as np

from seadet_ros.navigation.transforms import SECOND_NS, along_and_across, wrap
from seadet_ros.tracking.association import GATE, MERGING_ERRORS
from seadet_ros.tracking.bearings import BoxBearings, angles
from seadet_ros.tracking.cameras import Camera, Cameras
from seadet_ros.tracking.classes import size_deviations
from seadet_ros.tracking.tracker import Tracker
from seadet_ros.tracking.tracks import Track, estimates_of, set_modes

_RANGES_M = np.geomspace(3, 20_000, 150)
_STEADY_NS, _STEADY_SHARE = 3 * SECOND_NS, 0.7
"""A box must persist for this long, in this share of the images, so that a breaking wave starts no track."""
_MOST_TRACKS = 100


def guess_place(
    seen: BoxBearings, index: int, height_m: float, error_rad: float
) -> tuple[np.ndarray, np.ndarray]:
    """Estimate a position and its covariance from the box's size and its angle below the horizon."""
    azimuth_rad, elevation_rad = seen.feet_rad[index]
    dips = (elevation_rad + np.arctan2(max(height_m, 0.1), _RANGES_M)) / error_rad
    misfit = (
        dips**2 + size_deviations(seen.boxes[index].name, seen.sizes_rad[index] * _RANGES_M) ** 2
    )
    weights = np.exp((misfit.min() - misfit) / 2)
    range_m = np.average(_RANGES_M, weights=weights)
    variance_m2 = np.average((_RANGES_M - range_m) ** 2, weights=weights) + 1
    axes = along_and_across(azimuth_rad)
    covariance = axes.T @ np.diag([variance_m2, (range_m * error_rad) ** 2]) @ axes
    return seen.eye[:2] + range_m * axes[0], covariance


class CameraTracks:
    """Camera-only tracks take no plots, since their range is so uncertain that any false alarm would fit."""

    def __init__(self, tracker: Tracker, cameras: Cameras) -> None:
        self._tracker, self._cameras = tracker, cameras

    @property
    def tracks(self) -> list[Track]:
        return [track for track in self._tracker.tracks if not track.ranged]

    def next_frame(self, camera: Camera) -> None:
        """End the tentative tracks that this camera has missed too often."""
        own = [track for track in self.tracks if track in camera.sightings]
        for track in own:
            track.evidence -= _STEADY_SHARE
        self._tracker.end(
            [track for track in own if not track.established and track.evidence <= -1.5]
        )

    def place(
        self, track: Track | None, stamp_ns: int, position: np.ndarray, covariance: np.ndarray
    ) -> Track:
        """Each estimate replaces the last. They all share the same error, so averaging would gain nothing."""
        (fresh,) = self._tracker.filter.start(stamp_ns, position[None], covariance[None])
        if track is None:
            track, fresh.ranged = fresh, False
            if len(self.tracks) < _MOST_TRACKS:
                self._tracker.tracks.append(fresh)
        set_modes([track], [stamp_ns], estimates_of([fresh]).modes)
        track.heard_ns = stamp_ns
        track.bias, track.evidence = np.zeros((2, 2)), min(track.evidence + 1, 5)
        steady = track.evidence > 1.5 and stamp_ns - track.born_ns >= _STEADY_NS
        if steady and not track.established:
            self._tracker.establish(track)
        return track

    def split(self, track: Track, seen: BoxBearings, index: int, others: list[Track]) -> None:
        """Give a range to a camera-only track that lies within the echo of a radar track with another box.

        The echo is then of both targets, so this track takes the other's range and velocity, at its own
        bearing.
        """
        if not track.established:
            return
        along, across = along_and_across(seen.centres_rad[index, 0])
        for other in others:
            offset = other.mean[:2] - seen.eye[:2]
            range_m = float(np.hypot(*offset))
            reach_m = other.extent_m[1] / 2 + MERGING_ERRORS * np.sqrt(
                across @ other.noise @ across
            )
            further_m = along @ (track.mean[:2] - other.mean[:2])
            fits = further_m**2 < GATE * along @ track.covariance[:2, :2] @ along
            sized = size_deviations(seen.boxes[index].name, seen.sizes_rad[index] * range_m) < 2
            if (
                other.ranged
                and other.established
                and abs(across @ offset) < 2 * reach_m
                and fits
                and sized
            ):
                modes = estimates_of([other]).modes
                modes.means[..., :2] += range_m * along - offset
                set_modes([track], [other.stamp_ns], modes)
                track.ranged, track.sensor = True, other.sensor
                track.noise, track.margin = other.noise, other.margin
                track.evidence, track.resolved_ns = other.evidence, seen.stamp_ns
                return

    def hand_over(self, radar_track: Track) -> int:
        """Let a newly established radar track replace a camera-only track on the same bearing.

        It takes over that track's class and sightings. Returns the id that it inherits, or 0.
        """
        seen = [
            (_distance(radar_track, track, camera), track)
            for track in self.tracks
            for camera in self._cameras.all.values()
            if radar_track.ranged and track.established and track in camera.sightings
        ]
        distance, nearest = min(seen, key=lambda pair: pair[0], default=(np.inf, radar_track))
        if distance > GATE:
            return 0
        self._tracker.end([nearest])
        radar_track.classification = nearest.classification
        for camera in self._cameras.all.values():
            if nearest in camera.sightings:
                camera.sightings[radar_track] = camera.sightings.pop(nearest)
        return nearest.id


def _distance(radar_track: Track, track: Track, camera: Camera) -> float:
    """The squared Mahalanobis distance, by the radar track's bearing error and the other's range error."""
    eye = camera.pose.position
    offset = radar_track.mean[:2] - eye[:2]
    azimuth_rad = np.arctan2(offset[1], offset[0])
    along, across = along_and_across(azimuth_rad)
    variance_rad2 = across @ (radar_track.covariance[:2, :2] + radar_track.bias) @ across
    variance_rad2 /= max(offset @ offset, 1)
    turn = wrap(angles(camera.sightings[track].point - eye)[0] - azimuth_rad)
    further = along @ (track.mean[:2] - radar_track.mean[:2])
    return turn**2 / variance_rad2 + further**2 / (along @ track.covariance[:2, :2] @ along)
