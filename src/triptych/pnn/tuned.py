"""The PNN that chooses its own widths."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from triptych.errors import check_choice
from triptych.pnn.classifier import PNNClassifier, input_errors
from triptych.pnn.controls import find_copies
from triptych.pnn.equal_widths import settle_ties
from triptych.pnn.familiarity import Familiarity
from triptych.pnn.folds import Preparation, checked_table, group_codes, numeric
from triptych.pnn.metric import Metric
from triptych.pnn.objective import CrossValidatedError, Priors, Scoring, Widths, apply_metric
from triptych.pnn.scaling import Scaler, Scaling
from triptych.pnn.searches import Optimiser, tune


class TunedPNNClassifier(ClassifierMixin, BaseEstimator):
    """A PNN whose widths minimise its cross-validated error. It standardises inside each fold.

    Parameters
    ----------
    search
        "sma-repaired", "sma" (as published), "pso", "ga", "grid", "random", or "gradient" (L-BFGS
        on the log-loss). All use the same range and starting point. "sma" searches over σ, and the
        rest over log σ. You may also give a function like those in `OPTIMISERS`. It need not
        return anything, since the best point that it tries is kept.
    widths
        "shared" for one σ, or one per "class" or "feature". "metric" learns ten linear maps of the
        columns, builds a network on each with the same σ, and averages their probabilities.
    scaling
        "z-scores" standardises each column. "arcsinh" and "ranks" transform it first. "auto" picks
        the one with the lowest leave-one-out loss. None means z-scores, or no further scaling if
        there is a transformer.
    population, iterations
        The number of candidates in each iteration, and the most iterations.
    patience, tolerance
        Stop once the error has fallen by no more than `tolerance` over `patience` iterations.
        With `patience=None` the search never stops early.
    bounds
        The least and greatest σ, in standard deviations.
    prescan
        Try a few widths across `bounds`, then search between the neighbours of the best. If the
        search ends on a bound, that bound moves out tenfold. False stays within `bounds`.
    around_shared
        Find the best shared σ first. Then keep class widths within a factor of 2 of it, and
        feature widths within a factor of 10. False searches the whole range for each width.
    scoring
        "accuracy" or "f1_macro".
    cv
        A number of shuffled, stratified folds, a splitter, or (train, test) pairs of row numbers.
    priors
        As for PNNClassifier.
    transformer
        Your own preprocessing. It replaces the z-scores, so it must scale the columns too. It
        receives X unchanged, and is fitted on each fold's training rows.
    resampler
        Anything with `fit_resample`, such as SMOTE. It runs on each fold's training rows, after
        the transformer.
    random_state
        Seeds the folds, the search, and a transformer or resampler that has no seed of its own.

    Attributes
    ----------
    sigma_, error_
        The chosen widths, and their cross-validated error. That error is an optimistic estimate,
        because the widths were chosen to minimise it.
    equally_good_
        The least and greatest shared width that the error cannot tell from the search's. Of such
        widths, `sigma_` is the nearest to Silverman's, or with a metric to 1. None for class or
        feature widths.
    history_, n_evaluations_, bounds_
        The error after each iteration, the candidates tried, and the range searched in the end.
    scaling_, classes_
        The scaling used, and the sorted labels.
    members_
        The networks that are averaged. Each member holds a fitted transformer, a metric (or None),
        and a PNNClassifier that stores the rows after those two have been applied.
    transformer_, network_
        The first member's transformer and network. Without a metric, there is only one member.

    Examples
    --------
    >>> model = TunedPNNClassifier().fit([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> model.error_, model.predict([[6]]).tolist()
    (0.0, ['b'])
    """

    def __init__(
        self,
        search: str | Optimiser = "sma-repaired",
        *,
        widths: Widths | Literal["metric"] = "shared",
        scaling: Scaling | Literal["auto"] | None = None,
        population: int = 30,
        iterations: int = 100,
        patience: int | None = 10,
        tolerance: float = 1e-4,
        bounds: tuple[float, float] = (0.01, 2.0),
        prescan: bool = True,
        around_shared: bool = True,
        scoring: Scoring = "accuracy",
        cv: Any = 5,
        priors: Priors = "uniform",
        transformer: Any = None,
        resampler: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.search = search
        self.widths = widths
        self.scaling = scaling
        self.population = population
        self.iterations = iterations
        self.patience = patience
        self.tolerance = tolerance
        self.bounds = bounds
        self.prescan = prescan
        self.around_shared = around_shared
        self.scoring = scoring
        self.cv = cv
        self.priors = priors
        self.transformer = transformer
        self.resampler = resampler
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the widths, then store every row. Rows of one group stay in one fold.

        Without `groups`, so do copied rows, unless they repeat no more often than chance explains.
        """
        check_choice("widths", self.widths, (*get_args(Widths), "metric"))
        rows, labels = checked_table(X, y, self.transformer)
        if isinstance(self.cv, int | np.integer):
            groups = _related_rows(rows, labels, groups)
        objective = CrossValidatedError(
            rows,
            labels,
            cv=self.cv,
            groups=groups,
            scoring=self.scoring,
            priors=self.priors,
            scaling=self.scaling,
            metric=self.widths == "metric",
            transformer=self.transformer,
            resampler=self.resampler,
            random_state=self.random_state,
        )
        tuning = tune(
            objective,
            self.search,
            widths="shared" if self.widths == "metric" else self.widths,
            population=self.population,
            iterations=self.iterations,
            patience=self.patience,
            tolerance=self.tolerance,
            bounds=self.bounds,
            prescan=self.prescan,
            around_shared=self.around_shared,
            random_state=self.random_state,
        )
        width = None
        if self.widths in ("shared", "metric"):
            width = settle_ties(objective, tuning, self.bounds)
        sigma = width.sigma if width else tuning.sigma
        members = fit_members(objective, rows, labels, sigma)
        scaler = members[0].transformer
        if objective.preparation.scaling in ("arcsinh", "ranks"):  # which hide a wild value
            scaler, _ = replace(objective.preparation, scaling="z-scores").scale(rows, labels)
        familiarity = Familiarity.of(numeric(scaler.transform(rows)), labels, objective.folds)

        # Every check has passed, so a refused call has left the estimator as it was.
        validate_data(self, X, skip_check_array=True)
        self._set_members(members)
        self._preparation = objective.preparation
        self._familiarity = familiarity
        self._familiarity_scaler = scaler
        self.scaling_ = objective.preparation.scaling
        if self.scaling_ is None and self.transformer is None:
            self.scaling_ = "z-scores"
        self.sigma_ = sigma
        self.error_ = width.error if width else tuning.error
        self.equally_good_ = width.equally_good if width else None
        self.bounds_ = tuning.bounds
        self.history_ = tuning.history
        self.n_evaluations_ = tuning.evaluations
        return self

    def store(self, X: Any, y: ArrayLike) -> Self:
        """Store these rows in place of the earlier ones, and keep the widths and any metrics.

        Once a model has been tested, this lets it use the test rows too.
        """
        self._checked(X)
        rows, labels = checked_table(X, y, self.transformer)
        learnt = [(m.transformer, m.metric) for m in self.members_ if m.metric is not None]
        members = _store(self._preparation, learnt, rows, labels, self.sigma_, self.priors)
        self._familiarity = self._familiarity.storing(self._for_distances(rows), labels)
        self._set_members(members)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's most probable label. A tie goes to the first in `classes_`."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each class, in the order of `classes_`."""
        rows = self._checked(X)
        with input_errors():
            return mean_probabilities(self.members_, rows)

    def unfamiliar(self, X: Any) -> np.ndarray:
        """Return whether each row is empty or unlike every stored row, so its label is a guess.

        A row is unlike them if it is farther from the nearest than 95% of the rows that were held
        out in cross-validation were, after allowing for the classes' covariance and spread.
        """
        rows = self._checked(X)
        is_far = self._familiarity.unfamiliar(self._for_distances(rows))
        if issparse(rows):
            return is_far
        return is_far | pd.DataFrame(rows).isna().all(axis=1).to_numpy()

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        # The user's own transformer may take text and gaps, so it must receive X unchanged.
        has_own_transformer = not isinstance(self.transformer_, Scaler)
        with input_errors():
            return validate_data(self, X, reset=False, skip_check_array=has_own_transformer)

    def _for_distances(self, rows: Any) -> np.ndarray:
        with input_errors():
            return numeric(self._familiarity_scaler.transform(rows))

    def _set_members(self, members: list["Member"]) -> None:
        self.members_ = members
        self.transformer_ = members[0].transformer
        self.network_ = members[0].network
        self.classes_ = self.network_.classes_


def _related_rows(X: Any, y: np.ndarray, groups: ArrayLike | None) -> np.ndarray | None:
    """Return the groups, by default those of copied rows, or None if each has a single row."""
    if groups is None and not issparse(X):
        groups = find_copies(X, y).groups
    codes = group_codes(groups)
    if codes is None or (len(codes) == len(y) and codes.max() == len(y) - 1):
        return None
    return codes


class Member(NamedTuple):
    """One of the networks that are averaged, after the two steps that a row passes through."""

    transformer: Any
    metric: Metric | None
    network: PNNClassifier


def fit_members(objective: CrossValidatedError, X: Any, y: np.ndarray, sigma: Any) -> list[Member]:
    """Return networks of this width that store the rows, prepared as the objective's were.

    There is one for each metric that the objective learnt, or a single one if it learnt none.
    """
    return _store(objective.preparation, objective.members, X, y, sigma, objective.priors)


def _store(
    preparation: Preparation,
    learnt: Sequence[tuple[Any, Metric]],
    X: Any,
    y: np.ndarray,
    sigma: Any,
    priors: Priors,
) -> list[Member]:
    """Return a member for each transformer and metric that was `learnt`, or else a single one."""

    def fit_member(transformer: Any, scaled: np.ndarray, metric: Metric | None) -> Member:
        stored, labels = preparation.resample(scaled, y)
        network = PNNClassifier(sigma, priors=priors)
        network.fit(apply_metric(metric, stored), labels)
        return Member(transformer=transformer, metric=metric, network=network)

    if not learnt:
        transformer, scaled = preparation.scale(X, y)
        return [fit_member(transformer, scaled, None)]
    # A metric suits only the scaling that it was learnt after, so that is not fitted again.
    transformers = [transformer for transformer, _ in learnt]
    return [
        fit_member(transformer, scaled, metric)
        for (transformer, metric), scaled in zip(learnt, _transformed(transformers, X), strict=True)
    ]


def mean_probabilities(members: list[Member], X: Any) -> np.ndarray:
    """Return each row's probability of each class, as a mean over the members."""
    total: Any = 0
    transformers = [member.transformer for member in members]
    for member, scaled in zip(members, _transformed(transformers, X), strict=True):
        total += member.network.predict_proba(apply_metric(member.metric, scaled))
    return total / len(members)


def _transformed(transformers: list[Any], X: Any) -> Iterator[np.ndarray]:
    """Yield what each transformer makes of X. The members of one fold share theirs."""
    previous = None
    for transformer in transformers:
        if transformer is not previous:
            scaled = numeric(transformer.transform(X))
            previous = transformer
        yield scaled
