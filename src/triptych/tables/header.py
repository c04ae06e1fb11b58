"""Find the row that names a table's columns, among titles, units and data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, zip_longest
from statistics import median_high

from triptych.tables.cells import (
    Form,
    Question,
    Row,
    count_filled,
    has_digit,
    is_number,
    is_word,
    used_width,
)
from triptych.tables.notes import is_comment, shape_of

_MOST_CANDIDATES = 20  # full rows, from the top, that may be the header
_YEARS = range(1900, 2100)


@dataclass(frozen=True, kw_only=True)
class Header:
    """What the first rows show of a table's columns."""

    names: list[str]  # empty if the table has no header
    line: int  # on which the names stand, or 0
    numeric: list[int]  # the places of the columns that mostly hold numbers


def find_header(head: list[Row], form: Form) -> Header:
    """Return the header among a file's first rows, or ask if it could be a row of data.

    >>> find_header([(1, ["Trees"]), (2, ["kind", "age"]), (3, ["oak", "70"])], Form())
    Header(names=['kind', 'age'], line=2, numeric=[1])
    """
    rows = [(line, cells) for line, cells in head if not is_comment(cells)] or head
    full_rows = _full_rows(rows)
    width = median_high(used_width(cells) for _, cells in full_rows)
    numeric = _numeric_columns(full_rows)
    no_header = Header(names=[], line=0, numeric=list(numeric))
    if form.header is False:
        return no_header

    by_line = dict(head)
    if candidates := _candidates(full_rows, numeric, width, form.missing):
        line, names = max(candidates, key=lambda row: _rank(row, numeric, width, by_line))
        if form.header is None and _could_be_case(names, full_rows, numeric):
            shown = ", ".join(names[: used_width(names)])[:80]
            raise Question(
                "header",
                f"line {line} ({shown!r}) could be names, or data with words for its gaps. "
                "Set `header`, or name those words in `missing`.",
            )
        return replace(no_header, names=names, line=line)

    line, first = full_rows[0]
    first_as_header = replace(no_header, names=first, line=line)
    # In a table of text alone, the first row is the header unless its cells recur as values.
    if not numeric and not _recurs_below(full_rows[0], rows):
        return first_as_header

    # The first full row looks like data, but the line just above it may still hold names.
    above = by_line.get(line - 1, [""])
    if names := _names_in_comment(above, first, width):
        return replace(no_header, names=names, line=line - 1)
    if width == 2 and len(above) == 1 and is_word(above[0]) and not is_comment(above):
        # One name above two columns: perhaps one column, which decimal commas have split.
        return Header(names=above, line=line - 1, numeric=[0])
    return first_as_header if form.header else no_header


def _full_rows(rows: list[Row]) -> list[Row]:
    """Return the rows that fill over half the usual number of cells, as few titles or notes do."""
    usual = median_high(count_filled(cells) for _, cells in rows)
    return [(line, cells) for line, cells in rows if 2 * count_filled(cells) > usual]


