"""Choosing on training rows, scoring on test rows, and comparing methods over shared splits."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.model_selection import StratifiedKFold

from triptych.pnn.datasets import TEST_SHARE, Dataset
from triptych.pnn.objective import CrossValidatedError


def fold_error(train: Dataset, seed: int, **options: Any) -> CrossValidatedError:
    """Return the error over five stratified folds of `train`: what a search may look at."""
    copies = len(set(train.groups)) < len(train.y)
    # A plain count of folds lets the gradient search leave out one row at a time.
    cv = train.folds(StratifiedKFold(5, shuffle=True, random_state=seed)) if copies else 5
    return CrossValidatedError(train.X, train.y, cv=cv, random_state=seed, **options)


def held_out_error(train: Dataset, test: Dataset, **options: Any) -> CrossValidatedError:
    """Return the error on `test` of a network that stores `train`: what a search is scored by."""
    X, y = np.vstack([train.X, test.X]), np.concatenate([train.y, test.y])
    stored, held_out = np.split(np.arange(len(y)), [len(train.y)])
    return CrossValidatedError.on_split(X, y, stored, held_out, **options)


def margin(differences: ArrayLike, test_share: float = TEST_SHARE) -> float:
    """Return the half-width of a 95% interval for the mean of one difference per random split.

    The splits share rows, so the usual variance s²/n is too small. Nadeau and Bengio (2003) add
    s² times the ratio of test rows to training rows, which no number of splits can shrink.

    >>> round(margin([1, 2, 3]), 2)
    3.76
    """
    n, variance = np.size(differences), np.asarray(differences).var(ddof=1)
    overlap = test_share / (1 - test_share)
    return float(stats.t.ppf(0.975, n - 1) * np.sqrt(variance * (1 / n + overlap)))
