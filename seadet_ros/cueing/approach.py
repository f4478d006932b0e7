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
