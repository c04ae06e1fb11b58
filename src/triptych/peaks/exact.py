"""Results to check the ground truth against: two exact solutions, and classical Monte Carlo."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar

from triptych import InputError
from triptych.peaks import kernels
from triptych.peaks.grid import Floats, numbers
from triptych.peaks.kernels import Integers

__all__ = ["chain_fim", "ising_snapshots", "kaufman_fim", "kaufman_peak", "monte_carlo_fim"]

#: Monte Carlo is cut into this many blocks for its error bar.
BLOCKS = 50

MAX_SIDE = 128
MIN_SWEEPS = 20 * BLOCKS
MAX_SWEEPS = 1_000_000


class Sampled(NamedTuple):
    """A Monte Carlo result and its standard error."""

    value: float
    error: float


def chain_fim(spins: int, h: ArrayLike) -> Floats:
    """Return the FIM along h of the periodic chain H = −ΣZZ − hΣX, from its free fermions.

    >>> float(chain_fim(8, 1.0).round(9))  # N(N − 1)/8
    7.0
    """
    if not (isinstance(spins, Integral) and spins >= 2 and spins % 2 == 0):
        raise InputError(f"The closed form is for an even number of spins; got {spins!r}.")
    k = np.pi * np.arange(1, spins, 2) / spins
    field = numbers(h, "field")[..., None]
    return (np.sin(k) ** 2 / (1 + field**2 - 2 * field * np.cos(k)) ** 2).sum(axis=-1)


def kaufman_fim(side: int, temperature: float) -> float:
    """Return Var(E)/T⁴, the FIM along T of the classical periodic square lattice, E = −Σss.

    >>> round(kaufman_fim(20, 2.269), 2)
    125.14
    """
    _check_lattice(side, temperature)
    # Var(E) is the second derivative of log Z in 1/T; five points give it to about 6 digits.
    step = 0.002 / (temperature * np.sqrt(side))
    log_z = [_log_partition(side, 1 / temperature + k * step) for k in range(-2, 3)]
    energy_variance = np.dot([-1, 16, -30, 16, -1], log_z) / (12 * step**2)
    return float(energy_variance / temperature**4)


def monte_carlo_fim(
    side: int, temperature: float, *, sweeps: int = 10_000, seed: int | np.random.Generator = 0
) -> Sampled:
    """Estimate what `kaufman_fim` gives exactly, by Wolff's cluster algorithm.

    A sweep flips about as many spins as the lattice has, and then measures the energy. The
    result has a `value` and its standard `error`.
    """
    _check_lattice(side, temperature)
    if not (isinstance(sweeps, Integral) and MIN_SWEEPS <= sweeps <= MAX_SWEEPS):
        raise InputError(f"sweeps must be from {MIN_SWEEPS:,} to {MAX_SWEEPS:,}; got {sweeps!r}.")
    rng = np.random.default_rng(seed)
    spins, clusters = _equilibrate(side, temperature, rng)
    energies, _ = kernels.wolff(spins, float(temperature), sweeps - sweeps % BLOCKS, clusters, rng)
    # Successive energies are correlated, but the means of long blocks are nearly independent.
    squares = (energies - energies.mean()) ** 2
    by_block = squares.reshape(BLOCKS, -1).mean(axis=1) / temperature**4
    error = by_block.std(ddof=1) / np.sqrt(BLOCKS)
    return Sampled(value=float(by_block.mean()), error=float(error))


def kaufman_peak(side: int) -> float:
    """Return the temperature at which `kaufman_fim` is greatest.

    >>> round(kaufman_peak(20), 3)
    2.289
    """
    return float(minimize_scalar(lambda t: -kaufman_fim(side, t), bounds=(1.2, 3)).x)


def ising_snapshots(
    side: int, temperatures: ArrayLike, count: int, *, seed: int | np.random.Generator = 0
) -> tuple[Floats, NDArray[np.int8]]:
    """Simulate `count` snapshots of the classical square lattice at each temperature.

    Return each snapshot's temperature, and the spins. Successive snapshots are two of Wolff's
    sweeps apart, so they are slightly correlated.
    """
    rng = np.random.default_rng(seed)
    scan = numbers(temperatures, "temperatures").ravel()
    for temperature in scan:
        _check_lattice(side, temperature)
    snapshots = np.empty((len(scan), count, side, side), np.int8)
    for temperature, kept in zip(scan, snapshots, strict=True):
        spins, clusters = _equilibrate(side, temperature, rng)
        for snapshot in kept:
            # At low T each cluster is nearly the whole lattice, so an odd number mixes the sign.
            kernels.wolff(spins, temperature, 1, 2 * clusters + 1, rng)
            snapshot[:] = spins
    return scan.repeat(count), snapshots.reshape(-1, side, side)


def _equilibrate(side: int, temperature: float, rng: np.random.Generator) -> tuple[Integers, int]:
    """Return a lattice in equilibrium, and how many clusters flip about as many spins as it has.

    That number is then fixed: to vary it while measuring would be a bias.
    """
    spins = np.ones((side, side), np.int64)
    clusters = 1
    for _ in range(10):
        _, size = kernels.wolff(spins, float(temperature), 20, clusters, rng)
        clusters = round(side**2 / size)
    return spins, clusters


def _log_partition(side: int, beta: float) -> float:
    """Return log Z, up to a constant, from Kaufman's sum of four products."""
    angles = np.pi * np.arange(2 * side) / side
    gamma = np.arccosh(np.maximum(np.cosh(2 * beta) / np.tanh(2 * beta) - np.cos(angles), 1))
    gamma[0] = 2 * beta + np.log(np.tanh(beta))  # This one changes sign at the transition.
    logs = []
    factors = []
    for half in (side * gamma[0::2] / 2, side * gamma[1::2] / 2):
        logs.append(np.logaddexp(half, -half).sum())  # Π 2cosh
        factors.append(1 + np.tanh(half).prod())  # and Π 2sinh with it
    largest = max(logs)  # It is taken out of the sum, which would otherwise overflow.
    total = largest + np.log(np.dot(factors, np.exp(np.subtract(logs, largest))))
    return float(side**2 / 2 * np.log(np.sinh(2 * beta)) + total)


def _check_lattice(side: int, temperature: float) -> None:
    if not (isinstance(side, Integral) and 2 <= side <= MAX_SIDE):
        raise InputError(f"The side is a whole number from 2 to {MAX_SIDE}; got {side!r}.")
    if not 1 <= temperature <= 10:
        raise InputError(f"The temperature must be from 1 to 10; got {temperature!r}.")
