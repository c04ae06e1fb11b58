"""The peaks of one curve, and two ways to smooth curves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.signal import find_peaks, peak_prominences

from triptych.peaks.grid import Floats

#: A peak whose prominence is below this share of its height is round-off.
ROUND_OFF = 1e-12

# Gaussian weights centred on a sample, and between two. The constant gives both the same
# sum(K²)/sum(K)², so that noise raises no more peaks at one kind of point than at the other.
_ON_SAMPLE = np.exp(-(np.arange(-2, 3) ** 2))
_BETWEEN_SAMPLES = np.exp(-1.0704931847361283 * np.arange(-2.5, 3) ** 2)


class CurvePeaks(NamedTuple):
    """Peaks in order of `curve` (an index) and then of `position`."""

    curve: NDArray[np.intp]
    position: Floats
    height: Floats
    prominence: Floats


def curve_peaks(x: ArrayLike, y: ArrayLike) -> CurvePeaks:
    """Return every peak of the curve y(x), or of each row of y.

    A plateau counts once, at its centre. The first and last samples are never peaks.

    >>> peaks = curve_peaks(range(7), [0, 5, 2, 3, 3, 1, 4])
    >>> peaks.position, peaks.prominence
    (array([1. , 3.5]), array([4., 1.]))
    """
    x = np.asarray(x, dtype=float)
    # Infinite walls between the curves let one search serve them all.
    walled = _pad(np.atleast_2d(np.asarray(y, dtype=float)), 1, np.inf)
    joined = walled.ravel()
    _, tops = find_peaks(joined, plateau_size=1)
    edges = np.array([tops["left_edges"], tops["right_edges"]])
    edges = edges[:, np.isfinite(joined[edges[0]])]
    height, prominence = joined[edges[0]], peak_prominences(joined, edges[0].copy())[0]
    real = prominence > ROUND_OFF * np.abs(height)
    curve, sample = np.divmod(edges[:, real], walled.shape[1])
    return CurvePeaks(curve[0], x[sample - 1].mean(axis=0), height[real], prominence[real])


def smooth_curves(curves: ArrayLike) -> Floats:
    """Smooth curves along their last axis, giving a value every half step: 2n + 5 for n samples.

    Smooth the positions in the same way to find where the new samples lie.
    """
    curves = np.asarray(curves, dtype=float)
    rows = curves.reshape(-1, curves.shape[-1])
    smoothed = np.empty((len(rows), 2 * rows.shape[1] + 5))
    for start in range(0, len(rows), 64):  # A block of curves fits in the processor's cache.
        block = slice(start, start + 64)
        smoothed[block, 0::2] = _local_means(rows[block], _BETWEEN_SAMPLES)
        smoothed[block, 1::2] = _local_means(rows[block], _ON_SAMPLE)
    return smoothed.reshape(*curves.shape[:-1], smoothed.shape[1])


def accuracy_envelope(accuracy: ArrayLike) -> Floats:
    """Return the upper envelope of W's accuracy curves, each with a 1 added at both ends.

    Moving a threshold past one of n nodes relabels 1/n of the samples. The best accuracy therefore
    cannot fall by more than 1/n in a step. A steeper dip means that training failed, so it is
    filled in.
    """
    accuracy = np.asarray(accuracy, dtype=float)
    padded = _pad(accuracy, 2, 1.0)
    ramp = np.arange(padded.shape[-1]) / (accuracy.shape[-1] + 1)
    from_left = np.maximum.accumulate(padded + ramp, axis=-1) - ramp
    from_right = np.maximum.accumulate(padded[..., ::-1] + ramp, axis=-1) - ramp
    upper = np.maximum(from_left, from_right[..., ::-1])
    filled = np.maximum(upper[..., 1:-1], (upper[..., :-2] + upper[..., 2:]) / 2)
    return np.round(filled, 12)  # Adding and removing the ramp must leave a plateau level.


def extend(x: Floats, curves: Floats, value: float) -> tuple[Floats, Floats]:
    """Return positions and curves with one more sample, equal to `value`, at both ends."""
    return np.pad(x, 1, mode="reflect", reflect_type="odd"), _pad(curves, 1, value)


def _pad(curves: Floats, width: int, value: float) -> Floats:
    return np.pad(curves, [(0, 0)] * (curves.ndim - 1) + [(width, width)], constant_values=value)


def _local_means(curves: Floats, kernel: Floats) -> Floats:
    n, width = curves.shape[-1], len(kernel)
    size = n + width - 3
    padded, present = _pad(curves, width - 2, 0.0), _pad(np.ones(n), width - 2, 0.0)
    # Averaging differences from a sample in the window keeps a flat stretch exactly flat.
    anchor = curves.take(np.arange(size) - 1, axis=-1, mode="clip")
    weights = [weight * present[k : k + size] for k, weight in enumerate(kernel)]
    total = sum(w * (padded[..., k : k + size] - anchor) for k, w in enumerate(weights))
    return anchor + total / sum(weights)
