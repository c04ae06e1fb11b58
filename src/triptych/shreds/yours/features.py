"""Feature files: a row per strip, with its id, its true position if known, and its edge values."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from triptych import InputError
from triptych.shreds.strips import SEAM_SD, Array, Strips
from triptych.tables import guessed_encoding, read_table

MAX_STRIPS = 1_000

_IDS = [
    *(f"{word}{gap}id" for word in ("", "strip", "frag", "fragment") for gap in ("", *" _-")),
    *("strip", "name", "编号", "碎片编号"),
]
_POSITION = r"(?:true[ _-]?)?pos(?:ition)?|(?:真实)?位置"
_LEFT = r"(?:l|left\D*|左\D*)[ _-]?(\d+)"
_RIGHT = r"(?:r|right\D*|右\D*)[ _-]?(\d+)"


@dataclass(frozen=True)
class FeatureFile:
    """A file's `name` and `strips`, the lines `left_out`, and its encoding if that was guessed."""

    name: str
    strips: Strips
    left_out: list[int]
    guessed_encoding: str

    @property
    def median(self) -> float:
        """The median of all edge values, which on a printed page is that of blank paper."""
        return float(np.median(self.strips.edges))

    @property
    def unit(self) -> float:
        """What 1 on a generated page comes to in the file, judged by their standard deviations."""
        return float((self.strips.edges - self.median).std()) / SEAM_SD or 1.0

    def prepared(self, seed: int) -> Strips:
        """Return the strips centred, on the scale of a generated page, and shuffled.

        Ties go to the lowest row, so blank strips listed in their true order would score perfectly.
        """
        scaled = self.strips.with_edges((self.strips.edges - self.median) / self.unit)
        # Not the seed's own stream, which may have shuffled a generated page, or may again.
        rng = np.random.default_rng([seed, len(scaled)])
        return scaled.take(rng.permutation(len(scaled)).tolist())


def read_strips(path: str | Path, **form: Any) -> Strips:
    """Read a CSV file or workbook with the columns `id`, `pos`, `L1` … `Lk` and `R1` … `Rk`.

    `pos` may be left out or empty. If the edge columns have other names, the columns are taken in
    the order above. `form` holds options of `read_table`, such as `encoding`.
    """
    return read_features(path, **form).strips


def read_features(path: str | Path, **form: Any) -> FeatureFile:
    """Return what `read_strips` does, and what a report must say of how the file was read."""
    table = read_table(path, text=[*_IDS, "column 1"], **form)
    try:
        if not 2 <= len(table) <= MAX_STRIPS:
            raise InputError(f"a page has from 2 to {MAX_STRIPS:,} strips, not {len(table):,}.")
        id_column, pos_column, left, right = _columns(list(table.dropna(axis="columns", how="all")))
        if id_column and pd.api.types.is_numeric_dtype(table[id_column]):
            # Under a heading that was not foreseen, 1.10 has been read as the number 1.1.
            table = read_table(path, text=[id_column], **form)
        strips = _strips(table, id_column, pos_column, left, right)
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error}") from None
    left_out = [line for line, _ in table.attrs["left_out"]]
    guess = "" if form.get("encoding") else guessed_encoding(table)
    return FeatureFile(Path(path).name, strips, left_out, guess)


def strips_table(strips: Strips) -> pd.DataFrame:
    """Return the strips as the table that `read_strips` reads."""
    known = {} if strips.positions is None else {"pos": strips.positions}
    edges = {
        f"{side}{k}": column
        for side, values in (("L", strips.left), ("R", strips.right))
        for k, column in enumerate(values.T, start=1)
    }
    return pd.DataFrame({"id": strips.ids, **known, **edges})


def _strips(
    table: pd.DataFrame,
    id_column: str | None,
    pos_column: str | None,
    left: list[str],
    right: list[str],
) -> Strips:
    ids = _ids(table[id_column]) if id_column else tuple(map(str, range(len(table))))
    positions = None
    if pos_column:
        places = _numbers(table, [pos_column], ids)[:, 0]
        if (places % 1).any() or len(set(places)) < len(ids):
            raise InputError(
                f"column {pos_column} must give each strip its own whole number as its"
                " position. Name the columns id, pos, L1…, R1…, and leave out pos if it is unknown."
            )
        positions = places.astype(np.int64)
    return Strips(ids, _numbers(table, left, ids), _numbers(table, right, ids), positions)


def _columns(names: list[str]) -> tuple[str | None, str | None, list[str], list[str]]:
    """Return the columns that hold the id, the position, the left edge and the right edge."""
    ids = [name for name in names if name.lower() in _IDS]
    positions = [name for name in names if re.fullmatch(_POSITION, name, re.IGNORECASE)]
    left, right = _edge(names, _LEFT), _edge(names, _RIGHT)
    if not left and not right:  # go by place: an id, a position if the count is even, the edges
        first = 2 - len(names) % 2
        middle = (first + len(names)) // 2
        if middle <= first or (first == 1 and positions):
            raise InputError("no edge columns were found. Name them L1, L2, … and R1, R2, ….")
        id_column, *rest = sorted(names[:first], key=lambda name: name in positions)
        return id_column, next(iter(rest), None), names[first:middle], names[middle:]
    if unpaired := [(left | right)[k] for k in sorted(left.keys() ^ right.keys())]:
        raise InputError(f"column {unpaired[0]} has no counterpart with values on the other edge.")
    lefts, rights = list(left.values()), list(right.values())
    ids += [name for name in names if name not in {*positions, *lefts, *rights}]
    return next(iter(ids), None), next(iter(positions), None), lefts, rights


def _edge(names: list[str], pattern: str) -> dict[int, str]:
    """Return one edge's columns by height, from the top."""
    columns: dict[int, str] = {}
    for name in names:
        # `read_table` marks a heading that it has met before with " (2)".
        match = re.fullmatch(pattern, name.removesuffix(" (2)"), re.IGNORECASE)
        if match and (first := columns.setdefault(int(match[1]), name)) != name:
            raise InputError(f"columns {first} and {name} are for the same value. Rename one.")
    return dict(sorted(columns.items()))


def _ids(column: pd.Series) -> tuple[str, ...]:
    if column.isna().any():
        number = column.isna().argmax() + 1
        raise InputError(f"strip number {number} from the top has no id in column {column.name}.")
    ids = tuple(column)
    if len(set(ids)) < len(ids):
        raise InputError(f"two strips have the id {max(ids, key=ids.count)}; ids must differ.")
    return ids


def _numbers(table: pd.DataFrame, columns: list[str], ids: tuple[str, ...]) -> Array:
    values = table[columns].apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"strip {ids[row]} has no number in column {columns[column]}.")
    return values
