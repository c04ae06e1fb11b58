"""Features against direct sums, and against the symmetries that a run may break."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from triptych import InputError
from triptych.peaks.exact import ising_snapshots
from triptych.peaks.finders import find_transitions, read_measurements
from triptych.peaks.finders.correlations import by_displacement
from triptych.peaks.finders.snapshots import read_snapshots

#: How to draw each kind of spin, and how alike two of them are.
KINDS = {
    "two states": (lambda rng, size: rng.choice([-1, 1], size), np.multiply),
    "five states": (
        lambda rng, size: rng.permutation(np.arange(np.prod(size)) % 5).reshape(size),
        lambda a, b: (5 * (a == b) - 1) / 4,
    ),
    "angles": (lambda rng, size: rng.uniform(-np.pi, np.pi, size), lambda a, b: np.cos(a - b)),
}


@pytest.mark.parametrize("kind", KINDS)
@given(shape=st.lists(st.integers(2, 7), min_size=1, max_size=3), seed=st.integers(0, 1000))
def test_the_transform_gives_the_mean_product_at_each_displacement(kind, shape, seed):
    draw, likeness = KINDS[kind]
    spins = draw(np.random.default_rng(seed), (30, *shape))
    snapshots = read_snapshots(spins, "angles" if kind == "angles" else "states")
    found = by_displacement(snapshots, tuple(shape), np.zeros(30, int))
    axes = tuple(range(1, spins.ndim))
    direct = [likeness(spins, np.roll(spins, d, axes)).mean(axis=axes) for d in found.displacements]
    assert found.pairs == pytest.approx(np.column_stack(direct), abs=1e-5)
    rows = spins.reshape(30, -1)
    all_pairs = likeness(rows[:, None], rows[:, :, None]).mean(axis=(1, 2))
    assert found.strengths[:, 0] ** 2 == pytest.approx(all_pairs, abs=1e-5)


RNG = np.random.default_rng(0)
UNIFORM = RNG.random((200, 4, 4))
VECTORS = RNG.normal(size=(50, 4, 4, 3))


@pytest.mark.parametrize(
    ("samples", "values", "words"),
    [
        (np.where(UNIFORM < 0.5, 0.5, -0.5), None, "4 × 4 spins"),
        (1 + (3 * UNIFORM).astype(int), None, "4 × 4 spins with 3 states"),
        ((3 * UNIFORM).astype(int) - 1, None, "4 × 4 plain numbers"),
        (2 * np.pi * UNIFORM, None, "4 × 4 angles, with 6.28 for a full turn"),
        ((6 * UNIFORM).astype(int) * np.pi / 3, None, "4 × 4 angles, with 6.28 for a full turn"),
        ((6 * UNIFORM).astype(int), "angles", "4 × 4 angles, with 6 for a full turn"),
        (360 * UNIFORM, "angles", "4 × 4 angles, with 360 for a full turn"),
        (50 * UNIFORM, "angles", "4 × 4 angles, with 6.28 for a full turn"),
        (VECTORS[..., 0], None, "4 × 4 plain numbers"),
        (
            VECTORS / np.linalg.norm(VECTORS, axis=-1, keepdims=True),
            None,
            "4 × 4 unit vectors with 3 components",
        ),
    ],
)
def test_the_kind_of_spin_is_read_from_its_values(samples, values, words):
    assert read_snapshots(samples, values).describe() == words


@pytest.mark.parametrize("span", [1, 360])
def test_values_that_may_be_angles_or_numbers_are_asked_about(span):
    with pytest.raises(InputError, match="Set `values`"):
        read_snapshots(span * UNIFORM)


def test_the_sign_of_the_mean_spin_counts_under_a_field_but_not_by_chance():
    heat, spins = ising_snapshots(8, np.linspace(1.5, 3.5, 11), 100)
    assert "mean spin" not in read_measurements(heat, spins).feature_names
    field = np.repeat(np.linspace(-1, 1, 11), 100)
    pulled = np.random.default_rng(0).uniform(-1, 1, (len(field), 64)) < np.tanh(3 * field)[:, None]
    assert "mean spin" in read_measurements(field, pulled).feature_names


ROW, COLUMN = np.indices((6, 6))

#: For each broken symmetry: the ordered state that a run picks, and a random spin.
ORDERS = {
    "sign": (lambda rng: 0 * ROW + rng.integers(2), lambda rng, size: rng.integers(2, size=size)),
    "sublattice": (
        lambda rng: (ROW + COLUMN + rng.integers(2)) % 2,
        lambda rng, size: rng.integers(2, size=size),
    ),
    "one sublattice of three, on a sparse lattice": (
        lambda rng: (COLUMN + rng.integers(3)) % 3 == 0,
        lambda rng, size: np.zeros(size, int),
    ),
    "stripes": (
        lambda rng: ([ROW, COLUMN][rng.integers(2)] + rng.integers(2)) % 2,
        lambda rng, size: rng.integers(2, size=size),
    ),
    "state": (lambda rng: 0 * ROW + rng.integers(4), lambda rng, size: rng.integers(4, size=size)),
    "angle": (
        lambda rng: 0 * ROW + rng.uniform(0, 2 * np.pi),
        lambda rng, size: rng.uniform(0, 2 * np.pi, size),
    ),
}


@pytest.mark.parametrize("shape", [(6, 6), (36,)])
@pytest.mark.parametrize("order", ORDERS)
def test_what_each_run_picks_by_chance_is_no_signal(order, shape):
    pick, noise = ORDERS[order]
    rng = np.random.default_rng(0)
    size = (100, 6, 6)
    runs = [np.where(rng.random(size) < 0.8, pick(rng), noise(rng, size)) for _ in range(15)]
    data = read_measurements(np.arange(15).repeat(100), np.vstack(runs).reshape(-1, *shape))
    assert not data.changes
    scan = find_transitions(data)
    assert (len(scan.transitions), len(scan.suspects)) == (0, 0)
