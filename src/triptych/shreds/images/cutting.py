"""Cut one piece out of a picture: upright, with straight edges, and evenly lit."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from triptych.shreds.images.background import MARK, PAPER_SHARE, Background, Levels
from triptych.shreds.images.masks import Mask, eroded
from triptych.shreds.images.perspective import seen_in
from triptych.shreds.images.pieces import Cut, Picture, from_both_edges, to_grey
from triptych.shreds.images.regions import Region, axes_of, sides_of
from triptych.shreds.strips import Array

# These were chosen on eleven pages of S-CDIP and on generated photographs.
CLEAN = 0.8  # A piece begins where this share of a pixel is paper.
FINE = 80  # pixels across a piece, from which it can be turned without interpolation
LOOKALIKE = 0.002  # the share of a piece in the background's colour that makes its notches suspect
FRINGE = 4  # the most columns at each side that a ragged edge leaves tinted
END = 2  # rows at each end, which are mixed with the background


@dataclass(frozen=True, kw_only=True, eq=False)
class Scene:
    """A picture of pieces, and what is known of it as a whole.

    Attributes
    ----------
    step
        How many of its pixels lie along one pixel of a `Region`.
    view
        Undoes the camera's lean, in a `Region`'s pixels.
    full_light
        The background's brightness where the pieces are best lit.
    """

    image: Image.Image
    background: Background
    step: int
    view: Array
    full_light: float


@dataclass(frozen=True, kw_only=True, eq=False)
class _Upright:
    """A piece and its surroundings, with its rough sides and the background's colour by row."""

    pixels: Picture  # (row, column, channel)
    left: Array
    right: Array
    ground: Picture  # (row, channel)


@dataclass(frozen=True, kw_only=True, eq=False)
class _Edge:
    """Where paper begins in each row, and how far print may have moved that inward."""

    places: Array
    doubt: Array


def cut_out(scene: Scene, region: Region, *, colour: bool = True) -> tuple[Cut, Array]:
    """Return a piece, and for each row the share of the full light that falls beside it."""
    upright = _turn_upright(scene, region)
    background = scene.background
    width = float(np.median(upright.right - upright.left))
    reach = min(2 * scene.step + 4, int(width / 2))
    hides_print = _hides_print(upright, background)
    left_edge = _find_edge(upright, background, upright.left, 1, reach)
    right_edge = _find_edge(upright, background, upright.right, -1, reach)
    left = _past_print(left_edge, 1, width, hides_print)
    right = _past_print(right_edge, -1, width, hides_print)
    seen = [left, right] if hides_print else [left_edge.places, right_edge.places]
    contour = np.array(seen, np.float32)

    pixels = upright.pixels if colour else np.atleast_3d(to_grey(upright.pixels))
    piece = _between(pixels, left, right)
    rows = _tidy_ends(piece, upright, background, left, right, reach)
    _remove_fringe(piece)
    light = (upright.ground[rows].mean(axis=1) + 1) / (scene.full_light + 1)
    picture = piece[rows] if piece.shape[2] == 3 else piece[rows, :, 0]
    return Cut(picture=picture, contour=contour[:, rows]), light


