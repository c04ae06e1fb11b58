"""Finding rows that were made by interpolating between others, as SMOTE and ADASYN make them.

Such a row lies on the straight line between two rows of its class, so it sees them in opposite
directions. The *bend* of a row is how far from opposite its best pair of neighbours is, in radians.

Turning such rows back into whole numbers bends the line too much for that. So a second test asks
whether a row could have been rounded from a point on the line.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from triptych.pnn.controls.copies import row_hashes
from triptych.pnn.controls.neighbours import nearest_rows, standardised

#: The bends that may count as straight. Rounding bends a line, so the largest is used at which
#: no more than `_BY_CHANCE` of the rows would pass by chance.
_TOLERANCES = (0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6)
_BY_CHANCE = 0.02

#: A class was oversampled if this share of its rows lie on such lines, and this many times as many
#: as would by chance.
_LEAST_SHARE = 0.05
_TIMES_CHANCE = 8
_FEWEST_ROWS = 10  # in a class that can be judged

_NEIGHBOURS = 20  # and two more for each column, since distances then differ less
_SAMPLE = 200  # rows of a class on which it is first judged
_NUDGE = 0.5  # of the way to the middle of a row's three farthest neighbours
_TWIN = 0.15  # of the usual distance to a nearest neighbour
_SEQUENCE = 4  # rows to either side that may be samples of one smooth signal
_FINE = 10  # a column's standard deviation, in units of its smallest step
_MOST_COLUMNS = 50
_FEWEST_ROUNDED = 4  # columns; with fewer, rounded rows fit a line by chance
_PAIRS = 16
_SLACK = 0.999  # steps; cutting off the decimals loses up to one


def find_oversampled(X: Any, y: Any) -> np.ndarray:
    """Return whether each row of a table of numbers seems to be interpolated between two others.

    The control is the same test on rows that have been nudged towards their farther
    neighbours. That takes them off any one line, but leaves them among the data.

    >>> rng = np.random.default_rng(0)
    >>> real = rng.normal(size=(20, 5))
    >>> made = real[:10] + rng.random((10, 1)) * (real[10:] - real[:10])
    >>> np.flatnonzero(find_oversampled(np.vstack([real, made]), [0] * 30)).tolist()
    [20, 21, 22, 23, 24, 25, 26, 27, 28, 29]
    """
    every_column = np.asarray(X, dtype=float)
    X = fine_columns(every_column)
    is_made = np.zeros(len(X), dtype=bool)
    if X.shape[1] < 2:
        return is_made
    patterns = row_hashes(X)
    labels = np.asarray(y)
    for label in pd.unique(labels):
        in_class = np.flatnonzero(labels == label)
        distinct = in_class[~pd.Series(patterns[in_class]).duplicated()]
        if len(distinct) >= _FEWEST_ROWS:
            found = _interpolated(standardised(X[distinct]))
            if not found.any():
                found = _interpolated_and_rounded(every_column[distinct, :_MOST_COLUMNS])
            is_made[in_class] = np.isin(patterns[in_class], patterns[distinct[found]])
    return is_made


def fine_columns(X: np.ndarray) -> np.ndarray:
    """Return the columns whose values are fine enough to show a line. Counts and codes are not."""
    fine = []
    for place, column in enumerate(X.T):
        values = np.unique(column[~np.isnan(column)])
        if len(values) > 2 and np.nanstd(column) >= _FINE * np.diff(values).min():
            fine.append(place)
        if len(fine) == _MOST_COLUMNS:
            break
    return X[:, fine]


def _interpolated(rows: np.ndarray) -> np.ndarray:
    """Return whether each of a class's distinct rows is interpolated."""
    tolerance = _tolerance(rows) if rows.shape[1] > 1 else None
    if tolerance is None:
        return np.zeros(len(rows), dtype=bool)
    return _peeled(
        rows, lambda left: _bends(rows[left], np.arange(len(left)), places=left) < tolerance
    )


def _interpolated_and_rounded(rows: np.ndarray) -> np.ndarray:
    """Return whether each row may have been rounded from a point between two others.

    The control moves each row by a few steps of the rounding, at random.
    """
    rows = rows[:, (np.ptp(rows, axis=0) > 0)]  # which leaves out any column with a gap
    is_made = np.zeros(len(rows), dtype=bool)
    if rows.shape[1] < _FEWEST_ROUNDED or not (rows % 1 == 0).all(axis=0).any():
        return is_made
    steps = np.array([np.diff(np.unique(column)).min() for column in rows.T])
    steps = np.where((rows % 1 == 0).all(axis=0), 1, steps)
    rng = np.random.default_rng(0)
    sample = rng.permutation(len(rows))[:_SAMPLE]
    moves = rng.choice([-2, 0, 2], size=(len(sample), rows.shape[1]))
    in_steps = rows / steps
    if not _stands_out(_fits_a_line(in_steps, sample), _fits_a_line(in_steps, sample, moves)):
        return is_made
    return _peeled(
        standardised(rows), lambda left: _fits_a_line(in_steps[left], np.arange(len(left)))
    )


def _stands_out(is_straight: np.ndarray, by_chance: np.ndarray) -> bool:
    is_clear = is_straight.sum() >= _TIMES_CHANCE * (1 + by_chance.sum())
    return bool(is_clear and is_straight.mean() >= _LEAST_SHARE and by_chance.mean() <= _BY_CHANCE)


