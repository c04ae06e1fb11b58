import inspect
import pickle
import pydoc
import subprocess
import sys
from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from triptych import InputError
from triptych.peaks import blind_score, peak_rmse
from triptych.peaks.finders import (
    BASELINES,
    FINDERS,
    binder,
    classifim,
    confusion,
    exponential_family,
    find_transitions,
    mean_shift,
    pca_slope,
    read_measurements,
    spca,
    susceptibility,
)
from triptych.peaks.finders.histogram import distinct_rows
from triptych.peaks.finders.interface import SMOOTHING
from triptych.peaks.finders.kernel_pca import best_cuts, point_kernel
from triptych.peaks.finders.reduction import MAX_VECTORS, whiten

ALL = FINDERS | BASELINES
SPINS = 8
SHUFFLES = [[1, 0, *range(2, SPINS)], np.roll(range(SPINS), 1)]  # They generate every permutation.
SCAN = np.linspace(10, 13, 25)


def coins(places, log_odds, counts, spins=SPINS, seed=0):
    """Return parameters and independent bits. Their FIM is spins × p(1 − p) × (∂ log odds)²."""
    p = np.repeat(expit(log_odds), counts)
    bits = np.random.default_rng(seed).random((len(p), spins)) < p[:, None]
    return np.repeat(places, counts, axis=0), bits.astype(int)


def scan(counts, width=0.4, spins=SPINS):
    """Return parameters, bits and the exact FIM of a scan with a transition at 11.2."""
    step = np.tanh((SCAN - 11.2) / width)
    fim = spins * expit(step) * expit(-step) * ((1 - step**2) / width) ** 2
    return *coins(SCAN, step, counts, spins), fim


def relative_error(estimate, exact):
    return np.abs(estimate - exact).sum() / exact.sum()


@pytest.mark.parametrize(("finder", "error"), [(classifim, 0.2), (exponential_family, 0.1)])
def test_the_fim_of_coins_is_recovered_in_size_and_shape(finder, error):
    grid = np.linspace(0, 4, 20), np.linspace(-0.5, 0, 12)
    a, b = np.meshgrid(*grid, indexing="ij")
    step = np.tanh(a - 3 - 4 * b)
    g00 = SPINS * expit(step) * expit(-step) * (1 - step**2) ** 2
    counts = np.random.default_rng(1).integers(200, 1000, a.size)
    data = coins(np.column_stack([a.ravel(), b.ravel()]), step.ravel(), counts)
    estimate = finder(*data, symmetries=SHUFFLES)
    for found, exact in zip(estimate.prediction, (g00, 16 * g00), strict=True):
        assert relative_error(found, exact) < error
        assert found.mean() == pytest.approx(exact.mean(), rel=0.1)


@pytest.mark.parametrize("finder", [classifim, exponential_family])
def test_a_small_scan_without_symmetries_is_not_overfitted(finder):
    parameters, bits, fim = scan(100)
    assert relative_error(finder(parameters, bits).prediction[0], fim) < 0.35


def test_more_distinct_vectors_than_the_limit_are_merged_at_little_cost():
    parameters, bits, fim = scan(400, spins=14)
    assert len(read_measurements(parameters, bits).histogram.values) > 3 * MAX_VECTORS
    assert relative_error(exponential_family(parameters, bits).prediction[0], fim) < 0.2


@pytest.fixture(scope="module")
def planted():
    """A sharp transition, with unequal numbers of samples at the points."""
    counts = np.random.default_rng(1).integers(50, 400, len(SCAN))
    return scan(counts, width=0.15)


@pytest.mark.parametrize("finder", [*FINDERS.values(), mean_shift, pca_slope])
def test_a_planted_transition_is_found(finder, planted):
    parameters, bits, fim = planted
    estimate = finder(parameters, bits)
    result = peak_rmse(fim, estimate.prediction, estimate.grid, prominence=1)
    assert result.value <= SCAN[1] - SCAN[0]
    assert result.filled == 0


@pytest.mark.parametrize("finder", [*FINDERS.values(), mean_shift, pca_slope])
def test_a_seed_fixes_the_guesses_whatever_the_order_of_the_points_or_the_coding(
    finder, planted, monkeypatch
):
    monkeypatch.setattr("triptych.peaks.finders.fisher.FITS", 1)
    monkeypatch.setattr("triptych.peaks.finders.learning_by_confusion.FITS", 1)
    parameters, bits, fim = planted
    order = np.argsort(np.sin(99 * parameters), kind="stable")
    estimates = finder(parameters, bits), finder(parameters[order, None], 2.0 * bits[order] - 1)
    plain, shuffled = (peak_rmse(fim, e.prediction, e.grid, prominence=1) for e in estimates)
    assert plain.guesses.equals(shuffled.guesses)
    if finder is not spca:  # Its prediction is a function.
        surfaces = [getattr(e.prediction, "curves", e.prediction) for e in estimates]
        np.testing.assert_array_equal(*surfaces)


