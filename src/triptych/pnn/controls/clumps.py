"""Noticing rows that come in tight clumps, as shuffled repeats of one measurement do."""

from typing import Any

import numpy as np
import pandas as pd

from triptych.pnn.controls.oversampling import fine_columns
from triptych.pnn.neighbours import nearest_rows, standardised

_RANKS = np.array([1, 2, 4, 8, 16, 32, 64])  # of the neighbours whose distances are compared
_SAMPLE = 400
_FEWEST_RANKS = 5
#: Of the tables in benchmarks/pnn_accuracy.py, only spambase and vowel leap by more than this.
_LEAP = 1.9


def has_clumps(X: Any) -> bool:
    """Say whether a typical row has a few neighbours that are far nearer than the rest.

    Among independent rows, the distance grows by about the same factor whenever twice as many
    neighbours are taken in. In a clump it leaps, on reaching the clump's edge. The control is
    that factor among the far neighbours.

    >>> rng = np.random.default_rng(0)
    >>> cases = rng.normal(size=(300, 5))
    >>> has_clumps(cases), has_clumps(rng.normal(cases.repeat(3, axis=0), 0.1))
    (False, True)
    """
    X = fine_columns(np.asarray(X, dtype=float))
    if X.shape[1] < 2:
        return False
    distinct = pd.DataFrame(X).drop_duplicates()
    rows = standardised(distinct.rank().to_numpy())
    ranks = _RANKS[len(rows) / 2 > _RANKS]
    if len(ranks) < _FEWEST_RANKS:
        return False
    sample = rows[np.random.default_rng(0).permutation(len(rows))[:_SAMPLE]]
    neighbours = nearest_rows(sample, rows, ranks[-1] + 1)[:, ranks]
    distances = np.linalg.norm(rows[neighbours] - sample[:, None], axis=2).clip(1e-300)
    growth = np.diff(np.median(np.log(distances), axis=0))
    return bool(growth[:-1].max() > _LEAP * growth[-1])
