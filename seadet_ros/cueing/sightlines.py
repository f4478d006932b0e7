"""Matches the camera's boxes to tracks, by direction."""

from dataclasses import dataclass

import numpy as np

from seadet_ros.assignment import assign
from seadet_ros.camera.boxes import Boxes
from seadet_ros.camera.lens import Lens
from seadet_ros.cueing.identity import Identity
from seadet_ros.cueing.tracker import GATE
from seadet_ros.frames import Pose, wrap

_PLAUSIBLE_M = (0.15, 450.0)
_STEADY_RAD = np.radians(0.4)
"""How well the direction of a target that is in sight is known from one frame to the next."""


def angles(directions: np.ndarray) -> np.ndarray:
    """Azimuth and elevation (..., 2) of vectors (..., 3)."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))], axis=-1)


def direction(azimuth_rad: float, elevation_rad: float) -> np.ndarray:
    level = np.cos(elevation_rad)
    return np.array(
        [level * np.cos(azimuth_rad), level * np.sin(azimuth_rad), np.sin(elevation_rad)]
    )


@dataclass(frozen=True)
class Sightline:
    """From the pod to a track, in the fixed frame."""

    angles_rad: np.ndarray
    spread_rad: np.ndarray
    """The standard deviations of those angles."""
    range_m: float

    @classmethod
    def to(
        cls, offset: np.ndarray, covariance: np.ndarray, pointing_error_rad: float
    ) -> "Sightline":
        range_m = max(float(np.linalg.norm(offset)), 1.0)
        across = np.array([-offset[1], offset[0]]) / range_m
        spread_m = np.sqrt([across @ covariance @ across, 1.0])
        return cls(angles(offset), np.hypot(spread_m / range_m, pointing_error_rad), range_m)


def match_boxes(
    found: Boxes, lens: Lens, camera: Pose, sightlines: list[Sightline], identities: list[Identity]
) -> None:
    """Give each track the box, if any, that lies its way and has a believable size at its range."""
    boxes = found.boxes
    centres, feet = (
        angles(lens.rays(np.array(pixels)) @ camera.rotation.T)
        for pixels in ([b.centre for b in boxes], [(b.centre[0], b.corners[3]) for b in boxes])
    )
    sizes_rad = np.array([box.size.max() for box in boxes]) / lens.focal_px[0]
    doubts = -np.log([max(box.score, 1e-3) for box in boxes])
    costs = np.full((len(sightlines), len(boxes)), np.inf)
    for cost, line, identity in zip(costs, sightlines, identities, strict=True):
        if identity.in_sight(found.stamp_ns):
            offsets, spread = centres - line.angles_rad - identity.offset_rad, line.spread_rad
            spread = np.maximum(spread / 2, _STEADY_RAD)
        else:
            offsets, spread = feet - line.angles_rad, line.spread_rad
        distances = (wrap(offsets) ** 2 / (spread**2 + (sizes_rad[:, None] / 4) ** 2)).sum(axis=1)
        sizes_m = sizes_rad * line.range_m
        fits = (distances < GATE) & (_PLAUSIBLE_M[0] < sizes_m) & (sizes_m < _PLAUSIBLE_M[1])
        cost[fits] = (distances / 2 + 2 * doubts)[fits]
    for row, column in assign(costs):
        line = sightlines[row]
        offset_rad = wrap(centres[column] - line.angles_rad)
        identities[row].add(
            found.stamp_ns, boxes[column], offset_rad, sizes_rad[column] * line.range_m
        )
