import subprocess
import sys
import tracemalloc
from decimal import Decimal, localcontext

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import log_softmax
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from triptych import InputError
from triptych.pnn import PNNClassifier, load_dataset

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def split(name):
    data = load_dataset(name)
    return train_test_split(scale(data.X), data.y, stratify=data.y, random_state=0)


def exact_log_proba(X, y, queries, sigma, priors="uniform"):
    """The textbook formula in 60-digit decimals, whose exponents do not underflow."""
    X = np.asarray(X, dtype=float)
    result = []
    columns = np.flatnonzero(np.ptp(X, axis=0))
    with localcontext(prec=60, Emin=-(10**17)):
        for query in np.asarray(queries, dtype=float):
            scores = []
            for label in np.unique(y):
                widths = np.full(len(query), sigma[label] if isinstance(sigma, dict) else sigma)
                members = X[np.asarray(y) == label]
                total = Decimal(0)
                for row in members:
                    kernel = Decimal(1)
                    for j in columns:
                        z = (Decimal(query[j]) - Decimal(row[j])) / Decimal(widths[j])
                        kernel *= (-z * z / 2).exp() / Decimal(widths[j])
                    total += kernel
                scores.append(total / len(members) if priors == "uniform" else total)
            result.append([(score / sum(scores)).ln() for score in scores])
    return np.array(result)


@st.composite
def problems(draw):
    """Small tables on a lattice, so that duplicate rows and constant columns are common."""
    n = draw(st.integers(2, 10))
    d = draw(st.integers(1, 3))
    values = st.integers(-8, 8).map(lambda k: k / 4)
    widths = st.floats(-3, 2).map(lambda e: 10**e)
    sigma = draw(
        widths
        | st.lists(widths, min_size=d, max_size=d)
        | st.fixed_dictionaries(dict.fromkeys("abc", widths))
    )
    X = draw(arrays(float, (n, d), elements=values, fill=st.nothing()))
    y = np.array(draw(st.lists(st.sampled_from("abc"), min_size=n, max_size=n)))
    queries = draw(arrays(float, (3, d), elements=values))
    return X, y, queries, sigma, draw(st.sampled_from(["uniform", "empirical"]))


@parametrize_with_checks([PNNClassifier(), PNNClassifier(priors="empirical")])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("priors", "weight"), [("uniform", 1), ("empirical", 2), ({"a": 3, "b": 12}, 0.25)]
)
def test_hand_worked_case(priors, weight):
    # From x = 1, class a has samples 1 and 2 away, and class b has one 1 away.
    a = weight * (0.60653066 + 0.13533528) / 2
    b = 0.60653066
    network = PNNClassifier(1, priors=priors).fit([[0], [2], [3]], ["a", "b", "a"])
    assert_allclose(network.predict_proba([[1]]), [[a / (a + b), b / (a + b)]])


@pytest.mark.parametrize("sigma", [0.8, {"cultivar 3": 0.7, "cultivar 1": 1.0, "cultivar 2": 1.5}])
def test_probabilities_are_bayes_rule_on_kernel_density(sigma):
    X, queries, y, _ = split("wine")
    densities = [
        KernelDensity(bandwidth=sigma[label] if isinstance(sigma, dict) else sigma, leaf_size=999)
        .fit(X[y == label])
        .score_samples(queries)
        for label in np.unique(y)
    ]
    ours = PNNClassifier(sigma).fit(X, y).predict_log_proba(queries)
    assert_allclose(ours, log_softmax(np.transpose(densities), axis=1), atol=1e-9)


@pytest.mark.parametrize("name", ["breast-cancer", "iris", "wine"])
def test_narrow_limit_is_the_nearest_neighbour(name):
    X, queries, y, _ = split(name)
    expected = KNeighborsClassifier(1).fit(X, y).predict(queries)
    assert_array_equal(PNNClassifier(1e-3).fit(X, y).predict(queries), expected)


@pytest.mark.parametrize("sigma", [1e4, 1e12, 1e50])
def test_wide_limit_is_the_least_mean_squared_distance(sigma):
    X, queries, y, _ = split("wine")
    labels = np.unique(y)
    spread = [((queries[:, None] - X[y == c]) ** 2).sum(axis=2).mean(axis=1) for c in labels]
    ours = PNNClassifier(sigma).fit(X, y).predict(queries)
    assert_array_equal(ours, labels[np.argmin(spread, axis=0)])


