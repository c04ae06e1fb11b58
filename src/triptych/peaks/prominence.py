"""The default threshold of prominence, which separates a truth's ridges from its noise.

The constants here were chosen on the Ising models and on synthetic ridges. The transitions
along a scan of samples are judged by another threshold: `SIGNIFICANCE`, in `finders/scan.py`.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from triptych.peaks.curves import CurvePeaks
from triptych.peaks.grid import Floats, Slices

#: Noise raises a peak about every third sample. Ridges seldom come three in a row this close.
CROWDED_STEPS = 5

#: Below these shares of a typical slice's strongest peak, a peak is faint, or negligible.
FAINT = 1 / 20
NEGLIGIBLE = 1e-4

#: A smooth peak changes the way that it bends twice, once on each flank. Noise does so at most
#: samples. So a curve is jagged where it does so this often, in this many steps.
JAGGED_CHANGES = 3
JAGGED_STEPS = 6


def choose_prominence(maxima: dict[int, CurvePeaks], surfaces: dict[int, Slices]) -> float:
    """Return a threshold above the knee of the log prominences, or below the ridges if no noise.

    Any sorted list has a knee, so first look for noise. If fewer than three peaks, or than one in
    ten, look like noise, the threshold is half the smallest prominence of the others. Ripples
    count as noise too, with everything below them, if there are three or they are one peak in ten.
    """
    maxima = {axis: peaks for axis, peaks in maxima.items() if peaks.curve.size}
    if not maxima:
        return 1.0  # Nothing to threshold.
    prominences = np.concatenate([peaks.prominence for peaks in maxima.values()])
    is_noise = np.concatenate([_like_noise(peaks) for peaks in maxima.values()])
    if is_noise.sum() >= max(3, len(prominences) / 10):
        return _above_the_knee(prominences, is_noise)

    # Too little noise to make a knee, but one stray ripple must not set the threshold.
    ripples = np.concatenate([_ripples(peaks, surfaces[axis]) for axis, peaks in maxima.items()])
    if len(ripples) >= min(3, len(prominences) / 10):
        is_noise |= prominences <= ripples.max()
    weakest_ridge = prominences[~is_noise].min(initial=prominences.max())
    return float(weakest_ridge / 2)


def above_every_peak(maxima: dict[int, CurvePeaks]) -> float:
    """Return a threshold that no peak reaches even half of, so that none is left as a weak one."""
    return 3 * max(float(peaks.prominence.max()) for peaks in maxima.values())


def least_for_estimate(surfaces: dict[int, Slices]) -> float:
    """Return a twentieth of a typical slice's range, which clears a network's smooth ripples."""
    ranges = np.concatenate([np.ptp(slices.curves, axis=1) for slices in surfaces.values()])
    return float(np.median(ranges)) / 20


def _above_the_knee(prominences: Floats, is_noise: NDArray[np.bool_]) -> float:
    """Return a threshold a little above where the sorted log prominences level off on the noise.

    The knee is the point furthest below the chord from the largest prominence to where the largest
    tenth of the noise begins. Smaller noise is ignored, as it may lie elsewhere in the diagram.
    The threshold is halfway, on a log scale, from the knee to the median peak above it. It is kept
    between 1.5 and 3 times the knee, and never exceeds the largest prominence.
    """
    loud_noise, loudest_noise = np.quantile(prominences[is_noise], [0.9, 0.98])
    falling = np.sort(prominences[prominences >= loud_noise])[::-1]
    chord = np.linspace(np.log(falling[0]), np.log(falling[-1]), len(falling))
    bend = falling[np.argmax(chord - np.log(falling))]
    knee = min(bend, loudest_noise)  # A higher bend is among the ridges.
    # Noise has a tail beyond the knee. Clear more of it where the ridges leave room.
    halfway = np.sqrt(np.median(falling[falling >= knee]) / knee)
    return float(min(knee * np.clip(halfway, 1.5, 3), falling[0]))


def _like_noise(peaks: CurvePeaks) -> NDArray[np.bool_]:
    """Return which peaks look like noise, for any of three reasons.

    A peak is crowded if it has a close neighbour on each side with at least a tenth of its
    prominence. Or it is one of three or more faint peaks in its slice. Or it is negligible.
    """
    size = peaks.prominence
    are_close = (np.diff(peaks.position) <= CROWDED_STEPS) & (np.diff(peaks.curve) == 0)
    crowded_on_left = np.append(False, are_close & (size[:-1] >= size[1:] / 10))
    crowded_on_right = np.append(are_close & (size[1:] >= size[:-1] / 10), False)
    is_crowded = crowded_on_left & crowded_on_right

    ridge = _typical_ridge(peaks)
    is_faint = size < FAINT * ridge
    faint_in_slice = np.bincount(peaks.curve, weights=is_faint)[peaks.curve]
    is_negligible = size < NEGLIGIBLE * ridge
    return is_crowded | (is_faint & (faint_in_slice >= 3)) | is_negligible


def _ripples(peaks: CurvePeaks, slices: Slices) -> Floats:
    """Return the prominences of the faint peaks around which the curve is jagged."""
    bends = np.sign(np.diff(slices.curves, 2))
    changes = bends[:, 1:] * bends[:, :-1] < 0  # (slices, steps)
    n_steps = changes.shape[1]
    centred = peaks.position.astype(int) - JAGGED_STEPS // 2 - 1
    first = np.clip(centred, 0, max(n_steps - JAGGED_STEPS, 0))
    window = first[:, None] + np.arange(min(n_steps, JAGGED_STEPS))
    is_jagged = changes[peaks.curve[:, None], window].sum(axis=1) >= JAGGED_CHANGES
    is_faint = peaks.prominence < FAINT * _typical_ridge(peaks)
    return peaks.prominence[is_jagged & is_faint]


def _typical_ridge(peaks: CurvePeaks) -> float:
    """Return the median, over the slices, of the greatest prominence."""
    return float(pd.Series(peaks.prominence).groupby(peaks.curve).max().median())
