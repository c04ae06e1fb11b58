r"""A packed column: one string, with a NUL before and after each cell.

That takes a quarter of the memory of separate cells, and one regular expression can search or
rewrite the whole column. In such a pattern, `\0` is the edge of a cell.
"""

from collections.abc import Iterable

NUL = "\0"


def pack(cells: Iterable[str]) -> str:
    r"""Return cells as a packed column.

    >>> pack(["a", "", "b"])
    '\x00a\x00\x00b\x00'
    """
    return NUL.join(["", *cells, ""])


def unpack(column: str) -> list[str]:
    """Return a column's cells, without the last space with which `as_cell` marks some numbers.

    >>> unpack(pack(["a", "", "1.234 "]))
    ['a', '', '1.234']
    """
    return column.replace(" " + NUL, NUL)[1:-1].split(NUL)
