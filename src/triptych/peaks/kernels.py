"""The compiled loops of the Ising models. numba's cache needs them all in one file."""

import numpy as np
from numpy.typing import NDArray

from triptych.compiled import compiled
from triptych.peaks.grid import Floats

Integers = NDArray[np.integer]

_compiled = compiled(fastmath={"reassoc", "contract"}, error_model="numpy")


# Ground states of the quantum models


@_compiled
def label_orbits(symmetries: Integers, flip: bool) -> Integers:
    """Number the orbit of every bit string under the site permutations, and a global flip."""
    spins = symmetries.shape[1]
    orbit = np.full(1 << spins, -1, np.int32)
    count = 0
    for string in range(1 << spins):
        if orbit[string] >= 0:
            continue
        for symmetry in symmetries:
            image = 0
            for site in range(spins):
                image |= (string >> site & 1) << symmetry[site]
            orbit[image] = count
            if flip:
                orbit[image ^ ((1 << spins) - 1)] = count
        count += 1
    return orbit


@_compiled
def lanczos(
    basis: Floats, diagonal: Floats, field: float, flips: Integers, sizes: Floats, residual: float
) -> tuple[Floats, Floats]:
    """Run Lanczos on each column of `basis[0]`, with H = that column's `diagonal` − `field` ΣX.

    Fills `basis` until every column is within `residual` of its ground state, or there is no room.
    Returns the weights of those states on the basis, and the energies of the starting states.

    A state holds the amplitude of one string from each orbit, so inner products are weighted by
    the orbits' `sizes`. Columns advance together, so that vector instructions take several at once.
    """
    steps = len(basis) - 1
    columns = basis.shape[2]
    alpha = np.zeros((steps, columns))  # the diagonal of H in the basis
    beta = np.zeros((steps + 1, columns))  # and the diagonal beside it
    weights = np.zeros((steps, columns))
    scale = np.ones(columns)  # what normalises the newest vector, or 0 once a column is solved
    for step in range(steps):
        _next_vector(basis, step, diagonal, field, flips, sizes, alpha, beta)
        unsolved = 0
        for c in range(columns):
            if not scale[c]:  # A solved column keeps its weights.
                continue
            norm = beta[step + 1, c]
            solved = False
            # While one column is unsolved the run goes on, so the rest need only a rare check.
            if not unsolved or step % 8 == 0 or step == steps - 1 or norm < residual:
                _lowest_vector(alpha[: step + 1, c], beta[1:, c], weights[:, c])
                # Aim below the residual, so that the next run passes at its first step.
                solved = norm * abs(weights[step, c]) < residual / (2 if step else 1)
            scale[c] = 0 if solved else 1 / norm
            unsolved += not solved
        if not unsolved:
            break
        new = basis[step + 1]
        for i in range(len(sizes)):
            for c in range(columns):
                new[i, c] *= scale[c]
    return weights[: step + 1], alpha[0]


@_compiled
def _next_vector(
    basis: Floats,
    step: int,
    diagonal: Floats,
    field: float,
    flips: Integers,
    sizes: Floats,
    alpha: Floats,
    beta: Floats,
) -> None:
    """Put H times `basis[step]`, less its overlap with the last two vectors, in the next place.

    Its overlap with `basis[step]` goes in `alpha[step]`, and its norm in `beta[step + 1]`.
    """
    columns = basis.shape[2]
    before = basis[max(step - 1, 0)]
    last = basis[step]
    new = basis[step + 1]
    for i in range(len(sizes)):
        for c in range(columns):
            new[i, c] = diagonal[i, c] * last[i, c] - beta[step, c] * before[i, c]
        _add_flips(new, last, i, flips, -field)
        for c in range(columns):
            alpha[step, c] += sizes[i] * new[i, c] * last[i, c]
    for i in range(len(sizes)):
        for c in range(columns):
            new[i, c] -= alpha[step, c] * last[i, c]
            beta[step + 1, c] += sizes[i] * new[i, c] ** 2
    for c in range(columns):
        beta[step + 1, c] = np.sqrt(beta[step + 1, c])


@_compiled
def combine(weights: Floats, basis: Floats) -> Floats:
    """Return the sum over k of `weights[k]` times `basis[k]`, column by column."""
    states = np.zeros(basis.shape[1:])
    for k in range(len(weights)):
        for i in range(len(states)):
            for c in range(basis.shape[2]):
                states[i, c] += weights[k, c] * basis[k, i, c]
    return states


@compiled(inline="always")  # so it is compiled as part of its caller, with the caller's options
def _add_flips(new: Floats, old: Floats, i: int, flips: Integers, factor: float) -> None:
    """Add `factor` ΣX `old` to row i of `new`: the rows one flip away, four at a time for speed."""
    spins = flips.shape[1]
    for site in range(0, spins - 3, 4):
        p = flips[i, site]
        q = flips[i, site + 1]
        r = flips[i, site + 2]
        s = flips[i, site + 3]
        for c in range(old.shape[1]):
            new[i, c] += factor * (old[p, c] + old[q, c] + old[r, c] + old[s, c])
    for site in range(spins - spins % 4, spins):
        p = flips[i, site]
        for c in range(old.shape[1]):
            new[i, c] += factor * old[p, c]


