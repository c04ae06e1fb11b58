"""Put rows in order from the top, each with the right face up.

`down` scores each node lying just above each other. `white` is the share of each node's height
that is blank at its top, and at its bottom. `above` holds pairs of nodes whose rows a person wants
one above the other. A row is *undecided* if the row above leaves its face open.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from triptych.shreds.images.rows import (
    FORCED,
    NEVER,
    Rows,
    anneal_rows,
    arrange,
    is_rectangular,
    mirror,
    typical_join,
)
from triptych.shreds.strips import Array

#: A row's face is undecided if turning it over would cost less than this share of a usual cut.
UNDECIDED = 0.4
#: The most times that rows are refined against their neighbours, and stacked again.
ROUNDS = 3


def stack_and_refine(
    grid: Rows,
    across: Array,
    down: Array,
    white: Array,
    above: Sequence[tuple[int, int]],
    *,
    two_faced: bool,
    rng: np.random.Generator,
) -> tuple[Rows, list[int]]:
    """Stack the rows, and let the joins between them mend the joins within them.

    Return the rows in order, and the places of the undecided ones.
    """
    grid, undecided = _stack(grid, down, white, above, two_faced, rng)
    if not is_rectangular(grid) or len(grid[0]) == 1:  # no columns that line up
        return grid, undecided
    for _ in range(ROUNDS):
        refined = anneal_rows(
            across, down[:-1, :-1], grid, len(grid[0]), mirrored=two_faced, rng=rng
        )
        disobeys = any(a in row and b in row for a, b in above for row in refined)
        if refined == grid or disobeys:
            break
        grid, undecided = _stack(refined, down, white, above, two_faced, rng)
    return grid, undecided


def turn_over(grid: Rows, undecided: list[int], nodes: set[int]) -> tuple[Rows, list[int]]:
    """Turn over each row that holds one of `nodes`, and return the rows and the undecided ones.

    A person who turns over one of two neighbouring rows has decided the cut between them.
    """
    n = sum(map(len, grid))
    is_flipped = [not nodes.isdisjoint(row) for row in grid]
    flipped = [mirror(row, n) if flip else row for row, flip in zip(grid, is_flipped, strict=True)]
    return flipped, [row for row in undecided if is_flipped[row] == is_flipped[row - 1]]


def _stack(
    grid: Rows,
    down: Array,
    white: Array,
    above: Sequence[tuple[int, int]],
    two_faced: bool,
    rng: np.random.Generator,
) -> tuple[Rows, list[int]]:
    """Order the rows as if each were a strip, and then choose their faces from the top down."""
    faces = [grid]
    if two_faced:
        n = len(down) // 2
        faces.append([mirror(row, n) for row in grid])
        above = [*above, *(((a + n) % (2 * n), (b + n) % (2 * n)) for a, b in above)]
    cuts = np.array(  # (the lower row's face, upper row, lower row)
        [
            [[_score_cut(down, upper, lower, above) for lower in face] for upper in grid]
            for face in faces
        ]
    )
    scores = np.pad(cuts.max(axis=0), (0, 1))
    scores[-1, :-1] = [down[-1, row].sum() for row in grid]
    scores[:-1, -1] = [down[row, -1].sum() for row in grid]
    np.fill_diagonal(scores, NEVER)
    usual_cut = typical_join(scores)

    # Where cuts between lines make a ring of the rows, the page ends at the widest white band.
    bands = np.min([[white[row].min(axis=0) for row in face] for face in faces], axis=0)
    top_reward, bottom_reward = 2 * usual_cut * bands.clip(max=0.5).T
    scores[-1, :-1] += top_reward
    scores[:-1, -1] += bottom_reward
    (order,) = arrange(scores, 1, len(grid), mirrored=False, rng=rng)
    if not two_faced:
        return [grid[row] for row in order], []
    return _choose_faces(faces, order, cuts, usual_cut)


def _score_cut(
    down: Array, upper: list[int], lower: list[int], above: Sequence[tuple[int, int]]
) -> float:
    """Return the score of one row lying just above another."""
    k = min(len(upper), len(lower))  # a row that has lost a piece fits at one end or the other
    flush_left = down[upper[:k], lower[:k]].sum()
    flush_right = down[upper[-k:], lower[-k:]].sum()
    n_demands = sum(a in upper and b in lower for a, b in above)
    return max(flush_left, flush_right) + FORCED * n_demands


def _choose_faces(
    faces: list[Rows], order: list[int], cuts: Array, usual_cut: float
) -> tuple[Rows, list[int]]:
    """Return the rows in `order`, each on the face that fits the one above, and the undecided."""
    # The face to show is the one with the top row's lowest node, whatever face the search left up.
    top = order[0]
    face = int(min(faces[1][top]) < min(faces[0][top]))
    stacked = [faces[face][top]]
    undecided = []
    for place, (upper, lower) in enumerate(pairwise(order), start=1):
        same_face, other_face = cuts[:, upper, lower]
        if other_face > same_face:
            face = 1 - face
        stacked.append(faces[face][lower])
        if abs(other_face - same_face) < UNDECIDED * usual_cut:
            undecided.append(place)
    return stacked, undecided
