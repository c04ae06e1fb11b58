"""From a problem's numbers and codes to the inputs of a network."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from triptych.pnn.scaling import Scaler, Scaling
from triptych.pnn.yours.read.codes import MAX_CATEGORIES


class Encoder(TransformerMixin, BaseEstimator):
    """Fill gaps in numbers with the median and scale them; give each common category a 0/1 input.

    >>> Encoder([False, True]).fit([[1, 0], [3, 1]]).transform([[np.nan, 1], [3, 7]]).tolist()
    [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]
    """

    def __init__(self, is_text: Sequence[bool], scaling: Scaling = "z-scores") -> None:
        self.is_text = is_text
        self.scaling = scaling

    def fit(self, X: Any, y: Any = None) -> Self:
        numbers, codes = self._numbers_and_codes(X)
        is_empty = np.isnan(numbers).all(axis=0)
        self.medians_ = np.nanmedian(np.where(is_empty, 0, numbers), axis=0)
        self.scaler_ = Scaler(self.scaling).fit(self._filled(numbers))
        self.common_ = [_commonest(column) for column in codes.T]
        return self

    def transform(self, X: Any) -> np.ndarray:
        numbers, codes = self._numbers_and_codes(X)
        scaled = self.scaler_.transform(self._filled(numbers))
        scaled = scaled.clip(-1e6, 1e6)  # a wild value must not overflow
        one_hot = [
            column[:, None] == common for column, common in zip(codes.T, self.common_, strict=True)
        ]
        return np.hstack([scaled, *one_hot])

    def sources(self) -> np.ndarray:
        """Return the column of X from which each input is made."""
        is_text = np.array(self.is_text)
        categories = np.repeat(np.flatnonzero(is_text), [len(common) for common in self.common_])
        return np.r_[np.flatnonzero(~is_text), categories]

    def _filled(self, numbers: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(numbers), self.medians_, numbers)

    def _numbers_and_codes(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        X = np.asarray(X, dtype=float)
        is_text = np.array(self.is_text)
        return X[:, ~is_text], X[:, is_text]


def _commonest(column: np.ndarray) -> np.ndarray:
    codes, counts = np.unique(column, return_counts=True)
    return codes[np.argsort(-counts, kind="stable")[:MAX_CATEGORIES]]
