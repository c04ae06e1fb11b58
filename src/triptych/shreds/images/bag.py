"""Sort a bag of strips into its pages, and reassemble each."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet
from scipy.optimize import linear_sum_assignment

from triptych import InputError
from triptych.shreds.images.assembly import TURNED_SHARE, in_canonical_order, reassemble
from triptych.shreds.images.corrections import Corrections, Pair
from triptych.shreds.images.joins import Joins, among
from triptych.shreds.images.page import Page
from triptych.shreds.images.pieces import Pieces
from triptych.shreds.images.prepare import Ink, is_blank, stack_ink, white_ends, white_sides
from triptych.shreds.images.rows import NEVER, twins, typical_join, with_toll
from triptych.shreds.strips import Array

#: Widths, as shares of the strips' length. Strips that come to no more than ONE_PAGE are one page.
#: Runs of strips are put together on a likeness alone only up to PORTRAIT, and a SCRAP always is.
ONE_PAGE, PORTRAIT, SCRAP = 1.05, 0.9, 0.2
#: Pieces this many times as long as wide may be strips, and at the second figure surely are.
MAYBE_STRIPS, SURELY_STRIPS = 6, 24
LANDSCAPE = 1.6  # the widest lone page that is put together on a likeness alone
ALIKE, VERY_ALIKE = 0.3, 0.6  # correlations between the lines of two strips
WHITE = 0.08  # of a strip's width
FIRM = 0.6  # A join with this share of the score to be expected may make a page of any width.


def reassemble_pages(
    pieces: Pieces,
    *,
    pages: int | None = None,
    rows: int | None = None,
    join: Sequence[Pair] = (),
    split: Sequence[Pair] = (),
    above: Sequence[Pair] = (),
    flip: Sequence[str] = (),
    turn: Sequence[str] = (),
    seed: int = 0,
    progress: Callable[[str], object] = str,
) -> list[Page]:
    """Return each page that the pieces come from, the one with most pieces first.

    Strips printed on one face may be from many pages. Any other pieces are assumed to be from one.
    `pages` is the number of pages, and by default is estimated. `progress` is called with a message
    at each stage. The other arguments are those of `reassemble`. Blank strips are listed with the
    first page.
    """
    corrections = Corrections(join, split, above, flip, turn)
    corrections.check(pieces)
    if pages is not None and not 1 <= pages <= len(pieces) / 2:
        raise InputError(f"{len(pieces)} pieces cannot make {pages} pages of at least two.")
    is_grid = bool(pieces.backs or above or (rows or 1) > 1)
    if is_grid and (pages or 1) > 1:
        raise InputError("Only strips with one face can be sorted into pages. Leave out `pages`.")
    groups: list[list[str]] = []
    if not is_grid and pages != 1:
        groups = _sort(pieces, pages, rows == 1 or bool(pages), corrections, seed, progress)
    if len(groups) < 2:
        progress("Ordering the pieces")
        return [reassemble(pieces, rows=rows, seed=seed, **vars(corrections))]

    found = []
    for number, names in enumerate(groups, 1):
        progress(f"Ordering page {number} of {len(groups)}")
        own = vars(corrections.among(names))
        found.append(reassemble(pieces.only(names), rows=1, seed=seed, **own))
    placed = {name for page in found for name in page.layout[0]}
    blank = sorted(pieces.pictures.keys() - placed)
    return [replace(page, blank=[] if k else blank) for k, page in enumerate(found)]


def _sort(
    pieces: Pieces,
    pages: int | None,
    known_strips: bool,
    corrections: Corrections,
    seed: int,
    progress: Callable[[str], object],
) -> list[list[str]]:
    """Return the names of each page's strips, or nothing if they seem to be of one page."""
    names = in_canonical_order(pieces)
    length, width = np.median([pieces.pictures[name].shape for name in names], axis=0)
    slender = np.inf if known_strips else length / width
    if slender < MAYBE_STRIPS or (not pages and len(names) * width <= ONE_PAGE * length):
        return []
    stack = stack_ink(pieces, names)
    # A cut across a page goes through its print, where a strip ends in the page's margin.
    if slender < SURELY_STRIPS and np.mean(white_ends(stack.ink).min(axis=1) == 0) > 0.25:
        return []
    kept = np.flatnonzero(~is_blank(stack.ink) | np.isin(names, list(corrections.names)))
    if len(kept) < 4:
        return []
    progress(f"Scoring every pair of {len(names):,} strips")
    joins = Joins.learn(stack, np.random.default_rng(seed))
    nodes, number = np.r_[kept, kept + len(names)], {names[i]: k for k, i in enumerate(kept)}
    scores = among(joins.across, nodes)
    if joins.turned_share <= TURNED_SHARE:  # Else two pages' like ends would meet, head to foot.
        scores = with_toll(scores, typical_join(scores) / 2)
    # Edges that are white all the way down say nothing of each other.
    left_is_white, right_is_white = (white_sides(joins.ink[nodes]) > WHITE).T
    scores[:-1, :-1][right_is_white[:, None] | left_is_white] = NEVER
    forced = [(number[a], number[b]) for a, b in corrections.join]
    for a, b in ((number[a], number[b]) for a, b in corrections.split):
        scores[a :: len(kept), b :: len(kept)] = scores[b :: len(kept), a :: len(kept)] = NEVER

    progress("Sorting the strips into pages")
    likeness = _likeness(joins.ink[nodes], stack.play)
    runs = _runs(scores, joins.hopes[:, nodes], likeness, forced, length / width, pages)
    n = len(kept)
    groups = _gathered(runs, np.maximum(likeness[:n, :n], likeness[:n, n:]), length / width, pages)
    if slender < SURELY_STRIPS and min(map(len, groups)) * width > 1.2 * length:
        return []  # the rows of one page, cut between its lines
    return [[names[i] for i in kept[group]] for group in groups]


