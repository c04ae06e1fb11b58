"""The peaks that stand clear of the noise in a bundle of random curves."""

from itertools import pairwise

import numpy as np
from scipy.signal import find_peaks

from triptych.peaks.grid import Floats


def significant_peaks(speeds: Floats, threshold: float) -> list[tuple[slice, float]]:
    """Return the points of each peak, and by how many standard deviations it stands out.

    A peak counts if it passes the `threshold` above the valleys on both sides.
    """
    curves = np.arcsinh(speeds / (np.median(abs(speeds)) + 1e-100))
    mean = curves.mean(axis=0)
    significance = {top: _significance(top, curves, mean) for top in find_peaks(mean)[0]}
    tops = [top for top in significance if significance[top] > threshold]
    bounds = pairwise([0, *tops, len(mean)])
    valleys = [left + mean[left:right].argmin() for left, right in bounds]
    return [
        (slice(valleys[i], valleys[i + 1] + 1), significance[top]) for i, top in enumerate(tops)
    ]


def summits(x: Floats, curves: Floats) -> Floats:
    """Return where each curve is highest, by a parabola through its three highest points."""
    top = curves.argmax(axis=1)
    middle = top.clip(1, len(x) - 2)
    before, at, after = (curves[np.arange(len(curves)), middle + k] for k in (-1, 0, 1))
    offset = (after - before) / (2 * (2 * at - before - after)).clip(1e-300)
    return np.interp(np.where(top == middle, top + offset, top), range(len(x)), x)


def _significance(top: int, curves: Floats, mean: Floats) -> float:
    """Return by how many standard deviations the curves fall from a peak, on its weaker side."""
    drop = curves[:, top, None] - curves
    z = drop.mean(axis=0) / drop.std(axis=0).clip(1e-12)
    # A side ends where the mean curve next rises above this peak.
    higher = np.flatnonzero(mean > mean[top])
    start = higher[higher < top].max(initial=-1) + 1
    stop = higher[higher > top].min(initial=len(mean))
    return min(z[start:top].max(), z[top + 1 : stop].max())
