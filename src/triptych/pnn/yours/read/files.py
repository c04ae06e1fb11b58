"""Opening a reader's table."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from triptych import InputError
from triptych.tables import guessed_encoding, read_raw, reading
from triptych.tables.cells import Form, Question, Source, as_cell, same_name
from triptych.tables.delimited import NAME_IT
from triptych.tables.packed import pack
from triptych.tables.raw import RawTable

#: What a column is called if its file gives it no name.
UNNAMED = re.compile(r"column \d+")


def open_table(
    path: str | Path, sheet: str | None, form: Form, taken_sheets: Sequence[str] = ()
) -> RawTable:
    """Return a file's table. `taken_sheets` are put to another use, so it is on none of them."""
    with reading(path):
        try:
            return read_raw(path, sheet, form)
        except Question as question:
            if question.option != "sheet":
                raise
            remaining = _not_taken(question.choices, taken_sheets)
            per_table = 2 if Path(path).suffix == ".mat" else 1  # MATLAB keeps X and y apart
            if taken_sheets and len(remaining) == per_table:
                return read_raw(path, ",".join(remaining), form)
            raise InputError(
                f"{question} To test on one of them, name it as `test_sheet`."
            ) from None


def as_table(frame: pd.DataFrame) -> RawTable:
    """Return a table that was made in Python. Its rows count from 1."""
    return RawTable(
        columns={str(name): pack(list(map(as_cell, frame[name]))) for name in frame},
        lines=range(1, len(frame) + 1),
        attrs={"left_out": [], "empty": [], "legend": []},
        form=Form(),
        source=Source(rows=iter(())),
        path="The sample",
    )


@contextmanager
def doubting_encoding(table: RawTable) -> Iterator[None]:
    """End any refusal with the encoding that was guessed, since garbled text may be its cause."""
    try:
        yield
    except InputError as error:
        guess = guessed_encoding(table)
        if guess and not table.form.encoding:
            error.args = (f"{error} The file was read as {guess}. If that is wrong: {NAME_IT}",)
        raise


def _not_taken(sheets: Sequence[str], taken_sheets: Sequence[str]) -> list[str]:
    # A table in a MATLAB file is named by its variables, as in "X,y".
    taken = [name for given in taken_sheets for name in (given, *given.split(","))]
    return [sheet for sheet in sheets if not any(same_name(sheet, name) for name in taken)]
