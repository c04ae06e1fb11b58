"""A reader's table as numbers: features, labels, and units of related rows."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from triptych import InputError
from triptych.pnn.controls.copies import Copies, row_hashes
from triptych.pnn.yours import related
from triptych.pnn.yours.read.codes import MAX_CATEGORIES, MISSING, as_numbers, categories
from triptych.pnn.yours.read.files import as_table, doubting_encoding, open_table
from triptych.pnn.yours.read.labels import classes_of
from triptych.pnn.yours.read.options import Selection
from triptych.pnn.yours.read.roles import Role, assign_roles
from triptych.pnn.yours.read.splits import sample_rows
from triptych.pnn.yours.read.survey import read_column, survey_columns, without_ties
from triptych.tables import reading
from triptych.tables.cells import Form
from triptych.tables.raw import RawTable

MAX_INPUTS = 10_000

# Unless `max_rows` is given, as many rows are used as make this many cells, within these limits.
_USUAL_CELLS = 6_000_000
_USUAL_ROWS = (1000, 30_000)


@dataclass(frozen=True, kw_only=True)
class Columns:
    """How the table's columns were read. A second table is read in the same way."""

    labels: list[str]  # the label's column, or one column for each class
    classes: list[str]  # sorted, as an estimator sorts them
    features: dict[str, list[str] | None]  # the categories of each; None for numbers
    match_case: bool
    survey: pd.DataFrame  # see `survey_columns`


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Which of the table's rows are in use, and how they are related."""

    table: RawTable
    rows: np.ndarray  # the place in the table of each row in use
    n_labelled: int  # more than are in use, if the table was sampled
    n_copies: int  # rows whose features repeat an earlier row's
    copies: Copies | None  # what those are; None if the reader calls them separate cases
    ties: related.Ties
    measured: list[str]  # columns of decimals that act like identifiers
    # The units and ties without those, and without any feature that acts like one.
    firm_units: np.ndarray
    firm_ties: related.Ties

    @property
    def is_tied_by_a_measurement(self) -> bool:
        return any(name in self.measured for name in self.ties.followed)

    @property
    def repeats_by_chance(self) -> bool:
        return self.copies is None or self.copies.cause == "chance"

    @property
    def is_sampled(self) -> bool:
        return len(self.rows) < self.n_labelled


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The rows in use, as numbers. Nothing has been filled in or scaled."""

    X: np.ndarray  # (rows, features): text as codes, and a missing number as NaN
    y: np.ndarray  # places in `classes`
    units: np.ndarray  # rows with the same number stay on one side of every split
    classes: list[str]  # the table's, and then any that only a test table has
    columns: Columns
    origin: Origin

    @property
    def is_text(self) -> list[bool]:
        return [known is not None for known in self.columns.features.values()]

    @property
    def labels(self) -> np.ndarray:
        """Each row's class, by name."""
        return np.array(self.classes, dtype=object)[self.y]

    def with_firm_ties(self) -> "Problem":
        """Return the problem in which no feature ties rows together."""
        units = self.units.copy()
        units[: len(self.origin.rows)] = self.origin.firm_units
        origin = replace(self.origin, ties=self.origin.firm_ties)
        survey = self.columns.survey
        loose = [
            name for name in survey.index if survey.at[name, "used"] or name in origin.measured
        ]
        columns = replace(self.columns, survey=without_ties(survey, loose))
        return replace(self, units=units, origin=origin, columns=columns)

    def is_gap(self, X: np.ndarray) -> np.ndarray:
        """Return whether each cell of X, which has this problem's features, is a gap."""
        return np.where(self.is_text, X == MISSING, np.isnan(X))

    def groups(self, rows: np.ndarray) -> np.ndarray | None:
        """Return the units of these rows, as `fit` takes them, or None if no two are related."""
        return related.as_groups(self.units[rows])


def read_problem(
    path: str | Path,
    sheet: str | None = None,
    others: Sequence[str] = (),
    *,
    seed: int = 0,
    **options: Any,
) -> Problem:
    """Return the problem in a file. `options` are the fields of `Form` and of `Selection`.

    `others` are the sheets that are put to another use.
    """
    about_form = [field.name for field in fields(Form) if field.name in options]
    form = Form(**{name: options.pop(name) for name in about_form})
    return problem_of(open_table(path, sheet, form, others), Selection(**options), seed)


def problem_of_frame(frame: pd.DataFrame, *, seed: int = 0, **options: Any) -> Problem:
    """Return the problem in a table made in Python. `options` are the fields of `Selection`."""
    return problem_of(as_table(frame), Selection(**options), seed)


