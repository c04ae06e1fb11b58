"""The best order, with a proof: the assignment bound, and CP-SAT on the joins that it leaves.

Here an order is a *ring* through the strips and the margin: `ring[i]` is what follows strip i.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from triptych.shreds.ordering import greedy, path_score, with_margin
from triptych.shreds.strips import Array

#: CP-SAT needs whole numbers, so the range of the scores is cut into this many steps.
RESOLUTION = 10**9


@dataclass(frozen=True)
class Solution:
    """An `order`, its `score`, a `bound` that no order exceeds, and whether it is `optimal`."""

    order: list[int]
    score: float
    bound: float
    optimal: bool

    @property
    def gap(self) -> float:
        """The most that a better order could add."""
        return self.bound - self.score

    @property
    def status(self) -> str:
        """In words, whether the order is proved best."""
        if self.optimal:
            return "proved optimal"
        return f"stopped at the time limit, at most {self.gap:.3g} below the optimum"


def upper_bound(similarity: ArrayLike) -> float:
    """Return a total score that no order can exceed.

    It is the best total when each edge gets a different partner, allowing strips to form loops.
    """
    scores = with_margin(similarity)
    return float(scores[linear_sum_assignment(scores, maximize=True)].sum())


def join_confidence(similarity: ArrayLike) -> Array:
    """Return, for each join, the upper bound if it must be used minus that if it is forbidden.

    It is positive only for the joins that attain the bound, and small if another fits as well.
    """
    scores, step = _whole_numbers(similarity)
    _, loss_in_steps = _assign(scores)
    loss_if_used = loss_in_steps * step
    # If a join is forbidden, its left strip takes the cheapest of its other joins.
    least, runner_up = np.partition(loss_if_used, 1, axis=1)[:, :2].T[..., None]
    loss_if_forbidden = np.where(loss_if_used == least, runner_up, least)
    return (loss_if_forbidden - loss_if_used)[:-1, :-1]


def exact_order(similarity: ArrayLike, *, time_limit: float = 10.0) -> Solution:
    """Return the order with the highest total score, or the best found within `time_limit`.

    The proof covers every order. A join is left out of the search only if the upper bound for
    orders that use it cannot beat an order already found. Scores are rounded to a billionth of
    their range. `time_limit` is in CP-SAT's deterministic seconds. These count work done, so the
    answer does not depend on the machine's speed.

    >>> exact_order([[0, 0.1, 0.9], [0.8, 0, 0.3], [0.2, 0.1, 0]]).order
    [1, 0, 2]
    """
    scores, step = _whole_numbers(similarity)
    margin = len(scores) - 1
    partners, loss = _assign(scores)
    assignment_bound = _ring_score(scores, partners)
    starts = [_patch(scores, partners), _as_ring([margin, *greedy(similarity)])]
    ring = max(starts, key=lambda start: _ring_score(scores, start))
    best = _ring_score(scores, ring)

    # Search among the few cheapest joins first: a better order found there rules out more.
    ranked_losses = np.sort(loss, axis=None)
    n_cheapest = 2 * margin
    bound = assignment_bound
    while best < bound and time_limit > 0:
        could_improve = loss < assignment_bound - best
        is_cheap = loss <= ranked_losses[min(n_cheapest, ranked_losses.size - 1)]
        kept = could_improve & is_cheap
        kept[np.arange(len(ring)), ring] = True
        ring, bound_with_kept, spent = _search(scores, kept, ring, time_limit)
        best = _ring_score(scores, ring)
        bound_with_others = assignment_bound - loss[~kept].min()
        bound = min(bound, max(bound_with_kept, bound_with_others))
        time_limit -= spent
        n_cheapest *= 2

    order = _cycle(ring, margin)[1:]
    score = path_score(similarity, order)
    gap = max(bound - best, 0) * step
    return Solution(order=order, score=score, bound=score + gap, optimal=bool(best >= bound))


def _whole_numbers(similarity: ArrayLike) -> tuple[Array, float]:
    """Return `with_margin` in whole steps, which add up without round-off, and the step."""
    scores = with_margin(similarity)
    between = scores[:-1, :-1]
    values = between[np.isfinite(between)] if len(between) > 1 else np.zeros(1)
    step = float(np.ptp(values)) / RESOLUTION
    if step == 0:
        step = 1.0
    between[:] = np.round((between - values.max()) / step)
    return scores, step


def _assign(scores: Array) -> tuple[np.ndarray, Array]:
    """Return each row's partner in the best assignment, and what forcing each entry costs it."""
    rows, partners = linear_sum_assignment(scores, maximize=True)
    # If row i takes row k's partner, k must take another's, and so on until someone takes i's.
    # The cheapest such chain is a shortest path (Floyd–Warshall).
    cost = scores[rows, partners][:, None] - scores[:, partners]  # (i, k)
    shortest = cost.copy()
    for k in rows:
        np.minimum(shortest, shortest[:, k, None] + shortest[k], out=shortest)
    loss = cost + shortest.T
    return partners, loss[:, np.argsort(partners)]


