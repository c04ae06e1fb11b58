"""W, or learning by confusion: how well can the two sides of each threshold be told apart?"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from triptych.peaks.finders.measurements import (
    FITS,
    Estimate,
    Measurements,
    on_even_grid,
    smoothed,
)
from triptych.peaks.finders.tally import Tally, whiten
from triptych.peaks.grid import Floats
from triptych.peaks.guesses import Accuracy

STEPS, BATCH, RATE, WIDTH = 100, 96, 0.1, 16


def confusion(
    parameters: ArrayLike | Measurements,
    samples: ArrayLike | None = None,
    *,
    symmetries: ArrayLike | None = None,
    seed: int = 0,
) -> Estimate:
    """Return W's held-out accuracy at the midpoints of every slice, wrapped in `Accuracy`.

    Each point's samples are split into two halves. On each slice, a network learns from one half
    whether a sample lies above each threshold. It is tested on the other half, and then the halves
    swap roles.
    """
    rng = np.random.default_rng(seed)
    tally = on_even_grid(parameters, samples, symmetries).tally
    points = np.arange(tally.counts.shape[0]).reshape(tally.shape)
    totals: list[Any] = [0] * len(tally.grid)
    for _ in range(FITS):
        first, second = tally.halves(rng)
        for taught, tested in (first, second), (second, first):
            # Even the choice of features is made without the samples that will be tested.
            taught = whiten(taught)
            for axis, n in enumerate(tally.shape):
                slices = np.moveaxis(points, axis, -1)
                accuracy = _accuracy(taught, tested, slices.reshape(-1, n), rng)
                totals[axis] += np.moveaxis(accuracy.reshape(*slices.shape[:-1], -1), -1, axis)
    surfaces = (smoothed(total / 2 / FITS, tally.grid).clip(0, 1) for total in totals)
    return Estimate(tally.grid, Accuracy(tuple(surfaces)))


def _accuracy(
    taught: Tally, tested: Tally, slices: NDArray[np.intp], rng: np.random.Generator
) -> Floats:
    """Return an accuracy for each slice (a row of points) and threshold. Points count equally."""
    from triptych.peaks.finders import networks

    n, features, shares = slices.shape[1], taught.values.astype(np.float32), tested.shares
    nodes = rng.integers(n, size=(len(slices), STEPS, BATCH))
    vectors = taught.draw(slices[np.arange(len(slices))[:, None, None], nodes], rng)
    is_above = np.arange(n)[:, None] > np.arange(n - 1)
    accuracy = []
    for points, node, vector in zip(slices, nodes, vectors, strict=True):
        layers = networks.new_layers(rng, features.shape[1], WIDTH, n - 1)
        layers = networks.train(networks.side_loss, layers, (node, features[vector]), None, RATE)
        seen = np.unique(shares[points].indices)
        logits = np.asarray(networks.forward(layers, networks.padded(features[seen])))
        says_above = shares[points][:, seen] @ (logits[: len(seen)] > 0)
        accuracy.append(np.where(is_above, says_above, 1 - says_above).mean(axis=0))
    return np.clip(accuracy, 0, 1)
