"""What sensors tell the tracker."""

from dataclasses import dataclass, field

import numpy as np

RADAR = "radar"
FAINTEST_MARGIN = -4.0
"""About where a coherent radar's window is as likely with no target as with one."""
MOST_MARGIN = 5.0
"""Margins above this all count the same."""


@dataclass(frozen=True)
class Measurement:
    """Where a sensor puts one target."""

    position: np.ndarray
    """x and y in the sensor's frame."""
    covariance: np.ndarray
    margin: float
    """The score less the threshold, in log odds, of this look alone. Negative if earlier ones helped."""
    extent_m: tuple[float, float] = (0.0, 0.0)
    """Along the line of sight and across it, where the sensor shows that."""
    identity: str = ""
    """The sensor's own name for the target, such as an ARPA's target number."""
    velocity_mps: np.ndarray | None = None
    """Over the ground, along the same axes, where the sensor gives one."""
    doubtful: bool = False
    """True for a likely side lobe, a fringe of land, or a detection that rests on earlier looks alone.
    It can update a track, but cannot start one."""

    @classmethod
    def polar(
        cls,
        position: np.ndarray,
        along_m: float,
        across_m: float,
        margin: float,
    ) -> "Measurement":
        """With these standard deviations along the beam and across it."""
        return cls(position, polar_covariances(position, along_m, across_m), margin)


@dataclass(frozen=True)
class Measurements:
    stamp_ns: int
    frame_id: str
    measurements: list[Measurement]
    sensor: str = RADAR
    """Its kind. With `frame_id`, this tells one sensor from another."""


@dataclass(frozen=True)
class Coverage:
    """Where a sensor has looked, so that a track there with no measurement has been missed."""

    stamp_ns: int
    frame_id: str
    first_rad: float
    width_rad: float
    """Anticlockwise from `first_rad`, in the sensor's frame."""
    nearest_m: float
    farthest_m: float
    ashore_m: np.ndarray = field(default_factory=lambda: np.zeros((2, 1)))
    """(2, parts): for equal parts of that arc, the ranges between which land may hide a target."""


@dataclass(frozen=True)
class Swing:
    """A turn of own ship that the radar measured against the land, but the heading did not report."""

    stamp_ns: int
    frame_id: str
    turn_rad: float
    """Anticlockwise, since the previous `Swing`."""


def polar_covariances(
    offsets: np.ndarray, along_m: np.ndarray | float, across_m: np.ndarray | float
) -> np.ndarray:
    """(..., 2, 2), from the standard deviations along lines of sight (..., 2) and across them."""
    along = offsets / np.maximum(np.hypot(offsets[..., :1], offsets[..., 1:]), 1e-9)
    along_m2, across_m2 = (np.square(each)[..., None, None] for each in (along_m, across_m))
    return (
        across_m2 * np.eye(2) + (along_m2 - across_m2) * along[..., :, None] * along[..., None, :]
    )
