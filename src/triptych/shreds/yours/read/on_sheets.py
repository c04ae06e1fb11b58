"""Read pictures that each show many pieces, and check that all their paper was used."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from triptych import InputError
from triptych.report import listed
from triptych.shreds.images.alike import brought_together
from triptych.shreds.images.pieces import LONG, Picture, Pieces, Sheet, Source
from triptych.shreds.images.sheets import Cutting, Cuttings, cut_sheet, only_piece
from triptych.shreds.yours.read.picture_files import Stored, decode
from triptych.shreds.yours.read.sizes import SHEET_SIDE, as_pieces, misfits

#: A sheet's paper is not all used if this share of one piece's area, or of its print, is left over.
LEFT_OVER = 0.5
#: Less print than this share of a piece's area is dust.
DUST = 0.01
#: A thing with more print than this share of its area is a letter, and not a piece.
MOST_INK = 0.25


@dataclass(frozen=True, kw_only=True, eq=False)
class CutSheet:
    """What was cut out of a `stored` picture, and a copy of that with one in `step` pixels."""

    stored: Stored
    cuttings: Cuttings
    thumbnail: Picture
    step: int

    @property
    def named(self) -> dict[str, Cutting]:
        """Everything that was cut out, numbered from the left."""
        found = self.cuttings.found
        digits = max(2, len(str(len(found))))
        return {f"{self.stored.name}-{k:0{digits}}": each for k, each in enumerate(found, 1)}

    @property
    def n_sure(self) -> int:
        """How many pieces it shows, or 0 if they may be only the print on one piece."""
        is_large = min(self.stored.width, self.stored.height) >= SHEET_SIDE
        areas = [
            each.area
            for each in self.cuttings.found
            if each.is_regular and (each.ink or is_large) and each.ink < MOST_INK * each.area
        ]
        areas = [area for area in areas if area > np.median(areas) / 2]
        is_sure = len(areas) > 1 and sum(areas) > self.cuttings.area / 3
        return len(areas) if is_sure else 0


def is_strip(stored: Stored) -> bool:
    """Say whether a picture is too narrow to hold more than one piece."""
    return max(stored.width, stored.height) > 2 * LONG * min(stored.width, stored.height)


def cut_stored(stored: Stored, *, white: float, colour: bool, thumbnail: int) -> CutSheet:
    """Decode a picture and cut it up. Keep a copy with up to `thumbnail` pixels along a side."""
    picture, opaque = decode(stored, white)
    cut = only_piece if is_strip(stored) else cut_sheet
    step = 1 + max(picture.shape) // thumbnail
    return CutSheet(
        stored=stored,
        cuttings=cut(picture, opaque, colour=colour),
        thumbnail=np.asarray(Image.fromarray(picture).reduce(step)),
        step=step,
    )


def gather(sheets: Sequence[CutSheet]) -> Pieces:
    """Return the pieces of all the sheets, at one scale, with an account of what is not a piece."""
    by_sheet = [{name: each.cut for name, each in sheet.named.items()} for sheet in sheets]
    cuts, dpi = brought_together(by_sheet, [sheet.stored.dpi for sheet in sheets])
    found = {name: each for sheet in sheets for name, each in sheet.named.items()}
    pictures = {name: cut.picture for name, cut in cuts.items()}
    left_out = misfits(pictures, _printed_shape(pictures, found)) if found else []
    used = {name: found[name] for name in found if name not in left_out}
    if sum(each.is_regular for each in used.values()) < 2:
        raise no_pieces_in([sheet.stored for sheet in sheets])

    unused = {sheet.stored.title: _unused_share(sheet, used) for sheet in sheets}
    return replace(
        as_pieces({name: pictures[name] for name in used}),
        cut_out=True,
        sheets={sheet.stored.title: _outlined(sheet) for sheet in sheets},
        touching=[name for name, each in used.items() if each.touched],
        left_out=left_out,
        contours={name: cuts[name].contour for name in used},
        sources={name: source for sheet in sheets for name, source in _sources(sheet).items()},
        unused={title: share for title, share in unused.items() if share},
        empty=[s.stored.title for s in sheets if not s.named and not unused[s.stored.title]],
        dpi=dpi,
    )


def no_pieces_in(stored: Sequence[Stored]) -> InputError:
    """Return the refusal of pictures that could not be cut up."""
    return InputError(
        f"No separate pieces were found in {listed((each.title for each in stored), most=3)}. Lay"
        " them apart on a plain sheet of another colour than the paper. Or give a folder with a"
        " picture of each piece."
    )


def _printed_shape(pictures: Mapping[str, Picture], found: Mapping[str, Cutting]) -> list[float]:
    """Return the usual height and width of a piece, however many scraps lie among the pieces."""
    shapes = np.array([picture.shape[:2] for picture in pictures.values()])
    votes = [np.sqrt(found[name].area) * (1 + 3 * found[name].is_regular) for name in pictures]
    return [np.quantile(side, 0.5, weights=votes, method="inverted_cdf") for side in shapes.T]


def _unused_share(sheet: CutSheet, used: Mapping[str, Cutting]) -> float:
    """Return the share of a sheet's paper, or of its print, that is in no piece; 0 if little is."""
    own = [each for name, each in sheet.named.items() if name in used]
    usual_area = np.median([each.area for each in own or used.values()])
    usual_ink = max(np.mean([each.ink for each in own or used.values()]), DUST * usual_area)
    area = sheet.cuttings.area - sum(each.area for each in own)
    ink = sheet.cuttings.ink - sum(each.ink for each in own)
    return max(
        area / sheet.cuttings.area if area > LEFT_OVER * usual_area else 0,
        ink / sheet.cuttings.ink if ink > LEFT_OVER * usual_ink else 0,
    )


def _outlined(sheet: CutSheet) -> Sheet:
    outlines = {name: each.outline / sheet.step for name, each in sheet.named.items()}
    return Sheet(picture=sheet.thumbnail, outlines=outlines)


def _sources(sheet: CutSheet) -> dict[str, Source]:
    return {
        name: Source(file=sheet.stored.title, x=float(each.centre[1]), y=float(each.centre[0]))
        for name, each in sheet.named.items()
    }
