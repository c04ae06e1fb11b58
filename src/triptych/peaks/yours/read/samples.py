"""Put snapshots, their settings and any observables together, as the finders take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks.finders import Measurements, read_measurements
from triptych.peaks.finders.snapshots import MAX_BITS, MAX_SAMPLES
from triptych.peaks.grid import Floats, Grid, Indices
from triptych.peaks.yours.read.columns import Columns
from triptych.peaks.yours.read.folders import is_in_parts, join_parts
from triptych.peaks.yours.read.observables import open_observables, take_observables
from triptych.peaks.yours.read.records import Samples
from triptych.peaks.yours.read.settings import (
    find_parameter,
    group_scattered,
    line_up,
    on_grid,
    open_settings,
)
from triptych.peaks.yours.read.spins import open_samples, take_spins
from triptych.report import counted


@dataclass(frozen=True, eq=False, kw_only=True)
class _Rows:
    """What the files hold, with a row for each sample."""

    main: Columns  # of the snapshots, or of the observables if they stand alone
    of_parameters: Columns
    spins: NDArray[Any] | None
    parameters: Floats


def read_samples(
    path: str | Path | None,
    grid: Grid | None = None,
    *,
    settings: str | Path | None = None,
    observables: Sequence[str | Path] = (),
    shape: Sequence[int] | None = None,
    values: str | None = None,
    **table_options: Any,
) -> Samples:
    """Return the snapshots in a file or folder, on `grid` if one is given.

    The parameters may be in a second file, of `settings`. `shape` is that of one snapshot. With
    files of `observables`, `path` may be None.
    """
    tables = []
    for file in observables:
        with in_file(file):
            tables.append(open_observables(Path(file), table_options))
    with in_file(settings or path or observables[0]):
        of_settings = open_settings(Path(settings), table_options) if settings else None

    with in_file(path or observables[0]):
        if path:
            rows = _with_snapshots(Path(path), of_settings, shape, table_options)
        else:
            rows = _without_snapshots(tables[0], of_settings)
        own = _gather_observables(tables, rows)
        grouped = None if grid else group_scattered(rows.parameters)
        with in_file(rows.of_parameters.path):
            grid, parameters = on_grid(rows.parameters if grouped is None else grouped, grid)

        spins = rows.spins
        order: Indices | slice = np.s_[:]
        unordered_because = "are shuffled among the settings" if _are_shuffled(parameters) else ""
        if spins is not None and "count" in rows.main:
            repeated = np.repeat(np.arange(len(spins)), _read_counts(rows.main, spins))
            parameters = parameters[repeated]
            spins = spins[repeated]
            own = {name: column[repeated] for name, column in own.items()}
            # Side by side, a row's copies would pass for a slow simulation.
            order = np.random.default_rng(0).permutation(len(spins))
            unordered_because = "are given by their counts"
        data = read_measurements(
            parameters[order],
            None if spins is None else spins[order],
            values=values,
            observables={name: column[order] for name, column in own.items()},
        )

    form = _describe(data, is_grouped=grouped is not None)
    found = vars(rows.main.reading((parameters, spins), grid, form))
    samples = Samples(**found, data=data, unordered_because=unordered_because)
    return _with_companions(samples, rows, tables)


def _with_snapshots(
    path: Path,
    of_settings: Columns | None,
    shape: Sequence[int] | None,
    table_options: dict[str, Any],
) -> _Rows:
    lengths: list[int] = []  # of the parts
    if is_in_parts(path):
        columns, lengths = join_parts(path, shape, table_options)
    else:
        columns = open_samples(path, table_options)
    spins = take_spins(columns, shape)
    if not of_settings:
        find_parameter(columns, spins.shape)

    of_parameters = of_settings or columns
    with in_file(of_parameters.path):
        axes = [axis.squeeze() for axis in of_parameters.take_parameters()]
        if axes[0].size == len(lengths):
            axes = [axis.repeat(lengths) for axis in axes]
        spins, parameters = line_up(spins, axes, shape)
    if shape:
        if prod(shape) != spins[0].size:
            raise InputError(
                f"the shape {list(shape)} does not fit samples of {spins[0].size:,} spins."
            )
        spins = spins.reshape(len(spins), *shape)
    _check_size(len(spins), spins[0].size)
    return _Rows(main=columns, of_parameters=of_parameters, spins=spins, parameters=parameters)


def _without_snapshots(columns: Columns, of_settings: Columns | None) -> _Rows:
    arrays = [array for array in columns.arrays.values() if array is not None]
    if not arrays:
        raise columns.lacks("an array of numbers")
    largest = max(arrays, key=np.size)
    if not of_settings:
        find_parameter(columns, largest.shape[:1])
    of_parameters = of_settings or columns
    with in_file(of_parameters.path):
        axes = [axis.squeeze() for axis in of_parameters.take_parameters()]
        # With an axis for its one number, a stack of observables is shaped like one of snapshots.
        _, parameters = line_up(np.atleast_1d(largest)[..., None], axes, shape=None)
    return _Rows(main=columns, of_parameters=of_parameters, spins=None, parameters=parameters)


def _gather_observables(tables: list[Columns], rows: _Rows) -> dict[str, Floats]:
    """Return the observables of every file. One may be the samples' own file, given again."""
    gathered: dict[str, Floats] = {}
    for columns in tables:
        is_main = columns.path == rows.main.path
        used = {*rows.main.taken, rows.main.spelling.get("count", "")} if is_main else set()
        with in_file(columns.path):
            _check_same_settings(columns, rows)
            found = take_observables(columns, rows.parameters, not_these=used)
        for name, values in found.items():
            gathered[f"{name} of {columns.path.name}" if name in gathered else name] = values
        if is_main:
            rows.main.taken |= columns.taken
    return gathered


