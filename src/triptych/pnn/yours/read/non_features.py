"""Guessing which columns are no features: identifiers, dates, row numbers and copies of the label.

Throughout, `codes` numbers a column's values and `y` the classes. Either may be MISSING.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype
from scipy.special import rel_entr

from triptych.pnn.yours.read.codes import MISSING, as_numbers

# 2024-09-15, 15 Sep 2024 or 2024年9月15日, with anything after it; or a time such as 9:30.
_DATE = r"\d{1,4}[-/.年 ](\d\d?|[A-Za-z]{3,9})[-/.月 ]\d{1,4}(\D.*)?|\d\d?:\d\d.*"
_DATE_NAME = re.compile(r"(?<![a-z])(date|timestamp)(?![a-z])|日期", re.IGNORECASE)

# What may follow a noun in a column's name, as in "patient no." or "sample_id".
_TAG = r"[\W_]*(id|no|nr|num|number|code|name|号|姓名)?\.?"
_PERSON = re.compile(
    rf"""(patient|subject|participant|specimen|person|individual|donor|animal|mouse
         |proband|paciente|sujet|sujeto|病人|患者|受试者|被试|标本|试样|试件)
         (编号|{_TAG})""",
    re.IGNORECASE | re.VERBOSE,
)
_IDENTIFIER = re.compile(
    rf"""(.*[\W_])?(uu|p)?id([\W_].*)?      # id, uuid or pid as a word, as in "unit id"
         |.*(?-i:[^A-Z]I[dD])               # unitId or unitID, but not "lipid" or "ACID"
         |.*(编号|序号|学号|住院号|病历号)
         |(sample|样[本品]){_TAG}""",
    re.IGNORECASE | re.VERBOSE,
)
# A column that numbers the rows. NO in capitals is nitric oxide.
_COUNTER = re.compile(rf"unnamed.*|#|(index|idx|(?-i:[Nn]o)|nr|row|serial|record|case){_TAG}", re.I)

#: How far the rows of one value must agree in class, from 0 for chance to 1 for always. The least
#: allows for about one mislabelled row in nine, and is for a column that is laid out like cases.
#: Any other may be a category or a count that predicts the class well, above all with few values.
_LEAST_AGREEMENT = 0.6
_AGREEMENT_OF_MANY = 0.8
_NEARLY_ALWAYS = 0.9
_MANY_VALUES = 20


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


def _decides(codes: np.ndarray, y: np.ndarray) -> bool:
    """Say whether each code goes with one value of `y`."""
    has_both = (codes != MISSING) & (y != MISSING)
    if has_both.sum() < 6 or np.ptp(y[has_both]) == 0:
        return False
    pairs = codes[has_both] * (y.max() + 1) + y[has_both]
    return len(pd.unique(pairs)) == len(pd.unique(codes[has_both]))


def _class_counts(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return how many rows have each value and class, in an array of (values, classes)."""
    has_both = (codes != MISSING) & (y != MISSING)
    counts = np.zeros((codes.max() + 1, y.max() + 1))
    np.add.at(counts, (codes[has_both], y[has_both]), 1)
    return counts


def _agreement(counts: np.ndarray) -> float:
    """Return how often two rows of one value share a class, from 0 for chance to 1 for always.

    It is 0 unless shuffled labels would agree as well less than once in a thousand times.
    """
    counts = counts[counts.sum(axis=1) > 1]
    sizes = counts.sum(axis=1)
    if not len(sizes):
        return 0.0
    class_shares = counts.sum(axis=0) / sizes.sum()
    chance = class_shares @ class_shares
    observed = ((counts * (counts - 1)).sum(axis=1) / (sizes * (sizes - 1))).mean()
    if observed <= chance:
        return 0.0
    # Chernoff's bound, with a trial for each row after its value's first.
    surprise = (sizes - 1).sum() * (rel_entr(observed, chance) + rel_entr(1 - observed, 1 - chance))
    return float((observed - chance) / (1 - chance)) if surprise > np.log(1000) else 0.0


def _copies_label(codes: np.ndarray, y: np.ndarray, *, gap_is_value: bool) -> bool:
    if codes.max() > y.max():
        return False
    readings = [codes, codes - MISSING] if gap_is_value else [codes]
    for reading in readings:
        is_mostly_filled = (reading[y != MISSING] != MISSING).mean() > 0.5
        if is_mostly_filled and _decides(reading, y) and _decides(y, reading):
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
    if (
        _PERSON.fullmatch(name)
        or _decides(codes, y)
        or _agreement(_class_counts(codes, y)) >= _LEAST_AGREEMENT
    ):
        return bool(n_values > 3)
    return bool(n_values > min(10, len(cells) / 2))


def _marks_cases(cells: pd.Series, codes: np.ndarray, y: np.ndarray) -> bool:
    """Say whether a column acts as a patient's number: many values, each with its one class."""
    counts = _class_counts(codes, y)
    sizes = counts.sum(axis=1)
    n_repeated = np.count_nonzero(sizes > 1)
    agreement = _agreement(counts)
    if n_repeated < max(8, len(sizes) / 2) or agreement < _LEAST_AGREEMENT:
        return False
    # Cases are listed one by one or measured about equally often, unlike a category's values.
    is_laid_out = _in_blocks(codes) or sizes.max() <= 2 * np.median(sizes[sizes > 0])
    needed = _AGREEMENT_OF_MANY if n_repeated >= _MANY_VALUES else _NEARLY_ALWAYS
    if not is_laid_out and agreement < needed:
        return False
    if not is_numeric_dtype(cells):
        return True
    if agreement > _NEARLY_ALWAYS and (_in_blocks(codes) or np.ptp(sizes) == 0):
        return True

    # A measurement can determine the class too, but then the class seldom changes as it rises.
    has_both = (codes != MISSING) & (y != MISSING)
    rising = cells[has_both].groupby(codes[has_both]).first().sort_values().index
    n_changes = np.count_nonzero(np.diff(counts[rising].argmax(axis=1)))
    class_shares = counts.sum(axis=0) / sizes.sum()
    changes_by_chance = len(rising) * (1 - class_shares @ class_shares)
    return bool(n_changes >= max(2 * len(class_shares), changes_by_chance / 2))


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
