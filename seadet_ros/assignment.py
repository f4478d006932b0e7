"""The assignment problem: pairs rows with columns at the least total cost."""

import numpy as np

_FORBIDDEN_COST = 1e9


def assign(costs: np.ndarray) -> list[tuple[int, int]]:
    """The cheapest pairs of row and column, by row. An infinite cost forbids a pair."""
    rows, columns = np.nonzero(np.isfinite(costs))
    chosen = np.sort(assign_pairs(rows, columns, costs[rows, columns]))
    return list(zip(rows[chosen].tolist(), columns[chosen].tolist(), strict=True))


def assign_pairs(rows: np.ndarray, columns: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The same, where only these pairs are allowed. Returns the indices of those chosen."""
    alone = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    chosen, rivals = np.flatnonzero(alone), np.flatnonzero(~alone)
    if not len(rivals):
        return chosen
    from scipy.optimize import linear_sum_assignment  # Slow to import, and only rivals need it.

    places = tuple(np.unique(each[rivals], return_inverse=True)[1] for each in (rows, columns))
    index = np.full([place.max() + 1 for place in places], -1)
    index[places] = rivals
    solved = index[linear_sum_assignment(np.where(index < 0, _FORBIDDEN_COST, costs[index]))]
    return np.append(chosen, solved[solved >= 0])


def load_solver() -> None:
    """Import SciPy now, so that a live node does not stall at its first contested pair."""
    assign(np.zeros((2, 2)))
