"""What each column of a reader's table is, and its cells as numbers."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

#: How many of a text column's values, the commonest, are told apart.
CATEGORIES = 30

_DATE = r"\d{1,4}[-/.年 ](\d\d?|[A-Za-z]{3,9})[-/.月 ]\d{1,4}(\D.*)?|\d\d?:\d\d.*"
_DATE_NAME = re.compile(r"(?<![a-z])(date|timestamp)(?![a-z])|日期", re.IGNORECASE)
_TAG = r"[\W_]*(id|no|nr|num|number|code|name|号|姓名)?\.?"
_PERSON = re.compile(
    r"(patient|subject|participant|specimen|person|individual|donor|animal|mouse|proband|paciente"
    rf"|sujet|sujeto|病人|患者|受试者|被试|标本|试样|试件)(编号|{_TAG})",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(
    rf"(.*[\W_])?(uu|p)?id([\W_].*)?|.*(?-i:[^A-Z]I[dD])|.*(编号|序号|学号|住院号|病历号)|(sample|样[本品]){_TAG}",
    re.IGNORECASE,
)
_COUNTER = re.compile(rf"unnamed.*|#|(index|idx|(?-i:[Nn]o)|nr|row|serial|record|case){_TAG}", re.I)


def as_numbers(cells: pd.Series) -> np.ndarray:
    """Return cells as floats, with a gap for any that is too large to square."""
    values = cells.to_numpy(float)
    return np.where(abs(values) < 1e150, values, np.nan)


def folded(text: pd.Series) -> pd.Series:
    """Return text without its case, spacing, full-width forms, closing full stop or ".0"."""
    seen = pd.Series(text.dropna().unique(), dtype="str")
    plain = seen.str.normalize("NFKC").str.casefold().str.split().str.join(" ")
    ends = r"^(-?\d+)\.0+(?:e\+00)?$|(\w)[.。]$"
    return text.map(dict(zip(seen, plain.replace(ends, r"\1\2", regex=True), strict=True)))


def categories(cells: pd.Series, match_case: bool) -> tuple[np.ndarray, list[str]]:
    """Return a code for each cell, or −1 for a gap, and each code's commonest spelling.

    Codes follow first appearance, so that no result depends on how values are spelt.

    >>> categories(pd.Series(["oak", "Ash", None, "Oak", "Oak"]), match_case=False)
    (array([ 0,  1, -1,  0,  0]), ['Oak', 'Ash'])
    """
    codes, spellings = pd.factorize(cells)
    if match_case or not len(spellings):
        return codes, list(spellings)
    merged = pd.factorize(folded(pd.Series(spellings)))[0]
    commonest_first = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    usual = commonest_first[np.unique(merged[commonest_first], return_index=True)[1]]
    return np.append(merged, -1)[codes], list(spellings[usual])


def cell_codes(cells: pd.Series, match_case: bool) -> np.ndarray:
    """Return a code for each distinct value of any column, and −1 for a gap."""
    if is_numeric_dtype(cells):
        return pd.factorize(as_numbers(cells))[0]
    return categories(cells, match_case)[0]


def is_named_as_id(name: str) -> bool:
    return bool(_PERSON.fullmatch(name) or _IDENTIFIER.fullmatch(name))


def appraise(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> tuple[str, bool]:
    """Return why a column is no feature, or "", and whether rows that share a value are related.

    In `codes` −1 is a gap, and in `y` a row with no label.
    """
    name, filled, numeric = str(cells.name), cells.dropna(), is_numeric_dtype(cells)
    distinct = codes.max() + 1
    if distinct == 0:
        return "empty", False
    if distinct == 1 and (numeric or len(filled) == len(cells)):
        return "constant", False
    for version in [codes] if numeric else [codes, codes + 1]:  # a gap in text is a value too
        usual = distinct <= y.max() + 1 and (version[y >= 0] >= 0).mean() > 0.5
        if usual and decides(version, y) and decides(y, version):
            return "copies the label", False
    # Under such a name, numbers above 10,000 are taken for dates, and smaller ones for quantities.
    if numeric and _DATE_NAME.search(name) and filled.min() > 10_000:
        return "dates or times", False  # a spreadsheet's count of days, or 20240915
    if not numeric and filled.head(100).str.fullmatch(_DATE).mean() > 0.9:
        return "dates or times", False
    shared, unique = _marks_cases(cells, codes, y), distinct >= 0.9 * len(filled)
    if numeric and not (as_numbers(filled) % 1 == 0).all():
        return "", shared
    fewest = 3 if _PERSON.fullmatch(name) or decides(codes, y) else min(10, len(cells) / 2)
    named = is_named_as_id(name) and distinct > fewest
    # A name is never enough: numbers must also be counted, or unique, or listed case by case.
    counted = not numeric or np.ptp(as_numbers(filled)) < 2 * distinct
    if (named or shared) and counted:
        return "identifier", True
    if named and (unique or shared or _in_blocks(codes)):
        return "identifier", True
    if not numeric:
        # Text is free if it has more than half as many values as rows, and more than five.
        free = distinct > max(5, len(filled) / 2)
        seldom = np.bincount(codes[codes >= 0]).max() < 10  # unlike a stock remark
        return "identifier or free text" * bool(free), free and seldom
    by_name = _COUNTER.fullmatch(name) and distinct == len(filled) > 2
    restarts = distinct > 10 and (np.diff(as_numbers(filled)) == 1).mean() > 0.9
    counts = by_name or restarts or (distinct >= 0.9 * len(cells) and _counts_rows(filled))
    return "row numbers" * bool(counts), named or shared


def _marks_cases(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> bool:
    """Say whether a column acts as a patient's number: many values, each with its one class."""
    both = (codes >= 0) & (y >= 0)
    sizes = np.bincount(codes[both], minlength=1)
    repeated, shares = sizes > 1, np.bincount(y[both], minlength=1) / max(both.sum(), 1)
    chance = shares @ shares  # that two rows are of one class
    if repeated.sum() < max(8, len(sizes) / 2) or chance ** (sizes - 1).clip(0).sum() > 1e-3:
        return False
    counts = np.zeros((len(sizes), len(shares)))
    np.add.at(counts, (codes[both], y[both]), 1)
    agree = ((counts * (counts - 1)).sum(axis=1)[repeated] / (sizes * (sizes - 1))[repeated]).mean()
    if agree < (1 if repeated.sum() < 20 else 0.8 + 0.2 * chance):
        return False
    if not is_numeric_dtype(cells) or (agree == 1 and (_in_blocks(codes) or not np.ptp(sizes))):
        return True
    # A measurement can determine the class too, but then the class seldom changes as it rises.
    rising = cells[both].groupby(codes[both]).first().sort_values().index
    changes = np.count_nonzero(np.diff(counts[rising].argmax(axis=1)))
    return bool(changes >= max(2 * len(shares), len(rising) * (1 - chance) / 2))


def _in_blocks(codes: np.ndarray) -> bool:
    return bool(np.count_nonzero(np.diff(codes[codes >= 0])) == codes.max())


def decides(codes: np.ndarray, y: np.ndarray) -> bool:
    """Say whether each code goes with one value of `y`. −1 is a gap."""
    both = (codes >= 0) & (y >= 0)
    if both.sum() < 6 or np.ptp(y[both]) == 0:
        return False
    return len(pd.unique(codes[both] * (y.max() + 1) + y[both])) == len(pd.unique(codes[both]))


def _counts_rows(cells: pd.Series) -> bool:
    """Say whether whole numbers that seldom repeat look counted, and not measured."""
    steps = np.diff(np.unique(cells.to_numpy(float)))
    if is_sorted(cells):
        return bool(steps.mean() <= 2 or np.ptp(steps) == 0 or cells.name == "column 1")
    return bool(len(cells) >= 15 and steps.mean() <= 1.5)


def is_sorted(cells: pd.Series) -> bool:
    """Say whether the cells only rise or only fall."""
    return bool(cells.is_monotonic_increasing or cells.is_monotonic_decreasing)
