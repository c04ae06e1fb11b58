"""What a file holds beside its data. It is left out if the file leaves no doubt, or on request."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from triptych.tables.cells import (
    HEAD,
    TRANSPOSE,
    Form,
    Question,
    Row,
    filled,
    is_number,
    is_word,
    reach,
)
from triptych.tables.raw import RawTable

_PROSE = re.compile(r"\S+ \S+ \S|[:：](?!\d)|[，。]|[\u4e00-\u9fff]{8}")
_SENTENCE = re.compile(r"(\S+ ){5}|: |[：，。]")  # which no name or identifier is
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|s\.?t?d\.?|[合总小]计|平?均值|标准差):?", re.I
)
_TAIL = 10  # the last rows, where summaries stand
_SKIPPED = "may be a note or a summary"


def is_comment(cells: list[str]) -> bool:
    return cells[0][:1] == "#" and (cells[0][1:2] in "# " or filled(cells) == 1)


def _shape(cell: str) -> str:
    """Return what the cells of a series share: S1 and S22 have one shape, and Mean another."""
    return re.sub(r"\d+", "0", cell) if is_word(cell) else ""


def _keeps(form: Form, line: int, cells: list[str]) -> bool:
    """Say whether the reader wants a line that could be data, or ask."""
    if form.doubtful_rows is None:
        raise Question(
            "doubtful_rows",
            f"line {line} ({', '.join(cells[: reach(cells)])[:80]!r}) could be data, or a note or "
            "a summary. Set `doubtful_rows` to skip or keep, or delete the line if it is not data."
            + f" {TRANSPOSE}"
            * (len(cells) > line + 10),
        )
    return form.doubtful_rows == "keep"


def data_rows(
    rows: Iterable[Row],
    sample: list[Row],
    names: list[str],
    width: int,
    numeric: list[int],
    form: Form,
    left_out: list[tuple[int, str]],
) -> Iterator[Row]:
    """Yield the rows of data, and add the others to `left_out`. The first rows are the `sample`."""

    def has_values(cells: list[str]) -> bool:
        if not numeric:
            return filled(cells) >= width
        return any(is_number(cells[i]) for i in numeric if i < len(cells))

    def fits(cells: list[str], first: int = 0) -> bool:
        """Say whether a row has room in the table, and no word where numbers go."""
        places = (i for i in numeric if first <= i < len(cells) and cells[i] not in form.missing)
        return reach(cells) <= width and not any(is_word(cells[i]) for i in places)

    def judge(cells: list[str]) -> str:
        """Return what a row is: data, in doubt, a note unless data follow, or why it is no data."""
        lead, full, lone = next(filter(None, cells)), has_values(cells), filled(cells) == 1
        if not started and all(re.fullmatch(r"([-=:+]{3,})?", cell) for cell in cells):
            return "is a ruled line"
        if not is_word(lead):
            return "data" if full or fits(cells) or not numeric else "doubt"
        usual = _shape(lead) in shapes
        if cells[0][:1] == "#" and not (fits(cells, 1) and (full or usual or not lone)):
            return "is a comment"
        if width == 1 or (fits(cells) and (full or usual)):
            return "data"
        prose = _PROSE.search(lead) and not wordy and filled(cells) != width
        if prose or (lone and not fits(cells) and not re.search(r"\d", lead)):
            return "note" if started or names else "is a title"
        unplaced = cells[0][:1] == "#" or (lone and not started and not names)
        return "doubt" if unplaced or not (full or fits(cells) or not numeric) else "data"

    leads = [cells[0] for _, cells in sample if has_values(cells) and fits(cells, 1)]
    shapes, wordy = set(map(_shape, leads)), sum(map(bool, map(_PROSE.search, leads))) > 2
    held: list[Row] = []
    started = 0  # the line of the last row of data
    for row in rows:
        cells = row[1]
        plain = cells[0][:1].isdigit() and is_number(cells[0])  # the commonest case, and quick
        kind = "repeats the header" if cells == names else "data" if plain else judge(cells)
        if kind == "note" and len(held) < HEAD:
            held.append(row)
        elif kind == "data" or (kind in ("note", "doubt") and _keeps(form, *row)):
            for note in held:
                if fits(note[1]) or _keeps(form, *note):
                    yield note
                else:
                    left_out.append((note[0], _SKIPPED))
            held, started = [], row[0]
            yield row
        else:
            left_out.append((row[0], _SKIPPED if kind in ("note", "doubt") else kind))
    for line, cells in held:  # right below the table, a few words may be a case's name
        maybe_a_name = line == started + 1 and fits(cells) and not _SENTENCE.search(cells[0])
        if maybe_a_name and _keeps(form, line, cells):
            started = line
            yield line, cells
        else:
            left_out.append((line, "is a note below the table"))


def legend(columns: list[str], empty: list[int], rows: int) -> list[int]:
    """Return the columns of any short block, with words, that lies beyond an empty column."""
    blocks = [range(a + 1, b) for a, b in pairwise([-1, *empty, len(columns)]) if b > a + 1]
    spans = [max(columns[i].strip("\0").count("\0") + 1 for i in block) for block in blocks]
    return [
        i
        for block, span in zip(blocks, spans, strict=True)
        if 2 * span < max(spans) and rows > 5
        if any(is_word(cell.strip()) for i in block for cell in columns[i].split("\0"))
        for i in block
    ]


def leave_out_summaries(table: RawTable) -> None:
    """Skip, keep or ask about the rows that look like data but may be summaries."""
    names = list(table)
    if table.attrs["legend"]:
        used = [any(row) for row in zip(*map(table.cells, names), strict=True)]
        table.leave_out([i for i, on in enumerate(used) if not on], "is part of a legend")
    odd = sorted({*_odd_beginnings(table), *_named_summaries(table)}) if len(names) > 1 else []
    if odd and not _keeps(table.form, table.lines[odd[0]], [table.cells(n)[odd[0]] for n in names]):
        table.leave_out(odd, _SKIPPED)


def _named_summaries(table: RawTable) -> Iterator[int]:
    """Yield those of the last rows that have a word such as "Mean" which no other row has."""
    for column in table.columns.values():
        last = column.rsplit("\0", _TAIL + 1)[1:-1]
        for row, cell in enumerate(last, len(table.lines) - len(last)):
            if row and _SUMMARY.fullmatch(cell) and column.count(f"\0{cell}\0") == 1:
                yield row


def _odd_beginnings(table: RawTable) -> Iterator[int]:
    """Yield the rows that begin with a word unlike any other row's, in whatever language."""
    names = list(table)
    first, second, last = (table.cells(names[i]) for i in (0, 1, -1))
    leads = [one or other for one, other in zip(first, second, strict=True)]
    words = {lead for lead in set(leads) if is_word(lead) and lead not in table.form.missing}
    if not words:
        return
    # Among numbered cases, a word with no number stands out wherever it is.
    plain = {word for word in words if not re.search(r"\d", word)}
    if len(set(leads) - plain) > max(4, 0.7 * len(leads)):
        yield from (row for row, lead in enumerate(first) if lead in plain)
    # Otherwise it must be at the end, and be the only rare word or lack the usual last cell.
    shapes, end = Counter(map(_shape, leads)), len(leads)
    while end and leads[end - 1] in words and shapes[_shape(leads[end - 1])] == 1:
        end -= 1
    alone = end > 0 and sum(n < 5 for n in shapes.values()) == len(leads) - end
    complete = len(leads) > _TAIL and all(last[:-_TAIL])
    for row in range(max(end, len(leads) - _TAIL, 1), len(leads)):
        if alone or (complete and second[row] and not last[row]):
            yield row
