"""Exact ground states over a grid: their Fisher information metric, and measurements of them."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triptych import InputError
from triptych.peaks.grid import Floats, Grid, grid_points, read_grid
from triptych.peaks.kernels import Integers
from triptych.peaks.lattice import Lattice

MAX_NODES = 1024
MAX_AMPLITUDES = 125_000_000  # in a diagram: 1 GB
MAX_SAMPLES = 20_000_000  # bit strings in a sample: under 1 GB


@dataclass(frozen=True, eq=False)
class Diagram:
    """The ground state at every point of a grid. Arrays are indexed `[λ₀, λ₁]`.

    Attributes
    ----------
    lattice, grid
        The lattice, and the nodes of λ₀ and λ₁.
    energy
        The ground energy on the nodes.
    orbit
        The orbit of each bit string: the set of strings that symmetry makes equally likely. It is
        indexed by the string's value in binary, with site 0 as the lowest bit.
    amplitudes
        On the last axis, the square root of each orbit's probability.
    """

    lattice: Lattice
    grid: tuple[Floats, ...]
    energy: Floats
    orbit: Integers
    amplitudes: Floats

    @cached_property
    def fim(self) -> tuple[Floats | None, ...]:
        """(g00, g11), each on the midpoints of its own axis; None for an axis of one node."""
        return tuple(self._fim(axis) if len(self.grid[axis]) > 1 else None for axis in (0, 1))

    def probabilities(self, i: int, j: int) -> Floats:
        """Return the probability of every bit string at the node (λ₀[i], λ₁[j])."""
        return (self.amplitudes[i, j] ** 2 / np.bincount(self.orbit))[self.orbit]

    def sample(self, n_samples: int, *, seed: Any = 0) -> tuple[Floats, NDArray[np.uint8]]:
        """Measure all spins `n_samples` times at each node.

        Return the parameters and the bits, with a row for each measurement.
        """
        most = MAX_SAMPLES // self.energy.size
        if not (isinstance(n_samples, Integral) and 1 <= n_samples <= most):
            raise InputError(
                f"n_samples must be a whole number from 1 to {most:,} on this grid (the limit is "
                f"{MAX_SAMPLES:,} bit strings in all); got {n_samples!r}."
            )
        rng = np.random.default_rng(seed)
        sizes = np.bincount(self.orbit)
        strings_by_orbit = np.argsort(self.orbit, kind="stable")
        orbit_starts = np.cumsum(sizes) - sizes
        strings = np.empty((*self.energy.shape, n_samples), "<u4")
        for node in np.ndindex(self.energy.shape):
            # Draw an orbit, and then one of its strings.
            orbits = rng.choice(len(sizes), n_samples, p=self.amplitudes[node] ** 2)
            strings[node] = strings_by_orbit[orbit_starts[orbits] + rng.integers(sizes[orbits])]
        parameters = np.repeat(grid_points(self.grid), n_samples, axis=0)
        return parameters, to_bits(strings, self.lattice.spins)

    def _fim(self, axis: int) -> Floats:
        # 8(1 − Σ√(pq)) is 4Σ(√p − √q)², which loses no digits when p and q are close.
        lines = np.moveaxis(self.amplitudes, 1 - axis, 0)
        distance = np.array([(np.diff(line, axis=0) ** 2).sum(axis=1) for line in lines])
        step = self.grid[axis][1] - self.grid[axis][0]
        return 4 * (distance.T if axis == 0 else distance) / step**2


def read_nodes(grid: Any) -> Grid:
    """Return the nodes of both axes, given as such or as a number n, for 1/n … 1."""
    if isinstance(grid, Integral):
        if not 2 <= int(grid) <= MAX_NODES:
            raise InputError(f"The grid needs from 2 to {MAX_NODES:,} nodes a side; got {grid}.")
        grid = (np.arange(1, int(grid) + 1) / grid,) * 2
    if not (isinstance(grid, tuple | list) and len(grid) == 2 and np.ndim(grid[0])):
        raise InputError("The grid is a whole number of nodes a side, or the nodes (lam0, lam1).")
    nodes = read_grid(grid)
    if max(map(len, nodes)) > MAX_NODES:
        raise InputError(f"An axis of the grid has more nodes than the limit of {MAX_NODES:,}.")
    return nodes


def check_amplitudes(grid: Grid, n_orbits: int) -> None:
    """Refuse a diagram that would hold too many amplitudes."""
    n_points = len(grid[0]) * len(grid[1])
    if n_points * n_orbits > MAX_AMPLITUDES:
        raise InputError(
            f"The grid has {n_points:,} points; with this lattice and model the limit "
            f"is {MAX_AMPLITUDES // n_orbits:,} ({MAX_AMPLITUDES:,} amplitudes in all)."
        )


def to_bits(strings: Integers, spins: int) -> NDArray[np.uint8]:
    """Return a row for each string, with its lowest bit first."""
    octets = np.asarray(strings, "<u4").reshape(-1, 1).view(np.uint8)
    return np.unpackbits(octets, axis=1, count=spins, bitorder="little")
