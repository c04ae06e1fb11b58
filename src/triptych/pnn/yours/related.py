"""Rows that must stay on one side of every split: copies, and those that share an identifier."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from triptych import InputError

#: With this many distinct rows or fewer, unrelated cases are bound to match. Identical rows are
#: then allowed on both sides of a split.
FEW_PATTERNS = 12


def fingerprints(X: np.ndarray) -> np.ndarray:
    return pd.util.hash_pandas_object(pd.DataFrame(X + 0.0), index=False).to_numpy()  # −0 is 0


def copies(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a code for each row that it shares with its copies."""
    shares = [np.unique(column, return_counts=True)[1] / len(X) for column in X.T]
    # A whole number that never repeats may be an identifier under any name. It is passed over if
    # the other columns are fine enough to tell unrelated rows apart.
    serial = np.array([len(share) == len(X) for share in shares]) & (X % 1 == 0).all(axis=0)
    match = np.prod([share @ share for share, skip in zip(shares, serial, strict=True) if not skip])
    codes = pd.factorize(fingerprints(X[:, ~serial] if match < 0.01 else X))[0]
    if codes.max() >= FEW_PATTERNS:
        return codes
    # Even then, a table that was pasted k times shows it: every count is a multiple of k.
    alike = pd.Series(codes).groupby([codes, y])
    times = np.gcd.reduce(alike.size()) if alike.size().nunique() > 1 else 1
    return pd.factorize(alike.ngroup() * len(X) + alike.cumcount() // times)[0]


def join(ties: Mapping[str, np.ndarray], rows: int) -> tuple[np.ndarray, list[str], list[str]]:
    """Return a unit for each row, the ties that joined rows, and those that had to be broken.

    A tie gives each row a code, or −1. It is broken if it chains most rows through earlier ties.
    """
    units, used, broken = np.arange(rows), list[str](), list[str]()
    for name, codes in ties.items():
        known = codes >= 0
        ends = units[known], rows + pd.factorize(codes[known])[0]
        graph = coo_array((np.ones(known.sum()), ends), shape=(2 * rows, 2 * rows))
        joined = pd.factorize(connected_components(graph, directed=False)[1][units])[0]
        own = np.bincount(units).max() + np.bincount(codes[known], minlength=1).max()
        if used and (joined.max() < 2 or np.bincount(joined).max() > max(rows / 2, own)):
            broken.append(name)
        elif joined.max() < units.max():
            units, used = joined, [*used, name]
    return units, used, broken


def hold_out(
    y: np.ndarray, units: np.ndarray, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return training and test rows: whole units, and about `share` of each class in the test."""
    members: list[Counter[int]] = [Counter() for _ in range(units.max() + 1)]
    for unit, k in zip(units.tolist(), y.tolist(), strict=True):
        members[unit][k] += 1
    left = np.bincount(y)
    wanted, chosen = np.maximum(share * left, 1), list[int]()

    def can_spare(unit: int) -> bool:  # training keeps every class, and two units for its folds
        return len(members) - len(chosen) > 2 and all(n < left[k] for k, n in members[unit].items())

    order = np.random.default_rng(seed).permutation(len(members)).tolist()
    for unit in order:
        comes_closer = sum(n * (2 * wanted[k] - n) for k, n in members[unit].items()) > 0
        if comes_closer and can_spare(unit):
            chosen.append(unit)
            for k, n in members[unit].items():
                left[k] -= n
                wanted[k] -= n
    test = np.isin(units, chosen or [unit for unit in order if can_spare(unit)][:1])
    if not test.any() or np.bincount(y[~test]).max() < 2:
        raise InputError(
            f"These {len(y):,} rows, in {len(members):,} groups or distinct rows, cannot be split "
            "for training, tuning and testing. That takes three groups or more, with each class in "
            "several. Add rows, choose a finer `group`, or name in `keep` a column that was "
            "taken for an identifier."
        )
    return np.flatnonzero(~test), np.flatnonzero(test)
