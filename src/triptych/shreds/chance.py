"""Could strips with nothing in them have done as well? Two exact tests."""

from itertools import pairwise
from math import comb, factorial

import numpy as np

from triptych.shreds.exact import upper_bound
from triptych.shreds.scoring import cosine_similarity
from triptych.shreds.strips import Seed, Strips

#: An order beats chance at this p-value or below.
LEVEL = 0.01
#: The fewest strips with which each test can reach that level.
FEWEST_FOR_ORDER = 5
FEWEST_FOR_EDGES = 8
#: The most ways of mirroring strips that the test of the edges tries.
MIRRORINGS = 511


def order_p_value(order: list[int], truth: list[int]) -> float:
    """Return the chance that a random order makes as many true joins as `order`, or more.

    >>> order_p_value([0, 1, 2, 3], truth=[0, 1, 2, 3]) == 1 / 24
    True
    """
    n = len(truth)
    n_right = len(set(pairwise(order)) & set(pairwise(truth)))
    if not n_right:
        return 1.0
    # Inclusion and exclusion: (n - j)! orders make any j given true joins.
    n_as_good = 0
    for j in range(n_right, n):
        sign = -1 if (j - n_right) % 2 else 1
        n_as_good += sign * comb(j - 1, n_right - 1) * comb(n - 1, j) * factorial(n - j)
    return n_as_good / factorial(n)


def edges_p_value(strips: Strips, *, seed: Seed) -> float:
    """Return how often the edges pair off as well once random strips have been mirrored.

    Mirroring a strip exchanges its two edges. That breaks about half of a page's joins, but
    changes nothing in unrelated strips. Scrambling the values down each edge would be no test,
    since unrelated edges that are smooth, or share lines of text, beat their scrambled copies.
    """
    n = len(strips)
    edges = np.concatenate(strips.edges)  # the n left edges, and then the n right edges
    scores = cosine_similarity(Strips(strips.ids * 2, edges, edges))
    observed = upper_bound(scores[n:, :n])
    null = []
    for is_mirrored in _mirrorings(n, seed):
        lefts = np.arange(n) + n * is_mirrored
        rights = (lefts + n) % (2 * n)
        null.append(upper_bound(scores[np.ix_(rights, lefts)]))
    n_as_good = sum(bound >= observed - 1e-9 for bound in null)
    return (1 + n_as_good) / (1 + len(null))


def _mirrorings(n: int, seed: Seed) -> np.ndarray:
    """Return a row of n bits for each way of mirroring strips: every way, or a random sample."""
    n_ways = 2 ** (n - 1)  # and not 2 ** n, since mirroring every strip is no change
    if n_ways - 1 > MIRRORINGS:
        return np.random.default_rng(seed).integers(2, size=(MIRRORINGS, n))
    return (np.arange(1, n_ways)[:, None] >> np.arange(n)) & 1
