"""Read a table from a file. If the file is ambiguous, the error names the option to set.

Reading has these stages, in this order. `layout` runs the second to the fifth.

1. `delimited` (text files) or `stored` (workbooks, .mat and .arff) turns the file into rows.
2. `header` finds the row that names the columns.
3. `notes` tells the rows of data from titles, comments and notes.
4. `layout` gathers those rows into named columns, and drops empty columns and legends.
5. `summaries` finds the rows that look like data but may be totals or means.
6. `raw` holds the result, with each cell as it was typed.
7. `numbers` reads a column as numbers, once `marks` has said what its points and commas mean.

`cells` holds what the stages share: the limits, the options, and what counts as a number or a gap.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from triptych import InputError
from triptych.errors import check_choice, in_file
from triptych.tables import cells, delimited
from triptych.tables.cells import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, Form, Question
from triptych.tables.layout import arrange
from triptych.tables.raw import RawTable
from triptych.tables.stored import matlab, weka, workbook

__all__ = ["MAX_BYTES", "MAX_COLUMNS", "MAX_ROWS", "find_column", "guessed_encoding", "read_table"]

_UNREAD_SUFFIXES = {
    ".numbers",
    ".docx",
    ".pdf",
    ".json",
    ".zip",
    ".gz",
    ".npy",
    ".npz",
    ".pkl",
    ".pickle",
}
#: The first four bytes of a zip archive (.xlsx, .ods) and of an OLE file (.xls).
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ENCODINGS_IN_WORDS = {"gb2312": "simplified Chinese", "cp1252": "Western European"}
_CHOICES = {
    "decimal": cells.Decimal,
    "below_limit": cells.BelowLimit,
    "doubtful_rows": cells.DoubtfulRows,
}


def read_table(
    path: str | Path,
    *,
    sheet: str | None = None,
    text: Sequence[str] = (),
    max_rows: int = MAX_ROWS,
    **form: Any,
) -> pd.DataFrame:
    """Return the table in a text file, workbook, .mat or .arff file, or raise `InputError`.

    Parameters
    ----------
    sheet
        The sheet of a workbook, or the variables of a .mat file, such as "X,y".
    text
        Columns to keep as text, such as bit strings. A name that the table lacks is ignored.
    max_rows
        The most rows of data to accept.
    header : bool, optional
        Whether the table has column names. By default this is worked out.
    encoding : str, optional
        A text file's encoding, such as "big5". By default it is guessed, unless it is Unicode.
    transpose : bool
        Whether the file has a case in each column.
    decimal : {"point", "comma"}, optional
        The decimal mark, which says what 1.200 and 1,200 mean.
    below_limit : {"zero", "half", "limit"}, optional
        How to read a value such as <0.1: as 0, as half the limit, or as the limit.
    missing : sequence of str
        Further spellings of a missing value.
    doubtful_rows : {"skip", "keep"}, optional
        Whether to skip or keep a line that could be either data or a note, such as a summary.

    Returns
    -------
    pandas.DataFrame
        Each column holds numbers or stripped text, with NaN for missing values. In its `attrs`,
        `encoding` is the file's encoding, or None if it is not a text file. `left_out` lists the
        number of each skipped line, with the reason. `empty` and `legend` list the skipped
        columns, counted from 0.
    """
    if isinstance(text, str):
        text = [text]
    with reading(path):
        raw = read_raw(path, sheet, Form(**form), max_rows)
        columns = {}
        for name in raw:
            is_kept_as_typed = any(cells.same_name(name, given) for given in text)
            columns[name] = raw.typed(name) if is_kept_as_typed else raw.values(name)
        table = pd.DataFrame(columns, copy=False)
    table.attrs = raw.attrs
    return table


def read_raw(path: str | Path, sheet: str | None, form: Form, max_rows: int = MAX_ROWS) -> RawTable:
    """Return a table's cells as typed, so that a caller may choose how to read each column.

    Every error names the file but a `Question`, which stays one so that the caller may answer it.
    A caller that might pass a question on does so inside `with reading(path)`.
    """
    with reading(path):
        try:
            return _read_raw(path, sheet, form, max_rows)
        except Question as question:
            unanswered = question
    raise unanswered


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Begin any `InputError` with the table's file, and turn a lack of memory into one."""
    with in_file(path):
        try:
            yield
        except MemoryError:
            raise InputError(
                "the table does not fit in this computer's memory. Use a part of it."
            ) from None


def find_column(table: pd.DataFrame | RawTable, name: str) -> str:
    """Return the table's own spelling of `name`, ignoring case and surrounding spaces.

    >>> find_column(pd.DataFrame(columns=["Area", "Class"]), " class")
    'Class'
    """
    return cells.find_name(name, list(table), "column")


def guessed_encoding(table: pd.DataFrame | RawTable) -> str:
    """Return the encoding of a table's file, or "" if it was Unicode or a workbook."""
    encoding = table.attrs.get("encoding")
    if not encoding or encoding.startswith("utf"):
        return ""
    return _ENCODINGS_IN_WORDS.get(encoding, encoding)


def _read_raw(path: str | Path, sheet: str | None, form: Form, max_rows: int) -> RawTable:
    for option, allowed in _CHOICES.items():
        given = getattr(form, option)
        if given is not None:
            check_choice(option, given, get_args(allowed))
    try:
        with ExitStack() as open_files:
            source = _open(Path(path).expanduser(), sheet, form, max_rows, open_files)
            table = arrange(source, form, max_rows)
    except UnicodeError:
        raise InputError(
            f"the text is not in the encoding {form.encoding}. {delimited.NAME_IT}"
        ) from None
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    return replace(table, path=path)


def _open(
    path: Path, sheet: str | None, form: Form, max_rows: int, open_files: ExitStack
) -> cells.Source:
    """Return a file's rows. A workbook is known by its content, since its suffix is often wrong."""
    if not path.is_file():
        raise InputError("this is a folder, not a file." if path.is_dir() else "no such file.")
    suffix = path.suffix.lower()
    if suffix in _UNREAD_SUFFIXES:
        raise InputError(f"{path.suffix} files are not read. {cells.SAVE_AS}")
    cells.check_limit(path.stat().st_size, MAX_BYTES, "bytes")
    with path.open("rb") as file:
        signature = file.read(4)
    if not signature:
        raise InputError("the file is empty, and holds no table.")

    if signature in _WORKBOOK_SIGNATURES:
        return workbook.open_workbook(path, sheet, max_rows)
    if suffix == ".mat":
        return matlab.open_matlab(path, sheet, form.transpose)
    encoding = delimited.encoding_of(path, form.encoding)
    delimited.refuse_markup(path, encoding)
    if sheet is not None:
        raise InputError(f"a text file has no sheets, so leave out sheet {sheet!r}.")

    def open_lines() -> Iterator[str]:
        # An error's traceback would keep the file open, and Windows could then not delete it.
        return open_files.enter_context(closing(delimited.lines_of(path, encoding)))

    if suffix == ".arff":
        return weka.open_arff(open_lines(), encoding)
    return delimited.open_text(open_lines, max_rows, encoding)
