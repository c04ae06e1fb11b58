"""The whole metric against a slow, obvious implementation, hand-worked cases and invariances."""

import subprocess
import sys
from fractions import Fraction
from itertools import groupby, pairwise, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from triptych.peaks import Accuracy, blind_score, floor_score, peak_rmse, score, true_peaks

X = np.arange(21.0)


def spikes(heights):
    return np.array([heights.get(i, 0.0) for i in range(len(X))])


def slow_peaks(y):
    """Yield each peak's first index, last index, height and prominence."""
    runs = [(value, list(run)) for value, run in groupby(range(len(y)), key=lambda i: y[i])]
    for k in range(1, len(runs) - 1):
        height, run = runs[k]
        if runs[k - 1][0] < height > runs[k + 1][0]:
            lows = []
            for side in (runs[:k][::-1], runs[k + 1 :]):
                stop = next((i for i, (v, _) in enumerate(side) if v > height), len(side))
                lows.append(min(v for v, _ in side[:stop]))
            yield run[0], run[-1], height, height - max(lows)


def slow_fill(guesses, budget, last, fill):
    missing = budget - len(guesses)
    if fill == "gaps":
        gaps = list(pairwise(sorted([0, *guesses, last])))
        held = [0] * len(gaps)
        for _ in range(missing):
            room = [Fraction(b - a) / (2 * k + 3) for (a, b), k in zip(gaps, held, strict=True)]
            held[room.index(max(room))] += 1
    else:
        gaps = [(0, last)]
        held = [missing if fill == "even" else 0]
    cuts = zip(gaps, held, strict=True)
    return [a + (b - a) * (j + 1) / (k + 1) for (a, b), k in cuts for j in range(k)]


def slow_errors(truth, prediction, least, margin, pad, rank, fill):
    """Return budgets and inner errors for rows of truth and prediction on nodes 0, 1, 2, …"""
    last = prediction.shape[1] - 1
    shift = (last + 1 - truth.shape[1]) / 2
    width = margin * (last + 1)
    ends = [truth.mean()] if pad else []
    found = [
        [
            ((left + right) // 2 - pad + shift, prominence)
            for left, right, _, prominence in slow_peaks([*ends, *row, *ends])
            if prominence >= least / 2
        ]
        for row in truth
    ]
    budgets = []
    errors = []
    for s, peaks in enumerate(found):
        beside = [x for t in (s - 1, s + 1) if 0 <= t < len(found) for x, _ in found[t]]
        budget = len(peaks) + sum(
            all(abs(x - end) > width for x, _ in peaks)
            and any(abs(x - end) <= width / 2 for x in beside)
            for end in (0, last)
        )
        offers = [
            (height if rank == "height" else prominence, (left + right) / 2)
            for left, right, height, prominence in slow_peaks(prediction[s])
        ]
        guesses = [x for _, x in sorted(offers, reverse=True)[:budget]]
        guesses += [0, last, *slow_fill(guesses, budget, last, fill)]
        inner = [x for x, prominence in peaks if prominence >= least and width < x < last - width]
        budgets.append(budget)
        errors += [min(abs(x - guess) for guess in guesses) for x in inner]
    return budgets, errors


@settings(max_examples=200)
@given(
    seed=st.integers(0, 10**6),
    midpoints=st.booleans(),
    least=st.sampled_from([1, 3, 4]),
    margin=st.sampled_from([0, 1 / 16, 3 / 32, 1 / 8, 1 / 4]),
    pad=st.booleans(),
    rank=st.sampled_from(["prominence", "height"]),
    fill=st.sampled_from(["gaps", "even", "ends", "none"]),
)
def test_errors_match_a_slow_implementation(seed, midpoints, least, margin, pad, rank, fill):
    # Small integers make plateaus, ties and peaks exactly on a threshold common.
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 6, (5, 16 - midpoints))
    prediction = rng.integers(0, 4, (5, 16)) * (rng.random((5, 16)) < rng.random((5, 1)))
    budgets, errors = slow_errors(truth, prediction, least, margin, pad, rank, fill)
    assume(errors)
    options = {"prominence": least, "margin": margin, "pad_slices": pad, "rank": rank, "fill": fill}
    result = peak_rmse((None, truth), prediction, (range(5), range(16)), smooth=False, **options)
    assert result.key.budget(1).tolist() == budgets
    assert_allclose(result.inner["error"], errors, atol=1e-12)
    assert result.value == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def noisy_diagram(seed):
    rng = np.random.default_rng(seed)
    lam0 = np.arange(32) / 32
    lam1 = np.arange(24) / 24
    distance = lam0[:, None] - 0.2 - rng.uniform(0.3, 0.9) * lam1
    truth = 1 + 10 * np.exp(-((distance / 0.06) ** 2)) + rng.normal(0, 0.1, distance.shape)
    return truth, truth + rng.normal(0, 3, truth.shape), (lam0, lam1)


