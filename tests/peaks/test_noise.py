import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from triptych import InputError
from triptych.peaks import peak_rmse, true_peaks
from triptych.peaks.thermal import simulate

X = np.arange(64) / 64
A, B = np.meshgrid(X, X, indexing="ij")
CREST = 0.4 + 0.2 * B + 0.05 * np.sin(5 * B)

NOISES = {
    "white": lambda rng, shape: rng.normal(size=shape),
    "counts": lambda rng, shape: rng.poisson(2, shape),
    "skewed": lambda rng, shape: rng.lognormal(size=shape),
    "heavy-tailed": lambda rng, shape: rng.standard_cauchy(shape),
    "smoothed": lambda rng, shape: gaussian_filter(rng.normal(size=shape), 1),
    "smoother": lambda rng, shape: gaussian_filter(rng.normal(size=shape), 2),
}


def bump(x, centre, width):
    return np.exp(-(((x - centre) / width) ** 2))


def noise(kind, seed, shape=A.shape):
    return NOISES[kind](np.random.default_rng(seed), shape)


@pytest.mark.parametrize("kind", NOISES)
def test_a_diagram_of_pure_noise_is_not_scored(kind):
    with pytest.raises(InputError, match="No ridge stands out"):
        peak_rmse(noise(kind, 0), A, (X, X))


@pytest.mark.parametrize("n", [32, 64, 200])
def test_a_scan_of_white_noise_is_seldom_scored(n):
    keys = [true_peaks(noise("white", seed, n), range(n)) for seed in range(40)]
    assert sum(key.is_noise for key in keys) >= 36


def test_noise_has_no_true_peaks_unless_a_prominence_is_given():
    truth = noise("white", 1)
    key = true_peaks(truth, (X, X))
    assert key.is_noise
    assert key.peaks.empty
    assert true_peaks(truth, (X, X), prominence=key.prominence).peaks.empty
    assert peak_rmse(truth, truth, (X, X), prominence=4).inner["prominence"].min() >= 4


@pytest.mark.parametrize(
    "ridge",
    [
        3 * bump(A, CREST, 0.05),
        20 * bump(A, CREST, 0.01),
        20 * bump(A, CREST, 0.03) * (B < 0.12),
        100 * bump(A, 0.5, 0.04) * bump(B, 0.5, 0.04),
    ],
    ids=["weak", "sharp", "short", "spot"],
)
@pytest.mark.parametrize("kind", ["white", "skewed", "smoothed"])
def test_a_ridge_in_noise_stands_out(ridge, kind):
    ripples = noise(kind, 2)
    assert not true_peaks((ridge + ripples / ripples.std(), None), (X, X)).is_noise


@pytest.mark.parametrize(("height", "width"), [(6, 0.05), (10, 0.005)], ids=["broad", "one node"])
def test_a_peak_on_a_noisy_scan_stands_out(height, width):
    scans = height * bump(X, 0.5, width) + noise("white", 3, (20, 64))
    assert not any(true_peaks(scan, X).is_noise for scan in scans)


@pytest.mark.parametrize("n_ridges", [5, 8, 12])
def test_many_exact_ridges_are_not_taken_for_noise(n_ridges):
    truth = np.sin(np.pi * n_ridges * (A + 0.2 * B)) ** 4 * 10 ** (2 * B)
    assert not true_peaks((truth, None), (X, X)).is_noise


def test_one_axis_with_a_ridge_is_enough():
    assert not true_peaks((noise("white", 4), bump(B, 0.5, 0.1)), (X, X)).is_noise


def test_a_short_monte_carlo_run_is_not_taken_for_noise():
    run = simulate(4, side=4, nodes=32, seed=0)
    assert not true_peaks(run.fim, run.grid).is_noise
