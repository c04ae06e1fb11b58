"""The marks in a typed number: signs, currencies, decimal marks and thousands separators.

Everything here works on a whole packed column. The hard case is a cell such as 1,234 or 1.234,
which we call ambiguous: it is a decimal in one country, and a whole number in another.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from triptych.tables.cells import CURRENCY, Decimal, has_digit
from triptych.tables.packed import NUL

_TO_ASCII = str.maketrans(
    {
        "−": "-",
        "–": "-",
        "－": "-",
        "．": ".",
        "，": ",",
        "％": "%",
        "＄": "$",
        "￡": "£",
        "￥": "¥",
        "￦": "₩",
        "’": "'",
        "\N{NO-BREAK SPACE}": " ",
        "\N{NARROW NO-BREAK SPACE}": " ",
        "\N{THIN SPACE}": " ",
        "_": "~",  # or float() would accept 1_0
    }
)
_CURRENCY = re.compile(CURRENCY)

#: The start of a cell, up to where its first thousands separator could stand.
_FIRST_GROUP = r"\0[-+]?[1-9]\d{0,2}"
_SPACED_THOUSANDS = re.compile(rf"{_FIRST_GROUP}([ ']\d{{3}})+")  # 1 200 or 1'200
_SMALL_WHOLE_NUMBER = re.compile(rf"{_FIRST_GROUP}\0")  # 950


class _Mark:
    """A point or a comma, and the cells in which it stands. The examples are for the comma."""

    def __init__(self, name: Decimal, sign: str, other_sign: str) -> None:
        self.name = name
        self.sign = sign
        self.other_sign = other_sign

        group = rf"[{sign}]\d{{3}}"  # ,234
        ambiguous = rf"{_FIRST_GROUP}{group}"  # 1,234
        # Only thousands separators are followed by a second group, or by the other mark.
        thousands = rf"{_FIRST_GROUP}({group})+({group}|[{other_sign}]\d+)"  # 1,234,567 or 1,234.5

        self.ambiguous_cell = re.compile(rf"{ambiguous}(?=\0)")
        self.thousands_cell = re.compile(rf"{thousands}(?=\0)")
        self.thousands_or_ambiguous_cell = re.compile(rf"({thousands}|{ambiguous})(?=\0)")
        self.decimal_cell = re.compile(
            rf"""
            (?!{ambiguous}\0)
            \0 [-+]?
            (\d+[{other_sign}])*    # any thousands, as in 1.200,5
            \d* [{sign}] \d+
            ([eE].\d*)?
            [ ]? \0                 # a stored number may end in a space
            """,
            re.VERBOSE,
        )


_MARKS = (_Mark("point", ".", ","), _Mark("comma", ",", "."))


def plain_digits(column: str) -> str:
    """Return a column with ASCII signs, no spaces between thousands, no currency and no %.

    >>> from triptych.tables.packed import pack, unpack
    >>> unpack(plain_digits(pack(["−1 200,5", "12 %"])))
    ['-1200,5', '12e-2']
    """
    if "_" in column or not column.isascii():
        column = column.translate(_TO_ASCII)
    if "$" in column or not column.isascii():
        column = _without_currency(column)
    if "%" in column:
        column = re.sub(" ?%", "e-2", column)  # exact, as dividing by 100 would not be
    if " " in column or "'" in column:
        column = _SPACED_THOUSANDS.sub(lambda number: re.sub("[ ']", "", number[0]), column)
    return column


def proven_uses(column: str) -> set[str]:
    """Return the uses of point and comma that some cell of a column puts beyond doubt.

    >>> from triptych.tables.packed import pack
    >>> sorted(proven_uses(pack(["1.200,5"]))), proven_uses(pack(["1,234"]))
    (['decimal,', 'thousands.'], set())
    """
    column = plain_digits(column)
    uses = set()
    for mark in _MARKS:
        if mark.sign not in column:
            continue
        if mark.decimal_cell.search(column):
            uses.add(f"decimal{mark.sign}")
        if mark.thousands_cell.search(column):
            uses.add(f"thousands{mark.sign}")
    return uses


@dataclass(frozen=True, kw_only=True)
class MarkReader:
    """Decides what a column's points and commas mean, from what is known of its table."""

    #: The decimal mark, if the reader has named it.
    decimal: Decimal | None
    #: What separates the file's cells.
    separator: str | None
    #: Returns the `proven_uses` of all columns. That is slow, so it is called only at need.
    uses_in_table: Callable[[], set[str]]

    def with_decimal_points(self, column: str) -> tuple[str, int | None]:
        """Return a column with no mark but the decimal point, and a row that stays ambiguous."""
        rewritten = column
        ambiguous_row = None
        for mark in _MARKS:
            if mark.sign not in column:
                continue
            grouped_cell = mark.thousands_cell
            if ambiguous := mark.ambiguous_cell.search(column):
                use = self._use_in_ambiguous_cells(mark, column)
                if use == "thousands":
                    grouped_cell = mark.thousands_or_ambiguous_cell
                elif use == "unknown":
                    ambiguous_row = column.count(NUL, 0, ambiguous.start())
            rewritten = _remove(mark.sign, grouped_cell, rewritten)
        return rewritten.replace(",", "."), ambiguous_row

    def _use_in_ambiguous_cells(
        self, mark: _Mark, column: str
    ) -> Literal["decimal", "thousands", "unknown"]:
        if self.decimal:
            return "decimal" if self.decimal == mark.name else "thousands"

        as_decimal = f"decimal{mark.sign}"
        as_thousands = f"thousands{mark.sign}"
        uses = proven_uses(column)
        if as_decimal not in uses and as_thousands not in uses:
            uses = self.uses_in_table()

        if as_thousands in uses and as_decimal not in uses:
            return "thousands"
        if uses - {f"thousands{mark.other_sign}"} == {as_decimal}:
            return "decimal"
        # Between commas and beside decimal points, "1,234" is a spreadsheet's whole number.
        is_quoted_number = mark.sign == self.separator and mark.other_sign not in column
        if is_quoted_number and uses == {f"decimal{mark.other_sign}"}:
            return "thousands"
        if uses or mark.name == "comma":
            return "unknown"
        # With no evidence, 1.234 is a decimal. But beside a whole number such as 950 it may be in
        # the thousands, unless commas separate the cells, which rules out decimal commas.
        if self.separator != "," and _SMALL_WHOLE_NUMBER.search(column):
            return "unknown"
        return "decimal"


def _without_currency(column: str) -> str:
    """Return a column without its currency sign, if every number in it has the same one."""
    found = _CURRENCY.search(column)
    if not found:
        return column
    currency = found[0]
    if any(has_digit(cell) and currency not in cell for cell in column.split(NUL)):
        return column
    sign = re.escape(currency)
    # Between two digits the sign is a decimal mark, as in 5€50, and dropping it would give 550.
    return re.sub(rf"(?<![\d ]) ?{sign} ?| ?{sign}(?=\0)", "", column)


def _remove(sign: str, cell: re.Pattern[str], column: str) -> str:
    """Return a column with `sign` removed from each cell that matches."""
    return cell.sub(lambda number: number[0].replace(sign, ""), column)
