"""What calamine does not tell of an .xls sheet: its uncomputed formulas."""

from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook

from triptych.tables.stored import cell_name, uncomputed_formula

#: The result of a formula that gives empty text: FormulaValue, in Microsoft's [MS-XLS].
_EMPTY_RESULT = b"\x03\0\0\0\0\0\xff\xff"


def check_formulas(path: Path, book: CalamineWorkbook, sheet: CalamineSheet) -> None:
    """Refuse a formula whose result is empty, unless a spreadsheet program saved the workbook.

    A writer that cannot compute stores empty text. A spreadsheet program also stores a date.
    """
    if book.workbook_properties.modified or _EMPTY_RESULT not in path.read_bytes():
        return
    for row, values in enumerate(sheet.to_python(skip_empty_area=False, empty_as_none=True)):
        if "" in values:
            raise uncomputed_formula(cell_name(row, values.index("")))