@_compiled
def _lowest_vector(alpha: Floats, beta: Floats, vector: Floats) -> None:
    """Put in `vector` the lowest eigenvector of the tridiagonal matrix with these diagonals.

    Its energy is found by Newton's method, or by bisection where that leaves the known bounds.
    """
    m = len(alpha)
    energy = alpha[0]
    low = high = energy
    for i in range(m):
        low = min(low, alpha[i] - beta[i] - beta[max(i - 1, 0)])  # Gershgorin's bound
    ratios = np.ones(m)  # of each component to the one before
    while True:
        # Eliminate from the last row up. A pivot below zero means that the energy is too high.
        row = m - 1
        pivot = alpha[row] - energy
        norm = 1.0
        while row > 0 and pivot > 0:
            ratio = -beta[row - 1] / pivot
            vector[row] = ratio
            row -= 1
            pivot = alpha[row] - energy + beta[row] * ratio
            norm = 1 + norm * ratio**2
        if pivot > 0:
            low = energy
        else:
            high = energy
        if row == 0:
            for i in range(1, m):
                ratios[i] = vector[i]
            ratios[0] = 1 / np.sqrt(norm)
            if abs(pivot) < 1e-15 * abs(energy):
                break
            energy += pivot / norm  # Newton's step, to the Rayleigh quotient
        if not low < energy < high:
            energy = (low + high) / 2
            if not low < energy < high:
                break
    for i in range(m):
        vector[i] = ratios[i] * (vector[i - 1] if i else 1)


# One classical lattice


