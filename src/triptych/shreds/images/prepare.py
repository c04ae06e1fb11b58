"""From pictures to one stack of ink, at a common size and with unreliable rims cut off."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from triptych.shreds.images import tuned
from triptych.shreds.images.contours import find_bumps
from triptych.shreds.images.pieces import Grey, Picture, Pieces, from_both_edges
from triptych.shreds.images.signals import Signals

#: Ink from 0 (paper) to 255, indexed by piece, row and column. A photograph's has three colours.
Ink = NDArray[np.uint8]

FAINT = 20  # ink that is only a shadow
DARK = 100  # ink that is surely print
SPECK = 20  # so many dark pixels may be dust
NOISY = 6  # grey levels between most neighbouring pixels
WIDEST_RIM = 6  # pixels
SCAN_LENGTH = 2500  # pixels down a piece, beyond which it is taken for a scan
SCAN_WIDTH = 110  # pixels across a scanned piece, beyond which detail is only grain
#: In print, at least this share is near one grey, at an end of the range. Else it is a photograph.
LEAST_PAPER = 0.35
#: A larger stack is halved, or the copies made later would not fit in 4 GB.
MOST_PIXELS = 260_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Stack:
    """Pieces at a common size.

    Attributes
    ----------
    lost_in_scan
        How many columns a seam lacks, if the pieces are taken for scans. None says they are not.
    length_spread
        How many rows the pieces' lengths differ by.
    scale
        How many of a picture's rows make one of the `ink`.
    resampled
        Whether the pieces were cut from a sheet and turned upright, so meet only to within a row.
    bumps
        The contours of the pieces' sides, if any are known; see `find_bumps`.
    """

    ink: Ink
    lost_in_scan: int | None = None
    length_spread: int = 0
    scale: float = 1
    resampled: bool = False
    bumps: Signals | None = None

    def take(self, pieces: np.ndarray) -> "Stack":
        """Return some of the pieces."""
        bumps = None if self.bumps is None else self.bumps[pieces]
        return replace(self, ink=self.ink[pieces], bumps=bumps)

    def with_twins(self) -> "Stack":
        """Return the pieces as they are, and then all of them upside down."""
        ink = np.concatenate([self.ink, self.ink[:, ::-1, ::-1]])
        if self.bumps is None:
            return replace(self, ink=ink)
        bumps = np.concatenate([self.bumps, -self.bumps[:, ::-1, ::-1]])
        return replace(self, ink=ink, bumps=bumps)


def stack_ink(pieces: Pieces, names: Sequence[str], *, mixed: bool = False) -> Stack:
    """Return the named pieces' ink. They are taken for scans if cut out, long, or with a rim.

    Pieces that may be `mixed` from several pages each have their own paper and their own black.
    """
    pictures = [pieces.pictures[name] for name in names]
    longest = max(map(len, pictures))
    contours = [_contour(pieces, name) for name in names]
    has_contours = any(contour is not None for contour in contours)
    bumps = find_bumps(contours, longest) if has_contours and not pieces.backs else None
    if pieces.cut_out:
        pictures = _reduced(pictures)
    pictures = _denoised(pictures)

    to_ink = _ink_of_each_grey(pictures)
    if to_ink is None:
        colours = _centred([pieces.in_colour(name) for name in names])
        return Stack(ink=colours[:, :, 2:-2] if pieces.cut_out else colours, bumps=bumps)
    tables = [_own_table(grey, to_ink) if mixed else to_ink for grey in pictures]
    ink, lost_in_scan = _without_rims(_centred(pictures, tables), pieces, longest)
    if ink.size > MOST_PIXELS:
        ink = _halve(ink)

    height = ink.shape[1]
    lengths = [len(picture) for picture in pictures]
    spread = height * (1 - min(lengths) / max(lengths))
    return Stack(
        ink=ink,
        lost_in_scan=lost_in_scan,
        length_spread=round(min(spread, height / 8)),
        scale=longest / height,
        resampled=bool(pieces.sheets),
        bumps=bumps,
    )


def is_photograph(ink: Ink) -> bool:
    """Say whether a stack holds a photograph's colours, and not print on paper."""
    return ink.ndim > 3


