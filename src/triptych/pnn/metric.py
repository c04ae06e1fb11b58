"""Learning a distance under which a PNN labels each row well from the others.

This is neighbourhood components analysis (Goldberger and others, 2005), with a loss that one
mislabelled row cannot dominate and a penalty that keeps the answer near its start.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from triptych.pnn import kernels
from triptych.pnn.threads import share

# The penalties and the other constants were chosen on the tables of pnn/widths, among others.
FLOOR = 0.02  # the loss is −log(p + FLOOR)
MEMBERS = 10  # metrics whose networks are averaged
SCATTER = 1.0  # each starts from its own log weights, drawn evenly from this far either side of 0
PENALTY = 1.0, 3.0  # on the log weights and on the mixing, each in units of one row's loss
# Steps of L-BFGS. Stopping so early is a further guard against overfitting.
WEIGHT_STEPS = 10
MIXING_STEPS = 15

MAX_WEIGHTED = 500  # columns that one metric weights, drawn at random
MAX_MIXED = 64  # of those, the heaviest, which it mixes
MAX_STORED = 6000  # rows that the loss stores, drawn at random
MIN_QUERIES = 600  # it scores a third of the stored rows, or this many if that is more

_KERNELS_PER_BLOCK = 2**17  # held at once, which fit in the cache
_MAX_PARAMETER = 8  # in size; a line search can overshoot far enough to overflow


@dataclass(frozen=True)
class Metric:
    """A linear map of some columns, after which a kernel of width 1 suits the rows."""

    columns: np.ndarray
    matrix: np.ndarray

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return rows[:, self.columns] @ self.matrix


class LeaveOneOut:
    """The mean of −log(p + FLOOR), where p is a row's own class's share of the others' kernels.

    A row's whole group is left out with it. A long table is sampled.

    Attributes
    ----------
    stored
        The numbers of the table's rows that are used, sorted by class.
    queries
        The places in `stored` of the rows that are scored.
    """

    def __init__(self, y: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator) -> None:
        sample = rng.permutation(len(y))[:MAX_STORED]
        _, codes = np.unique(y[sample], return_inverse=True)
        order = np.argsort(codes, kind="stable")
        n_queries = max(MIN_QUERIES, len(sample) // 3)
        self.stored = sample[order]
        self.queries = np.flatnonzero(order < n_queries)  # those that were drawn first
        self.codes = codes[order]
        self.starts = np.r_[0, np.bincount(codes).cumsum()]
        self.groups = self.stored if groups is None else groups[self.stored]

    def __call__(self, mapped: np.ndarray, rows: np.ndarray | None = None) -> tuple[float, Any]:
        """Return the loss at width 1 of the `stored` rows, once `mapped`.

        Given those `rows` as they were, where `mapped = rows @ M`, it also returns a matrix H
        such that the loss's gradient in M is `(H.T @ rows + rows.T @ H) @ M`.
        """
        n_queries = len(self.queries)
        block_size = max(32, _KERNELS_PER_BLOCK // len(mapped))
        half_norms = 0.5 * (mapped * mapped).sum(axis=1)
        loss = 0.0
        column_sums = np.zeros(len(mapped))
        slopes_times_rows = []
        for start in range(0, n_queries, block_size):
            queries = self.queries[start : start + block_size]
            block = mapped[queries] @ mapped.T  # (queries, stored rows)
            loss += kernels.neighbour_loss(
                block, half_norms, queries, self.codes, self.starts, self.groups, FLOOR, column_sums
            )
            if rows is not None:
                slopes_times_rows.append(block @ rows)  # the block now holds the slopes
        if rows is None:
            return loss / n_queries, None
        H = -0.5 * column_sums[:, None] * rows
        H[self.queries] += np.vstack(slopes_times_rows)
        return loss / n_queries, H / n_queries

    def best_scale(self, rows: np.ndarray) -> tuple[float, float]:
        """Return the least loss of the `stored` rows over a few scales, and that scale."""
        scales = np.geomspace(0.7, 11, 7) / np.sqrt(rows.shape[1])
        # Rounded, so that a tie goes to the smallest scale on every processor.
        losses = [round(self(scale * rows)[0], 9) for scale in scales]
        return min(zip(losses, scales, strict=True))


def least_loss(tables: Iterable[np.ndarray], y: np.ndarray, groups: np.ndarray | None) -> int:
    """Return which of several forms of a table has the least leave-one-out loss, or the first."""
    loss = LeaveOneOut(y, groups, np.random.default_rng(0))
    samples = [(rows[loss.stored],) for rows in tables]
    found = share(loss.best_scale, samples, len(samples) * len(loss.stored) * len(loss.queries))
    return int(np.argmin([least for least, _ in found]))


def learn_metric(
    rows: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray | None = None,
    seed: Any = 0,
    *,
    scatter: float = SCATTER,
    mix: bool = True,
) -> Metric:
    """Return a metric for scaled rows.

    Each column gets a weight first. Then, if `mix`, the weighted columns are combined. The penalty
    pulls towards a random start, so metrics with other seeds differ where the rows say little.
    """
    rng = np.random.default_rng(seed)
    loss = LeaveOneOut(y, groups, rng)
    weight_penalty, mixing_penalty = np.divide(PENALTY, len(loss.queries))

    # A constant column must get no weight, since it may vary in new rows.
    varying = np.flatnonzero(np.ptp(rows[loss.stored], axis=0))
    if len(varying) == 0:
        return Metric(columns=np.array([0]), matrix=np.zeros((1, 1)))
    columns = rng.permutation(varying)[:MAX_WEIGHTED]
    X = rows[np.ix_(loss.stored, columns)]
    X -= X.mean(axis=0)  # distances from dot products are accurate only near the origin

    start = _random_weights(loss, X, scatter, rng)
    weights = _learn_weights(loss, X, start, weight_penalty)
    if not mix:
        return Metric(columns=columns, matrix=np.diag(weights))

    heaviest = np.sort(np.argsort(-weights, kind="stable")[:MAX_MIXED])
    mixing = _learn_mixing(loss, X[:, heaviest] * weights[heaviest], mixing_penalty)
    return Metric(columns=columns[heaviest], matrix=weights[heaviest, None] * mixing)


def _random_weights(
    loss: LeaveOneOut, X: np.ndarray, scatter: float, rng: np.random.Generator
) -> np.ndarray:
    """Return a weight for each column, in random proportions and at their best common scale."""
    weights = np.exp(scatter * rng.uniform(-1, 1, X.shape[1]))
    weights /= np.sqrt(np.mean(weights**2))
    _, scale = loss.best_scale(X * weights)
    return weights * scale


def _learn_weights(
    loss: LeaveOneOut, X: np.ndarray, start: np.ndarray, penalty: float
) -> np.ndarray:
    """Return a weight for each column. The penalty is on changing the proportions of `start`."""

    def penalised_loss(log_factors: np.ndarray) -> tuple[float, np.ndarray]:
        weights = start * np.exp(log_factors)
        value, H = loss(X * weights, X)
        gradient = 2 * weights**2 * (H * X).sum(axis=0)
        centred = log_factors - log_factors.mean()
        return value + penalty * centred @ centred, gradient + 2 * penalty * centred

    log_factors = _descend(penalised_loss, len(start), WEIGHT_STEPS)
    return start * np.exp(log_factors)


def _learn_mixing(loss: LeaveOneOut, X: np.ndarray, penalty: float) -> np.ndarray:
    """Return a matrix that combines the columns. The penalty is on leaving the identity."""
    identity = np.eye(X.shape[1])

    def penalised_loss(change: np.ndarray) -> tuple[float, np.ndarray]:
        mixing = identity + change.reshape(identity.shape)
        value, H = loss(X @ mixing, X)
        product = H.T @ X
        gradient = ((product + product.T) @ mixing).ravel()
        return value + penalty * change @ change, gradient + 2 * penalty * change

    change = _descend(penalised_loss, identity.size, MIXING_STEPS)
    return identity + change.reshape(identity.shape)


def _descend(function: Callable[..., Any], size: int, steps: int) -> np.ndarray:
    """Return where a few steps of L-BFGS lead from zero. `function` gives a value and gradient."""

    def clipped(x: np.ndarray) -> np.ndarray:
        return x.clip(-_MAX_PARAMETER, _MAX_PARAMETER)

    found = minimize(
        lambda x: function(clipped(x)),
        np.zeros(size),
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": steps, "maxfun": steps, "ftol": 1e-4},
    )
    return clipped(found.x)
