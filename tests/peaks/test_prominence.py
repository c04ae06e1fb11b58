from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from triptych.peaks import true_peaks
from triptych.peaks.ising import solve

X = np.arange(64) / 64
A, B = np.meshgrid(X, X, indexing="ij")


def ridge(offset, width=0.04):
    return np.exp(-(((A - offset - 0.11 * B) / width) ** 2))


def inner(diagram, **options):
    return true_peaks(diagram.fim, diagram.grid, **options).peaks.query("kind == 'inner'")


@pytest.mark.parametrize(
    ("truth", "ridges"),
    [
        (ridge(0.4), 1),
        (ridge(0.3) * 10 ** (4 * B), 1),
        (1000 * ridge(0.2) + ridge(0.7), 2),
        (ridge(0.3, 0.01) + ridge(0.35, 0.01), 2),
        (1000 + ridge(0.2) + 3 * ridge(0.7), 2),
        (sum(k * ridge(0.15 * k, 0.03) for k in range(1, 6)), 5),
    ],
    ids=["equal", "four decades", "strong and weak", "sharp and close", "offset", "five"],
)
def test_the_default_prominence_keeps_every_ridge_of_a_smooth_truth(truth, ridges):
    assert (true_peaks((truth, None), (X, X)).slices["inner"] == ridges).all()


@pytest.mark.parametrize("blur", [0, 1])
@pytest.mark.parametrize("noise", [1e-9, 1e-4, 0.01, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_the_default_prominence_keeps_the_ridges_of_a_noisy_truth_and_no_more(seed, noise, blur):
    ripples = gaussian_filter(np.random.default_rng(seed).normal(0, noise, A.shape), blur)
    key = true_peaks(
        (5 * ridge(0.2) + 20 * B * ridge(0.7) + 5 * ridge(0.7) + ripples, None), (X, X)
    )
    assert (key.slices["inner"] == 2).all()
    assert key.budget(0).sum() < 1.1 * 2 * 64


def test_the_reported_prominence_reproduces_the_peaks():
    truth = ridge(0.4) + np.random.default_rng(0).normal(0, 0.05, A.shape)
    key = true_peaks(truth, (X, X))
    assert true_peaks(truth, (X, X), prominence=key.prominence).peaks.equals(key.peaks)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "noise",
    [0.3 * 10 ** (-3 * A), 0.3 * 10 ** (-3 * B), np.where(B > 0.5, 0.3, 0.006)],
    ids=["along slices", "across slices", "half"],
)
def test_the_default_prominence_clears_the_loudest_of_uneven_noise(noise, seed):
    ripples = np.random.default_rng(seed).normal(0, noise)
    key = true_peaks((5 * ridge(0.2) + (5 + 20 * B) * ridge(0.7) + ripples, None), (X, X))
    assert (key.slices["inner"] >= 2).all()
    assert key.slices["inner"].sum() < 1.05 * 2 * 64


@pytest.mark.parametrize("seed", range(5))
def test_the_default_prominence_clears_noise_in_one_corner(seed):
    corner = (A > 0.82) & (A < 0.92) & (B > 0.85)
    ripples = corner * np.random.default_rng(seed).normal(0, 0.05, A.shape)
    key = true_peaks((5 * ridge(0.2) + 9 * ridge(0.5) + ripples, None), (X, X))
    assert (key.slices["inner"] == 2).all()


def test_the_default_prominence_usually_clears_the_few_ripples_of_a_short_scan():
    x = np.arange(16) / 16
    noise = np.random.default_rng(0).normal(0, 0.02, (50, 16))
    scans = 5 * np.exp(-(((x - 0.3) / 0.1) ** 2)) + noise
    assert np.mean([true_peaks(scan, x).slices["inner"][0] == 1 for scan in scans]) >= 0.8


@pytest.mark.parametrize("grid", [32, 64])
@pytest.mark.parametrize("lattice", [(12,), (3, 4)])
@pytest.mark.parametrize("model", ["j1-j2", "h-j", "antiferromagnet"])
def test_the_default_prominence_keeps_the_peaks_of_an_exact_diagram(model, lattice, grid):
    diagram = solve(model, lattice, grid)
    assert len(inner(diagram)) >= 0.95 * len(inner(diagram, prominence=1e-6))


def test_the_default_prominence_does_not_take_a_chains_close_ridges_for_noise():
    diagram = solve("j1-j2", (16,), 32)
    assert len(inner(diagram)) == len(inner(diagram, prominence=1e-6)) > 0


def test_the_default_prominence_nears_the_best_in_hindsight_on_a_measured_diagram():
    diagram = solve("j1-j2")
    expected = 10_000 * diagram.amplitudes**2
    counts = np.random.default_rng(0).normal(expected, np.sqrt(expected)).clip(min=0)
    measured = replace(diagram, amplitudes=np.sqrt(counts / counts.sum(axis=-1, keepdims=True)))
    real = inner(diagram)

    def mistakes(prominence):
        found = inner(measured, prominence=prominence)
        pairs = real.reset_index().merge(found, on=["axis", "slice"])
        kept = pairs["index"][(pairs.position_x - pairs.position_y).abs() < 3.5 / 64].nunique()
        return len(real) + len(found) - 2 * kept

    assert mistakes(None) <= min(map(mistakes, np.geomspace(50, 500, 21))) + len(real) / 10


@given(st.integers(0, 999), st.integers(8, 64), st.floats(-9, 9))
def test_the_default_prominence_follows_the_units_and_never_tops_a_ridge(seed, n, log_unit):
    truth = np.random.default_rng(seed).normal(size=(n, n))
    truth[n // 2] += 10
    key, rescaled = (true_peaks(y, (X[:n], X[:n])) for y in (truth, truth * 10**log_unit))
    assert key.prominence <= key.peaks["prominence"].max()
    assert rescaled.prominence / 10**log_unit == pytest.approx(key.prominence)
