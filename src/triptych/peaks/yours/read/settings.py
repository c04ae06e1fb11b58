"""Give each sample its setting, whether a file lists one for every sample or one for every run."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from triptych import InputError
from triptych.peaks.finders.runs import MAX_NODES
from triptych.peaks.finders.snapshots import MAX_SAMPLES
from triptych.peaks.grid import Floats, Grid, grid_points, is_even, midpoints, place
from triptych.peaks.yours.read.arrays import read_matrix
from triptych.peaks.yours.read.columns import Columns, plain, read_columns
from triptych.peaks.yours.read.grids import check_same_grid

#: Settings that differ for every sample are grouped, with about this many samples in a group, and
#: with so many groups along an axis.
GROUP_SIZE = 100
FEWEST_GROUPS = 6
MOST_GROUPS = 40

_LIMITS = {".*": MAX_SAMPLES}


def open_settings(path: Path, table_options: dict[str, Any]) -> Columns:
    """Return a file of parameters, in which one or two columns may have any name, or none."""
    matrix = read_matrix(path, 2 * MAX_SAMPLES) if path.suffix.lower() == ".npy" else None
    if matrix is None:
        columns = read_columns(path, _LIMITS, table_options | {"header": None})
    else:
        by_column = np.atleast_2d(matrix.squeeze().T)[:100]  # enough to refuse a wide one
        arrays = {f"column {j}": values for j, values in enumerate(by_column, 1)}
        columns = Columns(path, arrays, _LIMITS)
    if not columns.has_parameter():
        names = list(columns.spelling.values())
        if len(names) > 2:
            raise columns.lacks("one or two columns, or those called lambda0 and lambda1")
        columns.spelling = {f"lambda{axis}": name for axis, name in enumerate(names)}
    if list(columns.arrays) == ["column 1"] and path.stem.isalpha():  # as in kappas.txt
        columns.arrays = {path.stem: columns.arrays["column 1"]}
        columns.spelling = {"lambda0": path.stem}
    return columns


def find_parameter(columns: Columns, lengths: Sequence[int]) -> None:
    """If no column has a parameter's name, adopt the only one that looks like a list of settings.

    It must have one of these `lengths`. Of several, those with a value for every sample, such as
    an energy, or with only two, such as a label, are passed over.
    """
    if columns.has_parameter():
        return
    n_distinct = {}
    for name, values in columns.arrays.items():
        is_free = name not in columns.taken and not plain(name).startswith(("unnamed", "column"))
        is_a_list = values is not None and values.dtype.kind in "iuf" and values.squeeze().ndim == 1
        if is_free and is_a_list and values.size in lengths and plain(name) != "count":
            n_distinct[name] = len(pd.unique(values.ravel()))
    candidates = [name for name, count in n_distinct.items() if count > 2]
    if len(candidates) > 1:
        most = min(MAX_NODES, max(columns.arrays[name].size for name in candidates) / 2)
        candidates = [name for name in candidates if n_distinct[name] <= most]
    if len(candidates) != 1:
        lack = columns.lacks("lambda0 (or T or h), or a second file of `settings`")
        raise InputError(f"{lack} If each setting has a file of its own, give their folder.")
    columns.adopt("lambda0", candidates[0])


def line_up(
    array: NDArray[Any], axes: list[Floats], shape: Sequence[int] | None
) -> tuple[NDArray[Any], Floats]:
    """Return an array with the samples on its first axis, and a row of parameters for each.

    A list of settings that are all different belongs to a stack, shaped (settings, samples, …).
    `shape` is that of one sample, if it is known.
    """
    sizes = [axis.size for axis in axes]
    is_a_stack = array.ndim > len(axes) + 1 and all(map(_lists_each_once, axes))
    if is_a_stack and len(axes) == 2 and list(array.shape[:2]) == sizes:
        points = grid_points([axis.ravel() for axis in axes])
        return array.reshape(-1, *array.shape[3:]), points.repeat(array.shape[2], axis=0)

    if len(set(sizes)) > 1:
        raise _mismatch(array, sizes[0])
    parameters = np.column_stack([axis.ravel() for axis in axes])
    if array.ndim > 2 and len(parameters) == prod(array.shape[:2]):  # one for each of a stack
        return array.reshape(-1, *array.shape[2:]), parameters
    if len(parameters) not in array.shape:
        raise _mismatch(array, len(parameters))
    if len(parameters) != len(array):  # as from MATLAB or Fortran, with the samples last
        array = np.moveaxis(array, array.shape.index(len(parameters)), 0)

    is_a_stack = array.ndim > 2 and _lists_each_once(parameters)
    if not is_a_stack or (shape and prod(shape) == array[0].size):
        return array, parameters
    if not shape and len(set(array.shape[1:])) == 1:
        raise one_or_many("each setting may have", array.shape[1:])
    return array.reshape(-1, *array.shape[2:]), parameters.repeat(array.shape[1], axis=0)


def one_or_many(opening: str, shape: tuple[int, ...]) -> InputError:
    """Return the question for a square array, which may be one lattice or a row for each sample."""
    sides = [str(side) for side in shape]
    return InputError(
        f"{opening} one snapshot of {' × '.join(sides)} spins, or {sides[0]} snapshots. Set "
        f"`shape` to {','.join(sides)} or to {','.join(sides[1:])}."
    )


def _lists_each_once(settings: Floats) -> bool:
    rows = settings.reshape(len(np.atleast_1d(settings)), -1)
    return len(rows) <= MAX_NODES ** rows.shape[1] and len(np.unique(rows, axis=0)) == len(rows)


def _mismatch(array: NDArray[Any], n_values: int) -> InputError:
    return InputError(
        f"there are {len(array):,} samples, and {n_values:,} values of the parameter. Each sample "
        "needs its own lambda, in the same order, or a stack shaped (settings, samples, …) needs "
        "one for each setting."
    )


def group_scattered(parameters: Floats) -> Floats | None:
    """Return each sample's group's setting, if there are too many settings to be nodes."""
    n_samples, n_axes = parameters.shape
    n_distinct = [len(np.unique(column)) for column in parameters.T]
    is_scattered = max(n_distinct) > min(MAX_NODES, n_samples / 2)
    if not is_scattered or n_samples < 10 * FEWEST_GROUPS**n_axes:
        return None
    n_groups = int(np.clip((n_samples / GROUP_SIZE) ** (1 / n_axes), FEWEST_GROUPS, MOST_GROUPS))
    grouped = parameters.copy()
    for values, count in zip(grouped.T, n_distinct, strict=True):
        if n_axes == 1:  # A scan's nodes may be uneven, so the groups can be of one size.
            edges = np.quantile(values, np.linspace(0, 1, n_groups + 1))
            group = edges[1:-1].searchsorted(values)
            values[:] = pd.Series(values).groupby(group).transform("mean")
        elif count > n_groups:
            edges = np.linspace(values.min(), values.max(), n_groups + 1)
            values[:] = midpoints(edges)[edges[1:-1].searchsorted(values)]
    return grouped


def on_grid(parameters: Floats, truth: Grid | None) -> tuple[Grid, Floats]:
    """Return the grid, which is the `truth`'s if there is one, and each sample's point on it."""
    grid, indices = place(parameters.T, even=parameters.shape[1] == 2)
    if truth:
        if not is_even(grid[0]):
            raise InputError("its nodes are unevenly spaced, unlike a truth's. Leave out `truth`.")
        check_same_grid(grid, truth)
        grid = truth
    coordinates = [nodes[index] for nodes, index in zip(grid, indices, strict=True)]
    return grid, np.column_stack(coordinates)