def _check_same_settings(columns: Columns, rows: _Rows) -> None:
    """Refuse observables whose own column of settings shows that they are in another order."""
    for axis, name in enumerate(rows.of_parameters.taken_parameters):
        if name in columns and np.size(columns.take(name)) == len(rows.parameters):
            expected = rows.parameters[:, axis]
            differs = abs(columns.numbers(name).ravel() - expected) > 1e-3 * np.ptp(expected)
            if differs.any():
                problem = "is not that sample's setting. Put the rows in the samples' order."
                raise columns.refuse(name, differs, problem)


def _are_shuffled(parameters: Floats) -> bool:
    """Say whether the settings come neither in runs nor in turn."""
    changes = (np.diff(parameters, axis=0) != 0).any(axis=1)
    returns = np.flatnonzero((parameters == parameters[0]).all(axis=1))
    period = returns[1] if len(returns) > 1 else 1
    return bool(changes.mean() > 0.5 and (parameters[period:] != parameters[:-period]).any())


def _read_counts(columns: Columns, spins: NDArray[Any]) -> Indices:
    """Return how many times each row was seen."""
    counts = columns.numbers("count")
    if counts.shape != (len(spins),):
        raise InputError(f"it has {len(spins):,} samples; each needs its own count.")
    is_bad = (counts < 0) | (counts % 1 > 0)
    if is_bad.any():
        raise columns.refuse("count", is_bad, "is not a count.")
    _check_size(counts.sum(), spins[0].size)
    return counts.astype(int)


def _check_size(n_samples: float, n_spins: int) -> None:
    if n_samples > min(MAX_SAMPLES, MAX_BITS // n_spins):
        raise InputError(
            f"it has {n_samples:,.0f} samples of {n_spins:,} spins; the limit is "
            f"{MAX_SAMPLES:,} samples and {MAX_BITS:,} spins in all. Use a part of them."
        )


def _describe(data: Measurements, *, is_grouped: bool) -> str:
    each = counted(len(data.observables), "observable")
    if data.snapshots:
        each = data.snapshots.describe() + (f", with {each}" if data.observables else "")
    grouping = ", grouped by their many settings" if is_grouped else ""
    return f"{len(data.point):,} samples of {each}{grouping}"


def _with_companions(samples: Samples, rows: _Rows, tables: list[Columns]) -> Samples:
    """Add the parameters' names, and the record of each other file that was read."""
    companions = {}
    if rows.of_parameters is not rows.main:
        companions["Settings"] = rows.of_parameters.reading(None, samples.grid, "the parameters")
    others = [columns for columns in tables if columns.path != rows.main.path]
    for n, columns in enumerate(others, 1):
        role = "Observables" if len(others) == 1 else f"Observables {n}"
        companions[role] = columns.reading(None, samples.grid, "numbers for each sample")
    names = rows.of_parameters.parameter_names()
    return replace(samples, parameter_names=names, companions=companions)
