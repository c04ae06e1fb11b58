"""Match the contours of the cuts.

A shredder's blades tear as much as they cut. The two sides of a cut wander together, by a few
tenths of a millimetre, and no two cuts wander alike. This shows even where there is no print.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage

from triptych.shreds.images import tuned
from triptych.shreds.images.signals import SAMPLES, Signals, correlate_edges, thinned
from triptych.shreds.strips import Array

#: This share of a contour is left out at each end, where a strip is often bent or torn.
END_SHARE = 0.01
#: A spectrum is averaged over this many frequencies (Daniell's estimate).
SMOOTHING = 3


def find_bumps(contours: Sequence[np.ndarray | None], height: int) -> Signals:
    """Return the small bumps of each piece's left and right edge, as (piece, side, sample).

    The pieces are centred in `height` rows. One without a contour has no bumps.
    """
    step = max(1, round(height / SAMPLES))
    bumps = np.zeros((len(contours), 2, height // step), np.float32)
    for target, contour in zip(bumps, contours, strict=True):
        if contour is None:
            continue
        end = 1 + int(END_SHARE * contour.shape[1])
        own = _band_pass(thinned(contour[:, end:-end], step))
        top = (target.shape[1] - own.shape[1]) // 2
        target[:, top : top + own.shape[1]] = own
    return bumps


def _band_pass(contour: Signals) -> Array:
    """Take out a strip's curve and the pixels' steps, and bring large and small bumps to a size."""
    contour = contour.astype(float)
    fine = ndimage.gaussian_filter1d(contour, tuned.FINEST_BUMP)
    bumps = fine - ndimage.gaussian_filter1d(contour, tuned.BROADEST_BUMP)
    power = bumps**2
    nearby = ndimage.uniform_filter1d(power, round(4 * tuned.BROADEST_BUMP))
    usual = np.median(power, axis=1, keepdims=True)
    is_rough = usual > tuned.LEAST_ROUGHNESS**2
    return is_rough * bumps / np.sqrt(nearby + usual + 1e-3)


def match(bumps: Signals, max_offset: int) -> tuple[Signals, np.ndarray]:
    """Return the evidence, in nats, that piece j's left edge was cut from piece i's right edge.

    The second half of the pieces are the first half upside down. Also return how many samples
    piece j must be raised by to fit.
    """
    lefts = bumps[:, 0]
    rights = bumps[:, 1]
    cosines, offsets = correlate_edges(rights, lefts, max_offset)
    # Bartlett's formula gives the cosine's variance for unrelated signals of these two spectra. So
    # a regular pattern, such as the steps of pixels down a tilted straight edge, earns nothing.
    variance = _spectra(rights) @ _spectra(lefts).T
    z_squared = cosines**2 / variance.clip(1e-6).astype(np.float32)
    evidence = tuned.CONTOUR_WEIGHT * (z_squared - tuned.CHANCE_MATCH**2).clip(0)
    return evidence.round(1), offsets


def _spectra(signals: Signals) -> Array:
    """Return each signal's share of power at each frequency, so that products sum over ± both."""
    periodogram = abs(fft.rfft(signals.astype(float))) ** 2
    power = ndimage.uniform_filter1d(periodogram, SMOOTHING)
    return power / (np.sqrt(2) * power.sum(axis=1, keepdims=True)).clip(1e-6)
