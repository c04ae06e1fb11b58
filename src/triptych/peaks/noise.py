"""A control for a truth with nothing in it: do its ridges stand out from those of pure noise?

A ridge stands out if it is taller or longer than any in simulated noise. Length is judged by a
test of cluster extent: the highest values of a surface form connected patches, which in noise are
short, whatever its distribution. The constants were chosen on synthetic ridges and noise.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from triptych.peaks.curves import curve_peaks
from triptych.peaks.grid import Floats
from triptych.peaks.prominence import CROWDED_STEPS

#: Few, wide peaks may be exact, so they are never called noise. To be tested, the slices need this
#: many peaks each. The peaks must also be crowded, or so close that as many fit across the slices.
MIN_PEAKS = 5

#: A height counts if it lasts for this many slices, or for a sixth of them if that is fewer.
LASTING_SLICES = 5

#: A patch stands out if it is over this many times as long as any in simulated noise, and a step.
LEAD = 1.2

#: Noise is simulated until it has this many values, and within these numbers of copies.
NOISE_VALUES = 2**17
MIN_COPIES = 2
MAX_COPIES = 50

#: The mean distance between the peaks of white noise, in steps; and between those of noise
#: smoothed by a Gaussian, in its standard deviations (Rice's formula).
WHITE_SPACING = 3
SMOOTH_SPACING = 2 * np.pi / np.sqrt(1.5)


def could_be_noise(curves: Floats) -> bool:
    """Say whether the slices are full of peaks, and none stands out from equally rough noise."""
    n_slices, n_samples = curves.shape
    n_peaks = len(curve_peaks(range(n_samples), curves).curve)
    if n_peaks < MIN_PEAKS * n_slices:
        return False
    spacing = n_slices * (n_samples - 2) / n_peaks
    if spacing > max(CROWDED_STEPS, n_slices / MIN_PEAKS):
        return False

    rng = np.random.default_rng(0)
    noise = _simulate_noise(curves.shape, spacing, rng)  # (copies, slices, samples)
    # An outlier does not last from slice to slice. On a scan it gets the benefit of the doubt.
    lasting = np.clip(n_slices // 6, 1, LASTING_SLICES)
    if _tallness(curves, lasting) > max(_tallness(copy, 1) for copy in noise):
        return False
    ranks = _ranks(curves, rng)[None]
    # Within a slice, a ridge is high even where it fades. In the whole surface, a short one is.
    return not any(_has_a_long_patch(ranks, noise, axes) for axes in (2, (1, 2)))


def _simulate_noise(shape: tuple[int, ...], spacing: float, rng: np.random.Generator) -> Floats:
    """Return copies of Gaussian noise, smoothed so that its peaks are `spacing` steps apart."""
    n_copies = np.clip(NOISE_VALUES // np.prod(shape), MIN_COPIES, MAX_COPIES)
    # Fourth powers join the two limits closely enough.
    width = max(spacing**4 - WHITE_SPACING**4, 0) ** (1 / 4) / SMOOTH_SPACING
    return ndimage.gaussian_filter(rng.normal(size=(n_copies, *shape)), width, axes=(1, 2))


def _tallness(curves: Floats, n_slices: int) -> float:
    """Return the greatest height that lasts for `n_slices`, in median absolute deviations."""
    excess = curves - np.median(curves)
    deviation = np.median(np.abs(excess))
    height = ndimage.minimum_filter1d(excess, n_slices, axis=0, mode="wrap").max()
    return float(height / deviation) if deviation else np.inf


def _ranks(curves: Floats, rng: np.random.Generator) -> Floats:
    """Return each value's rank in the whole surface, with ties broken at random."""
    order = np.lexsort((rng.random(curves.size), curves.ravel()))
    return order.argsort().reshape(curves.shape).astype(float)


def _has_a_long_patch(truth: Floats, noise: Floats, axes: int | tuple[int, ...]) -> bool:
    """Say whether the top quarter along `axes`, or eighth and so on, outdoes that of noise."""
    n_values = np.prod(np.take(truth.shape, axes))
    for halvings in range(2, int(np.log2(n_values)) + 1):
        own, by_chance = (
            _longest_patch(values > np.quantile(values, 1 - 0.5**halvings, axes, keepdims=True))
            for values in (truth, noise)
        )
        if own > LEAD * by_chance + 1:
            return True
    return False


def _longest_patch(is_high: NDArray[np.bool_]) -> int:
    """Return the longest side of a box round a patch. Cells that touch at a corner are joined."""
    within_a_surface = np.zeros((3, 3, 3), dtype=bool)
    within_a_surface[1] = True
    patches, _ = ndimage.label(is_high, within_a_surface)
    boxes = ndimage.find_objects(patches)
    return max(side.stop - side.start for box in boxes for side in box)
