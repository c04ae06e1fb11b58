"""Splitting a table, and preparing each split from its training rows alone."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array, check_consistent_length, check_X_y, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from triptych import InputError
from triptych.pnn.classifier import check_labels, input_errors
from triptych.pnn.scaling import Scaler, Scaling

#: StratifiedGroupKFold places one group at a time. With more that is slow, and gains little.
_MANY_GROUPS = 5000


def checked_table(X: Any, y: Any, transformer: Any) -> tuple[Any, np.ndarray]:
    """Check the labels, and X too unless a transformer is to make numbers of it."""
    check_labels(y)
    with input_errors():
        if transformer is None:
            X, y = check_X_y(X, y, dtype=np.float64)
        else:
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        check_classification_targets(y)
    return X, y


def group_codes(groups: ArrayLike | None) -> np.ndarray | None:
    """Return a whole number for each row's group, whatever the groups are called."""
    if groups is None:
        return None
    codes, _ = pd.factorize(np.asarray(groups, dtype=object).ravel(), sort=True)
    if np.min(codes) < 0:
        raise InputError("Groups must have no gaps. Give every row a group.")
    return codes


def split(
    y: np.ndarray, cv: Any, groups: np.ndarray | None, random_state: Any
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return (training, held-out) row numbers. A count is cut to what the rows can fill."""
    if isinstance(cv, int | np.integer) and groups is not None and len(set(groups)) > _MANY_GROUPS:
        return _split_many_groups(y, cv, groups, random_state)
    row_numbers = np.arange(len(y))
    blank_table = np.zeros((len(y), 1))  # a splitter needs only its length
    with input_errors(), warnings.catch_warnings():
        if isinstance(cv, int | np.integer):
            warnings.filterwarnings("ignore", "The least populated class")
            cv = _stratified_splitter(y, int(cv), groups, random_state)
        pairs = check_cv(cv).split(blank_table, y, groups)
        try:
            splits = [
                (row_numbers[train], row_numbers[held_out])
                for train, held_out in pairs
                if len(train) and len(held_out)
            ]
        except IndexError as error:
            raise InputError(f"cv must give row numbers of this table: {error}.") from error
    if not splits:
        raise InputError("cv gave no split with both training and held-out rows.")
    return splits


def _split_many_groups(
    y: np.ndarray, n_folds: Any, groups: np.ndarray, random_state: Any
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Split the groups' first rows, and let the other rows follow."""
    _, first_rows, group = np.unique(groups, return_index=True, return_inverse=True)
    splits = []
    for _, held_out_groups in split(y[first_rows], n_folds, None, random_state):
        is_held_out = np.isin(group, held_out_groups)
        splits.append((np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)))
    return splits


def _stratified_splitter(
    y: np.ndarray, n_folds: int, groups: np.ndarray | None, random_state: Any
) -> Any:
    """Return a splitter with `n_folds` folds, or as many as the rows can fill."""
    _, class_sizes = np.unique(y, return_counts=True)
    n_folds = min(n_folds, class_sizes.max())
    if groups is not None:
        n_folds = min(n_folds, len(np.unique(groups)))
    if n_folds < 2:
        raise InputError(
            "Cross-validation needs cv of 2 or more, a class with more than 1 sample "
            "and, if there are groups, two of them."
        )
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    return splitter(n_folds, shuffle=True, random_state=random_state)


@dataclass(frozen=True)
class Preparation:
    """What is done to a table before a network stores it."""

    transformer: Any
    scaling: Scaling | None
    resampler: Any
    random_state: Any

    def scale(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        """Return a transformer fitted to these rows, and what it makes of them."""
        transformer = self._new_transformer()
        with input_errors():
            return transformer, numeric(transformer.fit_transform(X, y))

    def resample(self, rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and labels that the resampler makes of these, if there is one."""
        if self.resampler is not None:
            with input_errors():
                resampler = _seeded(self.resampler, self.random_state)
                rows, y = resampler.fit_resample(rows, y)
        return rows, np.asarray(y)

    def _new_transformer(self) -> Any:
        """Return our scaling, the user's transformer, or theirs followed by ours."""
        if self.transformer is None:
            return Scaler(self.scaling or "z-scores")
        theirs = _seeded(self.transformer, self.random_state)
        if self.scaling is None:
            return theirs
        return make_pipeline(theirs, FunctionTransformer(numeric), Scaler(self.scaling))


def numeric(X: Any) -> np.ndarray:
    """Return a transformer's output as a dense array of finite numbers."""
    if isinstance(X, np.ndarray) and X.dtype == np.float64 and X.size and np.isfinite(X).all():
        return np.asarray(X)  # the same answer, without check_array's quarter of a millisecond
    with input_errors():
        dense = X.toarray() if hasattr(X, "toarray") else X
        return check_array(dense, dtype=np.float64)


def _seeded(step: Any, random_state: Any) -> Any:
    """Return a fresh copy of the step, in which our seed fills any that was left unset."""
    step = clone(step)
    unset = [
        name
        for name, value in step.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    return step.set_params(**dict.fromkeys(unset, random_state))
