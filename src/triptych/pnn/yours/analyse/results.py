"""The whole analysis, stage by stage."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from triptych.pnn.yours.analyse.choice import Choice, ErrorCurve, error_curve
from triptych.pnn.yours.analyse.contest import (
    Contest,
    leads_over_rivals,
    probabilities,
    run_contest,
)
from triptych.pnn.yours.analyse.repeats import Repeats, repeat_contest
from triptych.pnn.yours.analyse.scores import beats_chance, class_scores
from triptych.pnn.yours.read import NewRows, Problem, Task
from triptych.pnn.yours.read.labels import class_names


@dataclass(frozen=True, kw_only=True)
class Mistakes:
    """Where the chosen network goes wrong. Classes are in the order that a reader expects."""

    training_labels: np.ndarray  # what it says of the rows that it stores
    training_accuracy: float
    confusion: pd.DataFrame  # test rows, by true class and predicted class
    by_class: pd.DataFrame  # see `class_scores`


@dataclass(frozen=True, kw_only=True)
class TableScore:
    """The accuracy on a second table's labelled rows, some of which may not be new."""

    n_rows: int
    accuracy: float
    n_familiar: int  # rows that share all features, or an identifier, with a stored row
    rest_accuracy: float | None  # on the others, if there are any


@dataclass(frozen=True, kw_only=True)
class Results:
    """All that the report shows. Everything but `repeats` is about the first split."""

    task: Task
    contest: Contest
    curve: ErrorCurve
    leads: pd.DataFrame  # see `leads_over_rivals`
    beats_chance: bool
    mistakes: Mistakes
    repeats: Repeats | None
    probabilities: np.ndarray  # (rows, classes): for the `predict` table, or else the test rows
    test_score: TableScore | None  # if there is a test table
    predict_score: TableScore | None  # if there is a `predict` table with labels

    @property
    def choice(self) -> Choice:
        return self.contest.choice


def analyse(task: Task) -> Results:
    """Choose a network, test it beside its rivals, and label any new rows."""
    problem = task.problem
    contest = run_contest(problem, task.split, task.design)

    truth = problem.y[task.split.test]
    units = problem.units[task.split.test]
    leads = leads_over_rivals(contest, truth, units)
    repeats = repeat_contest(task, contest, leads) if len(task.splits) > 1 else None

    test_score = None
    if task.test_table is not None:
        test_score = _score_table(task.test_table, contest.chosen_labels)

    predict_score = None
    new = task.predict_table
    if new is None:
        shares = _ask(problem, contest.choice, task.split.train, problem.X[task.split.test])
    else:
        # The test is over, so this network may store the test rows too.
        every_row = np.concatenate([task.split.train, task.split.test])
        shares = _ask(problem, contest.choice, every_row, new.X)
        if new.is_labelled.any():
            predict_score = _score_table(new, shares[new.is_labelled].argmax(axis=1))

    return Results(
        task=task,
        contest=contest,
        curve=error_curve(contest.choice),
        leads=leads,
        beats_chance=beats_chance(truth, contest.chosen_labels, units),
        mistakes=_find_mistakes(task, contest),
        repeats=repeats,
        probabilities=shares,
        test_score=test_score,
        predict_score=predict_score,
    )


def _ask(problem: Problem, choice: Choice, stored: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return the chosen network's probabilities for X, when it stores the rows `stored`."""
    return probabilities(problem, stored, X, choice.error, choice.tuning.sigma)


def _find_mistakes(task: Task, contest: Contest) -> Mistakes:
    problem = task.problem
    train = task.split.train
    training_labels = _ask(problem, contest.choice, train, problem.X[train]).argmax(axis=1)

    truth = class_names(problem.y[task.split.test], problem.classes)
    predicted = class_names(contest.chosen_labels, problem.classes)
    names = list(truth.categories)
    counts = pd.crosstab(truth, predicted, dropna=False).to_numpy()
    confusion = pd.DataFrame(counts, index=names, columns=names)

    training_rows = class_names(problem.y[train], problem.classes).value_counts()
    return Mistakes(
        training_labels=training_labels,
        training_accuracy=(training_labels == problem.y[train]).mean(),
        confusion=confusion,
        by_class=class_scores(confusion, training_rows),
    )


def _score_table(rows: NewRows, predicted: np.ndarray) -> TableScore:
    """Score the labels `predicted` for a table's labelled rows."""
    is_right = predicted == rows.y[rows.is_labelled]
    is_familiar = (rows.is_copy | rows.is_relative)[rows.is_labelled]
    return TableScore(
        n_rows=len(is_right),
        accuracy=is_right.mean(),
        n_familiar=is_familiar.sum(),
        rest_accuracy=None if is_familiar.all() else is_right[~is_familiar].mean(),
    )
