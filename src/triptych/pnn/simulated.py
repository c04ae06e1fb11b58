"""Simulated tables whose rows are related in a known way, with fresh rows to check a score on."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

WINDOW = 256  # samples


@dataclass(frozen=True, kw_only=True)
class Recordings:
    """One recording of each class: noise whose colour tells the class.

    Attributes
    ----------
    n_classes
        The number of classes.
    contrast
        How far successive classes differ in the correlation of successive samples. At 0 every
        class is the same noise, and there is nothing to learn.
    """

    n_classes: int = 4
    contrast: float = 0.0

    def windows(
        self, per_class: int, overlap: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the features and labels of windows cut from new recordings, in their order.

        >>> X, y = Recordings().windows(50, 0.9, np.random.default_rng(0))
        >>> X.shape
        (200, 10)
        """
        step = max(1, round(WINDOW * (1 - overlap)))
        tables = []
        for label in range(self.n_classes):
            noise = rng.standard_normal(WINDOW + step * (per_class - 1))
            signal = lfilter([1], [1, -self.contrast * label], noise)
            tables.append(_features(sliding_window_view(signal, WINDOW)[::step]))
        return np.vstack(tables), np.arange(self.n_classes).repeat(per_class)


def _features(windows: np.ndarray) -> np.ndarray:
    """Return each window's mean, spread, range, skewness, kurtosis, crest factor and spectrum."""
    centred = windows - windows.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1)
    z_scores = centred / spread[:, None]
    power = abs(np.fft.rfft(centred)[:, 1:]) ** 2
    bands = power.reshape(len(windows), 4, -1).sum(axis=2)
    return np.column_stack(
        [
            windows.mean(axis=1),
            spread,
            np.ptp(windows, axis=1),
            (z_scores**3).mean(axis=1),
            (z_scores**4).mean(axis=1),
            abs(z_scores).max(axis=1),
            bands / bands.sum(axis=1, keepdims=True),
        ]
    )