@given(st.integers(0, 99), st.floats(-9, 9), st.floats(-9, 9), st.floats(-100, 100), st.booleans())
def test_a_change_of_units_only_rescales_the_score(seed, log_x, log_y, origin, smooth):
    truth, prediction, grid = noisy_diagram(seed)
    unit_x = 10**log_x
    unit_y = 10**log_y
    before = peak_rmse(truth, prediction, grid, smooth=smooth)
    moved = [(nodes + origin) * unit_x for nodes in grid]
    after = peak_rmse(truth * unit_y, prediction / unit_y, moved, smooth=smooth)
    assert after.peaks["kind"].tolist() == before.peaks["kind"].tolist()
    assert after.prominence / unit_y == pytest.approx(before.prominence)
    assert after.value / unit_x == pytest.approx(before.value)


@given(st.integers(0, 99))
def test_transposing_swaps_the_axes(seed):
    truth, prediction, grid = noisy_diagram(seed)
    before = peak_rmse(truth, prediction, grid)
    after = peak_rmse(truth.T, prediction.T, grid[::-1])
    assert (after.along(1), after.along(0)) == pytest.approx((before.along(0), before.along(1)))
    assert after.value == pytest.approx(before.value)


@given(st.integers(0, 99))
def test_mirroring_changes_nothing_where_there_are_no_ties(seed):
    truth, prediction, grid = noisy_diagram(seed)
    mirrored = peak_rmse(np.flip(truth), np.flip(prediction), grid)
    assert mirrored.value == pytest.approx(peak_rmse(truth, prediction, grid).value)


def test_a_results_guesses_score_the_same_as_a_shuffled_table_or_a_function():
    result = peak_rmse(*noisy_diagram(0))
    table = result.guesses

    def method(axis, index, budget):
        return table["position"][(table["axis"] == axis) & (table["slice"] == index)]

    for prediction in (table.sample(frac=1, random_state=0), method):
        pd.testing.assert_frame_equal(score(result.key, prediction).peaks, result.peaks)


def test_a_function_is_asked_once_for_each_slice_that_has_a_budget():
    key = true_peaks(([[0, 0, 0], [5, 0, 0], [0, 0, 5], [5, 0, 0]], None), (range(4), range(3)))
    asked = []
    score(key, lambda *arguments: asked.append(arguments) or [])
    assert asked == [(0, s, n) for s, n in enumerate(key.budget(0)) if n]
    assert asked[0] == (0, 0, 2)


def test_the_result_keeps_each_peak_guess_and_count():
    result = peak_rmse(spikes({1: 9, 8: 9, 14: 1.5}), {"position": [7]}, X, prominence=2)
    assert result.peaks[["position", "kind", "nearest", "error"]].to_numpy().tolist() == [
        [1, "near end", 0, 1],
        [8, "inner", 7, 1],
        [14, "weak", pytest.approx(15 + 2 / 3), pytest.approx(1 + 2 / 3)],
    ]
    assert result.guesses["filled"].tolist() == [False, True, True]
    assert result.slices[["budget", "inner", "offered", "filled"]].sum().tolist() == [3, 1, 1, 2]
    assert (result.value, result.filled, result.prominence) == (1, 2, 2)


