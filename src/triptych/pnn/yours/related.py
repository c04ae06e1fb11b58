"""Rows that must stay on one side of every split: copies, and those that share an identifier.

A *tie* gives each row a code, or MISSING, and relates the rows of one code. A *unit* is a set of
rows that ties connect.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from triptych import InputError
from triptych.pnn.controls.copies import Copies, find_copies, numbered
from triptych.pnn.yours.read.codes import MISSING

#: The name of the tie between identical rows. Other ties have their column's, which is never empty.
COPIES = ""


@dataclass(frozen=True, kw_only=True)
class Ties:
    """The ties of a table, by name."""

    followed: list[str]  # those that joined rows into units
    broken: list[str]  # those that would have chained most rows into one unit


def copies_of(X: np.ndarray, y: np.ndarray) -> Copies:
    """Return what the repeated rows are, though each may have been given a number of its own."""
    return find_copies(_without_serial_numbers(X), y)


def join(ties: Mapping[str, np.ndarray], n_rows: int) -> tuple[np.ndarray, Ties]:
    """Return a unit for each row, and what became of the ties.

    A tie is broken if it chains most rows together through earlier ties.
    """
    units = np.arange(n_rows)
    followed: list[str] = []
    broken: list[str] = []
    for name, codes in ties.items():
        joined = _connect(units, codes)
        largest_tied = np.bincount(codes[codes != MISSING], minlength=1).max()
        largest_unchained = np.bincount(units).max() + largest_tied
        is_chained = np.bincount(joined).max() > max(n_rows / 2, largest_unchained)
        is_too_few = joined.max() < 2  # to train, tune and test
        if followed and (is_chained or is_too_few):
            broken.append(name)
        elif joined.max() < units.max():
            units = joined
            followed.append(name)
    return units, Ties(followed=followed, broken=broken)


def as_groups(units: np.ndarray) -> np.ndarray | None:
    """Return some rows' units as `fit` takes them, or None if no two rows are related."""
    return None if len(set(units)) == len(units) else units


def hold_out(
    y: np.ndarray, units: np.ndarray, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return training and test rows: whole units, and about `share` of each class in the test."""
    n_units = units.max() + 1
    class_counts: list[Counter[int]] = [Counter() for _ in range(n_units)]
    for unit, label in zip(units.tolist(), y.tolist(), strict=True):
        class_counts[unit][label] += 1

    in_training = np.bincount(y)  # by class, as is the next
    still_wanted = np.maximum(share * in_training, 1)
    test_units: list[int] = []

    def can_spare(unit: int) -> bool:
        """Training keeps every class, and two units for its folds."""
        keeps_classes = all(n < in_training[label] for label, n in class_counts[unit].items())
        return keeps_classes and n_units - len(test_units) > 2

    def comes_closer(unit: int) -> bool:
        """Taking the unit lowers the sum of the squares of `still_wanted`."""
        fall = sum(n * (2 * still_wanted[label] - n) for label, n in class_counts[unit].items())
        return fall > 0

    order = np.random.default_rng(seed).permutation(n_units).tolist()
    for unit in order:
        if comes_closer(unit) and can_spare(unit):
            test_units.append(unit)
            for label, n in class_counts[unit].items():
                in_training[label] -= n
                still_wanted[label] -= n
    if not test_units:  # every unit is too large, so any one will have to do
        test_units = [unit for unit in order if can_spare(unit)][:1]

    is_test = np.isin(units, test_units)
    if not is_test.any() or np.bincount(y[~is_test]).max() < 2:
        raise InputError(
            f"These {len(y):,} rows, in {n_units:,} groups or distinct rows, cannot be split "
            "for training, tuning and testing. That takes three groups or more, with each class in "
            "several. Add rows, choose a finer `group`, or name in `keep` a column that was "
            "taken for an identifier."
        )
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _without_serial_numbers(X: np.ndarray) -> np.ndarray:
    """Leave out columns of whole numbers that never repeat, which may be identifiers.

    They stay if the other columns are too coarse to tell unrelated rows apart.
    """
    value_shares = [np.unique(column, return_counts=True)[1] / len(X) for column in X.T]
    never_repeats = np.array([len(shares) == len(X) for shares in value_shares])
    is_serial = never_repeats & (X % 1 == 0).all(axis=0)
    match_chances = np.array([shares @ shares for shares in value_shares])  # of two random rows
    return X[:, ~is_serial] if match_chances[~is_serial].prod() < 0.01 else X


def _connect(units: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return new units, in which the old ones that share a code are one."""
    n_rows = len(units)
    has_code = codes != MISSING
    # The graph has a node for each unit, and after those a node for each code.
    edges = (units[has_code], n_rows + numbered(codes[has_code]))
    graph = coo_array((np.ones(has_code.sum()), edges), shape=(2 * n_rows, 2 * n_rows))
    _, component = connected_components(graph, directed=False)
    return numbered(component[units])
