"""From edges to a matrix: entry [i, j] says how well strip j fits on the right of strip i.

The diagonal is computed like the rest, and no ordering uses it.
"""

import numpy as np
from scipy.spatial.distance import cdist

from triptych.shreds.strips import Array, Strips


def cosine_similarity(strips: Strips) -> Array:
    """Return the cosine between each right edge and each left edge.

    A pair is compared only at the heights where neither value is NaN. It scores 0 if either edge
    is all zero there.
    """
    left, right = np.nan_to_num(strips.edges)
    left_valid, right_valid = ~np.isnan(strips.edges)
    lengths = np.sqrt(right**2 @ left_valid.T) * np.sqrt(right_valid @ left.T**2)
    return right @ left.T / np.where(lengths > 0, lengths, 1)


def pearson_similarity(strips: Strips) -> Array:
    """Return the correlation between edges, which ignores each one's brightness and contrast."""
    edges = strips.edges - np.nanmin(strips.edges, axis=2, keepdims=True)  # exactly zero if flat
    centred = edges - np.nanmean(edges, axis=2, keepdims=True)
    return cosine_similarity(strips.with_edges(centred))


def euclidean_similarity(strips: Strips) -> Array:
    """Return minus the distance between each right edge and each left edge."""
    return -cdist(strips.right, strips.left)


def coarse_similarity(strips: Strips, *, components: int, shortlist: int) -> Array:
    """Return the cosine, computed only for a shortlist of each strip's likeliest neighbours.

    The shortlist holds the nearest edges in the first few principal components. Other pairs score
    below −1, and lower the further apart they are.
    """
    centred = strips.edges - strips.edges.mean(axis=(0, 1))
    pooled = np.concatenate(centred)
    axes = np.linalg.eigh(pooled.T @ pooled).eigenvectors[:, ::-1][:, :components]
    distance = cdist(centred[1] @ axes, centred[0] @ axes)  # from right edges to left edges
    scores = -2 - distance

    np.fill_diagonal(distance, np.inf)
    listed = distance.argsort(axis=1, kind="stable")[:, :shortlist]
    left, right = _unit(strips.edges)
    cosines = np.einsum("ik,ijk->ij", right, left[listed])  # (strip, shortlist)
    np.put_along_axis(scores, listed, cosines, axis=1)
    return scores


def edge_quality(strips: Strips) -> Array:
    """Return, by side and strip, how well each edge continues the rest of the page.

    The score is the edge's best cosine with another strip, plus its cosine with the opposite edge
    of its own strip. A fold or tear that was mistaken for an edge resembles neither, so it scores
    low.
    """
    scores = cosine_similarity(strips)
    own = scores.diagonal().copy()
    np.fill_diagonal(scores, -np.inf)
    return np.stack([scores.max(axis=0), scores.max(axis=1)]) + own


def _unit(edges: Array) -> Array:
    length = np.linalg.norm(edges, axis=-1, keepdims=True)
    return edges / np.where(length > 0, length, 1)