def straighten(picture: Picture, mask: Mask, *, exact: bool = False) -> Cut:
    """Cut the paper out of a picture of one upright piece, row by row and pixel for pixel.

    Unless the mask is `exact`, ink at the edge may look like background, so notches are bridged.
    """
    counts = mask.sum(axis=1)
    full = np.flatnonzero(counts > 0.1 * np.median(counts[counts > 0]))
    first = mask[full].argmax(axis=1)
    last = mask.shape[1] - 1 - mask[full, ::-1].argmax(axis=1)
    rows = np.arange(full[0], full[-1] + 1)
    left = np.interp(rows, full, first).round().astype(np.intp)
    right = np.interp(rows, full, last).round().astype(np.intp)

    width = int(np.median(right - left)) + 1
    is_full = right - left > 0.9 * width - 1
    if not exact:
        left = ndimage.grey_opening(left, width // 2 | 1)
        right = ndimage.grey_closing(right, width // 2 | 1)
    ys = rows[:, None]
    xs = from_both_edges(left, right, width)
    straight = picture[ys, xs]
    is_lost = np.outer(right - left < 0.3 * width, np.ones(width, bool))
    # An end that was cut aslant would keep a wedge of the background.
    for end in np.s_[: is_full.argmax()], np.s_[len(rows) - is_full[::-1].argmax() :]:
        is_lost[end] |= ~ndimage.minimum_filter(mask[ys[end], xs[end]], (5, 1))
    straight[is_lost] = np.median(straight[::7], axis=(0, 1))
    return Cut(picture=straight, contour=np.array([left, right], np.float32))


def _turn_upright(scene: Scene, region: Region) -> _Upright:
    """Return a piece on its own axes, at the picture's full resolution."""
    step = scene.step
    to_axes = np.eye(3)
    to_axes[:2, :2] = axes_of(seen_in(scene.view, region.hull))
    to_axes = to_axes @ scene.view
    is_flat = np.array_equal(scene.view, np.eye(3))
    rows, left, right = (
        region.sides if is_flat else sides_of(seen_in(to_axes, region.points.astype(float)))
    )
    rows, left, right = _with_square_ends(rows, left, right)

    margin = 6  # a region's pixels
    corner = np.floor([rows[0] - 1, left.min() - margin])
    height = step * int(rows[-1] + 2 - corner[0])
    width = step * int(right.max() + margin + 2 - corner[1])
    # Pillow counts from a pixel's corner, where a region counts from its middle.
    from_upright = np.diag([1 / step, 1 / step, 1])
    from_upright[:2, 2] = corner - 0.5
    to_picture = np.diag([step, step, 1.0])
    to_picture[:2, 2] = step / 2
    matrix = to_picture @ np.linalg.inv(to_axes) @ from_upright

    def by_row(side: Array) -> Array:
        full_rows = (rows - corner[0] + 0.5) * step - 0.5
        return np.interp(np.arange(height), full_rows, (side - corner[1]) * step)

    left = by_row(left)
    right = by_row(right) + step - 1
    middles = seen_in(matrix, np.column_stack([np.arange(height), (left + right) / 2]))
    ground = scene.background.at(middles / scene.image.size[::-1])
    is_square = abs(to_axes[0, :2]).max() > 0.998  # to the picture, within 4°
    is_fine = bool(is_flat and is_square and np.median(right - left) >= FINE)
    pixels = _transformed(scene.image, matrix, (width, height), ground, is_fine)
    return _Upright(pixels=pixels, left=left, right=right, ground=ground)


def _transformed(
    image: Image.Image, matrix: Array, size: tuple[int, int], ground: Picture, is_fine: bool
) -> Picture:
    """Return the pixels that a matrix on (y, x, 1) leads to. Beyond the picture lies background."""
    terms = (matrix[np.ix_([1, 0, 2], [1, 0, 2])] / matrix[2, 2]).ravel().tolist()
    is_affine = not matrix[2, :2].any()
    turned = image.transform(
        size,
        Image.Transform.AFFINE if is_affine else Image.Transform.PERSPECTIVE,
        terms[:6] if is_affine else terms[:8],
        Image.Resampling.NEAREST if is_fine else Image.Resampling.BICUBIC,
        fillcolor=tuple(np.median(ground, axis=0).astype(int).tolist()),
    )
    return np.atleast_3d(np.asarray(turned))


def _with_square_ends(rows: Array, left: Array, right: Array) -> tuple[Array, Array, Array]:
    """Return rough sides without a thin tail, and straight on where the piece is much narrowed."""
    shares = (right - left + 1) / np.median(right - left + 1)
    first, last = np.flatnonzero(shares > 0.25)[[0, -1]]
    kept = rows[first : last + 1]
    is_full = shares > 0.75
    left, right = (np.interp(kept, rows[is_full], side[is_full]) for side in (left, right))
    return kept, left, right


def _hides_print(upright: _Upright, background: Background) -> bool:
    """Say whether print may look like this background: black or grey ink, or the piece's own."""
    rows = np.arange(0, len(upright.pixels), 5)
    rows = rows[len(rows) // 20 : len(rows) - len(rows) // 20]
    columns = np.linspace(upright.left[rows], upright.right[rows], 20).T[:, 4:-4].astype(int)
    inside = upright.pixels[rows[:, None], columns]
    is_lookalike = background.distance(inside, upright.ground[rows, None]) < background.grain
    ground = np.median(upright.ground, axis=0)
    greys = np.arange(0, 256, 4, dtype=np.uint8)[:, None].repeat(len(ground), axis=1)
    is_grey = background.distance(greys, ground[None]).min() < background.tolerance
    return bool(is_grey or is_lookalike.mean() > LOOKALIKE)


def _find_edge(
    upright: _Upright, background: Background, rough: Array, inward: int, reach: int
) -> _Edge:
    """Find where clean paper begins in each row, within `reach` of a `rough` edge."""
    start = np.rint(rough).astype(int) - inward * reach
    band = _gather(upright.pixels, start[:, None] + inward * np.arange(2 * reach + 1))
    distances = background.distance(band, upright.ground[:, None])  # (row, depth)

    paper = ndimage.percentile_filter(distances[:, -1], 65, 32 * reach + 1)
    faint, half, clean = (
        _crossing(distances, np.maximum(share * paper, background.grain), reach)
        for share in (PAPER_SHARE, 0.5, CLEAN)
    )
    if np.isfinite(faint + clean).mean() < 0.05:
        return _Edge(places=rough + inward, doubt=np.zeros(len(rough)))
    # Black ink is nearer to the background than paper is. It reaches a faint level at the edge,
    # but half-way only beyond the ink.
    blur = np.nanmedian(half - faint)
    is_inked = _bears_print(band, upright.ground, distances / paper.clip(1)[:, None])
    is_inked |= np.isnan(half)
    depth = np.where(is_inked, faint + blur, half) + max(0.5, np.nanmedian(clean - half))
    # Where another piece touches this one, no background shows, and the rough edge must serve.
    places = np.where(np.isfinite(depth), start + inward * depth, rough + inward)
    return _Edge(places=places, doubt=ndimage.maximum_filter1d(is_inked * (1 + 2 * blur), 5))


def _bears_print(band: Picture, ground: Picture, shares: Levels) -> Mask:
    """Return the rows with a pixel that is darker than its blend of paper and background."""
    greys = to_grey(band)
    paper = np.quantile(greys[:, -1], 0.75)
    behind = to_grey(ground[:, None]).astype(np.float32)
    blend = behind + shares.clip(max=1) * (paper - behind)
    return np.count_nonzero((shares > PAPER_SHARE) & (greys < blend - MARK), axis=1) > 0


def _past_print(edge: _Edge, inward: int, width: float, hides_print: bool) -> Array:
    """Return a smooth edge that runs straight on where print makes it seem to turn inward."""
    seen = _despiked(inward * edge.places)
    bridged = ndimage.grey_opening(seen, int(width / 2) | 1)
    found = bridged if hides_print else np.maximum(bridged, seen - edge.doubt)
    return inward * ndimage.gaussian_filter1d(found, 1.5)


def _despiked(edge: Array) -> Array:
    """Return an edge without the loose fibres that stand out from it."""
    return ndimage.median_filter(edge, 7)


def _crossing(distances: Levels, levels: Levels, reach: int) -> Array:
    """Return the depth at which each row rises past its level, from its lowest point outside."""
    rows = np.arange(len(distances))
    lowest = distances[:, : reach + 1].argmin(axis=1)
    is_past = (distances > levels[:, None]) & (np.arange(distances.shape[1]) > lowest[:, None])
    first = is_past.argmax(axis=1)
    before = distances[rows, first - 1]
    rise = np.maximum(distances[rows, first] - before, 1e-3)
    is_found = is_past[rows, first] & (before <= levels)
    return np.where(is_found, first - 1 + (levels - before) / rise, np.nan)


def _gather(pixels: Picture, columns: np.ndarray) -> Picture:
    """Return some columns of each row, which differ from row to row."""
    height, width, n_channels = pixels.shape
    places = columns.clip(0, width - 1) + width * np.arange(height, dtype=columns.dtype)[:, None]
    return pixels.reshape(-1, n_channels).take(places, axis=0)


def _between(pixels: Picture, left: Array, right: Array) -> Picture:
    """Stretch what lies between two edges in each row to their median distance."""
    width = max(2, round(float(np.median(right - left))) + 1)
    shares = np.linspace(0, 1, width, dtype=np.float32)
    places = left.astype("f4")[:, None] + (right - left).astype("f4")[:, None] * shares
    eighths = (8 * places + 0.5).astype(np.int32)
    weight = (eighths & 7).astype(np.uint16).repeat(pixels.shape[2]).reshape(*places.shape, -1)
    before = _gather(pixels, eighths >> 3)
    after = _gather(pixels, (eighths >> 3) + 1)
    return ((before * (8 - weight) + after * weight + 4) >> 3).astype(np.uint8)


def _tidy_ends(
    piece: Picture, upright: _Upright, background: Background, left: Array, right: Array, reach: int
) -> slice:
    """Paint over the background at an end that was cut aslant. Return the rows to keep."""
    height, width = piece.shape[:2]
    zone = max(1, min(height // 4, reach + width // 4))
    paper = np.median(piece[::16, ::2], axis=(0, 1))
    some = np.s_[::16]
    inside = _between(upright.pixels[some], left[some], right[some])
    plain = np.quantile(background.distance(inside, upright.ground[some, None]), 0.25)
    level = max(background.tolerance, float(plain) / 2)
    blank_rows = []
    for rows in np.arange(zone), height - 1 - np.arange(zone):
        seen = _between(upright.pixels[rows], left[rows], right[rows])
        is_paper = background.distance(seen, upright.ground[rows, None]) > level
        is_paper = np.logical_or.accumulate(is_paper, axis=0)
        blank_rows.append(int((is_paper.mean(axis=1) < 0.5).sum()) + END)
        columns = np.linspace(0, is_paper.shape[1] - 1, width).round().astype(int)
        is_clean = eroded(is_paper[:, columns], END)
        piece[rows] = np.where(is_clean[..., None], piece[rows], paper)
    top, bottom = blank_rows
    return slice(min(top, height // 3), height - min(bottom, height // 3))


def _remove_fringe(piece: Picture) -> None:
    """Take the background's tint and shade out of the outer columns at each side, in place."""
    depth = min(FRINGE, piece.shape[1] // 10)
    for outer in range(-depth, depth):
        inner = depth if outer >= 0 else -depth - 1
        own = to_grey(piece[:, [outer]])[:, 0].astype(np.float32)
        within = to_grey(piece[:, [inner]])[:, 0].astype(np.float32)
        ratio = (np.quantile(within, 0.7) + 1) / (np.quantile(own, 0.7) + 1)
        gain = np.clip(ratio, CLEAN, 1 / CLEAN) if -2 <= outer < 2 else 1  # where blur reaches
        tint = piece[:, inner] - within[:, None]
        piece[:, outer] = (gain * own[:, None] + tint).round().clip(0, 255)
