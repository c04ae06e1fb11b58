"""Counts of what was seen at each point of a grid, and their reduction to a few features."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from triptych.peaks.grid import Floats, Grid

#: With more features than this, only combinations that vary over the grid by more than noise are
#: kept, and at most this many.
MAX_FEATURES = 12
#: The exponential family normalises over the distinct feature vectors. If there are more than
#: this, near ones are merged by k-means, which loses a little information.
MAX_VECTORS = 1024


@dataclass(frozen=True, eq=False)
class Tally:
    """How often each distinct row of `values` was seen at each point of a grid.

    `counts` has a row for each point, with the last axis of the grid running fastest.
    """

    grid: Grid
    counts: csr_array
    values: NDArray[Any]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(nodes) for nodes in self.grid)

    @property
    def shares(self) -> csr_array:
        """The counts, scaled to sum to 1 at each point."""
        return csr_array(self.counts / self.counts.sum(axis=1)[:, None])

    def draw(self, points: NDArray[np.integer], rng: np.random.Generator) -> NDArray[np.int32]:
        """Return, for each of `points`, the row of `values` of one of its samples."""
        totals = self.counts.sum(axis=1)
        samples = np.repeat(self.counts.indices, self.counts.data).astype(np.int32)
        return samples[(totals.cumsum() - totals)[points] + rng.integers(totals[points])]

    def halves(self, rng: np.random.Generator) -> list["Tally"]:
        """Return two tallies, by splitting each point's samples in half at random."""
        seen = self.counts.tocoo()
        point, row = np.repeat(seen.coords, seen.data, axis=1)
        row = row[np.argsort(point + rng.random(len(point)) / 2)]
        hands = [(np.ones_like(row[i::2]), (point[i::2], row[i::2])) for i in (0, 1)]
        return [Tally(self.grid, csr_array(hand, seen.shape), self.values) for hand in hands]

    def regroup(self, group: NDArray[np.intp], values: NDArray[Any]) -> "Tally":
        """Return the tally in which old row i of the values counts as `values[group[i]]`."""
        old = self.counts.tocoo()
        entries = old.data, (old.row, group[old.col])
        return Tally(self.grid, csr_array(entries, (old.shape[0], len(values))), values)


def distinct_rows(array: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return what `np.unique(array, axis=0, return_inverse=True)` does, several times faster."""
    order = np.lexsort(array.T[::-1])
    ranked = array[order]
    is_new = np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1))
    inverse = np.empty_like(order)
    inverse[order] = np.cumsum(is_new) - 1
    return ranked[is_new], inverse


def merge_vectors(tally: Tally, rng: np.random.Generator) -> Tally:
    """Return a tally of at most `MAX_VECTORS` vectors, replacing near ones by their mean."""
    if len(tally.values) <= MAX_VECTORS:
        return tally
    from sklearn.cluster import MiniBatchKMeans

    # Spend the cells on the features that change over the grid.
    stretched = tally.values * (tally.shares @ tally.values).var(axis=0)
    weight = tally.shares.mean(axis=0)
    seed = rng.integers(2**32)
    clusters = MiniBatchKMeans(
        MAX_VECTORS, batch_size=4096, n_init=1, max_iter=5, random_state=seed
    )
    clusters.fit(rng.permutation(stretched)[: 50 * MAX_VECTORS])
    _, cell = np.unique(clusters.predict(stretched), return_inverse=True)
    sums = np.array([np.bincount(cell, weight * column) for column in tally.values.T])
    return tally.regroup(cell, (sums / np.bincount(cell, weight)).T)


def whiten(tally: Tally) -> Tally:
    """Return uncorrelated features of variance 1. Of many, keep those that change over the grid."""
    centred, change, basis = blends(tally)
    if len(change) > MAX_FEATURES:
        basis = basis[
            :, : np.clip(np.sum(change > 1.5 * noise_edge(tally, len(change))), 1, MAX_FEATURES)
        ]
    # An eigenvector's sign is arbitrary, and training should not depend on the library's choice.
    basis *= np.sign(np.sqrt(np.arange(2, len(basis) + 2)) @ basis)
    return Tally(tally.grid, tally.counts, centred @ basis)


def blends(tally: Tally) -> tuple[Floats, Floats, Floats]:
    """Return the centred values, the share of each blend's variance that lies between the points,
    and the blends. These are uncorrelated, of variance 1, and in falling order of that share.
    """
    weight = tally.shares.mean(axis=0)
    centred = tally.values - weight @ tally.values
    variance, directions = np.linalg.eigh((centred.T * weight) @ centred)
    real = variance > 1e-9
    whitening = directions[:, real] / np.sqrt(variance[real])
    means = (tally.shares @ centred) @ whitening
    change, turned = np.linalg.eigh(means.T @ means / len(means))
    return centred, change[::-1], whitening @ turned[:, ::-1]


def noise_edge(tally: Tally, features: int, deviations: float = 0) -> float:
    """Return how much sampling noise makes the best blend change: Marchenko and Pastur's edge."""
    counts = tally.counts.sum(axis=1)
    return float(np.mean(1 / counts) * (1 + (features**0.5 + deviations) / len(counts) ** 0.5) ** 2)
