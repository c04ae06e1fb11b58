"""The cross-validated error of a PNN, as a function of its widths."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import _safe_indexing

from triptych import InputError
from triptych.errors import check_choice
from triptych.pnn import kernels
from triptych.pnn.folds import Preparation, checked_table, group_codes, numeric, split
from triptych.pnn.metric import MEMBERS, Metric, learn_metric
from triptych.pnn.scaling import SCALINGS, Scaling, choose_scaling
from triptych.pnn.search_network import TRACED, Network, to_beta
from triptych.pnn.threads import share, share_rows

Widths = Literal["shared", "class", "feature"]
Scoring = Literal["accuracy", "f1_macro"]
Priors = Literal["uniform", "empirical"] | Mapping[Any, float]
Splits = list[tuple[np.ndarray, np.ndarray]]  # the training rows and held-out rows of each

# Rough costs, which only decide how work is shared among threads.
_PASSES_TO_TRACE = 8  # over the stored samples, to trace a row's labels or to find its loss
_PASSES_TO_LEARN = 10  # over all pairs of rows, to learn the metrics


@dataclass(frozen=True, kw_only=True)
class _Fold:
    """A network, and the rows that it is asked to label."""

    network: Network
    queries: np.ndarray  # (rows, padded features)
    truth: np.ndarray  # each query's place among the classes
    stored_at: np.ndarray  # each query's place among the stored samples, or −1 if it is held out

    def with_queries(self, rows: np.ndarray | slice) -> "_Fold":
        return _Fold(
            network=self.network,
            queries=self.queries[rows],
            truth=self.truth[rows],
            stored_at=self.stored_at[rows],
        )


@dataclass(frozen=True, kw_only=True)
class _Steps:
    """A fold's labels, each a step function of β = 1/2σ². Steps are sorted by row, then by β."""

    rows: np.ndarray  # (steps,): the query whose label it is
    betas: np.ndarray  # (steps,): where the step begins
    labels: np.ndarray  # (steps,): the label from there on
    firsts: np.ndarray  # (queries,): each query's first step, which is its label at the widest σ

    def labels_at(self, betas: np.ndarray) -> np.ndarray:
        """Return labels of shape (candidates, queries), for β of shape (candidates, 1)."""
        n_begun = np.add.reduceat(self.betas <= betas, self.firsts, axis=1)
        return self.labels[self.firsts + n_begun - 1]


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
        X, y = checked_table(X, y, transformer)
        groups = group_codes(groups)
        splits = split(y, cv, groups, random_state)

        preparation = Preparation(
            transformer=transformer, scaling=None, resampler=resampler, random_state=random_state
        )
        if scaling == "auto":
            scaling = _best_scaling(preparation, X, y, groups, splits)
        self.preparation = replace(preparation, scaling=scaling)
        self.classes = np.unique(y)
        self.scoring = scoring
        self.folds = splits
        self.priors = priors

        # There is an entry in `splits` and `_folds` for each network: a split has one per metric.
        self.splits: Splits = []
        self._folds: list[_Fold] = []
        self.members: list[tuple[Any, Metric]] = []
        scaled = [self.preparation.scale(_safe_indexing(X, train), y[train]) for train, _ in splits]
        n_inputs = int(np.count_nonzero(np.ptp(scaled[0][1], axis=0)))  # that vary
        self.shape = (len(y), n_inputs)
        if metric:
            metrics = _learn_metrics([rows for _, rows in scaled], y, groups, splits, random_state)
        else:
            metrics = [[] for _ in splits]
        for (train, test), learnt in zip(splits, metrics, strict=True):
            fitted, rows = scaled.pop(0)  # so that they are freed once the networks have them
            self._add_split(X, y, train, test, fitted=fitted, scaled=rows, metrics=learnt)

        # Leaving one row out is honest only if nothing else was made from it or is its relative.
        is_plain = groups is None and transformer is None and resampler is None and not metric
        leaves_one_out = is_plain and isinstance(cv, int | np.integer)
        self._leave_one_out_table = (X, y) if leaves_one_out else None

    @classmethod
    def on_split(
        cls, X: Any, y: ArrayLike, train: ArrayLike, test: ArrayLike, **options: Any
    ) -> Self:
        """Return the error on the rows numbered `test` of a network that stores rows `train`."""
        return cls(X, y, cv=[(np.asarray(train), np.asarray(test))], **options)

    def with_priors(self, priors: Priors) -> Self:
        """Return the error under other priors, with the same folds and metrics."""
        other = copy(self)
        for cached in ("_steps", "_curve", "_loss_folds"):
            vars(other).pop(cached, None)
        other.priors = priors
        other._folds = [
            replace(fold, network=copy(fold.network).weigh(self.classes, priors))
            for fold in self._folds
        ]
        return other

    def __call__(self, sigma: ArrayLike, widths: Widths = "shared") -> np.ndarray:
        """Return the error of each of m candidates.

        `sigma` has shape (m,) or (m, 1) for a shared width, or else (m, classes) or (m, features).
        """
        candidates = self._checked_candidates(sigma, widths)
        if _is_traced(candidates, widths):
            edges, errors = self._curve
            return errors[edges.searchsorted(to_beta(candidates[:, 0]), "right")]

        n_classes = len(self.classes)
        by_f1 = self.scoring == "f1_macro"
        total = np.zeros(len(candidates))
        for fold, labels in zip(self._folds, self._labels(candidates, widths), strict=True):
            total += [kernels.error(fold.truth, guesses, n_classes, by_f1) for guesses in labels]
        return total / len(self._folds)

    def predict(self, sigma: ArrayLike, widths: Widths = "shared") -> list[np.ndarray]:
        """Return, for each of `splits`, the held-out rows' labels under each candidate."""
        candidates = self._checked_candidates(sigma, widths)
        return [self.classes[labels] for labels in self._labels(candidates, widths)]

    def log_loss(self, sigma: ArrayLike, widths: Widths = "shared") -> tuple[float, np.ndarray]:
        """Return one candidate's mean log-loss, and its gradient with respect to log σ.

        It leaves out one row at a time if `cv` is a number and there are no groups, transformer,
        resampler or metric. Otherwise it leaves out one fold at a time. A row is skipped if no
        other row of its class remains.
        """
        (candidate,) = self._checked_candidates(np.reshape(sigma, (1, -1)), widths)
        # A class's mean is over one sample fewer when a query is left out. Empirical priors
        # compare sums, which need no such correction.
        is_corrected = self._leave_one_out_table is not None and self.priors != "empirical"

        def summed_loss(fold: _Fold, rows: slice) -> np.ndarray:
            counts = fold.network.counts
            correction = np.zeros(len(counts))
            if is_corrected:
                correction = np.log(counts / np.maximum(counts - 1, 1))
            part = fold.with_queries(rows)
            return fold.network.log_loss(
                part.queries, part.truth, part.stored_at, correction, candidate, widths
            )

        total = np.zeros(1 + len(candidate))  # the loss, and then its gradient
        for parts in _map_over_queries(summed_loss, self._loss_folds, _PASSES_TO_TRACE):
            total = sum(parts, total)
        n_queries = sum(len(fold.truth) for fold in self._loss_folds)
        mean = total / max(1, n_queries)
        return float(mean[0]), mean[1:]

    def size(self, widths: Widths) -> int:
        """Return the number of widths in one candidate."""
        if widths == "shared":
            return 1
        check_choice("widths", widths, get_args(Widths))
        if widths == "class":
            return len(self.classes)
        column_counts = {len(fold.network.varies) for fold in self._folds}
        if len(column_counts) > 1:
            raise InputError(
                "A width per feature needs the same columns in every fold, but the transformer "
                f"made {sorted(column_counts)}. Fix its columns, or use a shared width."
            )
        return column_counts.pop()

    def as_sigma(self, candidate: np.ndarray, widths: Widths) -> Any:
        """Return a candidate in the form that PNNClassifier takes."""
        if widths == "class":
            return dict(zip(self.classes.tolist(), candidate.tolist(), strict=True))
        return candidate if widths == "feature" else candidate.item()

    def _add_split(
        self,
        X: Any,
        y: np.ndarray,
        train: np.ndarray,
        test: np.ndarray,
        *,
        fitted: Any,
        scaled: np.ndarray,
        metrics: list[Metric],
    ) -> None:
        """Add a split's networks. `scaled` is what the transformer `fitted` made of `train`."""
        stored, labels = self.preparation.resample(scaled, y[train])
        held_out = numeric(fitted.transform(_safe_indexing(X, test)))
        truth = np.searchsorted(self.classes, y[test])
        self.members.extend((fitted, metric) for metric in metrics)
        maps: Sequence[Metric | None] = metrics if metrics else [None]
        for metric in maps:
            network = Network(apply_metric(metric, stored), labels, self.classes, self.priors)
            fold = _Fold(
                network=network,
                queries=network.arrange(apply_metric(metric, held_out)),
                truth=truth,
                stored_at=np.full(len(test), -1),
            )
            self._folds.append(fold)
            self.splits.append((train, test))

    def _checked_candidates(self, sigma: ArrayLike, widths: Widths) -> np.ndarray:
        """Return the widths with one row for each candidate."""
        size = self.size(widths)
        candidates = np.asarray(sigma, dtype=np.float64)
        if candidates.ndim < 2:
            candidates = candidates.reshape((-1, 1) if size == 1 else (1, -1))
        if candidates.shape[1:] != (size,) or not len(candidates):
            raise InputError(f"Give one row of {size} width(s) for each candidate.")
        if not (candidates.min() >= 1e-9 and candidates.max() <= 1e9):  # which refuses NaN too
            raise InputError("Widths must lie between 1e-9 and 1e9.")
        return candidates

    def _labels(self, candidates: np.ndarray, widths: Widths) -> list[np.ndarray]:
        """Return each fold's labels, as places among the classes, by candidate and query."""
        if _is_traced(candidates, widths):
            betas = to_beta(candidates)
            return [steps.labels_at(betas) for steps in self._steps]

        def label(fold: _Fold, rows: slice) -> np.ndarray:
            return fold.network.labels(fold.queries[rows], candidates, widths)

        by_fold = _map_over_queries(label, self._folds, len(candidates))
        return [np.hstack(parts) for parts in by_fold]

    @cached_property
    def _steps(self) -> list[_Steps]:
        """Each fold's labels at every shared width in the range TRACED."""

        def trace(fold: _Fold, part: slice) -> tuple[np.ndarray, ...]:
            rows, betas, labels = fold.network.steps(fold.queries[part])
            return part.start + rows, betas, labels

        by_fold = []
        for parts in _map_over_queries(trace, self._folds, _PASSES_TO_TRACE):
            rows, betas, labels = map(np.concatenate, zip(*parts, strict=True))
            firsts = np.flatnonzero(np.diff(rows, prepend=-1))
            by_fold.append(_Steps(rows=rows, betas=betas, labels=labels, firsts=firsts))
        return by_fold

    @cached_property
    def _curve(self) -> tuple[np.ndarray, np.ndarray]:
        """Each β at which a label changes, and the error before, between and after them."""
        changing_betas = [np.delete(steps.betas, steps.firsts) for steps in self._steps]
        edges = np.unique(np.concatenate(changing_betas))
        interval_starts = np.r_[0, edges]

        total = np.zeros(len(interval_starts))
        for fold, steps in zip(self._folds, self._steps, strict=True):
            # The queries' first steps all have the least β, so they sort before every change.
            changes = np.argsort(steps.betas, kind="stable")[len(steps.firsts) :]
            errors = kernels.errors_along(  # at the start, and after each change
                fold.truth,
                steps.labels[steps.firsts],
                steps.rows[changes],
                steps.labels[changes],
                len(self.classes),
                self.scoring == "f1_macro",
            )
            total += errors[steps.betas[changes].searchsorted(interval_starts, "right")]
        return edges, total / len(self._folds)

    @cached_property
    def _loss_folds(self) -> list[_Fold]:
        """The folds of the log-loss, without the queries whose class no other stored row has."""
        if self._leave_one_out_table is None:
            return [
                fold.with_queries(np.isin(fold.truth, fold.network.seen)) for fold in self._folds
            ]
        X, y = self._leave_one_out_table
        _, rows = self.preparation.scale(X, y)
        network = Network(rows, y, self.classes, self.priors)
        truth = self.classes.searchsorted(y)
        whole_table = _Fold(
            network=network,
            queries=network.arrange(rows),
            truth=truth,
            stored_at=network.order.argsort(),
        )
        return [whole_table.with_queries(network.counts[truth] > 1)]


