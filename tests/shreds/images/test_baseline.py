import numpy as np

from triptych.shreds import Pieces, edge_features
from triptych.shreds.images.baseline import cosine_layout


def test_the_cosine_rebuilds_rows_whose_cuts_are_the_same_on_both_sides():
    truth = [["e", "b", "c"], ["d", "a", "f"]]
    rng = np.random.default_rng(0)
    pictures = {}
    for row in truth:
        cuts = 255 * rng.integers(2, size=(40, len(row) + 1), dtype=np.uint8)
        pictures |= {name: cuts[:, k : k + 2] for k, name in enumerate(row)}
    strips = edge_features(Pieces(dict(sorted(pictures.items()))), n_values=40)
    assert sorted(cosine_layout(strips, 2, 3, seed=0)) == sorted(truth)
