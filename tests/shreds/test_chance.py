from itertools import permutations, product

import numpy as np
import pytest

from triptych.shreds import Strips, cosine_similarity, neighbour_accuracy, smooth_page, upper_bound
from triptych.shreds.chance import (
    FEWEST_FOR_EDGES,
    FEWEST_FOR_ORDER,
    LEVEL,
    edges_p_value,
    order_p_value,
)


@pytest.mark.parametrize("n", [2, 3, 6])
def test_an_orders_p_value_is_the_share_of_all_orders_that_do_as_well(n):
    truth = list(range(n))
    orders = [list(order) for order in permutations(range(n))]
    scores = np.array([neighbour_accuracy(order, truth) for order in orders])
    for order, score in zip(orders, scores, strict=True):
        assert order_p_value(order, truth) == pytest.approx(np.mean(scores >= score))


def test_the_edges_p_value_is_the_share_of_all_mirrorings_that_do_as_well():
    strips = smooth_page(5, 3, seed=0).with_noise(1, seed=0)
    bounds = [
        upper_bound(
            cosine_similarity(strips.with_edges(np.where(m, strips.edges[::-1], strips.edges)))
        )
        for m in product([[False], [True]], repeat=5)
    ]
    assert edges_p_value(strips, seed=0) == np.mean(np.array(bounds) >= bounds[0] - 1e-9)


@pytest.mark.parametrize(
    "unrelated",
    [
        lambda values: values,
        lambda values: values.cumsum(axis=2),
        lambda values: values**2 * (np.arange(20) % 4 < 2),
        np.zeros_like,
    ],
    ids=["white", "smooth", "lines of text", "blank"],
)
def test_unrelated_edges_pass_no_more_often_than_the_p_value_says(unrelated):
    draws = np.random.default_rng(0).normal(size=(60, 2, 7, 20))
    p = [edges_p_value(Strips(tuple("abcdefg"), *unrelated(values)), seed=0) for values in draws]
    assert sum(value <= 0.1 for value in p) <= 13  # three standard deviations above a tenth


@pytest.mark.parametrize("n", [FEWEST_FOR_EDGES - 1, FEWEST_FOR_EDGES, 11, 40])
def test_a_clean_page_beats_chance_if_it_has_enough_strips(n):
    assert (edges_p_value(smooth_page(n, seed=n), seed=0) <= LEVEL) == (n >= FEWEST_FOR_EDGES)


@pytest.mark.parametrize("n", [FEWEST_FOR_ORDER - 1, FEWEST_FOR_ORDER, 1000])
def test_the_true_order_beats_chance_if_it_has_enough_strips(n):
    assert (order_p_value([*range(n)], [*range(n)]) <= LEVEL) == (n >= FEWEST_FOR_ORDER)
