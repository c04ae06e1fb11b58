"""What can be a piece, by its size among the others."""

from collections.abc import Mapping

import numpy as np

from triptych import InputError
from triptych.shreds.images.pieces import Picture, Pieces, to_grey

MAX_PIECES = 2_500
SMALLEST_SIDE = 8  # pixels
SHEET_SIDE = 500  # pixels: a picture with both sides this long may be of a whole sheet


def as_pieces(pictures: Mapping[str, Picture]) -> Pieces:
    """Return grey and coloured pictures as `Pieces`, unless one is too small."""
    sides = {name: min(picture.shape[:2]) for name, picture in pictures.items()}
    narrowest = min(sides, key=sides.__getitem__)
    if sides[narrowest] < SMALLEST_SIDE:
        raise InputError(
            f"Piece {narrowest} is {sides[narrowest]} pixels across, and the least that can be"
            f" matched is {SMALLEST_SIDE}. Scan at a higher resolution."
        )
    return Pieces(
        pictures={name: to_grey(picture) for name, picture in pictures.items()},
        colours={name: picture for name, picture in pictures.items() if picture.ndim == 3},
    )


def usual_shape(pictures: Mapping[str, Picture]) -> list[float]:
    """Return the median height and width."""
    return np.median([picture.shape[:2] for picture in pictures.values()], axis=0).tolist()


def misfits(pictures: Mapping[str, Picture], usual: list[float]) -> list[str]:
    """Return the pictures of another height than is `usual`, or wider than a margin could be."""
    usual_height, usual_width = usual
    found = []
    for name, picture in pictures.items():
        height, width = picture.shape[:2]
        height_fits = 2 / 3 < height / usual_height < 3 / 2
        too_wide = width / usual_width > 3
        too_thin = width < SMALLEST_SIDE <= usual_width
        if too_wide or too_thin or not height_fits:
            found.append(name)
    return found
