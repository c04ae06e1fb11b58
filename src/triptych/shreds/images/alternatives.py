"""The other partners that the two pieces of a doubtful join might have, and pictures of seams."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from triptych.shreds.images.corrections import Corrections, Pair
from triptych.shreds.images.joins import Joins
from triptych.shreds.images.page import Join, Page
from triptych.shreds.images.pieces import Grey, in_canonical_order
from triptych.shreds.images.prepare import stack_ink
from triptych.shreds.images.rows import NEVER, typical_join

N_ALTERNATIVES = 2
#: Up to so many pieces are compared across their pages. More are compared within each page.
TOGETHER = 100
#: Pages are searched, the most doubtful first, until this many pieces have been.
MOST_SEARCHED = 400


class Seam(NamedTuple):
    """Two pieces side by side, or one above the other if the page is one column.

    `score` is in typical joins. The second piece fits when it is `raised` by so many pixels.
    """

    left: str
    right: str
    score: float
    raised: int


@dataclass(frozen=True, kw_only=True)
class Choice:
    """A doubtful join of the page with this `number`, as it was `made`, and the best `others`."""

    number: int
    join: Join
    made: Seam
    others: list[Seam]


def find_choices(pages: Sequence[Page], corrections: Corrections, seed: int) -> list[Choice]:
    """Return the alternatives to doubtful joins, the least confident first.

    None contradicts the `corrections`. Each piece stays the way up that its page shows it.
    """
    numbered = dict(enumerate(pages, 1))
    in_doubt = [number for number, page in numbered.items() if page.doubtful]
    in_doubt.sort(key=lambda number: numbered[number].doubtful[0].confidence)
    if in_doubt and sum(len(row) for page in pages for row in page.layout) <= TOGETHER:
        groups = [numbered]
    else:
        searched = np.cumsum([0, *(len(numbered[number].pieces) for number in in_doubt)])
        groups = [{k: numbered[k]} for k in in_doubt[: np.searchsorted(searched, MOST_SEARCHED)]]
    choices = [choice for group in groups for choice in _choices(group, corrections, seed)]
    return sorted(choices, key=lambda choice: choice.join.confidence)


def seam_pictures(pages: Sequence[Page], choice: Choice) -> list[Grey]:
    """Return the join as made, and then its alternatives, where the cut goes through most print."""
    is_column = pages[0].n_columns == 1
    page_of = {name: page for page in pages for row in page.layout + page.back for name in row}

    def shown(name: str) -> Grey:
        grey = page_of[name].shown(name)
        return grey.T if is_column else grey

    made = choice.made
    left = shown(made.left)
    side = min(2 * left.shape[1], len(left))
    ink = _ink_at_cut(_side_by_side(left, shown(made.right), made.raised), left.shape[1])
    tops = _inkiest(ink, side)

    pictures = []
    for seam in made, *choice.others:
        # The piece that a seam shares with the join as made is shown at the same places.
        lift = 0 if seam.left == made.left else made.raised - seam.raised
        pair = _side_by_side(shown(seam.left), shown(seam.right), seam.raised)
        pair = _moved(pair, len(left), lift)
        windows = [pair[top : top + side] for top in tops]
        windows = [window.T for window in windows] if is_column else windows
        spaced = [np.pad(each, ((0, 0), (0, side // 12)), constant_values=128) for each in windows]
        pictures.append(np.hstack(spaced)[:, : -(side // 12) or None])
    return pictures


def _choices(pages: dict[int, Page], corrections: Corrections, seed: int) -> list[Choice]:
    """Score the pieces of some pages against one another, and rank each doubtful join's rivals."""
    first = next(iter(pages.values()))
    names, scores, raised = _scores(list(pages.values()), seed)
    unit = typical_join(np.pad(scores, (0, 1)))
    number_of = {name: k for k, name in enumerate(names)}
    is_allowed = _allowed(names, first, corrections) & (scores > NEVER / 2)

    def seam(a: int, b: int) -> Seam:
        score = float(scores[a, b] / unit)
        return Seam(left=names[a], right=names[b], score=score, raised=int(raised[a, b]))

    choices = []
    for number, page in pages.items():
        for join in page.doubtful:
            a = number_of[join.left]
            b = number_of[join.right]
            rivals = [seam(a, k) for k in np.flatnonzero(is_allowed[a]).tolist() if k != b]
            rivals += [seam(k, b) for k in np.flatnonzero(is_allowed[:, b]).tolist() if k != a]
            best = sorted(rivals, key=lambda rival: -rival.score)[:N_ALTERNATIVES]
            choices.append(Choice(number=number, join=join, made=seam(a, b), others=best))
    return choices


