"""Choosing rows at random: those that are used, and those that are held out for the test."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from triptych import InputError


@dataclass(frozen=True, kw_only=True)
class Split:
    """Rows of a problem to train on and to test on, and the seed for all that is done with them."""

    train: np.ndarray
    test: np.ndarray
    seed: int


def sample_rows(y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return at most `count` random places, in order: each class's share, and a few of the rare."""
    shuffled = pd.Series(y).sample(frac=1, random_state=seed)
    rank_in_class = shuffled.groupby(shuffled).cumcount()
    class_size = np.bincount(y)[shuffled]
    # The first four rows of every class come first, and then each class in proportion to its size.
    turn = (rank_in_class - 3).clip(0) / class_size
    return np.sort(turn.sort_values(kind="stable").index[:count])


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
