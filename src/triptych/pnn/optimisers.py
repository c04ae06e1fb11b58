"""Searches for the minimum of a function in a box, a whole population at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from triptych import InputError

#: Maps a population, one point in each row, to one fitness for each. Lower is better.
Objective = Callable[[np.ndarray], np.ndarray]

REDRAW = 0.03  # z of Li et al. (2020)
GRID_POINTS = 40


@dataclass(frozen=True)
class Search:
    """A search's best point and its history. Population 0 is the starting population."""

    x: np.ndarray  # the best point; of equals, the first found
    fitness: float
    history: np.ndarray  # the best fitness so far, after each population
    evaluations: int
    positions: np.ndarray  # indexed by population, agent and coordinate


@dataclass
class _Run:
    """What all searches share: the box, the budget and the record."""

    objective: Objective
    lower: np.ndarray
    upper: np.ndarray
    population: int
    iterations: int
    patience: int | None
    tolerance: float
    rng: np.random.Generator
    start: np.ndarray | None
    best: np.ndarray = field(init=False)
    history: list[float] = field(default_factory=list)
    positions: list[np.ndarray] = field(default_factory=list)

    def draw(self, count: int) -> np.ndarray:
        return self.lower + (self.upper - self.lower) * self.rng.random((count, len(self.lower)))

    def begin(self) -> tuple[np.ndarray, np.ndarray]:
        x = self.draw(self.population)
        if self.start is not None:
            x[0] = self.start
        return self.evaluate(x)

    def evaluate(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Clip a population to the box, record it, and return it with its fitness."""
        x = np.minimum(np.maximum(x, self.lower), self.upper)
        fitness = np.array(self.objective(x), dtype=np.float64)
        if fitness.shape != (len(x),) or not np.isfinite(fitness).all():
            raise InputError("The objective must return one finite number for each row.")
        leader, so_far = fitness.argmin(), self.history[-1] if self.history else np.inf
        if fitness[leader] < so_far:
            self.best, so_far = x[leader].copy(), float(fitness[leader])
        self.history.append(so_far)
        self.positions.append(x)
        return x, fitness

    def countdown(self) -> Iterator[float]:
        """Yield 1 − t/T for each iteration t, until the budget or the patience runs out."""
        wait = self.patience or self.iterations
        for t in range(1, self.iterations + 1):
            if t > wait and self.history[-1 - wait] - self.history[-1] <= self.tolerance:
                return
            yield 1 - t / self.iterations


def _search(
    method: Callable[..., None],
    objective: Objective,
    lower: ArrayLike,
    upper: ArrayLike,
    *,
    population: int = 30,
    iterations: int = 100,
    patience: int | None = None,
    tolerance: float = 0.0,
    rng: np.random.Generator,
    start: ArrayLike | None = None,
    **options: Any,
) -> Search:
    low, high = (np.array(bound, dtype=np.float64, ndmin=1) for bound in (lower, upper))
    first = None if start is None else np.array(start, dtype=np.float64, ndmin=1)
    if low.ndim > 1 or low.shape != high.shape or not np.isfinite([low, high]).all():
        raise InputError("lower and upper must each hold one finite number for every coordinate.")
    if (low > high).any():
        raise InputError("A lower bound is above its upper bound.")
    if first is not None and (first.shape != low.shape or not np.isfinite(first).all()):
        raise InputError("start must hold one finite number for every coordinate.")
    check_budget(population, iterations, patience, tolerance)
    run = _Run(objective, low, high, population, iterations, patience, tolerance, rng, first)
    method(run, **options)
    evaluations = sum(map(len, run.positions))
    return Search(
        run.best, run.history[-1], np.array(run.history), evaluations, np.array(run.positions)
    )


def recorded(
    optimiser: Callable[..., Any], objective: Objective, lower: Any, upper: Any, **options: Any
) -> Search:
    """Run a user's optimiser. Unless it returns a `Search`, make one of the points that it tried.

    Its objective takes a population, or one point alone.
    """
    points, values = list[np.ndarray](), list[float]()

    def watched(x: ArrayLike) -> Any:
        tried = np.clip(np.reshape(x, (-1, len(lower))), lower, upper)
        fitness = objective(tried)
        points.extend(tried)
        values.extend(fitness)
        return fitness if np.ndim(x) == 2 else float(fitness[0])

    if isinstance(found := optimiser(watched, lower, upper, **options), Search):
        return found
    if not points:
        raise InputError("The function given as `search` never called its objective.")
    if options["start"] is not None:
        watched(options["start"])
    size, best = options["population"], int(np.argmin(values))
    padding = -len(points) % size  # the last population may be short
    history = np.minimum.accumulate(values + values[-1:] * padding)[size - 1 :: size]
    positions = np.reshape(points + points[-1:] * padding, (-1, size, len(lower)))
    return Search(points[best], values[best], history, len(points), positions)


def check_budget(
    population: int, iterations: int, patience: int | None, tolerance: float, *, fewest: int = 0
) -> None:
    """Refuse a budget that no search can keep, or one of fewer than `fewest` iterations."""
    counts = [("population", population, 2), ("iterations", iterations, fewest)]
    if patience is not None:
        counts.append(("patience", patience, 1))
    for name, count, least in counts:
        if not isinstance(count, int | np.integer) or count < least:
            raise InputError(f"{name} must be a whole number, {least} or more; got {count!r}.")
    if not isinstance(tolerance, int | float | np.number) or not tolerance >= 0:
        raise InputError(f"tolerance must be a number, 0 or more; got {tolerance!r}.")


def sma_weights(fitness: np.ndarray, r: np.ndarray) -> np.ndarray:
    """Return the slime mould weight W for each agent and coordinate, from uniform draws `r`."""
    order = fitness.argsort(kind="stable")
    best, worst = fitness[order[0]], fitness[order[-1]]
    size = np.log10((fitness - best) / ((worst - best) or 1) + 1)
    size[order[len(order) // 2 :]] *= -1
    return 1 + r * size[:, None]


def sma_step(
    x: np.ndarray,
    best: np.ndarray,
    weights: np.ndarray,
    p: np.ndarray,
    remaining: float,
    draws: np.ndarray,
) -> np.ndarray:
    """Move the agents `x` by one step. Each coordinate approaches `best` or shrinks towards zero.

    `p` is each agent's probability of approaching, and `remaining` is 1 − t/T at iteration t of T.
    `draws` stacks five uniform arrays shaped like `x`. They choose the move, the step factors vb
    and vc, and the two random agents A and B.
    """
    vb, vc = np.arctanh(remaining) * (2 * draws[1] - 1), remaining * (2 * draws[2] - 1)
    x_a, x_b = x[(draws[3:] * len(x)).astype(np.intp), np.arange(x.shape[1])]
    return np.where(draws[0] < p[:, None], best + vb * (weights * x_a - x_b), vc * x)


def _sma(run: _Run, *, recentre: bool = False, rescale: bool = False, flip: bool = False) -> None:
    """The slime mould algorithm of Li et al. (2020), with a switch for each of two repairs.

    `recentre` measures positions from the best point, not from zero. `rescale` measures fitness
    in units of the median gap to the best. `flip` swaps the signs in W, to study that mistake.
    """
    x, fitness = run.begin()
    for remaining in run.countdown():
        draws = run.rng.random((7, *x.shape))
        weights = sma_weights(fitness, -draws[5] if flip else draws[5])
        gap = fitness - run.history[-1]
        unit = max(np.sort(gap)[len(gap) // 2], 1e-100) if rescale else 1.0
        p = np.tanh(gap / unit)
        origin = run.best if recentre else 0.0
        x = origin + sma_step(x - origin, run.best - origin, weights, p, remaining, draws[:5])
        redrawn = draws[6, :, 0] < REDRAW
        if redrawn.any():
            x[redrawn] = run.draw(redrawn.sum())
        x, fitness = run.evaluate(x)


def _pso(run: _Run) -> None:
    """Particle swarm optimisation, with the constriction of Clerc and Kennedy (2002)."""
    x, fitness = run.begin()
    velocity, own, own_fitness = np.zeros_like(x), x.copy(), fitness
    for _ in run.countdown():
        pulls = run.rng.random((2, *x.shape))
        velocity = 0.7298 * velocity + 1.4962 * (pulls[0] * (own - x) + pulls[1] * (run.best - x))
        moved, fitness = run.evaluate(x + velocity)
        x, velocity = moved, moved - x  # a wall takes away the speed that would have crossed it
        better = fitness < own_fitness
        own[better], own_fitness[better] = x[better], fitness[better]


def _ga(run: _Run) -> None:
    """A genetic algorithm: tournaments of two, blended children, mutation and one elite."""
    x, fitness = run.begin()
    for remaining in run.countdown():
        one, other = run.rng.integers(len(x), size=(2, 2, len(x)))
        mother, father = x[np.where(fitness[one] <= fitness[other], one, other)]
        blend, chance = run.rng.random((2, *x.shape))
        children = mother + (2 * blend - 0.5) * (father - mother)
        mutation = 0.1 * remaining * (run.upper - run.lower) * run.rng.standard_normal(x.shape)
        children += mutation * (chance < min(0.2, 1 / x.shape[1]))
        children[0] = run.best
        x, fitness = run.evaluate(children)


def _grid(run: _Run) -> None:
    """Forty even steps, then `start`. Two or three coordinates share them; more move together."""
    d = len(run.lower)
    if d <= 3:
        steps = np.linspace(0, 1, int(GRID_POINTS ** (1 / d)))
        shares = np.stack(np.meshgrid(*[steps] * d), axis=-1).reshape(-1, d)
    else:
        shares = np.linspace(0, 1, GRID_POINTS)[:, None]
    points = run.lower + (run.upper - run.lower) * shares
    run.evaluate(points if run.start is None else np.vstack([points, run.start]))


def _random(run: _Run) -> None:
    """Uniform draws that learn nothing from one another."""
    run.begin()
    for _ in run.countdown():
        run.evaluate(run.draw(run.population))


#: Each is called as `(objective, lower, upper, *, population, iterations, patience, tolerance,
#: rng, start)`. It stops early once the best fitness has fallen by no more than `tolerance` over
#: `patience` iterations. `start`, a known good point, joins the first population.
OPTIMISERS: dict[str, Callable[..., Search]] = {
    "sma": partial(_search, _sma),
    "sma-repaired": partial(_search, _sma, recentre=True, rescale=True),
    "pso": partial(_search, _pso),
    "ga": partial(_search, _ga),
    "grid": partial(_search, _grid),
    "random": partial(_search, _random),
}
