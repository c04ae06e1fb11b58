"""Tell the rows of data from titles, comments and notes.

A row is left out only if the file leaves no doubt, or if the reader says so with `doubtful_rows`.
"""

import re
from collections.abc import Iterable, Iterator
from enum import Enum

from triptych.tables.cells import (
    HEAD,
    TRANSPOSE,
    Form,
    Question,
    Row,
    count_filled,
    has_digit,
    is_number,
    is_word,
    used_width,
)

_PROSE = re.compile(
    r"""
      \S+[ ]\S+[ ]\S        # three words
    | [:：](?!\d)           # a colon, but not that of 12:30
    | [，。]                # Chinese punctuation
    | [\u4e00-\u9fff]{8}    # eight Chinese characters in a row
    """,
    re.VERBOSE,
)
#: Prose that no name or identifier could be.
_SENTENCE = re.compile(
    r"""
      (\S+[ ]){5}           # more than five words
    | :[ ]
    | [：，。]
    """,
    re.VERBOSE,
)
_RULE = re.compile(r"[-=:+]{3,}")  # a cell of a ruled line, such as --- or :--:
_MOST_ODD_PROSE = 2  # if more rows of data than this begin with prose, it is usual in the table


class Kind(Enum):
    """What a row is. The value is the reason that is given if the row is left out."""

    DATA = "is data"
    DOUBTFUL = "may be a note or a summary"
    NOTE = "is a note below the table"  # unless more data follow
    TITLE = "is a title"
    COMMENT = "is a comment"
    RULE = "is a ruled line"
    HEADER = "repeats the header"


def is_comment(cells: list[str]) -> bool:
    """Say whether a row begins with a # that is not part of an identifier.

    >>> is_comment(["# checked", "twice"]), is_comment(["#more"]), is_comment(["#1", "2.5"])
    (True, True, False)
    """
    if not cells[0].startswith("#"):
        return False
    return cells[0][1:2] in ("", " ", "#") or count_filled(cells) == 1


def shape_of(cell: str) -> str:
    """Return what the cells of a series share. All numbers and gaps have the same, empty, shape.

    >>> [shape_of(cell) for cell in ("S1", "S22", "Mean", "7")]
    ['S0', 'S0', 'Mean', '']
    """
    return re.sub(r"\d+", "0", cell) if is_word(cell) else ""


def keeps_doubtful_row(form: Form, line: int, cells: list[str]) -> bool:
    """Say whether the reader wants a row that could be data, or ask if they have not said."""
    if form.doubtful_rows is not None:
        return form.doubtful_rows == "keep"
    shown = ", ".join(cells[: used_width(cells)])[:80]
    message = (
        f"line {line} ({shown!r}) could be data, or a note or a summary. "
        "Set `doubtful_rows` to skip or keep, or delete the line if it is not data."
    )
    is_far_wider_than_tall = len(cells) > line + 10
    if is_far_wider_than_tall:
        message += f" {TRANSPOSE}"
    raise Question("doubtful_rows", message)


