"""Does the interval of pnn/yours hold the accuracy on fresh cases, however rows are related?

Each generator returns a table as a reader would save it, and fresh rows from new cases.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from imblearn.over_sampling import ADASYN, SMOTE, RandomOverSampler
from record import one_thread_each, record
from scipy.signal import lfilter

from triptych.pnn.simulated import Recordings
from triptych.pnn.yours import read
from triptych.pnn.yours.analyse.choice import choose
from triptych.pnn.yours.analyse.contest import network_accuracy, probabilities, store
from triptych.pnn.yours.analyse.scores import held_out_scores
from triptych.pnn.yours.answer.dependence import reasons_for_doubt

#: The controls were developed on seeds below 120.
SEEDS = range(200, 220)
FRESH = 2000


class Clouds:
    """Classes that are Gaussian clouds, of random number, dimension and separation."""

    def __init__(self, rng, shares=None):
        self.rng = rng
        n_classes = rng.integers(2, 5) if shares is None else len(shares)
        self.shares = shares
        columns = rng.integers(4, 13)
        self.centres = (
            rng.normal(size=(n_classes, columns)) * rng.choice([0, 1, 1.5]) / columns**0.5
        )

    def draw(self, count):
        y = self.rng.choice(len(self.centres), count, p=self.shares)
        return self.rng.normal(self.centres[y]), y


def independent(rng):
    clouds = Clouds(rng)
    return clouds.draw(rng.integers(150, 600)), clouds.draw(FRESH)


def sorted_by_a_feature(rng):
    mixing = rng.uniform(0.5, 2)
    tables = [(X + mixing * X[:, :1], y) for X, y in independent(rng)]
    X, y = tables[0]
    order = np.argsort(X[:, 0])
    return (X[order], y[order]), tables[1]


def chance_repeats(rng):
    patterns = rng.integers(2, size=(rng.integers(3, 9), rng.integers(4, 9)))
    noise = rng.uniform(0.05, 0.2)

    def draw(count):
        y = rng.integers(len(patterns), size=count)
        return patterns[y] ^ (rng.random((count, patterns.shape[1])) < noise), y

    return draw(rng.integers(300, 700)), draw(FRESH)


def copies(rng):
    clouds = Clouds(rng)
    X, y = clouds.draw(rng.integers(80, 200))
    rows = rng.permutation(np.arange(len(y)).repeat(rng.integers(1, 6, len(y))))
    return (X[rows].round(1), y[rows]), clouds.draw(FRESH)


def windows(rng):
    recordings = Recordings(n_classes=rng.integers(2, 5), contrast=rng.choice([0, 0.05, 0.15]))
    overlap = rng.choice([0.5, 0.75, 0.9, 0.95])
    table = recordings.windows(rng.integers(100, 250), overlap, rng)
    return table, recordings.windows(FRESH // 4, 0, rng)


def shuffled_windows(rng):
    (X, y), fresh = windows(rng)
    rows = rng.permutation(len(y))
    return (X[rows], y[rows]), fresh


def slow_drift(rng):
    clouds = Clouds(rng)
    memory = rng.uniform(0.6, 0.95)
    y = np.arange(len(clouds.centres)).repeat(rng.integers(150, 300))
    noise = rng.normal(size=(len(y), clouds.centres.shape[1]))
    X = clouds.centres[y] + lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)
    return (X, y), clouds.draw(FRESH)


def subjects(rng, with_id=False):
    clouds = Clouds(rng)
    jitter = rng.uniform(0.1, 0.7)
    X, y = clouds.draw(rng.integers(30, 80))
    who = np.arange(len(y)).repeat(rng.integers(3, 13))
    X = rng.normal(X[who], jitter)
    y = y[who]
    fresh_X, fresh_y = clouds.draw(FRESH)
    fresh_X = rng.normal(fresh_X, jitter)
    if not with_id:
        return (X, y), (fresh_X, fresh_y)
    # A few rows are mislabelled, and only a column with no telling name shows the subject.
    noise = rng.uniform(0.005, 0.05)
    for labels in (y, fresh_y):
        wrong = rng.random(len(labels)) < noise
        labels[wrong] = (labels[wrong] + 1) % len(clouds.centres)
    rows = rng.permutation(len(y))
    table = pd.DataFrame(X).assign(unit=[f"T{n}" for n in who]).iloc[rows]
    return (table, y[rows]), (pd.DataFrame(fresh_X).assign(unit="new"), fresh_y)


def mislabelled_subjects(rng):
    return subjects(rng, with_id=True)


def oversampled(rng):
    rare = rng.uniform(0.08, 0.25)
    clouds = Clouds(rng, shares=[1 - 2 * rare, rare, rare])
    sampler = [SMOTE, SMOTE, ADASYN, RandomOverSampler][rng.integers(4)](random_state=0)
    X, y = sampler.fit_resample(*clouds.draw(rng.integers(250, 500)))
    rows = rng.permutation(len(y))
    return (X[rows].round(rng.integers(2, 7)), y[rows]), clouds.draw(FRESH)


GENERATORS = {
    "Independent rows": independent,
    "Independent rows, sorted by a feature": sorted_by_a_feature,
    "Yes-or-no features that repeat by chance": chance_repeats,
    "Rows copied up to five times": copies,
    "Overlapping windows": windows,
    "Overlapping windows, shuffled": shuffled_windows,
    "Sensors that drift": slow_drift,
    "Subjects one after another, with no identifier": subjects,
    "Subjects with an identifier and wrong labels": mislabelled_subjects,
    "SMOTE, ADASYN or copying, then shuffled": oversampled,
}


def read_task(table, fresh, seed):
    with TemporaryDirectory() as folder:
        paths = {"table": Path(folder, "table.csv"), "predict": Path(folder, "fresh.csv")}
        for path, (X, y) in zip(paths.values(), (table, fresh), strict=True):
            pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(path, index=False)
        return read.read_task(files=read.Files(**paths), seed=seed)


def trial(name, seed):
    """Return the reported accuracy and its interval, and that network's accuracy on fresh rows."""
    task = read_task(*GENERATORS[name](np.random.default_rng(seed)), seed)
    problem = task.problem
    split = task.split
    members = store(problem, split.train, choose(problem, split, task.design))
    said = probabilities(members, problem.X[split.test]).argmax(axis=1)
    scores = held_out_scores(problem.y[split.test], said, split.units[split.test], split.gap)
    fresh = task.predict_table
    truth = np.mean(probabilities(members, fresh.X).argmax(axis=1) == fresh.y)
    at_random = scores["accuracy"]
    if task.random_split is not None:
        at_random = network_accuracy(problem, task.random_split, task.design)
    return {
        "holds": scores["accuracy_low"] <= truth <= scores["accuracy_high"],
        "doubts": bool(reasons_for_doubt(task)),
        "blocks": task.dependence.in_blocks,
        "error": 100 * (scores["accuracy"] - truth),
        "width": 100 * (scores["accuracy_high"] - scores["accuracy_low"]),
        "random": 100 * (at_random - truth) if task.random_split else np.nan,
    }


