"""From the formats that store typed values to rows: `workbook`, `matlab` and `weka`.

A library reads each format. The errors that the three share are here.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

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


def which_sheet(names: Sequence[str], option: str = "sheet") -> Question:
    """Return the question of which sheet or variables are meant, to be answered in `option`."""
    return Question(
        "sheet",
        f"more than one table could be meant: {', '.join(map(repr, names))}. Name its sheet with "
        f"`{option}` (in a MATLAB file its variables, such as X,y), or save it by itself.",
        names,
    )