def is_blank(ink: Ink) -> NDArray[np.bool_]:
    """Return which pieces hold no more than a speck, away from their two ends."""
    if is_photograph(ink):
        return np.zeros(len(ink), bool)
    return np.array([(piece > DARK).sum() < 3 for piece in _without_ends(ink)])


def white_sides(ink: Ink) -> NDArray[np.float64]:
    """Return the share of each piece's width that is blank at its left, and at its right."""
    return white_ends(_without_ends(ink).swapaxes(1, 2))


def white_ends(ink: Ink) -> NDArray[np.float64]:
    """Return the share of each piece's height that is blank at its top, and at its bottom."""
    if is_photograph(ink):
        return np.zeros((len(ink), 2))
    inked = ink.max(axis=2) > DARK  # (piece, row)
    ends = np.column_stack([inked.argmax(axis=1), inked[:, ::-1].argmax(axis=1)]) / ink.shape[1]
    return np.where(inked.any(axis=1)[:, None], ends, 1)


def _contour(pieces: Pieces, name: str) -> np.ndarray | None:
    """Return a piece's contour, unless it has none or its picture has since been cut or resized."""
    contour = pieces.contours.get(name)
    if contour is None or contour.shape[1] != len(pieces.pictures[name]):
        return None
    return contour


def _without_ends(ink: Ink) -> Ink:
    height = ink.shape[1]
    end = height // 50
    return ink[:, end : height - end]


def _reduced(pictures: list[Grey]) -> list[Grey]:
    """Return scans reduced by a whole factor, to about `SCAN_WIDTH`."""
    factor = round(np.median([grey.shape[1] for grey in pictures]) / SCAN_WIDTH)
    if factor <= 1:
        return pictures
    return [np.asarray(Image.fromarray(grey).reduce(factor)) for grey in pictures]


def _denoised(pictures: list[Grey]) -> list[Grey]:
    """Return the pictures, blurred a little if they are noisy."""
    steps = [np.median(abs(np.diff(grey[:200].astype(int), axis=0))) for grey in pictures]
    if np.median(steps) <= NOISY:
        return pictures
    return [ndimage.uniform_filter(grey, 3) for grey in pictures]


