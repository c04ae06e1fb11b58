import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats

from triptych import InputError
from triptych.peaks import ising, true_peaks
from triptych.peaks.exact import chain_fim
from triptych.peaks.ising import solve


@pytest.fixture(scope="module")
def benchmark():
    return solve("j1-j2")


def full_space(shape, nearest, next_nearest, z_field, h):
    """Return the ground energy and probabilities from the dense matrix, with no symmetry."""
    n = np.prod(shape)
    strings = np.arange(2**n)
    z = (2 * (strings[:, None] >> np.arange(n) & 1) - 1).reshape(-1, *shape)
    if len(shape) == 1:
        near = np.roll(z, 1, 1)
        far = np.roll(z, 2, 1)
    else:
        near = np.roll(z, 1, 1) + np.roll(z, 1, 2)
        far = np.roll(z, (1, 1), (1, 2)) + np.roll(z, (1, -1), (1, 2))
    energies = z * (nearest * near + next_nearest * far + z_field)
    matrix = np.diag(energies.reshape(2**n, n).sum(axis=1).astype(float))
    for site in range(n):
        matrix[strings, strings ^ 1 << site] = -h
    values, vectors = linalg.eigh(matrix, subset_by_index=[0, 0])
    return values[0], vectors[:, 0] ** 2


@pytest.mark.parametrize("spins", [2, 6, 12, 20])
def test_the_chain_matches_its_closed_form(spins):
    for h in (0.25, 1, 1.7):
        g00, g11 = solve("h-j", (spins,), grid=(np.array([h - 1e-4, h + 1e-4]) / 4, [1])).fim
        assert g00[0, 0] / 16 == pytest.approx(chain_fim(spins, h), rel=1e-5)
        assert g11 is None


def test_the_ground_energy_is_that_of_quspin_and_netket(benchmark):
    assert (4 * benchmark.grid[0][31], benchmark.grid[1][15]) == (2, 0.25)
    assert benchmark.energy[31, 15] == pytest.approx(-35.9455836997703, abs=1e-9)
    assert benchmark.amplitudes.shape == (64, 64, 433)


def test_the_benchmark_matches_the_reference_case(benchmark, shared):
    case = np.load(shared / "reference" / "peakrmse" / "case_16.npz")
    np.testing.assert_allclose(benchmark.grid, [case["lam0"], case["lam1"]])
    np.testing.assert_allclose(benchmark.fim[0], case["gt_g00"], rtol=1e-6)
    np.testing.assert_allclose(benchmark.fim[1], case["gt_g11"], rtol=1e-6)


@pytest.mark.parametrize("shape", [(3, 3), (2, 4), (7,)])
@pytest.mark.parametrize(
    ("model", "couplings"),
    [
        ("j1-j2", lambda x: (-1, x, 0)),
        ("h-j", lambda x: (-x, 0, 0)),
        ("antiferromagnet", lambda x: (1, 0, -5 * x)),
    ],
)
def test_the_symmetric_sector_matches_the_full_space(model, couplings, shape):
    diagram = solve(model, shape, grid=4)
    lam0, lam1 = diagram.grid
    roots = np.empty((4, 4, 2 ** np.prod(shape)))
    for i, j in np.ndindex(4, 4):
        energy, p = full_space(shape, *couplings(lam1[j]), h=4 * lam0[i])
        assert diagram.energy[i, j] == pytest.approx(energy, abs=1e-10)
        np.testing.assert_allclose(diagram.probabilities(i, j), p, atol=1e-8)
        roots[i, j] = np.sqrt(p)
    fidelities = (roots[1:] * roots[:-1]).sum(axis=2), (roots[:, 1:] * roots[:, :-1]).sum(axis=2)
    for fim, fidelity in zip(diagram.fim, fidelities, strict=True):
        np.testing.assert_allclose(fim, 8 * (1 - fidelity) * 4**2, rtol=1e-6)


@given(
    st.sampled_from([(2,), (3,), (6,), (2, 2), (2, 3), (3, 2)]),
    st.tuples(*[st.floats(-3, 3)] * 3),
    st.floats(0.01, 2),
)
def test_any_couplings_give_the_lowest_energy(shape, couplings, lam0):
    diagram = solve(lambda _: couplings, shape, grid=([lam0], [0]))
    assert diagram.energy[0, 0] == pytest.approx(full_space(shape, *couplings, 4 * lam0)[0])


