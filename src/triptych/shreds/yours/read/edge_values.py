"""Feature files: a row per strip, with its id, its true position if known, and its edge values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from triptych import InputError
from triptych.errors import in_file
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


class _Columns(NamedTuple):
    """The headings over the ids, the positions, and each edge's values from the top."""

    id: str | None
    position: str | None
    left: list[str]
    right: list[str]


@dataclass(frozen=True, kw_only=True)
class FeatureFile:
    """A file's `name` and `strips`, the lines `left_out`, and its encoding if that was guessed."""

    name: str
    strips: Strips
    left_out: Sequence[int] = ()
    guessed_encoding: str = ""

    @property
    def median(self) -> float:
        """The median of all edge values, which on a printed page is that of blank paper."""
        return float(np.median(self.strips.edges))

    @property
    def unit(self) -> float:
        """What 1 on a generated page comes to in the file, judged by their standard deviations."""
        spread = float((self.strips.edges - self.median).std())
        return spread / SEAM_SD if spread else 1.0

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
    with in_file(path):
        if not 2 <= len(table) <= MAX_STRIPS:
            raise InputError(f"a page has from 2 to {MAX_STRIPS:,} strips, not {len(table):,}.")
        columns = _find_columns(list(table.dropna(axis="columns", how="all")))
        if columns.id and pd.api.types.is_numeric_dtype(table[columns.id]):
            # Under a heading that was not foreseen, 1.10 has been read as the number 1.1.
            table = read_table(path, text=[columns.id], **form)
        strips = _strips(table, columns)
    return FeatureFile(
        name=Path(path).name,
        strips=strips,
        left_out=[line for line, _ in table.attrs["left_out"]],
        guessed_encoding="" if form.get("encoding") else guessed_encoding(table),
    )


def strips_table(strips: Strips) -> pd.DataFrame:
    """Return the strips as the table that `read_strips` reads."""
    known = {} if strips.positions is None else {"pos": strips.positions}
    edges = {
        f"{side}{k}": column
        for side, values in (("L", strips.left), ("R", strips.right))
        for k, column in enumerate(values.T, start=1)
    }
    return pd.DataFrame({"id": strips.ids, **known, **edges})


def _strips(table: pd.DataFrame, columns: _Columns) -> Strips:
    ids = _ids(table[columns.id]) if columns.id else tuple(map(str, range(len(table))))
    return Strips(
        ids=ids,
        positions=_positions(table, columns.position, ids) if columns.position else None,
        left=_numbers(table, columns.left, ids),
        right=_numbers(table, columns.right, ids),
    )


def _find_columns(names: list[str]) -> _Columns:
    """Tell the columns apart by their headings, or else by their places."""
    positions = [name for name in names if re.fullmatch(_POSITION, name, re.IGNORECASE)]
    left = _edge(names, _LEFT)
    right = _edge(names, _RIGHT)
    if not left and not right:
        return _columns_by_place(names, positions)
    unpaired = left.keys() ^ right.keys()
    if unpaired:
        name = (left | right)[min(unpaired)]
        raise InputError(f"column {name} has no counterpart with values on the other edge.")

    used = {*positions, *left.values(), *right.values()}
    ids = [name for name in names if name.lower() in _IDS]
    unused = [name for name in names if name not in used]
    return _Columns(
        id=next(iter(ids + unused), None),
        position=next(iter(positions), None),
        left=list(left.values()),
        right=list(right.values()),
    )


def _columns_by_place(names: list[str], positions: list[str]) -> _Columns:
    """Take the columns as an id, a position if their count is even, and two edges."""
    n_labels = 1 if len(names) % 2 else 2
    n_values = (len(names) - n_labels) // 2
    if n_values < 1 or (n_labels == 1 and positions):
        raise InputError("no edge columns were found. Name them L1, L2, … and R1, R2, ….")
    labels = sorted(names[:n_labels], key=lambda name: name in positions)  # the id first
    edges = names[n_labels:]
    return _Columns(
        id=labels[0],
        position=labels[1] if n_labels == 2 else None,
        left=edges[:n_values],
        right=edges[n_values:],
    )


def _edge(names: list[str], pattern: str) -> dict[int, str]:
    """Return one edge's columns by height, from the top."""
    columns: dict[int, str] = {}
    for name in names:
        # `read_table` marks a heading that it has met before with " (2)".
        match = re.fullmatch(pattern, name.removesuffix(" (2)"), re.IGNORECASE)
        if not match:
            continue
        first = columns.setdefault(int(match[1]), name)
        if first != name:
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


def _positions(table: pd.DataFrame, column: str, ids: tuple[str, ...]) -> np.ndarray:
    places = _numbers(table, [column], ids)[:, 0]
    if (places % 1).any() or len(set(places)) < len(ids):
        raise InputError(
            f"column {column} must give each strip its own whole number as its"
            " position. Name the columns id, pos, L1…, R1…, and leave out pos if it is unknown."
        )
    return places.astype(np.int64)


def _numbers(table: pd.DataFrame, columns: list[str], ids: tuple[str, ...]) -> Array:
    values = table[columns].apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise InputError(f"strip {ids[row]} has no number in column {columns[column]}.")
    return values
