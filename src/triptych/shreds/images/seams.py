"""Learn from the pieces themselves what a true seam looks like, and score every possible one."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from triptych.cores import count_cores
from triptych.shreds import kernels
from triptych.shreds.images.codebook import MOST_LOST, TRAINING_PIXELS, UNIT, Codebook, Shape
from triptych.shreds.images.prepare import Ink
from triptych.shreds.strips import Array

# Neighbouring rows repeat one another's evidence. The weights discount it, and were fitted by
# logistic regression on pages that we typeset and on re-cuts of the contest's two strip pages.
SHAPES = [
    Shape(height=5, width=2, n_codes=256, weight=0.055),
    Shape(height=9, width=3, n_codes=1000, weight=0.015),
    Shape(height=7, width=3, cell=(2, 2), n_codes=1000, weight=0.01),
    # The spacing of letters and words.
    Shape(height=1, width=12, cell=(24, 2), n_codes=256, weight=0.02),
]
# For scans, with weights chosen on real ones. Each codebook is grown twice: on a sparse page, one
# tree's accidents can decide a join.
SCAN_SHAPES = 2 * [
    Shape(height=5, width=2, n_codes=256, weight=0.01),
    Shape(height=9, width=3, n_codes=1000, weight=0.012),
    Shape(height=7, width=3, cell=(2, 2), n_codes=1000, weight=0.012),
    # A photograph on the page carries only faint marks across a cut.
    Shape(height=7, width=3, n_codes=512, weight=0.03, detail=True),
    Shape(height=1, width=7, cell=(12, 2), n_codes=256, weight=0.02),
]

#: How far two edges may slide against each other, as a share of their height; and on a scan.
OFFSET_SHARE = 1 / 130
SCAN_OFFSET_SHARE = 1 / 50
#: Edges that slide at all may do so by this many rows.
LEAST_OFFSET = 3
#: Sliding raises every score a little, so outside scans it must raise them by this factor.
SLIDING_GAIN = 1.15
#: The offset may change after each block of this many rows, at a cost in nats for each pixel.
BLOCK = 32
SLIP = 0.4

#: The left edges are scored in this many parts at once. Each part needs a large array of its own.
_PARTS = 4


@dataclass(frozen=True, kw_only=True, eq=False)
class Seams:
    """A learnt score for joins, with the pixels `lost` at a cut and the offset that fit best."""

    books: list[Codebook]
    lost: int
    max_offset: int

    @classmethod
    def learn(
        cls,
        ink: Ink,
        rng: np.random.Generator,
        *,
        lost_in_scan: int | None = None,
        length_spread: int = 0,
        resampled: bool = False,
        may_slide: bool = True,
    ) -> Self:
        """Learn from a stack of pieces, as `Stack` describes them.

        A scan says how many pixels are lost, and its edges always slide. For other pieces, both
        are settled by trial.
        """
        is_scan = lost_in_scan is not None
        height = ink.shape[1]
        n_training = max(2, 4 * TRAINING_PIXELS // ink[0].size)
        training = ink[rng.permutation(len(ink))[:n_training]]
        books = _learn_codebooks(training, rng, lost_in_scan, resampled)

        max_offset = 0
        if may_slide:
            share = SCAN_OFFSET_SHARE if is_scan else OFFSET_SHARE
            max_offset = max(LEAST_OFFSET, int(share * height))
            if length_spread > LEAST_OFFSET:
                max_offset += length_spread
        lost = lost_in_scan
        if lost is None:
            # Trials need only the finest codebooks, and some of the right edges.
            some = training[: max(16, 30_000 // height)]
            lost, max_offset = _try_losses(books[:2], some, ink, max_offset)
        return cls(books=books, lost=lost, max_offset=max_offset)

    def scores(self, ink: Ink) -> tuple[Array, np.ndarray]:
        """Return the evidence, in nats, for piece j lying just right of piece i.

        Also return how many rows piece j must be raised by to fit.
        """
        rights, lefts = _edge_codes(self.books, ink, ink)
        evidence, offsets = self.sum_down_seams(rights, lefts)
        return evidence / UNIT, offsets

    def expected_scores(self, ink: Ink) -> Array:
        """Return the evidence to expect of each piece's true join, on its right and its left."""
        total = np.zeros((2, len(ink)))
        for side, codes in enumerate(_edge_codes(self.books, ink, ink)):
            for k, book in enumerate(self.books):
                by_code = book.expected[self._table_number(book), side]
                total[side] += by_code[codes[:, k]].sum(axis=1)
        return total

    def sum_down_seams(
        self, rights: np.ndarray, lefts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sum the tables down every seam between two sets of codes, and return its offset too."""
        table, book_of_row, blank_rows = _stack_tables(
            [book.tables[self._table_number(book)] for book in self.books]
        )
        # Edges that slide are far more work, so only every other row of them is counted.
        stride = 2 if self.max_offset else 1
        block = BLOCK if self.max_offset else rights.shape[2]
        padded = np.pad(lefts, ((0, 0), (0, 0), (self.max_offset, self.max_offset)))
        inked, starts = _list_ink(rights, blank_rows, padded.shape[2], stride, block)

        def score(part: np.ndarray) -> np.ndarray:
            return kernels.seam_scores(
                table, book_of_row, inked, starts, part, self.max_offset, int(SLIP * UNIT)
            )

        with ThreadPoolExecutor(count_cores()) as pool:
            parts = list(pool.map(score, np.array_split(padded, _PARTS)))
        sums, offsets = np.concatenate(parts, axis=2)
        return sums * stride, offsets

    def _table_number(self, book: Codebook) -> int:
        return min(self.lost, len(book.tables) - 1)


class Colours:
    """The score for a photograph, which has no paper: how near two edges' colours are."""

    max_offset = 0

    def scores(self, ink: Ink) -> tuple[Array, np.ndarray]:
        """Return what `Seams.scores` does."""
        distance = self._distances(ink)
        return 20 * np.log(np.median(distance) / distance), np.zeros(distance.shape, int)

    def expected_scores(self, ink: Ink) -> Array:
        """Return the score between each piece's two outermost columns, on its right and left."""
        outermost = ink[:, :, [-1, 0]].astype(int)
        next_in = ink[:, :, [-2, 1]]
        inside = abs(outermost - next_in).sum(axis=(1, 3)).T + 1  # (side, piece)
        return 20 * np.log(np.median(self._distances(ink)) / inside)

    @staticmethod
    def _distances(ink: Ink) -> Array:
        rights = ink[:, :, -1].reshape(len(ink), -1)
        lefts = ink[:, :, 0].reshape(len(ink), -1)
        return cdist(rights, lefts, "cityblock") + 1


def _learn_codebooks(
    ink: Ink, rng: np.random.Generator, lost_in_scan: int | None, resampled: bool
) -> list[Codebook]:
    """Return a codebook for each shape that fits twice across a piece."""
    is_scan = lost_in_scan is not None
    wanted = SCAN_SHAPES if is_scan else SHAPES
    shapes = [shape for shape in wanted if 2 * shape.depth + 2 < ink.shape[2]]
    if not shapes:
        shapes = SHAPES[:1]
    misalignment = 1 if resampled and is_scan else 0
    learn = partial(Codebook.learn, ink, lost_in_scan=lost_in_scan, misalignment=misalignment)
    with ThreadPoolExecutor(count_cores()) as pool:
        return list(pool.map(learn, shapes, rng.spawn(len(shapes))))


def _try_losses(
    books: list[Codebook], left_pieces: Ink, right_pieces: Ink, max_offset: int
) -> tuple[int, int]:
    """Return the loss in pixels that fits best, and `max_offset` if sliding pays, or else 0."""
    rights, lefts = _edge_codes(books, left_pieces, right_pieces)

    def fit(lost: int, max_offset: int) -> float:
        trial = Seams(books=books, lost=lost, max_offset=max_offset)
        scores, _ = trial.sum_down_seams(rights, lefts)
        return float(np.median(scores.max(axis=1)))

    if max_offset and fit(2, max_offset) <= SLIDING_GAIN * fit(2, 0):
        max_offset = 0
    return max(range(MOST_LOST + 1), key=lambda lost: fit(lost, max_offset)), max_offset


def _edge_codes(
    books: list[Codebook], left_pieces: Ink, right_pieces: Ink
) -> tuple[np.ndarray, np.ndarray]:
    """Return the right edges of some pieces and the left edges of others, as (piece, book, y)."""
    rights = np.stack([book.edge(left_pieces[..., ::-1]) for book in books], axis=1)
    lefts = np.stack([book.edge(right_pieces) for book in books], axis=1)
    return rights, lefts


def _stack_tables(tables: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return one table for all codebooks, the codebook of each row, and each one's blank row.

    Every other row holds its excess over the blank row, so that blank paper can be skipped.
    """
    sizes = [len(table) for table in tables]
    stacked = np.vstack([np.pad(table, ((0, 0), (0, max(sizes) - len(table)))) for table in tables])
    book_of_row = np.repeat(range(len(sizes)), sizes)
    blank_rows = np.cumsum([0, *sizes[:-1]])
    excess = stacked - stacked[blank_rows[book_of_row]]
    excess[blank_rows] = stacked[blank_rows]
    return excess, book_of_row, blank_rows


def _list_ink(
    rights: np.ndarray, blank_rows: np.ndarray, left_length: int, stride: int, block: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the right edges as the `inked` and `starts` that `kernels.seam_scores` takes."""
    height = rights.shape[2]
    with_blank = np.concatenate([np.zeros_like(rights[:1]), rights])
    codes = with_blank[..., ::stride].swapaxes(1, 2)  # (edge, step, book)
    is_listed = codes > 0
    is_listed[0] = True
    edge, step, book = np.nonzero(is_listed)
    y = step * stride
    table_row = blank_rows[book] + codes[is_listed]
    inked = (table_row * left_length + y).astype(np.uint32)

    block_tops = np.append(np.arange(0, height, block), height)
    edge_tops = np.arange(len(codes))[:, None] * height
    starts = np.searchsorted(edge * height + y, edge_tops + block_tops)
    return inked, starts
