"""Read a packed column as numbers, and judge whether it really holds them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from triptych.tables.cells import BOUND, GAP, GAP_IN_TEXT, BelowLimit, Form, is_number
from triptych.tables.marks import MarkReader, plain_digits
from triptych.tables.packed import NUL, unpack

_FRACTION_CELL = re.compile(
    r"""
    \0 [-+]?
    ( \d+\.\d* | \.\d+ | \d+(?=[eE]) )      # 1.5, .5, or the 1 of 1e-3
    ([eE][-+]?\d+)?
    [ ]? \0
    """,
    re.VERBOSE,
)
_CODE_CELL = re.compile(
    r"""
    \0
    (
        0\d+            # a leading zero, as in 007
      | -?\d{16,}       # more digits than a float keeps
    )
    \0
    """,
    re.VERBOSE,
)

_BELOW_SIGNS = ("<", "≤", "＜")
_BELOW_LIMIT_CELL = re.compile(r"\0[<≤＜]=? ?[\d.,][^\0]*")  # <0.1
_NOT_DETECTED_CELL = re.compile(
    r"""
    \0
    (
        未检出 | not[ ]detected
      | bdl                             # below the detection limit
      | <[ ]? (lod | loq | dl | mdl)    # below a limit that is named, but not stated
    )
    [ ]? (?=\0)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SHARE_OF_LIMIT = {"zero": 0, "half": 0.5, "limit": 1}
_EXACT_IN_FLOAT = 2**53  # every whole number below this is


@dataclass(frozen=True, kw_only=True)
class ParsedColumn:
    """A column that has been read as numbers, as far as it can be."""

    #: The cells as typed, but for what the reader's options replace.
    column: str
    #: Each row's number, or NaN for a gap or a word. A limit such as <0.1 is 0.1, if it is allowed.
    values: np.ndarray
    #: Whether no number is written with decimals or an exponent.
    is_whole: bool
    #: A row such as 1,234 that could be read in two ways.
    ambiguous_row: int | None

    @cached_property
    def cells(self) -> list[str]:
        return unpack(self.column)

    @cached_property
    def words(self) -> dict[int, str]:
        """The row and text of each cell that was not read as a number, and is no gap."""
        unread = np.flatnonzero(np.isnan(self.values)).tolist()
        return {row: self.cells[row] for row in unread if not GAP.fullmatch(self.cells[row])}

    def is_text(self) -> bool:
        """Say whether the column holds words or codes, and not numbers with a few slips."""
        if self.is_whole and _CODE_CELL.search(self.column):
            return True
        if np.isnan(self.values).all():
            # With no number beside them, "None" and "-" are values.
            spellings = set(self.cells) - {"nan", "NaN"}
            if not all(map(GAP_IN_TEXT.fullmatch, spellings)):
                return True
        return bool(self.words) and not self._words_are_slips()

    def first_doubt(self) -> tuple[str, int] | None:
        """Return the kind of question that stops the column being numbers, and a row to show."""
        for row, word in self.words.items():
            if is_number(word) and re.match(BOUND, word):
                return "below_limit", row
        if self.words:
            return "missing", min(self.words)
        if self.ambiguous_row is not None:
            return "decimal", self.ambiguous_row
        if "%" in self.column:
            for row, cell in enumerate(self.cells):
                if self.values[row] > 1 and "%" not in cell:  # 0.3 beside 55% is a share too
                    return "percent", row
        return None

    def to_array(self, below_limit: BelowLimit | None) -> np.ndarray:
        """Return the numbers, as integers if all were typed as such and there is no gap."""
        values = self.values
        if below_limit:
            is_below = [cell.startswith(_BELOW_SIGNS) for cell in self.cells]
            values = values.copy()
            values[is_below] *= _SHARE_OF_LIMIT[below_limit]
        if self.is_whole and (np.abs(values) < _EXACT_IN_FLOAT).all() and (values % 1 == 0).all():
            return values.astype(np.int64)
        return values

    def _words_are_slips(self) -> bool:
        """Say whether the words stand among measurements, unlike that of "2, 3, 4, 5more"."""
        numbers = self.values[~np.isnan(self.values)]
        n_distinct = len(np.unique(numbers))
        spellings = set(self.words.values())

        # A few whole numbers may be classes, so they need more variety to count as measurements.
        are_limits = all(map(is_number, spellings))  # such as <0.1
        if are_limits and (n_distinct > 5 or not self.is_whole):
            return True
        numbers_per_spelling = 10 if self.is_whole else 2
        if n_distinct > numbers_per_spelling * len(spellings):
            return True

        if len(self.words) > len(numbers):
            return False
        are_rare = len(self.words) <= max(1, len(numbers) // 20)
        return are_rare or not self.is_whole


def parse_numbers(column: str, n_rows: int, form: Form, mark_reader: MarkReader) -> ParsedColumn:
    """Read each cell of a packed column as a number, if it is one."""
    for spelling in form.missing:
        column = re.sub(rf"\0{re.escape(spelling)} ?(?=\0)", NUL, column)
    if form.below_limit:
        column = _with_stated_limit(column)
        digits = re.sub(rf"\0{BOUND}", NUL, column)
    else:
        digits = column
    digits, ambiguous_row = mark_reader.with_decimal_points(plain_digits(digits))
    return ParsedColumn(
        column=column,
        values=np.fromiter(map(_float_or_nan, unpack(digits)), dtype=float, count=n_rows),
        is_whole=not _FRACTION_CELL.search(digits),
        ambiguous_row=ambiguous_row,
    )


def _with_stated_limit(column: str) -> str:
    """Put a column's limit of detection in place of "not detected", if it states just one.

    >>> from triptych.tables.packed import pack
    >>> unpack(_with_stated_limit(pack(["<0.2", "BDL", "2.5"])))
    ['<0.2', '<0.2', '2.5']
    """
    limits = set(_BELOW_LIMIT_CELL.findall(column))
    if len(limits) != 1:
        return column
    [limit] = limits
    return _NOT_DETECTED_CELL.sub(lambda _: limit, column)


def _float_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return np.nan
