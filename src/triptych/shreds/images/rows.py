"""From a matrix of joins to rows of equal length.

A matrix's last row and column are the page's margin. It may be *mirrored*: then node i + n is the
twin of node i (its other face, or itself upside down), and a page uses one of each pair.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from triptych.shreds import kernels
from triptych.shreds.images import tuned
from triptych.shreds.strips import Array

Rows = list[list[int]]

#: What a person's demand adds to a join's score, and the score of an impossible join.
FORCED = 1e6
NEVER = -1e9

FEWEST_COLUMNS = 3
USUAL_PAGE = 0.8  # width over height

#: How many of its best neighbours annealing tries for each piece.
CANDIDATES = 8
#: Moves for each piece, at each stage.
MOVES = 1500
#: The penalty for each piece too many in a row is this over the temperature, in typical joins.
OVERLONG_PENALTY = 0.06
#: Each stage's temperature, in typical joins, and its weight for the joins between rows. At full
#: weight from the start, a row would lock on to its neighbours' mistakes.
SCHEDULE = [
    *zip(np.geomspace(0.15, 0.06, 20), np.geomspace(0.02, 0.6, 20), strict=True),
    (0.04, 1.0),
    (0.02, 1.0),
    (0.005, 1.0),
]


class GridSize(NamedTuple):
    """How many rows a page was cut into, and how many pieces a full row holds."""

    rows: int
    columns: int


def typical_join(scores: Array) -> float:
    """Return the median of each node's best score: the unit of temperature and of confidence."""
    best = scores[:-1, :-1].max(axis=1)
    unforced = best - FORCED * np.round(best / FORCED)
    return max(float(np.median(unforced)), 1.0)


