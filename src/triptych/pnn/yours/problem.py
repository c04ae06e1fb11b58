"""A reader's table as labels, features and units. Every refusal comes before any tuning."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from triptych import InputError
from triptych.pnn.yours import columns, related
from triptych.pnn.yours.columns import CATEGORIES, as_numbers, categories
from triptych.pnn.yours.files import UNNAMED, explained, open_table
from triptych.pnn.yours.labels import MAX_CLASSES, USUAL_NAMES, classes_of, one_hot
from triptych.tables import find_column
from triptych.tables.cells import GAP, Form, Question
from triptych.tables.raw import RawTable

__all__ = ["MAX_CLASSES", "MAX_INPUTS", "Problem", "prepare", "read_problem"]

MAX_INPUTS = 10_000
_REMARKS = {
    "kept": "kept",
    "ties": "ties rows together",
    "sorted": "sorted",
    "telling": "decides the label",
    "infinite": "infinities count as gaps",
    "merged": "spellings merged",
    "cut": f"commonest {CATEGORIES} used",
}


@dataclass(frozen=True)
class Problem:
    """The rows in use, as numbers. Nothing has been filled in or scaled."""

    table: RawTable
    labels: list[str]  # the label's column, or one column for each class
    columns: pd.DataFrame  # how each column was read; a flag for each remark, and for `aside`
    features: dict[str, list[str] | None]  # the categories of each; None for numbers
    classes: list[str]  # in order of first appearance
    match_case: bool
    labelled: int
    rows: np.ndarray  # the place in the table of each row in use
    X: np.ndarray  # text as codes, and gaps as NaN
    y: np.ndarray  # places in `classes`
    units: np.ndarray  # rows with the same number stay on one side of every split
    tied_by: list[str]  # the columns that made the units; "" stands for repeated rows
    untied: list[str]  # those that could not be followed as well

    @property
    def is_text(self) -> list[bool]:
        return [known is not None for known in self.features.values()]

    @property
    def copies(self) -> int:
        """The number of rows whose features repeat an earlier row's."""
        return len(self.X) - len(set(related.fingerprints(self.X)))

    @property
    def doubtful_classes(self) -> list[str]:
        """Classes such as "unknown", which would be gaps among numbers."""
        return [name for name in self.classes if GAP.fullmatch(name)]

    def groups(self, rows: np.ndarray) -> np.ndarray | None:
        """Return the units of these rows, as `fit` takes them, or None if no two are related."""
        return None if len(set(self.units[rows])) == len(rows) else self.units[rows]

    def named(self, y: np.ndarray) -> pd.Categorical:
        """Return the classes' names, with categories in the order that a reader expects."""
        numbers = pd.to_numeric(pd.Series(self.classes), errors="coerce").fillna(np.inf)
        padded = pd.Series(self.classes).str.replace(r"\d+", lambda m: m[0].zfill(9), regex=True)
        order = [name for *_, name in sorted(zip(numbers, padded, self.classes, strict=True))]
        return pd.Categorical.from_codes(y, self.classes).reorder_categories(order)


def read_problem(
    path: str | Path, sheet: str | None = None, others: Sequence[str] = (), **options: Any
) -> Problem:
    """Return the problem in a file. `options` are those of `read_table` and of `prepare`.

    `others` are the sheets that are put to another use.
    """
    form = Form(**{f.name: options.pop(f.name) for f in fields(Form) if f.name in options})
    return prepare(open_table(path, sheet, form, others), **options)


