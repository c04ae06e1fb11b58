"""Labelling the test rows with the chosen network and with its rivals.

A method is "majority", "forest", "untuned", "shared", or the name of a search.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from triptych.cores import count_cores
from triptych.pnn.objective import CrossValidatedError
from triptych.pnn.searches import rule_of_thumb
from triptych.pnn.tuned import fit_members, mean_probabilities
from triptych.pnn.yours.analyse.choice import Choice, choose
from triptych.pnn.yours.analyse.scores import half_interval, held_out_scores
from triptych.pnn.yours.encoder import Encoder
from triptych.pnn.yours.read import Design, Problem, Split
from triptych.report import compare

TREES = 200
_LEAF_NUMBERS = 100_000  # in one tree's leaves, each of which holds a number for every class
_CHUNK = 5000  # new rows encoded at once


@dataclass(frozen=True, kw_only=True)
class Contest:
    """What was chosen on one split's training rows, and how each method did on its test rows."""

    choice: Choice
    predicted: dict[str, np.ndarray]  # the test rows' labels, by method
    scores: pd.DataFrame  # a row of `held_out_scores` for each method

    @property
    def chosen_labels(self) -> np.ndarray:
        return self.predicted[self.choice.search]

    @property
    def chosen_scores(self) -> pd.Series:
        return self.scores.loc[self.choice.search]


def run_contest(problem: Problem, split: Split, design: Design) -> Contest:
    """Choose a network on the training rows, then score it and its rivals on the test rows."""
    choice = choose(problem, split.train, design, split.seed)

    largest_class = np.bincount(problem.y[split.train]).argmax()
    predicted = {
        "majority": np.full(len(split.test), largest_class),
        "forest": _forest_labels(problem, split),
    }
    for method, (error, sigma) in _networks(problem, split, choice).items():
        shares = probabilities(problem, split.train, problem.X[split.test], error, sigma)
        predicted[method] = shares.argmax(axis=1)

    truth = problem.y[split.test]
    units = problem.units[split.test]
    scores = {method: held_out_scores(truth, labels, units) for method, labels in predicted.items()}
    return Contest(choice=choice, predicted=predicted, scores=pd.DataFrame(scores).T)


def probabilities(
    problem: Problem, stored: np.ndarray, X: np.ndarray, error: CrossValidatedError, sigma: float
) -> np.ndarray:
    """Return each class's probability for the rows of X, from a network that stores `stored`."""
    members = fit_members(error, problem.X[stored], problem.y[stored], sigma)
    chunks = (X[start : start + _CHUNK] for start in range(0, len(X), _CHUNK))
    return np.vstack([mean_probabilities(members, chunk) for chunk in chunks])


def leads_over_rivals(contest: Contest, truth: np.ndarray, units: np.ndarray) -> pd.DataFrame:
    """Return a row for each rival, with the chosen network's `lead` in accuracy over it.

    `margin` is the lead that chance could give. Both are in percentage points.
    """
    is_right = (contest.chosen_labels == truth).astype(int)
    rows = {}
    for method, labels in contest.predicted.items():
        if method == contest.choice.search:
            continue
        gains = is_right - (labels == truth)
        lead = 100 * gains.mean()
        margin = 100 * half_interval(gains, units)
        rows[method] = {"lead": lead, "margin": margin, "verdict": compare(lead, tie=margin)}
    return pd.DataFrame.from_dict(rows, orient="index")


def _networks(
    problem: Problem, split: Split, choice: Choice
) -> dict[str, tuple[CrossValidatedError, float]]:
    """Return each PNN's width, with the error that knows its scaling, priors and metrics."""
    shared = choice.trials["shared"]
    networks = {"untuned": (shared.error, rule_of_thumb(len(split.train), problem.X.shape[1]))}
    if choice.widths != "shared":
        networks["shared"] = (shared.error, shared.sigma)
    for search, run in choice.runs.items():
        networks[search] = (choice.error, run.sigma)
    return networks


def _forest_labels(problem: Problem, split: Split) -> np.ndarray:
    max_leaves = _LEAF_NUMBERS // len(problem.classes)  # or many classes would fill the memory
    forest = RandomForestClassifier(
        n_estimators=TREES,
        max_leaf_nodes=max_leaves if max_leaves < len(split.train) else None,
        random_state=split.seed,
        n_jobs=count_cores(),
    )
    encoder = Encoder(problem.is_text)
    forest.fit(encoder.fit_transform(problem.X[split.train]), problem.y[split.train])
    forest.set_params(
        n_jobs=1
    )  # threads would add the votes in any order, and so break ties anyhow
    return forest.predict(encoder.transform(problem.X[split.test]))
