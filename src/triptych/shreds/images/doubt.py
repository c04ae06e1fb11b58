"""How far each join can be trusted."""

import numpy as np
from numpy.typing import NDArray

from triptych.shreds.images.page import DOUBTFUL
from triptych.shreds.images.rows import CHOICES, NEVER, Rows, mirror, typical_join
from triptych.shreds.strips import Array

# These were chosen on typeset pages and on real scans, each with one strip taken out in turn.
POOR_FIT, GAP_FIT, GAP_SHARE = 0.45, 0.3, 0.6
CHANCE = 0.3


def confidences(scores: Array, rows: Rows, *, mirrored: bool) -> list[float]:
    """Return the least that it costs each join to trade partners with one or two others.

    The unit is a typical join, and 10 stands for anything more. A join that is itself weaker than
    usual loses a little, and a stronger one gains.
    """
    both = rows + [mirror(row, len(scores) // 2) for row in rows if mirrored]
    lefts = np.concatenate([[-1, *row] for row in both])
    rights = np.concatenate([[*row, -1] for row in both])
    take = scores[lefts, rights][:, None] - scores[np.ix_(lefts, rights)]
    np.fill_diagonal(take, np.inf)
    cost = (take + take.T).min(axis=1)
    for k in np.argsort(take, axis=1, kind="stable")[:, :CHOICES].T:  # trades among three
        cost = np.minimum(cost, take[np.arange(len(k)), k] + (take[k] + take.T).min(axis=1))
    unit = typical_join(scores)
    sure = cost / unit + 0.2 * (np.minimum(scores[lefts, rights] / unit, 2) - 1)
    inner = sure[(lefts >= 0) & (rights >= 0)][: sum(map(len, rows)) - len(rows)]
    return inner.clip(-10, 10).tolist()


def corroborated(sure: list[float], down: Array, grid: Rows) -> list[float]:
    """Add to each join's confidence what the rows above and below lend it.

    The same join in the next row lends twice the weakest of itself and the two joins that
    hold its pieces to ours.
    """
    across = np.reshape(sure, (len(grid), -1))
    columns = np.transpose(grid).tolist()
    vertical = np.reshape(confidences(down, columns, mirrored=False), (len(columns), -1)).T
    held = np.minimum(vertical[:, :-1], vertical[:, 1:])
    lent = np.zeros_like(across)
    lent[1:] += np.minimum(held, across[:-1]).clip(0)
    lent[:-1] += np.minimum(held, across[1:]).clip(0)
    return (across + 2 * lent).clip(max=10).ravel().tolist()


def ceilings(
    scores: Array, hopes: Array, lefts: np.ndarray, rights: np.ndarray
) -> tuple[Array, NDArray[np.bool_]]:
    """Return the most confidence that each join of strips may have, and whether it spans a gap.

    The strips beside a missing one have no other partner, so no trade would show their join to be
    false. So we judge its fit: 0 is like the edges' next best partners, 1 like this page's joins.
    """
    made, hope = scores[lefts, rights], (hopes[0, lefts] + hopes[1, rights]).clip(1) / 2
    usual = hope * max(np.quantile(made / hope, 0.6), CHANCE)
    others = scores[:-1, :-1].copy()
    others[lefts, rights] = NEVER
    best = np.sort([others[lefts], others[:, rights].T])[..., -3:]
    counts = best > NEVER / 2
    rivals = (best * counts).sum(axis=(0, 2)) / counts.sum(axis=(0, 2)).clip(1)
    fit = (made - rivals) / np.maximum(usual - rivals, 0.15 * hope)
    both_inked = np.maximum(scores[lefts, -1], scores[-1, rights]) < 0.25 * usual
    is_gap = both_inked & (fit < GAP_FIT) & (made < GAP_SHARE * usual)
    return np.where(fit < POOR_FIT, fit - POOR_FIT + DOUBTFUL, np.inf), is_gap


def is_chance(scores: Array, hopes: Array) -> bool:
    """Say whether even the best joins fall far short of the cuts imagined inside the pieces."""
    return bool(np.mean((scores[:-1, :-1].max(axis=1) / hopes[0].clip(1)).clip(-1, 1.5)) < CHANCE)
