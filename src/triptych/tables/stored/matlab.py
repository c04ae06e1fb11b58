"""From the variables of a MATLAB file to rows."""

import warnings
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from triptych import InputError
from triptych.tables.cells import MAX_BYTES, Row, Source, as_cell, check_limit, find_name
from triptych.tables.stored import refusing_damage, which_sheet

_BYTES_PER_VALUE = 8
_READABLE_KINDS = "biufUO"  # of numpy type: truth values, real numbers, text and cell arrays
_NAME_OTHERS = "Name the table's variables with `sheet`, such as X,y, or save the table as CSV."
_EXPORT = (
    "it holds a MATLAB object, such as a table or a string or categorical array, which only MATLAB "
    "can open. Export a table with writetable(T, 'data.csv'), convert an array with cellstr, or "
    "name the other variables with `sheet`."
)

#: Arrays, dense or sparse, by name. A struct's field has a name such as "info.y".
_Variables = dict[str, Any]


def open_matlab(path: Path, sheet: str | None, transpose: bool) -> Source:
    """Return the named variables side by side, or all of them if they can only be one table."""
    with refusing_damage("a MATLAB file of matrices, as `save -v7` writes it"):
        variables = _choose_variables(_load(path), sheet)
        n_values = sum(map(_size, variables.values()))
        check_limit(_BYTES_PER_VALUE * n_values, MAX_BYTES, "bytes unpacked")
        arrays = {name: _as_array(name, variable) for name, variable in variables.items()}

    first = next(iter(arrays.values()))
    if len(arrays) == 1 and first.dtype == object and not _is_vector(first):
        # A cell array is laid out like a sheet, and may have its names in its first row.
        return Source(rows=(row for row in _rows([first]) if any(row[1])))

    n_rows = _count_rows(arrays, is_chosen=sheet is not None, transpose=transpose)
    blocks = {
        name: _as_block(array, n_rows, transpose)
        for name, array in arrays.items()
        if n_rows in array.shape
    }
    name_lists = [array for name, array in arrays.items() if name not in blocks]
    names = _column_names(blocks, name_lists)
    is_in_doubt = sheet is None and _could_name_classes(blocks, name_lists)
    if not names or is_in_doubt:
        raise which_sheet(list(arrays))
    return Source(rows=_rows(list(blocks.values())), least_rows=n_rows, names=names)


