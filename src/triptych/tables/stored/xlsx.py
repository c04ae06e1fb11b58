"""What calamine does not tell of an .xlsx sheet: its length, and its uncomputed formulas.

The XML is searched as bytes, since parsing it would take longer than reading the table.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from triptych.tables.cells import HEAD, check_limit
from triptych.tables.stored import uncomputed_formula

_BLOCK = 2**20  # bytes that are searched at one time
_OPENING = 1000  # bytes, within which the first tag begins
_PREFIX = re.compile(rb"<(\w+:)worksheet\b")  # some writers spell <c> as <x:c>
_FORMULA = rb"<f\b[^<]*+ (?:</f>\s*)?"
_WITHOUT_RESULT = re.compile(_FORMULA + rb"(?P<empty> <v\s*/> | <v></v> )? \s*</c>", re.VERBOSE)
_WITH_ZERO = re.compile(_FORMULA + rb"<v>0(?:\.0)?</v>", re.VERBOSE)
_CELL_NAME = re.compile(rb'\br="(\w+)"')


def check_sheet(path: Path, sheet: str, max_rows: int) -> None:
    """Refuse a sheet too long to load, or with formulas that calamine would read as 0 or gaps."""
    with ZipFile(path) as archive:
        book = fromstring(archive.read("xl/workbook.xml"))
        # A writer that cannot compute stores 0, and asks that formulas be computed on opening.
        is_stale = any(
            settings.get("fullCalcOnLoad") in ("1", "true")
            for settings in book.iterfind("{*}calcPr")
        )
        n_rows = 0
        for xml in _whole_rows(archive, _member_name(archive, book, sheet)):
            # Neither the head nor a row of a cell or two need be data.
            n_rows += sum(row.count(b"</c>") > 2 for row in xml.split(b"</row>"))
            check_limit(n_rows - HEAD, max_rows, "rows")
            _check_formulas(xml, is_stale)


def _member_name(archive: ZipFile, book: Element, sheet: str) -> str:
    """Return the name of the XML file in which the workbook keeps a sheet."""
    entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    # One of the entry's attributes is the id of a link. Its name depends on the XML namespace.
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    link = next(link for link in links if link.get("Id") in entry.attrib.values())
    return "xl/" + link.attrib["Target"].removeprefix("/xl/")


def _whole_rows(archive: ZipFile, member: str) -> Iterator[bytes]:
    """Yield a sheet's XML in blocks that end with a row, and whose tags have no prefix."""
    unfinished_row = b""
    with archive.open(member) as file:
        prefix = _PREFIX.search(file.read(_OPENING))
        file.seek(0)
        while block := file.read(_BLOCK):
            xml = unfinished_row[-_BLOCK:] + block
            if prefix:
                xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
            rows, end, unfinished_row = xml.rpartition(b"</row>")
            yield rows + end


def _check_formulas(xml: bytes, is_stale: bool) -> None:
    """Refuse a formula with no result, or with a result of 0 if the results are stale."""
    for formula in _WITHOUT_RESULT.finditer(xml):
        tag = _cell_tag(xml, formula.start())
        is_empty_text = formula["empty"] and b't="str"' in tag
        if is_stale or not is_empty_text:
            raise uncomputed_formula(_name_in(tag))
    if is_stale and (zero := _WITH_ZERO.search(xml)):
        raise uncomputed_formula(_name_in(_cell_tag(xml, zero.start())))


def _cell_tag(xml: bytes, formula_start: int) -> bytes:
    return xml[xml.rfind(b"<c", 0, formula_start) : formula_start]


def _name_in(tag: bytes) -> str:
    name = _CELL_NAME.search(tag)
    return name[1].decode() if name else "(unnamed)"