def _scores(pages: Sequence[Page], seed: int) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the names, and for each pair its score and by how much the second piece must rise."""
    placed = {
        name: page.pieces.pictures[name]
        for page in pages
        for row in page.layout + page.back
        for name in row
    }
    pieces = replace(pages[0].pieces, pictures=placed)
    names = in_canonical_order(pieces)
    stack = stack_ink(pieces, names)
    rng = np.random.default_rng(seed)
    joins = Joins.learn(stack, rng, two_faced=bool(pieces.backs))

    is_turned = np.isin(names, [name for page in pages for name in page.turned])
    nodes = np.arange(len(names)) + len(names) * is_turned
    if pages[0].n_columns == 1:
        scores = joins.down(nodes, rng)[:-1, :-1]
        return names, scores, np.zeros_like(scores)
    pairs = np.ix_(nodes, nodes)
    return names, joins.across[pairs], np.rint(joins.offsets[pairs] * stack.scale)


def _allowed(names: list[str], page: Page, corrections: Corrections) -> np.ndarray:
    """Return which pairs a person could join without contradicting what they have said."""
    is_column = page.n_columns == 1
    joined: Sequence[Pair] = corrections.above if is_column else corrections.join
    taken = corrections.on_both_faces(joined, page.pieces)
    right_is_free = ~np.isin(names, [a for a, _ in taken])
    left_is_free = ~np.isin(names, [b for _, b in taken])
    allowed = np.outer(right_is_free, left_is_free)
    after = dict(taken.keys())
    rings = [(_last_of(name, after), name) for name in after]
    for a, b in [*corrections.on_both_faces(corrections.split, page.pieces), *rings]:
        if a in names and b in names:
            allowed[names.index(a), names.index(b)] = False
    return allowed


def _last_of(name: str, after: dict[str, str]) -> str:
    while name in after:
        name = after[name]
    return name


def _side_by_side(left: Grey, right: Grey, raised: int) -> Grey:
    return np.hstack([left, _moved(right, len(left), raised)])


def _moved(grey: Grey, height: int, raised: int) -> Grey:
    """Return a picture centred in `height` rows, and then raised."""
    rows = np.arange(height) + (len(grey) - height) // 2 + raised
    is_within = (rows >= 0) & (rows < len(grey))
    return np.where(is_within[:, None], grey[rows.clip(0, len(grey) - 1)], np.uint8(255))


def _ink_at_cut(pair: Grey, cut: int) -> np.ndarray:
    """Return how much print begins or ends in each row, near the cut."""
    near = pair[:, max(0, cut - 6) : cut + 6].astype(int)
    return abs(np.diff(near, axis=0, prepend=near[:1])).sum(axis=1).astype(float)


def _inkiest(ink: np.ndarray, side: int) -> list[int]:
    """Return the first rows of the two windows, or the one, that hold most of it."""
    within = ndimage.uniform_filter1d(ink, side)[side // 2 :][: len(ink) - side + 1]
    first = int(within.argmax())
    is_apart = abs(np.arange(len(within)) - first) >= side
    if not is_apart.any():
        return [first]
    return sorted([first, int(np.where(is_apart, within, -1).argmax())])
