"""From the formats that store typed values to rows: `workbook`, `matlab` and `weka`.

A library reads each format. `xlsx`, `xls` and `ods` find what the library does not tell of a
workbook. The errors that they all share are here.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from string import ascii_uppercase

from triptych import InputError
from triptych.tables.cells import SAVE_AS, Question


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Turn a library's failure to read a file of this `kind` into an `InputError`."""
    try:
        yield
    except (InputError, MemoryError, UnicodeError):  # each of which has a message of its own
        raise
    except Exception as error:  # a damaged file can raise any kind
        raise InputError(f"this cannot be read as {kind} ({error}). {SAVE_AS}") from None


def which_sheet(
    names: Sequence[str], option: str = "sheet", *, hidden: Collection[str] = ()
) -> Question:
    """Return the question of which sheet or variables are meant, to be answered in `option`."""
    listed = ", ".join(f"{name!r} (hidden)" if name in hidden else repr(name) for name in names)
    return Question(
        "sheet",
        f"more than one table could be meant: {listed}. Name its sheet with "
        f"`{option}` (in a MATLAB file its variables, such as X,y), or save it by itself.",
        names,
    )


def uncomputed_formula(cell: str) -> InputError:
    """Return the error for a formula that was written by a program, and never computed."""
    return InputError(
        f"the formula in cell {cell} has no stored result. Open the workbook in a spreadsheet "
        "program, recalculate it (Ctrl+Shift+F9 in LibreOffice) and save it."
    )


def cell_name(row: int, column: int) -> str:
    """Return a spreadsheet's name for the cell in a row and column, both counted from 0.

    >>> cell_name(0, 0), cell_name(9, 26)
    ('A1', 'AA10')
    """
    letters = ""
    while column >= 0:
        letters = ascii_uppercase[column % 26] + letters
        column = column // 26 - 1
    return f"{letters}{row + 1}"
