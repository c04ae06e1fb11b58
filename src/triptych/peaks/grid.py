"""Check a grid, place coordinates on it, and cut its surfaces into slices."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triptych import InputError

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Grid = tuple[Floats, ...]

#: How far a node may be from even spacing, in steps, unless rounding explains more.
NODE_TOLERANCE = 0.01

#: Coordinates that differ by less than this share of their range differ only by round-off.
SAME_COORDINATE = 1e-6


@dataclass(frozen=True, eq=False)
class Slices:
    """A surface cut along one axis: `curves[s]` runs along it, with the other at `fixed[s]`."""

    nodes: Floats  # (nodes,)
    fixed: Floats  # (slices,)
    curves: Floats  # (slices, nodes or midpoints)

    @property
    def step(self) -> float:
        return spacing(self.nodes)

    @property
    def span(self) -> float:
        """Nodes × step: the length of which margins are a fraction."""
        return len(self.nodes) * self.step

    @property
    def on_midpoints(self) -> bool:
        return self.curves.shape[1] < len(self.nodes)

    @property
    def positions(self) -> Floats:
        """Where along the axis the curves are sampled."""
        return midpoints(self.nodes) if self.on_midpoints else self.nodes


def read_grid(grid: Any) -> Grid:
    """Return the evenly spaced nodes of each of one or two axes."""
    axes = list(grid) if _depth(grid) > 1 else [grid]
    if len(axes) > 2:
        raise InputError(f"The grid has {len(axes)} axes. Give the nodes of one axis or of two.")
    return tuple(even_nodes(nodes, f"grid axis {axis}") for axis, nodes in enumerate(axes))


def place(axes: Iterable[Floats], even: bool = True) -> tuple[Grid, list[Indices]]:
    """Return the grid that coordinates lie on, and the node of each. Round-off makes no node.

    Nodes that are not evenly spaced are refused, unless `even` is false.
    """
    grid = []
    indices = []
    for axis, coordinates in enumerate(axes):
        values = np.unique(coordinates)
        is_new = np.append(True, np.diff(values) > SAME_COORDINATE * np.ptp(values))
        distinct = values[is_new]
        if even or is_even(distinct):
            grid.append(even_nodes(distinct, f"parameter lambda{axis}"))
        else:
            grid.append(distinct)
        indices.append(distinct.searchsorted(coordinates.ravel(), "right") - 1)
    return tuple(grid), indices


def nearest_node(nodes: Floats, x: Floats) -> tuple[Indices, Floats]:
    """Return the index of the node nearest to each `x`, and how many steps away it is."""
    steps = (x - nodes[0]) / (spacing(nodes) or 1)
    index = steps.round().clip(0, len(nodes) - 1)
    return index.astype(np.intp), abs(steps - index)


def spacing(nodes: Floats) -> float:
    return float(nodes[-1] - nodes[0]) / max(len(nodes) - 1, 1)


def midpoints(values: Floats) -> Floats:
    """Return the mean of each two neighbours along the first axis."""
    return (values[:-1] + values[1:]) / 2


def grid_points(axes: Sequence[Floats]) -> Floats:
    """Return the coordinates of every point, shaped (points, axes). The last axis runs fastest."""
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


def describe_point(grid: Grid, index: Any) -> str:
    return ", ".join(f"lambda{axis} = {grid[axis][i]:g}" for axis, i in enumerate(index))


def cut(surfaces: Any, grid: Grid, name: str) -> dict[int, Slices]:
    """Return, by axis, the slices of one array for all axes, or of one array (or None) for each."""
    arrays = list(surfaces) if _depth(surfaces) > len(grid) else [surfaces] * len(grid)
    if len(arrays) != len(grid) or all(array is None for array in arrays):
        raise InputError(f"The {name} must be one array, or one for each of {len(grid)} grid axes.")
    return {
        axis: _cut_along(axis, array, grid, name)
        for axis, array in enumerate(arrays)
        if array is not None
    }


def _cut_along(axis: int, surface: Any, grid: Grid, name: str) -> Slices:
    values = numbers(surface, f"{name} for axis {axis}")
    on_nodes = tuple(len(nodes) for nodes in grid)
    on_midpoints = tuple(n - 1 if other == axis else n for other, n in enumerate(on_nodes))
    if values.shape not in (on_nodes, on_midpoints):
        raise InputError(
            f"The {name} for axis {axis} has shape {values.shape}. The grid needs {on_nodes} "
            f"on its nodes or {on_midpoints} on its midpoints, with axis 0 as the first index."
        )
    if len(grid[axis]) < 3:
        raise InputError(f"Axis {axis} needs at least 3 nodes, or None as its {name}.")
    curves = np.atleast_2d(values.T if axis == 0 else values)
    fixed = grid[1 - axis] if len(grid) == 2 else np.zeros(1)
    return Slices(nodes=grid[axis], fixed=fixed, curves=np.ascontiguousarray(curves))


def numbers(values: Any, name: str) -> Floats:
    """Return a copy of `values` as finite floats, or say by `name` what is wrong with them."""
    try:
        if np.iscomplexobj(values):
            raise TypeError
        array: Floats = np.array(np.ma.asarray(values, dtype=float).filled(np.nan))
    except (TypeError, ValueError):
        raise InputError(f"The {name} is not an array of real numbers.") from None
    for what, bad in (("NaN (a missing value)", np.isnan(array)), ("infinity", np.isinf(array))):
        if bad.any():
            raise InputError(f"The {name} holds {what} at index {np.argwhere(bad)[0].tolist()}.")
    return array


def even_nodes(values: Any, name: str) -> Floats:
    """Return evenly spaced nodes between the first and last of `values`, if the rest agree."""
    nodes = numbers(values, name)
    if nodes.ndim != 1 or not nodes.size:
        raise InputError(f"The {name} must be a flat list of nodes; its shape is {nodes.shape}.")
    steps = np.diff(nodes)
    if (steps <= 0).any():
        raise InputError(f"The {name} must increase. Sort it, and the surfaces with it.")
    if not is_even(nodes):
        raise InputError(
            f"The {name} is unevenly spaced, with steps from {steps.min():g} to {steps.max():g}. "
            "Add any missing node, save more decimals, use a coordinate in which it is even (its "
            "logarithm, say), round scattered values to a grid, or interpolate."
        )
    return np.linspace(nodes[0], nodes[-1], len(nodes))


def is_even(nodes: Floats) -> bool:
    """Say whether rising nodes are evenly spaced, but for rounding."""
    step = spacing(nodes)
    miss = abs(nodes - np.linspace(nodes[0], nodes[-1], len(nodes))).max()
    # A missing node moves its neighbours by a third of a step or more, so is never excused.
    rounding = min(_last_place(nodes), step / 4)
    return bool(miss <= max(NODE_TOLERANCE * step, rounding))


def _last_place(nodes: Floats) -> float:
    """Return the unit of the last decimal that the larger nodes need, to single precision."""
    larger = nodes[np.abs(nodes) >= np.abs(nodes).max() / 2]
    for decimals in range(16):
        if np.allclose(larger, larger.round(decimals), rtol=1e-7, atol=0):
            return 10.0**-decimals
    return 1e-16


def _depth(nested: Any) -> int:
    """Return the number of dimensions, counting a list of unlike arrays as one more than they."""
    if not isinstance(nested, list | tuple):
        return int(np.ndim(nested))
    for item in nested:
        if item is not None:
            return 1 + _depth(item)
    return 3  # None stands for a surface that is left out, so this is a list of surfaces.
