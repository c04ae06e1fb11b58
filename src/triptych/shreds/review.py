"""Ask a person about doubtful joins, one at a time, and reorder around their answers."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from triptych.shreds.exact import exact_order, join_confidence
from triptych.shreds.strips import Array


def review(
    similarity: ArrayLike,
    is_right: Callable[[int, int], bool],
    *,
    confidence: Callable[[Array], Array] = join_confidence,
    time_limit: float = 10.0,
) -> Iterator[list[int]]:
    """Yield the exact order, and then the order after each further join has been checked.

    Each time, `is_right(i, j)` is asked about the least confident join that is still unchecked.
    Every later order obeys the answer. The review ends when every join has been confirmed.
    `time_limit` applies to each search separately.
    """
    scores = np.array(similarity, dtype=float)
    np.fill_diagonal(scores, 0)
    decisive = len(scores) * np.ptp(scores)  # more than any order can gain over another
    if decisive == 0:
        decisive = 1.0
    order = exact_order(scores, time_limit=time_limit).order
    confirmed = set()
    while True:
        yield order
        unchecked = [join for join in pairwise(order) if join not in confirmed]
        if not unchecked:
            return
        confidences = confidence(scores)
        join = min(unchecked, key=lambda join: confidences[join])
        if is_right(*join):
            scores[join] += decisive
            confirmed.add(join)
        else:
            scores[join] -= decisive
            order = exact_order(scores, time_limit=time_limit).order
