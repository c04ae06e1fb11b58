"""Several sizes, of models that can be sampled exactly. benchmarks/sizes.py counts over seeds."""

import numpy as np
import pytest
from scipy.special import expit

from triptych import InputError
from triptych.peaks.exact import ising_snapshots
from triptych.peaks.finders import compare_sizes, read_measurements


def scans(draw, sizes, x, count=300):
    rng = np.random.default_rng(0)
    labels = x.repeat(count)
    return [read_measurements(labels, draw(labels[:, None], n, rng)) for n in sizes]


def free_spins(field, n, rng):
    return rng.random((len(field), n)) < expit(2 * field)


def test_the_ising_model_sharpens_towards_onsagers_temperature():
    heat = np.linspace(1.9, 2.7, 17)
    sizes = [read_measurements(*ising_snapshots(side, heat, 800)) for side in (24, 6, 12)]
    found = compare_sizes(sizes)
    assert (found.sharpens, found.dimension) == (True, 2)
    assert found.order_parameter == "size of the mean spin"
    assert found.critical.value == pytest.approx(2 / np.log(1 + 2**0.5), abs=0.03)
    assert found.critical.high - found.critical.low < 0.06
    assert found.nu.value == pytest.approx(1, abs=0.2)


def test_free_spins_do_not_sharpen():
    found = compare_sizes(scans(free_spins, (8, 24, 72), np.linspace(-1.2, 1.2, 17), 1000))
    assert (found.sharpens, found.critical, found.nu) == (False, None, None)
    assert found.peaks["height"].to_numpy() == pytest.approx(1, abs=0.1)  # sech² 0


def test_a_first_order_transition_with_no_crossing_is_found_from_its_peaks():
    def two_phases(field, n, rng):
        """Each phase is free spins, with a bias. They weigh the same at a field of 0.1."""
        up = n * np.log(np.cosh(field - 0.1 + 1) / np.cosh(field - 0.1 - 1))
        bias = np.where(rng.random(field.shape) < expit(up), 1, -1)
        return free_spins(field - 0.1 + bias, n, rng)

    found = compare_sizes(scans(two_phases, (15, 30, 60), np.linspace(0.04, 0.18, 21)))
    assert (found.sharpens, found.order_parameter, found.dimension) == (True, None, 1)
    assert found.growth.value == pytest.approx(1, abs=0.15)
    assert found.critical.low < 0.1 < found.critical.high
    assert found.nu.value == pytest.approx(1, abs=0.1)


def test_sizes_with_nothing_in_them_cannot_tell():
    def noise(field, n, rng):
        return free_spins(0 * field, n, rng)

    found = compare_sizes(scans(noise, (10, 20, 40), np.arange(9.0), 50))
    assert (found.sharpens, found.growth, found.critical) == (None, None, None)
    assert "no peak" in found.reason


def test_scans_of_different_ranges_are_refused():
    sizes = [scans(free_spins, [n], np.arange(3) / 3 + n / 8 - 2, 5)[0] for n in (8, 16, 24)]
    with pytest.raises(InputError, match="no range in common"):
        compare_sizes(sizes)