def _load(path: Path) -> _Variables:
    """Return all that a file holds but its single values, with each struct taken apart."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadWarning

    with warnings.catch_warnings():
        # scipy calls every object "None", and then warns that the name is repeated.
        warnings.simplefilter("ignore", MatReadWarning)
        loaded = loadmat(path)
    variables: _Variables = {}
    for name, variable in loaded.items():
        if not name.startswith("__"):
            variables.update(_parts(name, variable))
    return variables


def _parts(name: str, variable: Any) -> Iterator[tuple[str, Any]]:
    """Yield a variable, or each field of a struct. That of an array of structs is a cell array."""
    from scipy.io.matlab import MatlabFunction

    if variable is None or isinstance(variable, MatlabFunction):  # None is an empty struct
        return
    if _is_object(variable):
        yield name, variable
    elif variable.dtype.names:
        for field in variable.dtype.names:
            yield from _parts(f"{name}.{field}", np.asarray(variable[field]))
    elif _size(variable) > 1:
        yield name, variable
    elif variable.dtype == object and variable.size:  # a single cell, which may hold anything
        yield from _parts(name, variable.item())


def _choose_variables(variables: _Variables, sheet: str | None) -> _Variables:
    """Return the variables that `sheet` lists, or else all, with the largest first."""
    readable = [name for name, variable in variables.items() if not _is_object(variable)]
    readable.sort(key=lambda name: _size(variables[name]), reverse=True)
    has_objects = len(readable) < len(variables)
    if has_objects and (sheet is None or not readable):
        raise InputError(_EXPORT)
    if not readable:
        raise ValueError("it holds no matrix")
    if sheet is None:
        return {name: variables[name] for name in readable}

    chosen = []
    for given in sheet.split(","):
        fields = [name for name in readable if name.startswith(f"{given.strip()}.")]
        try:
            chosen += fields or [find_name(given, readable, "variable")]
        except InputError as error:
            if has_objects:
                raise InputError(f"{error} Besides these, {_EXPORT}") from None
            raise
    return {name: variables[name] for name in chosen}


def _as_array(name: str, variable: Any) -> np.ndarray:
    """Return a variable as a dense array of numbers and text."""
    is_sparse = hasattr(variable, "toarray")
    array = variable.toarray() if is_sparse else variable
    if array.ndim > 2 or array.dtype.kind not in _READABLE_KINDS:
        raise InputError(f"{name} is not a matrix of real numbers or text. {_NAME_OTHERS}")
    if array.dtype != object:
        return array
    # A cell array wraps each value in an array.
    if any(map(_is_object, array.flat)):
        raise InputError(_EXPORT)
    if any(cell.size > 1 or cell.dtype.kind not in "biufU" for cell in array.flat):
        raise InputError(f"{name} has a cell that is not one real number or text. {_NAME_OTHERS}")
    unwrap = np.vectorize(lambda cell: cell.item() if cell.size else "", otypes=[object])
    return unwrap(array)


def _count_rows(arrays: _Variables, *, is_chosen: bool, transpose: bool) -> int:
    """Return the number of cases, or ask. `is_chosen` says that the reader listed the variables."""
    # A list of names may run along either side of a matrix, so it cannot show the cases' side.
    values = [array for array in arrays.values() if not _could_be_names(array)]
    shapes = [array.shape for array in values or arrays.values()]
    lengths = _shared_lengths(shapes)
    # Two variables of one shape may well be a training set and a test set.
    has_twins = len(set(shapes)) < len(shapes)
    if not lengths or (has_twins and not is_chosen):
        raise which_sheet(list(arrays))
    if transpose:
        return lengths[-1]

    n_rows = lengths[0]
    long_side = max(shapes[0])
    is_turned = n_rows != shapes[0][0]
    is_shown_by_labels = len(shapes) > 1 and not is_turned
    if is_chosen or is_shown_by_labels or n_rows == long_side or len(arrays) == 1:
        return n_rows
    matrix = next(iter(arrays))
    advice = f"set it to {matrix}" if is_turned else "set `transpose`"
    raise InputError(
        f"{matrix} could hold {n_rows} cases or {long_side}. For {n_rows}, set `sheet` to "
        f"{','.join(arrays)}. For {long_side}, {advice}."
    )


def _shared_lengths(shapes: list[tuple[int, ...]]) -> list[int]:
    """Return the sides of the first variable that could be the number of rows of them all.

    >>> _shared_lengths([(3, 12), (12, 1)]), _shared_lengths([(12, 3), (5, 3)])
    ([12], [])
    """
    sides = [length for length in shapes[0] if length > 1]
    lengths = [length for length in sides if all(length in shape for shape in shapes)]
    if len(shapes) == 1:
        return lengths
    # Matrices that share only their short side are separate tables, but a vector may label it.
    vector_length = min(map(prod, shapes))
    long_side = max(shapes[0])
    return [length for length in lengths if length in (vector_length, long_side)]


def _as_block(array: np.ndarray, n_rows: int, transpose: bool) -> np.ndarray:
    """Return an array with the shape (n_rows, n_columns)."""
    if len(array) != n_rows or (transpose and array.shape[-1] == n_rows):
        array = array.T
    return array.reshape(n_rows, -1)


def _column_names(blocks: dict[str, np.ndarray], name_lists: list[np.ndarray]) -> list[str]:
    """Return a name or "" for each column, or nothing if the lists of names do not fit.

    One list may name all the columns, or those of the matrices. A vector has its own name.
    """
    names = []
    for variable, block in blocks.items():
        n_columns = block.shape[1]
        names += [variable] if n_columns == 1 else [""] * n_columns
    if not name_lists:
        return names
    given = list(map(as_cell, name_lists[0].flat))
    if len(name_lists) > 1 or len(given) not in (len(names), names.count("")):
        return []
    if len(given) == len(names):
        return given
    return [name or given.pop(0) for name in names]


def _could_name_classes(blocks: dict[str, np.ndarray], name_lists: list[np.ndarray]) -> bool:
    """Say whether a list has as many names as some vector has different values."""
    vectors = [block for block in blocks.values() if block.shape[1] == 1]
    return any(names.size == len(set(vector.flat)) for names in name_lists for vector in vectors)


def _could_be_names(array: np.ndarray) -> bool:
    """Say whether an array is a vector of text with no repeats, unlike a vector of classes."""
    is_text = _is_vector(array) and all(isinstance(value, str) for value in array.flat)
    return is_text and len(set(array.flat)) == array.size


def _is_object(variable: Any) -> bool:
    from scipy.io.matlab import MatlabOpaque

    return isinstance(variable, MatlabOpaque)


def _is_vector(array: np.ndarray) -> bool:
    return array.size == max(array.shape)


def _size(variable: Any) -> int:
    """Return the number of values, with the zeros that a sparse matrix's `size` leaves out."""
    return prod(variable.shape)


def _rows(blocks: list[np.ndarray]) -> Iterator[Row]:
    for number, parts in enumerate(zip(*blocks, strict=True), start=1):
        yield number, [as_cell(value) for part in parts for value in part.tolist()]
