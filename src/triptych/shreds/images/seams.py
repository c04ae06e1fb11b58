"""Learn from the pieces themselves what a true seam looks like, and score every possible one."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial.distance import cdist

from triptych.shreds import kernels
from triptych.shreds.images.prepare import Ink
from triptych.shreds.strips import Array


class Shape(NamedTuple):
    """A patch of `height` × `width` cells, each the mean of `tall` × `wide` pixels."""

    height: int
    width: int
    tall: int
    wide: int
    codes: int
    weight: float
    detail: bool = False  # sees only what stands out from the ground around it


# Neighbouring rows repeat one another's evidence. The weights discount it, and were fitted by
# logistic regression on pages that we typeset and on re-cuts of the contest's two strip pages.
SHAPES = [
    Shape(5, 2, 1, 1, 256, 0.055),
    Shape(9, 3, 1, 1, 1000, 0.015),
    Shape(7, 3, 2, 2, 1000, 0.01),
    Shape(1, 12, 24, 2, 256, 0.02),  # the spacing of letters and words
]
# For scans, with weights chosen on real ones. Each codebook is grown twice: on a sparse page, one
# tree's accidents can decide a join.
SCAN_SHAPES = 2 * [
    Shape(5, 2, 1, 1, 256, 0.01),
    Shape(9, 3, 1, 1, 1000, 0.012),
    Shape(7, 3, 2, 2, 1000, 0.012),
    Shape(7, 3, 1, 1, 512, 0.03, detail=True),  # a photograph carries only faint marks across a cut
    Shape(1, 7, 12, 2, 256, 0.02),
]

MOST_LOST = 6  # pixels between two edges
TRAINING_PIXELS, TREE_PATCHES = 1_500_000, 20_000
UNIT = 10_000  # table entries are whole numbers, this many to a nat
PRIOR, STRAY = 1.0, 0.01  # pairs added to every count; the chance that a row matches anything
LEAST_REACH = 3
REACH, SCAN_REACH = 1 / 130, 1 / 50  # how far two edges may slide, as a share of the height
SLIP = 0.4  # the price of a change in that offset, in nats a pixel


@dataclass(frozen=True, eq=False)
class Codebook:
    """A tree that turns patches into codes, and how often codes face each other across a cut."""

    shape: Shape
    tree: tuple[np.ndarray, np.ndarray, np.ndarray]
    tables: np.ndarray  # by gap (a scan has one), left code and right code
    hopes: np.ndarray  # the mean entry of a true join, in nats, by gap, side and that side's code

    @classmethod
    def learn(
        cls, ink: Ink, shape: Shape, rng: np.random.Generator, gap: int | None = None, slop: int = 0
    ) -> Self:
        """Count pairs at every gap, or around a scan's `gap` and up to `slop` rows out of line."""
        stride = max(1, round(ink.size / TRAINING_PIXELS))
        before, after = (_patches(side, shape)[:, ::stride] for side in (ink[..., ::-1], ink))
        sample = np.concatenate([_sample(side, rng) for side in (before, after)])
        tree = kernels.grow_tree(rng.permutation(sample), shape.codes)
        before, after = kernels.encode(before, *tree)[..., ::-1], kernels.encode(after, *tree)
        depth, cuts = shape.width * shape.wide, before.shape[2]
        gaps = range(MOST_LOST + 1) if gap is None else range(max(gap - 1, 0), gap + 2)
        counts = (
            _count_pairs(before[..., : max(cuts - depth - g, 0)], after[..., depth + g :], shape)
            for after in (np.roll(after, y, axis=1) for y in range(-slop, slop + 1))
            for g in gaps
        )
        # A scan's edges are ragged, so its one table is for the gaps around the usual one.
        pooled = list(counts) if gap is None else [np.mean(list(counts), axis=0)]
        tables = np.array([_information(seen, shape) for seen in pooled])
        hopes = [(tables * pooled).sum(axis=k) / (np.sum(pooled, axis=k) + PRIOR) for k in (2, 1)]
        return cls(shape, tree, tables, np.stack(hopes, axis=1) / UNIT)

    def edge(self, ink: Ink) -> np.ndarray:
        """Return the codes down each piece's left edge."""
        depth = self.shape.width * self.shape.wide
        return kernels.encode(_patches(ink[..., :depth], self.shape), *self.tree)[..., 0]


