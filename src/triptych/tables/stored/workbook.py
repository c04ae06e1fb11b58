"""From a workbook (.xlsx, .xls or .ods) to the rows of one sheet."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from triptych import InputError
from triptych.tables.cells import (
    HEAD,
    MAX_BYTES,
    Row,
    Source,
    as_cell,
    check_limit,
    count_filled,
    find_name,
    is_number,
)
from triptych.tables.stored import refusing_damage, which_sheet

_XML_BLOCK = 2**20  # bytes that are searched at one time
_FORMULA_WITHOUT_RESULT = re.compile(
    rb"""
    <c[ ]r="(?P<cell>\w+)"
    (?![^>]*t="str")            # a result that is text may rightly be empty
    [^>]*>
    <f[^<]*(</f>)?              # the formula
    (<v[ ]?/> | <v></v>)?       # an empty value, or none
    </c>
    """,
    re.VERBOSE,
)
_MERGED_ROWS_IN_ODS = re.compile(rb'number-rows-spanned="(?!1")')
_LONGEST_NOTES = 10  # rows; a sheet with more is a table, though it has no numbers

#: The row and column of a range's top left cell, and of its bottom right, counted from 0.
_Range = tuple[tuple[int, int], tuple[int, int]]


class _Content(IntEnum):
    """What a sheet holds, from the least like a table to the most."""

    NOTHING = 0
    ONE_COLUMN = 1
    FEW_WORDS = 2
    TABLE = 3


class _MergedCell(NamedTuple):
    last_row: int
    places: range  # of the cells that it covers in a row
    value: str


def open_workbook(path: Path, sheet: str | None, max_rows: int) -> Source:
    """Return the rows of the named sheet, or of the only one that holds a table."""
    knows_merged_cells = path.suffix.lower() != ".ods"
    with refusing_damage("a workbook"), path.open("rb") as file:
        is_zipped = is_zipfile(path)
        if is_zipped:
            _check_unpacked_size(path)
        book = CalamineWorkbook.from_filelike(file)

        @cache
        def load(name: str) -> CalamineSheet:
            if is_zipped:
                _check_xml(path, name, max_rows)
            return book.get_sheet_by_name(name, load_merged_cells=knows_merged_cells)

        name, other_sheets = _choose_sheet(book, load, sheet)
        merged = load(name).merged_cell_ranges if knows_merged_cells else []
        return Source(rows=_rows(load(name), merged or []), other_sheets=other_sheets)


def _choose_sheet(
    book: CalamineWorkbook, load: Callable[[str], CalamineSheet], wanted: str | None
) -> tuple[str, list[str]]:
    """Return the name of the sheet to read, and those of the others that hold a table."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    contents = {name: _content(load, name) for name in visible}
    best = max(contents.values())
    tables = [name for name in visible if contents[name] == best != _Content.NOTHING]

    if wanted is not None:
        chosen = find_name(str(wanted), [sheet.name for sheet in sheets], "sheet")
    elif len(tables) > 1:
        raise which_sheet(tables)
    else:
        chosen = tables[0] if tables else visible[0]
    return chosen, [name for name in tables if name != chosen]


def _content(load: Callable[[str], CalamineSheet], name: str) -> _Content:
    """Judge a sheet by its first rows."""
    try:
        rows = [cells for _, cells in islice(_rows(load(name), []), HEAD)]
    except InputError:  # the reader hears why if this is the sheet that they want
        return _Content.TABLE
    wide_rows = [cells for cells in rows if count_filled(cells) > 1]
    n_with_numbers = sum(any(map(is_number, cells)) for cells in wide_rows)
    if n_with_numbers > 1 or len(wide_rows) > _LONGEST_NOTES:
        return _Content.TABLE
    if len(wide_rows) > 1:
        return _Content.FEW_WORDS
    return _Content.ONE_COLUMN if rows else _Content.NOTHING


def _check_unpacked_size(path: Path) -> None:
    with ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_limit(size, MAX_BYTES, "bytes unpacked")


def _check_xml(path: Path, sheet: str, max_rows: int) -> None:
    """Refuse a sheet too long to load, or with cells that calamine would take for empty ones."""
    n_rows = 0
    unfinished_row = b""
    with ZipFile(path) as archive, archive.open(_member_name(archive, sheet)) as xml:
        while block := xml.read(_XML_BLOCK):
            text = unfinished_row[-_XML_BLOCK:] + block
            *rows, unfinished_row = text.split(b"</row>")
            # Neither the head nor a row of a cell or two need be data.
            n_rows += sum(row.count(b"</c>") > 2 for row in rows)
            check_limit(n_rows - HEAD, max_rows, "rows")
            # The first test is much the quicker, and most sheets have no formula.
            if b"<f" in text and (formula := _FORMULA_WITHOUT_RESULT.search(text)):
                raise InputError(
                    f"the formula in cell {formula['cell'].decode()} has no stored result. "
                    "Open the workbook in a spreadsheet program and save it."
                )
            if _MERGED_ROWS_IN_ODS.search(text):
                raise InputError("merged rows cannot be read from .ods. Save the table as .xlsx.")


def _member_name(archive: ZipFile, sheet: str) -> str:
    """Return the name of the XML file in which a zipped workbook keeps a sheet."""
    if "xl/workbook.xml" not in archive.namelist():
        return "content.xml"  # which holds all the sheets of an .ods file
    entries = fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    entry = next(entry for entry in entries if entry.get("name") == sheet)
    # One of the entry's attributes is the id of a link. Its name depends on the XML namespace.
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    link = next(link for link in links if link.get("Id") in entry.attrib.values())
    return "xl/" + link.attrib["Target"].removeprefix("/xl/")


def _rows(sheet: CalamineSheet, merged_ranges: Sequence[_Range]) -> Iterator[Row]:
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
