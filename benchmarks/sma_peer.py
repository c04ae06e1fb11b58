"""Our slime mould algorithm beside mealpy's, with the optimum at zero and away from it.

Needs `pip install --no-deps mealpy==3.0.3` (it pins an older numpy than it needs).
"""

import time
import warnings

import numpy as np
from mealpy import SMA, FloatVar
from record import record, spread
from scipy.stats import mannwhitneyu

from triptych.pnn.optimisers import OPTIMISERS

warnings.filterwarnings("ignore", module="mealpy")  # its weights are NaN once all agents tie

DIMENSIONS = 10
SEEDS = range(15)
LOWER = [-10.0] * DIMENSIONS
UPPER = [10.0] * DIMENSIONS
OPTIMA = {"at zero": np.zeros(DIMENSIONS), "shifted": np.linspace(-5, 5, DIMENSIONS)}
FUNCTIONS = {
    "Sphere": lambda x: np.sum(x**2, axis=-1),
    "Rastrigin": lambda x: np.sum(x**2 + 10 - 10 * np.cos(2 * np.pi * x), axis=-1),
    "Schwefel 1.2": lambda x: np.sum(np.cumsum(x, axis=-1) ** 2, axis=-1),
    "Schwefel 2.21": lambda x: np.max(np.abs(x), axis=-1),
}


def peer(objective, seed):
    problem = {"obj_func": objective, "bounds": FloatVar(LOWER, UPPER), "log_to": None}
    return SMA.OriginalSMA(100, 30).solve(problem, mode="swarm", seed=seed).target.fitness


def ours(name):
    def search(objective, seed):
        return OPTIMISERS[name](objective, LOWER, UPPER, rng=np.random.default_rng(seed)).fitness

    return search


searches = {"mealpy": peer, "Published": ours("sma"), "Repaired": ours("sma-repaired")}
rows = []
seconds = {name: [] for name in searches}
for title, function in FUNCTIONS.items():
    for place, optimum in OPTIMA.items():
        found = {}
        for name, search in searches.items():
            start = time.process_time()
            values = [search(lambda x, f=function, o=optimum: f(x - o), seed) for seed in SEEDS]
            seconds[name].append((time.process_time() - start) / len(SEEDS))
            found[name] = np.where(np.array(values) < 1e-12, 0, values)
        same = np.array_equal(found["mealpy"], found["Published"])
        p = 1 if same else mannwhitneyu(found["mealpy"], found["Published"]).pvalue
        cells = {name: spread(values) for name, values in found.items()}
        rows.append({"Function": f"{title}, {place}", **cells, "p": f"{p:.2f}"})

record(
    "The slime mould algorithm beside mealpy's",
    f"""Four test functions in {DIMENSIONS} dimensions on [−10, 10], with their minimum of 0 at the
    origin or shifted to even steps from −5 to 5. Population 30, 100 iterations, {len(SEEDS)} seeds;
    cells give the median (least–greatest), with values under 1e-12 as 0. The peer is mealpy's
    OriginalSMA, moving a whole population at a time (`pip install --no-deps mealpy==3.0.3`).
    p is from a rank test of mealpy against our published form: a small one marks a difference.
    The repair was designed on shifted Sphere, Rastrigin and Ackley functions; the two Schwefel
    functions played no part in that.""",
    {
        "Best value found (lower is better)": rows,
        "Processor time of one search": [
            {
                "Search": name,
                "Milliseconds": spread(times, 1000),
                "Times faster than mealpy": f"{np.sum(seconds['mealpy']) / np.sum(times):.0f}",
            }
            for name, times in seconds.items()
        ],
    },
    peers=["mealpy"],
)