@pytest.mark.parametrize(
    ("fill", "error", "filled"), [("none", 6, 0), ("ends", 6, 1), ("even", 4, 1), ("gaps", 2, 1)]
)
def test_each_policy_fills_a_missing_guess(fill, error, filled):
    result = peak_rmse(spikes({4: 9, 14: 9}), {"position": [4]}, X, fill=fill)
    assert (result.peaks["error"].tolist(), result.filled) == ([0, error], filled)


def test_the_strongest_ready_guesses_are_kept_and_the_right_hand_one_wins_a_tie():
    table = {"position": [3, 9, 12, 15], "strength": [2, 5, 2, 1]}
    result = peak_rmse(spikes({4: 9, 14: 9}), table, X)
    assert result.guesses["position"].tolist() == [9, 12]
    assert result.slices["offered"].item() == 4


def test_of_two_equally_near_guesses_the_left_one_is_reported():
    assert peak_rmse(spikes({6: 9, 14: 9}), {"position": [4, 8]}, X).peaks["nearest"][0] == 4


def test_one_guess_may_serve_two_peaks_but_not_one_to_one():
    result = peak_rmse(spikes({9: 9, 11: 9}), {"position": [10, 18]}, X)
    assert (result.value, result.one_to_one, result.single()) == (1, 5, None)


@given(st.lists(st.floats(0, 20), min_size=4, max_size=4))
def test_one_to_one_is_the_best_of_all_pairings(guesses):
    truth = np.array([1, 7, 13, 19])
    best = min(np.sqrt(np.mean((truth - order) ** 2)) for order in permutations(guesses))
    result = peak_rmse(spikes(dict.fromkeys(truth, 9)), {"position": guesses}, X)
    assert result.one_to_one == pytest.approx(best)


def test_the_ends_cap_an_error_except_in_the_single_variant():
    result = peak_rmse(spikes({4: 9}), {"position": [17]}, X)
    assert (result.value, result.single(), result.single(1), result.along(1)) == (4, 13, None, None)


def test_the_unsmoothed_floor_is_half_a_step_on_midpoints_and_zero_on_nodes():
    def curve(x):
        return 1 / (1 + (x - 9.3) ** 2)

    assert floor_score(true_peaks(curve(X[1:] - 0.5), X), smooth=False).value == 0.5
    assert floor_score(true_peaks(curve(X), X), smooth=False).value == 0


def test_the_blind_guess_cuts_a_slice_into_equal_parts():
    result = blind_score(true_peaks(spikes({3: 9, 10: 9, 16: 9}), X))
    assert result.guesses["position"].tolist() == [5, 10, 15]
    assert result.value == pytest.approx(np.sqrt(5 / 3))


@pytest.mark.parametrize("smooth", [False, True])
def test_a_flat_prediction_gains_no_peak_from_round_off(smooth):
    flat = np.where(X % 3 == 1, 0.1 + 0.2, 0.3)
    assert peak_rmse(spikes({4: 9}), flat, X, smooth=smooth).slices["offered"].item() == 0


@pytest.mark.parametrize("smooth", [False, True])
def test_a_w_shaped_accuracy_curve_peaks_at_its_middle(smooth):
    x = X[1:] - 0.5
    accuracy = 1 - np.min([x, abs(x - 7.5), 20 - x], axis=0) / 21
    result = peak_rmse(spikes({7: 9}), Accuracy(accuracy), X, smooth=smooth)
    assert result.guesses["position"].tolist() == [7.5]


def test_the_metric_imports_without_matplotlib():
    code = "import sys, triptych.peaks; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
