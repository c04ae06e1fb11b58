"""IsNNN400, the ClassiFIM paper's classical benchmark: its snapshots and its Fisher information."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack
from scipy.special import softmax

from triptych import InputError
from triptych.peaks import kernels
from triptych.peaks.grid import Floats, Grid
from triptych.peaks.kernels import Integers

__all__ = ["Simulation", "simulate"]

HOTTEST = 2.5  # T at λ₁ = 1
SWEEPS, ROUNDS = 5, 12  # Metropolis sweeps in a round, and rounds between two snapshots
WARMING = 100  # The lattices cool for as long as this many snapshots take, and then rest as long.
MAX_SIDE, MAX_NODES, MAX_BITS = 32, 64, 8 * 10**9

_PARTS = 2  # runs side by side, each with its own random numbers
_OFFSETS = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, -1), (1, -1), (-1, 1)]


@dataclass(frozen=True, eq=False)
class Simulation:
    """The snapshots and statistics from every point of a grid. Arrays are indexed `[λ₀, λ₁]`.

    Attributes
    ----------
    grid, side
        The nodes of λ₀ and λ₁, and the side of the lattice.
    packed
        The snapshots, indexed by time and then by point, with eight spins in a byte.
    bonds
        At each point, the mean number of nearest and of diagonal bonds whose spins differ.
    histogram
        How often each pair of bond counts occurred, as a share of one point's measurements,
        summed over the points.
    """

    grid: Grid
    side: int
    packed: NDArray[np.uint8]
    bonds: Floats
    histogram: Floats

    def sample(self, times: slice) -> tuple[Floats, NDArray[np.uint8]]:
        """Return the parameters and the bits, shaped (n, side, side), of some of the snapshots."""
        chosen = self.packed[times].swapaxes(0, 1)
        bits = np.unpackbits(chosen, axis=2, count=self.side**2).reshape(-1, self.side, self.side)
        nodes = np.stack(np.meshgrid(*self.grid, indexing="ij"), axis=-1).reshape(-1, 2)
        return nodes.repeat(chosen.shape[1], axis=0), bits

    @cached_property
    def fim(self) -> tuple[Floats, Floats]:
        """(g00, g11), each on the midpoints of its own axis, from all the points' histograms."""
        roots, n = self._probabilities().sqrt(), len(self.grid[0])
        g00, g11 = (4 * n**2 * (roots[k:] - roots[:-k]).power(2).sum(axis=1) for k in (n, 1))
        return g00.reshape(-1, n), np.append(g11, 0).reshape(n, n)[:, :-1]

    def _probabilities(self) -> csr_array:
        """Return each point's probability of each pair of bond counts that any point has seen.

        A state's energy depends on that pair b alone, so p(b) = Ω(b) exp(θ·b) / Z with one Ω for
        all points. The Z are those under which the points together explain the histogram.
        """
        lam0, beta = self.grid[0], 1 / (HOTTEST * self.grid[1])
        theta = 2 * beta[:, None] * np.stack([lam0, 1 - lam0], axis=-1)[:, None]
        # d log Z = ⟨b⟩·dθ gives a first guess: along the hottest row, and then down each column.
        slope = 2 * beta[-1] * (self.bonds[:, -1] @ [1, -1])
        colder = ((theta * self.bonds).sum(axis=-1) / beta)[:, ::-1]
        log_z = cumulative_trapezoid(colder, beta[::-1], initial=0)[:, ::-1]
        log_z += cumulative_trapezoid(slope, lam0, initial=0)[:, None]

        pairs, seen = np.argwhere(self.histogram), self.histogram[self.histogram > 0]
        blocks = []
        for rows in np.array_split(np.arange(len(seen)), 1 + len(seen) // 250):
            shares = softmax(pairs[rows] @ theta.reshape(-1, 2).T - log_z.ravel(), axis=1)
            blocks.append(csr_array(np.where(shares * seen[rows, None] > 1e-8, shares, 0)))
        shares = vstack(blocks)

        def misfit(logs: Floats) -> tuple[float, Floats]:
            totals = shares @ np.exp(logs)
            return seen @ np.log(totals) - logs.sum(), np.exp(logs) * (seen / totals @ shares) - 1

        options = {"maxiter": 300, "gtol": 1e-4, "ftol": 0}
        found = minimize(misfit, 0 * log_z.ravel(), jac=True, method="L-BFGS-B", options=options)
        weights = csr_array(shares.T * (seen / (shares @ np.exp(found.x))))
        return csr_array(weights / weights.sum(axis=1)[:, None])


def simulate(snapshots: int, *, side: int = 20, nodes: int = 64, seed: Any = 0) -> Simulation:
    """Simulate H = λ₀ ΣZZ (nearest) + (1 − λ₀) ΣZZ (diagonal) at T = 2.5 λ₁, by Monte Carlo.

    Parameters
    ----------
    snapshots
        How many to keep at each point. More snapshots also make the FIM more precise.
    side
        The side of the periodic lattice, which must be even.
    nodes
        Both parameters take the values 1/nodes … 1.

    Examples
    --------
    >>> run = simulate(10, side=4, nodes=8)
    >>> run.sample(slice(5))[1].shape, run.fim[0].shape
    ((320, 4, 4), (7, 8))
    """
    whole = all(isinstance(x, Integral) for x in (snapshots, side, nodes))
    if not (whole and side in range(4, MAX_SIDE + 1, 2) and _PARTS <= nodes <= MAX_NODES):
        raise InputError(
            f"The side is an even number from 4 to {MAX_SIDE}, and the nodes number from {_PARTS} "
            f"to {MAX_NODES}; got {side!r} and {nodes!r}."
        )
    if not (most := MAX_BITS // (side * nodes) ** 2) >= snapshots >= 1:
        raise InputError(f"At this size there may be 1 to {most:,} snapshots; got {snapshots:,}.")
    steps = np.arange(1, nodes + 1)
    sites = np.arange(side**2).reshape(side, side)
    neighbours = np.column_stack([np.roll(sites, offset, (0, 1)).ravel() for offset in _OFFSETS])
    temperatures = HOTTEST * steps / 2  # in the unit 2/nodes, in which the couplings are whole

    def run(near: Integers, rng: np.random.Generator) -> tuple[Integers, Floats, Floats]:
        couplings = np.column_stack([near, nodes - near]).astype(np.int16)
        spins = rng.integers(2, size=(side**2, len(near) * nodes), dtype=np.uint8)
        for coldest in np.linspace(temperatures[-1], -temperatures[-1], 2 * WARMING):
            cooling = temperatures.clip(coldest)
            kernels.temper(spins, neighbours, couplings, cooling, ROUNDS, SWEEPS, rng)
        packed, total, histogram = [], np.zeros(1), np.zeros((2 * side**2 + 1,) * 2)
        for _ in range(snapshots):
            bonds = kernels.temper(spins, neighbours, couplings, temperatures, ROUNDS, SWEEPS, rng)
            pairs = np.ravel_multi_index((bonds[:, 0], bonds[:, 1]), histogram.shape)
            np.add.at(histogram.ravel(), pairs.ravel(), 1.0)
            total = total + bonds.mean(axis=0).T
            packed.append(np.packbits(_turned(spins.T.reshape(-1, side, side), rng), axis=1))
        return np.array(packed), total / snapshots, histogram / (snapshots * ROUNDS)

    parts = np.array_split(steps, _PARTS), np.random.default_rng(seed).spawn(_PARTS)
    with ThreadPoolExecutor(_PARTS) as pool:
        packed, bonds, histograms = zip(*pool.map(run, *parts), strict=True)
    grid, means = (steps / nodes,) * 2, np.vstack(bonds).reshape(nodes, nodes, 2)
    return Simulation(grid, side, np.hstack(packed), means, np.sum(histograms, axis=0))


def _turned(lattices: Integers, rng: np.random.Generator) -> Integers:
    """Return flat lattices, flipped and transposed at random, which cold ones never do unaided."""
    flip, turn = rng.integers(2, size=(2, len(lattices), 1, 1), dtype=np.uint8)
    lattices = np.ascontiguousarray(lattices)
    return (np.where(turn, lattices.swapaxes(1, 2), lattices) ^ flip).reshape(len(lattices), -1)
