"""Find the rows that fit the table's columns, but may be totals or means."""

import re
from collections import Counter

from triptych.tables.cells import has_digit, is_word
from triptych.tables.notes import Kind, keeps_doubtful_row, shape_of
from triptych.tables.packed import NUL, pack
from triptych.tables.raw import RawTable

_SUMMARY_WORD = re.compile(
    r"""
    (
        (grand[ ] | sub)? totals? | sum | [合总小]计
      | mean | average | avg | 平?均值
      | s\.?t?d\.? | 标准差       # sd, s.d. or std
    )
    :?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TAIL = 10  # the last rows, where summaries stand
_COMMON_SHAPE = 5  # the least number of rows that begin with a common shape of word
# Cases are numbered if this share of the rows, and more than this many, have numbers of their own.
_NUMBERED_SHARE = 0.7
_FEW_NUMBERS = 4


def leave_out_summaries(table: RawTable) -> None:
    """Skip or keep the rows that may be summaries, as the reader says, or ask about the first."""
    if len(table.columns) < 2:
        return
    rows = sorted({*_rows_with_odd_lead(table), *_rows_with_summary_word(table)})
    if not rows:
        return
    cells = [table.cells(name)[rows[0]] for name in table]
    if not keeps_doubtful_row(table.form, table.lines[rows[0]], cells):
        table.leave_out(rows, Kind.DOUBTFUL.value)


def _rows_with_summary_word(table: RawTable) -> list[int]:
    """Return those of the last rows that have a word such as "Mean", which no other row has."""
    rows = []
    for column in table.columns.values():
        tail = column.rsplit(NUL, _TAIL + 1)[1:-1]
        for row, cell in enumerate(tail, start=len(table.lines) - len(tail)):
            if row > 0 and _SUMMARY_WORD.fullmatch(cell) and column.count(pack([cell])) == 1:
                rows.append(row)
    return rows


def _rows_with_odd_lead(table: RawTable) -> list[int]:
    """Return the rows that begin with a word unlike any other row's, in whatever language.

    A row's lead is its first cell, or its second if the first is empty.
    """
    names = list(table)
    first = table.cells(names[0])
    second = table.cells(names[1])
    leads = [one or other for one, other in zip(first, second, strict=True)]
    words = {lead for lead in set(leads) if is_word(lead) and lead not in table.form.missing}
    if not words:
        return []
    last = table.cells(names[-1])
    return [
        *_unnumbered_rows(first, leads, words),
        *_odd_last_rows(leads, words, second=second, last=last),
    ]


def _unnumbered_rows(first: list[str], leads: list[str], words: set[str]) -> list[int]:
    """Among numbered cases, a first cell with no number stands out wherever it is."""
    unnumbered = {word for word in words if not has_digit(word)}
    n_numbers = len(set(leads) - unnumbered)
    if n_numbers <= max(_FEW_NUMBERS, _NUMBERED_SHARE * len(leads)):
        return []
    return [row for row, cell in enumerate(first) if cell in unnumbered]


def _odd_last_rows(
    leads: list[str], words: set[str], *, second: list[str], last: list[str]
) -> list[int]:
    """At the end, a unique word stands out if no other is rare, or if its row stops short."""
    n_rows = len(leads)
    shape_counts = Counter(map(shape_of, leads))
    start = n_rows  # of the run of unique words with which the table ends
    while start and leads[start - 1] in words and shape_counts[shape_of(leads[start - 1])] == 1:
        start -= 1
    suspects = range(max(start, n_rows - _TAIL, 1), n_rows)

    n_rare_shapes = sum(count < _COMMON_SHAPE for count in shape_counts.values())
    if start > 0 and n_rare_shapes == n_rows - start:
        return list(suspects)
    # A mean has values, but no class in the last column.
    is_last_always_filled = n_rows > _TAIL and all(last[:-_TAIL])
    if is_last_always_filled:
        return [row for row in suspects if second[row] and not last[row]]
    return []
