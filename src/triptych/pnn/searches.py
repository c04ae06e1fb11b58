"""Running a named search on a cross-validated error, within bounds that may widen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from scipy.optimize import minimize

from triptych import InputError
from triptych.errors import check_choice
from triptych.pnn.objective import CrossValidatedError, Widths
from triptych.pnn.optimisers import OPTIMISERS, Search, check_budget, recorded
from triptych.pnn.search_network import TRACED

Optimiser = Callable[..., Any]
Bounds = tuple[float, float]  # the least and the greatest σ
Found = TypeVar("Found")

#: The names that `tune` and TunedPNNClassifier take as `search`.
SEARCHES = (*OPTIMISERS, "gradient")

_PROBES = np.array([0.01, 0.1, 0.5, 1, 2])  # the pre-scan's widths, if they suit the bounds
_ON_BOUND = 1.01  # a width within this factor of a bound is on it
_WIDEN = 10  # the factor by which that bound then moves out
_AROUND = {"class": 2, "feature": 10}  # the factor by which a width may leave the shared optimum
_ROUND_OFF = 1e-12  # errors that differ by less are equal


@dataclass(frozen=True)
class Tuning:
    """What a search found, and what it cost.

    Attributes
    ----------
    sigma
        The best widths, in a form that PNNClassifier takes: a number, a dict by class or an array
        by feature.
    error
        The cross-validated error at `sigma`.
    history
        The error of the search's choice at the start, and after each iteration.
    evaluations
        The number of candidates tried, including the pre-scan and any search for a shared width.
    bounds
        The range that was searched in the end.
    positions
        The widths tried in that range, indexed by iteration, agent and coordinate.
    """

    sigma: Any
    error: float
    history: np.ndarray
    evaluations: int
    bounds: tuple[float, float]
    positions: np.ndarray


def tune(
    objective: CrossValidatedError,
    search: str | Optimiser = "sma-repaired",
    *,
    widths: Widths = "shared",
    population: int = 30,
    iterations: int = 100,
    patience: int | None = 10,
    tolerance: float = 1e-4,
    bounds: tuple[float, float] = (0.01, 2.0),
    prescan: bool = True,
    around_shared: bool = True,
    random_state: int | np.random.Generator | None = 0,
) -> Tuning:
    """Minimise `objective` over the widths. TunedPNNClassifier describes the arguments.

    Examples
    --------
    >>> error = CrossValidatedError([[0], [1], [2], [7], [8], [9]], list("aaabbb"), cv=3)
    >>> found = tune(error, "grid", prescan=False)
    >>> found.error, found.evaluations
    (0.0, 40)
    """
    if not callable(search):
        check_choice("search", search, SEARCHES)
    check_budget(population, iterations, patience, tolerance, fewest=1)
    bounds = _checked_bounds(bounds)
    objective.size(widths)  # refuses widths that do not suit the objective, before any search
    searcher = _Searcher(
        objective=objective,
        search=search,
        population=population,
        iterations=iterations,
        patience=patience,
        tolerance=tolerance,
        rng=np.random.default_rng(random_state),
    )

    start = None
    earlier_evaluations = 0
    if prescan:
        start, bounds, earlier_evaluations = _prescan(objective, bounds)

    if widths == "shared":
        found, bounds = _search_shared(searcher, bounds, start, widen=prescan)
    elif around_shared:
        shared, _ = _search_shared(searcher, bounds, start, widen=prescan)
        earlier_evaluations += shared.evaluations
        centre = shared.x.item()
        bounds = (centre / _AROUND[widths], centre * _AROUND[widths])
        found = searcher.run(widths, bounds, centre)
    else:
        found = searcher.run(widths, bounds, start)

    return Tuning(
        sigma=objective.as_sigma(found.x, widths),
        error=float(found.fitness),
        history=np.asarray(found.history),
        evaluations=earlier_evaluations + found.evaluations,
        bounds=(float(bounds[0]), float(bounds[1])),
        positions=found.positions,
    )


def tune_each(
    objective: CrossValidatedError,
    searches: Sequence[str],
    bounds: Bounds,
    *,
    widen: bool,
    **budget: Any,
) -> dict[str, Tuning]:
    """Run several searches for a shared width, on equal terms. `budget` goes to `tune`.

    All have the same bounds and run to the end. So if a bound widens, all start afresh.
    """

    def run_all(bounds: Bounds, _: object = None) -> dict[str, Tuning]:
        return {
            search: tune(objective, search, bounds=bounds, prescan=False, patience=None, **budget)
            for search in searches
        }

    def promising(runs: dict[str, Tuning], bounds: Bounds) -> list[float]:
        """Where the searches ended, and any width beyond the bounds that does better than all."""
        below = np.geomspace(bounds[0], TRACED[0], 20)
        above = np.geomspace(bounds[1], TRACED[1], 20)
        outside = np.concatenate([below, above])
        least_error = min(run.error for run in runs.values())
        better = outside[objective(outside) < least_error - _ROUND_OFF]
        return [*(run.sigma for run in runs.values()), *better]

    runs = run_all(bounds)
    if widen:
        runs, _ = _widen_until_inside(runs, bounds, promising=promising, search_again=run_all)
    return runs


def rule_of_thumb(rows: int, features: int) -> float:
    """Return the width that best estimates a standard normal density, which is Silverman's rule.

    >>> round(rule_of_thumb(100, 1), 2)
    0.42
    """
    return float((4 / (features + 2) / rows) ** (1 / (features + 4)))


def _checked_bounds(bounds: Any) -> Bounds:
    is_pair = np.shape(bounds) == (2,) and np.asarray(bounds).dtype.kind in "iuf"
    if not is_pair or not 1e-6 <= bounds[0] < bounds[1] <= 1e6:
        raise InputError(f"bounds must be two rising widths from 1e-6 to 1e6; got {bounds!r}.")
    return bounds[0], bounds[1]


def _prescan(objective: CrossValidatedError, bounds: Bounds) -> tuple[float, Bounds, int]:
    """Return the best of a few probes, a range that brackets it, and the number of probes."""
    low, high = bounds
    inner = _PROBES[(low < _PROBES) & (high > _PROBES)]
    probes = np.r_[low, inner, high] if len(inner) >= 3 else np.geomspace(low, high, 5)
    errors = objective(probes)
    best = np.flatnonzero(errors == errors.min())  # several probes may tie

    lower_neighbours = np.r_[low / _WIDEN, probes[:-1]]
    upper_neighbours = np.r_[probes[1:], high * _WIDEN]
    bracket = (lower_neighbours[best[0]], upper_neighbours[best[-1]])
    return probes[best[len(best) // 2]], bracket, len(probes)


def _widen_until_inside(
    found: Found,
    bounds: Bounds,
    *,
    promising: Callable[[Found, Bounds], Sequence[float]],
    search_again: Callable[[Bounds, Found], Found],
) -> tuple[Found, Bounds]:
    """Move out any bound that a `promising` width is on or beyond, and search again, until none is.

    `found` is the result of a search within `bounds`. No bound moves out of the range `TRACED`.
    Return the last result, and its bounds.
    """
    while True:
        widths = promising(found, bounds)
        low, high = bounds
        if min(widths) < _ON_BOUND * low and low > TRACED[0]:
            low = max(low / _WIDEN, TRACED[0])
        if max(widths) > high / _ON_BOUND and high < TRACED[1]:
            high = min(high * _WIDEN, TRACED[1])
        if (low, high) == bounds:
            return found, bounds
        bounds = (low, high)
        found = search_again(bounds, found)


@dataclass(frozen=True, kw_only=True)
class _Searcher:
    """One method of search and its budget. Successive runs draw from one stream of numbers."""

    objective: CrossValidatedError
    search: str | Optimiser
    population: int
    iterations: int
    patience: int | None
    tolerance: float
    rng: np.random.Generator

    def run(self, widths: Widths, bounds: Bounds, start: float | None) -> Search:
        """Search a box from the point where all widths are `start`. The result's `x` is in σ."""
        if self.search == "gradient":
            return self._descend(widths, bounds, start)
        size = self.objective.size(widths)
        # The published SMA moves σ itself. Every other search moves log σ, as a width is a scale.
        moves_log = self.search != "sma"

        def to_position(sigma: float) -> np.ndarray:
            point = np.full(size, float(sigma))
            return np.log(point) if moves_log else point

        def to_sigma(position: np.ndarray) -> np.ndarray:
            if moves_log:
                return np.exp(position).clip(*bounds)  # exp(log b) can overshoot b
            return position

        search = self.search
        optimiser = partial(recorded, search) if callable(search) else OPTIMISERS[search]
        found = optimiser(
            lambda positions: self.objective(to_sigma(positions), widths),
            to_position(bounds[0]),
            to_position(bounds[1]),
            start=None if start is None else to_position(start),
            population=self.population,
            iterations=self.iterations,
            patience=self.patience,
            tolerance=self.tolerance,
            rng=self.rng,
        )
        return replace(found, x=to_sigma(found.x), positions=to_sigma(found.positions))

    def _descend(self, widths: Widths, bounds: Bounds, start: float | None) -> Search:
        """Run L-BFGS on the log-loss, and keep its last point that errs no more than its first.

        A few rows far from their class can rule the log-loss, which then falls as the error rises.
        """
        size = self.objective.size(widths)
        log_bounds = np.log(bounds)
        log_start = log_bounds.mean() if start is None else np.log(start)
        path = [np.full(size, log_start)]
        descent = minimize(
            lambda log_sigma: self.objective.log_loss(np.exp(log_sigma), widths),
            path[0],
            jac=True,
            method="L-BFGS-B",
            bounds=[log_bounds] * size,
            callback=lambda log_sigma: path.append(log_sigma.copy()),
            options={"maxiter": self.iterations, "ftol": 1e-4},
        )
        sigmas = np.exp(path).clip(*bounds)  # (steps, size)
        errors = self.objective(sigmas, widths)
        last = np.flatnonzero(errors <= errors[0] + _ROUND_OFF)[-1]
        return Search(
            x=sigmas[last],
            fitness=errors[last],
            history=errors[: last + 1],
            evaluations=descent.nfev,
            positions=sigmas[:, None],
        )


def _search_shared(
    searcher: _Searcher, bounds: Bounds, start: float | None, *, widen: bool
) -> tuple[Search, Bounds]:
    """Return the best shared width, counting every evaluation, and the bounds in the end."""

    def resume(wider: Bounds, earlier: Search) -> Search:
        later = searcher.run("shared", wider, earlier.x.item())
        better = later if later.fitness < earlier.fitness else earlier
        return replace(better, evaluations=earlier.evaluations + later.evaluations)

    found = searcher.run("shared", bounds, start)
    if not widen:
        return found, bounds
    return _widen_until_inside(
        found, bounds, promising=lambda found, _: [found.x.item()], search_again=resume
    )
