import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from triptych import InputError
from triptych.shreds import allocate


def test_a_programme_solved_by_hand():
    # x + y ≤ 4 and x + 3y ≤ 6 meet at (3, 1); the prices solve p + q = 2 and p + 3q = 3.
    plan = allocate(worth=[2, 3], costs=[[1, 1], [1, 3], [1, 0]], budgets=[4, 6, 10])
    assert plan.pages == pytest.approx([3, 1])
    assert plan.value == pytest.approx(9)
    assert plan.prices == pytest.approx([1.5, 0.5, 0])


@given(st.integers(0, 2**32 - 1))
def test_a_shadow_price_is_the_change_in_the_optimum_when_its_budget_is_nudged(seed):
    rng = np.random.default_rng(seed)
    worth = rng.random(6)
    costs = rng.uniform(0.1, 3, (4, 6))
    budgets = rng.uniform(50, 500, 4)
    plan = allocate(worth, costs, budgets)
    for price, unit in zip(plan.prices, np.eye(4), strict=True):
        for nudge in (1e-3, -1e-3):
            change = allocate(worth, costs, budgets + nudge * unit).value - plan.value
            assert change / nudge == pytest.approx(price, abs=1e-6)


@pytest.mark.parametrize(("costs", "budgets"), [([[0]], [1]), ([[1]], [-1])])
def test_a_programme_without_an_optimum_is_refused(costs, budgets):
    with pytest.raises(InputError):
        allocate([1], costs, budgets)
