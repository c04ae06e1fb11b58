import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import triptych
from triptych import InputError
from triptych.pnn import (
    SEARCHES,
    CrossValidatedError,
    PNNClassifier,
    TunedPNNClassifier,
    load_dataset,
    tune,
)
from triptych.pnn.optimisers import OPTIMISERS
from triptych.pnn.searches import tune_each

WINE = load_dataset("wine")
WIDTHS = ["shared", "class", "feature"]
SMALL = {"population": 6, "iterations": 4}


def blobs(n=120, noise_columns=0):
    rng = np.random.default_rng(0)
    y = np.arange(n) % 2
    X = rng.normal(size=(n, 2 + noise_columns))
    X[:, :2] += 2.5 * y[:, None]
    return X, y


@parametrize_with_checks(
    [
        TunedPNNClassifier(),
        TunedPNNClassifier(widths="class", **SMALL),
        TunedPNNClassifier("gradient", widths="feature"),
        TunedPNNClassifier(scaling="auto", **SMALL),
        TunedPNNClassifier(scaling="auto", widths="metric", **SMALL),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("widths", WIDTHS)
@pytest.mark.parametrize("search", SEARCHES)
def test_the_reported_error_and_probabilities_are_those_of_the_reported_width(search, widths):
    model = TunedPNNClassifier(search, widths=widths, **SMALL).fit(WINE.X, WINE.y)
    plain = make_pipeline(StandardScaler(), PNNClassifier(model.sigma_))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    expected = 1 - cross_val_score(plain, WINE.X, WINE.y, cv=folds).mean()
    assert model.error_ == model.history_[-1] == pytest.approx(expected)
    assert model.error_ < 0.06
    new = 1.05 * WINE.X[::5]
    expected = plain.fit(WINE.X, WINE.y).predict_proba(new)
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-12)


def test_the_default_search_finds_the_floor_of_the_curve():
    error = CrossValidatedError(WINE.X, WINE.y)
    found = tune(error)
    assert found.error <= error(np.geomspace(*found.bounds, 200)).min()


class Valley:
    """An objective whose best width is known, and which counts the candidates it is shown."""

    def __init__(self, best):
        self.best = best
        self.seen = 0

    def __call__(self, sigma, widths="shared"):
        self.seen += len(sigma)
        return abs(np.log(np.reshape(sigma, (len(sigma), -1)) / self.best)).mean(axis=1)

    def size(self, widths):
        return 1 if widths == "shared" else 3

    def as_sigma(self, candidate, widths):
        return candidate.item() if widths == "shared" else candidate


@pytest.mark.parametrize(
    ("best", "bounds"), [(0.45, (0.1, 1)), (7, (1, 20)), (0.004, (0.001, 0.1))]
)
def test_the_prescan_narrows_around_an_inner_best_and_widens_a_bound(best, bounds):
    found = tune(Valley(best))
    assert found.bounds == pytest.approx(bounds)
    assert found.sigma == pytest.approx(best, rel=0.01)


@pytest.mark.parametrize("search", [s for s in SEARCHES if s != "gradient"])
def test_without_the_prescan_bounds_are_kept(search):
    found = tune(Valley(7), search, prescan=False, bounds=(0.3, 3))
    assert 0.3 <= found.positions.min() <= found.positions.max() <= 3


@pytest.mark.parametrize("search", [s for s in SEARCHES if s != "gradient"])
def test_a_bound_moves_out_again_while_a_search_ends_on_it(search):
    valley = Valley(60)
    found = tune(valley, search)
    assert found.sigma == pytest.approx(60, rel=0.1)
    assert (found.bounds[1], found.evaluations) == (100, valley.seen)


@pytest.mark.parametrize(
    ("best", "widen", "bounds"),
    [
        (60, True, (0.1, 100)),
        (1e-5, True, (0.001, 2)),
        (0.45, True, (0.1, 2)),
        (60, False, (0.1, 2)),
    ],
)
def test_searches_that_are_compared_widen_their_bounds_together(best, widen, bounds):
    runs = tune_each(Valley(best), ["grid", "pso"], (0.1, 2), widen=widen, **SMALL)
    assert runs["grid"].bounds == runs["pso"].bounds == pytest.approx(bounds)


@pytest.mark.parametrize("widths", WIDTHS)
def test_the_gradient_search_ends_no_worse_than_it_began(widths):
    rng = np.random.default_rng(0)
    y = np.arange(300) % 4
    skewed = np.exp(rng.normal(2 * rng.normal(size=(4, 5))[y], 1.2))  # a few rows rule the loss
    error = CrossValidatedError(skewed, y)
    found = tune(error, "gradient", widths=widths)
    assert found.error <= error([0.01, 0.1, 0.5, 1, 2]).min() + 1e-12


def test_a_function_of_ours_given_as_the_search_is_that_search():
    named, given = (TunedPNNClassifier(s).fit(WINE.X, WINE.y) for s in ("pso", OPTIMISERS["pso"]))
    assert (given.sigma_, given.n_evaluations_) == (named.sigma_, named.n_evaluations_)


def test_an_optimiser_that_tries_single_points_and_returns_nothing_is_recorded():
    def sweep(objective, lower, upper, *, population, **_):
        for x in np.linspace(lower, upper, 3 * population + 1):
            assert isinstance(objective(x), float)

    found = tune(Valley(0.45), sweep, prescan=False, bounds=(0.1, 1))
    assert found.sigma == pytest.approx(0.45, rel=0.02)
    assert (found.evaluations, len(found.history), found.history[-1]) == (91, 4, found.error)
    with pytest.raises(InputError, match="never called"):
        tune(Valley(1), lambda *_, **__: None)


def test_class_widths_stay_near_the_shared_optimum_unless_freed():
    near = tune(Valley(0.45), widths="class", prescan=False)
    free = tune(Valley(0.45), widths="class", prescan=False, around_shared=False)
    assert near.bounds == pytest.approx((0.225, 0.9), rel=0.01)
    assert free.bounds == (0.01, 2)


@pytest.mark.parametrize("widths", WIDTHS)
def test_every_evaluation_is_counted(widths):
    valley = Valley(0.45)
    assert tune(valley, widths=widths).evaluations == valley.seen


def test_patience_stops_early_and_none_does_not():
    assert len(TunedPNNClassifier(patience=3).fit(*blobs()).history_) < 20
    assert TunedPNNClassifier(patience=None).fit(*blobs()).n_evaluations_ == 5 + 30 * 101


def test_the_gradient_widens_the_columns_that_are_noise():
    sigma = TunedPNNClassifier("gradient", widths="feature").fit(*blobs(300, 6)).sigma_
    assert np.median(sigma[2:]) > 3 * sigma[:2].max()


class Spy(TransformerMixin, BaseEstimator):
    """Passes rows through, and notes the row numbers (column 0) that it is fitted on."""

    fitted_on: ClassVar[list] = []

    def fit(self, X, y=None):
        self.fitted_on.append(set(X[:, 0].astype(int)))
        return self

    def transform(self, X):
        return X

    def fit_resample(self, X, y):
        self.fit(X)
        return X, y


@pytest.mark.parametrize("search", ["sma-repaired", "gradient"])
def test_no_held_out_row_reaches_the_transformer_or_the_resampler(search):
    X, y = blobs()
    X[:, 0] = np.arange(len(y))
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    trained = [set(train) for train, _ in folds]
    everything = [set(range(len(y)))]
    Spy.fitted_on.clear()
    TunedPNNClassifier(search, transformer=Spy(), resampler=Spy()).fit(X, y)
    assert Spy.fitted_on == 2 * trained + 2 * everything  # each step's folds, then the final fit


def test_a_wild_held_out_row_does_not_move_the_z_scores():
    X, y = blobs()
    wild = np.vstack([X, [1e6, 0]])
    sigmas = [0.1, 0.5, 2]
    before = CrossValidatedError.on_split(X, y, range(60), range(60, 120))
    after = CrossValidatedError.on_split(wild, np.r_[y, 0], range(60), range(60, 121))
    assert np.array_equal(before.predict(sigmas)[0], after.predict(sigmas)[0][:, :60])


def test_smote_finds_nothing_in_pure_noise():
    X = np.random.default_rng(0).normal(size=(600, 8))
    y = np.arange(600) < 60
    assert TunedPNNClassifier(scoring="f1_macro", resampler=SMOTE()).fit(X, y).error_ > 0.42


@pytest.mark.parametrize("search", ["sma-repaired", "gradient"])
def test_groups_stop_near_copies_from_vouching_for_one_another(search):
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 4
    X = rng.normal(rng.normal(size=(100, 3))[groups], 1e-6)
    y = rng.integers(2, size=100)[groups]
    assert TunedPNNClassifier(search).fit(X, y).error_ < 0.05
    assert TunedPNNClassifier(search).fit(X, y, groups).error_ > 0.3
    assert CrossValidatedError(X, y, groups=groups).log_loss(0.05)[0] > 1


def test_folds_are_cut_to_the_number_of_groups():
    groups = np.array(["north", "south", "west"])[np.arange(120) % 3]
    splits = CrossValidatedError(*blobs(), groups=groups).splits
    assert sorted(tuple(set(groups[test])) for _, test in splits) == [(g,) for g in groups[:3]]


def text_table():
    X, y = blobs()
    table = pd.DataFrame({"size": X[:, 0], "colour": np.where(y, "red", "blue")})
    table.loc[::7, "size"] = np.nan
    table.loc[3, "colour"] = "only once"
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["size"]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
        sparse_threshold=1,
    )
    return table, y, encoder


