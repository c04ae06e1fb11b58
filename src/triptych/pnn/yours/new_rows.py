"""A second table, to be labelled or scored, brought into the form of the first."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from triptych import InputError
from triptych.pnn.yours import related
from triptych.pnn.yours.columns import as_numbers, categories, folded
from triptych.pnn.yours.files import UNNAMED, explained
from triptych.pnn.yours.labels import labels_of
from triptych.pnn.yours.problem import Problem
from triptych.tables import read_raw
from triptych.tables.cells import Question
from triptych.tables.raw import RawTable
from triptych.tables.stored import which_sheet


@dataclass(frozen=True)
class NewRows:
    """Every row of a second table."""

    table: RawTable
    X: np.ndarray  # as in Problem; a category that is new has the code −2
    y: np.ndarray  # places in `classes`, or −1
    classes: list[str]  # the problem's, and then any that are new
    units: np.ndarray
    repeats: np.ndarray  # whether each row has the features of one of the problem's
    relatives: np.ndarray  # or shares an identifier with one
    others: pd.DataFrame  # the columns that are not features, as typed
    by_position: bool
    with_gaps: list[str]  # features, as are the next two
    unseen: list[str]  # with a category that is new
    far: list[str]  # with a number that is beyond the known range by more than its length


def read_new_rows(
    path: str | Path, problem: Problem, sheet: str | None = None, option: str = "predict_sheet"
) -> NewRows:
    """Read the table as the first was read, and match their columns by name or else by place."""
    with explained(path):
        table, by_position = _open(path, problem, sheet, option)
    with explained(path, table):
        found = _by_place(table, problem) if by_position else _by_name(table, list(problem.table))
        if missing := [repr(name) for name in problem.features if name not in found]:
            raise InputError(
                f"it lacks {len(missing)} of the columns that the network learns from: "
                f"{', '.join(missing[:10])}. Add them (their cells may be empty), or leave them "
                f"out of training with `drop`. Its columns are: {', '.join(list(table)[:30])}."
            )
        spelt = {own: name for name, own in found.items()}
        others = {own: table.typed(own) for own in table if spelt.get(own) not in problem.features}
        table.columns = {name: table.columns[own] for name, own in found.items()}
        table.known_marks = problem.table.marks
        X = np.column_stack([_feature(table, name, problem) for name in problem.features])

    y, classes = np.full(len(X), -1), problem.classes
    if table.columns.keys() >= set(problem.labels):
        given = labels_of(table, problem.labels)
        y = _codes(given, classes, problem.match_case)
        codes, novel = categories(given[y == -2], problem.match_case)
        y[y == -2], classes = len(classes) + codes, [*classes, *novel]
    prints = related.fingerprints(X)
    ties, relatives = dict[str, np.ndarray](), np.zeros(len(X), bool)
    for name in problem.columns.index[problem.columns["ties"] & ~problem.columns["used"]]:
        if name in found:
            ties[name] = categories(ids := table.labels(name), problem.match_case)[0]
            relatives |= folded(ids).isin(folded(problem.table.labels(name)).dropna())
    names, text = np.array(list(problem.features)), np.array(problem.is_text)
    low, high = np.fmin.reduce(problem.X), np.fmax.reduce(problem.X)
    gaps = np.where(text, X == -1, np.isnan(X))
    unseen, far = text & (X == -2), ~text & ((2 * low - high > X) | (2 * high - low < X))
    return NewRows(
        table,
        X,
        y,
        classes,
        related.join(ties | {"": related.copies(X, y)}, len(X))[0],
        np.isin(prints, related.fingerprints(problem.X)),
        np.asarray(relatives),
        pd.DataFrame(others, index=range(len(X))),
        by_position,
        *(names[cells.any(axis=0)].tolist() for cells in (gaps, unseen, far)),
    )


def with_test(problem: Problem, new: NewRows) -> tuple[Problem, np.ndarray, np.ndarray]:
    """Return the problem with the labelled rows of a test table added, and the two sets of rows."""
    scored, count = new.y >= 0, len(problem.y)
    if not (new.y[scored] < len(problem.classes)).any():
        raise InputError(
            f"The test table has no label that `table` has, in {', '.join(problem.labels[:5])}. "
            "To label its rows without scoring them, give it as `predict`."
        )
    X, y = np.vstack([problem.X, new.X[scored]]), np.r_[problem.y, new.y[scored]]
    units = np.r_[problem.units, count + new.units[scored]]
    both = replace(problem, X=X, y=y, units=units, classes=new.classes)
    return both, np.arange(count), np.arange(count, len(y))


def _open(
    path: str | Path, problem: Problem, sheet: str | None, option: str
) -> tuple[RawTable, bool]:
    """Return the table, and whether its columns have to be matched by their places."""

    names = [name for name in problem.features if not UNNAMED.fullmatch(name)]
    # A first row with one of our names is a header. If it has none, and there is doubt, it is data.
    for header in [True] * bool(names) + [None] * (not all(problem.is_text)) + [False]:
        try:
            table = read_raw(path, sheet, replace(problem.table.form, header=header))
        except Question as question:
            if question.option == "sheet":
                raise which_sheet(question.choices, option) from None
            if question.option != "header" or header is False:
                raise
        else:
            if not header or _by_name(table, names):
                break
    return table, not names or all(map(UNNAMED.fullmatch, table))


def _by_name(table: RawTable, names: list[str]) -> dict[str, str]:
    """Return the table's spelling of each name that it has. No column answers to two."""
    found = {name: name for name in names if name in table.columns}
    spare = {name.casefold(): name for name in table if name not in found}
    for name in names:
        if name not in found and name.casefold() in spare:
            found[name] = spare.pop(name.casefold())
    return found


