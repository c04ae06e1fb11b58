"""Two estimators of the Fisher information metric: ClassiFIM, and a neural exponential family."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triptych.peaks.finders.measurements import (
    FITS,
    Estimate,
    Measurements,
    on_even_grid,
    smoothed,
)
from triptych.peaks.finders.tally import Tally, merge_vectors, whiten
from triptych.peaks.grid import Floats

# Steps, batch size, learning rate and hidden layers. The two methods take about the same time.
PAIR_STEPS, PAIR_BATCH, PAIR_RATE, PAIR_WIDTHS = 3000, 512, 0.01, (32, 32)
FAMILY_STEPS, FAMILY_BATCH, FAMILY_RATE, FAMILY_WIDTHS = 3000, 64, 0.02, (16, 16, 16)
LEARNED_FEATURES = 3

#: A feature is sharp if less than this share of its variance lies within the points.
SHARP = 0.05

#: The standard deviation of the distance between a pair's ends, as a share of each axis.
PAIR_REACH = 0.1

#: Penalties on the squared weights. They are divided by the number of samples, as a prior is.
PAIR_PRIOR, FAMILY_PRIOR = 0.03, 2.0

_BLOCK = 2**14


def classifim(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Return ClassiFIM's estimate of g00 (and g11) on the nodes.

    A network learns which of two grid points a sample came from. It outputs a vector o, and its
    logit is o·d, where d is the difference between the points. As d tends to 0, o becomes the
    gradient of log p. The metric is therefore the mean of o² over each point's samples.
    """
    rng, data = np.random.default_rng(seed), on_even_grid(parameters, samples, symmetries)
    places, n_axes = data.places, len(data.grid)
    if not data.changes:
        return _in_grid_units(data, 0 * places.T)
    from triptych.peaks.finders import networks

    tally = whiten(data.tally)
    features, (sharp, means) = networks.padded(tally.values), _sharp_features(tally)
    n_inputs, sharp = n_axes + n_axes * (n_axes + 1) // 2, networks.padded(sharp)
    given, fits = (places, features, sharp, means, PAIR_PRIOR / len(data.point)), []
    for _ in range(FITS):
        main = networks.new_layers(rng, n_inputs + features.shape[1], *PAIR_WIDTHS, n_axes, gain=2)
        slopes = networks.new_layers(rng, n_inputs, 16, 16, n_axes * sharp.shape[1], gain=2)
        own, other = _pairs(tally.shape, rng)
        batches = own, other, tally.draw(own, rng)
        fits.append(networks.train(networks.pair_loss, (main, slopes), batches, given, PAIR_RATE))

    seen, fim = tally.shares.tocoo(), np.zeros(places.shape)
    for start in range(0, seen.nnz, _BLOCK):
        point, vector, share = (a[start : start + _BLOCK] for a in (seen.row, seen.col, seen.data))
        inputs = places[point], 0 * places[point], features[vector], sharp[vector] - means[point]
        o = np.mean([networks.pair_output(fit, *inputs) for fit in fits], axis=0)
        np.add.at(fim, point, share[:, None] * (o / networks.PAIR_UNIT) ** 2)
    return _in_grid_units(data, fim.T)


def _sharp_features(tally: Tally) -> tuple[Floats, NDArray[np.float32]]:
    """Return the features in units of their spread within a point, and their mean at each point.

    On a large lattice that spread is too fine for a small network to resolve unaided. Where no
    feature is sharp, none is returned.
    """
    means = tally.shares @ tally.values
    within, directions = np.linalg.eigh(np.eye(means.shape[1]) - means.T @ means / len(means))
    scale = (directions / np.sqrt(within.clip(1e-4)))[:, : None if within[0] < SHARP else 0]
    scale *= np.sign(scale.sum(axis=0))
    return tally.values @ scale, (means @ scale).astype(np.float32)


def exponential_family(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Return our estimate of g00 (and g11) on the nodes.

    It fits p(x | λ) ∝ exp(θ(λ)·ψ(x) + b(x)) by maximum likelihood, normalised over the feature
    vectors in the data. The metric is the variance of the gradient of log p, where that gradient
    is averaged over several fits.
    """
    rng, data = np.random.default_rng(seed), on_even_grid(parameters, samples, symmetries)
    if not data.changes:
        return _in_grid_units(data, 0 * data.places.T)
    from triptych.peaks.finders import networks

    tally = merge_vectors(whiten(data.tally), rng)
    places, features = data.places, networks.padded(tally.values)
    counts = networks.padded(tally.counts.toarray().T).T
    bias = np.log(counts.sum(axis=0) + 1e-30)  # The padding gets no probability.
    n_features = features.shape[1]
    given = places, features, counts / counts.sum(axis=1).mean(), FAMILY_PRIOR / tally.counts.sum()
    fits = []
    for _ in range(FITS):
        widths = len(tally.grid), *FAMILY_WIDTHS, n_features + LEARNED_FEATURES
        theta = networks.new_layers(rng, *widths)
        learned = networks.new_layers(rng, n_features, FAMILY_WIDTHS[0], LEARNED_FEATURES)
        model, batches = (theta, learned, bias), _batches(len(places), rng)
        fits.append(networks.train(networks.family_loss, model, batches, given, FAMILY_RATE))
    return _in_grid_units(data, np.asarray(networks.family_fim(fits, places, features), float))


def _in_grid_units(data: Measurements, fim: NDArray[np.floating]) -> Estimate:
    """Undo the scaling of `places`, and smooth."""
    scaled = [g * (2 / np.ptp(nodes)) ** 2 for g, nodes in zip(fim, data.grid, strict=True)]
    return Estimate(data.grid, tuple(smoothed(g.reshape(data.shape), data.grid) for g in scaled))


def _pairs(shape: tuple[int, ...], rng: np.random.Generator) -> list[NDArray[np.int32]]:
    """Return batches of pairs of points. Either order of a pair is as likely as the other."""
    size = PAIR_STEPS, PAIR_BATCH
    ends = np.zeros((2, *size), dtype=np.int32)
    for n in shape:
        first = rng.integers(n, size=size, dtype=np.int32)
        jump = np.rint(rng.normal(0, max(PAIR_REACH * n, 1), size)).astype(np.int32)
        second = (first + jump) % (2 * n)
        ends = n * ends + [first, np.minimum(second, 2 * n - 1 - second)]  # The edges reflect.
    return list(ends)


def _batches(n_points: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Return batches of points, passing over the whole grid in a new order each time."""
    passes = [rng.permutation(n_points) for _ in range(1 + FAMILY_STEPS * FAMILY_BATCH // n_points)]
    return np.resize(passes, (FAMILY_STEPS, min(FAMILY_BATCH, n_points)))