def twins(nodes: int) -> np.ndarray:
    """Return the twin of each of a mirrored matrix's `nodes`."""
    return np.roll(np.arange(nodes), nodes // 2)


def mirror(row: list[int], n: int) -> list[int]:
    """Return a row as it is once turned over."""
    return [(node + n) % (2 * n) for node in reversed(row)]


def neighbours(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return the left-hand and the right-hand node of every join, row by row."""
    lefts, rights = np.transpose([pair for row in rows for pair in pairwise(row)])
    return lefts, rights


def is_rectangular(rows: Rows) -> bool:
    """Say whether all rows have one length."""
    return len(set(map(len, rows))) == 1


def with_corrections(
    scores: Array, *, forced: Iterable[tuple[int, int]], forbidden: Iterable[tuple[int, int]] = ()
) -> Array:
    """Return a matrix in which no evidence can outweigh a person's word."""
    scores = scores.copy()
    for join in forced:
        scores[join] += FORCED
    for join in forbidden:
        scores[join] -= FORCED
    return scores


def with_turning_penalty(scores: Array, penalty: float) -> Array:
    """Return a mirrored matrix in which a join between opposite orientations pays a penalty."""
    is_twin = np.arange(len(scores) - 1) >= len(scores) // 2
    is_opposite = np.pad(is_twin[:, None] != is_twin, (0, 1))
    return scores - penalty * is_opposite


def with_white_margins(scores: Array, white: Array) -> Array:
    """Return the matrix for one row of strips, given how much of each is blank at its two sides.

    The margin then scores as blank paper does, with a reward for an edge that is white all the way
    down, and more the deeper the white runs. So a cut through a few strokes does not pass for a
    margin, and a strip with a trace of ink turns that trace towards the print.
    No edge is ruled out, since a page may end in a shadow.
    """
    unit = typical_join(scores)
    reward = tuned.MARGIN_REWARD * unit * ((white > 0) + white)  # (strip, side)
    scores = scores.copy()
    scores[-1, :-1] = np.maximum(scores[-1, :-1], -unit) / 2 + reward[:, 0]
    scores[:-1, -1] = np.maximum(scores[:-1, -1], -unit) / 2 + reward[:, 1]
    return scores


def count_rows(
    scores: Array, *, mirrored: bool, aspect: float, rows: int | None = None
) -> GridSize:
    """Return the rows and columns: a row's length is the chain length that covers most pieces.

    A length counts for more if it divides the pieces evenly, and if pieces whose width is
    `aspect` times their height would then make a page of a likely shape. If `rows` is given,
    only the columns are sought.
    """
    n_views = 2 if mirrored else 1  # Each chain is found once more, turned over.
    n = (len(scores) - 1) // n_views
    if rows == 1 or (rows is None and _is_one_row(scores, n, n_views)):
        return GridSize(rows=1, columns=n)
    coverage = _coverage(scores, n, n_views)

    if rows is not None:
        # Full rows are longer than n / rows if many pieces are missing.
        shortest = ceil(n / rows)
        lengths = range(shortest, int(1.2 * shortest) + 1)
        columns = max(lengths, key=lambda k: coverage.get(k, 0) * (2 if k * rows == n else 1))
        return GridSize(rows=rows, columns=columns)

    def merit(columns: int) -> float:
        evenness = 1 if n % columns else 1.2
        misshapen = np.log(aspect * columns**2 / n / USUAL_PAGE)
        return coverage[columns] * evenness * np.exp(-(misshapen**2) / 2)

    columns = max(coverage, key=merit)
    return GridSize(rows=ceil(n / columns), columns=columns)


def _is_one_row(scores: Array, n: int, n_views: int) -> bool:
    """Say whether one firm chain holds every piece. The ends of a grid's rows would not fit."""
    paths, _ = _chains(scores, n_views)
    if len(paths[0]) != n:
        return False
    lefts = paths[0][:-1]
    rights = paths[0][1:]
    as_margins = scores[lefts, -1] + scores[-1, rights]
    is_firm = scores[lefts, rights] > np.maximum(as_margins, 0.3 * typical_join(scores))
    return bool(is_firm.all())


def _coverage(scores: Array, n: int, n_views: int) -> dict[int, float]:
    """Return, for each likely length of a row, the most nodes that chains of that length cover."""
    row_counts = np.unique(np.geomspace(1, max(1, n / FEWEST_COLUMNS), 20).round().astype(int))
    trials = [_chains(scores, rows * n_views) for rows in row_counts]

    # Damage breaks chains, so every even division has some claim. Strips often fall into rings,
    # so a single row has more.
    coverage = {k: 0.25 * n_views * n for k in range(FEWEST_COLUMNS, n) if n % k == 0}
    paths_as_one_row, _ = trials[0]
    coverage[n] = n_views * max(0.6 * n, *map(len, paths_as_one_row))

    for paths, rings in trials:
        n_chains = Counter(map(len, paths + rings))  # by length
        for length in n_chains:
            if not FEWEST_COLUMNS <= length <= 0.6 * n:
                continue
            # Chains that are a little short may be rows that have lost a piece.
            most_lost = min(2, length // 7)
            n_short = sum(n_chains[length - lost] for lost in range(1, 1 + most_lost))
            n_alike = n_chains[length] + 0.5 * n_short
            covered = length * n_alike
            if n_alike <= n_views:  # A lone chain may have any length.
                covered /= 2
            coverage[length] = max(coverage.get(length, 0), covered)
    return coverage


def _chains(scores: Array, n_paths: int) -> tuple[Rows, Rows]:
    """Return the paths and rings of the best assignment that has `n_paths` paths."""
    n_nodes = len(scores) - 1
    index = np.minimum(np.arange(n_nodes + n_paths), n_nodes)  # a copy of the margin for each path
    _, partners = linear_sum_assignment(scores[np.ix_(index, index)], maximize=True)
    after = partners.tolist()
    free = set(range(n_nodes))

    def follow(node: int) -> list[int]:
        chain = []
        while node in free:
            free.remove(node)
            chain.append(node)
            node = after[node]
        return chain

    paths = [follow(first) for first in after[n_nodes:]]
    rings = []
    # Starting after its weakest join, a ring is cut where that costs least.
    for node in sorted(free, key=lambda node: scores[node, after[node]]):
        if node in free:
            rings.append(follow(after[node]))
    return paths, rings


def arrange(
    scores: Array, rows: int, columns: int, *, mirrored: bool, rng: np.random.Generator
) -> Rows:
    """Return `rows` rows of at most `columns` pieces: the assignment's chains, annealed."""
    n_views = 2 if mirrored else 1
    n = (len(scores) - 1) // n_views
    paths, rings = _chains(scores, rows * n_views)
    likeliest_first = sorted(paths, key=lambda path: abs(len(path) - columns))
    start = _fill_rows(likeliest_first + rings, n, rows, columns)
    return anneal_rows(scores, np.zeros((0, 0)), start, columns, mirrored=mirrored, rng=rng)


def _fill_rows(chains: Rows, n: int, rows: int, columns: int) -> Rows:
    """Put each chain in the shortest row, and use each of the n pieces once."""
    grid: Rows = [[] for _ in range(rows)]
    used: set[int] = set()
    for chain in chains:
        row = min(grid, key=len)
        for node in chain:
            if node % n in used:
                continue
            if len(row) >= columns:
                row = min(grid, key=len)
            row.append(node)
            used.add(node % n)
    for row in grid:
        if not row:
            row.append(max(grid, key=len).pop())
    return grid


def anneal_rows(
    across: Array,
    down: Array,
    start: Rows,
    columns: int,
    *,
    mirrored: bool,
    rng: np.random.Generator,
) -> Rows:
    """Improve rows by their left-right joins, and by `down` between rows if it is not empty."""
    unit = typical_join(across)
    twin = twins(len(across) - 1 if mirrored else 0)
    candidates = np.argsort(-across[:-1, :-1], axis=1, kind="stable")[:, :CANDIDATES].copy()
    lengths = np.array([len(row) for row in start])
    grid = np.zeros((len(start), 2 * columns), np.int64)  # with room for overlong rows
    for target, row in zip(grid, start, strict=True):
        target[: len(row)] = row
    steps = MOVES * min(int(lengths.sum()), 40_000 // columns)  # A move costs a row's length.

    stages = [start]
    for temperature, down_weight in SCHEDULE:
        kernels.exchange_runs(
            across=across,
            down=down_weight * down,
            twins=twin,
            candidates=candidates,
            grid=grid,
            lengths=lengths,
            n_columns=columns,
            temperature=temperature * unit,
            penalty=OVERLONG_PENALTY * unit / temperature,
            steps=steps,
            seed=int(rng.integers(2**31)),
        )
        stages.append([row[:length].tolist() for row, length in zip(grid, lengths, strict=True)])

    def merit(rows: Rows) -> tuple[bool, float]:
        fits = max(map(len, rows)) <= columns
        return fits, round(_total_score(across, down, rows), 3)

    return max(stages, key=merit)


def _total_score(across: Array, down: Array, rows: Rows) -> float:
    total = sum(across[[-1, *row], [*row, -1]].sum() for row in rows)
    if down.size:
        total += sum(down[a, b].sum() for a, b in pairwise(rows) if len(a) == len(b))
    return total