@dataclass(frozen=True, eq=False)
class Seams:
    """A learnt score for joins, with the gap and the vertical play that fit these pieces best."""

    books: list[Codebook]
    gap: int = 0
    reach: int = 0

    @classmethod
    def learn(
        cls,
        ink: Ink,
        rng: np.random.Generator,
        *,
        gap: int | None = None,
        play: int | None = 0,
        resampled: bool = False,
    ) -> Self:
        """Learn from a stack of pieces. A scan gives its `gap`; otherwise the best fit is used.

        `play` is how many rows the pieces' lengths differ by, or None if they cannot slip.
        """
        some = ink[rng.permutation(len(ink))[: max(2, 4 * TRAINING_PIXELS // ink[0].size)]]
        wanted = SHAPES if gap is None else SCAN_SHAPES
        shapes = [s for s in wanted if 2 * s.width * s.wide + 2 < ink.shape[2]] or SHAPES[:1]
        with ThreadPoolExecutor() as pool:
            learn = partial(Codebook.learn, some, gap=gap, slop=int(resampled and gap is not None))
            books = list(pool.map(learn, shapes, rng.spawn(len(shapes))))
        # Trials need only the finest codebooks, and some of the right edges.
        trial = cls(books[:2])
        rights, lefts = trial._codes(some[: max(16, 30_000 // ink.shape[1])], ink)

        def fit(gap: int, reach: int) -> float:
            scores = replace(trial, gap=gap, reach=reach)._sum(rights, lefts)[0]
            return float(np.median(scores.max(axis=1)))

        reach = max(LEAST_REACH, int((REACH if gap is None else SCAN_REACH) * ink.shape[1]))
        reach = 0 if play is None else reach + play * (play > LEAST_REACH)
        # A scan's edges always slide. That raises every score a little, so others must gain a lot.
        if gap is None and reach and fit(2, reach) <= 1.15 * fit(2, 0):
            reach = 0
        if gap is None:
            gap = max(range(MOST_LOST + 1), key=lambda gap: fit(gap, reach))
        return cls(books, gap, reach)

    def scores(self, left_pieces: Ink, right_pieces: Ink) -> tuple[Array, np.ndarray]:
        """Return the evidence, in nats, for each of `right_pieces` after each of `left_pieces`.

        Also return how many rows each must be raised by to fit.
        """
        evidence, raised = self._sum(*self._codes(left_pieces, right_pieces))
        return evidence / UNIT, raised

    def hopes(self, ink: Ink) -> Array:
        """Return the evidence to expect of each piece's true join, on its right and its left."""
        sides = self._codes(ink, ink)
        total = np.zeros((2, len(ink)))
        for (k, book), side in product(enumerate(self.books), (0, 1)):
            by_code = book.hopes[min(self.gap, len(book.tables) - 1), side]
            total[side] += by_code[sides[side][:, k]].sum(axis=1)
        return total

    def _codes(self, left_pieces: Ink, right_pieces: Ink) -> tuple[np.ndarray, np.ndarray]:
        rights, lefts = (
            np.stack([book.edge(pieces) for book in self.books], axis=1)
            for pieces in (left_pieces[..., ::-1], right_pieces)
        )
        return rights, lefts

    def _sum(self, rights: np.ndarray, lefts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tables = [book.tables[min(self.gap, len(book.tables) - 1)] for book in self.books]
        sizes = [len(own) for own in tables]
        table = np.vstack([np.pad(own, ((0, 0), (0, max(sizes) - len(own)))) for own in tables])
        trees, firsts = np.repeat(range(len(sizes)), sizes), np.cumsum([0, *sizes[:-1]])
        table, blank = table - table[firsts[trees]], table[firsts]
        table[firsts] = blank
        lefts = np.pad(lefts, ((0, 0), (0, 0), (self.reach, self.reach)))
        height = rights.shape[2]
        stride, block = (2, 32) if self.reach else (1, height)

        codes = np.concatenate([np.zeros_like(rights[:1]), rights])[..., ::stride].swapaxes(1, 2)
        counted = codes > 0
        counted[0] = True
        edge, y, tree = np.nonzero(counted)
        inked = ((firsts[tree] + codes[counted]) * lefts.shape[2] + y * stride).astype(np.uint32)
        tops = np.append(np.arange(0, height, block), height)
        starts = np.searchsorted(
            edge * height + y * stride, np.arange(len(codes))[:, None] * height + tops
        )

        def part(lefts: np.ndarray) -> np.ndarray:
            slip = int(SLIP * UNIT)
            return kernels.seam_scores(table, trees, inked, starts, lefts, self.reach, slip)

        with ThreadPoolExecutor() as pool:
            sums, raised = np.concatenate(list(pool.map(part, np.array_split(lefts, 4))), axis=2)
        return sums * stride, raised


class Colours:
    """The score for a photograph, which has no paper: how near two edges' colours are."""

    reach = 0

    def scores(self, left_pieces: Ink, right_pieces: Ink) -> tuple[Array, np.ndarray]:
        distance = self._distances(left_pieces, right_pieces)
        return 20 * np.log(np.median(distance) / distance), np.zeros(distance.shape, int)

    def hopes(self, ink: Ink) -> Array:
        inside = abs(ink[:, :, [-1, 0]].astype(int) - ink[:, :, [-2, 1]]).sum(axis=(1, 3)).T + 1
        return 20 * np.log(np.median(self._distances(ink, ink)) / inside)

    @staticmethod
    def _distances(left_pieces: Ink, right_pieces: Ink) -> Array:
        edges = left_pieces[:, :, -1], right_pieces[:, :, 0]
        return cdist(*(edge.reshape(len(edge), -1) for edge in edges), "cityblock") + 1


def _patches(ink: Ink, shape: Shape) -> np.ndarray:
    """Return a view of the patch that starts at each pixel and runs to the right."""
    if shape.detail:
        above_ground = ink - ndimage.grey_opening(ink, (1, 15, 1))
        ink = ((above_ground.clip(6, 57) - 6) * 5).astype(np.uint8)
    if shape.tall * shape.wide > 1:
        cell = (1, shape.tall, shape.wide)
        ink = ndimage.uniform_filter(ink, cell, mode="nearest", origin=(0, 0, -(shape.wide // 2)))
    above = shape.height // 2 * shape.tall
    padded = np.pad(ink, ((0, 0), (above, above), (0, 0)), mode="edge")
    windows = sliding_window_view(padded, (2 * above + 1, shape.width * shape.wide), axis=(1, 2))
    return windows[..., :: shape.tall, :: shape.wide]


def _sample(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return some of the patches that hold ink, flattened."""
    drawn = patches[tuple(rng.integers(n, size=2 * TREE_PATCHES) for n in patches.shape[:3])]
    flat = drawn.reshape(len(drawn), -1)
    return flat[flat.any(axis=1)][: TREE_PATCHES // 2].astype(np.int32)


def _count_pairs(left: np.ndarray, right: np.ndarray, shape: Shape) -> np.ndarray:
    size = shape.codes + 1
    pairs = (left.astype(np.int32) * size + right).ravel()
    return np.bincount(pairs, minlength=size * size).reshape(size, size).astype(np.float32)


def _information(seen: np.ndarray, shape: Shape) -> np.ndarray:
    """Return the pointwise mutual information of the codes on the two sides of imaginary cuts."""
    by_chance = np.outer(seen.sum(axis=1), seen.sum(axis=0) / max(seen.sum(), 1))
    # A rare pair earns little either way, and no single row can veto a join.
    ratio = (seen + PRIOR) / (by_chance + PRIOR)
    return (UNIT * shape.weight * np.log(STRAY + (1 - STRAY) * ratio)).round().astype(np.int16)
