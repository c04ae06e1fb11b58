"""Finding rows that were made by interpolating between others, as SMOTE and ADASYN make them.

Such a row lies on the straight line between two rows of its class, so it sees them in opposite
directions. The *bend* of a row is how far from opposite its best pair of neighbours is, in radians.

Cutting such rows back to whole numbers bends the line too much for that. So a second test asks
whether a row could have been rounded from a point on the line.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from triptych.pnn.controls.copies import row_hashes
from triptych.pnn.controls.neighbours import nearest_rows, standardised

# The constants were set on imbalanced-learn's samplers, and on benchmarks/pnn_accuracy.py's tables.

#: The bends that may count as straight. Rounding bends a line, so the largest is used that
#: stands out, and that no more than a small share of rows are within by chance.
_TOLERANCES = (0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6)
_BY_CHANCE = 0.02

#: A class was oversampled if this share of its rows lie on lines, and this many times as many as
#: would by chance.
_LEAST_SHARE = 0.05
_TIMES_CHANCE = 8

_FEWEST_ROWS = 10  # in a class that can be judged
_SAMPLE = 200  # rows of a class on which it is first judged
_MOST_COLUMNS = 50
_NEIGHBOURS = 16  # and one more for each column, since distances then differ less
_NUDGE = 0.5  # of the way to the middle of a row's three farthest neighbours
_TWIN = 0.15  # of the usual distance to a nearest neighbour
_SEQUENCE = 4  # rows to either side that may be samples of one smooth signal

# A column's standard deviation, in steps, for the test of bends and for that of rounded rows.
_FINE = 10
_FINE_IF_ROUNDED = 2.5
_FEWEST_ROUNDED = 4  # columns; with fewer, rounded rows fit a line by chance
_PAIRS = 32  # of neighbours, the straightest, that a rounded row is tried against
_SLACK = 0.999  # steps; cutting off the decimals loses up to one


def find_oversampled(X: Any, y: Any) -> np.ndarray:
    """Return whether each row of a table of numbers seems to be interpolated between two others.

    The control is the same test on rows that have been moved a little. That takes them off any
    one line, but leaves them among the data.

    >>> from imblearn.over_sampling import SMOTE
    >>> real = np.random.default_rng(0).normal(size=(100, 5))
    >>> is_made = find_oversampled(*SMOTE(random_state=0).fit_resample(real, np.arange(100) < 30))
    >>> int(is_made[:100].sum()), int(is_made[100:].sum())
    (0, 40)
    """
    X = np.asarray(X, dtype=float)
    is_made = np.zeros(len(X), dtype=bool)
    if X.shape[1] < 2:
        return is_made
    fine = fine_columns(X)
    rounded = fine_columns(X, _FINE_IF_ROUNDED)
    patterns = row_hashes(X)
    labels = np.asarray(y)
    for label in pd.unique(labels):
        in_class = np.flatnonzero(labels == label)
        distinct = in_class[~pd.Series(patterns[in_class]).duplicated()]
        if len(distinct) < _FEWEST_ROWS:
            continue
        by_bends = _interpolated(_filled(fine[distinct]))
        by_rounding = _interpolated_and_rounded(_filled(rounded[distinct]))
        made = distinct[max(by_bends, by_rounding, key=np.count_nonzero)]
        is_made[in_class] = np.isin(patterns[in_class], patterns[made])
    return is_made


def fine_columns(X: np.ndarray, least_steps: float = _FINE) -> np.ndarray:
    """Return the columns whose values are fine enough to show a line. Counts and codes are not."""
    fine = []
    for place, column in enumerate(X.T):
        values = np.unique(column[~np.isnan(column)])
        if len(values) > 2 and np.nanstd(column) >= least_steps * np.diff(values).min():
            fine.append(place)
        if len(fine) == _MOST_COLUMNS:
            break
    return X[:, fine]


def _filled(rows: np.ndarray) -> np.ndarray:
    """Return the columns that vary, with the mean in any gap."""
    rows = rows[:, np.fmax.reduce(rows) > np.fmin.reduce(rows)]  # which pass over NaN
    return np.where(np.isnan(rows), np.nanmean(rows, axis=0), rows)


def _interpolated(rows: np.ndarray) -> np.ndarray:
    """Return whether each of a class's distinct rows has almost no bend, if that stands out."""
    nothing = np.zeros(len(rows), dtype=bool)
    if rows.shape[1] < 2:
        return nothing
    every_row = np.arange(len(rows))
    sample = np.random.default_rng(0).permutation(len(rows))[:_SAMPLE]
    bends = _bends(rows, every_row, sample)
    if (bends < _TOLERANCES[0]).mean() < _LEAST_SHARE:
        return nothing
    nudged_bends = _bends(rows, every_row, sample, nudge=_NUDGE)
    clear = [
        limit
        for limit in _TOLERANCES
        if _stands_out(bends < limit, nudged_bends < limit)
        and (nudged_bends < limit).mean() <= _BY_CHANCE
    ]
    if not clear:
        return nothing
    return _peel(rows, lambda left: _bends(rows, left, left) < clear[0])


