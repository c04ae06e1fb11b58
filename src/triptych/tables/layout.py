"""From a file's rows to named columns."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from statistics import median_high

from triptych import InputError
from triptych.tables.cells import (
    HEAD,
    MAX_COLUMNS,
    TRANSPOSE,
    Form,
    Question,
    Row,
    Source,
    check_limit,
    is_word,
    tidy,
    used_width,
)
from triptych.tables.header import Header, find_header
from triptych.tables.notes import RowSorter, is_comment
from triptych.tables.packed import NUL, pack
from triptych.tables.raw import RawTable
from triptych.tables.summaries import leave_out_summaries

_BLOCK = 100  # rows that are held as separate cells at one time
_COMMON_WORD = 5  # the least number of times that a common word occurs in its column
_ROWS_WITHOUT_LEGEND = 5  # a table this short is too short for any block beside it to be shorter


def arrange(source: Source, form: Form, max_rows: int) -> RawTable:
    """Return the table in a file's rows."""
    is_only_data = bool(source.names)  # such a format has no room for a header row or notes
    rows = source.rows
    if form.transpose and not is_only_data:
        rows = _transposed(rows)
    head = _take_head(rows)

    if is_only_data:
        header = Header(names=list(source.names), line=0, numeric=[])
    else:
        header = find_header(head, form)
    left_out = [(line, "is above the header") for line, _ in head if line < header.line]
    first_rows = [(line, cells) for line, cells in head if line > header.line]
    n_before_data = len(head) - len(first_rows)
    check_limit(source.least_rows - n_before_data, max_rows, "rows")

    width = len(header.names) or _usual_length(first_rows)
    rows = chain(first_rows, rows)
    if not is_only_data:
        sorter = RowSorter(
            first_rows, names=header.names, numeric=header.numeric, width=width, form=form
        )
        rows = sorter.data_rows(rows, left_out)
    columns, lines = _gather(rows, header.names, width, source.separator, max_rows)
    if form.header is None and not header.names:
        _check_first_row(columns, lines[0])

    names = header.names or [""] * width
    empty = [place for place in range(width) if not names[place] and not columns[place].strip(NUL)]
    legend = _legend_columns(columns, names, empty, len(lines))
    kept = sorted(set(range(width)) - {*empty, *legend})
    kept_names = _unique_names([names[place] for place in kept])
    table = RawTable(
        columns={name: columns[place] for name, place in zip(kept_names, kept, strict=True)},
        lines=lines,
        attrs={"encoding": source.encoding, "empty": empty, "legend": legend, "left_out": left_out},
        form=form,
        source=source,
    )
    if not is_only_data:
        if legend:
            table.leave_out(_empty_rows(table), "is part of a legend")
        leave_out_summaries(table)
    table.attrs["left_out"].sort()
    return table


def _transposed(rows: Iterator[Row]) -> Iterator[Row]:
    """Yield a file's columns as rows. One row past the limit is enough to have it refused."""
    allowed = [cells for _, cells in islice(rows, MAX_COLUMNS + 1)]
    for place, column in enumerate(zip_longest(*allowed, fillvalue=""), start=1):
        if any(column):
            yield place, list(column)


def _take_head(rows: Iterator[Row]) -> list[Row]:
    """Take the first rows, and refuse a table that is too wide or has none."""
    head = []
    for line, cells in islice(rows, HEAD):
        check_limit(used_width(cells), MAX_COLUMNS, "columns", f"Use a part of it. {TRANSPOSE}")
        head.append((line, cells))
    if not head:
        raise InputError("the file holds no table.")
    return head


def _usual_length(rows: list[Row]) -> int:
    lengths = [len(cells) for _, cells in rows if not is_comment(cells)]
    return median_high(lengths) if lengths else 1


