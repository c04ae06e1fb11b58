"""Read pieces from their pictures: a file for each, or many laid on a sheet."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from triptych import InputError
from triptych.cores import count_cores
from triptych.errors import in_file
from triptych.shreds.images.pieces import LONG, Picture, Pieces, Sheet, Source
from triptych.shreds.images.sheets import (
    Mask,
    cut_out,
    find_paper,
    find_regions,
    off_colour,
    straighten,
    without_lid,
)
from triptych.shreds.yours.read.picture_files import count_pixels, decode, find_pictures, to_grey

MAX_PIECES = 2_000
MAX_PIXELS = 1_000_000_000
MAX_IN_COLOUR = 400_000_000  # pixels, past which the colours would not fit in memory
SMALLEST_SIDE = 8  # pixels
THUMBNAIL = 1200  # the most pixels along a side of the copy that is kept of a sheet


def read_pieces(folder: str | Path, *, progress: Callable[[str], object] = str) -> Pieces:
    """Read a picture of many pieces, a folder of such pictures, or a folder with one for each.

    Pieces on a plain or transparent background are cut out and straightened. The pieces in
    `bag.jpg` are named `bag-01`, `bag-02` and so on, from the left. A piece with a file of its own
    takes the file's name, without the extension. Files in pairs such as `000a` and `000b` are the
    two faces of one piece. `progress` is called with a message at each stage.
    """
    files = find_pictures(Path(folder))
    with in_file(folder):
        n_pixels = _check_limits(files)
    # Print can look like pieces in one picture, but not in most.
    some = list(files.values())[:: 1 + len(files) // 8]
    if len(files) == 1 or np.mean([_holds_many(*decode(path)) for path in some]) >= 0.5:
        return _read_sheets(files, progress)
    return _read_one_each(files, n_pixels <= MAX_IN_COLOUR, progress)


def _check_limits(files: Mapping[str, Path]) -> int:
    """Refuse too many pieces or pixels before any is decoded, and return the number of pixels."""
    if len(files) > MAX_PIECES:
        n_faces = 2 if _pair_faces(files) else 1
        if len(files) > n_faces * MAX_PIECES:
            raise InputError(f"the folder holds more than the limit of {MAX_PIECES:,} pieces.")
    pixels = {path.name: count_pixels(path) for path in files.values()}
    if sum(pixels.values()) > MAX_PIXELS:
        raise InputError(
            f"the folder holds more than the limit of {MAX_PIXELS:,} pixels; the largest file is"
            f" {max(pixels, key=pixels.__getitem__)}. Scan at a lower resolution."
        )
    return sum(pixels.values())


def _read_one_each(
    files: Mapping[str, Path], in_colour: bool, progress: Callable[[str], object]
) -> Pieces:
    backs = _pair_faces(files)
    pictures = {}
    n_cut_out = 0
    for k, (name, path) in enumerate(files.items()):
        if k % 100 == 0:
            progress(f"Reading picture {k + 1:,} of {len(files):,}")
        picture, mask = decode(path)
        piece = _only_piece(picture, mask)
        if piece is not None:
            picture = piece
            n_cut_out += 1
        pictures[name] = picture if in_colour else to_grey(picture)

    misfits = _misfits(pictures)
    if misfits:
        height, width = pictures[misfits[0]].shape[:2]
        usual_height, usual_width = _usual_shape(pictures)
        with in_file(files[misfits[0]]):
            raise InputError(
                f"this is not a piece of this page: it measures {width} × {height} pixels, and a"
                f" usual piece {usual_width:.0f} × {usual_height:.0f}. Take it out of the folder."
            )
    return replace(_pieces(pictures), backs=backs, cut_out=2 * n_cut_out > len(files))


def _read_sheets(files: Mapping[str, Path], progress: Callable[[str], object]) -> Pieces:
    pictures: dict[str, Picture] = {}
    sheets = {}
    sources = {}
    touching = []
    fewest = 2 if len(files) == 1 else 0  # pieces on a sheet
    for k, (stem, path) in enumerate(files.items(), 1):
        progress(f"Cutting out picture {k} of {len(files)}")
        picture, mask = decode(path)
        if mask is None:
            mask = off_colour(picture)
        if mask is None and (paper := find_paper(picture)):
            mask = paper.mask
        regions = [] if mask is None else without_lid(find_regions(mask), mask.shape[1])
        if len(regions) < fewest:
            raise InputError(
                f"No separate pieces were found in {path.name}. Lay them apart on a plain sheet of"
                " another colour than the paper, with only that sheet in view. Or give a folder"
                " with a picture of each piece."
            )
        if len(pictures) + len(regions) > MAX_PIECES:
            raise InputError(
                f"With {path.name}, there are over the limit of {MAX_PIECES:,} pieces."
            )

        digits = max(2, len(str(len(regions))))
        named = {f"{stem}-{j:0{digits}}": region for j, region in enumerate(regions, 1)}
        with ThreadPoolExecutor(count_cores()) as pool:
            pictures.update(zip(named, pool.map(partial(cut_out, picture), regions), strict=True))
        touching += [name for name, region in named.items() if region.touched]
        for name, region in named.items():
            y, x = region.points.mean(axis=0).tolist()
            sources[name] = Source(file=path.name, x=x, y=y)
        step = 1 + max(picture.shape) // THUMBNAIL
        sheets[path.name] = Sheet(
            picture=np.asarray(Image.fromarray(picture).reduce(step)),
            outlines={name: region.hull / step for name, region in named.items()},
        )

    left_out = _misfits(pictures)
    pieces = _pieces({name: piece for name, piece in pictures.items() if name not in left_out})
    for piece in pieces.colours.values():  # or a thread of the sheet's colour would mark each seam
        piece[:, [0, -1]] = piece[:, [1, -2]]
    return replace(
        pieces, cut_out=True, sheets=sheets, touching=touching, left_out=left_out, sources=sources
    )


def _pieces(pictures: Mapping[str, Picture]) -> Pieces:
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


def _holds_many(picture: Picture, mask: Mask | None) -> bool:
    """Say whether a picture is a sheet with several pieces on it."""
    if max(picture.shape[:2]) > 2 * LONG * min(picture.shape[:2]):  # itself a strip
        return False
    step = 2 if max(picture.shape) > 3000 else 1
    if mask is not None:
        mask = mask[::step, ::step]
    elif (mask := off_colour(picture[::step, ::step])) is None:
        paper = find_paper(picture[::step, ::step])
        if paper is None or paper.clear_rim <= 0.75:
            return False
        mask = paper.mask
    areas = sorted(len(region.points) for region in find_regions(mask))
    return len(areas) > 1 and sum(areas) > 0.8 * mask.sum() and areas[-2] > areas[-1] / 10


def _only_piece(picture: Picture, mask: Mask | None) -> Picture | None:
    """Return the piece in a picture that has a background, or None if the picture is all piece."""
    exact = mask is not None
    if mask is None:
        paper = find_paper(picture, only_lighter=True)
        if paper is None:
            return None
        mask = paper.mask
        rows = np.flatnonzero(mask.any(axis=1))
        span = max(int(np.ptp(rows)), len(mask) / 2)
        if len(rows) < 0.8 * span:  # a light patch in a dark photograph
            return None
    regions = find_regions(mask[::2, ::2])
    is_tilted = len(regions) == 1 and 0.04 < abs(regions[0].axes[0, 1]) < 0.8
    if is_tilted:
        return cut_out(picture, find_regions(mask)[0])
    return straighten(picture, mask, exact=exact)


def _pair_faces(files: Mapping[str, Path]) -> dict[str, str]:
    """Return each face's opposite, if most names come in pairs such as `000a` and `000b`."""
    faces: dict[str, list[str]] = {}
    for name in files:
        if match := re.fullmatch(r"(.+)[ab]", name, re.IGNORECASE):
            faces.setdefault(match[1], []).append(name)
    backs = {}
    for pair in faces.values():
        if len(pair) == 2:
            front, back = pair
            backs[front] = back
            backs[back] = front
    if len(backs) < 0.6 * len(files):
        return {}
    lone = [path.name for name, path in files.items() if name not in backs]
    if lone:
        raise InputError(
            f"The pieces have two faces, but there is no other face for {', '.join(lone[:5])}."
            " Add it, or take the lone face out."
        )
    return backs


def _usual_shape(pictures: Mapping[str, Picture]) -> list[float]:
    return np.median([picture.shape[:2] for picture in pictures.values()], axis=0).tolist()


def _misfits(pictures: Mapping[str, Picture]) -> list[str]:
    """Return the pictures of another height than the rest, or wider than a margin could be."""
    usual_height, usual_width = _usual_shape(pictures)
    misfits = []
    for name, picture in pictures.items():
        height, width = picture.shape[:2]
        height_fits = 2 / 3 < height / usual_height < 3 / 2
        too_wide = width / usual_width > 3
        too_thin = width < SMALLEST_SIDE <= usual_width
        if too_wide or too_thin or not height_fits:
            misfits.append(name)
    return misfits