def _interpolated_and_rounded(rows: np.ndarray) -> np.ndarray:
    """Return whether each row may have been rounded from a point between two others."""
    nothing = np.zeros(len(rows), dtype=bool)
    is_whole = (rows % 1 == 0).all(axis=0)
    if rows.shape[1] < _FEWEST_ROUNDED or not is_whole.any():
        return nothing
    steps = np.where(is_whole, 1, [np.diff(np.unique(column)).min() for column in rows.T])
    rng = np.random.default_rng(0)
    every_row = np.arange(len(rows))
    sample = rng.permutation(len(rows))[:_SAMPLE]
    fits = _fits_a_line(rows, steps, every_row, sample)
    if fits.mean() < _LEAST_SHARE:
        return nothing
    # A small move keeps a row in its clump, and one towards other rows keeps it on their surface.
    farthest = _candidates(rows, every_row, sample)[:, -3:]
    small_moves = steps * rng.choice([-2, 0, 2], size=(len(sample), rows.shape[1]))
    nudges = _NUDGE * (rows[farthest].mean(axis=1) - rows[sample])
    for moves in (small_moves, nudges):
        if not _stands_out(fits, _fits_a_line(rows, steps, every_row, sample, moves)):
            return nothing
    return _peel(rows, lambda left: _fits_a_line(rows, steps, left, left))


def _stands_out(is_straight: np.ndarray, by_chance: np.ndarray) -> bool:
    is_clear = is_straight.sum() >= _TIMES_CHANCE * (1 + by_chance.sum())
    return bool(is_clear and is_straight.mean() >= _LEAST_SHARE)


