"""Reduce a histogram of features to few features, and to few distinct vectors of them."""

from dataclasses import dataclass, replace

import numpy as np

from triptych.peaks.finders.histogram import Histogram
from triptych.peaks.grid import Floats

#: With more features than this, only combinations that vary over the grid by more than noise are
#: kept, and at most this many.
MAX_FEATURES = 12

#: "By more than noise" means by this multiple of `noise_edge`.
ABOVE_NOISE = 1.5

#: The exponential family normalises over the distinct feature vectors. If there are more than
#: this, near ones are merged by k-means, which loses a little information.
MAX_VECTORS = 1024


@dataclass(frozen=True, eq=False, kw_only=True)
class Discriminants:
    """The combinations of features that best tell the grid's points apart, best first.

    They are Fisher's linear discriminants, `centred @ weights`: uncorrelated, and of variance 1.
    """

    centred: Floats  # the histogram's values less their mean, (vectors, features)
    weights: Floats  # (features, discriminants)
    change: Floats  # the share of each one's variance that lies between the points


def find_discriminants(histogram: Histogram) -> Discriminants:
    """Return the linear discriminants of the features, with each grid point as a class."""
    shares = histogram.shares
    overall_share = shares.mean(axis=0)
    centred = histogram.values - overall_share @ histogram.values
    variance, directions = np.linalg.eigh((centred.T * overall_share) @ centred)
    varies = variance > 1e-9
    whitening = directions[:, varies] / np.sqrt(variance[varies])
    means = (shares @ centred) @ whitening  # (points, discriminants)
    change, rotation = np.linalg.eigh(means.T @ means / len(means))
    return Discriminants(
        centred=centred, weights=whitening @ rotation[:, ::-1], change=change[::-1]
    )


def noise_edge(histogram: Histogram, n_features: int, deviations: float = 0) -> float:
    """Return the best discriminant's `change` under noise alone: Marchenko and Pastur's edge."""
    n_samples = histogram.counts.sum(axis=1)  # at each point
    aspect = (n_features**0.5 + deviations) / len(n_samples) ** 0.5
    return float(np.mean(1 / n_samples) * (1 + aspect) ** 2)


def whiten(histogram: Histogram) -> Histogram:
    """Return uncorrelated features of variance 1. Of many, keep those that change over the grid."""
    found = find_discriminants(histogram)
    weights = found.weights
    if len(found.change) > MAX_FEATURES:
        n_changing = np.sum(found.change > ABOVE_NOISE * noise_edge(histogram, len(found.change)))
        weights = weights[:, : np.clip(n_changing, 1, MAX_FEATURES)]
    # An eigenvector's sign is arbitrary, and training should not depend on the library's choice.
    reference = np.sqrt(np.arange(2, len(weights) + 2))
    weights *= np.sign(reference @ weights)
    return replace(histogram, values=found.centred @ weights)


def merge_vectors(histogram: Histogram, rng: np.random.Generator) -> Histogram:
    """Return a histogram of at most `MAX_VECTORS` vectors, replacing near ones by their mean."""
    values = histogram.values
    if len(values) <= MAX_VECTORS:
        return histogram
    from sklearn.cluster import MiniBatchKMeans

    # Spend the clusters on the features that change over the grid.
    stretched = values * (histogram.shares @ values).var(axis=0)
    k_means = MiniBatchKMeans(
        MAX_VECTORS, batch_size=4096, n_init=1, max_iter=5, random_state=rng.integers(2**32)
    )
    k_means.fit(rng.permutation(stretched)[: 50 * MAX_VECTORS])
    _, cluster = np.unique(k_means.predict(stretched), return_inverse=True)

    overall_share = histogram.shares.mean(axis=0)
    sums = np.array([np.bincount(cluster, overall_share * feature) for feature in values.T])
    means = sums / np.bincount(cluster, overall_share)
    return histogram.regroup(cluster, means.T)
