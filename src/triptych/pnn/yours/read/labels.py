"""The classes of a reader's table, from one column or from a 0/1 column for each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from triptych import InputError
from triptych.pnn.yours.read.codes import MISSING, categories, folded, parsed
from triptych.tables.cells import TRANSPOSE
from triptych.tables.raw import RawTable

MAX_CLASSES = 200
USUAL_NAMES = ("class", "label", "target", "类别", "标签")

_ON = {"1", "true", "yes", "x", "是", "√", "✓"}
_OFF = {"0", "-1", "false", "no", "否"}


class _Flags(NamedTuple):
    """A 0/1 column. Each field has a bit for each row, so that comparing columns is quick."""

    on: int
    filled: int


def one_hot(table: RawTable, label: str) -> tuple[list[str], bool]:
    """Return the label with the columns that exclude it, and whether each row has just one."""
    if _flags_of(table, label) is None:
        return [label], False
    flags = {}
    for name in table:
        if (column := _flags_of(table, name)) is not None:
            flags[name] = column

    if exact := _exact_set(flags, label):
        return exact, True
    # A class may have no column, or a few rows two classes. Then only neighbours are evidence.
    neighbours = _exclusive_neighbours(list(table), flags, label)
    if len(neighbours) > 2:
        return neighbours, False
    return [label], False


def labels_of(table: RawTable, names: list[str]) -> pd.Series:
    """Return each row's class as text. Of several columns, it is the name of the one that is on."""
    if len(names) == 1:
        return table.labels(names[0])
    is_on = pd.DataFrame({name: folded(table.labels(name)).isin(_ON) for name in names})
    return is_on.idxmax(axis=1).where(is_on.sum(axis=1) == 1).astype("str")


def classes_of(table: RawTable, names: list[str], match_case: bool) -> tuple[np.ndarray, list[str]]:
    """Return each row's place among the classes, or MISSING, and the classes' names."""
    y, classes = categories(labels_of(table, names), match_case)
    if fault := _fault_of(classes, n_labelled=(y != MISSING).sum()):
        message = f"The label {names[0]!r} {fault}, or name another column with `label`."
        raise InputError(" ".join([message, *_hints(table, names, len(classes))]))
    return y, classes


def class_names(y: np.ndarray, classes: list[str]) -> pd.Categorical:
    """Return each row's class by name, with the categories in `reading_order`."""
    return pd.Categorical.from_codes(y, classes).reorder_categories(reading_order(classes))


def reading_order(classes: list[str]) -> list[str]:
    """Return classes in the order that a reader expects.

    >>> reading_order(["c10", "10", "c2", "2"])
    ['2', '10', 'c2', 'c10']
    """
    names = pd.Series(classes)
    numbers = pd.to_numeric(names, errors="coerce").fillna(np.inf)
    padded = names.str.replace(r"\d+", lambda digits: digits[0].zfill(9), regex=True)
    return [name for _, _, name in sorted(zip(numbers, padded, classes, strict=True))]


def _flags_of(table: RawTable, name: str) -> _Flags | None:
    """Return a column as flags, or None if it holds anything else or is never on."""
    first_cells = table.columns[name][:200].split("\0")  # a quick look rules most columns out
    if len(set(first_cells)) >= 9:
        return None
    cells = folded(table.labels(name))
    is_on = cells.isin(_ON)
    if not is_on.any() or not cells.dropna().isin(_ON | _OFF).all():
        return None
    return _Flags(on=_bits(is_on), filled=_bits(cells.notna()))


def _bits(flags: pd.Series) -> int:
    return int.from_bytes(np.packbits(flags.to_numpy()).tobytes())


def _exact_set(flags: dict[str, _Flags], label: str) -> list[str]:
    """Return columns, the label among them, of which just one is on in any row that is filled."""
    rivals = [name for name in flags if not flags[name].on & flags[label].on]
    # Columns are added greedily, so a stray one can spoil the set. Try from each in turn.
    for start in range(len(rivals))[-MAX_CLASSES:]:
        chosen = {label}
        covered = flags[label].on
        for name in rivals[start:] + rivals[:start]:
            if not flags[name].on & covered:
                chosen.add(name)
                covered |= flags[name].on
        if not any(flags[name].filled & ~covered for name in chosen):
            return [name for name in flags if name in chosen]
    return []


def _exclusive_neighbours(names: list[str], flags: dict[str, _Flags], label: str) -> list[str]:
    """Return the label, and the run of columns on each side of it that are seldom on together."""
    place = names.index(label)
    rightwards = names[place + 1 :]
    leftwards = names[:place][::-1]
    run = [label]
    covered = flags[label].on
    for side in (rightwards, leftwards):
        for name in side:
            if name not in flags:
                break
            on = flags[name].on
            if (on & covered).bit_count() > on.bit_count() / 20:
                break
            run.append(name)
            covered |= on
    return run


def _fault_of(classes: list[str], n_labelled: int) -> str:
    """Return what is wrong with a label and how to mend it, or "" if nothing is."""
    n_classes = len(classes)
    if n_classes < 2:
        fault = f"has a single class, {classes[0]!r}" if classes else "is empty"
        return f"{fault}, and a classifier needs rows of two classes or more. Add them"
    numbers = parsed(pd.Series(classes, dtype="str"))
    if numbers.notna().all() and _is_measurement(numbers, n_labelled):
        return (
            f"looks like a measurement: it has {n_classes:,} different numbers in {n_labelled:,} "
            "rows. A PNN predicts classes, so sort the numbers into named bands such as low and "
            "high (if they are classes already, put a letter before each)"
        )
    if n_classes > min(n_labelled / 2, MAX_CLASSES):
        return (
            f"has {n_classes:,} classes in {n_labelled:,} rows, and the limit is {MAX_CLASSES}, "
            "with two rows to a class on average. Merge the rare ones"
        )
    return ""


def _is_measurement(values: pd.Series, n_rows: int) -> bool:
    """Say whether a label's different numbers look like a measurement, and not like classes.

    They do if there are more than 10 (fewer in a tiny table), and they have decimals or seldom
    repeat. So do more than 20 whole numbers that do not count up from 0 or 1.
    """
    n_values = len(values)
    if n_values > n_rows / 2 or (values % 1).any():
        return n_values > min(10, max(2, n_rows / 2))
    counts_up = values.min() in (0, 1) and values.max() <= n_values
    return n_values > 20 and not counts_up


def _hints(table: RawTable, label_columns: list[str], n_classes: int) -> list[str]:
    """Return sentences on where the right label may be."""
    n_rows = len(table.lines)
    n_columns = len(table.columns)
    most_values = min(10, n_rows / 2)
    candidates = [
        repr(name)
        for name in table
        if name not in label_columns and 2 <= len(set(table.cells(name))) <= most_values
    ]
    hints = []
    if candidates:
        hints.append(f"Columns with few values: {', '.join(candidates[-8:])}.")
    if n_classes > 2 and n_columns > 5 and (not candidates or n_rows < n_columns):
        hints.append(TRANSPOSE)
    return hints
