import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from triptych import InputError
from triptych.pnn.optimisers import OPTIMISERS, sma_step, sma_weights

LOWER = np.full(10, -10.0)
UPPER = np.full(10, 10.0)
SHIFT = np.linspace(-5, 5, 10)
ITERATIVE = [name for name in OPTIMISERS if name != "grid"]


def sphere(x):
    return np.sum(x**2, axis=-1)


def rastrigin(x):
    return np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x), axis=-1)


def search(name, objective, lower=LOWER, upper=UPPER, seed=0, **options):
    return OPTIMISERS[name](objective, lower, upper, rng=np.random.default_rng(seed), **options)


def median_best(name, function, shift, seeds=11, **options):
    runs = [search(name, lambda x: function(x - shift), seed=s, **options) for s in range(seeds)]
    return np.median([run.fitness for run in runs])


def test_one_sma_step_matches_a_worked_example():
    x = np.array([[1.0], [2.0], [4.0], [8.0]])
    fitness = np.array([3.0, 1.0, 5.0, 2.0])
    # (b − S)/(b − w) is 1/2, 0, 1, 1/4, and the second and fourth agents are the better half.
    weights = sma_weights(fitness, np.array([[0.5], [0.9], [1.0], [0.4]]))
    by_hand = [1 - 0.5 * 0.176091, 1, 1 - 0.301030, 1 + 0.4 * 0.096910]
    assert weights.ravel() == pytest.approx(by_hand, abs=1e-6)

    # Half-way through, vb lies in ±0.549306 and vc in ±0.5. The best point ever is 3, at S* = 0.5.
    draws = [
        [0.2, 0.6, 0.9, 0.95],  # against p = 0.987, 0.462, 1.000, 0.905
        [1.0, 0.3, 0.25, 0.3],  # vb = 0.549306, unused, −0.274653, unused
        [0.3, 0.9, 0.3, 0.0],  # vc = unused, 0.4, unused, −0.5
        [0.8, 0.0, 0.3, 0.0],  # X_A = 8, unused, 2, unused
        [0.3, 0.0, 0.6, 0.0],  # X_B = 2, unused, 4, unused
    ]
    p = np.tanh(fitness - 0.5)
    moved = sma_step(x, np.array([3.0]), weights, p, 0.5, np.array(draws)[..., None])
    by_hand = [3 + 0.549306 * (0.911954 * 8 - 2), 0.4 * 2, 3 - 0.274653 * (0.698970 * 2 - 4), -4]
    assert moved.ravel() == pytest.approx(by_hand, abs=1e-5)


@pytest.mark.parametrize("gap", [0.02, 0.5, 2])
def test_the_published_moves_are_taken_with_chances_z_and_tanh_of_the_gap(gap):
    # In the last iteration vb = vc = 0: an agent lands on the best point, on zero, or is redrawn.
    def objective(x):
        return np.where(x[:, 0] == 0.5, 0, gap)

    run = search("sma", objective, [-1], [1], population=40_000, iterations=1, start=[0.5])
    assert np.mean(run.positions[1] == 0.5) == pytest.approx(0.97 * np.tanh(gap), abs=0.007)
    assert np.mean(~np.isin(run.positions[1], [0, 0.5])) == pytest.approx(0.03, abs=0.003)


# Medians of mealpy 3.0.3's OriginalSMA over 15 seeds, from benchmarks/sma_peer.py.
@pytest.mark.parametrize(("function", "shifted"), [(sphere, 0.0177), (rastrigin, 14.2)])
def test_published_sma_gives_mealpys_recorded_figures(function, shifted):
    assert median_best("sma", function, 0) < 1e-12
    assert shifted / 2 < median_best("sma", function, SHIFT) < shifted * 2


@pytest.mark.filterwarnings("ignore:invalid value encountered in log10")
def test_published_sma_behaves_like_mealpys():
    mealpy = pytest.importorskip("mealpy")

    def peer(shift, seed):
        bounds = mealpy.FloatVar(LOWER, UPPER)
        problem = {"obj_func": lambda x: sphere(x - shift), "bounds": bounds, "log_to": None}
        return mealpy.SMA.OriginalSMA(40, 20).solve(problem, "swarm", seed=seed).target.fitness

    budget = {"population": 20, "iterations": 40}
    assert max(peer(0, seed=0), median_best("sma", sphere, 0, **budget)) < 1e-12
    theirs = np.median([peer(SHIFT, seed) for seed in range(7)])
    assert theirs / 3 < median_best("sma", sphere, SHIFT, 21, **budget) < theirs * 3


