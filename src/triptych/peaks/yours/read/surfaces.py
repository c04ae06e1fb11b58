"""Read surfaces, given as a row for each node or as arrays."""

import re
from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks.grid import Floats, Grid, Indices, cut, describe_point
from triptych.peaks.yours.read.columns import MAX_ROWS, PARAMETER, Columns, plain, read_columns
from triptych.peaks.yours.read.grids import MIDPOINTS_ADVICE, read_axes, shape_of
from triptych.peaks.yours.read.records import Reading

#: The plain names that a file of surfaces may use.
SURFACE = rf"{PARAMETER}|g|g(00|11)(mid)?|accuracy[01]"

#: For each axis, the columns that may hold its surface, in order of preference.
G_NAMES = (["g00", "g00mid", "g"], ["g11", "g11mid", "g"])
ACCURACY_NAMES = (["accuracy0"], ["accuracy1"])


def read_truth(path: str | Path, **table_options: Any) -> Reading:
    """Return a file's surfaces, as `true_peaks` takes them."""
    with in_file(path):
        columns = read_columns(Path(path), {SURFACE: MAX_ROWS}, table_options)
        return read_surfaces(columns, G_NAMES, wanted="g00, g11 or g")


def read_surfaces(columns: Columns, choices: Sequence[Sequence[str]], *, wanted: str) -> Reading:
    """Return, for each axis, the first of its `choices` that the file has, or None."""
    axes, grid, indices = read_axes(columns)
    names = {}  # by axis
    for axis in range(len(axes)):
        if present := [name for name in choices[axis] if name in columns]:
            names[axis] = present[0]
    if not names:
        raise columns.lacks(wanted if len(axes) == 2 else "lambda1, or for a scan g00")

    given = {name: columns.numbers(name, gaps=True).squeeze() for name in names.values()}
    is_table = len({array.shape for array in (*axes, *given.values())}) == 1
    arrays = _from_rows(given, grid, indices) if is_table else _from_arrays(given, indices)
    checked = {
        axis: _checked_surface(columns.spelling[name], arrays[name], axis, grid)
        for axis, name in names.items()
    }
    surfaces = tuple(checked.get(axis) for axis in range(len(axes)))

    forms = [
        f"{columns.spelling[names[axis]]} on {'midpoints' if slices.on_midpoints else 'nodes'}"
        for axis, slices in cut(surfaces, grid, "surface").items()
    ]
    form = ", ".join(dict.fromkeys(forms))
    may_be_transposed = not is_table and are_square(surfaces)
    return columns.reading(surfaces, grid, form, may_be_transposed=may_be_transposed)


def are_square(surfaces: Sequence[Floats | None]) -> bool:
    return all(g is None or g.shape == g.T.shape for g in surfaces)


def _from_rows(given: dict[str, Floats], grid: Grid, indices: list[Indices]) -> dict[str, Floats]:
    """Return columns as arrays on the grid, each of whose points must have one row."""
    shape = shape_of(grid)
    point = np.ravel_multi_index(indices, shape)
    n_rows = np.bincount(point, minlength=prod(shape)).reshape(shape)
    if n_rows.max() > 1:
        repeated = np.argwhere(n_rows > 1)
        raise InputError(
            f"the point {describe_point(grid, repeated[0])} is repeated. Give each "
            "point one row: average any repeats, and name a second parameter lambda1."
        )
    if n_rows.min() == 0:
        missing = np.argwhere(n_rows == 0)
        raise InputError(
            f"{len(missing):,} of the grid's {n_rows.size:,} points are missing, first "
            f"{describe_point(grid, missing[0])}. Give each point a row. {MIDPOINTS_ADVICE}"
        )
    order = np.argsort(point)
    return {name: values.ravel()[order].reshape(shape) for name, values in given.items()}


def _from_arrays(given: dict[str, Floats], indices: list[Indices]) -> dict[str, Floats]:
    """Return arrays flipped so that every parameter rises."""
    for axis, index in enumerate(indices):
        steps = np.diff(index)
        if not ((steps == 1).all() or (steps == -1).all()):
            raise InputError(
                f"lambda{axis} must list each node once, in order, or match g00 in shape."
            )
    for name, values in given.items():
        if values.ndim != len(indices):
            raise InputError(f"{name} has shape {values.shape}; it needs an index for each lambda.")
    descending = tuple(axis for axis, index in enumerate(indices) if index[0] > 0)
    return {name: np.flip(values, descending) for name, values in given.items()}


def _checked_surface(name: str, values: Floats, axis: int, grid: Grid) -> Floats:
    """Return one array on the nodes or midpoints, having checked its shape and values."""
    on_nodes = shape_of(grid)
    on_midpoints = tuple(n - 1 if a == axis else n for a, n in enumerate(on_nodes))
    if values.shape not in (on_nodes, on_midpoints):
        is_transposed = values.T.shape in (on_nodes, on_midpoints)
        hint = ": it looks transposed, so save its .T" if is_transposed else ""
        raise InputError(
            f"{name} has shape {values.shape}, where the grid needs {on_nodes} on its nodes or "
            f"{on_midpoints} on its midpoints. The first index runs along lambda0{hint}."
        )
    if values.shape == on_nodes and re.search("mid|accuracy", plain(name)):
        empty_ends = [end for end in (-1, 0) if np.isnan(values.take(end, axis)).all()]
        if not empty_ends:
            raise InputError(f"{name} lies between nodes, so leave it empty at the last node.")
        values = np.delete(values, empty_ends[0], axis)
    for fault, is_bad in (("empty or NaN", np.isnan(values)), ("infinite", np.isinf(values))):
        if is_bad.any():
            may_be_midpoints = is_bad.take(-1, axis).all() and not is_bad.all()
            hint = f" {MIDPOINTS_ADVICE}" if may_be_midpoints else ""
            where = describe_point(grid, np.argwhere(is_bad)[0])
            raise InputError(f"{name} is {fault} at {where}. Fill it in, or drop the column.{hint}")
    return values