def _numeric_columns(rows: list[Row]) -> dict[int, bool]:
    """Return the place of each column of numbers, and whether it has decimals.

    Only the lower half of the rows counts, since the header may be anywhere in the upper.
    """
    lower_half = [cells for _, cells in rows[len(rows) // 2 :]]
    numeric = {}
    for place, column in enumerate(zip_longest(*lower_half, fillvalue="")):
        n_numbers = sum(map(is_number, column))
        n_words = sum(map(is_word, column))
        if n_numbers >= max(1, n_words):
            numeric[place] = bool(re.search("[.,]", "".join(column)))
    return numeric


def _candidates(
    full_rows: list[Row], numeric: dict[int, bool], width: int, missing: Sequence[str]
) -> list[Row]:
    """Return the rows that could name the columns of numbers, down to the first row of data."""
    candidates = []
    for line, cells in full_rows[:_MOST_CANDIDATES]:
        without_gaps = ["" if cell in missing and is_word(cell) else cell for cell in cells]
        if _could_be_names(without_gaps, numeric):
            candidates.append((line, cells))
        elif used_width(cells) >= width:
            break
    return candidates


def _could_be_names(cells: list[str], numeric: dict[int, bool]) -> bool:
    """Say whether a row has words above the columns of numbers, or counts up above decimals."""
    places = [place for place, cell in enumerate(cells) if cell and place in numeric]
    names = [cells[place] for place in places]
    if _counts_up(names):
        return any(numeric[place] for place in places)
    n_words = sum(map(is_word, names))
    n_numbers = sum(map(is_number, names))
    return n_words >= max(1, n_numbers)


def _could_be_case(cells: list[str], full_rows: list[Row], numeric: dict[int, bool]) -> bool:
    """Say whether a row with words above the numbers is otherwise like the rows of data.

    Its words may then stand for gaps, as in "S1, 1.5, n.d., n.d.".
    """
    above_numbers = [cell for place, cell in enumerate(cells) if place in numeric]
    words = list(filter(is_word, above_numbers))
    if not words:  # the names count up
        return False
    cases = [other for _, other in full_rows[len(full_rows) // 2 :] if other != cells]
    below = {(place, cell) for case in cases for place, cell in enumerate(case)}
    among_numbers = {cell for place, cell in below if place in numeric}
    if among_numbers.issuperset(words):
        return True

    shapes_below = {(place, shape_of(cell)) for place, cell in below if place not in numeric}
    text = {
        place: cell for place, cell in enumerate(cells) if place not in numeric and is_word(cell)
    }
    fits = [(place, shape_of(cell)) in shapes_below for place, cell in text.items()]
    has_number = any(map(is_number, above_numbers))
    is_one_word = len(set(words)) == 1
    if is_one_word and len(words) > 1:  # names are seldom repeated, so any other sign is enough
        return has_number or any(fits)
    if not all(fits):
        return False
    # A column of classes may be named after one of them, so that alone is no sign of a case.
    is_numbered = any(map(has_digit, text.values()))
    return has_number or is_numbered or (is_one_word and any(fits))


def _counts_up(cells: list[str]) -> bool:
    """Say whether cells are two or more years in a row, or count at least three from 0 or 1.

    >>> _counts_up(["2019", "2020"]), _counts_up(["0", "1", "2"]), _counts_up(["0", "1"])
    (True, True, False)
    """
    if len(cells) < 2:
        return False
    starts = [*_YEARS, 0, 1] if len(cells) > 2 else _YEARS
    return any(
        all(cell == str(count) for count, cell in enumerate(cells, start)) for start in starts
    )


def _rank(
    row: Row, numeric: dict[int, bool], width: int, by_line: dict[int, list[str]]
) -> tuple[int, ...]:
    """Return a key that is greater for names than for a title, names of groups, or units."""
    line, cells = row
    if width == 1:
        return not has_digit(cells[0]), line
    # A group's name, like a unit, is repeated in neighbouring columns, or leaves them empty.
    names = [cells[place] for place in numeric if place < len(cells)]
    n_distinct = sum(1 for name, _ in groupby(names) if name)
    spans_table = used_width(cells) >= width
    touches_next_row = line + 1 in by_line
    ends_with_table = used_width(cells) == width
    return n_distinct, spans_table, touches_next_row, ends_with_table, -line


def _recurs_below(row: Row, rows: list[Row]) -> bool:
    """Say whether at least half of a row's cells occur again, lower in their own columns."""
    line, cells = row
    below = {
        (place, cell)
        for other_line, other_cells in rows
        if other_line > line
        for place, cell in enumerate(other_cells)
    }
    n_recurring = sum((place, cell) in below for place, cell in enumerate(cells) if cell)
    return 2 * n_recurring >= count_filled(cells)


def _names_in_comment(cells: list[str], first_row: list[str], width: int) -> list[str]:
    """Return the names in a comment such as `numpy.savetxt` writes, if `cells` are one.

    >>> _names_in_comment(["# x", "y"], ["1", "2"], width=2)
    ['x', 'y']
    """
    if not is_comment(cells):
        return []
    if cells[0] == "#" and len(cells) > len(first_row):  # spaces have made the # a cell of its own
        cells = cells[1:]
    if count_filled(cells) != width or any(map(is_number, cells)):
        return []
    first_name = cells[0].lstrip("# ") or "#"
    return [first_name, *cells[1:]]
