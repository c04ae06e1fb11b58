"""Choosing a network on the training rows, and labelling other rows with it and its rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from triptych.pnn.fast import TRACED
from triptych.pnn.metric import least_loss
from triptych.pnn.objective import CrossValidatedError, Priors, Scoring
from triptych.pnn.scaling import SCALINGS, Scaling
from triptych.pnn.searches import Tuning, rule_of_thumb, tune, widened
from triptych.pnn.threads import THREADS
from triptych.pnn.tuned import store, vote
from triptych.pnn.yours.encoder import Encoder
from triptych.pnn.yours.problem import Problem

TREES = 200
_CHUNK = 5000  # new rows encoded at once


@dataclass(frozen=True)
class Choice:
    """What was chosen on the training rows."""

    scaling: Scaling
    widths: str
    errors: dict[str, CrossValidatedError]  # for each kind of width tried, under its best priors
    least: dict[str, tuple[float, float]]  # and its least error over a grid, with that width
    runs: dict[str, Tuning]  # by search
    untuned: float  # a shared width

    @property
    def error(self) -> CrossValidatedError:
        return self.errors[self.widths]

    @property
    def search(self) -> str:
        """The search that got lowest, or the first of those that tie."""
        return min(self.runs, key=lambda search: round(self.runs[search].error, 12))


def training_error(
    problem: Problem, train: np.ndarray, scaling: Scaling = "z-scores", **options: Any
) -> CrossValidatedError:
    """Return the error over folds of the rows `train`, each encoded by its own training part."""
    X, y, encoder = problem.X[train], problem.y[train], Encoder(problem.is_text, scaling)
    return CrossValidatedError(X, y, groups=problem.groups(train), transformer=encoder, **options)


def choose(
    problem: Problem,
    train: np.ndarray,
    seed: int,
    *,
    search: Sequence[str],
    scaling: Scaling | Literal["auto"] = "auto",
    widths: str = "auto",
    priors: Priors | None = None,
    scoring: Scoring = "accuracy",
    bounds: Sequence[float] | None = None,
    **budget: Any,
) -> Choice:
    """Choose whatever is left open, from the rows `train` alone. The chapter states the rules."""
    X, y = problem.X[train], problem.y[train]
    if scaling == "auto":
        forms = (Encoder(problem.is_text, s).fit_transform(X) for s in SCALINGS)
        scaling = SCALINGS[least_loss(forms, y, problem.groups(train))]
    spans = {"shared": (0.01, max(2, round(X.shape[1] ** 0.5, 1))), "metric": (0.1, 5)}
    if bounds:
        spans = dict.fromkeys(spans, (bounds[0], bounds[1]))
    uneven = np.bincount(y).max() > 1.1 * np.bincount(y).min()
    errors, least = {}, {}
    for kind in ["shared"] + ["metric"] * (widths != "shared"):
        options = {"scoring": scoring, "priors": priors or "uniform", "random_state": seed}
        error = training_error(problem, train, scaling, metric=kind == "metric", **options)
        rivals = [error, *([error.with_priors("empirical")] if uneven and not priors else [])]
        grid = np.geomspace(*spans[kind], 40)
        errors[kind] = error = min(rivals, key=lambda rival: rival(grid).min().round(12))
        least[kind] = error(grid).min(), grid[error(grid).round(12).argmin()]
    if widths == "auto":
        # The folds score one metric at a time, and so miss what averaging them gains.
        plain = least["shared"][0]
        clearly = least["metric"][0] > plain + 2 * np.sqrt(plain * (1 - plain) / len(y))
        widths = "shared" if clearly else "metric"
    runs = run_searches(
        errors[widths], search, spans[widths], not bounds, random_state=seed, **budget
    )
    return Choice(scaling, widths, errors, least, runs, rule_of_thumb(*X.shape))


def run_searches(
    error: CrossValidatedError,
    searches: Sequence[str],
    bounds: tuple[float, float],
    movable: bool,
    **budget: Any,
) -> dict[str, Tuning]:
    """Run each search. A `movable` bound moves out if one ends on it, or if better lies beyond."""
    runs = {
        s: tune(error, s, bounds=bounds, prescan=False, patience=None, **budget) for s in searches
    }
    best = min(run.error for run in runs.values())
    outside = np.concatenate([np.geomspace(*span, 20) for span in zip(bounds, TRACED, strict=True)])
    ends = [*(run.sigma for run in runs.values()), *outside[error(outside) < best - 1e-12]]
    if movable and (wider := widened(bounds, *ends)) != bounds:
        return run_searches(error, searches, wider, movable, **budget)
    return runs


def probabilities(
    problem: Problem, stored: Any, X: np.ndarray, error: CrossValidatedError, sigma: float
) -> np.ndarray:
    """Return each class's probability for the rows of X, from a network that stores `stored`."""
    members = store(error, problem.X[stored], problem.y[stored], sigma)
    return np.vstack([vote(members, X[i : i + _CHUNK]) for i in range(0, len(X), _CHUNK)])


def contest(
    problem: Problem, train: np.ndarray, test: np.ndarray, choice: Choice, seed: int
) -> dict[str, np.ndarray]:
    """Return the labels that each search's network, and each yardstick, gives the rows `test`."""
    networks = {"untuned": (choice.errors["shared"], choice.untuned)}
    if choice.widths != "shared":
        networks["shared"] = choice.errors["shared"], choice.least["shared"][1]
    networks |= {search: (choice.error, run.sigma) for search, run in choice.runs.items()}
    return {
        "majority": np.full(len(test), np.bincount(problem.y[train]).argmax()),
        "forest": forest_labels(problem, train, test, seed),
    } | {
        name: probabilities(problem, train, problem.X[test], *network).argmax(axis=1)
        for name, network in networks.items()
    }


def forest_labels(problem: Problem, train: np.ndarray, test: np.ndarray, seed: int) -> np.ndarray:
    """Return the labels that a random forest gives the rows `test`."""
    encoder = Encoder(problem.is_text)
    # Each node holds a number for every class, so many classes need a limit on memory.
    leaves = 100_000 // len(problem.classes)
    limit = leaves if leaves < len(train) else None
    forest = RandomForestClassifier(TREES, max_leaf_nodes=limit, random_state=seed, n_jobs=THREADS)
    forest.fit(encoder.fit_transform(problem.X[train]), problem.y[train])
    # Threads would add the votes in any order, and so break ties at random.
    return forest.set_params(n_jobs=1).predict(encoder.transform(problem.X[test]))