@pytest.mark.parametrize("sigma", [1e3, 1e4, 3e4, 1e5, 1e6])
def test_no_digit_is_lost_where_wide_kernels_give_way_to_their_series(sigma):
    X, queries, y, _ = split("iris")
    ours = PNNClassifier(sigma).fit(X, y).predict_log_proba(queries[:3])
    assert_allclose(ours, exact_log_proba(X, y, queries[:3], sigma).astype(float), rtol=2e-15)


@pytest.mark.parametrize("sigma", [1e-3, 0.03, 1.0, 100.0])
def test_labels_on_real_data_match_exact_arithmetic(sigma):
    X, queries, y, _ = split("iris")
    expected = np.unique(y)[exact_log_proba(X, y, queries, sigma).argmax(axis=1)]
    assert_array_equal(PNNClassifier(sigma).fit(X, y).predict(queries), expected)


@given(problems(), st.sampled_from([0, 1e9]))
def test_log_probabilities_match_exact_arithmetic(problem, offset):
    X, y, queries, sigma, priors = problem
    X = X / 7 + offset
    queries = queries / 7 + offset
    ours = PNNClassifier(sigma, priors=priors).fit(X, y).predict_log_proba(queries)
    expected = exact_log_proba(X, y, queries, sigma, priors).astype(float)
    assert_allclose(ours, expected, rtol=1e-11, atol=1e-9)


@given(problems())
def test_adding_samples_one_by_one_equals_fitting_them_at_once(problem):
    X, y, queries, sigma, priors = problem
    grown = PNNClassifier(sigma, priors=priors)
    for row, label in zip(X, y, strict=True):
        grown.partial_fit([row], [label])
    whole = PNNClassifier(sigma, priors=priors).fit(X, y)
    assert_array_equal(grown.classes_, whole.classes_)
    assert_array_equal(grown.predict_log_proba(queries), whole.predict_log_proba(queries))


@given(problems())
def test_a_constant_column_changes_nothing_even_where_a_query_departs_from_it(problem):
    X, y, queries, sigma, priors = problem
    wider = [*sigma, 1.0] if isinstance(sigma, list) else sigma
    padded = PNNClassifier(wider, priors=priors).fit(np.c_[X, np.full(len(X), 1e9)], y)
    expected = PNNClassifier(sigma, priors=priors).fit(X, y).predict_proba(queries)
    assert_allclose(padded.predict_proba(np.c_[queries, np.zeros(3)]), expected, atol=1e-8)


@given(problems())
def test_repeating_a_class_does_not_move_its_mean(problem):
    X, y, queries, sigma, _ = problem
    network = PNNClassifier(sigma).fit(X, y)
    before = network.predict_proba(queries)
    network.partial_fit(X[y == y[0]], y[y == y[0]])
    assert_allclose(network.predict_proba(queries), before, atol=1e-12)


@pytest.mark.parametrize("sigma", [0.01, 1e-50])
def test_a_distant_point_does_not_underflow(sigma):
    network = PNNClassifier(sigma).fit([[0], [1]], [0, 1])
    assert network.predict([[2.0]]) == [1]
    assert_allclose(network.predict_log_proba([[2.0]]), [[-1.5 / sigma**2, 0]])


def test_a_list_is_per_feature_and_a_dict_per_class_when_they_are_equally_many():
    X = [[0, 0], [1, 1]]
    y = [0, 1]
    query = [[0.9, 0.0]]
    assert PNNClassifier([0.1, 10]).fit(X, y).predict(query) == [1]
    assert PNNClassifier([10, 0.1]).fit(X, y).predict(query) == [0]
    assert PNNClassifier({0: 10, 1: 1}).fit(X, y).predict(query) == [1]


def test_a_class_of_one_is_found_by_default_and_outvoted_under_empirical_priors():
    X = np.r_[np.random.default_rng(0).normal(size=(5000, 2)), [[3, 3]]]
    y = ["common"] * 5000 + ["rare"]
    assert PNNClassifier(1).fit(X, y).predict([[3, 3], [0, 0]]).tolist() == ["rare", "common"]
    assert PNNClassifier(1, priors="empirical").fit(X, y).predict([[3, 3]]) == ["common"]


def test_a_tie_goes_to_the_first_class():
    assert PNNClassifier().fit([[0], [0], [1], [1]], list("baba")).predict([[0.3]]) == ["a"]


