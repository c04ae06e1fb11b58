"""From a workbook (.xlsx, .xls or .ods) to the rows of one sheet."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from functools import cache
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple
from zipfile import ZipFile, is_zipfile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from triptych import InputError
from triptych.tables.cells import (
    HEAD,
    MAX_BYTES,
    SAVE_AS,
    Row,
    Source,
    as_cell,
    check_limit,
    count_filled,
    find_name,
    is_number,
)
from triptych.tables.stored import ods, refusing_damage, which_sheet, xls, xlsx
from triptych.tables.stored.ods import Range

_LONGEST_NOTES = 10  # rows; a sheet with more is a table, though it has no numbers


class _Content(IntEnum):
    """What a sheet holds, from the least like a table to the most."""

    NOTHING = 0
    ONE_COLUMN = 1
    FEW_WORDS = 2
    TABLE = 3


class _Sheet(NamedTuple):
    cells: CalamineSheet
    merged: Sequence[Range]


class _MergedCell(NamedTuple):
    last_row: int
    places: range  # of the cells that it covers in a row
    value: str


def open_workbook(path: Path, sheet: str | None, max_rows: int) -> Source:
    """Return the rows of the named sheet, or of the only one that holds a table."""
    with refusing_damage("a workbook"), _refusing_stray_cells(), path.open("rb") as file:
        members = _checked_members(path)
        is_ods = ods.CONTENT in members
        book = _open_book(file, is_ods)

        @cache
        def load(name: str) -> _Sheet:
            if is_ods:
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                return _Sheet(cells=cells, merged=ods.checked_merges(path, name))
            if members:
                xlsx.check_sheet(path, name, max_rows)
            cells = book.get_sheet_by_name(name, load_merged_cells=True)
            if not members:
                xls.check_formulas(path, book, cells)
            return _Sheet(cells=cells, merged=cells.merged_cell_ranges)

        name, other_sheets = _choose_sheet(book, load, sheet)
        chosen = load(name)
        return Source(rows=_rows(chosen.cells, chosen.merged), other_sheets=other_sheets)


def _open_book(file: BinaryIO, is_ods: bool) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        if not is_ods:
            raise
        # calamine loads every sheet of an .ods file at once, and does not say why it failed.
        raise InputError(
            "this .ods file has a stray cell far out on one of its sheets, or it is damaged or "
            f"has a password. {SAVE_AS}"
        ) from None


@contextmanager
def _refusing_stray_cells() -> Iterator[None]:
    """Name the usual cause when calamine finds a sheet's rectangle too large to hold."""
    try:
        yield
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise InputError(
            "a sheet has a stray cell far below or beside its table. Delete that cell (Ctrl+End "
            "leads to its row and column), or copy the table to a new workbook."
        ) from None


def _choose_sheet(
    book: CalamineWorkbook, load: Callable[[str], _Sheet], wanted: str | None
) -> tuple[str, list[str]]:
    """Return the name of the sheet to read, and those of the others that may hold a table."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if wanted is not None:  # the other sheets are never loaded, so nothing on them matters
        chosen = find_name(str(wanted), names, "sheet")
        return chosen, [name for name in visible if name != chosen]

    contents = {name: _content(load, name) for name in names}
    # A hidden sheet may be the data or a lookup table, so it rivals the visible ones and no more.
    best_visible = max((contents[name] for name in visible), default=_Content.NOTHING)
    least = max(best_visible, _Content.ONE_COLUMN)
    tables = [name for name in names if contents[name] >= least]
    if len(tables) > 1:
        raise which_sheet(tables, hidden=set(tables) - set(visible))
    return (tables or names)[0], []


def _content(load: Callable[[str], _Sheet], name: str) -> _Content:
    """Judge a sheet by its first rows."""
    try:
        rows = [cells for _, cells in islice(_rows(load(name).cells, []), HEAD)]
    except (InputError, CalamineError):  # the reader hears why if this is the sheet that they want
        return _Content.TABLE
    wide_rows = [cells for cells in rows if count_filled(cells) > 1]
    n_with_numbers = sum(any(map(is_number, cells)) for cells in wide_rows)
    if n_with_numbers > 1 or len(wide_rows) > _LONGEST_NOTES:
        return _Content.TABLE
    if len(wide_rows) > 1:
        return _Content.FEW_WORDS
    return _Content.ONE_COLUMN if rows else _Content.NOTHING


def _checked_members(path: Path) -> list[str]:
    """Return the files in a zipped workbook, if they are within the limit. An .xls has none."""
    if not is_zipfile(path):
        return []
    with ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_limit(size, MAX_BYTES, "bytes unpacked")
        return archive.namelist()


def _rows(sheet: CalamineSheet, merged_ranges: Sequence[Range]) -> Iterator[Row]:
    """Yield a sheet's rows that are not empty, in which a merged cell fills its range."""
    if sheet.start is None:
        return
    n_skipped = sheet.start[1]  # calamine leaves out the empty columns on the left
    starting_in_row = defaultdict(list)
    for (top, left), (bottom, right) in merged_ranges:
        places = range(max(left - n_skipped, 0), min(right + 1 - n_skipped, sheet.width))
        starting_in_row[top].append((bottom, places))

    merged: list[_MergedCell] = []  # those that reach the present row
    for row, values in enumerate(sheet.iter_rows()):
        is_empty = values.count("") == len(values)  # much quicker than converting each cell
        cells = [""] * len(values) if is_empty else list(map(as_cell, values))

        merged = [cell for cell in merged if cell.last_row >= row]
        for bottom, places in starting_in_row.get(row, ()):
            value = cells[places[0]] if places else ""
            merged.append(_MergedCell(last_row=bottom, places=places, value=value))
        if merged:
            _fill_merged(cells, merged)
        if any(cells):
            yield row + 1, [""] * n_skipped + cells


def _fill_merged(cells: list[str], merged: list[_MergedCell]) -> None:
    """Copy each merged cell's value over its range, unless the row is empty or a title."""
    n_filled = count_filled(cells)
    is_title = n_filled == 1 and len(merged) == 1
    if n_filled == 0 or is_title:
        return
    for cell in merged:
        for place in cell.places:
            cells[place] = cell.value