def summary(name, trials):
    shown = trials["random"].dropna()
    return {
        "Table": name,
        "Holds": trials["holds"].sum(),
        "Holds or warns": (trials["holds"] | trials["doubts"]).sum(),
        "Warns": trials["doubts"].sum(),
        "In blocks": trials["blocks"].sum(),
        "Error": f"{trials['error'].mean():+.1f} ± {trials['error'].std():.1f}",
        "Width": f"{trials['width'].median():.0f}",
        "Random split's error": f"{shown.mean():+.1f} ± {shown.std():.1f}"
        if shown.size > 1
        else "",
    }


if __name__ == "__main__":
    with one_thread_each() as pool:
        rows = []
        for name in GENERATORS:
            trials = pd.DataFrame(pool.map(trial, [name] * len(SEEDS), SEEDS))
            rows.append({key: str(cell) for key, cell in summary(name, trials).items()})
            print(rows[-1], file=sys.stderr)
    record(
        "Does the interval hold on fresh cases?",
        f"""For each kind of table, {len(SEEDS)} seeds each draw the generator's settings, a table,
        and about {FRESH:,} rows of new cases. The table goes through pnn/yours with default
        settings. The counts say how often its 95% interval holds that network's accuracy on the new
        cases, how often the answer warns that it may not, and how often the split was in blocks.
        The error is the reported accuracy less the true one, in percentage points, as a mean ± its
        standard deviation. The width is the interval's median. The last column is the same error
        for the random split, in the runs whose answer gives one. The controls were developed on
        these generators with other seeds.""",
        {"Default settings": rows},
        peers=["imbalanced-learn"],
    )
