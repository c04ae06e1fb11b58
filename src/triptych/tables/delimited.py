"""From a text file to rows: find its encoding and its separator, and split its lines."""

import codecs
import csv
import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from bs4 import UnicodeDammit
from chardet.registry import REGISTRY

from triptych import InputError
from triptych.tables.cells import HEAD, SAVE_AS, Row, Source, check_limit, count_filled, is_number

NAME_IT = "Set `encoding` to the file's own, such as gbk, big5, shift_jis or cp1252."

_MAX_LINE = 1_000_000  # characters
_SEPARATORS = "\t;|,， "  # of two that score alike, the earlier wins
_WIDE_ROW = 20  # separators; narrower rows are quick enough to count by parsing them
_BYTE_ORDER_MARK = "\ufeff"
_DOS_END_OF_FILE = "\x1a"

# A table has too few words to tell one alphabet's code page from another's, so of these the
# detector may choose only the Western one, which is also its last resort.
_NEVER_GUESSED = [
    name
    for code in REGISTRY.values()
    if code.languages and {"zh", "ja"}.isdisjoint(code.languages) and code.name != "cp1252"
    for name in (code.name, *code.aliases)
]

_CONTROL_CHARACTER = re.compile(r"[\x01-\x08\x0e-\x19]")  # which no text holds
#: How a web page or an XML file begins. A name in angle brackets, such as <DATE>, is never closed.
_MARKUP = re.compile(
    r"""
    \ufeff? \s*
    (
        <[?!] | <html
      | <[a-z] .*? </[a-z]      # any tag, if one is closed later
      | MIME-Version:           # a web page in a single file
    )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_MARKUP_SAMPLE = 100_000  # characters
#: Excel's way to state the separator on a first line: sep=;
_STATED_SEPARATOR = re.compile(r'"?sep=(?P<separator>.)"?[,;\s]*$', re.IGNORECASE)
_LINE_IN_QUOTES = re.compile(
    r"""
    "
    (?P<inside> (?: [^"]++ | "" )*+ )   # a quotation mark inside is doubled; + stops backtracking
    "\s*
    """,
    re.VERBOSE,
)


def encoding_of(path: Path, given: str | None) -> str:
    """Return the encoding that the reader gave, or else a guess."""
    if given:
        try:
            "a".encode(given)  # unlike codecs.lookup, this refuses codecs such as zip
        except LookupError:
            raise InputError(f"{given!r} is not an encoding. {NAME_IT}") from None
        return given
    # What is valid in these two is not left to the detector, which takes 是 and 否 for Latin.
    found = UnicodeDammit(
        path.read_bytes(), user_encodings=["utf-8", "gb2312"], exclude_encodings=_NEVER_GUESSED
    )
    if found.contains_replacement_characters or not found.original_encoding:
        raise InputError(f"this is a binary file, or text that could not be decoded. {NAME_IT}")
    return codecs.lookup(found.original_encoding).name


def refuse_markup(path: Path, encoding: str) -> None:
    """Refuse HTML and XML, which many websites and instruments export under the name .xls."""
    with path.open(encoding=encoding) as file:
        beginning = file.read(_MARKUP_SAMPLE)
    if _MARKUP.match(beginning):
        raise InputError(
            "this is a web page (HTML) or an XML file, whatever its name says. "
            f"Open it in a spreadsheet program. {SAVE_AS}"
        )


def lines_of(path: Path, encoding: str) -> Generator[str, None, None]:
    """Yield a file's lines, without the invisible characters that programs leave in them."""
    with path.open(encoding=encoding) as file:
        while line := file.readline(_MAX_LINE + 1):
            check_limit(len(line), _MAX_LINE, "characters on one line")
            yield line.replace("\0", "").lstrip(_BYTE_ORDER_MARK).removesuffix(_DOS_END_OF_FILE)


def open_text(open_lines: Callable[[], Iterator[str]], max_rows: int, encoding: str) -> Source:
    """Return the rows of a text file whose cells stand between separators."""
    head = _first_lines(open_lines())
    if _CONTROL_CHARACTER.search("".join(head)):
        raise InputError(f"this is a binary file. {SAVE_AS}")

    lines = open_lines()
    if _are_mostly_in_quotes(head):
        head = [_without_quotes(line) for line in head]
        lines = map(_without_quotes, lines)

    stated = _STATED_SEPARATOR.match(head[0]) if head else None
    if stated:
        separator = stated["separator"]
        lines = chain([""], islice(lines, 1, None))  # emptied, so that the rest keep their numbers
    else:
        separator = _guess_separator(head)

    enough_lines = islice(open_lines(), 3 * max_rows + HEAD)
    return Source(
        rows=_split(lines, separator),
        least_rows=_count_wide_rows(enough_lines, separator),
        separator=separator,
        encoding=encoding,
    )


def _first_lines(lines: Iterator[str]) -> list[str]:
    """Return enough lines to hold the head, though comments and blank lines come first."""
    head = []
    n_characters = 0
    for line in islice(lines, 10 * HEAD):
        head.append(line)
        n_characters += len(line)
        if n_characters > _MAX_LINE:
            break
    return head


def _are_mostly_in_quotes(lines: list[str]) -> bool:
    """Say whether a spreadsheet has saved each whole line as one quoted cell."""
    # A number in quotation marks, such as "1,5", really is one cell.
    quoted = [
        line for line in lines if _LINE_IN_QUOTES.fullmatch(line) and not is_number(line[1:-2])
    ]
    n_not_blank = len(lines) - lines.count("\n")
    return 2 * len(quoted) > n_not_blank


def _without_quotes(line: str) -> str:
    r"""Return a line without the quotation marks around the whole of it, if it has them.

    >>> _without_quotes('"1,""a"",2"\n')
    '1,"a",2\n'
    """
    quoted = _LINE_IN_QUOTES.fullmatch(line)
    if not quoted:
        return line
    return quoted["inside"].replace('""', '"') + "\n"


def _guess_separator(head: list[str]) -> str:
    r"""Return the separator that scores best, or a comma if none splits anything.

    >>> _guess_separator(["1,5;2,5\n", "3,5;4\n"])
    ';'
    """
    content = [line for line in head if line.strip() and not line.startswith("#")]
    sample = (content or head)[:HEAD]
    scores = {separator: _score(sample, separator) for separator in _SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] else ","


def _score(sample: list[str], separator: str) -> float:
    """Score a separator by how even its rows are, and how much of the text it makes numbers."""
    rows = []
    with suppress(InputError):  # the sample may end inside a quoted cell
        for _, cells in _split(sample, separator):
            rows.append(cells)
    divided = [cells for cells in rows if count_filled(cells) > 1]
    if not divided:
        return 0

    rows_by_length = Counter(map(len, divided))
    evenness = max(rows_by_length.values()) / len(sample)
    in_numbers = sum(len(cell) for cells in divided for cell in cells if is_number(cell))
    if separator == " ":  # spaces also stand between words, so they need more evidence
        if not in_numbers or 2 * len(divided) < len(rows):
            return 0
        evenness /= 2
    return evenness + 2 * in_numbers / sum(map(len, sample))


def _count_wide_rows(lines: Iterable[str], separator: str) -> int:
    """Count the rows that are slow to parse, leaving out comments and repeats of the header."""
    filler = ' \t\n"-:' + separator  # all that an empty row or a ruled line holds
    count = 0
    header = ""
    is_inside_quotes = False
    for line in lines:
        is_wide = line.strip(filler).count(separator) >= _WIDE_ROW
        if is_wide and not is_inside_quotes and line != header and not line.startswith("#"):
            count += 1
            header = header or line
        if line.count('"') % 2:
            is_inside_quotes = not is_inside_quotes
    return count


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Yield the rows that are not empty, each with the number of the line on which it starts."""
    if separator == " ":
        lines = (line.strip().expandtabs(1) + "\n" for line in lines)
    elif separator != "\t":
        lines = _without_padding(lines, separator)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for padded in reader:
            cells = list(map(str.strip, padded))
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"check the quotation marks on line {line} ({error}).") from None


def _without_padding(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Remove any spaces after a closing quotation mark, which the csv module does not allow.

    >>> list(_without_padding(['"a" ,"b" '], ","))
    ['"a","b"']
    """
    padded_quote = re.compile(rf'(?<!")"[ \t]+(?={re.escape(separator)}|$)')
    for line in lines:
        yield padded_quote.sub('"', line) if '"' in line else line
