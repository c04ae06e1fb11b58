"""Smooth curves through noisy measurements, drawn from a Gaussian process."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from threadpoolctl import threadpool_limits

from triptych.peaks.grid import Floats

#: The prior variance of a curve's mean level.
LEVEL_VARIANCE = 4

# The prior is a mixture of processes, one for each length scale, amplitude and factor on the
# noise. That factor covers any correlation between samples that was missed.
N_LENGTHS = 12
AMPLITUDES = np.geomspace(0.03, 4, 9)
NOISE_FACTORS = (1, 2, 4, 8)

#: The curves drawn in a first pass, of which only the mean is used.
PILOT_DRAWS = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class Observations:
    """Measurements of a curve f on some points: `values = operator @ f`, but for noise."""

    operator: Floats  # (observations, points)
    values: Floats  # (observations,)
    noise: Floats  # its covariance, (observations, observations)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Process:
    """One process of the mixture, and how well it explains the observations."""

    correlation: Floats  # between the curve's points
    root: NDArray[np.floating]  # the lower Cholesky factor of `correlation`
    amplitude: float
    noise_factor: float
    factored: tuple[Floats, bool]  # the observations' covariance, from `cho_factor`
    log_odds: float


def draw_curves(x: Floats, seen: Observations, n_draws: int, rng: np.random.Generator) -> Floats:
    """Return curves on the points x, shaped (draws, points), that could have given what was seen.

    The process is fitted to arcsinh f, so that a tall, sharp peak does not make the rest ring.
    Values of about 1 are typical. Each pass takes the arcsinh as straight about the last one's fit.
    """
    # The first guess is each value, moved two standard deviations towards zero.
    fit = np.sign(seen.values) * (abs(seen.values) - 2 * np.diag(seen.noise) ** 0.5).clip(0)
    for count in (PILOT_DRAWS, n_draws):
        slope = 1 / np.hypot(1, fit)
        linearised = Observations(
            operator=seen.operator,
            values=np.arcsinh(fit) + slope * (seen.values - fit),
            noise=seen.noise * np.outer(slope, slope),
        )
        with threadpool_limits(1):  # On matrices so small, threads only wait for one another.
            curves = _draw_from_mixture(x, linearised, count, rng)
        fit = np.sinh(seen.operator @ curves.mean(axis=0))
    return np.sinh(rng.permutation(curves))


def _draw_from_mixture(
    x: Floats, seen: Observations, n_draws: int, rng: np.random.Generator
) -> Floats:
    """Return curves from the posterior, each from a process that is chosen by its odds."""
    processes = _weigh_processes(x, seen)
    log_odds = np.array([process.log_odds for process in processes])
    odds = np.exp(log_odds - log_odds.max())
    counts = rng.multinomial(n_draws, odds / odds.sum())
    curves = [_draw(processes[i], seen, counts[i], rng) for i in np.flatnonzero(counts)]
    return np.vstack(curves)


def _weigh_processes(x: Floats, seen: Observations) -> list[_Process]:
    """Return each process with its posterior odds. The prior favours long lengths, small noise."""
    shortest = np.diff(seen.operator @ x).min()
    processes = []
    for length in np.geomspace(shortest, 4 * np.ptp(x), N_LENGTHS):
        correlation = _matern(x, length)
        root = np.linalg.cholesky(correlation + 1e-9 * np.eye(len(x)))
        observed = seen.operator @ correlation @ seen.operator.T
        for amplitude, noise_factor in product(AMPLITUDES, NOISE_FACTORS):
            covariance = amplitude**2 * observed + LEVEL_VARIANCE + noise_factor * seen.noise
            factored = cho_factor(covariance, check_finite=False)
            half_log_determinant = np.log(np.diag(factored[0])).sum()
            misfit = seen.values @ cho_solve(factored, seen.values) / 2 + half_log_determinant
            process = _Process(
                correlation=correlation,
                root=root,
                amplitude=amplitude,
                noise_factor=noise_factor,
                factored=factored,
                log_odds=-misfit - 2 * np.log(noise_factor) + np.log(length) / 2,
            )
            processes.append(process)
    return processes


def _matern(x: Floats, length: float) -> Floats:
    """Return the Matérn correlation, of order 5/2, between all points."""
    r = 5**0.5 * abs(x[:, None] - x) / length
    return (1 + r + r**2 / 3) * np.exp(-r)


def _draw(process: _Process, seen: Observations, n_draws: int, rng: np.random.Generator) -> Floats:
    """Matheron's rule: draw from the prior, and correct by what that draw would have shown."""
    n_observations, n_points = seen.operator.shape
    curves = process.amplitude * rng.normal(size=(n_draws, n_points)) @ process.root.T
    curves += rng.normal(0, LEVEL_VARIANCE**0.5, (n_draws, 1))
    noise_root = np.linalg.cholesky(process.noise_factor * seen.noise)
    errors = rng.normal(size=(n_draws, n_observations)) @ noise_root.T
    residuals = seen.values - curves @ seen.operator.T - errors
    weights = cho_solve(process.factored, residuals.T).T
    cross_covariance = process.amplitude**2 * seen.operator @ process.correlation + LEVEL_VARIANCE
    return curves + weights @ cross_covariance
