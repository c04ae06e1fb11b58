"""Read a prediction of surfaces, accuracies or ready guesses, and check that it can be scored."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks import Accuracy, TruePeaks, blind_score, score
from triptych.peaks.grid import Floats, Grid, Indices, nearest_node, spacing
from triptych.peaks.yours.read.columns import MAX_ROWS, Columns, read_columns
from triptych.peaks.yours.read.grids import SAME_NODE, check_same_grid
from triptych.peaks.yours.read.records import Reading
from triptych.peaks.yours.read.surfaces import (
    ACCURACY_NAMES,
    G_NAMES,
    SURFACE,
    are_square,
    read_surfaces,
)

MAX_PREDICTIONS = 12

_GUESSES = r"axis|slice(index)?|fixed|position|strength"

#: Fewer inner peaks than this may fit a transposed surface by chance.
_PEAKS_TO_SHOW_TRANSPOSITION = 10


def read_prediction(
    path: str | Path, true_peaks: TruePeaks, truth: Reading | None = None, **table_options: Any
) -> Reading:
    """Return a file's surfaces, accuracies or guesses, as `score` takes them.

    `truth` is the reading in which the `true_peaks` were found, if they came from a file.
    """
    with in_file(path):
        columns = read_columns(Path(path), {f"{SURFACE}|{_GUESSES}": MAX_ROWS}, table_options)
        if "position" in columns or ("slice" in columns and "lambda0" not in columns):
            return _read_guesses(columns, true_peaks)
        if "accuracy0" in columns or "accuracy1" in columns:
            found = _read_covering_surfaces(columns, ACCURACY_NAMES, true_peaks)
            accuracy = Accuracy(found.content)
            score(true_peaks, accuracy)  # refuses any outside 0 to 1
            return replace(found, content=accuracy)
        found = _read_covering_surfaces(columns, G_NAMES, true_peaks)
        if found.may_be_transposed or (truth and truth.may_be_transposed):
            _check_not_transposed(found.content, true_peaks)
        return found


def name_files(paths: Sequence[str | Path], taken: Collection[str] = ()) -> dict[str, Path]:
    """Name each prediction by its file's stem, or if that is taken by its name, folder or place.

    As in a run's record, a folder is named only to tell two files of one name apart.

    >>> list(name_files(["a/x.csv", "b/x.csv", "y.csv", "y.npz", "z.csv", "W.csv"], taken=["W"]))
    ['a/x.csv', 'b/x.csv', 'y.csv', 'y.npz', 'z', 'W.csv']
    """
    files = [Path(path) for path in paths]
    if len(files) > MAX_PREDICTIONS:
        raise InputError(f"There are {len(files)} predictions; the limit is {MAX_PREDICTIONS}.")
    numbered = [f"{file.name} ({number})" for number, file in enumerate(files, 1)]
    uses = Counter([*taken, *numbered])
    choices = [(f.stem, f.name, Path(f.parent.name, f.name).as_posix()) for f in files]
    for names in choices:
        uses.update(set(names))

    named = {}
    for file, names, last_resort in zip(files, choices, numbered, strict=True):
        unique = [name for name in names if uses[name] == 1]
        named[unique[0] if unique else last_resort] = file
    return named


def _read_covering_surfaces(
    columns: Columns, choices: Sequence[Sequence[str]], true_peaks: TruePeaks
) -> Reading:
    """Return surfaces that lie on the truth's grid, and cover every axis that it does."""
    wanted = "g00, g11 or g (or position, for ready guesses)"
    found = read_surfaces(columns, choices, wanted=wanted)
    check_same_grid(found.grid, true_peaks.grid)
    for axis in true_peaks.surfaces:
        if found.content[axis] is None:
            raise columns.lacks(f"{choices[axis][0]}, since the truth covers lambda{axis}")
    return found