@pytest.mark.parametrize("function", [sphere, rastrigin])
def test_repaired_sma_does_no_worse_when_the_optimum_is_shifted(function):
    shifted = median_best("sma-repaired", function, SHIFT)
    assert shifted < 2 * median_best("sma-repaired", function, 0)
    assert shifted < median_best("sma", function, SHIFT)


def test_only_the_repaired_sma_ignores_the_origin_and_the_units_of_fitness():
    def paths(name, offset, unit):
        box = LOWER + offset, UPPER + offset
        run = search(name, lambda x: unit * sphere(x - offset - SHIFT), *box, iterations=8)
        return run.positions - offset

    for change in ((100, 1), (0, 1e-4)):
        assert np.allclose(paths("sma-repaired", *change), paths("sma-repaired", 0, 1))
        assert not np.allclose(paths("sma", *change), paths("sma", 0, 1))


@pytest.mark.parametrize("name", ["sma", "sma-repaired", "pso", "ga"])
def test_every_swarm_beats_random_search_a_hundredfold_on_a_bowl(name):
    assert median_best(name, sphere, SHIFT, 3) < median_best("random", sphere, SHIFT, 3) / 100


@given(
    name=st.sampled_from(list(OPTIMISERS)),
    d=st.integers(1, 5),
    population=st.integers(2, 9),
    iterations=st.integers(0, 6),
    seed=st.integers(0, 99),
)
def test_the_record_is_of_what_the_objective_saw(name, d, population, iterations, seed):
    seen = []

    def staircase(x):
        seen.append(x.copy())
        return np.round(sphere(x - 2))

    budget = {"population": population, "iterations": iterations}
    run = search(name, staircase, [1] * d, [4] * d, seed, **budget)
    values = np.round(sphere(np.array(seen) - 2))
    assert np.array_equal(run.positions, seen)
    assert ((run.positions >= 1) & (run.positions <= 4)).all()
    assert run.evaluations == values.size
    assert name == "grid" or values.shape == (iterations + 1, population)
    assert np.array_equal(run.history, np.minimum.accumulate(values.min(axis=1)))
    assert run.fitness == values.min()
    assert np.array_equal(run.x, np.vstack(seen)[values.argmin()])


@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_start_that_nothing_improves_on_is_returned(name):
    run = search(name, lambda x: sphere(x - SHIFT), iterations=3, start=SHIFT)
    assert np.array_equal(run.x, SHIFT)


@pytest.mark.parametrize("name", ITERATIVE)
@pytest.mark.parametrize(("tolerance", "populations"), [(0, 9), (0.5, 6), (10, 4)])
def test_a_search_stops_when_three_iterations_gain_too_little(name, tolerance, populations):
    levels = iter([3, 2, 1, 0.9, 0.8, 0.7, 0.7, 0.7, 0.7, 0])
    run = search(name, lambda x: np.full(len(x), next(levels)), patience=3, tolerance=tolerance)
    assert len(run.history) == populations


def test_the_grid_has_forty_even_steps_or_a_lattice():
    assert search("grid", sphere, [1], [40]).positions.ravel() == pytest.approx(range(1, 41))
    assert search("grid", lambda x: sphere(x - [1, 4]), [0, 0], [5, 5]).x == pytest.approx([1, 4])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lower": [0]}, "lower and upper"),
        ({"upper": UPPER * np.inf}, "finite"),
        ({"lower": UPPER, "upper": LOWER}, "above"),
        ({"start": [1]}, "start"),
        ({"population": 1}, "population"),
        ({"iterations": 2.5}, "iterations"),
        ({"patience": 0}, "patience"),
        ({"patience": 3, "tolerance": np.nan}, "tolerance"),
        ({"objective": lambda x: np.sum(x**2)}, "for each row"),
        ({"objective": lambda x: sphere(x) * np.nan}, "finite"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        search("sma", **{"objective": sphere} | options)
