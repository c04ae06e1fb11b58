"""Encoding, tuning and marking on a reader's table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from triptych.pnn import PNNClassifier
from triptych.pnn.yours.analyse.choice import choose, training_error
from triptych.pnn.yours.analyse.contest import probabilities
from triptych.pnn.yours.analyse.scores import half_interval, held_out_scores
from triptych.pnn.yours.read import Design, hold_out, problem_of_frame
from triptych.tables import read_table


def noise(seed, n=80):
    rng = np.random.default_rng(seed)
    numbers = np.where(rng.random((n, 4)) < 0.1, np.nan, rng.normal(size=(n, 4)))
    table = pd.DataFrame(numbers, columns=list("abcd"))
    return table.assign(text=rng.choice(list("pqrstuvw"), n), label=np.arange(n) * 2 // n)


def test_the_network_and_its_folds_agree_with_a_scikit_learn_pipeline():
    table = noise(0)
    table.loc[5, "text"] = "seen once"
    problem = problem_of_frame(table)
    y = table["label"].to_numpy()
    steps = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), list("abcd")),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["text"]),
    )
    peer = make_pipeline(steps, PNNClassifier(0.7))
    error = training_error(problem, np.arange(len(y)))
    mistakes = []
    for fit, held in error.splits:
        expected = peer.fit(table.iloc[fit], y[fit]).predict_proba(table.iloc[held])
        found = probabilities(problem, fit, problem.X[held], error, 0.7)
        assert found == pytest.approx(expected, abs=1e-5)
        mistakes.append((expected.argmax(axis=1) != y[held]).mean())
    assert error([0.7])[0] == pytest.approx(np.mean(mistakes))


def test_spoiling_the_test_rows_changes_neither_the_error_curve_nor_the_network():
    problem = problem_of_frame(noise(1))
    train, test = hold_out(problem.y, problem.units, 0.3, 0)
    spoilt = replace(problem, X=problem.X.copy(), y=problem.y.copy())
    spoilt.X[test] = 1e4
    spoilt.y[test] = 0
    widths = np.geomspace(0.01, 10, 200)
    answers = []
    for p in problem, spoilt:
        choice = choose(p, train, Design(search=["grid"], widths="metric"), 0)
        answers.append([choice.error(widths), probabilities(p, train, problem.X, choice.error, 1)])
    assert all(map(np.array_equal, *answers))


def test_noise_scores_chance_despite_sorted_row_numbers_copied_rows_and_a_copied_label():
    accuracies = []
    for seed in range(30):
        table = noise(seed).assign(twin=lambda t: t["label"] + 5).iloc[np.arange(80).repeat(2)]
        problem = problem_of_frame(table.reset_index(drop=True).reset_index(names="n"))
        train, test = hold_out(problem.y, problem.units, 0.3, seed)
        choice = choose(problem, train, Design(search=["grid"]), seed)
        shares = probabilities(problem, train, problem.X[test], choice.error, choice.tuning.sigma)
        accuracies.append((shares.argmax(axis=1) == problem.y[test]).mean())
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.05)  # 2.7 standard errors


@pytest.fixture(scope="module")
def bearings(shared):
    """The problem of the recorded bearings, grouped by load, and each row's load."""
    table = read_table(shared / "data/bearings/cwru_features.csv")
    problem = problem_of_frame(table, group="load_hp")
    return problem, table["load_hp"].to_numpy()[problem.origin.rows]


@pytest.mark.parametrize("share", [0.05, 0.3, 0.5])
def test_no_load_is_on_both_sides_of_any_split_of_the_bearings(bearings, share):
    problem, load = bearings
    train, test = hold_out(problem.y, problem.units, share, 0)
    folds = [(train[fit], train[held]) for fit, held in training_error(problem, train).splits]
    assert "load_hp" not in problem.columns.features
    assert len(folds) >= 2
    assert not any(set(load[a]) & set(load[b]) for a, b in [(train, test), *folds])


@pytest.mark.parametrize("wrong", [0, 7, 40])
def test_scores_of_unrelated_rows_agree_with_scipy_and_scikit_learn(wrong):
    truth = np.arange(40) % 3
    said = truth + (np.arange(40) < wrong)
    found = held_out_scores(truth, said, np.arange(40))
    interval = binomtest(40 - wrong, 40).proportion_ci(method="wilson")
    assert (found["accuracy_low"], found["accuracy_high"]) == pytest.approx(interval)
    assert found["f1"] == pytest.approx(f1_score(truth, said, average="macro"))


@pytest.mark.parametrize("size", [1, 8])
def test_intervals_cover_the_truth_and_equal_methods_tie_even_if_rows_come_in_groups(size):
    rng = np.random.default_rng(0)
    units = np.arange(120) // size
    covered = []
    for _ in range(400):
        truth = rng.integers(2, size=120)
        right, rival = (rng.random(120) < rng.beta(1, 0.25, 120)[units] for _ in range(2))
        found = held_out_scores(truth, np.where(right, truth, 1 - truth), units)
        gains = right.astype(int) - rival
        inside = [found[f"{s}_low"] <= 0.8 <= found[f"{s}_high"] for s in ("accuracy", "f1")]
        covered.append([*inside, abs(gains.mean()) <= half_interval(gains, units)])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)


def test_a_bound_moves_out_unless_the_reader_set_it():
    rng = np.random.default_rng(5)
    y = np.arange(200) % 2
    table = pd.DataFrame(rng.normal(0.4 * y, 1, (4, 200)).T).assign(label=y)  # the best σ is over 2
    problem = problem_of_frame(table)
    design = Design(search=["grid"], widths="shared")
    free = choose(problem, np.arange(200), design, 0).tuning
    fixed = choose(problem, np.arange(200), replace(design, bounds=[0.01, 0.02]), 0).tuning
    assert free.bounds == (0.01, 20)
    assert 1.01 * free.bounds[0] < free.sigma < free.bounds[1] / 1.01
    assert fixed.bounds == (0.01, 0.02)