def _likeness(ink: Ink, play: int) -> Array:
    """Return how well each two strips' lines of print correlate, at their best offset."""
    lines = np.sqrt([strip.reshape(len(strip), -1).mean(axis=1) for strip in ink]).astype("f4")
    height = lines.shape[1]
    lines -= ndimage.uniform_filter1d(lines, height // 40 | 1, axis=1)
    lines /= np.sqrt((lines**2).sum(axis=1, keepdims=True) + 1)
    reach = height // 130 + play
    padded, best = np.pad(lines, ((0, 0), (reach, reach))), np.zeros((len(ink),) * 2, "f4")
    for top in range(0, 2 * reach + 1, 1 + height // 1000):
        np.maximum(best, lines @ padded[:, top : top + height].T, out=best)
    return np.maximum(best, best.T).round(3).astype(float)


def _runs(
    scores: Array,
    hopes: Array,
    likeness: Array,
    forced: list[tuple[int, int]],
    square: float,
    pages: int | None,
) -> list[list[int]]:
    """Return the strips that their edges link. `square` strips are as wide as they are long."""
    n, twin, unit = len(likeness) // 2, twins(len(likeness)), typical_join(scores)
    runs, is_free = DisjointSet(range(n)), np.ones(2 * n, bool)  # by a node's right edge

    def link(allowed: NDArray[np.bool_], merit: Array, widest: Array | float) -> None:
        """Make the allowed joins between free edges, the best first, up to a width."""
        limit = np.broadcast_to(widest, allowed.shape)
        for a, b in sorted(np.argwhere(allowed).tolist(), key=lambda pair: -merit[*pair]):
            fits = runs.subset_size(a % n) + runs.subset_size(b % n) <= limit[a, b] * square
            if fits and is_free[[a, twin[b]]].all() and runs.n_subsets > (pages or 1):
                is_free[[a, twin[b]]] = not runs.merge(a % n, b % n)

    for a, b in forced:
        runs.merge(a, b)
    # An edge may instead stay free, for what it scores against blank paper.
    joins, alone = scores[:-1, :-1], np.broadcast_arrays(scores[:-1, -1:] / 2, scores[-1:, :-1] / 2)
    gain = (joins + unit * likeness / 2 - np.clip(alone, 0, None).sum(axis=0)).clip(0)
    chosen = np.zeros(gain.shape, bool)
    chosen[linear_sum_assignment(gain, maximize=True)] = True
    share = 2 * joins / np.add.outer(*hopes).clip(1)
    agreed = chosen & chosen[np.ix_(twin, twin)].T & (gain > 0)  # seen both ways up
    link(agreed, share, np.where(share > FIRM, np.inf, ONE_PAGE))
    # A lone strip with a trace of ink gains little from its join, but still prefers it to paper.
    is_lone = np.tile([runs.subset_size(k) == 1 for k in range(n)], 2)
    lead = joins - np.max(alone, axis=0)
    link((is_lone[:, None] | is_lone) & (lead > 0), lead, ONE_PAGE)
    return [sorted(run) for run in runs.subsets()]


def _gathered(
    runs: list[list[int]], likeness: Array, square: float, pages: int | None
) -> list[list[int]]:
    """Put runs together, the most alike first, and return the pages from the largest down."""

    def link(a: list[int], b: list[int]) -> float:
        return float(np.sort(likeness[np.ix_(a, b)], axis=None)[-3:].mean())

    links = np.array([[link(a, b) if a is not b else -np.inf for b in runs] for a in runs])
    while len(runs) > 1:
        sizes = np.array([len(run) for run in runs])
        least, fits = np.minimum.outer(sizes, sizes), sizes[:, None] + sizes <= PORTRAIT * square
        must = least < 2 if pages else least <= max(1, SCRAP * square)
        # A gutter or a missing strip must not part a lone page whose lines carry on across it.
        carries_on = (links > VERY_ALIKE) & (sizes.sum() <= LANDSCAPE * square)
        allowed = must | (len(runs) > pages if pages else (fits & (links > ALIKE)) | carries_on)
        np.fill_diagonal(allowed, False)
        if not allowed.any():
            break
        a, b = sorted(divmod(int(np.where(allowed, links + fits, -np.inf).argmax()), len(runs)))
        runs[a] = runs[a] + runs.pop(b)
        links = np.delete(np.delete(links, b, 0), b, 1)
        links[a] = links[:, a] = [link(runs[a], run) for run in runs]
    return sorted(runs, key=len, reverse=True)
