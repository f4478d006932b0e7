"""How near a track will come, if it and the boat hold their courses and speeds."""

import numpy as np


def closest_approach(
    offsets: np.ndarray, velocities_mps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The least distance in metres, and the seconds until it, for places and velocities (..., 2).

    Both are relative to the boat. The time is negative once the closest point is past.
    """
    closing = -(offsets * velocities_mps).sum(axis=-1)
    seconds = closing / np.maximum((velocities_mps**2).sum(axis=-1), 1e-4)
    return np.linalg.norm(offsets + velocities_mps * seconds[..., None], axis=-1), seconds


def threat_time_s(
    offsets: np.ndarray, velocities_mps: np.ndarray, spreads_mps: np.ndarray, near_m: float
) -> np.ndarray:
    """How soon each could come within `near_m`. Infinite for one that will not.

    Radar gives a new track's closing speed at once, but not its speed across, whose standard
    deviations are `spreads_mps`. So it is a threat until that is known well enough to rule it out.
    """
    ranges_m = np.maximum(np.linalg.norm(offsets, axis=1), 1)
    closing_mps = -(offsets * velocities_mps).sum(axis=1) / ranges_m
    across_mps = np.sqrt(np.maximum((velocities_mps**2).sum(axis=1) - closing_mps**2, 0))
    across_mps = np.maximum(across_mps - 2 * spreads_mps, 0)
    could_hit = (closing_mps > 0) & (
        ranges_m * across_mps < near_m * np.hypot(closing_mps, across_mps)
    )
    return np.where(could_hit, ranges_m / np.maximum(closing_mps, 1e-6), np.inf)
