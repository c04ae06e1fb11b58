"""The other classifiers that the network is compared with."""

from itertools import product

import numpy as np
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from triptych.cores import count_cores
from triptych.pnn.scaling import Scaling
from triptych.pnn.threads import share
from triptych.pnn.yours.encoder import Encoder
from triptych.pnn.yours.read import Problem, Split
from triptych.pnn.yours.read.splits import sample_rows

TREES = 200
_LEAF_NUMBERS = 100_000  # in one tree's leaves, each of which holds a number for every class

#: An SVM's time grows faster than the square of its rows. It is fitted to so many, at most.
SVM_ROWS = 5000
_SVM_TUNING_ROWS = 1000
_PENALTIES = (1, 10, 100)  # C
_GAMMAS = (0.1, 0.3, 1, 3)  # times scikit-learn's default, one over the total variance


def fit_forest(problem: Problem, split: Split) -> tuple[RandomForestClassifier, Encoder]:
    """Return a random forest of the training rows, and the encoder of its inputs."""
    max_leaves = _LEAF_NUMBERS // len(problem.classes)  # or many classes would fill the memory
    forest = RandomForestClassifier(
        n_estimators=TREES,
        max_leaf_nodes=max_leaves if max_leaves < len(split.train) else None,
        random_state=split.seed,
        n_jobs=count_cores(),
    )
    encoder = Encoder(problem.is_text)
    forest.fit(encoder.fit_transform(problem.X[split.train]), problem.y[split.train])
    # Threads would add the votes in any order, and so break ties differently each time.
    forest.set_params(n_jobs=1)
    return forest, encoder


def svm_labels(
    problem: Problem, split: Split, scaling: Scaling, folds: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Label the test rows by an SVM with a Gaussian kernel, tuned on the network's own folds."""
    encoder = Encoder(problem.is_text, scaling)
    X = encoder.fit_transform(problem.X[split.train])
    y = problem.y[split.train]
    if len(set(y)) == 1:
        return np.full(len(split.test), y[0])
    unit = 1 / max(X.var(axis=0).sum(), 1e-12)
    penalty, gamma = _tune_svm(X * np.sqrt(unit), y, folds, split.seed)

    rows = sample_rows(y, SVM_ROWS, split.seed)
    svm = SVC(C=penalty, gamma=gamma * unit).fit(X[rows], y[rows])
    parts = np.array_split(split.test, min(count_cores(), len(split.test)))
    tasks = [(encoder.transform(problem.X[part]),) for part in parts]
    return np.concatenate(share(svm.predict, tasks, len(split.test) * len(rows)))


def _tune_svm(
    X: np.ndarray, y: np.ndarray, folds: list[tuple[np.ndarray, np.ndarray]], seed: int
) -> tuple[float, float]:
    """Return the C and γ that label the most held-out rows rightly, or the first that tie."""
    rows = sample_rows(y, _SVM_TUNING_ROWS, seed)
    squared_distances = euclidean_distances(X[rows], squared=True)
    labels = y[rows]

    def count_right(train: np.ndarray, held_out: np.ndarray) -> list[int]:
        counts = []
        for gamma in _GAMMAS:
            kernel = np.exp(-gamma * squared_distances[:, train])
            stored = kernel[train]
            asked = kernel[held_out]
            for penalty in _PENALTIES:
                with config_context(assume_finite=True, skip_parameter_validation=True):
                    svm = SVC(C=penalty, kernel="precomputed").fit(stored, labels[train])
                    counts.append((svm.predict(asked) == labels[held_out]).sum())
        return counts

    tasks = []
    for train, held_out in folds:
        is_train = np.isin(rows, train)
        is_held_out = np.isin(rows, held_out)
        if is_held_out.any() and len(set(labels[is_train])) > 1:
            tasks.append((is_train, is_held_out))
    if not tasks:
        return 1, 1
    n_right = np.sum(share(count_right, tasks, len(tasks) * 12 * len(rows) ** 2), axis=0)
    gamma, penalty = list(product(_GAMMAS, _PENALTIES))[n_right.argmax()]
    return penalty, gamma
