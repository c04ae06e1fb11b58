"""From rows to named columns: find the header, and gather the rows of data beneath it."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, zip_longest
from statistics import median_high

from triptych import InputError
from triptych.tables import notes
from triptych.tables.cells import (
    HEAD,
    MAX_COLUMNS,
    TRANSPOSE,
    Form,
    Question,
    Row,
    Source,
    check_limit,
    filled,
    is_number,
    is_word,
    reach,
    tidy,
)
from triptych.tables.raw import RawTable


def arrange(source: Source, form: Form, max_rows: int) -> RawTable:
    """Return the table in a file's rows."""
    rows = source.rows
    if form.transpose and not source.names:
        turned = zip_longest(*(cells for _, cells in islice(rows, MAX_COLUMNS + 1)), fillvalue="")
        rows = ((place, list(cells)) for place, cells in enumerate(turned, 1) if any(cells))
    head = []
    for row in islice(rows, HEAD):
        check_limit(reach(row[1]), MAX_COLUMNS, "columns", f"Use a part of it. {TRANSPOSE}")
        head.append(row)
    if not head:
        raise InputError("the file holds no table.")
    names, start, numeric = ([*source.names], 0, []) if source.names else _header(head, form.header)
    left_out = [(line, "is above the header") for line, _ in head if line < start]
    data = [row for row in head if row[0] > start]
    check_limit(source.least_rows - (len(head) - len(data)), max_rows, "rows")

    sample = [cells for _, cells in data if not notes.is_comment(cells)]
    width, rows = len(names) or median_high([*map(len, sample)] or [1]), chain(data, rows)
    if not source.names:
        rows = notes.data_rows(rows, data, names, width, numeric, form, left_out)
    columns, lines = _gather(rows, names, width, source.separator, max_rows)
    if form.header is None and not names:
        _check_first_row(columns, lines[0])
    names += [""] * (width - len(names))
    empty = [i for i in range(width) if not names[i] and not columns[i].strip("\0")]
    legend = notes.legend(columns, empty, len(lines))
    kept = sorted(set(range(width)) - {*empty, *legend})
    attrs = {"encoding": source.encoding, "empty": empty, "legend": legend, "left_out": left_out}
    named = _name([columns[i] for i in kept], [names[i] for i in kept])
    table = RawTable(named, lines, attrs, form, source)
    if not source.names:
        notes.leave_out_summaries(table)
    left_out.sort()
    return table


def _mostly_numbers(cells: Sequence[str]) -> bool:
    return sum(map(is_number, cells)) >= max(1, sum(map(is_word, cells)))


def _header(head: list[Row], header: bool | None) -> tuple[list[str], int, list[int]]:
    """Return the names and their line (0 if there are none), and the columns of numbers."""
    rows = [row for row in head if not notes.is_comment(row[1])] or head
    usual = median_high(filled(cells) for _, cells in rows)
    full = [row for row in rows if 2 * filled(row[1]) > usual]  # titles and notes are sparse
    width = median_high(reach(cells) for _, cells in full)
    lower = list(zip_longest(*(cells for _, cells in full[len(full) // 2 :]), fillvalue=""))
    numeric = {i: "".join(column) for i, column in enumerate(lower) if _mostly_numbers(column)}
    if header is False:
        return [], 0, list(numeric)

    by_line, (line, first), candidates = dict(head), full[0], []
    for number, cells in full[:20]:
        if _names_numbers(cells, numeric):
            candidates.append((number, cells))
        elif reach(cells) >= width:
            break

    def merit(row: Row) -> tuple[int, ...]:
        """Rank a row of names above titles, the names of groups of columns, and units."""
        number, cells = row
        if width == 1:
            return not re.search(r"\d", cells[0]), number
        distinct = sum(
            1 for name, _ in groupby(cells[i] for i in numeric if i < len(cells)) if name
        )
        return (
            distinct,
            reach(cells) >= width,
            number + 1 in by_line,
            reach(cells) == width,
            -number,
        )

    if candidates:
        line, first = max(candidates, key=merit)
    above = by_line.get(line - 1, [""])
    below = {pair for number, cells in rows if number > line for pair in enumerate(cells)}
    # In a table of text alone, the first row is the header unless half its cells recur below.
    recurs = 2 * sum(pair in below for pair in enumerate(first) if pair[1]) >= filled(first)
    if not candidates and (numeric or recurs):
        bare = above[1:] if above[0] == "#" and len(above) > len(first) else above
        if notes.is_comment(above) and filled(bare) == width and not any(map(is_number, bare)):
            return [bare[0].lstrip("# ") or "#", *bare[1:]], line - 1, list(numeric)  # savetxt
        if width == 2 and len(above) == 1 and is_word(above[0]) and not notes.is_comment(above):
            return above, line - 1, [0]  # perhaps one column, with decimal commas
        if not header:
            return [], 0, list(numeric)
    return list(first), line, list(numeric)


def _names_numbers(cells: list[str], numeric: dict[int, str]) -> bool:
    """Say whether a row has words above the columns of numbers, or counts above decimals."""
    places = [i for i, cell in enumerate(cells) if cell and i in numeric]
    above = [cells[i] for i in places]
    starts = [*range(1900, 2100), *([0, 1] if len(above) > 2 else [])]  # years, or 0, 1, 2…
    if len(above) > 1 and any(all(c == str(i) for i, c in enumerate(above, n)) for n in starts):
        return any(re.search("[.,]", numeric[i]) for i in places)
    return sum(map(is_word, above)) >= max(1, sum(map(is_number, above)))


def _gather(
    rows: Iterator[Row], names: list[str], width: int, separator: str | None, max_rows: int
) -> tuple[list[str], Sequence[int]]:
    lines, pieces = array("q"), [[""] for _ in range(width)]
    named = reach(names) or width
    while block := list(islice(rows, 100)):
        for line, cells in block:
            shifted = len(cells) > width and any(cells[named:])
            if shifted or (separator == " " and len(cells) < width):
                raise InputError(
                    f"line {line} has {reach(cells)} cells where the table has {named} columns "
                    f"(it ends with {cells[reach(cells) - 1][:40]!r}). Give each column one name "
                    "and each row one cell for it, and quote cells that contain the separator."
                )
            lines.append(line)
        check_limit(len(lines), max_rows, "rows")
        columns = zip_longest([""] * width, *(cells[:width] for _, cells in block), fillvalue="")
        for piece, column in zip(pieces, columns, strict=True):
            piece.append("\0".join(column[1:]))
    if not lines:
        raise Question("header", "the table has no rows of data.")
    return ["\0".join([*pieces.pop(0), ""]) for _ in range(width)], lines


def _check_first_row(columns: list[str], line: int) -> None:
    """Refuse a first row with a word that occurs once, above values that are all common."""
    for column in columns:
        first = column[1 : column.index("\0", 1)]
        if is_word(first):
            sizes = Counter(filter(is_word, column.split("\0")))
            if sizes.pop(first) == 1 and min(sizes.values(), default=0) >= 5:
                raise Question(
                    "header",
                    f"line {line} could be names or data: it has numbers, but no other row has "
                    f"{first!r}. Set `header`, or give the columns names that start with a letter.",
                )


def _name(columns: list[str], names: list[str]) -> dict[str, str]:
    """Give each column a name of its own."""
    named: dict[str, str] = {}
    for given, column in zip(names, columns, strict=True):
        name = stem = tidy(given) or f"column {len(named) + 1}"
        copies = 1
        while name in named or (copies > 1 and name in names):
            copies += 1
            name = f"{stem} ({copies})"
        named[name] = column
    return named
