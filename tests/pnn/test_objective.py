"""The fast path, against a plain PNN and scikit-learn's cross_val_score."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from scipy.special import logsumexp
from sklearn.decomposition import PCA
from sklearn.model_selection import GroupKFold, LeaveOneOut, StratifiedKFold, cross_val_score
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from triptych import InputError
from triptych.pnn import CrossValidatedError, PNNClassifier, kernels, load_dataset
from triptych.pnn.folds import split

WIDTHS = ["shared", "class", "feature"]
AS_GIVEN = FunctionTransformer()
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def plain_pnn(X, y, queries, classes, priors="uniform"):
    """Return the textbook's log(prior × density) of each query and class, as a function of σ.

    Columns that are constant in X are left out.
    """
    varies = np.ptp(X, axis=0) > 0
    # For each class, an array of shape (queries, its samples, columns).
    squares = [(queries[:, None, varies] - X[y == label][:, varies]) ** 2 for label in classes]

    def scores_at(sigma, widths):
        scores = np.full((len(queries), len(classes)), -np.inf)
        for c, label in enumerate(classes):
            if label not in y:
                continue
            width = np.broadcast_to(sigma[c] if widths == "class" else sigma, X.shape[1])[varies]
            exponents = -0.5 * np.einsum("qsc,c->qs", squares[c], width**-2.0)
            scores[:, c] = np.logaddexp.reduce(exponents, axis=1) - np.log(width).sum()
            if priors == "uniform":
                scores[:, c] -= np.log((y == label).sum())
        return scores

    return scores_at


def z_scores(train, rows):
    rows = rows - train[0]
    train = train - train[0]
    return (rows - train.mean(axis=0)) / np.where(np.ptp(train, axis=0) > 0, train.std(axis=0), 1)


def assert_plain_labels(X, y, sigmas, widths, *, scale=True, priors="uniform", cv=3):
    """Check that every label's plain score is within 1e-6 of the best."""
    options = {"transformer": None if scale else AS_GIVEN, "priors": priors, "cv": cv}
    error = CrossValidatedError(X, y, **options)
    for (train, test), labels in zip(error.splits, error.predict(sigmas, widths), strict=True):
        rows = z_scores(X[train], X) if scale else X
        scores_at = plain_pnn(rows[train], y[train], rows[test], error.classes, priors)
        for sigma, guess in zip(sigmas, labels, strict=True):
            scores = scores_at(sigma, widths)
            chosen = scores[np.arange(len(test)), error.classes.searchsorted(guess)]
            rounding = 1e-15 * abs(chosen)  # the reference's own
            assert (scores.max(axis=1) - chosen <= 1e-6 + rounding).all(), sigma


