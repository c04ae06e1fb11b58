"""The matrices of left-right and of top-bottom joins between pieces.

With n pieces, node i is piece i as given and node i + n is its *twin*: its other face, or itself
upside down. The last node is the page's margin.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from triptych.shreds.images.lines import Lines
from triptych.shreds.images.prepare import Ink, Stack
from triptych.shreds.images.rows import NEVER, twins
from triptych.shreds.images.seams import LEAST_REACH, Colours, Seams
from triptych.shreds.strips import Array


@dataclass(frozen=True, eq=False)
class Joins:
    """Every node's ink, and what is known of each pair of nodes.

    `across` scores a join and its mirror image alike. `raised` is how many rows the right-hand node
    must rise to fit. `hopes` is the score to expect of a node's true join: right, then left.
    """

    ink: Ink
    two_faced: bool
    lines: Lines | None
    across: Array
    raised: np.ndarray
    hopes: Array

    @classmethod
    def learn(cls, stack: Stack, rng: np.random.Generator, *, two_faced: bool = False) -> Self:
        """Score pieces as given, or all their fronts followed by all their backs."""
        ink, given = stack.ink, len(stack.ink)
        seams = _seams(ink, rng, gap=stack.gap, play=stack.play, resampled=stack.resampled)
        ink = ink if two_faced else np.concatenate([ink, ink[:, ::-1, ::-1]])
        (scores, raised), lines = _with_margin(seams, ink), None
        # Where long pieces have slipped up or down, their lines need not agree.
        if ink.ndim == 3 and seams.reach <= LEAST_REACH:
            lines = Lines.find(ink, teachers=given)
        if lines is not None:
            scores[:-1, :-1] += lines.agreement()
        mirror, n = among(scores, twins(len(ink))).T, len(ink) // 2
        if two_faced:
            scores = scores + mirror
        else:  # the score was learnt on pieces as given, so trust the view that shows them so
            as_given = np.append(np.arange(2 * n) < n, 0.5)
            share = (1 + np.sign(as_given[:, None] + as_given - 1)) / 2
            scores = share * scores + (1 - share) * mirror
        scores[np.arange(2 * n), twins(2 * n)] = NEVER
        # Rounding keeps a processor's last digits from steering the annealing.
        return cls(
            ink, two_faced, lines, scores.round(3), raised, seams.hopes(ink) * (1 + two_faced)
        )

    def down(self, nodes: np.ndarray, rng: np.random.Generator) -> Array:
        """Return the score of each of `nodes` lying just above each other."""
        sideways = np.ascontiguousarray(self.ink[nodes].swapaxes(1, 2))
        scores = _with_margin(_seams(sideways, rng, play=None), sideways)[0]
        if self.lines is not None:
            scores[:-1, :-1] += self.lines.below(nodes)
        if self.two_faced:
            scores = scores + among(scores, twins(len(nodes)))
        return scores.round(3)

    @property
    def turned_share(self) -> float:
        """The share of the clearer best matches that lead from a piece as given to a twin."""
        scores = self.across[: len(self.ink) // 2, :-1]
        best = scores.max(axis=1)
        return float(np.mean(scores.argmax(axis=1)[best >= np.median(best)] >= len(scores)))


def among(scores: Array, nodes: np.ndarray) -> Array:
    """Return the matrix for some of the nodes, and the margin."""
    index = np.append(nodes, -1)
    return scores[np.ix_(index, index)]


def _seams(ink: Ink, rng: np.random.Generator, **options: Any) -> Seams | Colours:
    return Seams.learn(ink, rng, **options) if ink.ndim == 3 else Colours()


def _with_margin(seams: Seams | Colours, ink: Ink) -> tuple[Array, np.ndarray]:
    """Score every join, and every join to the margin as twice that to a blank piece.

    Without the doubling, two margins would join as readily as they end a row.
    """
    ink = np.concatenate([ink, np.zeros_like(ink[:1])])
    scores, raised = seams.scores(ink, ink)
    scores[-1] *= 2 * (ink.ndim == 3)  # A photograph has no margin.
    scores[:, -1] *= 2 * (ink.ndim == 3)
    np.fill_diagonal(scores, NEVER)
    return scores, raised