def _by_place(table: RawTable, problem: Problem) -> dict[str, str]:
    names, given = list(problem.table), list(table)
    # An empty column anywhere but in the label's place may be a feature that has no values.
    aligned = table.attrs["empty"] in ([], [names.index(name) for name in problem.labels])
    if aligned and len(given) == len(names) - len(problem.labels):
        rest = [name for name in names if name not in problem.labels]
        place = min(names.index(problem.labels[0]), len(rest) - 1)
        classes = table.labels(given[place]).isin(problem.classes).all() and len(table.lines) > 5
        if not classes or problem.columns.at[rest[place], "values"] <= len(problem.classes):
            names = rest  # or else it has the label, and lacks a feature
    if len(given) != len(names):
        raise InputError(
            f"it has {len(given)} columns that are not empty, with no names to match them by. "
            f"Give both files a header, or give this one the {len(names)} columns of `table` in "
            "their order, with or without the label."
        )
    return dict(zip(names, given, strict=True))


def _feature(table: RawTable, name: str, problem: Problem) -> np.ndarray:
    if (known := problem.features[name]) is not None:
        return _codes(table.text(name), known, problem.match_case)
    values = as_numbers(table.values(name, numbers=True))
    if ("%" in table.columns[name]) != ("%" in problem.table.columns[name]):
        ours, theirs = (abs(x).median() for x in (pd.Series(values), problem.table.values(name)))
        if ours > 20 * theirs > 0 or theirs > 20 * ours > 0:
            raise InputError(
                f"column {name!r} has per cent signs in only one of the two tables, and 55% is "
                "0.55. Write it in the same way in both."
            )
    return values


def _codes(cells: pd.Series, known: list[str], match_case: bool) -> np.ndarray:
    """Return each cell's place in `known`: −1 for a gap, and −2 for a value that is not there."""

    def number(text: pd.Series) -> pd.Series:  # a spreadsheet saves 07 as 7
        return pd.to_numeric(text.str.replace(",", "."), errors="coerce")

    codes = pd.Series(np.nan, cells.index)
    for view in [pd.Series, *[folded] * (not match_case), number]:
        names = view(pd.Series(known, dtype="str")).dropna().drop_duplicates(keep=False)
        codes = codes.fillna(view(cells).map({name: code for code, name in names.items()}))
    return np.where(cells.isna(), -1, codes.fillna(-2)).astype(int)