def _ink_of_each_grey(pictures: list[Grey]) -> Ink | None:
    """Return a table from grey level to ink, or None if the pictures are of a photograph."""
    sample = np.concatenate([grey[:: max(1, len(grey) // 50)].ravel() for grey in pictures])
    darkest, lightest = np.quantile(sample, [0.002, 0.998])
    greys = np.arange(256)

    if lightest - darkest > 3 * FAINT:  # Else the pieces are nearly blank.
        histogram = np.bincount(sample, minlength=256) / len(sample)
        share_near = np.convolve(histogram, np.ones(41), "same")  # within 20 levels of each grey
        commonest = np.median(sample[abs(sample - share_near.argmax()) <= 20])
        lightness = (commonest - darkest) / (lightest - darkest)
        if share_near.max() < LEAST_PAPER or 0.25 < lightness < 0.7:
            return None
        if lightness < 0.5:  # light print on dark paper
            greys = 255 - greys
            sample = 255 - sample
    return _table(greys, sample, black=np.quantile(sample, 0.002))


def _own_table(grey: Grey, common: Ink) -> Ink:
    """Return one piece's table from grey level to ink, or the `common` one if it has no print."""
    height, width = grey.shape
    inside = grey[height // 50 : height - height // 50 : 3, width // 8 : width - width // 8]
    greys = np.arange(256) if common[0] > common[-1] else np.arange(256)[::-1]
    counts = np.bincount(inside.ravel(), minlength=256)[greys]
    sample = np.repeat(np.arange(256), counts)  # from the darkest
    black = sample[min(SPECK, len(sample) // 500)]
    paper = sample[3 * len(sample) // 4]
    is_printed_paper = paper - black > 2 * FAINT and common[greys[paper]] < DARK
    return _table(greys, sample[:: 1 + len(sample) // 1000], black) if is_printed_paper else common


def _table(greys: np.ndarray, sample: np.ndarray, black: float) -> Ink:
    """Return the ink of each of the `greys`, on the paper that most of a `sample` shows."""
    paper = np.quantile(sample, 0.75)
    # The paper's own grain, judged from its lighter side, counts as no ink.
    grain = 3 * (np.quantile(sample, 0.97) - paper) + 0.06 * paper
    darkness = (paper - grain - greys) / max(paper - grain - black, paper / 4, 1)
    return (255 * darkness.clip(0, 1)).round().astype(np.uint8)


def _centred(pictures: Sequence[Picture], tables: Sequence[Ink] = ()) -> Ink:
    """Centre pictures in one array, at their usual width, and look each up in its table, if any."""
    height = max(map(len, pictures))
    width = int(np.median([picture.shape[1] for picture in pictures]))
    stack = np.zeros((len(pictures), height, width, *pictures[0].shape[2:]), np.uint8)
    for k, picture in enumerate(pictures):
        top = (height - len(picture)) // 2
        kept = picture[:, from_both_edges(0, picture.shape[1] - 1, width)]
        stack[k, top : top + len(picture)] = tables[k].take(kept) if tables else kept
    return stack


def _without_rims(ink: Ink, pieces: Pieces, longest: int) -> tuple[Ink, int | None]:
    """Cut the unreliable columns off a scan. Return the ink, and `Stack.lost_in_scan`."""
    width = ink.shape[2]
    if width < 8 * WIDEST_RIM:
        # The outermost pixels of a piece that was cut out are mixed with the background.
        return (ink[:, :, 1:-1] if pieces.cut_out else ink), None

    profile = ink.sum(axis=(0, 1), dtype=np.int64) + 1  # by column
    left_shade = _shade(profile)
    right_shade = _shade(profile[::-1])
    has_rim = max(left_shade[0], right_shade[0]) > 0.6
    if not (pieces.cut_out or longest > SCAN_LENGTH or has_rim):
        return ink, None

    left = _rim_width(left_shade)
    right = _rim_width(right_shade)
    ink = ink[:, :, left : width - right]
    is_fine = longest > SCAN_LENGTH or ink.size > MOST_PIXELS
    if pieces.sheets:
        _soften(ink, tuned.SOFTENING if is_fine else tuned.SOFTENING / 2)
    lost = left + right
    if is_fine:  # Its detail is finer than its edges can be trusted, at four times the work.
        ink = _halve(ink)
        lost = (lost + 1) // 2
    ink[ink < FAINT] = 0
    return ink, lost


def _shade(profile: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return how far each outer column is darkened by shadow or whitened by torn fibres."""
    return abs(np.log(profile[:WIDEST_RIM] / profile[WIDEST_RIM : 3 * WIDEST_RIM].mean()))


def _rim_width(shade: NDArray[np.float64]) -> int:
    """Return the number of columns up to the last shaded one, and at least 1."""
    return 1 + int(np.flatnonzero(shade > tuned.RIM_SHADE).max(initial=0))


def _soften(ink: Ink, blur: float) -> None:
    """Even out what cutting from a sheet does to a piece, in place."""
    # Ink in the outermost column alone is a fleck of the background.
    for outer, inner in (0, 1), (-1, -2):
        ink[:, :, outer] *= ndimage.maximum_filter1d(ink[:, :, inner], 3, axis=1) > 2 * FAINT
    # Once halved, a thin line would look different in odd and in even rows.
    for piece in ink:
        piece[:] = ndimage.gaussian_filter1d(piece, blur, axis=0)


def _halve(ink: Ink) -> Ink:
    """Return the mean of each 2 × 2 block. An odd width loses its middle column, not an edge."""
    _, height, width = ink.shape
    columns = np.delete(np.arange(width), [width // 2] * (width % 2))
    halved = np.zeros((len(ink), height // 2, width // 2), np.uint8)
    for half, piece in zip(halved, ink, strict=True):
        quarters = piece[: height // 2 * 2, columns] // 4
        rows = quarters[::2] + quarters[1::2]
        half[:] = rows[:, ::2] + rows[:, 1::2]
    return halved
