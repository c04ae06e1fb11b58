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
_SAMPLE = 1000
_NEAREST = slice(1, 3)
_NEXT = slice(5, 13)
_SMALLEST_CLASS = 40  # in a smaller one, the next neighbours are of another class anyway

# These were set on the generators of benchmarks/pnn_intervals.py, and on pnn_accuracy.py's tables.
_LEAP = 2.5
_LEAST_LEAD = 0.12
_LEAST_ERRORS = 4  # standard errors of that lead


def has_clumps(X: Any, y: Any) -> bool:
    """Say whether a typical row has a few neighbours that are much nearer than the rest.

    Among independent rows, the distance grows by about the same factor whenever twice as many
    neighbours are taken in. In a clump it leaps, on reaching the clump's edge. The control is
    that factor among the far neighbours. A looser clump shows in the labels: a row's two nearest
    neighbours share its class far more often than the next few do, which flatters a score.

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
    neighbours = nearest_rows(rows[sample], rows, 1 + ranks[-1])
    distances = np.linalg.norm(rows[neighbours[:, ranks]] - rows[sample, None], axis=2)
    growth = np.diff(np.median(np.log(distances.clip(1e-300)), axis=0))
    leap = growth[:-1].max() / max(growth[-1], 1e-9)
    return bool(leap > _LEAP) or _nearest_agree_more(labels, sample, neighbours)


def _nearest_agree_more(labels: np.ndarray, sample: np.ndarray, neighbours: np.ndarray) -> bool:
    is_own_class = labels[neighbours] == labels[sample, None]
    leads = is_own_class[:, _NEAREST].mean(axis=1) - is_own_class[:, _NEXT].mean(axis=1)
    leads = leads[np.bincount(labels)[labels[sample]] >= _SMALLEST_CLASS]
    if len(leads) < _SMALLEST_CLASS:
        return False
    standard_error = leads.std() / np.sqrt(len(leads))
    return bool(leads.mean() > max(_LEAST_LEAD, _LEAST_ERRORS * standard_error))
