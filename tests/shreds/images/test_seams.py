import numpy as np
import pytest

from triptych.shreds.images import tuned
from triptych.shreds.images.codebook import UNIT, Codebook
from triptych.shreds.images.seams import BLOCK, SHAPES, Seams
from triptych.shreds.images.shredder import shred, typeset


@pytest.mark.parametrize("max_offset", [0, 3])
def test_a_seam_scores_the_best_path_of_offsets_down_the_table(max_offset):
    cut = shred(typeset("english", seed=0, width=200, height=150), 1, 4, stretch=2, seed=0)
    ink = 255 - np.stack(list(cut.pieces.pictures.values()))
    books = [Codebook.learn(ink, shape, np.random.default_rng(0)) for shape in SHAPES[:2]]
    wanted = ~np.eye(4, dtype=bool)
    found = Seams(books=books, lost=0, max_offset=max_offset).score(ink, wanted).evidence

    stride = 2 if max_offset else 1
    offsets = np.arange(2 * max_offset + 1)
    slips = int(tuned.SLIP * UNIT) * abs(offsets[:, None] - offsets)
    for a, b in np.argwhere(wanted):
        earned = np.zeros((len(offsets), 150))
        for book in books:
            [right] = book.edge(ink[a : a + 1, :, ::-1])
            left = np.pad(book.edge(ink[b : b + 1])[0], max_offset)
            earned += [book.tables[0][right, left[k : k + 150]] for k in offsets]
        best = np.zeros(len(offsets))
        for top in range(0, 150, BLOCK):
            best = (best - slips).max(axis=1) + earned[:, top : top + BLOCK : stride].sum(axis=1)
        assert found[a, b] == pytest.approx(stride * best.max() / UNIT)
    assert not found.diagonal().any()
