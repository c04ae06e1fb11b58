"""Compare signals that run down the pieces, for all pairs at once."""

import numpy as np
from numpy.typing import NDArray

from triptych.shreds.images.rows import twins

Signals = NDArray[np.float32]  # (piece, sample)

#: A signal is thinned to about this many samples: one every third of a millimetre down a page.
SAMPLES = 880
#: Signals are rounded to whole numbers, at this length. Their products then sum exactly, in
#: whatever order a processor adds them.
_LENGTH = 2048
#: Pieces are compared this many at a time, to stay in the processor's cache.
_BATCH = 256


def thinned(signals: np.ndarray, step: int) -> Signals:
    """Return the mean of every `step` samples along the last axis, about its middle."""
    *others, length = signals.shape
    n_samples = length // step
    start = (length - n_samples * step) // 2
    kept = signals[..., start : start + n_samples * step]
    return kept.reshape(*others, n_samples, step).mean(axis=-1, dtype=np.float32)


def correlate(first: Signals, second: Signals, max_offset: int) -> tuple[Signals, np.ndarray]:
    """Return the best cosine of each pair of signals, and how far the second must rise for it.

    Pair (j, i) must be another view of pair (i, j), since only one of them is computed.
    """
    first = _whole(first)
    padded = np.pad(_whole(second), ((0, 0), (max_offset, max_offset)))
    n_signals, n_samples = first.shape
    best = np.zeros((n_signals, n_signals), np.float32)
    offsets = np.zeros(best.shape, np.int16)
    for start in range(0, n_signals, _BATCH):
        block = np.s_[start:, start : start + _BATCH]
        best_here = best[block].copy()
        offsets_here = offsets[block].copy()
        for top in range(2 * max_offset + 1):
            shifted = padded[start : start + _BATCH, top : top + n_samples].copy()
            products = first[start:] @ shifted.T
            np.putmask(offsets_here, products > best_here, top - max_offset)
            np.maximum(best_here, products, out=best_here)
        best[block] = best_here / _LENGTH**2
        offsets[block] = offsets_here
    is_lower = np.tri(n_signals, dtype=bool)
    return np.where(is_lower, best, best.T), np.where(is_lower, offsets, offsets.T)


def correlate_edges(rights: Signals, lefts: Signals, max_offset: int) -> tuple[Signals, np.ndarray]:
    """Correlate the edges of pieces and of their twins, and each seam only one way up."""
    twin = twins(len(rights))
    cosines, offsets = correlate(rights, lefts[twin], max_offset)
    return cosines[:, twin], offsets[:, twin]


def _whole(signals: Signals) -> Signals:
    lengths = np.sqrt(np.square(signals, dtype=float).sum(axis=1, keepdims=True))
    return np.rint(_LENGTH * signals / lengths.clip(1e-6)).astype(np.float32)
