"""Running a named search on a cross-validated error."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import minimize

from triptych import InputError
from triptych.errors import check_choice
from triptych.pnn.fast import TRACED
from triptych.pnn.objective import CrossValidatedError, Widths
from triptych.pnn.optimisers import OPTIMISERS, Search, check_budget, recorded

Optimiser = Callable[..., Any]

#: The names that `tune` and TunedPNNClassifier take as `search`.
SEARCHES = (*OPTIMISERS, "gradient")
_PROBES = np.array([0.01, 0.1, 0.5, 1, 2])  # the pre-scan's widths, if they suit the bounds
_WIDEN = 10  # how far a bound moves when the best width is on it
_AROUND = {"class": 2, "feature": 10}  # how far one width may stray from the shared optimum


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
    numbers = np.shape(bounds) == (2,) and np.asarray(bounds).dtype.kind in "iuf"
    if not numbers or not 1e-6 <= bounds[0] < bounds[1] <= 1e6:
        raise InputError(f"bounds must be two rising widths from 1e-6 to 1e6; got {bounds!r}.")
    options: dict[str, Any] = {
        "population": population,
        "iterations": iterations,
        "patience": patience,
        "tolerance": tolerance,
        "rng": np.random.default_rng(random_state),
    }
    size = objective.size(widths)
    start, spent = None, 0
    if prescan:
        start, bounds, spent = _prescan(objective, *bounds)
    run = partial(_run, objective, search, options=options)
    if widths == "shared" or around_shared:
        found = run("shared", 1, bounds, start)
        while prescan and (wider := widened(bounds, found.x.item())) != tuple(bounds):
            further, bounds = run("shared", 1, wider, found.x.item()), wider
            found, worse = sorted([found, further], key=lambda search: search.fitness)
            spent += worse.evaluations
    if widths != "shared":
        if around_shared:
            start, spent = found.x.item(), spent + found.evaluations
            bounds = (start / _AROUND[widths], start * _AROUND[widths])
        found = run(widths, size, bounds, start)
    return Tuning(
        objective.as_sigma(found.x, widths),
        float(found.fitness),
        np.asarray(found.history),
        spent + found.evaluations,
        (float(bounds[0]), float(bounds[1])),
        found.positions,
    )


def rule_of_thumb(rows: int, features: int) -> float:
    """Return the width that best estimates a standard normal density, which is Silverman's rule.

    >>> round(rule_of_thumb(100, 1), 2)
    0.42
    """
    return float((4 / (features + 2) / rows) ** (1 / (features + 4)))


def _prescan(
    objective: CrossValidatedError, low: float, high: float
) -> tuple[float, tuple[float, float], int]:
    """Return the best of a few probes, a range that brackets it, and the number of probes."""
    inner = _PROBES[(low < _PROBES) & (high > _PROBES)]
    probes = np.r_[low, inner, high] if len(inner) >= 3 else np.geomspace(low, high, 5)
    errors = objective(probes)
    best = np.flatnonzero(errors == errors.min())
    posts = np.r_[low / _WIDEN, probes, high * _WIDEN]
    return probes[best[len(best) // 2]], (posts[best[0]], posts[best[-1] + 2]), len(probes)


def widened(bounds: tuple[float, float], *ends: float) -> tuple[float, float]:
    """Return the bounds, with any that a search ended on moved out, as far as widths are traced."""
    low, high = bounds
    if min(ends) < 1.01 * low:
        low = min(low, max(low / _WIDEN, TRACED[0]))
    if max(ends) > high / 1.01:
        high = max(high, min(high * _WIDEN, TRACED[1]))
    return low, high


def _run(
    objective: CrossValidatedError,
    search: str | Optimiser,
    widths: Widths,
    size: int,
    bounds: tuple[float, float],
    start: float | None,
    options: dict[str, Any],
) -> Search:
    """Search a box, and return the best widths in the field `x`."""
    if search == "gradient":
        return _descend(objective, widths, size, bounds, start, options["iterations"])
    # The published SMA moves σ itself. Every other search moves log σ, as a width is a scale.
    encode = np.asarray if search == "sma" else np.log

    def decode(x: np.ndarray) -> np.ndarray:
        return x if search == "sma" else np.exp(x).clip(*bounds)  # exp(log b) can overshoot b

    low, high = (encode(np.full(size, float(bound))) for bound in bounds)
    first = None if start is None else encode(np.full(size, start))
    method = partial(recorded, search) if callable(search) else OPTIMISERS[search]
    found = method(lambda x: objective(decode(x), widths), low, high, start=first, **options)
    return replace(found, x=decode(found.x), positions=decode(found.positions))


def _descend(
    objective: CrossValidatedError,
    widths: Widths,
    size: int,
    bounds: tuple[float, float],
    start: float | None,
    iterations: int,
) -> Search:
    """Run L-BFGS on the log-loss, and keep its last point whose error is no worse than the first.

    A few rows far from their class can rule the log-loss, which then falls as the error rises.
    """
    box = np.log(bounds)
    path = [np.full(size, box.mean() if start is None else np.log(start))]
    found = minimize(
        lambda x: objective.log_loss(np.exp(x), widths),
        path[0],
        jac=True,
        method="L-BFGS-B",
        bounds=[box] * size,
        callback=lambda x: path.append(x.copy()),
        options={"maxiter": iterations, "ftol": 1e-4},
    )
    tried = np.exp(path).clip(*bounds)
    history = objective(tried, widths)
    last = np.flatnonzero(history <= history[0] + 1e-12)[-1]
    return Search(tried[last], history[last], history[: last + 1], found.nfev, tried[:, None])
