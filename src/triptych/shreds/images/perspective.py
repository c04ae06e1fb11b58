"""Undo the lean of a camera, from the fact that a shredder cuts pieces of one size.

A *view* is a 3 × 3 matrix that takes a point (y, x, 1) of the picture to the flat sheet.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import least_squares

from triptych.shreds.images.masks import Mask
from triptych.shreds.images.regions import Region
from triptych.shreds.strips import Array

# By what share the pieces of a flat scan differ, as seen on S-CDIP and S-Marques.
LENGTH_SPREAD = 0.005
WIDTH_SPREAD = 0.03
SKEW_SPREAD = 0.02  # radians
AFFINE_SPREAD = 0.02  # the shear or stretch that costs as much as one such difference
#: A lean is undone only if that leaves less than this share of the differences.
UNEXPLAINED = 0.5
FEWEST = 4  # pieces


def find_view(regions: list[Region]) -> Array:
    """Return the view in which the pieces are most alike, or the identity if it gains little."""
    regular = [region for region in regions if region.is_regular and not region.touched]
    if len(regular) < FEWEST:
        return np.eye(3)
    corners = np.array([_corners(region) for region in regular])
    middle = corners.mean(axis=(0, 1))
    reach = abs(corners - middle).max()

    def view(terms: Array) -> Array:
        *lean, shear, stretch = terms
        to_middle = np.eye(3)
        to_middle[:2, 2] = -middle
        leaning = np.array([[1 + stretch, shear, 0], [shear, 1 - stretch, 0], [0, 0, 1]])
        leaning[2, :2] = np.divide(lean, reach)
        return np.linalg.inv(to_middle) @ leaning @ to_middle

    def misfit(terms: Array) -> Array:
        seen = seen_in(view(terms), corners)
        # Parallel strips do not show how much the sheet is stretched along them, so prefer little.
        return np.concatenate([_differences(seen), _skews(seen), terms[2:] / AFFINE_SPREAD])

    found = view(least_squares(misfit, np.zeros(4), bounds=(-0.3, 0.3), loss="soft_l1").x)
    # Some difference is left by chance, so that pieces that are alike already stay as they are.
    left = abs(_differences(seen_in(found, corners))).sum() + len(regular) / 2
    return found if left < UNEXPLAINED * abs(_differences(corners)).sum() else np.eye(3)


def seen_in(view: Array, points: Array) -> Array:
    """Return where points, with (y, x) on their last axis, lie in a view."""
    moved = points @ view[:, :2].T + view[:, 2]
    return moved[..., :2] / moved[..., 2:]


def _corners(region: Region) -> Array:
    """Return the top left, top right, bottom left and bottom right of a piece's straight sides."""
    rows, left, right = region.sides
    misses = abs(right - left + 1 - region.width)
    is_full = misses <= max(0.2 * region.width, np.median(misses))
    lines = [np.polyfit(rows[is_full], side[is_full], 1) for side in (left, right)]
    y, x = (region.points @ region.axes.T).T
    first, last = (np.polyval(line, y) for line in lines)
    share = (x - first) / np.maximum(last - first, 1)  # of the way across
    corners = []
    for end in np.min, np.max:
        # The end is measured a quarter of the way in from each side, since corners get rounded.
        near, far = (_reach(y, abs(share - place) < 0.08, end) for place in (0.25, 0.75))
        for line, row in zip(lines, (1.5 * near - far / 2, 1.5 * far - near / 2), strict=True):
            corners.append((row, np.polyval(line, row)))
    return np.array(corners) @ region.axes


def _reach(rows: Array, among: Mask, end: Callable[[Array], float]) -> float:
    return end(rows[among] if among.any() else rows)


def _differences(corners: Array) -> Array:
    """Return how far each piece is from the usual length and width, and how much it tapers."""
    top_left, top_right, bottom_left, bottom_right = corners.swapaxes(0, 1)
    length = np.log(np.hypot(*(bottom_left + bottom_right - top_left - top_right).T))
    top = np.log1p(np.hypot(*(top_right - top_left).T))
    bottom = np.log1p(np.hypot(*(bottom_right - bottom_left).T))
    width = (top + bottom) / 2
    return np.concatenate(
        [
            (length - np.median(length)) / LENGTH_SPREAD,
            (width - np.median(width)) / WIDTH_SPREAD,
            (top - bottom) / WIDTH_SPREAD,
        ]
    )


def _skews(corners: Array) -> Array:
    """Return how far each piece's ends are from square to its sides."""
    top_left, top_right, bottom_left, bottom_right = corners.swapaxes(0, 1)
    down = bottom_left + bottom_right - top_left - top_right
    across = top_right + bottom_right - top_left - bottom_left
    cosines = (down * across).sum(axis=1) / (np.hypot(*down.T) * np.hypot(*across.T))
    return cosines / SKEW_SPREAD
