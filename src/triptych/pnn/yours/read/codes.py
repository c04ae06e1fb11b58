"""A column's cells as floats, or as a whole-number code for each different value."""

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

#: The codes of an empty cell, and of a value in a second table that the first does not have.
MISSING = -1
UNSEEN = -2

#: How many of a text column's values, the commonest, are told apart.
MAX_CATEGORIES = 30


def as_numbers(cells: pd.Series) -> np.ndarray:
    """Return cells as floats, with a gap for any that is too large to square."""
    values = cells.to_numpy(float)
    return np.where(abs(values) < 1e150, values, np.nan)


def folded(text: pd.Series) -> pd.Series:
    """Return text without its case, spacing, full-width forms, closing full stop or ".0"."""
    spellings = pd.Series(text.dropna().unique(), dtype="str")
    plain = spellings.str.normalize("NFKC").str.casefold()
    plain = plain.str.split().str.join(" ")
    plain = plain.replace(r"^(-?\d+)\.0+(?:e\+00)?$|(\w)[.。]$", r"\1\2", regex=True)
    return text.map(dict(zip(spellings, plain, strict=True)))


def parsed(text: pd.Series) -> pd.Series:
    """Return the number that each cell spells, with either decimal mark, or else NaN."""
    return pd.to_numeric(text.str.replace(",", "."), errors="coerce")


def categories(cells: pd.Series, match_case: bool) -> tuple[np.ndarray, list[str]]:
    """Return a code for each cell, and each code's commonest spelling.

    Codes follow first appearance, so that no result depends on how values are spelt.

    >>> categories(pd.Series(["oak", "Ash", None, "Oak", "Oak"]), match_case=False)
    (array([ 0,  1, -1,  0,  0]), ['Oak', 'Ash'])
    """
    spelling_of_cell, spellings = pd.factorize(cells)
    if match_case or not len(spellings):
        return spelling_of_cell, list(spellings)
    is_filled = spelling_of_cell != MISSING
    code_of_spelling, _ = pd.factorize(folded(pd.Series(spellings)))
    codes = np.where(is_filled, code_of_spelling[spelling_of_cell], MISSING)

    commonest_first = np.argsort(-np.bincount(spelling_of_cell[is_filled]), kind="stable")
    _, first_of_code = np.unique(code_of_spelling[commonest_first], return_index=True)
    return codes, list(spellings[commonest_first[first_of_code]])


def value_codes(cells: pd.Series, match_case: bool) -> np.ndarray:
    """Return a code for each cell of any column, whether of numbers or of text."""
    if is_numeric_dtype(cells):
        codes, _ = pd.factorize(as_numbers(cells))
    else:
        codes, _ = categories(cells, match_case)
    return codes


def known_codes(cells: pd.Series, known: list[str], match_case: bool) -> np.ndarray:
    """Return each cell's place in `known`, or else MISSING or UNSEEN.

    The exact spelling is tried first, and the number last, since a spreadsheet saves 07 as 7.

    >>> known_codes(pd.Series(["7", "OAK", None, "elm"]), ["oak", "07"], match_case=False)
    array([ 1,  0, -1, -2])
    """
    views = [pd.Series, parsed] if match_case else [pd.Series, folded, parsed]
    codes = pd.Series(np.nan, cells.index)
    for view in views:
        unambiguous = view(pd.Series(known, dtype="str")).dropna().drop_duplicates(keep=False)
        code_of = {value: code for code, value in unambiguous.items()}
        codes = codes.fillna(view(cells).map(code_of))
    return np.where(cells.isna(), MISSING, codes.fillna(UNSEEN)).astype(int)