def _gather(
    rows: Iterator[Row], names: list[str], width: int, separator: str | None, max_rows: int
) -> tuple[list[str], Sequence[int]]:
    """Return `width` packed columns, and the line of each row. A short row ends in empty cells."""
    lines = array("q")
    pieces: list[list[str]] = [[] for _ in range(width)]  # of each column, one for each block
    n_named = used_width(names) or width
    while block := list(islice(rows, _BLOCK)):
        for line, cells in block:
            is_too_long = len(cells) > width and any(cells[n_named:])
            # Between spaces, nothing shows which of a short row's cells is the missing one.
            is_too_short = separator == " " and len(cells) < width
            if is_too_long or is_too_short:
                raise _uneven_row(line, cells, n_named)
            lines.append(line)
        check_limit(len(lines), max_rows, "rows")

        padded = [cells + [""] * (width - len(cells)) for _, cells in block]
        columns = zip(*padded, strict=False)  # any cells past the width are empty
        for column_pieces, column in zip(pieces, columns, strict=False):
            column_pieces.append(NUL.join(column))
    if not lines:
        raise Question("header", "the table has no rows of data.")
    # Each column's pieces are let go as it is packed, so that the table is never held twice.
    return [pack(pieces.pop(0)) for _ in range(width)], lines


def _uneven_row(line: int, cells: list[str], n_columns: int) -> InputError:
    n_cells = used_width(cells)
    return InputError(
        f"line {line} has {n_cells} cells where the table has {n_columns} columns "
        f"(it ends with {cells[n_cells - 1][:40]!r}). Give each column one name "
        "and each row one cell for it, and quote cells that contain the separator."
    )


def _check_first_row(columns: list[str], line: int) -> None:
    """Ask about a first row with a word that occurs once, above words that are all common."""
    for column in columns:
        first = column[1 : column.index(NUL, 1)]
        if not is_word(first):
            continue
        counts = Counter(filter(is_word, column.split(NUL)))
        is_unique = counts.pop(first) == 1
        if is_unique and min(counts.values(), default=0) >= _COMMON_WORD:
            raise Question(
                "header",
                f"line {line} could be names or data: it has numbers, but no other row has "
                f"{first!r}. Set `header`, or give the columns names that start with a letter.",
            )


def _legend_columns(
    columns: list[str], names: list[str], empty: list[int], n_rows: int
) -> list[int]:
    """Return the places of the columns that form a legend.

    Empty columns divide a table into blocks. A legend is a block that holds words, has no name
    in the header, and is less than half as tall as the tallest.
    """
    if n_rows <= _ROWS_WITHOUT_LEGEND:
        return []
    edges = [-1, *empty, len(columns)]
    blocks = [range(left + 1, right) for left, right in pairwise(edges) if right > left + 1]
    heights = [max(_height(columns[place]) for place in block) for block in blocks]
    legend: list[int] = []
    for block, height in zip(blocks, heights, strict=True):
        if any(names[place] for place in block):
            continue
        cells = (cell.strip() for place in block for cell in columns[place].split(NUL))
        if 2 * height < max(heights) and any(map(is_word, cells)):
            legend.extend(block)
    return legend


def _height(column: str) -> int:
    """Return the number of rows from a packed column's first filled cell to its last."""
    return column.strip(NUL).count(NUL) + 1


def _empty_rows(table: RawTable) -> list[int]:
    rows = zip(*map(table.cells, table), strict=True)
    return [row for row, cells in enumerate(rows) if not any(cells)]


def _unique_names(given: list[str]) -> list[str]:
    """Return a name of its own for each column, never taking one that the file gives another.

    >>> _unique_names(["x", "", "x", "x (2)"])
    ['x', 'column 2', 'x (3)', 'x (2)']
    """
    names = []
    taken = set()
    for number, typed in enumerate(given, start=1):
        stem = tidy(typed) or f"column {number}"
        name = stem
        copies = 1
        while name in taken or (copies > 1 and name in given):
            copies += 1
            name = f"{stem} ({copies})"
        names.append(name)
        taken.add(name)
    return names
