"""What every stage of reading shares: limits, options, and what a cell can be."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from triptych import InputError
from triptych.errors import unknown

MAX_ROWS, MAX_COLUMNS, MAX_BYTES = 100_000, 2_000, 500_000_000
HEAD = 100  # rows that show the separator and the header
SAVE_AS = "Save the table as CSV (UTF-8) or .xlsx."
TRANSPOSE = "If the file has a case in each column, set `transpose`, or turn the table round."

# The spellings of a missing value. NA can be a country, and None a class, but neither a number.
_IN_TEXT = r"|\?|#N/A"
_IN_LABELS = _IN_TEXT + r"|NA|na|(?i:n[./]a\.?|<na>|nan|null|#n/a|#\S+[!?])"
_IN_NUMBERS = _IN_LABELS + r"|(?i:[-–—?.]+|na\.?|none|missing|unknown)"
GAP_IN_TEXT, GAP_IN_LABELS, GAP = map(re.compile, (_IN_TEXT, _IN_LABELS, _IN_NUMBERS))

BOUND = r"[<>≤≥＜＞]=? ?"  # before a limit of detection
_DIGITS = r"(\d+([.,'\s]\d{3})*([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?"
_NUMBER = re.compile(rf"({BOUND})?[-+−$€£¥]?({_DIGITS}|inf) ?[%％]?", re.I)

Row = tuple[int, list[str]]  # a line's number and its stripped cells
Decimal = Literal["point", "comma"]
BelowLimit = Literal["zero", "half", "limit"]
DoubtfulRows = Literal["skip", "keep"]


@dataclass(frozen=True)
class Form:
    """The reader's answers to what a file leaves open. `read_table` describes them."""

    header: bool | None = None
    encoding: str | None = None
    transpose: bool = False
    decimal: Decimal | None = None
    below_limit: BelowLimit | None = None
    missing: Sequence[str] = ()
    doubtful_rows: DoubtfulRows | None = None


@dataclass(frozen=True)
class Source:
    """The rows of a file that are not empty, read as they are asked for."""

    rows: Iterator[Row]
    least_rows: int = 0  # from a quick count, header included, so that a long table is never parsed
    separator: str | None = None
    encoding: str | None = None
    names: Sequence[str] = ()  # from a format that states them, and has nothing but data in rows
    nominal: Sequence[str] = ()  # those that it declares to be text
    other_sheets: Sequence[str] = ()  # that hold tables too


class Question(InputError):
    """The file can be read in two ways, and `option` says which."""

    def __init__(self, option: str, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, choices


def check_limit(count: int, limit: int, unit: str, advice: str = "Use a part of it.") -> None:
    if count > limit:
        raise InputError(f"the table is over the limit of {limit:,} {unit}. {advice}")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not (is_number(cell) or GAP.fullmatch(cell))


def filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def reach(cells: list[str]) -> int:
    return next((i for i in range(len(cells), 0, -1) if cells[i - 1]), 0)


def as_cell(value: object) -> str:
    """Return a stored value as text. A last space marks a stored 1.234, which cannot mean 1234."""
    if not isinstance(value, float):
        return "" if value is None else str(value).strip()
    text = str(value).removesuffix(".0")
    return text + " " if text[-4:-3] == "." else "" if text == "nan" else text


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def same_name(one: str, other: str) -> bool:
    return tidy(one).casefold() == tidy(other).casefold()


def find_name(name: str, names: list[str], kind: str) -> str:
    """Return the one of `names` that is meant, or raise an error that offers the nearest."""
    found = [n for n in names if n == tidy(name)] or [n for n in names if same_name(n, name)]
    if len(found) == 1:
        return found[0]
    raise unknown(kind, name, names, found)
