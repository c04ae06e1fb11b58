"""From the variables of a MATLAB file to rows."""

from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from triptych.tables.cells import MAX_BYTES, Row, Source, as_cell, check_limit, find_name
from triptych.tables.stored import refusing_damage, which_sheet

_BYTES_PER_VALUE = 8
_READABLE_KINDS = "biufUO"  # of numpy type: truth values, real numbers, text and cell arrays

_Shapes = dict[str, tuple[int, ...]]


def open_matlab(path: Path, sheet: str | None, transpose: bool) -> Source:
    """Return the named variables side by side, or all of them if they can only be one table."""
    from scipy.io import loadmat, whosmat

    with refusing_damage("a MATLAB file of matrices, as `save -v7` writes it"):
        shapes = {name: shape for name, shape, _ in whosmat(path) if prod(shape) > 1}
        variables = _choose_variables(shapes, sheet)
        n_values = sum(prod(shapes[name]) for name in variables)
        check_limit(_BYTES_PER_VALUE * n_values, MAX_BYTES, "bytes unpacked")

        lengths = _shared_lengths([shapes[name] for name in variables])
        # Two variables of one shape may well be a training set and a test set.
        has_twins = len({shapes[name] for name in variables}) < len(variables)
        if not lengths or (sheet is None and has_twins):
            raise which_sheet(variables)
        n_rows = lengths[-1] if transpose else lengths[0]

        loaded = loadmat(path, variable_names=variables)
        blocks = [_as_block(name, loaded[name], n_rows, transpose) for name in variables]

    names = []
    for variable, block in zip(variables, blocks, strict=True):
        n_columns = block.shape[1]
        names += [variable] if n_columns == 1 else [""] * n_columns
    return Source(rows=_rows(blocks), least_rows=n_rows, names=names)


def _choose_variables(shapes: _Shapes, sheet: str | None) -> list[str]:
    """Return the variables that `sheet` lists, or else all, with the largest first."""
    if not shapes:
        raise ValueError("it holds no matrix")
    variables = sorted(shapes, key=lambda name: prod(shapes[name]), reverse=True)
    if sheet is None:
        return variables
    return [find_name(name, variables, "variable") for name in sheet.split(",")]


def _shared_lengths(shapes: list[tuple[int, ...]]) -> list[int]:
    """Return the sides of the first variable that could be the number of rows of them all.

    >>> _shared_lengths([(3, 12), (12, 1)]), _shared_lengths([(12, 3), (5, 3)])
    ([12], [])
    """
    lengths = [length for length in shapes[0] if all(length in shape for shape in shapes)]
    if len(shapes) == 1:
        return lengths
    # Matrices that share only their short side are separate tables, but a vector may label it.
    vector_length = min(map(prod, shapes))
    long_side = max(shapes[0])
    return [length for length in lengths if length in (vector_length, long_side)]


def _as_block(name: str, variable: Any, n_rows: int, transpose: bool) -> np.ndarray:
    """Return a variable as a dense array of shape (n_rows, n_columns)."""
    is_sparse = hasattr(variable, "toarray")
    block = variable.toarray() if is_sparse else variable
    if block.dtype == object:  # a cell array, which wraps each value in an array
        unwrap = np.vectorize(lambda cell: cell.item() if cell.size else "", otypes=[object])
        block = unwrap(block)
    if block.ndim > 2 or block.dtype.kind not in _READABLE_KINDS:
        raise ValueError(f"{name} is not a matrix of real numbers or text")
    if len(block) != n_rows or (transpose and block.shape[-1] == n_rows):
        block = block.T
    return block.reshape(n_rows, -1)


def _rows(blocks: list[np.ndarray]) -> Iterator[Row]:
    for number, parts in enumerate(zip(*blocks, strict=True), start=1):
        yield number, [as_cell(value) for part in parts for value in part.tolist()]
