"""From a file in Weka's ARFF format to rows."""

import re
from collections.abc import Iterator

import arff

from triptych.tables.cells import Row, Source, as_cell
from triptych.tables.stored import refusing_damage

_DECLARATION = r"^(?P<declaration>\s*@attribute\s.*\s)"  # all of the line before the type
_DATE_ATTRIBUTE = re.compile(
    rf"""
    {_DECLARATION} date
    (\s+["'].* | \s+\S+)?       # its format, quoted or not
    \s*$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_INTEGER_ATTRIBUTE = re.compile(rf"{_DECLARATION}integer\s*$", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(
    r"""
    (
        '(\\.|[^'\\])*+' | "(\\.|[^"\\])*+"     # quoted text
      | [^%'"]
      | (?<=[^\s'"}])%                          # a sign that is part of a value, as in 50%
    )*+
    (?=%)
    """,
    re.VERBOSE,
)
_KEYWORD = re.compile(r"^\s*(?P<keyword>@\w+)\s+")


def open_arff(lines: Iterator[str], encoding: str) -> Source:
    """Return the rows of an ARFF file, with the names and types that it declares."""
    line_number = 0  # of the last line that the library has taken, which it does not tell

    def counted_lines() -> Iterator[str]:
        nonlocal line_number
        for line in lines:
            line_number += 1
            yield _with_readable_declaration(_without_comment(line))

    with refusing_damage("ARFF"):
        relation = arff.load(counted_lines(), return_type=arff.DENSE_GEN)

    def rows() -> Iterator[Row]:
        with refusing_damage("ARFF"):
            try:
                for values in relation["data"]:
                    yield line_number, list(map(as_cell, values))
            except arff.ArffException as error:
                error.line = line_number  # which the library sets only while it reads the header
                raise

    attributes = relation["attributes"]  # each has a name, and a type or a list of its values
    return Source(
        rows=rows(),
        encoding=encoding,
        names=[name for name, _ in attributes],
        nominal=[name for name, kind in attributes if kind not in ("NUMERIC", "REAL")],
    )


def _without_comment(line: str) -> str:
    """Return a line without its comment, which the library allows only on a line of its own.

    >>> _without_comment("1.5,'5 % salt' % checked")
    "1.5,'5 % salt'"
    """
    before = _BEFORE_COMMENT.match(line) if "%" in line else None
    return before[0].rstrip() if before else line


def _with_readable_declaration(line: str) -> str:
    """Declare a date as text and an integer as real, with a space after the keyword.

    The library refuses dates and tabs, and would cut off the decimals that Weka allows an integer.

    >>> _with_readable_declaration('@ATTRIBUTE seen DATE "yyyy-MM-dd"')
    '@ATTRIBUTE seen string'
    """
    line = _KEYWORD.sub(r"\g<keyword> ", line)
    line = _DATE_ATTRIBUTE.sub(r"\g<declaration>string", line)
    return _INTEGER_ATTRIBUTE.sub(r"\g<declaration>real", line)
