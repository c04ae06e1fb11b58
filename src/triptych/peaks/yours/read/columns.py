"""The named columns of a reader's table, or the named arrays of their .npz file."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from triptych import InputError
from triptych.errors import in_file
from triptych.peaks.grid import Floats, Grid
from triptych.peaks.yours.read.arrays import read_arrays, unzipped
from triptych.peaks.yours.read.records import Reading
from triptych.tables import read_table

MAX_ROWS = 1024 * 1024

#: A pattern for each plain name of use, with the most values that its array may hold.
Limits = Mapping[str, int]

#: Names that serve for the parameters of a file with no lambda0, in the order in which they do.
#: Write each as `plain` returns it, or it will match no column. Unlike `_SYNONYMS`, these have no
#: fixed axis, count only if they vary, and label the figures.
USUAL_PARAMETERS = [
    "t",
    "temp",
    "temps",
    "temperature",
    "temperatures",
    "beta",
    "β",
    "h",
    "field",
    "j",
    "k",
    "p",
]
PARAMETER = "|".join(["lambda[01]", *USUAL_PARAMETERS])

_NAMES_OF_BITS = [
    "bits",
    "bitstring",
    "bit string",
    "bit_string",
    "bitstrings",
    "spins",
    "configs",
    "configurations",
    "snapshots",
]
#: Other spellings of one column, which `plain` replaces in every file.
_SYNONYMS = {
    "lambda": "lambda0",
    "lam0": "lambda0",
    "lam1": "lambda1",
    "counts": "count",
    **dict.fromkeys(_NAMES_OF_BITS, "bits"),
}
_NAMELESS = r"(lambda|column|unnamed|arr|)\d*"
_MOST_NAMES_SHOWN = 12


class Columns:
    """A file's columns, by their plain names. It keeps track of those that were never taken."""

    def __init__(
        self,
        path: Path,
        arrays: dict[str, Any],
        limits: Limits,
        left_out: Sequence[tuple[int, str]] = (),
    ) -> None:
        self.path = path
        self.arrays = arrays
        self.left_out = left_out
        self.taken: set[str] = set()
        self.taken_parameters: list[str] = []
        #: The file's own spelling of each plain name that is of use.
        self.spelling: dict[str, str] = {}
        for name in arrays:
            if not limit_of(limits, name):
                continue
            if plain(name) in self:
                other = self.spelling[plain(name)]
                raise InputError(f"{other!r} and {name!r} mean the same. Keep one.")
            self.spelling[plain(name)] = name

    def __contains__(self, name: str) -> bool:
        return name in self.spelling

    def adopt(self, name: str, spelling: str) -> None:
        """Give a column the part of another `name`, in place of any that it had."""
        self.spelling = {old: other for old, other in self.spelling.items() if other != spelling}
        self.spelling[name] = spelling

    def take(self, name: str) -> NDArray[Any]:
        """Return a column as it was read."""
        if name not in self:
            raise self.lacks(name)
        self.taken.add(self.spelling[name])
        return np.asarray(self.arrays[self.spelling[name]])

    def numbers(self, name: str, *, gaps: bool = False) -> Floats:
        """Return a column as floats, which must be finite unless `gaps` are allowed."""
        given = self.take(name)
        values = pd.to_numeric(given.ravel(), errors="coerce").astype(float)
        is_text = np.isnan(values) & pd.notna(given.ravel())
        is_bad = is_text if gaps else ~np.isfinite(values)
        if is_bad.any():
            problem = "is not a finite number. Correct it, or delete the row."
            raise self.refuse(name, is_bad, problem)
        return values.reshape(given.shape)

    def has_parameter(self) -> bool:
        return any(re.fullmatch(PARAMETER, name) for name in self.spelling)

    def parameters(self) -> list[str]:
        """Return the columns that say where each row was taken, but for any that is constant."""
        if "lambda0" in self or "lambda1" in self:
            return ["lambda0", "lambda1"] if self._varies("lambda1") else ["lambda0"]
        usual = [name for name in USUAL_PARAMETERS if self._varies(name)]
        if len(usual) > 2 or (len(usual) == 2 and self._go_together(*usual)):
            raise InputError(
                f"{' and '.join(self.spelling[name] for name in usual)} could each be a parameter. "
                "Rename the one to use lambda0, and any second one lambda1."
            )
        return usual or ["lambda0"]

    def take_parameters(self) -> list[Floats]:
        """Return the coordinates of each row, for each of the `parameters`."""
        self.taken_parameters = self.parameters()
        return [self.numbers(name) for name in self.taken_parameters]

    def parameter_names(self) -> list[str]:
        """Return the parameters as the file spells them, if it has names of its own for them."""
        names = [self.spelling[name] for name in self.taken_parameters]
        return [name for name in names if not re.fullmatch(_NAMELESS, plain(name))]

    def reading(
        self, content: Any, grid: Grid, form: str, *, may_be_transposed: bool = False
    ) -> Reading:
        """Return the record of what was made of these columns."""
        unused = [name for name in self.arrays if name not in self.taken]
        return Reading(
            name=self.path.name,
            content=content,
            grid=grid,
            form=form,
            parameter_names=self.parameter_names(),
            unused_columns=unused,
            left_out=self.left_out,
            may_be_transposed=may_be_transposed,
        )

    def refuse(self, name: str, is_bad: NDArray[np.bool_], problem: str) -> InputError:
        """Return the error for the first of a column's bad cells."""
        first = is_bad.argmax()
        cell = self.take(name).flat[first]
        shown = "an empty cell or NaN" if pd.isna(cell) else repr(str(cell)[:40])
        return InputError(f"entry {first + 1:,} of {self.spelling[name]!r}, {shown}, {problem}")

    def lacks(self, wanted: str) -> InputError:
        """Return the error for a missing column."""
        found = ", ".join(map(repr, list(self.arrays)[:_MOST_NAMES_SHOWN])) or "none"
        if len(self.arrays) > _MOST_NAMES_SHOWN:
            found += "…"
        return InputError(f"it needs {wanted}, but the names in it are: {found}.")

    def _varies(self, name: str) -> bool:
        return name in self and bool(np.ptp(self.numbers(name)))

    def _go_together(self, first: str, second: str) -> bool:
        """Say whether one column is a function of the other, as beta is of T."""
        x = self.numbers(first).ravel()
        y = self.numbers(second).ravel()
        if len(x) != len(y):
            return False
        n_values = len(np.unique(x))
        n_pairs = len(np.unique(x + 1j * y))
        return n_pairs == n_values and n_values < len(x)


