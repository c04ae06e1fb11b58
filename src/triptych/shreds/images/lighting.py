"""Take a lamp's gradient and a hand's shadow off the pieces of one picture.

Print darkens only a piece, and a stain only the sheet. So a piece is brightened only where both it
and the background beside it are darker than elsewhere.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import ndimage

from triptych.shreds.images.background import Levels
from triptych.shreds.images.pieces import Picture, to_grey
from triptych.shreds.strips import Array

EVEN = 0.93  # Light that nowhere falls below this share is left as it is.
DEEPEST_SHADOW = 0.25  # the least share of the light that is made up for
BLOCKS = 10  # across a piece, within each of which the light is even


def evenly_lit(pieces: Sequence[Picture], lights: Sequence[Array]) -> list[Picture]:
    """Return the pieces as bright as the best lit, given the light beside each of their rows."""
    if min(light.min() for light in lights) > EVEN:
        return list(pieces)
    papers = [_paper_in_blocks(piece) for piece in pieces]
    best = max(1, np.quantile(np.concatenate([paper.ravel() for paper in papers]), 0.95))
    return [
        _brightened(piece, _shade(paper / best, light))
        for piece, paper, light in zip(pieces, papers, lights, strict=True)
    ]


def _paper_in_blocks(piece: Picture) -> Levels:
    """Return the brightness that each block of a piece would have with no print on it."""
    side = max(2, piece.shape[1] // BLOCKS)
    grey = to_grey(piece)
    n_rows, n_columns = (max(1, length // side) for length in grey.shape)
    lightest = np.maximum.reduceat(grey, side * np.arange(n_rows), axis=0)
    lightest = np.maximum.reduceat(lightest, side * np.arange(n_columns), axis=1)
    closed = ndimage.grey_closing(lightest, (BLOCKS - 1, 3), mode="nearest")
    return ndimage.uniform_filter(closed.astype(np.float32), 3)


def _shade(paper: Levels, light: Array) -> Levels:
    """Return the share of the light in each block: the paper's, as far as the background agrees."""
    # The background is seen in coarse cells, and its gloss hides part of any shadow.
    least = ndimage.minimum_filter1d(light, 1 + len(light) // 15) ** 2
    floor = least[np.linspace(0, len(light) - 1, len(paper)).astype(int)]
    return np.maximum(paper, floor[:, None]).clip(DEEPEST_SHADOW, 1).astype(np.float32)


def _brightened(piece: Picture, shade: Levels) -> Picture:
    if shade.min() > 0.98:
        return piece
    size = piece.shape[1], piece.shape[0]
    gain = np.asarray(Image.fromarray(1 / shade).resize(size, Image.Resampling.BILINEAR))
    lit = piece * (gain if piece.ndim == 2 else gain[..., None])
    return (lit + 0.5).clip(max=255).astype(np.uint8)
