"""Pairs things off at the least cost in all."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def assign(costs: np.ndarray) -> list[tuple[int, int]]:
    """The cheapest pairs of row and column. An infinite cost forbids a pair."""
    allowed = np.isfinite(costs)
    rows, columns = linear_sum_assignment(np.where(allowed, costs, 1e9))
    return [(int(r), int(c)) for r, c in zip(rows, columns, strict=True) if allowed[r, c]]