def test_a_transformer_can_fill_gaps_and_encode_text():
    table, y, encoder = text_table()
    model = TunedPNNClassifier(transformer=encoder).fit(table, y)
    assert model.error_ < 0.02
    assert model.predict(pd.DataFrame({"size": [np.nan], "colour": ["red"]})).tolist() == [1]


def test_feature_widths_are_refused_when_folds_differ_in_their_columns():
    table, y, encoder = text_table()
    with pytest.raises(InputError, match="same columns in every fold"):
        TunedPNNClassifier(widths="feature", transformer=encoder).fit(table, y)


@pytest.mark.parametrize("search", ["sma-repaired", "gradient"])
@pytest.mark.parametrize("widths", WIDTHS)
@pytest.mark.filterwarnings("error")
def test_a_class_of_one_row_is_kept_and_can_be_predicted(search, widths):
    X, y = blobs()
    X = np.vstack([X, [-9, 9]])
    y = [*np.array(["b", "c"])[y], "a lone one"]
    model = TunedPNNClassifier(search, widths=widths, **SMALL).fit(X, y)
    assert model.predict([[-9, 9], [-1, -1], [4, 4]]).tolist() == ["a lone one", "b", "c"]


@pytest.mark.parametrize(
    "disguise",
    [
        lambda X: 1e9 + X * 2.0**-16,
        lambda X: X * 1e200,
        lambda X: X * 1e-200,
        lambda X: np.c_[X, np.full(len(X), 0.1)],
    ],
    ids=["near 1e9", "huge", "tiny", "constant column"],
)
def test_units_offsets_and_constant_columns_change_nothing(disguise):
    X, y = blobs()
    X = (64 * X).round() / 64  # so that no digit is lost beside 1e9
    plain, other = (TunedPNNClassifier().fit(rows, y) for rows in (X, disguise(X)))
    assert other.sigma_ == plain.sigma_
    np.testing.assert_allclose(other.predict_proba(disguise(X)), plain.predict_proba(X), atol=1e-9)


