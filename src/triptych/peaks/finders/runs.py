"""Which samples were taken at which point of the grid. The samples of one point are a run."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from triptych import InputError
from triptych.peaks.finders.histogram import Histogram, distinct_rows
from triptych.peaks.grid import Floats, Grid, Indices, describe_point, grid_points, numbers, place

MAX_POINTS = 128 * 128
MAX_NODES = 256


@dataclass(frozen=True, eq=False, kw_only=True)
class Runs:
    """The grid, and each sample's point on it. The samples are sorted by point."""

    grid: Grid
    point: Indices  # (samples,)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(nodes) for nodes in self.grid)

    @property
    def places(self) -> NDArray[np.float32]:
        """The grid's points, with each axis scaled to run from −1 to 1."""
        axes = [2 * (nodes - nodes[0]) / np.ptp(nodes) - 1 for nodes in self.grid]
        return grid_points(axes).astype(np.float32)

    @cached_property
    def lengths(self) -> Indices:
        """The number of samples at each point."""
        return np.bincount(self.point)

    @cached_property
    def starts(self) -> Indices:
        """The index of each point's first sample."""
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def time(self) -> Floats:
        """Each sample's place in the sequence at its point, from 0 (first) to 1 (last)."""
        rank = np.arange(len(self.point)) - self.starts[self.point]
        return (rank + 0.5) / self.lengths[self.point]

    def blocks(self, per_run: int) -> Indices:
        """Cut each run into stretches of time, and return each sample's, numbered throughout."""
        return per_run * self.point + (per_run * self.time).astype(int)

    def mean_by_point(self, values: NDArray[Any]) -> Floats:
        """Return the mean of each point's `values`, with the grid's axes in place of the first."""
        sums = np.add.reduceat(values, self.starts, dtype=float)
        return (sums.T / self.lengths).T.reshape(*self.shape, *values.shape[1:])

    def split_by_point(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Return the rows of each point in turn. `rows` has one per sample."""
        return np.split(rows, self.starts[1:])

    def count(self, rows: NDArray[Any]) -> Histogram:
        """Count how often each distinct row occurs at each point. `rows` has one per sample."""
        values, which = distinct_rows(rows)
        counts = csr_array((np.ones(len(rows), dtype=int), (self.point, which)))
        return Histogram(grid=self.grid, counts=counts, values=values)


def read_points(parameters: Any, n_samples: int) -> tuple[Grid, Indices]:
    """Return the grid that the parameters cover, and each sample's point on it."""
    table = numbers(parameters, "parameters array")
    if table.shape not in ((n_samples,), (n_samples, 1), (n_samples, 2)):
        raise InputError(
            "The parameters need one or two columns, and a row for each of the "
            f"{n_samples:,} samples; their shape is {table.shape}."
        )
    columns = table.reshape(n_samples, -1).T
    grid, indices = place(columns, even=len(columns) == 2)
    shape = tuple(len(nodes) for nodes in grid)
    if min(shape) < 3 or max(shape) > MAX_NODES or prod(shape) > MAX_POINTS:
        raise InputError(
            f"The parameters take {' × '.join(map(str, shape))} values. Each needs from 3 to "
            f"{MAX_NODES}, with at most {MAX_POINTS:,} points in all. Leave out a parameter that "
            "is fixed, and round scattered ones to a grid."
        )
    point = np.ravel_multi_index(indices, shape)
    counts = np.bincount(point, minlength=prod(shape))
    if counts.min() < 2:
        where = describe_point(grid, np.unravel_index(counts.argmin(), shape))
        raise InputError(f"Every grid point needs at least 2 samples; {where} has {counts.min()}.")
    return grid, point
