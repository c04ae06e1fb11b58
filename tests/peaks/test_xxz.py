from functools import reduce

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from triptych import InputError
from triptych.peaks import true_peaks
from triptych.peaks.xxz import AlternatingRing, solve

X = np.array([[0, 1], [1, 0]])
Y = np.array([[0, -1j], [1j, 0]])
Z = np.diag([-1, 1])


def every_string(spins):
    return np.arange(2**spins)[:, None] >> np.arange(spins) & 1


def dense(spins, coupling, anisotropy):
    """Diagonalise H in the whole space, with no symmetry and no sign rule."""
    hamiltonian = 0
    for i in range(spins):
        for pauli, weight in ((X, 1), (Y, 1), (Z, anisotropy)):
            on_bond = (i, (i + 1) % spins)
            sites = [pauli if site in on_bond else np.eye(2) for site in reversed(range(spins))]
            hamiltonian += weight * (coupling if i % 2 else 1) * reduce(np.kron, sites).real
    energies, states = np.linalg.eigh(hamiltonian)
    assert energies[1] - energies[0] > 1e-4
    return energies[0], states[:, 0] ** 2


def free_fermions(spins, coupling):
    """Fill the lower half of the levels. A string's amplitude is then a Slater determinant."""
    hopping = np.zeros((spins, spins))
    for i in range(spins):
        hopping[i, (i + 1) % spins] = 2 * (coupling if i % 2 else 1)
    hopping[-1, 0] *= (-1) ** (spins // 2 - 1)  # A hop round the ring passes all other fermions.
    levels, orbitals = np.linalg.eigh(hopping + hopping.T)
    strings = every_string(spins)
    half_filled = strings.sum(axis=1) == spins // 2
    occupied = strings[half_filled].nonzero()[1].reshape(-1, spins // 2)
    p = np.zeros(2**spins)
    p[half_filled] = np.linalg.det(orbitals[occupied, : spins // 2]) ** 2
    return levels[: spins // 2].sum(), p


@given(st.sampled_from([4, 6]), st.floats(0, 1), st.floats(0, 1))
def test_any_point_agrees_with_dense_diagonalisation(spins, lam0, lam1):
    diagram = solve(spins, ([lam0], [lam1]))
    energy, p = dense(spins, 2.5 * lam0, 3.5 * lam1)
    assert diagram.energy[0, 0] == pytest.approx(energy, abs=1e-9)
    assert diagram.probabilities(0, 0) == pytest.approx(p, abs=1e-7)


def test_the_fim_is_that_of_dense_diagonalisation():
    diagram = solve(8, 3)
    p = np.array(
        [[dense(8, 2.5 * a, 3.5 * b)[1] for b in diagram.grid[1]] for a in diagram.grid[0]]
    )
    assert diagram.fim[0] == pytest.approx(72 * (1 - np.sqrt(p[1:] * p[:-1]).sum(axis=-1)))
    assert diagram.fim[1] == pytest.approx(72 * (1 - np.sqrt(p[:, 1:] * p[:, :-1]).sum(axis=-1)))


@pytest.mark.parametrize("spins", [14, 16])
def test_without_anisotropy_the_ring_is_free_fermions(spins):
    nodes = np.linspace(0, 1, 41)  # So many that most are found within the span of the others.
    diagram = solve(spins, (nodes, nodes))
    for i in range(0, 41, 4):
        energy, p = free_fermions(spins, 2.5 * nodes[i])
        assert diagram.energy[i, 0] == pytest.approx(energy, abs=1e-9)
        assert abs(diagram.probabilities(i, 0) - p).sum() < 1e-6


def test_without_the_odd_bonds_each_even_bond_is_a_singlet():
    anisotropy = np.linspace(0, 3.5, 5)
    diagram = solve(12, ([0], anisotropy / 3.5))
    strings = every_string(12)
    is_paired = (strings[:, ::2] != strings[:, 1::2]).all(axis=1)
    assert diagram.energy[0] == pytest.approx(-6 * (2 + anisotropy))
    assert diagram.probabilities(0, 4) == pytest.approx(is_paired / 2**6, abs=1e-9)
    assert diagram.fim[1] == pytest.approx(0, abs=1e-9)


def test_samples_follow_the_probabilities():
    diagram = solve(8, ([0.3], [0.5]))
    _, bits = diagram.sample(100_000, seed=1)
    counts = np.bincount(bits @ 2 ** np.arange(8), minlength=256)
    _, p = dense(8, 0.75, 1.75)
    occurs = p > 1e-12
    assert not counts[~occurs].any()
    assert chisquare(counts[occurs], 100_000 * p[occurs]).pvalue > 0.01


def test_the_symmetries_are_those_shifts_and_reflections_that_keep_the_probabilities():
    _, p = dense(6, 0.5, 1)
    shifts = [np.roll(order, k) for order in (range(6), range(5, -1, -1)) for k in range(6)]
    keep = {tuple(s) for s in shifts if np.allclose(p[every_string(6) @ 2**s], p)}
    assert set(map(tuple, AlternatingRing((6,)).symmetries)) == keep


def test_the_ridge_between_the_dimer_phases_nears_equal_bonds_as_the_ring_grows():
    misses = []
    for spins in (8, 12, 16):
        diagram = solve(spins, (np.linspace(0.2, 0.6, 201), [0.1]))
        [position] = true_peaks(diagram.fim[0][:, 0], diagram.grid[0]).peaks["position"]
        misses.append(abs(2.5 * position - 1))
    assert misses[0] > misses[1] > misses[2]
    assert misses[2] < 0.05


@pytest.mark.parametrize(
    ("spins", "grid", "words"),
    [
        (7, 4, "even number"),
        (2, 4, "from 4 to 24"),
        (26, 4, "from 4 to 24"),
        (8.0, 4, "even number"),
        (8, ([-0.1, 0], [1]), "0 or more"),
        (8, ([1], [-1]), "0 or more"),
        (16, 1024, "amplitudes in all"),
    ],
)
def test_what_cannot_be_solved_is_refused(spins, grid, words):
    with pytest.raises(InputError, match=words):
        solve(spins, grid)