def _peeled(rows: np.ndarray, are_straight: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return the rows that a test finds, when it is repeated on those that it has left."""
    is_made = np.zeros(len(rows), dtype=bool)
    # In a crowded class, a row's two parents come into view once the rows between have gone.
    while True:
        left = np.flatnonzero(~is_made)
        is_straight = are_straight(left)
        if not is_straight.any():
            break
        is_made[left[is_straight]] = True
    is_made[left[_is_twin(rows[left])]] = True
    return is_made


def _tolerance(rows: np.ndarray) -> float | None:
    """Return the largest bend that chance seldom gives, or None if too few rows are within it."""
    places = np.arange(len(rows))
    sample = np.random.default_rng(0).permutation(len(rows))[:_SAMPLE]
    bends = _bends(rows, sample, places=places)
    if (bends < _TOLERANCES[0]).mean() < _LEAST_SHARE:
        return None
    nudged_bends = _bends(rows, sample, places=places, nudge=_NUDGE)
    for tolerance in _TOLERANCES:
        if _stands_out(bends < tolerance, nudged_bends < tolerance):
            return tolerance
    return None


def _bends(
    rows: np.ndarray, queries: np.ndarray, *, places: np.ndarray, nudge: float = 0.0
) -> np.ndarray:
    """Return the bend of each of the rows numbered `queries`, whose `places` are their order."""
    count = min(_NEIGHBOURS + 2 * rows.shape[1], len(rows) - 1)
    bends = []
    for part in np.array_split(queries, 1 + len(queries) // _SAMPLE):
        neighbours = nearest_rows(rows[part], rows, count + 1)[:, 1:]
        arms = rows[neighbours] - rows[part, None]  # (queries, neighbours, columns)
        lengths = np.linalg.norm(arms, axis=2).clip(1e-300)
        # Rows that differ in only a few columns line up easily. An interpolated row differs in all.
        is_along_axes = np.count_nonzero(arms, axis=2) <= rows.shape[1] / 2
        if nudge:
            arms = arms - nudge * arms[:, -3:].mean(axis=1, keepdims=True)
            lengths = np.linalg.norm(arms, axis=2).clip(1e-300)
        directions = arms / lengths[:, :, None]
        cosines = directions @ directions.transpose(0, 2, 1)  # (queries, neighbours, neighbours)
        steps = places[neighbours] - places[part, None]
        cosines[_is_innocent(lengths, steps) | is_along_axes[:, :, None]] = 1
        bends.append(np.pi - np.arccos(cosines.min(axis=(1, 2)).clip(-1, 1)))
    return np.concatenate(bends)


def _is_innocent(lengths: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the pairs of neighbours that may be in line with a row for another reason."""
    # Rounded values lie on a grid, where a row is often halfway, or a third of the way, along.
    sixtieths = 60 * lengths[:, :, None] / (lengths[:, :, None] + lengths[:, None, :])
    is_on_grid = abs(sixtieths - sixtieths.round()) < 1e-7
    # A smooth signal passes straight through each of its samples, from earlier rows to later.
    is_just_before = (steps < 0) & (steps >= -_SEQUENCE)
    is_just_after = (steps > 0) & (steps <= _SEQUENCE)
    is_in_sequence = is_just_before[:, :, None] & is_just_after[:, None, :]
    is_in_sequence |= is_in_sequence.transpose(0, 2, 1)
    return is_on_grid | is_in_sequence


def _fits_a_line(rows: np.ndarray, queries: np.ndarray, moves: Any = 0) -> np.ndarray:
    """Return whether each query, once moved, is within one step of a line between two neighbours.

    `rows` are in units of each column's step. Only the straightest few pairs are tried.
    """
    scaled = standardised(rows)
    count = min(_NEIGHBOURS + 2 * rows.shape[1], len(rows) - 1)
    points = rows[queries] + moves
    fits = []
    for part in np.array_split(np.arange(len(queries)), 1 + len(queries) // _SAMPLE):
        neighbours = nearest_rows(scaled[queries[part]], scaled, count + 1)[:, 1:]
        arms = rows[neighbours] - points[part, None]  # (queries, neighbours, columns)
        directions = arms / rows.std(axis=0).clip(1e-300)
        directions /= np.linalg.norm(directions, axis=2, keepdims=True).clip(1e-300)
        cosines = (directions @ directions.transpose(0, 2, 1)).reshape(len(part), -1)
        tried = min(_PAIRS, count**2 - 1)
        first, second = np.divmod(np.argpartition(cosines, tried, axis=1)[:, :tried], count)
        start = np.take_along_axis(arms, first[:, :, None], axis=1)  # (queries, pairs, columns)
        end = np.take_along_axis(arms, second[:, :, None], axis=1)

        # Each column allows a range of shares t of the way from the start to the end.
        length = np.where(end == start, 1e-9, end - start)
        ends = np.array([(-_SLACK - start) / length, (_SLACK - start) / length])
        least = ends.min(axis=0).max(axis=2).clip(0)
        most = ends.max(axis=0).min(axis=2).clip(max=1)
        is_inside = (abs(start).max(axis=2) > 2) & (abs(end).max(axis=2) > 2)
        differs_widely = np.count_nonzero(end != start, axis=2) > rows.shape[1] / 2
        fits.append(((least < most) & is_inside & differs_widely).any(axis=1))
    return np.concatenate(fits)


def _is_twin(rows: np.ndarray) -> np.ndarray:
    """Return the rows that all but repeat an earlier one. Rounding hides their direction."""
    nearest = nearest_rows(rows, rows, 2)[:, 1]
    distances = np.linalg.norm(rows - rows[nearest], axis=1)
    return (distances < _TWIN * np.quantile(distances, 0.75)) & (nearest < np.arange(len(rows)))
