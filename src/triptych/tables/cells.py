"""What every stage of reading shares: limits, options, and what a cell can be."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from triptych import InputError
from triptych.errors import unknown

MAX_ROWS = 100_000
MAX_COLUMNS = 2_000
MAX_BYTES = 500_000_000
#: How many of a file's first rows are studied to find its separator and its header.
HEAD = 100

SAVE_AS = "Save the table as CSV (UTF-8) or .xlsx."
TRANSPOSE = "If the file has a case in each column, set `transpose`, or turn the table round."

#: A gap is a missing value. NA can be a country, and None a class, but neither can be a number.
#: So text has the fewest spellings of a gap, labels have more, and numbers have the most.
GAP_IN_TEXT = re.compile(r"(\?|#N/A)?")  # or an empty cell
GAP_IN_LABELS = re.compile(
    r"""
      (\? | NA | na)?
    | (?i: n[./]a\.? | <na> | nan | null | \#n/a )
    | \#\S+[!?]     # a spreadsheet's error, such as #DIV/0! or #NAME?
    """,
    re.VERBOSE,
)
GAP = re.compile(
    rf"""
      {GAP_IN_LABELS.pattern}
    | [-–—?.]+      # dashes, question marks or dots
    | (?i: na\.? | none | missing | unknown )
    """,
    re.VERBOSE,
)

#: What stands before a limit of detection, as in "<0.1" or ">= 10".
BOUND = r"[<>≤≥＜＞]=?[ ]?"
#: Unicode's currency signs, and the dollars that letters tell apart, such as HK$ and R$.
CURRENCY = r"(?:[$¢-¥֏؋৳฿៛\u20a0-\u20cf﷼﹩＄￠￡￥￦]|(?:US|HK|NT|NZ|MX|AU?|CA?|R|S)\$)"
_NUMBER = re.compile(
    rf"""
    ({BOUND})?
    [-+−]?
    (?:(?=\D){CURRENCY}\s?[-+−]?)?+     # looking ahead spares plain numbers the search
    (
        (
            \d+
            ([.,'\s]\d{{3}})*   # groups of thousands
            ([.,]\d+ | \.)?     # decimals
          | [.,]\d+             # decimals alone, as in .5
        )
        (e[-+]?\d+)?
      | inf
    )
    [ ]?[%％]?
    (?:(?=\D)\s?{CURRENCY})?+
    """,
    re.VERBOSE | re.IGNORECASE,
)

Row = tuple[int, list[str]]  # a line's number, from 1, and its stripped cells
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
    """An opened file, and what its format says about the table."""

    #: The rows that are not empty, read as they are asked for.
    rows: Iterator[Row]
    #: A quick lower bound on their number, header included, so that a long table is never parsed.
    least_rows: int = 0
    separator: str | None = None
    encoding: str | None = None
    #: The columns' names, if the format states them. The rows then hold nothing but data.
    names: Sequence[str] = ()
    #: The columns that the format declares to be text.
    nominal: Sequence[str] = ()
    #: The workbook's other visible sheets, if the reader chose among them.
    other_sheets: Sequence[str] = ()


class Question(InputError):
    """The file can be read in two ways, and `option` says which."""

    def __init__(self, option: str, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices


def check_limit(count: int, limit: int, unit: str, advice: str = "Use a part of it.") -> None:
    """Refuse a table that has more of some `unit` than the `limit`."""
    if count > limit:
        raise InputError(f"the table is over the limit of {limit:,} {unit}. {advice}")


def is_number(cell: str) -> bool:
    """Say whether a cell looks like a number, in any country's spelling.

    >>> [is_number(cell) for cell in ("1.200,5", "<0.1", "-$3", "3 €", "12 %", "3 kg")]
    [True, True, True, True, True, False]
    """
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Say whether a cell is neither a number nor a gap.

    >>> [is_word(cell) for cell in ("oak", "S1", "1", "", "--", "#DIV/0!")]
    [True, True, False, False, False, False]
    """
    return not (is_number(cell) or GAP.fullmatch(cell))


def has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def count_filled(cells: list[str]) -> int:
    """Return how many of a row's cells are not empty."""
    return len(cells) - cells.count("")


def used_width(cells: list[str]) -> int:
    """Return a row's length without the empty cells at its end.

    >>> used_width(["", "a", "", "b", ""])
    4
    """
    width = len(cells)
    while width and not cells[width - 1]:
        width -= 1
    return width


def as_cell(value: object) -> str:
    """Return a value that a workbook or a program has stored, as text.

    Typed as text, 1.234 may mean 1234. A stored 1.234 cannot, and a last space records that. No
    typed cell ends in one, since all are stripped.

    >>> [as_cell(value) for value in (7.0, 1.25, 1.234, float("nan"), None, " oak ")]
    ['7', '1.25', '1.234 ', '', '', 'oak']
    """
    if not isinstance(value, float):
        return "" if value is None else str(value).strip()
    text = str(value).removesuffix(".0")
    if text[-4:-3] == ".":
        return text + " "
    return "" if text == "nan" else text


def tidy(name: str) -> str:
    """Return a name with single spaces, and with each accent spelt in one way."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def same_name(one: str, other: str) -> bool:
    """Say whether two names differ only in case and spacing."""
    return tidy(one).casefold() == tidy(other).casefold()


def find_name(name: str, names: list[str], kind: str) -> str:
    """Return the one of `names` that is meant, or raise an error that offers the nearest."""
    found = [other for other in names if other == tidy(name)]
    if not found:
        found = [other for other in names if same_name(other, name)]
    if len(found) != 1:
        raise unknown(kind, name, names, found)
    return found[0]
