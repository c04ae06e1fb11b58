"""Cut the pieces out of a picture, and account for all the paper in it."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from triptych.shreds.images.background import MARK, Background, extent_of, find_background
from triptych.shreds.images.cutting import Scene, cut_out, straighten
from triptych.shreds.images.lighting import evenly_lit
from triptych.shreds.images.masks import Mask, dilated, eroded, opened
from triptych.shreds.images.perspective import find_view
from triptych.shreds.images.pieces import Cut, Picture, to_grey
from triptych.shreds.images.regions import (
    THICK,
    Region,
    connected_parts,
    into_pieces,
    is_solid,
    whole_ones,
)
from triptych.shreds.strips import Array

#: Pieces are sought in a copy of at most so many pixels. Their edges are found in the original.
WORKING_PIXELS = 3_000_000
#: Anything thinner, in pixels of that copy, is a stroke or a thread.
THINNEST = 5
#: Two lengths are alike if one is more than this share of the other.
ALIKE = 0.99
#: The least share of the rim of a picture of one piece that is background.
CLEAR_RIM = 0.6


@dataclass(frozen=True, kw_only=True, eq=False)
class Cutting:
    """One thing that was cut out. Its `outline` and `centre` are (y, x) in the picture's pixels.

    Attributes
    ----------
    area, ink
        How many of the picture's pixels it covers, and how many of those are print.
    is_regular
        Whether its sides are parallel.
    """

    cut: Cut
    outline: Array
    centre: Array
    area: float
    ink: float
    is_regular: bool
    touched: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class Cuttings:
    """What was cut out of a picture, from left to right, and what there was to cut out.

    Attributes
    ----------
    area
        How many pixels of the sheet are covered by anything.
    ink
        How many pixels are print on paper, on the sheet or off it.
    """

    found: list[Cutting]
    area: float
    ink: float


@dataclass(frozen=True, kw_only=True, eq=False)
class _Parting:
    """The `regions` on a background, where that `shows`, what `covers` it, and where print is."""

    background: Background
    regions: list[Region]
    shows: Mask
    covers: Mask
    is_print: Mask


def cut_sheet(picture: Picture, opaque: Mask | None = None, *, colour: bool = True) -> Cuttings:
    """Cut out everything that lies on a sheet, or that is `opaque`."""
    if opaque is not None:
        picture = _on_a_sheet(picture, opaque)
    image = Image.fromarray(picture)
    step = int(np.ceil(np.sqrt(image.width * image.height / WORKING_PIXELS)))
    small = np.asarray(image.reduce(step))
    background = find_background(small)
    if background is None:
        return Cuttings(found=[], area=0, ink=step**2 * float(_print(small).sum()))

    parting = _best_parting(small, background)
    if not is_solid(parting.covers, THICK // step):  # It is the print on a page that stands out.
        return Cuttings(found=[], area=0, ink=step**2 * float(parting.is_print.sum()))
    regions = parting.regions
    inks, stray_area, stray_ink = _account(parting)
    cuts = _cut_all(_scene(image, parting.background, step, regions), regions, colour)
    found = [
        Cutting(
            cut=cut,
            outline=step * (region.hull + 0.5) - 0.5,
            centre=step * (region.centre + 0.5) - 0.5,
            area=step**2 * region.area,
            ink=step**2 * ink,
            is_regular=region.is_regular,
            touched=region.touched,
        )
        for region, cut, ink in zip(regions, cuts, inks.tolist(), strict=True)
    ]
    return Cuttings(
        found=found,
        area=step**2 * stray_area + sum(each.area for each in found),
        ink=step**2 * stray_ink + sum(each.ink for each in found),
    )


def only_piece(picture: Picture, opaque: Mask | None = None, *, colour: bool = True) -> Cuttings:
    """Return a picture of one strip as if it were a sheet, so that it can join those on sheets."""
    height, width = picture.shape[:2]
    cut = cut_one(picture, opaque) or Cut(picture, contour=np.zeros((2, height), np.float32))
    strip = Cutting(
        cut=cut if colour else cut._replace(picture=to_grey(cut.picture)),
        outline=np.array([(0, 0), (0, width), (height, width), (height, 0)], float),
        centre=np.array([height, width]) / 2,
        area=height * width,
        ink=float(_print(picture).sum()),
        is_regular=True,
        touched=False,
    )
    return Cuttings(found=[strip], area=strip.area, ink=strip.ink)


def cut_one(picture: Picture, opaque: Mask | None = None) -> Cut | None:
    """Return the piece in a picture of one, or None if the picture is all piece."""
    mask = _lighter_than_rim(picture) if opaque is None else opaque
    if mask is None:
        return None
    parts = connected_parts(mask[::2, ::2])
    if not parts:
        return None
    whole = Region(np.argwhere(mask[::2, ::2]).astype(np.int32))
    piece = parts[0] if len(parts) == 1 else whole
    # A light patch in a dark photograph has no parallel sides, or is short.
    if opaque is None and not (piece.is_regular and 2 * piece.length > 0.4 * len(mask)):
        return None
    if len(parts) == 1 and 0.04 < abs(piece.axes[0, 1]) < 0.8:
        tilted = cut_sheet(picture, opaque).found
        if len(tilted) == 1:
            return tilted[0].cut
    return straighten(picture, mask, exact=opaque is not None)


def _lighter_than_rim(picture: Picture) -> Mask | None:
    """Return what stands out from a picture's rim, if that is plain, and darker than paper."""
    every = 1 + len(picture) // 200
    sample = np.atleast_3d(picture)[::every]
    height, width = picture.shape[:2]
    rim = np.zeros(sample.shape[:2], bool)
    rim[:, [0, -1]] = True
    rim[[0, -1]] |= height < 3 * width  # A strip may run the whole height of its picture.
    ground = np.median(sample[rim], axis=0)
    is_near = abs(sample - ground).max(axis=2) < 24
    if is_near[rim].mean() < CLEAR_RIM or is_near.all():
        return None
    if np.median(sample[~is_near], axis=0).mean() <= ground.mean():
        return None
    mask = ~Background.fit(sample, is_near & rim, paper_share=0.45).shows_in(picture)
    return mask if is_solid(mask) else None


