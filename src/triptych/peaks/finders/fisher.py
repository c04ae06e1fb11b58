"""Two estimators of the Fisher information metric: ClassiFIM, and a neural exponential family."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from triptych.peaks.finders.histogram import Histogram
from triptych.peaks.finders.interface import FITS, Estimate, finder, smoothed
from triptych.peaks.finders.measurements import Measurements
from triptych.peaks.finders.reduction import merge_vectors, whiten
from triptych.peaks.grid import Floats, Indices

if TYPE_CHECKING:  # JAX is slow to import, so each function that trains imports this itself.
    from triptych.peaks.finders import networks

# The hyperparameters were chosen on the "j1-j2" and "h-j" Ising models. The two methods take about
# the same time. A prior is a penalty on the squared weights, divided by the number of samples.

# ClassiFIM, which learns from pairs of points
PAIR_STEPS = 3000
PAIR_BATCH_SIZE = 512
PAIR_LEARNING_RATE = 0.01
PAIR_WIDTHS = (32, 32)
PAIR_SLOPE_WIDTHS = (16, 16)
PAIR_PRIOR = 0.03

#: The standard deviation of the distance between a pair's ends, as a share of each axis.
PAIR_REACH = 0.1

#: A feature is sharp if less than this share of its variance lies within the points.
SHARP = 0.05

# The exponential family
FAMILY_STEPS = 3000
FAMILY_BATCH_SIZE = 64
FAMILY_LEARNING_RATE = 0.02
FAMILY_WIDTHS = (16, 16, 16)
FAMILY_PRIOR = 2.0
LEARNT_FEATURES = 3

_CHUNK = 2**14  # the entries of a histogram that go through a network at once


@finder()
def classifim(data: Measurements, seed: int) -> Estimate:
    """Return ClassiFIM's estimate of g00 (and g11) on the nodes.

    A network learns which of two grid points a sample came from. It outputs a vector o, and its
    logit is o·d, where d is the difference between the points. As d tends to 0, o becomes the
    gradient of log p. The metric is therefore the mean of o² over each point's samples.
    """
    rng = np.random.default_rng(seed)
    if not data.changes:
        return _no_information(data)
    from triptych.peaks.finders import networks

    histogram = whiten(data.histogram)
    sharp, sharp_means = _sharp_features(histogram)
    inputs = networks.PairInputs(
        places=data.places,
        features=networks.padded(histogram.values),
        sharp=networks.padded(sharp),
        sharp_means=sharp_means,
        penalty=PAIR_PRIOR / len(data.point),
    )
    fits = [_fit_classifier(histogram, inputs, rng) for _ in range(FITS)]
    return _in_grid_units(data, _classifier_fim(fits, histogram, inputs))


def _sharp_features(histogram: Histogram) -> tuple[Floats, NDArray[np.float32]]:
    """Return the features in units of their spread within a point, and their mean at each point.

    On a large lattice that spread is too fine for a small network to resolve unaided. Where no
    feature is sharp, none is returned.
    """
    means = histogram.shares @ histogram.values
    between_points = means.T @ means / len(means)
    within_points, directions = np.linalg.eigh(np.eye(means.shape[1]) - between_points)
    scale = directions / np.sqrt(within_points.clip(1e-4))
    if within_points[0] >= SHARP:
        scale = scale[:, :0]
    scale *= np.sign(scale.sum(axis=0))  # An eigenvector's sign is arbitrary.
    return histogram.values @ scale, (means @ scale).astype(np.float32)


def _fit_classifier(
    histogram: Histogram, inputs: "networks.PairInputs", rng: np.random.Generator
) -> "networks.PairModel":
    from triptych.peaks.finders import networks

    n_axes = len(histogram.grid)
    n_features = inputs.features.shape[1]
    n_sharp = inputs.sharp.shape[1]
    # A pair is described by its middle, and by the products of its difference's components.
    n_pair = n_axes + n_axes * (n_axes + 1) // 2
    model = networks.PairModel(
        main=networks.new_layers(rng, n_pair + n_features, *PAIR_WIDTHS, n_axes, gain=2),
        slopes=networks.new_layers(rng, n_pair, *PAIR_SLOPE_WIDTHS, n_axes * n_sharp, gain=2),
    )
    own, other = _pair_batches(histogram.shape, rng)
    batches = (own, other, histogram.draw(own, rng))
    return networks.train(networks.pair_loss, model, batches, inputs, PAIR_LEARNING_RATE)


def _pair_batches(
    shape: tuple[int, ...], rng: np.random.Generator
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Return the two points of each pair, shaped (steps, batch). Either order is as likely."""
    size = (PAIR_STEPS, PAIR_BATCH_SIZE)
    own = np.zeros(size, dtype=np.int32)
    other = np.zeros(size, dtype=np.int32)
    for n_nodes in shape:
        start = rng.integers(n_nodes, size=size, dtype=np.int32)
        jump = np.rint(rng.normal(0, max(PAIR_REACH * n_nodes, 1), size)).astype(np.int32)
        # The grid's edges reflect a jump.
        end = (start + jump) % (2 * n_nodes)
        end = np.minimum(end, 2 * n_nodes - 1 - end)
        own = n_nodes * own + start
        other = n_nodes * other + end
    return own, other


