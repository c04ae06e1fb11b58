"""Reweighting against exact distributions, and the checks that turn it down."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import expit
from scipy.stats import binom

from triptych.peaks.exact import ising_snapshots, kaufman_fim, kaufman_peak
from triptych.peaks.finders import find_transitions, read_measurements
from triptych.peaks.finders.boltzmann import fit_family
from triptych.peaks.finders.bootstrap import BLOCKS, draw_block_weights

HEAT = np.linspace(1.8, 2.8, 21)


def test_exact_histograms_give_the_exact_information_between_the_nodes():
    """Thirty units with two levels, whose information along T is Var(E) / T⁴."""
    nodes = np.linspace(0.2, 1, 9)
    energies = np.arange(31.0)
    counts = 1000 * binom.pmf(energies[:, None], 30, expit(-1 / nodes))
    x = np.linspace(0.2, 1, 50)
    exact = 30 * expit(1 / x) * expit(-1 / x) / x**4
    assert fit_family(nodes, energies, counts).fisher_information(x) == pytest.approx(exact, 0.01)


@pytest.mark.parametrize("memory", [0, 0.9, 0.98])
def test_the_bootstrap_gives_the_variance_of_a_correlated_mean(memory):
    rng = np.random.default_rng(0)
    runs = lfilter([1], [1, -memory], rng.normal(size=(1000, 900)))[:, 400:]
    n_independent = 500 * (1 - memory) / (1 + memory)
    weights = draw_block_weights(np.array([n_independent]), rng)
    blocks = runs.reshape(len(runs), BLOCKS, -1).mean(axis=2)
    estimated = (blocks @ weights.T / BLOCKS).var(axis=1).mean()
    assert estimated == pytest.approx(runs.mean(axis=1).var(), rel=0.2)


def test_a_thermal_scan_is_reweighted_on_its_energy():
    scan = find_transitions(*ising_snapshots(12, HEAT, 1000))
    assert scan.is_reweighted
    assert scan.features.weight["nearest neighbours"] == pytest.approx(1)
    curve = scan.curve[::20].query("1.95 < position < 2.65")
    exact = [kaufman_fim(12, t) for t in curve.position]
    assert curve.estimate.to_numpy() == pytest.approx(exact, rel=0.07)
    [peak] = scan.transitions.itertuples()
    assert peak.low < kaufman_peak(12) < peak.high < peak.low + 0.05


@pytest.mark.parametrize(
    ("mean", "is_reweighted", "n_peaks"),
    [
        pytest.param(8 * HEAT, True, 0, id="a Boltzmann weight, with constant information"),
        pytest.param(100 * HEAT, False, 0, id="histograms that do not overlap"),
        pytest.param(3 * np.tanh(5 * (HEAT - 2.2)), False, 1, id="a rate with a peak of its own"),
    ],
)
def test_only_overlapping_boltzmann_weights_are_reweighted(mean, is_reweighted, n_peaks):
    values = np.random.default_rng(0).normal(mean.repeat(200))
    scan = find_transitions(read_measurements(HEAT.repeat(200), observables={"x": values}))
    assert (scan.is_reweighted, len(scan.transitions)) == (is_reweighted, n_peaks)
