"""Transitions along a scan, against exact peaks and against data with none."""

import numpy as np
import pytest

from triptych import InputError
from triptych.peaks.exact import ising_snapshots, kaufman_fim, kaufman_peak
from triptych.peaks.finders import (
    Measurements,
    exponential_family,
    find_transitions,
    read_measurements,
)
from triptych.peaks.yours.read import read_samples

HEAT = np.linspace(1.6, 3.1, 16)


def holds(scan, exact):
    found = scan.transitions
    return len(found) == 1 and found.low[0] <= exact <= found.high[0]


def coins(settings, bias, count=200, spins=20):
    bits = np.random.default_rng(0).random((len(settings), count, spins)) < bias[:, None, None]
    return settings.repeat(count), bits.reshape(-1, spins)


@pytest.fixture(scope="module")
def scans():
    """Ten scans of a 16 × 16 lattice, seeded from 0 up."""
    return [find_transitions(*ising_snapshots(16, HEAT, 200, seed=seed)) for seed in range(10)]


def test_the_interval_holds_the_exact_peak_and_is_narrower_than_the_peak(scans):
    """benchmarks/scans.py counts over more runs, and more kinds of data."""
    assert sum(holds(scan, kaufman_peak(16)) for scan in scans) >= 8
    assert np.median([(s.transitions.high - s.transitions.low).sum() for s in scans]) < 0.25


@pytest.mark.parametrize("shape", [(64,), (8, 8)])
def test_one_temperature_under_many_labels_has_no_transition(shape):
    labels = HEAT.repeat(50)
    for seed in range(10):
        _, spins = ising_snapshots(8, np.full(len(HEAT), 2.3), 50, seed=seed)
        data = read_measurements(labels, spins.reshape(-1, *shape))
        assert not data.changes
    assert find_transitions(data).transitions.empty


def test_a_peak_counts_only_if_the_features_change(monkeypatch):
    data = read_measurements(*ising_snapshots(16, HEAT, 200))
    monkeypatch.setattr(Measurements, "changes", False)
    scan = find_transitions(data)
    assert scan.curve.position[scan.curve.estimate.idxmax()] == pytest.approx(2.3, abs=0.1)
    assert scan.transitions.empty


def test_the_curve_is_kaufmans_on_nodes_that_are_refined_near_the_peak():
    nodes = [1.8, 2.0, 2.1, 2.2, 2.25, 2.3, 2.35, 2.4, 2.5, 2.7, 3.0]
    scan = find_transitions(*ising_snapshots(12, nodes, 2000))
    curve = scan.curve.query("1.9 <= position <= 2.85")  # Past the outer steps' middles it guesses.
    exact = [kaufman_fim(12, t) for t in curve.position]
    assert curve.estimate.to_numpy() == pytest.approx(exact, rel=0.2)
    assert holds(scan, kaufman_peak(12))
    assert scan.transitions.position[0] not in nodes


def test_repeating_every_snapshot_does_not_narrow_the_interval():
    heat, spins = ising_snapshots(8, HEAT, 500)
    plain = find_transitions(heat, spins)
    sticky = find_transitions(heat.repeat(8), spins.repeat(8, axis=0))
    assert np.median(sticky.inefficiency / plain.inefficiency) == pytest.approx(8, rel=0.25)
    widths = [(s.transitions.high - s.transitions.low)[0] for s in (plain, sticky)]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_two_transitions_are_both_found_with_the_taller_first():
    x = np.linspace(0, 1, 41)
    angle = 0.8 + 0.1 * np.tanh((x - 0.31) / 0.08) + 0.2 * np.tanh((x - 0.72) / 0.08)
    found = find_transitions(*coins(x, np.sin(angle) ** 2)).transitions  # The FIM is 80 angle′².
    assert found.position.tolist() == pytest.approx([0.72, 0.31], abs=0.02)


