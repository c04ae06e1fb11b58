from itertools import product

import numpy as np
import pytest
from scipy.special import softmax

from triptych import InputError
from triptych.peaks.exact import kaufman_fim
from triptych.peaks.thermal import simulate

NODES = 12


def bond_sums(spins):
    """Return each lattice's sums of products over nearest and over diagonal neighbours."""
    kinds = [(0, 1), (1, 0)], [(1, 1), (1, -1)]
    sums = [sum(spins * np.roll(spins, by, (-2, -1)) for by in kind) for kind in kinds]
    return np.stack(sums, axis=-1).sum(axis=(-3, -2))


@pytest.fixture(scope="module")
def small():
    """A simulation of 4 × 4, every state's bond sums, and its probability at every point."""
    sums = bond_sums(np.array(list(product([-1, 1], repeat=16))).reshape(-1, 4, 4))
    lam0, lam1 = np.meshgrid(*[np.arange(1, NODES + 1) / NODES] * 2, indexing="ij")
    weights = np.stack([lam0, 1 - lam0], axis=-1) / (2.5 * lam1[..., None])
    return simulate(2000, side=4, nodes=NODES), sums, softmax(-weights @ sums.T, axis=-1)


def test_the_fim_is_that_of_a_sum_over_all_states(small):
    run, _, p = small
    for axis in 0, 1:
        exact = 4 * NODES**2 * (np.diff(np.sqrt(p), axis=axis) ** 2).sum(axis=-1)
        assert run.fim[axis] == pytest.approx(exact, rel=0.03, abs=0.02)


def test_the_snapshots_scatter_about_the_exact_means_as_independent_ones_would(small):
    run, sums, p = small
    parameters, bits = run.sample(slice(None))
    assert parameters[2000 * (NODES + 2)] == pytest.approx([2 / NODES, 3 / NODES])
    seen = bond_sums(2 * bits.astype(int) - 1).reshape(NODES, NODES, -1, 2).mean(axis=2)
    variance = p @ sums**2 - (p @ sums) ** 2
    z = ((seen - p @ sums) / np.sqrt(variance.clip(1e-9) / 2000))[variance > 1]
    assert abs(z.mean()) < 0.4
    assert 0.8 < z.std() < 1.25


def test_without_diagonal_bonds_the_fim_is_kaufmans():
    run = simulate(300, side=8, nodes=32)
    temperatures = 2.5 * (run.grid[1][1:] + run.grid[1][:-1]) / 2
    exact = [2.5**2 * kaufman_fim(8, t) for t in temperatures[-12:]]
    assert run.fim[1][-1, -12:] == pytest.approx(exact, rel=0.05)


def test_a_seed_fixes_the_run():
    one, same, other = (simulate(3, side=4, nodes=4, seed=seed).packed for seed in (0, 0, 1))
    assert (one == same).all() and (one != other).any()


def test_the_run_does_not_depend_on_the_number_of_cores(monkeypatch):
    runs = []
    for cores in (1, 8):
        monkeypatch.setattr("triptych.peaks.thermal.count_cores", lambda cores=cores: cores)
        runs.append(simulate(3, side=4, nodes=4))
    np.testing.assert_array_equal(runs[0].packed, runs[1].packed)
    np.testing.assert_array_equal(runs[0].histogram, runs[1].histogram)


@pytest.mark.parametrize(
    "wrong", [{"side": 5}, {"side": 34}, {"nodes": 65}, {"snapshots": 0}, {"snapshots": 10**6}]
)
def test_sizes_past_the_limits_are_refused(wrong):
    with pytest.raises(InputError, match="; got"):
        simulate(**{"snapshots": 10} | wrong)
