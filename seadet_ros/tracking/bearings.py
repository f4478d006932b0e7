"""Directions from a camera, to tracks and to the camera's boxes, and which belong together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from seadet_ros.assignment import assign
from seadet_ros.camera.boxes import Box
from seadet_ros.camera.lens import Lens
from seadet_ros.navigation.transforms import Pose, wrap
from seadet_ros.tracking.association import GATE
from seadet_ros.tracking.sightings import Sighting
from seadet_ros.tracking.tracks import Track

_PLAUSIBLE_M = (0.15, 450.0)
_MOST_SLENDER = 12
"""Even seen end on, a hull looks larger than its echo's depth divided by this."""
_GROWTH = 0.3
"""The standard deviation of the logarithm of a target's size, from one image to the next."""
_UNPROVEN = 0.15
"""A tentative track's gate is this share of the usual one, so that glitter cannot keep it alive."""


def angles(directions: np.ndarray) -> np.ndarray:
    """Azimuth and elevation (..., 2) of vectors (..., 3)."""
    x, y, z = directions.T
    return np.array([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]).T


def direction(azimuth_rad: float, elevation_rad: float) -> np.ndarray:
    level = np.cos(elevation_rad)
    return np.array(
        [level * np.cos(azimuth_rad), level * np.sin(azimuth_rad), np.sin(elevation_rad)]
    )


@dataclass(frozen=True)
class TrackBearings:
    """The lines of sight from a camera to some tracks, in the fixed frame."""

    offsets: np.ndarray
    """(tracks, 3)."""
    spreads_rad: np.ndarray
    """(tracks, 2): the standard deviations of azimuth and elevation."""
    ranges_m: np.ndarray

    @classmethod
    def to(cls, offsets: np.ndarray, covariances: np.ndarray, error_rad: float) -> "TrackBearings":
        ranges_m = np.maximum(np.linalg.norm(offsets, axis=1), 1.0)
        across = offsets[:, 1::-1] * (-1, 1) / ranges_m[:, None]
        sideways_m2 = np.einsum("ni,nij,nj->n", across, covariances[:, :2, :2], across)
        spreads_m = np.ones((len(offsets), 2))
        spreads_m[:, 0] = np.sqrt(sideways_m2)
        return cls(offsets, np.hypot(spreads_m / ranges_m[:, None], error_rad), ranges_m)


@dataclass(frozen=True)
class BoxBearings:
    """One frame's boxes, as azimuths and elevations (boxes, 2) in the fixed frame."""

    stamp_ns: int
    eye: np.ndarray
    boxes: Sequence[Box]
    centres_rad: np.ndarray
    feet_rad: np.ndarray
    sizes_rad: np.ndarray

    @classmethod
    def of(cls, stamp_ns: int, boxes: Sequence[Box], lens: Lens, camera: Pose) -> "BoxBearings":
        centres, feet = (
            angles(lens.rays(np.array(pixels)) @ camera.rotation.T)
            for pixels in ([b.centre for b in boxes], [(b.centre[0], b.corners[3]) for b in boxes])
        )
        sizes_rad = np.array([max(box.size.max(), 1) for box in boxes]) / lens.focal_px[0]
        return cls(stamp_ns, camera.position, boxes, centres, feet, sizes_rad)

    def is_part(self, index: int, other: int) -> bool:
        """Whether a box stands on another, or within it, as a topmark does on its buoy."""
        (x, _), bottom, (left, top, right, foot) = (
            self.boxes[index].centre,
            self.boxes[index].corners[3],
            self.boxes[other].corners,
        )
        return left < x < right and top - (foot - top) / 4 < bottom < foot - (foot - top) / 4

    def hidden_beyond_m(self, tracks: Sequence[Track], lines: TrackBearings) -> np.ndarray:
        """For each box, the range past which one of these hulls blocks the view. Infinite if none does."""
        lengths_m, widths_m, yaws_rad = np.transpose([track.hull() for track in tracks])
        azimuths_rad = angles(lines.offsets)[:, 0]
        aspects_rad = yaws_rad - azimuths_rad
        across_m = lengths_m * np.abs(np.sin(aspects_rad)) + widths_m * np.abs(np.cos(aspects_rad))
        aside_m = np.abs(wrap(self.centres_rad[:, :1] - azimuths_rad)) * lines.ranges_m
        return np.where(aside_m < across_m / 2, lines.ranges_m + lengths_m, np.inf).min(axis=1)

    def match(
        self,
        tracks: Sequence[Track],
        sightings: Mapping[Track, Sighting],
        lines: TrackBearings,
        free: np.ndarray,
    ) -> dict[int, Track]:
        """Each box's track. The box must lie in that track's gate, with a plausible size at its range.

        `free` says which pairs may be made, and is broadcast to (tracks, boxes).
        """
        if not free.any():
            return {}
        offsets = self.feet_rad - angles(lines.offsets)[:, None]
        spreads, growths = lines.spreads_rad.copy(), np.zeros(offsets.shape[:2])
        for row, track in enumerate(tracks):
            sighting = sightings.get(track)
            if sighting and (
                not track.ranged
                or (track.classification.confirmed and sighting.holds(self.stamp_ns))
            ):
                offsets[row] = self.centres_rad - angles(sighting.at(self.stamp_ns) - self.eye)
                spreads[row] = sighting.spread_rad(self.stamp_ns) * (
                    1 if track.established else _UNPROVEN
                )
                growths[row] = np.log(self.sizes_rad / sighting.size_rad) / _GROWTH
        variances = spreads[:, None] ** 2 + (self.sizes_rad[:, None] / 4) ** 2
        distances = (wrap(offsets) ** 2 / variances).sum(axis=2) + growths**2
        sizes_m = self.sizes_rad * lines.ranges_m[:, None]
        depths_m = np.array([[track.extent_m[0]] for track in tracks])
        least_m = np.maximum(depths_m / _MOST_SLENDER, _PLAUSIBLE_M[0])
        fits = free & (distances < GATE) & (least_m < sizes_m) & (sizes_m < _PLAUSIBLE_M[1])
        low_scores = -np.log([max(box.score, 1e-3) for box in self.boxes])
        costs = (distances + np.log(variances).sum(axis=2)) / 2 + 2 * low_scores
        return {column: tracks[row] for row, column in assign(np.where(fits, costs, np.inf))}
