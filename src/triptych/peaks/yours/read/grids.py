"""The grid that a file's coordinates describe."""

from collections.abc import Sequence
from math import prod

import numpy as np

from triptych import InputError
from triptych.peaks.grid import Floats, Grid, Indices, place, spacing
from triptych.peaks.yours.read.columns import MAX_ROWS, Columns

MAX_NODES = 10_000

#: Coordinates in two files name the same node if they are within this share of a step.
SAME_NODE = 1 / 8

MIDPOINTS_ADVICE = (
    "Values that lie between nodes go in g00_mid and g11_mid, each on the row of the node below "
    "it, with the last node's cell left empty."
)


def read_axes(columns: Columns) -> tuple[list[Floats], Grid, list[Indices]]:
    """Return each parameter's coordinates, the grid that they lie on, and their nodes on it."""
    axes = columns.take_parameters()
    grid, indices = place(axes)
    if prod(shape_of(grid)) > MAX_ROWS or max(shape_of(grid)) > MAX_NODES:
        raise InputError(
            f"its grid has {describe(grid)}; the limit is 1,024 × 1,024 points, with at most "
            f"{MAX_NODES:,} on an axis. Use a coarser grid."
        )
    return [np.atleast_1d(axis.squeeze()) for axis in axes], grid, indices


def shape_of(grid: Grid) -> tuple[int, ...]:
    return tuple(len(nodes) for nodes in grid)


def describe(grid: Grid, names: Sequence[str] = ()) -> str:
    """Return a grid in words."""
    size = " × ".join(f"{n:,}" for n in shape_of(grid))
    names = [*names, *("lambda0", "lambda1")[len(names) :]]
    ranges = [f"{name} from {x[0]:g} to {x[-1]:g}" for name, x in zip(names, grid, strict=False)]
    return f"{size} nodes ({', '.join(ranges)})"


def check_same_grid(grid: Grid, truth: Grid) -> None:
    is_same = shape_of(grid) == shape_of(truth) and all(
        np.abs(nodes - true_nodes).max() <= SAME_NODE * spacing(true_nodes)
        for nodes, true_nodes in zip(grid, truth, strict=True)
    )
    if not is_same:
        raise InputError(
            f"its grid has {describe(grid)}, but the truth's has {describe(truth)}. Use the "
            f"truth's nodes in both files, with the same parameter as lambda0. {MIDPOINTS_ADVICE}"
        )
