"""Counts of what was seen at each point of a grid."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from triptych.peaks.grid import Grid, Indices


@dataclass(frozen=True, eq=False, kw_only=True)
class Histogram:
    """How often each distinct vector, a row of `values`, was seen at each point of a grid.

    The points are in order, with the last axis of the grid running fastest.
    """

    grid: Grid
    counts: csr_array  # (points, vectors)
    values: NDArray[Any]  # (vectors, features)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(nodes) for nodes in self.grid)

    @property
    def shares(self) -> csr_array:
        """The counts, scaled to sum to 1 at each point."""
        return csr_array(self.counts / self.counts.sum(axis=1)[:, None])

    def draw(self, points: NDArray[np.integer], rng: np.random.Generator) -> NDArray[np.int32]:
        """Return, for each of `points`, the row of `values` of one of its samples."""
        samples = np.repeat(self.counts.indices, self.counts.data).astype(np.int32)
        n_samples = self.counts.sum(axis=1)
        first_sample = n_samples.cumsum() - n_samples
        return samples[first_sample[points] + rng.integers(n_samples[points])]

    def halves(self, rng: np.random.Generator) -> list["Histogram"]:
        """Return two histograms, by splitting each point's samples in half at random."""
        seen = self.counts.tocoo()
        point, vector = np.repeat(seen.coords, seen.data, axis=1)  # of each sample
        shuffled_within_points = np.argsort(point + rng.random(len(point)) / 2)
        vector = vector[shuffled_within_points]
        halves = []
        for half in (np.s_[0::2], np.s_[1::2]):
            ones = np.ones_like(vector[half])
            counts = csr_array((ones, (point[half], vector[half])), seen.shape)
            halves.append(replace(self, counts=counts))
        return halves

    def regroup(self, group: Indices, values: NDArray[Any]) -> "Histogram":
        """Return the histogram in which old row i of the values counts as `values[group[i]]`."""
        old = self.counts.tocoo()
        n_points = old.shape[0]
        counts = csr_array((old.data, (old.row, group[old.col])), (n_points, len(values)))
        return replace(self, counts=counts, values=values)


def distinct_rows(array: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Return what `np.unique(array, axis=0, return_inverse=True)` does, several times faster."""
    order = np.lexsort(array.T[::-1])
    ranked = array[order]
    is_new = np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1))
    inverse = np.empty_like(order)
    inverse[order] = np.cumsum(is_new) - 1
    return ranked[is_new], inverse
