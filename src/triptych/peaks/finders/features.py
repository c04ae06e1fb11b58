"""What the finders see of a snapshot: its mean spin, and mean products of pairs of spins."""

from collections.abc import Iterator
from itertools import combinations, product
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from triptych.peaks.finders.histogram import distinct_rows
from triptych.peaks.grid import Floats, Indices, grid_points

Bits = NDArray[np.bool_]
Features = NDArray[np.float32]

#: The longest displacement whose correlation is a feature, on a chain.
CHAIN_RANGE = 6

#: Added to each variance before the spins are whitened, so that a frozen mode is not magnified.
WHITENING_RIDGE = 0.05

_CHUNK = 2**20  # spins transformed at once


def classes_up_to(order: int, symmetries: Indices) -> list[Indices]:
    """Return the classes of single sites, of pairs, and so on. Each gives one correlator."""
    return [sets for size in range(1, order + 1) for sets in site_classes(size, symmetries)]


def site_classes(order: int, symmetries: Indices) -> list[Indices]:
    """Return all sets of `order` sites, in classes that the symmetries map onto themselves.

    >>> [pairs.tolist() for pairs in site_classes(2, np.array([[1, 2, 3, 0]]))]
    [[[0, 1], [0, 3], [1, 2], [2, 3]], [[0, 2], [1, 3]]]
    """
    n_sites = symmetries.shape[1]
    classified: set[tuple[int, ...]] = set()
    classes = []
    for sites in combinations(range(n_sites), order):
        if sites not in classified:
            members = _orbit(sites, symmetries)
            classified |= members
            classes.append(np.array(sorted(members)))
    return classes


def _orbit(sites: tuple[int, ...], symmetries: Indices) -> set[tuple[int, ...]]:
    """Return every set of sites to which the symmetries, applied again and again, take one set."""
    members: set[tuple[int, ...]] = set()
    newest = {sites}
    while newest:  # The symmetries may be only the generators of their group.
        members |= newest
        images = np.sort(symmetries[:, list(newest)]).reshape(-1, len(sites))
        distinct, _ = distinct_rows(images)
        newest = set(map(tuple, distinct.tolist())) - members
    return members


def correlators(spins: NDArray[np.int8], classes: list[Indices]) -> Iterator[NDArray[np.floating]]:
    """Yield, for each class of sets of sites, every string's mean product of spins over a set."""
    by_site = np.ascontiguousarray(spins.T)
    for sets in classes:
        total = np.zeros(len(spins), dtype=np.float32)
        for sites in sets:
            total += by_site[sites].prod(axis=0, dtype=np.int8)
        yield total / len(sets)