@_compiled
def wolff(
    spins: Integers, temperature: float, sweeps: int, clusters: int, rng: np.random.Generator
) -> tuple[Floats, float]:
    """Flip `clusters` Wolff clusters a sweep on a periodic square of classical `spins`.

    Returns the energy after each sweep, counted from the start, and the mean size of a cluster.
    """
    side = len(spins)
    join_chance = 1 - np.exp(-2 / temperature)
    stack = np.empty((side * side, 2), np.int64)  # sites in the cluster that wait to be flipped
    energies = np.empty(sweeps)
    energy = 0
    flipped = 0
    for update in range(sweeps * clusters):
        y = int(rng.random() * side)
        x = int(rng.random() * side)
        sign = spins[y, x]
        stack[0, 0] = y
        stack[0, 1] = x
        waiting = 1
        while waiting:
            waiting -= 1
            y = stack[waiting, 0]
            x = stack[waiting, 1]
            spins[y, x] = -sign
            flipped += 1
            down = y + 1 if y + 1 < side else 0
            right = x + 1 if x + 1 < side else 0
            for row, column in ((y - 1, x), (down, x), (y, x - 1), (y, right)):
                energy += 2 if spins[row, column] * sign > 0 else -2
                if spins[row, column] == sign and rng.random() < join_chance:
                    spins[row, column] = 2 * sign  # Doubled: in the cluster, but not yet flipped.
                    stack[waiting, 0] = row % side
                    stack[waiting, 1] = column % side
                    waiting += 1
        energies[update // clusters] = energy
    return energies, flipped / (sweeps * clusters)


# Many classical lattices at once. `spins[site]` has a byte, 0 or 1, for each lattice, so that one
# vector instruction updates dozens. The casts keep numba from widening the bytes to 64 bits.

_without_gil = compiled(nogil=True, error_model="numpy")


@_without_gil
def temper(
    spins: Integers,
    neighbours: Integers,
    couplings: Integers,
    temperatures: Floats,
    rounds: int,
    sweeps: int,
    rng: np.random.Generator,
) -> Integers:
    """Advance a periodic square lattice for each pair of couplings and temperature, in that order.

    A bond whose spins differ lowers the energy by its whole-number coupling. `neighbours` lists
    each site's four nearest, the two in its row first, and then its four diagonal ones. A round is
    `sweeps` of Metropolis, a try at flipping each row and column, and swaps between temperatures.
    Returns how many bonds of each kind differ, by round, kind and lattice.
    """
    n_sites, n_lattices = spins.shape
    side = round(n_sites**0.5)
    n_temperatures = len(temperatures)
    near = couplings[:, 0].repeat(n_temperatures)  # by lattice
    far = couplings[:, 1].repeat(n_temperatures)
    n_spin_moves = sweeps * n_sites
    n_moves = n_spin_moves + 2 * side
    # A move is accepted if it costs at most T × an exponential variate. Drawing those is the
    # dearest part, so all couplings share them, each in its own order. No chain meets one twice.
    allowances = np.empty((n_moves + len(couplings)) * n_temperatures, np.int16)
    starts = np.arange(n_moves) * n_temperatures  # where each move's allowances begin
    bonds = np.zeros((rounds, 2, n_lattices), np.int16)
    for step in range(rounds):
        _draw_allowances(allowances, temperatures, rng)
        _shuffle(starts, rng)
        _try_spins(spins, neighbours, near, far, allowances, starts[:n_spin_moves])
        _try_lines(spins, neighbours, near, far, allowances, starts[n_spin_moves:])
        differing = bonds[step]
        for site in range(n_sites):
            for k in range(0, 8, 2):  # one of each two opposite neighbours
                _add_differing(differing, k // 4, spins, site, neighbours[site, k])
        energy = -1.0 * near * differing[0] - 1.0 * far * differing[1]
        _try_swaps(spins, energy, temperatures, step % 2, rng)
    return bonds


@_without_gil
def _draw_allowances(allowances: Integers, temperatures: Floats, rng: np.random.Generator) -> None:
    """Fill `allowances` with T × an exponential variate, for each temperature in turn."""
    n_temperatures = len(temperatures)
    for i in range(len(allowances) // n_temperatures):
        for t in range(n_temperatures):
            allowance = temperatures[t] * rng.standard_exponential()
            allowances[i * n_temperatures + t] = min(allowance, 3e4)  # It must fit in 16 bits.


@_without_gil
def _shuffle(order: Integers, rng: np.random.Generator) -> None:
    for i in range(len(order)):
        j = int(rng.random() * (i + 1))
        order[i], order[j] = order[j], order[i]


@_without_gil
def _try_spins(
    spins: Integers,
    neighbours: Integers,
    near: Integers,
    far: Integers,
    allowances: Integers,
    starts: Integers,
) -> None:
    """Metropolis: flip each site in turn, in each lattice where it costs at most the allowance."""
    n_sites, n_lattices = spins.shape
    flip = np.empty(n_lattices, np.uint8)
    for move in range(len(starts)):
        site = move % n_sites
        allowed = allowances[starts[move] :]
        own = spins[site]
        left = spins[neighbours[site, 0]]
        right = spins[neighbours[site, 1]]
        up = spins[neighbours[site, 2]]
        down = spins[neighbours[site, 3]]
        up_left = spins[neighbours[site, 4]]
        down_right = spins[neighbours[site, 5]]
        up_right = spins[neighbours[site, 6]]
        down_left = spins[neighbours[site, 7]]
        for c in range(n_lattices):
            beside = np.uint8(left[c] + right[c] + up[c] + down[c])
            diagonal = np.uint8(up_left[c] + down_right[c] + up_right[c] + down_left[c])
            cost = np.int16(2 * (near[c] * (beside - 2) + far[c] * (diagonal - 2)))
            flip[c] = np.int16(-cost if own[c] else cost) <= allowed[c]
        _apply(own, flip)


@_without_gil
def _try_lines(
    spins: Integers,
    neighbours: Integers,
    near: Integers,
    far: Integers,
    allowances: Integers,
    starts: Integers,
) -> None:
    """Do likewise for each whole row, and then for each whole column."""
    side = len(starts) // 2
    n_lattices = spins.shape[1]
    flip = np.empty(n_lattices, np.uint8)
    across = np.empty((2, n_lattices), np.int16)  # nearest and diagonal bonds out that differ
    for move in range(len(starts)):
        is_column, index = divmod(move, side)
        line = np.arange(side) * side + index if is_column else np.arange(side) + index * side
        across[:] = 0
        for site in line:
            for k in range(8):
                is_along_line = k // 2 == is_column
                if not is_along_line:
                    _add_differing(across, k // 4, spins, site, neighbours[site, k])
        allowed = allowances[starts[move] :]
        for c in range(n_lattices):
            cost = near[c] * (across[0, c] - side) + far[c] * (across[1, c] - 2 * side)
            flip[c] = 2 * cost <= allowed[c]
        for site in line:
            _apply(spins[site], flip)


@_without_gil
def _try_swaps(
    spins: Integers, energy: Floats, temperatures: Floats, parity: int, rng: np.random.Generator
) -> None:
    """Parallel tempering: offer each even, or each odd, temperature a swap with the next."""
    accepted = np.zeros(len(energy), np.uint8)
    for c in range(len(energy)):
        t = c % len(temperatures)
        if t % 2 == parity and t + 1 < len(temperatures):
            cost = (1 / temperatures[t] - 1 / temperatures[t + 1]) * (energy[c + 1] - energy[c])
            accepted[c] = cost <= rng.standard_exponential()
    _swap(spins, accepted)


@_without_gil
def _apply(spins: Integers, flip: Integers) -> None:
    for c in range(len(spins)):
        spins[c] ^= flip[c]


@_without_gil
def _add_differing(totals: Integers, kind: int, spins: Integers, site: int, other: int) -> None:
    """Add 1 to `totals[kind]` for each lattice in which the two sites differ."""
    for c in range(spins.shape[1]):
        totals[kind, c] += spins[site, c] ^ spins[other, c]


@_without_gil
def _swap(spins: Integers, marked: Integers) -> None:
    """Exchange each marked lattice with the next."""
    change = np.empty(len(marked) - 1, np.uint8)
    for row in spins:
        for c in range(len(change)):
            change[c] = (row[c] ^ row[c + 1]) & marked[c]
        _apply(row[:-1], change)
        _apply(row[1:], change)