def _on_a_sheet(picture: Picture, opaque: Mask) -> Picture:
    """Return the opaque part of a picture on magenta, which little print is."""
    if picture.ndim == 2:
        picture = np.dstack([picture] * 3)
    return np.where(opaque[..., None], picture, np.array([255, 0, 255], np.uint8))


def _print(picture: Picture) -> Mask:
    """Return the thin dark marks that have light paper on both sides."""
    grey = to_grey(picture)
    reach = 3
    padded = np.pad(grey, reach, mode="edge")
    beside = np.minimum(padded[reach:-reach, : -2 * reach], padded[reach:-reach, 2 * reach :])
    above = np.minimum(padded[: -2 * reach, reach:-reach], padded[2 * reach :, reach:-reach])
    around = np.maximum(beside, above)
    paper = np.quantile(grey[::8, ::8], 0.98)
    return (around > 0.8 * paper) & (around - np.minimum(grey, around) > 2 * MARK)


def _best_parting(picture: Picture, background: Background) -> _Parting:
    """Part a picture. If that leaves scraps or short pieces, try a strict background too."""
    usual = _part(picture, background)
    before = _whole_lengths(usual.regions)
    if len(before) == len(usual.regions) and before.min(initial=1) > ALIKE:
        return usual
    strict = _part(picture, background.strict())
    after = _whole_lengths(strict.regions)
    if len(after) == len(before):
        is_better = after.min(initial=1) > before.min(initial=1) / ALIKE
    else:
        is_better = _reach(strict.regions) > _reach(usual.regions) / ALIKE
    return strict if is_better else usual


def _whole_lengths(regions: list[Region]) -> Array:
    """Return the lengths of the whole pieces, as shares of the longest."""
    lengths = np.array([region.length for region in whole_ones(regions)])
    return lengths / lengths.max(initial=1)


