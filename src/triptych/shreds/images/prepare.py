"""From pictures to one stack of ink, at a common size and with unreliable rims cut off."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from triptych.shreds.images.pieces import Picture, Pieces, from_both_edges

#: Ink from 0 (paper) to 255, indexed by piece, row and column. A photograph's has three colours.
Ink = NDArray[np.uint8]

FAINT, DARK = 20, 100  # ink that is only a shadow, and ink that is surely print
NOISY = 6  # grey levels between most neighbouring pixels
WIDEST_RIM = 6
SCAN_LENGTH = 2500  # pixels down a piece, beyond which it is taken for a scan
SCAN_WIDTH = 110  # pixels across a scanned piece, beyond which detail is only grain
#: In print, at least this share is near one grey, at an end of the range. Else it is a photograph.
LEAST_PAPER = 0.35
MOST_PIXELS = 260_000_000


class Stack(NamedTuple):
    """Pieces at a common size.

    For a scan, `gap` is the columns that a seam lacks. `play` is how many rows the pieces' lengths
    differ by, and `scale` is how many of a picture's rows make one of the `ink`. Pieces that were
    `resampled`, when cut from a sheet and turned upright, meet only to within a row.
    """

    ink: Ink
    gap: int | None
    play: int
    scale: float
    resampled: bool = False


def stack_ink(pieces: Pieces, names: Sequence[str]) -> Stack:
    """Return the named pieces' ink. They are taken for scans if cut out, long, or with a rim."""
    pictures = [pieces.pictures[name] for name in names]
    longest, width = max(map(len, pictures)), np.median([grey.shape[1] for grey in pictures])
    if pieces.cut_out and (factor := round(width / SCAN_WIDTH)) > 1:
        pictures = [np.asarray(Image.fromarray(grey).reduce(factor)) for grey in pictures]
    if np.median([np.median(abs(np.diff(p[:200].astype(int), axis=0))) for p in pictures]) > NOISY:
        pictures = [ndimage.uniform_filter(grey, 3) for grey in pictures]
    sample = np.concatenate([grey[:: max(1, len(grey) // 50)].ravel() for grey in pictures])
    greys, (darkest, lightest) = np.arange(256), np.quantile(sample, [0.002, 0.998])
    shares = np.convolve(np.bincount(sample, minlength=256) / len(sample), np.ones(41), "same")
    commonest = np.median(sample[abs(sample - shares.argmax()) <= 20])
    place = (commonest - darkest) / max(lightest - darkest, 1)
    if lightest - darkest > 3 * FAINT and (shares.max() < LEAST_PAPER or 0.25 < place < 0.7):
        colours = _stack([pieces.in_colour(name) for name in names])
        return Stack(colours[:, :, 2:-2] if pieces.cut_out else colours, None, 0, 1)
    if lightest - darkest > 3 * FAINT and place < 0.5:  # light print on dark paper
        greys, sample = greys[::-1], 255 - sample
    black, paper = np.quantile(sample, [0.002, 0.75])
    # The paper's own grain, judged from its lighter side, counts as no ink.
    grain = 3 * (np.quantile(sample, 0.97) - paper) + 0.06 * paper
    levels = (paper - grain - greys) / max(paper - grain - black, paper / 4, 1)
    ink, gap = _stack(pictures, (255 * levels.clip(0, 1)).round().astype(np.uint8)), None

    profile, width = ink.sum(axis=(0, 1), dtype=np.int64) + 1, ink.shape[2]
    if width >= 8 * WIDEST_RIM:
        shades = [_shade(profile), _shade(profile[::-1])]
        if pieces.cut_out or longest > SCAN_LENGTH or max(shades[0][0], shades[1][0]) > 0.6:
            left, right = (1 + int(np.flatnonzero(shade > 0.25).max(initial=0)) for shade in shades)
            ink, gap = ink[:, :, left : width - right], (left + right + 1) // 2
            # A scan's detail is finer than its edges can be trusted, at four times the work.
            ink = _halve(_soften(ink) if pieces.sheets else ink)
            ink[ink < FAINT] = 0
    elif pieces.cut_out:  # The outermost pixels are mixed with the background.
        ink = ink[:, :, 1:-1]
    if ink.size > MOST_PIXELS:  # or the copies made later would not fit in 4 GB
        ink = _halve(ink)
    play = ink.shape[1] * (1 - min(map(len, pictures)) / max(map(len, pictures)))
    play = round(min(play, ink.shape[1] / 8))
    return Stack(ink, gap, play, longest / ink.shape[1], bool(pieces.sheets))


def is_blank(ink: Ink) -> NDArray[np.bool_]:
    """Return which pieces hold no more than a speck, away from their two ends."""
    if ink.ndim > 3:
        return np.zeros(len(ink), bool)
    end = ink.shape[1] // 50
    return np.array([(piece[end : len(piece) - end] > DARK).sum() < 3 for piece in ink])


def white_sides(ink: Ink) -> NDArray[np.float64]:
    """Return the share of each piece's width that is blank at its left, and at its right."""
    end = ink.shape[1] // 50
    return white_ends(ink[:, end : ink.shape[1] - end].swapaxes(1, 2))


def white_ends(ink: Ink) -> NDArray[np.float64]:
    """Return the share of each piece's height that is blank at its top, and at its bottom."""
    if ink.ndim > 3:
        return np.zeros((len(ink), 2))
    inked = ink.max(axis=2) > DARK
    ends = np.column_stack([inked.argmax(axis=1), inked[:, ::-1].argmax(axis=1)]) / ink.shape[1]
    return np.where(inked.any(axis=1)[:, None], ends, 1)


def _stack(pictures: Sequence[Picture], to_ink: Ink | None = None) -> Ink:
    """Centre pictures in one array, at their usual width."""
    height, width = max(map(len, pictures)), int(np.median([p.shape[1] for p in pictures]))
    stack = np.zeros((len(pictures), height, width, *pictures[0].shape[2:]), np.uint8)
    for piece, picture in zip(stack, pictures, strict=True):
        top, kept = (
            (height - len(picture)) // 2,
            picture[:, from_both_edges(0, picture.shape[1] - 1, width)],
        )
        piece[top : top + len(picture)] = kept if to_ink is None else to_ink[kept]
    return stack


def _shade(profile: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return how far each outer column is darkened by shadow or whitened by torn fibres."""
    return abs(np.log(profile[:WIDEST_RIM] / profile[WIDEST_RIM : 3 * WIDEST_RIM].mean()))


def _soften(ink: Ink) -> Ink:
    """Even out what cutting from a sheet does to a piece, in place."""
    # Ink in the outermost column alone is a fleck of the background.
    for outer, inner in (0, 1), (-1, -2):
        ink[:, :, outer] *= ndimage.maximum_filter1d(ink[:, :, inner], 3, axis=1) > 2 * FAINT
    # Once halved, a thin line would look different in odd and in even rows.
    for piece in ink:
        piece[:] = ndimage.gaussian_filter1d(piece, 1.5, axis=0)
    return ink


def _halve(ink: Ink) -> Ink:
    ink = np.delete(ink, ink.shape[2] // 2, axis=2) if ink.shape[2] % 2 else ink
    rows = ink.shape[1] // 2 * 2
    quarters = [ink[:, y:rows:2, x::2] // 4 for y in (0, 1) for x in (0, 1)]
    return np.sum(quarters, axis=0, dtype=np.uint8)
