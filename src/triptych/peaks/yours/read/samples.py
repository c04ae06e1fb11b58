"""Read snapshots, given as bit strings, as an array or as a column for each spin."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks.finders.measurements import MAX_BITS, MAX_SAMPLES, MAX_SPINS, read_measurements
from triptych.peaks.grid import Floats, Grid, Indices, is_even
from triptych.peaks.yours.read.arrays import read_matrix
from triptych.peaks.yours.read.columns import PARAMETER, Columns, read_columns
from triptych.peaks.yours.read.grids import check_same_grid, read_axes
from triptych.peaks.yours.read.records import Reading

MAX_SAMPLES_TABLE = 100_000_000

#: A spreadsheet that takes a bit string for a number keeps this many digits, from the first 1.
SPREADSHEET_DIGITS = 15

_SPIN = r"(?!lambda|column|unnamed|level)\D*\d[\d_]*"  # s0, s1…, but no index of pandas
_SAMPLES_LIMITS = {"bits": MAX_BITS, f"{PARAMETER}|count|{_SPIN}": MAX_SAMPLES}
_SETTINGS_LIMITS = {".*": MAX_SAMPLES}


def read_samples(
    path: str | Path,
    grid: Grid | None = None,
    *,
    settings: str | Path | None = None,
    shape: Sequence[int] | None = None,
    **table_options: Any,
) -> Reading:
    """Return a file's `(parameters, bits)`, as the finders take them, on `grid` if one is given.

    The parameters may be in a second file, of `settings`. `shape` is that of one snapshot.
    """
    with in_file(path):
        columns = _open_samples(Path(path), table_options)
        bits = _read_bits(columns)
        n_spins = bits[0].size
        if shape and prod(shape) != n_spins:
            raise InputError(f"the shape {list(shape)} does not fit samples of {n_spins:,} spins.")
        if not settings and not columns.has_parameter():
            raise columns.lacks("lambda0 (or T or h), or a second file of `settings`")

        with in_file(settings or path):
            parameter_columns = columns
            if settings:
                parameter_columns = _open_settings(Path(settings), table_options)
            grid, parameters = _read_parameters(parameter_columns, len(bits), grid)

        if "count" in columns:
            rows = np.repeat(np.arange(len(bits)), _read_counts(columns, len(bits), n_spins))
            parameters = parameters[rows]
            bits = bits[rows]
        else:
            _check_size(len(bits), n_spins)
        if shape:
            bits = bits.reshape(len(bits), *shape)
        read_measurements(parameters, bits)  # refuses what no finder could take

        size = f"{len(bits):,} samples of {' × '.join(map(str, bits.shape[1:]))} spins"
        found = columns.reading((parameters, bits), grid, size)
        return replace(found, parameter_names=parameter_columns.parameter_names())


def _open_samples(path: Path, table_options: dict[str, Any]) -> Columns:
    if path.suffix.lower() == ".npz":
        return read_columns(path, _SAMPLES_LIMITS, table_options)
    matrix = read_matrix(path, MAX_BITS)
    if matrix is not None:
        return Columns(path, _name_matrix_columns(matrix), _SAMPLES_LIMITS)
    if path.stat().st_size > MAX_SAMPLES_TABLE:
        raise InputError(
            f"a table of samples may have {MAX_SAMPLES_TABLE // 10**6} MB; this is "
            "over the limit. Save it as .npz, or give each distinct row once, with a count."
        )
    return read_columns(path, _SAMPLES_LIMITS, table_options)


def _name_matrix_columns(matrix: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Return `bits`, and as the parameters any columns at one end that cannot be spins."""
    if matrix.ndim != 2 or matrix.dtype.kind != "f" or matrix.shape[1] <= 3:
        return {"bits": matrix}
    ends = [j for j in (0, 1, -2, -1) if len(np.unique(matrix[:, j])) > 2]
    if ends in ([0], [0, 1]):
        bits = matrix[:, len(ends) :]
    elif ends in ([-1], [-2, -1]):
        bits = matrix[:, : -len(ends)]
    else:
        return {"bits": matrix}
    # By way of text, so that 2.1 in single precision does not become 2.0999999.
    parameters = [matrix[:, j].astype(str).astype(float) for j in ends]
    return {f"lambda{axis}": values for axis, values in enumerate(parameters)} | {"bits": bits}


def _open_settings(path: Path, table_options: dict[str, Any]) -> Columns:
    """Return a file of parameters, in which one or two columns may have any name, or none."""
    matrix = read_matrix(path, 2 * MAX_SAMPLES) if path.suffix.lower() == ".npy" else None
    if matrix is None:
        columns = read_columns(path, _SETTINGS_LIMITS, table_options | {"header": None})
    else:
        by_column = np.atleast_2d(matrix.squeeze().T)[:100]  # enough to refuse a wide one
        arrays = {f"column {j}": values for j, values in enumerate(by_column, 1)}
        columns = Columns(path, arrays, _SETTINGS_LIMITS)
    if not columns.has_parameter():
        names = list(columns.spelling.values())
        if len(names) > 2:
            raise columns.lacks("one or two columns, or those called lambda0 and lambda1")
        columns.spelling = {f"lambda{axis}": name for axis, name in enumerate(names)}
    return columns


