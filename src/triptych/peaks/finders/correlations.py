"""Sums over the sites of a snapshot: products of spins, and the strength of patterns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from math import prod

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from triptych.peaks.finders.histogram import distinct_rows
from triptych.peaks.finders.snapshots import Snapshots
from triptych.peaks.grid import Floats, Indices, grid_points

Singles = NDArray[np.float32]

#: The longest displacement whose correlation is measured, on a chain.
CHAIN_RANGE = 6

#: Added to each variance before the spins are whitened, so that a frozen mode is not magnified.
WHITENING_RIDGE = 0.05

#: Up to this many principal components of the snapshots are examined for order, if their variance
#: is so many times the median one's.
N_MODES = 4
CHIEF_VARIANCE = 4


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


@dataclass(frozen=True, eq=False, kw_only=True)
class ShortRange:
    """The snapshots' correlations on a lattice of one shape, which is wrapped round.

    Averaging over the lattice assumes no symmetry: it can only lose information.
    """

    displacements: Indices  # (displacements, dimensions)
    pairs: Singles  # the mean product of two spins at each, (samples, displacements)
    #: The same for the neighbours that only the wrapping joins, so that open edges can be told.
    across_edges: Singles  # (samples, 1)
    alternating: Indices  # the axes along which each pattern of signs alternates, as 0 and 1
    strengths: Singles  # the size of the mean spin under each pattern, (samples, patterns)
    spectra: Floats  # the mean power spectrum of each run, (points, waves)


def by_displacement(snapshots: Snapshots, shape: tuple[int, ...], point: Indices) -> ShortRange:
    """Return the short-range correlations, from each snapshot's Fourier transform."""
    n_spins = prod(shape)
    frequencies = [fft.fftfreq(side) for side in shape[:-1]] + [fft.rfftfreq(shape[-1])]
    waves = grid_points(frequencies)  # (waves, dimensions), in cycles per site
    # The real transform omits each wave's mirror image, so most waves count twice.
    multiplicity = np.where(waves[:, -1] % 0.5 > 0, 2, 1)
    displacements = _displacements(len(shape))
    phases = 2 * np.pi * waves @ displacements.T
    cosines = (multiplicity[:, None] * np.cos(phases)).astype(np.float32)
    staggered = np.flatnonzero((waves % 0.5 == 0).all(axis=1))  # the uniform wave among them

    chunks = []
    across_edges = []
    spectra = np.zeros((point[-1] + 1, len(waves)))
    first = 0
    for channels in snapshots.in_chunks():
        power = _power_spectra(channels, shape)
        chunks.append(np.hstack([power @ cosines / n_spins, np.sqrt(power[:, staggered])]))
        across_edges.append(_across_edges(channels, shape))
        runs, run_starts = np.unique(point[first : first + len(power)], return_index=True)
        spectra[runs] += np.add.reduceat(power, run_starts)
        first += len(power)
    sums = np.vstack(chunks)
    if snapshots.is_binary:  # The sums are whole numbers, so rounding undoes the round-off.
        sums = np.rint(sums)

    # With this scale, the dot product of two spectra is a sum over displacements.
    scale = np.sqrt(multiplicity / n_spins**3) / np.bincount(point)[:, None]
    return ShortRange(
        displacements=displacements,
        pairs=sums[:, : len(displacements)] / n_spins,
        across_edges=np.concatenate(across_edges)[:, None],
        alternating=(waves[staggered] != 0).astype(int),
        strengths=sums[:, len(displacements) :] / n_spins,
        spectra=spectra * scale,
    )


def _power_spectra(channels: Singles, shape: tuple[int, ...]) -> Singles:
    """Return the squared Fourier transform, summed over channels, shaped (snapshots, waves)."""
    lattices = channels.reshape(*channels.shape[:2], *shape)
    transform = fft.rfftn(lattices, axes=tuple(range(2, lattices.ndim)))
    power = transform.real**2 + transform.imag**2
    return power.sum(axis=1).reshape(len(channels), -1)


def _across_edges(channels: Singles, shape: tuple[int, ...]) -> Singles:
    """Return the mean product of two spins that face each other from opposite edges."""
    lattices = channels.reshape(*channels.shape[:2], *shape)
    total = np.zeros(len(channels), dtype=np.float32)
    for axis in range(2, lattices.ndim):
        products = lattices.take(0, axis) * lattices.take(-1, axis)
        total += products.reshape(len(channels), -1).sum(axis=1)
    total /= sum(prod(shape) // side for side in shape)
    return total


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


@dataclass(frozen=True, eq=False, kw_only=True)
class Learnt:
    """Sums whose weights come from the data, and so assume nothing of where the sites lie."""

    pairs: Singles  # weighted sums over pairs of sites, (samples, sums)
    sites: Singles  # weighted sums over single sites, (samples, sums)
    #: The mean spin under each leading pattern but the uniform one, (modes, samples, channels).
    modes: Singles


def learn(snapshots: Snapshots, places: Singles, is_early: NDArray[np.bool_]) -> Learnt:
    """Weigh the pairs of sites, and the sites, by how they vary with each term of a quadratic.

    The quadratic is in `places`. Among thousands of pairs some vary by chance, so the weights for
    the early samples come from the late ones, and the other way round.
    """
    spins = snapshots.channels()
    _, n_channels, n_spins = spins.shape
    rows = spins.reshape(-1, n_spins)
    products = rows.T @ rows / len(spins)
    variance, directions = np.linalg.eigh(products)
    whitening = (directions / np.sqrt(variance.clip(0) + WHITENING_RIDGE)) @ directions.T
    white = (rows @ whitening).reshape(spins.shape)

    i, j = np.triu_indices(places.shape[1])
    terms = np.hstack([places, places[:, i] * places[:, j]]).astype(np.float32)  # (samples, terms)
    pairs = np.zeros(terms.shape, dtype=np.float32)
    sites = np.zeros(terms.shape, dtype=np.float32)
    for half in (is_early, ~is_early):
        own = white[half].reshape(-1, n_spins)  # a row for each channel of each sample
        other = white[~half].reshape(-1, n_spins)
        centred_terms = terms[~half] - terms[~half].mean(axis=0)
        for k, term in enumerate(centred_terms.T / len(centred_terms)):
            pair_weights = (other.T * term.repeat(n_channels)) @ other
            site_weights = term @ other.reshape(len(term), -1)
            weighted = (own @ pair_weights * own).reshape(half.sum(), -1)
            pairs[half, k] = weighted.sum(axis=1) / n_spins
            sites[half, k] = own.reshape(half.sum(), -1) @ site_weights / n_spins
        pairs[half] -= pairs[half].mean(axis=0)

    patterns = _chief_patterns(products)
    modes = (rows @ patterns).T.reshape(-1, len(spins), n_channels) / n_spins**0.5
    rarity = (white**2).sum(axis=(1, 2)) / n_spins  # the Mahalanobis distance, squared
    return Learnt(pairs=np.column_stack([pairs, rarity]), sites=sites, modes=modes)


def _chief_patterns(products: Singles) -> Singles:
    """Return the leading principal components of the snapshots less their own means, as columns."""
    centred = products - products.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    variance, directions = np.linalg.eigh(centred)
    is_chief = variance >= min(CHIEF_VARIANCE * np.median(variance), variance[-1])
    return directions[:, is_chief][:, -N_MODES:]