def _reach(regions: list[Region]) -> float:
    return sum(region.length for region in whole_ones(regions))


def _part(picture: Picture, background: Background) -> _Parting:
    shows = background.shows_in(picture)
    sheet = eroded(extent_of(shows))
    is_print = _print(picture)
    return _Parting(
        background=background,
        regions=_find_pieces(~shows & sheet, ~shows & ~sheet, is_print & ~shows),
        shows=shows,
        covers=~shows & eroded(sheet, 2),
        is_print=is_print,
    )


def _account(parting: _Parting) -> tuple[Array, float, float]:
    """Return the print within each region's outline, and the area and the print within none."""
    drawing = Image.new("I", parting.covers.shape[::-1])
    for number, region in enumerate(parting.regions, 1):
        ImageDraw.Draw(drawing).polygon(region.outline[::4, ::-1].ravel().tolist(), fill=number)
    labels = np.asarray(drawing)
    inks = np.bincount(labels[parting.is_print], minlength=len(parting.regions) + 1)[1:]
    elsewhere = ~dilated(labels > 0, 4) & ~parting.shows
    area = opened(parting.covers & elsewhere, THINNEST // 2).sum()
    return inks.astype(float), float(area), float((parting.is_print & elsewhere).sum())


def _ink_on(region: Region, is_print: Mask) -> float:
    return float(is_print[tuple(region.points.T)].sum())


def _mask_of(regions: list[Region], shape: tuple[int, ...]) -> Mask:
    mask = np.zeros(shape, bool)
    for region in regions:
        mask[tuple(region.points.T)] = True
    return mask


def _find_pieces(covered: Mask, beyond: Mask, is_print: Mask) -> list[Region]:
    """Return the pieces on a sheet, with any printed strip that hides the sheet's edge."""
    regions = connected_parts(covered)
    if not regions:
        return []
    usual = sorted(regions, key=lambda region: region.area)[len(regions) // 2]
    if (is_print & beyond).any():
        ink = np.mean([_ink_on(region, is_print) for region in regions])
        at_edge = [
            part
            for part in connected_parts(beyond)
            if part.area < 1.5 * usual.area
            and abs(part.axes[0] @ usual.axes[0]) > 0.9
            and _ink_on(part, is_print) > ink / 20
        ]
        if at_edge:
            regions = connected_parts(covered | _mask_of(at_edge, covered.shape))
    near_edge = dilated(beyond, 2)
    pieces = into_pieces([r for r in regions if not _is_lid(r, usual, near_edge, is_print)])
    return [piece for piece in pieces if min(piece.length, piece.width) >= THINNEST]


def _is_lid(region: Region, usual: Region, near_edge: Mask, is_print: Mask) -> bool:
    """Say whether a region is a blank sliver along the sheet's edge, where that is not straight."""
    is_thin = region.area / region.length < usual.width / 2
    if not is_thin or _ink_on(region, is_print) > region.area / 100:
        return False
    return bool(near_edge[tuple(region.points.T)].sum() > region.length / 2)


def _scene(image: Image.Image, background: Background, step: int, regions: list[Region]) -> Scene:
    beside = np.vstack([np.zeros((1, 2)), *(region.points[::50] for region in regions)])
    brightness = background.at(step * beside / image.size[::-1]).mean(axis=1)
    return Scene(
        image=image,
        background=background,
        step=step,
        view=find_view(regions),
        full_light=float(np.quantile(brightness, 0.95)),
    )


def _cut_all(scene: Scene, regions: list[Region], colour: bool) -> list[Cut]:
    """Cut out each region, and bring them all to the light of the brightest paper."""
    if not regions:
        return []
    cuts, lights = zip(*(cut_out(scene, region, colour=colour) for region in regions), strict=True)
    pictures = evenly_lit([cut.picture for cut in cuts], lights)
    return [cut._replace(picture=picture) for cut, picture in zip(cuts, pictures, strict=True)]
