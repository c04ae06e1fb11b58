"""The rows that a run uses, and their split into training and test rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

N_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Split:
    """Rows of a problem to train on and to test on, and the seed for all that is done with them."""

    train: np.ndarray
    test: np.ndarray
    seed: int
    #: For every row of the problem. Rows with the same number are related.
    units: np.ndarray
    #: A number of random folds, or each fold's training and held-out rows as places in `train`.
    folds: int | list[tuple[np.ndarray, np.ndarray]] = N_FOLDS
    #: How many rows apart two rows of a class must be to be unrelated.
    gap: int = 1

    @property
    def groups(self) -> np.ndarray:
        """The units of the training rows."""
        return self.units[self.train]


def sample_rows(y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return at most `count` random places, in order: each class's share, and a few of the rare."""
    shuffled = pd.Series(y).sample(frac=1, random_state=seed)
    rank_in_class = shuffled.groupby(shuffled).cumcount()
    class_size = np.bincount(y)[shuffled]
    # The first four rows of every class come first, and then each class in proportion to its size.
    turn = (rank_in_class - 3).clip(0) / class_size
    return np.sort(turn.sort_values(kind="stable").index[:count])
