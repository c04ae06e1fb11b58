from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from triptych import InputError
from triptych.shreds import (
    Strips,
    cosine_similarity,
    greedy,
    greedy_mistakes,
    neighbour_accuracy,
    smooth_page,
)

seeds = st.integers(0, 2**32 - 1)


def test_seams_have_the_stated_spread_and_correlation_from_the_first_cut_on():
    page = smooth_page(n_strips=4, n_values=100_000, seed=0)
    left = page.left[page.truth]
    right = page.right[page.truth]
    assert left.mean(axis=1) == pytest.approx(0, abs=0.01)
    assert left.std(axis=1) == pytest.approx(0.8, abs=0.01)
    assert np.corrcoef(left)[0] == pytest.approx([1, 0.7, 0.49, 0.343], abs=0.01)
    assert (right[:-1] - left[1:]).std() == pytest.approx(0.02 * np.sqrt(2), rel=0.01)


def test_noise_is_independent_of_a_page_made_with_the_same_seed():
    page = smooth_page(n_strips=2, n_values=50_000, seed=3)
    noise = page.with_noise(0.3, seed=3).left - page.left
    assert noise.std() == pytest.approx(0.3, rel=0.01)
    assert abs(np.corrcoef(noise, page.left)[:2, 2:]).max() < 0.02


@given(seeds)
def test_the_matrix_is_scipys_cosine_from_right_edges_to_left_edges(seed):
    page = smooth_page(6, seed=seed)
    assert cosine_similarity(page) == pytest.approx(1 - cdist(page.right, page.left, "cosine"))


def test_a_blank_edge_scores_zero():
    strips = Strips(("a", "b"), np.array([[0.0, 0], [1, 0]]), np.ones((2, 2)))
    assert cosine_similarity(strips)[:, 0].tolist() == [0, 0]


@given(seeds, st.integers(2, 6))
def test_greedy_is_the_lexicographically_best_chain_from_the_least_preceded_strip(seed, n):
    scores = np.random.default_rng(seed).normal(size=(n, n))
    start = min(range(n), key=lambda j: max(scores[i, j] for i in range(n) if i != j))
    chains = [list(order) for order in permutations(range(n)) if order[0] == start]
    assert greedy(scores) == max(chains, key=lambda c: scores[c[:-1], c[1:]].tolist())


@given(seeds)
def test_greedy_does_not_depend_on_the_order_of_the_rows(seed):
    scores = cosine_similarity(smooth_page(seed=seed).with_noise(0.4, seed=seed))
    shuffle = np.random.default_rng(seed).permutation(len(scores))
    assert shuffle[greedy(scores[np.ix_(shuffle, shuffle)])].tolist() == greedy(scores)


@pytest.mark.parametrize("matrix", [[[0, np.nan], [1, 0]], [[1, 2, 3]], []])
def test_a_matrix_that_cannot_be_ordered_is_refused(matrix):
    with pytest.raises(InputError):
        greedy(matrix)


def test_a_random_order_averages_one_over_n_and_a_mirror_image_scores_nothing():
    truth = [3, 0, 4, 1, 2]
    assert np.mean([neighbour_accuracy(o, truth) for o in permutations(truth)]) == pytest.approx(
        0.2
    )
    assert neighbour_accuracy(truth[::-1], truth) == 0


@given(st.permutations(range(8)))
def test_every_wrong_join_has_exactly_one_cause(order):
    wrong = sum(greedy_mistakes(order, range(8)).values())
    assert wrong == pytest.approx(7 * (1 - neighbour_accuracy(order, range(8))))


def test_a_neighbour_already_in_the_chain_counts_as_taken():
    assert greedy_mistakes([1, 0, 2, 3], range(4)) == {"outscored": 1, "taken": 1, "overrun": 0}
