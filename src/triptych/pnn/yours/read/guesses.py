"""Guessing which columns are no features: identifiers, dates, row numbers and copies of the label.

Throughout, `codes` numbers a column's values and `y` the classes. Either may be MISSING.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from triptych.pnn.yours.read.codes import MISSING, as_numbers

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


class Guess(NamedTuple):
    reason: str = ""  # why the column is no feature; "" if it is one
    ties: bool = False  # whether rows that share a value in it are related


def guess_use(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> Guess:
    """Guess from a column's name and cells whether it is a feature."""
    n_values = codes.max() + 1
    is_numeric = is_numeric_dtype(cells)
    if n_values == 0:
        return Guess("empty")
    if n_values == 1 and (is_numeric or cells.notna().all()):
        return Guess("constant")
    if _copies_label(codes, y, gap_is_value=not is_numeric):
        return Guess("copies the label")
    if _holds_dates(cells):
        return Guess("dates or times")
    if is_numeric:
        return _guess_numbers(cells, codes, y)
    return _guess_text(cells, codes, y)


def is_named_as_id(name: str) -> bool:
    return bool(_PERSON.fullmatch(name) or _IDENTIFIER.fullmatch(name))


def is_sorted(cells: pd.Series) -> bool:
    """Say whether the cells only rise or only fall."""
    return bool(cells.is_monotonic_increasing or cells.is_monotonic_decreasing)


def decides(codes: np.ndarray, y: np.ndarray) -> bool:
    """Say whether each code goes with one value of `y`."""
    has_both = (codes != MISSING) & (y != MISSING)
    if has_both.sum() < 6 or np.ptp(y[has_both]) == 0:
        return False
    pairs = codes[has_both] * (y.max() + 1) + y[has_both]
    return len(pd.unique(pairs)) == len(pd.unique(codes[has_both]))


def _copies_label(codes: np.ndarray, y: np.ndarray, *, gap_is_value: bool) -> bool:
    if codes.max() > y.max():
        return False
    readings = [codes, codes - MISSING] if gap_is_value else [codes]
    for reading in readings:
        is_mostly_filled = (reading[y != MISSING] != MISSING).mean() > 0.5
        if is_mostly_filled and decides(reading, y) and decides(y, reading):
            return True
    return False


def _holds_dates(cells: pd.Series) -> bool:
    filled = cells.dropna()
    if is_numeric_dtype(cells):
        # Under such a name, a large number is a spreadsheet's count of days, or like 20240915.
        return bool(_DATE_NAME.search(str(cells.name)) and filled.min() > 10_000)
    return bool(filled.head(100).str.fullmatch(_DATE).mean() > 0.9)


def _guess_text(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> Guess:
    if _has_id_name_and_many_values(cells, codes, y) or _marks_cases(cells, codes, y):
        return Guess("identifier", ties=True)
    n_values = codes.max() + 1
    if n_values > max(5, cells.count() / 2):
        seldom_repeats = np.bincount(codes[codes != MISSING]).max() < 10  # unlike a stock remark
        return Guess("identifier or free text", ties=seldom_repeats)
    return Guess()


def _guess_numbers(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> Guess:
    numbers = as_numbers(cells.dropna())
    marks_cases = _marks_cases(cells, codes, y)
    if not (numbers % 1 == 0).all():
        return Guess(ties=marks_cases)

    # A name is never enough: numbers must also be counted, or unique, or listed case by case.
    n_values = codes.max() + 1
    has_id_name = _has_id_name_and_many_values(cells, codes, y)
    is_counted = np.ptp(numbers) < 2 * n_values
    is_unique = n_values >= 0.9 * len(numbers)
    if marks_cases and is_counted:
        return Guess("identifier", ties=True)
    if has_id_name and (is_counted or is_unique or marks_cases or _in_blocks(codes)):
        return Guess("identifier", ties=True)
    reason = "row numbers" if _counts_rows(cells, n_values) else ""
    return Guess(reason, ties=has_id_name or marks_cases)


def _has_id_name_and_many_values(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> bool:
    name = str(cells.name)
    if not is_named_as_id(name):
        return False
    n_values = codes.max() + 1
    if _PERSON.fullmatch(name) or decides(codes, y):
        return bool(n_values > 3)
    return bool(n_values > min(10, len(cells) / 2))


def _marks_cases(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> bool:
    """Say whether a column acts as a patient's number: many values, each with its one class."""
    has_both = (codes != MISSING) & (y != MISSING)
    sizes = np.bincount(codes[has_both], minlength=1)  # the rows that have each value
    is_repeated = sizes > 1
    class_shares = np.bincount(y[has_both], minlength=1) / max(has_both.sum(), 1)
    chance = class_shares @ class_shares  # that two rows are of one class
    chance_of_all = chance ** (sizes - 1).clip(0).sum()  # that every value has one class
    if is_repeated.sum() < max(8, len(sizes) / 2) or chance_of_all > 1e-3:
        return False

    counts = np.zeros((len(sizes), len(class_shares)))  # (values, classes)
    np.add.at(counts, (codes[has_both], y[has_both]), 1)
    agreeing_pairs = (counts * (counts - 1)).sum(axis=1)
    all_pairs = sizes * (sizes - 1)
    agreement = (agreeing_pairs[is_repeated] / all_pairs[is_repeated]).mean()
    least_agreement = 1 if is_repeated.sum() < 20 else 0.8 + 0.2 * chance
    if agreement < least_agreement:
        return False
    if not is_numeric_dtype(cells):
        return True
    if agreement == 1 and (_in_blocks(codes) or np.ptp(sizes) == 0):
        return True

    # A measurement can determine the class too, but then the class seldom changes as it rises.
    rising = cells[has_both].groupby(codes[has_both]).first().sort_values().index
    n_changes = np.count_nonzero(np.diff(counts[rising].argmax(axis=1)))
    return bool(n_changes >= max(2 * len(class_shares), len(rising) * (1 - chance) / 2))


def _in_blocks(codes: np.ndarray) -> bool:
    """Say whether the rows of each value come one after another."""
    return bool(np.count_nonzero(np.diff(codes[codes != MISSING])) == codes.max())


def _counts_rows(cells: pd.Series, n_values: int) -> bool:
    """Say whether whole numbers look counted, and not measured."""
    filled = cells.dropna()
    if _COUNTER.fullmatch(str(cells.name)) and n_values == len(filled) > 2:
        return True
    if n_values > 10 and (np.diff(as_numbers(filled)) == 1).mean() > 0.9:
        return True  # even if the count starts again now and then
    if n_values < 0.9 * len(cells):
        return False
    steps = np.diff(np.unique(filled.to_numpy(float)))
    if is_sorted(filled):
        return bool(steps.mean() <= 2 or np.ptp(steps) == 0 or cells.name == "column 1")
    return bool(len(filled) >= 15 and steps.mean() <= 1.5)
