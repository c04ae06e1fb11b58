"""Runs that are planted out of equilibrium are named, and sound ones are not."""

import numpy as np
import pytest

from triptych.peaks.exact import ising_snapshots, kaufman_peak
from triptych.peaks.finders import find_transitions, read_measurements
from triptych.peaks.finders.equilibrium import find_drift, find_suspects

HEAT = np.linspace(1.2, 3, 19)
STRIPES = np.where(np.arange(16) < 8, 1, -1).astype(np.int8)


@pytest.fixture(scope="module")
def sound():
    return ising_snapshots(16, HEAT, 100)[1].reshape(len(HEAT), 100, 16, 16)


def measured(runs):
    return read_measurements(HEAT.repeat(100), runs.reshape(-1, 16, 16))


@pytest.mark.parametrize("frozen", [[], [3], [0], [0, 1], [2, 3], [1, 3], [0, 2, 5]])
def test_runs_that_froze_into_stripes_are_the_suspects(sound, frozen):
    runs = sound.copy()
    runs[frozen] *= STRIPES
    assert find_suspects(measured(runs)).tolist() == frozen


def test_a_frozen_run_is_left_out_of_the_answer(sound):
    runs = sound.copy()
    runs[3] *= STRIPES
    scan = find_transitions(measured(runs))
    assert scan.suspects == pytest.approx([1.5])
    [peak] = scan.transitions.itertuples()
    assert peak.low < kaufman_peak(16) < peak.high


@pytest.mark.parametrize("step", [1, 2, 9, 18])
def test_a_true_jump_is_no_suspect_and_its_interval_spans_the_step(step):
    rng = np.random.default_rng(0)
    x = HEAT.repeat(100)
    energy = x + 30 * (x >= HEAT[step]) + rng.normal(size=len(x))
    scan = find_transitions(read_measurements(x, observables={"energy": energy}))
    assert not len(scan.suspects)
    assert scan.jumps.ravel() == pytest.approx(HEAT[step - 1 : step + 1])
    if step == 9:
        assert scan.transitions.low[0] <= HEAT[8] < HEAT[9] <= scan.transitions.high[0]


@pytest.mark.parametrize("part", [np.s_[:8], np.s_[:50], np.s_[85:]])
def test_a_run_that_starts_or_ends_elsewhere_drifts(sound, part):
    assert not len(find_drift(measured(sound)))
    runs = sound.copy()
    runs[4, part] = runs[-1, part]
    assert find_drift(measured(runs)).tolist() == [4]
