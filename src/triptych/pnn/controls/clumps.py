"""Noticing rows that come in clumps, as shuffled windows or repeated measurements do.

Nothing in such a table says which rows belong together, so this control can only warn.
"""

from typing import Any

import numpy as np
import pandas as pd

from triptych.pnn.controls.neighbours import nearest_rows, standardised
from triptych.pnn.controls.oversampling import fine_columns

_RANKS = np.array([1, 2, 4, 8, 16, 32, 64])  # of the neighbours whose distances are compared
_FEWEST_RANKS = 5
_VOTERS = 25
_SAMPLE = 1000

# These were set on the generators of benchmarks/pnn_intervals.py, and on pnn_accuracy.py's tables.
_GREAT_LEAP = 2.5
_SLIGHT_LEAP = 1.2
_LEAST_LEAD = 0.05


def has_clumps(X: Any, y: Any) -> bool:
    """Say whether a typical row has a few neighbours that are much nearer than the rest.

    Among independent rows, the distance grows by about the same factor whenever twice as many
    neighbours are taken in. In a clump it leaps, on reaching the clump's edge. The control is
    that factor among the far neighbours. A slight leap counts if the nearest row also gives the
    class better than a vote of many does, which is how a clump flatters a score.

    >>> rng = np.random.default_rng(0)
    >>> cases = rng.normal(size=(300, 5))
    >>> has_clumps(cases, [0] * 300), has_clumps(rng.normal(cases.repeat(3, 0), 0.1), [0] * 900)
    (False, True)
    """
    X = fine_columns(np.asarray(X, dtype=float))
    if X.shape[1] < 2:
        return False
    distinct = pd.DataFrame(X).drop_duplicates()
    rows = standardised(distinct.rank().to_numpy())
    labels, _ = pd.factorize(np.asarray(y)[distinct.index])
    ranks = _RANKS[len(rows) / 2 > _RANKS]
    if len(ranks) < _FEWEST_RANKS:
        return False

    sample = np.random.default_rng(0).permutation(len(rows))[:_SAMPLE]
    neighbours = nearest_rows(rows[sample], rows, 1 + max(ranks[-1], _VOTERS))
    distances = np.linalg.norm(rows[neighbours[:, ranks]] - rows[sample, None], axis=2)
    growth = np.diff(np.median(np.log(distances.clip(1e-300)), axis=0))
    leap = growth[:-1].max() / max(growth[-1], 1e-9)

    votes = labels[neighbours[:, 1 : 1 + _VOTERS]]
    by_nearest = np.mean(votes[:, 0] == labels[sample])
    by_vote = np.mean([np.bincount(row).argmax() for row in votes] == labels[sample])
    least_lead = max(_LEAST_LEAD, 1.5 / np.sqrt(len(sample)))  # or two standard errors
    return bool(leap > _GREAT_LEAP or (leap > _SLIGHT_LEAP and by_nearest - by_vote > least_lead))
