"""Which columns the network leans on, and whether a few of them all but define the label."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from triptych.pnn.yours.analyse.contest import Contest, probabilities
from triptych.pnn.yours.encoder import Encoder
from triptych.pnn.yours.read import Problem, Split

#: Of a wider table, only the columns that the random forest uses most are ranked.
MOST_RANKED = 40
_SHUFFLED_ROWS = 4000  # that the network is asked about, over all the columns

#: So many columns define the label, if a small tree on them alone has this accuracy and makes
#: no more than this share of the majority class's mistakes.
_FEW = 3
_DEFINING_ACCURACY = 0.97
_DEFINING_MISTAKES = 0.2
_FEWEST_LEAVES = 16


@dataclass(frozen=True, kw_only=True)
class Importance:
    """What each column is worth on the test rows."""

    falls: pd.Series  # in the true class's mean probability, by column, the greatest first
    defining: list[str]  # the few columns that all but define the label, if there are such
    defining_accuracy: float | None


def rank_columns(problem: Problem, split: Split, contest: Contest) -> Importance:
    """Shuffle each column among the test rows in turn, which is permutation importance."""
    columns = np.argsort(-contest.forest_importances, kind="stable")[:MOST_RANKED]
    rng = np.random.default_rng(split.seed)
    # A short test is used several times over, and a long one sampled.
    n_rows = min(_SHUFFLED_ROWS // len(columns), 10 * len(split.test))
    places = np.resize(rng.permutation(len(split.test)), n_rows)
    rows = split.test[places]
    truth = problem.y[rows]

    tables = np.tile(problem.X[rows], (len(columns), 1, 1))  # (columns, rows, features)
    for table, column in zip(tables, columns, strict=True):
        table[:, column] = rng.permutation(table[:, column])
    shuffled = probabilities(contest.members, tables.reshape(-1, problem.X.shape[1]))
    is_true_class = truth[:, None] == np.arange(shuffled.shape[1])
    before = (contest.probabilities[places] * is_true_class).sum() / n_rows
    after = (shuffled.reshape(len(columns), n_rows, -1) * is_true_class).sum(axis=(1, 2)) / n_rows
    falls = (before - after).round(9)

    ranking = np.argsort(-falls, kind="stable")
    names = np.array(list(problem.columns.features), dtype=object)
    defining, accuracy = _defining_columns(problem, split, contest, columns[ranking])
    return Importance(
        falls=pd.Series(falls[ranking], index=names[columns[ranking]]),
        defining=names[defining].tolist(),
        defining_accuracy=accuracy,
    )


def _defining_columns(
    problem: Problem, split: Split, contest: Contest, ranked: np.ndarray
) -> tuple[np.ndarray, float | None]:
    """Return the fewest of the best columns that give the label, and their accuracy."""
    majority_error = 1 - contest.scores.at["majority", "accuracy"]
    n_leaves = max(_FEWEST_LEAVES, 2 * len(problem.classes))
    for count in range(1, 1 + min(_FEW, problem.X.shape[1] - 1)):
        columns = ranked[:count]
        X = problem.X[:, columns]
        encoder = Encoder(np.array(problem.is_text)[columns].tolist()).fit(X[split.train])
        tree = DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0)
        tree.fit(encoder.transform(X[split.train]), problem.y[split.train])
        accuracy = tree.score(encoder.transform(X[split.test]), problem.y[split.test])
        if accuracy >= _DEFINING_ACCURACY and 1 - accuracy < _DEFINING_MISTAKES * majority_error:
            return columns, accuracy
    return ranked[:0], None
