from itertools import pairwise, permutations, product

import numpy as np
import pytest

from triptych.shreds.images.doubt import confidences
from triptych.shreds.images.rows import NEVER, arrange, count_rows, mirror


def value(scores, rows):
    return sum(scores[[-1, *row], [*row, -1]].sum() for row in rows)


def random_scores(nodes, seed):
    scores = 10 * np.random.default_rng(seed).random((nodes + 1, nodes + 1))
    np.fill_diagonal(scores, NEVER)
    return scores


@pytest.mark.parametrize(("rows", "columns"), [(1, 6), (2, 3)])
@pytest.mark.parametrize("seed", range(4))
def test_annealed_rows_are_as_good_as_brute_force(rows, columns, seed):
    scores = random_scores(6, seed)
    best = max(value(scores, np.reshape(p, (rows, -1)).tolist()) for p in permutations(range(6)))
    found = arrange(scores, rows, columns, mirrored=False, rng=np.random.default_rng(0))
    assert sorted(np.ravel(found)) == list(range(6))
    assert value(scores, found) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(4))
def test_with_twins_one_of_each_pair_is_used_as_well_as_brute_force_could(seed):
    scores = random_scores(8, seed)
    twins = [4, 5, 6, 7, 0, 1, 2, 3, 8]
    scores = scores + scores[np.ix_(twins, twins)].T
    scores[range(8), twins[:8]] = NEVER
    choices = product(permutations(range(4)), product((0, 4), repeat=4))
    best = max(value(scores, [np.add(order, faces).tolist()]) for order, faces in choices)
    (row,) = arrange(scores, 1, 4, mirrored=True, rng=np.random.default_rng(0))
    assert sorted(node % 4 for node in row) == [0, 1, 2, 3]
    assert value(scores, [row]) == pytest.approx(best) == value(scores, [mirror(row, 4)])


@pytest.mark.parametrize(("rows", "columns"), [(1, 24), (3, 8), (6, 4)])
def test_a_planted_grid_is_counted_and_only_its_ambiguous_joins_are_doubted(rows, columns):
    scores = random_scores(24, 0) / 10
    grid = np.arange(24).reshape(rows, columns).tolist()
    for row in grid:
        scores[[-1, *row], [*row, -1]] = 10
    assert count_rows(scores, mirrored=False, aspect=0.8 * rows / columns) == (rows, columns)
    scores[0, 22] = scores[21, 1] = 10  # 0 and 21 could trade their neighbours at no cost
    sure = np.sort(confidences(scores, grid, mirrored=False, unit=10))
    n_ambiguous = 0 if rows == 1 else 2  # In a lone row, that trade would close a ring.
    assert sure[:n_ambiguous] == pytest.approx(0)
    assert sure[n_ambiguous] > 1


@pytest.mark.parametrize(
    "other", [[0, 1, 5, 6, 2, 3, 4, 7, 8], [0, 1, 6, 7, 4, 5, 2, 3, 8]], ids=["swap", "splice"]
)
def test_the_joins_of_a_lone_row_are_doubted_where_another_order_is_as_good(other):
    scores = random_scores(9, 0) / 10
    row = list(range(9))
    for order in row, other:
        scores[[-1, *order], [*order, -1]] = 10
    sure = confidences(scores, [row], mirrored=False, unit=10)
    assert (sure < 0.01).tolist() == [join not in pairwise(other) for join in pairwise(row)]