def test_steady_change_is_no_transition():
    x = np.linspace(0, 1, 21)
    scan = find_transitions(*coins(x, np.sin(0.4 + 0.8 * x) ** 2))
    assert scan.transitions.empty
    assert scan.curve.estimate.median() == pytest.approx(80 * 0.8**2, rel=0.1)


def test_the_answer_follows_a_change_of_units(scans):
    heat, spins = ising_snapshots(16, HEAT, 200, seed=0)
    plain = scans[0].transitions
    scaled = find_transitions(1000 * heat + 5, spins).transitions
    assert (scaled.position[0] - 5) / 1000 == pytest.approx(plain.position[0], abs=0.01)
    assert scaled.height[0] * 1000**2 == pytest.approx(plain.height[0], rel=0.02)


def test_two_parameters_are_refused():
    with pytest.raises(InputError, match="A scan has one parameter"):
        find_transitions(np.argwhere(np.ones((3, 3))).repeat(2, axis=0), np.eye(18))


@pytest.mark.parametrize(("name", "exact"), [("ising8", 2.27), ("open_chain100", 0.4)])
def test_a_shared_case_has_its_transition_with_no_hint(shared, name, exact):
    samples = read_samples(shared / "cases" / "spins" / f"{name}.npz").content
    assert holds(find_transitions(*samples), exact)


def test_with_no_hint_expfim_neither_invents_a_peak_nor_moves_one(shared):
    null, real = (read_samples(shared / "cases/spins" / f"{n}.npz") for n in ("null", "ising8"))
    assert find_transitions(*null.content).transitions.empty
    assert not exponential_family(*null.content).prediction[0].any()
    [fim] = exponential_family(*real.content).prediction
    assert real.grid[0][fim.argmax()] == pytest.approx(2.27, abs=0.15)
    assert fim.max() == pytest.approx(14.2, rel=0.25)


def test_a_shape_hides_nothing_that_is_found_without_it(shared):
    found = read_samples(shared / "cases/spins/dimer_chain.npz", shape=(1, 100))
    assert find_transitions(found.data).transitions.position[0] == pytest.approx(1, abs=0.06)


def test_plaquettes_show_what_the_links_of_a_gauge_theory_hide(shared):
    beta, bits = np.load(shared / "cases/spins/gauge3d.npz").values()
    candidates = []
    for links in bits.reshape(-1, 3, 6, 6, 6), np.moveaxis(bits.reshape(-1, 6, 6, 6, 3), -1, 1):
        loops = [
            links[:, a]
            ^ np.roll(links[:, b], -1, a + 1)
            ^ np.roll(links[:, a], -1, b + 1)
            ^ links[:, b]
            for a, b in [(0, 1), (0, 2), (1, 2)]
        ]
        candidates.append(np.mean(loops, axis=(0, 2, 3, 4)))
    plaquettes = min(candidates, key=np.mean)  # The file does not say how its links are ordered.
    for spins in bits, None:
        scan = find_transitions(read_measurements(beta, spins, observables={"P": plaquettes}))
        assert scan.transitions.position[0] == pytest.approx(0.72, abs=0.03)
        assert scan.features.index[0] == "P"


@pytest.mark.parametrize("name", ["named_T.csv", "named_T.npz", "cube.npz", "uneven.npz"])
def test_a_shared_form_of_snapshots_is_read(shared, name):
    assert read_samples(shared / "cases" / "spins" / name).content[1][0].size == 64


@pytest.mark.parametrize("side", [20, 40])
@pytest.mark.parametrize("has_shape", [False, True])
def test_published_snapshots_hold_the_exact_peak(shared, side, has_shape):
    folder = shared / "data" / "spins"
    samples = read_samples(
        folder / f"Ising2D_config_L{side}.dat.gz",
        settings=folder / f"Ising2D_temps_L{side}.dat",
        shape=(side, side) if has_shape else None,
    )
    assert holds(find_transitions(*samples.content), kaufman_peak(side))
