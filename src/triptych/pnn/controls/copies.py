"""Telling copied rows from rows that match by chance."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

_SHUFFLES = 5

#: Repeats are copies if shuffling leaves no more than this share of them.
_LEFT_OF_COPIES = 0.25
#: Columns that depend on one another repeat more often than shuffled ones do. So other repeats
#: still count as chance if those in excess are no more than this share of the rows.
_EXCESS_BY_CHANCE = 0.12
#: A class was enlarged if its share of copies is above the largest class's by this much.
_MORE_COPIES = 0.25


@dataclass(frozen=True, kw_only=True)
class Copies:
    """What a table's repeated rows are.

    Attributes
    ----------
    cause
        "copies" if shuffling removes most of the repeats, and "chance" if it changes little.
        "unclear" lies between those, and "none" means that no row repeats.
    groups
        A number for each row, which it shares with the rows that a split must keep beside it.
    share, shuffled_share
        The share of rows that repeat an earlier one of their class, before and after shuffling.
    """

    cause: Literal["none", "chance", "unclear", "copies"]
    groups: np.ndarray
    share: float
    shuffled_share: float

    def balancing(self, y: Any) -> np.ndarray:
        """Return whether each row is a copy that seems to be there to enlarge its class.

        Random oversampling copies the rows of small classes, and leaves the largest alone.
        """
        labels = numbered(np.asarray(y))
        is_copy = pd.DataFrame({"group": self.groups, "label": labels}).duplicated().to_numpy()
        sizes = np.bincount(labels)
        n_copies = np.bincount(labels, is_copy)
        shares = n_copies / sizes
        is_enlarged = shares > shares[(sizes - n_copies).argmax()] + _MORE_COPIES
        return is_copy & is_enlarged[labels] & (self.cause == "copies")


def find_copies(X: Any, y: Any) -> Copies:
    """Compare the share of repeated rows with that after shuffling each column within its class.

    The shuffle keeps each class's values but destroys any copy. X may hold text and gaps.

    >>> rows = np.random.default_rng(0).integers(2, size=(200, 3))
    >>> find_copies(rows, rows[:, 0]).cause
    'chance'
    >>> rows = np.random.default_rng(0).normal(size=(100, 3))
    >>> find_copies(np.vstack([rows, rows]), [0] * 200).cause
    'copies'
    """
    table = pd.DataFrame(X)
    labels = numbered(np.asarray(y))
    patterns = numbered(row_hashes(table))
    n_rows = len(table)
    if patterns.max() == n_rows - 1:
        return Copies(cause="none", groups=patterns, share=0.0, shuffled_share=0.0)

    share = _repeated_share(patterns, labels)
    shuffled_share = _repeated_share_by_chance(table, labels)
    cause: Literal["chance", "unclear", "copies"] = "unclear"
    if shuffled_share <= _LEFT_OF_COPIES * share:
        cause = "copies"
    elif share - shuffled_share <= _EXCESS_BY_CHANCE:
        cause = "chance"

    groups = patterns
    if cause != "copies":
        pasted = _pasted_rows(patterns, labels)
        if pasted.max() < n_rows - 1:
            cause = "copies"
        if cause != "unclear":
            groups = pasted
    return Copies(cause=cause, groups=groups, share=share, shuffled_share=shuffled_share)


def row_hashes(X: Any) -> np.ndarray:
    """Return a number for each row, which is the same for identical rows."""
    table = pd.DataFrame(X).replace(-0.0, 0.0)
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def _repeated_share(patterns: np.ndarray, labels: np.ndarray) -> float:
    return float(pd.DataFrame({"pattern": patterns, "label": labels}).duplicated().mean())


def _repeated_share_by_chance(table: pd.DataFrame, labels: np.ndarray) -> float:
    rng = np.random.default_rng(0)
    by_class = np.argsort(labels, kind="stable")
    classes = np.split(by_class, np.bincount(labels).cumsum()[:-1])
    codes = np.column_stack([numbered(column) for _, column in table.items()])
    shares = []
    for _ in range(_SHUFFLES):
        shuffled = np.vstack([rng.permuted(codes[rows], axis=0) for rows in classes])
        shares.append(_repeated_share(row_hashes(shuffled), labels[by_class]))
        if not shares[0]:  # a table of measurements, which no further shuffle will make repeat
            break
    return float(np.mean(shares))


def _pasted_rows(patterns: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a group for each original row, in a table that was pasted several times over.

    However often its rows match by chance, every count is then a multiple of the same number.
    """
    alike = pd.Series(patterns).groupby([patterns, labels])
    counts = alike.size()
    # A few counts may share a factor by chance, or be equal because an experiment was designed so.
    is_telling = len(counts) > 12 or (len(counts) >= 6 and counts.nunique() > 1)
    times_pasted = np.gcd.reduce(counts) if is_telling else 1
    original = alike.cumcount() // times_pasted
    return numbered(alike.ngroup() * len(patterns) + original)


def numbered(values: Any) -> np.ndarray:
    """Number the different values from 0, in order of first appearance."""
    codes, _ = pd.factorize(values, use_na_sentinel=False)
    return codes