def _peel(rows: np.ndarray, are_straight: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return the rows that a test finds, when it is repeated on those that it has left.

    In a crowded class, a row's two parents come into view once the rows between have gone.
    """
    is_made = np.zeros(len(rows), dtype=bool)
    left = np.arange(len(rows))
    while len(left) >= _FEWEST_ROWS and (is_straight := are_straight(left)).any():
        is_made[left[is_straight]] = True
        left = left[~is_straight]
    if len(left) > 1:
        is_made[left[_is_twin(standardised(rows)[left])]] = True
    return is_made


def _candidates(rows: np.ndarray, stored: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return the `stored` rows that may be each query's parents, the farthest in z-scores last.

    The sampler took its neighbours from the table either as it is, or after scaling.
    """
    count = min(_NEIGHBOURS + rows.shape[1], len(stored) - 1)
    found = [
        nearest_rows(space[queries], space[stored], count + 1)[:, 1:]
        for space in (rows, standardised(rows))
    ]
    return stored[np.hstack(found)]


def _parts(n_queries: int) -> list[np.ndarray]:
    return np.array_split(np.arange(n_queries), 1 + n_queries // _SAMPLE)


def _cosines(arms: np.ndarray) -> np.ndarray:
    """Return the cosine between each pair of a query's arms, in (queries, arms, arms)."""
    directions = arms / np.linalg.norm(arms, axis=2, keepdims=True).clip(1e-300)
    return directions @ directions.transpose(0, 2, 1)


def _bends(
    rows: np.ndarray, stored: np.ndarray, queries: np.ndarray, *, nudge: float = 0.0
) -> np.ndarray:
    """Return the bend of each of the rows numbered `queries`, among those numbered `stored`."""
    candidates = _candidates(rows, stored, queries)
    scaled = standardised(rows)
    bends = []
    for part in _parts(len(queries)):
        arms = scaled[candidates[part]] - scaled[queries[part], None]  # (queries, arms, columns)
        # Rows that differ in only a few columns line up easily. An interpolated row differs in all.
        is_along_axes = np.count_nonzero(arms, axis=2) <= rows.shape[1] / 2
        arms -= nudge * arms[:, -3:].mean(axis=1, keepdims=True)
        cosines = _cosines(arms)
        is_innocent = _is_innocent(
            np.linalg.norm(arms, axis=2), candidates[part] - queries[part, None]
        )
        cosines[is_innocent | is_along_axes[:, :, None] | is_along_axes[:, None, :]] = 1
        bends.append(np.pi - np.arccos(cosines.min(axis=(1, 2)).clip(-1, 1)))
    return np.concatenate(bends)


def _is_innocent(lengths: np.ndarray, rows_apart: np.ndarray) -> np.ndarray:
    """Return the pairs of neighbours that may be in line with a row for another reason."""
    # Rounded values lie on a grid, where a row is often halfway, or a third of the way, along.
    sixtieths = 60 * lengths[:, :, None] / (lengths[:, :, None] + lengths[:, None, :]).clip(1e-300)
    is_on_grid = abs(sixtieths - sixtieths.round()) < 1e-7
    # A smooth signal passes straight through each of its samples, from earlier rows to later.
    is_just_before = (rows_apart < 0) & (rows_apart >= -_SEQUENCE)
    is_just_after = (rows_apart > 0) & (rows_apart <= _SEQUENCE)
    is_in_sequence = is_just_before[:, :, None] & is_just_after[:, None, :]
    return is_on_grid | is_in_sequence | is_in_sequence.transpose(0, 2, 1)


def _fits_a_line(
    rows: np.ndarray, steps: np.ndarray, stored: np.ndarray, queries: np.ndarray, moves: Any = 0
) -> np.ndarray:
    """Return whether each query, once moved, is within a step of a line between two stored rows."""
    candidates = _candidates(rows, stored, queries)
    points = rows[queries] + moves
    n_arms = candidates.shape[1]
    fits = []
    for part in _parts(len(queries)):
        arms = rows[candidates[part]] - points[part, None]  # (queries, arms, columns)
        cosines = _cosines(arms / rows.std(axis=0)).reshape(len(part), -1)
        first, second = np.divmod(np.argpartition(cosines, _PAIRS, axis=1)[:, :_PAIRS], n_arms)
        start = np.take_along_axis(arms, first[:, :, None], axis=1) / steps
        end = np.take_along_axis(arms, second[:, :, None], axis=1) / steps

        # Each column allows a range of shares of the way from the start to the end.
        length = np.where(end == start, 1e-9, end - start)
        limits = np.array([(-_SLACK - start) / length, (_SLACK - start) / length])
        least = limits.min(axis=0).max(axis=2).clip(0)
        most = limits.max(axis=0).min(axis=2).clip(max=1)
        is_inside = (abs(start).max(axis=2) > 2) & (abs(end).max(axis=2) > 2)
        differs_widely = np.count_nonzero(end != start, axis=2) > rows.shape[1] / 2
        # As in `_is_innocent`, a smooth signal passes through its own samples.
        apart = abs(candidates[part] - queries[part, None])
        farther = np.maximum(*(np.take_along_axis(apart, arm, axis=1) for arm in (first, second)))
        fits.append(
            ((least < most) & is_inside & differs_widely & (farther > _SEQUENCE)).any(axis=1)
        )
    return np.concatenate(fits)


def _is_twin(rows: np.ndarray) -> np.ndarray:
    """Return the rows that all but repeat an earlier one. Rounding hides their direction."""
    nearest = nearest_rows(rows, rows, 2)[:, 1]
    distances = np.linalg.norm(rows - rows[nearest], axis=1)
    return (distances < _TWIN * np.quantile(distances, 0.75)) & (nearest < np.arange(len(rows)))