def _ring_score(scores: Array, ring: np.ndarray) -> float:
    return scores[np.arange(len(ring)), ring].sum()


def _as_ring(cycle: list[int]) -> np.ndarray:
    """Return what follows each strip, when the last of `cycle` is followed by the first."""
    return np.roll(cycle, -1)[np.argsort(cycle)]


def _cycle(successors: np.ndarray, start: int) -> list[int]:
    """Return the strips that are met on the way from `start` round to it again."""
    cycle = [start]
    while successors[cycle[-1]] != start:
        cycle.append(int(successors[cycle[-1]]))
    return cycle


def _patch(scores: Array, partners: np.ndarray) -> np.ndarray:
    """Splice an assignment's rings into one, each time by the cheapest exchange of partners."""
    ring = partners.copy()
    strips = np.arange(len(partners))
    inside = np.array(_cycle(ring, 0))
    while len(inside) < len(ring):
        outside = np.setdiff1d(strips, inside)
        change = scores[:, ring] - scores[strips, ring][:, None]
        gain = (change + change.T)[np.ix_(inside, outside)]
        row, column = np.unravel_index(gain.argmax(), gain.shape)
        a = inside[row]
        b = outside[column]
        ring[a], ring[b] = ring[b], ring[a]
        inside = np.array(_cycle(ring, 0))
    return ring


def _search(
    scores: Array, kept: np.ndarray, ring: np.ndarray, time_limit: float
) -> tuple[np.ndarray, float, float]:
    """Improve a ring using the `kept` joins; return it, a bound over them, and the time spent."""
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    arcs = [(i, j, model.new_bool_var("")) for i, j in np.argwhere(kept).tolist()]
    model.add_circuit(arcs)
    used = [variable for _, _, variable in arcs]
    model.maximize(cp_model.LinearExpr.weighted_sum(used, scores[kept].astype(int).tolist()))
    for i, j, variable in arcs:
        model.add_hint(variable, bool(ring[i] == j))

    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1  # several would break ties differently from run to run
    solver.parameters.max_deterministic_time = time_limit
    # These models are small and their linear relaxation is tight: go straight to it.
    solver.parameters.search_branching = cp_model.LP_SEARCH
    solver.parameters.add_lp_constraints_lazily = False
    solver.parameters.linearization_level = 2
    solver.parameters.cp_model_presolve = False
    solver.parameters.cp_model_probing_level = 0
    solver.parameters.symmetry_level = 0
    solver.parameters.catch_sigint_signal = False
    status = solver.solve(model)
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return ring, np.inf, time_limit
    found = np.array([j for _, j, variable in arcs if solver.boolean_value(variable)])
    if _ring_score(scores, found) > _ring_score(scores, ring):
        ring = found
    spent = solver.deterministic_time if status == cp_model.OPTIMAL else time_limit
    return ring, solver.best_objective_bound, spent