def test_a_pickled_model_predicts_the_same():
    model = TunedPNNClassifier().fit(WINE.X, WINE.y)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(copy.predict_proba(WINE.X), model.predict_proba(WINE.X))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"search": "whale"}, "search must be one of"),
        ({"widths": "row"}, "widths must be one of"),
        ({"scoring": "auc"}, "scoring must be one of"),
        ({"priors": {0: 1}}, "lacks"),
        ({"bounds": (2, 1)}, "bounds"),
        ({"bounds": (0, 1)}, "bounds"),
        ({"bounds": 2}, "bounds"),
        ({"population": 1}, "population"),
        ({"search": "gradient", "iterations": 2.5}, "iterations"),
        ({"patience": 0}, "patience"),
        ({"tolerance": -1}, "tolerance"),
        ({"cv": 1}, "cv of 2 or more"),
        ({"cv": []}, "no split"),
        ({"cv": [([0, 1], [999])]}, "row numbers"),
        ({"resampler": SMOTE(sampling_strategy={0: 99}, k_neighbors=500)}, "n_neighbors"),
        ({"transformer": FunctionTransformer(lambda X: X * np.nan)}, "NaN"),
        ({"transformer": FunctionTransformer(lambda X: X * 1e60)}, "Rescale"),
    ],
)
def test_bad_options_are_refused_by_name_and_lose_nothing(options, message):
    model = TunedPNNClassifier().fit(WINE.X, WINE.y)
    with pytest.raises(InputError, match=message):
        model.set_params(**options).fit(*blobs())
    assert model.score(WINE.X, WINE.y) > 0.95


