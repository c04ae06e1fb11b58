"""Ground truth for peak finders: exact ground states of transverse-field Ising models."""

from collections.abc import Callable, Iterator
from math import comb, prod
from typing import Any

import numpy as np

from triptych import InputError
from triptych.peaks import kernels
from triptych.peaks.diagram import Diagram, check_amplitudes, read_nodes, to_bits
from triptych.peaks.grid import Floats, numbers
from triptych.peaks.kernels import Integers
from triptych.peaks.lattice import Lattice

__all__ = ["MODELS", "Diagram", "Lattice", "solve"]

Couplings = Callable[[float], tuple[float, float, float]]

#: H = a ΣZZ (nearest) + b ΣZZ (next-nearest) + c ΣZ − 4λ₀ ΣX, and a model maps λ₁ to (a, b, c).
MODELS: dict[str, Couplings] = {
    "j1-j2": lambda lam1: (-1, lam1, 0),
    "h-j": lambda lam1: (-lam1, 0, 0),
    "antiferromagnet": lambda lam1: (1, 0, -5 * lam1),
}

#: The transverse field h at λ₀ = 1.
FIELD = 4

#: A state is solved when ‖Hψ − Eψ‖ is below this share of the scale of H.
RESIDUAL = 1e-12

#: How many earlier states predict the next.
HISTORY = 10

#: Lanczos steps before a restart, and restarts before giving up.
STEPS = 200
RESTARTS = 50

MAX_SPINS = 20


def solve(model: str | Couplings, lattice: Any = (4, 4), grid: Any = 64) -> Diagram:
    """Return a model's exact ground states over a grid.

    Parameters
    ----------
    model
        A name in `MODELS`, or a function that takes λ₁ and returns the couplings (a, b, c).
    lattice
        A `Lattice` or its shape, of up to 20 spins.
    grid
        A number n, for the nodes 1/n … 1 on both axes; or the evenly spaced nodes of each axis.

    Returns
    -------
    Diagram
        The states, with their Fisher information metric (`fim`) and a way to `sample` them.

    Examples
    --------
    >>> g00, g11 = solve("h-j", lattice=(3, 3), grid=8).fim
    >>> g00.shape, g11.shape
    ((7, 8), (8, 7))
    """
    if not isinstance(lattice, Lattice):
        lattice = Lattice(lattice)
    if lattice.spins > MAX_SPINS:
        raise InputError(f"The lattice has {lattice.spins} spins; the limit is {MAX_SPINS}.")
    lam0, lam1 = read_nodes(grid)
    if lam0[0] <= 0:
        raise InputError("λ₀ must be above 0: with no field there is no single ground state.")
    couplings = _read_couplings(model, lam1)  # (λ₁, 3)

    # The ground state has every symmetry of H, so one bit string can stand for its whole orbit.
    has_z_field = couplings[:, 2].any()
    orbit = kernels.label_orbits(lattice.symmetries, not has_z_field)
    _, strings, counts = np.unique(orbit, return_index=True, return_counts=True)
    n_orbits = len(strings)
    check_amplitudes((lam0, lam1), n_orbits)
    sizes = counts.astype(float)
    one_spin_flipped = strings[:, None] ^ (1 << np.arange(lattice.spins))
    flips = orbit[one_spin_flipped].astype(np.uint16)  # (orbits, spins)
    terms = _diagonal_terms(lattice, strings)  # (3, orbits)

    energy = np.empty((len(lam0), len(lam1)))
    amplitudes = np.empty((*energy.shape, n_orbits))
    batch_size = 64 if n_orbits < 5000 else 16  # values of λ₁ solved together, in under 1 GB
    for start in range(0, len(lam1), batch_size):
        batch = slice(start, start + batch_size)
        diagonal = terms.T @ couplings[batch].T  # (orbits, batch)
        # Go down from the strongest field, where the state is easiest to guess.
        solutions = _ground_states(diagonal, FIELD * lam0[::-1], flips, sizes)
        for i, (energies, states) in zip(reversed(range(len(lam0))), solutions, strict=True):
            energy[i, batch] = energies
            amplitudes[i, batch] = states.T * np.sqrt(sizes)
    return Diagram(
        lattice=lattice, grid=(lam0, lam1), energy=energy, orbit=orbit, amplitudes=amplitudes
    )


def _ground_states(
    diagonal: Floats, fields: Floats, flips: Integers, sizes: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Yield, for each field in turn, the ground energy and state of each column of `diagonal`."""
    basis = _aligned((STEPS + 1, *diagonal.shape))
    recent = np.ones((HISTORY, *diagonal.shape))  # a ring of the latest states
    for n_solved, field in enumerate(fields):
        states = _extrapolate(recent, n_solved)
        residual = RESIDUAL * (np.abs(diagonal).max() + field * flips.shape[1])
        for _ in range(RESTARTS):
            basis[0] = states / np.sqrt(sizes @ states**2)
            weights, energies = kernels.lanczos(basis, diagonal, field, flips, sizes, residual)
            if len(weights) == 1:  # The starting states were already good enough.
                break
            states = kernels.combine(weights, basis)
        else:
            raise InputError(f"The lowest states are too close to tell apart at h = {field:g}.")
        states = np.abs(basis[0])
        recent[n_solved % HISTORY] = states
        yield energies, states


def _extrapolate(recent: Floats, n_solved: int) -> Floats:
    """Continue the polynomial through the latest states. With none, give the state at h = ∞."""
    order = max(1, min(n_solved, HISTORY))
    oldest_first = [(-1) ** k * comb(order, k + 1) for k in reversed(range(HISTORY))]
    return np.tensordot(np.roll(oldest_first, n_solved), recent, 1)


def _aligned(shape: tuple[int, ...]) -> Floats:
    """Return an empty array that starts on a cache line, which makes Lanczos a third faster."""
    memory = np.empty(prod(shape) + 8)
    start = -memory.ctypes.data % 64 // 8
    return memory[start : start + prod(shape)].reshape(shape)


def _read_couplings(model: str | Couplings, lam1: Floats) -> Floats:
    function = MODELS.get(model) if isinstance(model, str) else model
    if not callable(function):
        raise InputError(f"The model is one of {', '.join(MODELS)}, or a function; got {model!r}.")
    couplings = numbers([function(x) for x in lam1], "model's output")
    if couplings.shape != (len(lam1), 3):
        raise InputError("A model returns three couplings: nearest, next-nearest and Z field.")
    return couplings


def _diagonal_terms(lattice: Lattice, strings: Integers) -> Floats:
    """Return ΣZZ (nearest), ΣZZ (next-nearest) and ΣZ of each string. A bit of 1 is Z = +1."""
    z = 2.0 * to_bits(strings, lattice.spins) - 1
    pairs = [z[:, bonds].prod(axis=2) for bonds in (lattice.nearest, lattice.next_nearest)]
    return np.array([term.sum(axis=1) for term in (*pairs, z)])
