"""Part a mask of paper into the pixels of each piece."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import ConvexHull

from triptych.shreds.images.masks import Mask, opened
from triptych.shreds.images.pieces import LONG
from triptych.shreds.strips import Array

THICK = 9  # pixels: a piece is at least this wide, and a pen stroke seldom is
CRUMB = 0.03  # of a usual piece's area
WIDE = 1.4  # usual widths past which a piece is pointed out
DOUBLE = 1.75  # usual widths past which it is parted
MANY_SHORT = 0.35  # the share of short parts past which every strip may be in several


@dataclass(frozen=True, eq=False)
class Region:
    """The pixels of one piece, as rows of (y, x) from the top, and whether it touches another."""

    points: NDArray[np.int32]
    touched: bool = False

    @property
    def area(self) -> int:
        """How many pixels it has."""
        return len(self.points)

    @cached_property
    def centre(self) -> Array:
        """The mean of its pixels, as (y, x)."""
        return np.array([axis.mean() for axis in self.points.T])

    @cached_property
    def hull(self) -> Array:
        """The corners of its convex outline."""
        ends = np.flatnonzero(np.diff(self.points[:, 0]))
        rim = self.points[np.r_[0, ends, ends + 1, -1, 0, -1]]
        return rim[ConvexHull(rim, qhull_options="QJ").vertices].astype(float)

    @cached_property
    def axes(self) -> Array:
        """Unit vectors down and across it."""
        return axes_of(self.hull)

    @cached_property
    def sides(self) -> Array:
        """Three rows: each place down its axes, and its first and its last place across there."""
        return sides_of(self.points @ self.axes.T)

    @property
    def outline(self) -> Array:
        """Points of (y, x) down its left side and up its right, round any print on it."""
        rows, left, right = self.sides
        return np.column_stack([np.r_[rows, rows[::-1]], np.r_[left, right[::-1]]]) @ self.axes

    @cached_property
    def length(self) -> float:
        """How far it reaches down its axes."""
        return float(np.ptp(self.hull @ self.axes[0])) + 1

    @cached_property
    def width(self) -> float:
        """The median distance between its sides."""
        _, left, right = self.sides
        return float(np.median(right - left)) + 1

    @cached_property
    def is_regular(self) -> bool:
        """Whether its sides keep their distance, or close in steadily, as cut ones do."""
        rows, left, right = self.sides
        if len(rows) < THICK:
            return False
        trend = np.polynomial.Polynomial.fit(rows, right - left, 1)(rows)
        is_even = abs(right - left - trend) < 0.2 * self.width
        return bool(is_even.sum() > 0.6 * self.length)


def axes_of(hull: Array) -> Array:
    """Return unit vectors down and across the least rectangle round a convex outline.

    They are turned by at most 45°, except that a strip is stood on its end.
    """
    steps = hull - np.roll(hull, 1, axis=0)
    angles = (np.arctan2(*steps.T) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    cos = np.cos(angles)
    sin = np.sin(angles)
    turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    sides = np.ptp(turns @ hull.T, axis=2)
    best = sides.prod(axis=1).argmin()
    down, across = turns[best]
    is_lying = sides[best, 1] > LONG * sides[best, 0]
    axes = np.array([across, -down] if is_lying else [down, across])
    return axes.round() if abs(axes - axes.round()).max() < 0.001 else axes


def sides_of(places: Array) -> Array:
    """Return the whole rows that points of (y, x) lie in, and each one's least and greatest x.

    Short notches, which print leaves on a background of its own colour, are bridged.
    """
    rows = np.rint(places[:, 0]).astype(np.intp)
    across = np.ascontiguousarray(places[:, 1], dtype=float)
    top = rows.min()
    rows -= top
    left = np.full(rows.max() + 1, np.inf)
    right = -left
    np.minimum.at(left, rows, across)
    np.maximum.at(right, rows, across)
    filled = np.flatnonzero(np.isfinite(left))
    notch = int(np.median((right - left)[filled]) / 2) | 1
    left, right = np.pad([left[filled], right[filled]], ((0, 0), (notch, notch)), "edge")
    left = ndimage.grey_opening(left, notch)[notch:-notch]
    right = ndimage.grey_closing(right, notch)[notch:-notch]
    return np.array([filled + top, left, right])


def is_solid(mask: Mask, thick: int = THICK) -> bool:
    """Say whether a mask is of pieces, and not of strokes."""
    part = mask[:: 1 + mask.size // 10**7]  # On a large sheet, a stroke is thicker too.
    return bool(opened(part, max(1, thick // 2)).sum() > 0.25 * part.sum())


def connected_parts(mask: Mask) -> list[Region]:
    """Return the connected parts of a mask, without threads and crumbs."""
    labels, _ = ndimage.label(opened(mask))
    areas = np.bincount(labels[labels > 0])[1:]
    if not len(areas):
        return []
    ranked = np.sort(areas)
    usual = ranked[np.searchsorted(ranked.cumsum(), ranked.sum() / 4)]
    regions = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        if areas[label - 1] >= max(CRUMB * usual, THICK**2):
            points = np.argwhere(labels[box] == label) + np.array([side.start for side in box])
            regions.append(Region(points.astype(np.int32)))
    return regions


def into_pieces(regions: list[Region]) -> list[Region]:
    """Rejoin what ink has parted, and part what touches. Return the pieces from left to right."""
    if not regions:
        return []
    regions = _mended(regions)
    longest = max(region.length for region in regions)
    widths = [_paper_width(region) for region in regions if region.length > longest / 3]
    width = float(np.quantile(widths, 0.4, method="lower"))
    pieces = []
    for region in regions:
        if region.width > DOUBLE * width:
            pieces.extend(_parted(region, width))
        else:
            pieces.append(replace(region, touched=region.width > WIDE * width))
    return sorted(pieces, key=lambda region: region.centre[1])


def whole_ones(regions: list[Region]) -> list[Region]:
    """Return the regions that are regular, and as long as the longer ones."""
    if not regions:
        return []
    whole = _whole_length(regions)
    return [r for r in regions if r.is_regular and abs(r.length / whole - 1) < 0.1]


def _whole_length(regions: list[Region]) -> float:
    lengths = [region.length for region in regions]
    areas = [region.area for region in regions]
    return float(np.quantile(lengths, 0.75, weights=areas, method="inverted_cdf"))


def _mended(regions: list[Region]) -> list[Region]:
    """Rejoin the parts of any strip that a band of ink, as dark as the background, cuts in two."""
    whole = _whole_length(regions)
    if np.mean([region.length < 0.75 * whole for region in regions]) > MANY_SHORT:
        whole = np.inf  # The band may cross every strip, so that none shows their length.
    kept = [region for region in regions if region.length >= 0.97 * whole]
    short = sorted((r for r in regions if r.length < 0.97 * whole), key=lambda r: r.area)
    while short:
        region = short.pop()
        while other := _next_in_line(region, short, whole):
            short.remove(other)
            points = np.vstack([region.points, other.points])
            region = Region(points[np.lexsort(points.T[::-1])])
        kept.append(region)
    return kept


def _next_in_line(region: Region, others: list[Region], whole: float) -> Region | None:
    """Return the nearest of the others that carries a region on, to at most the `whole` length."""
    if not others:
        return None
    own_length, own_width = np.ptp(region.hull @ region.axes.T, axis=0)
    offsets = abs((np.array([other.centre for other in others]) - region.centre) @ region.axes.T)
    in_line = np.flatnonzero(offsets[:, 1] < own_width + 0.01 * offsets[:, 0])
    for k in in_line[np.argsort(offsets[in_line, 0])]:
        other = others[k]
        along, across = np.ptp(np.vstack([region.hull, other.hull]) @ region.axes.T, axis=0)
        gap = along - own_length - other.length
        is_near = along < 1.05 * whole if np.isfinite(whole) else gap < LONG * own_width
        if is_near and across < 1.3 * own_width + 0.01 * along:
            return other
    return None


def _paper_width(region: Region) -> float:
    """Return the width of a strip, even if the region is several that touch."""
    _, left, right = region.sides
    n_rows = max(4, int(region.width / 16))
    widths = right - left + 1
    for end in widths[4 : 4 + n_rows], widths[-4 - n_rows : -4]:
        # Where strips lie side by side, one of them stands out at an end.
        if len(end) and end.max() < min(0.55 * region.width, 1.1 * end.min()):
            return float(end.max())
    if region.area > 0.9 * region.length * region.width:
        return region.width
    runs = _runs(region, reach=min(region.width / 2, region.length / 4))
    spans = np.sort(np.concatenate([np.diff(row)[:, 0] for row in runs.values()]))
    return float(spans[np.searchsorted(spans.cumsum(), spans.sum() / 2)])


def _runs(region: Region, *, reach: float) -> dict[int, Array]:
    """Return where paper starts and stops across every fourth row, with dark print bridged."""
    places = np.rint(region.points @ region.axes.T).astype(np.intp)
    corner = places.min(axis=0)
    mask = np.zeros(np.ptp(places, axis=0) + 1, bool)
    mask[tuple((places - corner).T)] = True
    mask = ndimage.grey_closing(mask, (max(3, int(reach) | 1), 1))
    runs = {}
    for y in range(0, len(mask), 4):
        changes = np.flatnonzero(np.diff(mask[y], prepend=False, append=False))
        runs[y + corner[0]] = changes.reshape(-1, 2) + corner[1]
    return runs


def _parted(region: Region, width: float) -> list[Region]:
    """Part strips that touch, by giving each pixel to the nearest of their middle lines."""
    middles = {}
    slits = 0
    for y, runs in _runs(region, reach=width / 2).items():
        counts = np.rint(np.diff(runs)[:, 0] / width).astype(int)
        slits += int(np.count_nonzero(counts) > 1)
        middles[y] = [
            start + (stop - start) * (k + 0.5) / count - 0.5
            for (start, stop), count in zip(runs, counts, strict=True)
            for k in range(count)
        ]
    count = int(np.quantile([len(row) for row in middles.values()], 0.75, method="lower"))
    rows = [y for y, row in middles.items() if len(row) == count]
    if count < 2 or len(rows) < 4:
        return [Region(region.points, touched=True)]
    # With no slit, and a width that no whole number of strips has, it is one wide strip.
    if slits < len(rows) / 5 and abs(region.width / width - count) > 0.15:
        return [Region(region.points, touched=True)]
    y, x = (region.points @ region.axes.T).T
    lines = np.transpose([middles[y] for y in rows])
    gaps = [
        abs(x - np.polynomial.Polynomial.fit(rows, line, 3)(y.clip(rows[0], rows[-1])))
        for line in lines
    ]
    nearest = np.argmin(gaps, axis=0)
    return [Region(region.points[nearest == k], touched=True) for k in np.unique(nearest)]
