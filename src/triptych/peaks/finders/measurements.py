"""Check measured snapshots, place them on their grid, and choose their features."""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from triptych import InputError
from triptych.peaks.finders import features
from triptych.peaks.finders.autocorrelation import inefficiency
from triptych.peaks.finders.features import Bits, Features
from triptych.peaks.finders.histogram import Histogram, distinct_rows
from triptych.peaks.finders.reduction import find_discriminants, noise_edge
from triptych.peaks.grid import Floats, Grid, Indices, describe_point, grid_points, numbers, place

MAX_POINTS = 128 * 128
MAX_NODES = 256
MAX_SPINS = 512 * 512
MAX_SAMPLES = 5_000_000
MAX_BITS = 500_000_000

# Every spin and product of two spins is a feature if there are at most FEW_SPINS spins, and the
# symmetries leave at most FEW_CORRELATORS different ones.
FEW_SPINS = 64
FEW_CORRELATORS = 40

# Learnt features take a spins × spins matrix and samples × spins² steps, so both are capped.
MAX_LEARNING_SPINS = 1024
MAX_LEARNING_STEPS = 10**10

# Whether the features change allows for autocorrelation, which is measured at no more than this
# many points, and on this many samples of each.
AUTOCORRELATION_POINTS = 300
AUTOCORRELATION_SAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Measurements:
    """Checked snapshots, from `read_measurements`. Their features are found once, and kept.

    Attributes
    ----------
    grid
        The nodes of each axis. Those of a scan may be uneven.
    point, bits
        Each sample's grid point and spins. Samples are sorted by point, and otherwise keep their
        given order.
    lattice, symmetries
        The shape of a snapshot, and the permutations of its sites, if these were given.
    """

    grid: Grid
    point: Indices  # (samples,)
    bits: Bits  # (samples, spins)
    lattice: tuple[int, ...] | None
    symmetries: Indices  # (permutations, spins)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(nodes) for nodes in self.grid)

    @property
    def n_spins(self) -> int:
        return self.bits.shape[1]

    @property
    def spins(self) -> NDArray[np.int8]:
        return 2 * self.bits.view(np.int8) - 1

    @property
    def places(self) -> NDArray[np.float32]:
        """The grid's points, with each axis scaled to run from −1 to 1."""
        axes = [2 * (nodes - nodes[0]) / np.ptp(nodes) - 1 for nodes in self.grid]
        return grid_points(axes).astype(np.float32)

    @cached_property
    def starts(self) -> Indices:
        """The index of each point's first sample."""
        return np.flatnonzero(np.diff(self.point, prepend=-1))

    @cached_property
    def time(self) -> Floats:
        """Each sample's place in the sequence at its point, from 0 (first) to 1 (last)."""
        rank = np.arange(len(self.point)) - self.starts[self.point]
        return (rank + 0.5) / np.bincount(self.point)[self.point]

    @cached_property
    def magnetisation(self) -> Floats:
        return 2 * np.count_nonzero(self.bits, axis=1) / self.n_spins - 1

    def mean_by_point(self, values: Floats) -> Floats:
        """Return the mean of one number for each sample, in an array shaped like the grid."""
        return (np.bincount(self.point, values) / np.bincount(self.point)).reshape(self.shape)

    def split_by_point(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        """Return the rows of each point in turn. `rows` has one per sample."""
        return np.split(rows, self.starts[1:])

    def count(self, rows: NDArray[Any]) -> Histogram:
        """Count how often each distinct row occurs at each point. `rows` has one per sample."""
        values, which = distinct_rows(rows)
        counts = csr_array((np.ones(len(rows), dtype=int), (self.point, which)))
        return Histogram(grid=self.grid, counts=counts, values=values)

    @cached_property
    def ignores_sign(self) -> bool:
        """Whether features that change sign when all spins flip are left out."""
        mean, second, fourth = (self.mean_by_point(self.magnetisation**k) for k in (1, 2, 4))
        return features.sign_is_spontaneous(mean, second, fourth, self.n_spins)

    @cached_property
    def classes(self) -> list[Indices] | None:
        """The groups of sites, and of pairs, that symmetry makes equivalent; None if too many."""
        if self.n_spins > FEW_SPINS:
            return None
        classes = features.classes_up_to(2, self.symmetries)
        return classes if len(classes) <= FEW_CORRELATORS else None

    @cached_property
    def displaced(self) -> tuple[Features, Floats]:
        """Each sample's short-range correlations, and each point's mean power spectrum.

        If the lattice's shape is unknown, the sites are taken as a chain.
        """
        return features.by_displacement(self.bits, self.lattice or (self.n_spins,), self.starts)

    @cached_property
    def features(self) -> Features:
        """A few numbers for each sample. "What the finders see", in the manual, says which."""
        if self.classes:
            return self._all_correlators(self.classes)
        return self._summary_features()

    @cached_property
    def histogram(self) -> Histogram:
        return self.count(self.features)

    @cached_property
    def changes(self) -> bool:
        """Whether the features differ significantly between points, at about the 1% level."""
        change = find_discriminants(self.histogram).change
        # A slow mode is noisier than its number of samples suggests. A few points show how much.
        stride = 1 + len(self.starts) // AUTOCORRELATION_POINTS
        runs = self.split_by_point(self.features)[::stride]
        slowest = inefficiency([run[:AUTOCORRELATION_SAMPLES] for run in runs]).max()
        by_chance = noise_edge(self.histogram, len(change), deviations=2)
        return bool(change.max(initial=0) > slowest * by_chance)

    def _all_correlators(self, classes: list[Indices]) -> Features:
        """Return every spin and product of two spins, averaged over the symmetries."""
        pairs = [sets for sets in classes if sets.shape[1] == 2]
        if self.ignores_sign and pairs:  # A lone spin has nothing but its sign.
            classes = pairs
        return np.array(list(features.correlators(self.spins, classes))).T

    def _summary_features(self) -> Features:
        """Return the features for many spins. Odd ones change sign when all spins flip."""
        short_range, _ = self.displaced
        even = [short_range]
        odd = [self.magnetisation[:, None].astype(np.float32)]

        side = isqrt(self.n_spins)
        if not self.lattice and side**2 == self.n_spins:
            as_square, _ = features.by_displacement(self.bits, (side, side), self.starts)
            even.append(as_square)

        steps = len(self.bits) * self.n_spins * max(self.n_spins, 200)
        if not self.lattice and steps <= MAX_LEARNING_STEPS and self.n_spins <= MAX_LEARNING_SPINS:
            is_early = self.time < 0.5
            learnt_even, learnt_odd = features.learnt(self.bits, self.places[self.point], is_early)
            even.append(learnt_even)
            odd.append(learnt_odd)

        return np.hstack(even if self.ignores_sign else even + odd)


def read_measurements(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    symmetries: ArrayLike | None = None,
) -> Measurements:
    """Check a finder's input. Pass the result to any finder, in place of these three arguments."""
    if isinstance(parameters, Measurements):
        return parameters
    bits, lattice = _read_snapshots(samples)
    grid, point = _read_points(parameters, len(bits))
    if (bits.all(axis=0) == bits.any(axis=0)).all():
        raise InputError("Every sample is the same, so there is no change to find.")
    permutations = _read_symmetries(symmetries, bits.shape[1])
    if (np.diff(point) < 0).any():
        order = np.argsort(point, kind="stable")
        point = point[order]
        bits = bits[order]
    return Measurements(grid=grid, point=point, bits=bits, lattice=lattice, symmetries=permutations)


def _read_snapshots(samples: Any) -> tuple[Bits, tuple[int, ...] | None]:
    """Return a row of bits for each snapshot, and the lattice's shape if the samples have one."""
    try:
        array = np.asarray(samples)
    except ValueError:
        raise InputError("The samples differ in length.") from None
    sides = tuple(side for side in array.shape[1:] if side > 1)
    if array.ndim < 2 or len(sides) > 3 or not array.size:
        raise InputError(
            "The samples need a row each and a column for each spin, or the shape (n, rows, "
            f"columns); their shape is {array.shape}."
        )
    _check_limit(len(array), "samples", MAX_SAMPLES)
    _check_limit(array[0].size, "spins", MAX_SPINS)
    _check_limit(array.size, "bits in all", MAX_BITS)
    bits = _is_up(array).reshape(len(array), -1)
    lattice = sides if array.ndim > 2 and sides else None
    return bits, lattice


def _check_limit(count: int, what: str, limit: int) -> None:
    if count > limit:
        raise InputError(f"There are {count:,} {what}; the limit is {limit:,}.")


def _is_up(spins: NDArray[Any]) -> Bits:
    """Return which spins are 1, if the others are all 0 or all −1."""
    if spins.dtype.kind not in "biuf":
        spins = numbers(spins, "samples array")
    is_up: Bits = spins == 1
    n_down = spins.size - np.count_nonzero(is_up)
    if not any(np.count_nonzero(spins == down) == n_down for down in (0, -1)):
        seen = ", ".join(f"{value:g}" for value in np.unique(spins)[:6])
        raise InputError(f"The samples must be all 0 or 1, or all −1 or 1; they include {seen}.")
    return is_up


def _read_points(parameters: Any, n_samples: int) -> tuple[Grid, Indices]:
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


def _read_symmetries(symmetries: Any, n_spins: int) -> Indices:
    """Return a permutation of the sites in each row: the identity alone, if none was given."""
    sites = np.arange(n_spins)
    if symmetries is None:
        symmetries = sites
    permutations = np.atleast_2d(numbers(symmetries, "symmetries array"))
    if permutations.shape[1:] != sites.shape or (np.sort(permutations) != sites).any():
        raise InputError(f"Each row of symmetries must list the sites 0 to {sites[-1]} once.")
    return permutations.astype(np.intp)
