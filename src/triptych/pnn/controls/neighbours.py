"""Each row's nearest rows, by brute force. It needs only numpy, so it is quick to import."""

import numpy as np

_DISTANCES_AT_ONCE = 2**21


def nearest_rows(queries: np.ndarray, stored: np.ndarray, count: int) -> np.ndarray:
    """Return the numbers of the `count` stored rows nearest to each query, the nearest first.

    >>> nearest_rows(np.array([[0.9]]), np.array([[0.0], [1.0], [5.0]]), 2).tolist()
    [[1, 0]]
    """
    centre = stored.mean(axis=0)  # distances from dot products are accurate only near the origin
    stored = stored - centre
    half_norms = 0.5 * (stored**2).sum(axis=1)
    step = max(1, _DISTANCES_AT_ONCE // len(stored))
    found = []
    for start in range(0, len(queries), step):
        # Half the squared distance, less a term that is the same for every stored row.
        farness = half_norms - (queries[start : start + step] - centre) @ stored.T
        nearest = np.argpartition(farness, count - 1, axis=1)[:, :count]
        ranking = np.take_along_axis(farness, nearest, axis=1).argsort(axis=1, kind="stable")
        found.append(np.take_along_axis(nearest, ranking, axis=1))
    return np.vstack(found)


def standardised(X: np.ndarray) -> np.ndarray:
    """Return the z-scores of the columns that vary, with zero for a gap."""
    X = X[:, np.fmax.reduce(X) > np.fmin.reduce(X)]  # which pass over NaN
    return np.nan_to_num((X - np.nanmean(X, axis=0)) / np.nanstd(X, axis=0))
