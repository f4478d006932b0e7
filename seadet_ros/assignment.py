"""Pairs things off at the least cost in all."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def assign(costs: np.ndarray) -> list[tuple[int, int]]:
    """The cheapest pairs of row and column. An infinite cost forbids a pair."""
    allowed = np.isfinite(costs)
    rows, columns = linear_sum_assignment(np.where(allowed, costs, 1e9))
    return [(int(r), int(c)) for r, c in zip(rows, columns, strict=True) if allowed[r, c]]


def assign_pairs(rows: np.ndarray, columns: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The same, where only these pairs are allowed. Returns the indices of those chosen."""
    alone = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    chosen, rivals = np.flatnonzero(alone), np.flatnonzero(~alone)
    if not len(rivals):
        return chosen
    places = tuple(np.unique(each[rivals], return_inverse=True)[1] for each in (rows, columns))
    index = np.full([place.max() + 1 for place in places], -1)
    index[places] = rivals
    pairs = assign(np.where(index < 0, np.inf, costs[index]))
    return np.append(chosen, [index[pair] for pair in pairs])
