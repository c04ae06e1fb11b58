"""How often `find_transitions` holds an exact peak, and how often it invents one."""

from functools import partial

import numpy as np
import spin_models
from record import OUTSIDE_DATA, one_thread_each, record

from triptych.peaks.exact import ising_snapshots, kaufman_peak
from triptych.peaks.finders import find_transitions
from triptych.peaks.yours.read import read_samples

SEEDS = range(1000, 1040)
EVEN = np.linspace(1.8, 2.8, 21)
WIDE = np.linspace(1, 3.5, 26)
REFINED = np.array([1.6, 1.8, 2, 2.1, 2.15, 2.2, 2.25, 2.3, 2.35, 2.4, 2.5, 2.7, 3])

#: A peak is wrong if its interval misses the exact one by more than this.
WRONG = 0.1


def wolff(side, temperatures, count, seed):
    return ising_snapshots(side, temperatures, count, seed=seed)[1]


def metropolis(side, temperatures, count, seed):
    """Return snapshots that are a single sweep apart, and so strongly correlated."""
    rng = np.random.default_rng(seed)
    near = spin_models.neighbours((side, side), spin_models.SQUARE)
    snapshots = np.empty((len(temperatures), count, side**2), np.int8)
    starts = wolff(side, temperatures, 1, seed).reshape(len(temperatures), -1)
    for spins, temperature, kept in zip(starts, temperatures, snapshots, strict=True):
        spin_models.record_sweeps(spins, near, temperature, 1.0, 0.0, 1, kept, rng)
    return snapshots.reshape(-1, side, side)


def quenched(side, temperatures, count, seed, coupling=1.0):
    """Return runs that start from random spins, so that a cold one may freeze into stripes."""
    options = {"burn_in": 1000, "sweeps": 10, "coupling": coupling}
    return spin_models.quench((side, side), temperatures, count, seed, **options)


antiferromagnet = partial(quenched, coupling=-1.0)


def patch(side, temperatures, count, seed):
    """Return a 9 × 9 corner of each snapshot."""
    return wolff(side, temperatures, count, seed)[:, :9, :9]


def drifting(side, temperatures, count, seed):
    """Return coins whose information is constant, though their bias changes."""
    bias = np.sin(np.linspace(0.6, 1, len(temperatures))).repeat(count) ** 2
    return np.random.default_rng(seed).random((len(bias), side, side)) < bias[:, None, None]


def turning(side, temperatures, count, seed):
    """Return coins whose information is no Boltzmann weight's, and peaks where Ising's does."""
    turn = np.tanh((temperatures - kaufman_peak(side)) / 0.25)
    bias = np.sin(0.6 + 0.05 * turn).repeat(count) ** 2
    return np.random.default_rng(seed).random((len(bias), side, side)) < bias[:, None, None]


def run(draw, side, temperatures, count, has_shape, labels, seed):
    spins = draw(side, temperatures, count, seed)
    spins = spins if has_shape else spins.reshape(len(spins), -1)
    return find_transitions(labels.repeat(count), spins)


def coverage(pool, name, draw, side, temperatures, count, has_shape):
    each = partial(run, draw, side, temperatures, count, has_shape, temperatures)
    scans = list(pool.map(each, SEEDS))
    found = [scan.transitions for scan in scans if len(scan.transitions)]
    exact = kaufman_peak(side)
    low, high = np.array([table.loc[0, ["low", "high"]] for table in found]).reshape(-1, 2).T
    return {
        "Snapshots": f"{name}, {side} × {side}, {len(temperatures)} × {count:,}",
        "Shape given": "yes" if has_shape else "no",
        "Holds the peak": int(((low <= exact) & (exact <= high)).sum()),
        "Wrong": int(((low > exact + WRONG) | (high < exact - WRONG)).sum()),
        "None found": len(SEEDS) - len(found),
        "A second peak": sum(len(table) > 1 for table in found),
        "Runs left out": sum(len(scan.suspects) for scan in scans),
        "Reweighted": sum(scan.is_reweighted for scan in scans),
        "Median width": f"{np.median(high - low):.3f}" if found else "",
    }


def alarms(pool, name, draw, side, count):
    row = {"Snapshots": f"{name}, {side} × {side}, {len(EVEN)} × {count:,}"}
    for column, has_shape in ("With a shape", True), ("Without", False):
        scans = pool.map(partial(run, draw, side, 0 * EVEN + 2.3, count, has_shape, EVEN), SEEDS)
        row[column] = sum(len(scan.transitions) > 0 for scan in scans)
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
    with one_thread_each() as pool:
        tables = {
            f"Of {len(SEEDS)} scans through the transition": [
                coverage(pool, "Wolff", wolff, 16, EVEN, 400, True),
                coverage(pool, "Wolff", wolff, 16, EVEN, 400, False),
                coverage(pool, "Wolff", wolff, 32, EVEN, 100, True),
                coverage(pool, "Wolff, uneven nodes", wolff, 20, REFINED, 400, True),
                coverage(pool, "Metropolis", metropolis, 16, EVEN, 8000, True),
                coverage(pool, "Wolff, few samples", wolff, 8, EVEN, 200, False),
            ],
            f"Of {len(SEEDS)} harder scans": [
                coverage(pool, "Quenched", quenched, 32, WIDE, 100, True),
                coverage(pool, "Antiferromagnet, quenched", antiferromagnet, 16, EVEN, 400, False),
                coverage(pool, "A 9 × 9 patch", patch, 32, EVEN, 100, False),
                coverage(pool, "Coins that turn", turning, 8, EVEN, 400, True),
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
        Metropolis snapshots are one sweep apart, and so strongly correlated. A quenched run starts
        from random spins, and may freeze. A patch is judged against its whole lattice's peak. The
        coins have no Boltzmann weights. An interval is wrong if it misses by more than 0.1. No
        setting was chosen on these seeds, or on the published snapshots, which are from
        [absanyal/ml4s_HW](https://github.com/absanyal/ml4s_HW).""",
        tables,
    )
