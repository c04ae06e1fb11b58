"""The controls, on tables whose rows are related in a known way or not at all."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.over_sampling import ADASYN, SMOTE, BorderlineSMOTE
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from triptych.pnn import load_dataset
from triptych.pnn.controls import BlockFolds, find_copies, find_order, find_oversampled, has_clumps
from triptych.pnn.controls.neighbours import nearest_rows
from triptych.pnn.simulated import Recordings

SEEDS = range(10)


def noise(seed, n_rows=300, n_columns=6):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, n_columns)), rng.integers(3, size=n_rows)


@pytest.mark.parametrize("count", [1, 5])
def test_the_nearest_rows_are_scikit_learns(count):
    stored, queries = noise(0)[0], noise(1, 50)[0]
    expected = pairwise_distances(queries, stored).argsort(axis=1)[:, :count]
    assert (nearest_rows(queries + 1e6, stored + 1e6, count) == expected).all()


@pytest.mark.parametrize("n_columns", [1, 2, 3, 30])
def test_no_control_finds_anything_in_noise(n_columns):
    for seed in SEEDS:
        X, y = noise(seed, n_columns=n_columns)
        assert find_copies(X, y).cause == "none"
        assert not find_order(X, y).is_alike
        assert not find_oversampled(X, y).any()
        assert not find_oversampled(X.round(1), y).any()
        assert not has_clumps(X, y)


@pytest.mark.parametrize("name", ["iris", "wine", "breast-cancer", "yeast3", "bearings"])
def test_the_books_tables_are_neither_ordered_nor_oversampled(name):
    data = load_dataset(name)
    assert not find_order(data.X, data.y).is_related
    assert not find_oversampled(data.X, data.y).any()


@pytest.mark.parametrize("overlap", [0.75, 0.9, 0.95])
def test_the_gap_is_about_as_long_as_the_windows_overlap(overlap):
    X, y = Recordings().windows(400, overlap, np.random.default_rng(0))
    order = find_order(X, y)
    assert order.is_related
    assert order.gap == pytest.approx(1 / (1 - overlap), rel=0.3)


def test_windows_are_found_when_the_classes_take_turns_or_a_column_is_the_time():
    X, y = Recordings().windows(100, 0.9, np.random.default_rng(0))
    by_turns = np.arange(400).reshape(4, 100).T.ravel()
    assert find_order(X[by_turns], y[by_turns]).is_related
    assert find_order(np.c_[np.arange(400) / 7, X], y).is_related


@pytest.mark.parametrize("decimals", [0, 1, 9])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_table_that_is_sorted_by_a_feature_is_not_related(decimals, sign):
    for seed in SEEDS:
        X, y = noise(seed)
        X[:, 2] = X[:, 2].round(decimals)
        X[:, 3:] = np.exp(X[:, 2:3] + 0.2 * X[:, 3:])  # which follow the sorted column closely
        rows = np.argsort(sign * X[:, 2], kind="stable")
        assert not find_order(X[rows], y[rows]).is_related


def test_a_table_that_is_sorted_by_every_feature_is_not_related():
    X = np.array(list(product(range(4), repeat=4)))
    assert not find_order(X, X.sum(axis=1) % 2).is_related


@given(st.lists(st.integers(0, 2), min_size=20, max_size=200), st.integers(0, 5))
def test_block_folds_hold_out_each_row_once_and_leave_their_gap(labels, gap):
    y = np.array(labels)
    times_held = np.zeros(len(y))
    for train, held_out in BlockFolds(gap=gap).split(None, y):
        times_held[held_out] += 1
        for label in set(y[held_out]):
            rows = np.flatnonzero(y == label)
            held, trained = (np.flatnonzero(np.isin(rows, part)) for part in (held_out, train))
            assert np.ptp(held) + 1 == len(held)
            assert abs(held[:, None] - trained).min() > min(gap, len(rows) // 10)
    assert (times_held == (np.bincount(y)[y] > 1)).all()


def test_block_folds_bring_scikit_learn_down_to_chance_on_windows_of_noise():
    X, y = Recordings().windows(300, 0.9, np.random.default_rng(0))
    folds = BlockFolds(gap=find_order(X, y).gap)
    accuracy = cross_val_score(KNeighborsClassifier(1), X / X.std(axis=0), y, cv=folds).mean()
    assert accuracy == pytest.approx(0.25, abs=0.08)


@pytest.mark.parametrize("sampler", [SMOTE, ADASYN, BorderlineSMOTE])
@pytest.mark.parametrize(("n_columns", "decimals"), [(2, 12), (4, 4), (8, 3), (40, 2)])
def test_nearly_all_oversampled_rows_are_found_and_few_real_ones(sampler, n_columns, decimals):
    X, _ = noise(0, n_columns=n_columns)
    X, y = sampler(random_state=0).fit_resample(X, np.arange(300) < 50)
    is_made = find_oversampled(X.round(decimals), y)
    assert is_made[300:].mean() > 0.9
    assert is_made[:300].sum() <= 10


def test_a_smooth_signal_and_a_surface_are_not_taken_for_oversampling():
    time = np.linspace(0, 20, 600)[:, None]
    assert not find_oversampled(np.sin(time * [1, 1.3, 2.1]), np.zeros(600)).any()
    X, y = noise(0, 900, 2)
    assert not find_oversampled(np.c_[X, X.sum(axis=1), X.prod(axis=1)], y).any()


def yes_or_no(seed, n_rows=400):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n_rows)
    return np.eye(3, 6, dtype=int)[y] ^ (rng.random((n_rows, 6)) < 0.15), y


def test_repeats_of_coarse_features_are_chance_unless_the_table_was_pasted():
    for seed in SEEDS:
        X, y = yes_or_no(seed)
        copies = find_copies(X, y)
        assert (copies.cause, len(set(copies.groups))) == ("chance", 400)
        pasted = find_copies(np.tile(X, (3, 1)), np.tile(y, 3))
        assert (pasted.cause, len(set(pasted.groups))) == ("copies", 400)


def test_copies_of_text_and_gaps_share_a_group():
    X, y = noise(0, 100)
    table = np.c_[X.round(1), np.where(X[:, 0] > 0, "yes", None)]
    copies = find_copies(np.vstack([table, table[:30]]), np.r_[y, y[:30]])
    assert copies.cause == "copies"
    assert copies.groups.tolist() == [*range(100), *range(30)]


def test_shuffled_windows_and_jittered_copies_are_noticed_as_clumps():
    rng = np.random.default_rng(0)
    X, y = Recordings().windows(150, 0.9, rng)
    rows = rng.permutation(600)
    assert not find_order(X[rows], y[rows]).is_alike
    assert has_clumps(X[rows], y[rows])
    X, y = noise(0, 100)
    assert has_clumps(rng.normal(np.tile(X, (4, 1)), 0.2), np.tile(y, 4))


@pytest.mark.parametrize("n_whole", [5, 7])
def test_oversampling_is_found_after_its_rows_were_cut_back_to_whole_numbers(n_whole):
    X, _ = noise(0, 500, 7)
    table = pd.DataFrame(X * [3, 30, 12, 10, 11, 15, 20]).round(1)
    table = table.astype(dict.fromkeys(range(n_whole), int))
    y = np.arange(500) < 160
    assert not find_oversampled(table, y).any()
    is_made = find_oversampled(*SMOTE(random_state=0).fit_resample(table, y))
    assert is_made[500:].mean() > 0.8
    assert is_made[:500].sum() <= 15


@pytest.mark.parametrize("n_factors", [2, 4])
def test_skewed_counts_that_follow_a_few_factors_are_not_taken_for_oversampling(n_factors):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        mixed = rng.normal(size=(400, n_factors)) @ rng.normal(size=(n_factors, 7))
        counts = np.exp(mixed / mixed.std(axis=0)) * rng.choice([3, 10, 40, 300], 7)
        assert not find_oversampled(counts.round(), rng.integers(2, size=400)).any()
