"""Learn from the pieces themselves what a true seam looks like, and score every possible one."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from triptych.cores import count_cores
from triptych.shreds import kernels
from triptych.shreds.images import tuned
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
#: How far two edges may slide against each other, as a share of their height, unless on a scan.
OFFSET_SHARE = 1 / 130
#: Edges that slide at all may do so by this many rows.
LEAST_OFFSET = 3
#: Sliding raises every score a little, so outside scans it must raise them by this factor.
SLIDING_GAIN = 1.15
#: The offset may change after each block of this many rows.
BLOCK = 32
#: A larger stack is learnt from in windows of this many rows.
WINDOW = 192


class Scored(NamedTuple):
    """What a score says of some pieces.

    Attributes
    ----------
    evidence
        In nats, for piece j lying just right of piece i.
    offsets
        How many rows piece j must be raised by to fit.
    expected
        The evidence to expect of a true join, by side (right, then left) and piece.
    """

    evidence: Array
    offsets: np.ndarray
    expected: Array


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
        books = _learn_codebooks(_training_sample(ink, rng), rng, lost_in_scan, resampled)

        max_offset = 0
        if may_slide:
            share = tuned.SLIDE if is_scan else OFFSET_SHARE
            max_offset = max(LEAST_OFFSET, int(share * height))
            if length_spread > LEAST_OFFSET:
                max_offset += length_spread
        lost = lost_in_scan
        if lost is None:
            # Trials need only the finest codebooks, and some of the right edges.
            some = ink[rng.permutation(len(ink))[: max(16, 30_000 // height)]]
            lost, max_offset = _try_losses(books[:2], some, ink, max_offset)
        return cls(books=books, lost=lost, max_offset=max_offset)

    def score(self, ink: Ink, wanted: NDArray[np.bool_]) -> Scored:
        """Score the `wanted` joins between some pieces, and leave the others at 0."""
        rights, lefts = _edge_codes(self.books, ink, ink)
        evidence, offsets = self.sum_down_seams(rights, lefts, wanted)
        expected = np.zeros((2, len(ink)))
        for side, codes in enumerate((rights, lefts)):
            for k, book in enumerate(self.books):
                by_code = book.expected[self._table_number(book), side]
                expected[side] += by_code[codes[:, k]].sum(axis=1)
        return Scored(evidence=evidence / UNIT, offsets=offsets, expected=expected)

    def sum_down_seams(
        self, rights: np.ndarray, lefts: np.ndarray, wanted: NDArray[np.bool_]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sum the tables down seams between two sets of codes, and return their offsets too."""
        tables = [book.tables[self._table_number(book)] for book in self.books]
        excess, first_rows = _stack_tables(tables)
        # Edges that slide are far more work, so only every other row of them is counted.
        stride = 2 if self.max_offset else 1
        block = BLOCK if self.max_offset else rights.shape[2]
        padded = np.pad(lefts, ((0, 0), (0, 0), (self.max_offset, self.max_offset)))
        against_blank = np.zeros_like(padded[:, 0], dtype=np.int32)
        for k, table in enumerate(tables):
            against_blank += table[0][padded[:, k]]

        def score(part: np.ndarray) -> np.ndarray:
            return kernels.seam_scores(
                table=excess,
                first_rows=first_rows,
                rights=rights[part],
                lefts=padded,
                against_blank=against_blank,
                wanted=wanted[part],
                stride=stride,
                block=block,
                slip_cost=int(tuned.SLIP * UNIT),
            )

        parts = np.array_split(np.arange(len(rights)), 8 * count_cores())
        with ThreadPoolExecutor(count_cores()) as pool:
            sums, offsets = np.concatenate(list(pool.map(score, parts)), axis=1)
        return sums * stride, offsets

    def _table_number(self, book: Codebook) -> int:
        return min(self.lost, len(book.tables) - 1)


class Colours:
    """The score for a photograph, which has no paper: how near two edges' colours are."""

    max_offset = 0

    def score(self, ink: Ink, wanted: NDArray[np.bool_]) -> Scored:
        """Score every join, and expect of each what its piece's two outermost columns score."""
        rights = ink[:, :, -1].reshape(len(ink), -1)
        lefts = ink[:, :, 0].reshape(len(ink), -1)
        distance = cdist(rights, lefts, "cityblock") + 1
        outermost = ink[:, :, [-1, 0]].astype(int)
        next_in = ink[:, :, [-2, 1]]
        inside = abs(outermost - next_in).sum(axis=(1, 3)).T + 1  # (side, piece)
        return Scored(
            evidence=20 * np.log(np.median(distance) / distance),
            offsets=np.zeros(distance.shape, int),
            expected=20 * np.log(np.median(distance) / inside),
        )


def _scan_shapes() -> list[Shape]:
    """Return each shape for scans twice: on a sparse page, one tree's luck can decide a join."""
    return 2 * [
        Shape(height=5, width=2, n_codes=256, weight=tuned.FINE_WEIGHT),
        Shape(height=9, width=3, n_codes=1000, weight=tuned.TALL_WEIGHT),
        Shape(height=7, width=3, cell=(2, 2), n_codes=1000, weight=tuned.COARSE_WEIGHT),
        # A photograph on the page carries only faint marks across a cut.
        Shape(height=7, width=3, n_codes=512, weight=tuned.DETAIL_WEIGHT, detail=True),
        Shape(height=1, width=7, cell=(12, 2), n_codes=256, weight=tuned.SPACING_WEIGHT),
    ]


def _training_sample(ink: Ink, rng: np.random.Generator) -> Ink:
    """Return a small stack whole, or windows from as many of a large one's pieces as can be."""
    if ink.size <= TRAINING_PIXELS:
        return ink
    n_pieces, height, width = ink.shape
    n_rows = height if height < 2 * WINDOW else WINDOW
    n_windows = max(2, TRAINING_PIXELS // (n_rows * width))
    pieces = np.resize(rng.permutation(n_pieces), n_windows)
    tops = rng.integers(height - n_rows + 1, size=n_windows)
    return ink[pieces[:, None], tops[:, None] + np.arange(n_rows)]


def _learn_codebooks(
    ink: Ink, rng: np.random.Generator, lost_in_scan: int | None, resampled: bool
) -> list[Codebook]:
    """Return a codebook for each shape that fits twice across a piece."""
    is_scan = lost_in_scan is not None
    wanted = _scan_shapes() if is_scan else SHAPES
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
        scores, _ = trial.sum_down_seams(rights, lefts, np.ones((len(rights), len(lefts)), bool))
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


def _stack_tables(tables: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return one table for all codebooks, and the row at which each one begins.

    A row holds its excess over its codebook's blank row, so that blank paper can be skipped.
    """
    sizes = [len(table) for table in tables]
    excesses = [
        np.pad(table - table[0], ((0, 0), (0, max(sizes) - len(table)))) for table in tables
    ]
    return np.vstack(excesses), np.cumsum([0, *sizes[:-1]])
