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

REDRAW = 0.03  # the chance that a slime mould agent starts afresh: z of Li et al. (2020)
GRID_POINTS = 40
# The particle swarm's constriction, χ and χφ/2 for φ = 4.1 (Clerc and Kennedy, 2002).
_INERTIA = 0.7298
_ACCELERATION = 1.4962
# The genetic algorithm mutates one coordinate of a child on average, or fewer if it has few.
_MAX_MUTATION_RATE = 0.2
_MUTATION_SIZE = 0.1  # the standard deviation at the start, as a share of the box


@dataclass(frozen=True)
class Search:
    """A search's best point and its history. Population 0 is the starting population."""

    x: np.ndarray  # the best point; of equals, the first found
    fitness: float
    history: np.ndarray  # the best fitness so far, after each population
    evaluations: int
    positions: np.ndarray  # indexed by population, agent and coordinate


@dataclass(kw_only=True)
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
    best_fitness: float = np.inf
    history: list[float] = field(default_factory=list)
    positions: list[np.ndarray] = field(default_factory=list)

    def draw(self, count: int) -> np.ndarray:
        """Return points drawn evenly from the box."""
        shares = self.rng.random((count, len(self.lower)))
        return self.lower + (self.upper - self.lower) * shares

    def begin(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the starting population and its fitness."""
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
        leader = fitness.argmin()
        if fitness[leader] < self.best_fitness:
            self.best = x[leader].copy()
            self.best_fitness = float(fitness[leader])
        self.history.append(self.best_fitness)
        self.positions.append(x)
        return x, fitness

    def countdown(self) -> Iterator[float]:
        """Yield 1 − t/T for each iteration t, until the budget or the patience runs out."""
        for t in range(1, self.iterations + 1):
            if self.has_stalled():
                return
            yield 1 - t / self.iterations

    def has_stalled(self) -> bool:
        """Say whether the last `patience` iterations have gained no more than `tolerance`."""
        if self.patience is None or len(self.history) <= self.patience:
            return False
        gain = self.history[-1 - self.patience] - self.best_fitness
        return gain <= self.tolerance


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
    """Check the arguments, let `method` move the agents, and return the record."""
    lower = _as_point(lower)
    upper = _as_point(upper)
    start = None if start is None else _as_point(start)
    _check_box(lower, upper, start)
    check_budget(population, iterations, patience, tolerance)
    run = _Run(
        objective=objective,
        lower=lower,
        upper=upper,
        population=population,
        iterations=iterations,
        patience=patience,
        tolerance=tolerance,
        rng=rng,
        start=start,
    )
    method(run, **options)
    return Search(
        x=run.best,
        fitness=run.best_fitness,
        history=np.array(run.history),
        evaluations=sum(len(x) for x in run.positions),
        positions=np.array(run.positions),
    )


def _as_point(coordinates: ArrayLike) -> np.ndarray:
    return np.array(coordinates, dtype=np.float64, ndmin=1)


def _check_box(lower: np.ndarray, upper: np.ndarray, start: np.ndarray | None) -> None:
    if lower.ndim > 1 or lower.shape != upper.shape or not np.isfinite([lower, upper]).all():
        raise InputError("lower and upper must each hold one finite number for every coordinate.")
    if (lower > upper).any():
        raise InputError("A lower bound is above its upper bound.")
    if start is not None and (start.shape != lower.shape or not np.isfinite(start).all()):
        raise InputError("start must hold one finite number for every coordinate.")


def check_budget(
    population: int, iterations: int, patience: int | None, tolerance: float, *, fewest: int = 0
) -> None:
    """Refuse a budget that no search can keep, or one of fewer than `fewest` iterations."""
    _check_count("population", population, least=2)
    _check_count("iterations", iterations, least=fewest)
    if patience is not None:
        _check_count("patience", patience, least=1)
    if not isinstance(tolerance, int | float | np.number) or not tolerance >= 0:  # NaN fails too
        raise InputError(f"tolerance must be a number, 0 or more; got {tolerance!r}.")


def _check_count(name: str, count: Any, *, least: int) -> None:
    if not isinstance(count, int | np.integer) or count < least:
        raise InputError(f"{name} must be a whole number, {least} or more; got {count!r}.")


def recorded(
    optimiser: Callable[..., Any], objective: Objective, lower: Any, upper: Any, **options: Any
) -> Search:
    """Run a user's optimiser. Unless it returns a `Search`, make one of the points that it tried.

    Its objective takes a population, or one point alone.
    """
    points: list[np.ndarray] = []
    values: list[float] = []

    def recording_objective(x: ArrayLike) -> Any:
        tried = np.clip(np.reshape(x, (-1, len(lower))), lower, upper)
        fitness = objective(tried)
        points.extend(tried)
        values.extend(fitness)
        return fitness if np.ndim(x) == 2 else float(fitness[0])

    found = optimiser(recording_objective, lower, upper, **options)
    if isinstance(found, Search):
        return found
    if not points:
        raise InputError("The function given as `search` never called its objective.")
    if options["start"] is not None:
        recording_objective(options["start"])
    return _as_search(points, values, options["population"])


def _as_search(points: list[np.ndarray], values: list[float], population: int) -> Search:
    """Deal points into populations, in order. The last point is repeated to fill the last one."""
    n_missing = -len(points) % population
    positions = np.array(points + [points[-1]] * n_missing)
    best_so_far = np.minimum.accumulate(values + [values[-1]] * n_missing)
    best = np.argmin(values)
    return Search(
        x=points[best],
        fitness=values[best],
        history=best_so_far[population - 1 :: population],
        evaluations=len(points),
        positions=positions.reshape(-1, population, positions.shape[1]),
    )


# The methods. In each, `x` is the population, (agents, coordinates).


def sma_weights(fitness: np.ndarray, r: np.ndarray) -> np.ndarray:
    """Return the slime mould weight W for each agent and coordinate, from uniform draws `r`."""
    order = fitness.argsort(kind="stable")
    best = fitness[order[0]]
    worst = fitness[order[-1]]
    spread = worst - best if worst > best else 1
    change = np.log10((fitness - best) / spread + 1)
    worse_half = order[len(order) // 2 :]
    change[worse_half] *= -1
    return 1 + r * change[:, None]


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
    n_agents, n_coordinates = x.shape
    approaches = draws[0] < p[:, None]
    vb = np.arctanh(remaining) * (2 * draws[1] - 1)
    vc = remaining * (2 * draws[2] - 1)
    partners = (draws[3:] * n_agents).astype(np.intp)  # A and B, drawn afresh for each coordinate
    x_a, x_b = x[partners, np.arange(n_coordinates)]
    return np.where(approaches, best + vb * (weights * x_a - x_b), vc * x)


def _sma(run: _Run, *, recentre: bool = False, rescale: bool = False, flip: bool = False) -> None:
    """The slime mould algorithm of Li et al. (2020), with a switch for each of two repairs.

    `recentre` measures positions from the best point, not from zero. `rescale` measures fitness
    in units of the median gap to the best. `flip` swaps the signs in W, to study that mistake.
    """
    x, fitness = run.begin()
    for remaining in run.countdown():
        draws = run.rng.random((7, *x.shape))  # five for the step, one for W and one for redrawing
        weights = sma_weights(fitness, -draws[5] if flip else draws[5])

        gap = fitness - run.best_fitness
        if rescale:
            median_gap = np.sort(gap)[len(gap) // 2]
            gap = gap / max(median_gap, 1e-100)
        p = np.tanh(gap)

        origin = run.best if recentre else 0.0
        x = origin + sma_step(x - origin, run.best - origin, weights, p, remaining, draws[:5])
        is_redrawn = draws[6, :, 0] < REDRAW
        if is_redrawn.any():
            x[is_redrawn] = run.draw(is_redrawn.sum())
        x, fitness = run.evaluate(x)


def _pso(run: _Run) -> None:
    """Particle swarm optimisation, with the constriction of Clerc and Kennedy (2002)."""
    x, own_best_fitness = run.begin()
    own_best = x.copy()
    velocity = np.zeros_like(x)
    for _ in run.countdown():
        draws = run.rng.random((2, *x.shape))
        pull = draws[0] * (own_best - x) + draws[1] * (run.best - x)
        velocity = _INERTIA * velocity + _ACCELERATION * pull
        moved, fitness = run.evaluate(x + velocity)
        velocity = moved - x  # a wall takes away the speed that would have crossed it
        x = moved
        is_better = fitness < own_best_fitness
        own_best[is_better] = x[is_better]
        own_best_fitness[is_better] = fitness[is_better]


def _ga(run: _Run) -> None:
    """A genetic algorithm: tournaments of two, blend crossover, mutation and one elite."""
    x, fitness = run.begin()
    n_agents, n_coordinates = x.shape
    mutation_rate = min(_MAX_MUTATION_RATE, 1 / n_coordinates)
    for remaining in run.countdown():
        one, other = run.rng.integers(n_agents, size=(2, 2, n_agents))  # each (parents, children)
        winners = np.where(fitness[one] <= fitness[other], one, other)
        mother, father = x[winners]

        # A child lies between its parents, or beyond either by up to half their distance apart.
        draws = run.rng.random((2, *x.shape))
        children = mother + (2 * draws[0] - 0.5) * (father - mother)

        mutation_size = _MUTATION_SIZE * remaining * (run.upper - run.lower)
        mutation = mutation_size * run.rng.standard_normal(x.shape)
        children += np.where(draws[1] < mutation_rate, mutation, 0)

        children[0] = run.best
        x, fitness = run.evaluate(children)


def _grid(run: _Run) -> None:
    """Forty even steps, then `start`. Two or three coordinates share them; more move together."""
    n_coordinates = len(run.lower)
    if n_coordinates <= 3:
        steps = np.linspace(0, 1, int(GRID_POINTS ** (1 / n_coordinates)))
        lattice = np.meshgrid(*[steps] * n_coordinates)
        shares = np.stack(lattice, axis=-1).reshape(-1, n_coordinates)
    else:
        shares = np.linspace(0, 1, GRID_POINTS)[:, None]
    points = run.lower + (run.upper - run.lower) * shares
    if run.start is not None:
        points = np.vstack([points, run.start])
    run.evaluate(points)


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
