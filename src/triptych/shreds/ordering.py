"""From a matrix to an order: a list of row numbers, left to right."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from triptych import InputError
from triptych.shreds.strips import Array, Seed

#: Annealing's first and last temperature, in standard deviations of the scores.
HOT = 0.3
COLD = 0.03


def greedy(similarity: ArrayLike, *, start: int | None = None) -> list[int]:
    """Chain strips by always taking the unused one that best fits the last.

    The chain begins at `start`. By default that is the strip whose best left neighbour fits worst,
    since it is probably the page's left edge. Ties go to the lowest row number.

    >>> greedy([[0, 0.1, 0.9], [0.8, 0, 0.3], [0.2, 0.1, 0]])
    [1, 0, 2]
    """
    scores = joins(similarity)
    if start is None:
        start = int(scores.max(axis=0).argmin())
    order = [start]
    while len(order) < len(scores):
        scores[:, order[-1]] = -np.inf
        order.append(int(scores[order[-1]].argmax()))
    return order


def two_opt(similarity: ArrayLike, order: Sequence[int]) -> list[int]:
    """Improve an order by reversing the best stretch of it, until no reversal helps.

    The matrix is not symmetric, so a reversal changes every join inside the stretch as well as
    the two at its ends.
    """
    scores = with_margin(similarity)
    margin = len(order)
    tour = np.array([margin, *order, margin])
    # These are views, so they follow each change to the tour.
    before = tour[:-2]
    inside = tour[1:-1]
    after = tour[2:]
    while True:
        # What it gains to turn round every join up to each strip.
        turned = np.cumsum(scores[inside, before] - scores[before, inside])
        gain = np.triu(  # [a, b] is for the stretch from inside[a] to inside[b]
            (scores[np.ix_(before, inside)] - scores[before, inside][:, None])
            + (scores[np.ix_(inside, after)] - scores[inside, after])
            + (turned - turned[:, None]),
            k=1,
        )
        first, last = np.unravel_index(gain.argmax(), gain.shape)
        if gain[first, last] <= 1e-10 * abs(scores[before, inside]).sum():
            return inside.tolist()
        inside[first : last + 1] = inside[first : last + 1][::-1]


def anneal(
    similarity: ArrayLike, order: Sequence[int], *, seed: Seed, steps: int | None = None
) -> list[int]:
    """Return the best order met by simulated annealing from `order`.

    A move swaps two neighbouring blocks of strips, which changes three joins and reverses none.
    The temperature falls geometrically over `steps` moves, by default 200 n² (at most 10⁸).
    """
    from triptych.shreds.kernels import swap_blocks

    scores = with_margin(similarity)
    n = len(order)
    if n < 2:
        return list(order)
    spread = float(scores[:n, :n][~np.eye(n, dtype=bool)].std())
    tour = np.array([n, *order, n])
    if steps is None:
        steps = min(200 * n * n, 10**8)
    rng = np.random.default_rng(seed)
    best = swap_blocks(scores, tour, HOT * spread, COLD * spread, steps, rng)
    return best[1:-1].tolist()


def chains_of_chains(similarity: ArrayLike) -> list[int]:
    """Join strips that are each other's best match, then join the chains in the same way."""
    scores = joins(similarity)
    chains = [[strip] for strip in range(len(scores))]
    while len(chains) > 1:
        # While they are being joined, a chain stands in the list once for each of its parts.
        for a, b in _mutual_best_matches(scores, chains):
            left = chains[a]
            right = chains[b]
            if left is not right:  # or the weakest link would close a ring
                left.extend(right)
                chains = [left if chain is right else chain for chain in chains]
        chains = list({chain[0]: chain for chain in chains}.values())
    return chains[0]


def _mutual_best_matches(scores: Array, chains: list[list[int]]) -> list[tuple[int, int]]:
    """Return the pairs of chains, left and right, that prefer each other, the best pair first."""
    lasts = [chain[-1] for chain in chains]
    firsts = [chain[0] for chain in chains]
    between = scores[np.ix_(lasts, firsts)]
    np.fill_diagonal(between, -np.inf)
    best_right = between.argmax(axis=1)
    best_left = between.argmax(axis=0)
    mutual = np.flatnonzero(best_left[best_right] == np.arange(len(chains)))
    best_first = np.argsort(-between[mutual, best_right[mutual]], kind="stable")
    return [(a, best_right[a]) for a in mutual[best_first]]


def path_score(similarity: ArrayLike, order: Sequence[int]) -> float:
    """Return the sum of the scores of an order's joins."""
    return float(np.asarray(similarity)[list(order[:-1]), list(order[1:])].sum())


def with_margin(similarity: ArrayLike) -> Array:
    """Return `joins` with one more strip, the margin, which joins any other at no cost.

    An order of the strips is then a ring through all of them and the margin.
    """
    scores = np.pad(joins(similarity), (0, 1))
    scores[-1, -1] = -np.inf
    return scores


def joins(similarity: ArrayLike) -> Array:
    """Return a checked copy of the matrix, in which no strip can follow itself."""
    scores = np.array(similarity, dtype=float)
    if scores.ndim != 2 or scores.shape[0] != scores.shape[1] or not scores.size:
        raise InputError(f"A similarity matrix is square; this one has shape {scores.shape}.")
    np.fill_diagonal(scores, 0)
    if not np.isfinite(scores).all():
        raise InputError("The similarity matrix holds NaN or infinity.")
    np.fill_diagonal(scores, -np.inf)
    return scores