def apply_metric(metric: Metric | None, rows: np.ndarray) -> np.ndarray:
    """Return the rows after a metric's linear map, if there is one."""
    return np.asarray(rows) if metric is None else metric(rows)


def _best_scaling(
    preparation: Preparation, X: Any, y: np.ndarray, groups: np.ndarray | None, splits: Splits
) -> Scaling:
    """Choose the scaling. A row that is only ever held out has no say."""
    trained = np.unique(np.concatenate([train for train, _ in splits]))
    X_trained = _safe_indexing(X, trained)

    def scale(scaling: Scaling) -> np.ndarray:
        _, rows = replace(preparation, scaling=scaling).scale(X_trained, y[trained])
        return rows

    return choose_scaling(scale, y[trained], _groups_of(groups, trained))


def _learn_metrics(
    scaled: list[np.ndarray],
    y: np.ndarray,
    groups: np.ndarray | None,
    splits: Splits,
    random_state: int | None,
) -> list[list[Metric]]:
    """Return as many metrics for each split, from its `scaled` training rows, as make MEMBERS."""
    per_split = math.ceil(MEMBERS / len(splits))
    seeds = np.random.default_rng(random_state).integers(2**32, size=(len(splits), per_split))
    tasks = [
        (rows, y[train], _groups_of(groups, train), seed)
        for rows, (train, _), split_seeds in zip(scaled, splits, seeds, strict=True)
        for seed in split_seeds
    ]
    metrics = share(learn_metric, tasks, _PASSES_TO_LEARN * len(y) ** 2)
    return [metrics[start : start + per_split] for start in range(0, len(metrics), per_split)]


def _groups_of(groups: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if groups is None else groups[rows]


def _is_traced(candidates: np.ndarray, widths: Widths) -> bool:
    """Say whether the candidates' labels can be looked up among the traced steps."""
    return widths == "shared" and TRACED[0] <= candidates.min() and candidates.max() <= TRACED[1]


def _map_over_queries(
    work: Callable[[_Fold, slice], Any], folds: list[_Fold], passes: int
) -> list[list[Any]]:
    """Call `work` on slices of each fold's queries, in threads; return each fold's results.

    One query costs this many `passes` over the stored samples.
    """
    sizes = [(len(fold.truth), passes * len(fold.network.order)) for fold in folds]
    return share_rows(lambda job, rows: work(folds[job], rows), sizes)
