"""The source's method on pictures: a few values down each edge, compared by their cosine."""

import numpy as np
from PIL import Image

from triptych.shreds.images.pieces import Grey, Pieces
from triptych.shreds.images.rows import NEVER, arrange
from triptych.shreds.scoring import cosine_similarity
from triptych.shreds.strips import Strips


def edge_features(pieces: Pieces, n_values: int = 100) -> Strips:
    """Return edge values: the mean ink in `n_values` bands down each piece's outermost pixels."""

    def bands(grey: Grey) -> np.ndarray:
        edges = Image.fromarray(1 - grey[:, [0, -1]].astype(np.float32) / 255)
        return np.asarray(edges.resize((2, n_values), Image.Resampling.BOX), dtype=float).T

    left, right = np.stack([bands(grey) for grey in pieces.pictures.values()], axis=1)
    return Strips(ids=tuple(pieces.pictures), left=left, right=right)


def cosine_layout(strips: Strips, rows: int, columns: int, *, seed: int) -> list[list[str]]:
    """Return the rows of names that our annealing finds from the cosine alone."""
    scores = 20 * np.pad(cosine_similarity(strips), (0, 1))  # the size of the learnt scores
    np.fill_diagonal(scores, NEVER)
    grid = arrange(scores, rows, columns, mirrored=False, rng=np.random.default_rng(seed))
    return [[strips.ids[node] for node in row] for row in grid]
