"""Coin-toss labels score like chance, however a table's rows are related."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from triptych.pnn import load_dataset
from triptych.pnn.yours.analyse.choice import training_error
from triptych.pnn.yours.analyse.scores import beats_chance
from triptych.pnn.yours.encoder import Encoder
from triptych.pnn.yours.read import Split, hold_out, problem_of_frame
from triptych.pnn.yours.read.labels import class_names

CASES = 40
VISITS = 5


def cases(rng, jitter):
    """Return several rows of each case, and the case that each row is of."""
    case = np.arange(CASES).repeat(VISITS)
    X = rng.normal(size=(CASES, 4))[case] + jitter * rng.normal(size=(len(case), 4))
    table = pd.DataFrame(X.round(3), columns=list("abcd"))
    return table.assign(**{"class": rng.permutation(CASES)[case] % 2}), case


def copies(rng):
    return cases(rng, 0)[0]


def patients(name, spell, shuffled=False):
    def make(rng):
        table, case = cases(rng, 0.05)
        table.insert(0, name, [spell(int(n)) for n in rng.permutation(CASES)[case]])
        return table.sample(frac=1, random_state=rng) if shuffled else table

    return make


def mislabelled(make, n_wrong, n_cases=CASES):
    def spoil(rng):
        table = make(rng).head(n_cases * VISITS).sample(frac=1, random_state=rng)
        wrong = table.index[:n_wrong]
        table.loc[wrong, "class"] = 1 - table.loc[wrong, "class"]
        return table

    return spoil


def one_hot(rng, on=1, off=0):
    y = rng.permutation(150) % 2
    table = pd.DataFrame(rng.normal(size=(150, 4)), columns=list("abcd"))
    return table.assign(ill=np.where(y, on, off), well=np.where(y, off, on))


def unlabelled(rng):
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=list("ab"))
    table.loc[100:, "a"] += 9  # easy to tell, if NA were a class
    return table.assign(kind=[*rng.choice(["x", "y"], 100), *["NA", "n/a", "NULL", "NaN"] * 25])


FORMS = {
    "copies": copies,
    "copies, numbered afresh": lambda rng: copies(rng).reset_index(names="n"),
    "copies, named afresh": lambda rng: copies(rng).assign(tag=lambda t: t.index.map("r{}".format)),
    "patient_id": patients("patient_id", int),
    "text ids, shuffled": patients("Subject", "P{:03}".format, shuffled=True),
    "text ids under any name": patients("transformer", "T-{}".format, shuffled=True),
    "long numbers under any name": patients("Gerät", lambda n: 80_000 + 7919 * n % 10_007),
    "numbers under any name, shuffled": patients("设备", int, shuffled=True),
    "few text ids, one row mislabelled": mislabelled(patients("unit", "T{}".format), 1, 15),
    "numbers under any name, ten mislabelled": mislabelled(patients("unit", int), 10),
    "one-hot": one_hot,
    "one-hot words": lambda rng: one_hot(rng, "TRUE", "FALSE"),
    "one-hot ticks": lambda rng: one_hot(rng, "x", None),
    "NA labels": unlabelled,
}


@pytest.mark.parametrize("form", FORMS)
def test_a_classifier_that_memorises_scores_like_chance(form):
    accuracies = []
    found = 0
    for seed in range(20):
        problem = problem_of_frame(FORMS[form](np.random.default_rng(seed)))
        train, test = hold_out(problem.y, problem.units, 0.3, seed)
        X = Encoder(problem.is_text).fit_transform(problem.X)
        y = problem.y
        said = KNeighborsClassifier(1).fit(X[train], y[train]).predict(X[test])
        accuracies.append((said == y[test]).mean())
        found += beats_chance(y[test], said, problem.units[test])
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.1)  # three standard errors
    assert found <= 1


def test_no_patient_is_on_both_sides_of_a_fold():
    table = FORMS["text ids, shuffled"](np.random.default_rng(0))
    problem = problem_of_frame(table)
    who = table["Subject"].to_numpy()
    rows = np.arange(len(who))
    for stored, held in training_error(
        problem, Split(train=rows, test=rows, seed=0, units=problem.units)
    ).splits:
        assert not set(who[stored]) & set(who[held])


@pytest.mark.parametrize("label", [None, "ash", "oak"])
def test_one_hot_columns_are_one_label_whichever_is_named(label):
    kinds = pd.Series(["oak", "elm", "ash"] * 20)
    table = pd.get_dummies(kinds, dtype=int).assign(size=np.sin(np.arange(60)))
    problem = problem_of_frame(table[["size", "ash", "elm", "oak"]], label=label)
    assert list(problem.columns.features) == ["size"]
    assert list(class_names(problem.y, problem.classes)) == list(kinds)


def test_a_word_count_that_predicts_the_class_ties_no_rows():
    spam = load_dataset("spambase")
    problem = problem_of_frame(pd.DataFrame(spam.X).add_prefix("x").assign(label=spam.y))
    assert not problem.columns.survey["ties"].any()