def candidates(X, y, widths, count=24):
    """Widths from 1e-3 to 100: half of them near one another, half unrelated."""
    centres = np.geomspace(1e-3, 100, count)[:, None]
    rng = np.random.default_rng(0)
    if widths == "shared":
        return centres
    size = len(np.unique(y)) if widths == "class" else X.shape[1]
    near = (centres[::2] * rng.uniform(0.8, 1.25, (len(centres[::2]), size))).clip(1e-3, 100)
    return np.vstack([near, 10 ** rng.uniform(-3, 2, (count // 2, size))])


def table(kind):
    rng = np.random.default_rng(1)
    y = rng.choice(["ash", "birch", "çedar"], 150, p=[0.5, 0.3, 0.2])
    X = rng.normal(size=(150, 5)) + (y == "ash")[:, None]
    if kind == "constant columns":
        X[:, 1] = 0.1
        X[:, 3] = np.arange(150) == 7  # constant in one fold only
    elif kind == "all constant":
        X[:] = 3
    elif kind == "duplicates":
        X = X[rng.integers(20, size=150)]
    elif kind == "whole numbers":
        X = X.round()
    elif kind == "near 1e9":
        X = 1e9 + 1e-5 * X
    elif kind == "rare class":
        y[0] = "alder"
        y[1:3] = "yew"
    elif kind == "outliers":
        X[:3] *= 1e5
    elif kind == "noise":
        X = rng.normal(size=(800, 2))
        y = rng.integers(2, size=800)
    elif kind in {"wine", "breast-cancer"}:
        dataset = load_dataset(kind)
        return dataset.X, dataset.y
    return X, y


@pytest.mark.parametrize("widths", WIDTHS)
@pytest.mark.parametrize(
    "kind",
    [
        *("wine", "breast-cancer", "noise", "constant columns", "all constant", "duplicates"),
        *("whole numbers", "near 1e9", "rare class", "outliers"),
    ],
)
def test_labels_are_those_of_a_plain_pnn(kind, widths):
    X, y = table(kind)
    assert_plain_labels(X, y, candidates(X, y, widths), widths)


@pytest.mark.parametrize("widths", WIDTHS)
def test_unscaled_values_near_1e9_keep_their_differences(widths):
    X, y = table("plain")
    X = 1e-2 * X + np.where(np.arange(150) % 2, 1e9, -1e9)[:, None]
    assert_plain_labels(X, y, candidates(X, y, widths), widths, scale=False)


@given(st.data(), st.sampled_from(WIDTHS), st.sampled_from(["uniform", "empirical"]), st.booleans())
def test_labels_are_those_of_a_plain_pnn_on_any_small_table(data, widths, priors, scale):
    n = data.draw(st.integers(4, 40))
    d = data.draw(st.integers(1, 6))
    values = st.integers(-2, 2).map(float) | st.floats(-5, 5).map(lambda x: round(x, 6))
    X = data.draw(arrays(float, (n, d), elements=values, fill=st.nothing()))
    y = np.array(data.draw(st.lists(st.sampled_from("abcd"), min_size=n, max_size=n)))
    size = {"shared": 1, "class": len(set(y)), "feature": d}[widths]
    shape = data.draw(st.integers(1, 8)), size
    sigmas = 10 ** data.draw(arrays(float, shape, elements=st.floats(-3, 2), fill=st.nothing()))
    halves = [(np.arange(0, n, 2), np.arange(1, n, 2))]
    assert_plain_labels(X, y, sigmas, widths, scale=scale, priors=priors, cv=halves)


def test_labels_are_right_on_both_sides_of_every_change():
    """Bisect the plain PNN to where labels change: there, single precision would fail."""
    X, y = table("plain")
    train = np.arange(100)
    test = np.arange(100, 150)
    rows = z_scores(X[train], X)
    sigmas = []
    for row in test:
        scores_at = plain_pnn(rows[train], y[train], rows[[row]], np.unique(y))
        low = 0.02
        high = 5
        narrow_label = scores_at(low, "shared").argmax()
        if scores_at(high, "shared").argmax() == narrow_label:
            continue
        for _ in range(35):
            middle = (low + high) / 2
            if scores_at(middle, "shared").argmax() == narrow_label:
                low = middle
            else:
                high = middle
        sigmas += [low * (1 + step) for step in (-1e-4, -3e-6, 3e-6, 1e-4)]
    assert len(sigmas) > 20
    for widths, size in {"shared": 1, "class": 3, "feature": 5}.items():
        assert_plain_labels(X, y, np.outer(sigmas, np.ones(size)), widths, cv=[(train, test)])


def test_a_close_call_beyond_single_precision_is_right():
    X = np.array([[-1, 0], [1 - 1e-9, 1e-9], [0, 0]])
    y = np.array(["a", "b", "b"])
    error = CrossValidatedError.on_split(X, y, [0, 1], [2], transformer=AS_GIVEN)
    assert error(np.full((5, 2), 1e-3), "feature").tolist() == [0] * 5


def test_shared_widths_beyond_the_traced_range_are_right_too():
    X, y = table("plain")
    assert_plain_labels(1e-4 * X, y, np.array([[1e-5], [1e-4], [1], [300]]), "shared", scale=False)


@pytest.mark.parametrize("widths", WIDTHS)
def test_an_exact_tie_goes_to_the_first_class(widths):
    X = np.array([[1.0], [2], [-1], [-2], [0]])
    y = np.array(list("bbaab"))
    error = CrossValidatedError.on_split(X, y, [0, 1, 2, 3], [4])
    sigmas = np.outer(np.geomspace(1e-3, 100, 20), np.ones(error.size(widths)))
    assert set(error.predict(sigmas, widths)[0].ravel()) == {"a"}


@pytest.mark.parametrize("widths", WIDTHS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scoring": "f1_macro", "priors": "empirical"},
        {"scoring": "f1_macro", "cv": GroupKFold(4), "groups": np.arange(150) // 5},
        {"priors": {"ash": 1, "birch": 3, "çedar": 0.5}},
        {"transformer": PCA(5), "resampler": SMOTE(random_state=0)},
    ],
)
def test_errors_are_those_of_cross_val_score(widths, options):
    X, y = table("plain")
    error = CrossValidatedError(X, y, **options)
    sigmas = np.array([[0.05], [0.6], [3]]) * np.linspace(1, 1.3, error.size(widths))
    steps = [options.get("transformer", StandardScaler()), options.get("resampler")]
    how = {"cv": FOLDS} | {k: options[k] for k in ("cv", "groups", "scoring") if k in options}
    for sigma, found in zip(sigmas, error(sigmas, widths), strict=True):
        pnn = PNNClassifier(error.as_sigma(sigma, widths), priors=options.get("priors", "uniform"))
        expected = 1 - cross_val_score(make_pipeline(*steps, pnn), X, y, **how).mean()
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("scoring", ["accuracy", "f1_macro"])
def test_the_traced_curve_is_the_dense_one_at_a_thousand_widths(scoring):
    error = CrossValidatedError(*table("rare class"), scoring=scoring)
    sigmas = np.geomspace(1e-3, 100, 1000)
    curve = error(sigmas)
    assert len(set(curve)) > 10
    assert np.array_equal(curve, error(np.outer(sigmas, np.ones(5)), "feature"))


@pytest.mark.parametrize("priors", ["uniform", "empirical"])
@pytest.mark.parametrize("widths", WIDTHS)
@pytest.mark.parametrize("cv", [5, FOLDS], ids=["rows", "folds"])
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_log_loss_and_its_gradient_are_those_of_a_plain_pnn(cv, widths, priors):
    X, y = (part[:40] for part in table("rare class"))
    X[:, 2] = 1
    error = CrossValidatedError(X, y, cv=cv, priors=priors)

    def plain_loss(sigma):
        losses = []
        for train, test in LeaveOneOut().split(X) if cv == 5 else error.splits:
            rows = z_scores(X if cv == 5 else X[train], X)
            scores_at = plain_pnn(rows[train], y[train], rows[test], error.classes, priors)
            scores = scores_at(sigma, widths)
            losses += list(logsumexp(scores, axis=1) - scores[y[test, None] == error.classes])
        return np.mean([loss for loss in losses if np.isfinite(loss)])

    sigma = np.linspace(0.5, 0.9, error.size(widths))
    loss, gradient = error.log_loss(sigma, widths)
    assert loss == pytest.approx(plain_loss(sigma), abs=1e-7)
    step = 1e-5 * np.linspace(1, -2, len(sigma))
    change = plain_loss(sigma * np.exp(step)) - plain_loss(sigma * np.exp(-step))
    assert 2 * gradient @ step == pytest.approx(change, rel=1e-5)


@given(arrays(float, st.integers(1, 100), elements=st.floats(0, 1e4)), st.floats(1e-5, 1e6))
def test_kernel_sums_have_ten_digits(distances, beta):
    total, _ = kernels.kernel_sum(distances, distances.min(), beta)
    assert total == pytest.approx(np.exp(-beta * (distances - distances.min())).sum(), rel=1e-10)


@pytest.mark.parametrize(
    ("sigma", "widths", "message"),
    [
        ([0.5, 0], "shared", "between"),
        ([np.nan], "shared", "between"),
        ([[1, 1]], "class", "3 width"),
        ([], "shared", "1 width"),
        ([1], "each", "widths must be"),
    ],
)
def test_bad_widths_are_refused(sigma, widths, message):
    with pytest.raises(InputError, match=message):
        CrossValidatedError(*table("plain"))(sigma, widths)


def test_thousands_of_groups_stay_whole_in_folds_of_even_size_and_mix():
    groups = np.random.default_rng(0).integers(8000, size=12_000)
    y = groups % 3 == 0
    folds = split(y, 5, groups, 0)
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(12_000))
    for train, held_out in folds:
        assert not set(groups[train]) & set(groups[held_out])
        assert (len(held_out), y[held_out].mean()) == pytest.approx((2400, 1 / 3), rel=0.06)