def problem_of(table: RawTable, selection: Selection, seed: int) -> Problem:
    """Return the problem of predicting the table's label. The manual states the rules."""
    with doubting_encoding(table), reading(table.path):
        roles = assign_roles(table, selection)
        label_columns = [name for name in table if roles.get(name) == "label"]
        y, classes = _sorted(*classes_of(table, label_columns, selection.match_case))
        cells = {name: read_column(table, name, roles.get(name)) for name in table}
        survey = survey_columns(cells, roles, y, selection.match_case)
        _check_some_are_used(survey)

    n_inputs = _count_inputs(survey)
    max_rows = selection.max_rows or np.clip(_USUAL_CELLS // n_inputs, *_USUAL_ROWS)
    labelled = np.flatnonzero(y != MISSING)
    rows = labelled[sample_rows(y[labelled], max_rows, seed)]

    used = {name: cells[name] for name in survey.index[survey["used"]]}
    X, features = _as_matrix(used, rows, selection.match_case)
    columns = Columns(
        labels=label_columns,
        classes=classes,
        features=features,
        match_case=selection.match_case,
        survey=survey,
    )

    # The order is that of precedence: identifiers, then copies, then features that act as ids.
    identifiers = _identifiers(table, columns, roles, rows, selection)
    measured = [name for name in identifiers if _has_decimals(cells[name])]
    codes = {name: identifiers[name] for name in identifiers if name not in {*features, *measured}}
    copies = None
    if not selection.separate_copies:
        copies = related.copies_of(X, y[rows])
        codes[related.COPIES] = copies.groups
    firm_units, firm_ties = related.join(codes, len(rows))
    codes.update(identifiers)
    units, ties = related.join(codes, len(rows))

    origin = Origin(
        table=table,
        rows=rows,
        n_labelled=len(labelled),
        n_copies=len(X) - len(set(row_hashes(X))),
        copies=copies,
        ties=ties,
        firm_units=firm_units,
        firm_ties=firm_ties,
        measured=measured,
    )
    return Problem(X=X, y=y[rows], units=units, classes=classes, columns=columns, origin=origin)


def _has_decimals(cells: pd.Series) -> bool:
    return bool(is_numeric_dtype(cells) and (cells % 1 > 0).any())


def _sorted(y: np.ndarray, classes: list[str]) -> tuple[np.ndarray, list[str]]:
    """Number the classes in sorted order, so that numbers and names lead to the same network."""
    names, places = np.unique(np.array(classes, dtype=object), return_inverse=True)
    return np.where(y == MISSING, MISSING, places[y]), names.tolist()


def _check_some_are_used(survey: pd.DataFrame) -> None:
    if not survey["used"].any():
        reasons = "; ".join(f"{name} ({note})" for name, note in survey["note"].head(10).items())
        raise InputError(f"No column is left to learn from: {reasons}. Name one in `keep`.")


def _count_inputs(survey: pd.DataFrame) -> int:
    """Return the number of the network's inputs, or refuse too many."""
    used = survey[survey["used"]]
    n_categories = used["values"].clip(upper=MAX_CATEGORIES)
    n_inputs = int(n_categories.where(used["kind"] == "text", 1).sum())
    if n_inputs > MAX_INPUTS:
        raise InputError(
            f"With an input for each category the table has {n_inputs:,} inputs, and the limit is "
            f"{MAX_INPUTS:,}. Leave out some text columns, in the file or with `drop`."
        )
    return n_inputs


def _as_matrix(
    cells: dict[str, pd.Series], rows: np.ndarray, match_case: bool
) -> tuple[np.ndarray, dict[str, list[str] | None]]:
    """Return these rows of the columns as numbers, and the categories of each text column."""
    X = np.empty((len(rows), len(cells)))
    features: dict[str, list[str] | None] = {}
    for place, (name, column) in enumerate(cells.items()):
        if is_numeric_dtype(column):
            X[:, place] = as_numbers(column.iloc[rows])
            features[name] = None
        else:
            X[:, place], features[name] = categories(column.iloc[rows], match_case)
    return X, features


def _identifiers(
    table: RawTable,
    columns: Columns,
    roles: dict[str, Role],
    rows: np.ndarray,
    selection: Selection,
) -> dict[str, np.ndarray]:
    """Return these rows' codes in each column that ties rows together, the reader's group first."""
    tying = columns.survey.index[columns.survey["ties"]]
    identifiers = {}
    for name in sorted(tying, key=lambda name: roles.get(name) != "group"):
        codes, _ = categories(table.labels(name).iloc[rows], columns.match_case)
        ungrouped = rows[codes == MISSING]
        if roles.get(name) == "group" and len(ungrouped):
            raise InputError(
                f"Line {table.lines[ungrouped[0]]} has no {selection.group!r}. Give every "
                "labelled row a group, or delete the row."
            )
        identifiers[name] = codes
    return identifiers
