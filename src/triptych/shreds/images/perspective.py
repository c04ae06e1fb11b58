"""Undo the lean of a camera, from the fact that a shredder cuts pieces of one size.

A *view* is a 3 × 3 matrix that takes a point (y, x, 1) of the picture to the flat sheet.
"""

import numpy as np
from scipy.optimize import least_squares

from triptych.shreds.images.regions import Region
from triptych.shreds.strips import Array

# By what share the pieces of a flat scan differ, as seen on S-CDIP and S-Marques.
LENGTH_SPREAD = 0.005
WIDTH_SPREAD = 0.03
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

    def view(lean: Array) -> Array:
        to_middle = np.eye(3)
        to_middle[:2, 2] = -middle
        leaning = np.eye(3)
        leaning[2, :2] = lean / reach
        return np.linalg.inv(to_middle) @ leaning @ to_middle

    def differences(lean: Array) -> Array:
        return _differences(seen_in(view(lean), corners))

    fit = least_squares(differences, np.zeros(2), bounds=(-0.3, 0.3), loss="soft_l1")
    # A unit for each piece stands for chance, so that pieces that are alike already stay so.
    left = abs(fit.fun).sum() + len(regular) / 2
    is_leaning = left < UNEXPLAINED * abs(differences(np.zeros(2))).sum()
    return view(fit.x) if is_leaning else np.eye(3)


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
    corners = [(y, np.polyval(line, y)) for y in rows[[0, -1]] for line in lines]
    return np.array(corners) @ region.axes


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
