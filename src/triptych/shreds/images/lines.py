"""What lines of text tell: which pieces share a row, which row comes next, and which way is up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from triptych.shreds.images.prepare import Ink
from triptych.shreds.strips import Array

#: The distance from one line of text to the next is divided into this many phases.
PHASES = 64
#: The weight of the lines' evidence, fitted together with the weights of the patch shapes.
WEIGHT = 0.9


@dataclass(frozen=True, eq=False)
class Lines:
    """For each piece, the probability of each phase of its evenly spaced lines of text."""

    phases: Array  # (piece, phase); each row sums to 1
    advance: float  # how far the phase moves from one row of pieces to the next

    @classmethod
    def find(cls, ink: Ink, *, n_training: int) -> Self | None:
        """Learn a line's spacing and shape from the first `n_training` pieces; None if uneven."""
        height = ink.shape[1]
        profiles = np.sqrt([piece.mean(axis=1) for piece in ink])  # (piece, y)
        pitch = _pitch(profiles[:n_training])
        if pitch is None:
            return None
        fit = _fit_phases(_folded(profiles, pitch), n_training)
        phases = softmax(fit / max(np.quantile(profiles, 0.9), 1), axis=1)
        return cls(phases=phases, advance=height / pitch * PHASES)

    def agreement(self) -> Array:
        """Return the log odds that two pieces share their lines."""
        return _log_odds(self.phases, self.phases)

    def below(self, pieces: np.ndarray) -> Array:
        """Return the log odds that piece j's lines carry on from piece i's, in the next row."""
        phases = self.phases[pieces]
        in_next_row = ndimage.shift(phases, (0, -self.advance), order=1, mode="grid-wrap")
        return _log_odds(in_next_row, phases)


def way_up(ink: Ink) -> bool | None:
    """Return whether Latin text stands upright, or None if the ink does not say.

    More letters rise above a line's dense core (b, d, h, capitals) than hang below it (g, p, y).
    """
    votes = [_vote(line) for piece in ink for line in _whole_lines(piece.mean(axis=1))]
    majority = sum(votes)
    by_chance = np.sqrt(np.count_nonzero(votes))  # the majority's standard deviation
    if abs(majority) < max(0.15 * len(votes), 4 * by_chance, 1):
        return None
    return majority > 0


def _whole_lines(profile: Array) -> list[Array]:
    """Return the ink down each line of text that is neither a mere rule nor cut by an end."""
    labels, _ = ndimage.label(profile > 0.02 * profile.max())
    return [
        profile[span]
        for (span,) in ndimage.find_objects(labels)
        if span.start > 0 and span.stop < len(profile) and span.stop - span.start >= 8
    ]


def _vote(line: Array) -> int:
    """Return 1 if a line of text looks upright, −1 if it looks upside down, and otherwise 0."""
    core = np.flatnonzero(line > 0.4 * line.max())
    ascent = core[0]
    descent = len(line) - 1 - core[-1]
    is_lopsided = 0.15 * len(line) < abs(ascent - descent) < 0.4 * len(line)
    return int(np.sign(ascent - descent)) if is_lopsided else 0


def _pitch(profiles: Array) -> float | None:
    """Return the first strong peak of the profiles' autocorrelation, to a fraction of a pixel."""
    height = profiles.shape[1]
    centred = profiles - profiles.mean(axis=1, keepdims=True)
    power = (abs(np.fft.rfft(centred, 2 * height)) ** 2).sum(axis=0)
    lags = np.arange(int(0.75 * height))
    correlation = np.fft.irfft(power)[lags] / (height - lags)

    first_negative = int((correlation < 0).argmax())
    if not first_negative:
        return None
    peaks = [
        lag
        for lag in range(first_negative + 1, len(correlation) - 1)
        if correlation[lag - 1] < correlation[lag] >= correlation[lag + 1]
    ]
    threshold = max(0.3 * correlation[0], 0.7 * correlation[peaks].max(initial=0))
    strong = [lag for lag in peaks if correlation[lag] > threshold]
    if not strong:
        return None
    # The top of the parabola through the peak and its two neighbours.
    lag = strong[0]
    before, top, after = correlation[lag - 1 : lag + 2]
    return float(lag + (before - after) / (2 * (before - 2 * top + after)))


def _folded(profiles: Array, pitch: float) -> Array:
    """Return the ink at each phase of each piece, with all of its lines laid on one another."""
    phase_of_y = (np.arange(profiles.shape[1]) / pitch * PHASES).round().astype(int) % PHASES
    folded = profiles @ (phase_of_y[:, None] == np.arange(PHASES))
    return ndimage.gaussian_filter1d(folded, max(0.5, 0.5 * PHASES / pitch), mode="wrap")


def _fit_phases(folded: Array, n_training: int) -> Array:
    """Return how well a typical line fits each piece at each phase.

    The line begins as the inkiest piece's, and is then the mean of all, shifted to fit it.
    """
    shifts = (np.arange(PHASES)[:, None] + np.arange(PHASES)) % PHASES
    line = folded[folded[:n_training].sum(axis=1).argmax()]
    for _ in range(4):
        # Ink between lines counts against a phase. A line that is absent says nothing.
        fit = folded[:, shifts] @ np.log(line / line.mean() + 0.03)
        aligned = np.take_along_axis(folded, shifts[fit.argmax(axis=1)], axis=1)
        line = aligned[:n_training].mean(axis=0)
    return fit


def _log_odds(first: Array, second: Array) -> Array:
    blurred = ndimage.gaussian_filter1d(first, 0.7, mode="wrap")
    return WEIGHT * np.log(0.01 + 0.99 * PHASES * blurred @ second.T)
