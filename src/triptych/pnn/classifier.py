"""The probabilistic neural network, in double precision."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from triptych import InputError
from triptych.pnn import kernels
from triptych.pnn.threads import share_rows

#: The range of widths and priors, and the furthest that rows may be apart. Within these limits,
#: d²/σ² cannot overflow.
SMALLEST = 1e-50
LARGEST = 1e50


class PNNClassifier(ClassifierMixin, BaseEstimator):
    """Choose the class whose prior times mean Gaussian kernel, exp(−d²/2σ²), is largest.

    X is not scaled, so standardise it first. Columns that never vary in training are ignored.

    Parameters
    ----------
    sigma
        The kernel's width, in the units of X: a number, a dict of one width per class label, or
        a list of one width per feature. A list is never read as widths per class.
    priors
        "uniform" gives every class the same weight, which protects rare classes. "empirical"
        weights each class by its size. A dict gives each class label a positive weight.

    Attributes
    ----------
    classes_
        The labels, sorted.
    class_count_
        The number of stored samples in each class.
    patterns_
        The stored samples, sorted by class.

    Examples
    --------
    >>> PNNClassifier(sigma=0.01).fit([[0], [1]], ["near", "far"]).predict([[2.0]]).tolist()
    ['far']
    """

    classes_: np.ndarray
    class_count_: np.ndarray
    patterns_: np.ndarray

    def __init__(
        self,
        sigma: ArrayLike | Mapping[Any, float] = 0.5,
        *,
        priors: Literal["uniform", "empirical"] | Mapping[Any, float] = "uniform",
    ) -> None:
        self.sigma = sigma
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store the samples, in place of any earlier ones."""
        return self._store(X, y, classes=None, reset=True)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Add samples, of old classes or new. `classes` may name labels that are yet to come."""
        is_first_call = not hasattr(self, "classes_")
        return self._store(X, y, classes=classes, reset=is_first_call)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return each row's most probable label. A tie goes to the first in `classes_`."""
        best = self._log_scores(X).argmax(axis=1)
        return self.classes_[best]

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """Return log probabilities, which stay finite where the probabilities round to zero."""
        return log_softmax(self._log_scores(X), axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return each row's probability of each class, in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def _store(self, X: Any, y: Any, *, classes: Any, reset: bool) -> Self:
        """Check the samples, and store them with the earlier ones or, if `reset`, without."""
        check_labels(y)
        with input_errors():
            rows, y = check_X_y(X, y, dtype=np.float64, estimator=self)
            other_labels = [] if classes is None else [classes]
            if not reset:
                validate_data(self, X, reset=False, skip_check_array=True)
                other_labels.append(self.classes_)
            labels = unique_labels(y, *other_labels)
        codes = np.searchsorted(labels, y)
        if not reset:
            earlier_codes = np.searchsorted(labels, self.classes_).repeat(self.class_count_)
            codes = np.concatenate([earlier_codes, codes])
            rows = np.vstack([self.patterns_, rows])
        counts = np.bincount(codes, minlength=len(labels))
        class_sigma, feature_scale = self._widths(labels, rows.shape[1])
        priors = class_weights(self.priors, labels, counts)

        # Every check has passed, so a refused call has left the network as it was.
        validate_data(self, X, reset=reset, skip_check_array=True)
        self.classes_ = labels
        self.class_count_ = counts
        self.class_prior_ = priors / priors.sum()
        self.patterns_ = rows[np.argsort(codes, kind="stable")]
        self.class_sigma_ = class_sigma
        self.feature_scale_ = feature_scale
        return self

    def _widths(self, labels: np.ndarray, n_features: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a factor per class and one per feature, whose product is the width."""
        if isinstance(self.sigma, Mapping):
            return _per_class("sigma", self.sigma, labels), np.ones(n_features)
        sigma = _positive("sigma", self.sigma)
        is_series = hasattr(self.sigma, "keys")  # which could be labelled by class or by feature
        if is_series or sigma.shape not in {(), (n_features,)}:
            raise InputError(
                f"sigma must be a number, a list of one width per feature (X has {n_features} "
                "feature(s)), or a dict of one width per class label."
            )
        narrowest = sigma.min()
        return np.full(len(labels), narrowest), np.full(n_features, sigma / narrowest)

    def _log_scores(self, X: ArrayLike) -> np.ndarray:
        """Return log(prior × density) for each row and class, up to a constant per row."""
        check_is_fitted(self)
        with input_errors():
            rows = validate_data(self, X, reset=False, dtype=np.float64)

        # Lay out the classes that have samples, and the columns that vary, as `kernels` describes.
        seen = self.class_count_ > 0
        varies = (self.patterns_ != self.patterns_[0]).any(axis=0)
        stored = kernels.padded(self.patterns_[:, varies])
        patterns = kernels.as_patterns(stored)
        starts = np.r_[0, self.class_count_[seen].cumsum()]
        weights = kernels.padded(self.feature_scale_[None, varies] ** -2)[0]
        low = stored.min(axis=0)
        high = stored.max(axis=0)

        prior = self.class_prior_[seen]
        sigma = self.class_sigma_[seen]
        beta = 0.5 / sigma**2
        # A density in d dimensions is normalised by σ^−d.
        offset = np.log(prior / prior.max()) - varies.sum() * np.log(sigma / sigma.min())
        scores = np.full((len(rows), len(self.classes_)), -np.inf)

        def fill_scores(_job: int, part: slice) -> None:
            queries = kernels.padded(rows[part][:, varies])
            _check_distances(queries, low, high)
            nearest, log_mean = kernels.log_mean_kernels(patterns, starts, queries, weights, beta)
            scores[part, seen] = offset + log_mean - _nearest_exponents(nearest, beta)

        cost_per_row = len(stored) + len(weights)
        share_rows(fill_scores, [(len(rows), cost_per_row)])
        return scores


def _check_distances(queries: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Refuse queries too far from the range of a stored column. Halves cannot overflow."""
    half_above = (queries / 2 - low / 2).max()
    half_below = (high / 2 - queries / 2).max()
    if max(half_above, half_below) >= LARGEST / 2:
        raise InputError("X has rows more than 1e50 apart. Rescale its columns.")


def _nearest_exponents(nearest: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """Return β × nearest by row and class, less each row's least.

    Subtracting before multiplying keeps the digits that tell two classes apart at a narrow width.
    """
    relative = nearest * (beta / beta.max())
    return (relative - relative.min(axis=1, keepdims=True)) * beta.max()


def check_labels(y: Any) -> None:
    """Refuse labels of mixed types. Left to numpy, a gap in text would be a class called "nan"."""
    kind = infer_dtype(np.asarray(y, dtype=object).ravel(), skipna=False)
    if y is not None and kind in {"mixed", "mixed-integer"}:
        raise InputError("Labels must be all text or all whole numbers, with no gaps.")


def class_weights(priors: Any, labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Return each class's prior, on any scale; zero for a class with no samples."""
    if isinstance(priors, Mapping):
        return np.where(counts > 0, _per_class("priors", priors, labels), 0)
    if not isinstance(priors, str) or priors not in {"uniform", "empirical"}:
        raise InputError('priors must be "uniform", "empirical" or a dict of class weights.')
    if priors == "empirical":
        return counts
    return np.where(counts > 0, 1, 0)


def _positive(name: str, values: Any) -> np.ndarray:
    """Return the option called `name` as an array, if it holds only numbers in range."""
    array = np.asarray(values)
    if array.dtype.kind in "iuf":
        array = array.astype(np.float64)
        if ((array >= SMALLEST) & (array <= LARGEST)).all():
            return array
    raise InputError(f"{name} takes positive numbers, from 1e-50 to 1e50; got {values!r}.")


def _per_class(name: str, values: Mapping[Any, float], labels: np.ndarray) -> np.ndarray:
    """Return the dict given for the option `name` as an array, in the order of `labels`."""
    missing = [label for label in labels.tolist() if label not in values]
    if missing:
        raise InputError(f"A dict for {name} needs every class label; it lacks {missing}.")
    if any(np.ndim(value) for value in values.values()):
        raise InputError(f"A dict for {name} holds one number per class label.")
    return _positive(name, [values[label] for label in labels.tolist()])


@contextmanager
def input_errors() -> Iterator[None]:
    """Turn scikit-learn's refusals into ours."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
