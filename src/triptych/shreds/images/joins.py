"""The matrices of left-right and of top-bottom joins between pieces.

With n pieces, node i is piece i as given and node i + n is its *twin*: its other face, or itself
upside down. The last node is the page's margin.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from triptych.shreds.images import contours, tuned
from triptych.shreds.images.lines import Lines
from triptych.shreds.images.prepare import Ink, Stack, is_photograph
from triptych.shreds.images.rows import NEVER, twins, typical_join
from triptych.shreds.images.seams import LEAST_OFFSET, Colours, Scored, Seams
from triptych.shreds.images.shortlist import likeliest
from triptych.shreds.strips import Array

#: Two offsets disagree if they differ by more than this share of the pieces' height.
FAR = 1 / 400


@dataclass(frozen=True, kw_only=True, eq=False)
class Joins:
    """Every node's ink, and what is known of each pair of nodes.

    Attributes
    ----------
    by_print, by_contour
        The two kinds of evidence for node j lying just right of node i. A join and its mirror image
        score alike.
    offsets
        How many rows of ink node j must rise to fit there.
    expected
        The score to expect of a true join's print, by side (right, then left) and node.
    """

    nodes: Stack
    two_faced: bool
    lines: Lines | None
    by_print: Array
    by_contour: Array
    offsets: np.ndarray
    expected: Array

    @classmethod
    def learn(
        cls,
        stack: Stack,
        rng: np.random.Generator,
        *,
        two_faced: bool = False,
        upright: bool = False,
        shortlist: bool = False,
    ) -> Self:
        """Score pieces as given, or all their fronts followed by all their backs.

        If they are `upright`, none can join one that is upside down. With `shortlist`, only each
        edge's likeliest partners can join it.
        """
        seams = _learn_seams(
            stack.ink,
            rng,
            lost_in_scan=stack.lost_in_scan,
            length_spread=stack.length_spread,
            resampled=stack.resampled,
        )
        nodes = stack if two_faced else stack.with_twins()
        ink = nodes.ink
        by_contour, contour_offsets = _match_contours(nodes, seams.max_offset)

        possible = _possible(len(ink), upright)
        by_contour *= possible
        if shortlist:
            possible &= likeliest(ink, by_contour, possible, seams.max_offset)
        wanted = possible if two_faced else _one_view_of_each(possible)
        scores, offsets, expected = _score_with_margin(seams, ink, wanted)

        lines = None
        # Where long pieces have slipped up or down, their lines need not agree.
        if not is_photograph(ink) and seams.max_offset <= LEAST_OFFSET:
            lines = Lines.find(ink, n_training=len(stack.ink))
        if lines is not None:
            scores[:-1, :-1] += lines.agreement()

        if two_faced:  # Each face has evidence of its own.
            scores += _mirror_images(scores)
        else:
            scores = _with_other_views(scores, wanted)
            offsets = _with_other_views(offsets, wanted)
        scores[:-1, :-1][~possible] = NEVER

        # Lines of print repeat, so a sure contour overrules an offset that is far from its own.
        is_far = abs(offsets[:-1, :-1] - contour_offsets) > FAR * ink.shape[1]
        is_overruled = is_far & (by_contour > tuned.SURE_MATCH)
        offsets[:-1, :-1][is_overruled] = contour_offsets[is_overruled]
        return cls(
            nodes=nodes,
            two_faced=two_faced,
            lines=lines,
            by_print=scores.round(3),  # or a processor's last digits would steer the annealing
            by_contour=np.pad(by_contour, (0, 1)),
            offsets=offsets,
            expected=2 * expected if two_faced else expected,
        )

    @property
    def ink(self) -> Ink:
        """Each node's ink."""
        return self.nodes.ink

    @cached_property
    def across(self) -> Array:
        """All the evidence for node j lying just right of node i."""
        return self.by_print + self.by_contour

    def has_partner(self) -> NDArray[np.bool_]:
        """Return which pieces have an edge that fits some other edge better than a blank one would.

        That is how a strip with only a trace of ink, or none, can still find its place.
        """
        n = self.n_pieces
        as_given = self.by_print[:n, :n]
        on_the_right = (as_given - self.by_print[-1, :n] / 2).max(axis=1)
        on_the_left = (as_given - self.by_print[:n, -1:] / 2).max(axis=0)
        by_contour = self.by_contour[:-1].max(axis=1).reshape(2, n).max(axis=0)
        by_print = np.maximum(on_the_right, on_the_left)
        return (by_print > tuned.TRACE) | (by_contour > tuned.SURE_MATCH)

    def down(self, nodes: np.ndarray, rng: np.random.Generator) -> Array:
        """Return the score of each of `nodes` lying just above each other."""
        sideways = np.ascontiguousarray(self.ink[nodes].swapaxes(1, 2))
        seams = _learn_seams(sideways, rng, may_slide=False)
        scores, _, _ = _score_with_margin(seams, sideways, ~np.eye(len(nodes), dtype=bool))
        if self.lines is not None:
            scores[:-1, :-1] += self.lines.below(nodes)
        if self.two_faced:
            scores = scores + among(scores, twins(len(nodes)))
        return scores.round(3)

    @property
    def n_pieces(self) -> int:
        """Half the number of nodes."""
        return len(self.ink) // 2

    @property
    def many_are_turned(self) -> bool:
        """Whether the right edges with a clear preference often prefer a twin."""
        as_given, turned = self._best_of_right_edges()
        lead = turned - as_given
        is_clear = abs(lead) >= np.median(abs(lead))
        return bool(np.mean(lead[is_clear] > 0) > tuned.TURNED_SHARE)

    @property
    def tells_turns(self) -> bool:
        """Whether the edges can tell which way up a neighbour lies.

        Those of a ruled table fit well either way, and what little they prefer is misleading.
        """
        as_given, turned = self._best_of_right_edges()
        unit = typical_join(self.across)
        with_blank = self.by_print[: self.n_pieces, -1].clip(0) / 2
        fits_both = np.minimum(as_given, turned) > with_blank + unit / 2
        is_tie = abs(turned - as_given) < tuned.TURNING_TIE * unit
        return bool(np.mean(fits_both & is_tie) < tuned.TIED_SHARE)

    def _best_of_right_edges(self) -> tuple[Array, Array]:
        """Return each piece's best score with a piece as given on its right, and with a twin."""
        n = self.n_pieces
        return self.across[:n, :n].max(axis=1), self.across[:n, n:-1].max(axis=1)


