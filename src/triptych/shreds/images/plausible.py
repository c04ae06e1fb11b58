"""Controls on a result: is it what pages look like, or were the pieces of another kind?"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from triptych.shreds.images.masks import Mask
from triptych.shreds.images.page import Page
from triptych.shreds.images.pieces import LONG, Grey

#: A piece this many times as long as wide runs the length of its page.
WHOLE_STRIP = 24
#: Pieces were cut across if print runs off an end of more than this share. A strip ends in margins.
CUT_ENDS = 0.12
#: Print leaves space between its lines. More rows than this are inked only in a photograph.
MOST_INKED = 0.8
#: No common paper has sides in a greater ratio. Legal paper's is 1.65.
OBLONG = 1.9
#: A margin is at least this many times as deep as the space between two lines.
MARGIN = 1.25


def are_chads(pages: Sequence[Page]) -> bool:
    """Say whether the pieces are short lengths of strips, which made no one page.

    A cross-cut shredder staggers its cuts, so that its chads form neither strips nor a grid.
    """
    pieces = pages[0].pieces
    length, width = pieces.usual_shape
    n_joins = sum(len(page.joins) for page in pages)
    is_in_doubt = 2 * sum(len(page.doubtful) for page in pages) > n_joins
    is_one_page = len(pages) == 1 and not is_in_doubt
    if is_one_page or not LONG / 2 <= length / width < WHOLE_STRIP:
        return False
    if pages[0].is_grid and length / width < LONG:
        return False
    inked = [_inked_rows(page.shown(name)) for page in pages for row in page.layout for name in row]
    if np.mean(np.concatenate(inked)) > MOST_INKED:
        return False
    return bool(np.mean([rows[:3].any() or rows[-3:].any() for rows in inked]) > CUT_ENDS)


def is_several_pages(page: Page) -> bool:
    """Say whether a grid has the shape of several pages, or the same top margin twice."""
    if not page.is_grid:
        return False
    length, width = page.pieces.usual_shape
    shape = len(page.layout) * length / (page.n_columns * width)
    if max(shape, 1 / shape) > OBLONG:
        return True

    rows = [_inked_in_any([page.shown(name) for name in row]) for row in page.layout]
    rows = [inked for inked in rows if inked.any()]
    spaces = [size for inked in rows for size in _spaces_between_lines(inked)]
    if not spaces or shape < 1:  # Half of a wide page would be no page.
        return False
    tops, feet = np.array([(inked.argmax(), inked[::-1].argmax()) for inked in rows]).T
    least = MARGIN * np.median(spaces)
    has_twin = tops[0] > least and (abs(tops[1:] - tops[0]) <= 0.03 * tops[0] + 1).any()
    return bool(has_twin and (feet > least).sum() > 1)


def _inked_rows(grey: Grey) -> Mask:
    """Return which rows of a piece bear print, away from its sides."""
    inner = grey[:, 2:-2] if grey.shape[1] > 4 else grey
    return inner.min(axis=1) < 0.6 * np.quantile(inner[::4], 0.9)


def _inked_in_any(greys: Sequence[Grey]) -> Mask:
    height = min(map(len, greys))
    return np.logical_or.reduce([_inked_rows(grey[:height]) for grey in greys])


def _spaces_between_lines(inked: Mask) -> list[int]:
    spaces, _ = ndimage.label(np.trim_zeros(inked) == 0)
    return np.bincount(spaces)[1:].tolist()
