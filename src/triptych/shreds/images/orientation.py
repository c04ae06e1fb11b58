"""Decide which way up each piece lies."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from triptych.shreds.images import tuned
from triptych.shreds.images.corrections import Corrections, Pair
from triptych.shreds.images.joins import Joins, among
from triptych.shreds.images.lines import way_up
from triptych.shreds.images.prepare import Ink, is_photograph
from triptych.shreds.images.rows import (
    GridSize,
    arrange,
    mirror,
    typical_join,
    with_turning_penalty,
    with_white_margins,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Oriented:
    """The faces that may go on the page. From here on, each is known by its number in `names`."""

    joins: Joins
    nodes: np.ndarray  # by number: its node in `joins`
    names: list[str]
    turned: list[str]  # those that are upside down, compared with their files
    way_up_known: bool

    @property
    def ink(self) -> Ink:
        """Each face's ink, by number."""
        return self.joins.ink[self.nodes]

    def number_pairs(self, pairs: Iterable[Pair]) -> list[tuple[int, int]]:
        """Return pairs of names as pairs of numbers."""
        return [(self.names.index(a), self.names.index(b)) for a, b in pairs]


def both_faces(joins: Joins, names: list[str], kept: np.ndarray) -> Oriented:
    """Return the fronts and then the backs of the `kept` pieces, which were given upright."""
    nodes = np.concatenate([kept, kept + joins.n_pieces])
    return Oriented(
        joins=joins,
        nodes=nodes,
        names=[names[node] for node in nodes],
        turned=[],
        way_up_known=False,
    )


def turn_upright(
    joins: Joins,
    names: list[str],
    kept: np.ndarray,
    size: GridSize,
    corrections: Corrections,
    rng: np.random.Generator,
    upright: bool,
) -> Oriented:
    """Turn `kept` pieces of one face to agree with one another, their letters, and a person."""
    n = joins.n_pieces
    kept_names = [names[piece] for piece in kept]

    # Strips are tried upside down if their edges can tell, and a grid's pieces if many seem to be.
    is_turned = np.zeros(len(kept), dtype=bool)
    may_be_turned = joins.tells_turns if size.rows == 1 else joins.many_are_turned
    if may_be_turned and size.columns > 1 and not upright:
        is_turned = _turn_to_agree(joins, kept, size, rng)

    is_upright = True if upright else None
    if not upright and not is_photograph(joins.ink):
        is_upright = way_up(joins.ink[kept + n * is_turned])
    if is_upright is False:
        is_turned = ~is_turned
    is_turned ^= _asked_to_turn(joins, kept + n * is_turned, kept_names, size, corrections, rng)

    nodes = kept + n * is_turned
    if is_turned.any():  # learn again, now that the pieces agree
        joins = Joins.learn(joins.nodes.take(nodes), rng, upright=True)
        nodes = np.arange(len(nodes))
    return Oriented(
        joins=joins,
        nodes=nodes,
        names=kept_names,
        turned=sorted(names[piece] for piece in kept[is_turned]),
        way_up_known=is_upright is not None,
    )


def _turn_to_agree(
    joins: Joins, kept: np.ndarray, size: GridSize, rng: np.random.Generator
) -> NDArray[np.bool_]:
    """Return which pieces to turn so that they fit, leaving most of each row as it was given."""
    n = len(kept)
    nodes = np.concatenate([kept, kept + joins.n_pieces])
    scores = among(joins.by_print, nodes)
    if size.rows == 1:  # no white, or half a page would turn for the sake of a whiter end
        scores = with_white_margins(scores, white=np.zeros((2 * n, 2)))
    if not joins.many_are_turned:
        scores = with_turning_penalty(scores, tuned.TURNING_PENALTY * typical_join(scores))
    scores += among(joins.by_contour, nodes)

    is_turned = np.zeros(n, dtype=bool)
    for row in arrange(scores, size.rows, size.columns, mirrored=True, rng=rng):
        is_mostly_turned = np.mean(np.array(row) >= n) > 0.5
        for node in mirror(row, n) if is_mostly_turned else row:
            is_turned[node % n] = node >= n
    return is_turned


def _asked_to_turn(
    joins: Joins,
    nodes: np.ndarray,
    names: list[str],
    size: GridSize,
    corrections: Corrections,
    rng: np.random.Generator,
) -> NDArray[np.bool_]:
    """Return which of the named `nodes` a person's `turn` and `flip` put upside down."""
    asked = np.isin(names, corrections.turn)
    if corrections.flip:
        scores = among(joins.across, nodes)
        for row in arrange(scores, size.rows, size.columns, mirrored=False, rng=rng):
            if any(names[number] in corrections.flip for number in row):
                asked[row] = ~asked[row]
    return asked
