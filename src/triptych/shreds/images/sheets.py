"""Tell paper from the plain background that it lies on, and cut each piece out straight."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from scipy.spatial import ConvexHull, KDTree

from triptych.shreds.images.pieces import LONG, Picture, from_both_edges
from triptych.shreds.strips import Array

Mask = NDArray[np.bool_]

PLAIN = 24  # how far a colour may stray from the background's, in its worst channel
SHADOW = 0.6  # the share of its brightness that the background keeps in a piece's shadow
THICK = 9  # pixels: a piece is at least this wide, and a pen stroke seldom is
CRUMB = 0.03  # of a usual piece's area
WIDE = 1.4  # usual widths past which a piece is pointed out
DOUBLE = 1.75  # usual widths past which it is parted


class Paper(NamedTuple):
    """Where a picture is not background, and how far that looks like pieces on a sheet."""

    mask: Mask
    clear_rim: float  # the share of the picture's rim that is background


@dataclass(frozen=True, eq=False)
class Region:
    """The pixels of one piece, as rows of (y, x), and whether it seems to touch another."""

    points: NDArray[np.int32]
    touched: bool = False

    @cached_property
    def hull(self) -> Array:
        """The corners of its convex outline."""
        ends = np.flatnonzero(np.diff(self.points[:, 0]))
        rim = self.points[np.r_[0, ends, ends + 1, -1]]
        return rim[ConvexHull(rim, qhull_options="QJ").vertices].astype(float)

    @cached_property
    def axes(self) -> Array:
        """Unit vectors down and across the least rectangle round it, turned by at most 45°."""
        corners = self.hull
        steps = corners - np.roll(corners, 1, axis=0)
        angles = (np.arctan2(*steps.T) + np.pi / 4) % (np.pi / 2) - np.pi / 4
        cos = np.cos(angles)
        sin = np.sin(angles)
        turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
        sides = np.ptp(turns @ corners.T, axis=2)
        best = sides.prod(axis=1).argmin()
        down, across = turns[best]
        is_lying = sides[best, 1] > LONG * sides[best, 0]  # A strip is stood on its end.
        return np.array([across, -down] if is_lying else [down, across])

    @property
    def length(self) -> float:
        return float(np.ptp(self.hull @ self.axes[0])) + 1


def find_paper(picture: Picture, *, only_lighter: bool = False) -> Paper | None:
    """Return what stands out from the colour at a picture's rim, unless that is only print.

    The background's colour may change slowly, as it does under a lamp.
    """
    colours = np.atleast_3d(picture)
    height, width = colours.shape[:2]
    ys, xs = (np.linspace(0, n - 1, min(n, 100)).round().astype(int) for n in (height, width))
    sample = colours[np.ix_(ys, xs)].astype(np.float32)
    rim = np.zeros(sample.shape[:2], bool)
    rim[:, [0, -1]] = True
    rim[[0, -1]] |= height < 3 * width  # A strip may run the whole height of its picture.
    terms = np.kron(np.vander(ys / height, 3), np.vander(xs / width, 3)).reshape(*rim.shape, 9)
    ground = np.median(sample[rim], axis=0)
    distance = abs(sample - ground).max(axis=2)
    for _ in range(3):  # Fit the lighting, as a biquadratic, to what looks like background so far.
        near = terms[distance < PLAIN]
        offsets = sample[distance < PLAIN] - ground
        weights = np.linalg.solve(near.T @ near + 0.01 * np.eye(9), near.T @ offsets)
        distance = abs(sample - ground - terms @ weights).max(axis=2)
    clear_rim = float(np.mean(distance[rim] < PLAIN))
    stands_out = distance >= PLAIN
    if clear_rim < 0.6 or not stands_out.any():
        return None
    paper = np.median(sample[stands_out], axis=0)
    if paper.mean() <= ground.mean() and (only_lighter or clear_rim < 0.95):
        return None
    mask = _paper_mask(colours, ground, paper, weights)
    return Paper(mask=mask, clear_rim=clear_rim) if is_solid(mask) else None


def off_colour(picture: Picture) -> Mask | None:
    """Return what is not of the commonest saturated colour, if a fifth of the picture has one."""
    if picture.ndim == 2:
        return None
    sample = picture[::16, ::16].reshape(-1, 3).astype(np.float32)
    is_saturated = np.ptp(sample, axis=1) > 60
    if is_saturated.mean() < 0.2:
        return None
    ground = np.median(sample[is_saturated], axis=0)
    chroma = ground - ground.mean()
    return picture @ (chroma / (chroma @ chroma)) < 0.5


def without_lid(regions: list[Region], width: int) -> list[Region]:
    """Return the regions that do not run along the left or right rim of their picture."""
    return [r for r in regions if np.isin(r.points[:, 1], (0, width - 1)).sum() < r.length / 2]


def _paper_mask(colours: Picture, ground: Array, paper: Array, lighting: Array) -> Mask:
    """Look up every pixel, less the fitted lighting, in a table of the colours that are paper."""
    height, width = colours.shape[:2]
    # The background is its own colour, in shadow too, and up to half-way to the paper's.
    shades = np.vstack(
        [np.linspace(SHADOW * ground, ground, 8), np.linspace(ground, (ground + paper) / 2, 16)]
    )
    cube = np.indices([32] * len(ground)).reshape(len(ground), -1).T * 8 + 3.5
    past_half = (cube - (ground + paper) / 2) @ (paper - ground) > 0
    is_paper = past_half | (KDTree(shades).query(cube)[0] > 1.5 * PLAIN)
    down, across = (np.vander(np.arange(n) / n, 3).astype("f4") for n in (height, width))
    mask = np.zeros((height, width), bool)
    for rows in np.array_split(np.arange(height), 1 + mask.size // 200_000):
        index = np.zeros((len(rows), width), np.int32)
        for channel, weight in enumerate(lighting.T.astype("f4").reshape(-1, 3, 3)):
            level = colours[rows, :, channel] - down[rows] @ weight @ across.T
            index = 32 * index + (level.clip(0, 255).astype(np.uint8) >> 3)
        mask[rows] = is_paper[index]
    return mask


def is_solid(mask: Mask) -> bool:
    """Say whether a mask is of pieces, and not of strokes."""
    part = mask[:: 1 + mask.size // 10**7]  # On a large sheet, a stroke is thicker too.
    solid = ndimage.maximum_filter(ndimage.minimum_filter(part, THICK), THICK)
    return bool(solid.sum() > 0.25 * part.sum())


def find_regions(mask: Mask) -> list[Region]:
    """Return a mask's pieces from left to right, without crumbs, and parted where they touch."""
    labels, _ = ndimage.label(ndimage.maximum_filter(ndimage.minimum_filter(mask, 3), 3))
    areas = np.bincount(labels.ravel())[1:]
    if not len(areas):
        return []
    ranked = np.sort(areas)
    usual = ranked[np.searchsorted(ranked.cumsum(), ranked.sum() / 4)]
    regions = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if areas[label - 1] >= max(CRUMB * usual, THICK**2):
            points = np.argwhere(labels[box] == label) + np.array([side.start for side in box])
            regions.append(Region(points.astype(np.int32)))
    if len(regions) < 2:
        return regions
    regions = _mended(regions)
    widths = [np.median(np.ptp(_edges(_upright(region)[0])[:2], axis=0)) + 1 for region in regions]
    width = np.quantile(widths, 0.4, method="lower")
    parts = []
    for region, own in zip(regions, widths, strict=True):
        if own > DOUBLE * width:
            parts.extend(_parted(region, width))
        else:
            parts.append(replace(region, touched=own > WIDE * width))
    return sorted(parts, key=lambda region: region.points[:, 1].mean())