def prepare(
    table: RawTable,
    *,
    label: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    group: str | None = None,
    match_case: bool = False,
    separate_copies: bool = False,
    max_rows: int | None = None,
    seed: int = 0,
) -> Problem:
    """Return the problem of predicting `label`. The manual states the rules."""
    with explained(table.path, table):
        roles = _roles(table, label, drop, keep, group)
        labels = [name for name in table if roles.get(name) == "label"]
        y, classes = classes_of(table, labels, match_case)
        read = {name: _read(table, name, roles.get(name)) for name in table}
        survey = _survey(read, roles, y, match_case)
        used = survey[survey["used"]]
        if used.empty:
            reasons = "; ".join(f"{name} ({why})" for name, why in survey["note"][:10].items())
            raise InputError(f"No column is left to learn from: {reasons}. Name one in `keep`.")
    inputs = int(used["values"].clip(upper=CATEGORIES).where(used["kind"] == "text", 1).sum())
    if inputs > MAX_INPUTS:
        raise InputError(
            f"With an input for each category the table has {inputs:,} inputs, and the limit is "
            f"{MAX_INPUTS:,}. Leave out some text columns, in the file or with `drop`."
        )
    rows = labelled = np.flatnonzero(y >= 0)
    rows = rows[thin(y[rows], max_rows or np.clip(6_000_000 // inputs, 1000, 30_000), seed)]
    X, features = np.empty((len(rows), len(used))), dict.fromkeys(used.index)
    for j, feature in enumerate(features):
        cells = read[feature].iloc[rows]
        if is_numeric_dtype(cells):
            X[:, j] = as_numbers(cells)
        else:
            X[:, j], features[feature] = categories(cells, match_case)

    # First comes the reader's group, then identifiers, copies, and features that act as ids.
    tying = sorted(survey.index[survey["ties"]], key=lambda name: roles.get(name) != "group")
    codes = {name: categories(table.labels(name).iloc[rows], match_case)[0] for name in tying}
    if group is not None and codes[tying[0]].min() < 0:
        raise InputError(
            f"Line {table.lines[rows[codes[tying[0]].argmin()]]} has no {group!r}. Give every "
            "labelled row a group, or delete the row."
        )
    ties = {name: codes[name] for name in tying if name not in features}
    ties |= {} if separate_copies else {"": related.copies(X, y[rows])}
    read_as = table, labels, survey, features, classes, match_case, len(labelled)
    return Problem(*read_as, rows, X, y[rows], *related.join(ties | codes, len(X)))


def _roles(
    table: RawTable,
    label: str | None,
    drop: Sequence[str],
    keep: Sequence[str],
    group: str | None,
) -> dict[str, str]:
    """Return the part of each column that a parameter names, or that belongs to the label."""
    roles: dict[str, str] = {}
    drop, keep = _rejoined(drop, table), _rejoined(keep, table)
    for role, names in {"drop": drop, "group": [group], "keep": keep, "label": [label]}.items():
        for given in (name for name in names if name is not None):
            try:
                name = find_column(table, given)
            except InputError as error:
                raise InputError(f"Check `{role}`. {error}") from None
            if roles.get(name, role) != role and role != "group":
                raise InputError(f"{name!r} is in both `{roles[name]}` and `{role}`. Choose one.")
            roles[name] = role
    if label is None:
        if not (free := [name for name in table if name not in roles]):
            raise InputError("No column is left to be the label. Name it with `label`.")
        free = [name for name in free if not UNNAMED.fullmatch(name)] or free
        label = next((name for name in free if name.casefold() in USUAL_NAMES), free[-1])
    label = find_column(table, label)
    others, exact = one_hot(table, label)
    whole = exact and label.casefold() not in USUAL_NAMES and roles.keys() & others <= {label}
    return (
        dict.fromkeys(others, "label" if whole else "part of the label") | roles | {label: "label"}
    )


def _rejoined(given: Sequence[str], table: RawTable) -> Sequence[str]:
    """Put together a name such as "weight, kg", which the command line splits at its comma."""
    names, known = list(given), {name.casefold() for name in table}
    for column in table:
        parts = [part.strip().casefold() for part in column.split(",")]
        for i in range(0 if known.issuperset(parts) else len(names)):
            if [name.casefold() for name in names[i : i + len(parts)]] == parts:
                names[i : i + len(parts)] = [column]
    return names


def _read(table: RawTable, name: str, role: str | None) -> pd.Series:
    """Return a column. A question about its numbers is asked only if it may be a feature."""
    if role in ("label", "group"):
        return table.labels(name)
    try:
        return table.values(name)
    except Question:
        if role == "drop" or (role is None and columns.is_named_as_id(name)):
            return table.labels(name)
        raise


def _survey(
    read: dict[str, pd.Series], roles: dict[str, str], y: np.ndarray, match_case: bool
) -> pd.DataFrame:
    prints = pd.util.hash_pandas_object(pd.DataFrame(read, copy=False), index=False)
    first = ~prints.duplicated().to_numpy()  # a table that was pasted twice is judged once
    found = {}
    for name, cells in read.items():
        numeric, role = is_numeric_dtype(cells), roles.get(name)
        codes = columns.cell_codes(cells, match_case)
        count, gaps = codes.max() + 1, (codes < 0).sum()
        reason, ties = "", role == "group"
        if role in (None, "drop"):
            reason, ties = columns.appraise(cells[first], codes[first], y[first])
        reason = {"drop": "dropped", "keep": ""}.get(role or "", role or reason)
        varied = not reason and numeric and count > len(y) / 2
        flags = {
            "kept": role == "keep",
            "ties": role == "group" or bool(ties and count < len(y) - gaps),
            "sorted": varied and columns.is_sorted(cells.dropna()),
            "telling": not reason and count < first.sum() / 5 and columns.decides(codes, y),
            "infinite": gaps > cells.isna().sum(),
            "merged": not numeric and count < cells.nunique(),
            "cut": not reason and not numeric and count > CATEGORIES,
        }
        note = "; ".join(filter(None, [reason, *(_REMARKS[key] for key in flags if flags[key])]))
        found[name] = {"kind": "numbers" if numeric else "text", "values": count, "gaps": gaps}
        found[name] |= {"used": not reason, "note": note} | flags
        found[name]["aside"] = bool(reason) and role in (None, "part of the label")
    return pd.DataFrame.from_dict(found, "index")


def thin(y: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Return at most `count` random places, in order: each class's share, and a few of the rare."""
    shuffled = pd.Series(y).sample(frac=1, random_state=seed)
    place = (shuffled.groupby(shuffled).cumcount() - 3).clip(0) / np.bincount(y)[shuffled]
    return np.sort(place.sort_values(kind="stable").index[:count])
