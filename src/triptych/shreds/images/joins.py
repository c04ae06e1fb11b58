"""The matrices of left-right and of top-bottom joins between pieces.

With n pieces, node i is piece i as given and node i + n is its *twin*: its other face, or itself
upside down. The last node is the page's margin.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from triptych.shreds.images.lines import Lines
from triptych.shreds.images.prepare import Ink, Stack, is_photograph
from triptych.shreds.images.rows import NEVER, twins
from triptych.shreds.images.seams import LEAST_OFFSET, Colours, Seams
from triptych.shreds.strips import Array

#: Many pieces seem upside down if more than this share of the clearer matches needs a turn.
TURNED_SHARE = 0.12


@dataclass(frozen=True, kw_only=True, eq=False)
class Joins:
    """Every node's ink, and what is known of each pair of nodes.

    Attributes
    ----------
    across
        The score of node j lying just right of node i. A join and its mirror image score alike.
    offsets
        How many rows of ink node j must rise to fit there.
    expected
        The score to expect of a true join, by side (right, then left) and node.
    """

    ink: Ink
    two_faced: bool
    lines: Lines | None
    across: Array
    offsets: np.ndarray
    expected: Array

    @classmethod
    def learn(cls, stack: Stack, rng: np.random.Generator, *, two_faced: bool = False) -> Self:
        """Score pieces as given, or all their fronts followed by all their backs."""
        seams = _learn_seams(
            stack.ink,
            rng,
            lost_in_scan=stack.lost_in_scan,
            length_spread=stack.length_spread,
            resampled=stack.resampled,
        )
        ink = stack.ink if two_faced else np.concatenate([stack.ink, stack.ink[:, ::-1, ::-1]])
        scores, offsets = _score_with_margin(seams, ink)

        lines = None
        # Where long pieces have slipped up or down, their lines need not agree.
        if not is_photograph(ink) and seams.max_offset <= LEAST_OFFSET:
            lines = Lines.find(ink, n_training=len(stack.ink))
        if lines is not None:
            scores[:-1, :-1] += lines.agreement()

        scores = _with_mirror_images(scores, two_faced)
        scores[np.arange(len(ink)), twins(len(ink))] = NEVER
        n_faces = 2 if two_faced else 1
        return cls(
            ink=ink,
            two_faced=two_faced,
            lines=lines,
            across=scores.round(3),  # or a processor's last digits would steer the annealing
            offsets=offsets,
            expected=n_faces * seams.expected_scores(ink),
        )

    def down(self, nodes: np.ndarray, rng: np.random.Generator) -> Array:
        """Return the score of each of `nodes` lying just above each other."""
        sideways = np.ascontiguousarray(self.ink[nodes].swapaxes(1, 2))
        seams = _learn_seams(sideways, rng, may_slide=False)
        scores, _ = _score_with_margin(seams, sideways)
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
        """Whether the clearer best matches often lead from a piece as given to a twin."""
        scores = self.across[: self.n_pieces, :-1]
        best = scores.max(axis=1)
        is_clear = best >= np.median(best)
        is_twin = scores.argmax(axis=1) >= self.n_pieces
        return bool(is_twin[is_clear].mean() > TURNED_SHARE)


def among(scores: Array, nodes: np.ndarray) -> Array:
    """Return the matrix for some of the nodes, and the margin."""
    index = np.append(nodes, -1)
    return scores[np.ix_(index, index)]


def _learn_seams(ink: Ink, rng: np.random.Generator, **options: Any) -> Seams | Colours:
    return Colours() if is_photograph(ink) else Seams.learn(ink, rng, **options)


def _score_with_margin(seams: Seams | Colours, ink: Ink) -> tuple[Array, np.ndarray]:
    """Score every join, and every join to the margin as twice that to a blank piece.

    Without the doubling, two margins would join as readily as they end a row.
    """
    ink = np.concatenate([ink, np.zeros_like(ink[:1])])
    scores, offsets = seams.scores(ink)
    margin_weight = 0 if is_photograph(ink) else 2  # A photograph has no margin.
    scores[-1] *= margin_weight
    scores[:, -1] *= margin_weight
    np.fill_diagonal(scores, NEVER)
    return scores, offsets


def _with_mirror_images(scores: Array, two_faced: bool) -> Array:
    """Give one score to each join and its mirror image, which is the same seam turned over."""
    n_nodes = len(scores) - 1
    mirror_images = among(scores, twins(n_nodes)).T
    if two_faced:  # Each face has evidence of its own.
        return scores + mirror_images
    # The score was learnt on pieces as given, so trust the view that shows more of them so.
    as_given = np.append(np.arange(n_nodes) < n_nodes // 2, 0.5)  # The margin is both.
    weight = (1 + np.sign(as_given[:, None] + as_given - 1)) / 2  # 0, ½ or 1
    return weight * scores + (1 - weight) * mirror_images