def cut_out(picture: Picture, region: Region) -> Picture:
    """Return one piece, upright and with straight edges."""
    mask, axes, corner = _upright(region)
    # Pillow counts from a pixel's corner, and takes (x, y).
    y0, x0 = (corner - 0.5) @ axes + 0.5
    turn = axes[::-1, ::-1].T
    low = np.maximum(region.hull.min(axis=0).astype(int) - 3, 0)
    high = region.hull.max(axis=0).astype(int) + 4
    near = Image.fromarray(picture[low[0] : high[0], low[1] : high[1]])
    matrix = np.column_stack([turn, [x0 - low[1], y0 - low[0]]]).ravel().tolist()
    upright = near.transform(
        mask.shape[::-1], Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC
    )
    return straighten(np.asarray(upright), mask)[2:-2]  # The ends are mixed with the background.


def straighten(picture: Picture, mask: Mask, *, exact: bool = False) -> Picture:
    """Cut the paper out row by row, so that both of its edges come out straight.

    Unless the mask is `exact`, ink at the edge may look like background, so notches are bridged.
    """
    left, right, rows = _edges(mask)
    width = int(np.median(right - left)) + 1
    is_full = right - left > 0.9 * width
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
    return straight


def _edges(mask: Mask) -> NDArray[np.intp]:
    """Return the paper's first and last column, and the row, for each row that it spans."""
    counts = mask.sum(axis=1)
    full = np.flatnonzero(counts > 0.1 * np.median(counts[counts > 0]))
    first = mask[full].argmax(axis=1)
    last = mask.shape[1] - 1 - mask[full, ::-1].argmax(axis=1)
    rows = np.arange(full[0], full[-1] + 1)
    left = np.interp(rows, full, first).round()
    right = np.interp(rows, full, last).round()
    return np.array([left, right, rows], np.intp)