@pytest.mark.parametrize(
    ("X", "y", "groups", "message"),
    [
        ([[0], [1], [2]], ["a", "b", "c"], None, "more than 1 sample"),
        ([[0], [1], [2], [3]], ["a", "b", "a", np.nan], None, "no gaps"),
        ([[0], [1], [2], [3]], [0.1, 0.2, 0.3, 0.4], None, "continuous"),
        ([[0], [1], [2], [np.nan]], [0, 0, 1, 1], None, "NaN"),
        ([[0], [1], [2], [3]], [0, 0, 1, 1], [7, 7, 7, 7], "groups"),
        ([[0], [1], [2], [3]], [0, 0, 1, 1], [7, 8], "inconsistent"),
        ([[0], [1], [2], [3]], [0, 0, 1, 1], ["x", "y", "x", None], "Groups"),
    ],
)
def test_bad_tables_are_refused_by_name(X, y, groups, message):
    with pytest.raises(InputError, match=message):
        TunedPNNClassifier().fit(X, y, groups)


def python(code, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("search", "widths"), [*(("sma-repaired", w) for w in WIDTHS), ("gradient", "feature")]
)
def test_a_seed_gives_the_same_bits_on_one_thread_or_two(monkeypatch, search, widths):
    X, y = blobs(1500, 2)
    results = []
    for threads in 1, 2:
        monkeypatch.setattr("triptych.pnn.threads.THREADS", threads)
        model = TunedPNNClassifier(search, widths=widths, **SMALL).fit(X, y)
        results.append(pickle.dumps((model.sigma_, model.history_, model.predict_proba(X))))
    assert results[0] == results[1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_second_process_compiles_nothing_and_can_fork_after_using_threads():
    TunedPNNClassifier().fit(*blobs())
    code = """
import multiprocessing
import numpy as np
from triptych import pnn
X, y = np.random.default_rng(0).normal(size=(600, 2)), np.arange(600) % 2
def sigma(_):
    return pnn.TunedPNNClassifier().fit(X, y).sigma_
here = sigma(0)
stats = pnn.kernels.label_steps.stats
assert stats.cache_hits and not stats.cache_misses
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map_async(sigma, [0]).get(60) == [here]
"""
    python(code, NUMBA_NUM_THREADS="2")


@pytest.mark.skipif(sys.platform == "win32", reason="there numba's cache ignores HOME")
def test_an_install_with_nowhere_to_write_works(tmp_path):
    """A file stands where each cache folder would go, which stops even the superuser."""
    package = tmp_path / "triptych"
    blocked = tmp_path / "file"
    ignore = shutil.ignore_patterns("__pycache__", "_book")
    shutil.copytree(Path(triptych.__file__).parent, package, ignore=ignore)
    blocked.touch()
    for marker in list(package.rglob("__init__.py")):
        marker.with_name("__pycache__").touch()
    before = set(tmp_path.rglob("*"))
    code = """
from triptych import pnn
model = pnn.TunedPNNClassifier(cv=2).fit([[0], [1], [8], [9]], list("aabb"))
print(pnn.__file__, model.error_, pnn.kernels.label_steps.stats.cache_path)
"""
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    output = python(code, PYTHONPATH=str(tmp_path), NUMBA_OPT="0", **homes)
    assert output.strip() == f"{package / 'pnn' / '__init__.py'} 0.0 None"
    assert set(tmp_path.rglob("*")) == before


def test_copies_stay_in_one_fold_unless_they_are_chance_or_the_groups_part_them():
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(80, 4)), (4, 1))
    y = np.tile(rng.integers(2, size=80), 4)
    assert TunedPNNClassifier().fit(X, y).error_ > 0.3
    assert TunedPNNClassifier().fit(X, y, groups=range(320)).error_ < 0.05

    y = rng.integers(4, size=400)
    relays = np.eye(4)[y] != (rng.random((400, 4)) < 0.03)
    assert TunedPNNClassifier().fit(relays, y).error_ < 0.12


