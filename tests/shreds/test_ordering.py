from itertools import combinations, islice, pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from triptych.shreds import (
    anneal,
    chains_of_chains,
    cosine_similarity,
    exact_order,
    greedy,
    join_confidence,
    path_score,
    review,
    smooth_page,
    two_opt,
    upper_bound,
)

seeds = st.integers(0, 2**32 - 1)


@st.composite
def matrices(draw, smallest=1, largest=7, ties=True):
    """Random scores at any scale; nearly symmetric ones make the assignment fall into rings."""
    rng = np.random.default_rng(draw(seeds))
    n = draw(st.integers(smallest, largest))
    scores = rng.normal(size=(n, n))
    scores += draw(st.sampled_from([0, 0.9])) * scores.T
    if ties and draw(st.booleans()):
        scores = scores.round()
    return (scores + draw(st.sampled_from([0, -50]))) * draw(st.sampled_from([1, 1e-9, 1e9]))


def total(scores, order):
    return sum(scores[i, j] for i, j in pairwise(order))


def slack(scores):
    return 1e-7 * (np.ptp(scores) + 1e-6 * abs(scores).max())


METHODS = {
    "greedy": greedy,
    "chains": chains_of_chains,
    "2-opt": lambda scores: two_opt(scores, greedy(scores)),
    "annealing": lambda scores: anneal(scores, greedy(scores), seed=0),
    "exact": lambda scores: exact_order(scores).order,
}


@given(matrices())
def test_the_exact_order_is_as_good_as_brute_force(scores):
    best = max(total(scores, order) for order in permutations(range(len(scores))))
    solution = exact_order(scores)
    assert solution.optimal
    assert solution.gap == 0
    assert total(scores, solution.order) == pytest.approx(best, abs=slack(scores), rel=0)


@pytest.mark.parametrize("seed", range(3))
def test_pruning_loses_nothing_against_dynamic_programming_over_the_full_matrix(seed):
    # Three tight clusters: the joins between them are among no strip's favourites.
    n = 12
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, 100, (n, n))
    scores = scores + scores.T + np.kron(np.eye(3, dtype=int), np.full((4, 4), 1000))
    best = np.full((2**n, n), -np.inf)  # by the set of strips used, and the last of them
    for used in range(1, 2**n):
        for last in (strip for strip in range(n) if used >> strip & 1):
            rest = used ^ (1 << last)
            best[used, last] = (best[rest] + scores[:, last]).max() if rest else 0
    solution = exact_order(scores)
    assert (solution.optimal, solution.score) == (True, best[-1].max())


@pytest.mark.parametrize("time_limit", [0, 1e-4])
def test_past_its_time_limit_the_solver_says_so_and_gives_a_true_gap(time_limit):
    scores = np.random.default_rng(0).normal(size=(40, 40))
    scores += scores.T
    stopped = exact_order(scores, time_limit=time_limit)
    best = exact_order(scores)
    assert (best.optimal, stopped.optimal) == (True, False)
    assert "time limit" in stopped.status
    assert sorted(stopped.order) == list(range(40))
    assert total(scores, greedy(scores)) <= stopped.score <= best.score <= stopped.bound
    assert stopped.gap > 0


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
@given(matrices(largest=12))
def test_every_method_uses_each_strip_once_and_stays_under_the_bound(method, scores):
    order = method(scores)
    assert sorted(order) == list(range(len(scores)))
    assert path_score(scores, order) <= upper_bound(scores) + slack(scores)


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
@given(seeds)
def test_shuffling_the_strips_changes_no_methods_answer(method, seed):
    strips = smooth_page(12, seed=seed).with_noise(0.6, seed=seed)
    shuffled = strips.take(np.random.default_rng(seed).permutation(12))
    answers = [[s.ids[i] for i in method(cosine_similarity(s))] for s in (strips, shuffled)]
    assert answers[0] == answers[1]


@given(matrices(largest=12), seeds)
def test_local_search_never_ends_below_its_start(scores, seed):
    start = np.random.default_rng(seed).permutation(len(scores)).tolist()
    for order in (two_opt(scores, start), anneal(scores, start, seed=seed, steps=20)):
        assert total(scores, order) >= total(scores, start) - slack(scores)


@given(matrices(largest=12))
def test_no_reversal_improves_what_two_opt_returns(scores):
    order = two_opt(scores, range(len(scores)))
    for a, b in combinations(range(len(order) + 1), 2):
        turned = order[:a] + order[a:b][::-1] + order[b:]
        assert total(scores, turned) <= total(scores, order) + slack(scores)


def test_annealing_finds_the_optimum_of_small_pages_where_greedy_does_not():
    pages = [cosine_similarity(smooth_page(7, seed=s).with_noise(1, seed=s)) for s in range(10)]
    best = [list(max(permutations(range(7)), key=lambda o, s=s: total(s, o))) for s in pages]
    assert [METHODS["annealing"](scores) for scores in pages] == best != [*map(greedy, pages)]


def test_chains_of_chains_lets_a_surer_join_overrule_a_strips_first_choice():
    # Strip 0 prefers 2, but 2 prefers 1. So 1-2-3 forms first, and 0 then joins that chain.
    scores = [[0, 5, 6, 0], [0, 0, 9, 0], [0, 0, 0, 8], [0, 0, 0, 0]]
    assert greedy(scores) == [0, 2, 3, 1]
    assert chains_of_chains(scores) == [0, 1, 2, 3]


@given(matrices(smallest=2, largest=10, ties=False))
def test_chains_of_chains_keeps_the_best_join_of_all(scores):
    best = max(permutations(range(len(scores)), 2), key=lambda join: scores[join])
    assert best in pairwise(chains_of_chains(scores))


@given(matrices(smallest=2, largest=5))
def test_the_bound_and_each_joins_confidence_equal_brute_force(scores):
    n = len(scores)
    padded = np.pad(scores, (0, 1))
    assignments = {
        partners: padded[range(n + 1), partners].sum()
        for partners in permutations(range(n + 1))
        if all(i != j for i, j in enumerate(partners))
    }
    close = {"abs": slack(scores), "rel": 0}
    assert upper_bound(scores) == pytest.approx(max(assignments.values()), **close)
    confidence = join_confidence(scores)
    for i, j in permutations(range(n), 2):
        forced = max(value for partners, value in assignments.items() if partners[i] == j)
        forbidden = max(value for partners, value in assignments.items() if partners[i] != j)
        assert confidence[i, j] == pytest.approx(forced - forbidden, **close)


@given(matrices(smallest=2, largest=6))
def test_review_obeys_every_answer_asks_nothing_twice_and_ends_on_the_truth(scores):
    answers = {}
    truth = list(range(len(scores)))

    def is_right(i, j):
        assert (i, j) not in answers
        return answers.setdefault((i, j), j == i + 1)

    for order in islice(review(scores, is_right), 100):
        assert all((join in set(pairwise(order))) == right for join, right in answers.items())
    assert order == truth
