"""How far each join can be trusted, and where a strip seems to be missing.

A *confidence* is in units of a typical join's score. A join's *expected* score is that of the cuts
imagined inside its two pieces.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triptych.shreds.images import tuned
from triptych.shreds.images.rows import (
    CANDIDATES,
    FORCED,
    NEVER,
    Rows,
    is_rectangular,
    mirror,
    neighbours,
    typical_join,
)
from triptych.shreds.strips import Array

#: A join is doubtful below this confidence.
DOUBTFUL = 0.2
#: The highest confidence, which a join that a person demands always has.
CERTAIN = 10

#: Joins that earn less than this share of their expected score are no better than chance.
CHANCE = 0.3


@dataclass(frozen=True, kw_only=True, eq=False)
class Doubt:
    """For each join in turn, its `confidence` and whether it `is_gap`; and if all are guesses."""

    confidence: Array
    is_gap: NDArray[np.bool_]
    undecidable: bool


def judge_rows(
    grid: Rows,
    *,
    across: Array,
    down: Array,
    by_print: Array,
    by_contour: Array,
    expected: Array,
    two_faced: bool,
) -> Doubt:
    """Judge the left-right joins of a page, row by row.

    `across` and `down` score the joins within rows and between them. `across` is the sum of
    `by_print`, `by_contour` and a person's corrections. `expected` is by side and piece.
    """
    lefts, rights = neighbours(grid)
    contours_match = by_contour[lefts, rights] > tuned.SURE_MATCH
    most_match = bool(contours_match.mean() >= 0.5)
    unit = typical_join(by_print)
    if len(grid) == 1:  # On a page with little print, even a typical join is no safe one.
        unit = max(unit, tuned.LEAST_UNIT)
    confidence = confidences(across, grid, mirrored=two_faced, unit=unit)
    is_gap = np.zeros(len(confidence), dtype=bool)
    if len(grid) == 1:
        # Where most contours match, a join whose contours do not has more to prove by its print.
        strictness = 2 if most_match else 1
        poor_fit = strictness * tuned.POOR_FIT
        fit, is_gap = _fit_of_strips(by_print, expected, lefts, rights, strictness)
        is_poor = (fit < poor_fit) & ~contours_match
        ceiling = np.where(is_poor, fit - poor_fit + DOUBTFUL, np.inf)
        confidence = np.minimum(confidence, ceiling)
        is_gap &= is_poor
        # Where the score fails on many joins, as on a ruled table, it may mislead on the others.
        confidence /= 1 + tuned.DISTRUST * np.mean(confidence < DOUBTFUL)
    elif is_rectangular(grid):
        confidence = _corroborated(confidence, down, grid)

    undecidable = _is_chance(by_print, expected) and not most_match
    if undecidable:
        confidence = confidence.clip(max=0)
        is_gap[:] = False

    is_forced = across[lefts, rights] > FORCED / 2
    confidence[is_forced] = CERTAIN
    is_gap[is_forced] = False
    return Doubt(confidence=confidence, is_gap=is_gap, undecidable=undecidable)


def judge_column(grid: Rows, down: Array) -> Doubt:
    """Judge the joins of a page that has one piece in each row, from the top."""
    column = [piece for (piece,) in grid]
    confidence = confidences(down, [column], mirrored=False, unit=typical_join(down))
    is_forced = down[column[:-1], column[1:]] > FORCED / 2
    confidence[is_forced] = CERTAIN
    is_gap = np.zeros(len(confidence), dtype=bool)
    return Doubt(confidence=confidence, is_gap=is_gap, undecidable=False)


def confidences(scores: Array, rows: Rows, *, mirrored: bool, unit: float) -> Array:
    """Return the least that it costs each join to trade partners with a few others, in `unit`s.

    A join that is itself weaker than usual loses a little, and a stronger one gains.
    """
    n_joins = sum(len(row) - 1 for row in rows)
    if mirrored:  # A join may trade with one on the other face.
        rows = rows + [mirror(row, len(scores) // 2) for row in rows]
    # Each row's two joins with the margin, node −1, can be traded too.
    lefts, rights = neighbours([[-1, *row, -1] for row in rows])
    made = scores[lefts, rights]

    # loss[i, j] is what join i loses by taking the right-hand piece of join j.
    loss = made[:, None] - scores[np.ix_(lefts, rights)]
    np.fill_diagonal(loss, np.inf)
    cheapest = _trades_in_one_row(loss) if len(rows) == 1 else _trades_among_rows(loss)

    strength = np.minimum(made / unit, 2) - 1
    confidence = cheapest / unit + 0.2 * strength
    is_inner = (lefts >= 0) & (rights >= 0)
    return confidence[is_inner][:n_joins].clip(-CERTAIN, CERTAIN)


def _trades_among_rows(loss: Array) -> Array:
    """Return the cost of each join's cheapest trade with one other join, or with two."""
    cheapest = (loss + loss.T).min(axis=1)
    joins = np.arange(len(loss))
    for second in np.argsort(loss, axis=1, kind="stable")[:, :CANDIDATES].T:
        among_three = loss[joins, second] + (loss[second] + loss.T).min(axis=1)
        cheapest = np.minimum(cheapest, among_three)
    return cheapest


