"""A table's cells as typed, and each column as text, labels or numbers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from triptych.tables.cells import GAP, GAP_IN_LABELS, GAP_IN_TEXT, Form, Question, Source, is_number
from triptych.tables.marks import MarkReader, proven_uses
from triptych.tables.numbers import parse_numbers
from triptych.tables.packed import NUL, pack, unpack

_NO_BREAK_SPACE = re.compile("[\xa0\u202f]")
_QUESTIONS = {
    "missing": "is not a number, unlike most of the column. If it stands for no value, name it in "
    "`missing` or empty the cell. Otherwise correct it.",
    "below_limit": "is a limit, not a number. Set `below_limit` to zero, half or limit, to say "
    "what stands for a value below it. Or type that number in its place.",
    "decimal": "could have a decimal mark or a thousands separator. Set `decimal` to point or "
    "comma, or write the table's numbers with decimal points and no thousands separators.",
    "percent": "has no per cent sign, unlike others in the column. Give it to all or to none.",
}


@dataclass
class RawTable:
    """A table as typed, which iterates over its names. Reading a column may raise a `Question`."""

    #: Each column's cells in one string, as `triptych.tables.packed` describes.
    columns: dict[str, str]
    #: The line of each row, in the file.
    lines: Sequence[int]
    #: As `read_table` describes them.
    attrs: dict[str, Any]
    form: Form
    source: Source
    path: str | Path = ""
    #: The `marks` of a table that this one goes with. They count if this one has none.
    known_marks: set[str] = field(default_factory=set)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def cells(self, name: str) -> list[str]:
        return unpack(self.columns[name])

    def typed(self, name: str) -> pd.Series:
        """Return a column just as it was typed, in which only an empty cell is a gap."""
        return pd.Series([cell or None for cell in self.cells(name)], dtype="str", name=name)

    def text(self, name: str, gap: re.Pattern[str] = GAP_IN_TEXT) -> pd.Series:
        """Return a column as text, in which cells that look the same are the same."""
        column = unicodedata.normalize("NFC", self.columns[name])
        cells = unpack(_NO_BREAK_SPACE.sub(" ", column))
        gaps = {*filter(gap.fullmatch, set(cells)), *self.form.missing}
        return pd.Series([None if cell in gaps else cell for cell in cells], dtype="str", name=name)

    def labels(self, name: str) -> pd.Series:
        """Return a column of classes or identifiers. A dash beside numbered ones is a gap."""
        text = self.text(name, GAP_IN_LABELS)
        others = [cell for cell in text.dropna().unique() if not is_number(cell)]
        n_numbers = text.nunique() - len(others)
        others_are_signs = all(GAP.fullmatch(cell) and not cell.isalpha() for cell in others)
        if others_are_signs and n_numbers > 1:
            return text.mask(text.isin(others))
        return text

    def values(self, name: str, *, numbers: bool = False) -> pd.Series:
        """Return a column as numbers if its cells are or must be `numbers`, and else as text."""
        if not numbers and name in self.source.nominal:
            return self.text(name)
        mark_reader = MarkReader(
            decimal=self.form.decimal,
            separator=self.source.separator,
            uses_in_table=lambda: self.marks or self.known_marks,
        )
        parsed = parse_numbers(self.columns[name], len(self.lines), self.form, mark_reader)
        if not numbers and parsed.is_text():
            return self.text(name)
        if doubt := parsed.first_doubt():
            option, row = doubt
            place = f"line {self.lines[row]}, column {name!r}: {self.cells(name)[row][:40]!r}"
            raise Question(option, f"{place} {_QUESTIONS[option]}")
        return pd.Series(parsed.to_array(self.form.below_limit), name=name, copy=False)

    def leave_out(self, rows: Sequence[int], reason: str) -> None:
        """Remove rows, counted from 0, and record their lines with the `reason`."""
        self.attrs["left_out"] += [(self.lines[row], reason) for row in rows]
        kept = sorted(set(range(len(self.lines))) - set(rows))
        self.lines = [self.lines[row] for row in kept]
        for name, column in self.columns.items():
            cells = column.split(NUL)[1:-1]  # `unpack` would lose the mark on stored numbers
            self.columns[name] = pack(cells[row] for row in kept)

    @cached_property
    def marks(self) -> set[str]:
        """The uses of point and comma that some cell of the table puts beyond doubt."""
        return {use for column in self.columns.values() for use in proven_uses(column)}