def _upright(region: Region) -> tuple[Mask, Array, Array]:
    """Return a region's mask on its own axes, those axes, and the mask's corner on them."""
    axes = region.axes
    if abs(axes - axes.round()).max() < 0.002:
        axes = axes.round()
    places = np.rint(axes @ region.points.T).astype(np.int32)
    corner = places.min(axis=1) - 2
    mask = np.zeros(places.max(axis=1) - corner + 3, bool)
    mask[tuple(places - corner[:, None])] = True
    return ndimage.binary_closing(mask, np.ones((3, 3))), axes, corner


def _mended(regions: list[Region]) -> list[Region]:
    """Rejoin the parts of any strip that a band of ink, as dark as the background, cuts in two."""
    lengths = [region.length for region in regions]
    whole = np.quantile(lengths, 0.8, method="higher")
    short = [r for r, length in zip(regions, lengths, strict=True) if length < 0.9 * whole]
    kept = [region for region in regions if region not in short]
    short.sort(key=lambda region: len(region.points))
    while short:
        region = short.pop()
        axes = region.axes
        for other in sorted(short, key=lambda r: np.ptp([r.points[0], region.points[0]], 0).sum()):
            _, own_width = np.ptp(region.hull @ axes.T, axis=0)
            along, across = np.ptp(np.vstack([region.hull, other.hull]) @ axes.T, axis=0)
            if along < 1.05 * whole and across < 1.5 * own_width + 0.01 * along:
                points = np.vstack([region.points, other.points])
                region = Region(points[np.lexsort(points.T[::-1])])
                short.remove(other)
        kept.append(region)
    return kept


def _parted(region: Region, width: float) -> list[Region]:
    """Part strips that touch, by giving each pixel to the nearest of their middle lines."""
    mask, axes, corner = _upright(region)
    mask = ndimage.binary_closing(mask, np.ones((int(width) // 2 | 1, 1)))  # over dark print
    middles = {}
    slits = 0
    for y in range(0, len(mask), 4):
        runs = np.flatnonzero(np.diff(mask[y], prepend=False, append=False)).reshape(-1, 2)
        counts = np.rint(np.diff(runs)[:, 0] / width).astype(int)
        slits += int(np.count_nonzero(counts) > 1)
        middles[y] = [
            start + (stop - start) * (k + 0.5) / count - 0.5
            for (start, stop), count in zip(runs, counts, strict=True)
            for k in range(count)
        ]
    count = int(np.quantile([len(row) for row in middles.values()], 0.75, method="lower"))
    rows = [y for y, row in middles.items() if len(row) == count]
    # With no slit, and no step at either end, it may be one wide strip.
    if count < 2 or len(rows) < 4 or (slits < len(rows) / 5 and np.ptp(rows) > len(mask) - 24):
        return [Region(region.points, touched=True)]
    y, x = (region.points @ axes.T - corner).T
    lines = np.transpose([middles[y] for y in rows])
    gaps = [
        abs(x - np.polynomial.Polynomial.fit(rows, line, 3)(y.clip(rows[0], rows[-1])))
        for line in lines
    ]
    nearest = np.argmin(gaps, axis=0)
    return [Region(region.points[nearest == k], touched=True) for k in np.unique(nearest)]
