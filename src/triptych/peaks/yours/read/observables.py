"""Read a reader's own numbers for each snapshot, such as its energy."""

from collections.abc import Collection, Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks.finders.measurements import MAX_OBSERVABLES
from triptych.peaks.finders.snapshots import MAX_BITS
from triptych.peaks.grid import Floats
from triptych.peaks.yours.read.arrays import array_shapes, read_arrays, read_matrix
from triptych.peaks.yours.read.columns import Columns, read_columns
from triptych.peaks.yours.read.folders import add_parameters, choose_files

_LIMITS = {".*": MAX_BITS}


def open_observables(path: Path, table_options: dict[str, Any]) -> Columns:
    """Return the columns of a table, with or without a header, or the arrays of NumPy's files."""
    if path.is_dir():
        return _join_files(path, table_options)
    if path.suffix.lower() == ".npy":
        return Columns(path, {path.stem: read_matrix(path, MAX_BITS)}, _LIMITS)
    if path.suffix.lower() == ".npz":
        shapes = array_shapes(path)
        arrays = read_arrays(path, lambda name: MAX_BITS if name in shapes else 0)
        return Columns(path, arrays, _LIMITS)
    columns = read_columns(path, _LIMITS, table_options | {"header": None})
    columns.arrays = {name: _truths_as_numbers(array) for name, array in columns.arrays.items()}
    return columns


def _join_files(folder: Path, table_options: dict[str, Any]) -> Columns:
    """Return a folder with a file for each setting as one table."""
    files, ignored = choose_files(folder)
    tables: list[dict[str, NDArray[Any]]] = []
    for file in files:
        with in_file(file):
            arrays = open_observables(file, table_options).arrays
            table = {
                folder.name if name == file.stem else name: array
                for name, array in arrays.items()
                if array is not None and array.size > 1
            }
            if not table or len({len(array) for array in table.values()}) > 1:
                raise InputError("it needs one or more columns, all of one length.")
            if tables and _widths(table) != _widths(tables[0]):
                raise InputError(f"its columns differ from those of {files[0].name}.")
        tables.append(table)
    joined = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    columns = Columns(folder, joined, _LIMITS)
    lengths = [len(next(iter(table.values()))) for table in tables]
    add_parameters(columns, [file.name for file in files], lengths)
    columns.arrays |= dict.fromkeys(ignored)
    return columns


def _widths(table: dict[str, NDArray[Any]]) -> dict[str, tuple[int, ...]]:
    return {name: array.shape[1:] for name, array in table.items()}


def _truths_as_numbers(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind != "O":
        return array
    truths = pd.Series(array).astype(str).str.casefold().map({"false": 0, "true": 1})
    return truths.to_numpy() if truths.notna().all() else array


def take_observables(
    columns: Columns, parameters: Floats, not_these: Collection[str]
) -> dict[str, Floats]:
    """Return, by name, each column of numbers that has a value for every sample.

    A column that only counts the samples, or repeats their setting, measures nothing. It would
    pass for a perfect signal, so it is left out, and the report lists it as ignored.
    """
    run = pd.DataFrame(parameters).groupby(list(range(parameters.shape[1]))).ngroup().to_numpy()
    observables: dict[str, Floats] = {}
    for name, spelling in columns.spelling.items():
        array = columns.arrays[spelling]
        if spelling in not_these or array is None or not _is_mostly_numbers(array):
            continue
        rows = _rows(array, len(parameters))
        if rows is None:
            continue
        was_taken = spelling in columns.taken
        rows = columns.numbers(name).reshape(rows.shape)
        found = {key: x for key, x in _split(spelling, rows) if _is_measured(x, run)}
        if not found and not was_taken:
            columns.taken.discard(spelling)
        observables |= found
    if not observables:
        wanted = f"a measured number for each of the {len(parameters):,} samples, in their order"
        raise columns.lacks(wanted)
    if len(observables) > MAX_OBSERVABLES:
        raise InputError(
            f"it has {len(observables):,} observables; the limit is {MAX_OBSERVABLES}. If they are "
            "the sites of a lattice, give them as `samples`."
        )
    return observables


def _is_mostly_numbers(array: NDArray[Any]) -> bool:
    """Tell numbers, among which a bad cell is to be refused, from notes, which are ignored."""
    some = array.ravel()[:1000]
    return bool(np.isfinite(pd.to_numeric(some, errors="coerce").astype(float)).mean() > 0.5)


def _rows(array: NDArray[Any], n_samples: int) -> NDArray[Any] | None:
    """Return a row for each sample, from a list or a stack, or None if the shape does not fit."""
    fits = any(prod(array.shape[:n_axes]) == n_samples for n_axes in (1, 2, 3))
    return array.reshape(n_samples, -1) if fits else None


def _split(name: str, rows: Floats) -> Iterator[tuple[str, Floats]]:
    """Yield each column. Too many for that are one quantity at many sites, and are averaged."""
    if rows.shape[1] == 1:
        yield name, rows[:, 0]
    elif rows.shape[1] > MAX_OBSERVABLES:
        yield f"mean of {name}", rows.mean(axis=1)
    else:
        for j, values in enumerate(rows.T, 1):
            yield f"{name} {j}", values


def _is_measured(values: Floats, run: NDArray[Any]) -> bool:
    """Say whether a column changes within runs, other than in equal steps."""
    changes = pd.Series(values).groupby(run).diff().dropna().to_numpy()
    if not len(changes):  # Every sample has its own setting.
        changes = np.diff(values)
    return not np.allclose(changes, np.median(changes), rtol=1e-3, atol=0)
