"""Share limited resources among ways of treating a batch of pages: a linear programme."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linprog

from triptych import InputError
from triptych.shreds.strips import Array


@dataclass(frozen=True)
class Plan:
    """The `pages` that get each treatment, their total `value`, and the shadow `prices`."""

    pages: Array
    value: float
    prices: Array


def allocate(worth: ArrayLike, costs: ArrayLike, budgets: ArrayLike) -> Plan:
    """Maximise `worth @ pages` subject to `costs @ pages <= budgets` and `pages >= 0`.

    `costs` has a row per resource and a column per treatment. A shadow price is the value that
    one more unit of a budget would add. If adding a unit gains less than removing one loses, the
    price lies between the two.

    >>> allocate(worth=[1, 3], costs=[[1, 2]], budgets=[10]).prices.tolist()
    [1.5]
    """
    result = linprog(-np.asarray(worth, dtype=float), A_ub=costs, b_ub=budgets)
    if not result.success:
        raise InputError(
            "No plan is best: budgets must not be negative, and each treatment must cost something."
        )
    # The solver minimises, so its signs are reversed. Adding zero turns −0.0 into 0.0.
    return Plan(pages=result.x, value=-result.fun + 0.0, prices=-result.ineqlin.marginals + 0.0)
