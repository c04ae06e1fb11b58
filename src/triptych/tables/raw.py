"""A table's cells as typed, and each column as numbers or text."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from triptych.tables.cells import (
    BOUND,
    GAP,
    GAP_IN_LABELS,
    GAP_IN_TEXT,
    Form,
    Question,
    Source,
    is_number,
)

_TYPED = str.maketrans("−–－．，％’\xa0\u202f\u2009_", "---.,%'   ~")  # float() would accept 1_0
_LEAD = r"\0[-+]?[1-9]\d{0,2}"  # what can stand before a first thousands separator
_FRACTION = re.compile(r"\0[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)? ?\0")
_CODE = re.compile(r"\0(0\d+|-?\d{16,})\0")
_BELOW = re.compile(r"\0[<≤＜]=? ?[\d.,][^\0]*")
_UNDETECTED = re.compile(r"\0(未检出|not detected|bdl|< ?(lo[dq]|m?dl)) ?(?=\0)", re.I)
_SHARES = {"zero": 0, "half": 0.5, "limit": 1}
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
    """A table as typed. Reading a column may raise a `Question`.

    A column is one string with its cells between NULs. That takes a quarter of the memory of
    separate cells, and one search covers it.
    """

    columns: dict[str, str]
    lines: Sequence[int]  # of each row, in the file
    attrs: dict[str, Any]  # as `read_table` describes them
    form: Form
    source: Source
    path: str | Path = ""
    known_marks: set[str] = field(default_factory=set)  # from a table that this one goes with

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def cells(self, name: str) -> list[str]:
        return _cells(self.columns[name])

    def typed(self, name: str) -> pd.Series:
        return pd.Series([cell or None for cell in self.cells(name)], dtype="str", name=name)

    def text(self, name: str, gap: re.Pattern[str] = GAP_IN_TEXT) -> pd.Series:
        """Return a column as text, in which cells that look the same are the same."""
        cells = _cells(
            re.sub("[\xa0\u202f]", " ", unicodedata.normalize("NFC", self.columns[name]))
        )
        gaps = {*filter(gap.fullmatch, set(cells)), *self.form.missing}
        return pd.Series([None if c in gaps else c for c in cells], dtype="str", name=name)

    def labels(self, name: str) -> pd.Series:
        """Return a column of classes or identifiers. A dash beside numbered ones is a gap."""
        text = self.text(name, GAP_IN_LABELS)
        others = [cell for cell in text.dropna().unique() if not is_number(cell)]
        signs = all(GAP.fullmatch(cell) and not cell.isalpha() for cell in others)
        return text.mask(text.isin(others)) if signs and text.nunique() > len(others) + 1 else text

    def values(self, name: str, *, numbers: bool = False) -> pd.Series:
        """Return a column as numbers if its cells are or must be `numbers`, and else as text."""
        column, limits = self.columns[name], self.form.below_limit
        if not numbers and name in self.source.nominal:
            return self.text(name)
        for word in self.form.missing:
            column = re.sub(rf"\0{re.escape(word)} ?(?=\0)", "\0", column)
        if limits and len(stated := set(_BELOW.findall(column))) == 1:
            column = _UNDETECTED.sub(lambda _: min(stated), column)
        plain, doubt = self._with_points(
            _plain(re.sub(rf"\0{BOUND}", "\0", column) if limits else column)
        )
        values = np.fromiter(map(_float, _cells(plain)), float, len(self.lines))
        unread = np.flatnonzero(np.isnan(values)).tolist()
        cells = _cells(column) if unread or limits or "%" in column else []
        words = {row: cells[row] for row in unread if not GAP.fullmatch(cells[row])}
        whole = not _FRACTION.search(plain)
        if not numbers:
            signs = len(unread) == len(values) and not all(
                map(GAP_IN_TEXT.fullmatch, {*cells} - {"nan", "NaN"})
            )
            codes = whole and _CODE.search(column)
            if codes or signs or (words and not _are_slips([*words.values()], values, whole)):
                return self.text(name)
        if words:
            bounds = [i for i, word in words.items() if is_number(word) and re.match(BOUND, word)]
            raise self._ask("below_limit" if bounds else "missing", name, min(bounds or words))
        if doubt is not None:
            raise self._ask("decimal", name, doubt)
        if "%" in column and (
            bare := [i for i, c in enumerate(cells) if values[i] > 1 and "%" not in c]
        ):
            raise self._ask("percent", name, bare[0])
        if limits:
            values[[cell.startswith(("<", "≤", "＜")) for cell in cells]] *= _SHARES[limits]
        exact = whole and (np.abs(values) < 2**53).all() and (values % 1 == 0).all()
        return pd.Series(values.astype(np.int64) if exact else values, name=name, copy=False)

    def leave_out(self, rows: Sequence[int], reason: str) -> None:
        self.attrs["left_out"] += [(self.lines[row], reason) for row in rows]
        kept = sorted(set(range(len(self.lines))) - set(rows))
        self.lines = [self.lines[row] for row in kept]
        for name, column in self.columns.items():
            cells = column.split("\0")
            self.columns[name] = "\0".join(["", *(cells[row + 1] for row in kept), ""])

    @cached_property
    def marks(self) -> set[str]:
        return set().union(*map(_marks, self.columns.values()))

    def _ask(self, option: str, name: str, row: int) -> Question:
        place = f"line {self.lines[row]}, column {name!r}: {self.cells(name)[row][:40]!r}"
        return Question(option, f"{place} {_QUESTIONS[option]}")

    def _with_points(self, column: str) -> tuple[str, int | None]:
        """Return a column with decimal points alone, and the first row that reads in two ways."""
        plain, doubt, separator = column, None, self.source.separator
        for mark, other, called in (".", ",", "point"), (",", ".", "comma"):
            if mark not in column:
                continue
            grouped = rf"([{mark}]\d{{3}})+(?:[{mark}]\d{{3}}|[{other}]\d+)"
            unsure = re.search(rf"{_LEAD}[{mark}]\d{{3}}\0", column)
            if unsure and self.form.decimal != called:
                decimal, thousands, own = "decimal" + mark, "thousands" + mark, _marks(column)
                seen = own if own & {decimal, thousands} else self.marks or self.known_marks
                # Between commas and beside decimal points, "1,234" is a spreadsheet's whole number.
                quoted = mark == separator and seen == {"decimal" + other} and other not in column
                # Beside a whole number such as 950, 1.234 may be in the thousands, so it is asked
                # about. So is 1.234 beside decimal commas, and 1,234 with no evidence either way.
                beside_whole = separator != "," and re.search(_LEAD + r"\0", column)
                if self.form.decimal or quoted or (thousands in seen and decimal not in seen):
                    grouped += rf"|[{mark}]\d{{3}}"
                elif seen - {"thousands" + other} != {decimal} and (
                    seen or mark == "," or beside_whole
                ):
                    doubt = column.count("\0", 0, unsure.start())
            plain = re.sub(rf"{_LEAD}(?:{grouped})(?=\0)", partial(_without, mark), plain)
        return plain.replace(",", "."), doubt


def _cells(column: str) -> list[str]:
    return column.replace(" \0", "\0")[1:-1].split("\0")


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan


def _are_slips(words: list[str], values: np.ndarray, whole: bool) -> bool:
    """Say whether a column's words stand among numbers, unlike those of "2, 3, 4, 5more"."""
    numbers = values[~np.isnan(values)]
    distinct, spellings = len(np.unique(numbers)), set(words)
    if all(map(is_number, spellings)) and (distinct > 5 or not whole):  # limits, such as <0.1
        return True
    varied = distinct > (10 if whole else 2) * len(spellings)
    rare = len(words) <= max(1, len(numbers) // 20)
    return varied or (len(words) <= len(numbers) and (rare or not whole))


def _without(marks: str, number: re.Match[str]) -> str:
    return re.sub(f"[{marks}]", "", number[0])


def _plain(column: str) -> str:
    """Return a column with ASCII signs, no spaces between thousands, no currency and no %."""
    if "_" in column or not column.isascii():
        column = column.translate(_TYPED)
    for unit in "$€£¥":
        if unit in column and not re.search(rf"\0[^\0{unit}]*\d[^\0{unit}]*\0", column):
            column = re.sub(rf" ?[{unit}] ?", "", column)
    if "%" in column:
        column = re.sub(" ?%", "e-2", column)
    if " " in column or "'" in column:
        column = re.sub(_LEAD + r"([ ']\d{3})+", partial(_without, " '"), column)
    return column


def _marks(column: str) -> set[str]:
    """Return the uses of point and comma that some cell puts beyond doubt, such as "decimal,"."""
    found, column = set(), _plain(column)
    for mark, other in ".,", ",.":
        unsure = rf"{_LEAD}[{mark}]\d{{3}}\0"
        decimal = rf"(?!{unsure})\0[-+]?(\d+[{other}])*\d*[{mark}]\d+([eE].\d*)? ?\0"
        thousands = rf"{_LEAD}([{mark}]\d{{3}})+([{mark}]\d{{3}}|[{other}]\d+)\0"
        if mark in column and re.search(decimal, column):
            found.add("decimal" + mark)
        if mark in column and re.search(thousands, column):
            found.add("thousands" + mark)
    return found
