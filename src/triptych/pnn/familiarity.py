"""Telling whether a new row is like any that a network has stored.

A PNN's probabilities only compare the classes with one another. A row that is far from every class
still gets a label, and often a confident one. So we measure its distance from the nearest stored
row. It is Mahalanobis's distance, under the covariance within classes, so that a row which breaks
a correlation counts as far. It is then divided by the usual distance in that stored row's class,
so that a diffuse class does not hide a newcomer beside a tight one.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.covariance import ledoit_wolf

from triptych.pnn.threads import share_rows

#: The share of ordinary new rows that are flagged.
FALSE_ALARMS = 0.05

_SAMPLE = 2000  # held-out rows whose distances set the limit
_MOST_WHITENED = 200  # columns; the covariance of more is too costly, and too uncertain
_LEAST_VARIANCE = 1e-4  # in any direction, as a share of the columns' mean variance
_QUERIES_AT_ONCE = 32
_FIRST_LOOK = 8  # one stored row in so many is tried first
_LARGEST = 1e12  # a wild value must not overflow when it is squared
_PRIOR_ROWS = 3  # at the mean distance, which steady the usual distance of a small class


@dataclass(frozen=True, kw_only=True)
class Familiarity:
    """Stored rows, and how far from the nearest of them a row may be and still be familiar."""

    whitening: np.ndarray | None  # the matrix after which distances are Euclidean
    stored: np.ndarray  # after that matrix
    labels: np.ndarray
    usual: pd.Series  # by class, a held-out row's mean distance from its nearest stored row
    limit: float  # in units of that

    @classmethod
    def of(
        cls, rows: np.ndarray, y: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]]
    ) -> Self:
        """Set the limit by how far each fold's held-out rows are from its training rows.

        The folds keep related rows together, so a row's own copy does not count as its neighbour.
        """
        step = 1 + sum(len(held_out) for _, held_out in folds) // _SAMPLE
        by_fold = []
        for train, held_out in folds:
            whitening = _whitening(rows[train], y[train])
            queries = _whitened(rows[held_out[::step]], whitening)
            nearest, distances = _nearest(queries, _whitened(rows[train], whitening))
            by_fold.append(pd.Series(distances, index=y[train][nearest]))
        found = pd.concat(by_fold)

        overall = found.mean() or 1.0  # which is zero if every row repeats another
        by_class = found.groupby(level=0)
        usual = (by_class.sum() + _PRIOR_ROWS * overall) / (by_class.size() + _PRIOR_ROWS)
        ratios = found.to_numpy() / usual.reindex(found.index).to_numpy()
        whitening = _whitening(rows, y)
        return cls(
            whitening=whitening,
            stored=_whitened(rows, whitening),
            labels=y,
            usual=usual,
            limit=float(np.quantile(ratios, 1 - FALSE_ALARMS, method="higher")),
        )

    def storing(self, rows: np.ndarray, y: np.ndarray) -> Self:
        """Return the same limit around other rows."""
        return replace(self, stored=_whitened(rows, self.whitening), labels=y)

    def unfamiliar(self, rows: np.ndarray) -> np.ndarray:
        """Return whether each row is beyond the limit."""
        queries = _whitened(rows, self.whitening)
        # Most rows are near enough to one of a few stored rows to pass under any class's limit.
        _, at_most = _nearest(queries, self.stored[::_FIRST_LOOK])
        is_far = at_most > self.limit * self.usual.min()
        if is_far.any():
            nearest, distances = _nearest(queries[is_far], self.stored)
            usual = self.usual.reindex(self.labels[nearest], fill_value=self.usual.mean())
            is_far[is_far] = distances / usual.to_numpy() > self.limit + 1e-6  # 1e-6: round-off
        return is_far


def _whitening(rows: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """Return the matrix that makes the classes round, by Ledoit and Wolf's shrunk covariance."""
    if rows.shape[1] > _MOST_WHITENED or len(rows) < 2:
        return None
    residuals = rows - pd.DataFrame(rows).groupby(y).transform("mean").to_numpy()
    covariance, _ = ledoit_wolf(residuals, assume_centered=True)
    variances, directions = np.linalg.eigh(covariance)
    least = _LEAST_VARIANCE * (rows.var(axis=0).mean() or 1.0)
    return directions / np.sqrt(variances.clip(least))


def _whitened(rows: np.ndarray, whitening: np.ndarray | None) -> np.ndarray:
    return rows if whitening is None else rows @ whitening


def _nearest(queries: np.ndarray, stored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the number of each query's nearest stored row, and its distance."""

    centre = stored.mean(axis=0)
    queries = (queries - centre).clip(-_LARGEST, _LARGEST)
    stored = (stored - centre).clip(-_LARGEST, _LARGEST)
    # The nearest row s has the greatest q·s − |s|²/2, which is one product of longer rows. Single
    # precision is three times as fast, and can only confuse rows that are about equally near.
    longer_queries = np.c_[queries, np.ones(len(queries))].astype(np.float32)
    longer_stored = np.c_[stored, -0.5 * (stored**2).sum(axis=1)].T.astype(np.float32, order="C")

    def search(_job: int, part: slice) -> np.ndarray:
        rows = longer_queries[part]
        blocks = np.array_split(rows, 1 + len(rows) // _QUERIES_AT_ONCE)
        return np.concatenate([(block @ longer_stored).argmax(axis=1) for block in blocks])

    # One matrix product serves many queries, so each costs a small part of a row of kernels.
    (parts,) = share_rows(search, [(len(queries), 1 + len(stored) // 20)])
    nearest = np.concatenate(parts)
    return nearest, np.linalg.norm(queries - stored[nearest], axis=1)