@pytest.mark.parametrize("labels", [["007", "7"], ["良性", "恶性"], [True, False], [-5, 10**12]])
@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical])
def test_labels_come_back_as_given(labels, container):
    network = PNNClassifier(dict.fromkeys(labels, 0.5)).fit([[0], [1]], container(labels))
    assert network.predict([[0], [1]]).tolist() == labels


def test_a_class_yet_to_come_has_probability_zero():
    network = PNNClassifier().partial_fit([[0]], ["b"], classes=["a", "b", "longer"])
    assert_array_equal(network.predict_proba([[5]]), [[0, 1, 0]])
    assert network.partial_fit([[5]], ["longer"]).predict([[5]]) == ["longer"]


def test_it_is_tuned_in_a_pipeline():
    data = load_dataset("wine")
    pipeline = make_pipeline(StandardScaler(), PNNClassifier())
    search = GridSearchCV(pipeline, {"pnnclassifier__sigma": [1.0, 100.0]}).fit(data.X, data.y)
    assert search.best_params_ == {"pnnclassifier__sigma": 1.0}
    assert search.best_score_ > 0.9


def test_memory_is_bounded_and_chunks_do_not_change_the_answer():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 2))
    y = rng.integers(3, size=5000)
    network = PNNClassifier().fit(X, y)
    tracemalloc.start()
    together = network.predict_proba(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # all the distances would take 200 MB
    assert_allclose(together[::97], network.predict_proba(X[::97]), rtol=1e-13)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"sigma": bad}, "positive") for bad in (0, -1, np.nan, np.inf, "1", None, [1, 0])),
        ({"sigma": [1, 1, 1]}, "one width per feature"),
        ({"sigma": pd.Series({"a": 1, "b": 2})}, "or a dict"),
        ({"sigma": {"a": 1}}, r"lacks \['b'\]"),
        ({"sigma": {"a": [1, 2], "b": [1, 2]}}, "one number per class"),
        ({"priors": "balanced"}, "uniform"),
        ({"priors": [0.5, 0.5]}, "dict"),
        ({"priors": {"a": 1, "b": -1}}, "positive"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        PNNClassifier(**options).fit([[0, 0], [1, 1]], ["a", "b"])


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[np.nan]], ["a"], "NaN"),
        ([["tall"]], ["a"], "tall"),
        ([[0, 0]], ["a"], "features"),
        ([[0]], [1], "string and number"),
        ([[0], [1]], ["a", None], "no gaps"),
        ([[0], [1]], ["a", np.nan], "no gaps"),
        ([[0], [1]], pd.Series(["a", None]), "no gaps"),
        ([[0], [1]], pd.Series(["a", None], dtype="string"), "no gaps"),
        ([[0]], ["c"], "lacks"),
    ],
)
def test_a_refused_batch_loses_nothing(X, y, message):
    network = PNNClassifier({"a": 1, "b": 2}).fit([[0], [1]], ["a", "b"])
    before = network.predict_proba([[0.3]])
    with pytest.raises(InputError, match=message):
        network.partial_fit(X, y)
    assert_array_equal(network.predict_proba([[0.3]]), before)


def test_distances_that_overflow_are_refused():
    with pytest.raises(InputError, match="Rescale"):
        PNNClassifier().fit([[0], [1]], [0, 1]).predict([[1e200]])


def test_importing_the_study_is_lazy_and_its_classifiers_never_import_matplotlib():
    code = """
import sys
import triptych.pnn
assert not {"sklearn", "numba"} & set(sys.modules)
from triptych.pnn import *
assert "matplotlib" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_matlabs_newpnn_is_a_width_of_0_8493_spreads_with_empirical_priors():
    rng = np.random.default_rng(0)
    spread = 0.7
    X = rng.normal(size=(60, 3))
    y = rng.choice(3, 60, p=[0.6, 0.3, 0.1])
    new = rng.normal(size=(200, 3))
    # Its first layer is radbas(distance × bias), and its second adds those up class by class.
    bias = np.sqrt(-np.log(0.5)) / spread
    sums = np.exp(-((np.linalg.norm(new[:, None] - X, axis=2) * bias) ** 2)) @ np.eye(3)[y]
    ours = PNNClassifier(0.8493 * spread, priors="empirical").fit(X, y).predict_proba(new)
    np.testing.assert_allclose(ours, sums / sums.sum(axis=1, keepdims=True), atol=1e-4)
