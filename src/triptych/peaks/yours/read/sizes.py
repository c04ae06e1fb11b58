"""Read one model at several sizes."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks.finders.scaling import check_count, check_sizes
from triptych.peaks.yours.read.columns import plain
from triptych.peaks.yours.read.records import Samples
from triptych.peaks.yours.read.samples import read_samples
from triptych.report import listed

#: The sizes together may hold this many spins.
MAX_SPINS_IN_ALL = 1_000_000_000


def read_sizes(
    paths: Sequence[str | Path],
    *,
    observables: Sequence[str | Path],
    shape: Sequence[int] | None,
    **options: Any,
) -> list[Samples]:
    """Return the samples of each size, from the smallest. `shape` is that of any one of them."""
    check_count(len(paths))
    if len(observables) not in (0, len(paths)):
        raise InputError("Give one file of observables for each of the sizes, in the same order.")
    sizes = []
    n_spins = 0
    for n, path in enumerate(paths):
        size = read_samples(path, observables=observables[n : n + 1], **options)
        if shape and not size.data.lattice:
            with in_file(path):
                size = _in_proportion(size, shape)
        n_spins += len(size.data.point) * size.data.n_spins
        if n_spins > MAX_SPINS_IN_ALL:
            raise InputError(f"The sizes hold over the limit of {MAX_SPINS_IN_ALL:,} spins in all.")
        sizes.append(size)

    check_sizes([size.data for size in sizes])
    names = {plain(name): name for size in sizes for name in size.parameter_names}
    if {"beta", "β"} & names.keys() and any(name.startswith("t") for name in names):
        raise InputError(f"The sizes are scans of {listed(names.values())}. Give all one of these.")
    return sorted(sizes, key=lambda size: size.data.n_spins)


def _in_proportion(size: Samples, shape: Sequence[int]) -> Samples:
    """Return bare rows as a lattice with the proportions of `shape`."""
    snapshots = size.data.spins.snapshots
    sides = [side for side in shape if side > 1]
    factor = (snapshots.n_sites / prod(sides)) ** (1 / max(len(sides), 1))
    lattice = tuple(round(side * factor) for side in sides)
    if prod(lattice) != snapshots.n_sites:
        raise InputError(
            f"no lattice in the proportions of {list(shape)} has {snapshots.n_sites:,} spins."
        )
    shaped = replace(snapshots, lattice=lattice)
    form = size.form.replace(snapshots.describe(), shaped.describe())
    return replace(size, data=replace(size.data, snapshots=shaped), form=form)