def _trades_in_one_row(loss: Array) -> Array:
    """Return the cost of each join's cheapest trade that leaves one row, and closes no ring.

    It either swaps two neighbouring runs, or makes a ring and splices that in somewhere else.
    """
    n = len(loss)
    in_pairs = loss + loss.T
    cheapest = np.full(n, np.inf)
    for join in range(n):
        after = (join + np.arange(1, n)) % n  # the other joins, once round by way of the margin
        for place in np.argsort(loss[join, after], kind="stable")[:CANDIDATES]:
            second = after[place]
            beyond = after[place + 1 :]
            closing = (loss[second, beyond] + loss[beyond, join]).min(initial=np.inf)
            cheapest[join] = min(cheapest[join], loss[join, second] + closing)
        place = in_pairs[join, after].argmin()
        splicing = in_pairs[np.ix_(after[:place], after[place + 1 :])].min(initial=np.inf)
        cheapest[join] = min(cheapest[join], in_pairs[join, after[place]] + splicing)
    return cheapest


def _corroborated(confidence: Array, down: Array, grid: Rows) -> Array:
    """Add to each join's confidence the support of the rows above and below.

    The same join in the next row adds twice the weakest of itself and the two joins that hold its
    pieces to ours.
    """
    columns = np.transpose(grid).tolist()
    horizontal = confidence.reshape(len(grid), -1)  # (rows, columns − 1)
    vertical = confidences(down, columns, mirrored=False, unit=typical_join(down))
    vertical = vertical.reshape(len(columns), -1).T
    held = np.minimum(vertical[:, :-1], vertical[:, 1:])  # (rows − 1, columns − 1)
    support = np.zeros_like(horizontal)
    support[1:] += np.minimum(held, horizontal[:-1]).clip(0)
    support[:-1] += np.minimum(held, horizontal[1:]).clip(0)
    return (horizontal + 2 * support).clip(max=CERTAIN).ravel()


def _fit_of_strips(
    scores: Array, expected: Array, lefts: np.ndarray, rights: np.ndarray, strictness: float
) -> tuple[Array, NDArray[np.bool_]]:
    """Return how well each join of strips fits, and whether it spans a gap.

    The strips beside a missing one have no other partner, so no trade would show their join to be
    false. So we judge its fit: 0 is like the edges' next best partners, 1 like this page's joins.
    """
    made = scores[lefts, rights]
    ideal = (expected[0, lefts] + expected[1, rights]).clip(1) / 2
    usual = ideal * max(np.quantile(made / ideal, 0.6), CHANCE)  # what this page's joins reach
    rivals = _rivals(scores, lefts, rights)
    fit = (made - rivals) / np.maximum(usual - rivals, 0.15 * ideal)

    against_paper = np.maximum(scores[lefts, -1], scores[-1, rights])
    both_inked = against_paper < 0.25 * usual
    falls_short = made < strictness * tuned.GAP_SHARE * usual
    is_gap = both_inked & (fit < strictness * tuned.GAP_FIT) & falls_short
    return fit, is_gap


def _rivals(scores: Array, lefts: np.ndarray, rights: np.ndarray) -> Array:
    """Return, for each join, the mean score of its two edges' three next best partners."""
    others = scores[:-1, :-1].copy()
    others[lefts, rights] = NEVER
    best = np.sort([others[lefts], others[:, rights].T])[..., -3:]  # (edge, join, rank)
    is_possible = best > NEVER / 2
    return (best * is_possible).sum(axis=(0, 2)) / is_possible.sum(axis=(0, 2)).clip(1)


def _is_chance(scores: Array, expected: Array) -> bool:
    """Say whether even the best joins fall far short of their expected scores."""
    best = scores[:-1, :-1].max(axis=1)
    shares = (best / expected[0].clip(1)).clip(-1, 1.5)
    return bool(shares.mean() < CHANCE)
