import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from triptych.peaks.exact import ising_snapshots
from triptych.peaks.finders import read_measurements
from triptych.peaks.finders.features import _displacements, by_displacement


@given(st.lists(st.integers(2, 7), min_size=1, max_size=3), st.integers(0, 1000))
def test_the_transform_gives_the_mean_product_at_each_displacement(shape, seed):
    spins = np.random.default_rng(seed).choice([-1, 1], (5, *shape))
    axes = tuple(range(1, spins.ndim))
    direct = [(spins * np.roll(spins, d, axes)).mean(axis=axes) for d in _displacements(len(shape))]
    found, _ = by_displacement(spins.reshape(5, -1) > 0, tuple(shape), np.array([0]))
    expected = np.column_stack([*direct, abs(spins.mean(axis=axes))])
    assert found[:, : expected.shape[1]] == pytest.approx(expected, abs=1e-6)


def test_the_sign_of_the_mean_spin_counts_under_a_field_but_not_by_chance():
    heat, spins = ising_snapshots(8, np.linspace(1.5, 3.5, 11), 100)
    assert read_measurements(heat, spins).ignores_sign
    field = np.repeat(np.linspace(-1, 1, 11), 100)
    pulled = np.random.default_rng(0).uniform(-1, 1, (len(field), 64)) < np.tanh(3 * field)[:, None]
    assert not read_measurements(field, pulled).ignores_sign
