"""How well each of radar's tracks fits each AIS vessel, in range, bearing and velocity."""

import numpy as np

from seadet_ros.navigation.transforms import wrap

ECHO_M, UNSIZED_M = 20.0, 40.0
"""How far an echo may lie from a small hull's middle, and the length taken where none is given."""

_States = tuple[np.ndarray, np.ndarray]
"""States (n, 4) and their covariances."""


def compare(
    ais: _States, lengths_m: np.ndarray, radar: _States, boat: np.ndarray, residual_rad: float
) -> tuple[np.ndarray, np.ndarray]:
    """Squared Mahalanobis distances (vessels, tracks), and the negative log likelihoods.

    `residual_rad` is the standard deviation of radar's error of bearing.
    """
    (by_ais, ais_spreads), (by_radar, radar_spreads) = ais, radar
    sights, seen = (by_ais[:, :2] - boat) @ (1, 1j), (by_radar[:, :2] - boat) @ (1, 1j)
    along = np.c_[seen.real, seen.imag] / np.maximum(np.abs(seen), 1)[:, None]
    along_m2 = np.einsum("ni,nij,nj->n", along, radar_spreads[:, :2, :2], along)
    across_m2 = radar_spreads[:, 0, 0] + radar_spreads[:, 1, 1] - along_m2
    hulls_m2 = (lengths_m / 3) ** 2
    both_m2 = (hulls_m2 + ais_spreads[:, 0, 0] + ECHO_M**2)[:, None]
    ranges_m, velocities_mps = np.abs(sights)[:, None], by_ais[:, 2:] @ (1, 1j)
    # Radar's velocity lags in a turn by more than its covariance allows.
    lag_mps2 = (0.5 + 0.15 * np.abs(velocities_mps)) ** 2 + ais_spreads[:, 2, 2]
    errors, variances = zip(
        (ranges_m - np.abs(seen), both_m2 + along_m2),
        (
            ranges_m * wrap(np.angle(sights)[:, None] - np.angle(seen)),
            both_m2 + across_m2 + (ranges_m * residual_rad) ** 2,
        ),
        (
            np.abs(velocities_mps[:, None] - by_radar[:, 2:] @ (1, 1j)),
            lag_mps2[:, None] + radar_spreads[:, 2, 2] + radar_spreads[:, 3, 3],
        ),
        strict=True,
    )
    distances = (np.square(errors) / variances).sum(axis=0)
    return distances, (distances + np.log(variances).sum(axis=0)) / 2