def _classifier_fim(
    fits: list["networks.PairModel"], histogram: Histogram, inputs: "networks.PairInputs"
) -> Floats:
    """Return the mean of o² over each point's samples, shaped (axes, points)."""
    from triptych.peaks.finders import networks

    seen = histogram.shares.tocoo()
    fim = np.zeros(inputs.places.shape)
    for start in range(0, seen.nnz, _CHUNK):
        chunk = slice(start, start + _CHUNK)
        point = seen.row[chunk]
        vector = seen.col[chunk]
        middle = inputs.places[point]
        difference = np.zeros_like(middle)
        features = inputs.features[vector]
        centred = inputs.sharp[vector] - inputs.sharp_means[point]
        outputs = [networks.pair_output(fit, middle, difference, features, centred) for fit in fits]
        gradient = np.mean(outputs, axis=0) / networks.PAIR_UNIT
        np.add.at(fim, point, seen.data[chunk, None] * gradient**2)
    return fim.T


@finder()
def exponential_family(data: Measurements, seed: int) -> Estimate:
    """Return our estimate of g00 (and g11) on the nodes.

    It fits p(x | λ) ∝ exp(θ(λ)·ψ(x) + b(x)) by maximum likelihood, normalised over the feature
    vectors in the data. The metric is the variance of the gradient of log p, where that gradient
    is averaged over several fits.
    """
    rng = np.random.default_rng(seed)
    if not data.changes:
        return _no_information(data)
    from triptych.peaks.finders import networks

    histogram = merge_vectors(whiten(data.histogram), rng)
    counts = networks.padded(histogram.counts.toarray().T).T  # (points, vectors)
    first_bias = np.log(counts.sum(axis=0) + 1e-30)  # The padding gets no probability.
    inputs = networks.FamilyInputs(
        places=data.places,
        features=networks.padded(histogram.values),
        counts=counts / counts.sum(axis=1).mean(),
        penalty=FAMILY_PRIOR / histogram.counts.sum(),
    )
    fits = [_fit_family(inputs, first_bias, rng) for _ in range(FITS)]
    fim = networks.family_fim(fits, inputs.places, inputs.features)
    return _in_grid_units(data, np.asarray(fim, dtype=float))


def _fit_family(
    inputs: "networks.FamilyInputs", first_bias: Floats, rng: np.random.Generator
) -> "networks.FamilyModel":
    from triptych.peaks.finders import networks

    n_points, n_axes = inputs.places.shape
    n_features = inputs.features.shape[1]
    model = networks.FamilyModel(
        theta=networks.new_layers(rng, n_axes, *FAMILY_WIDTHS, n_features + LEARNT_FEATURES),
        learnt=networks.new_layers(rng, n_features, FAMILY_WIDTHS[0], LEARNT_FEATURES),
        bias=first_bias,
    )
    batches = _point_batches(n_points, rng)
    return networks.train(networks.family_loss, model, batches, inputs, FAMILY_LEARNING_RATE)


def _point_batches(n_points: int, rng: np.random.Generator) -> Indices:
    """Return batches of points, passing over the whole grid in a new order each time."""
    n_passes = 1 + FAMILY_STEPS * FAMILY_BATCH_SIZE // n_points
    passes = [rng.permutation(n_points) for _ in range(n_passes)]
    return np.resize(passes, (FAMILY_STEPS, min(FAMILY_BATCH_SIZE, n_points)))


def _no_information(data: Measurements) -> Estimate:
    return Estimate(data.grid, tuple(np.zeros(data.shape) for _ in data.grid))


def _in_grid_units(data: Measurements, fim: Floats) -> Estimate:
    """Undo the scaling of `places` in a metric shaped (axes, points), and smooth it."""
    surfaces = []
    for along_axis, nodes in zip(fim, data.grid, strict=True):
        scaled = along_axis * (2 / np.ptp(nodes)) ** 2
        surfaces.append(smoothed(scaled.reshape(data.shape), data.grid))
    return Estimate(data.grid, tuple(surfaces))
