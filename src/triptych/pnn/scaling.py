"""Putting columns on one scale, and choosing how."""

from collections.abc import Callable
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from triptych.pnn.metric import least_loss

Scaling = Literal["z-scores", "arcsinh", "ranks"]
SCALINGS: tuple[Scaling, ...] = get_args(Scaling)

_SMALL_QUANTILE = 0.05  # of a column's magnitudes; above it, the arcsinh acts as a logarithm


def choose_scaling(
    scale: Callable[[Scaling], np.ndarray], y: np.ndarray, groups: np.ndarray | None
) -> Scaling:
    """Return the scaling under which each row is best labelled by the rows of other groups.

    `scale` returns the training rows under a given scaling. A tie goes to the first in `SCALINGS`.
    """
    scaled_tables = (scale(scaling) for scaling in SCALINGS)  # one at a time, to save memory
    return SCALINGS[least_loss(scaled_tables, y, groups)]


class Scaler(TransformerMixin, BaseEstimator):
    """Standardise columns, as they are or after taking their arcsinh or their ranks.

    Unlike StandardScaler, it tells 1e9 ± 1e-5 from a constant.

    >>> Scaler("ranks").fit_transform([[1], [10], [1000]]).round(2).ravel().tolist()
    [-1.22, 0.0, 1.22]
    """

    def __init__(self, scaling: Scaling = "z-scores") -> None:
        self.scaling = scaling

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        rows = np.asarray(X, dtype=np.float64)
        if self.scaling == "ranks":
            self.ranks_ = [_mid_ranks(column) for column in rows.T]
        elif self.scaling == "arcsinh":
            self.small_ = np.array([_small_magnitude(column) for column in rows.T])
        rows = self._unskewed(rows)

        # Measuring from the first row keeps the digits that a large offset would round away.
        self.origin_ = rows[0].copy()
        shifted = rows - self.origin_
        self.mean_ = shifted.mean(axis=0)

        extent = abs(shifted).max(axis=0)
        varies = extent > 0
        unit = np.where(varies, extent, 1)  # in which no square overflows or underflows
        self.scale_ = np.where(varies, unit * (shifted / unit).std(axis=0), 1)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        rows = self._unskewed(np.asarray(X, dtype=np.float64))
        return (rows - self.origin_ - self.mean_) / self.scale_

    def _unskewed(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows' arcsinh or ranks. For z-scores, return them as they are."""
        if self.scaling == "arcsinh":
            # The clipping keeps the ratio finite.
            return np.arcsinh(rows.clip(-1e150, 1e150) / self.small_.clip(1e-150))
        if self.scaling == "ranks" and self.ranks_:
            columns = rows.T.copy()  # contiguous, for speed
            for column, (values, ranks) in zip(columns, self.ranks_, strict=True):
                rising = column.argsort()  # in which order the look-up is five times as fast
                column[rising] = np.interp(column[rising], values, ranks)
            return np.ascontiguousarray(columns.T)
        return rows


def _mid_ranks(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a column's distinct values, and the middle of the ranks that each one takes up."""
    values, counts = np.unique(column, return_counts=True)
    return values, counts.cumsum() - counts / 2


def _small_magnitude(column: np.ndarray) -> float:
    """Return a magnitude that few of a column's values fall below, whatever its unit."""
    magnitudes = abs(column[column != 0])
    if not len(magnitudes):
        return 1.0
    return float(np.quantile(magnitudes, _SMALL_QUANTILE))
