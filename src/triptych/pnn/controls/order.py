"""Finding rows that are related by their order, and splitting them in blocks.

Order is judged within each class, so it does not matter whether the classes take turns or follow
one another. A row's *place* is its number among the rows of its class.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from triptych.pnn.controls.neighbours import nearest_rows

# These thresholds were set on simulated recordings and on the tables of benchmarks/pnn_accuracy.py.

#: Neighbours are alike if their correlation is above this, and this many standard deviations above
#: that of shuffled rows.
_LEAST_CORRELATION = 0.15
_LEAST_DEVIATIONS = 4
_SHUFFLES = 20
#: They are related if this much of their correlation fades within a gap, or if they add this much
#: to the accuracy of the nearest-neighbour rule.
_STRONG_CORRELATION = 0.5
_LEAST_LEAK = 0.05

#: The gap is where the correlation has fallen to this share of the neighbours'.
_FADED = 0.1
#: No gap takes more than this share of its class.
_LONGEST_GAP = 0.1

_FEWEST_ROWS = 10
_TREND_DEGREE = 5  # of the polynomial that stands for a column's trend in a sorted table
_FEWEST_SORTED_PAIRS = 20  # a column may happen to rise through fewer
_MOST_COLUMNS = 100  # whose correlations are averaged
_QUERIES = 1000  # rows on which the leak is measured
_NEIGHBOURS = 50  # among which one is sought that lies beyond the gap


@dataclass(frozen=True, kw_only=True)
class Order:
    """How alike the neighbouring rows of a table are.

    Attributes
    ----------
    is_related
        Whether a split should keep them together. They must be clearly more alike than shuffled
        rows, and either very alike or enough so to flatter a score.
    is_alike
        Whether they are clearly more alike than shuffled rows.
    correlation
        The rank correlation of each row with the next of its class, as a mean over the columns.
    gap
        How many rows apart two rows must be for that correlation to have faded.
    """

    is_related: bool
    is_alike: bool
    correlation: float
    gap: int


def find_order(X: Any, y: Any) -> Order:
    """Measure the serial correlation of a table of numbers, beside that of its shuffled rows.

    Sorting a table by a column makes neighbours alike too, but relates no rows. So any such
    column is left out, and its trend is taken out of the others.

    >>> rng = np.random.default_rng(0)
    >>> noise, labels = rng.normal(size=(300, 4)), np.arange(300) // 150
    >>> find_order(noise, labels).is_related, find_order(noise.cumsum(axis=0), labels).is_related
    (False, True)
    """
    labels, _ = pd.factorize(np.asarray(y))
    by_class = np.argsort(labels, kind="stable")
    labels = labels[by_class]
    X = np.asarray(X, dtype=float)[by_class]
    scores = _rank_scores(X, labels)
    if len(scores) < _FEWEST_ROWS or not scores.any():
        return Order(is_related=False, is_alike=False, correlation=0.0, gap=1)

    correlation = _correlation(scores, labels, lag=1)
    is_alike = correlation > _LEAST_CORRELATION and _beats_shuffles(correlation, scores, labels)
    faded = _FADED * max(correlation, _LEAST_CORRELATION)
    gap = 1
    while gap < len(labels) // 2 and _correlation(scores, labels, gap + 1) > faded:
        gap += 1 + gap // 10

    is_related = False
    if is_alike:
        _, size = places(labels)
        longest_gap = max(2, round(_LONGEST_GAP * np.median(size)))
        fading = correlation - _correlation(scores, labels, longest_gap)
        standard_error = 1 / np.sqrt(len(labels))  # roughly, of an accuracy on a third of the rows
        least_leak = max(_LEAST_LEAK, standard_error)
        is_related = fading > _STRONG_CORRELATION or _leak(X, labels, gap) > least_leak
    return Order(is_related=bool(is_related), is_alike=is_alike, correlation=correlation, gap=gap)


class BlockFolds:
    """A splitter that holds out one unbroken stretch of each class, with a gap on either side.

    Give it as `cv` to `TunedPNNClassifier`, or to scikit-learn's `cross_val_score`.

    Parameters
    ----------
    n_splits
        The number of stretches into which each class is cut.
    gap
        How many rows beside the stretch are not trained on, as `find_order` gives it. It is cut
        to a tenth of the class.

    Examples
    --------
    >>> train, held_out = list(BlockFolds(5, gap=1).split(None, [0] * 10))[2]
    >>> train.tolist(), held_out.tolist()
    ([0, 1, 2, 7, 8, 9], [4, 5])
    """

    def __init__(self, n_splits: int = 5, *, gap: int = 0) -> None:
        self.n_splits = n_splits
        self.gap = gap

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the training rows and the held-out rows of each fold."""
        for fold in range(self.n_splits):
            start = fold / self.n_splits
            end = (fold + 1) / self.n_splits
            yield hold_out_stretch(y, start, end, gap=self.gap, groups=groups)


