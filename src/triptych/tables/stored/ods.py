"""What calamine does not tell of an .ods sheet: its merged cells, and its uncomputed formulas."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, XMLPullParser
from zipfile import ZipFile

from triptych.tables.stored import cell_name, uncomputed_formula

#: The file in the archive that holds all the sheets.
CONTENT = "content.xml"
#: The row and column of a range's top left cell, and of its bottom right, counted from 0.
Range = tuple[tuple[int, int], tuple[int, int]]

_BLOCK = 2**20  # bytes that are parsed at one time
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_FORMULA_WITHOUT_TEXT = re.compile(rb':formula=(?:"[^"]*+"|\'[^\']*+\')[^<]*+(?:(?<=/>)|</)')


def checked_merges(path: Path, sheet: str) -> list[Range]:
    """Return a sheet's merged ranges, or refuse it for a formula with no result."""
    with ZipFile(path) as archive:
        xml = archive.read(CONTENT)
    merged = []
    for row, column, cell in _cells(xml, _end_of_interest(xml), sheet):
        if _is_uncomputed(cell):
            raise uncomputed_formula(cell_name(row, column))
        height = _count(cell, "rows-spanned")
        width = _count(cell, "columns-spanned")
        if height * width > 1:
            merged.append(((row, column), (row + height - 1, column + width - 1)))
    return merged


def _end_of_interest(xml: bytes) -> int:
    """Return a place past the last row that may matter, since parsing is slower than searching."""
    formulas = [formula.start() for formula in _FORMULA_WITHOUT_TEXT.finditer(xml)]
    last = max([xml.rfind(b"-spanned="), *formulas])
    return xml.find(b":table-row>", last) + len(b":table-row>") if last >= 0 else 0


def _cells(xml: bytes, end: int, sheet: str) -> Iterator[tuple[int, int, Element]]:
    """Yield a sheet's cells, each with its row and column. A repeated cell comes once."""
    row = 0
    for element in _rows(xml, end, sheet):
        column = 0
        for cell in element:
            yield row, column, cell
            column += _count(cell, "columns-repeated")
        row += _count(element, "rows-repeated")


def _rows(xml: bytes, end: int, sheet: str) -> Iterator[Element]:
    """Yield those of a sheet's rows that are complete before the byte `end`."""
    parser: XMLPullParser[Element] = XMLPullParser(events=("start", "end"))
    is_in_sheet = False
    for start in range(0, end, _BLOCK):
        parser.feed(xml[start : min(start + _BLOCK, end)])
        events = cast(Iterator[tuple[str, Element]], parser.read_events())
        for event, element in events:
            if event == "start" and element.tag == f"{_TABLE}table":
                is_in_sheet = element.get(f"{_TABLE}name") == sheet
            elif event == "end" and element.tag == f"{_TABLE}table-row":
                if is_in_sheet:
                    yield element
                element.clear()


def _is_uncomputed(cell: Element) -> bool:
    if f"{_TABLE}formula" not in cell.attrib:
        return False
    has_value = any(name.endswith("value") for name in cell.attrib)  # or date-value, and so on
    has_text = len(cell) > 0
    return not has_value and not has_text


def _count(element: Element, what: str) -> int:
    stated = int(element.get(f"{_TABLE}number-{what}", 1))
    return max(stated, 1)  # pandas writes that a merged cell spans 0 columns