def test_a_point_does_not_depend_on_the_grid_around_it():
    fine = solve("j1-j2", (3, 4), grid=100)
    coarse = solve("j1-j2", (3, 4), grid=4)
    np.testing.assert_allclose(fine.amplitudes[24::25, 24::25], coarse.amplitudes, atol=1e-8)


def test_restarts_reach_the_same_states_or_say_that_they_cannot(monkeypatch):
    expected = solve("j1-j2", (3, 4), grid=4)
    monkeypatch.setattr(ising, "STEPS", 12)
    np.testing.assert_allclose(solve("j1-j2", (3, 4), 4).amplitudes, expected.amplitudes, atol=1e-8)
    monkeypatch.setattr(ising, "RESTARTS", 2)
    with pytest.raises(InputError, match="too close"):
        solve("j1-j2", (3, 4), 4)


@pytest.mark.parametrize("model", ["j1-j2", "antiferromagnet"])
def test_samples_follow_the_exact_probabilities(model):
    n = 50_000
    parameters, bits = solve(model, (2, 3), grid=([0.8, 1], [0.3, 0.6])).sample(n, seed=1)
    assert (parameters.shape, bits.shape, bits.dtype) == ((4 * n, 2), (4 * n, 6), np.uint8)
    for lam0, lam1 in np.unique(parameters, axis=0):
        strings = bits[(parameters == (lam0, lam1)).all(axis=1)] @ 2 ** np.arange(6)
        _, p = full_space((2, 3), *ising.MODELS[model](lam1), h=4 * lam0)
        assert stats.chisquare(np.bincount(strings, minlength=64), n * p).pvalue > 0.001


def test_a_seed_fixes_the_samples():
    diagram = solve("h-j", (3, 3), grid=3)
    first, again, other = (diagram.sample(20, seed=seed)[1] for seed in (5, 5, 6))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize(("model", "boundary"), [("j1-j2", 126), ("h-j", 88)])
def test_the_default_prominence_keeps_the_true_boundary(model, boundary):
    diagram = solve(model)
    chosen, given = (
        set(key.peaks.query("kind == 'inner'")[["axis", "slice", "position"]].itertuples(False))
        for key in (true_peaks(diagram.fim, diagram.grid, prominence=c) for c in (None, 0.1))
    )
    assert len(given) == boundary
    assert len(chosen & given) >= 0.9 * boundary
    assert chosen <= given


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lattice": (5, 5)}, "25 spins; the limit is 20"),
        ({"lattice": (10**6, 10**6)}, "the limit is 20"),
        ({"lattice": (2, 2, 2)}, "A lattice is"),
        ({"lattice": (4.5, 4)}, "whole numbers"),
        ({"lattice": (1, 1)}, "at least 2 spins"),
        ({"grid": 10**9}, "from 2 to 1,024"),
        ({"grid": 1024}, "the limit is 288,683"),
        ({"grid": 6.4}, "whole number"),
        ({"grid": ([0, 1], [0, 1])}, "above 0"),
        ({"grid": ([1, 2, 4], [0, 1])}, "unevenly"),
        ({"model": "potts"}, "j1-j2, h-j, antiferromagnet"),
        ({"model": lambda x: (1, x)}, "three couplings"),
        ({"model": lambda x: (1, np.nan, 0)}, "NaN"),
    ],
)
def test_bad_input_is_refused_by_name(options, message):
    with pytest.raises(InputError, match=message):
        solve(**{"model": "j1-j2"} | options)


@pytest.mark.parametrize("n_samples", [0, 2.5, 10**6])
def test_a_bad_sample_size_is_refused_with_the_limit(benchmark, n_samples):
    with pytest.raises(InputError, match="from 1 to 4,882"):
        benchmark.sample(n_samples)


def test_numba_comes_only_with_the_physics_and_needs_no_cache():
    script = """
import sys, triptych.peaks
assert "numba" not in sys.modules
from numba.core.caching import CacheImpl
CacheImpl._locator_classes = []  # as when no folder can be written to
from triptych.peaks import kernels
from triptych.peaks.ising import Lattice
assert kernels.label_orbits.stats.cache_path is None
assert kernels.label_orbits(Lattice((4,)).symmetries, True).max() == 3
"""
    subprocess.run([sys.executable, "-c", script], check=True)
