"""What sensors tell the tracker."""

from dataclasses import dataclass

import numpy as np

from seadet_ros.navigation.transforms import along_and_across


@dataclass(frozen=True)
class Measurement:
    """Where a sensor puts one target."""

    position: np.ndarray
    """x and y in the sensor's frame."""
    covariance: np.ndarray
    margin: float
    """The score less the threshold, in log odds."""
    size_m: float = 0.0
    """Its extent, where the radar shows one."""
    identity: str = ""
    """The sensor's own name for the target, such as an ARPA's target number."""
    velocity_mps: np.ndarray | None = None
    """Over the ground, along the same axes, where the sensor gives one."""

    @classmethod
    def polar(
        cls,
        position: np.ndarray,
        along_m: float,
        across_m: float,
        margin: float,
        size_m: float = 0.0,
    ) -> "Measurement":
        """With these standard deviations along the beam and across it."""
        axes = along_and_across(np.arctan2(position[1], position[0]))
        return cls(position, axes.T @ np.diag([along_m**2, across_m**2]) @ axes, margin, size_m)


@dataclass(frozen=True)
class Measurements:
    stamp_ns: int
    frame_id: str
    measurements: list[Measurement]
    sensor: str = "radar"
    """Its kind. With `frame`, this tells one sensor from another."""
