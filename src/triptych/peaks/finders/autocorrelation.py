"""How much the successive samples of a simulation repeat one another."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from triptych.peaks.grid import Floats


def inefficiency(runs: Sequence[np.ndarray]) -> Floats:
    """Return, for each column, how many successive rows are worth one independent row.

    This statistical inefficiency is one plus twice the sum of the autocorrelations, which are
    pooled over the runs, and summed until they sink into the noise.

    >>> coins = np.random.default_rng(0).normal(size=(5000, 1))
    >>> inefficiency([coins]).round(), inefficiency([coins.repeat(4, axis=0)]).round()
    (array([1.]), array([4.]))
    """
    correlation, n_samples, run_length = _pooled_autocorrelation(runs)
    noise = 1 / np.sqrt(n_samples)
    in_window = np.cumprod(correlation > noise, axis=0)  # 1 until a lag first sinks, and then 0
    total = 1 + 2 * (in_window * correlation).sum(axis=0)
    # Taking off a run's own mean lowers every term, by more the slower the run is.
    share_left = 1 - (2 * in_window.sum(axis=0) + 1) / run_length
    corrected = total * (1 - 1 / run_length) / share_left.clip(0.25)
    return np.minimum(corrected, run_length)


def local_inefficiency(runs: Sequence[np.ndarray]) -> Floats:
    """Return the inefficiency of one column at each node of a scan, pooled with its neighbours'."""
    nearby = [runs[max(node - 1, 0) : node + 2] for node in range(len(runs))]
    return np.array([inefficiency(each)[0] for each in nearby])


def _pooled_autocorrelation(runs: Sequence[np.ndarray]) -> tuple[Floats, Floats, Floats]:
    """Return the autocorrelation, shaped (lags, columns), from a lag of 1 to a quarter of a run.

    Also return, for each column, the samples that it rests on and the typical length of their run.
    """
    longest = max(len(run) for run in runs)
    n_columns = runs[0].shape[1]
    sums = np.zeros((longest, n_columns))
    n_samples = np.zeros(n_columns)
    lengths = np.zeros(n_columns)
    for run in runs:
        centred = run - run.mean(axis=0, dtype=float)
        power = abs(fft.rfft(centred, 2 * len(run), axis=0)) ** 2
        products = fft.irfft(power, axis=0)[: len(run)]
        # A column that never moves has no say.
        weight = np.where(np.ptp(run, axis=0) > 0, len(run), 0)
        sums[: len(run)] += weight * products / products[0].clip(1e-300)
        n_samples += weight
        lengths += weight * len(run)
    n_samples = n_samples.clip(1)
    correlation = sums[1 : longest // 4 + 2] / n_samples
    run_length = (lengths / n_samples).clip(2)
    return correlation, n_samples, run_length