def by_displacement(bits: Bits, shape: tuple[int, ...], starts: Indices) -> tuple[Features, Floats]:
    """Return each snapshot's even features, and the mean power spectrum of each run of snapshots.

    The features are the mean product of two spins at each short displacement, with the lattice
    wrapped round, and the size of the mean spin under each pattern of alternating signs. Averaging
    assumes no symmetry: it can only lose information. The runs begin at `starts`.
    """
    n_spins = prod(shape)
    frequencies = [fft.fftfreq(side) for side in shape[:-1]] + [fft.rfftfreq(shape[-1])]
    waves = grid_points(frequencies)  # (waves, dimensions), in cycles per site
    # The real transform omits each wave's mirror image, so most waves count twice.
    multiplicity = np.where(waves[:, -1] % 0.5 > 0, 2, 1)
    phases = 2 * np.pi * waves @ _displacements(len(shape)).T
    cosines = (multiplicity[:, None] * np.cos(phases)).astype(np.float32)
    staggered = np.flatnonzero((waves % 0.5 == 0).all(axis=1))  # the uniform wave among them

    features = []
    spectra = np.zeros((len(starts), len(waves)))
    chunk_size = max(1, _CHUNK // n_spins)
    for first in range(0, len(bits), chunk_size):
        power = _power_spectra(bits[first : first + chunk_size], shape)
        pair_sums = power @ cosines / n_spins
        staggered_sums = np.sqrt(power[:, staggered])
        # These sums are whole numbers, so rounding undoes the transform's round-off.
        features.append(np.rint(np.hstack([pair_sums, staggered_sums])) / n_spins)

        run_of_snapshot = starts.searchsorted(first + np.arange(len(power)), "right") - 1
        runs, run_starts = np.unique(run_of_snapshot, return_index=True)
        spectra[runs] += np.add.reduceat(power, run_starts)

    # With this scale, the dot product of two spectra is a sum over displacements.
    run_lengths = np.diff(starts, append=len(bits))
    scale = np.sqrt(multiplicity / n_spins**3) / run_lengths[:, None]
    return np.vstack(features), spectra * scale


def _power_spectra(bits: Bits, shape: tuple[int, ...]) -> Features:
    """Return the squared Fourier transform of each snapshot, shaped (snapshots, waves)."""
    spins = bits.reshape(-1, *shape) * np.float32(2) - 1
    transform = fft.rfftn(spins, axes=tuple(range(1, spins.ndim))).reshape(len(spins), -1)
    return transform.real**2 + transform.imag**2


def _displacements(dimensions: int) -> Indices:
    """Return the short displacements, one of each opposite pair.

    >>> _displacements(2).tolist()
    [[0, 1], [1, -1], [1, 0], [1, 1], [2, 0], [0, 2]]
    """
    if dimensions == 1:
        return np.arange(1, CHAIN_RANGE + 1)[:, None]
    origin = (0,) * dimensions
    touching = [step for step in product((-1, 0, 1), repeat=dimensions) if step > origin]
    two_apart = 2 * np.eye(dimensions, dtype=int)
    return np.vstack([touching, two_apart])


def learnt(bits: Bits, places: Features, is_early: Bits) -> tuple[Features, Features]:
    """Return even and odd features that assume nothing of where the sites lie.

    Each weighs the pairs of sites, or the sites, by how they vary with a term of a quadratic in
    `places`. Among thousands of pairs some vary by chance, so the weights for the early samples
    come from the late ones, and the other way round.
    """
    n_spins = bits.shape[1]
    spins = bits * np.float32(2) - 1
    variance, directions = np.linalg.eigh(spins.T @ spins / len(spins))
    white = spins @ (directions / np.sqrt(variance.clip(0) + WHITENING_RIDGE)) @ directions.T

    i, j = np.triu_indices(places.shape[1])
    terms = np.hstack([places, places[:, i] * places[:, j]]).astype(np.float32)  # (samples, terms)
    even = np.zeros(terms.shape, dtype=np.float32)
    odd = np.zeros(terms.shape, dtype=np.float32)
    for half in (is_early, ~is_early):
        own = white[half]
        other = white[~half]
        centred_terms = terms[~half] - terms[~half].mean(axis=0)
        for k, term in enumerate(centred_terms.T / len(other)):
            pair_weights = (other.T * term) @ other
            site_weights = term @ other
            even[half, k] = (own @ pair_weights * own).mean(axis=1)
            odd[half, k] = own @ site_weights / n_spins
        even[half] -= even[half].mean(axis=0)
    return np.column_stack([even, (white**2).mean(axis=1)]), odd


def sign_is_spontaneous(mean: Floats, second: Floats, fourth: Floats, n_spins: int) -> bool:
    """Say whether the mean spin m orders either way by chance, and not as a field directs it.

    A simulation of such a system sticks in one direction at some points and not at others, which
    would look like a transition. The arrays are ⟨m⟩, ⟨m²⟩ and ⟨m⁴⟩, each shaped like the grid.
    """
    is_ordered = abs(mean) > second.max() ** 0.5 / 4
    sign = np.where(is_ordered, np.sign(mean), 0)
    lines_by_axis = [
        np.moveaxis(sign, axis, -1).reshape(-1, n_nodes) for axis, n_nodes in enumerate(sign.shape)
    ]
    if any(_is_swept_by_a_field(lines) for lines in lines_by_axis):
        return False
    reverses = any((lines[:, 1:] * lines[:, :-1] < 0).any() for lines in lines_by_axis)
    is_broad = n_spins * (second - mean**2) > 4
    has_two_humps = fourth < 2 * second**2
    return bool(reverses or (is_broad & has_two_humps).any())


def _is_swept_by_a_field(lines: Floats) -> bool:
    """Say whether most lines of signs are ordered at both ends, and turn once or twice between."""
    turns = np.array([np.count_nonzero(np.diff(line[line != 0])) for line in lines])
    ends_ordered = lines[:, 0] * lines[:, -1] != 0
    return bool(np.mean(ends_ordered & (turns > 0) & (turns <= 2)) > 0.5)