@pytest.mark.parametrize("finder", ALL.values())
def test_a_slanted_first_order_line_is_found_along_both_axes(finder):
    grid = np.arange(20.0), np.arange(16.0)
    a, b = np.meshgrid(*grid, indexing="ij")
    distance = a + b - 16.5
    rng = np.random.default_rng(0)
    places = np.repeat(np.column_stack([a.ravel(), b.ravel()]), 300, axis=0)
    is_ordered = rng.random(len(places)) < expit(3 * np.repeat(distance.ravel(), 300))
    bits = (rng.random((len(places), 24)) < 0.5) | is_ordered[:, None]
    estimate = finder(places, bits, symmetries=[np.roll(range(24), 1), [1, 0, *range(2, 24)]])
    result = peak_rmse(np.exp(-(distance**2)), estimate.prediction, estimate.grid, prominence=0.5)
    # Binder's dip lies where order is still rare, a node or so short of the line.
    assert max(result.along(0), result.along(1)) < (2 if finder is binder else 1.2)
    assert blind_score(result.key).value > 2.5


def test_the_mean_shift_of_coins_is_their_fim():
    parameters, bits, fim = scan(2000, width=1)
    [found] = mean_shift(parameters, bits, symmetries=SHUFFLES).prediction
    assert relative_error(found[3:-3], (fim[3:-4] + fim[4:-3]) / 2) < 0.1


@pytest.mark.parametrize("finder", [classifim, exponential_family, mean_shift])
@pytest.mark.parametrize("shape", [(64,), (8, 8)])
def test_samples_with_nothing_in_them_have_no_information(finder, shape):
    parameters, bits = coins(SCAN, 0 * SCAN + 0.5, 100, spins=64)
    assert not finder(parameters, bits.reshape(-1, *shape)).prediction[0].any()


def test_w_is_tested_on_samples_that_it_did_not_learn():
    parameters, bits = coins(SCAN, 0 * SCAN, 4, spins=30)
    [accuracy] = confusion(parameters, bits).prediction.curves
    below = np.arange(1, len(SCAN)) / len(SCAN)
    assert accuracy.mean() < np.maximum(below, 1 - below).mean() + 0.02


def test_moments_of_the_magnetisation_match_a_hand_calculation():
    up = [1, 1, 1, 1]
    split = [1, 1, 0, 0]
    data = np.repeat([0, 1, 2], 2), [split, split, up, split, up, up]
    expected = gaussian_filter1d([0.0, 1, 0], SMOOTHING, mode="nearest")
    assert susceptibility(*data).prediction[0] == pytest.approx(expected)
    assert binder(*data).prediction.position.tolist() == pytest.approx([1])


@pytest.mark.parametrize(("spins", "error"), [(1, 1e-7), (5, 1e-7), (16, 2e-4), (40, 0.015)])
@pytest.mark.parametrize("ring", [False, True])
def test_the_factorised_kernel_matches_brute_force(spins, error, ring):
    parameters, bits = coins(np.arange(4), np.array([-3, 0, 1, 5]), [3, 7, 4, 5], spins)
    turns = [np.roll(range(spins), shift) for shift in range(spins if ring else 1)]
    images = [bits[parameters == i][:, turns].reshape(-1, spins) for i in range(4)]
    inner = [[np.exp((x[:, None] == y).mean(axis=2)).mean() for y in images] for x in images]
    kernel = point_kernel(read_measurements(parameters, bits, turns[:2]))
    assert np.log(kernel) == pytest.approx(np.array(inner), abs=np.e * error)


@given(st.integers(2, 8), st.integers(0, 4), st.integers(0, 1000))
def test_the_cuts_are_as_good_as_brute_force(length, n_cuts, seed):
    path = np.random.default_rng(seed).normal(size=(length, 3))
    n_cuts = min(n_cuts, length - 1)

    def scatter(cuts):
        return sum(path[i:j].var(axis=0).sum() * (j - i) for i, j in pairwise([0, *cuts, length]))

    least = min(map(scatter, combinations(range(1, length), n_cuts)))
    assert scatter(best_cuts(path, n_cuts)) == pytest.approx(least)


@given(st.lists(st.lists(st.integers(-1, 1), min_size=3, max_size=3), min_size=1))
def test_distinct_rows_agrees_with_numpy(rows):
    expected = np.unique(rows, axis=0, return_inverse=True)
    np.testing.assert_equal(distinct_rows(np.array(rows)), expected)


def test_features_are_white_and_blind_to_a_symmetry():
    parameters, bits, _ = scan(200)
    plain = whiten(read_measurements(parameters, bits, SHUFFLES).histogram)
    moved = read_measurements(parameters, bits[:, ::-1], SHUFFLES).histogram
    assert len(plain.values) == SPINS + 1
    np.testing.assert_array_equal(plain.counts.toarray(), moved.counts.toarray())
    every = np.repeat(plain.values, plain.counts.sum(axis=0), axis=0)
    assert every.T @ every / len(every) == pytest.approx(np.eye(every.shape[1]))