def read_columns(path: Path, limits: Limits, table_options: dict[str, Any]) -> Columns:
    """Return the columns of a table or an .npz file. `table_options` go to `read_table`."""
    with in_file(path):
        if path.suffix.lower() == ".npz":
            return Columns(path, read_arrays(path, partial(limit_of, limits)), limits)
        options: dict[str, Any] = {"header": True} | table_options
        with unzipped(path) as file:
            table = read_table(file, text=_NAMES_OF_BITS, max_rows=MAX_ROWS, **options)
        arrays = {name: table[name].to_numpy() for name in table}
        return Columns(path, arrays, limits, table.attrs["left_out"])


def plain(name: str) -> str:
    """Return a name without its case, spacing or unit.

    >>> plain(" Lambda_0 (K)"), plain("λ₁"), plain("g00_mid"), plain("s[1,11]")
    ('lambda0', 'lambda1', 'g00mid', 's1_11')
    """
    name = unicodedata.normalize("NFKC", name).casefold().replace("λ", "lambda").strip()
    name = re.sub(r"(?<=[\d\s])[(\[].*[)\]]$", "", name)  # a unit in brackets
    name = re.sub(r"[\W_]+", "_", name)
    name = re.sub(r"(?<!\d)_|_(?!\d)", "", name)  # Only a break between two numbers matters.
    return _SYNONYMS.get(name, name)


def limit_of(limits: Limits, name: str) -> int:
    """Return the most values that a column may hold, which is 0 if it is of no use."""
    for pattern, most in limits.items():
        if re.fullmatch(pattern, plain(name)):
            return most
    return 0
