"""SPCA: kernel principal components of the grid points, clustered along each slice."""

from itertools import accumulate
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.linalg import eigsh

from triptych.peaks.finders.features import classes_up_to, correlators
from triptych.peaks.finders.measurements import (
    FEW_SPINS,
    Estimate,
    Measurements,
    on_even_grid,
    smoothed,
)
from triptych.peaks.grid import Floats

#: In nodes. Unsmoothed, a path's jitter adds length where nothing changes.
ARC_SMOOTHING = 2

MAX_TERMS = 4096  # of the kernel's expansion, beyond those for pairs


def spca(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Embed the grid points by kernel PCA, and cut each slice into stretches of similar points.

    The prediction is a function `(axis, slice, budget)`. Nothing is random, so `seed` is unused.
    """
    data = on_even_grid(parameters, samples, symmetries)
    kernel = point_kernel(data)
    kernel -= kernel.mean(axis=0)
    kernel -= kernel.mean(axis=1)[:, None]
    kernel[np.diag_indices_from(kernel)] += 1e-9  # ARPACK cannot take a matrix of zeros.
    start = np.sqrt(np.arange(len(kernel)))  # Left to itself, ARPACK starts at random.
    components = eigsh(kernel, k=2, v0=start)[1]
    embedding = components.reshape(*data.shape, 2)
    # A component that is only sampling noise would mislead the clustering. So weight each, of
    # length 1, by the correlation between its neighbouring points: near 0 for noise.
    embedding = embedding * (embedding[1:] * embedding[:-1]).reshape(-1, 2).sum(axis=0)
    embedding = smoothed(embedding, data.grid)

    def guesses(axis: int, index: int, budget: int) -> Floats:
        nodes = data.grid[axis]
        path = np.moveaxis(embedding, axis, -2).reshape(-1, len(nodes), 2)[index]
        steps = np.diff(gaussian_filter1d(path, ARC_SMOOTHING, axis=0), axis=0)
        arc = np.append(0, np.linalg.norm(steps, axis=1).cumsum())
        cuts = best_cuts(np.column_stack([path, arc / 2]), min(budget, len(nodes) - 1))
        return (nodes[cuts - 1] + nodes[cuts]) / 2

    return Estimate(data.grid, guesses)


def point_kernel(data: Measurements) -> Floats:
    """Return exp(mean over pairs of samples of exp(share of agreeing bits)) between all points.

    The inner exponential is the product over sites of a(1 + t·s·s′), for spins s and s′. Multiplied
    out, it has a term for each set of sites, whose mean is a product of two points' correlators.
    All terms are kept up to 12 spins. Those left out sum to under 0.02% of the largest value for
    16 spins, and under 1.5% for any number. A sample stands for all its images under the
    symmetries, or, with a shape or many spins, under shifts.
    """
    n = data.bits.shape[1]
    a, t = (np.exp(1 / n) + 1) / 2, np.tanh(1 / (2 * n))
    if n > FEW_SPINS or (data.lattice and not data.classes):
        m = np.bincount(data.point, data.magnetisation) / np.bincount(data.point)
        kernel: Floats = n * t**2 / 2 * (data.displaced[1] @ data.displaced[1].T - 1)
        kernel += n * t * np.outer(m, m) * (not data.ignores_sign)
    else:
        terms = accumulate(comb(n, order) for order in range(1, n + 1))
        highest = max(2, sum(total <= MAX_TERMS for total in terms))
        classes = classes_up_to(highest, data.symmetries)
        strings = data.count(np.packbits(data.bits, axis=1))
        spins, shares = 2 * np.unpackbits(strings.values, 1, n).view(np.int8) - 1, strings.shares
        means = np.column_stack([shares @ values for values in correlators(spins, classes)])
        means *= np.sqrt([len(sets) * t ** sets.shape[1] for sets in classes])
        kernel = means @ means.T
    kernel += 1
    kernel *= a**n
    return np.exp(kernel, out=kernel)


def best_cuts(path: Floats, n_cuts: int) -> NDArray[np.intp]:
    """Return where each later run starts, in the split of `path` with least scatter within runs.

    This is k-means for groups of consecutive points, solved exactly by dynamic programming.

    >>> best_cuts(np.array([[0.0], [1], [9], [8], [9], [3]]), 2)
    array([2, 5])
    """
    sums = np.vstack([np.zeros(path.shape[1]), path.cumsum(axis=0)])
    length = np.arange(len(sums)) - np.arange(len(sums))[:, None]
    # Least scatter within runs is greatest scatter between them: gain[i, j] is that of path[i:j].
    gain = ((sums - sums[:, None]) ** 2).sum(axis=-1) / np.maximum(length, 1)
    gain[length <= 0] = -np.inf
    best = [gain[0]]
    for _ in range(n_cuts - 1):
        best.append((best[-1][:, None] + gain).max(axis=0))
    cuts = [len(path)]
    for before in best[:n_cuts][::-1]:
        cuts.append(int(np.argmax(before + gain[:, cuts[-1]])))
    return np.array(cuts[:0:-1], dtype=np.intp)
