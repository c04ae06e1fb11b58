"""Turn small patches of ink into codes, and learn which codes face each other across a cut."""

from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from triptych.shreds import kernels
from triptych.shreds.images import tuned
from triptych.shreds.images.prepare import Ink

#: The most pixels that may have been lost between two edges.
MOST_LOST = 6
#: The most pixels that the pairs are counted on, and how many patches a tree is grown from.
TRAINING_PIXELS = 3_000_000
TREE_PATCHES = 20_000
#: A table's entries are whole numbers, this many to a nat.
UNIT = 10_000
#: The pairs that are added to every count, so that a rare pair earns little either way.
PSEUDOCOUNT = 1.0
#: The chance that a row of pixels matches anything, so that no single row can veto a join.
OUTLIER_SHARE = 0.01

Tree = tuple[np.ndarray, np.ndarray, np.ndarray]  # as `kernels.grow_tree` returns it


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
    tree: Tree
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
        leftward = _cells(ink[..., ::-1], shape)
        rightward = _cells(ink if lost_in_scan is None else _off_line(ink), shape)
        sample = np.concatenate([_sample(leftward, shape, rng), _sample(rightward, shape, rng)])
        tree = kernels.grow_tree(rng.permutation(sample), shape.n_codes)

        # The codes before and after every imaginary cut, by piece, y and x.
        before = _encode(leftward, shape, tree)[..., ::-1].copy()
        after = _encode(rightward, shape, tree)
        losses = _losses(lost_in_scan)
        rises = range(-misalignment, misalignment + 1)
        size = shape.n_codes + 1  # with the code for blank paper
        # A scan's edges are ragged, so one table serves all its losses.
        n_tables = len(losses) if lost_in_scan is None else 1
        counts = np.zeros((n_tables, size, size), np.float32)  # (pixels lost, left, right code)
        for lost, rise in product(losses, rises):
            kernels.count_pairs(before, after, shape.depth + lost, rise, counts[lost % n_tables])
        counts /= len(losses) * len(rises) // n_tables

        tables = np.array([_information(seen, shape) for seen in counts])
        if lost_in_scan is not None:
            tables = (tables * _novelty(counts[0])).round().astype(np.int16)
        earned = tables * counts
        means = [earned.sum(axis=k) / (counts.sum(axis=k) + PSEUDOCOUNT) for k in (2, 1)]
        return cls(shape=shape, tree=tree, tables=tables, expected=np.stack(means, axis=1) / UNIT)

    def edge(self, ink: Ink) -> np.ndarray:
        """Return the codes down each piece's left edge."""
        cells = _cells(ink[..., : self.shape.depth], self.shape)
        return _encode(cells, self.shape, self.tree)[..., 0]


def _losses(lost_in_scan: int | None) -> range:
    """Return the numbers of pixels that a cut may have lost: any, or about those of a scan."""
    if lost_in_scan is None:
        return range(MOST_LOST + 1)
    return range(max(lost_in_scan - 1, 0), lost_in_scan + 2)


def _off_line(ink: Ink) -> Ink:
    """Return ink that lies up to half a row high or low, by turns.

    The two sides of a real cut never fall alike on the scanner's pixels. A score that expected them
    to would match ruled lines by their fringes.
    """
    eighths = np.rint(4 * np.sin(np.arange(ink.shape[1]) / 9)).astype(np.int16)[:, None]
    neighbour = (np.arange(ink.shape[1]) + np.sign(eighths[:, 0])).clip(0, ink.shape[1] - 1)
    blend = (8 - abs(eighths)) * ink + abs(eighths) * ink[:, neighbour]
    return (blend // 8).astype(np.uint8)


def _cells(ink: Ink, shape: Shape) -> Ink:
    """Return the cell that starts at each pixel, with half a patch more at the top and the foot."""
    if shape.detail:
        above_ground = ink - ndimage.grey_opening(ink, (1, 15, 1))  # a top-hat transform
        ink = ((above_ground.clip(6, 57) - 6) * 5).astype(np.uint8)
    tall, wide = shape.cell
    if tall * wide > 1:
        origin = (0, 0, -(wide // 2))
        ink = ndimage.uniform_filter(ink, (1, tall, wide), mode="nearest", origin=origin)
    above = shape.height // 2 * tall
    return np.ascontiguousarray(np.pad(ink, ((0, 0), (above, above), (0, 0)), mode="edge"))


def _patches(cells: Ink, shape: Shape) -> np.ndarray:
    """Return a view of the patch that starts at each pixel and runs to the right."""
    tall, wide = shape.cell
    windows = sliding_window_view(cells, ((shape.height - 1) * tall + 1, shape.depth), axis=(1, 2))
    return windows[..., ::tall, ::wide]


def _encode(cells: Ink, shape: Shape, tree: Tree) -> np.ndarray:
    """Return the code of the patch that starts at each pixel."""
    tall, wide = shape.cell
    ys = tall * np.arange(shape.height)
    xs = wide * np.arange(shape.width)
    places = np.add.outer(ys * cells.shape[2], xs).ravel().astype(np.uint32)
    _, n_rows, n_columns, _, _ = _patches(cells, shape).shape
    down = reduce(np.maximum, (cells[:, y : y + n_rows] for y in ys))
    darkest = reduce(np.maximum, (down[..., x : x + n_columns] for x in xs))
    return kernels.encode(cells, places, darkest > 0, *tree)


def _sample(cells: Ink, shape: Shape, rng: np.random.Generator) -> np.ndarray:
    """Return some of the patches that hold ink, flattened."""
    patches = _patches(cells, shape)
    pieces, ys, xs = (rng.integers(n, size=2 * TREE_PATCHES) for n in patches.shape[:3])
    flat = patches[pieces, ys, xs].reshape(len(pieces), -1)
    return flat[flat.any(axis=1)][: TREE_PATCHES // 2].astype(np.int32)


def _novelty(seen: np.ndarray) -> np.ndarray:
    """Return a weight for each pair of codes, which is below 1 if either inked code is common.

    A rule, a column of figures or a dark picture says one thing many times over.
    """
    weights = []
    for by_code in seen.sum(axis=1, dtype=float), seen.sum(axis=0, dtype=float):
        common = tuned.COMMON_CODE * by_code[1:].mean()
        weights.append(np.append(1, np.sqrt(common / by_code[1:].clip(common + 1e-9))))
    return np.minimum.outer(*weights)


def _information(seen: np.ndarray, shape: Shape) -> np.ndarray:
    """Return the pointwise mutual information of the codes on the two sides of imaginary cuts."""
    by_chance = np.outer(seen.sum(axis=1), seen.sum(axis=0) / max(seen.sum(), 1))
    ratio = (seen + PSEUDOCOUNT) / (by_chance + PSEUDOCOUNT)
    information = np.log(OUTLIER_SHARE + (1 - OUTLIER_SHARE) * ratio)
    return (UNIT * shape.weight * information).round().astype(np.int16)
