"""How often `find_transitions` holds an exact peak, and how often it invents one."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numba
import numpy as np
from record import OUTSIDE_DATA, record

from triptych.peaks.exact import ising_snapshots, kaufman_peak
from triptych.peaks.finders import find_transitions
from triptych.peaks.yours.read import read_samples

SEEDS = range(1000, 1040)
EVEN = np.linspace(1.8, 2.8, 21)
REFINED = np.array([1.6, 1.8, 2, 2.1, 2.15, 2.2, 2.25, 2.3, 2.35, 2.4, 2.5, 2.7, 3])


def wolff(side, temperatures, count, seed):
    return ising_snapshots(side, temperatures, count, seed=seed)[1]


@numba.njit
def sweep_on(spins, temperature, count, rng):
    side = len(spins)
    kept = np.empty((count, *spins.shape), np.int8)
    for snapshot in kept:
        for site in rng.integers(0, side**2, side**2):
            i, j = divmod(site, side)
            near = (
                spins[i - 1, j] + spins[i + 1 - side, j] + spins[i, j - 1] + spins[i, j + 1 - side]
            )
            if rng.random() < np.exp(-2 * spins[i, j] * near / temperature):
                spins[i, j] *= -1
        snapshot[:] = spins
    return kept


def metropolis(side, temperatures, count, seed):
    """Return snapshots that are a single sweep apart, and so strongly correlated."""
    rng = np.random.default_rng(seed)
    starts = wolff(side, temperatures, 1, seed)
    return np.vstack(
        [sweep_on(*each, count, rng) for each in zip(starts, temperatures, strict=True)]
    )


def drifting(side, temperatures, count, seed):
    """Return coins whose information is constant, though their bias changes."""
    bias = np.sin(np.linspace(0.6, 1, len(temperatures))).repeat(count) ** 2
    return np.random.default_rng(seed).random((len(bias), side, side)) < bias[:, None, None]


def run(draw, side, temperatures, count, has_shape, labels, seed):
    spins = draw(side, temperatures, count, seed)
    spins = spins if has_shape else spins.reshape(len(spins), -1)
    return find_transitions(labels.repeat(count), spins).transitions


def coverage(pool, name, draw, side, temperatures, count, has_shape):
    scans = pool.map(partial(run, draw, side, temperatures, count, has_shape, temperatures), SEEDS)
    found = [scan for scan in scans if len(scan)]
    exact = kaufman_peak(side)
    tallest = np.array([scan.loc[0, ["low", "high"]] for scan in found])
    return {
        "Snapshots": f"{name}, {side} × {side}, {len(temperatures)} × {count:,}",
        "Shape given": "yes" if has_shape else "no",
        "Holds the peak": int(((tallest[:, 0] <= exact) & (exact <= tallest[:, 1])).sum()),
        "None found": len(SEEDS) - len(found),
        "A second peak": sum(len(scan) > 1 for scan in found),
        "Median width": f"{np.median(np.diff(tallest)):.3f}",
    }


def alarms(pool, name, draw, side, count):
    row = {"Snapshots": f"{name}, {side} × {side}, {len(EVEN)} × {count:,}"}
    for column, has_shape in ("With a shape", True), ("Without", False):
        scans = pool.map(partial(run, draw, side, 0 * EVEN + 2.3, count, has_shape, EVEN), SEEDS)
        row[column] = sum(len(scan) > 0 for scan in scans)
    return row


def published(side):
    folder = OUTSIDE_DATA / "spins"
    samples = read_samples(
        folder / f"Ising2D_config_L{side}.dat.gz",
        settings=folder / f"Ising2D_temps_L{side}.dat",
        shape=(side, side),
    )
    [found] = find_transitions(*samples.content).transitions.itertuples()
    return {
        "Lattice": f"{side} × {side}",
        "Found": f"{found.position:.3f}",
        "95% interval": f"{found.low:.3f} to {found.high:.3f}",
        "Exact peak": f"{kaufman_peak(side):.3f}",
    }


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        tables = {
            f"Of {len(SEEDS)} scans through the transition": [
                coverage(pool, "Wolff", wolff, 16, EVEN, 400, True),
                coverage(pool, "Wolff", wolff, 16, EVEN, 400, False),
                coverage(pool, "Wolff", wolff, 32, EVEN, 100, True),
                coverage(pool, "Wolff, uneven nodes", wolff, 20, REFINED, 400, True),
                coverage(pool, "Metropolis", metropolis, 16, EVEN, 8000, True),
                coverage(pool, "Wolff, few samples", wolff, 8, EVEN, 200, False),
            ],
            f"Of {len(SEEDS)} scans with no transition, those that report one": [
                alarms(pool, "Wolff at T = 2.3", wolff, 8, 200),
                alarms(pool, "Metropolis at T = 2.3", metropolis, 16, 400),
                alarms(pool, "Coins that change steadily", drifting, 8, 200),
            ],
            "Published snapshots, 20 temperatures × 100": [published(20), published(40)],
        }
    record(
        "Transitions along a scan",
        """`find_transitions` on the square Ising model, against the peak of Kaufman's exact Fisher
        information. Each row gives the lattice, and then temperatures × snapshots at each.
        Metropolis snapshots are one sweep apart, and so strongly correlated. No setting was chosen
        on these seeds, or on the published snapshots, which are from
        [absanyal/ml4s_HW](https://github.com/absanyal/ml4s_HW).""",
        tables,
    )
