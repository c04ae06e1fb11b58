"""The cross-validated error of a PNN, as a function of its widths."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import _safe_indexing

from triptych import InputError
from triptych.errors import check_choice
from triptych.pnn import kernels
from triptych.pnn.fast import TRACED, Network, to_beta
from triptych.pnn.folds import Preparation, checked_table, group_codes, numeric, split
from triptych.pnn.metric import MEMBERS, Metric, learn_metric, least_loss
from triptych.pnn.scaling import SCALINGS, Scaling
from triptych.pnn.threads import share, share_rows

Widths = Literal["shared", "class", "feature"]
Scoring = Literal["accuracy", "f1_macro"]
Priors = Literal["uniform", "empirical"] | Mapping[Any, float]


@dataclass(frozen=True)
class _Fold:
    network: Network
    queries: np.ndarray
    truth: np.ndarray
    own: np.ndarray  # each query's place among the stored samples, or −1 if it is held out


class CrossValidatedError:
    """One minus the mean score over folds, for a whole population of widths at once.

    Build it once, then call it or `tune` it as often as you like. The first call with a shared σ
    computes the whole error curve, so later calls only look values up. TunedPNNClassifier
    describes the arguments.

    With `metric=True`, each split learns metrics from its own training rows, and the widths apply
    after the metric. `members` then lists the metrics, each with its fitted scaling.

    >>> error = CrossValidatedError([[0], [1], [2], [7], [8], [9]], list("aaabbb"), cv=3)
    >>> error([0.1, 1.0]).tolist()
    [0.0, 0.0]
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        *,
        cv: Any = 5,
        groups: ArrayLike | None = None,
        scoring: Scoring = "accuracy",
        priors: Priors = "uniform",
        scaling: Scaling | Literal["auto"] | None = None,
        metric: bool = False,
        transformer: Any = None,
        resampler: Any = None,
        random_state: int | None = 0,
    ) -> None:
        check_choice("scoring", scoring, get_args(Scoring))
        if scaling is not None:
            check_choice("scaling", scaling, (*SCALINGS, "auto"))
        (X, y), groups = checked_table(X, y, transformer), group_codes(groups)
        self.classes, self.scoring, self.priors = np.unique(y), scoring, priors
        self.splits = split(y, cv, groups, random_state)
        steps = Preparation(transformer, None, resampler, random_state)
        if scaling == "auto":
            used = np.unique(np.concatenate([train for train, _ in self.splits]))
            part = _safe_indexing(X, used), y[used]
            forms = (replace(steps, scaling=s).scale(*part)[1] for s in SCALINGS)
            scaling = SCALINGS[least_loss(forms, y[used], _of(groups, used))]
        self.preparation = steps = replace(steps, scaling=scaling)

        scaled = [steps.scale(_safe_indexing(X, train), y[train]) for train, _ in self.splits]
        copies = -(-MEMBERS // len(self.splits)) if metric else 1
        seeds = np.random.default_rng(random_state).integers(2**32, size=(len(scaled), copies))
        tasks = [
            (rows, y[train], _of(groups, train), seed)
            for (train, _), (_, rows), own in zip(self.splits, scaled, seeds, strict=True)
            for seed in own
        ]
        metrics = iter(share(learn_metric, tasks, 10 * len(y) ** 2) if metric else ())
        del tasks  # so that each fold's rows are freed once its network has them

        self.members: list[tuple[Any, Metric]] = []
        self._folds = []
        for train, test in self.splits:
            fitted, rows = scaled.pop(0)
            stored, labels = steps.resample(rows, y[train])
            held = numeric(fitted.transform(_safe_indexing(X, test)))
            truth, own = np.searchsorted(self.classes, y[test]), list(islice(metrics, copies))
            self.members += [(fitted, found) for found in own]
            for mapped in own or [np.asarray]:
                network = Network(mapped(stored), labels, self.classes, priors)
                queries = network.arrange(mapped(held))
                self._folds.append(_Fold(network, queries, truth, np.full(len(test), -1)))
        self.splits = [pair for pair in self.splits for _ in range(copies)]
        # Leaving one row out is honest only if nothing else was made from it or is its relative.
        plain = groups is None and transformer is None and resampler is None and not metric
        self._table = (X, y) if plain and isinstance(cv, int | np.integer) else None

    @classmethod
    def on_split(
        cls, X: Any, y: ArrayLike, train: ArrayLike, test: ArrayLike, **options: Any
    ) -> Self:
        """Return the error on the rows numbered `test` of a network that stores rows `train`."""
        return cls(X, y, cv=[(np.asarray(train), np.asarray(test))], **options)

    def with_priors(self, priors: Priors) -> Self:
        """Return the error under other priors, with the same folds and metrics."""
        other = copy(self)
        for traced in "_steps", "_curve", "_loss_folds":
            vars(other).pop(traced, None)
        other.priors = priors
        other._folds = [
            replace(f, network=copy(f.network).weigh(self.classes, priors)) for f in self._folds
        ]
        return other

    def __call__(self, sigma: ArrayLike, widths: Widths = "shared") -> np.ndarray:
        """Return the error of each of m candidates.

        `sigma` has shape (m,) or (m, 1) for a shared width, or else (m, classes) or (m, features).
        """
        sigma = self._population(sigma, widths)
        if _traced(sigma, widths):
            edges, errors = self._curve
            return errors[edges.searchsorted(to_beta(sigma[:, 0]), "right")]
        scoring = len(self.classes), self.scoring == "f1_macro"
        by_fold = (
            np.array([kernels.error(fold.truth, row, *scoring) for row in labels])
            for fold, labels in zip(self._folds, self._labels(sigma, widths), strict=True)
        )
        return sum(by_fold, np.zeros(len(sigma))) / len(self._folds)

    def predict(self, sigma: ArrayLike, widths: Widths = "shared") -> list[np.ndarray]:
        """Return, for each of `splits`, the held-out rows' labels under each candidate."""
        return [self.classes[c] for c in self._labels(self._population(sigma, widths), widths)]

    def log_loss(self, sigma: ArrayLike, widths: Widths = "shared") -> tuple[float, np.ndarray]:
        """Return one candidate's mean log-loss, and its gradient with respect to log σ.

        It leaves out one row at a time if `cv` is a number and there are no groups, transformer,
        resampler or metric. Otherwise it leaves out one fold at a time. A row is skipped if no
        other row of its class remains.
        """
        (sigma,), folds = self._population(np.reshape(sigma, (1, -1)), widths), self._loss_folds
        # A class's mean is over one sample fewer when a query is left out; its sum needs no help.
        means = self._table is not None and self.priors != "empirical"

        def work(fold: _Fold, rows: slice) -> np.ndarray:
            counts = fold.network.counts
            refund = means * np.log(counts / np.maximum(counts - 1, 1))
            asked = fold.queries[rows], fold.truth[rows], fold.own[rows]
            return fold.network.log_loss(*asked, refund, sigma, widths)

        parts = [part for job in _on_rows(work, folds, 8) for part in job]
        mean = sum(parts, np.zeros(1 + len(sigma))) / max(1, sum(len(f.truth) for f in folds))
        return float(mean[0]), mean[1:]

    def size(self, widths: Widths) -> int:
        """Return the number of widths in one candidate."""
        if widths == "shared":
            return 1
        check_choice("widths", widths, get_args(Widths))
        if widths == "class":
            return len(self.classes)
        if len(counts := {len(fold.network.varies) for fold in self._folds}) > 1:
            raise InputError(
                "A width per feature needs the same columns in every fold, but the transformer "
                f"made {sorted(counts)}. Fix its columns, or use a shared width."
            )
        return counts.pop()

    def as_sigma(self, candidate: np.ndarray, widths: Widths) -> Any:
        """Return a candidate in the form that PNNClassifier takes."""
        if widths == "class":
            return dict(zip(self.classes.tolist(), candidate.tolist(), strict=True))
        return candidate if widths == "feature" else candidate.item()

    def _population(self, sigma: ArrayLike, widths: Widths) -> np.ndarray:
        size, sigma = self.size(widths), np.asarray(sigma, dtype=np.float64)
        if sigma.ndim < 2:
            sigma = sigma.reshape((-1, 1) if size == 1 else (1, -1))
        if sigma.shape[1:] != (size,) or not len(sigma):
            raise InputError(f"Give one row of {size} width(s) for each candidate.")
        if not (sigma.min() >= 1e-9 and sigma.max() <= 1e9):
            raise InputError("Widths must lie between 1e-9 and 1e9.")
        return sigma

    def _labels(self, sigma: np.ndarray, widths: Widths) -> list[np.ndarray]:
        if _traced(sigma, widths):
            reached = to_beta(sigma)  # a row's steps are in order, so count those that are passed
            return [
                labels[first - 1 + np.add.reduceat(betas <= reached, first, axis=1)]
                for _, betas, labels, first in self._steps
            ]
        parts = _on_rows(
            lambda fold, rows: fold.network.labels(fold.queries[rows], sigma, widths),
            self._folds,
            len(sigma),
        )
        return [np.hstack(job) for job in parts]

    @cached_property
    def _steps(self) -> list[tuple[np.ndarray, ...]]:
        """For each fold: the row, β and label of every step, and where each row's steps begin."""

        def work(fold: _Fold, rows: slice) -> tuple[np.ndarray, ...]:
            row, beta, label = fold.network.steps(fold.queries[rows])
            return row + rows.start, beta, label

        steps: list[tuple[np.ndarray, ...]] = []
        for job in _on_rows(work, self._folds, 8):
            rows, betas, labels = map(np.concatenate, zip(*job, strict=True))
            steps.append((rows, betas, labels, np.flatnonzero(np.diff(rows, prepend=-1))))
        return steps

    @cached_property
    def _curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Each β at which a label changes, and the error before, between and after them."""
        edges = np.unique(np.concatenate([np.delete(s[1], s[3]) for s in self._steps]))
        scoring, total = (len(self.classes), self.scoring == "f1_macro"), np.zeros(len(edges) + 1)
        for fold, (rows, betas, labels, first) in zip(self._folds, self._steps, strict=True):
            later = np.argsort(betas, kind="stable")[len(first) :]
            errors = kernels.errors_along(
                fold.truth, labels[first], rows[later], labels[later], *scoring
            )
            total += errors[betas[later].searchsorted(np.r_[0, edges], "right")]
        return edges, total / len(self._folds)

    @cached_property
    def _loss_folds(self) -> list[_Fold]:
        if self._table is None:
            return [_keep(fold, np.isin(fold.truth, fold.network.seen)) for fold in self._folds]
        rows, y = self.preparation.scale(*self._table)[1], self._table[1]
        network, truth = Network(rows, y, self.classes, self.priors), self.classes.searchsorted(y)
        everyone = _Fold(network, network.arrange(rows), truth, network.order.argsort())
        return [_keep(everyone, network.counts[truth] > 1)]


def _of(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if groups is None else groups[rows]


def _traced(sigma: np.ndarray, widths: Widths) -> bool:
    return widths == "shared" and TRACED[0] <= sigma.min() and sigma.max() <= TRACED[1]


def _keep(fold: _Fold, rows: np.ndarray) -> _Fold:
    return _Fold(fold.network, fold.queries[rows], fold.truth[rows], fold.own[rows])


def _on_rows(work: Callable[[_Fold, slice], Any], folds: list[_Fold], passes: int) -> list[Any]:
    sizes = [(len(fold.truth), passes * len(fold.network.order)) for fold in folds]
    return share_rows(lambda job, rows: work(folds[job], rows), sizes)
