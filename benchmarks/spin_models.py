"""Monte Carlo snapshots of classical models whose answers are known, for the benchmarks."""

import numba
import numpy as np

SQUARE = [(0, 1), (1, 0)]
TRIANGULAR = [(0, 1), (1, 0), (1, 1)]
CHAIN = [(0, 1)]


def neighbours(shape, bonds):
    sites = np.arange(np.prod(shape)).reshape(shape)
    offsets = [*bonds, *(-np.array(bonds))]
    return np.column_stack([np.roll(sites, offset, (0, 1)).ravel() for offset in offsets])


@numba.njit(cache=True)
def wolff_clusters(spins, near, q, chance, n_clusters, rng):
    """Relabel some clusters of a Potts model, and return how many spins they held."""
    stack = np.empty(len(spins), np.int64)
    changed = 0
    for _ in range(n_clusters):
        stack[0] = int(rng.random() * len(spins))
        old = spins[stack[0]]
        new = (old + 1 + int(rng.random() * (q - 1))) % q
        spins[stack[0]] = new
        waiting = 1
        while waiting:
            waiting -= 1
            changed += 1
            site = stack[waiting]
            for k in range(near.shape[1]):
                other = near[site, k]
                if spins[other] == old and rng.random() < chance:
                    spins[other] = new
                    stack[waiting] = other
                    waiting += 1
    return changed


def potts(shape, temperatures, count, seed, *, q, sweeps, bonds=SQUARE, coupling=1):
    """Return snapshots of H = −J Σ δ, `sweeps` apart. With q and J both 2, it is Ising's model."""
    rng = np.random.default_rng(seed)
    near = neighbours(shape, bonds)
    snapshots = np.empty((len(temperatures), count, len(near)), np.int8)
    for temperature, kept in zip(temperatures, snapshots, strict=True):
        spins = np.zeros(len(near), np.int8)
        chance = 1 - np.exp(-coupling / temperature)
        # The clusters in a sweep are counted while the lattice settles, and then fixed.
        per_sweep = 1.0
        for _ in range(20):
            n_clusters = round(10 * sweeps * per_sweep)
            size = wolff_clusters(spins, near, q, chance, n_clusters, rng) / n_clusters
            per_sweep = (per_sweep + len(near) / size) / 2
        for snapshot in kept:
            wolff_clusters(spins, near, q, chance, round(sweeps * per_sweep) | 1, rng)
            snapshot[:] = spins
    return snapshots.reshape(-1, *shape)


@numba.njit(cache=True)
def metropolis_sweeps(spins, near, temperature, coupling, field, n_sweeps, rng):
    chances = np.exp(
        -2 * (coupling * np.arange(-6, 7) + field * np.array([[-1], [1]])) / temperature
    )
    for _ in range(n_sweeps * len(spins)):
        site = int(rng.random() * len(spins))
        agreeing = 0
        for k in range(near.shape[1]):
            agreeing += spins[site] * spins[near[site, k]]
        if rng.random() < chances[(spins[site] + 1) // 2, agreeing + 6]:
            spins[site] = -spins[site]


@numba.njit(cache=True)
def record_sweeps(spins, near, temperature, coupling, field, sweeps, kept, rng):
    for snapshot in kept:
        metropolis_sweeps(spins, near, temperature, coupling, field, sweeps, rng)
        snapshot[:] = spins


def quench(shape, temperatures, count, seed, *, burn_in, sweeps, coupling=1.0, field=0.0):
    """Return snapshots of an Ising model that starts each run from random spins."""
    rng = np.random.default_rng(seed)
    near = neighbours(shape, SQUARE)
    snapshots = np.empty((len(temperatures), count, len(near)), np.int8)
    for temperature, kept in zip(temperatures, snapshots, strict=True):
        spins = rng.choice(np.array([-1, 1], np.int8), len(near))
        metropolis_sweeps(spins, near, temperature, coupling, field, burn_in, rng)
        record_sweeps(spins, near, temperature, coupling, field, sweeps, kept, rng)
    return snapshots.reshape(-1, *shape)


def free_spins(shape, fields, count, seed):
    """Return independent spins in a field, at a temperature of 1."""
    chance = (1 + np.tanh(fields)).repeat(count) / 2
    noise = np.random.default_rng(seed).random((len(chance), *shape), np.float32)
    return noise < chance[:, None, None]