class RowSorter:
    """Sorts the rows below the header, by how they compare with the first of them.

    `names` is the header, if there is one, and `numeric` has the places of the columns of numbers.
    """

    def __init__(
        self, first_rows: list[Row], *, names: list[str], numeric: list[int], width: int, form: Form
    ) -> None:
        self.names = names
        self.numeric = numeric
        self.width = width
        self.form = form
        first_cells = [
            cells[0]
            for _, cells in first_rows
            if self._has_values(cells) and self._fits(cells, from_place=1)
        ]
        self.usual_shapes = set(map(shape_of, first_cells))
        n_prose = sum(1 for cell in first_cells if _PROSE.search(cell))
        self.is_prose_usual = n_prose > _MOST_ODD_PROSE

    def data_rows(self, rows: Iterable[Row], left_out: list[tuple[int, str]]) -> Iterator[Row]:
        """Yield the rows of data, and add each other row's line and reason to `left_out`."""
        notes: list[Row] = []  # held back until it is known whether data follow them
        last_data_line = 0
        for line, cells in rows:
            kind = self._kind(cells, is_after_data=last_data_line > 0)
            if kind is Kind.NOTE:
                if len(notes) < HEAD:
                    notes.append((line, cells))
                    continue
                kind = Kind.DOUBTFUL
            if kind is Kind.DOUBTFUL and keeps_doubtful_row(self.form, line, cells):
                kind = Kind.DATA
            if kind is not Kind.DATA:
                left_out.append((line, kind.value))
                continue
            if notes:
                yield from self._data_among_inner_notes(notes, left_out)
                notes = []
            last_data_line = line
            yield line, cells
        yield from self._data_among_last_notes(notes, last_data_line, left_out)

    def _data_among_inner_notes(
        self, notes: list[Row], left_out: list[tuple[int, str]]
    ) -> Iterator[Row]:
        """Between rows of data, what looked like a note is data if it fits, and else in doubt."""
        for line, cells in notes:
            if self._fits(cells) or keeps_doubtful_row(self.form, line, cells):
                yield line, cells
            else:
                left_out.append((line, Kind.DOUBTFUL.value))

    def _data_among_last_notes(
        self, notes: list[Row], last_data_line: int, left_out: list[tuple[int, str]]
    ) -> Iterator[Row]:
        """Right below the table, a few words may be the name of a case that has no values."""
        for line, cells in notes:
            touches_data = line == last_data_line + 1
            could_be_name = touches_data and self._fits(cells) and not _SENTENCE.search(cells[0])
            if could_be_name and keeps_doubtful_row(self.form, line, cells):
                last_data_line = line
                yield line, cells
            else:
                left_out.append((line, Kind.NOTE.value))

    def _kind(self, cells: list[str], *, is_after_data: bool) -> Kind:
        if cells == self.names:
            return Kind.HEADER
        if cells[0][:1].isdigit() and is_number(cells[0]):  # the commonest case, and quick to see
            return Kind.DATA
        if not is_after_data and all(_RULE.fullmatch(cell) for cell in cells if cell):
            return Kind.RULE
        lead = next(filter(None, cells))  # the first cell that is not empty
        if is_word(lead):
            return self._kind_after_word(cells, lead, is_in_table=is_after_data or bool(self.names))
        return Kind.DATA if self._could_be_data(cells) else Kind.DOUBTFUL

    def _kind_after_word(self, cells: list[str], lead: str, *, is_in_table: bool) -> Kind:
        """Return the kind of a row whose first filled cell, `lead`, is a word."""
        is_like_data = self._has_values(cells) or shape_of(lead) in self.usual_shapes
        is_lone_cell = count_filled(cells) == 1
        has_hash = cells[0].startswith("#")
        if has_hash:  # which may begin an identifier, such as #12
            could_be_case = self._fits(cells, from_place=1) and (is_like_data or not is_lone_cell)
            if not could_be_case:
                return Kind.COMMENT

        fits = self._fits(cells)
        if self.width == 1 or (fits and is_like_data):
            return Kind.DATA

        is_full = count_filled(cells) == self.width
        is_odd_prose = _PROSE.search(lead) and not self.is_prose_usual and not is_full
        is_stray_word = is_lone_cell and not fits and not has_digit(lead)
        if is_odd_prose or is_stray_word:
            return Kind.NOTE if is_in_table else Kind.TITLE

        could_be_title = is_lone_cell and not is_in_table
        if has_hash or could_be_title or not self._could_be_data(cells):
            return Kind.DOUBTFUL
        return Kind.DATA

    def _could_be_data(self, cells: list[str]) -> bool:
        return not self.numeric or self._has_values(cells) or self._fits(cells)

    def _has_values(self, cells: list[str]) -> bool:
        """Say whether a row has a number where numbers go or, in a table of text, is full."""
        if not self.numeric:
            return count_filled(cells) >= self.width
        return any(is_number(cells[place]) for place in self.numeric if place < len(cells))

    def _fits(self, cells: list[str], from_place: int = 0) -> bool:
        """Say whether a row has room in the table, and no word where numbers go."""
        if used_width(cells) > self.width:
            return False
        for place in self.numeric:
            if from_place <= place < len(cells):
                cell = cells[place]
                if is_word(cell) and cell not in self.form.missing:
                    return False
        return True
