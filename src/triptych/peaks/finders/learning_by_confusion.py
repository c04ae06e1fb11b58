"""W, or learning by confusion: how well can the two sides of each threshold be told apart?"""

import numpy as np

from triptych.peaks.finders.histogram import Histogram
from triptych.peaks.finders.interface import FITS, Estimate, finder, smoothed
from triptych.peaks.finders.measurements import Measurements
from triptych.peaks.finders.reduction import whiten
from triptych.peaks.grid import Floats, Indices
from triptych.peaks.guesses import Accuracy

# These were chosen on the "j1-j2" and "h-j" Ising models.
TRAINING_STEPS = 100
BATCH_SIZE = 96
LEARNING_RATE = 0.1
HIDDEN_WIDTH = 16


@finder()
def confusion(data: Measurements, seed: int) -> Estimate:
    """Return W's held-out accuracy at the midpoints of every slice, wrapped in `Accuracy`.

    Each point's samples are split into two halves. On each slice, a network learns from one half
    whether a sample lies above each threshold. It is tested on the other half, and then the halves
    swap roles.
    """
    rng = np.random.default_rng(seed)
    by_axis: list[list[Floats]] = [[] for _ in data.grid]
    for _ in range(FITS):
        first, second = data.histogram.halves(rng)
        for train, test in ((first, second), (second, first)):
            # Even the choice of features is made without the samples that will be tested.
            train = whiten(train)
            for axis, accuracies in enumerate(by_axis):
                accuracies.append(_accuracy_along(axis, train, test, rng))
    means = [sum(accuracies) / len(accuracies) for accuracies in by_axis]
    surfaces = tuple(smoothed(np.asarray(mean), data.grid).clip(0, 1) for mean in means)
    return Estimate(data.grid, Accuracy(surfaces))


def _accuracy_along(
    axis: int, train: Histogram, test: Histogram, rng: np.random.Generator
) -> Floats:
    """Return the accuracy over the whole grid, on the midpoints of one axis."""
    points = np.arange(train.counts.shape[0]).reshape(train.shape)
    slices = np.moveaxis(points, axis, -1)
    accuracy = _accuracy_by_slice(slices.reshape(-1, train.shape[axis]), train, test, rng)
    return np.moveaxis(accuracy.reshape(*slices.shape[:-1], -1), -1, axis)


def _accuracy_by_slice(
    slices: Indices, train: Histogram, test: Histogram, rng: np.random.Generator
) -> Floats:
    """Return an accuracy for each slice (a row of points) and threshold. Points count equally."""
    from triptych.peaks.finders import networks

    n_slices, n_nodes = slices.shape
    n_thresholds = n_nodes - 1
    features = train.values.astype(np.float32)
    test_shares = test.shares
    is_above = np.arange(n_nodes)[:, None] > np.arange(n_thresholds)

    # The training samples of all slices: the node that each comes from, and its feature vector.
    nodes = rng.integers(n_nodes, size=(n_slices, TRAINING_STEPS, BATCH_SIZE))
    vectors = train.draw(slices[np.arange(n_slices)[:, None, None], nodes], rng)

    accuracy = []
    for points, node, vector in zip(slices, nodes, vectors, strict=True):
        layers = networks.new_layers(rng, features.shape[1], HIDDEN_WIDTH, n_thresholds)
        batches = (node, features[vector])
        layers = networks.train(networks.side_loss, layers, batches, None, LEARNING_RATE)

        shares = test_shares[points]
        seen = np.unique(shares.indices)
        logits = np.asarray(networks.forward(layers, networks.padded(features[seen])))
        says_above = shares[:, seen] @ (logits[: len(seen)] > 0)  # (nodes, thresholds)
        accuracy.append(np.where(is_above, says_above, 1 - says_above).mean(axis=0))
    return np.clip(accuracy, 0, 1)