def among(scores: Array, nodes: np.ndarray) -> Array:
    """Return the matrix for some of the nodes, and the margin."""
    index = np.append(nodes, -1)
    return scores[np.ix_(index, index)]


def _learn_seams(ink: Ink, rng: np.random.Generator, **options: Any) -> Seams | Colours:
    return Colours() if is_photograph(ink) else Seams.learn(ink, rng, **options)


def _possible(n_nodes: int, upright: bool) -> NDArray[np.bool_]:
    """Return which joins can be made: none within a piece, and if `upright` none with a turn."""
    piece = np.arange(n_nodes) % (n_nodes // 2)
    possible = piece[:, None] != piece
    if upright:
        is_twin = np.arange(n_nodes) >= n_nodes // 2
        possible &= is_twin[:, None] == is_twin
    return possible


def _one_view_of_each(possible: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return one of each join and its mirror image, which is the same seam upside down.

    The score was learnt on pieces as given, so it is the view that shows more of them so.
    """
    n = len(possible) // 2
    once = np.triu(np.ones((n, n), bool))
    return possible & np.block([[np.ones_like(once), once], [once, np.zeros_like(once)]])


def _with_other_views(scored: np.ndarray, wanted: NDArray[np.bool_]) -> np.ndarray:
    """Fill in the joins that were not `wanted`, and the twins' margins, by their mirror images."""
    n = len(wanted) // 2
    is_scored = np.pad(wanted, (0, 1))
    is_scored[-1, :n] = True
    is_scored[:n, -1] = True
    return np.where(is_scored, scored, _mirror_images(scored))


def _score_with_margin(seams: Seams | Colours, ink: Ink, wanted: NDArray[np.bool_]) -> Scored:
    """Score the `wanted` joins, and every join to the margin as twice that to a blank piece.

    Without the doubling, two margins would join as readily as they end a row.
    """
    ink = np.concatenate([ink, np.zeros_like(ink[:1])])
    scores, offsets, expected = seams.score(ink, np.pad(wanted, (0, 1), constant_values=True))
    margin_weight = 0 if is_photograph(ink) else 2  # A photograph has no margin.
    scores[-1] *= margin_weight
    scores[:, -1] *= margin_weight
    np.fill_diagonal(scores, NEVER)
    return Scored(evidence=scores, offsets=offsets, expected=expected[:, :-1])


def _match_contours(nodes: Stack, max_offset: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the evidence of the contours for each join, and its offset in rows of ink."""
    n_nodes, height = nodes.ink.shape[:2]
    if nodes.bumps is None:
        return np.zeros((n_nodes, n_nodes), np.float32), np.zeros((n_nodes, n_nodes), np.int16)
    rows_per_sample = height / nodes.bumps.shape[2]
    evidence, offsets = contours.match(nodes.bumps, round(max_offset / rows_per_sample))
    return evidence, np.rint(offsets * np.float32(rows_per_sample)).astype(np.int16)


def _mirror_images(scores: np.ndarray) -> np.ndarray:
    """Return the matrix in which each join has changed places with its mirror image."""
    return among(scores, twins(len(scores) - 1)).T