def _check_not_transposed(surfaces: Sequence[Floats | None], true_peaks: TruePeaks) -> None:
    """Refuse square surfaces that fit the truth only when transposed."""
    if not are_square(surfaces) or true_peaks.slices["inner"].sum() < _PEAKS_TO_SHOW_TRANSPOSITION:
        return
    transposed = score(true_peaks, [None if g is None else g.T for g in surfaces]).value
    if transposed >= blind_score(true_peaks).value / 2:
        return
    as_given = score(true_peaks, surfaces).value
    if transposed < as_given / 2:
        raise InputError(
            f"either it or the truth looks transposed: it scores {as_given:.3g}, but its transpose "
            f"{transposed:.3g}. An array's first index must run along lambda0. If it does, say so "
            'by saving its lambdas in full, from numpy.meshgrid with indexing="ij".'
        )


def _read_guesses(columns: Columns, true_peaks: TruePeaks) -> Reading:
    """Return a table of `axis`, `slice` and `position`, with any `strength`."""
    slice_name = next((name for name in ("sliceindex", "fixed", "slice") if name in columns), "")
    is_scan = len(true_peaks.grid) == 1
    knows_axis = "axis" in columns or len(true_peaks.surfaces) == 1
    if not is_scan and not (slice_name and knows_axis):
        raise columns.lacks("axis, slice and position")

    optional = [name for name in ("axis", "strength", slice_name) if name in columns]
    given = {name: columns.numbers(name).ravel() for name in ("position", *optional)}
    if len({len(column) for column in given.values()}) > 1:
        raise InputError("its arrays differ in length. Give each guess one entry in each.")

    axis = _read_axis(columns, true_peaks, n_guesses=len(given["position"]))
    table = pd.DataFrame(given).assign(
        axis=axis,
        slice=0 if is_scan else _read_slice(columns, slice_name, axis, true_peaks.grid),
        position=_within_ends(given["position"], axis, true_peaks.grid),
    )
    score(true_peaks, table)  # refuses any that are over budget or off the grid
    return columns.reading(table, true_peaks.grid, "ready guesses")


def _read_axis(columns: Columns, true_peaks: TruePeaks, n_guesses: int) -> Indices:
    """Return each guess's axis, which a file need not give if the truth covers only one."""
    if "axis" not in columns:
        return np.full(n_guesses, min(true_peaks.surfaces))
    axis = columns.numbers("axis").ravel()
    is_bad = ~np.isin(axis, list(true_peaks.surfaces))
    if is_bad.any():
        allowed = " or ".join(f"{a} (along lambda{a})" for a in true_peaks.surfaces)
        raise columns.refuse("axis", is_bad, f"is no axis of the truth. Give {allowed}.")
    return axis.astype(int)


def _read_slice(columns: Columns, name: str, axis: Indices, grid: Grid) -> Floats:
    """Return each guess's slice as an index, whether the file gives indices or coordinates."""
    values = columns.numbers(name).ravel()
    # The slices along one axis are the nodes of the other.
    n_slices = np.where(axis == 1, len(grid[0]), len(grid[1]))
    node, steps_away = np.where(
        axis == 1, nearest_node(grid[0], values), nearest_node(grid[1], values)
    )
    is_coordinate = (steps_away < SAME_NODE) & (name != "sliceindex")
    is_index = (values == values.round().clip(0, n_slices - 1)) & (name != "fixed")
    if is_index.all() and is_coordinate.all() and (node != values).any():
        raise InputError(
            "on this grid, slice could be an index or a coordinate. Rename it slice_index if it "
            "counts from 0, as in slices.csv, or fixed if it is the other parameter's value."
        )
    if is_index.all():
        return values
    if is_coordinate.all():
        return node
    fits_likelier_form = max(is_index, is_coordinate, key=np.sum)
    raise columns.refuse(
        name,
        ~fits_likelier_form,
        "is no slice of the truth. As in slices.csv, slice counts from 0, and fixed is the "
        "value of the other parameter.",
    )


def _within_ends(position: Floats, axis: Indices, grid: Grid) -> Floats:
    """Move to the end of its axis any guess that lies just past it, as rounding can leave one."""
    first, last, step = np.array([(nodes[0], nodes[-1], spacing(nodes)) for nodes in grid])[axis].T
    clipped = position.clip(first, last)
    return np.where(abs(clipped - position) < SAME_NODE * step, clipped, position)
