"""The classes of a reader's table, from one column or from a 0/1 column for each."""

import numpy as np
import pandas as pd

from triptych import InputError
from triptych.pnn.yours.columns import categories, folded
from triptych.tables.cells import TRANSPOSE
from triptych.tables.raw import RawTable

MAX_CLASSES = 200
USUAL_NAMES = ("class", "label", "target", "类别", "标签")
_ON, _OFF = {"1", "true", "yes", "x", "是", "√", "✓"}, {"0", "-1", "false", "no", "否"}


def one_hot(table: RawTable, label: str) -> tuple[list[str], bool]:
    """Return the label with the columns that exclude it, and whether each row has just one."""
    on, known = {}, {}  # a bit for each row
    for name in [label, *table]:
        if len(set(table.columns[name][:200].split("\0"))) < 9:  # a quick look at the first cells
            cells = folded(table.labels(name))
            if cells.dropna().isin(_ON | _OFF).all() and cells.isin(_ON).any():
                on[name], known[name] = _bits(cells.isin(_ON)), _bits(cells.notna())
        if label not in on:
            return [label], False
    names = list(table)
    rivals = [name for name in names if name in on and not on[name] & on[label]]
    for start in range(len(rivals))[-MAX_CLASSES:]:
        chosen, covered = {label}, on[label]
        for name in rivals[start:] + rivals[:start]:
            if not on[name] & covered:
                chosen.add(name)
                covered |= on[name]
        if all(known[name] & covered == known[name] for name in chosen):
            return sorted(chosen, key=names.index), True
    # A class may have no column, or a few rows two classes. Then only neighbours are evidence.
    run, covered, place = [label], on[label], names.index(label)
    for side in names[place + 1 :], names[:place][::-1]:
        for name in side:
            if name not in on or (on[name] & covered).bit_count() > on[name].bit_count() / 20:
                break
            run.append(name)
            covered |= on[name]
    return run if len(run) > 2 else [label], False


def _bits(flags: pd.Series) -> int:
    return int.from_bytes(np.packbits(flags.to_numpy()).tobytes())


def labels_of(table: RawTable, names: list[str]) -> pd.Series:
    """Return each row's class as text. Of several columns, it is the name of the one that is on."""
    if len(names) == 1:
        return table.labels(names[0])
    on = pd.DataFrame({name: folded(table.labels(name)).isin(_ON) for name in names})
    return on.idxmax(axis=1).where(on.sum(axis=1) == 1).astype("str")


def classes_of(table: RawTable, names: list[str], match_case: bool) -> tuple[np.ndarray, list[str]]:
    """Return each row's place among the classes, or −1, and their names."""
    y, classes = categories(labels_of(table, names), match_case)
    count, rows = len(classes), (y >= 0).sum()
    numbers = pd.to_numeric(pd.Series(classes, dtype="str").str.replace(",", "."), errors="coerce")
    if count < 2:
        fault = f"has a single class, {classes[0]!r}" if classes else "is empty"
        fault += ", and a classifier needs rows of two classes or more. Add them"
    elif numbers.notna().all() and _measures(numbers, rows):
        fault = (
            f"looks like a measurement: it has {count:,} different numbers in {rows:,} rows. A PNN "
            "predicts classes, so sort the numbers into named bands such as low and high (if they "
            "are classes already, put a letter before each)"
        )
    elif count > min(rows / 2, MAX_CLASSES):
        fault = (
            f"has {count:,} classes in {rows:,} rows, and the limit is {MAX_CLASSES}, with two "
            "rows to a class on average. Merge the rare ones"
        )
    else:
        return y, classes
    most = min(10, len(y) / 2)
    few = [repr(n) for n in table if n not in names and 2 <= len(set(table.cells(n))) <= most]
    hint = f" Columns with few values: {', '.join(few[-8:])}." * bool(few)
    hint += f" {TRANSPOSE}" * (
        count > 2 and len(table.columns) > 5 and (not few or len(y) < len(table.columns))
    )
    raise InputError(f"The label {names[0]!r} {fault}, or name another column with `label`.{hint}")


def _measures(values: pd.Series, rows: int) -> bool:
    """Say whether a label's different numbers look like a measurement, and not like classes.

    They do if there are more than 10 (fewer in a tiny table), and they have decimals or seldom
    repeat. So do more than 20 whole numbers that do not count up from 0 or 1.
    """
    count = len(values)
    if count > rows / 2 or (values % 1).any():
        return count > min(10, max(2, rows / 2))
    return count > 20 and not (values.min() in (0, 1) and values.max() <= count)  # 1, 2, 3…