@pytest.mark.parametrize("widths", ["shared", "metric"])
def test_a_flat_error_gives_the_same_width_whatever_the_seed_and_the_search(widths):
    y = np.arange(90) % 3
    X = np.random.default_rng(0).normal(10 * np.eye(3)[y])
    models = [
        TunedPNNClassifier(search, widths=widths, random_state=seed).fit(X, y)
        for seed, search in enumerate(["sma", "sma-repaired", "pso"])
    ]
    natural = 1 if widths == "metric" else (4 / 5 / 90) ** (1 / 7)
    assert [model.sigma_ for model in models] == pytest.approx([natural] * 3)
    assert all(model.equally_good_[0] < 0.02 and model.equally_good_[1] > 1.5 for model in models)


@pytest.mark.parametrize("scaling", [None, "ranks"])
def test_a_class_that_was_never_seen_is_unfamiliar_and_few_other_rows_are(scaling):
    rng = np.random.default_rng(0)
    y = np.arange(3000) % 2
    X = rng.normal(2 * y[:, None], size=(3000, 4))
    model = TunedPNNClassifier("grid", scaling=scaling).fit(X[:600], y[:600])
    assert 0.01 < model.unfamiliar(X[600:]).mean() < 0.07
    assert model.unfamiliar(X[y == 1] + 6).mean() > 0.95


def test_a_row_of_gaps_is_unfamiliar_though_an_imputer_makes_it_typical():
    from sklearn.impute import SimpleImputer

    X = np.random.default_rng(0).normal(size=(100, 2))
    model = TunedPNNClassifier("grid", transformer=SimpleImputer()).fit(X, X[:, 0] > 0)
    assert model.unfamiliar([[np.nan, np.nan], [0, np.nan]]).tolist() == [True, False]


def test_storing_other_rows_keeps_the_width_and_changes_what_is_familiar():
    rng = np.random.default_rng(0)
    y = np.arange(150) // 50
    X = rng.normal(8 * y[:, None], size=(150, 2))
    model = TunedPNNClassifier("grid", widths="metric").fit(X[:100], y[:100])
    sigma = model.sigma_
    assert model.unfamiliar(X[100:]).all()
    model.store(X, y)
    assert (model.sigma_, model.score(X, y), model.unfamiliar(X).any()) == (sigma, 1, False)
