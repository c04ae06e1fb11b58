"""Scalings and learnt metrics."""

import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import rankdata, zscore
from sklearn.impute import SimpleImputer

from triptych import InputError
from triptych.pnn import CrossValidatedError, TunedPNNClassifier
from triptych.pnn.metric import FLOOR, LeaveOneOut, learn_metric
from triptych.pnn.scaling import SCALINGS, Scaler

RNG = np.random.default_rng(0)
X = RNG.normal(size=(50, 3))
Y = RNG.integers(3, size=50)
GROUPS = RNG.integers(20, size=50)


def full(**options):
    return TunedPNNClassifier("grid", **{"scaling": "auto", "widths": "metric"} | options)


def plain_loss(matrix, groups):
    kernels = np.exp(-cdist(X @ matrix, X @ matrix, "sqeuclidean") / 2)
    kernels[groups[:, None] == groups] = 0
    p = (kernels * (Y[:, None] == Y)).sum(axis=1) / kernels.sum(axis=1)
    return -np.log(p + FLOOR).mean()


@pytest.mark.parametrize("groups", [np.arange(50), GROUPS])
def test_the_loss_and_its_gradient_are_those_of_the_formula(groups):
    matrix = np.eye(3) + 0.3 * np.cos(X[:3])
    loss = LeaveOneOut(Y, groups, np.random.default_rng(1))
    rows = X[loss.stored]
    value, half = loss(rows @ matrix, rows)
    numerical = approx_fprime(matrix.ravel(), lambda m: plain_loss(m.reshape(3, 3), groups), 1e-7)
    assert value == pytest.approx(plain_loss(matrix, groups), abs=1e-9)
    assert ((half.T @ rows + rows.T @ half) @ matrix).ravel() == pytest.approx(numerical, abs=1e-5)


def test_ranks_are_scipys():
    tied = X.round(1)
    np.testing.assert_allclose(Scaler("ranks").fit_transform(tied), zscore(rankdata(tied, axis=0)))


@pytest.mark.parametrize("scaling", SCALINGS)
def test_no_scaling_depends_on_a_columns_unit_or_minds_a_constant(scaling):
    table = np.c_[X, np.zeros(50)]
    scaled = Scaler(scaling).fit_transform(table)
    np.testing.assert_allclose(Scaler(scaling).fit_transform(table * [1e-9, 1, 1e9, 1]), scaled)
    assert not scaled[:, 3].any()


def test_auto_undoes_a_skew_that_z_scores_cannot():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 4
    skewed = np.exp(rng.normal(3 * rng.normal(size=(4, 5))[y], 1.2))
    plain, auto = (
        full(scaling=s, widths="shared").fit(skewed[:280], y[:280]) for s in (None, "auto")
    )
    assert plain.scaling_ == "z-scores"
    assert auto.scaling_ in {"arcsinh", "ranks"}
    assert auto.score(skewed[280:], y[280:]) > max(0.95, plain.score(skewed[280:], y[280:]))


def test_a_metric_finds_a_slanted_boundary_that_no_widths_can():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(700, 1)) + 0.2 * rng.normal(size=(700, 8))
    y = table[:, 0] > table[:, 1]
    shared, metric = (full(widths=w).fit(table[:300], y[:300]) for w in ("shared", "metric"))
    assert metric.score(table[300:], y[300:]) > max(0.93, shared.score(table[300:], y[300:]) + 0.05)


def test_pure_noise_scores_like_chance_in_the_folds_and_on_new_rows():
    errors = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        table = rng.normal(size=(300, 20))
        y = rng.permutation(300) % 2
        model = full().fit(table[:100], y[:100])
        errors.append([model.error_, 1 - model.score(table[100:], y[100:])])
    in_folds, on_new = np.mean(errors, axis=0)
    assert on_new == pytest.approx(0.5, abs=0.03)  # three standard errors
    assert in_folds > 0.42  # the search's choice of a width flatters it a little


def test_a_metric_does_not_learn_to_recognise_a_group():
    rng = np.random.default_rng(0)
    case = np.arange(60).repeat(4)
    y = case % 2
    signal = rng.normal(1.5 * y)
    fingerprint = rng.normal(size=(60, 2))[case]
    table = np.c_[signal, fingerprint]
    share = []
    for groups in None, case:
        metric = learn_metric(zscore(table), y, groups, scatter=0, mix=False)
        share.append(metric.matrix.diagonal()[metric.columns.argmin()] / metric.matrix.trace())
    assert share[0] < 1 / 3 < share[1]


def test_no_held_out_row_shapes_its_own_folds_metric():
    train = np.arange(35)
    test = np.arange(35, 50)
    spoilt = np.r_[X[train], 9 * X[test]], np.r_[Y[train], Y[test][::-1]]
    one, other = (
        CrossValidatedError.on_split(*data, train, test, scaling="auto", metric=True).members
        for data in ((X, Y), spoilt)
    )
    assert len(one) == 10
    assert all(
        np.array_equal(a.matrix, b.matrix) for (_, a), (_, b) in zip(one, other, strict=True)
    )


def test_the_prediction_is_the_mean_of_gaussian_kernels_on_stored_rows():
    model = full(priors="empirical").fit(X, Y)
    new = np.cos(X[:9])
    shares = []
    for scaler, metric, _ in model.members_:
        squared = cdist(metric(scaler.transform(new)), metric(scaler.transform(X)), "sqeuclidean")
        sums = (
            np.exp((squared.min(1, keepdims=True) - squared) / 2 / model.sigma_**2) @ np.eye(3)[Y]
        )
        shares.append(sums / sums.sum(axis=1, keepdims=True))
    np.testing.assert_allclose(model.predict_proba(new), np.mean(shares, axis=0), atol=1e-9)


def test_other_priors_give_the_error_of_a_fresh_objective():
    widths = np.geomspace(0.1, 5, 30)
    error = CrossValidatedError(X, Y, metric=True)
    before = error(widths)
    fresh = CrossValidatedError(X, Y, metric=True, priors="empirical")
    assert np.array_equal(error.with_priors("empirical")(widths), fresh(widths))
    assert np.array_equal(error(widths), before)


@pytest.mark.parametrize("search", ["grid", "gradient"])
def test_the_new_options_follow_a_transformer_and_a_resampler(search):
    table = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X + 4 * np.eye(3)[Y])
    steps = {"transformer": SimpleImputer(), "resampler": SMOTE(k_neighbors=2)}
    assert full(**steps).set_params(search=search).fit(table, Y, GROUPS).score(table, Y) > 0.9


@pytest.mark.parametrize("option", [{"scaling": "log"}, {"widths": "matrix"}])
def test_an_unknown_option_is_refused_with_the_choices(option):
    with pytest.raises(InputError, match=r"auto|metric"):
        full(**option).fit(X, Y)
