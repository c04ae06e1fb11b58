"""Check measured snapshots, place them on their grid, and find their features."""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt, prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter
from scipy.sparse import csr_array

from triptych import InputError
from triptych.peaks.finders import features
from triptych.peaks.finders.features import Bits, Features
from triptych.peaks.finders.series import inefficiency
from triptych.peaks.finders.tally import Tally, blends, distinct_rows, noise_edge
from triptych.peaks.grid import Floats, Grid, Indices, describe_point, even_nodes, numbers, place

MAX_POINTS = 128 * 128
MAX_NODES = 256
MAX_SPINS = 512 * 512
MAX_SAMPLES = 5_000_000
MAX_BITS = 500_000_000

#: Every spin and product of two spins is a feature if there are at most FEW_SPINS spins, and the
#: symmetries leave at most FEW_CORRELATORS different ones.
FEW_SPINS, FEW_CORRELATORS = 64, 40

#: Every finder smooths with a Gaussian whose standard deviation is SMOOTHING nodes, and every
#: network is averaged over FITS fits.
SMOOTHING, FITS = 0.75, 5


@dataclass(frozen=True, eq=False)
class Estimate:
    """A finder's answer: `peak_rmse(truth, estimate.prediction, estimate.grid)` scores it.

    Attributes
    ----------
    grid
        The nodes of each axis, as read from the parameters.
    prediction
        Surfaces, `Accuracy` curves, a table or a function, according to the finder.
    """

    grid: Grid
    prediction: Any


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
    point: Indices
    bits: Bits
    lattice: tuple[int, ...] | None
    symmetries: Indices

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.grid))

    @cached_property
    def starts(self) -> Indices:
        """The index of each point's first sample."""
        return np.flatnonzero(np.diff(self.point, prepend=-1))

    @cached_property
    def time(self) -> Floats:
        """Each sample's place in the sequence at its point, from 0 (first) to 1 (last)."""
        place = np.arange(len(self.point)) - self.starts[self.point]
        return (place + 0.5) / np.bincount(self.point)[self.point]

    @cached_property
    def magnetisation(self) -> Floats:
        return 2 * np.count_nonzero(self.bits, axis=1) / self.bits.shape[1] - 1

    @cached_property
    def ignores_sign(self) -> bool:
        """Whether features that change sign when all spins flip are left out."""
        where = self.point, self.shape, self.bits.shape[1]
        return features.sign_is_spontaneous(self.magnetisation, *where)

    @cached_property
    def classes(self) -> list[Indices] | None:
        """The groups of sites, and of pairs, that symmetry makes equivalent; None if too many."""
        if self.bits.shape[1] > FEW_SPINS:
            return None
        classes = features.classes_up_to(2, self.symmetries)
        return classes if len(classes) <= FEW_CORRELATORS else None

    @cached_property
    def displaced(self) -> tuple[Features, Floats]:
        """Each sample's short-range correlations, and each point's mean power spectrum.

        If the lattice's shape is unknown, the sites are taken as a chain.
        """
        return features.by_displacement(self.bits, self.lattice or self.bits.shape[1:], self.starts)

    @cached_property
    def features(self) -> Features:
        """A few numbers for each sample. "What the finders see", in the manual, says which."""
        (n, spins), side = self.bits.shape, isqrt(self.bits.shape[1])
        if self.classes:
            used = [sets for sets in self.classes if sets.shape[1] == 2 or not self.ignores_sign]
            return np.array(list(features.correlators(self.spins, used or self.classes))).T
        even, odd = [self.displaced[0]], [self.magnetisation[:, None].astype("f4")]
        if not self.lattice and side**2 == spins:
            even.append(features.by_displacement(self.bits, (side, side), self.starts)[0])
        # Learnt weights take a spins × spins matrix and n × spins² steps, so both are capped.
        if not self.lattice and n * spins * max(spins, 200) <= 10**10 and spins <= 1024:
            more = features.learned(self.bits, self.places[self.point], self.time < 0.5)
            even, odd = [*even, more[0]], [*odd, more[1]]
        return np.hstack(even + odd * (not self.ignores_sign))

    @property
    def spins(self) -> NDArray[np.int8]:
        return 2 * self.bits.view(np.int8) - 1

    @property
    def places(self) -> NDArray[np.float32]:
        """The grid's points, with each axis scaled to run from −1 to 1."""
        axes = [(2 * (x - x[0]) / np.ptp(x) - 1).astype("f4") for x in self.grid]
        return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))

    def count(self, rows: NDArray[Any]) -> Tally:
        """Count how often each distinct row occurs at each point. `rows` has one per sample."""
        values, which = distinct_rows(rows)
        return Tally(self.grid, csr_array((np.ones(len(rows), int), (self.point, which))), values)

    @cached_property
    def tally(self) -> Tally:
        return self.count(self.features)

    @cached_property
    def changes(self) -> bool:
        """Whether the features differ significantly between points, at about the 1% level."""
        change = blends(self.tally)[1]
        # A slow mode is noisier than its number of samples suggests. A few points show how much.
        runs = np.split(self.features, self.starts[1:])[:: 1 + len(self.starts) // 300]
        slowest = inefficiency([run[:2000] for run in runs]).max()
        return bool(change.max(initial=0) > slowest * noise_edge(self.tally, len(change), 2))


def smoothed(values: NDArray[np.floating], grid: Grid, width: float = SMOOTHING) -> Floats:
    """Return values under a Gaussian along their first axes, which are the grid's."""
    return gaussian_filter(values.astype(float), width, mode="nearest", axes=range(len(grid)))


def read_measurements(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    symmetries: ArrayLike | None = None,
) -> Measurements:
    """Check a finder's input. Pass the result to any finder, in place of these three arguments."""
    if isinstance(parameters, Measurements):
        return parameters
    bits, lattice = _read_bits(samples)
    grid, point = _read_points(parameters, len(bits))
    if (bits.all(axis=0) == bits.any(axis=0)).all():
        raise InputError("Every sample is the same, so there is no change to find.")
    sites = np.arange(bits.shape[1])
    moves = np.atleast_2d(numbers(sites if symmetries is None else symmetries, "symmetries array"))
    if moves.shape[1:] != sites.shape or (np.sort(moves) != sites).any():
        raise InputError(f"Each row of symmetries must list the sites 0 to {sites[-1]} once.")
    if (np.diff(point) < 0).any():
        order = np.argsort(point, kind="stable")
        point, bits = point[order], bits[order]
    return Measurements(grid, point, bits, lattice, moves.astype(np.intp))


def on_even_grid(*given: Any) -> Measurements:
    """Return what `read_measurements` does, if PeakRMSE could score a prediction on its grid."""
    data = read_measurements(*given)
    even_nodes(data.grid[0], "parameter lambda0")
    return data


def _read_bits(samples: Any) -> tuple[Bits, tuple[int, ...] | None]:
    try:
        array = np.asarray(samples)
    except ValueError:
        raise InputError("The samples differ in length.") from None
    lattice = tuple(side for side in array.shape[1:] if side > 1)
    if array.ndim < 2 or len(lattice) > 3 or not array.size:
        raise InputError(
            "The samples need a row each and a column for each spin, or the shape (n, rows, "
            f"columns); their shape is {array.shape}."
        )
    sizes = {"samples": MAX_SAMPLES, "spins": MAX_SPINS, "bits in all": MAX_BITS}
    for size, name in zip((len(array), array[0].size, array.size), sizes, strict=True):
        if size > sizes[name]:
            raise InputError(f"There are {size:,} {name}; the limit is {sizes[name]:,}.")
    if array.dtype.kind not in "biuf":
        array = numbers(array, "samples array")
    up: Bits = array == 1
    downs = (np.count_nonzero(array == down) for down in (0, -1))
    if array.size - np.count_nonzero(up) not in downs:
        seen = ", ".join(f"{value:g}" for value in np.unique(array)[:6])
        raise InputError(f"The samples must be all 0 or 1, or all −1 or 1; they include {seen}.")
    return up.reshape(len(up), -1), lattice if array.ndim > 2 and lattice else None


def _read_points(parameters: Any, n: int) -> tuple[Grid, Indices]:
    table = numbers(parameters, "parameters array")
    if table.shape not in ((n,), (n, 1), (n, 2)):
        raise InputError(
            f"The parameters need one or two columns, and a row for each of the {n:,} samples; "
            f"their shape is {table.shape}."
        )
    grid, indices = place(table.reshape(n, -1).T, even=table.size > n)
    shape = tuple(map(len, grid))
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
