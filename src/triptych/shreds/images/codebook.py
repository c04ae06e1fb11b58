"""Turn small patches of ink into codes, and learn which codes face each other across a cut."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from triptych.shreds import kernels
from triptych.shreds.images.prepare import Ink

#: The most pixels that may have been lost between two edges.
MOST_LOST = 6
#: About how many pixels the pairs are counted on, and how many patches a tree is grown from.
TRAINING_PIXELS = 1_500_000
TREE_PATCHES = 20_000
#: A table's entries are whole numbers, this many to a nat.
UNIT = 10_000
#: The pairs that are added to every count, so that a rare pair earns little either way.
PSEUDOCOUNT = 1.0
#: The chance that a row of pixels matches anything, so that no single row can veto a join.
OUTLIER_SHARE = 0.01


class Shape(NamedTuple):
    """A patch of `height` × `width` cells, how many codes it gets, and its weight in the score."""

    height: int
    width: int
    n_codes: int
    weight: float
    cell: tuple[int, int] = (1, 1)  # the height and width of the pixels that a cell averages
    detail: bool = False  # sees only what stands out from the ground around it

    @property
    def depth(self) -> int:
        """How many pixels the patch reaches in from an edge."""
        return self.width * self.cell[1]


@dataclass(frozen=True, kw_only=True, eq=False)
class Codebook:
    """A tree that turns patches into codes, and the score of each pair of codes across a cut.

    Attributes
    ----------
    tables
        The weighted pointwise mutual information, by pixels lost, left code and right code.
        A scan has only one table.
    expected
        The mean entry of a true join, in nats, by pixels lost, side and that side's code.
    """

    shape: Shape
    tree: tuple[np.ndarray, np.ndarray, np.ndarray]
    tables: np.ndarray
    expected: np.ndarray

    @classmethod
    def learn(
        cls,
        ink: Ink,
        shape: Shape,
        rng: np.random.Generator,
        lost_in_scan: int | None = None,
        misalignment: int = 0,
    ) -> Self:
        """Count pairs across cuts that lose each number of pixels, up to `MOST_LOST`.

        For a scan, count only around `lost_in_scan`, and up to `misalignment` rows off line.
        """
        stride = max(1, round(ink.size / TRAINING_PIXELS))
        leftward = _patches(ink[..., ::-1], shape)[:, ::stride]
        rightward = _patches(ink, shape)[:, ::stride]
        sample = np.concatenate([_sample(leftward, rng), _sample(rightward, rng)])
        tree = kernels.grow_tree(rng.permutation(sample), shape.n_codes)

        # The codes before and after every imaginary cut, by piece, y and x.
        before = kernels.encode(leftward, *tree)[..., ::-1]
        after = kernels.encode(rightward, *tree)
        is_scan = lost_in_scan is not None
        losses = _losses(lost_in_scan)
        counted = []
        for rows in range(-misalignment, misalignment + 1):
            shifted = np.roll(after, rows, axis=1)
            counted += [_count_pairs(before, shifted, shape, lost) for lost in losses]
        counts = np.array(counted)  # (pixels lost, left code, right code)
        if is_scan:  # Its edges are ragged, so one table serves all these losses.
            counts = counts.mean(axis=0, keepdims=True)

        tables = np.array([_information(seen, shape) for seen in counts])
        earned = tables * counts
        means = [earned.sum(axis=k) / (counts.sum(axis=k) + PSEUDOCOUNT) for k in (2, 1)]
        return cls(shape=shape, tree=tree, tables=tables, expected=np.stack(means, axis=1) / UNIT)

    def edge(self, ink: Ink) -> np.ndarray:
        """Return the codes down each piece's left edge."""
        patches = _patches(ink[..., : self.shape.depth], self.shape)
        return kernels.encode(patches, *self.tree)[..., 0]


def _losses(lost_in_scan: int | None) -> range:
    """Return the numbers of pixels that a cut may have lost: any, or about those of a scan."""
    if lost_in_scan is None:
        return range(MOST_LOST + 1)
    return range(max(lost_in_scan - 1, 0), lost_in_scan + 2)


def _patches(ink: Ink, shape: Shape) -> np.ndarray:
    """Return a view of the patch that starts at each pixel and runs to the right."""
    if shape.detail:
        above_ground = ink - ndimage.grey_opening(ink, (1, 15, 1))  # a top-hat transform
        ink = ((above_ground.clip(6, 57) - 6) * 5).astype(np.uint8)
    tall, wide = shape.cell
    if tall * wide > 1:
        origin = (0, 0, -(wide // 2))
        ink = ndimage.uniform_filter(ink, (1, tall, wide), mode="nearest", origin=origin)
    above = shape.height // 2 * tall
    padded = np.pad(ink, ((0, 0), (above, above), (0, 0)), mode="edge")
    windows = sliding_window_view(padded, (2 * above + 1, shape.depth), axis=(1, 2))
    return windows[..., ::tall, ::wide]


def _sample(patches: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return some of the patches that hold ink, flattened."""
    pieces, ys, xs = (rng.integers(n, size=2 * TREE_PATCHES) for n in patches.shape[:3])
    flat = patches[pieces, ys, xs].reshape(len(pieces), -1)
    return flat[flat.any(axis=1)][: TREE_PATCHES // 2].astype(np.int32)


def _count_pairs(before: np.ndarray, after: np.ndarray, shape: Shape, lost: int) -> np.ndarray:
    """Count how often each code faces each other, across cuts that destroy `lost` pixels."""
    distance = shape.depth + lost
    left = before[..., : max(before.shape[2] - distance, 0)]
    right = after[..., distance:]
    size = shape.n_codes + 1  # with the code for blank paper
    pairs = (left.astype(np.int32) * size + right).ravel()
    return np.bincount(pairs, minlength=size * size).reshape(size, size).astype(np.float32)


def _information(seen: np.ndarray, shape: Shape) -> np.ndarray:
    """Return the pointwise mutual information of the codes on the two sides of imaginary cuts."""
    by_chance = np.outer(seen.sum(axis=1), seen.sum(axis=0) / max(seen.sum(), 1))
    ratio = (seen + PSEUDOCOUNT) / (by_chance + PSEUDOCOUNT)
    information = np.log(OUTLIER_SHARE + (1 - OUTLIER_SHARE) * ratio)
    return (UNIT * shape.weight * information).round().astype(np.int16)
