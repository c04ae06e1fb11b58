"""Telling whether a new row is like any that a network has stored.

A PNN's probabilities only compare the classes with one another. A row that is far from every class
still gets a label, and often a confident one.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from triptych.pnn.neighbours import nearest_rows
from triptych.pnn.threads import share_rows

#: The share of ordinary new rows that are flagged, at most.
FALSE_ALARMS = 0.05

_SAMPLE = 2000  # held-out rows whose distances set the limit
_LARGEST = 1e6  # a wild value must not overflow when it is squared


@dataclass(frozen=True, kw_only=True)
class Familiarity:
    """Stored rows, and the distance from the nearest beyond which a row is unfamiliar."""

    stored: np.ndarray
    limit: float

    @classmethod
    def of(cls, rows: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]]) -> Self:
        """Set the limit by how far each fold's held-out rows are from its training rows.

        The folds keep related rows together, so a row's own copy does not count as its neighbour.
        """
        step = 1 + sum(len(held_out) for _, held_out in folds) // _SAMPLE
        distances = [_distances(rows[held_out[::step]], rows[train]) for train, held_out in folds]
        limit = np.quantile(np.concatenate(distances), 1 - FALSE_ALARMS, method="higher")
        return cls(stored=rows, limit=float(limit))

    def storing(self, rows: np.ndarray) -> Self:
        """Return the same limit around other rows."""
        return replace(self, stored=rows)

    def unfamiliar(self, rows: np.ndarray) -> np.ndarray:
        """Return whether each row is beyond the limit."""
        return _distances(rows, self.stored) > self.limit * (1 + 1e-9)  # 1e-9: round-off


def _distances(queries: np.ndarray, stored: np.ndarray) -> np.ndarray:
    """Return each query's distance from the nearest stored row."""
    queries = queries.clip(-_LARGEST, _LARGEST)

    def measure(_job: int, part: slice) -> np.ndarray:
        nearest = nearest_rows(queries[part], stored, 1)[:, 0]
        return np.linalg.norm(queries[part] - stored[nearest], axis=1)

    # One matrix product serves many queries, so each costs a small part of a row of kernels.
    (parts,) = share_rows(measure, [(len(queries), 1 + len(stored) // 20)])
    return np.concatenate(parts)