def _read_parameters(columns: Columns, n_samples: int, truth: Grid | None) -> tuple[Grid, Floats]:
    """Return the grid, which is the `truth`'s if there is one, and each sample's point on it."""
    axes, grid, indices = read_axes(columns, allow_uneven_scan=True)
    if any(axis.shape != (n_samples,) for axis in axes):
        raise InputError(
            f"there are {n_samples:,} samples, and {axes[0].size:,} values of the parameter. "
            "Each sample needs its own lambda, in the same order."
        )
    if truth:
        if not is_even(grid[0]):
            raise InputError("its nodes are unevenly spaced, unlike a truth's. Leave out `truth`.")
        check_same_grid(grid, truth)
        grid = truth
    coordinates = [nodes[index] for nodes, index in zip(grid, indices, strict=True)]
    return grid, np.column_stack(coordinates)


def _read_counts(columns: Columns, n_rows: int, n_spins: int) -> Indices:
    """Return how many times each row was seen."""
    counts = columns.numbers("count")
    if counts.shape != (n_rows,):
        raise InputError(f"it has {n_rows:,} samples; each needs its own count.")
    is_bad = (counts < 0) | (counts % 1 > 0)
    if is_bad.any():
        raise columns.refuse("count", is_bad, "is not a count.")
    _check_size(counts.sum(), n_spins)
    return counts.astype(int)


def _check_size(n_samples: float, n_spins: int) -> None:
    if n_samples > min(MAX_SAMPLES, MAX_BITS // n_spins):
        raise InputError(
            f"it has {n_samples:,.0f} samples of {n_spins:,} spins; the limit is "
            f"{MAX_SAMPLES:,} samples and {MAX_BITS:,} bits in all. Use a part of them."
        )


def _read_bits(columns: Columns) -> NDArray[Any]:
    """Return the spins of each sample, from `bits` or from a column for each spin."""
    if "bits" not in columns:
        return _from_spin_columns(columns)
    bits = columns.take("bits")
    return bits if bits.ndim >= 2 else _from_strings(columns)


def _from_spin_columns(columns: Columns) -> NDArray[np.int8]:
    names = [name for name in columns.spelling if re.fullmatch(_SPIN, name)]
    # Sorted as text, s10 would come before s2, and the lattice would be scrambled.
    names.sort(key=lambda name: [int(number) for number in re.findall(r"\d+", name)])
    spins = []
    for name in names:
        spin = columns.numbers(name)
        is_bad = ~np.isin(spin, (-1, 0, 1))
        if is_bad.any():
            problem = "is no spin. Correct it, delete the column, or name a parameter lambda0."
            raise columns.refuse(name, is_bad, problem)
        spins.append(spin.ravel().astype(np.int8))
    if len({len(spin) for spin in spins}) != 1:
        raise columns.lacks("bits, or a column for each spin (s0, s1…), all of one length")
    return np.column_stack(spins)


def _from_strings(columns: Columns) -> NDArray[np.uint8]:
    """Return the bits of strings, which may have been saved or read as whole numbers."""
    given = columns.take("bits")
    way_out = "Save the bits as text, or give a column for each spin."
    if given.ndim != 1:
        raise InputError("bits is a single value. Give it one row for each sample.")
    is_empty = pd.isna(given)
    if is_empty.any():
        raise columns.refuse("bits", is_empty, "is no bit string. Delete the row.")

    which, distinct = pd.factorize(given)  # Each distinct string is parsed once.
    texts = pd.Series(distinct).astype(str).str.replace(r"^0?b|[\s,'\[\]]", "", regex=True)
    is_bad = ~texts.str.fullmatch("[01]+").to_numpy()
    if is_bad.any():
        raise columns.refuse("bits", is_bad[which], f"is not a string of 0 and 1. {way_out}")

    lengths = texts.str.len().to_numpy()
    n_spins = int(lengths.max())
    if n_spins > MAX_SPINS:
        raise InputError(f"a bit string has {n_spins:,} spins; the limit is {MAX_SPINS:,}.")
    # One leading zero shows that no spreadsheet has taken the strings for numbers.
    has_leading_zero = texts.str.match("0.").any()
    if has_leading_zero and lengths.min() < n_spins:
        usual = np.bincount(lengths[which]).argmax()
        raise columns.refuse("bits", lengths[which] != usual, f"lacks the usual {usual} bits.")
    may_be_rounded = n_spins > SPREADSHEET_DIGITS and not has_leading_zero
    if may_be_rounded and not texts.str.match(rf".{{{SPREADSHEET_DIGITS},}}1").any():
        raise InputError(f"every bit past the 15th is 0, as a spreadsheet leaves it. {way_out}")

    characters = np.frombuffer("".join(texts.str.zfill(n_spins)).encode(), np.uint8)
    bits = characters.reshape(-1, n_spins) - ord("0")
    return bits[which]
