"""Read a folder in which each piece has a picture of its own."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from triptych import InputError
from triptych.errors import in_file
from triptych.shreds.images.background import MARK
from triptych.shreds.images.pieces import Cut, Grey, Picture, Pieces, to_grey
from triptych.shreds.images.sheets import cut_one
from triptych.shreds.yours.read.on_sheets import no_pieces_in
from triptych.shreds.yours.read.picture_files import Stored, decode
from triptych.shreds.yours.read.sizes import SHEET_SIDE, as_pieces, misfits, usual_shape

#: A picture may be of a whole sheet if its sides are in at most this ratio.
SHEET_RATIO = 3


def read_one_each(
    stored: Sequence[Stored], *, white: float, colour: bool, progress: Callable[[str], object]
) -> Pieces:
    """Return a piece for each picture, cut out of its background if it has one."""
    by_name = {each.name: each for each in stored}
    backs = pair_faces({each.name: each.title for each in stored})
    # Pictures of one size may be pieces already, so they are kept until the cuts can be compared.
    is_one_size = np.ptp([sorted((each.width, each.height)) for each in stored], axis=0).max() <= 1
    whole = {}
    cuts = {}
    for k, each in enumerate(stored):
        if k % 100 == 0:
            progress(f"Reading picture {k + 1:,} of {len(stored):,}")
        picture, opaque = decode(each, white)
        cut = cut_one(picture, opaque)
        if cut is not None:
            cuts[each.name] = cut if colour else cut._replace(picture=to_grey(cut.picture))
        if cut is None or (is_one_size and opaque is None):
            whole[each.name] = picture if colour else to_grey(picture)

    cuts = _needed(cuts, whole)
    pictures = {name: cuts[name].picture if name in cuts else whole[name] for name in by_name}
    _refuse_misfits(pictures, by_name)
    pieces = as_pieces(pictures)
    if all(map(_is_whole_sheet, pieces.pictures.values())):
        raise no_pieces_in(stored)
    resolutions = {each.dpi for each in stored}
    return replace(
        pieces,
        backs=backs,
        cut_out=2 * len(cuts) > len(stored),
        contours={name: cut.contour for name, cut in cuts.items()},
        dpi=resolutions.pop() if len(resolutions) == 1 else None,
    )


def pair_faces(files: Mapping[str, str]) -> dict[str, str]:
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
    lone = [file_name for name, file_name in files.items() if name not in backs]
    if lone:
        raise InputError(
            f"The pieces have two faces, but there is no other face for {', '.join(lone[:5])}."
            " Add it, or take the lone face out."
        )
    return backs


def _needed(cuts: dict[str, Cut], whole: Mapping[str, Picture]) -> dict[str, Cut]:
    """Return the cuts, without those of pictures that were the size of the uncut ones already.

    What was taken for their background is a dark part of the page, such as a night sky.
    """
    uncut = [picture.shape[1] for name, picture in whole.items() if name not in cuts]
    if 4 * len(uncut) < len(cuts):
        return cuts
    width = np.median(uncut)
    return {
        name: cut
        for name, cut in cuts.items()
        if name not in whole or abs(whole[name].shape[1] - width) > 1
    }


def _refuse_misfits(pictures: Mapping[str, Picture], by_name: Mapping[str, Stored]) -> None:
    usual = usual_shape(pictures)
    for name in misfits(pictures, usual):
        height, width = pictures[name].shape[:2]
        with in_file(by_name[name].path):
            raise InputError(
                f"this is not a piece of this page: it measures {width} × {height} pixels, and a"
                f" usual piece {usual[1]:.0f} × {usual[0]:.0f}. Take it out of the folder."
            )


def _is_whole_sheet(grey: Grey) -> bool:
    """Say whether a picture is large, and has no print that runs off its left or right side."""
    if min(grey.shape) < SHEET_SIDE or max(grey.shape) > SHEET_RATIO * min(grey.shape):
        return False
    sides = grey[:, [3, -4]].astype(int)
    return bool((abs(sides[3:] - sides[:-3]) > MARK).mean(axis=0).max() < 0.01)