def test_parameters_that_differ_by_round_off_share_a_node():
    nodes = np.arange(5) / 10 + 0.3
    parameters, bits = coins(np.append(nodes, nodes.astype(np.float32)), np.zeros(10), 3)
    assert susceptibility(parameters, bits).grid[0] == pytest.approx(nodes)


@pytest.mark.parametrize("finder", [spca, pca_slope, susceptibility, binder])
def test_points_that_are_all_alike_give_guesses_that_can_be_scored(finder):
    estimate = finder(np.repeat(range(9), 2), np.tile([[0, 0], [1, 0]], (9, 1)))
    result = peak_rmse([0, 0, 0, 0, 5, 0, 0, 0, 0], estimate.prediction, estimate.grid)
    assert len(result.guesses) == 1


PLACES, BITS = coins(np.arange(4.0), np.zeros(4), 3)
HOLED = np.repeat(np.argwhere(np.ones((3, 3)))[1:], 2, axis=0)
RANDOM = np.random.default_rng(0).integers(2, size=(600, 91), dtype=np.int8)


@pytest.mark.parametrize("finder", ALL.values())
@pytest.mark.parametrize(
    ("parameters", "samples", "message"),
    [
        (PLACES[1:], BITS, "a row for each of the 12 samples"),
        (np.tile(PLACES, (3, 1)).T, BITS, "one or two columns"),
        (np.where(PLACES == 1, np.nan, PLACES), BITS, "NaN"),
        (PLACES**2, BITS, "unevenly spaced"),
        (np.column_stack([PLACES, 0 * PLACES]), BITS, "4 × 1 values"),
        (PLACES[2:], BITS[2:], "at least 2 samples; lambda0 = 0 has 1"),
        (HOLED, RANDOM[:16], "lambda0 = 0, lambda1 = 0 has 0"),
        (np.arange(600) // 2, RANDOM[:600], "from 3 to 256"),
        (np.arange(400).reshape(200, 2), RANDOM[:200], "at most 16,384 points"),
        (PLACES, BITS + 2 * np.eye(12, 8, 7), "only 1 of the values differ"),
        (PLACES, np.vstack([BITS[:6], 2 * BITS[6:] - 1]), "as 0 and 1, and others as −1 and 1"),
        (PLACES, np.where(BITS, np.nan, 0), "nan"),
        (PLACES, np.where(BITS, "up", "down"), "not an array of real numbers"),
        (PLACES, BITS[:, 0], "a column for each spin"),
        (PLACES, [[0, 1]] * 11 + [[0]], "differ in length"),
        (PLACES, 0 * BITS, "Every sample is the same"),
        (PLACES, np.broadcast_to(0, (12, 600, 600)), "360,000 spins; the limit is 262,144"),
        (PLACES, np.broadcast_to(0, (10**4, 256, 256)), "the limit is 500,000,000"),
        (PLACES, np.broadcast_to(0, (10**7, 2)), "the limit is 5,000,000"),
    ],
)
def test_bad_measurements_are_refused_by_name(finder, parameters, samples, message):
    with pytest.raises(InputError, match=message):
        finder(parameters, samples)


@pytest.mark.parametrize("finder", [*ALL.values(), find_transitions])
@pytest.mark.parametrize("symmetries", [[[0, 1, 2]], [range(1, 9)]])
def test_symmetries_that_are_no_permutations_are_refused(finder, symmetries):
    with pytest.raises(InputError, match="sites 0 to 7 once"):
        finder(PLACES, BITS, symmetries=symmetries)


@pytest.mark.parametrize("finder", [classifim, exponential_family, mean_shift])
def test_samples_that_differ_only_by_symmetry_have_no_information(finder):
    estimate = finder(np.repeat(range(4), 2), np.eye(SPINS), symmetries=SHUFFLES)
    assert not estimate.prediction[0].any()


@pytest.mark.parametrize("finder", [*ALL.values(), find_transitions])
def test_a_finder_shows_its_own_name_and_text_with_the_arguments_that_it_takes(finder):
    signature = inspect.signature(finder)
    assert list(signature.parameters) == ["parameters", "samples", "symmetries", "seed"]
    returns = "Scan" if finder is find_transitions else "Estimate"
    assert signature.return_annotation.__name__ == returns
    assert pickle.loads(pickle.dumps(finder)) is finder  # It is found under its name.
    shown = pydoc.render_doc(finder, renderer=pydoc.plaintext)
    assert f"{finder.__name__}(parameters" in shown.replace("(\n    ", "(")
    assert ("Embed the grid points" if finder is spca else "Return") in shown


def test_importing_the_finders_does_not_import_jax():
    code = "import sys, triptych.peaks.finders; assert 'jax' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
