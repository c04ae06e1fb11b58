"""From pieces to the page: score, count the rows, turn pieces upright, form rows, stack them."""

import hashlib
from collections.abc import Sequence
from itertools import compress, pairwise

import numpy as np

from triptych import InputError
from triptych.shreds.images.corrections import Corrections, Pair
from triptych.shreds.images.doubt import ceilings, confidences, corroborated, is_chance
from triptych.shreds.images.joins import Joins, among
from triptych.shreds.images.lines import way_up
from triptych.shreds.images.page import Join, Page
from triptych.shreds.images.pieces import Pieces
from triptych.shreds.images.prepare import is_blank, stack_ink, white_ends, white_sides
from triptych.shreds.images.rows import (
    FORCED,
    Rows,
    anneal_rows,
    arrange,
    count_rows,
    mirror,
    typical_join,
    with_toll,
    with_white_margins,
)
from triptych.shreds.images.sheets import LONG
from triptych.shreds.images.stacking import stack
from triptych.shreds.strips import Array

#: Pieces are tried upside down if this share of the clear matches needs it; strips always are.
TURNED_SHARE = 0.12
#: The most times that rows are refined against their neighbours, and stacked again.
ROUNDS = 3


def reassemble(
    pieces: Pieces,
    *,
    rows: int | None = None,
    join: Sequence[Pair] = (),
    split: Sequence[Pair] = (),
    above: Sequence[Pair] = (),
    flip: Sequence[str] = (),
    turn: Sequence[str] = (),
    seed: int = 0,
) -> Page:
    """Put a page together from its pieces, learning only from the pieces themselves.

    Parameters
    ----------
    pieces
        The pictures, as `read_pieces` returns them.
    rows
        How many rows the page was cut into; 1 for strips. By default it is worked out.
    join, split
        Pairs of names. `join` puts the first just left of the second, and `split` forbids that.
    above
        Pairs of names: the first piece's row lies just above the second's.
    flip
        Names of pieces whose whole row is to be turned over to its other face. If the page has
        one face, the row is turned upside down.
    turn
        Names of pieces to turn upside down, compared with how the uncorrected page shows them.
    seed
        Seeds the clustering of patches and the annealing.
    """
    corrections = Corrections(join, split, above, flip, turn)
    corrections.check(pieces)
    n, two_faced, rng = len(pieces), bool(pieces.backs), np.random.default_rng(seed)
    if rows is not None and rows < 1:
        raise InputError(f"A page has at least one row, not {rows}.")
    height, width = np.median([grey.shape for grey in pieces.pictures.values()], axis=0)
    is_column = not two_faced and n > 1 and (rows == n or (not rows and width >= LONG * height))
    if n < 2 * (rows or 1) and not is_column:
        raise InputError(f"{n} pieces cannot make {rows or 1} rows of at least two.")
    names = in_canonical_order(pieces)
    ink = (stacked := stack_ink(pieces, names)).ink
    blank = np.logical_and.reduce(is_blank(ink).reshape(-1, n))
    if n - blank.sum() < 2:
        raise InputError("Fewer than two of the pieces bear any ink, so nothing can be matched.")

    joins = Joins.learn(stacked, rng, two_faced=two_faced)
    mirrored = two_faced or (joins.turned_share > TURNED_SHARE and not is_column)
    scores = joins.across if mirrored else among(joins.across, np.arange(n))
    shape = {"mirrored": mirrored, "aspect": ink.shape[2] / ink.shape[1], "rows": rows}
    rows, columns = (n, 1) if is_column else count_rows(scores, **shape)
    # In a grid a blank piece still holds a place. Among strips it could go anywhere.
    blank[[i % n for i, name in enumerate(names) if rows > 1 or name in corrections.names]] = False
    kept = np.flatnonzero(~blank)
    columns = len(kept) if rows == 1 else columns

    nodes, upright, turned = np.concatenate([kept, kept + n]), None, set()
    if not two_faced:
        nodes = _orient(joins, nodes, rows, columns, rng) if mirrored or rows == 1 else kept
        upright = way_up(joins.ink[nodes]) if ink.ndim == 3 else None
        nodes = (nodes + n * (upright is False)) % (2 * n)
        asked = _asked_to_turn(joins, nodes, names, corrections, rows, columns, rng)
        nodes = (nodes + n * asked) % (2 * n)
        turned = {names[node - n] for node in nodes if node >= n}
    labels = [names[node % len(names)] for node in nodes]
    if turned:  # learn again, now that the pieces agree
        joins = Joins.learn(stacked._replace(ink=joins.ink[nodes]), rng)
        nodes = np.arange(len(nodes))

    number = {name: k for k, name in enumerate(labels)}
    scores = among(joins.across, nodes)
    if rows == 1 and not two_faced and ink.ndim == 3:
        scores = with_white_margins(scores, white_sides(joins.ink[nodes]))
    evidence, hopes = scores.copy(), joins.hopes[:, nodes]
    for pairs, change in ((join, FORCED), (split, -FORCED)):
        for a, b in corrections.on_both_faces(pairs, pieces):
            scores[number[a], number[b]] += change
    grid, undecided = arrange(scores, rows, columns, mirrored=two_faced, rng=rng), list[int]()
    wishes = [(number[a], number[b]) for a, b in above]
    if rows > 1:
        down, white = joins.down(nodes, rng), white_ends(joins.ink[nodes])
        grid, undecided = _stack_and_refine(grid, scores, down, white, wishes, two_faced, rng)
    if two_faced:
        over = {number[face] for name in flip for face in (name, pieces.backs[name])}
        flipped = [bool(over & {*row}) for row in grid]
        grid = [mirror(row, len(kept)) if f else row for row, f in zip(grid, flipped, strict=True)]
        undecided = [row for row in undecided if flipped[row] == flipped[row - 1]]

    lines = np.transpose(grid).tolist() if is_column else grid
    lefts, rights = np.transpose([pair for line in lines for pair in pairwise(line)])
    if is_column:
        scores = down + FORCED * sum(np.outer(*np.eye(n + 1)[list(pair)]) for pair in wishes)
    sure = np.array(confidences(scores, lines, mirrored=two_faced))
    if rows > 1 and len(set(map(len, grid))) == 1 and not is_column:
        sure = np.array(corroborated(sure.tolist(), down, grid))
    is_told, is_gap, rise = scores[lefts, rights] > FORCED / 2, np.zeros(len(sure), bool), 0 * lefts
    if rows == 1:
        most, is_gap = ceilings(evidence, hopes, lefts, rights)
        sure = np.minimum(sure, most)
        # Two edges without ink say nothing of how they lie against each other.
        has_ink = np.minimum(evidence[lefts, -1], evidence[-1, rights]) < evidence[lefts, rights]
        rise = joins.raised[nodes[lefts], nodes[rights]] * has_ink * stacked.scale
    if undecidable := not is_column and is_chance(evidence, hopes):
        sure, is_gap = sure.clip(max=0), is_gap & False
    sure[is_told] = 10
    found = [
        Join(labels[a], labels[b], c) for a, b, c in zip(lefts, rights, sure.tolist(), strict=True)
    ]
    page = Page(
        pieces=pieces,
        layout=[[labels[node] for node in row] for row in grid],
        joins=found,
        turned=sorted(turned),
        blank=sorted(names[i] for i in np.flatnonzero(blank)),
        undecided=undecided,
        way_up_known=upright is not None,
        gaps=list(compress(found, is_gap & ~is_told)),
        raised={labels[b]: round(up) for b, up in zip(rights, rise.cumsum(), strict=True) if up},
        undecidable=undecidable,
    )
    if broken := corrections.disobeyed(page.layout, page.back):
        raise InputError(
            f"No page of {rows} × {columns} pieces was found that obeys all of the corrections;"
            f" it fails on {', '.join(broken)}. Look at these again, or give `rows`."
        )
    return page


