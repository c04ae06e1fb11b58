"""Opening a reader's tables, and telling them which one a refusal is about."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from triptych import InputError
from triptych.tables import guessed_encoding, read_raw, reading
from triptych.tables.cells import Form, Question, Source, as_cell, same_name
from triptych.tables.delimited import NAME_IT
from triptych.tables.raw import RawTable

UNNAMED = re.compile(r"column \d+")


def open_table(
    path: str | Path, sheet: str | None, form: Form, others: Sequence[str] = ()
) -> RawTable:
    """Return a file's table. `others` are its sheets that are put to another use."""
    taken = [name for given in others for name in (given, *given.split(","))]
    with explained(path):
        try:
            return read_raw(path, sheet, form)
        except Question as question:
            if question.option != "sheet":
                raise
            left = [n for n in question.choices if not any(same_name(n, t) for t in taken)]
            if taken and len(left) == (2 if Path(path).suffix == ".mat" else 1):
                return read_raw(path, ",".join(left), form)
            raise InputError(
                f"{question} To test on one of them, name it as `test_sheet`."
            ) from None


def as_table(frame: pd.DataFrame) -> RawTable:
    """Return a table that was made in Python. Its rows count from 1."""
    columns = {str(name): "\0".join(["", *map(as_cell, frame[name]), ""]) for name in frame}
    attrs: dict[str, list[int]] = {"left_out": [], "empty": [], "legend": []}
    return RawTable(columns, range(1, len(frame) + 1), attrs, Form(), Source(iter(())))


@contextmanager
def explained(path: str | Path, table: RawTable | None = None) -> Iterator[None]:
    """Begin a refusal with its file, and end it with any guess at the table's encoding."""
    try:
        with reading(path or "The sample"):
            yield
    except InputError as error:
        if table and not table.form.encoding and (guess := guessed_encoding(table)):
            raise InputError(
                f"{error} The file was read as {guess}. If that is wrong: {NAME_IT}"
            ) from None
        raise