def hold_out_stretch(
    y: Any, start: float, end: float, *, gap: int, groups: Any = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return training and held-out rows. Of each class, the share from `start` to `end` is held.

    A group counts as one row, in the place of its first.
    """
    y = np.asarray(y)
    group, _ = pd.factorize(np.arange(len(y)) if groups is None else np.asarray(groups))
    _, first_rows = np.unique(group, return_index=True)
    place, size = places(y[first_rows])
    first = np.round(start * size)
    stop = np.round(end * size)
    own_gap = np.minimum(gap, np.round(_LONGEST_GAP * size))
    is_cut = (first < stop) & (stop - first < size)  # a class of one row is always trained on
    is_held = is_cut & (first <= place) & (place < stop)
    is_trained = ~is_cut | (place < first - own_gap) | (place >= stop + own_gap)
    return np.flatnonzero(is_trained[group]), np.flatnonzero(is_held[group])


def blocks(y: Any, gap: int) -> np.ndarray:
    """Number runs of rows that are long enough to be nearly independent of one another."""
    place, size = places(y)
    labels, _ = pd.factorize(np.asarray(y))
    n_blocks = np.maximum(size // (2 * gap), 2)  # in the row's class
    numbers, _ = pd.factorize(labels * len(labels) + place * n_blocks // size)
    return numbers


def outruns_gap(y: Any, gap: int) -> bool:
    """Say whether most rows are in classes too short to be given the whole gap."""
    _, size = places(y)
    return bool(np.mean(gap > np.round(_LONGEST_GAP * size)) > 0.5)


def places(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's place in its class, and the size of that class."""
    labels = pd.Series(np.asarray(y))
    by_class = labels.groupby(labels)
    return by_class.cumcount().to_numpy(), by_class.transform("size").to_numpy()


def _rank_scores(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return each column's ranks within each class, less their mean or their trend."""
    keys = _sort_keys(X, labels)
    others = np.setdiff1d(np.arange(X.shape[1]), keys)
    others = others[:: 1 + len(others) // _MOST_COLUMNS]
    scores = []
    for rows in np.split(X, np.flatnonzero(np.diff(labels)) + 1):
        ranks = _ranks(rows[:, others])
        trend = np.ones((len(rows), 1))
        if keys:
            key = _ranks(rows[:, keys[:1]])[:, 0]
            degree = min(_TREND_DEGREE, len(np.unique(key)) - 1, len(rows) // 10)
            trend = np.polynomial.legendre.legvander(2 * key - 1, degree)
        coefficients, *_ = np.linalg.lstsq(trend, ranks)
        scores.append((ranks - trend @ coefficients).round(9))  # so that a constant is zero
    return np.vstack(scores)


def _ranks(rows: np.ndarray) -> np.ndarray:
    """Return ranks from 0 to 1, with a gap in the middle."""
    return pd.DataFrame(rows).rank(pct=True).fillna(0.5).to_numpy()


def _sort_keys(X: np.ndarray, labels: np.ndarray) -> list[int]:
    """Return the column by which the classes are sorted, then that by which its ties are, ..."""
    steps = np.nan_to_num(np.sign(np.diff(X, axis=0))).astype(np.int8)
    is_tied = np.diff(labels) == 0  # for each row and the next, in the class and every key so far
    keys: list[int] = []
    while True:
        rises = (steps[is_tied] > 0).any(axis=0)
        falls = (steps[is_tied] < 0).any(axis=0)
        run = np.cumsum(~is_tied)  # of rows that are tied
        for column in np.flatnonzero(rises != falls):
            varying_runs = run[is_tied & (steps[:, column] != 0)]
            if (is_tied & np.isin(run, varying_runs)).sum() >= _FEWEST_SORTED_PAIRS:
                keys.append(int(column))
                is_tied &= steps[:, column] == 0
                break
        else:
            return keys


def _correlation(scores: np.ndarray, labels: np.ndarray, lag: int) -> float:
    """Return the correlation of rows that are `lag` places apart in a class."""
    products = np.einsum("ij,ij->i", scores[:-lag], scores[lag:])[labels[:-lag] == labels[lag:]]
    if not len(products):
        return 0.0
    return float(products.mean() * len(scores) / np.einsum("ij,ij", scores, scores))


def _beats_shuffles(correlation: float, scores: np.ndarray, labels: np.ndarray) -> bool:
    rng = np.random.default_rng(0)
    shuffled = [
        _correlation(scores[_within_classes(labels, rng)], labels, lag=1) for _ in range(_SHUFFLES)
    ]
    return bool(correlation > np.mean(shuffled) + _LEAST_DEVIATIONS * np.std(shuffled, ddof=1))


def _leak(X: np.ndarray, labels: np.ndarray, gap: int) -> float:
    """Return how much of the nearest-neighbour rule's accuracy comes from rows within the gap.

    Hiding rows of a class lowers the accuracy anyway, so the control hides as many at random.
    """
    rng = np.random.default_rng(0)
    rows = _ranks(X[:, :: 1 + X.shape[1] // _MOST_COLUMNS])
    queries = rng.permutation(len(rows))[:_QUERIES]
    neighbours = nearest_rows(rows[queries], rows, min(_NEIGHBOURS, len(rows)))
    is_own_class = labels[neighbours] == labels[queries, None]
    place, size = places(labels)
    own_gap = np.minimum(gap, np.round(_LONGEST_GAP * size[queries, None]))

    def accuracy(place: np.ndarray) -> float:
        is_hidden = is_own_class & (abs(place[neighbours] - place[queries, None]) <= own_gap)
        first_visible = is_hidden.argmin(axis=1)[:, None]
        is_right = is_own_class & ~is_hidden
        return float(np.take_along_axis(is_right, first_visible, axis=1).mean())

    shuffled = [accuracy(place[_within_classes(labels, rng)]) for _ in range(_SHUFFLES)]
    return float(np.mean(shuffled)) - accuracy(place)


def _within_classes(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a shuffle of rows that are sorted by class, which leaves each in its own class."""
    return np.lexsort([rng.random(len(labels)), labels])