def in_canonical_order(pieces: Pieces) -> list[str]:
    """Return the names in an order that depends on the pictures alone, all fronts first."""
    key = {
        name: (hashlib.sha256(grey.tobytes()).digest(), name)
        for name, grey in pieces.pictures.items()
    }
    names = sorted(key, key=key.__getitem__)
    fronts = [name for name in names if key[name] <= key[pieces.backs.get(name, name)]]
    return fronts + [pieces.backs[name] for name in fronts if pieces.backs]


def _orient(
    joins: Joins, nodes: np.ndarray, rows: int, columns: int, rng: np.random.Generator
) -> np.ndarray:
    """Choose one of each pair of twins in `nodes`, leaving most of each row as it was given."""
    scores, n = among(joins.across, nodes), len(nodes) // 2
    if rows == 1:  # or half a page would turn, for the sake of a whiter end
        scores = with_white_margins(scores, np.zeros((2 * n, 2)))
    # A join between opposite orientations must earn its place, or near-blank strips would turn.
    scores = with_toll(scores, 0.2 * typical_join(scores) * (joins.turned_share <= TURNED_SHARE))
    grid = arrange(scores, rows, columns, mirrored=True, rng=rng)
    grid = [mirror(row, n) if np.mean(np.array(row) >= n) > 0.5 else row for row in grid]
    return nodes[sorted(np.concatenate(grid), key=lambda node: node % n)]


def _asked_to_turn(
    joins: Joins,
    nodes: np.ndarray,
    names: list[str],
    corrections: Corrections,
    rows: int,
    columns: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Mark the nodes of a one-faced page that `turn` and `flip` put upside down."""
    labels = np.array(names)[nodes % len(names)]
    asked = np.isin(labels, corrections.turn)
    if corrections.flip:
        for row in arrange(among(joins.across, nodes), rows, columns, mirrored=False, rng=rng):
            asked[row] ^= np.isin(labels[row], corrections.flip).any()
    return asked


def _stack_and_refine(
    grid: Rows,
    across: Array,
    down: Array,
    white: Array,
    above: list[tuple[int, int]],
    two_faced: bool,
    rng: np.random.Generator,
) -> tuple[Rows, list[int]]:
    """Stack the rows, and let the joins between them mend the joins within them."""
    grid, undecided = stack(grid, down, white, above, two_faced=two_faced, rng=rng)
    if len(set(map(len, grid))) > 1 or len(grid[0]) == 1:  # no columns that line up
        return grid, undecided
    for _ in range(ROUNDS):
        refined = anneal_rows(
            across, down[:-1, :-1], grid, len(grid[0]), mirrored=two_faced, rng=rng
        )
        if refined == grid or any(a in row and b in row for a, b in above for row in refined):
            break
        grid, undecided = stack(refined, down, white, above, two_faced=two_faced, rng=rng)
    return grid, undecided
