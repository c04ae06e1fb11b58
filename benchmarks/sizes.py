"""How often `compare_sizes` tells a transition from a crossover, and holds the critical point."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import spin_models
from record import one_thread_each, record, spread

from triptych.peaks.finders import compare_sizes, read_measurements

SEEDS = range(3000, 3020)


@dataclass(frozen=True)
class Model:
    """A sampler of (shape, settings, count, seed), its scans, and its exact answer."""

    draw: Callable
    shapes: list
    settings: np.ndarray
    count: int
    critical: float | None = None
    nu: float | None = None

    def describe(self, name):
        sides = ", ".join(str(shape[-1]) for shape in self.shapes)
        return f"{name}; L = {sides}; {len(self.settings)} × {self.count:,}"


def squares(*sides):
    return [(side, side) for side in sides]


ising = partial(spin_models.potts, q=2, coupling=2, sweeps=2)

TRANSITIONS = {
    "Ising": Model(
        ising, squares(8, 16, 32), np.linspace(1.8, 2.8, 21), 1500, 2 / np.log(1 + 2**0.5), 1
    ),
    "Ten-state Potts": Model(
        partial(spin_models.potts, q=10, sweeps=10),
        squares(8, 12, 16),
        np.linspace(0.66, 0.76, 21),
        1000,
        1 / np.log(1 + 10**0.5),
        0.5,
    ),
}
#: No setting was chosen on this one.
UNSEEN = {
    "Three-state Potts (unseen)": Model(
        partial(spin_models.potts, q=3, sweeps=3),
        squares(8, 16, 32),
        np.linspace(0.9, 1.15, 21),
        1000,
        1 / np.log(1 + 3**0.5),
        5 / 6,
    ),
}
CROSSOVERS = {
    "Ising chain": Model(
        partial(ising, bonds=spin_models.CHAIN),
        [(1, side) for side in (64, 128, 256)],
        np.linspace(0.25, 1.5, 21),
        1000,
    ),
    "Free spins in a field": Model(
        spin_models.free_spins, squares(8, 16, 32), np.linspace(-1.5, 1.5, 21), 1000
    ),
    "Ising in a field of 0.1": Model(
        partial(spin_models.quench, burn_in=500, sweeps=4, field=0.1),
        squares(8, 16, 32),
        np.linspace(1.8, 3.8, 21),
        1000,
    ),
}


def run(model, seed):
    labels = model.settings.repeat(model.count)
    sizes = [
        read_measurements(labels, model.draw(shape, model.settings, model.count, (seed, *shape)))
        for shape in model.shapes
    ]
    return replace(compare_sizes(sizes), data=[])  # The snapshots need not be sent back.


def verdicts(name, model, results):
    counts = Counter(result.sharpens for result in results)
    growths = [result.growth.value for result in results if result.growth]
    return {
        "Model": model.describe(name),
        "Sharpens": counts[True],
        "Flat": counts[False],
        "Cannot tell": counts[None],
        "Power of L": spread(np.round(growths, 2)),
    }


def count_holding(exact, intervals):
    return len([each for each in intervals if each.low <= exact <= each.high])


def limits(name, model, results):
    found = [result for result in results if result.sharpens]
    return {
        "Model": name,
        "Exact critical point": f"{model.critical:.4f}",
        "Interval holds it": count_holding(model.critical, [r.critical for r in found]),
        "Half its width": spread([(r.critical.high - r.critical.low) / 2 for r in found]),
        "Exact ν": f"{model.nu:.2f}",
        "Estimated ν": spread([r.nu.value for r in found]),
        "Interval holds ν": count_holding(model.nu, [r.nu for r in found]),
    }


if __name__ == "__main__":
    models = TRANSITIONS | UNSEEN | CROSSOVERS
    with one_thread_each() as pool:
        runs = {name: list(pool.map(partial(run, model), SEEDS)) for name, model in models.items()}
    record(
        "Transition or crossover, from three sizes",
        f"""`compare_sizes` on {len(SEEDS)} simulations of each model. A row gives the sides L, and
        then settings × snapshots at each. The last three models have no transition. The power of L
        is that by which the peak's height per spin grows. Figures with a range are the median,
        least and greatest. No setting was chosen on these seeds, or on the model marked unseen. At
        the ten-state model's first-order transition, ν stands for 1/d.""",
        {
            "Does the peak sharpen?": [verdicts(name, models[name], runs[name]) for name in runs],
            "The critical point and ν, with 95% intervals": [
                limits(name, models[name], runs[name]) for name in TRANSITIONS | UNSEEN
            ],
        },
    )
